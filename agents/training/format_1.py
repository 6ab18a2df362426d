"""Turns a saved agent of format 1, which held every attribute by its name, into format 2."""

from typing import Any

import numpy as np

from gridworld_env.jit import is_ours

from ..parts.model import END
from ..parts.schedules import value_of
from .encoding import Reader, Writer, find_class

Header = dict[str, Any]
State = dict[str, Any]

TALLY = (
    *("steps", "episodes", "total_return", "largest_reward", "visit_counts", "state_counts"),
    *("episode_steps", "episode_return", "state", "next_action"),
)
# For each base class, the new name of each of its attributes, or None for mere working space.
RENAMED: dict[str, dict[str, str | None]] = {
    "Agent": {name: f"tally.{name}" for name in TALLY}
    | dict.fromkeys(("n_states", "n_actions", "gamma", "is_broken", "observes_box", "env_rng")),
    "ActionValueAgent": {
        "q": "q.weights",
        "records": "leaders.records",
        "leaders": "leaders.actions",
    }
    | dict.fromkeys(("explorer", "scratch")),
    "DoubleQLearning": {"tables": "tables", "mean_row": None},
    "PredictionAgent": {"values": "values.weights", "probabilities": None},
    "SoftmaxPolicyAgent": {
        **{"preferences": "actor.weights", "values": "values.weights", "scratch": None},
        **{"gradient": "gradient.sums", "has_gradient": "gradient.is_listed"},
        **{"pending": "gradient.rows", "n_pending": "gradient.count"},
        **{name: name for name in ("value_updates", "squares", "samples")},
    },
    "EpisodicAgent": {"episode": "episode"},
    "MonteCarloControl": {"samples": "samples"},
    "MonteCarloPrediction": {"samples": "samples"},
    "Reinforce": {"episodes_in_batch": "episodes_in_batch"},
    "ActorCritic": {"discount": "discount"},
    "DynaQ": {"counts": "model"},
    "ModelBased": {"counts": "model", "passive": None}
    | {name: name for name in ("curiosity", "behaviour", "next_plan")},
    **{
        name: {"z": "z"} | dict.fromkeys(("accumulates", "eligible", "n_eligible"))
        for name in ("SarsaLambda", "QLambda", "TDLambda")
    },
    **{name: {"estimator": "estimator"} for name in ("NeuralQLearning", "NeuralSarsa")},
    "NeuralReinforce": {name: name for name in ("estimator", "network", "ascent")},
}
NEURAL = {
    "network.weights": "actor.weights",
    "ascent.gradient": "gradient.sums",
    "ascent.has_gradient": "gradient.is_listed",
    "ascent.pending": "gradient.rows",
    "ascent.n_pending": "gradient.count",
    "ascent.fading": "optimizer.fading",
}


def with_settings(old: Header) -> Header:
    """The header as far as it is needed to make the agent."""
    attributes = dict(old["agent"]["attributes"])
    declared = find_class(old["agent"]["class"]).declared_settings()
    return old | {
        "class": old["agent"]["class"],
        "gamma": attributes["gamma"],
        "observes_box": attributes.get("observes_box", False),
        "settings": {name: attributes.pop(name) for name in declared if name in attributes},
        "rng": attributes.pop("rng"),
        "own": attributes,
    }


def with_state(header: Header, reader: Reader, agent: Any, places: dict[str, Any]) -> Header:
    """The whole header. What format 1 did not have stays as it is in the new `agent`."""
    bases = [base.__name__ for base in type(agent).__mro__ if is_ours(base.__module__)]
    renamed = {old: new for base in bases for old, new in RENAMED.get(base, {}).items()}
    state: State = {}
    for old, value in header["own"].items():
        if new := renamed.get(old):
            _flatten(new, value, reader, state)
    for convert in (_convert_values, _convert_traces, _convert_memories):
        convert(state, agent)
    fresh = {name: getattr(*place) for name, place in places.items()}
    for name in ("choices.draws.position", "trainer.draws.position"):
        fresh[name] += agent.n_actions * 1000 * state["tally.steps"]  # Unlike those of a new run.
    own = {name: value for name, value in header["own"].items() if name not in renamed}
    setup, write = dict.fromkeys(agent._made[1].keys() & own), Writer(agent, reader.arrays).state
    for name in setup:  # It stored a copy for each name that `setup` gave to one of our arrays.
        shared = [n for n in state.keys() & fresh if _is_view(vars(agent)[name], fresh[n])]
        if shared and np.array_equal(np.ravel(reader.decode(own[name])), state[shared[0]].ravel()):
            del own[name]
    return header | {
        "state": {n: write(state.get(n, value), f"new.{n}") for n, value in fresh.items()},
        "setup": setup,
        "own": own,
    }


def _is_view(one: Any, other: Any) -> bool:
    return isinstance(one, np.ndarray) and np.may_share_memory(one, other)


def _flatten(name: str, value: Any, reader: Reader, state: State) -> None:
    if isinstance(value, dict) and "attributes" in value:
        for inner, item in value["attributes"].items():
            _flatten(f"{name}.{inner}", item, reader, state)
    else:
        state[NEURAL.get(name, name)] = reader.decode(value)


def _convert_values(state: State, agent: Any) -> None:
    if "values.weights" in state:
        state["values.weights"] = state["values.weights"][:, None]
    if "tables" in state:
        state["q.first.weights"], state["q.second.weights"] = state["tables"]
    if "estimator.scale" in state:
        name = "values" if "actor.weights" in state else "q"
        state[f"{name}.weights"] = state["estimator.network.weights"]
        state[f"{name}.scale"] = state["estimator.scale"]
        state["value_updates"] = state["tally.state_counts"].copy()
    if "squares" in state:
        state["optimizer.fading"] = np.stack([state["squares"], state["samples"]], axis=1)
    if "gradient.rows" in state:
        visits = state["tally.state_counts"] if "squares" in state else state["tally.episodes"]
        visits = np.broadcast_to(visits, len(state["gradient.rows"]))
        state["gradient.sizes"] = _step_sizes(agent, state, visits)


def _convert_traces(state: State, agent: Any) -> None:
    """A trace now holds its step size."""
    if "z" in state:
        counts = state["tally.visit_counts" if "q.weights" in state else "tally.state_counts"]
        z = state["z"] * _step_sizes(agent, state, (counts.ravel() - 1).clip(0))
        z = z.reshape(agent.n_states, -1)
        listed = z.any(axis=1)
        rows = np.argsort(~listed, kind="stable")
        parts = {"sums": z, "is_listed": listed, "rows": rows, "sizes": listed * 1.0}
        state |= {f"traces.z.{name}": part for name, part in parts.items()}
        state["traces.z.count"] = int(listed.sum())


def _convert_memories(state: State, agent: Any) -> None:
    if "episode.states" in state:
        state["episode.chances"] = np.full(len(state["episode.actions"]), np.nan)
        state["episode.weights"] = np.zeros(len(state["episode.actions"]))
        if not agent.observations.is_finite:
            flags = (0, 0), (0, agent.n_actions)
            state["episode.states"] = np.pad(state["episode.states"], flags, constant_values=1)
    if "model.older" in state:
        older, newest = np.zeros_like(state["model.older"]), np.full(agent.n_states, END)
        for outcome, arrival in enumerate(state["model.next_states"][: state["model.n_outcomes"]]):
            older[outcome], newest[arrival] = newest[arrival], outcome
        state["model.older_arrival"], state["model.newest_arrival"] = older, newest
        state["model.latest"] = state["model.newest"].copy()
        state["model.squares"] = np.zeros(len(older))


def _step_sizes(agent: Any, state: State, visits: Any) -> Any:
    distinct, which = np.unique(visits, return_inverse=True)
    sizes = [value_of(agent.learning_rate, state["tally.steps"], int(n)) for n in distinct]
    return np.array(sizes, np.float64)[which]
