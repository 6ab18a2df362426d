"""One agent in one `.npz` file, with nothing pickled.

The entry `header` is JSON, and arrays are entries of their own, which it names. It holds the
format, the world, the class and its settings, the `state` that the agent's parts declare, and
the attributes that a user's class keeps as its `own`.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from gridworld_env import MDP, make_env
from gridworld_env.inspection import time_limit, why_not_plannable

from ..files import PathLike, replacing
from ..parts.part import Part
from . import format_1
from .encoding import Arrays, class_name, decode, encode, find_class
from .spaces import is_encoded

if TYPE_CHECKING:
    from .agent import Agent

FORMAT_VERSION = 2
KEPT_BY_EVERY_AGENT = ("seed", "observations", "actions", "watcher", "n_states", "n_actions")


def run_setup(agent: "Agent") -> tuple[frozenset[str], dict[str, str]]:
    """Call `setup`. Returns the attributes that are ours, and the form of each that is a user's."""
    before = dict(vars(agent))
    agent.setup()
    for name in KEPT_BY_EVERY_AGENT:
        if vars(agent)[name] is not before[name]:
            raise TypeError(f"every agent keeps {name!r} itself; use another name in setup")
    ours = frozenset({*before, *agent.all_stored().values(), "rng", "_made"})
    return ours, {name: _form(value) for name, value in _own(agent, ours).items()}


def save(agent: "Agent", path: PathLike) -> None:
    """Write `agent` to exactly `path`. A failure leaves any earlier file there as it was."""
    agent._refresh()  # So that its parts are those that its settings call for.
    arrays: Arrays = {}
    ours, forms = agent._made
    settings = agent.settings | agent._settings_to_save()
    header = {
        "format": FORMAT_VERSION,
        "world": _describe(agent.env),
        "class": class_name(type(agent)),
        "seed": agent.seed,
        "gamma": agent.gamma,
        "observes_box": not agent.observations.is_finite,
        "settings": {n: encode(value, f"settings.{n}", arrays) for n, value in settings.items()},
        "state": {n: encode(getattr(*place), n, arrays) for n, place in _declared(agent)},
        "rng": encode(vars(agent).get("rng"), "rng", arrays),
        "setup": forms,
        "own": {n: encode(value, f"agent.{n}", arrays) for n, value in _own(agent, ours).items()},
    }
    with replacing(path, binary=True) as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)  # type: ignore[arg-type]


def load(path: PathLike, env: Any, *, engine: str = "auto", **settings: Any) -> "Agent":
    """The agent saved at `path`, ready to go on in `env`, which must be the world it learned in.

    The class of a user's agent must be defined or imported first. A schedule that is a plain
    function cannot be stored: give it again in `settings`, with any keyword that the class's own
    `__init__` needs.
    """
    header, arrays = _read(path)
    env = make_env(env)
    _refuse_other_world(path, header["world"], _describe(env))
    if header["format"] == 1:
        header = format_1.with_settings(header)
    cls: type[Agent] = find_class(header["class"])
    stored = header["settings"]
    if gone := stored.keys() - cls.declared_settings():
        raise ValueError(f"{path} holds the setting {min(gone)!r}, which {cls.__name__} now lacks")
    for name in stored.keys() & settings:
        if '"function"' not in json.dumps(stored[name]):
            raise TypeError(f"{path} holds its own {name}; to change it, assign it after loading")
    kept = {name: decode(value, arrays) for name, value in stored.items() if name not in settings}
    if header["observes_box"] and is_encoded(env):
        env = gym.Wrapper(env)  # It learned without knowing the cells, and goes on so.
    agent = cls(env, seed=header["seed"], gamma=header["gamma"], engine=engine, **kept, **settings)
    for name in kept.keys() & cls.mentions().assigned:  # Or `setup` would have the last word.
        vars(agent)[name] = kept[name]
    if header["format"] == 1:
        header = format_1.with_state(header, arrays, agent, dict(_declared(agent)))
    try:
        _restore(agent, header, arrays)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}") from None
    except ValueError as error:
        raise ValueError(f"{path} does not fit {cls.__name__} as it is now: {error}") from None
    return agent


def _restore(agent: "Agent", header: dict[str, Any], arrays: Arrays) -> None:
    places, forms = dict(_declared(agent)), agent._made[1]
    _refuse_mismatch(dict.fromkeys(header["state"]), dict.fromkeys(places), "state")
    _refuse_mismatch(header["setup"], forms, "attribute")
    for name, (part, attribute) in places.items():
        _put(part, attribute, header["state"][name], arrays, name, part.grows)
    for name, value in header["own"].items():
        _put(agent, name, value, arrays, name, grows=True)
    if header["rng"]:
        agent.rng = decode(header["rng"], arrays)


def _put(owner: Any, attribute: str, stored: Any, arrays: Arrays, name: str, grows: bool) -> None:
    """Arrays are filled in place where they can be, so that other names for them stay true."""
    old = vars(owner).get(attribute)
    new = decode(stored, arrays, old)
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        if (old.shape, old.dtype) == (new.shape, new.dtype) and old.flags.writeable:
            old[...] = new
            arrays[stored["array"]] = new = old
        elif not grows:
            raise ValueError(f"{name} was {_form(new)}, and is now {_form(old)}")
    vars(owner)[attribute] = new


def _refuse_mismatch(saved: dict[str, Any], made: dict[str, Any], kind: str) -> None:
    faults = [f"its {kind} {name!r} is no longer made" for name in saved if name not in made]
    faults += [f"it lacks the {kind} {name!r}" for name in made if name not in saved]
    faults += [
        f"its {kind} {name!r} was {saved[name]}, and is now {made[name]}"
        for name in made
        if saved.get(name) not in (None, made[name])
    ]
    if faults:
        raise ValueError("; ".join(faults))


def _declared(part: Part, prefix: str = "") -> Iterator[tuple[str, tuple[Part, str]]]:
    """Each name in the file, with the part and attribute that it stands for."""
    for name, attribute in part.all_stored().items():
        value = vars(part).get(attribute)
        if isinstance(value, Part):
            yield from _declared(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, (part, attribute)


def _own(agent: "Agent", ours: frozenset[str]) -> dict[str, Any]:
    hidden = ours | agent.python_only
    return {name: value for name, value in vars(agent).items() if name not in hidden}


def _form(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    return "a number" if isinstance(value, int | float | np.number) else f"a {type(value).__name__}"


def _read(path: PathLike) -> tuple[dict[str, Any], Arrays]:
    with open(path, "rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(str(arrays.pop("header")))
            version = header["format"]
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a saved agent, or is cut short: {error}") from None
    if version not in (1, FORMAT_VERSION):
        raise ValueError(
            f"{path} has format {version}, and this release reads up to format {FORMAT_VERSION}: "
            "upgrade to the release that saved it"
        )
    return header, arrays


def _refuse_other_world(path: PathLike, saved: dict[str, Any], here: dict[str, Any]) -> None:
    for fact, stored in saved.items():
        if None not in (stored, here[fact]) and stored != here[fact]:
            raise ValueError(
                f"{path} was saved in another world: its {fact} was {stored}, and this one's is "
                f"{here[fact]}. Give the world and settings that it learned in"
            )


def _describe(env: gym.Env[Any, Any]) -> dict[str, str | None]:
    """Facts that tell worlds apart. `None` stands for one that cannot be known."""
    table = name = None
    if why_not_plannable(env):
        name = type(env.unwrapped).__name__
    else:
        mdp = MDP.from_env(env)
        moves = mdp.start, mdp.offsets, mdp.next_states, mdp.probabilities
        noise = () if mdp.reward_noise is None else (mdp.reward_noise,)
        outcomes: tuple[Any, ...] = *moves, mdp.rewards, mdp.terminated, *noise
        # Single precision, so that rounding on another machine does not make another world.
        parts = (part.astype("<f4" if part.dtype == float else "<i8") for part in outcomes)
        table = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:12]
    return {
        "observation space": str(env.observation_space),
        "action space": str(env.action_space),
        "time limit": str(time_limit(env)),
        "table of starts, moves and rewards": table,
        "environment class": name,
    }
