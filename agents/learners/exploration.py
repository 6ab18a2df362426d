"""Ways to turn action values into behaviour that also explores."""

import math
from typing import TYPE_CHECKING, Any

from ..compiling import Compilable
from ..training.choices import Floats
from ..training.schedules import Rate
from ..training.settings import Setting

if TYPE_CHECKING:
    from .action_values import ActionValueAgent

TINY = 1e-300
KIND_OF = {"epsilon": "epsilon-greedy", "temperature": "softmax", "bonus": "optimism"}


class Amount(Setting[Rate]):
    """The setting of one kind of exploration. Under another kind it is None, and stays so."""

    def __set__(self, agent: Any, value: Any) -> None:
        kind = KIND_OF[self.name]
        if agent.exploration == kind:
            super().__set__(agent, value)
        elif value is None or value is self.default:
            vars(agent)[self.name] = None
        else:
            raise ValueError(
                f"{self.name} applies to exploration={kind!r}, not {agent.exploration!r}"
            )


class Exploration(Compilable):
    """A behaviour policy. It reads its settings from the agent, where users can change them."""

    def choose(self, agent: "ActionValueAgent", state: int) -> int:
        """An action to take in `state`."""
        return agent.sample(self.chances(agent, state))

    def chances(self, agent: "ActionValueAgent", state: int) -> Floats:
        """The chance of each action in `state`. The next call reuses the array."""
        raise NotImplementedError


class EpsilonGreedy(Exploration):
    """Any action with chance ε, and otherwise the best."""

    def choose(self, agent: "ActionValueAgent", state: int) -> int:
        if agent.rng.random() < agent.now(agent.epsilon, state):
            return agent.random_action()
        return agent.greedy(agent.action_values(state))

    def chances(self, agent: "ActionValueAgent", state: int) -> Floats:
        return share_among_best(agent, agent.action_values(state), agent.now(agent.epsilon, state))


class Softmax(Exploration):
    """Chances in proportion to exp(q / T), where T is `temperature`."""

    def chances(self, agent: "ActionValueAgent", state: int) -> Floats:
        temperature = agent.now(agent.temperature, state) * unit(agent)
        agent.softmax(agent.action_values(state), max(temperature, TINY), agent.scratch)
        return agent.scratch


class Optimism(Exploration):
    """The best of q + c √(ln N(s) / N(s, a)), where c is `bonus`."""

    def chances(self, agent: "ActionValueAgent", state: int) -> Floats:
        q, scores = agent.action_values(state), agent.scratch
        weight = agent.now(agent.bonus, state) * unit(agent)
        log_visits = math.log(agent.state_counts[state] + 1)
        for action in range(agent.n_actions):
            tries = agent.visit_counts[state, action]
            doubt = weight * math.sqrt(log_visits / tries) if tries > 0 else math.inf
            scores[action] = q[action] + doubt
        return share_among_best(agent, scores, 0.0)


def unit(agent: "ActionValueAgent") -> float:
    """What a temperature or a bonus is measured in."""
    return max(agent.largest_reward, TINY) if agent.relative else 1.0


def share_among_best(agent: "ActionValueAgent", scores: Floats, epsilon: float) -> Floats:
    """Chances with ε spread over all actions, and the rest over the best ones."""
    best, ties = agent.largest(scores), 0
    for action in range(agent.n_actions):
        ties += 1 if scores[action] == best else 0
    for action in range(agent.n_actions):
        share = (1 - epsilon) / ties if scores[action] == best else 0.0
        agent.scratch[action] = epsilon / agent.n_actions + share
    return agent.scratch


EXPLORATIONS = {"epsilon-greedy": EpsilonGreedy, "softmax": Softmax, "optimism": Optimism}
