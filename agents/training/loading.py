"""Makes an agent from a saved file, of any format."""

import contextlib
import inspect
import json
from collections.abc import Iterator, Mapping

import gymnasium as gym
import numpy as np

from gridworld_env import make_env
from gridworld_env.inspection import Env
from gridworld_env.sources import Source

from ..files import PathLike
from ..parts.part import Part, saved_places
from .agent import Agent, FromFile, Settings
from .saving import format_1, format_2
from .saving.encoding import Arrays, Header, Reader, find_class
from .saving.writing import FORMAT_VERSION, describe, form
from .spaces import is_encoded

Facts = Mapping[str, str | None]  # None stands for one that is not known.


def load(path: PathLike, env: Source, *, engine: str = "auto", **settings: object) -> Agent:
    """The agent saved at `path`, ready to go on in `env`, which must be the world it learned in.

    The class of a user's agent must be defined or imported first. A schedule that is a plain
    function cannot be stored: give it again in `settings`, with any keyword that the class's own
    `__init__` needs.
    """
    header, arrays = _read(path)
    world, version = make_env(env), header["format"]
    with _reading(path):
        _refuse_other_world(path, header["world"], describe(world))
        cls: type[Agent] = find_class(header["agent"]["class"] if version == 1 else header["class"])
        if version == 1:
            header = format_1.header_of(header, cls)
        stored, reader = header["settings"], Reader(cls, arrays)
        kept = {name: reader.decode(stored[name]) for name in stored if name not in settings}
        own_names = {*header["own"]}
        if version < 3:
            later = format_2.later_settings(cls, kept)
            kept = {name: later[name] for name in later.keys() - own_names} | kept
        kept |= {"seed": header["seed"], "gamma": header["gamma"], "engine": engine}
        if header["observes_box"] and is_encoded(world):
            world = gym.Wrapper(world)  # It learned without knowing the cells, and goes on so.
    if gone := stored.keys() - cls.declared_settings():
        raise ValueError(f"{path} holds the setting {min(gone)!r}, which {cls.__name__} now lacks")
    for name in {*stored, "seed", "gamma"} & settings.keys():
        if '"function"' not in json.dumps(stored.get(name)):
            raise TypeError(f"{path} holds its own {name}; to change it, assign it after loading")
        kept[name] = settings.pop(name)
    agent = reader.seen["agent"] = _make(cls, world, FromFile(kept, own_names), settings)
    with _reading(path):
        try:
            _restore(agent, header, reader)
        except ValueError as error:
            raise ValueError(f"{path} does not fit {cls.__name__} as it is now: {error}") from None
    return agent


def _make(cls: type[Agent], env: Env, file: FromFile, keywords: Settings) -> Agent:
    """A user's `__init__` may fix or omit settings, so the saved ones go round it to ours."""
    agent = cls.__new__(cls)
    vars(agent)["_from_file"] = file
    named = file.settings.keys() & inspect.signature(cls.__init__).parameters.keys()
    cls.__init__(agent, env, **{name: file.settings[name] for name in named}, **keywords)
    for name, setting in agent._settings.items():  # Or `setup` would have the last word.
        if not setting.fixed and file.settings.get(name) is not None:
            vars(agent)[name] = setting.checked(file.settings[name], agent._representation.kind)
    agent._refresh()
    return agent


def _restore(agent: Agent, header: Header, reader: Reader) -> None:
    places, forms = dict(saved_places(agent)), agent._made.forms
    if taken := (header["own"].keys() & agent._made.ours) - {"rng"}:
        raise ValueError(f"its attribute {min(taken)!r} is one that every agent now keeps itself")
    if header["format"] == 1:
        header, state = format_1.state_of(header, reader, agent, forms)
    else:
        state = {name: reader.decode(stored) for name, stored in header["state"].items()}
    if header["format"] < 3:
        state = format_2.upgraded(state, {name: getattr(*at) for name, at in places.items()})
    _refuse_mismatch(dict.fromkeys(state), dict.fromkeys(places), "state")
    _refuse_mismatch(header["setup"], forms, "attribute")
    entries = {id(array): name for name, array in reader.arrays.items()}
    for name, (part, attribute) in places.items():
        old, new = getattr(part, attribute), state[name]
        if isinstance(old, np.ndarray) and form(old) == form(new):
            old[...] = new  # In place, since other parts may hold it too, and so may the user.
            reader.arrays[entries.get(id(new), name)] = new = old
        elif isinstance(old, np.ndarray) and not (isinstance(part, Part) and part._grows):
            raise ValueError(f"{name} was {form(new)}, and is now {form(old)}")
        vars(part)[attribute] = new
    for part in dict.fromkeys(part for part, _ in places.values() if isinstance(part, Part)):
        part._restored()
    if header["rng"]:
        agent.rng = reader.decode(header["rng"])
    for name, value in header["own"].items():
        vars(agent)[name] = reader.decode(value, vars(agent).get(name))


@contextlib.contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}") from None
    except (AttributeError, TypeError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _refuse_mismatch(saved: Facts, made: Facts, kind: str) -> None:
    faults = [f"its {kind} {name!r} is no longer made" for name in saved if name not in made]
    faults += [f"it lacks the {kind} {name!r}" for name in made if name not in saved]
    faults += [
        f"its {kind} {name!r} was {saved[name]}, and is now {made[name]}"
        for name in made
        if saved.get(name) not in (None, made[name])
    ]
    if faults:
        raise ValueError("; ".join(faults))


def _read(path: PathLike) -> tuple[Header, Arrays]:
    with open(path, "rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(str(arrays.pop("header")))
            version = header["format"]
        except MemoryError:
            raise
        except Exception as error:  # A damaged byte can trip any of several parsers.
            raise ValueError(f"{path} is not a saved agent, or is cut short: {error}") from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{path} has format {version}, and this release reads up to format {FORMAT_VERSION}: "
            "upgrade to the release that saved it"
        )
    return header, arrays


def _refuse_other_world(path: PathLike, saved: Facts, here: Facts) -> None:
    for fact, stored in saved.items():
        if None not in (stored, here[fact]) and stored != here[fact]:
            raise ValueError(
                f"{path} was saved in another world: its {fact} was {stored}, and this one's is "
                f"{here[fact]}. Give the world and settings that it learned in"
            )
