"""Reads a saved agent of format 1, which held every attribute by its name, as one of format 2."""

from collections.abc import Mapping

import numpy as np

from ...parts.arrays import Floats, Integers
from ...parts.part import saved_places
from ...parts.schedules import Schedule
from ..rule import Rule
from ..settings import Setting
from ..subclasses import is_users, members
from .encoding import Header, Json, Reader
from .format_2 import State, upgraded

# The settings that each class had. Any other attribute is a user's own, whatever its name.
SETTINGS = {
    "ActionValueAgent": "learning_rate exploration epsilon temperature bonus relative "
    "initial_value",
    "PredictionAgent": "policy initial_value",
    "SoftmaxPolicyAgent": "learning_rate normalize value_learning_rate",
    "TDPrediction": "learning_rate",
    "MonteCarloPrediction": "learning_rate visits",
    "MonteCarloControl": "visits exploring_starts",
    "Reinforce": "batch_size reward_to_go baseline",
    "DynaQ": "planning_steps",
    "ModelBased": "policy",
    **dict.fromkeys(("SarsaLambda", "QLambda", "TDLambda"), "trace_decay traces"),
    **dict.fromkeys(("NeuralQLearning", "NeuralSarsa", "NeuralReinforce"), "hidden normalize"),
}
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
    "ModelBased": {"counts": "model", "behaviour": "behaviour", "next_plan": "next_plan"}
    | dict.fromkeys(("passive", "curiosity")),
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


def header_of(old: Header, cls: type) -> Header:
    """The header as far as it is needed to make the agent."""
    attributes = dict(old["agent"]["attributes"])
    settings = [name for base in _our_bases(cls) for name in SETTINGS.get(base, "").split()]
    settings += [name for name, each in members(cls, of_users=True) if isinstance(each, Setting)]
    ours = _renamed(cls)
    return old | {
        "gamma": attributes["gamma"],
        "observes_box": attributes.get("observes_box", False),
        "settings": {n: attributes.pop(n) for n in settings if n in attributes and n not in ours},
        "rng": attributes.pop("rng"),
        "state": {ours[name]: value for name, value in attributes.items() if ours.get(name)},
        "own": {name: value for name, value in attributes.items() if name not in ours},
    }


def state_of(
    header: Header, reader: Reader, agent: Rule, forms: Mapping[str, str]
) -> tuple[Header, State]:
    """The rest of the header, and the state. `forms` names what the user's `setup` has made."""
    state: State = {}
    for name, value in header["state"].items():
        _flatten(name, value, reader, state)
    for convert in (_convert_values, _convert_traces, _convert_memories):
        convert(state, agent)
    now = {name: getattr(*place) for name, place in saved_places(agent)}
    onward = agent.n_actions * 1000 * state["tally.steps"]  # To numbers unlike those of a new run.
    state["choices.draws.position"] = now["resume.rng.position"] + onward
    state["trainer.draws.position"] = now["resume.environment_rng.position"] + onward
    own, setup = dict(header["own"]), dict.fromkeys(forms.keys() & header["own"])
    stored = upgraded(state, now)
    for name in setup:  # It stored a copy for each name that `setup` gave to one of our arrays.
        shared = [stored[n] for n in now if _is_view(vars(agent)[name], now[n])]
        if shared and np.array_equal(np.ravel(reader.decode(own[name])), shared[0].ravel()):
            del own[name]
    return header | {"setup": setup, "own": own}, state


def _our_bases(cls: type) -> list[str]:
    return [base.__name__ for base in cls.__mro__ if not is_users(base)]


def _renamed(cls: type) -> dict[str, str | None]:
    return {old: new for base in _our_bases(cls) for old, new in RENAMED.get(base, {}).items()}


def _is_view(one: object, other: Json) -> bool:
    return isinstance(one, np.ndarray) and np.may_share_memory(one, other)


def _flatten(name: str, value: Json, reader: Reader, state: State) -> None:
    if isinstance(value, dict) and "attributes" in value:
        for inner, item in value["attributes"].items():
            _flatten(f"{name}.{inner}", item, reader, state)
    else:
        state[NEURAL.get(name, name)] = reader.decode(value)


def _convert_values(state: State, agent: Rule) -> None:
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


def _convert_traces(state: State, agent: Rule) -> None:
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


def _convert_memories(state: State, agent: Rule) -> None:
    if "episode.states" in state:
        state["episode.chances"] = np.full(len(state["episode.actions"]), np.nan)
        if not agent.observations.is_finite:
            flags = (0, 0), (0, agent.n_actions)
            state["episode.states"] = np.pad(state["episode.states"], flags, constant_values=1)
    if "model.older" in state:
        state["model.latest"] = state["model.newest"]
        state["model.squares"] = np.zeros(len(state["model.older"]))


def _step_sizes(agent: Rule, state: State, visits: Integers) -> Floats:
    distinct, which = np.unique(visits, return_inverse=True)
    rate, steps = vars(agent)["learning_rate"], state["tally.steps"]
    sizes = [rate.at(steps, int(n)) if isinstance(rate, Schedule) else rate for n in distinct]
    return np.array(sizes, np.float64)[which]
