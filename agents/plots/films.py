"""Animations of the textbook's planners, and of an agent learning."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from gridworld_env import checks
from gridworld_env.sources import Source, as_mdp, discount

from .. import planning
from ..planning.arrays import Floats
from .animation import Animation, Frame
from .subjects import Known, best_of, is_agent, known_of, share

MOST_FRAMES = 500
MOST_SWEEPS = 1000  # Unless more are asked for.
SETTLED = 1e-4  # The change, as a share of the largest value, that no label would show.

Moment = tuple[str, Floats, Floats | None]


def animate_value_iteration(
    source: Source,
    gamma: float | None = None,
    *,
    sweeps: int | None = None,
    frames: int = 40,
    ax: Axes | None = None,
) -> Animation:
    """The textbook's synchronous sweeps from zero: `sweeps` of them, or until they settle.

    If there are more than `frames`, it shows every second one, or every fourth, and so on.
    """
    frames = _checked_frames(frames)
    last = MOST_SWEEPS if sweeps is None else checks.whole_number("sweeps", sweeps, least=1)
    mdp = as_mdp(source)
    rate = discount(mdp.gamma, gamma)

    def moments() -> Iterator[Moment]:
        values = np.zeros(mdp.n_states)
        yield "Value iteration after 0 sweeps", values, None
        for sweep in range(1, last + 1):
            before, (q, values) = values, planning.backup(mdp, values, rate)
            title = f"Value iteration after {sweep:,} sweep{'s' * (sweep != 1)}"
            yield title, values, share(best_of(q))
            if sweeps is None and abs(values - before).max() <= SETTLED * abs(values).max():
                return

    return _thinned(Animation(Known(source), "Value iteration", ax), moments(), frames)


def animate_policy_iteration(
    source: Source,
    gamma: float | None = None,
    *,
    policy: Any = None,
    frames: int = 40,
    ax: Axes | None = None,
) -> Animation:
    """Each policy that the textbook's policy iteration evaluates, with its exact values."""
    frames, mdp = _checked_frames(frames), as_mdp(source)
    rounds = zip(itertools.count(1), planning.policy_steps(source, policy, gamma))
    moments = (
        (f"Policy iteration: policy {n:,}", values, planning.policy_probabilities(actions, mdp))
        for n, (actions, values) in rounds
    )
    return _thinned(Animation(Known(source), "Policy iteration", ax, fps=1), moments, frames)


def animate_learning(
    agent: Any, steps: int, *, frames: int = 40, ax: Axes | None = None
) -> Animation:
    """Train `agent` for `steps` more steps, and show its values and policy along the way.

    The frames are closest together at first, when most changes.
    """
    if not is_agent(agent):
        raise TypeError(f"expected an agent, not {agent!r}")
    steps, frames = checks.whole_number("steps", steps, least=1), _checked_frames(frames)
    known_of(agent).with_table("values", None)
    animation = Animation(Known(agent.env), type(agent).__name__, ax)

    def moments() -> Iterator[Moment]:
        marks = np.unique(np.ceil(steps * np.linspace(0, 1, frames + 1) ** 3))
        for stretch in np.diff(marks, prepend=0):
            known = known_of(agent.learn(int(stretch)) if stretch else agent)
            yield known.heading, np.array(known.values), known.choices

    return _thinned(animation, moments(), frames)


def _checked_frames(frames: int) -> int:
    if not 2 <= checks.whole_number("frames", frames) <= MOST_FRAMES:
        raise ValueError(f"frames must be from 2 to {MOST_FRAMES}, not {frames}")
    return int(frames)


def _thinned(animation: Animation, moments: Iterable[Moment], frames: int) -> Animation:
    """Keep the first moment, up to `frames` more at even strides, and among those the last."""
    kept, stride = list[Frame](), 1
    for number, moment in enumerate(moments):
        if number and (number - 1) % stride:
            kept.pop()  # The latest is always kept, until the next one comes.
        elif len(kept) > frames:
            kept, stride = kept[::2], 2 * stride
        kept.append(animation.frame(*moment))
    return animation.finish(kept)
