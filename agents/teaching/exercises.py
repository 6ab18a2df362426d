"""Problems to do by hand, with their worked solutions."""

import dataclasses
import functools
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gridworld_env import checks, make_env
from gridworld_env.sources import Source

from ..files import PathLike, replacing
from ..learners.q_learning import QLearning
from ..learners.sarsa import Sarsa
from ..learners.td import TDPrediction
from ..training.settings import one_of
from . import documents, on_episodes, on_models
from .documents import Block, Heading
from .problems import DIGITS, Draft, Problem, UnsuitableError, are_round, small_world


class Kind(NamedTuple):
    """`height` and `slips` are for the map that is drawn when no world is given."""

    title: str
    draft: Callable[[Problem, random.Random], Draft]
    height: int = 3
    slips: tuple[float, ...] = (0.2, 0.4)


KINDS = {
    "value-iteration": Kind("Value iteration", on_models.value_iteration, height=2),
    "policy-iteration": Kind("Policy iteration", on_models.policy_iteration, slips=(0,)),
    "direct-estimation": Kind("Direct estimation", on_episodes.direct_estimation),
    "counted-model": Kind("A counted model", on_episodes.counted_model),
    "td": Kind("TD learning", functools.partial(on_episodes.updates, TDPrediction)),
    "q-learning": Kind("Q-learning", functools.partial(on_episodes.updates, QLearning)),
    "sarsa": Kind("SARSA", functools.partial(on_episodes.updates, Sarsa)),
}
FORMATS = {"markdown": documents.markdown, "latex": documents.latex}
SUFFIXES = {".md": "markdown", ".tex": "latex"}
ROUND = 2  # Decimals.
# The most drafts to look through. Where the user has fixed the numbers, none may be round.
FREE_DRAFTS, BOUND_DRAFTS = 500, 30


@dataclasses.dataclass(frozen=True, repr=False)
class Exercise:
    """A question and its worked solution. Printed, or in a notebook, it shows the question."""

    kind: str
    seed: int
    question: list[Block]
    solution: list[Block]

    def text(self, format: str = "markdown", *, answers: bool = False) -> str:
        """As "markdown", or as a whole "latex" document; with `answers`, the solution follows."""
        write = FORMATS[one_of(*FORMATS)(format, "format")]
        title = Heading(f"{KINDS[self.kind].title}: exercise {self.seed}", 1)
        return write([title, *self.question, *[Heading("Solution"), *self.solution] * answers])

    def save(self, path: PathLike, *, answers: bool = False) -> None:
        """Write a `.md` or a `.tex` file."""
        text = self.text(format_of(path), answers=answers)
        with replacing(path) as file:
            file.write(text)

    def __repr__(self) -> str:
        return self.text()

    _repr_markdown_ = __repr__


def exercise(
    source: Source | None = None,
    kind: str | None = None,
    *,
    seed: int = 0,
    gamma: float | None = None,
    **settings: Any,
) -> Exercise:
    """A problem to do by hand. The same arguments always give the same one.

    Args:
        source: any small problem with a table. Without one, the seed draws a small gridworld in
            which every number to be worked out has at most two decimals.
        kind: one of `KINDS`. Without one, the seeds take turns among those that suit `source`.
        settings: changes to the world, such as `slip=0`.
    """
    seed = checks.whole_number("seed", seed, least=0)
    problem = None if source is None else Problem(make_env(source, **settings), gamma)
    settings |= {} if gamma is None else {"gamma": gamma}
    names = list(KINDS) if kind is None else [one_of(*KINDS)(kind, "kind")]
    turn = seed % len(names)
    for name in names[turn:] + names[:turn]:
        try:
            draft = _best_draft(name, seed, problem, settings)
        except UnsuitableError as error:
            refusal = f"{name} cannot be set on this problem: {error}"
        else:
            rounded = [f"Numbers are rounded to {DIGITS} digits."] * (
                not are_round(draft.numbers, 4)
            )
            return Exercise(name, seed, draft.question, [*rounded, *draft.solution])
    raise ValueError(refusal)


def format_of(path: PathLike) -> str:
    """The format that a file's name asks for."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise ValueError(f"cannot write {str(path)!r}: the name must end in .md or .tex")
    return SUFFIXES[suffix]


def _best_draft(name: str, seed: int, given: Problem | None, settings: dict[str, Any]) -> Draft:
    """The first draft that has every merit and is round, or failing that the nearest to it."""
    kind, rng, drafts = KINDS[name], random.Random(f"{name} {seed}"), []
    for _ in range(BOUND_DRAFTS if given or settings else FREE_DRAFTS):
        problem = given or Problem(make_env(small_world(rng, kind.height, kind.slips, **settings)))
        drafts.append(draft := kind.draft(problem, rng))
        if all(draft.merits) and are_round(draft.numbers, ROUND):
            return draft

    def flaws(draft: Draft) -> tuple[int, ...]:
        decimals = (n for n in range(ROUND, DIGITS) if are_round(draft.numbers, n))
        return *(not merit for merit in draft.merits), next(decimals, DIGITS)

    return min(drafts, key=flaws)
