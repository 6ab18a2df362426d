"""The side of an agent that algorithms see: what they define, and what they can use."""

import functools
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..parts.arrays import Floats, Integers, State
from ..parts.choices import Choices
from ..parts.indexing import move
from ..parts.part import Part, declare
from ..parts.schedules import HorizonDecay, Rate, value_of
from ..parts.scout import Scout
from ..parts.step import UNKNOWN, Step
from ..parts.tally import Tally
from .watching import Watcher


class Rule(Part):
    """Turns steps into estimates. It knows nothing of environments, or of how it is run.

    The parts that base classes give it have private names, which leaves the others to users.
    """

    stored = declare(tally="_tally", choices="_choices")
    never_changes = frozenset({"n_actions", "_copies_rows"})

    n_states: int
    n_actions: int
    gamma: float
    seed: int | None
    watcher: Watcher
    _tally: Tally
    _choices: Choices
    _acting_in: State  # While `_is_acting`, where some actions are unavailable.
    _is_acting: bool
    _copies_rows: bool  # Whether a user's code is given rows, which it may keep.
    _reports: int  # How many updates a watcher has been told of.
    computes_heavily = False  # Whether even plain Python should call compiled arithmetic.
    _estimates: Any = None  # The `Values` that a base class keeps.
    _scout: Scout | None = None  # It takes some of the steps, by the setting `scouting`.

    needs_next_action: ClassVar[bool] = False
    """Whether to choose the next action before each update, as SARSA does."""
    needs_chances: ClassVar[bool] = False
    """Whether it reads `Step.chance`. In a user's class, that is found out."""
    learns_offline: ClassVar[bool] = True
    """Whether it can learn from actions that somebody else chose."""
    learns_from_scout: ClassVar[bool] = True
    """Whether it can learn from a scout's whole walk, and not only from the last step on."""
    makes_updates: ClassVar[bool] = True
    """Whether it moves estimates one by one, so that there is something to trace."""

    # What an algorithm defines. All but `setup`, `prepare` and `policy` run on both engines.

    def setup(self) -> None:
        """Create what the agent learns."""

    def act(self, state: int) -> int:
        """Choose an action. It must not change what has been learned."""
        raise NotImplementedError("an agent must define `act(self, state)`")

    def update(self, step: Step) -> None:
        """Learn from one step."""
        raise NotImplementedError("an agent must define `update(self, step)`")

    def end_episode(self, state: int, terminated: bool) -> None:
        """The episode has ended in `state`, or, if not `terminated`, was cut short there."""

    def chance_of(self, state: int, action: int) -> float:
        """The chance that `act` chooses `action` now, for `Step.chance`; NaN if it is unknown."""
        return UNKNOWN

    def prepare(self, steps: int) -> int:
        """Plain Python that runs before up to `steps` steps. Returns how many may follow."""
        return steps

    @property
    def policy(self) -> NDArray[Any]:
        """The action that the agent thinks best in each state."""
        raise NotImplementedError(f"{type(self).__name__} must define the property `policy`")

    @property
    def predicts(self) -> bool:
        """Whether it evaluates a policy that it was given, instead of looking for the best."""
        return False

    # What an algorithm can use.

    def random_action(self) -> int:
        """Any action that is available where the agent is acting, with equal chances."""
        return self._choices.any_action(self._acting_in)

    def greedy(self, scores: Floats) -> int:
        """The action with the highest score, which in `act` is an available one. Ties are drawn."""
        if self._choices.legal.restricted and self._is_acting:
            return self._choices.greedy(self._choices.legal.masked(scores, self._acting_in))
        return self._choices.greedy(scores)

    def sample(self, chances: Floats) -> int:
        """An action drawn with these chances, which in `act` is an available one."""
        if self._choices.legal.restricted and self._is_acting:
            return self._choices.sample(self._choices.among_available(chances, self._acting_in))
        return self._choices.sample(chances)

    def is_available(self, state: int, action: int) -> bool:
        return self._choices.legal.allows(state, action)

    def adjust(self, table: Floats, entry: Any, step: Step, target: float, size: float) -> None:
        """Move `table[entry]` the fraction `size` of the way to `target`. Traces show this."""
        old, new = move(table, entry, target, size, self._estimates)
        self._report(step, old, target, size, new)

    def now(self, rate: Rate, state: int) -> float:
        """The value that a number or a schedule has at present, in `state`."""
        return self.after(rate, self._tally.visits(state))

    def after(self, rate: Rate, visits: int) -> float:
        """The value that it has at present, for something with this many earlier visits."""
        if isinstance(rate, HorizonDecay):
            return rate.over(self._tally.horizon(self.gamma), int(visits))
        return value_of(rate, self._tally.steps, int(visits))

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers for the rule's own use, fixed by the seed."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(0,)))

    @property
    def steps(self) -> int:
        """Taken in the agent's life."""
        return self._tally.steps

    @property
    def episodes(self) -> int:
        """Finished in its life."""
        return self._tally.episodes

    @property
    def episode_steps(self) -> int:
        """Taken in the unfinished episode."""
        return self._tally.episode_steps

    @property
    def total_return(self) -> float:
        """The rewards of the finished episodes, without discount."""
        return self._tally.total_return

    @property
    def largest_reward(self) -> float:
        """The largest in absolute value that it has seen."""
        return self._tally.largest_reward

    @property
    def visit_counts(self) -> Integers:
        """How often it has taken each action in each state."""
        return self._tally.visit_counts

    @property
    def state_counts(self) -> Integers:
        """How often it has acted in each state."""
        return self._tally.state_counts

    @property
    def state(self) -> int:
        """Where it stands, if an episode is under way."""
        return self._tally.state

    # What the engines and base classes call.

    def _act_in(self, state: int) -> int:
        if self._choices.legal.restricted:
            self._acting_in, self._is_acting = state, True
            action = self.act(state)
            self._is_acting = False
            return action
        return self.act(state)

    def _hand_over(self, row: Floats) -> Floats:
        """Our rows are soon written over, since making an array costs more than a whole step."""
        return row.copy() if self._copies_rows else row

    def _close_episode(self, state: int, terminated: bool) -> None:
        self.end_episode(state, terminated)

    def _make_way(self, state: int) -> None:
        """The scout is about to act, so what follows is no part of the rule's own return."""
        self._close_episode(state, False)

    def _start_from(self, state: int, action: int) -> None:
        """The scout, and not the rule, has chosen this step, which the rule will learn from."""

    def _report(self, step: Step, old: float, target: float, size: float, new: float) -> None:
        if self.watcher.watches:
            self._reports += 1
            self.watcher.updated(step, old, target, size, new)
