"""Stable-Baselines3's DQN and A2C on the network that our agents have, from our first weights.

What then differs between a twin and our agent is the code of the algorithm. `ALIKE` pairs them.
"""

import math
from functools import partial

import stable_baselines3 as sb3
import torch

import gridworld_agents as ga
from gridworld_agents.parts.values.network import Network

HIDDEN, STEPS = [64, 64], 10_000


class Squash(torch.nn.Module):
    def forward(self, sums: torch.Tensor) -> torch.Tensor:
        return sums / torch.sqrt(1 + sums**2)


def linear_layers(*modules: torch.nn.Module) -> list[torch.nn.Linear]:
    return [layer for m in modules for layer in m.modules() if isinstance(layer, torch.nn.Linear)]


def adopt(network: Network, *modules: torch.nn.Module) -> None:
    """Give the modules these weights, and biases that stay 0."""
    for layer, matrix in zip(linear_layers(*modules), network.matrices(), strict=True):
        layer.weight.data[:] = torch.tensor(matrix.T)
        layer.bias.requires_grad_(False).zero_()


class TwinDQN(sb3.DQN):
    def _setup_model(self) -> None:
        self.policy_kwargs = {"net_arch": HIDDEN, "activation_fn": Squash}
        super()._setup_model()
        ours = ga.DQN(self.env.envs[0].unwrapped, seed=self.seed, hidden=HIDDEN, learning_rate=0)
        adopt(ours._estimates, self.q_net)
        adopt(ours._estimates, self.q_net_target)


class TwinA2C(sb3.A2C):
    """It also takes plain gradient steps, as ours does when it is given a learning rate."""

    def _setup_model(self) -> None:
        self.policy_kwargs = {"net_arch": HIDDEN, "activation_fn": Squash}
        self.policy_kwargs["optimizer_class"] = torch.optim.SGD
        super()._setup_model()
        ours = ga.NeuralActorCritic(self.env.envs[0].unwrapped, seed=self.seed, hidden=HIDDEN)
        adopt(ours._actor, self.policy.mlp_extractor.policy_net, self.policy.action_net)
        adopt(ours._estimates, self.policy.mlp_extractor.value_net, self.policy.value_net)


_DQN = {"learning_rate": 1e-3, "batch_size": 32, "learning_starts": 100, "buffer_size": 100_000}
_THEIR_DQN = _DQN | {"train_freq": 4, "target_update_interval": 100, "max_grad_norm": math.inf}
_THEIR_DQN |= {"exploration_fraction": 0.5, "exploration_final_eps": 0.1}
_THEIR_A2C = {"n_steps": 5, "ent_coef": 0.01, "vf_coef": 0.5}

ALIKE = {
    "DQN": {
        "ours": partial(
            ga.DQN,
            hidden=HIDDEN,
            train_every=4,
            target_every=100,
            epsilon=ga.Linear(1, 0.1, steps=STEPS // 2),
            **_DQN,
        ),
        "SB3 on our network": partial(TwinDQN, **_THEIR_DQN),
        "SB3 on its own": partial(sb3.DQN, **_THEIR_DQN),
    },
    "A2C": {
        # A step of 0.25 on half the mean of five squared errors moves V by 0.05 of each.
        "ours": partial(
            ga.NeuralActorCritic,
            hidden=HIDDEN,
            n=5,
            entropy_bonus=0.01,
            learning_rate=0.25,
            value_learning_rate=0.05,
        ),
        "SB3 on our network": partial(
            TwinA2C, learning_rate=0.25, max_grad_norm=math.inf, **_THEIR_A2C
        ),
        "SB3 on its own": partial(sb3.A2C, **_THEIR_A2C),
    },
}
