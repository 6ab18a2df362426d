"""REINFORCE (Williams, 1992; Sutton and Barto, sections 13.3 and 13.4)."""

from ..parts.memory.episode import Episode
from ..parts.part import saved_to_resume
from ..training.settings import Setting, whole_number
from .bases.episodic import EpisodicAgent
from .bases.estimates import ONE_HIDDEN_LAYER
from .bases.softmax_policy import SoftmaxPolicyAgent


class Reinforce(EpisodicAgent, SoftmaxPolicyAgent):
    """Plays k episodes, then ascends (1/k) Σ v(τ) ∇ ln P(τ), where v(τ) is an episode's return.

    `reward_to_go` and `baseline` lower the variance of that sum, and leave its mean.
    """

    _saved = saved_to_resume("episodes_in_batch")

    batch_size = Setting(1, whole_number(1), fixed=True, help="k, the episodes in an ascent.")
    reward_to_go = Setting[bool](
        True, help="Whether to weigh each action only by the rewards after it."
    )
    baseline = Setting[bool](True, help="Whether to subtract the estimated value of the state.")

    def setup(self) -> None:
        self.episodes_in_batch = 0

    def estimate(self, state: int) -> float:
        return self.value(state) if self.baseline else 0.0

    def learn_from(self, episode: Episode) -> None:
        discount = 1.0  # γ^t
        for t in range(episode.length):
            state, action = episode.states[t], episode.actions[t]
            credit = discount * episode.returns[t] if self.reward_to_go else episode.returns[0]
            weight = credit - discount * self.estimate(state)
            self.add_gradient(state, action, weight / self.batch_size, episode.chances[t])
            discount *= self.gamma
        # Only now: a baseline that had seen this episode would bias its gradient.
        for t in range(episode.length):
            self.move_value_toward(episode.step(t), episode.returns[t])
        self.episodes_in_batch += 1
        if self.episodes_in_batch == self.batch_size:
            self.ascend()
            self.episodes_in_batch = 0


class NeuralReinforce(Reinforce):
    """With one network for the policy, and another for the baseline."""

    hidden = ONE_HIDDEN_LAYER
