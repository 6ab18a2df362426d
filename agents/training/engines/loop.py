"""The agent-environment loop."""

import numpy as np

from ...compiling import Call, Compilable
from ...parts.arrays import Floats
from ...parts.step import NO_ACTION, NOT_ASKED_FOR, UNKNOWN, Step
from ..rule import Rule
from ..subclasses import has_own_methods, knows_chances

NEVER = 2**62
SETTLED = 4096  # The steps of plain Python that follow a chunk that compiled code gave up.
Outcome = tuple[int, float, bool, bool]
"""The next state, the reward, and whether the episode terminated or was truncated."""


class Engine(Compilable):
    """Feeds an agent its experience. Subclasses say where the steps come from."""

    compiles = False  # Whether it can run as machine code.
    _never_changes = frozenset({"notes_chances"})

    def __init__(self, agent: Rule) -> None:
        self.agent, self.counters, self.watcher = agent, agent._counters, agent._watcher
        is_users = has_own_methods(type(agent))
        is_read = is_users or self.watcher.watches or agent._needs_chances
        self.notes_chances = is_read and knows_chances(type(agent))
        self.table = _writable_table(agent) if is_users and self.watcher.watches else None

    def run(self, last_step: int, last_episode: int) -> None:
        """Act and learn until the agent's count of steps or of episodes reaches its limit."""
        counters = self.counters
        while counters.steps < last_step and counters.episodes < last_episode:
            state = counters.state if counters.episode_steps > 0 else self.reset()
            action, chance = self.decide(state)
            self.learn(self.complete(state, action, chance, self.step(state, action)))
            if self.watcher.watches and self.watcher.is_full():
                return

    def decide(self, state: int) -> tuple[int, float]:
        """The action to take now, whoever chooses it, and its probability."""
        agent, counters = self.agent, self.counters
        if agent._scout is not None and agent._scout.takes_over(state, agent.gamma):
            if counters.episode_steps > 0:  # To the rule, that is a truncation.
                agent._close_episode(state, False)
            action = agent._scout.act(state)
            return action, agent._scout.chance_of(state, action)
        if agent.needs_next_action and counters.episode_steps > 0 and counters.next_action >= 0:
            return counters.next_action, counters.next_chance
        return self.choose(state)

    def choose(self, state: int) -> tuple[int, float]:
        """The rule's own action, and its probability."""
        agent, mask = self.agent, self.agent._choices.mask
        action = agent._act_in(state) if mask.restricted else agent.act(state)
        if action is None:
            raise TypeError("`act` must return an action; it returned None")
        if not 0 <= action < agent.n_actions:
            raise ValueError("`act` must return an action from 0 to n_actions - 1; it gave", action)
        if mask.restricted and not mask.allows(state, action):
            raise ValueError(
                "`act` chose an unavailable action; `greedy`, `sample` and `random_action` never "
                "do, and `is_available(state, action)` tells. The action was",
                action,
            )
        if self.notes_chances:
            return action, agent.chance_of(state, action)
        return action, UNKNOWN

    def complete(self, state: int, action: int, chance: float, outcome: Outcome) -> Step:
        """The step that an action has turned out to be."""
        next_state, reward, terminated, truncated = outcome
        next_action = NO_ACTION if self.agent.needs_next_action else NOT_ASKED_FOR
        if self.agent.needs_next_action and not terminated:
            next_action, self.counters.next_chance = self.choose(next_state)
        return Step(state, action, reward, next_state, terminated, truncated, next_action, chance)

    def learn(self, step: Step) -> None:
        """Count a step, and have the agent learn from it."""
        agent, counters = self.agent, self.counters
        if self.watcher.watches:
            self.watcher.stepped(step)
        counters.visit(step.state, step.action, step.reward)
        if agent._scout is None or agent._scout.hands_on(step):
            if self.table is None:
                agent.update(step)
            else:
                self.update_and_look(self.table, step)
        counters.state, counters.next_action = step.next_state, step.next_action
        counters.steps += 1
        counters.episode_steps += 1
        counters.episode_return += step.reward
        if step.terminated or step.truncated:
            agent._close_episode(step.next_state, step.terminated)
            counters.finish_episode(step.terminated)

    def update_and_look(self, table: Floats, step: Step) -> None:
        """Update, and tell the watcher if the rule has written to its table without saying so."""
        entry = step.state, min(step.action, table.shape[1] - 1)
        old, reports = table[entry], self.agent._reports
        self.agent.update(step)
        if self.agent._reports == reports and table[entry] != old:
            self.watcher.updated(step, old, UNKNOWN, UNKNOWN, table[entry])

    def run_compiled(self, call: Call, last_step: int, last_episode: int) -> None:
        """`run`, as machine code."""

        def settle(last_step: int, last_episode: int) -> None:
            """Machine code has met something in users' code that only Python can decide."""
            self.run(min(last_step, self.counters.steps + SETTLED), last_episode)

        call.run(last_step, last_episode, settle)

    def _title(self) -> str:
        return type(self.agent).__name__

    # What each kind of engine does in its own way.

    def reset(self) -> int:
        """Start an episode, and return its first state."""
        raise NotImplementedError

    def step(self, state: int, action: int) -> Outcome:
        """Take an action."""
        raise NotImplementedError

    def open(self) -> None:
        """Get ready to run."""

    def close(self) -> None:
        """Leave the environment to others."""

    def pause(self) -> None:
        """Until `resume`, others may use the environment."""
        self.close()

    def resume(self) -> None:
        self.open()


def _writable_table(agent: Rule) -> Floats | None:
    """The table that a user's rule may write to, with a row for each state."""
    for name, shape in ("q", (agent.n_states, agent.n_actions)), ("values", (agent.n_states,)):
        table = getattr(agent, name, None) if agent.observations.is_finite else None
        if isinstance(table, np.ndarray) and table.shape == shape and table.flags.writeable:
            return table if table.ndim == 2 else table[:, None]
    return None
