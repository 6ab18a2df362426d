"""Exercises on given episodes: direct estimation, a counted model, TD, Q-learning and SARSA."""

import itertools
import math
import random
from typing import Any

from ..learners.model_based import ModelBased
from ..learners.monte_carlo import MonteCarloPrediction
from ..learners.q_learning import QLearning
from ..learners.sarsa import Sarsa
from ..learners.td import TDPrediction
from ..parts.step import Step
from .documents import Block, Heading, Table
from .problems import Draft, Problem, UnsuitableError, number, term
from .showing import counted_outcomes, returns_by_state, show

Episode = list[Step]

NEAR, LONGEST = 3, 6  # The steps from an episode's start to an end: at best, and at most.
HEADING_OUT = 0.7  # The chance of the action that leads toward an end, if it is not left to luck.
TRIES = 200
MOST_ACTIONS = 9
TARGETS = {
    TDPrediction: "r + γ × V(s')",
    QLearning: "r + γ × the largest q(s', a)",
    Sarsa: "r + γ × q(s', a'), where a' is the action that is taken next",
}


def direct_estimation(problem: Problem, rng: random.Random) -> Draft:
    episodes = _episodes(problem, rng, 3)
    if not all(episode[-1].terminated for episode in episodes):
        raise UnsuitableError(f"it needs whole episodes, and these seldom end in {LONGEST} steps")
    every, first = (
        MonteCarloPrediction(problem.mdp, policy="random", gamma=problem.gamma, visits=visits)
        for visits in ("every", "first")
    )
    changes = [show(every, episode) for episode in episodes]
    all_returns = returns_by_state(itertools.chain(*changes))
    first_returns = returns_by_state(show(first, itertools.chain(*episodes)))
    question = [
        *_given(problem, episodes),
        f"The discount is γ = {number(problem.gamma)}. Estimate V for each state that was acted "
        "in, as the mean of the returns that followed it. Do so once counting every visit, and "
        "once counting only the first visit in each episode.",
    ]
    returns = []
    for n, made in enumerate(changes, 1):
        for t, (step, _, total, _) in enumerate(made):
            working = _ahead(problem, step, 0.0 if step.terminated else made[t + 1].target)
            returns.append([str(n), str(t + 1), problem.state(step.state), working, number(total)])
    means = [
        [
            problem.state(state),
            *(_mean(all_returns[state]), number(every.values[state])),
            *(_mean(first_returns[state]), number(first.values[state])),
        ]
        for state in all_returns
    ]
    solution: list[Block] = [
        "Work back from the end of each episode: a step's return is its reward + γ × the next "
        "step's return.",
        Table(["episode", "step", "state", "working", "return"], returns, "rrllr"),
        Heading("Result", 3),
        Table(
            ["state", "all returns", "every visit", "first returns", "first visit"], means, "llrlr"
        ),
    ]
    numbers = [*every.values, *first.values, *itertools.chain(*all_returns.values())]
    merits = bool((every.values != first.values).any()), *_variety(episodes)
    return Draft(question, solution, numbers, merits)


def counted_model(problem: Problem, rng: random.Random) -> Draft:
    episodes = _episodes(problem, rng, 4)
    agent = ModelBased(problem.mdp, policy="random", gamma=problem.gamma)
    show(agent, itertools.chain(*episodes))
    seen = counted_outcomes(agent)
    question = [
        *_given(problem, episodes),
        "Estimate the model by counting. For each action that was tried in a state, give the "
        "chance of each outcome that was seen, and that outcome's mean reward.",
    ]
    rows = [
        [
            problem.state(o["state"]),
            problem.action(o["state"], o["action"]),
            problem.arrival(o["state"], o["next_state"], o["terminated"]),
            *(f"{o['count']} / {o['tries']}", number(o["probability"]), number(o["reward"])),
        ]
        for o in seen
    ]
    solution: list[Block] = [
        "An outcome's chance is the number of times that it followed the action in that state, "
        "over the number of times that the action was tried there.",
        Heading("Result", 3),
        Table(["state", "action", "leads to", "working", "chance", "reward"], rows, "lllrrr"),
    ]
    chances = [outcome["probability"] for outcome in seen]
    merits = min(chances) < 1, any(p not in (0.5, 1) for p in chances), *_variety(episodes)
    return Draft(question, solution, [*chances, *(o["reward"] for o in seen)], merits)


def updates(rule: Any, problem: Problem, rng: random.Random) -> Draft:
    """For TD, whose table is taken to have one action, and for Q-learning and SARSA."""
    mdp, by_state = problem.mdp, rule is TDPrediction
    if not by_state and mdp.n_actions > MOST_ACTIONS:
        raise UnsuitableError(
            f"its {mdp.n_actions} actions are too many for a table of q, where the most is "
            f"{MOST_ACTIONS}"
        )
    episodes, step_size = _episodes(problem, rng, 2), rng.choice([0.1, 0.2, 0.25, 0.5, 0.5])
    steps = list(itertools.chain(*episodes))
    met = {step.state for step in steps} | {s.next_state for s in steps if not s.terminated}
    pairs = [(s, a) for s in sorted(met) for a in ([0] if by_state else problem.outcomes[s])]
    settings = {"policy": "random"} if by_state else {}
    agent = rule(mdp, gamma=problem.gamma, learning_rate=step_size, **settings)
    table = agent.values[:, None] if by_state else agent.q  # The agent's own, not a copy.
    first = table.copy()
    for state, action in pairs:
        if problem.is_exit(state):
            first[state, 1:] = -math.inf  # An exit has one action.
        else:
            first[state, action] = problem.first_estimate(rng)
    setattr(agent, "values" if by_state else "q", first[:, 0] if by_state else first)
    name = "V" if by_state else "q"
    question = [
        *_given(problem, episodes),
        f"The discount is γ = {number(problem.gamma)} and the step size is α = "
        f"{number(step_size)}. Start from the {name} below, and make one update for each step, "
        f"in order. Give {name} after the last.",
        _estimates(problem, table, pairs, by_state),
    ]
    rows, numbers = [], []
    differs = False  # Whether Q-learning and SARSA would.
    for step in steps:
        ahead = table[step.next_state]
        later = ahead[step.next_action] if rule is Sarsa else ahead.max()
        differs |= not (by_state or step.terminated) and ahead[step.next_action] < ahead.max()
        ((_, old, target, new),) = show(agent, [step])
        moved = f"{number(old)} + {number(step_size)} × ({number(target)} − {term(old)})"
        pair = [problem.state(step.state), problem.action(step.state, step.action)]
        working = _ahead(problem, step, later)
        rows.append(
            [*(pair[:1] if by_state else pair), working, number(target), moved, number(new)]
        )
        numbers += [target, new]
    headings = ["state", *["action"] * (not by_state), "working", "target", "update", f"new {name}"]
    solution: list[Block] = [
        f"The target is {TARGETS[rule]}. In a step that ends the episode it is r alone. The new "
        "estimate is the old one + α × (the target − the old one).",
        Table(headings, rows, "l" * (len(headings) - 3) + "rlr"),
        Heading("Result", 3),
        _estimates(problem, table, pairs, by_state),
    ]
    updated = {(step.state, 0 if by_state else step.action) for step in steps}
    return Draft(question, solution, numbers, [by_state or differs, len(updated) < len(steps)])


def _variety(episodes: list[Episode]) -> tuple[bool, bool]:
    """Whether no two episodes take the same way, and whether they end differently."""
    ways = {tuple(step.next_state for step in episode) for episode in episodes}
    return len(ways) == len(episodes), len({way[-1] for way in ways}) > 1


def _episodes(problem: Problem, rng: random.Random, count: int) -> list[Episode]:
    """Short episodes from one start, so that they overlap. They end unless that is rare."""
    inner = [state for state in problem.outcomes if not problem.is_exit(state)]
    near = {s: problem.distances[s] for s in inner if problem.distances.get(s, math.inf) <= NEAR}
    farthest = max(near.values(), default=0)
    start = rng.choice([state for state in near if near[state] == farthest] or inner)

    def episode() -> Episode:
        for _ in range(TRIES if near else 1):
            if (steps := _walk(problem, rng, start))[-1].terminated:
                return steps
        return [*steps[: NEAR + 1], steps[NEAR + 1]._replace(truncated=True)]

    return [episode() for _ in range(count)]


def _walk(problem: Problem, rng: random.Random, state: int) -> Episode:
    """Up to `LONGEST` steps, drawn from the problem's own chances."""

    def choose(state: int) -> int:
        def steps_left(action: int) -> float:
            listed, far = problem.outcomes[state][action], len(problem.outcomes)
            return sum(p * problem.distances.get(s, far) for p, s, _, ended in listed if not ended)

        actions = list(problem.outcomes[state])
        rng.shuffle(actions)
        heads_out = state in problem.distances and rng.random() < HEADING_OUT
        return min(actions, key=steps_left) if heads_out else actions[0]

    mdp, steps, action = problem.mdp, [], choose(state)
    for _ in range(LONGEST):
        listed = problem.outcomes[state][action]
        (index,) = rng.choices(range(len(listed)), [outcome[0] for outcome in listed])
        _, next_state, reward, terminated = listed[index]
        if mdp.reward_noise is not None and (
            spread := mdp.reward_noise[mdp.offsets[state * mdp.n_actions + action] + index]
        ):
            reward += round(rng.gauss(0, spread), 1 - math.floor(math.log10(spread)))
        next_action = 0 if terminated else choose(next_state)
        steps.append(Step(state, action, reward, next_state, terminated, False, next_action))
        if terminated:
            break
        state, action = next_state, next_action
    return steps


def _given(problem: Problem, episodes: list[Episode]) -> list[Block]:
    rows = []
    for n, episode in enumerate(episodes, 1):
        for s, a, reward, next_state, terminated, *_ in episode:
            reached = problem.arrival(s, next_state, terminated)
            rows.append([str(n), problem.state(s), problem.action(s, a), number(reward), reached])
        if (last := episode[-1]).truncated:
            state, action = last.next_state, last.next_action
            rows.append([str(n), problem.state(state), problem.action(state, action), "", ""])
    about = f"An agent took these steps, in {len(episodes)} episodes."
    if any(episode[-1].truncated for episode in episodes):
        about += (
            " A row with no reward is not a step: it gives the action that the agent was about to "
            "take when the record stopped, though the episode had not ended."
        )
    headings = ["episode", "state", "action", "reward", "leads to"]
    return [*problem.picture(), about, Table(headings, rows, "rllrl")]


def _estimates(problem: Problem, table: Any, pairs: list[tuple[int, int]], by_state: bool) -> Table:
    """V or q for these pairs, with a row for each state and a column for each action."""
    columns = {(s, a): "V" if by_state else problem.action(s, a) for s, a in pairs}
    in_order = sorted(pairs, key=lambda pair: (problem.is_exit(pair[0]), pair[1]))
    headings = list(dict.fromkeys(map(columns.__getitem__, in_order)))
    entries = {(s, heading): number(table[s, a]) for (s, a), heading in columns.items()}
    rows = [
        [problem.state(state), *(entries.get((state, heading), "") for heading in headings)]
        for state in dict(pairs)
    ]
    return Table(["state", *headings], rows, "l" + "r" * len(headings))


def _ahead(problem: Problem, step: Step, later: float) -> str:
    """r + γ × later, written out."""
    if step.terminated:
        return number(step.reward)
    return f"{number(step.reward)} + {number(problem.gamma)} × {term(later)}"


def _mean(numbers: list[float]) -> str:
    total = " + ".join([number(numbers[0]), *map(term, numbers[1:])])
    return f"({total}) / {len(numbers)}" if len(numbers) > 1 else total
