"""The agent-environment loop."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..compiling import Call, Compilable
from ..parts.scout import Scout
from ..parts.step import NO_ACTION, UNKNOWN, Step

if TYPE_CHECKING:
    from .agent import Agent

NEVER = 2**62
SETTLED = 4096  # The steps of plain Python that follow a stretch that compiled code gave up.
Outcome = tuple[int, float, bool, bool]
"""The next state, the reward, and whether the episode terminated or was truncated."""


class Engine(Compilable):
    """Feeds an agent its experience. Subclasses say where the steps come from."""

    compiles = False  # Whether it can run as machine code.
    never_changes = frozenset({"notes_chances"})

    def __init__(self, agent: "Agent") -> None:
        self.agent, self.tally, self.watcher = agent, agent._tally, agent.watcher
        wanted = self.watcher.watches or bool({"chance", "chances"} & agent.mentions().read)
        self.notes_chances = (wanted or agent.needs_chances) and agent.knows_chances()
        self.written = _own_table(agent) if self.watcher.watches else None
        self.is_scouted = False  # Whether the scout chose the latest action.
        self.withholds = False  # Whether the step just taken is not for the rule to learn from.

    def run(self, last_step: int, last_episode: int) -> None:
        """Act and learn until the agent's count of steps or of episodes reaches its limit."""
        tally = self.tally
        while tally.steps < last_step and tally.episodes < last_episode:
            self.learn(self.take_step())
            if self.watcher.watches and self.watcher.is_full():
                return

    def run_compiled(self, call: Call, last_step: int, last_episode: int) -> None:
        """The same as machine code."""

        def settle(last_step: int, last_episode: int) -> None:
            """It has met something in users' code that only Python can decide."""
            self.run(min(last_step, self.tally.steps + SETTLED), last_episode)

        call.run(last_step, last_episode, settle)

    def take_step(self) -> Step:
        """Choose an action and take it."""
        tally = self.tally
        state = tally.state if tally.episode_steps > 0 else self.reset()
        action, chance = self.decide(state)
        return self.complete(state, action, chance, self.step(state, action))

    def decide(self, state: int) -> tuple[int, float]:
        """The action to take now, whoever chooses it, and its chance."""
        agent, tally = self.agent, self.tally
        if agent._scout is not None:
            self.is_scouted = self.is_scouts_turn(agent._scout, state)
            if self.is_scouted:
                return self.ask_scout(state)
        if agent.needs_next_action and tally.episode_steps > 0 and tally.next_action != NO_ACTION:
            return tally.next_action, tally.next_chance
        return self.choose(state)

    def complete(self, state: int, action: int, chance: float, outcome: Outcome) -> Step:
        """The step that an action has turned out to be."""
        agent, (next_state, reward, terminated, truncated) = self.agent, outcome
        if agent._scout is not None and self.is_scouted:
            agent._scout.note(state, action, next_state, terminated)
        next_action = NO_ACTION
        if agent.needs_next_action and not terminated:
            next_action, self.tally.next_chance = self.choose(next_state)
        return Step(state, action, reward, next_state, terminated, truncated, next_action, chance)

    def learn(self, step: Step) -> None:
        """Count a step, and have the agent learn from it."""
        agent, tally = self.agent, self.tally
        if self.watcher.watches:
            self.watcher.stepped(step)
        tally.visit(step.state, step.action, step.reward)
        if agent._scout is not None and self.withholds:
            self.withholds = False
        elif self.written is None:
            agent.update(step)
        else:
            self.update_and_look(step)
        tally.move_on(step)
        if step.terminated or step.truncated:
            agent._close_episode(step.next_state, step.terminated)
            tally.finish_episode(step.terminated)

    def choose(self, state: int) -> tuple[int, float]:
        """The agent's action, and its chance."""
        agent = self.agent
        action = agent._act_in(state)
        if action is None:
            raise TypeError("`act` must return an action; it returned None")
        if not 0 <= action < agent.n_actions:
            raise ValueError("`act` must return an action from 0 to n_actions - 1; it gave", action)
        if not agent._choices.legal.allows(state, action):
            raise ValueError(
                "`act` chose an unavailable action; `greedy`, `sample` and `random_action` never "
                "do, and `is_available(state, action)` tells. The action was",
                action,
            )
        if self.notes_chances:
            return action, agent.chance_of(state, action)
        return action, UNKNOWN

    def is_scouts_turn(self, scout: Scout, state: int) -> bool:
        agent: Any = self.agent
        if scout.wait == 0 or self.tally.episode_steps == 0:
            scout.toss(agent.now(agent.scouting, state))
        if not scout.is_walking:
            scout.wait -= 1
        return scout.is_walking

    def ask_scout(self, state: int) -> tuple[int, float]:
        """The scout's action, and its chance."""
        agent, scout = self.agent, self.agent._scout
        if scout is None:
            return NO_ACTION, UNKNOWN
        if self.tally.episode_steps > 0:
            agent._make_way(state)
        action = scout.choose(state)
        if agent.learns_from_scout or not scout.is_walking:
            agent._start_from(state, action)
        else:
            self.withholds = True
        return action, scout.chance_of(state, action) if self.notes_chances else UNKNOWN

    def update_and_look(self, step: Step) -> None:
        """Update, and tell the watcher if the rule has written to its table without saying so."""
        table: Any = self.written
        entry = step.state, min(step.action, table.shape[1] - 1)
        old, reports = table[entry], self.agent._reports
        self.agent.update(step)
        if self.agent._reports == reports and table[entry] != old:
            self.watcher.updated(step, old, UNKNOWN, UNKNOWN, table[entry])

    def reset(self) -> int:
        """Start an episode, and return its first state."""
        raise NotImplementedError

    def step(self, state: int, action: int) -> Outcome:
        """Take an action."""
        raise NotImplementedError

    def title_for_progress(self) -> str:
        return type(self.agent).__name__

    def open(self) -> None:
        """Get ready to run."""

    def close(self) -> None:
        """Leave the environment to others."""

    def pause(self) -> None:
        """Until `resume`, others may use the environment."""
        self.close()

    def resume(self) -> None:
        self.open()


def _own_table(agent: "Agent") -> Any:
    """The table that a user's rule may write to, with a row for each state."""
    for name, shape in ("q", (agent.n_states, agent.n_actions)), ("values", (agent.n_states,)):
        if name in agent.mentions().read and agent.observations.is_finite:
            table = getattr(agent, name, None)
            if isinstance(table, np.ndarray) and table.shape == shape and table.flags.writeable:
                return table if table.ndim == 2 else table[:, None]
    return None
