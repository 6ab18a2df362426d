"""The world that a command works on, from its argument and the world flags."""

import contextlib
import dataclasses
import json
import tomllib
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer

from gridworld_env import BUILT_INS, GridWorldEnv, World, make_env
from gridworld_env.inspection import time_limit
from gridworld_env.sources import discount

from ..outputs import terminal
from ..outputs.tables import setting
from .flags import count, switch, text
from .values import read_pairs, read_value

DEFAULT_WORLD = "4x3"
PANEL = "World (each flag overrides the world's own setting)"


@dataclasses.dataclass(frozen=True)
class Task:
    """An environment and the discount in force. `given` holds what the user typed for them."""

    name: str
    env: gym.Env[Any, Any]
    gamma: float
    given: dict[str, Any]

    @property
    def world(self) -> World | None:
        base = self.env.unwrapped
        return base.world if isinstance(base, GridWorldEnv) else None

    def own_world(self, command: str) -> World:
        """The `World`, for a command that cannot do without."""
        if self.world is None:
            raise ValueError(f"{command} needs a built-in world or a world file, not {self.name}")
        return self.world

    def as_json(self) -> dict[str, Any]:
        rules = self.world.settings.as_dict() if self.world else self.given.get("env_arg", {})
        in_force = {"gamma": self.gamma, "max_episode_steps": time_limit(self.env)}
        return {"world": self.name, "settings": rules | in_force}

    def show(self) -> None:
        """Print the settings in force."""
        if self.world:
            size = f" ({self.world.width} by {self.world.height})"
            rules = str(dataclasses.replace(self.world.settings, gamma=self.gamma))
        else:
            keywords = self.given.get("env_arg", {}) | {"gamma": self.gamma}
            size, rules = (
                "",
                ", ".join(f"{name}={setting(value)}" for name, value in keywords.items()),
            )
        limit = f"max_episode_steps={time_limit(self.env)}"
        terminal.say(f"World {self.name}{size}: {rules}, {limit}", indent="  ")


def _flag(description: str, metavar: str) -> Any:
    return text(description, metavar, panel=PANEL)


def read_task(
    world: Annotated[
        str | None,
        typer.Argument(help="A built-in name, a file or a Gymnasium id; 4x3 by default."),
    ] = None,
    step_reward: Annotated[float | None, _flag("r(s) of an ordinary cell.", "R")] = None,
    slip: Annotated[
        str | None, _flag("The chance of going sideways, or LEFT,RIGHT,BACK.", "P")
    ] = None,
    gamma: Annotated[float | None, _flag("The discount.", "G")] = None,
    reward_timing: Annotated[
        str | None, _flag("A step pays for the cell it leaves (state) or enters (entry).", "WHEN")
    ] = None,
    legend: Annotated[
        list[str] | None, _flag("A symbol's meaning, as 'X=#', or a TOML or JSON table.", "X=Y")
    ] = None,
    cliff_reward: Annotated[float | None, _flag("Paid for falling off a cliff.", "R")] = None,
    bump_reward: Annotated[float | None, _flag("Added when the edge blocks a move.", "R")] = None,
    wind: Annotated[str | None, _flag("Each column's upward push, as 0,1,2,0.", "LIST")] = None,
    actions: Annotated[int | None, count("2, 4, 8 or 9.", PANEL)] = None,
    exploring_starts: Annotated[
        bool | None, switch("Start on any floor cell.", "--exploring-starts", PANEL)
    ] = None,
    max_episode_steps: Annotated[int | None, _flag("The time limit; -1 for none.", "N")] = None,
    env_arg: Annotated[
        list[str] | None, _flag("A keyword for a Gymnasium id, as is_slippery=false.", "K=V")
    ] = None,
) -> Task:
    keywords = {name: read_value(v) for name, v in read_pairs("--env-arg", env_arg).items()}
    rules = _given(
        step_reward=step_reward,
        slip=None if slip is None else read_value(_with_commas(slip)),
        reward_timing=reward_timing,
        legend=_read_legend(legend) if legend else None,
        cliff_reward=cliff_reward,
        bump_reward=bump_reward,
        wind=None if wind is None else read_value(f"[{_with_commas(wind)}]"),
        actions=actions,
        exploring_starts=exploring_starts or None,
    )
    name = DEFAULT_WORLD if world is None else world
    given = rules | _given(world=world, gamma=gamma, env_arg=keywords or None)
    if name in BUILT_INS or "GridWorld-" in name or Path(name).exists():
        keywords = keywords | rules | _given(gamma=gamma)
        rules = {}
    try:
        env = make_env(name, max_episode_steps=max_episode_steps, **keywords)
    except (LookupError, AttributeError, AssertionError) as error:  # Gymnasium checks little.
        raise ValueError(f"{name} cannot be made with {keywords}: {error!r}") from None
    if rules:
        flag = "--" + next(iter(rules)).replace("_", "-")
        raise ValueError(f"{flag} is for gridworlds; give {name} its own keywords with --env-arg")
    own_gamma = getattr(getattr(env.unwrapped, "mdp", None), "gamma", None)
    return Task(name, env, discount(own_gamma, gamma), given)


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _with_commas(numbers: str) -> str:
    return ",".join(numbers.strip("[]() ").replace(",", " ").split())


def _read_legend(entries: list[str]) -> dict[str, Any]:
    legend: dict[str, Any] = {}
    for entry in entries:
        symbol, equals, meaning = entry.rpartition("=")
        if entry.lstrip().startswith("{") and entry.rstrip().endswith("}"):
            legend |= _read_table(entry)
        elif equals and "{" not in entry[1:]:
            legend[symbol] = meaning
        else:
            raise ValueError(f"--legend takes SYMBOL=MEANING or a table in braces, not {entry!r}")
    return legend


def _read_table(typed: str) -> Any:
    with contextlib.suppress(json.JSONDecodeError):
        return json.loads(typed)
    try:
        return tomllib.loads(f"legend = {typed}")["legend"]
    except tomllib.TOMLDecodeError:
        raise ValueError(f'--legend {typed} is not a table such as {{"X" = "#"}}') from None
