import numpy as np
import pytest
from matplotlib import pyplot

import gridworld_agents as ga
from gridworld_agents import planning, plots
from gridworld_agents.plots import style
from tests.plots import drawn


def test_learned_and_exact_share_their_colours():
    agent = ga.QLearning("4x3", seed=0, gamma=0.9)
    agent.q[8, 1] = 0.296467
    learned, exact = plots.learned_and_exact(agent)
    assert drawn.labels(learned, "value")[1, 1] == drawn.labels(exact, "value")[1, 1] == "0.296"
    assert drawn.colour(learned, (1, 1)) == drawn.colour(exact, (1, 1))
    assert drawn.colour(learned, (3, 3)) != drawn.colour(exact, (3, 3))
    assert (drawn.arrows(learned)[1, 1], drawn.arrows(exact)[1, 1]) == ("→", "↑")


def test_a_prediction_agent_stands_beside_the_values_of_its_own_policy():
    _, exact = plots.learned_and_exact(ga.TDPrediction("corners", policy="random"))
    assert [drawn.labels(exact, "value")[x, 4] for x in (2, 3, 4)] == ["−14", "−20", "−22"]


def test_the_nine_policies_of_the_4x3_world():
    axes = plots.thresholds("4x3")
    titles = [ax.get_title() for ax in axes]
    assert titles[:2] == ["r < −1.6497", "−1.6497 < r < −1.5643"]
    assert titles[8:] == ["−0.0221 < r < 0"]
    assert (drawn.arrows(axes[0])[3, 2], drawn.arrows(axes[-1])[4, 1]) == ("→", "↓")
    tinted = [
        cell for cell in drawn.arrows(axes[1]) if drawn.colour(axes[1], cell) == style.CHANGED
    ]
    assert tinted == [(3, 2)]


def test_many_ranges_are_thinned_and_the_heading_says_so():
    actions = np.ones((12, 4), bool)
    ranges = [planning.PolicyRange(n / 1e6, (n + 1) / 1e6, None, actions) for n in range(30)]
    axes = plots.thresholds("4x3", ranges)
    assert len({ax.get_title() for ax in axes}) == 12
    assert "12 of 30 ranges" in axes[0].figure.get_suptitle()


def test_panels_take_one_axes_each():
    _, axes = pyplot.subplots(1, 2)
    assert list(plots.learned_and_exact(ga.QLearning("4x3"), ax=axes)) == list(axes)
    with pytest.raises(ValueError, match="2 panels; ax holds 1"):
        plots.learned_and_exact(ga.QLearning("4x3"), ax=axes[0])
