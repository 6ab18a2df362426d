import base64
import random

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents.lab import editing
from gridworld_env import BUILT_INS, World, load_world, maze


def upload(lab, name, content):
    data = content.encode() if isinstance(content, str) else content
    return lab.reply("upload", name=name, content=base64.b64encode(data).decode())


def test_the_first_view_has_the_textbook_answer(lab):
    assert np.round(lab.view["exact"]["values"][8:], 3).tolist() == [0.705, 0.655, 0.611, 0.388]
    assert lab.view["exact"]["arrows"][8:] == [1, 8, 8, 8]  # Up, then left three times.
    assert lab.view["messages"] == []


def test_each_tool_and_slider_changes_the_world_and_its_answer(lab):
    lab.do("paint", states=[0, 1], kind="wall")
    lab.do("paint", states=[5], kind="floor")
    lab.do("paint", states=[7], kind="exit", reward=-2.5)
    lab.do("paint", states=[11], kind="cliff")
    lab.do("start", target=9)
    lab.do("move", origin=3, target=2)
    lab.do("resize", width=5)
    for name, value in ("step_reward", -0.1), ("slip", 0.4), ("gamma", 0.9):
        lab.do("slide", name=name, value=value)
    assert lab.holds("# # +1 . .\n. . . -2.5 .\n. S . C .", step_reward=-0.1, slip=0.4, gamma=0.9)
    assert np.allclose(lab.view["exact"]["q"], ga.value_iteration(lab.session.world).q)


def test_a_drag_is_undone_as_one_and_harms_nothing_that_it_crosses(lab):
    for target in 4, 5, 6:
        lab.do("move", origin=8, target=target, gesture=1)
    for width in 3, 2, 5:
        lab.do("resize", width=width, height=3, gesture=2)
    assert lab.holds(". . . +1 .\n. # S -1 .\n. . . . .")
    lab.do("undo")
    assert lab.do("undo")["isBuiltIn"]
    assert not lab.view["canUndo"]
    lab.do("redo")
    assert lab.holds(". . . +1\n. # S -1\n. . . .")
    assert not lab.do("slide", name="slip", value=0)["canRedo"]


@pytest.mark.parametrize("name", BUILT_INS)
def test_redrawing_a_map_keeps_all_that_is_in_it(name):
    assert editing.respelt(load_world(name)) == load_world(name)


def test_a_legend_that_redefines_the_standard_symbols_survives_an_edit():
    world = World.from_text("S#m\n. G", legend={" ": ".", "#": ".", ".": "#", "m": {"reward": -5}})
    expected = World.from_text("S . m\n# C G", legend={"m": {"reward": -5}})
    assert editing.paint(world, [4], "cliff") == expected


@pytest.mark.parametrize(
    ("intent", "message"),
    [
        ({"do": "slide", "name": "step_reward", "value": 0.1}, "No finite answer: a loop"),
        ({"do": "paint", "states": [8], "kind": "floor"}, "No start"),
        ({"do": "paint", "states": [3, 7], "kind": "floor"}, "No exit"),
        ({"do": "paint", "states": [4, 9], "kind": "wall"}, "−∞"),
    ],
)
@pytest.mark.parametrize("mode", ["build", "plan", "learn", "drive"])
def test_an_odd_world_gets_a_message_and_work_goes_on(lab, mode, intent, message):
    lab.do("show", mode=mode)
    assert message in " ".join(lab.do(**intent)["messages"])
    lab.do("iterate")
    lab.do("advance", steps=5)
    assert lab.do("undo")["messages"] == []


@pytest.mark.parametrize(
    ("intent", "message"),
    [
        ({"do": "paint", "states": list(range(12)), "kind": "wall"}, "one cell of floor"),
        ({"do": "paint", "states": [-1], "kind": "wall"}, "no state -1"),
        ({"do": "paint", "states": [0], "kind": "exit", "reward": "x"}, "reward"),
        ({"do": "slide", "name": "step_reward", "value": -1e300}, "rewards of up to"),
        ({"do": "resize", "width": 10**9}, "1 to 50 cells a side"),
        ({"do": "resize", "height": 0}, "1 to 50 cells a side"),
        ({"do": "slide", "name": "gamma", "value": 2}, "gamma"),
        ({"do": "slide", "name": "legend", "value": {}}, "no slider"),
        ({"do": "open", "name": str(BUILT_INS["cliff"].path)}, "no built-in"),
        ({"do": "change"}, "change"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(lab, intent, message):
    assert message in lab.reply(**intent)["error"]
    assert lab.view["isBuiltIn"]
    assert not lab.view["canUndo"]


def test_resizing_keeps_the_wind_and_will_not_strand_a_jump(open_lab):
    assert editing.resize(load_world("windy"), 5, 7).settings.wind == (0, 0, 0, 1, 1)
    assert (
        "A jump leads to (2, 1)"
        in open_lab("jumps").reply("paint", states=[21], kind="wall")["error"]
    )


def test_a_file_is_read_from_its_content_and_named_in_its_faults(lab):
    upload(lab, "../MINE.TOML", load_world("jumps").to_toml().encode("utf-8-sig"))
    assert lab.session.world == load_world("jumps")
    assert lab.reply("export")["takeaway"]["file"] == "MINE.toml"
    upload(lab, "sheet.csv", "S;.;1,5\r\n")
    assert lab.holds("S . 1.5")
    assert upload(lab, "bad.txt", "S . ?")["error"].startswith("bad.txt: line 1, column 3")
    assert "UTF-8" in upload(lab, "wide.txt", "S . G".encode("utf-16"))["error"]
    assert "50 cells a side" in upload(lab, "big.txt", maze(51, 5).map)["error"]
    assert "100,000 bytes" in upload(lab, "long.txt", "." * 100_001)["error"]
    assert "too many cells" in upload(lab, "cliffs.txt", (".C" * 25 + "\n") * 50)["error"]
    assert lab.holds("S . 1.5")


@pytest.mark.parametrize("name", ["4x3", "jumps", "random-walk"])
def test_any_run_of_edits_can_be_undone(open_lab, name):
    lab, rng = open_lab(name), random.Random(0)
    for _ in range(40):
        state = rng.randrange(lab.session.world.walls.size)
        kind = rng.choice(["floor", "wall", "exit", "cliff", "start"])
        intents = [
            {"do": "paint", "states": [state], "kind": kind, "reward": rng.choice([0, 1, -1e-7])},
            {"do": "resize", "width": rng.randint(1, 5), "height": rng.randint(1, 5)},
            {"do": "slide", "name": "gamma", "value": rng.choice([0, 0.5, 1])},
            {"do": "show", "mode": rng.choice(["build", "plan", "learn", "drive"])},
            {"do": "select", "state": state},
            {"do": "advance", "steps": 3},
        ]
        error = lab.reply(**rng.choice(intents)).get("error", "A ")
        assert error.startswith("A "), error  # A world needs floor, or a jump leads there.
    while lab.view["canUndo"]:
        lab.do("undo")
    assert lab.session.world == load_world(name)
