"""A trace: a row for each update that an agent makes, with states and actions by name."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..compiling import compiled_as
from ..names import EXIT, Names
from ..parts.arrays import Flags, Floats, Integers
from ..parts.step import UNKNOWN, Step
from ..training.agent import Agent
from ..training.spaces import Numbering
from ..training.watching import Watcher
from .watching import ROWS, Tape

UPDATE, ASCENT = 0.0, 1.0  # The kinds of row that a `Tracer` keeps.
NO_PAIR = -1
END, NO_STEP = -1.0, -2.0  # In place of a next state.
KEYS = ["episode", "step", "cell", "action"]
NUMBERS = ["old_value", "target", "step_size", "new_value"]
ASCENT_FIELDS = ["old_theta", "new_theta", "old_chance", "new_chance"]
KEPT = ["kind", *KEYS, "scouted", "reward", "next_cell", *NUMBERS]
CONVENTIONS = {
    "each": "Each action has its own q in an exit, as in a plain loop; on paper an exit has one "
    '(exit_actions="one").',
    "one": "An exit has one q, as on paper.",
}


class Update(NamedTuple):
    """One row of a trace. `step` is the step of the agent's life in which it was made."""

    episode: int
    step: int
    cell: str
    action: str
    reward: float
    next_cell: str
    old_value: float
    target: float
    td_error: float
    step_size: float
    new_value: float


def trace(agent: Agent, steps: int | None = None, *, episodes: int | None = None) -> pd.DataFrame:
    """Train as `agent.learn` does, and return a row for each update that it made."""
    tracer = Tracer(agent)
    agent.learn(steps, episodes=episodes, watcher=tracer)
    return tracer.frame()


def updates_in(frame: pd.DataFrame) -> Iterator[Any]:
    """The rows of a trace: `Update`s, with any further columns that it has."""
    return frame.itertuples(index=False, name="Update")


def exit_convention(agent: Agent) -> str:
    """The key in `CONVENTIONS` for how many q an exit has. It is empty without q or exits."""
    grid = Names(agent.env, Numbering).grid
    has_exits = grid and grid.world and grid.exits.any()
    return str(agent.settings.get("exit_actions") or "") if has_exits else ""


def _cannot_grow(tape: Tape) -> Callable[[Tape], None]:
    def fail(tape: Tape) -> None:
        raise OverflowError("too many updates in one step")  # Plain Python then takes that step.

    return fail


@compiled_as(_cannot_grow)
def _grow(tape: Tape) -> None:
    tape.rows = np.concatenate([tape.rows, tape.rows])


class Tracer(Tape):
    """Keeps the updates for `frame`, or hands each to `write` between two chunks of steps."""

    _python_only = frozenset({"agent", "names", "blocks"})

    def __init__(self, agent: Agent, write: Callable[[Update], object] | None = None) -> None:
        if not agent.makes_updates:
            raise ValueError(
                f"{type(agent).__name__} counts outcomes and makes no updates, so it has no trace; "
                "look at its model instead"
            )
        super().__init__(agent, len(KEPT), self._keep)
        self.scouted_pair = NO_PAIR  # The scout's latest state and action, until that is updated.
        self.agent, self.names, self.write_update = agent, Names(agent.env, Numbering), write
        self.blocks: list[Floats] = []
        self.compiles = agent.observations.is_finite  # type: ignore[misc]
        self.vectors: list[Floats] | None = None if self.compiles else []
        # One step can bring an episode's updates, a gradient's, or as many as a setting says.
        counts = (min(value, 10**6) for value in agent.settings.values() if type(value) is int)
        gradient = 0 if agent.learns_offline else agent.n_states * agent.n_actions
        self.spare, self.longest_episode = 64 + sum(counts) + gradient, 0
        self.drain()

    def stepped(self, step: Step) -> None:
        super().stepped(step)
        if self.scout is not None and self.scout.is_acting:
            self.scouted_pair = step.state * self.scout.choices.n_actions + step.action

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        reached = END if step.terminated else self.number(step.next_state)
        terms = float(step.reward), reached, float(old), float(target), float(step_size), float(new)
        self.add(UPDATE, self.number(step.state), float(step.action), terms)

    def ascended(
        self, state: int, action: int, old: float, new: float, was: float, now: float
    ) -> None:
        self.add(ASCENT, float(state), float(action), (UNKNOWN, UNKNOWN, old, new, was, now))

    def add(self, kind: float, state: float, action: float, terms: tuple[float, ...]) -> None:
        if self.count == len(self.rows):
            _grow(self)
        scout, scouted = self.scout, 0.0
        if scout is not None and state * scout.choices.n_actions + action == self.scouted_pair:
            scouted, self.scouted_pair = 1.0, NO_PAIR
        when = float(self.episode), float(self.step)
        self.rows[self.count] = (kind, *when, state, action, scouted, *terms)
        self.count += 1

    def number(self, state: Any) -> float:
        """A state's index or, for a network's input, its place in `vectors`."""
        if self.vectors is None:
            return float(state)
        self.vectors.append(state[: vars(self.agent.observations)["n_features"]].copy())
        return len(self.vectors) - 1.0

    def is_full(self) -> bool:
        return self.count + self.most_in_a_step() > len(self.rows)

    def most_in_a_step(self) -> int:
        return self.spare + 2 * min(self.counters.episode_steps + 1, self.longest_episode)

    def drain(self) -> None:
        super().drain()
        self.longest_episode = getattr(getattr(self.agent, "episode", None), "longest", 0)
        if 2 * self.most_in_a_step() > len(self.rows):
            self.rows = np.empty((ROWS + 2 * self.most_in_a_step(), len(KEPT)))

    def frame(self, bare_exits: Flags | None = None, knows_actions: bool = True) -> pd.DataFrame:
        """The updates that have not been handed on. A replay's `bare_exits` have one q each."""
        agent, names, convention = self.agent, self.names, exit_convention(self.agent)
        rows = pd.DataFrame(np.concatenate([self.rows[:0], *self.blocks]), columns=KEPT, copy=False)
        wanted, self.blocks = list(Update._fields), []
        if not agent.learns_offline and self.vectors is None:
            rows, wanted = _with_ascents(rows), wanted + ASCENT_FIELDS
        episodes, steps, states, actions = (rows[key].to_numpy(np.int64) for key in KEYS)
        if names.grid and agent.settings.get("exit_actions") == "one":
            bare_exits = names.grid.exits.ravel()
        if bare_exits is not None and bare_exits.any():
            actions, convention = np.where(bare_exits[states], -1, actions), convention and "one"
        texts = [*names.actions, EXIT] if knows_actions else [""] * (names.n_actions + 1)
        # An update of an earlier pair, or of θ alone, is from no step in particular.
        reached = np.where(rows["reward"].isna(), NO_STEP, rows["next_cell"]).astype(np.int64)
        frame = rows.assign(
            episode=episodes,
            step=steps,
            cell=_texts(states, self._state_text),
            action=_texts(actions, texts.__getitem__),
            next_cell=_texts(reached, self._state_text),
            td_error=rows["target"] - rows["old_value"],
            scouted=rows["scouted"] == 1,
        )[wanted + ["scouted"] * bool(agent._scout)]
        if convention:
            frame.attrs = {"exit_actions": convention, "note": CONVENTIONS[convention]}
        if self.vectors:
            self.vectors.clear()
        return frame

    def _state_text(self, state: int) -> str:
        if state < 0:
            return "end" if state == END else ""
        if self.vectors:
            return str(tuple(self.vectors[state].round(3).tolist()))
        return self.names.state(state)

    def _keep(self, rows: Floats) -> None:
        self.blocks.append(rows.copy())
        if self.write_update:
            for update in updates_in(self.frame()):
                self.write_update(update)


class Together(Watcher):
    """Two watchers as one."""

    def __init__(self, first: Watcher, second: Watcher) -> None:
        self.first, self.second = first, second
        self.compiles = first.compiles and second.compiles  # type: ignore[misc]

    def stepped(self, step: Step) -> None:
        self.first.stepped(step)
        self.second.stepped(step)

    def updated(self, step: Step, old: float, target: float, step_size: float, new: float) -> None:
        self.first.updated(step, old, target, step_size, new)
        self.second.updated(step, old, target, step_size, new)

    def ascended(
        self, state: int, action: int, old: float, new: float, was: float, now: float
    ) -> None:
        self.first.ascended(state, action, old, new, was, now)
        self.second.ascended(state, action, old, new, was, now)

    def is_full(self) -> bool:
        return self.first.is_full() or self.second.is_full()

    def drain(self) -> None:
        try:
            self.first.drain()
        finally:
            self.second.drain()


def _with_ascents(rows: pd.DataFrame) -> pd.DataFrame:
    """Each change of θ joins the updates of its state and action in that step, if there are any."""
    rows = rows.assign(order=rows.index)
    ascents = rows.loc[rows["kind"] == ASCENT, [*KEYS, *NUMBERS, "order"]]
    ascents.columns = pd.Index([*KEYS, *ASCENT_FIELDS, "own_order"])
    joined = rows[rows["kind"] == UPDATE].merge(ascents, "outer", KEYS)
    order = joined["order"].fillna(joined["own_order"]).argsort(kind="stable")
    return joined.iloc[order].reset_index(drop=True)


def _texts(indices: Integers, name: Callable[[int], str]) -> Any:
    codes, distinct = pd.factorize(indices)
    return pd.Series(list(map(name, distinct.tolist())), dtype=str).array.take(codes)
