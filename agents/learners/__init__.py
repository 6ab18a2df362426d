"""The learning algorithms."""

from ..training.agent import Agent
from .actor_critic import ActorCritic
from .double_q import DoubleQLearning
from .dyna_q import DynaQ
from .eligibility import QLambda, SarsaLambda, TDLambda
from .expected_sarsa import ExpectedSarsa
from .model_based import ModelBased
from .monte_carlo import MonteCarloControl, MonteCarloPrediction
from .q_learning import QLearning
from .reinforce import Reinforce
from .sarsa import Sarsa
from .td import TDPrediction

AGENTS: dict[str, type[Agent]] = {
    "q-learning": QLearning,
    "sarsa": Sarsa,
    "monte-carlo": MonteCarloControl,
    "model-based": ModelBased,
    "reinforce": Reinforce,
    "expected-sarsa": ExpectedSarsa,
    "double-q-learning": DoubleQLearning,
    "sarsa-lambda": SarsaLambda,
    "q-lambda": QLambda,
    "dyna-q": DynaQ,
    "actor-critic": ActorCritic,
    "monte-carlo-prediction": MonteCarloPrediction,
    "td": TDPrediction,
    "td-lambda": TDLambda,
}
"""Every built-in agent, by its name on the command line."""
