"""What a user can read of a saved agent, at once and after some given steps."""

import numpy as np

import gridworld_agents as ga
from gridworld_env import coordinates, make_env

TABLES = ("q", "values", "policy", "probabilities", "traces", "surprise")
POINTS = np.linspace(0, 1, 24).reshape(12, 2)


def world_of(name):
    return coordinates(make_env("4x3")) if name.startswith("box") else make_env("4x3")


def reading(agent, name):
    counts = {key: getattr(agent, key) for key in ("steps", "episodes", "total_return")}
    counts["visit_counts"] = agent.visit_counts.tolist()
    if name.startswith("box"):
        return counts | {"actions": agent.predict(POINTS)[0].tolist()}
    tables = {key: getattr(agent, key, None) for key in TABLES}
    numeric = (np.ndarray, float)
    return counts | {k: np.asarray(v).tolist() for k, v in tables.items() if isinstance(v, numeric)}


def finish_episode(agent):
    """Two steps that show whether traces, unfinished episodes and gradients were kept."""
    for step in (agent.state, 1, -0.5, 2, False, False, 1), (2, 1, 3.0, 3, True, False, -1):
        agent.prepare(1)
        agent.observe(ga.Step(*step))
    return agent
