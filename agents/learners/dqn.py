"""The deep Q-network (Mnih et al., 2015)."""

import copy
import math

import numpy as np

from ..parts.part import saved, saved_to_resume
from ..parts.schedules import StepDecay
from ..parts.step import Step
from ..parts.values.minibatch import Minibatch
from ..parts.values.network import Network
from ..training.settings import OMITTED, Default, Setting, schedule, whole_number
from .bases.action_values import ActionValueAgent
from .bases.estimates import ONE_HIDDEN_LAYER


class DQN(ActionValueAgent):
    """Q-learning on minibatches of remembered steps, toward r + γ max q⁻(s', ·), where the target
    network q⁻ is an older copy of q. It descends the Huber loss with Adam.
    """

    _saved = saved("replay", "target", "best_step", "best_end") | saved_to_resume(
        minibatch="optimizer"
    )

    hidden = ONE_HIDDEN_LAYER
    learning_rate = Setting(
        Default(StepDecay(4e-5, 0, half_life=25_000), shared=1e-3),
        schedule(),
        help="The step size of Adam.",
    )
    buffer_size = Setting(100_000, whole_number(1), fixed=True, help="The steps that it remembers.")
    batch_size = Setting(32, whole_number(1), help="The steps that it draws for an update.")
    learning_starts = Setting(100, whole_number(0), help="The steps before the first update.")
    train_every = Setting(Default(8, shared=4), whole_number(1), help="The steps between updates.")
    target_every = Setting(100, whole_number(1), help="The steps between two copies of q to q⁻.")
    bound_targets = Setting[bool](
        False,
        help="Whether to keep max q⁻ under the best return that the rewards seen allow. Without "
        "that, a maximum over noisy values can raise them for ever where γ is near 1.",
    )
    trace_decay = traces = OMITTED

    _estimates: Network

    def setup(self) -> None:
        if type(self._estimates) is not Network:
            raise ValueError("DQN needs an output for each action: give hidden or (S, d) features")
        network = self._estimates
        shared = network.mask, network.input_rows, self.observations
        self.target = copy.deepcopy(network, {id(thing): thing for thing in shared})
        self.replay, self.minibatch = self.new_buffer(self.buffer_size), Minibatch(network)
        self.best_step = self.best_end = 0.0  # The best rewards that went on, and that ended.

    def update(self, step: Step) -> None:
        self.replay.append(step)
        if step.terminated:
            self.best_end = max(self.best_end, step.reward)
        else:
            self.best_step = max(self.best_step, step.reward)
        steps = self.steps + 1
        if steps > self.learning_starts and steps % self.train_every == 0:
            self.learn_minibatch()
        if steps % self.target_every == 0:
            self.target.copy_from(self._estimates)

    def learn_minibatch(self) -> None:
        replay, size = (
            self.replay,
            self._counters.value_of(self.learning_rate, self.episodes, self.gamma),
        )
        batch = replay.sample(self._choices.rng, self.batch_size)
        future = self.minibatch.best_values(self.target, replay.next_states[batch])
        future = np.where(replay.terminated[batch], 0.0, np.minimum(future, self.ceiling()))
        targets = replay.rewards[batch] + self.gamma * future
        states, actions, before = replay.states[batch], replay.actions[batch], future
        if self._watcher.watches:
            before = np.array([self.action_value(states[i], actions[i]) for i in range(len(batch))])
        self.minibatch.fit(self._estimates, states, actions, targets, size)
        if self._watcher.watches:
            for i in range(len(batch)):
                after = self.action_value(states[i], actions[i])
                self._report(replay.step_at(batch[i]), before[i], targets[i], size, after)

    def ceiling(self) -> float:
        """The most that max q⁻ may be."""
        if not self.bound_targets or (self.gamma == 1 and self.best_step > 0):
            return math.inf
        on_the_way = self.best_step / (1 - self.gamma) if self.best_step > 0 else 0.0
        return max(on_the_way + self.best_end, self.initial_value)

    def _plain_microseconds(self) -> float:
        return super()._plain_microseconds() * (1 + self.batch_size / self.train_every)
