"""Settings under which each agent learns well in most worlds, at the price of leaving the book."""

import functools
from typing import TypeVar

from ..parts.schedules import HorizonDecay, Linear, StepDecay, VisitDecay
from ..training.agent import Agent, Settings
from ..training.settings import Default
from .actor_critic import ActorCritic
from .bases.action_values import SHARED_STEP_SIZE, ActionValueAgent
from .bases.softmax_policy import SoftmaxPolicyAgent
from .dqn import DQN
from .dyna_q_plus import DynaQPlus
from .expected_sarsa import ExpectedSarsa
from .model_based import ModelBased
from .monte_carlo import MonteCarloControl
from .n_step_sarsa import NStepSarsa
from .posterior_sampling import PosteriorSampling
from .sarsa import Sarsa

AnyAgent = TypeVar("AnyAgent", bound=Agent)

# A scout counts states one by one, so there is none where states share features.
_SCOUT = Default(StepDecay(1, 0.05, half_life=150_000), shared=0.0)
_LASTING_SCOUT = Default(StepDecay(1, 0.2, half_life=2_000_000), shared=0.0)
# These rules learn the q of their own behaviour, so that must become greedy.
_ON_POLICY = {"epsilon": Default(Linear(0.3, 0, 10_000), shared=VisitDecay(1, 0.05, 400))}

# A class has the settings of its bases, and then its own.
PRESETS: dict[type, dict[str, Default]] = {
    ActionValueAgent: {
        "scouting": _SCOUT,
        "epsilon": Default(StepDecay(1, 0.1, 3000), shared=VisitDecay(1, 0.1, 100)),
    },
    Sarsa: _ON_POLICY,
    ExpectedSarsa: _ON_POLICY,
    NStepSarsa: _ON_POLICY,
    MonteCarloControl: {
        "scouting": _LASTING_SCOUT,
        "epsilon": Default(0.0, shared=StepDecay(1, 0, 20_000)),
        "learning_rate": Default(VisitDecay(1, 0, 8), shared=SHARED_STEP_SIZE),
    },
    # The scout does the work of κ, whose bonus makes every free loop pay at γ = 1.
    DynaQPlus: {"kappa": Default(0.0, shared=None)},
    DQN: {"bound_targets": Default(True)},
    ModelBased: {"scouting": Default(HorizonDecay(1, 300, 10)), "epsilon": Default(0.0)},
    PosteriorSampling: {"growth": Default(0.01)},
    SoftmaxPolicyAgent: {
        "scouting": _LASTING_SCOUT,
        "off_policy": Default(True, shared=False),
        "normalize": Default(True),
        "learning_rate": Default(
            VisitDecay(0.3, 0, 1000), network=VisitDecay(0.2, 0, 500), shared=0.15
        ),
        "value_learning_rate": Default(VisitDecay(1, 0.1, 4), shared=VisitDecay(0.15, 0.005, 30)),
        # Little below 0 in a table, for a ruinous action must stay low.
        "preference_decay": Default((0.02, 0.005), network=(0.003, 0.003), shared=None),
    },
    ActorCritic: {
        "learning_rate": Default(
            VisitDecay(0.3, 0, 120), network=VisitDecay(0.2, 0, 500), shared=0.15
        )
    },
}


def tuned(cls: type[AnyAgent]) -> functools.partial[AnyAgent]:
    """`cls` with settings that converge in far more worlds, though no longer as the book has it.

    Most add a scout. The keywords of the result are all that it adds, and any can be overridden:

        ga.tuned(ga.Sarsa)("cliff", seed=0).learn(100_000)
    """
    if not (isinstance(cls, type) and issubclass(cls, Agent)):
        raise TypeError(f"tuned takes an agent's class, such as ga.Sarsa, not {cls!r}")
    presets = {n: v for base in cls.__mro__[::-1] for n, v in PRESETS.get(base, {}).items()}
    free = (name for name, setting in cls.declared_settings().items() if not setting.given)
    keywords: Settings = {name: presets[name] for name in free if name in presets}
    return functools.partial(cls, **keywords)
