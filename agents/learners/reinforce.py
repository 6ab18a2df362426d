"""REINFORCE (Williams, 1992; Sutton and Barto, sections 13.3 and 13.4)."""

from ..parts.episode import Episode
from ..parts.part import declare
from ..training.representation import widths
from ..training.settings import Setting, whole_number
from .bases.episodic import EpisodicAgent
from .bases.softmax_policy import SoftmaxPolicyAgent


class Reinforce(EpisodicAgent, SoftmaxPolicyAgent):
    """Plays k episodes, then ascends (1/k) Σ v(τ) ∇ ln P(τ), where v(τ) is an episode's return.

    Settings, beside those of `SoftmaxPolicyAgent`:
        batch_size: k.
        reward_to_go: weigh each action only by the rewards that came after it.
        baseline: subtract the state's estimated value. Like `reward_to_go`, this lowers the
            variance and leaves the mean. With both off, the rule is exactly the one above.
    """

    stored = declare("episodes_in_batch")

    batch_size = Setting(1, whole_number(1), fixed=True)
    reward_to_go = Setting(True)
    baseline = Setting(True)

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
            self.add_gradient(state, action, weight / self.batch_size)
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

    hidden = Setting(32, widths, fixed=True)
