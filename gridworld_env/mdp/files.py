"""A CSV list of transitions, and how it is told from a map, a log and other kinds of file."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from .. import delimited
from ..columns import places, role
from ..delimited import LogFileError, Table, find_header, invalid, read_flag, read_number
from .names import lookalikes, parse, read_name

HEADER = "state,action,next_state,probability,reward"
USED = [*HEADER.split(","), "terminated", "reward_noise", "cost"]
HEAD_BYTES = 65_536
ROUNDED = re.compile(r"0?[.,](\d{2,})")
LOG_HEADING = re.compile(r"\W*(ep(isode)?([\W_]*(id|no|number))?|truncated|timestep)\W*", re.I)
EPISODE = re.compile(r"\(\s*\d+\s*,\s*\d+\s*\).*(→|->|\(\s*\d+\s*,\s*\d+\s*\))")
# What is not read: a pattern for the file's suffix, a line break, and the start of its text.
OTHER_KINDS = {
    r"\.pomdpx?\n|(?=.*^ *observations *:)(?=.*^ *states *:)": (
        "a POMDP, whose states are hidden; only problems that show their state are solved"
    ),
    r"(?=.*^ *actions *:)(?=.*^ *states *:)": (
        f"an MDP in Cassandra's format, which is not read; list it as CSV: {HEADER}"
    ),
    r"\.(tra|drn|prism|nm|jani)\n|[^\n]*\n\s*(mdp|dtmc|ctmc)\n": (
        f"a model checker's file, which is not read; list its transitions as CSV: {HEADER}"
    ),
    r"\.(xlsx?|ods|numbers)\n": "a workbook; save its sheet as CSV UTF-8",
    r"\.(np[yz]|mat)\n": (
        "a file of arrays or a saved agent; load arrays, and pass them to MDP.from_arrays"
    ),
    r"\.json\n": "JSON; load it, and pass it to MDP.from_table or MDP.from_arrays",
    r"\.(py|ipynb|jl|r|m)\n": "a program; run it, and pass what it builds",
    r"\.(png|jpe?g|gif|pdf)\n": "a picture; draw the map in text",
}


def head(path: Path) -> str:
    """Enough of a file to tell its kind."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(HEAD_BYTES)


def lists_transitions(path: Path) -> bool:
    """Whether the file is a list of transitions. Raises if it is plainly not that, nor a map."""
    suffix = path.suffix.lower()
    if suffix == ".toml" or not path.is_file():  # A pipe can be read only once.
        return False
    text = head(path)
    for pattern, kind in OTHER_KINDS.items():
        if re.match(pattern, f"{suffix}\n{text}", re.MULTILINE | re.DOTALL):
            raise ValueError(f"this is {kind}")
    if header := find_header(text):
        is_log = any(map(LOG_HEADING.fullmatch, header.headings))
        if "probability" in _roles(header.headings) and not is_log:
            return True
    elif not EPISODE.search(text) or suffix == ".csv":
        return False
    raise LogFileError(
        "this is a log of steps, not a map or a list of transitions with their probability; "
        "estimate_mdp counts an MDP from it, and replay learns from it"
    )


def read_transitions(path: Path) -> dict[str, Any]:
    """The arguments of `MDP.from_columns`."""
    lists_transitions(path)
    if not (header := find_header(text := delimited.read_text(path))):
        raise ValueError(f"a list of transitions needs a header that names its columns: {HEADER}")
    table = Table(text, header)
    if not table.rows:
        raise ValueError("there are no transitions, only the names of the columns")
    found = _places(table)

    def read(name: str, reader: Callable[[str, str], Any], absent: object = None) -> list[Any]:
        if name not in found:
            return [absent] * len(table.rows)
        return table.read(found[name], reader, name.replace("_", " "))

    def read_amount(text: str, what: str) -> float:
        is_infinite = delimited.INFINITE.fullmatch(text)  # A reward of -inf forbids its action.
        return float(text) if is_infinite else read_number(text, what, header.delimiter)

    states, actions = read("state", read_name), read("action", read_name, 0)
    ends = read("terminated", lambda text, what: read_flag(text or "false", what), False)
    next_states = read("next_state", lambda text, _: parse(text) if text else None)
    for row in (row for row, state in enumerate(next_states) if state is None):
        if not ends[row]:
            raise ValueError(f"line {table.lines[row]}: the next state is missing")
        next_states[row] = states[row]
    pairs = list(zip(states, actions, strict=True))
    _refuse_misspelt(pairs, next_states, table.lines)
    rewards = read("reward", read_amount)
    if "cost" in found:
        rewards = [0 - cost for cost in read("cost", read_amount)]
    probabilities = read("probability", _read_probability)
    _undo_rounding(probabilities, table.column(found["probability"]), pairs)
    return {
        "states": states,
        "actions": actions,
        "next_states": next_states,
        "probabilities": probabilities,
        "rewards": rewards,
        "terminated": ends,
        "reward_noise": read("reward_noise", lambda text, what: read_number(text or "0", what), 0),
    }


def _roles(headings: list[str]) -> list[str | None]:
    """The role of each column, given those beside it."""
    words = [heading.casefold() for heading in headings]
    roles = [role(re.sub(r"(?i)^chances?\W*$", "p", heading)) for heading in headings]
    if "next_state" not in roles and "end" in words:  # start, action, end
        roles[words.index("end")] = "next_state"
    pair = [i for i, name in enumerate(roles) if name in ("state", "next_state")]
    if len(pair) == 2 and roles[pair[0]] == roles[pair[1]]:  # s1, action, s2
        roles[pair[0]], roles[pair[1]] = "state", "next_state"
    return roles


def _places(table: Table) -> dict[str, int]:
    headings = table.header.headings
    found = places(headings, _roles(headings), USED)
    if "cost" in found and "reward" in found:
        raise ValueError("there are both a reward and a cost; put their difference in one column")
    others = {h: table.column(i) for i, h in enumerate(headings) if h and i not in found.values()}
    optional = {"reward"} if "cost" in found else set()
    if not any(map(any, others.values())):  # A Markov reward process has one action.
        optional.add("action")
    if missing := [name for name in USED[:5] if name not in found and name not in optional]:
        raise ValueError(
            f"no column is named {' or '.join(missing)}; the header should be {HEADER}"
        )
    if "terminated" not in found:
        for heading, texts in others.items():
            delimited.refuse_unknown_flags(heading, texts)
    return found


def _read_probability(text: str, what: str) -> float:
    top, slash, bottom = text.replace("%", "/100").partition("/")
    try:
        share = read_number(top.strip(), what) / (read_number(bottom.strip(), what) if slash else 1)
    except (ValueError, ZeroDivisionError):
        share = -1.0
    if not 0 <= share <= 1:
        raise invalid(what, text, "must be from 0 to 1, written as 0.25, 1/4 or 25%")
    return share


def _undo_rounding(probabilities: list[float], texts: list[str], pairs: list[Any]) -> None:
    """Rescale, in place, those that miss 1 only by how they were rounded, as 0.33 thrice does."""
    slack = {t: 0.49 * 10.0 ** -len(m[1]) if (m := ROUNDED.fullmatch(t)) else 0 for t in set(texts)}
    totals: defaultdict[Any, float] = defaultdict(float)
    allowed: defaultdict[Any, float] = defaultdict(float)
    for pair, probability, text in zip(pairs, probabilities, texts, strict=True):
        totals[pair] += probability
        allowed[pair] += slack[text] if probability else 0
    for row, pair in enumerate(pairs):
        if 1e-12 < abs(totals[pair] - 1) <= min(allowed[pair], 0.02):
            probabilities[row] /= totals[pair]


def _refuse_misspelt(pairs: list[Any], next_states: list[Hashable], lines: list[int]) -> None:
    """A slip of the keys must not make a new state, which would take actions or end episodes."""
    actions: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    for state, action in pairs:
        actions[state].add(action)
    for name, other in lookalikes([*actions, *next_states]):
        if actions[other] and actions[other].isdisjoint(actions[name]):
            row = next(i for i, (state, _) in enumerate(pairs) if name in (state, next_states[i]))
            raise ValueError(
                f"line {lines[row]}: {name!r} may be {other!r}; if it is, spell it so, and if "
                "not, give it a more different name"
            )
