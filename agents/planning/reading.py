"""From a policy in any form that people write to actions or chances."""

import csv
import inspect
import re
import reprlib
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from gridworld_env.mdp.columns import role
from gridworld_env.mdp.formats import quoted
from gridworld_env.sources import Source

from .accelerated.graph import reachable
from .arrays import Floats, Integers
from .policies import Policy, as_chances, certain, checked_actions, checked_chances, uniform
from .vocabulary import Vocabulary

FORMS = (
    'an action for each state, (S, A) chances, "random", one action\'s name, a dict, '
    "a function of the observation, a map of arrows, or anything with `predict`"
)
BATCH = 256  # The observations that a network is asked about at once.


def read_policy(policy: Any, source: Source, **options: Any) -> Policy:
    """An action for each state or, if `policy` leaves any to chance, (S, A) chances.

    `policy` is any of `FORMS`. The options are those of `PolicyReader`.
    """
    return PolicyReader(source, **options).read(policy)


def policy_probabilities(policy: Any, source: Source, **options: Any) -> Floats:
    """`read_policy`, always as (S, A) chances."""
    reader = PolicyReader(source, **options)
    return as_chances(reader.read(policy), reader.available)


class PolicyReader:
    """Reads policies for one problem, which needs no table.

    Args:
        numberings: for the observations and the actions of an environment without a table, if
            they are not `Discrete`. Each has `size`, `encode(element)` and `decode(index)`.
        as_sent: play the first available action in place of one that is not, as the environment
            does. Otherwise that is an error.
    """

    def __init__(
        self, source: Source, numberings: tuple[Any, Any] | None = None, as_sent: bool = False
    ) -> None:
        self.names, self.as_sent = Vocabulary(source, numberings), as_sent
        self.available = self.names.available
        self.n_states, self.n_actions = self.available.shape

    def read(self, policy: Any) -> Policy:
        if isinstance(policy, str):
            policy = self._from_text(policy)
        elif isinstance(policy, np.ndarray):
            pass
        elif (own := self._own_table(policy)) is not None:
            policy = own
        elif hasattr(policy, "predict") and not isinstance(policy, type):
            policy = self._sent(self._from_model(policy), warn=not self.as_sent)
        elif "action" in getattr(policy, "columns", ()):
            policy = self._from_text(policy.to_csv())
        elif hasattr(policy, "items") and getattr(policy, "ndim", 1) == 1:
            policy = self._from_dict(policy)
        elif callable(policy) and not isinstance(policy, type):
            policy = self._table(
                self.names.sent_choice,
                ((s, policy(self.names.observation(s))) for s in self.names.choosing),
            )
        return self._from_array(policy)

    def _own_table(self, holder: Any) -> Policy | None:
        """The `policy` of a `Solution`, or of an agent that sees the states as they are."""
        if hasattr(holder, "predict") and not self.names.shows_states:
            return None
        policy = getattr(holder, "policy", None)
        return policy if isinstance(policy, np.ndarray) else None

    def _from_array(self, policy: Any) -> Policy:
        n_states, n_actions = self.available.shape
        array = np.asarray(policy)
        if (
            array.shape not in ((n_states,), self.available.shape)
            and array.shape == self.names.shape
        ):
            array = array.ravel()
        if array.dtype.kind in "UO" and array.shape == (n_states,):
            return self._from_array(
                self._table(self.names.sent_choice, self._entries(array.tolist()))
            )
        if array.dtype.kind == "U" and array.ndim:  # The rows of a map.
            rows = array.reshape(len(array), -1).tolist()
            return self._from_array(self._from_map("\n".join(map(" ".join, rows))))
        if array.dtype.kind in "biuf" and array.shape == (n_states,):
            array = self._sent(array) if self.as_sent else array
            return checked_actions(array + 0, self.available, self.names.describe)
        if array.dtype.kind in "biuf" and array.shape == self.available.shape:
            array = self._sent(array) if self.as_sent else array
            return checked_chances(array, self.available, self.names.describe)
        if not array.ndim:
            raise TypeError(f"a policy is {FORMS}; not {reprlib.repr(policy)}")
        raise ValueError(
            f"a policy is {n_states} actions, or chances of shape ({n_states}, {n_actions}); "
            f"this {type(policy).__name__} holds {array.dtype} of shape {array.shape}"
        )

    def _from_text(self, text: str) -> Policy:
        if not text.strip():
            raise ValueError("the policy is empty")
        if text == "random":
            return uniform(self.available)
        if (listed := _listed_actions(text)) is not None:
            return self._from_dict(listed)
        try:
            action = self.names.action(text.strip())
        except ValueError:
            if re.fullmatch(r"[\w-]*", text.strip()) and len(text.strip()) != self.n_states:
                raise ValueError(f"a policy is {FORMS}; not {text!r}") from None
            return self._from_map(text)
        return self._table(int, ((state, action) for state in self.names.choosing))

    def _from_map(self, text: str) -> Policy:
        """Any mark will do where there is no choice."""
        lines = [line for line in text.replace('"', "").splitlines() if re.search(r"[^\s,;]", line)]
        rows = [re.findall(r"[^\s,;|]+", line) for line in lines]
        if sum(map(len, rows)) != self.n_states:
            fields = [[field.strip() for field in re.split(r"[,;\t]", line)] for line in lines]
            if sum(map(len, fields)) == self.n_states:  # A spreadsheet's, with blanks for walls.
                rows = fields
            elif all(len(row) == 1 for row in rows):
                rows = [list(row[0]) for row in rows]
        marks = [mark for row in rows for mark in row]
        widths = sorted({len(row) for row in rows})
        is_list = len(marks) == self.n_states and (len(rows) == 1 or widths == [1])
        if self.names.shape and not is_list and [len(rows), *widths] != list(self.names.shape):
            raise ValueError(
                f"this map has {len(rows)} rows of {' or '.join(map(str, widths or [0]))} entries, "
                f"but the world has {self.names.shape[0]} rows of {self.names.shape[1]}; "
                "give an action for each cell, and any mark for a wall or an exit"
            )
        if len(marks) != self.n_states:
            raise ValueError(
                f"there are {len(marks)} entries; a policy has an action for each of the "
                f"{self.n_states} states, with spaces between"
            )
        return self._table(self.names.action, self._entries(marks))

    def _from_dict(self, policy: Any) -> Policy:
        """States that the policy cannot reach may be left out."""
        given: dict[int, Any] = {}
        for name, choice in policy.items():
            if (state := self.names.state(name)) in given:
                raise ValueError(f"the policy has two entries for {self.names.describe(state)}")
            given[state] = choice
        if default := getattr(policy, "default_factory", None):
            given = {state: default() for state in self.names.choosing} | given
        table = self._table(
            self.names.choice, ((s, given[s]) for s in self.names.choosing if s in given)
        )
        missing = [state for state in self.names.choosing if state not in given]
        if missing and self.names.mdp:
            rows = as_chances(table, self.available).ravel() > 0
            reached = reachable(self.names.mdp, rows, self.names.mdp.scored_start)
            if len(gaps := np.intersect1d(missing, reached)):
                raise ValueError(
                    f"the policy reaches {self.names.describe(gaps[0])}, but has no entry"
                )
        return table

    def _from_model(self, model: Any) -> Policy:
        accepted = inspect.signature(model.predict).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
        options = {"deterministic": True} if takes_any or "deterministic" in accepted else {}

        def ask(observed: Any, states: Any) -> Any:
            masks = {"action_masks": self.available[states]} if "action_masks" in accepted else {}
            answer = model.predict(observed, **options, **masks)
            is_pair = isinstance(answer, tuple) and len(answer) == 2  # With a network's memory.
            return answer[0] if is_pair else answer

        states, space = self.names.choosing, getattr(model, "observation_space", None)
        if isinstance(space, gym.spaces.Box | gym.spaces.Discrete):  # Stable-Baselines3's kind.
            batches = (states[first : first + BATCH] for first in range(0, len(states), BATCH))
            answers = [
                a for b in batches for a in ask(np.array([*map(self.names.observation, b)]), b)
            ]
        else:
            answers = [ask(self.names.observation(state), state) for state in states]
        return self._table(self.names.sent_choice, zip(states, answers, strict=True))

    def _entries(self, by_state: list[Any]) -> Iterable[tuple[int, Any]]:
        return ((state, by_state[state]) for state in self.names.choosing)

    def _table(self, read: Callable[[Any], Any], entries: Iterable[tuple[int, Any]]) -> Policy:
        """Gather what `read` makes of each entry. Other states take their first action."""
        actions, mixed = self.available.argmax(axis=1), {}
        for state, entry in entries:
            try:
                choice = read(entry)
            except ValueError as error:
                raise ValueError(
                    f"the policy's entry for {self.names.describe(state)}: {error}"
                ) from None
            if isinstance(choice, int):
                actions[state] = choice
            else:
                mixed[state] = choice
        if not mixed:
            return np.asarray(actions)
        chances = certain(actions, self.n_actions)
        chances[list(mixed)] = list(mixed.values())
        return chances

    def _sent(self, policy: Policy, warn: bool = False) -> Policy:
        """Put the first available action in the place of each one that is not."""
        first, missing = self.available.argmax(axis=1), ~self.available
        if policy.ndim == 2:
            moved = (policy * missing).sum(axis=1, keepdims=True)
            return np.asarray(policy * self.available + moved * certain(first, self.n_actions))
        actions: Integers = checked_actions(policy, np.ones_like(missing), self.names.describe)
        wrong = missing[np.arange(self.n_states), actions] & self.available.any(axis=1)
        if warn and wrong.any():
            what = self.names.describe(int(wrong.argmax()), actions[wrong][0])
            warnings.warn(f"{what} is not available; the first that is counts", stacklevel=2)
        return np.asarray(np.where(wrong, first, actions))


def _listed_actions(text: str) -> dict[str, str] | None:
    """Each state's action, if `text` is a table with those two columns, as `to_frame` gives."""
    lines = quoted(text).strip().splitlines()
    for delimiter in ",;\t":
        table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        roles = [role(heading) or heading for heading in next(table)]
        if "action" not in roles or not {"state", "value"} & {*roles}:
            continue
        listed: dict[str, str] = {}
        for cells in ([cell.strip() for cell in row] + [""] * len(roles) for row in table):
            if "state" in roles:
                state = cells[roles.index("state")]
            else:  # A column for each axis.
                state = f"({', '.join(cells[: roles.index('value')])})"
            action = cells[roles.index("action")]
            if action and listed.setdefault(state, action) != action:
                raise ValueError(f"the policy has two actions for the state {state!r}")
        return listed
    return None
