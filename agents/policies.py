"""From a policy in any form that people write to an action for each state, or probabilities."""

import inspect
import os
import re
import reprlib
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gridworld_env import delimited
from gridworld_env.columns import places, role
from gridworld_env.inspection import why_not_compilable, wrappers
from gridworld_env.mdp import TOLERANCE
from gridworld_env.mdp.names import parse
from gridworld_env.sources import Source

from .names import Names, are_indices
from .value_tables import Floats, from_json, without_fences

Policy = NDArray[Any]  # (S,) actions, or (S, A) probabilities.
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Describer = Callable[..., str]  # Names a state, or an action in a state, as `Names.describe` does.

FORMS = (
    'an action for each state, (S, A) probabilities, "random", one action\'s name, a dict, '
    "a function of the observation, a map of arrows, or anything with `predict`"
)
BATCH = 256  # The observations that a network is asked about at once.


def read_policy(policy: object, source: Source | Names, as_sent: bool = False) -> Policy:
    """An action for each state or, if `policy` is stochastic, (S, A) probabilities."""
    return PolicyReader(source, as_sent).read(policy)


def policy_probabilities(policy: object, source: Source | Names) -> Floats:
    """`read_policy`, always as (S, A) probabilities."""
    reader = PolicyReader(source)
    return as_probabilities(reader.read(policy), reader.available)


class PolicyReader:
    """Reads policies for one problem.

    Args:
        as_sent: whether they come from code that sees only the environment. A dict is then by
            observation, and an unavailable action is played as the first that is available.
    """

    def __init__(self, source: Source | Names, as_sent: bool = False) -> None:
        self.names = source if isinstance(source, Names) else Names(source)
        self.as_sent, self.available = as_sent, self.names.available
        self.n_states, self.n_actions = self.available.shape

    def read(self, policy: Any) -> Policy:
        """`policy` is any of `FORMS`, or the `Path` of a file that holds one."""
        if isinstance(policy, np.ndarray | type):
            pass
        elif isinstance(policy, os.PathLike):
            with delimited.naming_file(policy):
                return self.read(delimited.read_text(Path(policy)))
        elif isinstance(policy, str):
            policy = self._from_text(without_fences(policy))
        elif isinstance(getattr(policy, "policy", None), np.ndarray) and (
            self.names.shows_states or not hasattr(policy, "predict")
        ):
            policy = policy.policy  # A `Solution`, or an agent whose tables are by state.
        elif hasattr(policy, "predict"):
            policy = self._played(self._from_model(policy), warn=not self.as_sent)
        elif "action" in getattr(policy, "columns", ()):
            policy = self._from_text(policy.to_csv())
        elif hasattr(policy, "items") and getattr(policy, "ndim", 1) == 1:
            policy = self._from_dict(policy)
        elif callable(policy):
            policy = self._gather((s, policy(self.names.observation(s))) for s in self.choosing)
        return self._from_array(policy)

    @cached_property
    def choosing(self) -> list[int]:
        """The states in which the action matters."""
        matters = self.available.sum(axis=1) > 1
        if grid := self.names.grid:
            matters &= grid.floor.ravel()
        elif mdp := self.names.table:  # In a wall or an exit, every outcome ends and pays the same.
            states = np.arange(mdp.n_states).repeat(np.diff(mdp.offsets[:: mdp.n_actions]))
            differs = mdp.rewards != mdp.rewards[mdp.offsets[states * mdp.n_actions]]
            matters &= np.bincount(states[differs | ~mdp.terminated], minlength=mdp.n_states) > 0
        return list(matters.nonzero()[0].tolist())

    def _from_array(self, policy: Any) -> Policy:
        array, shapes = np.asarray(policy), ((self.n_states,), self.available.shape)
        if array.shape not in shapes and array.shape == self.names.shape:
            array = array.ravel()
        if array.dtype.kind in "UO" and array.shape == shapes[0]:
            array = self._gather((state, array[state]) for state in self.choosing)
        elif array.dtype.kind == "U" and array.ndim:  # The rows of a map.
            array = self._from_map("\n".join(map(" ".join, array.reshape(len(array), -1))))
        if not array.ndim:
            raise TypeError(f"a policy is {FORMS}; not {reprlib.repr(policy)}")
        if array.dtype.kind not in "biuf" or array.shape not in shapes:
            raise ValueError(
                f"a policy is {self.n_states} actions, or probabilities of shape {shapes[1]}; "
                f"this {type(policy).__name__} holds {array.dtype} of shape {array.shape}"
            )
        # Counting leaves zeros or NaN in the states that were never visited.
        blank = np.isnan(array) if array.ndim == 1 else ~(abs(array) @ np.ones(self.n_actions) > 0)
        if has_blanks := self.names.table and blank.any():
            first, array = self.available.argmax(axis=1), array + 0
            array[blank] = (
                first[blank] if array.ndim == 1 else certain(first[blank], self.n_actions)
            )
        array = self._played(array) if self.as_sent else array + 0
        check = checked_actions if array.ndim == 1 else _checked_probabilities
        array = check(array, self.available, self.names.describe)
        if has_blanks:
            self._refuse_reached(array, np.flatnonzero(blank), "only NaN or zeros there")
        return array

    def _from_text(self, text: str) -> Policy:
        if not (word := text.strip()):
            raise ValueError("the policy is empty")
        if word == "random":
            return uniform(self.available)
        if (found := from_json(text, ["policy"])) is not None:
            return self.read(found)
        text = "\n".join(text.splitlines())
        if header := delimited.find_header(text, _heads_a_policy):
            return self._from_dict(_listed_actions(delimited.Table(text, header)))
        try:
            action = self.names.read_action(word)
        except ValueError:
            if re.fullmatch(r"[\w-]*", word) and len(word) != self.n_states:
                raise ValueError(f"a policy is {FORMS}; not {text!r}") from None
            return self._from_map(text)
        actions: Integers = self.available.argmax(axis=1)
        actions[self.choosing] = action
        return actions

    def _from_map(self, text: str) -> Policy:
        """Any mark will do where there is no choice."""
        lines = [line for line in text.split("\n") if re.search(r'[^\s,;"]', line)]
        delimiter = delimited.delimiter_of(lines)
        cells = [delimited.split(line, delimiter) for line in lines]
        rows = [" ".join(row).split() for row in cells]
        if sum(map(len, cells)) == self.n_states != sum(map(len, rows)):  # Walls may be blank.
            rows = cells
        elif len(rows) != self.n_states and all(len(row) == 1 for row in rows):
            rows = [list(row[0]) for row in rows]
        marks = [mark for row in rows for mark in row]
        widths, shape = sorted({len(row) for row in rows}), self.names.shape
        is_list = len(marks) == self.n_states and (len(rows) == 1 or widths == [1])
        if shape and not is_list and (len(rows), *widths) != shape:
            raise ValueError(
                f"this map has {len(rows)} rows of {' or '.join(map(str, widths or [0]))} entries, "
                f"but the world has {shape[0]} rows of {shape[1]}; "
                "give an action for each cell, and any mark for a wall or an exit"
            )
        if len(marks) != self.n_states:
            raise ValueError(
                f"there are {len(marks)} entries; a policy has an action for each of the "
                f"{self.n_states} states, with spaces between"
            )
        return self._gather((state, marks[state]) for state in self.choosing)

    def _from_dict(self, policy: Mapping[Any, Any]) -> Policy:
        """States that the policy cannot reach may be left out."""
        entries, given = dict(policy.items()), {}
        observed = self.as_sent and are_indices(entries, self.names.own_states)
        for name, choice in entries.items():
            if (state := self.names.read_state(name, observed=observed)) in given:
                raise ValueError(f"the policy has two entries for {self.names.describe(state)}")
            given[state] = choice
        if default := getattr(policy, "default_factory", None):
            given = {state: default() for state in self.choosing} | given
        table = self._gather(((s, given[s]) for s in self.choosing if s in given), observed)
        self._refuse_reached(table, np.setdiff1d(self.choosing, list(given)), "no entry")
        return table

    def _from_model(self, model: Any) -> Policy:
        accepted = inspect.signature(model.predict).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
        options = {"deterministic": True} if takes_any or "deterministic" in accepted else {}

        def ask(observed: object, states: int | list[int]) -> Any:
            masks = {"action_masks": self._masks[states]} if "action_masks" in accepted else {}
            answer = model.predict(observed, **options, **masks)
            is_pair = isinstance(answer, tuple) and len(answer) == 2  # With a network's memory.
            return answer[0] if is_pair else answer

        states, observe = self.choosing, self.names.observation
        if isinstance(getattr(model, "observation_space", 0), gym.spaces.Box | gym.spaces.Discrete):
            batches = (states[first : first + BATCH] for first in range(0, len(states), BATCH))
            answers = [a for batch in batches for a in ask(np.array([*map(observe, batch)]), batch)]
        else:  # Only Stable-Baselines3's kind of model takes a batch.
            answers = [ask(observe(state), state) for state in states]
        return self._gather(zip(states, answers, strict=True))

    @cached_property
    def _masks(self) -> Flags:
        """The masks that a model was trained under, which a wrapper may supply."""
        if not any(hasattr(type(each), "action_masks") for each in wrappers(self.names.env)):
            return self.available
        base: Any = self.names.env.unwrapped
        if not self.names.table or why_not_compilable(base):
            raise ValueError("a wrapper supplies the action masks, and they cannot be listed")
        masks, current = self.available.copy(), getattr(base, "s", None)
        try:
            for state in self.choosing:
                base.s = state
                masks[state] = self.names.env.get_wrapper_attr("action_masks")()
        finally:
            base.s = current
        return masks

    def _gather(self, entries: Iterable[tuple[int, Any]], observed: bool = True) -> Policy:
        """The policy that has these entries. Other states take their first action."""
        actions, mixed = self.available.argmax(axis=1), {}
        for state, entry in entries:
            try:
                choice = self._choice(entry, observed)
            except ValueError as error:
                place = self.names.describe(state)
                raise ValueError(f"the policy's entry for {place}: {error}") from None
            if isinstance(choice, int):
                actions[state] = choice
            else:
                mixed[state] = choice
        if not mixed:
            return np.asarray(actions)
        probabilities = certain(actions, self.n_actions)
        probabilities[list(mixed)] = list(mixed.values())
        return probabilities

    def _choice(self, entry: Any, observed: bool) -> int | Floats:
        """An action, probabilities by action, or a probability for each action."""
        if isinstance(entry, Mapping) and not isinstance(self.names.env.action_space, Mapping):
            is_sent = observed and self.as_sent
            actions = [self.names.read_action(name, observed=is_sent) for name in entry]
            return np.bincount(actions, list(entry.values()), self.n_actions).astype(np.float64)
        if hasattr(entry, "tolist"):  # An array or a tensor.
            entry = entry.squeeze().tolist()
        is_row = isinstance(entry, list | tuple) and len(entry) == self.n_actions
        if is_row and entry not in (self.names.own_actions or ()):
            return np.array(entry, np.float64)
        return self.names.read_action(entry, observed=observed)

    def _played(self, policy: Policy, warn: bool = False) -> Policy:
        """Put the first available action in the place of each one that is not."""
        first, missing = self.available.argmax(axis=1), ~self.available
        if policy.ndim == 2:
            moved = (policy * missing).sum(axis=1, keepdims=True)
            return np.asarray(policy * self.available + moved * certain(first, self.n_actions))
        actions = checked_actions(policy + 0, np.ones_like(missing), self.names.describe)
        wrong = missing[np.arange(self.n_states), actions] & self.available.any(axis=1)
        if warn and wrong.any():
            what = self.names.describe(int(wrong.argmax()), actions[wrong][0])
            warnings.warn(f"{what} is not available; the first that is counts", stacklevel=2)
        return np.asarray(np.where(wrong, first, actions))

    def _refuse_reached(self, policy: Policy, left_out: Integers, lack: str) -> None:
        mdp, gaps = self.names.table, np.intersect1d(left_out, self.choosing)
        if not mdp or not len(gaps):
            return
        rows = np.arange(self.available.size).repeat(np.diff(mdp.offsets))
        taken = (as_probabilities(policy, self.available).ravel()[rows] > 0) & ~mdp.terminated
        moves = rows[taken] // self.n_actions, mdp.next_states[taken]
        if len(gaps := gaps[reached(moves, mdp.scored_start > 0)[gaps]]):
            raise ValueError(f"the policy reaches {self.names.describe(gaps[0])}, but has {lack}")


def _heads_a_policy(headings: list[str]) -> bool:
    roles = set(map(role, headings))
    are_marks = len(headings) > 2 and max(map(len, headings)) == 1  # As in a row of a map.
    return "action" in roles and bool(roles & {"state", "value"}) and not are_marks


def _listed_actions(table: delimited.Table) -> dict[str, str]:
    """Each state's action, from a table with those two columns, or as `to_frame` gives it."""
    headings = table.header.headings
    roles = list(map(role, headings))
    found = places(headings, roles, ["state", "action"])
    if "state" in found:
        states = table.column(found["state"])
    else:  # A column for each axis.
        parts = (row[: roles.index("value")] for row in table.rows)
        states = [f"({', '.join(str(parse(cell)) for cell in cells)})" for cells in parts]
    listed: dict[str, str] = {}
    for state, action in zip(states, table.column(found["action"]), strict=True):
        if action and listed.setdefault(state, action) != action:
            raise ValueError(f"the policy has two actions for the state {state!r}")
    return listed


def reached(moves: tuple[NDArray[Any], NDArray[Any]], starts: Flags) -> Flags:
    """Which states can be come to from `starts`, given the origin and the target of each move."""
    from scipy.sparse import csgraph, csr_array

    graph = csr_array((np.ones(len(moves[0])), moves), (len(starts), len(starts)))
    return np.asarray(
        csgraph.dijkstra(graph, indices=np.flatnonzero(starts), min_only=True) < np.inf
    )


def uniform(available: Flags) -> Floats:
    """Random play: the same probability for each available action."""
    return np.asarray(available / np.maximum(available.sum(axis=1, keepdims=True), 1))


def as_probabilities(policy: Policy, available: Flags) -> Floats:
    """(S, A) probabilities, from a checked policy. A state with no action has a row of zeros."""
    return policy if policy.ndim == 2 else certain(policy, available.shape[1]) * available


def certain(actions: Integers, n_actions: int) -> Floats:
    """Give each of `actions` the probability 1, on a new last axis."""
    probabilities = np.zeros((*actions.shape, n_actions))
    probabilities.put(np.arange(0, probabilities.size, n_actions) + actions.ravel(), 1.0)
    return probabilities


def checked_actions(actions: Policy, available: Flags, describe: Describer) -> Integers:
    """Check `actions`, whose last axis is the state. Any number will do where there is none."""
    n_actions, is_restricted = available.shape[1], not available.all()
    if is_restricted:
        actions = np.where(available.any(axis=1), actions, 0)
    is_whole = actions.dtype.kind in "iu" or (actions == actions.round()).all()
    if not (is_whole and actions.min(initial=0) >= 0 and actions.max(initial=0) < n_actions):
        place = tuple(np.argwhere(~np.isin(actions, np.arange(n_actions)))[0])
        raise ValueError(
            f"the policy takes action {actions[place]} in {describe(place[-1])}; "
            f"actions are whole numbers from 0 to {n_actions - 1}"
        )
    actions = actions.astype(np.int64, copy=False)
    if is_restricted:
        missing = ~available[np.arange(len(available)), actions] & available.any(axis=1)
        if missing.any():
            place = tuple(np.argwhere(missing)[0])
            raise _unavailable(describe(place[-1], actions[place]))
    return actions


def _checked_probabilities(given: Policy, available: Flags, describe: Describer) -> Floats:
    """Make each row of (S, A) probabilities sum to exactly 1, or to 0 if it has no action."""
    probabilities, is_idle = given.astype(np.float64, order="C"), np.zeros(len(given), np.bool_)
    if not available.all():
        is_idle[:] = ~available.any(axis=1)
        probabilities[is_idle] = 0.0
        if len(missing := np.argwhere(~available & (probabilities > 0))):
            raise _unavailable(describe(*missing[0]))
    totals = probabilities @ np.ones(probabilities.shape[1]) + is_idle
    if not (probabilities.min() >= 0 and abs(totals - 1).max() <= TOLERANCE):  # NaN fails both.
        state = ((probabilities >= 0).all(axis=1) & (abs(totals - 1) <= TOLERANCE)).argmin()
        raise ValueError(
            f"the policy's probabilities in {describe(state)} are {probabilities[state].tolist()}; "
            "they must be from 0 to 1 and sum to 1"
        )
    probabilities /= totals[:, None]
    return probabilities


def _unavailable(what: str) -> ValueError:
    return ValueError(f"the policy takes {what}, which is not available")
