"""The rules of a world, apart from its map: its actions and its settings."""

import dataclasses
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import checks
from .legend import checked_legend

Move = tuple[int, int]  # (dx, dy), with y up


class Action(NamedTuple):
    name: str
    arrow: str
    move: Move


COMPASS = (
    Action("up", "↑", (0, 1)),
    Action("right", "→", (1, 0)),
    Action("down", "↓", (0, -1)),
    Action("left", "←", (-1, 0)),
    Action("up-right", "↗", (1, 1)),
    Action("down-right", "↘", (1, -1)),
    Action("down-left", "↙", (-1, -1)),
    Action("up-left", "↖", (-1, 1)),
    Action("stay", "○", (0, 0)),
)
ACTION_SETS = {2: (COMPASS[3], COMPASS[1]), 4: COMPASS[:4], 8: COMPASS[:8], 9: COMPASS}


def turned(move: Move) -> tuple[Move, Move, Move, Move]:
    """`move` as intended, turned left, turned right and reversed."""
    dx, dy = move
    return (dx, dy), (-dy, dx), (dy, -dx), (-dx, -dy)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Each field is also a keyword of `gym.make` and a key of a TOML world."""

    step_reward: float = -0.04
    slip: float | tuple[float, ...] = 0.2  # Sideways in all, or (left, right, back).
    gamma: float = 1.0
    reward_timing: Literal["state", "entry"] = "state"
    cliff_reward: float = -100.0
    bump_reward: float = 0.0
    wind: tuple[int, ...] | None = None
    actions: int = 4
    exploring_starts: bool = False
    legend: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    reward_noise: float = 0.0

    def __post_init__(self) -> None:
        if self.reward_timing not in ("state", "entry"):
            raise ValueError(
                f'reward_timing must be "state" or "entry", not {self.reward_timing!r}'
            )
        if checks.whole_number("actions", self.actions) not in ACTION_SETS:
            raise ValueError(f"actions must be 2, 4, 8 or 9, not {self.actions}")
        if not isinstance(self.exploring_starts, bool | np.bool_):
            raise TypeError(
                f"exploring_starts must be true or false, not {self.exploring_starts!r}"
            )
        if checks.number("reward_noise", self.reward_noise) < 0:
            raise ValueError(f"reward_noise must be at least 0, not {self.reward_noise}")
        vars(self).update(  # Plain Python values compare, print and save alike.
            step_reward=checks.number("step_reward", self.step_reward),
            slip=_checked_slip(self.slip),
            gamma=checks.fraction("gamma", self.gamma),
            cliff_reward=checks.number("cliff_reward", self.cliff_reward),
            bump_reward=checks.number("bump_reward", self.bump_reward),
            wind=_checked_wind(self.wind),
            reward_noise=float(self.reward_noise),
            actions=int(self.actions),
            exploring_starts=bool(self.exploring_starts),
            legend=checked_legend({} if self.legend is None else self.legend, vars(self)),
        )

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with `changes` made. A legend adds to the one that is there."""
        checks.refuse_unknown(changes, vars(self), "a world")
        changed = dataclasses.replace(self, **changes)
        ahead, *slips = changed.turn_chances
        if "slip" in changes and not ahead and min(slips) > 0 and max(slips) > 0.5:
            warnings.warn(
                f"with slip={_show(changed.slip)} no move goes as intended: the three chances are "
                "left, right and back. For 0.8 ahead and 0.1 to each side, write slip=0.2",
                stacklevel=3,
            )
        return dataclasses.replace(changed, legend={**self.legend, **changed.legend})

    def as_dict(self) -> dict[str, Any]:
        """The settings as keywords, without an absent wind, legend or noise."""
        optional = "wind", "legend", "reward_noise"
        return {
            name: v for name, v in dataclasses.asdict(self).items() if v or name not in optional
        }

    @property
    def turn_chances(self) -> tuple[float, float, float, float]:
        """The chances that a move goes ahead, to its left, to its right and backwards."""
        slip = self.slip
        left, right, back = slip if isinstance(slip, tuple) else (slip / 2, slip / 2, 0.0)
        ahead = 1 - (left + right + back)
        return ahead if ahead > checks.ROUNDING else 0.0, left, right, back

    def __str__(self) -> str:
        """The settings in force, on one line."""
        return ", ".join(f"{name}={_show(value)}" for name, value in self.as_dict().items())


def _show(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_show, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _checked_slip(slip: object) -> float | tuple[float, ...]:
    if not isinstance(slip, list | tuple | np.ndarray):
        return checks.fraction("slip", slip)
    chances = tuple(checks.fraction("each chance in slip", chance) for chance in slip)
    if len(chances) != 3 or sum(chances) > 1 + checks.ROUNDING:
        raise ValueError(
            "slip must be one chance, or three (left, right, back) that sum to at most 1, "
            f"not {list(chances)}"
        )
    return chances


def _checked_wind(wind: object) -> tuple[int, ...] | None:
    if wind is None:
        return None
    if isinstance(wind, str | Mapping) or not isinstance(wind, Iterable):
        raise TypeError(f"wind must be a list with a whole number for each column, not {wind!r}")
    return tuple(checks.whole_number("each push in wind", push) for push in wind)
