from pathlib import Path

import pytest

import gridworld_agents as ga


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("", {}),
        ("--seed 4 --slip 0 --gamma 0.5", {"seed": 4, "slip": 0, "gamma": 0.5}),
        ("4x3 --kind sarsa --gamma 0.5", {"source": "4x3", "kind": "sarsa", "gamma": 0.5}),
        ("forest --env-arg fire=0.5", {"source": "forest", "fire": 0.5}),
    ],
)
def test_it_prints_what_python_gives(gridworld, flags, arguments):
    exercise = ga.exercise(**arguments)
    assert gridworld.text(f"exercise {flags}") == exercise.text()
    latex = gridworld.text(f"exercise {flags} --answers --format latex")
    assert latex == exercise.text("latex", answers=True)


def test_out_writes_a_file_and_prints_nothing(gridworld):
    assert gridworld.text("exercise --answers --out a.tex") == ""
    assert Path("a.tex").read_text() == ga.exercise().text("latex", answers=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--kind guess", "--kind must be one of"),
        ("--format pdf", "--format must be one of"),
        ("--out a.pdf", "must end in .md or .tex"),
        ("--out a.md --format latex", "--format latex does not go with a .md file"),
        ("--wind 0,1,0,0", "give a WORLD"),
        ("cliff --kind value-iteration --out a.md", "too many to plan by hand"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_earlier_file(gridworld, flags, message):
    Path("a.md").write_text("earlier")
    status, out, err = gridworld.run(f"exercise {flags}")
    assert (status, out, err.count("\n"), Path("a.md").read_text()) == (1, "", 1, "earlier")
    assert message in err


def test_a_flag_with_no_effect_gets_a_warning(gridworld):
    assert "has no effect" in gridworld.run("exercise --max-episode-steps 9").err
    assert "has no effect" in gridworld.run("exercise --kind counted-model --gamma 0.5").err
