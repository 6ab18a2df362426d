import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex, to_rgb
from PIL import Image

import gridworld_agents as ga
from gridworld_agents import plots, recordings
from gridworld_agents.plots import style
from gridworld_env import World, load_world, maze
from tests.plots import drawn

POLICY = {(1, 3): "→", (2, 3): "→", (3, 3): "→", (1, 2): "↑", (3, 2): "↑"}
POLICY |= {(1, 1): "↑", (2, 1): "←", (3, 1): "←", (4, 1): "←"}


@pytest.fixture(scope="module")
def best():
    return ga.value_iteration("4x3")


def test_values_policy_and_scenery_of_the_4x3_world(best):
    ax = plots.values(best)
    values = drawn.labels(ax, "value")
    assert (values[1, 1], values[3, 3], values[4, 1]) == ("0.705", "0.918", "0.388")
    assert values.keys() == POLICY.keys()
    assert drawn.arrows(ax) == POLICY
    assert drawn.labels(ax, "exit") == {(4, 3): "+1", (4, 2): "−1"}
    assert drawn.marked(ax, "starts") == {(1, 1)}
    scenery = [drawn.colour(ax, cell) for cell in ((2, 2), (4, 3), (4, 2))]
    assert scenery == [style.WALL, style.GOOD, style.BAD]
    assert (list(ax.get_xticks()), list(ax.get_yticks())) == ([1, 2, 3, 4], [1, 2, 3])
    by_darkness = sorted(values, key=lambda cell: -sum(to_rgb(drawn.colour(ax, cell))))
    assert by_darkness == sorted(values, key=values.get)


def test_frozen_lake_has_its_own_action_order_and_shows_a_tie():
    best = ga.value_iteration("FrozenLake-v1")
    arrows = drawn.arrows(plots.values(best))
    assert (arrows[1, 4], arrows[2, 4], arrows[2, 1], arrows[3, 1]) == ("←", "↑", "→", "↓")
    assert arrows[3, 3] == "←→"
    assert drawn.action_labels(plots.q_values(best), "best q")[(1, 4), "←"] == "0.542"


def test_q_is_four_triangles_with_the_best_in_bold(best):
    ax = plots.q_values(best)
    labels = drawn.action_labels(ax, "q", "best q")
    assert [labels[(3, 2), arrow] for arrow in "↑→↓←"] == ["0.660", "−0.687", "0.415", "0.641"]
    assert drawn.action_labels(ax, "best q").keys() == set(POLICY.items())
    (triangles,) = (shape for shape in ax.collections if shape.get_gid() == "q")
    disasters = set()
    for corners, fill in zip(drawn.polygons(ax, "q"), triangles.get_facecolor(), strict=True):
        if to_hex(fill) == style.OFF_SCALE:
            disasters.add(
                (drawn.cell_of(corners[0]), drawn.direction(corners.mean(0) - corners[0]))
            )
    assert disasters == {((3, 2), "→"), ((4, 1), "↑")}


@pytest.mark.parametrize("actions", [2, 8, 9])
def test_q_of_other_action_sets(actions):
    world = World.from_text("S G", actions=actions)
    ax = plots.q_values(world, np.tile(np.arange(actions), (2, 1)))
    expected = {((1, 1), arrow): str(number) for number, arrow in enumerate(world.arrows)}
    assert drawn.action_labels(ax, "q", "best q") == expected


def test_staying_is_a_ring_and_a_diagonal_an_arrow():
    ax = plots.policy(World.from_text("S . G", actions=9), [8, 4, 0])
    assert (drawn.marked(ax, "stays"), drawn.arrows(ax)) == ({(1, 1)}, {(2, 1): "↗"})


def test_a_stochastic_policy_has_arrows_by_area_and_percentages():
    ax = plots.policy("4x3", np.tile([0.64, 0.16, 0.2, 0.0], (12, 1)))
    lengths, labels = drawn.arrow_lengths(ax), drawn.action_labels(ax, "chance")
    assert lengths[(1, 1), "↑"] == pytest.approx(2 * lengths[(1, 1), "→"])
    assert [labels.get(((1, 1), arrow)) for arrow in "↑→↓←"] == ["64", "16", "20", None]


def test_an_agent_shows_its_own_tables_and_ties():
    agent = ga.QLearning("4x3", seed=0)
    agent.q[8] = 0.5, 0.25, 0.5, 0.0
    ax = plots.values(agent)
    assert (drawn.labels(ax, "value")[1, 1], drawn.arrows(ax)[1, 1]) == ("0.500", "↑↓")
    for uniform in ga.Reinforce("4x3"), ga.ModelBased("4x3", policy="random"):
        assert set(drawn.action_labels(plots.policy(uniform), "chance").values()) == {"25"}


def test_visits_add_up_over_actions():
    agent = ga.QLearning("4x3", seed=0)
    agent.visit_counts[8] = 1000, 200, 30, 4
    ax = plots.visits(agent)
    assert drawn.labels(ax, "count") == dict.fromkeys(POLICY, "0") | {(1, 1): "1,234"}
    assert (drawn.colour(ax, (2, 1)), drawn.legend(ax)) == (style.NOTHING, ["never visited"])


def test_minus_infinity_leaves_the_other_colours_alone():
    best = ga.value_iteration(World.from_text(". # S . +1"))
    ax = plots.values(best)
    assert (drawn.labels(ax, "value")[1, 1], drawn.colour(ax, (1, 1))) == ("−∞", style.OFF_SCALE)
    assert drawn.arrows(ax) == {(3, 1): "→", (4, 1): "→"}
    assert drawn.colour(ax, (3, 1)) != drawn.colour(ax, (4, 1))
    assert drawn.action_labels(plots.q_values(best), "q")[(1, 1), "↑"] == "−∞"


@pytest.mark.parametrize("text", [". .", "S +1"])
def test_worlds_with_one_value_or_none_that_is_finite(text):
    best = ga.value_iteration(World.from_text(text))
    for figure in plots.values, plots.q_values:
        assert not drawn.overlapping(figure(best))


def test_wind_jumps_and_cliffs_are_shown():
    (wind,) = plots.policy("windy", np.zeros(70)).child_axes
    assert [label.get_text() for label in wind.get_xticklabels()][5:8] == ["↑1", "↑2", "↑2"]
    ax = plots.policy("jumps", np.zeros(25))
    assert drawn.labels(ax, "reward") == {(2, 5): "+10", (4, 5): "+5"}
    assert (drawn.marked(ax, "jumps"), len(ax.patches)) == ({(2, 5), (4, 5)}, 2)
    cliffs = drawn.marked(plots.policy("CliffWalking-v1", np.zeros(48)), "cliffs")
    assert cliffs == {(x, 1) for x in range(2, 12)}


@pytest.mark.parametrize("figure", [plots.values, plots.q_values])
def test_labels_do_not_overlap_even_when_the_figure_shrinks(figure):
    ax = figure(ga.value_iteration(load_world("cliff", slip=0.2)))
    ax.figure.set_size_inches(5, 2)
    assert len(ax.texts) > 37
    assert not drawn.overlapping(ax)


def test_a_50x50_world_drops_labels_and_keeps_arrows():
    world = maze(50, 50)
    ax = plots.values(ga.value_iteration(world))
    assert not ax.texts
    assert len(drawn.arrows(ax)) == world.floor.sum()
    assert drawn.legend(ax) == ["start", "wall", "goal"]


def test_a_million_cells_are_one_image_and_a_few_pins():
    world = World.from_text("S" + "." * 999 + "\n" + ("." * 1000 + "\n") * 998 + "." * 999 + "G")
    policy = np.zeros(10**6, int)
    policy[1] = 2
    ax = plots.policy(world, policy)
    assert not [*ax.texts, *ax.collections, *ax.patches]
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 1000]], [[1000, 1]]]
    key = dict(zip(drawn.legend(ax), ax.get_legend().legend_handles, strict=True))
    assert drawn.colour(ax, (2, 1000)) == to_hex(key["down"].get_facecolor())
    assert drawn.colour(ax, (3, 1000)) == to_hex(key["up"].get_facecolor())


@pytest.mark.parametrize("figure", [plots.values, plots.q_values, plots.policy, plots.visits])
def test_a_figure_draws_on_the_axes_that_it_is_given(figure):
    ax = pyplot.figure().add_subplot()
    assert figure(ga.QLearning("4x3"), ax=ax, title=r"$\oops$") is ax
    assert len(pyplot.get_fignums()) == 1
    assert (ax.get_title(), ax.title.get_parse_math()) == (r"$\oops$", False)


def test_a_solution_displays_itself_once(best):
    assert Image.open(io.BytesIO(best._repr_png_())).format == "PNG"
    assert not pyplot.get_fignums()
    assert ga.value_iteration(best.mdp)._repr_png_() is None


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: plots.graph("Taxi-v4"), ValueError, "can show 30 states"),
        (lambda: plots.values("4x3", np.zeros((4, 3))), ValueError, r"\(3, 4\), not \(4, 3\)"),
        (lambda: plots.values("4x3"), TypeError, "no `values`"),
        (lambda: plots.policy("4x3"), TypeError, "no `policy`"),
        (lambda: plots.policy("4x3", np.full(12, 4)), ValueError, "action 4"),
        (lambda: plots.q_values(ga.TDPrediction("4x3", policy="random")), TypeError, "no `q`"),
        (lambda: plots.visits("4x3", np.full(12, -1)), ValueError, "0 or more, not -1"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert not pyplot.get_fignums()


def test_a_replay_shows_only_what_the_episodes_did(tmp_path):
    (tmp_path / "e.txt").write_text("(3, 2) -1, (3, 3) -1, (4, 3) +100")
    for subject in ga.replay(tmp_path / "e.txt"), recordings.replayed(tmp_path / "e.txt"):
        ax = plots.values(subject)
        assert drawn.labels(ax, "value") == {(3, 2): "98", (3, 3): "99"}
        assert (drawn.labels(ax, "exit"), drawn.arrows(ax)) == ({(4, 3): "+100"}, {})
        assert drawn.colour(ax, (4, 2)) == style.NEUTRAL
        assert drawn.colour(ax, (1, 1)) == style.NOTHING


def test_an_action_never_tried_has_no_q():
    agent = ga.QLearning("4x3", seed=0, engine="gymnasium").learn(1)
    assert len(drawn.texts(plots.q_values(agent), "q", "best q")) == 1


def test_the_world_shows_its_rewards_and_slips():
    ax = plots.world(load_world("4x3", slip=(0.1, 0.2, 0.05)))
    assert drawn.labels(ax, "step reward") == dict.fromkeys(POLICY, "−0.04")
    slips = {t.get_text(): t.get_position() for t in drawn.texts(ax.figure.axes[1], "slip")}
    assert slips["0.1"][0] < 0 < slips["0.2"][0]
    assert slips["0.05"][1] < 0 < slips["0.65"][1]
