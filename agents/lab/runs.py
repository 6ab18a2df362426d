"""One agent's life in the lab: its training in short slices, and a journal of all that was done."""

import math
import threading
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gridworld_env import World

from ..scoring import Scorer
from ..training.agent import Agent
from ..training.watching import Watcher
from . import forms
from .driving import Driver
from .warming import compile_ahead
from .witness import Witness

SLICE_SECONDS = 0.01
CURVE_GROWTH, MOST_POINTS = 0.05, 800


class Event(NamedTuple):
    """A line of the journal: "learn" steps, "set" settings, "world", or "drive" actions."""

    kind: str
    what: Any


class Run:
    """An agent of the class `cls`, made with the settings `given`."""

    def __init__(self, cls: type[Agent], world: World, given: Mapping[str, Any]) -> None:
        self.cls, self.world, self.given = cls, world, dict(given)
        self.agent = forms.make(cls, world, given)
        self.origin, self.journal = (world, self.given), list[Event]()
        self.first_q = np.array(getattr(self.agent, "q", np.nan))
        self.witness = Witness(self.agent)
        self.driver: Driver | None = None
        self.curve: list[tuple[int, float]] = []
        self.changes: list[int] = []  # The steps at which the world or a setting changed.
        self._noted = self.agent.steps, self.agent.settings
        self._compiling: threading.Thread | None = None
        self._has_changed = True  # And so may need other machine code.
        self._slices = [1, 1]  # The steps that fit in a slice, seen and unseen.
        self._next_point = 0

    @property
    def is_compiling(self) -> bool:
        return self._compiling is not None and self._compiling.is_alive()

    @property
    def is_drivable(self) -> bool:
        """Nobody knows the chance of a person's action, which importance sampling would need."""
        return self.agent.learns_offline and not self.agent._needs_chances

    def advance(
        self, steps: int, scorer: Scorer, *, unseen: bool = False, episodes: int | None = None
    ) -> None:
        """Take up to `steps` steps, and few enough to return within about `SLICE_SECONDS`.

        Steps that may go `unseen` run as machine code, once that is ready.
        """
        agent = self.agent
        self.park()
        self.mark(scorer)
        if unseen and self._has_changed:
            self._compiling, self._has_changed = compile_ahead(agent), False
        if unseen := unseen and not self.is_compiling:
            self.witness = Witness(agent)
        steps = min(steps, self._slices[unseen], self._next_point - agent.steps)
        began = time.perf_counter()
        agent.learn(steps, episodes=episodes, watcher=None if unseen else self.witness)
        fitting = steps * SLICE_SECONDS / (time.perf_counter() - began + 1e-9)
        grown = max(self._slices[unseen], min(fitting, 2 * steps))
        self._slices[unseen] = math.ceil(fitting if fitting < steps else grown)

    def seat(self) -> Driver:
        """Hand the choice of actions to a person, at a start."""
        self.note()
        if self.driver is None:
            seed = self.agent.steps  # The same for both sides of a race.
            self.driver, self.witness = Driver(self.world, self.agent, seed), Witness(self.agent)
            self.journal.append(Event("drive", (seed, [])))
        return self.driver

    def drive(self, action: int) -> None:
        """Take a step that a person chose."""
        driver, self.witness = self.seat(), Witness(self.agent)
        self.agent._watcher = self.witness
        try:
            self.witness.step = driver.step(action)
        finally:
            self.agent._watcher = Watcher()
        self.journal[-1].what[1].append(action)
        self._noted = self.agent.steps, self._noted[1]

    def park(self) -> None:
        """Stop driving, so that the agent's next step begins an episode of its own."""
        if self.driver is not None:
            self.agent.cut_episode()
            self.driver = None
            if self.journal == [Event("drive", (0, []))]:
                self.journal.clear()

    def move_to(self, world: World) -> None:
        """Go on learning in a changed world with the same spaces."""
        self._begin_change()
        self.agent.env, self.agent.gamma, self.world = world, world.gamma, world
        self.witness = Witness(self.agent)
        if self.journal and self.journal[-1].kind == "world":
            self.journal.pop()
        if self.journal:
            self.journal.append(Event("world", world))
        else:
            self.origin = world, self.origin[1]

    def adopt(self, other: "Run") -> bool:
        """Assign the settings that `other` was given differently, if the agent allows it."""
        agent, wanted = self.agent, other.agent.settings
        declared, asked = agent.declared_settings(), _differing(self.given, other.given)
        if any(name not in declared or declared[name].fixed for name in asked):
            return False
        self._begin_change()
        assigned = {}
        for name in [*asked, "relative"]:  # Assigning a temperature or a bonus turns that off.
            if name in _differing(agent.settings, wanted):
                try:
                    setattr(agent, name, wanted[name])
                except ValueError:  # As for a temperature, where it explores by epsilon.
                    return False
                assigned[name] = wanted[name]
        self.journal.append(Event("set", assigned))
        self.given, self._noted = other.given, (agent.steps, agent.settings)
        return True

    def note(self) -> None:
        """Bring the journal up to date, also with what a notebook has done to the agent."""
        (steps, settings), agent = self._noted, self.agent
        if agent.steps > steps:
            self.driver = None
            learned = self.journal and self.journal[-1].kind == "learn"
            earlier = self.journal.pop().what if learned else 0
            self.journal.append(Event("learn", earlier + agent.steps - steps))
        if changed := {k: v for k, v in agent.settings.items() if v is not settings[k]}:
            self.park()
            self.journal.append(Event("set", changed))
        self._noted = agent.steps, agent.settings

    def score(self, scorer: Scorer) -> float:
        """The gap, or for an agent that predicts, the error of its values."""
        agent = self.agent
        if agent.predicts:
            return float(scorer.value_error(agent.values, agent.policy))  # type: ignore[attr-defined]
        return scorer.gap(agent.policy) if scorer.solution else math.nan

    def mark(self, scorer: Scorer) -> None:
        """Add a point to the curve if one is due. They are closest just after a change."""
        steps = self.agent.steps
        if steps >= self._next_point:
            self.curve.append((steps, self.score(scorer)))
            since = steps - (self.changes[-1] if self.changes else 0)
            self._next_point = steps + 1 + int(CURVE_GROWTH * since)
            if len(self.curve) > MOST_POINTS:
                del self.curve[1:-1:2]

    def _begin_change(self) -> None:
        self.note()
        self.park()
        steps = self.agent.steps
        if steps and steps not in self.changes[-1:]:
            self.changes = [*self.changes[-MOST_POINTS:], steps]
        self.curve = [point for point in self.curve if point[0] < steps]
        self._slices, self._next_point, self._has_changed = [1, 1], steps, True


def _differing(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> list[str]:
    return [name for name in {**ours, **theirs} if repr(ours.get(name)) != repr(theirs.get(name))]
