"""Times rejax's DQN, which needs an older gymnax, in its own environment.

`ask` starts this file there. Name that environment's interpreter in `REJAX_PYTHON`.

The world is a table in JAX, so the whole run is one compiled loop. To be at its best rejax has no
evaluations, no double Q-learning, ReLU units and a buffer no larger than the run, on one core.
"""

import json
import os
import subprocess
import sys
import time
from typing import Any

import numpy as np


def ask(world: Any, steps: int, batch_size: int) -> float:
    """The CPU seconds of `steps` steps with an update each: the best of three runs."""
    python = os.environ.get("REJAX_PYTHON")
    if not python:
        sys.exit("set REJAX_PYTHON, as docs/cross-checks.md describes")
    mdp = world.mdp
    lengths = np.diff(mdp.offsets)[:, None]
    padded = mdp.offsets[:-1, None] + np.minimum(np.arange(lengths.max()), lengths - 1)
    columns = mdp.cumulative, mdp.next_states, mdp.rewards, mdp.terminated
    table = [column[padded].reshape(mdp.n_states, mdp.n_actions, -1).tolist() for column in columns]
    question = json.dumps([table, int(mdp.start.argmax()), world.time_limit, steps, batch_size])
    answer = subprocess.run(
        [python, __file__], input=question, text=True, stdout=subprocess.PIPE, check=True
    )
    return float(answer.stdout)


def _answer(table: list, start: int, time_limit: int, steps: int, batch_size: int) -> float:
    if hasattr(os, "sched_setaffinity"):  # Or JAX spends CPU time passing work between threads.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    import jax
    import jax.numpy as jnp
    from gymnax.environments import environment, spaces
    from rejax import DQN

    cumulative, next_states, rewards, terminated = map(jnp.asarray, table)
    n_states, n_actions, _ = cumulative.shape

    class Table(environment.Environment):
        def reset_env(self, key, params):
            return jax.nn.one_hot(start, n_states), (jnp.int32(start), jnp.int32(0))

        def step_env(self, key, position, action, params):
            state, elapsed = position
            outcome = (cumulative[state, action, :-1] <= jax.random.uniform(key)).sum()
            place = state, action, outcome
            after, ends = next_states[place], terminated[place] | (elapsed + 1 >= time_limit)
            return jax.nn.one_hot(after, n_states), (after, elapsed + 1), rewards[place], ends, {}

        def action_space(self, params):
            return spaces.Discrete(n_actions)

        def observation_space(self, params):
            return spaces.Box(0, 1, (n_states,))

    dqn = DQN.create(
        env=Table(),
        agent_kwargs={"activation": "relu"},
        **{"total_timesteps": steps, "eval_freq": steps, "buffer_size": steps, "fill_buffer": 100},
        **{"batch_size": batch_size, "ddqn": False, "polyak": 0.0, "target_update_freq": 100},
    ).replace(eval_callback=lambda *_: jnp.zeros(()))
    train = (
        jax.jit(lambda key: dqn.train(key)[0].q_ts.params).lower(jax.random.PRNGKey(0)).compile()
    )
    times = []
    for seed in range(3):
        began = time.process_time()
        jax.block_until_ready(train(jax.random.PRNGKey(seed)))
        times.append(time.process_time() - began)
    return min(times)


if __name__ == "__main__":
    print(_answer(*json.load(sys.stdin)))
