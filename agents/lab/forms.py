"""An agent's settings as a form: what to show, and what the page may send back."""

from collections.abc import Mapping
from typing import Any

from gridworld_env import World

from ..learners.bases.action_values import KIND_OF
from ..parts.schedules import Schedule
from ..planning import NoFiniteValueError, value_iteration
from ..training.agent import Agent
from ..training.settings import under

POLICIES = ("optimal", "random")
TAKE_POLICIES = ("policy", "behavior")
SHOWN_FIRST = "policy", "learning_rate", "exploration", *KIND_OF, "scouting"
FOLDED = (
    "features",
    "hidden",
    "normalize",
    "traces",
    "relative",
    "exit_actions",
    "off_policy",
    "preference_decay",
    "seed",
)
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
    """For each setting that applies: its value as text, whether that was given, and any choices."""
    declared, listed = agent.declared_settings(), []
    values = {**agent.settings, "seed": agent.seed}
    first = [name for name in SHOWN_FIRST if name in values]
    for name in dict.fromkeys([*first, *values]):
        value = values[name]
        if name == "follow_mask" or (name in KIND_OF and value is None):  # No map has a mask.
            continue
        choices = getattr(declared[name].check, "choices", ()) if name in declared else ()
        if name in TAKE_POLICIES:
            choices, value = POLICIES, given.get(name, declared[name].default)
            value = value if isinstance(value, str | None) else "given"
        elif name == "features":
            choices, value = ("coordinates",), value if isinstance(value, str | None) else "given"
        elif isinstance(value, bool):
            choices = True, False
        meaning = declared[name].help if name in declared else ""
        listed.append(
            {
                "name": name,
                "text": _in_brief(value),
                "help": f"{meaning}\n{value}".strip() if isinstance(value, Schedule) else meaning,
                "given": name in given and not isinstance(value, Schedule),
                "folded": name in FOLDED,
                "choices": choices,
            }
        )
    return listed


def changed(given: Mapping[str, Any], name: str, value: object) -> dict[str, Any]:
    """`given` with a new value, or with None the default. An amount goes with its exploration."""
    dropped = {name, *KIND_OF} if name == "exploration" else {name}
    kept = {key: v for key, v in given.items() if key not in dropped}
    return kept if value is None else kept | {name: value}


def check(agent: Agent, name: str, value: object) -> None:
    """Refuse what the page may not give for a setting. The agent checks the rest."""
    if name != "seed" and name not in agent.settings:
        raise ValueError(f"{type(agent).__name__} has no setting {name!r}")
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"{name} must be a number or a word")
    default = under("table", getattr(agent.declared_settings().get(name), "default", 0.0))
    if isinstance(value, int | float) and isinstance(default, int | list | None):
        most = max(LARGEST_COUNT, 10 * default) if isinstance(default, int) else LARGEST_COUNT
        if value > most:
            raise ValueError(f"In the lab, {name} is at most {most:,}")


def _in_brief(value: Any) -> str:
    if isinstance(value, Schedule):
        ends = [f"{getattr(value, end):g}" for end in ("start", "end") if hasattr(value, end)]
        return " → ".join(ends) if len(ends) == 2 else f"from {ends[0]}" if ends else "schedule"
    return "" if value is None else " ".join(str(value).removesuffix(".0").split())[:80]
