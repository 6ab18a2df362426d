"""Saves an agent."""

import hashlib
import json
from collections.abc import Mapping, Set
from typing import NamedTuple

import numpy as np

from gridworld_env import MDP
from gridworld_env.inspection import Env, time_limit, why_not_plannable

from ...files import PathLike, replacing
from ...parts.part import saved_attributes, saved_places
from ..rule import Rule
from .encoding import Arrays, Writer, class_name

FORMAT_VERSION = 3


class Made(NamedTuple):
    """An agent's attributes as `setup` has left them."""

    ours: frozenset[str]
    forms: dict[str, str]  # Of the user's, so that `load` can tell if the class has changed.


def after_setup(agent: Rule, before_setup: Set[str], earlier: Set[str]) -> Made:
    """`earlier` are the attributes that a user's `__init__` made before it called ours."""
    declared = saved_attributes(type(agent))
    if not all(hasattr(agent, name) for name in declared):
        raise TypeError(f"{type(agent).__name__}.setup must call super().setup() first")
    ours = frozenset({*before_setup, *declared, "gamma", "n_states", "n_actions", "rng"})
    return Made(ours, {name: form(value) for name, value in _own(agent, ours | earlier).items()})


def save(agent: Rule, env: Env, settings: Mapping[str, object], made: Made, path: PathLike) -> None:
    """Write `agent` to exactly `path`. A failure leaves any earlier file there as it was."""
    arrays: Arrays = {}
    writer = Writer(agent, arrays)
    header = {
        "format": FORMAT_VERSION,
        "world": describe(env),
        "class": class_name(type(agent)),
        "seed": agent.seed,
        "gamma": agent.gamma,
        "observes_box": not agent.observations.is_finite,
        # Each on its own, since any of them may be given again.
        "settings": {
            name: Writer(agent, arrays).encode(value, f"settings.{name}")
            for name, value in settings.items()
        },
        "state": {name: writer.state(getattr(*at), name) for name, at in saved_places(agent)},
        "rng": writer.encode(vars(agent).get("rng"), "rng"),
        "setup": made.forms,
        "own": {
            n: writer.encode(value, f"agent.{n}") for n, value in _own(agent, made.ours).items()
        },
    }
    with replacing(path, binary=True) as file:
        np.savez_compressed(file, header=json.dumps(header), **arrays)  # type: ignore[arg-type]


def form(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    return "a number" if isinstance(value, int | float | np.number) else f"a {type(value).__name__}"


def describe(env: Env) -> dict[str, str | None]:
    """Facts that tell worlds apart. `None` stands for one that cannot be known."""
    table = name = None
    if why_not_plannable(env):
        name = type(env.unwrapped).__name__
    else:
        mdp = MDP.from_env(env)
        moves = mdp.start, mdp.offsets, mdp.next_states, mdp.probabilities
        noise = () if mdp.reward_noise is None else (mdp.reward_noise,)
        outcomes: tuple[np.ndarray, ...] = *moves, mdp.rewards, mdp.terminated, *noise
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


def _own(agent: Rule, ours: Set[str]) -> dict[str, object]:
    hidden = ours | agent._python_only
    return {name: value for name, value in vars(agent).items() if name not in hidden}
