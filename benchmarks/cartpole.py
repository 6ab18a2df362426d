"""`NeuralReinforce`, with its defaults, learning CartPole-v1: `python -m benchmarks.cartpole`.

At each checkpoint the likeliest actions play 20 episodes in a second environment, and the table
gives their mean return. Random play earns about 22, the most is 500, and Gymnasium counts 475 as
solved. The seconds are CPU time of training alone.
"""

import argparse
import time
from collections.abc import Iterator

import gymnasium as gym
import pandas as pd

from gridworld_agents import NeuralReinforce

ENV_ID = "CartPole-v1"
CHECKPOINTS = (0, 10_000, 25_000, 50_000, 100_000)
EPISODES = 20


def mean_return(agent: NeuralReinforce) -> float:
    env, total = gym.make(ENV_ID), 0.0
    for seed in range(EPISODES):
        observation, _ = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(agent.predict(observation)[0])
            total += float(reward)
    return total / EPISODES


def run(seed: int) -> Iterator[tuple[str, float]]:
    agent, seconds = NeuralReinforce(ENV_ID, seed=seed), 0.0
    for steps in CHECKPOINTS:
        began = time.process_time()
        agent.learn(steps - agent.steps)
        seconds += time.process_time() - began
        yield f"{steps:,} steps", mean_return(agent)
    yield "seconds", seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    NeuralReinforce(ENV_ID).learn(episodes=1)  # Compile before timing.
    runs = pd.DataFrame([dict(run(seed)) for seed in seeds], index=[f"seed {s}" for s in seeds])
    print(pd.concat([runs, runs.agg(["mean", "min"])]).round(1).to_string())


if __name__ == "__main__":
    main()
