"""Every built-in agent, by its name on the command line."""

from .learners.actor_critic import ActorCritic
from .learners.double_q import DoubleQLearning
from .learners.dyna_q import DynaQ
from .learners.eligibility import QLambda, SarsaLambda, TDLambda
from .learners.expected_sarsa import ExpectedSarsa
from .learners.model_based import ModelBased
from .learners.monte_carlo import MonteCarloControl, MonteCarloPrediction
from .learners.q_learning import QLearning
from .learners.reinforce import Reinforce
from .learners.sarsa import Sarsa
from .learners.td import TDPrediction
from .neural import NeuralQLearning, NeuralReinforce, NeuralSarsa
from .training.agent import Agent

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
    "neural-q-learning": NeuralQLearning,
    "neural-sarsa": NeuralSarsa,
    "neural-reinforce": NeuralReinforce,
    "monte-carlo-prediction": MonteCarloPrediction,
    "td": TDPrediction,
    "td-lambda": TDLambda,
}
