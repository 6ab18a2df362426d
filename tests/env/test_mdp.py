import pickle

import numpy as np
import pytest
from scipy import sparse

from gridworld_env import MDP
from gridworld_env.mdp.outcomes import draw

VALID = {
    "offsets": [0, 2, 3],
    "next_states": [0, 1, 1],
    "probabilities": [0.25, 0.75, 1],
    "rewards": [1, 2, 0],
    "terminated": [False, True, True],
    "n_actions": 1,
}
RNG = np.random.default_rng(0)
CHANCES = RNG.dirichlet(np.ones(3), size=(3, 2))  # 3 states and 2 actions, state first
REWARDS = RNG.normal(size=(3, 2, 3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"probabilities": [1.3, -0.3, 1]}, "action 0 in state 0 has the probability 1.3"),
        ({"probabilities": [0.25, 0.75, np.nan]}, "state 1 has the probability nan"),
        ({"probabilities": [0.25, 0.7, 1]}, "state 0 sum to 0.95"),
        ({"rewards": [1, np.nan, 0]}, "reward nan; it must be finite"),
        ({"rewards": [1, np.inf, 0]}, "reward inf"),
        ({"rewards": [1, 2]}, "rewards has 2 entries"),
        ({"rewards": [[1, 2, 0]]}, "flat list"),
        ({"rewards": [1, None, 0]}, "flat list of numbers"),
        ({"next_states": [0, 2, 1]}, "next state 2; it must be 0 to 1"),
        ({"next_states": [0, -1, 1]}, "next state -1"),
        ({"next_states": [0, 0.5, 1]}, "next_states holds 0.5"),
        ({"next_states": [0, 2**32, 1]}, "next_states holds 4294967296"),
        ({"terminated": [0, 0.5, 1]}, "terminated holds 0.5"),
        ({"offsets": [1, 2, 3]}, "must start at 0"),
        ({"reward_noise": -1}, "reward noise -1"),
        ({"reward_noise": [1, 1]}, "reward_noise has 2 entries"),
        ({"state_names": "aa"}, "two states are named 'a'"),
        ({"action_names": ["go", "stay"]}, "2 names for 1 actions"),
        ({"probabilities": [0.25, 0.75, 0], "start": 1}, "state 1, which has no action"),
        ({"offsets": [0, 4, 3]}, "offsets must never fall"),
        ({"offsets": []}, "offsets has 0 entries"),
        ({"n_actions": 3}, "3 for each state"),
        ({"n_actions": 0}, "at least 1"),
        ({"start": [1]}, "1 chances for 2 states"),
        ({"start": [1.5, -0.5]}, "smallest is -0.5"),
        ({"scored_start": [np.nan, 1]}, "scored_start must be chances"),
        ({"gamma": 2}, "gamma must be from 0 to 1"),
    ],
)
def test_malformed_tables_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        MDP(**VALID | change)


def test_impossible_outcomes_are_dropped():
    mdp = MDP(**VALID | {"probabilities": [0, 1, 1]})
    assert mdp.P == {0: {0: [(1, 1, 2, True)]}, 1: {0: [(1, 1, 0, True)]}}


def test_single_precision_chances_are_rescaled():
    mdp = MDP(**VALID | {"probabilities": np.float32([0.1, 0.9, 1])})
    assert mdp.probabilities[:2].sum() == pytest.approx(1, abs=1e-15)


def test_it_is_read_only_and_stays_so():
    rewards = np.array([1.0, 2.0, 0.0])
    original = MDP(**VALID | {"rewards": rewards})
    rewards[0] = 9
    assert original.cumulative.tolist() == [0.25, 1, 1]
    for mdp in (original, pickle.loads(pickle.dumps(original))):
        assert mdp.rewards.tolist() == [1, 2, 0]
        for name in [*list(VALID)[:5], "start", "scored_start", "cumulative", "start_cumulative"]:
            assert not getattr(mdp, name).flags.writeable
        with pytest.raises(AttributeError, match="read-only"):
            mdp.gamma = 0.5


def test_running_sums_are_numpys_and_end_in_one():
    rows = [np.full(n, 1 / n) for n in (10, 1, 7, 10, 3)]
    table = [[[(chance, 0, 0, False) for chance in row] for row in rows]]
    mdp = MDP.from_table(table)
    assert mdp.cumulative.tolist() == [x for row in rows for x in [*row.cumsum()[:-1], 1]]
    assert [draw(mdp.cumulative, 0, u) for u in (0, 0.1, np.nextafter(1, 0))] == [0, 1, 9]
    tenths = MDP.from_arrays(np.eye(11), np.zeros(11), start=[0.1] * 10 + [0])
    assert draw(tenths.start_cumulative, 0, np.nextafter(1, 0)) == 9


def expected_table(rewards):
    rewards = np.broadcast_to(rewards, CHANCES.shape)
    return {
        s: {a: [(CHANCES[s, a, t], t, rewards[s, a, t], False) for t in range(3)] for a in range(2)}
        for s in range(3)
    }


LAYOUTS = {
    "state first": (lambda array: array, None),
    "nested lists": (np.ndarray.tolist, None),
    "action first": (lambda array: array.swapaxes(0, 1), None),
    "a matrix for each action": (lambda a: list(map(sparse.csr_matrix, a.swapaxes(0, 1))), None),
    "one dense matrix": (lambda array: array.reshape(6, 3), None),
    "one sparse matrix": (lambda array: sparse.coo_array(array.reshape(6, 3)), None),
    "stacked by action": (lambda a: sparse.csc_array(np.vstack(a.swapaxes(0, 1))), "action-first"),
}


@pytest.mark.parametrize(("arrange", "layout"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_of_arrays(arrange, layout):
    for given, spread in [
        (arrange(REWARDS), REWARDS),
        (REWARDS[:, :, 0], REWARDS[:, :, :1]),
        (REWARDS[:, 0, 0], REWARDS[:, :1, :1]),
    ]:
        assert expected_table(spread) == MDP.from_arrays(arrange(CHANCES), given, layout=layout).P


def test_a_single_matrix_takes_a_reward_for_each_of_its_rows():
    matrix, rewards = np.vstack(CHANCES.swapaxes(0, 1)), REWARDS[:, :, 0].T.ravel()
    mdp = MDP.from_arrays(matrix, rewards, layout="action-first")
    assert expected_table(REWARDS[:, :, :1]) == mdp.P


def test_a_cube_needs_its_layout():
    cube = np.eye(2)[[[0, 0], [1, 1]]]
    with pytest.raises(ValueError, match="can be read two ways"):
        MDP.from_arrays(cube, [0, 0])
    for layout, next_states in {"state-first": [0, 0, 1, 1], "action-first": [0, 1, 0, 1]}.items():
        assert MDP.from_arrays(cube, [0, 0], layout=layout).next_states.tolist() == next_states


@pytest.mark.parametrize("terminal", [[2], [False, False, True]])
def test_terminal_states_end_the_episode_and_need_no_rows(terminal):
    chances = CHANCES * [[[1]], [[1]], [[0]]]
    mdp = MDP.from_arrays(chances, [1, 2, 0], terminal=terminal)
    assert [ends for *_, ends in mdp.P[0][1]] == [False, False, True]
    assert mdp.P[2] == {0: [(1, 2, 0, True)], 1: [(1, 2, 0, True)]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": np.ones((3, 2, 4))}, r"shape \(3, 2, 4\)"),
        ({"transitions": np.ones((7, 3))}, r"shape \(7, 3\)"),
        ({"transitions": [sparse.eye_array(2), sparse.eye_array(3)]}, r"must all be \(S, S\)"),
        ({"transitions": CHANCES * 0}, "all zeros"),
        ({"transitions": CHANCES * np.nan}, "probability nan"),
        ({"layout": "action-first"}, r"shape \(3, 2, 3\)"),
        ({"layout": "SAS"}, "not 'SAS'"),
        ({"rewards": np.ones((2, 3))}, r"rewards has shape \(2, 3\)"),
        ({"terminal": [3]}, "from 0 to 2"),
        ({"terminal": [0, 0, 1]}, "3 booleans"),
    ],
)
def test_malformed_arrays_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_arrays(**{"transitions": CHANCES, "rewards": REWARDS} | change)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({0: {0: [(1, 0, 0)]}}, r"cannot read P\[0\]\[0\]"),
        ({"a": {"go": (1, "a", 0, True)}}, r"cannot read P\['a'\]\['go'\]"),
        ({"a": {"go": [("a", 1, 0, True)]}}, "cannot read P"),
        ({"a": {"go": [(1, "a", True, -5)]}}, "cannot read P"),
        ({"home": {"go": [(1, "hmoe", 0, False)]}}, "'hmoe', which the table does not list"),
        ({"a": {"go": [(0.5, "a", 0, False)]}}, "action 'go' in state 'a' sum to 0.5"),
        ({}, "no outcomes"),
    ],
)
def test_malformed_toy_text_tables_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_table(table)


def test_a_start_may_be_one_state_and_terminal_states_a_set():
    mdp = MDP.from_arrays([[0, 1], [1, 0]], [0, -1], start=1, terminal={0})
    assert mdp.start.tolist() == [0, 1]
    assert mdp.outcomes(1, 0) == [(1, 0, -1, True)]
    with pytest.raises(ValueError, match="start: there is no state -1; they are 0 to 1"):
        MDP.from_arrays([[0, 1], [1, 0]], [-1, -1], start=-1)


STAY, SWAP = np.eye(2), np.eye(2)[::-1]


def as_objects(*entries):
    array = np.empty(len(entries), object)
    array[:] = entries
    return array


@pytest.mark.parametrize(
    ("transitions", "layout"),
    [
        ([STAY, SWAP], "action-first"),
        (as_objects(STAY, SWAP), None),
        (as_objects(*map(sparse.csr_array, (STAY, SWAP))), None),
    ],
)
def test_a_reward_vector_for_each_action_is_not_transposed(transitions, layout):
    by_action = np.array([[0.0, 1.0], [2.0, 3.0]])
    for rewards in (list(by_action), as_objects(*by_action), by_action.T):
        mdp = MDP.from_arrays(transitions, rewards, layout=layout)
        assert mdp.rewards.tolist() == [0, 2, 1, 3]
    with pytest.raises(ValueError, match="can be read two ways"):
        MDP.from_arrays(transitions, by_action.tolist(), layout=layout)


@pytest.mark.parametrize("n_rows", [3, 4])
def test_rows_for_pairs_need_their_indices(n_rows):
    with pytest.raises(ValueError, match="s_indices and a_indices"):
        MDP.from_arrays(np.full((n_rows, 2), 0.5), np.arange(n_rows))


def test_a_terminal_states_reward_is_paid_or_refused_but_never_dropped():
    onward = [[[0, 1.0]], [[0, 1.0]]]
    mdp = MDP.from_arrays(onward, [-1, 10], terminal=[1])
    assert mdp.P == {0: {0: [(1, 1, -1, False)]}, 1: {0: [(1, 1, 10, True)]}}
    on_arrival = MDP.from_arrays(onward, np.multiply(onward, 10), terminal=[1])
    assert on_arrival.P == {0: {0: [(1, 1, 10, True)]}, 1: {0: [(1, 1, 0, True)]}}
    for rewards in ([-1, -1], [[-1], [10]], [[[0, -1]], [[0, 10]]]):
        with pytest.raises(ValueError, match="the terminal state 1 has the reward"):
            MDP.from_arrays(onward, rewards, terminal=[1])


@pytest.mark.parametrize("seed", range(5))
def test_quantecons_forms_give_quantecons_table(seed):
    rng = np.random.default_rng(seed)
    n_states, n_actions = rng.integers(2, 6, size=2)
    chances = rng.dirichlet(np.ones(n_states), size=(n_states, n_actions))
    rewards = rng.normal(size=(n_states, n_actions))
    rewards[(rewards < -0.3) & (rewards < rewards.max(axis=1, keepdims=True))] = -np.inf
    s, a = rng.permutation(np.argwhere(rewards > -np.inf)).T
    unused = np.where(np.isinf(rewards)[:, :, None], 7.0, chances)  # Such rows may hold anything.
    for mdp in (
        MDP.from_arrays(unused, rewards, layout="state-first"),
        MDP.from_arrays(chances[s, a], rewards[s, a], s_indices=s, a_indices=a),
        MDP.from_arrays(sparse.lil_array(chances[s, a]), rewards[s, a], s_indices=s, a_indices=a),
    ):
        assert mdp.available.sum() == len(s)
        for pair in zip(s, a, strict=True):
            expected = [(p, t, rewards[pair], False) for t, p in enumerate(chances[pair])]
            assert mdp.outcomes(*pair) == expected
