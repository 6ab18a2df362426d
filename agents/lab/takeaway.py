"""The Python, the command and the world file that reproduce what is on screen."""

import re
import shlex
import textwrap
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from gridworld_env import BUILT_INS, World
from gridworld_env.maps.settings import Settings

from ..catalog import AGENTS
from ..parts.schedules import Schedule
from . import editing, forms
from .runs import Run
from .stepping import Planner, PolicyIteration

if TYPE_CHECKING:
    from .session import Session


def everything(session: "Session") -> dict[str, Any]:
    """The command is None where no command could do the same."""
    world, name = session.world, session.name
    file = (re.sub(r"[^\w-]+", "-", PurePath(name).stem).strip("-") or "world") + ".toml"
    changes = _changes_to_built_in(world, name)
    source = [file] if changes is None else [name, *_flags(changes)]
    commands: list[list[str] | None]
    if session.mode == "build":
        lines = [f"world = {_world(world, name)}", "best = ga.value_iteration(world)"]
        lines.append("print(best.values.reshape(world.height, world.width))")
        commands = [["solve", *source]]
    elif session.mode == "plan":
        lines = [f"world = {_world(world, name)}", *_planning(session.planner)]
        is_sweeps = session.planner.policy is None
        commands = [
            ["solve", *source, "--sweeps", str(session.planner.count)] if is_sweeps else None
        ]
    else:
        runs = dict(zip(("agent", "rival"), session.runs, strict=False))
        lines = [line for label, run in runs.items() for line in [*_learning(run, label, name), ""]]
        commands = [_train(run, source) for run in runs.values()]
    typed = [shlex.join(["gridworld", *command]) for command in commands if command]
    return {
        "python": _with_imports("\n".join(lines).rstrip()),
        "command": "\n".join(typed) if all(commands) else None,
        "needsFile": changes is None,
        "file": file,
        "toml": world.to_toml(),
    }


def _with_imports(code: str) -> str:
    imports = ["import gridworld_agents as ga"]
    if "Driver(" in code:
        imports.append("from gridworld_agents.lab import Driver")
    if names := [name for name in ("World", "load_world") if re.search(rf"\b{name}[.(]", code)]:
        imports.append(f"from gridworld_env import {', '.join(names)}")
    return "\n".join([*imports, "", code, ""])


def _differences(settings: Settings, base: Settings) -> dict[str, Any]:
    return {name: v for name, v in settings.as_dict().items() if v != getattr(base, name)}


def _changes_to_built_in(world: World, name: str) -> dict[str, Any] | None:
    """The numbers that turn the built-in into `world`, or None if more than that has changed."""
    if name not in BUILT_INS:
        return None
    built_in = editing.built_in(name)
    changes = _differences(world.settings, built_in.settings)
    numbers = {key: value for key, value in changes.items() if key in editing.SLIDERS}
    is_plain = all(isinstance(value, float) for value in numbers.values())
    return numbers if is_plain and built_in.replace(**numbers) == world else None


def _world(world: World, name: str) -> str:
    if (changes := _changes_to_built_in(world, name)) is not None:
        return _call("load_world", f'"{name}"', changes)
    world = editing.respelt(world)  # A file's own symbols might end the string.
    return _call(
        "World.from_text", f'"""\n{world.map}"""', _differences(world.settings, Settings())
    )


def _planning(planner: Planner) -> list[str]:
    show = "print(values.reshape(world.height, world.width))"
    if not isinstance(planner, PolicyIteration):
        return [f"values = ga.backward_induction(world, horizon={planner.count}).values[-1]", show]
    lines = [f"policy = {_value(planner.start)}", "rounds = ga.policy_steps(world, policy=policy)"]
    if planner.count:
        lines += [f"for _ in range({planner.count}):", "    policy, values = next(rounds)", show]
        if not planner.is_evaluated:
            lines.append("policy, _ = next(rounds)  # Improved, and not yet evaluated")
    return lines


def _learning(run: Run, label: str, name: str) -> list[str]:
    run.note()
    world, given = run.origin[0], forms.feasible(*run.origin)
    cls = ("ga." if run.cls in AGENTS.values() else "") + run.cls.__name__
    lines = [f"world = {_world(world, name)}", f"{label} = {_call(cls, 'world', given)}"]
    for event in run.journal:
        if event.kind == "learn":
            lines.append(f"{label}.learn({event.what:_})")
        elif event.kind == "set":
            lines += [f"{label}.{key} = {_value(value)}" for key, value in event.what.items()]
        elif event.kind == "world":
            changes = _differences(event.what.settings, world.settings)
            same_map = world.map == event.what.map and world.replace(**changes) == event.what
            new = _call("world.replace", None, changes) if same_map else _world(event.what, name)
            lines += [f"world = {new}", f"{label}.env, {label}.gamma = world, world.gamma"]
            world = event.what
        else:
            seed, actions = event.what
            if actions:
                lines.append(f"driver = Driver(world, {label}, seed={seed})")
                lines += [f"for action in {_value(actions)}:", "    driver.step(action)"]
            if not (actions and run.driver and event is run.journal[-1]):
                lines.append(f"{label}.cut_episode()")
    return [*lines, f"print({label}.values)" if run.agent.predicts else f"print(ga.gap({label}))"]


def _train(run: Run, source: list[str]) -> list[str] | None:
    names = [name for name, cls in AGENTS.items() if cls is run.cls]
    given = forms.feasible(*run.origin)
    is_typable = all(isinstance(value, str | int | float) for value in given.values())
    if not (names and is_typable) or any(event.kind != "learn" for event in run.journal):
        return None
    own = {name: given.pop(name) for name in ("seed", "policy", "engine") if name in given}
    others = [word for key, value in given.items() for word in ("--set", f"{key}={value}")]
    counted = _flags({"agent": names[0], "steps": run.agent.steps} | own)
    return ["train", *source, *counted, *others]


def _flags(values: dict[str, Any]) -> list[str]:
    return [word for k, v in values.items() for word in (f"--{k.replace('_', '-')}", str(v))]


def _call(function: str, first: str | None, keywords: dict[str, Any]) -> str:
    written = [
        f"{key}={'ga.value_iteration(world).policy' if forms.is_optimal(key, v) else _value(v)}"
        for key, v in keywords.items()
    ]
    return f"{function}({', '.join(filter(None, [first, *written]))})"


def _value(value: Any) -> str:
    if isinstance(value, np.ndarray | list):
        listed = value.tolist() if isinstance(value, np.ndarray) else value
        return textwrap.fill(repr(listed), 80, subsequent_indent="    ")
    return ("ga." if isinstance(value, Schedule) else "") + repr(value)
