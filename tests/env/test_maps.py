"""Maps as people type and save them."""

import pickle

import numpy as np
import pytest

from gridworld_env import World, load_world
from gridworld_env.maps.reading import MAX_BYTES, MapError

CLEAN = ". . . +1\n. # . -1\nS . C 0.5\n"
CSV = CLEAN.replace(" ", ",")
SAME_AS_CLEAN = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CSV.replace("\n", "\r\r\n"),
    "blank lines around": "\n \n" + CLEAN + "\t\n\n",
    "no final newline": CLEAN.rstrip(),
    "padding": "   .  .  .   +1  \n .  # .  -1\nS . C 0.5",
    "no-break spaces": CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
    "tabs": CLEAN.replace(" ", "\t"),
    "tabs that align": ".\t\t.\t.\t+1\n.\t#\t.\t-1\t\t\nS\t.\tC\t0.5",
    "tabs that indent": "\t" + CLEAN.replace("\n", "\n\t"),
    "tabs and spaces": CLEAN.replace(" ", "\t", 1).replace("# ", "#\t").replace("S ", "S\t"),
    "tabs and decimal commas": CLEAN.replace(" ", "\t").replace("0.5", "0,5"),
    "spaces and decimal commas": CLEAN.replace("0.5", "0,5"),
    "commas": CSV,
    "commas and spaces": CLEAN.replace(" ", ", "),
    "commas and tabs": CLEAN.replace(" ", ",\t"),
    "trailing commas": CSV.replace("\n", ",\n"),
    "a spreadsheet's margins": ",,,,\n" + "".join(f",{row}\n" for row in CSV.split()) + ",,,,",
    "quotes": '".",".",".","+1"\n".","#",".","-1"\n"S",".","C","0,5"',
    "semicolons": CLEAN.replace(" ", ";").replace("0.5", "0,50"),
    "lower case": CLEAN.lower(),
    "no plus": CLEAN.replace("+1", "1"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "en dash": CLEAN.replace("-", "\N{EN DASH}"),
    "other spellings": "_ F f G\n. # . -1.0\nS . C 5e-1",
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_variants_give_the_clean_world(text, tmp_path):
    path = tmp_path / "mönster 地図.csv"
    path.write_bytes(text.encode())
    assert World.from_file(path) == World.from_text(text) == World.from_text(CLEAN)


def test_the_clean_map_is_read_as_drawn():
    world = World.from_text(CLEAN)
    step = -0.04
    assert world.cell_rewards.tolist() == [
        [step, step, step, 1],
        [step, 0, step, -1],
        [step, step, -100, 0.5],
    ]
    assert world.exits.sum(axis=0).tolist() == [0, 0, 0, 3]
    assert (world.walls[1, 1], world.cliffs[2, 2], world.starts[2, 0]) == (True, True, True)


@pytest.mark.parametrize(
    ("text", "legend", "spelt_out"),
    [
        ("####\n#S.G", None, "# # # #\n# S . +1"),
        ("# # #\n# S G", None, "###\n#SG"),
        ("+10\n.\nS", None, "+10,\n.,\nS,"),
        ("S0\n12", {0: ".", "1": "#", "2": 2}, "S .\n# +2"),
        ("S 0 10", {"0": "."}, "S . +10"),
        ("s . g", {"G": "-1"}, "S . -1"),
        ("S g G", {"g": "#"}, "S # +1"),
        ("#####\n#S G# \n#####", {" ": "."}, "#####\n#S.G#\n#####"),
        ("##### \n#S G# \n#####  ", {" ": "."}, "#####\n#S.G#\n#####"),
        ("SG \n   \n#   ", {" ": "."}, "SG.\n...\n#.."),
        (["S.G", ".#."], None, "S.G\n.#."),
        (("S . +1\n", ". # .\n"), None, "S.G\n.#."),
        (np.asarray(["SF", "HG"], dtype="c"), None, "S.\nHG"),
        ([["S", ".", -1], [".", "#", 10]], None, "S . -1\n. # 10"),
        ([["S", " ", "G"]], {" ": "."}, "S.G"),
        (np.array([[2, 0], [1, 3]]), {0: ".", 1: "#", 2: "S", 3: "G"}, "S.\n#G"),
        ("0 1 +1", {"0": ".", "1": "#"}, ". # G"),
        ("S x goal", {"X": "#", "goal": 5}, "S # +5"),
        ("S G", {"G": "-1"}, "S -1"),
        ("#####\n#S G#\n     \n", {" ": "."}, "#####\n#S.G#\n....."),
        (",,G\nS,,\n,,", {"": "."}, "..G\nS..\n..."),
        ("0 S 1", None, "H S G"),
    ],
)
def test_formats_and_legends(text, legend, spelt_out, tmp_path):
    world = World.from_text(text, legend=legend)
    assert world == World.from_text(spelt_out)
    (tmp_path / "w.toml").write_text(world.to_toml())
    assert World.from_file(tmp_path / "w.toml") == world


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\nS . .\n. X G", "line 4, column 2: unknown symbol 'X'.*legend"),
        ("S,.,G\n.,,.", "line 2, column 2: the cell is blank.*legend"),
        (",S,.,G\n,.,,.", "line 2, column 3: the cell is blank"),
        ("S\t\tG\n\t.\t.", "line 1, column 2: the cell is blank"),
        ("#####\n#S G#\n#####", "line 2, column 3: the cell is blank.*legend"),
        ("#S  #\n#  G#", "line 1, column 1: unknown symbol '#S'.*If each character is a cell"),
        ("S . .\n. .\n. . G", "line 2, column 3: this row has 2 cells and others have 3.*legend"),
        ("S . . .\n. . .\n. . G", "line 1, column 4: this row has 4 cells"),
        ("S,.\n.,.\n  \n.,G", "line 3, column 1: a blank line inside the map; remove it"),
        ("0 0 1\n0 1 0", "line 1, column 1: the map has no floor.*legend"),
        ("S 0 1\n0 0 G", "line 1, column 1: the map has no floor.*legend"),
        ("-1 -1 10\nS -1 -1", "line 1, column 1: the map has no floor.*step_reward"),
        ("..+1\nS.-1", "line 1, column 3: unknown symbol '.'.*put spaces between the cells"),
        ("| S | . | G |", "line 1, column 1: unknown symbol '.'.*ruled lines"),
        ("[['S', '_', 1]]", "line 1, column 1: unknown symbol.*without brackets or quotes"),
        ("My maze, v2\nS . .\n. . G", "line 1, column 1: unknown symbol 'My'.*title"),
        ("# a maze\nS . G", "line 1, column 2: unknown symbol 'a'.*no comments"),
        ("S..\n..G\nthe end", "line 3, column 1: unknown symbol 't'.*title or a note"),
        ("0,1,2\nS,.,G", "line 1, column 1: these look like column numbers"),
        ("3 . G\n2 . .\n1 S .", "line 1, column 1: these look like row numbers"),
        ("S;.;1,000", "line 1, column 3: '1,000' may be thousands or a decimal"),
        ("S;.;-1.000", "line 1, column 3: '-1.000' may be thousands or a decimal"),
        ("S . nan", "line 1, column 3: unknown symbol 'nan'"),
        ("S . 1e999", "line 1, column 3: unknown symbol '1e999'"),
        pytest.param("S," + "x" * 200_000, "line 1, column 1: unknown symbol", id="huge cell"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_place(text, message):
    with pytest.raises(MapError, match=message) as caught:
        World.from_text(text)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("text", "legend", "message"),
    [
        ("o.S.O", {"o": "+0.1"}, "both 'o' and 'O'"),
        ("g.S.G", {"G": "+10"}, "both 'G' and 'g'"),
        ("1 1 1 1\n1 2 0 3", {"1": "#", "0": "."}, "not 2, 3; define each"),
        ("S,0,1.0", {"1": "#", "0": "."}, "not 1.0"),
        ("1 1 1 1\n1 2 0 3", None, "likewise for 2, 3"),
        ([["S", " ", "G"]], None, "the cell is blank"),
        ("%%%%%\n% P %\n%.  %\n%%%%%", None, """symbol '%'.*{"%" = "#"}, and likewise ' ', 'P'"""),
        ("%%  %\n% P %\n%.  %", None, r"[(]cliff[)]. If.*each character is a cell"),
    ],
)
def test_a_legend_that_may_be_incomplete_is_not_guessed_at(text, legend, message):
    with pytest.raises(MapError, match=message):
        World.from_text(text, legend=legend)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("w.txt", b" \n", "the map is empty"),
        ("w.txt", "S . G".encode("utf-16"), "line 1 is not UTF-8 text; save"),
        ("w.toml", b'slip = 0\nmap = """\nS .\n. X\n"""', "line 4, column 2: unknown symbol"),
        ("w.toml", b'slip = 0\r\nmap = """\r\nS X\r\n"""', "line 3, column 2: unknown symbol"),
        ("w.toml", b"S . G\n", "not valid TOML.*line 1"),
        ("w.toml", b"slip = 0", "a TOML world needs its rows"),
        ("w.toml", b'map = "S G"\nslipp = 0', "a world has no setting 'slipp'.*mean 'slip'"),
        ("w.toml", b'map = "S G"\n[legend]\nX = "#"\ngamma = 0.9', "gamma is a setting.*above"),
        ("w.toml", b'map = "S G"\ngamma = nan', "gamma must be a finite number"),
    ],
)
def test_faults_in_a_file_name_it(name, contents, message, tmp_path):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(ValueError, match=f"{name}: {message}"):
        World.from_file(tmp_path / name)


def test_keywords_override_a_file_and_add_to_its_legend(tmp_path):
    path = tmp_path / "W.TOML"
    path.write_text('\ufeffmap = "S X Y"\nslip = 0\ngamma = 0.5\n[legend]\nX = "#"', "utf-8")
    world = load_world(path, gamma=0.9, legend={"Y": "G"})
    assert world == World.from_text("S # G", slip=0, gamma=0.9)


def test_size_limits(tmp_path):
    with pytest.raises(ValueError, match="2,001 x 2,000 map is past the limit of 4,000,000 cells"):
        World.from_text(("." * 2001 + "\n") * 2000)
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="the limit is 4,000,000 cells"):
        World.from_file(tmp_path / "huge.txt")


def test_tabs_alone_are_no_map_even_if_empty_cells_are_floor():
    with pytest.raises(ValueError, match="the map is empty"):
        World.from_text("\t\t\n\t", legend={"": "."})
