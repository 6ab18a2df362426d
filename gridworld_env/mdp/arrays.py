"""The array layouts of textbooks, MDPtoolbox and QuantEcon, read into ours."""

from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .outcomes import check_size, vector

Layout = Literal["state-first", "action-first"]
Ints = NDArray[np.integer]
Floats = NDArray[np.float64]


def read_arrays(
    transitions: Any,
    rewards: Any,
    layout: Layout | None,
    terminal: ArrayLike,
    pairs: tuple[ArrayLike | None, ArrayLike | None],
    reward_noise: Any,
) -> dict[str, Any]:
    """The arguments of `MDP`, from those that `MDP.from_arrays` describes."""
    from scipy import sparse

    given = Arrays(transitions, layout, *pairs)
    n_rows, n_states = given.matrix.shape
    is_terminal = _terminal_mask(terminal, n_states)
    state = np.arange(n_states).repeat(given.n_actions)  # Of each of our rows.
    # Underneath go loops, for terminal states, and a row of zeros, for pairs that are missing.
    extras = sparse.eye_array(n_states + 1, n_states, format="csr")
    extended = sparse.vstack([given.matrix, extras], format="csr")
    table = extended[np.where(is_terminal[state], n_rows + state, given.rows)]
    row = np.arange(len(state)).repeat(np.diff(table.indptr))
    loops = is_terminal[state[row]]

    paid, per = given.spread("rewards", rewards, row, table.indices)
    ends = is_terminal[table.indices]
    if (unpaid := loops & np.isfinite(paid) & (paid != 0)).any():
        to_exit = np.isin(table.indices, _paying_exits(paid, per, unpaid, loops, table.indices))
        ends &= loops | ~to_exit
        loops &= ~to_exit
    if reward_noise is not None:
        noise, _ = given.spread("reward_noise", reward_noise, row, table.indices)
        reward_noise = np.where(loops, 0.0, noise)
    return {
        "offsets": table.indptr,
        "next_states": table.indices,
        "probabilities": table.data,
        "rewards": np.where(loops, 0.0, paid),
        "terminated": ends,
        "reward_noise": reward_noise,
        "n_actions": given.n_actions,
    }


class Arrays:
    """Transitions as given. `rows` holds, for each of our rows, where `matrix` has it, or -1."""

    def __init__(
        self,
        transitions: Any,
        layout: Layout | None,
        s_indices: ArrayLike | None,
        a_indices: ArrayLike | None,
    ) -> None:
        self.matrix, self.shape = _stacked("transitions", transitions)
        n_rows, self.n_states = self.matrix.shape
        self.is_stated = layout is not None or s_indices is not None
        self.layout = _layout(self.shape, layout, per_action=_is_matrix_list(transitions))
        if s_indices is not None or a_indices is not None:
            self.rows = self._pair_rows(s_indices, a_indices)
        elif n_rows % self.n_states:
            raise ValueError(
                f"transitions has shape {self.shape}; it must be (S, A, S), (A, S, S) or "
                "(S * A, S). For a row for each available pair, pass s_indices and a_indices"
            )
        elif self.layout == "action-first":
            self.rows = np.arange(n_rows).reshape(-1, self.n_states).T.ravel()
        else:
            self.rows = np.arange(n_rows)
        self.n_actions = len(self.rows) // self.n_states

    def spread(self, name: str, given: Any, row: Ints, next_state: Ints) -> tuple[Floats, str]:
        """A value for each outcome, and what the caller gave one for: state, pair or outcome."""
        if _is_matrix_list(given) or _shape(name, given) == self.shape:
            matrix, shape = _stacked(name, given)
            if shape != self.shape:
                raise ValueError(f"{name} has shape {shape}, but transitions has {self.shape}")
            if len(shape) == 3 or shape != (self.n_states, self.n_actions):
                paid = matrix[self.rows[row], next_state] if len(row) else np.zeros(0)
                return paid, "outcome"
        values = np.asarray(given.toarray() if hasattr(given, "toarray") else _rows(given), float)
        by_row, per = self._by_row(name, values, given)
        return by_row[row], per

    def _by_row(self, name: str, values: Floats, given: Any) -> tuple[Floats, str]:
        n_states, n_actions = self.n_states, self.n_actions
        if values.ndim == 0:
            return np.full(len(self.rows), values), "pair"
        if len(self.shape) == 2 and values.shape == self.shape[:1]:
            if self.is_stated:
                return values[self.rows], "pair"
            if n_actions > 1:
                raise ValueError(
                    f"nothing says whose each of the {len(values)} rows is. If there is one for "
                    "each available pair, as in QuantEcon, pass s_indices and a_indices. If row "
                    'state * A + action is meant, pass layout="state-first"'
                )
        if values.shape == (n_states,):
            return values.repeat(n_actions), "state"
        if values.shape == (n_states, n_actions) and not self._is_by_action(name, values, given):
            return values.ravel(), "pair"
        if values.shape == (n_actions, n_states) and self.layout == "action-first":
            return values.T.ravel(), "pair"
        raise ValueError(
            f"{name} has shape {values.shape}; it must be ({n_states},) for states, "
            f"({n_states}, {n_actions}) for states and actions, or the shape of transitions"
        )

    def _is_by_action(self, name: str, values: Floats, given: Any) -> bool:
        """Whether a square is MDPtoolbox's sequence of a vector for each action, or is (S, A)."""
        if self.layout != "action-first" or self.n_states != self.n_actions:
            return False
        if not _is_sequence(given) or np.array_equal(values, values.T):
            return False
        if all(isinstance(entry, np.ndarray) for entry in given):
            return True
        raise ValueError(
            f"with as many actions as states, these {name} can be read two ways: pass "
            f"np.array({name}) if each row is a state's, or np.array({name}).T if an action's"
        )

    def _pair_rows(self, s_indices: ArrayLike | None, a_indices: ArrayLike | None) -> Ints:
        if s_indices is None or a_indices is None or len(self.shape) != 2:
            raise ValueError("s_indices and a_indices go together, with one (pairs, S) matrix")
        states = vector("s_indices", s_indices, np.int64)
        actions = vector("a_indices", a_indices, np.int64)
        if not len(states) == len(actions) == self.shape[0]:
            raise ValueError(
                f"transitions has {self.shape[0]} rows, but s_indices has {len(states)} entries "
                f"and a_indices {len(actions)}"
            )
        if min(states.min(), actions.min()) < 0 or states.max() >= self.n_states:
            raise ValueError(
                f"s_indices must be from 0 to {self.n_states - 1}, and a_indices from 0"
            )
        n_actions = int(actions.max()) + 1
        check_size(self.n_states, n_actions)
        rows, ours = np.full(self.n_states * n_actions, -1), states * n_actions + actions
        rows[ours] = np.arange(len(ours))
        if (twice := rows[ours] != np.arange(len(ours))).any():
            first = twice.argmax()
            raise ValueError(f"action {actions[first]} in state {states[first]} has two rows")
        return rows


def _paying_exits(
    paid: Floats, per: str, unpaid: NDArray[np.bool_], loops: NDArray[np.bool_], next_state: Ints
) -> Ints:
    """The terminal states that pay on a last step of their own, as the textbook's R(s) does."""
    states = np.unique(next_state[unpaid])
    if per == "state" and (paid != paid[0]).any():
        return states
    if per == "outcome":  # R[:, :, goal] = 1 also fills in the goal's own rows.
        arrives = ~loops & np.isin(next_state, states)
        arrivals = set(zip(next_state[arrives], paid[arrives], strict=True))
        own = zip(next_state[unpaid], paid[unpaid], strict=True)
        unpaid = unpaid.copy()
        unpaid[unpaid] = [outcome not in arrivals for outcome in own]
    if unpaid.any():
        raise ValueError(
            f"the terminal state {next_state[unpaid][0]} has the reward {paid[unpaid][0]:g}, but "
            "no step is taken there. If it is not meant to be paid, make it 0. If it is, add it "
            "to the rewards of the outcomes that arrive there"
        )
    return states[:0]


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.object_


def _rows(value: Any) -> Any:
    return list(value) if _is_sequence(value) else value


def _shape(name: str, value: Any) -> tuple[int, ...]:
    try:
        return tuple(np.shape(_rows(value)))
    except ValueError:
        raise ValueError(f"the entries of {name} must all have one shape") from None


def _is_matrix_list(value: Any) -> bool:
    """Whether `value` can only be MDPtoolbox's sequence of a matrix for each action."""
    from scipy import sparse

    if isinstance(value, np.ndarray):
        return value.dtype == np.object_ and value.ndim == 1 and np.ndim(value[0]) == 2
    return _is_sequence(value) and any(map(sparse.issparse, value))


def _stacked(name: str, value: Any) -> tuple[Any, tuple[int, ...]]:
    """`value` as a sparse matrix with a column for each next state, and its shape as given."""
    from scipy import sparse

    if _is_matrix_list(value):
        shapes = {np.shape(block) for block in value}
        if len(shapes) != 1:
            raise ValueError(f"the matrices in {name} must all be (S, S), not {sorted(shapes)}")
        shape = (len(value), *shapes.pop())
        value = sparse.vstack([sparse.csr_array(block) for block in value])
    else:
        shape = _shape(name, value)
        value = value if sparse.issparse(value) else np.asarray(_rows(value), dtype=np.float64)
    if len(shape) not in (2, 3) or 0 in shape:
        raise ValueError(f"{name} has shape {shape}; it must be (S, A, S), (A, S, S) or (S * A, S)")
    return sparse.csr_array(value.reshape((-1, shape[-1])), dtype=np.float64), shape


def _layout(shape: tuple[int, ...], requested: Layout | None, per_action: bool) -> Layout:
    if requested is not None and requested not in get_args(Layout):
        raise ValueError(f'layout must be "state-first" or "action-first", not {requested!r}')
    if len(shape) == 2:
        return requested or "state-first"
    fits: dict[Layout, bool] = {
        "state-first": shape[0] == shape[2] and not per_action,
        "action-first": shape[1] == shape[2],
    }
    possible = [name for name, fit in fits.items() if fit and requested in (None, name)]
    if not possible:
        raise ValueError(
            f"transitions has shape {shape}; it must be (S, A, S) for the state-first layout, "
            "or (A, S, S) for the action-first one"
        )
    if len(possible) > 1:
        raise ValueError(
            f"transitions of shape {shape} can be read two ways: pass "
            'layout="state-first" for (S, A, S) or layout="action-first" for (A, S, S)'
        )
    return possible[0]


def _terminal_mask(terminal: ArrayLike, n_states: int) -> NDArray[np.bool_]:
    given = np.asarray(list(terminal) if isinstance(terminal, set) else terminal)
    if given.dtype == np.bool_ and given.shape == (n_states,):
        return given
    states = np.arange(n_states)
    # Repeats are refused because they betray a mask written as 0s and 1s.
    is_indices = given.dtype.kind in "iu" and len(np.unique(given)) == given.size
    if given.size and not (is_indices and np.isin(given, states).all()):
        raise ValueError(
            f"terminal must be distinct states from 0 to {n_states - 1}, "
            f"or {n_states} booleans, not {given}"
        )
    return np.isin(states, given)
