"""The deep Q-network (Mnih et al., 2015)."""

import copy
import math

import numpy as np

from ..parts.minibatch import Minibatch
from ..parts.network import Network
from ..parts.part import declare
from ..parts.schedules import StepDecay
from ..parts.step import Step
from ..training.representation import widths
from ..training.settings import Setting, schedule, whole_number
from .bases.action_values import ActionValueAgent
from .bases.estimating import WithoutTraces


class DQN(WithoutTraces, ActionValueAgent):
    """Q-learning on minibatches of remembered steps, toward r + γ max q⁻(s', ·), where the target
    network q⁻ is an older copy of q. It descends the Huber loss with Adam.

    Settings:
        buffer_size, batch_size: how many steps it remembers, and draws for an update.
        learning_starts, train_every: the steps before the first update, and between two.
        target_every: the steps between two copies of q to q⁻.
        normalize: also keeps max q⁻ under the best return that the rewards seen allow.
    """

    stored = declare("replay", "target", "minibatch", "best_step", "best_end")

    hidden = Setting(32, widths, fixed=True)
    learning_rate = Setting(StepDecay(4e-5, 0, half_life=25_000), schedule(), shared=1e-3)
    buffer_size = Setting(100_000, whole_number(1), fixed=True)
    batch_size = Setting(32, whole_number(1))
    learning_starts = Setting(100, whole_number(0))
    train_every = Setting(8, whole_number(1), shared=4)
    target_every = Setting(100, whole_number(1))

    _estimates: Network

    def setup(self) -> None:
        if type(self._estimates) is not Network:
            raise ValueError("DQN needs an output for each action: give hidden or (S, d) features")
        network = self._estimates
        self.target = copy.deepcopy(
            network, {id(x): x for x in (network.legal, network.input_rows)}
        )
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
        replay, size = self.replay, self.after(self.learning_rate, self.episodes)
        batch = replay.sample(self._choices.draws, self.batch_size)
        future = self.minibatch.best_values(self.target, replay.next_states[batch])
        future = np.where(replay.terminated[batch], 0.0, np.minimum(future, self.ceiling()))
        targets = replay.rewards[batch] + self.gamma * future
        if self._is_impatient:
            for i in range(len(batch)):
                targets[i] -= self._toll(replay.step_at(batch[i]), targets[i])
        states, actions, before = replay.states[batch], replay.actions[batch], future
        if self.watcher.watches:
            before = np.array([self.action_value(states[i], actions[i]) for i in range(len(batch))])
        self.minibatch.fit(self._estimates, states, actions, targets, size)
        if self.watcher.watches:
            for i in range(len(batch)):
                after = self.action_value(states[i], actions[i])
                self._report(replay.step_at(batch[i]), before[i], targets[i], size, after)

    def ceiling(self) -> float:
        """Without one, a maximum over noisy values can raise them for ever where γ is near 1."""
        if not self._estimates.normalize or (self.gamma == 1 and self.best_step > 0):
            return math.inf
        on_the_way = self.best_step / (1 - self.gamma) if self.best_step > 0 else 0.0
        return max(on_the_way + self.best_end, self.initial_value)
