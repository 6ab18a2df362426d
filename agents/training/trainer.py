"""Holds an agent's environment, and chooses the engine that runs it there."""

import contextlib
import copy
import functools
import math
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gridworld_env import MDP, make_env
from gridworld_env.inspection import (
    Env,
    encoding,
    time_limit,
    why_not_compilable,
    why_not_plannable,
)
from gridworld_env.jit import interpreted, why_no_compiler
from gridworld_env.sources import Source

from ..compiling import Call
from ..parts.arrays import Flags
from ..parts.part import Part, saved, saved_to_resume
from ..parts.rng import ENVIRONMENT, Rng
from ..parts.step import Step
from .engines import pacing
from .engines.compilation import Compilation, has_users_code, is_worth_compiling, plain_steps
from .engines.loop import NEVER, Engine
from .engines.relay import Relay, can_relay
from .engines.sampling import TableEngine
from .engines.stepping import GymnasiumEngine, RestoringEngine
from .rule import Rule
from .settings import one_of, whole_number
from .spaces import Encoded, is_encoded
from .watching import Watcher

if TYPE_CHECKING:
    from ..scoring import Scorer

_tables: weakref.WeakKeyDictionary[Env, tuple[object, MDP]] = weakref.WeakKeyDictionary()
_turns: "weakref.WeakValueDictionary[int, threading.RLock]" = weakref.WeakValueDictionary()
_turns_lock = threading.Lock()


class Trainer(Part):
    """Runs an agent in its environment.

    `earlier_counts` and `earlier_regret` are of the steps taken before the world last changed.
    """

    _saved = saved("earlier_regret", "earlier_counts", "learned_offline") | saved_to_resume(
        rng="environment_rng"
    )
    _grows = True

    follow_mask: bool | None  # The agent's setting.

    def __init__(self, source: Source, engine: str, seed: int | None) -> None:
        self.env: Env = make_env(source)
        self.choice = one_of("auto", "compiled", "gymnasium")(engine, "engine")
        self.compilation = Compilation(insists=engine == "compiled")
        self.rng = Rng(seed, ENVIRONMENT)
        self.earlier_regret, self.earlier_counts = 0.0, np.zeros((1, 1), np.int64)
        self.is_running = self.learned_offline = False
        self.follows_table()  # So that engine="compiled" is refused now, if it must be.

    def follows_table(self) -> bool:
        """Whether the environment certainly does what its table says."""
        reason = why_not_compilable(self.env)
        if reason and self.choice == "compiled":
            raise ValueError(f'engine="compiled" is not possible: {reason}. Use engine="auto"')
        return not reason

    def engine(self, agent: Rule) -> str:
        if self.choice == "gymnasium" or not self.follows_table():
            return "gymnasium"
        if self.choice == "auto" and has_users_code(agent) and not self.is_running:
            agent._refresh()
            self.run(self.engine_for(agent), 0)
        return "gymnasium" if self.compilation.is_refused or why_no_compiler() else "compiled"

    def engine_for(self, agent: Rule) -> Engine:
        if not self.follows_table():
            base, asked = self.env.unwrapped, self.follow_mask
            is_a_hint = not hasattr(base, "mdp") and hasattr(base, "P")
            follows_masks = not is_a_hint if asked is None else asked
            return GymnasiumEngine(agent, self.env, self.rng, follows_masks)
        if self.choice == "gymnasium":
            return RestoringEngine(agent, self.env, self.rng)
        return TableEngine(agent, current_table(self.env), self.rng, time_limit(self.env))

    def train(
        self,
        agent: Rule,
        steps: int | None,
        episodes: int | None,
        callback: Callable[[], object] | None,
        every: int,
        watcher: Watcher | None,
    ) -> None:
        if steps is None and episodes is None:
            raise TypeError("learn needs a number of steps or of episodes")
        steps = whole_number(0)(NEVER if steps is None else steps, "steps")
        episodes = whole_number(0)(NEVER if episodes is None else episodes, "episodes")
        every = whole_number(1)(every, "every")
        self.refuse_while_running()
        self.learned_offline &= not (steps and episodes)
        with self.session(agent, watcher):
            engine = self.engine_for(agent)
            with contextlib.nullcontext() if engine.compiles else _turn_at(self.env):
                self.run(engine, steps, episodes, callback, every if callback else NEVER)

    @contextlib.contextmanager
    def session(self, agent: Rule, watcher: Watcher | None) -> Iterator[None]:
        """While this lasts, `agent` is watched, and an engine can be made for it and run."""
        self.refuse_while_running()
        agent._watcher, self.is_running = watcher or Watcher(), True
        try:
            agent._refresh()
            yield
        finally:
            agent._watcher, self.is_running = Watcher(), False

    def run(
        self,
        engine: Engine,
        steps: int,
        episodes: int = NEVER,
        callback: Callable[[], object] | None = None,
        every: int = NEVER,
    ) -> None:
        call = self.call_for(engine)
        pacing.train(engine, call, self.compilation, steps, episodes, callback, every)

    def call_for(self, engine: Engine) -> Call | None:
        """What could do the work of `engine` as machine code."""
        if isinstance(engine, GymnasiumEngine | RestoringEngine):
            return Call(Relay(engine)) if can_relay(engine.agent) else None
        is_allowed = engine.watcher.compiles and self.choice != "gymnasium"
        return Call(engine) if engine.compiles and is_allowed else None

    def observe(self, agent: Rule, step: Step) -> None:
        agent._refresh()
        agent.prepare(1)
        plain_steps[type(agent)] += 1
        with interpreted(not is_worth_compiling(agent, 0)):
            Engine(agent).learn(step)

    def cut_episode(self, agent: Rule) -> None:
        with interpreted(not is_worth_compiling(agent, 0)):
            agent._cut_episode()

    def move(self, agent: Rule, source: Source) -> None:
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
        self.earlier_regret, self.earlier_counts = self.regret(agent), agent.visit_counts.copy()
        self.env = new

    def available(self, agent: Rule) -> Flags | None:
        """The available actions, where they are known beforehand and are not all."""
        base: Any = self.env.unwrapped
        if isinstance(mdp := getattr(base, "mdp", None), MDP):
            return mdp.available if mdp.restricted and self.sees_states(agent) else None
        has_hints = self.follow_mask and hasattr(base, "action_mask")
        if has_hints and self.sees_states(agent):
            return np.array([base.action_mask(state) for state in range(agent.n_states)], np.bool)
        return None

    def sees_states(self, agent: Rule) -> bool:
        """Whether the agent's states are those of a table."""
        if isinstance(agent.observations, Encoded):
            return True
        return not (why_not_plannable(self.env) or encoding(self.env))

    def regret(self, agent: Rule) -> float:
        counts = agent.visit_counts - self.earlier_counts
        if not counts.any():
            return self.earlier_regret
        if not self.sees_states(agent):
            return math.nan
        return self.earlier_regret + float(
            _scorer(current_table(self.env), agent.gamma).regret(counts)
        )

    def refuse_while_running(self) -> None:
        if self.is_running:
            raise ValueError(
                "this agent is already learning: a callback cannot call learn or assign agent.env, "
                "and nor can another thread"
            )

    def __getstate__(self) -> dict[str, object]:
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
def _scorer(mdp: MDP, gamma: float) -> "Scorer":
    from ..scoring import Scorer  # Most training needs no planner.

    return Scorer(mdp, gamma)


def _turn_at(env: Env) -> "threading.RLock":
    """A lock, so that threads that were given one environment step it one after the other."""
    with _turns_lock:
        return _turns.setdefault(id(env.unwrapped), threading.RLock())
