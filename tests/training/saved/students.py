"""Classes of a user's own, as they were when the files beside this one were saved."""

import numpy as np

import gridworld_agents as ga


class Counting(ga.QLearning):
    bonus_weight = ga.Setting(0.25)

    def setup(self):
        super().setup()
        self.traces, self.surprise = np.zeros(self.n_states), 0.0

    def update(self, step):
        self.traces[step.state] += self.bonus_weight
        self.surprise += abs(step.reward)
        self.move_toward(step, step.reward + self.traces[step.state] / 100)


class Bare(ga.Agent):
    def setup(self):
        self.q = np.zeros((self.n_states, self.n_actions))

    def act(self, state):
        return int(self.rng.random() * self.n_actions)

    def update(self, step):
        self.adjust(self.q, (step.state, step.action), step, step.reward, 0.5)

    @property
    def policy(self):
        return self.q.argmax(axis=1)


class Cooling(ga.QLearning):
    def setup(self):
        super().setup()
        self.epsilon = 1.0

    def end_episode(self, state, terminated):
        self.epsilon *= 0.9


class SlowingTD(ga.PredictionAgent):
    def setup(self):
        super().setup()
        self.learning_rate = np.ones(self.n_states)

    def update(self, step):
        self.learning_rate[step.state] *= 0.9
        self.adjust(self.values, step.state, step, step.reward, self.learning_rate[step.state])


class Explorer(ga.ModelBased):
    def setup(self):
        super().setup()
        self.epsilon = 0.1


class Decaying(ga.Reinforce):
    def setup(self):
        super().setup()
        self.off_policy, self.preference_decay = "no", 7.0
