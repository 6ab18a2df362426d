"""How a control agent with default settings shares its steps with a scout."""

import math
from typing import Any

from ...parts.part import declare
from ...parts.schedules import Rate, StepDecay, checked_rate
from ...parts.scout import Scout
from ...parts.step import Step
from ...training.own_code import definer, is_users
from ...training.settings import Optional, Setting
from .estimating import EstimatingAgent

# Whoever gives one of these wants the algorithm as it is printed.
TEXTBOOK = (
    *("learning_rate", "exploration", "epsilon", "temperature", "bonus", "exploring_starts"),
    *("normalize", "batch_size", "reward_to_go", "baseline", "entropy_bonus", "kappa"),
)
PATIENCE = 0.997
NOTHING = 1e-3  # A reward counts as none up to this share of the largest.


class Scouting(Optional[Rate]):
    """The setting `scouting`, with a default that is 0 where states share features."""

    def __init__(self, default: Rate) -> None:
        super().__init__(default, unless=TEXTBOOK, shared=0.0)

    def checked(self, agent: Any, value: Any) -> Rate:
        return checked_rate(self.name, float(value) if isinstance(value, bool) else value, 1)


class ScoutingAgent(EstimatingAgent):
    """Has a `Scout` lead it to what it has seldom tried.

    Settings:
        scouting: the chance that the scout takes over, as an episode begins and after each 15
            steps of the agent's own; a number or a schedule. It is 0 if a step size or a way to
            explore is given.
    """

    stored = declare(scout="_scout")

    scouting = Scouting(StepDecay(1, 0.05, half_life=150_000))

    _is_impatient: bool

    def _toll(self, step: Step, target: float) -> float:
        """What to take off `target`, so that a step which pays nothing has a slight discount.

        With neither discount nor cost, waiting looks as good as going on, and noise decides.
        """
        if not self._is_impatient or step.terminated:
            return 0.0
        if abs(step.reward) <= NOTHING * self._tally.largest_reward and not math.isnan(target):
            return target * (1 - PATIENCE / self.gamma)
        return 0.0

    def _default(self, setting: Setting[Any]) -> Any:
        if isinstance(setting, Scouting) and self._goes_its_own_way():
            return 0.0
        if "scouted" in setting.defaults and self._wants_scout():
            usual, hidden = setting.defaults["scouted"], self._representation.hidden
            return setting.defaults.get("scouted_network", usual) if hidden else usual
        return super()._default(setting)

    def _goes_its_own_way(self) -> bool:
        """Whether a user's class says how to explore, or counts on whole episodes.

        One that reads the next action is promised that it will be taken.
        """
        cls = type(self)
        names = (name for name in ("act", "end_episode", *TEXTBOOK) if hasattr(cls, name))
        is_promised = "next_action" in cls.mentions().read
        return is_promised or any(is_users(definer(cls, name)) for name in names)

    def _wants_scout(self) -> bool:
        return bool(vars(self).get("scouting")) and self._means_ours("scouting")

    def _assemble(self) -> None:
        super()._assemble()
        self._fit_scout()

    def _refresh(self) -> None:
        super()._refresh()
        self._fit_scout()

    def _fit_scout(self) -> None:
        if not self._wants_scout():
            self._scout = None
        elif self._scout is None:
            self._refuse_box("scouting")
            self._scout = Scout(self._choices, self._tally)
        self._is_impatient = (
            self._wants_scout() and self.gamma > PATIENCE and not self.learned_offline
        )
