"""The side of an agent that algorithms and engines see."""

import functools
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ..compiling import Compilable
from ..parts.acting.choices import Choices
from ..parts.acting.scout import Scout
from ..parts.arrays import Flags, Floats, Integers
from ..parts.counters import Counters
from ..parts.schedules import Rate
from ..parts.step import UNKNOWN, Step
from ..parts.values.indexing import move
from ..parts.values.tables import Entry, States, Values
from ..parts.values.traces import Traces
from .settings import Setting, number
from .spaces import Numbering, Observations
from .watching import Watcher


class Rule(Compilable):
    """Turns steps into estimates. It knows nothing of environments, or of how it is run.

    Its parts have private names, which leaves the others to users.
    """

    _never_changes = frozenset({"n_actions"})
    _counts_from_zero = True
    _saved: ClassVar[Mapping[str, str]] = {}  # As a `Part` declares it.

    gamma = Setting[float](0.99, number(0, 1), help="The discount γ.")
    seed: int | None
    observations: Observations
    actions: Numbering
    n_states: int
    n_actions: int

    _counters: Counters
    _choices: Choices
    _watcher: Watcher
    _estimates: Values | None = None
    _traces: Traces | None = None
    _scout: Scout | None = None
    _acting_in: int  # While `_is_acting`, where some actions are unavailable.
    _is_acting: bool
    _reports: int  # How many updates a watcher has been told of.

    needs_next_action: ClassVar[bool] = False
    """Whether to choose the next action before each update, as SARSA does."""
    learns_offline: ClassVar[bool] = True
    """Whether the rule can learn from actions that somebody else chose."""
    makes_updates: ClassVar[bool] = True
    """Whether the rule moves estimates one by one, so that there is something to trace."""
    _needs_chances: bool = False  # Whether our own `update` reads `Step.chance`.
    _learns_from_walk: ClassVar[bool] = True  # From all of a scout's steps, and not only the last.

    # What an algorithm defines. All but `setup`, `prepare` and `policy` run on both engines.

    def setup(self) -> None:
        """Create what the agent learns."""

    def act(self, state: int) -> int:
        """Choose an action, without changing what has been learned."""
        raise NotImplementedError("an agent must define `act(self, state)`")

    def update(self, step: Step) -> None:
        """Learn from one step."""
        raise NotImplementedError("an agent must define `update(self, step)`")

    def end_episode(self, state: int, terminated: bool) -> None:
        """The episode has ended in `state`, or, if not `terminated`, was cut short there."""

    def chance_of(self, state: int, action: int) -> float:
        """The probability that `act` chooses `action` now, for `Step.chance`; NaN if unknown."""
        return UNKNOWN

    def prepare(self, steps: int) -> int:
        """Plain Python that runs before up to `steps` steps. Returns how many may follow."""
        return steps

    @property
    def policy(self) -> Integers | Floats:
        """The action that the agent thinks best in each state, or each action's probability."""
        raise NotImplementedError(f"{type(self).__name__} must define the property `policy`")

    @property
    def predicts(self) -> bool:
        """Whether the agent evaluates a policy that it was given, instead of seeking the best."""
        return False

    # What an algorithm can use.

    def random_action(self) -> int:
        """Any action that is available where the agent is acting, each as likely as the others."""
        return self._choices.any_action(self._acting_in)

    def greedy(self, scores: Floats) -> int:
        """The action with the highest score, which in `act` is an available one. Ties are drawn."""
        if self._choices.mask.restricted and self._is_acting:
            return self._choices.greedy(self._choices.mask.masked(scores, self._acting_in))
        return self._choices.greedy(scores)

    def sample(self, chances: Floats) -> int:
        """An action drawn with these probabilities, which in `act` is an available one."""
        if self._choices.mask.restricted and self._is_acting:
            return self._choices.sample(self._choices.among_available(chances, self._acting_in))
        return self._choices.sample(chances)

    def is_available(self, state: int, action: int) -> bool:
        """Whether `action` may be taken in `state`."""
        return self._choices.mask.allows(state, action)

    def adjust(self, table: Floats, entry: Entry, step: Step, target: float, size: float) -> None:
        """Move `table[entry]` the fraction `size` of the way to `target`. Traces show this."""
        old, new = move(table, entry, target, size, self._estimates)
        self._report(step, old, target, size, new)

    def now(self, rate: Rate, state: int) -> float:
        """The value that a number or a schedule has at present, in `state`."""
        return self._counters.value_of(rate, self._counters.visits(state), self.gamma)

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers for the rule's own use, fixed by the seed."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(0,)))

    @property
    def steps(self) -> int:
        """The steps taken in the agent's life."""
        return self._counters.steps

    @property
    def episodes(self) -> int:
        """The episodes finished in the agent's life."""
        return self._counters.episodes

    @property
    def total_return(self) -> float:
        """The rewards of the finished episodes, without discount."""
        return self._counters.total_return

    @property
    def visit_counts(self) -> Integers:
        """How often the agent has taken each action in each state."""
        return self._counters.visit_counts

    @property
    def state(self) -> int:
        """Where the agent stands, if an episode is under way."""
        return self._counters.state

    # What the engines call.

    def _assign(self, name: str, value: object) -> None:
        """Give a setting a new value."""
        raise NotImplementedError

    def _refresh(self) -> None:
        """Fit the parts to the settings, which may have been assigned since the last step."""

    def _restrict(self, states: States, flags: Flags | bool, for_good: bool) -> None:
        """Only these actions are available in `states`. Unless `for_good`, they may come back."""
        mask = self._choices.mask
        mask.flags[states], mask.restricted = flags, True

    def _plain_microseconds(self) -> float:
        """About how long a step takes as plain Python, which tells whether compiling will pay."""
        return 6.0 if self._estimates is None else 6.0 + self._estimates.plain_microseconds()

    def _action_and_value(self, state: int) -> tuple[int, float]:
        """`policy[state]` and `values[state]`, for compiled code."""
        raise NotImplementedError

    def _act_in(self, state: int) -> int:
        """`act`, while the helpers keep to the actions that are available in `state`."""
        self._acting_in, self._is_acting = state, True
        action = self.act(state)
        self._is_acting = False
        return action

    def _close_episode(self, state: int, terminated: bool) -> None:
        self.end_episode(state, terminated)
        if self._traces is not None:
            self._traces.clear()

    def _cut_episode(self) -> None:
        if self._counters.episode_steps > 0:
            self._close_episode(self.state, False)
            self._counters.drop_episode()

    def _report(self, step: Step, old: float, target: float, size: float, new: float) -> None:
        if self._watcher.watches:
            self._reports += 1
            self._watcher.updated(step, old, target, size, new)
