"""Every form of policy, as people write it."""

from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest

from gridworld_agents.names import Names
from gridworld_agents.planning import (
    evaluate_policy,
    policy_probabilities,
    read_policy,
    value_iteration,
)
from gridworld_agents.scoring import gap
from gridworld_agents.training.spaces import Numbering
from gridworld_env import MDP, coordinates, load_world, make_env, one_hot

WORLD = load_world("4x3")
BEST = np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 3, 3, 3])
FLOOR = np.flatnonzero(WORLD.floor)
NAMES = [WORLD.action_names[action] for action in BEST]
STAKES = MDP.from_table(
    {
        10: {1: [(1.0, 20, 1, False)], 2: [(1.0, 30, 5, False)]},
        20: {2: [(1.0, 30, 2, False)], 3: [(1.0, 30, 3, False)]},
        30: {},
    },
    start=10,
    gamma=1,
)


class Model:
    def __init__(self, decide):
        self.decide = decide

    def predict(self, observation, deterministic=False):
        assert deterministic
        return np.array(self.decide(observation)), None


FORMS = {
    "floats": BEST.astype(float),
    "laid out as the map": BEST.reshape(3, 4),
    "names": NAMES,
    "None in walls": [action if state in FLOOR else None for state, action in enumerate(BEST)],
    "by state": {state: BEST[state] for state in FLOOR},
    "by cell": {WORLD.mdp.state_names[state]: NAMES[state].upper() for state in FLOOR},
    "by printed cell": {WORLD.mdp.state_name(state): NAMES[state] for state in FLOOR},
    "with a default": defaultdict(int, {s: a for s, a in enumerate(BEST) if a}),
    "chances by name": {state: {NAMES[state]: 1.0} for state in FLOOR},
    "a function": {state: BEST[state] for state in FLOOR}.__getitem__,
    "a function for chances": lambda state: np.eye(4)[BEST[state]],
    "arrows": "→ → → +1\n↑ # ↑ -1\n↑ ← ← ←\n",
    "without spaces": "\r\n  >>>G\r\n  ^#^X\r\n  ^<<<\r\n",
    "initials": "E,E,E,.\nN,#,N,.\nN,W,W,W",
    "blank walls": '"R";"R";"R";\nU;;U;\nU;L;L;L\n;;;\n',
    "one line": " ".join(map(str, BEST)),
    "rows": ["RRR.", "U#U.", "ULLL"],
    "lists of marks": [list("RRR."), list("U#U."), list("ULLL")],
    "a model": Model(BEST.__getitem__),
    "a solution": value_iteration(WORLD),
    "a frame's column": value_iteration(WORLD).to_frame()["action"],
}


@pytest.mark.parametrize("source", ["4x3", WORLD.mdp], ids=["world", "mdp"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_policy(form, source):
    assert (policy_probabilities(FORMS[form], source) == np.eye(4)[BEST])[FLOOR].all()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("→ → →\n↑ ↑ ↑\n↑ ← ←\n↑ ← ←", "4 rows of 3 entries, but the world has 3 rows of 4"),
        ("→ → → .\n↑ ↑ .\n↑ ← ← ← ←", "3 or 4 or 5 entries"),
        ("→ → → .\n↑ # ? .\n↑ ← ← ←", r"\(3, 2\): the action '\?' must be .* one of up"),
        ("sideways", "not 'sideways'"),
        ("", "is empty"),
        ({8: "up"}, r"reaches \(1, 3\), but has no entry"),
        ({(0, 0): "up"}, "off the map"),
        ({8: "up", (1, 1): "left"}, r"two entries for \(1, 1\)"),
        (dict.fromkeys(range(12), (0.5, 0.4, 0, 0)), "sum to 1"),
        (lambda state: 4, "the action '4' must be a number from 0 to 3"),
        (lambda state: None, "the action 'None' must be"),
        (BEST.reshape(4, 3), r"shape \(4, 3\)"),
        (None, "not None"),
        (Model, "a policy is"),
    ],
)
def test_a_faulty_policy_is_refused_with_the_cause(policy, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_policy(policy, "4x3")


def test_arrows_follow_the_environments_own_order_of_actions():
    assert read_policy("<v>^\n" * 4, "FrozenLake-v1")[:4].tolist() == [0, 1, 2, 3]


def reverse(env):
    return gym.wrappers.TransformObservation(env, lambda state: 11 - state, env.observation_space)


@pytest.mark.parametrize(
    ("wrap", "state_of"),
    [
        (one_hot, np.argmax),
        (coordinates, lambda xy: round(3 * xy[0]) + 4 * round(2 - 2 * xy[1])),
        (reverse, lambda seen: 11 - seen),
    ],
)
def test_functions_and_models_are_shown_the_wrappers_observations(wrap, state_of):
    env = wrap(make_env("4x3"))
    assert gap(env, lambda seen: BEST[state_of(seen)]) == 0
    assert gap(env, Model(lambda seen: BEST[state_of(seen)])) == 0


def test_a_dict_goes_by_names_and_an_array_by_indices():
    assert read_policy({10: 1, 20: 3}, STAKES).tolist() == [0, 2, 0]
    assert evaluate_policy(STAKES, [0, 2, -1]).tolist() == [4, 3, 0]
    assert evaluate_policy(STAKES, {10: 2})[0] == 5  # It never comes to 20.


@pytest.mark.parametrize("policy", [[0, 0, 0], {10: 1, 20: 1}, np.full((3, 3), 1 / 3), lambda s: 0])
def test_an_unavailable_action_is_refused(policy):
    with pytest.raises(ValueError, match=r"action . in state .0, which is not available"):
        read_policy(policy, STAKES)


def test_a_model_that_ignores_the_mask_is_played_as_the_environment_plays_it():
    with pytest.warns(UserWarning, match="action 1 in state 20"):
        assert read_policy(Model(lambda state: 0), STAKES).tolist() == [0, 1, 0]
    assert read_policy([2, 2, 2], STAKES, as_sent=True).tolist() == [0, 2, 0]
    assert read_policy(np.full((3, 3), 1 / 3), STAKES, as_sent=True)[1] == pytest.approx(
        [0, 2 / 3, 1 / 3]
    )


def test_an_environment_needs_no_table():
    env = gym.make("Blackjack-v1")
    names = Names(env, Numbering)
    seen = names.observations
    policy = read_policy(lambda hand: hand[0] < 20, names)
    assert policy[[seen.encode((19, 5, 0)), seen.encode((20, 5, 1))]].tolist() == [1, 0]
    assert read_policy({(12, 2, 0): 1}, names).sum() == 1
    assert (read_policy("random", names) == 0.5).all()


@pytest.mark.parametrize("name", ["4x3", "gambler", "blackjack", "maximization-bias"])
def test_a_solutions_frame_is_a_policy(name):
    best = value_iteration(name)
    for policy in best.to_frame(), best.to_frame().to_csv(sep=";"):
        values = evaluate_policy(name, policy)
        np.testing.assert_allclose(values, best.values, atol=1e-7)


def test_a_table_of_states_and_actions_is_a_policy():
    table = "Action, State\ncut, 2\n\nwait, 0\ncut, 1\n"
    assert read_policy(table, "forest").tolist() == [0, 1, 1]
    with pytest.raises(ValueError, match="two actions for the state '2'"):
        read_policy(table + "wait, 2", "forest")
