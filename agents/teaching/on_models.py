"""Exercises on a known model: sweeps of value iteration, and a round of policy iteration."""

import math
import random
from collections.abc import Callable

import numpy as np

from gridworld_env import MDP
from gridworld_env.mdp.process import Transition

from ..planning import backup, evaluate_policy
from ..planning.arrays import Floats, Integers
from ..planning.textbook import improve
from .documents import Block, Heading, Table
from .problems import Draft, Problem, UnsuitableError, chance, number, term

MOST_STATES, MOST_OUTCOMES = 16, 200
MOST_UNKNOWNS = 3
BACKUP = "q(s, a) = the expected reward + γ × the expected V of the next state"


def value_iteration(problem: Problem, rng: random.Random) -> Draft:
    _refuse_large(problem)
    values = np.zeros(problem.mdp.n_states)
    for state in problem.outcomes:
        exit_reward = problem.all_outcomes(state)[0][2]
        values[state] = exit_reward if problem.is_exit(state) else problem.first_estimate(rng)
    question = [
        *problem.rules(),
        f"The discount is γ = {number(problem.gamma)}. Starting from the values below, make two "
        "sweeps of value iteration. A sweep uses only the values from before it. Give every "
        "value after each sweep.",
        _by_state(problem, {"V": values}),
    ]
    solution: list[Block] = [f"{BACKUP}, and the new V(s) is the largest q(s, a)."]
    columns, numbers = {}, []
    for sweep in 1, 2:
        q, improved = backup(problem.mdp, values, problem.gamma)
        solution += [Heading(f"Sweep {sweep}", 3), _backups(problem, values, q)]
        columns[f"V after sweep {sweep}"] = values = improved
        numbers += _entries(problem, q)
    solution += [Heading("Result", 3), _by_state(problem, columns)]
    first, second = columns.values()
    return Draft(question, solution, numbers, [not np.allclose(first, second)])


def policy_iteration(problem: Problem, rng: random.Random) -> Draft:
    _refuse_large(problem)
    policy = _policy_that_ends(problem, rng)
    values, given = _evaluated(problem, policy, rng)
    q, _ = backup(problem.mdp, values, problem.gamma)
    improved = improve(problem.mdp, q, policy)
    shown = [
        [problem.state(s), problem.action(s, policy[s])]
        + [number(values[s]) if s in given else "?"] * bool(given)
        for s in problem.outcomes
    ]
    task = (
        "Some of its values are given, rounded. Take those as exact, and solve for the others."
        if given
        else "First evaluate it exactly."
    )
    question = [
        *problem.rules(),
        f"The discount is γ = {number(problem.gamma)}. Make one round of policy iteration from "
        f"the policy below. {task} Then give the improved policy. Keep an action that ties for "
        "the best, and break any other tie by the order in which the actions are listed.",
        Table(["state", "action", *["V"] * bool(given)], shown, "ll" + "r" * bool(given)),
    ]

    def unknown(state: int) -> str:
        name = problem.state(state)
        return (
            term(values[state]) if state in given else f"V{name if problem.grid else f'({name})'}"
        )

    equations = [
        [problem.state(s), _sum(problem, actions[policy[s]], unknown), number(values[s])]
        for s, actions in problem.outcomes.items()
        if s not in given
    ]
    changes = {s: improved[s] != policy[s] for s in problem.outcomes if not problem.is_exit(s)}
    result = [
        [
            problem.state(state),
            number(values[state]),
            problem.action(state, improved[state]),
            "yes" if changes.get(state) else "",
        ]
        for state in problem.outcomes
    ]
    solution: list[Block] = [
        Heading("Evaluation", 3),
        "Each state has one equation, for the policy's action. They are solved together.",
        Table(["state", "V equals", "V"], equations, "llr"),
        Heading("Improvement", 3),
        f"{BACKUP}, and the new action is the one with the largest q(s, a).",
        _backups(problem, values, q),
        Heading("Result", 3),
        Table(["state", "V", "new action", "changed"], result, "lrll"),
    ]
    merits = any(changes.values()), not all(changes.values())
    return Draft(question, solution, _entries(problem, q), merits)


def _refuse_large(problem: Problem) -> None:
    states = len(problem.outcomes)
    outcomes = sum(len(problem.all_outcomes(state)) for state in problem.outcomes)
    if states > MOST_STATES or outcomes > MOST_OUTCOMES:
        raise UnsuitableError(
            f"its {states:,} states and {outcomes:,} outcomes are too many to plan by hand, where "
            f"the most are {MOST_STATES} and {MOST_OUTCOMES}. The kinds that give episodes take "
            "larger problems"
        )


def _policy_that_ends(problem: Problem, rng: random.Random) -> Integers:
    """A random policy, grown back from the ends so that its equations have one solution."""
    chosen: dict[int, int] = {}
    while len(chosen) < len(problem.outcomes):
        onward = {
            (state, action): sum(p for p, after, _, ended in listed if ended or after in chosen)
            for state, actions in problem.outcomes.items()
            for action, listed in actions.items()
            if state not in chosen
        }
        best = max(onward.values())
        if best == 0 and problem.gamma == 1:
            raise UnsuitableError(
                f"no episode from {problem.state(min(onward)[0])} ends, so at γ = 1 a policy's "
                "equations do not fix its values. Give a gamma below 1"
            )
        state, action = rng.choice([pair for pair, p in onward.items() if p >= best / 2])
        chosen[state] = action
        if best == 0:  # Where nothing ends, any action is as fit as another.
            rest = (s for s in problem.outcomes if s not in chosen)
            chosen |= {s: rng.choice(list(problem.outcomes[s])) for s in rest}
    policy = problem.mdp.available.argmax(axis=1)
    policy[list(chosen)] = list(chosen.values())
    return np.asarray(policy)


def _evaluated(problem: Problem, policy: Integers, rng: random.Random) -> tuple[Floats, set[int]]:
    """The policy's values, and the states whose values are given because the rest is enough work.

    The given values are rounded, and the others are exact for those rounded ones.
    """
    followed = {state: actions[policy[state]] for state, actions in problem.outcomes.items()}

    def solved(known: dict[int, float]) -> Floats:
        rows = {s: [(1.0, s, 0.0, True)] for s in range(problem.mdp.n_states)} | followed
        rows |= {s: [(1.0, s, value, True)] for s, value in known.items()}
        chain = MDP.from_table({state: {0: listed} for state, listed in rows.items()})
        return evaluate_policy(chain, np.zeros(len(rows), int), problem.gamma)

    exact, inner = solved({}), [state for state in followed if not problem.is_exit(state)]
    if len(inner) <= MOST_UNKNOWNS or all(len(listed) == 1 for listed in followed.values()):
        return exact, set()
    first = rng.choice(inner)
    others = [state for state in inner if state != first]
    near = [state for _, state, _, _ in followed[first] if state in others]
    others.remove(rng.choice(near or others))
    decimals = 1 - round(math.log10(problem.unit))
    return solved({state: round(exact[state], decimals) for state in others}), set(others)


def _by_state(problem: Problem, columns: dict[str, Floats]) -> Table:
    rows = [[problem.state(s), *(number(v[s]) for v in columns.values())] for s in problem.outcomes]
    return Table(["state", *columns], rows, "l" + "r" * len(columns))


def _entries(problem: Problem, q: Floats) -> list[float]:
    return [q[state, action] for state, actions in problem.outcomes.items() for action in actions]


def _backups(problem: Problem, values: Floats, q: Floats) -> Table:
    rows = [
        [
            problem.state(state),
            problem.action(state, action),
            _sum(problem, listed, lambda after: term(values[after])),
            number(q[state, action]),
            "best" * (len(actions) > 1 and number(q[state, action]) == number(q[state].max())),
        ]
        for state, actions in problem.outcomes.items()
        for action, listed in actions.items()
    ]
    return Table(["state", "action", "working", "q", ""], rows, "lllrl")


def _sum(problem: Problem, outcomes: list[Transition], value: Callable[[int], str]) -> str:
    """The Bellman backup of one action, written out."""
    outcomes = sorted(outcomes, key=lambda outcome: -outcome[0])
    rewards = {reward for _, _, reward, _ in outcomes}
    paid = " + ".join(f"{chance(p)} × {term(reward)}" for p, _, reward, _ in outcomes)
    paid = number(*rewards) if len(rewards) == 1 else paid
    ahead = [(p, value(after)) for p, after, _, ended in outcomes if not ended]
    if not ahead:
        return paid
    future = " + ".join(f"{chance(p)} × {text}" for p, text in ahead)
    return f"{paid} + {number(problem.gamma)} × " + (
        ahead[0][1] if len(outcomes) == 1 else f"({future})"
    )
