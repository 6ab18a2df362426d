"""What can be known of an environment without stepping it.

A table is only a claim about `step`. Sampling cannot confirm the claim, as differences may be
rare, so these functions go by the types of the environment and its wrappers. A wrapper class
that only watches says so with `keeps_dynamics = True`, beside its `step` and `reset`.
"""

from typing import Any
from weakref import WeakKeyDictionary

import gymnasium as gym

from .encodings import Encoding
from .encodings import layers as wrappers

__all__ = [
    "Encoding",
    "encoding",
    "time_limit",
    "why_not_compilable",
    "why_not_plannable",
    "wrappers",
]

Env = gym.Env[Any, Any]

# Types are listed by name, so that none has to be imported.
TABLE_DRIVEN = {
    "gridworld_env.envs.single.TabularEnv",
    "gridworld_env.envs.single.GridWorldEnv",
    "gymnasium.envs.toy_text.cliffwalking.CliffWalkingEnv",
    "gymnasium.envs.toy_text.frozen_lake.FrozenLakeEnv",
    "gymnasium.envs.toy_text.taxi.TaxiEnv",
}
TRANSPARENT_WRAPPERS = {
    "gymnasium.wrappers.common.OrderEnforcing",
    "gymnasium.wrappers.common.PassiveEnvChecker",
    "gymnasium.wrappers.common.TimeLimit",
}
# These leave the dynamics alone, but need to see every step.
RECORDING_WRAPPERS = {
    "gymnasium.wrappers.common.RecordEpisodeStatistics",
    "gymnasium.wrappers.rendering.HumanRendering",
    "gymnasium.wrappers.rendering.RecordVideo",
    "gymnasium.wrappers.rendering.RenderCollection",
    "stable_baselines3.common.monitor.Monitor",
}
OWN_ENCODINGS = {
    "gridworld_env.envs.features.OneHot": "one_hot",
    "gridworld_env.envs.features.Coordinates": "coordinates",
}
METHODS = ("step", "reset")

_purity: WeakKeyDictionary[Env, bool] = WeakKeyDictionary()


def time_limit(env: Env) -> int | None:
    """The smallest `TimeLimit` around `env`, if it has any."""
    limits = (w._max_episode_steps for w in wrappers(env) if isinstance(w, gym.wrappers.TimeLimit))
    return min(limits, default=None)


def why_not_plannable(env: Env) -> str | None:
    """Why `env` has no table that can be trusted to describe it, or None if it has one."""
    base = env.unwrapped
    name = type(base).__name__
    # The class is asked first because our own environments build `P` when it is read.
    if not (hasattr(type(base), "P") or hasattr(base, "P")):
        return f"{name} has no transition table `P`"
    for space in (base.observation_space, base.action_space):
        if not isinstance(space, gym.spaces.Discrete):
            return f"{name} has the space {space}; a transition table needs Discrete ones"
    if difference := _departure_from_table(base):
        return (
            f"{name} {difference}, so its table `P` may not be what it does; "
            "to use the table regardless, pass MDP.from_table(env.unwrapped.P)"
        )
    for wrapper in wrappers(env):
        if not _keeps_dynamics(wrapper):
            return (
                f"the wrapper {type(wrapper).__name__} may change what the environment does, and "
                "the table `P` would not show it; to ignore the wrapper, pass env.unwrapped"
            )
    if (encoders := _encoders(env)) and encoding(env) is None:
        return (
            f"what is observed through {', '.join(type(w).__name__ for w in encoders)} cannot be "
            "shown to depend on the state alone; to ignore the wrapper, pass env.unwrapped"
        )
    return None


def encoding(env: Env) -> Encoding | None:
    """How the wrappers of `env` re-encode its states, if that is all they do and any does."""
    encoders = _encoders(env)
    if not (
        encoders
        and isinstance(env.unwrapped.observation_space, gym.spaces.Discrete)
        and all(map(_keeps_dynamics, wrappers(env)))
    ):
        return None
    found = Encoding(encoders, _own_kind(encoders[0]) if len(encoders) == 1 else "custom")
    if not found.ours and encoders[-1] not in _purity:
        _purity[encoders[-1]] = found.is_pure()
    return found if found.ours or _purity[encoders[-1]] else None


def why_not_compilable(env: Env) -> str | None:
    """Why stepping the table might not equal `reset` and `step`, or None if it certainly does."""
    base = env.unwrapped
    name = type(base).__name__
    for wrapper in wrappers(env):
        is_known = (
            _full_name(type(wrapper)) in TRANSPARENT_WRAPPERS or _own_kind(wrapper) != "custom"
        )
        if not is_known or _patched(wrapper):
            return f"the wrapper {type(wrapper).__name__} would be bypassed"
    if _full_name(type(base)) not in TABLE_DRIVEN:
        return f"{name} is not known to follow a transition table exactly"
    if difference := _departure_from_table(base):
        return f"{name} {difference}"
    if base.render_mode == "human":
        return f'{name} shows every step, with render_mode="human"'
    return None


def _encoders(env: Env) -> list[Any]:
    """The wrappers that change the observation, innermost first."""
    return [w for w in wrappers(env) if isinstance(w, gym.ObservationWrapper)][::-1]


def _own_kind(wrapper: Env) -> str:
    is_intact = "observation" not in vars(wrapper)
    return OWN_ENCODINGS.get(_full_name(type(wrapper)), "custom") if is_intact else "custom"


def _full_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _definers(env: Env, method: str) -> list[type]:
    """The classes that define `method` for `env`, nearest first, without Gymnasium's bases."""
    bases = gym.Env, gym.Wrapper, gym.ObservationWrapper
    return [cls for cls in type(env).__mro__ if cls not in bases and method in vars(cls)]


def _patched(env: Env) -> str | None:
    """The method, if any, that was replaced on the instance or on a class of a library's."""
    for method in METHODS:
        if method in vars(env) and not getattr(vars(env)[method], "keeps_dynamics", False):
            return method
        for cls in _definers(env, method):
            home = getattr(vars(cls)[method], "__module__", None)
            if _full_name(cls) in TABLE_DRIVEN | TRANSPARENT_WRAPPERS and home != cls.__module__:
                return method
    return None


def _departure_from_table(base: Env) -> str | None:
    if method := _patched(base):
        return f"has had its `{method}` replaced"
    for method in METHODS:
        if len(definers := _definers(base, method)) > 1:
            return f"overrides the `{method}` of {definers[-1].__name__}"
    if getattr(base, "fickle_passenger", False):
        return "has a fickle passenger, who changes destination outside the table"
    return None


def _keeps_dynamics(wrapper: Env) -> bool:
    harmless = TRANSPARENT_WRAPPERS | RECORDING_WRAPPERS
    definers = (cls for method in METHODS for cls in _definers(wrapper, method))
    return not _patched(wrapper) and all(
        _full_name(cls) in harmless or vars(cls).get("keeps_dynamics") for cls in definers
    )
