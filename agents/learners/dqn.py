"""The deep Q-network (Mnih et al., 2015)."""

import copy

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
    """

    stored = declare("replay", "target", "minibatch")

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

    def update(self, step: Step) -> None:
        self.replay.append(step)
        steps = self.steps + 1
        if steps > self.learning_starts and steps % self.train_every == 0:
            self.learn_minibatch()
        if steps % self.target_every == 0:
            self.target.copy_from(self._estimates)

    def learn_minibatch(self) -> None:
        replay, size = self.replay, self.after(self.learning_rate, self.episodes)
        batch = replay.sample(self._choices.draws, self.batch_size)
        future = self.minibatch.best_values(self.target, replay.next_states[batch])
        targets = replay.rewards[batch] + self.gamma * np.where(
            replay.terminated[batch], 0.0, future
        )
        states, actions, before = replay.states[batch], replay.actions[batch], future
        if self.watcher.watches:
            before = np.array([self.action_value(states[i], actions[i]) for i in range(len(batch))])
        self.minibatch.fit(self._estimates, states, actions, targets, size)
        if self.watcher.watches:
            for i in range(len(batch)):
                after = self.action_value(states[i], actions[i])
                self._report(replay.step_at(batch[i]), before[i], targets[i], size, after)
