"""A network that learns expected returns."""

from typing import Any

import numpy as np

from ..compiling import Compilable, numbers
from ..training.choices import Floats
from .network import Network


class Estimator(Compilable):
    """Each estimate is `start + scale * output`.

    Without `normalize`, the scale is 1 and a step is plain gradient descent. With it, the scale
    follows the largest target (as in van Hasselt et al., 2016), and each step is divided by
    |∇ estimate|² (as in normalised least mean squares). Then a step of size η moves the estimate
    about the fraction η of the way to its target, whatever the scale of the rewards.
    """

    def __init__(self, network: Network, start: float, normalize: bool) -> None:
        self.network, self.start, self.normalize = network, start, normalize
        self.scale = 0.0 if normalize else 1.0
        self.latest = np.zeros(network.n_outputs)

    def from_outputs(self, outputs: Any) -> Any:
        """The estimate that an output stands for, or those of an array of outputs."""
        return self.start + self.scale * outputs

    def estimates(self, state: Any) -> Floats:
        """The estimates for `state`. The next call reuses the array."""
        outputs = numbers(self.network.outputs(state))
        for i in range(len(outputs)):
            self.latest[i] = self.from_outputs(outputs[i])
        return self.latest

    def move_toward(self, state: Any, output: int, target: float, size: float) -> float:
        """Take one gradient step on ½(estimate - target)², and return the estimate before it."""
        if self.normalize:
            self.make_room_for(target)
        old = float(self.estimates(state)[output])
        if old != target:  # They are equal for as long as the scale is 0.
            slopes = self.network.output_slopes()
            slopes[:] = 0.0
            slopes[output] = 1.0
            square = self.network.backpropagate()
            if self.normalize:
                size /= self.scale * square
            self.network.add_gradient_to(self.network.weights, size * (target - old))
        return old

    def make_room_for(self, target: float) -> None:
        """Raise the scale if `target` needs it, and keep the estimates where they are."""
        needed = abs(target - self.start) / self.network.largest_output
        if needed > self.scale:
            new_scale = 2 * needed  # To spare, so that this is rare.
            if self.scale > 0:
                self.network.shrink_outputs(self.scale / new_scale)
            self.scale = new_scale
