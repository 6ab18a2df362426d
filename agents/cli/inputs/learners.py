"""The flags that choose an agent and its settings."""

from typing import Annotated, Any

from ...catalog import AGENTS
from ...learners.bases.prediction import PredictionAgent
from ...training.agent import Agent
from ...training.settings import one_of
from ..outputs import terminal
from .flags import switch, text
from .task import POLICY_HELP, Task
from .values import merged, read_pairs, read_value

PANEL = "Agent"
TUNED = "Tuned: these settings are not the book's. For the book's, leave out --tuned."
NAMES = ", ".join(AGENTS)
# The world flags that only decide what happens, and so mean nothing once it has been recorded.
DYNAMICS = (
    "step_reward",
    "slip",
    "cliff_reward",
    "bump_reward",
    "reward_noise",
    "wind",
    "exploring_starts",
    "max_episode_steps",
)


def _flag(description: str, metavar: str, *names: str) -> Any:
    return text(description, metavar, *names, panel=PANEL)


Tuned = Annotated[
    bool, switch("Use ga.tuned: settings that converge more often than the book's.", "--tuned")
]


def read_settings(
    learning_rate: Annotated[
        str | None, _flag("The step size: a number, or as 'Linear(0.5, 0, 10000)'.", "X")
    ] = None,
    epsilon: Annotated[str | None, _flag("The chance of a random action.", "X")] = None,
    visits: Annotated[str | None, _flag("For Monte Carlo: every or first.", "WHICH")] = None,
    policy: Annotated[str | None, _flag(f"The policy to follow: {POLICY_HELP}.", "POLICY")] = None,
    engine: Annotated[str | None, _flag("auto, compiled or gymnasium.", "NAME")] = None,
    others: Annotated[
        list[str] | None, _flag("Any other setting, as planning_steps=5.", "K=V", "--set")
    ] = None,
) -> dict[str, str]:
    """The text of each agent setting that was given."""
    named = {"learning_rate": learning_rate, "epsilon": epsilon, "visits": visits}
    named |= {"policy": policy, "engine": engine}
    given = {name: value for name, value in named.items() if value is not None}
    return merged("--set", read_pairs("--set", others), given)


def agent_class(name: str) -> type[Agent]:
    """The agent with this name, however it is capitalised or hyphenated, or this class name."""
    for known, cls in AGENTS.items():
        if _letters(name) in (_letters(known), _letters(cls.__name__)):
            return cls
    return AGENTS[one_of(*AGENTS)(name, "--agent")]


def keywords(typed: dict[str, str], task: Task) -> dict[str, Any]:
    """The settings as an agent takes them."""
    if clash := typed.keys() & {"seed", "gamma", "env", "trace"}:
        raise ValueError(f"--set cannot give {min(clash)}: it has an argument of its own")
    return {
        name: task.policy(value) if name in policies(typed) else read_value(value)
        for name, value in typed.items()
    }


def with_default_policy(cls: Any, typed: dict[str, str]) -> dict[str, str]:
    """An agent that must have a policy evaluates the optimal one, unless it is given another."""
    is_predictor = isinstance(cls, type) and issubclass(cls, PredictionAgent)
    must = is_predictor and "policy" in cls.declared_settings()
    return {"policy": "optimal", **typed} if must else typed


def policies(typed: dict[str, str]) -> dict[str, str]:
    """The settings that are policies, each of which may name a file."""
    return {name: value for name, value in typed.items() if name in ("policy", "behavior")}


def warn_of_unused_exploring(settings: dict[str, str]) -> None:
    """For a command in which the agent only watches."""
    for name in settings.keys() & {"epsilon", "temperature", "exploration"}:
        terminal.warn(
            f"the agent chooses no actions here, so {name} matters only to a rule that averages "
            "over its own choices, as Expected SARSA does"
        )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
