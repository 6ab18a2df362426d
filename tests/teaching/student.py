"""Does an exercise from its printed question, in fractions, with nothing of the project's."""

import re
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import groupby

from markdown_it import MarkdownIt

MOVES = {"up": (0, 1), "right": (1, 0), "down": (0, -1), "left": (-1, 0)}
NUMBER = r"(−?\d+(?:[./]\d+)?)"


def read(markdown):
    """The prose, and each table as a list of rows by heading, as a Markdown viewer shows them."""
    prose, tables, table = [], [], None
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        if token.type == "table_open":
            table = []
        elif token.type == "tr_open":
            table.append([])
        elif token.type == "inline":
            assert {child.type for child in token.children} <= {"text"}, token.content
            (prose if table is None else table[-1]).append(
                "".join(child.content for child in token.children)
            )
        elif token.type == "table_close":
            tables.append([dict(zip(table[0], row, strict=True)) for row in table[1:]])
            table = None
    return " ".join(prose), tables


def exact(text):
    return Fraction(text.replace("−", "-"))


def found(pattern, prose):
    match = re.search(pattern + NUMBER, prose)
    return match and exact(match[1])


def arrival(row):
    """The next state, or None at the end."""
    return None if re.search(r"(^|, )end$", row["leads to"]) else row["leads to"]


def model_of(prose, tables):
    """model[state][action] is a list of (chance, reward, next state)."""
    model = defaultdict(lambda: defaultdict(list))
    if listed := next((table for table in tables if "chance" in table[0]), None):
        for row in listed:
            outcome = exact(row["chance"]), exact(row["reward"]), arrival(row)
            model[row["state"]][row["action"]].append(outcome)
        return model
    cells = {
        (int(x[4:]), int(row[""][4:])): text
        for row in tables[0]
        for x, text in row.items()
        if x and text != "wall"
    }
    pay, aside = found("Each move pays ", prose), found("angle with chance ", prose) or 0
    ahead = 1 if "always goes as intended" in prose else found("intended with chance ", prose)
    actions = re.split(", | and ", re.search(r"actions are (.*?)\.", prose)[1])
    ends_on_arrival = "unless it arrives" in prose
    for (x, y), text in cells.items():
        if text and not ends_on_arrival:
            model[str((x, y))]["exit"] = [(1, exact(text), None)]
        for action in [] if text else actions:
            dx, dy = MOVES[action]
            for chance, (mx, my) in (ahead, (dx, dy)), (aside, (dy, dx)), (aside, (-dy, -dx)):
                there = (x + mx, y + my) if (x + mx, y + my) in cells else (x, y)
                ends = ends_on_arrival and cells[there]
                outcome = (exact(ends), None) if ends else (pay, str(there))
                model[str((x, y))][action].append((chance, *outcome))
    return model


def q_of(actions, values, gamma):
    return {
        action: sum(p * (r + (gamma * values[s] if s else 0)) for p, r, s in outcomes)
        for action, outcomes in actions.items()
    }


def value_iteration(prose, tables, gamma):
    model, sweeps = model_of(prose, tables), [{r["state"]: exact(r["V"]) for r in tables[-1]}]
    for _ in range(2):
        sweeps.append({s: max(q_of(model[s], sweeps[-1], gamma).values()) for s in sweeps[0]})
    return {(s,): {f"V after sweep {n}": sweeps[n][s] for n in (1, 2)} for s in model}


def policy_iteration(prose, tables, gamma):
    model, policy = model_of(prose, tables), {row["state"]: row["action"] for row in tables[-1]}
    equations = {}
    for row in tables[-1]:
        equation = equations[row["state"]] = defaultdict(Fraction, {row["state"]: Fraction(1)})
        if row.get("V", "?") != "?":
            equation["="] = exact(row["V"])
            continue
        for chance, reward, after in model[row["state"]][row["action"]]:
            equation["="] += chance * reward
            equation[after] -= gamma * chance if after else 0
    for state, pivot in equations.items():  # Gauss and Jordan's elimination.
        for other in equations.values():
            if other is not pivot and (factor := other[state] / pivot[state]):
                for name in list(pivot):
                    other[name] -= factor * pivot[name]
    values = {state: equation["="] / equation[state] for state, equation in equations.items()}
    result = {}
    for state, kept in policy.items():
        q = q_of(model[state], values, gamma)
        action = kept if q[kept] == max(q.values()) else max(q, key=q.get)
        result[state,] = {"V": values[state], "new action": action}
    return result


def episodes_in(tables):
    rows = next(table for table in tables if "episode" in table[0])
    return [list(steps) for _, steps in groupby(rows, lambda row: row["episode"])]


def direct_estimation(prose, tables, gamma):
    every, first = defaultdict(list), defaultdict(list)
    for steps in episodes_in(tables):
        states = [step["state"] for step in steps]
        for t, state in enumerate(states):
            every[state].append(sum(gamma**k * exact(s["reward"]) for k, s in enumerate(steps[t:])))
            first[state] += [every[state][-1]] * (states.index(state) == t)
    return {
        (s,): {"every visit": sum(every[s]) / len(every[s]), "first visit": sum(g) / len(g)}
        for s, g in first.items()
    }


def counted_model(prose, tables, gamma):
    tries, paid = Counter(), defaultdict(list)
    for step in (step for steps in episodes_in(tables) for step in steps if step["reward"]):
        tries[step["state"], step["action"]] += 1
        paid[step["state"], step["action"], step["leads to"]].append(exact(step["reward"]))
    return {
        key: {"chance": Fraction(len(seen), tries[key[:2]]), "reward": sum(seen) / len(seen)}
        for key, seen in paid.items()
    }


def updates(rule):
    def solve(prose, tables, gamma):
        alpha = found("α = ", prose)
        q = {
            row["state"]: {a: exact(x) for a, x in row.items() if x and a != "state"}
            for row in tables[-1]
        }
        for steps in episodes_in(tables):
            for step, then in zip(steps, [*steps[1:], None], strict=True):
                if step["reward"]:
                    later = rule(q[arrival(step)], then["action"]) if arrival(step) else 0
                    row = q[step["state"]]
                    key = "V" if "V" in row else step["action"]
                    row[key] += alpha * (exact(step["reward"]) + gamma * later - row[key])
        return {(state,): row for state, row in q.items()}

    return solve


METHODS = {
    "Value iteration": value_iteration,
    "Policy iteration": policy_iteration,
    "Direct estimation": direct_estimation,
    "A counted model": counted_model,
    "TD learning": updates(lambda row, action: row["V"]),
    "Q-learning": updates(lambda row, action: max(row.values())),
    "SARSA": updates(lambda row, action: row[action]),
}


def solve(question, method=None):
    """The entries of the result, by the first cells of their row and then by heading."""
    prose, tables = read(question)
    return METHODS[method or prose.partition(":")[0]](prose, tables, found("γ = ", prose))
