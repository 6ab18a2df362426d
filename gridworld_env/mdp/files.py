"""A CSV list of transitions, as people type it or a spreadsheet saves it."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

from .columns import role
from .fields import FLAGS, THOUSANDS, complaint, read_flag, read_number
from .formats import HEADER, Header, find_header, lists_transitions, quoted, read_text
from .names import DASHES, is_missing, loosely, parse

NEEDED = "state", "action", "next_state", "probability", "reward"
ROUNDED = re.compile(r"0?[.,](\d{2,})")


def read_transitions(path: Path) -> dict[str, Any]:
    """The arguments of `MDP.from_columns`."""
    lists_transitions(path)
    text = read_text(path)
    if not (header := find_header(text)):
        raise ValueError(f"a list of transitions needs a header that names its columns: {HEADER}")
    table = _Table(text, header)

    states, ends = table.read("state", _name), table.read("terminated", _flag, absent=False)
    actions = table.read("action", _name, absent=0)
    next_states = table.read("next_state", lambda text: parse(text) if text else None)
    for row in (row for row, state in enumerate(next_states) if state is None):
        if not ends[row]:
            raise ValueError(f"line {table.lines[row]}: the next state is missing")
        next_states[row] = states[row]
    pairs = list(zip(states, actions, strict=True))
    _refuse_misspelt(pairs, next_states, table.lines)
    amount = partial(_amount, points_may_group=header.delimiter == ";")
    if "reward" in table.texts:
        rewards = table.read("reward", amount)
    else:
        rewards = table.read("cost", lambda text: 0 - amount(text))
    chances = table.read("probability", _chance)
    _undo_rounding(chances, table.texts["probability"], pairs)
    return {
        "states": states,
        "actions": actions,
        "next_states": next_states,
        "probabilities": chances,
        "rewards": rewards,
        "terminated": ends,
        "reward_noise": table.read("reward_noise", lambda text: read_number(text or "0"), 0.0),
    }


class _Table:
    """The `texts` in each column that has a role, and the number of each row's line."""

    def __init__(self, text: str, header: Header) -> None:
        above, delimiter, headings = header
        body = quoted(text.split("\n", above + 1)[-1] if text.count("\n") > above else "")
        reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True)
        width, rows = len(headings), []
        self.lines: list[int] = []
        try:
            for row in reader:
                # Spreadsheets leave empty rows and notes, and joining files repeats the header.
                if row == headings or sum(map(bool, row)) < 2 or not "".join(row).strip(" -:"):
                    continue
                self.lines.append(above + 1 + reader.line_num)
                if len(row) > width and any(map(str.strip, row[width:])):
                    raise csv.Error(
                        f"there are {len(row)} values for {width} columns; put quotes around "
                        f"those that hold {delimiter!r}"
                    )
                rows.append(row if len(row) >= width else row + [""] * (width - len(row)))
        except csv.Error as error:
            raise ValueError(f"line {above + 1 + reader.line_num}: {error}") from None
        if not rows:
            raise ValueError("there are no transitions, only the names of the columns")
        columns = [[row[place].strip() for row in rows] for place in range(width)]
        self.texts = {name: columns[place] for name, place in _places(headings, columns).items()}

    def read(self, name: str, reader: Callable[[str], Any], absent: object = None) -> list[Any]:
        """A column's values. Each distinct text is read once, which makes a long file quick."""
        if name not in self.texts:
            return [absent] * len(self.lines)
        texts, values = self.texts[name], {}
        for text in dict.fromkeys(texts):
            try:
                values[text] = reader(text)
            except ValueError as error:
                problem = complaint(name.replace("_", " "), text, error)
                raise ValueError(f"line {self.lines[texts.index(text)]}: {problem}") from None
        return list(map(values.__getitem__, texts))


def _places(headings: list[str], columns: list[list[str]]) -> dict[str, int]:
    """Which column has each role."""
    roles = list(map(role, headings))
    words = [heading.strip().casefold() for heading in headings]
    if "next_state" not in roles and "end" in words:  # start, action, end
        roles[words.index("end")] = "next_state"
    pair = [i for i, name in enumerate(roles) if name in ("state", "next_state")]
    if len(pair) == 2 and roles[pair[0]] == roles[pair[1]]:  # s1, action, s2
        roles[pair[0]], roles[pair[1]] = "state", "next_state"
    places = {name: place for place, name in enumerate(roles) if name}
    for name in places:
        if roles.count(name) > 1:
            alike = [repr(heading) for heading, r in zip(headings, roles, strict=True) if r == name]
            raise ValueError(f"the columns {' and '.join(alike)} both mean {name}; keep one")
    if "cost" in places and "reward" in places:
        raise ValueError("there are both a reward and a cost; put their difference in one column")

    unknown = [i for i, name in enumerate(roles) if not name and words[i] and any(columns[i])]
    optional = {"reward"} if "cost" in places else set()
    optional |= set() if unknown else {"action"}  # A Markov reward process has one action.
    if missing := [name for name in NEEDED if name not in places and name not in optional]:
        raise ValueError(
            f"no column is named {' or '.join(missing)}; the header should be {HEADER}"
        )
    for place in unknown if "terminated" not in places else ():
        if len(values := {text.lower() for text in columns[place]}) > 1 and values <= {*FLAGS, ""}:
            raise ValueError(
                f"the column {headings[place]!r} is true or false; name it terminated if it says "
                "that the episode ends, and otherwise remove it"
            )
    return places


def _name(text: str) -> Hashable:
    if not text:
        raise ValueError("must be given on every row")
    if is_missing(text):
        raise ValueError("stands for a missing value; if it is a name, choose another")
    return parse(text)


def _flag(text: str) -> bool:
    return read_flag(text or "false")


def _amount(text: str, points_may_group: bool) -> float:
    if text.lower().lstrip("+-") in ("inf", "infinity"):  # It forbids its action.
        return float(text)
    if points_may_group and THOUSANDS.fullmatch(text.translate(DASHES).replace(".", ",")):
        raise ValueError("may be thousands or a decimal; write it without the mark, or add a 0")
    return read_number(text)


def _chance(text: str) -> float:
    top, slash, bottom = text.replace("%", "/100").partition("/")
    try:
        chance = read_number(top.strip()) / (read_number(bottom.strip()) if slash else 1)
    except (ValueError, ZeroDivisionError):
        chance = -1.0
    if not 0 <= chance <= 1:
        raise ValueError("must be from 0 to 1, written as 0.25, 1/4 or 25%")
    return chance


def _undo_rounding(chances: list[float], texts: list[str], pairs: list[Any]) -> None:
    """Rescale, in place, chances that miss 1 only by how they were rounded, as 0.33 thrice does."""
    slack = {t: 0.49 * 10.0 ** -len(m[1]) if (m := ROUNDED.fullmatch(t)) else 0 for t in set(texts)}
    if not any(slack.values()):
        return
    totals: defaultdict[Any, float] = defaultdict(float)
    allowed: defaultdict[Any, float] = defaultdict(float)
    for pair, chance, text in zip(pairs, chances, texts, strict=True):
        totals[pair] += chance
        allowed[pair] += slack[text] if chance else 0
    for row, pair in enumerate(pairs):
        if 1e-12 < abs(totals[pair] - 1) <= min(allowed[pair], 0.02):
            chances[row] /= totals[pair]


def _refuse_misspelt(pairs: list[Any], next_states: list[Hashable], lines: list[int]) -> None:
    """A slip of the keys must not make a new state, which would take actions or end episodes."""
    actions: dict[Hashable, set[Hashable]] = {state: set() for state, _ in pairs}
    for state, action in pairs:
        actions[state].add(action)
    spellings: dict[str, Hashable] = {}
    for name in actions | dict.fromkeys(next_states):
        if not isinstance(name, str):
            continue
        other = spellings.setdefault(loosely(name), name)
        if other != name and other in actions and actions[other].isdisjoint(actions.get(name, ())):
            row = next(i for i, (s, _) in enumerate(pairs) if name in (s, next_states[i]))
            raise ValueError(
                f"line {lines[row]}: {name!r} may be {other!r}; if it is, spell it so, and if "
                "not, give it a more different name"
            )
