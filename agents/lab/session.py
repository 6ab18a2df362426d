"""One person's lab. The page sends an intent, such as {"do": "undo"}, and is sent what to draw."""

import base64
import json
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from gridworld_env import BUILT_INS, World, checks
from gridworld_env.jit import interpreted

from ..catalog import AGENTS
from ..scoring import Scorer
from ..training.agent import Agent
from . import editing, forms, frames, takeaway, views, warming
from .runs import Run
from .stepping import (
    PLANNERS,
    Planner,
    PolicyIteration,
    ValueIteration,
    checked_action,
    same_spaces,
)

MODES = "build", "plan", "learn", "drive"
MOST_UNDOS = 200

Method = TypeVar("Method", bound=Callable[..., Any])
INTENTS: dict[str, Callable[..., Any]] = {}


def intent(method: Method) -> Method:
    """Let the page call this method."""
    INTENTS[method.__name__] = method
    return method


class Version(NamedTuple):
    world: World
    name: str


class Session:
    """A world with its undo history, a planner, and one agent or two.

    Nothing runs between intents. To train, the page keeps asking for a little more, so Stop has
    nothing to interrupt, and a closed page has stopped.
    """

    def __init__(
        self, world: World, name: str, agents: Mapping[str, type[Agent]] | None = None
    ) -> None:
        self.world, self.name = editing.checked(world), name
        self.agents = {**(agents or {}), **AGENTS}
        self.mode = "build"
        self.cell: int | None = None  # The chosen one.
        self.past, self.future = list[Version](), list[Version]()
        self.runs: list[Run] = []
        self.enter(0, next(iter(self.agents.values())))
        self._planner: Planner = ValueIteration(world)
        self._gesture: object = None  # The one that made the latest change.
        self._undragged = world  # As the gesture found it: a drag harms nothing that it crosses.

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.world)

    @property
    def planner(self) -> Planner:
        if self._planner.world is not self.world:
            self._planner = self._planner.moved_to(self.world)
        return self._planner

    def answer(self, message: Any) -> str:
        """Carry out an intent. The reply is JSON, and holds the whole view."""
        with interpreted(warming.is_compiling()):
            reply = self._carry_out(message) | {"view": views.view(self)}
        warming.warm_planners()
        return json.dumps(views.plain(reply), allow_nan=False)

    def _carry_out(self, message: Any) -> dict[str, Any]:
        reply: dict[str, Any] = {}
        try:
            arguments = dict(message)
            reply["id"], gesture = str(arguments.pop("id", "")), arguments.pop("gesture", None)
            before = Version(self.world, self.name)
            goes_on = gesture is not None and gesture == self._gesture
            self._undragged = self.past[-1].world if goes_on else self.world
            action = INTENTS[arguments.pop("do")]
            reply |= action(self, **arguments) or {}
            if action not in (Session.undo, Session.redo):
                self.remember(before, gesture)
        except Exception as error:  # A user's class may raise anything, and the lab goes on.
            reply |= {"error": views.explain(error), "finished": True}
        return reply

    def remember(self, before: Version, gesture: object = None) -> None:
        """Let a change be undone. The changes of one gesture, such as a drag, are undone as one."""
        if before.world is not self.world:
            if gesture is None or gesture != self._gesture:
                self.past = [*self.past[1 - MOST_UNDOS :], before]
            self.future, self._gesture = [], gesture

    def change(self, world: World, name: str | None = None) -> dict[str, Any]:
        """Put `world` in force. The agents keep what they know, unless it is another world."""
        name = self.name if name is None else name
        if (editing.checked(world), name) == (self.world, self.name):
            return {}
        is_other = name != self.name or not same_spaces(world, self.world)
        had_learned = any(run.agent.steps for run in self.runs)
        self.world, self.name = world, name
        vars(self).pop("scorer", None)
        if is_other:
            self.cell = None
        for slot, run in enumerate(self.runs):
            if is_other or (run.agent.predicts and not run.agent.steps):
                self.runs[slot] = self._carried_over(run)
            else:
                run.move_to(world)
        is_seen = is_other and had_learned and self.mode in ("learn", "drive")
        return {"note": "A new map, so learning starts again."} if is_seen else {}

    def enter(self, slot: int, cls: type[Agent], **settings: Any) -> None:
        """Make `cls` the agent (slot 0) or its rival (1). Both start from nothing."""
        run = Run(cls, self.world, forms.required(cls, self.world) | settings)
        if cls not in self.agents.values():
            self.agents = self.agents | {cls.__name__: cls}
        self._line_up(slot, run)

    # Looking

    @intent
    def look(self) -> None:
        """Only send the view."""

    @intent
    def show(self, mode: str) -> None:
        self.mode = MODES[MODES.index(mode)]

    @intent
    def select(self, state: int | None) -> None:
        self.cell = None if state is None else editing.checked_state(self.world, state)

    @intent
    def export(self) -> dict[str, Any]:
        return {"takeaway": takeaway.everything(self)}

    # Editing

    @intent
    def paint(self, states: list[int], kind: str, reward: float = 1.0) -> dict[str, Any]:
        return self.change(editing.paint(self.world, states, kind, reward))

    @intent
    def move(self, origin: int, target: int) -> dict[str, Any]:
        outcome = self.change(editing.move(self._undragged, origin, target))
        self.cell = target
        return outcome

    @intent
    def start(self, target: int) -> dict[str, Any]:
        return self.change(editing.start_at(self._undragged, target))

    @intent
    def resize(self, width: int | None = None, height: int | None = None) -> dict[str, Any]:
        world = self._undragged
        sides = world.width if width is None else width, world.height if height is None else height
        return self.change(editing.resize(world, *sides))

    @intent
    def slide(self, name: str, value: float) -> dict[str, Any]:
        if name not in editing.SLIDERS:
            raise ValueError(f"There is no slider {name!r}")
        return self.change(self.world.replace(**{name: value}))

    @intent
    def open(self, name: str) -> dict[str, Any]:
        if name not in BUILT_INS:
            raise ValueError(f"There is no built-in world {name!r}")
        return self.change(editing.built_in(name), name)

    @intent
    def upload(self, name: str, content: str) -> dict[str, Any]:
        name = name[:100]
        return self.change(editing.read_upload(name, base64.b64decode(content)), name)

    @intent
    def undo(self) -> dict[str, Any]:
        return self._travel(self.past, self.future)

    @intent
    def redo(self) -> dict[str, Any]:
        return self._travel(self.future, self.past)

    # Planning

    @intent
    def plan(self, method: str) -> None:
        """Start a method, or start it again."""
        planner = self.planner
        if isinstance(planner, PolicyIteration) and method == planner.name:
            self._planner = PolicyIteration(self.world, planner.start)
        else:
            self._planner = PLANNERS[method](self.world)

    @intent
    def iterate(self) -> dict[str, Any]:
        self.planner.step()
        return {"finished": self.planner.is_done}

    @intent
    def direct(self, states: list[int], action: int) -> None:
        if isinstance(self.planner, PolicyIteration):
            self._planner = self.planner.directed(states, action)

    # Learning

    @intent
    def choose(self, slot: int, agent: str | None) -> None:
        if agent is None:
            del self.runs[1:]
        else:
            self.enter(slot, self.agents[agent])

    @intent
    def tune(self, slot: int, name: str, value: object) -> dict[str, Any]:
        """Change a setting, or with None go back to its default."""
        run = self.runs[slot]
        forms.check(run.agent, name, value)
        given = forms.changed(run.given, name, value)
        fresh = Run(run.cls, self.world, forms.required(run.cls, self.world) | given)
        if not run.agent.steps:
            self.runs[slot] = fresh
        elif not run.adopt(fresh):
            self._line_up(slot, fresh)
            return {"note": f"This change of {name} needs a new agent, so learning starts again."}
        return {}

    @intent
    def reset(self) -> None:
        self.runs = [Run(run.cls, self.world, run.given) for run in self.runs]

    @intent
    def advance(self, steps: int, episodes: list[int] | None = None) -> dict[str, Any]:
        """Have each agent take `steps` steps, or as many as there is time for.

        With `episodes`, each stops once it has finished that many in its life.
        """
        steps = checks.whole_number("steps", steps, least=1)
        if episodes is None:
            frames.abreast(self.runs, steps, self.scorer)
            return {}
        return {"finished": frames.to_episodes(self.runs, episodes, steps, self.scorer)}

    @intent
    def drive(self, action: int) -> None:
        for run in self.runs:
            if not run.is_drivable:
                raise ValueError(
                    f"{run.cls.__name__} learns only from actions that it chose. "
                    "Choose another agent, such as QLearning"
                )
        for run in self.runs:
            run.drive(checked_action(self.world, action))
            run.mark(self.scorer)

    def _travel(self, source: list[Version], sink: list[Version]) -> dict[str, Any]:
        if not source:
            return {}
        sink.append(Version(self.world, self.name))
        self._gesture = None
        return self.change(*source.pop())

    def _line_up(self, slot: int, run: Run) -> None:
        if slot not in (0, 1):
            raise ValueError("a race has two agents")
        runs = [Run(each.cls, self.world, each.given) for each in self.runs]
        runs[slot : slot + 1] = [run]
        self.runs = runs

    def _carried_over(self, run: Run) -> Run:
        """A new agent for a new map, without any settings that made sense only on the old one."""
        try:
            return Run(run.cls, self.world, run.given)
        except ValueError:
            return Run(run.cls, self.world, forms.required(run.cls, self.world))
