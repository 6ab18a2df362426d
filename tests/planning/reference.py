"""Slow, plain solvers that share no code with the planners, and small MDPs to try them on."""

import itertools

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.linalg import spsolve

from gridworld_env import MDP

END = None


def table(*states, gamma=1.0):
    """An MDP from, for each state, its actions: (reward, next state or END or {those: chance})."""
    n_actions = max(map(len, states))

    def outcomes(reward, targets):
        chances = targets if isinstance(targets, dict) else {targets: 1.0}
        return [(chance, target or 0, reward, target is END) for target, chance in chances.items()]

    rows = [[outcomes(*actions[a % len(actions)]) for a in range(n_actions)] for actions in states]
    return MDP.from_table(rows, gamma=gamma)


def random_mdp(seed, rewards, max_states=5):
    """A few states with sparse moves, so loops, traps and unreachable states are all common."""
    rng = np.random.default_rng(seed)
    n_states, n_actions = rng.integers(1, max_states + 1), rng.integers(1, 4)
    ending = rng.choice([0.0, 0.1, 0.3])

    def outcomes():
        chances = [[1.0], [1.0], [0.5, 0.5], [0.25, 0.75], [0.25, 0.25, 0.5]][rng.integers(5)]
        step = float(rng.choice(rewards))
        return [
            (chance, int(rng.integers(n_states)), float(rng.integers(-4, 5)) if end else step, end)
            for chance, end in zip(chances, (rng.random(3) < ending).tolist(), strict=False)
        ]

    return MDP.from_table([[outcomes() for _ in range(n_actions)] for _ in range(n_states)])


def dense(mdp):
    """The (S, A, S) chances of going on, and the (S, A) expected rewards."""
    moves = np.zeros((mdp.n_states, mdp.n_actions, mdp.n_states))
    rewards = np.zeros(moves.shape[:2])
    for state, action in np.ndindex(rewards.shape):
        for chance, target, reward, ends in mdp.outcomes(state, action):
            rewards[state, action] += chance * reward
            moves[state, action, target] += chance * (not ends)
    return moves, rewards


def chain_values(moves, rewards, gamma):
    """A chain's values, and where its total swings. At γ 1 a gain or a loss is worth ±inf."""
    identity = np.eye(len(rewards))
    if gamma < 1:
        return np.linalg.solve(identity - gamma * moves, rewards), np.zeros(len(rewards), bool)
    late = np.linalg.matrix_power(moves, 60 * 2**10)  # 60 is a multiple of every possible period.
    limit = np.linalg.matrix_power((identity + moves) / 2, 2**16)
    gain = limit @ rewards
    bias = np.linalg.solve(identity - moves + limit, rewards - gain)
    values = np.where(abs(gain) > 1e-8, np.copysign(np.inf, gain), bias)
    return values, abs(late @ bias) + abs(late @ moves @ bias) > 1e-8


def brute_force(mdp, gamma):
    """The best values over all policies, and over those whose totals do not swing."""
    moves, rewards = dense(mdp)
    states = np.arange(mdp.n_states)
    best = steady = np.full(mdp.n_states, -np.inf)
    for policy in itertools.product(range(mdp.n_actions), repeat=mdp.n_states):
        values, swings = chain_values(moves[states, policy], rewards[states, policy], gamma)
        best = np.maximum(best, values)
        steady = np.maximum(steady, np.where(swings, -np.inf, values))
    return best, steady


def linear_program(mdp, gamma):
    """The least values that no action can improve on."""
    moves, rewards = dense(mdp)
    backups = (gamma * moves - np.eye(mdp.n_states)[:, None]).reshape(-1, mdp.n_states)
    return linprog(np.ones(mdp.n_states), backups, -rewards.ravel(), bounds=(None, None)).x


def sparse_random_mdp(n_states, branches, gamma, ending=0.0):
    """Four actions, each leading to a few states drawn from all of them."""
    rng = np.random.default_rng(0)
    n_outcomes = 4 * n_states * branches
    return MDP(
        np.arange(0, n_outcomes + 1, branches),
        rng.integers(n_states, size=n_outcomes),
        rng.dirichlet(np.ones(branches), 4 * n_states).ravel(),
        rng.random(n_outcomes) - 1.1,
        rng.random(n_outcomes) < ending,
        n_actions=4,
        gamma=gamma,
    )


def sparse_chain(mdp, policy):
    """A deterministic policy's sparse chances of going on, and its expected rewards."""
    going_on = mdp.probabilities * ~mdp.terminated
    shape = mdp.n_states * mdp.n_actions, mdp.n_states
    moves = sparse.csr_array((going_on, mdp.next_states, mdp.offsets), shape, copy=True)
    rewards = np.add.reduceat(mdp.probabilities * mdp.rewards, mdp.offsets[:-1])
    rows = np.arange(mdp.n_states) * mdp.n_actions + policy
    return moves[rows], rewards[rows]


def optimal_values_from(mdp, policy, gamma):
    """Plain policy iteration with SciPy's solver, from a policy that is sure to end."""
    by_action = [sparse_chain(mdp, action) for action in range(mdp.n_actions)]
    while True:
        moves, rewards = sparse_chain(mdp, policy)
        values = spsolve(sparse.csc_array(sparse.eye_array(mdp.n_states) - gamma * moves), rewards)
        q = np.array([reward + gamma * move @ values for move, reward in by_action])
        better = q.max(axis=0) > values + 1e-11
        if not better.any():
            return values
        policy = np.where(better, q.argmax(axis=0), policy)
