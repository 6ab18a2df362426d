"""The world that a command works on, from its argument and the world flags."""

import contextlib
import dataclasses
import functools
import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer

from gridworld_env import BUILT_INS, PROBLEMS, GridWorldEnv, World, make_env
from gridworld_env.inspection import time_limit, why_not_plannable
from gridworld_env.maps.terrain import time_limit_for
from gridworld_env.sources import LogFileError, discount

from ... import planning, recordings
from ...names import Names
from ...policies import read_policy
from ...training.spaces import Numbering
from ..outputs import terminal
from ..outputs.tables import counted, setting
from .flags import count, switch, text
from .values import merged, read_pairs, read_value

DEFAULT_WORLD = "4x3"
POLICY_HELP = "optimal, random, an action to take everywhere, or a file"
PANEL = "World (each flag overrides the world's own setting)"


@dataclasses.dataclass(frozen=True)
class Task:
    """An environment and the discount in force. `given` holds what the user typed for them."""

    name: str
    env: gym.Env[Any, Any]
    gamma: float
    given: dict[str, Any]
    counts: Any = None  # For a model that was counted from a log: the steps behind each action.

    @functools.cached_property
    def names(self) -> Names:
        return Names(self.env, Numbering)

    @property
    def world(self) -> World | None:
        base = self.env.unwrapped
        return base.world if isinstance(base, GridWorldEnv) else None

    @property
    def _keywords(self) -> dict[str, Any]:
        """Those that were given to a problem with no map."""
        return {
            **self.given.get("env_arg", {}),
            **_given(reward_noise=self.given.get("reward_noise")),
        }

    def in_world(self, name: str) -> "Task":
        """The same flags, for another WORLD."""
        return _task(self.given | {"world": name})

    def policy(self, typed: str) -> Any:
        """The policy that a flag gives: one of `POLICY_HELP`."""
        reason = why_not_plannable(self.env)
        if typed == "optimal":
            if reason:
                raise ValueError(f"the optimal policy is unknown: {reason}. Try --policy random")
            return planning.value_iteration(self.env, self.gamma).policy
        if typed == "random" and reason:
            return typed
        if typed == "random" or typed in self.names.actions:
            return read_policy(typed, self.names)
        if os.path.exists(typed):
            return read_policy(Path(typed), self.names)
        try:
            return read_policy(typed, self.names)
        except ValueError:
            raise ValueError(f"a policy is {POLICY_HELP}; there is no file {typed!r}") from None

    def own_world(self, command: str) -> World:
        """The `World`, for a command that cannot do without."""
        if self.world is None:
            raise ValueError(
                f"{command} needs a map, from a built-in world or a world file, and {self.name} is "
                "neither; solve, train and compare take any problem"
            )
        return self.world

    def warn_unused(self, reason: str, *settings: str) -> None:
        """Say which of these world flags were given, though they have no effect."""
        for name in settings:
            if name in self.given:
                terminal.warn(f"{_flag_of(name)} has no effect here: {reason}")

    def as_json(self) -> dict[str, Any]:
        rules = self.world.settings.as_dict() if self.world else self._keywords
        in_force = {"gamma": self.gamma, "max_episode_steps": time_limit(self.env)}
        data: dict[str, Any] = {"world": self.name, "settings": rules | in_force}
        if (mdp := self.names.mdp) and not self.world:
            data |= {"state_names": list(mdp.state_names), "action_names": list(mdp.action_names)}
        return data if self.counts is None else data | {"counts": self.counts}

    def show(self) -> None:
        """Print the settings in force."""
        keywords = self._keywords | {"gamma": self.gamma}
        size, rules = "", ", ".join(f"{name}={setting(value)}" for name, value in keywords.items())
        if self.world:
            size = f" ({self.world.width} by {self.world.height})"
            rules = str(dataclasses.replace(self.world.settings, gamma=self.gamma))
        elif mdp := self.names.mdp:
            log = (
                ""
                if self.counts is None
                else f", counted from {counted(self.counts.sum(), 'step')}"
            )
            size = f" ({counted(mdp.n_states, 'state')}, {counted(mdp.n_actions, 'action')}{log})"
        limit = f"max_episode_steps={time_limit(self.env)}"
        terminal.say(f"World {self.name}{size}: {rules}, {limit}", indent="  ")


def _flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")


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
    reward_noise: Annotated[float | None, _flag("The standard deviation of rewards.", "SD")] = None,
    wind: Annotated[str | None, _flag("Each column's upward push, as 0,1,2,0.", "LIST")] = None,
    actions: Annotated[int | None, count("2, 4, 8 or 9.", PANEL)] = None,
    exploring_starts: Annotated[
        bool | None, switch("Start on any floor cell.", "--exploring-starts", PANEL)
    ] = None,
    max_episode_steps: Annotated[int | None, _flag("The time limit; -1 for none.", "N")] = None,
    env_arg: Annotated[
        list[str] | None, _flag("A keyword of any other problem, as heads=0.25.", "K=V")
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
        reward_noise=reward_noise,
        wind=None if wind is None else read_value(f"[{_with_commas(wind)}]"),
        actions=actions,
        exploring_starts=exploring_starts or None,
    )
    others = _given(max_episode_steps=max_episode_steps, gamma=gamma, env_arg=keywords or None)
    return _task(rules | others | _given(world=world))


def _task(given: dict[str, Any]) -> Task:
    rules = dict(given)
    name, gamma = rules.pop("world", DEFAULT_WORLD), rules.pop("gamma", None)
    limit = _given(max_episode_steps=rules.pop("max_episode_steps", None))
    keywords = merged("--env-arg", rules.pop("env_arg", {}), limit)
    if _is_among(name, BUILT_INS) or Path(name).exists():
        keywords = merged("--env-arg", keywords, rules | _given(gamma=gamma))
    elif _is_among(name, PROBLEMS) and rules.keys() == {"reward_noise"}:
        keywords = merged("--env-arg", keywords, rules)
    elif rules:
        make_env(name, **keywords)  # So that a mistyped name is the error that is reported.
        flag = _flag_of(next(iter(rules)))
        raise ValueError(f"{flag} is for gridworlds; give {name} its own keywords with --env-arg")
    env, counts = _make(name, keywords)
    own_gamma = getattr(getattr(env.unwrapped, "mdp", None), "gamma", None)
    task = Task(name, env, discount(own_gamma, gamma), given, counts)
    if task.world and not task.world.cliffs.any():
        task.warn_unused("the map has no cliff", "cliff_reward")
    return task


def _is_among(name: str, catalog: Mapping[str, Any]) -> bool:
    """By its name or its Gymnasium id."""
    return name in catalog or any(name.rpartition(":")[2] == e.env_id for e in catalog.values())


def _make(name: str, keywords: dict[str, Any]) -> tuple[gym.Env[Any, Any], Any]:
    """The environment and, if `name` is a log, the counts behind its model."""
    try:
        return make_env(name, **keywords), None
    except LogFileError:
        model = recordings.count_model(name)
        limit = {"max_episode_steps": time_limit_for(model.mdp.n_states)}  # As for any file.
        return make_env(model.mdp, **limit | keywords), model.counts
    except (LookupError, AttributeError, AssertionError) as error:  # Gymnasium checks little.
        raise ValueError(f"{name} cannot be made with {keywords}: {error!r}") from None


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
