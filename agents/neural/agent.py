"""What the neural agents have in common."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium as gym

from ..training.agent import Agent
from ..training.choices import Floats
from ..training.schedules import Rate
from ..training.settings import Setting, whole_number
from ..training.step import Step
from .network import Network, OneHotNetwork
from .vectors import Vectors


def widths(value: Any, name: str) -> list[int]:
    """A check for the width of one layer, or for several widths."""
    listed = value if isinstance(value, list | tuple) and value else [value]
    # A list, because a tuple would be compiled in, and each new one would compile again.
    return [whole_number(1)(width, f"each width in {name}") for width in listed]


class NeuralAgent(Agent):
    """Observes a `Box` as well as the discrete spaces, and makes networks to suit.

    Settings:
        hidden: the width of the hidden layer, or a list with the width of each.
    """

    hidden = Setting(32, widths, fixed=True)

    box_defaults: ClassVar[Mapping[str, Any]] = {}
    """Defaults for a `Box`, where each step also moves the estimates of similar observations."""

    def default_of(self, setting: Setting[Any]) -> Any:
        return (self.box_defaults if self.observes_box else {}).get(setting.name, setting.default)

    def read_observations(self, space: gym.Space[Any]) -> Any:
        self.observes_box = isinstance(space, gym.spaces.Box)
        if isinstance(space, gym.spaces.Box):
            return Vectors(space)
        return super().read_observations(space)

    def make_network(self, n_outputs: int) -> Network:
        """A new network that takes this agent's states."""
        if self.observes_box:
            n_inputs = len(self.observations.example) + 1
            return Network([n_inputs, *self.hidden, n_outputs], self.rng)
        return OneHotNetwork([self.n_states, *self.hidden, n_outputs], self.rng)

    def scores(self, state: Any) -> Floats:
        """A number for each action, of which the largest marks the best. It changes nothing."""
        raise NotImplementedError

    def best_actions(self, states: Any) -> Any:
        return self.observations.map(lambda state: int(self.scores(state).argmax()), states)

    def count_visit(self, step: Step) -> None:
        state = 0 if self.observes_box else step.state
        self.visit_counts[state, step.action] += 1
        self.state_counts[state] += 1

    def now(self, rate: Rate, state: Any) -> float:
        # No point of a Box need be seen twice, so each episode counts as a visit to all of them.
        visits = self.episodes if self.observes_box else self.state_counts[state]
        return self.after(rate, visits)

    def table_of(self, network: Network) -> Floats:
        """The outputs of `network` for every state."""
        if not isinstance(network, OneHotNetwork):
            raise TypeError(
                f"the observation space {self.env.observation_space} is not discrete, so there is "
                "no table of q, values, policy or probabilities: use predict(observation)"
            )
        return network.table()
