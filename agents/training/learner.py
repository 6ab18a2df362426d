"""The side of an agent that algorithms see: what they define, and what is counted for them."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .choices import Chooser, Floats, Integers
from .schedules import Rate, value_of
from .step import NO_ACTION, Step
from .watching import Watcher


class Learner(Chooser):
    """Turns steps into estimates. It knows nothing of environments."""

    n_states: int
    gamma: float
    steps: int  # Taken in the agent's life.
    episodes: int  # Finished in its life.
    total_return: float  # The rewards of the finished episodes, without discount.
    largest_reward: float  # In absolute value.
    visit_counts: Integers  # How often it has taken each action in each state.
    state_counts: Integers  # How often it has acted in each state.
    watcher: Watcher
    is_broken: bool  # Whether an error in compiled code has left it unfit to go on.
    # The unfinished episode, if `episode_steps` is above 0.
    episode_steps: int
    episode_return: float
    state: int
    next_action: int

    needs_next_action: ClassVar[bool] = False
    """Whether to choose the next action before each update, as SARSA does."""

    # What an algorithm defines. `act`, `update` and `end_episode` run on both engines.

    def setup(self) -> None:
        """Create what the agent learns, as numbers and NumPy arrays."""

    def act(self, state: int) -> int:
        """Choose an action, drawing from `self.rng`. It must not change what has been learned."""
        raise NotImplementedError

    def update(self, step: Step) -> None:
        """Learn from one step."""
        raise NotImplementedError

    def end_episode(self, state: int, terminated: bool) -> None:
        """The episode has ended in `state`, or, if not `terminated`, was cut short there."""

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

    def adjust(self, table: Floats, entry: Any, step: Step, target: float, size: float) -> None:
        """Move `table[entry]` the fraction `size` of the way to `target`. Traces show this."""
        old = float(table[entry])
        table[entry] = new = old + size * (target - old)
        self.watcher.updated(step, old, target, size, new)

    def now(self, rate: Rate, state: int) -> float:
        """The value that a number or a schedule has at present, in `state`."""
        return value_of(rate, self.steps, int(self.state_counts[state]))

    def after(self, rate: Rate, visits: int) -> float:
        """The value that it has at present, for something with this many earlier visits."""
        return value_of(rate, self.steps, int(visits))

    # What the engines call.

    def observe(self, step: Step) -> None:
        """Count a step and learn from it."""
        self.watcher.stepped(step)
        self.count_visit(step)
        if abs(step.reward) > self.largest_reward:
            self.largest_reward = abs(step.reward)
        self.update(step)
        self.state, self.next_action = step.next_state, step.next_action
        self.steps += 1
        self.episode_steps += 1
        self.episode_return += step.reward
        if step.terminated or step.truncated:
            self.end_episode(step.next_state, step.terminated)
            self.episodes += 1
            self.total_return += self.episode_return
            self.episode_steps, self.episode_return = 0, 0.0

    def cut_episode(self) -> None:
        """Treat the unfinished episode, if any, as truncated. It does not count as finished."""
        if self.episode_steps > 0:
            self.end_episode(self.state, False)
            self.episode_steps, self.episode_return = 0, 0.0

    def count_visit(self, step: Step) -> None:
        self.visit_counts[step.state, step.action] += 1
        self.state_counts[step.state] += 1

    def bookkeeping(self) -> dict[str, Any]:
        """The attributes that are kept for every algorithm, as they start."""
        return {
            **dict.fromkeys(("steps", "episodes", "episode_steps", "state"), 0),
            **dict.fromkeys(("total_return", "episode_return", "largest_reward"), 0.0),
            "is_broken": False,
            "next_action": NO_ACTION,
            "visit_counts": np.zeros((self.n_states, self.n_actions), np.int64),
            "state_counts": np.zeros(self.n_states, np.int64),
            "watcher": Watcher(),
        }
