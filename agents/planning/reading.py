"""From a policy in any form that people write to actions or chances."""

import inspect
import re
import reprlib
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from gridworld_env import MDP
from gridworld_env.inspection import encoding, why_not_plannable
from gridworld_env.maps.moves import COMPASS
from gridworld_env.mdp.names import Cells
from gridworld_env.sources import Source, as_mdp, make_env

from ..layout import Layout, grid_layout
from .accelerated.graph import reachable
from .arrays import Flags, Floats, Integers
from .policies import Policy, as_chances, certain, checked_actions, checked_chances, uniform

FORMS = (
    'an action for each state, (S, A) chances, "random", one action\'s name, a dict, '
    "a function of the observation, a map of arrows, or anything with `predict`"
)
SYNONYMS = {"north": "up", "east": "right", "south": "down", "west": "left"}
SYNONYMS |= {"^": "up", ">": "right", "v": "down", "<": "left"}
BATCH = 256  # The observations that a network is asked about at once.


def read_policy(policy: Any, source: Source, **options: Any) -> Policy:
    """An action for each state or, if `policy` leaves any to chance, (S, A) chances.

    `policy` is any of `FORMS`. The options are those of `PolicyReader`.
    """
    return PolicyReader(source, **options).read(policy)


def policy_probabilities(policy: Any, source: Any, n_actions: Any = None, **options: Any) -> Floats:
    """`read_policy`, always as (S, A) chances."""
    if n_actions is not None:
        source, sizes = gym.Env(), map(gym.spaces.Discrete, (source, n_actions))
        source.observation_space, source.action_space = sizes
    reader = PolicyReader(source, **options)
    return as_chances(reader.read(policy), reader.available)


def action_spellings(names: Iterable[Any]) -> dict[str, int]:
    """If the actions are moves on a grid: each one's name, arrow, compass word and initials."""
    arrows = {action.name: action.arrow for action in COMPASS}
    moves = {name: action for action, name in enumerate(names)}
    if not moves.keys() <= arrows.keys():
        return {}
    words = moves | {new: moves[old] for new, old in SYNONYMS.items() if old in moves}
    initials = {name[0]: action for name, action in words.items() if "-" not in name}
    if "stay" in moves:
        del initials["s"]  # It could also be south.
    return words | initials | {arrows[name]: action for name, action in moves.items()}


class PolicyReader:
    """Reads policies for one problem, which needs no table.

    Args:
        numberings: for the observations and the actions of an environment without a table, if
            they are not `Discrete`. Each has `size`, `encode(element)` and `decode(index)`.
        available: (S, A) flags, where they are known without a table.
        as_sent: play the first available action in place of one that is not, as the environment
            does. Otherwise that is an error.
    """

    def __init__(
        self,
        source: Source,
        numberings: tuple[Any, Any] | None = None,
        available: Flags | None = None,
        as_sent: bool = False,
    ) -> None:
        self.source, self.as_sent = source, as_sent
        self.mdp = source if isinstance(source, MDP) else None
        if self.mdp is None and why_not_plannable(self.env) is None:
            self.mdp = as_mdp(self.env)
        self.numberings = None if self.mdp else numberings
        if self.mdp:
            self.available = self.mdp.available if available is None else available
        elif available is None:
            spaces = self.env.observation_space, self.env.action_space
            sizes = [each.size for each in numberings] if numberings else map(_size, spaces)
            self.available = np.ones(tuple(sizes), np.bool_)
        else:
            self.available = available
        self.n_states, self.n_actions = self.available.shape

    @cached_property
    def env(self) -> gym.Env[Any, Any]:
        return make_env(self.source)

    def read(self, policy: Any) -> Policy:
        if isinstance(policy, str):
            policy = self._from_text(policy)
        elif isinstance(policy, np.ndarray):
            pass
        elif (own := self._own_table(policy)) is not None:
            policy = own
        elif hasattr(policy, "predict") and not isinstance(policy, type):
            policy = self._sent(self._from_model(policy), warn=not self.as_sent)
        elif hasattr(policy, "items") and getattr(policy, "ndim", 1) == 1:
            policy = self._from_dict(policy)
        elif callable(policy) and not isinstance(policy, type):
            policy = self._table(self._answer, ((s, policy(self._seen(s))) for s in self._choosing))
        return self._from_array(policy)

    def describe(self, state: int, action: int | None = None) -> str:
        if self.mdp:
            return self.mdp.describe(int(state), None if action is None else int(action))
        return f"state {state}" if action is None else f"action {action} in state {state}"

    @cached_property
    def _grid(self) -> Layout | None:
        return grid_layout(self.env)

    @cached_property
    def _shape(self) -> tuple[int, int] | None:
        shape = self._grid.shape if self._grid else self.mdp.grid_shape if self.mdp else None
        return shape if shape and shape[0] * shape[1] == self.n_states else None

    @cached_property
    def _spellings(self) -> dict[str, int]:
        names = self.mdp.action_names if self.mdp else ()
        return action_spellings([each.name for each in self._grid.actions] if self._grid else names)

    @cached_property
    def _choosing(self) -> list[int]:
        """The states in which the action matters. Nothing is asked about the others."""
        matters = self.available.sum(axis=1) > 1
        if self._grid and self._shape:
            matters &= self._grid.floor.ravel()
        elif mdp := self.mdp:  # In a wall or an exit, every outcome ends and pays the same.
            states = np.arange(mdp.n_states).repeat(np.diff(mdp.offsets[:: mdp.n_actions]))
            differs = mdp.rewards != mdp.rewards[mdp.offsets[states * mdp.n_actions]]
            matters &= np.bincount(states[differs | ~mdp.terminated], minlength=mdp.n_states) > 0
        return list(matters.nonzero()[0].tolist())

    def _own_table(self, holder: Any) -> Policy | None:
        """The `policy` of a `Solution`, or of an agent that sees the states as they are."""
        if hasattr(holder, "predict") and self._encoding and not self._encoding.ours:
            return None
        policy = getattr(holder, "policy", None)
        return policy if isinstance(policy, np.ndarray) else None

    def _from_array(self, policy: Any) -> Policy:
        n_states, n_actions = self.available.shape
        array = np.asarray(policy)
        if array.shape not in ((n_states,), self.available.shape) and array.shape == self._shape:
            array = array.ravel()
        if array.dtype.kind in "UO" and array.shape == (n_states,):
            return self._from_array(self._table(self._answer, self._entries(array.tolist())))
        if array.dtype.kind == "U" and array.ndim:  # The rows of a map.
            rows = array.reshape(len(array), -1).tolist()
            return self._from_array(self._from_map("\n".join(map(" ".join, rows))))
        if array.dtype.kind in "biuf" and array.shape == (n_states,):
            array = self._sent(array) if self.as_sent else array
            return checked_actions(array + 0, self.available, self.describe)
        if array.dtype.kind in "biuf" and array.shape == self.available.shape:
            array = self._sent(array) if self.as_sent else array
            return checked_chances(array, self.available, self.describe)
        if not array.ndim:
            raise TypeError(f"a policy is {FORMS}; not {reprlib.repr(policy)}")
        raise ValueError(
            f"a policy is {n_states} actions, or chances of shape ({n_states}, {n_actions}); "
            f"this {type(policy).__name__} holds {array.dtype} of shape {array.shape}"
        )

    def _from_text(self, text: str) -> Policy:
        if text == "random":
            return uniform(self.available)
        try:
            action = self._action(text.strip())
        except ValueError:
            if re.fullmatch(r"[\w-]*", text.strip()) and len(text.strip()) != self.n_states:
                raise ValueError(f"a policy is {FORMS}; not {text!r}") from None
            return self._from_map(text)
        return self._table(int, ((state, action) for state in self._choosing))

    def _from_map(self, text: str) -> Policy:
        """Any mark will do where there is no choice."""
        rows = [marks for line in text.replace(",", " ").splitlines() if (marks := line.split())]
        if all(len(row) == 1 for row in rows) and len(rows) != self.n_states:
            rows = [list(row[0]) for row in rows]
        marks = [mark for row in rows for mark in row]
        widths = sorted({len(row) for row in rows})
        is_list = len(marks) == self.n_states and (len(rows) == 1 or widths == [1])
        if self._shape and not is_list and [len(rows), *widths] != list(self._shape):
            raise ValueError(
                f"this map has {len(rows)} rows of {' or '.join(map(str, widths or [0]))} entries, "
                f"but the world has {self._shape[0]} rows of {self._shape[1]}; "
                "give an action for each cell, and any mark for a wall or an exit"
            )
        if len(marks) != self.n_states:
            raise ValueError(
                f"there are {len(marks)} entries; a policy has an action for each of the "
                f"{self.n_states} states, with spaces between"
            )
        return self._table(self._action, self._entries(marks))

    def _from_dict(self, policy: Any) -> Policy:
        """States that the policy cannot reach may be left out."""
        given: dict[int, Any] = {}
        for name, choice in policy.items():
            if (state := self._state(name)) in given:
                raise ValueError(f"the policy has two entries for {self.describe(state)}")
            given[state] = choice
        if default := getattr(policy, "default_factory", None):
            given = {state: default() for state in self._choosing} | given
        table = self._table(self._choice, ((s, given[s]) for s in self._choosing if s in given))
        missing = [state for state in self._choosing if state not in given]
        if missing and self.mdp:
            rows = as_chances(table, self.available).ravel() > 0
            reached = reachable(self.mdp, rows, self.mdp.scored_start)
            if len(gaps := np.intersect1d(missing, reached)):
                raise ValueError(f"the policy reaches {self.describe(gaps[0])}, but has no entry")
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

        states, space = self._choosing, getattr(model, "observation_space", None)
        if isinstance(space, gym.spaces.Box | gym.spaces.Discrete):  # Stable-Baselines3's kind.
            batches = (states[first : first + BATCH] for first in range(0, len(states), BATCH))
            answers = [a for b in batches for a in ask(np.array([*map(self._seen, b)]), b)]
        else:
            answers = [ask(self._seen(state), state) for state in states]
        return self._table(self._answer, zip(states, answers, strict=True))

    def _entries(self, by_state: list[Any]) -> Iterable[tuple[int, Any]]:
        return ((state, by_state[state]) for state in self._choosing)

    def _table(self, read: Callable[[Any], Any], entries: Iterable[tuple[int, Any]]) -> Policy:
        """Gather what `read` makes of each entry. Other states take their first action."""
        actions, mixed = self.available.argmax(axis=1), {}
        for state, entry in entries:
            try:
                choice = read(entry)
            except ValueError as error:
                raise ValueError(
                    f"the policy's entry for {self.describe(state)}: {error}"
                ) from None
            if isinstance(choice, int):
                actions[state] = choice
            else:
                mixed[state] = choice
        if not mixed:
            return actions
        chances = certain(actions, self.n_actions)
        chances[list(mixed)] = list(mixed.values())
        return chances

    def _choice(self, entry: Any) -> int | Floats:
        """An action by name, chances by name, or a chance for each action."""
        if isinstance(entry, Mapping):
            actions = [self._action(name) for name in entry]
            return np.bincount(actions, list(entry.values()), self.n_actions).astype(np.float64)
        try:
            return self._action(entry)
        except ValueError:
            if np.shape(entry) != (self.n_actions,):
                raise
            return np.asarray(entry, np.float64)

    def _answer(self, entry: Any) -> int | Floats:
        """As `_choice`, but a number is what `step` takes, even where numbers are names."""
        if self.numberings and not isinstance(self.env.action_space, gym.spaces.Discrete):
            return int(self.numberings[1].encode(entry))
        entry = entry.item() if np.size(entry) == 1 and hasattr(entry, "item") else entry
        if isinstance(entry, int | float):
            return _index(entry - _first(self.env.action_space), self.n_actions, "action")
        return self._choice(entry)

    def _action(self, name: Any) -> int:
        if isinstance(name, str):
            if (action := self._spellings.get(re.sub(r"[\s_]+", "-", name.lower()))) is not None:
                return action
            if self._spellings and not name.isdecimal():
                words = ", ".join(list(self._spellings)[: self.n_actions])
                raise ValueError(f"{name!r} is not an action; use an arrow or one of {words}")
        elif isinstance(name, list | np.ndarray) and np.ndim(name):
            raise ValueError(f"{reprlib.repr(name)} is not {self.n_actions} chances")
        name = name.item() if isinstance(name, np.ndarray) else name
        return self.mdp.action(name) if self.mdp else _index(name, self.n_actions, "action")

    def _state(self, name: Any) -> int:
        if self._shape and isinstance(name, tuple):
            return Cells(*self._shape).index(name)
        if self.numberings:
            return int(self.numberings[0].encode(name))
        if first := _first(self.env.observation_space):
            name -= first
        return self.mdp.state(name) if self.mdp else _index(name, self.n_states, "state")

    @cached_property
    def _encoding(self) -> Any:
        return encoding(self.env) if self.mdp else None

    def _seen(self, state: int) -> Any:
        """What the environment shows in `state`."""
        if self._encoding:
            return self._encoding.observation(state)
        if self.numberings:
            return self.numberings[0].decode(state)
        return state + _first(self.env.observation_space)

    def _sent(self, policy: Policy, warn: bool = False) -> Policy:
        """Put the first available action in the place of each one that is not."""
        first, missing = self.available.argmax(axis=1), ~self.available
        if policy.ndim == 2:
            moved = (policy * missing).sum(axis=1, keepdims=True)
            return np.asarray(policy * self.available + moved * certain(first, self.n_actions))
        actions: Integers = checked_actions(policy, np.ones_like(missing), self.describe)
        wrong = missing[np.arange(self.n_states), actions] & self.available.any(axis=1)
        if warn and wrong.any():
            what = self.describe(int(wrong.argmax()), actions[wrong][0])
            warnings.warn(f"{what} is not available; the first that is counts", stacklevel=2)
        return np.where(wrong, first, actions)


def _size(space: gym.Space[Any]) -> int:
    if not isinstance(space, gym.spaces.Discrete):
        raise ValueError(f"a policy cannot be tabulated over the space {space}")
    return int(space.n)


def _first(space: gym.Space[Any]) -> int:
    return int(getattr(space, "start", 0))


def _index(given: Any, count: int, kind: str) -> int:
    number = int(given) if isinstance(given, str) and given.isdecimal() else given
    if number not in range(count):
        raise ValueError(f"{given!r} is not a whole number from 0 to {count - 1}, as {kind}s are")
    return int(number)
