"""The usual mistakes, each as a change to a right version of a rule."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .updates import ARGMAX, EPSILON_GREEDY, MAX, MEAN, MIN, SOFTMAX, SUM
from .versions import NEXT_ACTION, ONE_OVER_N, SAME_ACTION, Steps, Version


class Mistake(NamedTuple):
    name: str
    remedy: str
    changes: dict[str, Any]


def _group(remedy: str, field: str, values: dict[str, Any]) -> list[Mistake]:
    return [Mistake(name, remedy, {field: value}) for name, value in values.items()]


TARGETS = {
    MAX: "Q-learning backs up max q(s', ·)",
    NEXT_ACTION: "SARSA backs up q(s', a') for the action a' that is then taken",
    EPSILON_GREEDY: "Expected SARSA backs up Σ π(a' | s') q(s', a')",
}
BACKUPS = {
    "max q(s', ·), which is Q-learning's backup": MAX,
    "q(s', a'), which is SARSA's backup": NEXT_ACTION,
    "the min of q(s', ·)": MIN,
    "the mean of q(s', ·)": MEAN,
    "the sum of q(s', ·)": SUM,
    "the argmax of q(s', ·), which is an action and not a value": ARGMAX,
    "q(s', a) for the same action": SAME_ACTION,
}
# Each gives the weights of the old value, the reward and the future, from α and γ.
STEP_SIZES = _group(
    "The update is old + α (target - old), with the step size α (learning_rate)",
    "form",
    {
        "no step size": lambda a, g: (0, 1, g),
        "the step size swapped with 1 - α": lambda a, g: (a, 1 - a, (1 - a) * g),
        "the step size applied twice": lambda a, g: (1 - a * a, a * a, a * a * g),
        "the old value not subtracted from the target": lambda a, g: (1, a, a * g),
        "the old value lost (= for +=)": lambda a, g: (-a, a, a * g),
        "the old value subtracted twice": lambda a, g: (1 - 2 * a, a, a * g),
        "the step size on the old value only": lambda a, g: (1 - a, 1, g),
        "the step size times the target alone": lambda a, g: (0, a, a * g),
        "the sign of the error swapped": lambda a, g: (1 + a, -a, -a * g),
        "the sign of the old value swapped": lambda a, g: (1 + a, a, a * g),
        "targets summed, with no step size or average": lambda a, g: (1, 1, g),
    },
)
DISCOUNTS = _group(
    "The target is r + γ · (the next state's value), with the discount γ (gamma)",
    "form",
    {
        "no discount (gamma left out)": lambda a, g: (1 - a, a, a),
        "the discount applied twice": lambda a, g: (1 - a, a, a * g * g),
        "the discount on the reward too": lambda a, g: (1 - a, a * g, a * g),
        "the discount on the reward instead": lambda a, g: (1 - a, a * g, a),
        "the discount on the old value too": lambda a, g: (1 - a * g, a, a * g),
        "the discount on the whole error": lambda a, g: (1 - a * g, a * g, a * g),
        "the discount swapped with the step size": lambda a, g: (1 - g, g, g * a),
        "the step size on the reward only": lambda a, g: (0, a, g),
        "the sign of the next value swapped": lambda a, g: (1 - a, a, -a * g),
        "no bootstrapping: the target is the reward alone": lambda a, g: (1 - a, a, 0),
    },
)
REWARDS = _group(
    "Use each step's reward as it was paid",
    "reward",
    {
        "the reward's absolute value, which loses its sign": lambda s: np.abs(s.rewards),
        "the sign of the reward swapped": lambda s: -s.rewards,
        "the reward left out": lambda s: 0 * s.rewards,
        "the reward clipped to ±1": lambda s: s.rewards.clip(-1, 1),
        "the reward's sign in place of the reward": lambda s: np.sign(s.rewards),
        "the previous step's reward": lambda s: np.roll(s.rewards, 1) * (s.age > 0),
        "the episode's total so far as the reward": lambda s: s.behind(s.rewards, 1.0),
    },
)
ENDS = _group(
    "When `terminated`, the target is the reward alone; when only `truncated`, still bootstrap",
    "stops",
    {
        "bootstrapping past a terminal end": lambda s: np.zeros_like(s.last),
        "truncation by the time limit taken for termination": lambda s: s.terminated | s.truncated,
        "`terminated` and `truncated` swapped": lambda s: s.truncated,
        "the test for a terminal end inverted": lambda s: ~s.terminated,
    },
)
LAST_STEPS = _group(
    "Learn from a step before leaving the loop",
    "learns",
    {
        "no update on an episode's last step": lambda s: ~(s.terminated | s.truncated),
        "no update on a terminal step": lambda s: ~s.terminated,
        "no update on the step that the time limit cuts": lambda s: ~s.truncated,
        "an update on an episode's last step only": lambda s: s.terminated | s.truncated,
    },
)
INDICES = _group(
    "Update the entry of the state and action that the step began with",
    "entry",
    {
        "the next state's index updated": lambda s: (s.next_states, s.actions),
        "the state never advanced (no `state = next_state`)": (
            lambda s: (s.states[s.start], s.actions)
        ),
    },
)
RETURNS = _group(
    "The return is G(t) = r(t) + γ G(t + 1), within one episode",
    "returns",
    {
        "no discount (gamma left out)": lambda s, r, g: s.ahead(r, 1.0),
        "the discount on the first reward too": lambda s, r, g: g * s.ahead(r, g),
        "the discount applied twice": lambda s, r, g: s.ahead(r, g * g),
        "the discount on each reward, not compounded": lambda s, r, g: g * s.ahead(r, 1.0),
        "the discount counted from the episode's start": lambda s, r, g: g**s.age * s.ahead(r, g),
        "the whole episode's return for every step": lambda s, r, g: s.ahead(r, g)[s.start],
        "the return summed forward, over past rewards": lambda s, r, g: s.behind(r, g),
        "the return without its first reward": (
            lambda s, r, g: np.roll(s.ahead(r, g), -1) * ~s.last
        ),
        "the reward in place of the return": lambda s, r, g: r,
    },
)


def mistakes_in(right: Version, steps: Steps, must_mask: bool) -> Iterator[Mistake]:
    """The mistakes that someone who meant to write `right` can make."""
    yield from _monte_carlo(right, steps) if right.backup is None else _one_step(right, steps)
    yield from STEP_SIZES + REWARDS
    remedy = "It must be an array of floats, and the updates must not go to a copy"
    yield Mistake("no update reaches the table", remedy, {"form": lambda a, g: (1, 0, 0)})
    if must_mask and right.backup not in (None, NEXT_ACTION):
        remedy = 'Back up only the actions in info["action_mask"]'
        yield Mistake("unavailable actions in the backup", remedy, {"masked": False})
    if right.learning_rate is not ONE_OVER_N:
        remedy = "Use the step size (learning_rate) that was asked for"
        yield Mistake("a step size of 1/n", remedy, {"learning_rate": ONE_OVER_N})
        return
    remedy = "In the step size 1/n, n counts the updates of this entry, this one included"
    yield Mistake("a step size of 1/(n + 1)", remedy, {"first_n": 2})
    yield Mistake("a step size that counts all updates", remedy, {"counted": "all"})
    if steps.width > 1:
        yield Mistake("a step size that counts visits to the state", remedy, {"counted": "state"})


def _one_step(right: Version, steps: Steps) -> Iterator[Mistake]:
    yield from ENDS + DISCOUNTS + LAST_STEPS + INDICES
    remedy = "Bootstrap from the next state"
    yield Mistake(
        "the state's index for the next state's", remedy, {"future_of": lambda s: s.states}
    )
    remedy = "Use the step size there too"
    yield Mistake("no step size on a terminal step", remedy, {"sized_ends": False})
    if steps.width == 1:
        return
    kind = EPSILON_GREEDY if right.backup in (SOFTMAX, MEAN) else right.backup
    others = {name: backup for name, backup in BACKUPS.items() if backup != right.backup}
    yield from _group(TARGETS[kind or MAX], "backup", others)
    remedy = INDICES[0].remedy
    yield Mistake("all of the state's actions updated", remedy, {"whole_rows": True})
    yield from _group(
        remedy,
        "entry",
        {
            "the next action's index updated": (
                lambda s: (s.states, np.where(s.last, s.actions, np.roll(s.actions, -1)))
            ),
            "the indices of state and action swapped": (
                lambda s: (s.actions % (s.states.max() + 1), s.states % s.width)
            ),
        },
    )


def _monte_carlo(right: Version, steps: Steps) -> Iterator[Mistake]:
    yield from [*RETURNS, INDICES[0]]
    other = "first" if right.visits == "every" else "every"
    remedy = f'The rule was to use visits="{right.visits}"'
    yield Mistake(f"{other} visit in place of {right.visits} visit", remedy, {"visits": other})
    remedy += ". Going backward, a state that is met first was visited last"
    yield Mistake(f"last visit in place of {right.visits} visit", remedy, {"visits": "last"})
    if steps.width > 1:
        remedy = "A first visit is that of the state and action together"
        yield Mistake("first visit to the state only", remedy, {"visits": "first of the state"})
