"""The built-in problems, and the MDP that a name or a file gives."""

import inspect
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ..checks import refuse_unknown
from ..mdp.process import MDP
from ..specs import built_in_id
from .blackjack import blackjack
from .car_rental import car_rental
from .small import deep_sea, forest, gambler, maximization_bias, river_swim

MDPSource = MDP | str | PathLike[str] | Mapping[str, Any]

SETTINGS = ("gamma", "start", "reward_noise")  # Any MDP takes these.


class Problem(NamedTuple):
    name: str
    env_id: str
    description: str
    time_limit: int | None
    build: Callable[..., MDP]

    @property
    def parameters(self) -> dict[str, Any]:
        """Its own keywords, with their defaults."""
        return {name: p.default for name, p in inspect.signature(self.build).parameters.items()}


def _problem(build: Callable[..., MDP], time_limit: int | None) -> Problem:
    name, description = build.__name__.replace("_", "-"), (build.__doc__ or "").partition("\n")[0]
    return Problem(name, built_in_id(name), description, time_limit, build)


# Problems that always end soon have no limit. The endless ones are cut once γ has faded.
PROBLEMS = {
    problem.name: problem
    for problem in (
        _problem(gambler, 1000),
        _problem(car_rental, 100),
        _problem(blackjack, None),
        _problem(maximization_bias, None),
        _problem(forest, 100),
        _problem(river_swim, 200),
        _problem(deep_sea, None),
    )
}


def load_mdp(source: MDPSource, **settings: Any) -> MDP:
    """The MDP that a built-in name, a list of transitions or an `MDP` gives, with `settings`."""
    problem = PROBLEMS.get(source) if isinstance(source, str) else None
    own = problem.parameters if problem else {}
    refuse_unknown(settings, [*own, *SETTINGS], "this problem")
    changes = {name: value for name, value in settings.items() if name not in own}
    if problem:
        mdp = problem.build(**{name: settings[name] for name in own if name in settings})
    elif isinstance(source, MDP):
        mdp = source
    elif isinstance(source, Mapping) and "offsets" in source:  # From an EnvSpec's JSON.
        mdp = MDP(**source)
    elif not isinstance(source, str | PathLike):
        raise TypeError(f"TabularEnv needs an MDP, a path or a built-in name, not {source!r}")
    elif Path(source).exists():
        mdp = MDP.from_file(source)
    else:
        raise FileNotFoundError(
            f"there is no file {str(source)!r}, and the built-in problems are {', '.join(PROBLEMS)}"
        )
    return mdp.replace(**changes)
