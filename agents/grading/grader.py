"""Whether a table is what a rule gives on the code's own transitions, and if not, why."""

import dataclasses
from typing import Any

import numpy as np

from gridworld_env import checks
from gridworld_env.sources import Source, discount

from ..catalog import AGENTS
from ..names import Names
from ..parts.schedules import VisitDecay
from ..parts.step import NO_ACTION
from ..planning.arrays import Floats
from ..policies import policy_probabilities
from ..recordings.reading import Episodes, names_for, read_log
from ..recordings.recorded import Recorded, RecordedVector
from ..recordings.steps import Recording
from ..training.settings import one_of, schedule, under
from ..value_tables import read_table, read_tables
from .diagnosis import Diagnosis, Rule
from .matching import Known, bounds
from .models import grade_model
from .report import Report
from .updates import EPSILON_GREEDY, MAX, MEAN, SOFTMAX
from .versions import NEXT_ACTION, ONE_OVER_N, Steps, Version

# For each agent that can be graded: its name in a sentence, its backup, and whether it learns q.
RULES = {
    "q-learning": ("Q-learning", MAX, True),
    "sarsa": ("SARSA", NEXT_ACTION, True),
    "expected-sarsa": ("Expected SARSA", EPSILON_GREEDY, True),
    "td": ("TD(0)", MAX, False),
    "monte-carlo": ("Monte Carlo control", None, True),
    "monte-carlo-prediction": ("Monte Carlo prediction", None, False),
    "model-based": ("the counted model", None, True),
}


def grade(
    log: Episodes,
    table: Any,
    rule: type | str = "q-learning",
    *,
    env: Source | None = None,
    learning_rate: Any = None,
    gamma: float | None = None,
    initial_value: Any = None,
    epsilon: Any = None,
    temperature: Any = None,
    policy: Any = None,
    visits: str | None = None,
) -> Report:
    """Replay the code's own steps through `rule`, and compare the result with the code's table.

    Args:
        log: the `Recorded` environment that the code ran in, or a log's file or frame.
        table: q, V or the model, as an array, a dict or a file; or a list, one for each episode.
        rule: the class of the agent that the code is meant to be, or its name.
        env: for a file or a frame, its world; by default 4x3.
        learning_rate: a number, "1/n", a schedule, or one number for each episode or step. If it
            is not given, any constant and 1/n pass.
        gamma: by default the world's, or 0.99.
        initial_value: a number or a table. If it is not given, it is inferred.
        epsilon, temperature, policy: what Expected SARSA's expectation is over. If none is given,
            any constant ε passes.
        visits: "first" or "every", for Monte Carlo; by default as in the class.
    """
    key, names = rule_named(rule), names_for(log, env)
    title, backup, learns_q = RULES[key]
    calls = log.calls if isinstance(log, RecordedVector) else None
    steps = Steps(_read(log, names, learns_q), names.n_actions if learns_q else 1, calls)
    gamma = discount(getattr(getattr(names.env.unwrapped, "mdp", None), "gamma", None), gamma)
    if key == "model-based":
        return grade_model(steps.log, table, names, gamma)

    known, defaults = _known(log, names, steps), AGENTS[key].declared_settings()
    given = {"learning_rate": learning_rate, "initial": initial_value}
    usual_rate = under("table", defaults["learning_rate"].default)
    rate = usual_rate if learning_rate is None else learning_rate
    version = Version(gamma, _amount("learning_rate", rate, steps, 1), backup)
    if initial_value is not None:
        version = version.but(initial=_initial(initial_value, names, steps.width))
    if backup is None:
        chosen = defaults["visits"].default if visits is None else visits
        version = version.but(visits=one_of("every", "first")(chosen, "visits"))
    elif visits is not None:
        raise ValueError(f"visits is a setting of Monte Carlo methods, not of {title}")
    if backup == EPSILON_GREEDY:
        if policy is not None:
            known = known._replace(weights=policy_probabilities(policy, names), must_mask=True)
            version = version.but(backup=MEAN)
        elif temperature is not None:
            version = version.but(backup=SOFTMAX, spread=_amount("temperature", temperature, steps))
        else:
            given["spread"] = epsilon
            spread = _amount("epsilon", 0.1 if epsilon is None else epsilon, steps, 1)
            version = version.but(spread=spread)
    unknown = frozenset(name for name, value in given.items() if value is None)
    asked = Rule(title, version, unknown, known, names)
    if isinstance(tables := read_tables(table, names, steps.width), list):
        return _grade_each(asked, steps, tables)
    report = Diagnosis(asked, steps, tables).report
    if report or report.mistakes:
        return report
    advice = " Give a copy of the table after each episode to find where it first differs."
    return dataclasses.replace(report, diagnosis=report.diagnosis + advice)


def rule_named(rule: type | str) -> str:
    """The name of a rule that can be graded."""
    for name in RULES:
        if rule in (name, AGENTS[name], AGENTS[name].__name__):
            return name
    raise ValueError(f"grade knows the rules {', '.join(RULES)}, and not {rule!r}")


def _grade_each(rule: Rule, steps: Steps, tables: list[Floats]) -> Report:
    """Grades a table for each episode, as far as the first that fails."""
    stops = np.sort(steps.time[steps.last]) + 1
    finished = int((steps.terminated | steps.truncated).sum())
    if len(tables) == len(stops) + 1:  # The first is from before any learning.
        version = rule.version.but(initial=np.nan_to_num(tables[0], neginf=-np.inf))
        rule = rule._replace(version=version, unknown=rule.unknown - {"initial"})
        tables = tables[1:]
    if len(tables) not in (len(stops), max(finished, len(stops) - 1)):
        raise ValueError(f"there are {len(tables):,} tables for {len(stops):,} episodes")
    stops = stops[: len(tables)]

    def diagnose(episode: int) -> Diagnosis:
        kept = steps.time < stops[episode]
        so_far = steps.log[kept]
        so_far = so_far.but(last=so_far.last | ~np.r_[kept[1:], False][kept])
        return Diagnosis(rule, Steps(so_far, steps.width, steps.calls), tables[episode])

    # Tables that the last one's version does not give are looked at one by one.
    whole = diagnose(len(tables) - 1)
    matcher, version = whole.matcher, whole.version
    runs = zip(*(matcher.tables(bound, stops) for bound in bounds(version)), strict=True)
    for episode, results in enumerate(runs):
        if np.abs(matcher.outside(tables[episode], results)).max() <= matcher.tolerance:
            continue
        if not (report := diagnose(episode).report):
            if len(whole.report.mistakes) == 1 and whole.report.mistakes[0] in report.mistakes:
                report = whole.report  # All of the data tells more mistakes apart.
            found = f"Episode {episode + 1:,} is the first that differs. {report.diagnosis}"
            if len(tables) > 1 and np.array_equal(tables[0], tables[-1], equal_nan=True):
                found += " All the tables are equal: keep a copy after each episode, as q.copy()."
            return dataclasses.replace(report, diagnosis=found, episode=episode + 1)
    return whole.report if whole.report else dataclasses.replace(whole.report, episode=len(tables))


def _read(log: Episodes, names: Names, needs_actions: bool) -> Recording:
    if isinstance(log, Recorded) and not log.steps:
        raise ValueError("no step was recorded: the code must use the environment that it is given")
    steps = Recording.joined(read_log(log, names))
    if needs_actions:
        unknown = (steps.actions == NO_ACTION) & ~steps.exit_steps
        steps.refuse(unknown, lambda _: "the action is missing, and this rule needs it")
    return steps


def _known(log: Episodes, names: Names, steps: Steps) -> Known:
    allowed, ends = np.ones((names.n_states, steps.width), bool), np.zeros(names.n_states, bool)
    ends[steps.next_states[steps.terminated]] = True
    ends[steps.states[~steps.log.exit_steps]] = False
    if isinstance(log, Recorded) and steps.width > 1:
        for observation, mask in log.action_masks_seen.items():
            allowed[names.observations.encode(observation)] = mask
    must_mask = False
    if (names.mdp or names.grid) and (mdp := names.table):
        origins = np.arange(mdp.n_states).repeat(np.diff(mdp.offsets[:: mdp.n_actions]))
        ends[mdp.next_states[mdp.terminated & (mdp.next_states != origins)]] = True
        if mdp.restricted and steps.width > 1:
            allowed = mdp.available
            must_mask = bool(allowed[steps.states, steps.actions].all())
    return Known(allowed.astype(float), must_mask, ends)


def _amount(name: str, given: Any, steps: Steps, most: float = np.inf) -> Any:
    if isinstance(given, str) or (not np.ndim(given) and given == VisitDecay(1, 0, 1)):
        if isinstance(given, str) and given.replace(" ", "").lower() != ONE_OVER_N:
            raise ValueError(f'{name} must be a number, "1/n" or a schedule, not {given!r}')
        return ONE_OVER_N
    if not np.ndim(given):
        return schedule(most)(given, name)
    amounts, episodes = np.array(given, float), int(steps.last.sum())
    if amounts.shape not in ((len(steps),), (episodes,)) or not (amounts >= 0).all():
        raise ValueError(
            f"{name} must have a number from 0 for each of the {episodes:,} episodes or of the "
            f"{len(steps):,} steps, not the shape {amounts.shape}"
        )
    return amounts


def _initial(given: Any, names: Names, width: int) -> Any:
    if isinstance(given, int | float | np.number):
        return checks.number("initial_value", given)
    return read_table(given, names, width)
