"""Other people's layouts of an MDP, read into the five arrays of ours."""

from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

Layout = Literal["state-first", "action-first"]


class Outcomes(NamedTuple):
    """The positional arguments of `MDP`, which validates them."""

    offsets: ArrayLike
    next_states: ArrayLike
    probabilities: ArrayLike
    rewards: ArrayLike
    terminated: ArrayLike


def read_toy_text(
    table: Any, states: range | None = None, actions: range | None = None
) -> tuple[Outcomes, int]:
    """The outcomes in a toy-text `P`, numbered from 0, and the number of actions."""
    offsets, listed = [0], []
    place = "P[0]"
    try:
        states = states or range(len(table))
        actions = actions or range(len(table[0]))
        for state in states:
            for action in actions:
                place = f"P[{state}][{action}]"
                for chance, next_state, reward, ends in table[state][action]:
                    listed.append((next_state - states.start, chance, reward, ends))
                offsets.append(len(listed))
        next_states, chances, rewards, terminated = zip(*listed, strict=True)
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(
            f"cannot read {place} ({error!r}): every state and action needs a list of "
            "(probability, next state, reward, terminated)"
        ) from error
    if len(table) != len(states) or any(len(table[state]) != len(actions) for state in states):
        raise ValueError(f"P must list exactly {len(states)} states of {len(actions)} actions each")
    return Outcomes(offsets, next_states, chances, rewards, terminated), len(actions)


def read_arrays(
    transitions: Any, rewards: Any, layout: Layout | None, terminal: ArrayLike
) -> tuple[Outcomes, int]:
    """The outcomes in the arrays that `MDP.from_arrays` describes, and the number of actions."""
    from scipy import sparse

    matrix, shape = _stacked("transitions", transitions)
    layout = _layout(shape, layout, per_action=_is_sparse_list(transitions))
    n_rows, n_states = matrix.shape
    n_actions = n_rows // n_states
    given_row = np.arange(n_rows)  # For each of our rows, where the caller has it.
    if layout == "action-first":
        given_row = given_row.reshape(n_actions, n_states).T.ravel()

    is_terminal = _terminal_mask(terminal, n_states)
    ignored = is_terminal.repeat(n_actions)
    # A terminal state's rows become loops, taken from an identity matrix placed underneath.
    with_loops = sparse.vstack([matrix, sparse.eye_array(n_states, format="csr")], format="csr")
    table = with_loops[np.where(ignored, n_rows + np.arange(n_rows) // n_actions, given_row)]
    if table.nnz == 0:
        raise ValueError(
            "transitions is all zeros; each state and action needs chances summing to 1"
        )
    row = np.arange(n_rows).repeat(np.diff(table.indptr))

    per_outcome = _is_sparse_list(rewards) or np.shape(rewards) == shape
    if per_outcome:
        reward_matrix, reward_shape = _stacked("rewards", rewards)
        if reward_shape != shape:
            raise ValueError(f"rewards has shape {reward_shape}, but transitions has {shape}")
        paid = reward_matrix[given_row[row], table.indices]
    else:
        paid = _row_rewards(rewards, given_row, n_states, single_matrix=len(shape) == 2)[row]
    paid = np.where(ignored[row], 0.0, paid)
    ends = is_terminal[table.indices]
    return Outcomes(table.indptr, table.indices, table.data, paid, ends), n_actions


def _is_sparse_list(value: Any) -> bool:
    from scipy import sparse

    is_list = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.object_
    return is_list and any(map(sparse.issparse, value))


def _stacked(name: str, value: Any) -> tuple[Any, tuple[int, ...]]:
    """`value` as a sparse matrix with a column for each next state, and its shape as given."""
    from scipy import sparse

    if _is_sparse_list(value):
        shapes = {np.shape(block) for block in value}
        if len(shapes) != 1:
            raise ValueError(f"the matrices in {name} must all be (S, S), not {sorted(shapes)}")
        shape = (len(value), *shapes.pop())
        value = sparse.vstack([sparse.csr_array(block) for block in value])
    else:
        value = value if sparse.issparse(value) else np.asarray(value, dtype=np.float64)
        shape = value.shape
    if len(shape) not in (2, 3) or 0 in shape or (len(shape) == 2 and shape[0] % shape[1]):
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


def _row_rewards(
    rewards: Any, given_row: NDArray[np.int64], n_states: int, single_matrix: bool
) -> NDArray[np.float64]:
    n_actions = len(given_row) // n_states
    values = np.asarray(rewards.toarray() if hasattr(rewards, "toarray") else rewards, np.float64)
    if values.shape == (n_states,):
        return values.repeat(n_actions)
    if values.shape == (n_states, n_actions):
        return values.ravel()
    if values.shape == given_row.shape and single_matrix:
        return values[given_row]
    raise ValueError(
        f"rewards has shape {values.shape}; it must be ({n_states},) for states, "
        f"({n_states}, {n_actions}) for states and actions, or the shape of transitions"
    )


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
