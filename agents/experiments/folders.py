"""Keeps finished runs in a folder, so that a sweep can go on from them."""

import hashlib
import warnings
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..files import PathLike, replacing
from .fingerprints import fingerprint
from .jobs import Failure, Outcome
from .setups import Setup


class Folder:
    """Holds a folder for each setup, named by its fingerprint, with a file for each job."""

    def __init__(self, path: PathLike, setups: Sequence[Setup]) -> None:
        self.path = Path(path).expanduser()
        self.path.mkdir(parents=True, exist_ok=True)
        self.places: dict[int, Path] = {}
        self.shape = len(setups[0].plan.marks), len(setups[0].plan.measures)  # Of a run's rows.
        self.troubles: dict[str, None] = {}
        for number, setup in enumerate(setups):
            entry, problem, plan = setup.entry, setup.problem, setup.plan
            code = [entry.call, entry.args, setup.settings, list(plan.metrics.items())]
            length = [plan.marks, plan.unit, plan.steps, plan.horizon, plan.timed]
            try:
                name = fingerprint(
                    [code, length, plan.sampled_episodes, problem.starts, problem.envs]
                )
            except Exception as error:
                label = setup.labels["agent"]
                self.troubles[f"a change to {label} could not be detected ({error})"] = None
            else:
                self.places[number] = self.path / name[:32]

    def finished(self, seeds: Collection[int]) -> Iterator[Outcome]:
        """The runs with these seeds that are kept, each once."""
        for number, place in self.places.items():
            wanted = set(seeds)
            for file in sorted(place.glob("*.npz")):
                try:
                    with file.open("rb") as stream, np.load(stream) as kept:
                        held, measures = list(map(int, kept["seeds"])), kept["measures"]
                    measures = measures.reshape(len(held), *self.shape)
                except Exception:  # A damaged file's runs are made again.
                    continue
                if rows := [row for row, seed in enumerate(held) if seed in wanted]:
                    yield Outcome(number, [held[row] for row in rows], measures[rows])
                    wanted -= {*held}

    def keep(self, outcome: Outcome) -> None:
        place = self.places.get(outcome.setup)
        if place is None or isinstance(outcome.result, Failure):
            return
        seeds = np.array(list(map(str, outcome.seeds)))  # As text, since they may be any size.
        try:
            place.mkdir(exist_ok=True)
            name = hashlib.sha256(seeds.tobytes()).hexdigest()[:16]
            with replacing(place / f"{name}.npz", binary=True) as file:
                np.savez(file, seeds=seeds, measures=outcome.result)
        except OSError as error:  # The sweep goes on: its frame still holds them.
            self.troubles[str(error.strerror)] = None

    def report(self) -> None:
        if self.troubles:
            message = f"some runs were not kept in {self.path}: {'; '.join(self.troubles)}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
