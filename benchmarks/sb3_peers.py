"""Trains Stable-Baselines3's DQN and A2C, keeps their policies on disk, and scores them exactly."""

import hashlib
import json
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd

from gridworld_agents.experiments import Scorer
from gridworld_env.inspection import time_limit

try:
    import stable_baselines3 as sb3
    import torch
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env import DummyVecEnv
except ImportError as error:
    raise ImportError('this needs Stable-Baselines3: run pip install ".[sb3]"') from error

EVERY = 2500  # Steps between checkpoints. The length of each peer's rollout must divide it.


@dataclass(frozen=True)
class Peer:
    algorithm: str
    settings: dict = field(default_factory=dict)
    n_envs: int = 1  # Steps are counted over all of them.

    def __str__(self) -> str:
        shown = self.settings | ({"n_envs": self.n_envs} if self.n_envs > 1 else {})
        return f"{self.algorithm}({', '.join(f'{k}={v}' for k, v in shown.items())})"


class Recorder(BaseCallback):
    """Notes the greedy policy after each `EVERY` steps, and the CPU time spent on all else."""

    def __init__(self) -> None:
        super().__init__()
        self.checkpoints = []
        self.seconds, self.resumed = 0.0, time.process_time()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:  # By now the steps so far have been learned from.
        if self.model.num_timesteps >= EVERY * (len(self.checkpoints) + 1):
            self._record()

    def _on_training_end(self) -> None:
        self._record()

    def _record(self) -> None:
        self.seconds += time.process_time() - self.resumed
        model, states = self.model, np.arange(self.model.observation_space.n)
        # Not `model.predict`, which leaves the networks in evaluation mode.
        with torch.no_grad():
            observations = torch.as_tensor(states)
            policy = model.policy._predict(observations, deterministic=True).tolist()
            q = model.q_net(observations).tolist() if isinstance(model, sb3.DQN) else None
        self.checkpoints.append(
            {"step": model.num_timesteps, "seconds": self.seconds, "policy": policy, "q": q}
        )
        self.resumed = time.process_time()


def train(peer: Peer, env_id: str, seed: int, steps: int) -> list[dict]:
    """One run, with the world's own discount: a record for each checkpoint."""
    torch.set_num_threads(1)
    envs = DummyVecEnv([lambda: gym.make(env_id)] * peer.n_envs)
    gamma = envs.get_attr("mdp")[0].gamma
    algorithm = getattr(sb3, peer.algorithm)
    model = algorithm("MlpPolicy", envs, gamma=gamma, seed=seed, device="cpu", **peer.settings)
    recorder = Recorder()
    model.learn(steps, callback=recorder)
    return recorder.checkpoints


def train_or_load(peer: Peer, env_id: str, seed: int, steps: int, folder: Path) -> list[dict]:
    """`train`, unless `folder` holds that run on the same world with the same library."""
    env = gym.make(env_id)
    world = env.unwrapped.world.to_toml(), time_limit(env)
    identity = json.dumps([asdict(peer), world, seed, steps, EVERY, sb3.__version__])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
    path = folder / f"{env_id}-{peer.algorithm}-{seed}-{digest}.json"
    if not path.exists():
        print(f"training {peer} on {env_id}, seed {seed}", file=sys.stderr, flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(train(peer, env_id, seed, steps)))
        draft.replace(path)
    return json.loads(path.read_text())


def scored_runs(peer: Peer, env_id: str, seeds: range, steps: int, folder: Path) -> pd.DataFrame:
    """A row for each seed and checkpoint, with a sweep's columns and the q table, if any."""
    runs = [
        {"seed": seed, **checkpoint}
        for seed in seeds
        for checkpoint in train_or_load(peer, env_id, seed, steps, folder)
    ]
    frame, scorer = pd.DataFrame(runs), Scorer(env_id)
    frame["gap"] = frame.pop("policy").map(scorer.gap)
    frame["scaled_gap"] = frame["gap"].map(scorer.scaled)
    return frame
