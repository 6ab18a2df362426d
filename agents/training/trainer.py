"""Holds an agent's environment, and chooses the engine that runs it there."""

import contextlib
import copy
import functools
import math
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from gridworld_env import MDP, make_env
from gridworld_env.inspection import encoding, time_limit, why_not_compilable, why_not_plannable
from gridworld_env.jit import interpreted, why_no_compiler

from ..compiling import Call
from ..parts.arrays import Flags
from ..parts.draws import ENVIRONMENT, Draws
from ..parts.part import Part, declare
from ..parts.step import Step
from . import pacing
from .compilation import Compilation, has_users_code
from .engines import NEVER, Engine
from .sampling import TableEngine
from .settings import one_of, whole_number
from .spaces import Encoded, is_encoded
from .stepping import GymnasiumEngine, RestoringEngine
from .watching import Watcher

if TYPE_CHECKING:
    from .agent import Agent

Env = gym.Env[Any, Any]
_tables: weakref.WeakKeyDictionary[Env, tuple[Any, MDP]] = weakref.WeakKeyDictionary()
_turns: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_turns_lock = threading.Lock()


class Trainer(Part):
    """The regret of the first `priced_counts` steps was fixed when the world changed."""

    stored = declare("draws", "priced_regret", "priced_counts")
    grows = True

    def __init__(self, source: Any, engine: str, seed: int | None) -> None:
        self.env: Env = make_env(source)
        self.choice = one_of("auto", "compiled", "gymnasium")(engine, "engine")
        self.compilation = Compilation(insists=engine == "compiled")
        self.draws = Draws(seed, ENVIRONMENT)
        self.priced_regret, self.priced_counts = 0.0, np.zeros((1, 1), np.int64)
        self.is_running = False
        self.follows_table()  # So that engine="compiled" is refused now, if it must be.

    def follows_table(self) -> bool:
        """Whether the environment certainly does what its table says."""
        reason = why_not_compilable(self.env)
        if reason and self.choice == "compiled":
            raise ValueError(f'engine="compiled" is not possible: {reason}. Use engine="auto"')
        return not reason

    def engine(self, agent: "Agent") -> str:
        if self.choice == "gymnasium" or not self.follows_table():
            return "gymnasium"
        if self.choice == "auto" and has_users_code(agent) and not self.is_running:
            agent._refresh()
            self.compilation.from_the_start(Call(self.engine_for(agent)), 0)
        return "gymnasium" if self.compilation.is_refused or why_no_compiler() else "compiled"

    def engine_for(self, agent: "Agent") -> Engine:
        if not self.follows_table():
            base, asked = self.env.unwrapped, agent.settings.get("follow_mask")
            is_a_hint = not hasattr(base, "mdp") and hasattr(base, "P")
            return GymnasiumEngine(agent, self.draws, not is_a_hint if asked is None else asked)
        if self.choice == "gymnasium":
            return RestoringEngine(agent, self.draws)
        return TableEngine(agent, current_table(self.env), self.draws, time_limit(self.env))

    def train(
        self,
        agent: "Agent",
        steps: int | None,
        episodes: int | None,
        callback: Callable[[Any], object] | None,
        every: int,
        watcher: Watcher | None,
    ) -> None:
        if steps is None and episodes is None:
            raise TypeError("learn needs a number of steps or of episodes")
        steps = whole_number(0)(NEVER if steps is None else steps, "steps")
        episodes = whole_number(0)(NEVER if episodes is None else episodes, "episodes")
        every = whole_number(1)(every, "every")
        self.refuse_while_running()
        agent.learned_offline &= not (steps and episodes)
        with self.session(agent, watcher):
            engine = self.engine_for(agent)
            with contextlib.nullcontext() if engine.compiles else _turn_at(self.env):
                self.run(engine, steps, episodes, callback, every)

    @contextlib.contextmanager
    def session(self, agent: "Agent", watcher: Watcher | None) -> Iterator[None]:
        """While this lasts, `agent` is watched, and an engine can be made for it and run."""
        self.refuse_while_running()
        agent.watcher, self.is_running = watcher or Watcher(), True
        try:
            agent._refresh()
            yield
        finally:
            agent.watcher, self.is_running = Watcher(), False

    def run(
        self,
        engine: Engine,
        steps: int,
        episodes: int = NEVER,
        callback: Callable[[Any], object] | None = None,
        every: int = NEVER,
    ) -> None:
        pacing.train(engine, self.compilation, steps, episodes, callback, every)

    def observe(self, agent: "Agent", step: Step) -> None:
        agent._refresh()
        agent.prepare(1)
        with interpreted(not agent.computes_heavily):
            Engine(agent).learn(step)

    def cut_episode(self, agent: "Agent") -> None:
        if agent.episode_steps > 0:
            with interpreted(not agent.computes_heavily):
                agent._close_episode(agent.state, False)
            agent._tally.drop_episode()

    def move(self, agent: "Agent", source: Any) -> None:
        """Go on in another environment."""
        self.refuse_while_running()
        old, new = self.env, make_env(source)
        if (new.observation_space, new.action_space) != (old.observation_space, old.action_space):
            raise ValueError(
                f"the new environment has the spaces {new.observation_space} and "
                f"{new.action_space}, not {old.observation_space} and {old.action_space}"
            )
        if isinstance(agent.observations, Encoded) and not (
            is_encoded(new) and current_table(new).grid_shape == current_table(old).grid_shape
        ):
            raise ValueError(
                "this agent knows the cells behind its observations, and the new environment's "
                "differ. To carry a network between worlds, make it in gym.Wrapper(env)"
            )
        self.cut_episode(agent)
        self.priced_regret, self.priced_counts = self.regret(agent), agent.visit_counts.copy()
        self.env = new

    def available(self, agent: "Agent") -> Flags | None:
        """The available actions, where they are known beforehand and are not all."""
        base: Any = self.env.unwrapped
        if isinstance(mdp := getattr(base, "mdp", None), MDP):
            return mdp.available if mdp.restricted and self.sees_states(agent) else None
        has_hints = agent.settings.get("follow_mask") and hasattr(base, "action_mask")
        if has_hints and self.sees_states(agent):
            return np.array([base.action_mask(state) for state in range(agent.n_states)], np.bool)
        return None

    def sees_states(self, agent: "Agent") -> bool:
        """Whether the agent's states are those of a table."""
        if isinstance(agent.observations, Encoded):
            return True
        return not (why_not_plannable(self.env) or encoding(self.env))

    def regret(self, agent: "Agent") -> float:
        counts = agent.visit_counts - self.priced_counts
        if not counts.any():
            return self.priced_regret
        if not self.sees_states(agent):
            return math.nan
        return self.priced_regret + float(
            _scorer(current_table(self.env), agent.gamma).regret(counts)
        )

    def refuse_while_running(self) -> None:
        if self.is_running:
            raise ValueError(
                "this agent is already learning: a callback cannot call learn or assign agent.env, "
                "and nor can another thread"
            )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"is_running": False}  # A callback may keep a copy.


def current_table(env: Env) -> MDP:
    """The MDP of an environment that has one."""
    base: Any = env.unwrapped
    if isinstance(own := getattr(base, "mdp", None), MDP):
        return own
    # Reading a toy-text table is slow, but people edit them, so keep it only while it is the same.
    source = base.P, np.asarray(getattr(base, "initial_state_distrib", 0)).tobytes()
    if base not in _tables or _tables[base][0] != source:
        _tables[base] = copy.deepcopy(source), MDP.from_env(env)
    return _tables[base][1]


@functools.lru_cache(maxsize=2)
def _scorer(mdp: MDP, gamma: float) -> Any:
    from ..scoring import Scorer  # Most training needs no planner.

    return Scorer(mdp, gamma)


def _turn_at(env: Env) -> Any:
    """A lock, so that threads that were given one environment step it one after the other."""
    with _turns_lock:
        return _turns.setdefault(id(env.unwrapped), threading.RLock())
