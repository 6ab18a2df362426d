"""What the n-step rules have in common (Sutton and Barto, chapter 7)."""

from ...parts.part import saved_to_resume
from ...parts.step import Step
from ...training.agent import Agent
from ...training.settings import OMITTED, Setting, whole_number


class NStepAgent(Agent):
    """Keeps the latest `n` steps in `recent`. A subclass adds `update_oldest`."""

    _saved = saved_to_resume("recent")

    n = Setting(4, whole_number(1), fixed=True, help="The steps whose rewards are in a target.")
    trace_decay = traces = OMITTED

    def setup(self) -> None:
        self.recent = self.new_buffer(self.n)

    def update(self, step: Step) -> None:
        self.recent.append(step)
        if self.recent.length == self.n:
            self.update_oldest()

    def end_episode(self, state: int, terminated: bool) -> None:
        while self.recent.length > 0:
            self.update_oldest()

    def update_oldest(self) -> None:
        """Take the oldest step out of `recent`, and move its estimate toward its return."""
        raise NotImplementedError
