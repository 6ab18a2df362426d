"""Problems large enough for the moving window, sparse elimination and the path for mixing."""

import itertools

import numpy as np
import pytest
from scipy.sparse import eye_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

from gridworld_agents.planning import evaluate_policy, exit_chances, value_iteration, value_sweeps
from gridworld_agents.planning.accelerated import elimination, multigrid
from gridworld_agents.planning.accelerated.graph import transition_matrix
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
    "random, ending": lambda: sparse_random_mdp(600, 3, 0.95, ending=0.05),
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


@pytest.mark.parametrize(
    ("settings", "is_smooth"),
    [({"walls": 0.2}, True), ({"walls": 0, "step_reward": 0}, True), ({}, False)],
)
def test_multigrid_gives_what_elimination_gives(monkeypatch, settings, is_smooth):
    mdp, found, real = maze(81, 81, **settings).mdp, [], multigrid.multigrid_values
    monkeypatch.setattr(
        multigrid, "multigrid_values", lambda *a: found.append(real(*a)) or found[0]
    )
    values = evaluate_policy(mdp, "random")
    assert [each is not None for each in found] == [True] * is_smooth  # Corridors need none.
    monkeypatch.setattr(elimination, "LARGE", np.inf)
    monkeypatch.setattr(elimination, "THIN", 0)
    np.testing.assert_allclose(values, evaluate_policy(mdp, "random"), rtol=1e-11)


@pytest.mark.parametrize("gamma", [0.95, 1])
def test_a_random_mdp_with_missing_actions_and_lazy_ones(solve, gamma):
    full, rng = sparse_random_mdp(600, 4, gamma, ending=0.01), np.random.default_rng(1)
    stays = rng.random(len(full.rewards)) < 0.2
    mdp = full.replace(
        next_states=np.where(stays, np.arange(600).repeat(16), full.next_states),
        rewards=np.where((rng.random(2400) < 0.4).repeat(4), -np.inf, full.rewards),
        start=None,
    )
    *_, values = itertools.islice(value_sweeps(mdp), 700)
    best = solve(mdp)
    assert not mdp.available.any(axis=1).all()
    assert abs(best.values - values).max() < 1e-8
    assert abs(evaluate_policy(mdp, best.policy) - values).max() < 1e-8


@pytest.mark.parametrize("seed", range(3))
def test_elimination_by_components_gives_the_values_and_the_exits(monkeypatch, seed):
    world, rng = field([((0, slice(None)), "1"), ((20, 30), "-1")]), np.random.default_rng(seed)
    policy = np.where(rng.random(48 * 48) < 0.03, rng.integers(4, size=48 * 48), 0)
    monkeypatch.setattr(elimination, "THIN", 0)
    monkeypatch.setattr(elimination, "NARROW", 0)
    moves = transition_matrix(world.mdp)[np.arange(48 * 48) * 4 + policy]
    assert connected_components(moves, connection="strong")[0] > 50
    system = (eye_array(48 * 48) - moves).tocsc()
    values = spsolve(system, world.cell_rewards.ravel())
    np.testing.assert_allclose(evaluate_policy(world, policy), values, atol=1e-10)
    visits = spsolve(system.T, world.mdp.start)
    np.testing.assert_allclose(
        exit_chances(world, policy), visits * world.exits.ravel(), atol=1e-12
    )
