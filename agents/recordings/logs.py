"""Transition logs of any length: rows become episodes, a piece at a time."""

import collections
import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..parts.step import NO_ACTION
from ..planning.arrays import Flags
from .columns import MISSING, ColumnReader, Vocabulary
from .recording import Recording

PIECE = 200_000  # Rows.
IN_MEMORY = 30_000_000  # Bytes. More than this wait in a temporary file.


class Log:
    """A log that has been read once, and can be gone through as often as wanted.

    Args:
        blocks: its rows, under our names for the columns. `locate` puts their index into words.
    """

    def __init__(
        self,
        blocks: Iterable[pd.DataFrame],
        origin: str,
        locate: Callable[[int], str],
        names: Vocabulary,
    ) -> None:
        self.origin, self.locate, self.names = origin, locate, names
        self.ends: Flags | None = None  # The states that end an episode, if no column says so.
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets: list[int] = []  # Of each block in the file.
        reader = ColumnReader(names, locate)
        runs = []  # The label of each run of rows from one episode.
        for rows in filter(len, map(reader, blocks)):
            self._offsets.append(self._keep(rows))
            if "episode" in rows:
                runs.append(_without_repeats(rows["episode"].to_numpy()))
        self.columns = reader.columns
        if not self._offsets:
            raise ValueError(f"{origin} holds no steps, only the names of its columns")
        if runs and not pd.Index(_without_repeats(np.concatenate(runs))).is_unique:
            self._gather_episodes()

    def __iter__(self) -> Iterator[Recording]:
        held = None  # The last rows of a block wait for the row that says how they go on.
        for block in self._blocks(self._offsets):
            if held is not None:
                # A piece does not begin with a last step, which SARSA may have to leave out.
                steps = self._link(held)
                done = len(held) - (1 if len(held) < 2 or steps.last[-2] else 2)
                if done:
                    yield steps[:done]
                block = pd.concat([held.iloc[done:], block])
            held = block
        assert held is not None
        yield self._link(held)

    def _keep(self, rows: pd.DataFrame) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        pickle.dump(rows, self._file)
        return offset

    def _blocks(self, offsets: list[int]) -> Iterator[pd.DataFrame]:
        for offset in offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)

    def _gather_episodes(self) -> None:
        """Put interleaved episodes one after another, in the order in which they began."""
        counts = (rows["episode"].value_counts(sort=False) for rows in self._blocks(self._offsets))
        lengths = pd.concat(counts).groupby(level=0, sort=False).sum()
        groups = lengths.cumsum() // PIECE  # Of episodes, each small enough to sort.
        parts = collections.defaultdict(list)
        for rows in self._blocks(self._offsets):
            for group, part in rows.groupby(groups.loc[rows["episode"]].to_numpy()):
                parts[group].append(self._keep(part))
        self._offsets = []
        for group in groups.unique():
            rows = pd.concat(self._blocks(parts[group]))
            order = pd.factorize(rows["episode"])[0].argsort(kind="stable")
            self._offsets.append(self._keep(rows.iloc[order]))

    def _link(self, rows: pd.DataFrame) -> Recording:
        """The rows as steps. The last of them counts as the end of its episode."""

        def column(name: str, dtype: type, absent: object = None) -> NDArray[Any]:
            return rows[name].to_numpy(dtype) if name in rows else np.full(len(rows), absent, dtype)

        states, next_states = column("state", np.int64), column("next_state", np.int64)
        actions, terminated = column("action", np.int64, NO_ACTION), column("terminated", bool, 0)
        if self.ends is not None:
            terminated = self.ends[next_states]
        next_states = np.where(terminated & (next_states == MISSING), states, next_states)
        jumps = np.roll(states, -1) != next_states
        changes = np.diff(rows["episode"], append=0) != 0 if "episode" in rows else jumps.copy()
        changes[-1] = False
        truncated = column("truncated", bool) if "truncated" in rows else changes & ~terminated
        last = terminated | truncated | changes
        last[-1] = True
        announced = np.where(terminated, NO_ACTION, column("next_action", np.int64, NO_ACTION))
        steps = Recording(
            *(states, actions, column("reward", float), next_states),
            *(terminated, truncated, last),
            np.where(last | (announced != NO_ACTION), announced, np.roll(actions, -1)),
            *(column("chance", float, np.nan), rows.index.to_numpy(), self.locate),
        )
        steps.refuse(next_states == MISSING, lambda _: "the next_state is missing")
        name = self.names.state
        steps.refuse(
            np.roll(jumps & ~last, 1),
            lambda step: (
                f"the state is {name(states[step])}, but the episode's previous step led to "
                f"{name(next_states[step - 1])}. Keep an episode's rows in order with none "
                "missing; for separate transitions, leave out the episode column"
            ),
        )
        return steps


def _without_repeats(labels: NDArray[Any]) -> NDArray[Any]:
    return labels.compress(np.r_[True, labels[1:] != labels[:-1]])
