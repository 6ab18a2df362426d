"""Reads a saved agent of format 2, whose names were those of its parts, as one of format 3."""

from typing import Any

import numpy as np

from ...parts.part import RESUME
from ...parts.schedules import HorizonDecay

State = dict[str, Any]

RENAMED = {  # By how a name begins.
    "tally.": "",
    "choices.draws": "rng",
    "choices.legal": "available",
    "offline": "learned_offline",
    "trainer.draws": "environment_rng",
    "trainer.priced": "earlier",
    "scout.lure": "scout.q",
    "leaders.records": "ties.values",
    "leaders": "ties",
    "actor.": "preferences.",
    "optimizer.fading": "optimizer.squares",
    "minibatch.adam": "optimizer",
    "updates": "queue.pops",
    "model.squares": "model.squared_deviations",
}


def later_settings(cls: type, settings: State) -> State:
    """Values for settings that have since been given names, under which the agent goes on alike."""
    bases = {base.__name__ for base in cls.__mro__}
    if "SoftmaxPolicyAgent" in bases and settings.get("scouting"):
        decay = (0.003, 0.003) if settings.get("hidden") else (0.035, 0.005)
        return {"off_policy": True, "preference_decay": decay}
    if "ModelBased" in bases and settings["policy"] is None:  # It had a kind of scout of its own.
        return {"scouting": HorizonDecay(1, 300, 10), "epsilon": 0.0}
    if "DQN" in bases:
        return {"bound_targets": settings.get("normalize", True)}
    return {}


def upgraded(old: State, fresh: State) -> State:
    """The state under today's names. What the file does not hold is as in the `fresh` one."""
    state = dict(fresh)
    for name, value in old.items():
        start = next((start for start in RENAMED if name.startswith(start)), "")
        name = RENAMED.get(start, "") + name.removeprefix(start)
        for known in {name, RESUME + name} & fresh.keys():
            if np.shape(value)[1:] == np.shape(fresh[known])[1:]:
                state[known] = value
            elif name.endswith("states"):  # A Box's vector has gained the spare entry of `Vectors`.
                state[known] = np.insert(value, -fresh["available.flags"].shape[1], 1.0, axis=1)
            elif known == name:  # Work in progress may begin afresh, but `load` refuses the rest.
                state[known] = value
    if "model.rewards" in old:
        sizes = np.abs(old["model.rewards"])
        state["model.smallest_reward"] = float(min(sizes[sizes > 0], default=0))
    return state
