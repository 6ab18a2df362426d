"""Problems large enough for the moving window, sparse elimination and the path for mixing."""

import numpy as np
import pytest

from gridworld_agents.planning import evaluate_policy, value_iteration
from gridworld_env import World, as_mdp, maze
from tests.planning.reference import optimal_values_from, sparse_random_mdp


def field(marks, **settings):
    cells = np.full((48, 48), ".", object)
    cells[-1, 0] = "S"
    for place, symbol in marks:
        cells[place] = symbol
    return World.from_text("\n".join(" ".join(row) for row in cells), **settings)


EXITS = [((0, 0), "5"), ((20, 30), "1"), ((40, 5), "-1")]
PROBLEMS = {
    "maze": lambda: maze(60, 60, walls=0.2, gamma=0.99),
    "undiscounted maze": lambda: maze(60, 60, walls=0.2),
    "corridors": lambda: maze(71, 71),
    "heavy slip": lambda: maze(25, 25, walls=0.2, slip=(0.24, 0.24, 0.24)),
    "line": lambda: maze(3000, 1, slip=(0, 0, 0.4)),
    "exits": lambda: field(EXITS),
    "cliff": lambda: field([*EXITS, ((30, slice(5, 40)), "C")], step_reward=-1),
    "coin": lambda: field([*EXITS, ((9, 9), "c")], legend={"c": {"reward": 0.002}}),
    "no exit": lambda: field([((9, 9), "c")], legend={"c": {"reward": 1}}, gamma=0.999),
    "random": lambda: sparse_random_mdp(600, 4, 0.99),
    "random, undiscounted": lambda: sparse_random_mdp(600, 4, 1, ending=0.01),
    "random, deterministic": lambda: sparse_random_mdp(600, 1, 0.99),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_tol_bounds_the_error_of_the_values_and_of_the_policy(solve, name):
    mdp = as_mdp(PROBLEMS[name]())
    exact = optimal_values_from(mdp, value_iteration(mdp).policy, mdp.gamma)
    for tol in 1e-1, 1e-4, 1e-7:
        best = solve(mdp, tol=tol)
        assert best.error <= tol
        assert abs(best.values - exact).max() <= tol
        assert abs(evaluate_policy(mdp, best.policy) - exact).max() <= tol


def test_a_tolerance_below_rounding_gives_way_to_it(solve):
    small, large = (
        maze(50, 50, walls=0.2, step_reward=-1),
        maze(50, 50, walls=0.2, step_reward=-1e9),
    )
    steps = 1 - solve(small, tol=0).start_value
    assert solve(large, tol=1e-12).start_value == pytest.approx(1 - 1e9 * steps, rel=1e-12)


def test_a_random_walk_on_a_long_line_matches_the_formula():
    n = 2000
    world = World.from_text(" ".join(["0", *"." * (n - 1), "0"]), actions=2, slip=0, step_reward=-1)
    place = np.arange(n + 1)
    values = evaluate_policy(world, np.full((n + 1, 2), 0.5))
    np.testing.assert_allclose(values, -place * (n - place), rtol=1e-12)


def test_a_random_walk_in_a_wide_maze_satisfies_its_equation():
    mdp = maze(90, 90, walls=0.2).mdp
    values = evaluate_policy(mdp, np.full((mdp.n_states, 4), 0.25))
    backups = mdp.probabilities * (mdp.rewards + ~mdp.terminated * values[mdp.next_states])
    assert values.min() < -1000
    np.testing.assert_allclose(np.add.reduceat(backups, mdp.offsets[:-1:4]) / 4, values, atol=1e-8)
