"""Q-learning over many seeds as JAX `vmap` and `scan`: the peer of `speed_sweeps`.

It is the update of `QLearning` with constant η and ε, random tie-breaking and the time limit, on
the same table. To be at its best it computes in 32 bits, draws random numbers ahead in blocks, and
uses two for each step. Of the layouts tried, this was the fastest; one-hot updates, flat scalar
lookups, noise for tie-breaking, the `rbg` generators and `lax.map` were slower.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from gridworld_env import World

BLOCK = 500  # Steps whose random numbers are drawn together.


def q_learning(
    world: World, seeds: int, steps: int, learning_rate: float, epsilon: float, unroll: int
) -> Callable[[Any], Any]:
    """A compiled function from a PRNG key to the (seeds, S, A) tables after `steps` steps."""
    mdp, (start,) = world.mdp, np.flatnonzero(world.mdp.start)
    lengths = np.diff(mdp.offsets)[:, None]
    padded = mdp.offsets[:-1, None] + np.minimum(np.arange(lengths.max()), lengths - 1)
    cumulative, next_states, rewards, terminated = (
        jnp.asarray(column[padded])
        for column in (mdp.cumulative, mdp.next_states, mdp.rewards, mdp.terminated)
    )

    def step(run, draws):
        (q, state, elapsed), (u, chance) = run, draws
        explores = u < epsilon
        allowed = jnp.cumsum((q[state] == q[state].max()) | explores)
        rest = jnp.where(explores, u / epsilon, (u - epsilon) / (1 - epsilon))  # Uniform again.
        action = (allowed[:-1] <= rest * allowed[-1]).sum()
        row = state * mdp.n_actions + action
        outcome = row, (cumulative[row, :-1] <= chance).sum()
        future = jnp.where(terminated[outcome], 0, q[next_states[outcome]].max())
        error = rewards[outcome] + mdp.gamma * future - q[state][action]
        q = q.at[state, action].add(learning_rate * error, mode="promise_in_bounds")
        ends = terminated[outcome] | (elapsed + 1 >= world.time_limit)
        state = jnp.where(ends, int(start), next_states[outcome])
        return (q, state, jnp.where(ends, 0, elapsed + 1)), None

    def block(runs, key):
        draws = jax.random.uniform(key, (BLOCK, 2, seeds))
        return lax.scan(jax.vmap(step, in_axes=(0, 1)), runs, draws, unroll=unroll)[0], None

    def train(key):
        tables = jnp.zeros((seeds, mdp.n_states, mdp.n_actions))
        runs = tables, jnp.full(seeds, start, jnp.int32), jnp.zeros(seeds, jnp.int32)
        return lax.scan(block, runs, jax.random.split(key, steps // BLOCK))[0][0]

    return jax.jit(train)
