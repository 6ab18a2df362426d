"""`value_iteration` against QuantEcon's `DiscreteDP`, both to an error of 1e-6.

Each side starts from its own finished table; ours also orders and packs that table on the clock.
QuantEcon gets its sparse form, and the fastest of several settings: modified policy iteration with
a range of evaluation sweeps, from its default values or from zero, and on the 4x3 world policy
iteration too. On the large problems its policy iteration and value iteration are slower. The
1000x1000 maze tries only the settings that do best on the 300x300 one.

QuantEcon's solvers refuse γ = 1. There its own operators are run as modified policy iteration,
and stopped as soon as they are within 1e-6 of the answer, with no need to prove it.

Both results are checked against values whose Bellman residual, by QuantEcon, is below 1e-10.

The last rows have no peer: they show how evaluating and scoring a policy grow with the world.
"""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse

from gridworld_agents import QLearning, Scorer, evaluate_policy, value_iteration
from gridworld_env import MDP, World, load_world, maze

from .harness import Comparison, best_seconds

TOL = 1e-6
GAMMA = 0.99
STEPS = 1_000_000
Setting = tuple[int | None, float | None]  # Evaluation sweeps (None for exact), first values.
EXACT: Setting = None, None


def modified(*sweeps: int) -> list[Setting]:
    return [(k, first) for k in sweeps for first in (None, 0.0)]


def measure() -> Iterator[Comparison]:
    walled = functools.partial(maze, walls=0.2, gamma=GAMMA)
    yield compare("300x300 maze", walled(300, 300).mdp, must_reach=2)
    yield compare("1000x1000 maze", walled(1000, 1000).mdp, [(20, 0.0), (40, 0.0)], must_reach=4)
    yield compare("300x300 open field", walled(300, 300, walls=0).mdp)
    yield compare("301x301 corridors", maze(301, 301, gamma=GAMMA).mdp, modified(10, 20, 40))
    yield compare("300x300, 8 exits", scattered(["5", "3", "2", "1", "1", "-1", "-1", "-5"]))
    yield compare("300x300, no exit, 8 paying cells", scattered(["c"] * 8))
    yield compare("300x300 maze, slip 0.6", walled(300, 300, slip=0.6).mdp)
    yield compare("300x300 maze, γ = 1", walled(300, 300, gamma=1).mdp)
    yield compare(
        "random MDP, 50,000 states, 5 outcomes", random_mdp(5), modified(3, 5, 10, 20), must_reach=2
    )
    yield compare("random MDP, 50,000 states, 1 outcome", random_mdp(1), modified(40, 80, 160, 320))
    yield compare("4x3 world", load_world("4x3", gamma=GAMMA).mdp, [*modified(5, 20), EXACT])
    for name, walls in ("corridors", {}), ("walls", {"walls": 0.2}), ("open field", {"walls": 0}):
        yield from growth(name, [maze(side, side, **walls) for side in (101, 319, 1009)])
        yield scoring(name, maze(319, 319, **walls))


def growth(name: str, worlds: Sequence[World]) -> Iterator[Comparison]:
    """Each world has ten times the cells of the one before, and may take 15 times as long."""
    seconds = [best_seconds(functools.partial(evaluate_policy, w, "random"), 2) for w in worlds]
    for world, (before, after) in zip(worlds[1:], itertools.pairwise(seconds), strict=True):
        work = f"a random policy's values: {world.width}x{world.height} {name}"
        yield Comparison(work, "15 times a tenth of the cells", after, 15 * before, must_reach=1)


def scoring(name: str, world: World) -> Comparison:
    """The gap of an agent that has barely begun, by a scorer that has solved the world."""
    agent, scorers = QLearning(world, seed=0).learn(STEPS), [Scorer(world) for _ in range(2)]
    training = best_seconds(lambda: QLearning(world, seed=0).learn(STEPS), 2)
    assert all(scorer.gap(scorer.solution) == 0 for scorer in scorers)  # Off the clock.
    ours = best_seconds(lambda: scorers.pop().gap(agent), 2)  # A scorer remembers its gaps.
    work = f"a poor policy's gap: {world.width}x{world.height} {name}"
    return Comparison(work, f"training it for {STEPS:,} steps", ours, training)


def compare(
    name: str, mdp: MDP, settings: Sequence[Setting] = (), must_reach: float | None = None
) -> Comparison:
    peer = as_discrete_dp(mdp)
    exact = np.append(value_iteration(mdp, tol=1e-11).values, 0.0)[: peer.num_states]
    assert abs(peer.bellman_operator(exact) - exact).max() < 1e-10

    def seconds(solve: Callable[[], np.ndarray], repeats: int) -> float:
        results = []
        best = best_seconds(lambda: results.append(solve()), repeats)
        assert abs(results[-1][: mdp.n_states] - exact[: mdp.n_states]).max() <= TOL
        return best

    settings = settings or modified(10, 20, 40, 80)
    solvers = {setting: functools.partial(run_peer, peer, exact, *setting) for setting in settings}
    trials = {setting: seconds(solve, 1) for setting, solve in solvers.items()}
    sweeps, _ = fastest = min(trials, key=trials.__getitem__)
    theirs = trials[fastest]
    if theirs < 2:
        theirs = min(theirs, seconds(solvers[fastest], 4))
    ours = seconds(lambda: value_iteration(mdp, tol=TOL).values, 5)
    method = "policy iteration" if sweeps is None else f"modified policy iteration, k = {sweeps}"
    return Comparison(f"solve: {name}", f"QuantEcon {method}", ours, theirs, must_reach=must_reach)


def run_peer(
    peer: DiscreteDP, exact: np.ndarray, sweeps: int | None, first: float | None
) -> np.ndarray:
    if sweeps is None:
        return peer.solve("policy_iteration", max_iter=10**6).v
    if peer.beta < 1:  # Its values are within half of epsilon.
        return peer.solve("mpi", v_init=first, epsilon=2 * TOL, max_iter=10**6, k=sweeps).v
    values = np.full_like(exact, exact.min() if first is None else first)
    values[-1] = 0.0
    policy = np.empty(len(exact), int)
    while abs(values - exact).max() > TOL:
        values = peer.bellman_operator(values, sigma=policy)
        peer.operator_iteration(peer.T_sigma(policy), values, max_iter=sweeps)
    return values


def as_discrete_dp(mdp: MDP) -> DiscreteDP:
    """If episodes can end, they end in one more state, with one action."""
    extra = int(mdp.terminated.any())
    n_rows = mdp.n_states * mdp.n_actions + extra
    targets = np.append(np.where(mdp.terminated, mdp.n_states, mdp.next_states), mdp.n_states)
    offsets = np.append(mdp.offsets, mdp.offsets[-1] + 1)[: n_rows + 1]
    moves = sparse.csr_matrix(
        (np.append(mdp.probabilities, 1.0), targets, offsets), shape=(n_rows, mdp.n_states + extra)
    )
    moves.sum_duplicates()
    rewards = np.append(np.add.reduceat(mdp.probabilities * mdp.rewards, mdp.offsets[:-1]), 0.0)
    states, actions = np.divmod(np.arange(n_rows), mdp.n_actions)
    with warnings.catch_warnings(action="ignore"):  # It warns of γ = 1.
        return DiscreteDP(rewards[:n_rows], moves, mdp.gamma, states, actions)


def scattered(symbols: list[str]) -> MDP:
    """A 300x300 map, a fifth walls, with these cells at random places."""
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((300, 300)) < 0.2, "#", ".").astype(object)
    cells.flat[rng.choice(cells.size, len(symbols), replace=False)] = symbols
    text = "\n".join(" ".join(row) for row in cells)
    return World.from_text(text, gamma=GAMMA, legend={"c": {"reward": 0.5}}).mdp


def random_mdp(branches: int, n_states: int = 50_000) -> MDP:
    """Four actions, each leading to `branches` states drawn from all of them. It never ends."""
    rng = np.random.default_rng(0)
    n_rows = 4 * n_states
    return MDP(
        np.arange(n_rows + 1) * branches,
        rng.integers(n_states, size=n_rows * branches),
        rng.dirichlet(np.ones(branches), n_rows).ravel(),
        rng.random(n_rows).repeat(branches),
        np.zeros(n_rows * branches, bool),
        n_actions=4,
        gamma=GAMMA,
    )
