"""One agent in one `.npz` file, with nothing pickled.

The entry `header` is JSON, and arrays are entries of their own, which it names. It holds the
format, the world, the class and its settings, the `state` that the agent's parts declare, and
the attributes that a user's class keeps as its `own`.
"""

import contextlib
import hashlib
import inspect
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from gridworld_env import MDP, make_env
from gridworld_env.inspection import time_limit, why_not_plannable

from ..files import PathLike, replacing
from ..parts.part import Part
from . import format_1
from .encoding import Arrays, Reader, Writer, class_name, find_class
from .spaces import is_encoded

if TYPE_CHECKING:
    from .agent import Agent

FORMAT_VERSION = 2
KEPT_BY_EVERY_AGENT = ("seed", "observations", "actions", "watcher", "n_states", "n_actions")
KEPT = "every agent keeps {} itself; use another name in setup"


def run_setup(agent: "Agent", earlier: set[str]) -> tuple[frozenset[str], dict[str, str]]:
    """Call `setup`. Returns the attributes that are ours, and the form of each that is a user's.

    `earlier` are those that a user's `__init__` made before it called ours.
    """
    before, stored = dict(vars(agent)), agent.all_stored().values()
    try:
        agent.setup()
    except AttributeError as error:
        if "has no setter" not in str(error):
            raise
        raise TypeError(KEPT.format(str(error).split()[1])) from error
    for name in KEPT_BY_EVERY_AGENT:
        if vars(agent)[name] is not before[name]:
            raise TypeError(KEPT.format(repr(name)))
    if not all(hasattr(agent, name) for name in stored):
        raise TypeError(f"{type(agent).__name__}.setup must call super().setup() first")
    theirs = earlier - {*KEPT_BY_EVERY_AGENT, "gamma"}
    ours = frozenset({*(before.keys() - theirs), *stored, "rng", "_made"})
    made = _own(agent, ours | theirs)
    return ours, {name: _form(value) for name, value in made.items()}


def save(agent: "Agent", path: PathLike) -> None:
    """Write `agent` to exactly `path`. A failure leaves any earlier file there as it was."""
    agent._refresh()  # So that its parts are those that its settings call for.
    arrays: Arrays = {}
    writer, (ours, forms) = Writer(agent, arrays), agent._made
    settings = agent.settings | agent._settings_to_save()
    header = {
        "format": FORMAT_VERSION,
        "world": _describe(agent.env),
        "class": class_name(type(agent)),
        "seed": agent.seed,
        "gamma": agent.gamma,
        "observes_box": not agent.observations.is_finite,
        # Each on its own, since any of them may be given again.
        "settings": {
            name: Writer(agent, arrays).encode(value, f"settings.{name}")
            for name, value in settings.items()
        },
        "state": {n: writer.state(getattr(*place), n) for n, place in _declared(agent)},
        "rng": writer.encode(vars(agent).get("rng"), "rng"),
        "setup": forms,
        "own": {n: writer.encode(value, f"agent.{n}") for n, value in _own(agent, ours).items()},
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
    with _reading(path):
        _refuse_other_world(path, header["world"], _describe(env))
        if header["format"] == 1:
            header = format_1.with_settings(header)
        cls: type[Agent] = find_class(header["class"])
        stored, reader = header["settings"], Reader(cls, arrays)
        given = {"seed": header["seed"], "gamma": header["gamma"], "engine": engine}
        kept = {name: reader.decode(stored[name]) for name in stored if name not in settings}
        if header["observes_box"] and is_encoded(env):
            env = gym.Wrapper(env)  # It learned without knowing the cells, and goes on so.
    if gone := stored.keys() - cls.declared_settings():
        raise ValueError(f"{path} holds the setting {min(gone)!r}, which {cls.__name__} now lacks")
    for name in (stored.keys() | given.keys()) & settings.keys():
        if '"function"' not in json.dumps(stored.get(name)):
            raise TypeError(f"{path} holds its own {name}; to change it, assign it after loading")
        given[name] = settings.pop(name)
    agent = reader.seen["agent"] = _make(cls, env, given | kept, settings)
    for name in (kept.keys() | {"gamma"}) & cls.mentions().assigned:
        vars(agent)[name] = (given | kept)[name]  # Or `setup` would have the last word.
    with _reading(path):
        if header["format"] == 1:
            header = format_1.with_state(header, reader, agent, dict(_declared(agent)))
        try:
            _restore(agent, header, reader)
        except ValueError as error:
            raise ValueError(f"{path} does not fit {cls.__name__} as it is now: {error}") from None
    return agent


@contextlib.contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}") from None
    except (AttributeError, TypeError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _make(cls: type["Agent"], env: Any, saved: dict[str, Any], extra: dict[str, Any]) -> "Agent":
    """A user's `__init__` may fix or omit settings, so the saved ones go round it to ours."""
    agent = cls.__new__(cls)
    vars(agent)["_saved_settings"] = saved
    named = saved.keys() & inspect.signature(cls.__init__).parameters.keys()
    cls.__init__(agent, env, **{name: saved[name] for name in named}, **extra)
    return agent


def _restore(agent: "Agent", header: dict[str, Any], reader: Reader) -> None:
    places, forms = dict(_declared(agent)), agent._made[1]
    _refuse_mismatch(dict.fromkeys(header["state"]), dict.fromkeys(places), "state")
    _refuse_mismatch(header["setup"], forms, "attribute")
    for name, (part, attribute) in places.items():
        old, stored = getattr(part, attribute), header["state"][name]
        new = reader.decode(stored)
        if isinstance(old, np.ndarray) and _form(old) == _form(new):
            old[...] = new  # In place, since other parts may hold it too.
            reader.arrays[stored["array"]] = new = old
        elif isinstance(old, np.ndarray) and not part.grows:
            raise ValueError(f"{name} was {_form(new)}, and is now {_form(old)}")
        vars(part)[attribute] = new
    if header["rng"]:
        agent.rng = reader.decode(header["rng"])
    for name, value in header["own"].items():
        vars(agent)[name] = reader.decode(value, vars(agent).get(name))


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
        except MemoryError:
            raise
        except Exception as error:  # A damaged byte can trip any of several parsers.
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
