"""Every built-in agent, by its name on the command line."""

from .learners.actor_critic import ActorCritic
from .learners.double_q import DoubleQLearning
from .learners.dqn import DQN
from .learners.dyna_q import DynaQ
from .learners.dyna_q_plus import DynaQPlus
from .learners.expected_sarsa import ExpectedSarsa
from .learners.model_based import ModelBased
from .learners.monte_carlo import MonteCarloControl, MonteCarloPrediction
from .learners.n_step_sarsa import NStepSarsa
from .learners.n_step_td import NStepTD
from .learners.neural_actor_critic import NeuralActorCritic
from .learners.off_policy_monte_carlo import OffPolicyMonteCarlo
from .learners.posterior_sampling import PosteriorSampling
from .learners.prioritized_sweeping import PrioritizedSweeping
from .learners.q_learning import NeuralQLearning, QLambda, QLearning
from .learners.reinforce import NeuralReinforce, Reinforce
from .learners.sarsa import NeuralSarsa, Sarsa, SarsaLambda
from .learners.td import TDLambda, TDPrediction
from .learners.tree_backup import TreeBackup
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
    "n-step-sarsa": NStepSarsa,
    "tree-backup": TreeBackup,
    "dyna-q": DynaQ,
    "dyna-q-plus": DynaQPlus,
    "prioritized-sweeping": PrioritizedSweeping,
    "posterior-sampling": PosteriorSampling,
    "actor-critic": ActorCritic,
    "neural-q-learning": NeuralQLearning,
    "neural-sarsa": NeuralSarsa,
    "neural-reinforce": NeuralReinforce,
    "dqn": DQN,
    "neural-actor-critic": NeuralActorCritic,
    "monte-carlo-prediction": MonteCarloPrediction,
    "td": TDPrediction,
    "td-lambda": TDLambda,
    "n-step-td": NStepTD,
    "off-policy-monte-carlo": OffPolicyMonteCarlo,
}
