import re

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import gridworld_agents as ga
from gridworld_agents import plots
from tests.plots import drawn


def test_frames_are_the_textbooks_sweeps():
    animation = plots.animate_value_iteration("4x3")
    ax = animation.ax
    assert drawn.labels(ax, "value")[1, 1] == "0.705"
    animation.show(2)
    assert ax.get_title() == "Value iteration after 2 sweeps"
    assert len(drawn.texts(ax, "value")) == 9
    assert drawn.labels(ax, "value")[3, 3] == "0.752"  # -0.04 + 0.8 × 1 + 0.2 × -0.04
    assert drawn.arrows(ax)[3, 3] == "→"
    animation.show(0)
    assert (set(drawn.labels(ax, "value").values()), drawn.arrows(ax)) == ({"0.000"}, {})
    assert not pyplot.get_fignums()


def test_many_sweeps_are_thinned_and_the_last_is_kept():
    frames = plots.animate_value_iteration("4x3", sweeps=21, frames=6).frames
    assert [int(frame.title.split()[3]) for frame in frames] == [0, 4, 8, 12, 16, 20, 21]


def test_watching_an_agent_does_not_change_what_it_learns():
    watched, alone = (ga.QLearning("4x3", seed=0, engine="gymnasium") for _ in range(2))
    frames = plots.animate_learning(watched, 800, frames=2).frames
    assert np.array_equal(watched.q, alone.learn(800).q)
    assert [frame.title for frame in frames] == [
        f"QLearning after {n} steps" for n in (0, 100, 800)
    ]
    assert np.isnan(frames[0].values).all()
    assert np.array_equal(frames[-1].values, alone.values[ga.grid_layout("4x3").floor.ravel()])


def test_a_gif_has_every_frame_and_rests_on_the_last(tmp_path):
    plots.animate_value_iteration("4x3", sweeps=2).save(tmp_path / "a.gif", fps=5)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (3, 200)
        gif.seek(2)
        assert gif.info["duration"] > 1000


def test_the_page_has_a_slider_and_needs_nothing_else(tmp_path):
    agent = type("<script>$", (ga.QLearning,), {})("4x3", seed=0, engine="gymnasium")
    plots.animate_learning(agent, 100, frames=2).save(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert 'type="range"' in page
    assert page.count("data:image/png;base64") == 3
    assert not re.search(r'https?:|<link|class="fa |@import', page)
    assert "<title>&lt;script&gt;$</title>" in page
    assert [file.name for file in tmp_path.iterdir()] == ["a.html"]


def test_bad_input_is_refused(tmp_path):
    agent = ga.QLearning("4x3")
    with pytest.raises(ValueError, match="from 2 to 500, not 501"):
        plots.animate_learning(agent, 100, frames=501)
    assert agent.steps == 0
    animation = plots.animate_value_iteration("4x3", sweeps=1)
    with pytest.raises(ValueError, match=r"\.gif, \.html"):
        animation.save(tmp_path / "a.mp4")
    with pytest.raises(ValueError, match="from 1 to 50, not 0"):
        animation.save(tmp_path / "a.gif", fps=0)


def test_a_gif_looks_as_the_axes_do(tmp_path):
    animation = plots.animate_value_iteration("4x3", sweeps=2)
    animation.save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        gif.seek(1)
        filmed = np.asarray(gif.convert("L"), float)
    assert filmed.shape[0] >= 1000
    misses = []
    for index in range(3):
        animation.show(index)
        animation.ax.figure.savefig(
            tmp_path / "a.png", dpi=1080 / animation.ax.figure.get_figheight()
        )
        with Image.open(tmp_path / "a.png") as still:
            misses.append((abs(np.asarray(still.convert("L")) - filmed) > 128).mean())
    assert misses[1] < min(misses[0], misses[2], 0.01)


def test_policy_iteration_shows_each_policy():
    animation = plots.animate_policy_iteration("4x3", policy="up")
    assert len(animation.frames) == 5
    animation.show(0)
    assert set(drawn.arrows(animation.ax).values()) == {"↑"}
