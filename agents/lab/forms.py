"""An agent's settings as a form: what to show, and what the page may send back."""

from collections.abc import Mapping
from typing import Any

from gridworld_env import World

from ..planning import NoFiniteValueError, value_iteration
from ..training.agent import Agent

POLICIES = ("optimal", "random")
TAKE_POLICIES = ("policy", "behavior")
SHOWN_FIRST = "policy", "learning_rate", "epsilon"
SHOWN_LAST = "features", "hidden", "normalize", "traces", "relative", "exit_actions", "seed"
LARGEST_COUNT = 500  # Of planning steps, hidden units and the like, so that no step takes long.


def make(cls: type[Agent], world: World, given: Mapping[str, Any]) -> Agent:
    """An agent with the `given` settings, among which a policy may be "optimal"."""
    settings: dict[str, Any] = {
        name: value_iteration(world).policy if is_optimal(name, value) else value
        for name, value in feasible(world, given).items()
    }
    return cls(world, **settings)


def feasible(world: World, given: Mapping[str, Any]) -> dict[str, Any]:
    """Where no policy is optimal the page says so, and a random one lets the work go on."""
    optimal = [name for name, value in given.items() if is_optimal(name, value)]
    try:
        if optimal:
            value_iteration(world)
    except NoFiniteValueError:
        return {**given, **dict.fromkeys(optimal, "random")}
    return dict(given)


def is_optimal(name: str, value: object) -> bool:
    return name in TAKE_POLICIES and isinstance(value, str) and value == "optimal"


def required(cls: type[Agent], world: World) -> dict[str, Any]:
    """The settings that the lab gives unless it is told otherwise."""
    try:
        cls(world)
    except TypeError:
        if "policy" not in cls.declared_settings():
            raise
        return {"seed": 0, "policy": "optimal"}
    return {"seed": 0}


def fields(agent: Agent, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For each setting, its value as text, whether that was given, and any choices."""
    declared, listed = agent.declared_settings(), []
    values = {**agent.settings, "seed": agent.seed}
    values.pop("follow_mask", None)  # No map has a mask.
    for name in sorted(values, key=lambda name: (name in SHOWN_LAST) - (name in SHOWN_FIRST)):
        value = values[name]
        choices = getattr(declared[name].check, "choices", ()) if name in declared else ()
        if name in TAKE_POLICIES:
            choices, value = POLICIES, given.get(name, declared[name].default)
            value = value if isinstance(value, str | None) else "given"
        elif name == "features":
            choices, value = ("coordinates",), value if isinstance(value, str | None) else "given"
        elif isinstance(value, bool):
            choices = True, False
        text = "" if value is None else " ".join(str(value).split())[:80]
        listed.append({"name": name, "text": text, "given": name in given, "choices": choices})
    return listed


def check(agent: Agent, name: str, value: object) -> None:
    """Refuse what the page may not give for a setting. The agent checks the rest."""
    if name != "seed" and name not in agent.settings:
        raise ValueError(f"{type(agent).__name__} has no setting {name!r}")
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"{name} must be a number or a word")
    default = getattr(agent.declared_settings().get(name), "default", 0.0)
    if isinstance(value, int | float) and isinstance(default, int | list | None):
        most = max(LARGEST_COUNT, 10 * default) if isinstance(default, int) else LARGEST_COUNT
        if value > most:
            raise ValueError(f"In the lab, {name} is at most {most:,}")
