import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import gridworld_agents as ga
from gridworld_agents import plots
from gridworld_env import MDP, as_mdp
from tests.plots import drawn

BAD = r"$\oops$"


def chain(names, actions=("stay", "go")):
    stay, go = actions
    table = {
        here: {stay: [(1.0, here, 0, False)], go: [(1.0, there, 1, False)]}
        for here, there in zip(names, [*names[1:], names[0]], strict=True)
    }
    return MDP.from_table(table)


def test_the_gamblers_values_and_stakes_lie_along_the_capital():
    top, bottom = plots.values(ga.value_iteration("gambler")).figure.axes
    values = dict(top.lines[0].get_xydata())
    assert (sorted(values), values[50]) == ([*range(1, 100)], pytest.approx(0.4))
    assert (bottom.get_xlabel(), bottom.get_ylabel()) == ("capital", "stake")
    stakes = bottom.collections[0].get_offsets()
    assert [stakes[stakes[:, 0] == x, 1].tolist() for x in (50, 51)] == [[50], [1, 49]]


def test_blackjack_has_a_table_with_and_without_a_usable_ace():
    panels = plots.policy(ga.value_iteration("blackjack")).figure.axes
    assert [ax.get_title() for ax in panels] == ["usable ace: no", "usable ace: yes"]
    assert (panels[0].get_xlabel(), panels[0].get_ylabel()) == ("dealer's card", "player's sum")
    hard, soft = (drawn.labels(ax, "action") for ax in panels)
    assert [hard[column, 0] for column in (2, 3, 5, 6)] == ["hit", "stick", "stick", "hit"]
    assert (hard[4, 5], soft[4, 5]) == ("stick", "hit")  # 17 against a 5.


def test_a_small_mdp_is_a_graph_with_the_policy_in_bold():
    ax = plots.values(ga.value_iteration("forest"))
    assert [text.get_text() for text in drawn.texts(ax, "value")] == ["26.2", "29.5", "33.5"]
    outcomes = drawn.texts(ax, "outcome")
    assert len(outcomes) == len(as_mdp("forest").next_states)
    assert {t.get_text().split()[0] for t in outcomes if t.get_weight() == "bold"} == {"wait"}


@pytest.mark.parametrize("name", ["forest", "river-swim", "maximization-bias"])
def test_the_labels_of_a_graph_do_not_overlap(name):
    assert not drawn.overlapping(plots.world(name))


@pytest.mark.parametrize(
    "names",
    [[BAD, "b"], [f"{BAD}{n}" for n in range(12)], [(BAD, n, BAD) for n in range(3)]],
    ids=["graph", "line", "plane"],
)
def test_names_stay_text_in_every_figure(names):
    mdp = chain(names, (BAD, "_go"))
    agent = ga.QLearning(mdp, seed=0, engine="gymnasium").learn(30)
    for figure in plots.q_values, plots.visits, plots.learned_and_exact:
        np.ravel(figure(agent))[0].figure.figure.draw_without_rendering()  # A formula would raise.


def test_given_axes_hold_all_the_panels():
    ax = pyplot.figure().add_subplot()
    assert plots.values(ga.value_iteration("blackjack"), ax=ax, title="mine") is ax
    assert (len(ax.child_axes), ax.get_title(), len(pyplot.get_fignums())) == (4, "mine", 1)


def test_an_agent_without_a_table_shows_the_states_that_it_met():
    agent = ga.QLearning("Blackjack-v1", seed=0).learn(20)
    shown = [text for ax in plots.visits(agent).figure.axes for text in ax.texts]
    assert sum(int(text.get_text()) for text in shown) == 20


def test_a_problem_without_a_map_is_animated(tmp_path):
    plots.animate_value_iteration("gambler", sweeps=2).save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames == 3
