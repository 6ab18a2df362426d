"""The lecture's worked examples on the 4x3 map, as plain data. Each is run through a real agent."""

import functools
from typing import Any

import numpy as np

from gridworld_env import World, load_world
from gridworld_env.jit import interpreted

from ..learners.model_based import ModelBased
from ..learners.monte_carlo import MonteCarloPrediction
from ..learners.q_learning import NeuralQLearning, QLearning
from ..learners.reinforce import Reinforce
from ..learners.sarsa import Sarsa
from ..learners.td import TDPrediction
from ..parts.step import Step
from ..planning import Solution
from .showing import counted_outcomes, returns_by_state, show

# The cells of each episode, and what its exit pays. Every other step pays -1.
EPISODES = (
    ([(1, 1), (1, 2), (1, 2), (1, 3), (2, 3), (3, 3), (3, 2), (3, 3), (4, 3)], 100),
    ([(1, 1), (1, 2), (1, 3), (2, 3), (3, 3), (3, 2), (4, 2)], -100),
)
SLIP = (3, 1), "up", (4, 1), "up"  # The step to learn from: s, a, s' and then a'.
STEP_SIZE, GRADIENT_STEP_SIZE = 0.5, 0.1
SAMPLES = 5
# From x, y and 1 to two hidden units, which are then 0.6 and -0.6 in (3, 1); and on to each q.
HIDDEN_WEIGHTS = (0.25, 0.25), (0.5, -1.0), (-0.5, -0.5)
OUTPUT_WEIGHTS = (1.0, -0.5, 0.5, 0.5), (0.5, 0.5, 0.5, -0.5)
ROUTES = "up up right right right", "right right up right"  # From (1, 1) to each exit.


def suit(world: World) -> bool:
    """Whether `world` has the textbook's map and moves, whatever its other settings."""
    textbook = load_world("4x3")
    same_map = all(
        np.array_equal(getattr(world, kind), getattr(textbook, kind)) for kind in ("floor", "exits")
    )
    return same_map and set(textbook.action_names) <= set(world.action_names)


def worked_examples(world: World, best: Solution) -> dict[str, Any]:
    steps = [step for episode in EPISODES for step in _steps(world, best, *episode)]
    counting = ModelBased(world, policy=best.policy)
    show(counting, steps)
    return {
        "episodes": [
            " -1, ".join(map(str, cells)) + f" {last_reward:+}" for cells, last_reward in EPISODES
        ],
        "direct_estimation": _direct_estimation(world, steps),
        "model": counted_outcomes(counting),
        "updates": [
            _one_update(cls, world, start)
            for start in (None, best)
            for cls in (TDPrediction, QLearning, Sarsa)
        ],
        "td_weights": [_weight(world, age) for age in range(SAMPLES)],
        "network": _network_update(world),
        "reinforce": _minibatch(world),
    }


def _steps(world: World, best: Solution, cells: list[tuple[int, int]], last: float) -> list[Step]:
    """An episode's steps, with the optimal policy's actions."""
    *states, end = map(world.state, cells)
    moves = zip(states, [*states[1:], end], strict=True)
    steps = [Step(s, int(best.policy[s]), -1.0, after, False, False) for s, after in moves]
    return [*steps, Step(end, int(best.policy[end]), float(last), end, True, False)]


def _direct_estimation(world: World, steps: list[Step]) -> list[dict[str, Any]]:
    every, first = (
        MonteCarloPrediction(world, policy="random", visits=visits) for visits in ("every", "first")
    )
    returns = returns_by_state(show(every, steps))
    show(first, steps)
    return [
        {"cell": world.cell(state), "returns": totals}
        | {"every_visit": every.values[state], "first_visit": first.values[state]}
        for state, totals in returns.items()
    ]


def _slip(world: World) -> Step:
    cell, action_name, next_cell, next_action_name = SLIP
    action, next_action = map(world.action_names.index, (action_name, next_action_name))
    state, next_state = world.state(cell), world.state(next_cell)
    # The slip pays what a move to the right would, and this world may have no slips.
    reward = _steady(world).mdp.outcomes(state, world.action_names.index("right"))[0][2]
    return Step(state, action, reward, next_state, False, False, next_action)


def _steady(world: World) -> World:
    return world.replace(slip=0, wind=None)


def _one_update(cls: Any, world: World, start: Solution | None) -> dict[str, Any]:
    """The update after `SLIP`, with tables that start at 0 or at the exact solution."""
    following = {"policy": "random"} if cls is TDPrediction else {}
    agent = cls(world, learning_rate=STEP_SIZE, **following)
    if start is not None:
        table = "values" if agent.predicts else "q"
        setattr(agent, table, getattr(start, table))
    ((step, old, target, new),) = show(agent, [_slip(world)])
    return (
        {"agent": cls.__name__, "from": "exact" if start else "zero", "episode": 1, "step": 1}
        | {"cell": str(SLIP[0]), "action": SLIP[1], "reward": step.reward}
        | {"next_cell": str(SLIP[2]), "old_value": old, "target": target}
        | {"td_error": target - old, "step_size": STEP_SIZE, "new_value": new}
    )


def _weight(world: World, age: int) -> float:
    """The TD estimate after one sample of 1 and then `age` of 0, which is that sample's weight."""
    agent = TDPrediction(world, policy="random", learning_rate=STEP_SIZE)
    return show(agent, (Step(0, 0, r, 0, True, False) for r in [1.0] + [0.0] * age))[-1].new


def _network_update(world: World) -> dict[str, Any]:
    """One gradient step after `SLIP`, in a network that is small enough to follow by hand."""
    step, cells = _slip(world), world.mdp.coordinates(scaled=False)
    agent: Any = NeuralQLearning(world, features=cells, hidden=2, learning_rate=GRADIENT_STEP_SIZE)
    network = agent._estimates
    into_hidden, into_q = network.matrices()
    into_hidden[:], into_q[:] = HIDDEN_WEIGHTS, 0.0
    into_q[:, :4] = OUTPUT_WEIGHTS

    def forward(state: int) -> dict[str, Any]:
        with interpreted():
            q = network.row(state).copy()
        inputs, hidden = (network.units[first:end].copy() for first, end in [(0, 3), (3, 5)])
        return {"inputs": inputs, "sums": inputs @ into_hidden, "hidden": hidden, "q": q}

    before, ahead = forward(step.state), forward(step.next_state)
    old_weights = [matrix.copy() for matrix in network.matrices()]
    ((_, old, target, new),) = show(agent, [step])
    return {
        **{"reward": step.reward, "step_size": GRADIENT_STEP_SIZE, "target": target},
        **{"forward": before, "next_forward": ahead, "new_forward": forward(step.state)},
        **{"old_value": old, "new_value": new},
        **{"old_loss": (target - old) ** 2 / 2, "new_loss": (target - new) ** 2 / 2},
        **{"old_weights": old_weights, "new_weights": network.matrices()},
        "gradient": [
            (was - now) / GRADIENT_STEP_SIZE
            for was, now in zip(old_weights, network.matrices(), strict=True)
        ],
    }


def _minibatch(world: World) -> dict[str, Any]:
    """One ascent of plain REINFORCE from θ = 0, on a trajectory to each exit."""
    plain = functools.partial(Reinforce, world, reward_to_go=False, baseline=False)
    agent = plain(batch_size=len(ROUTES), learning_rate=STEP_SIZE)
    old_theta, old_chances = agent.preferences.copy(), agent.probabilities
    trajectories = []
    for route in ROUTES:
        steps = _walk(world, route)
        alone = plain(learning_rate=1.0)  # So that its step from 0 is the gradient itself.
        with interpreted():
            for step in steps:
                alone.add_gradient(step.state, step.action, 1.0)
            alone.ascend()
        trajectories.append(
            {"states": [step.state for step in steps], "actions": [step.action for step in steps]}
            | {"rewards": [step.reward for step in steps], "gradient": alone.preferences}
            | {"return": show(agent, steps)[0].target}
        )
    return {
        **{"step_size": STEP_SIZE, "trajectories": trajectories},
        **{"old_theta": old_theta, "new_theta": agent.preferences},
        **{"old_chances": old_chances, "new_chances": agent.probabilities},
    }


def _walk(world: World, route: str) -> list[Step]:
    """The steps along `route` with no slip, and then the exit's own, if it has one."""
    mdp, state, steps = _steady(world).mdp, world.state((1, 1)), []
    for action in [*map(world.action_names.index, route.split()), 0]:
        _, next_state, reward, terminated = mdp.outcomes(state, action)[0]
        steps.append(Step(state, action, reward, next_state, terminated, False))
        if terminated:
            return steps
        state = next_state
    return [*steps[:-1], steps[-1]._replace(truncated=True)]  # A jump led it astray.
