import re
import shutil
import subprocess

import pytest

import gridworld_agents as ga
from gridworld_agents.teaching.exercises import KINDS
from gridworld_env import MDP, World
from tests.teaching import student

NAMES = [
    "a|b *c* _d_ `e` ~~f~~",
    r"\input{x} $5 & 10% #1 ^ ~",
    "[x](y) <b>&amp; www.a.b c:d:",
    'né -- "ß" 家 \n 😀',
]
ODD = MDP.from_table(
    {
        name: {
            "[stay]": [(0.5, name, 1, False), (0.5, NAMES[n - 1], 0, False)],
            "*": [(0.5, NAMES[n - 2], 2, False), (0.5, name, -3, True)],
        }
        for n, name in enumerate(NAMES)
    },
    gamma=0.5,
)
WORLDS = {
    "4x3": ("4x3", {}),
    "entry": ("4x3", {"reward_timing": "entry", "gamma": 0.9}),
    "noise": ("4x3", {"reward_noise": 0.5, "slip": [0.1, 0.2, 0.1]}),
    "two actions": ("random-walk", {}),
    "cliff and wind": (World.from_text(". . +10\nS C .", wind=[0, 1, 0], bump_reward=-2), {}),
    "lake": ("FrozenLake-v1", {"gamma": 0.9}),
    "some actions": ("gambler", {"goal": 6}),
    "names": (ODD, {}),
}


def check(exercise):
    """The printed result is the student's, and each line of working comes to what it says."""
    expected = student.solve(exercise.text())
    _, tables = student.read(exercise.text(answers=True))
    size = len(next(iter(expected)))
    result = {tuple(row.values())[:size]: row for row in tables[-1]}
    assert result.keys() == expected.keys()
    for key, entries in expected.items():
        for heading, value in entries.items():
            if isinstance(value, str):
                assert result[key][heading] == value
            else:
                assert student.exact(result[key][heading]) == pytest.approx(value, rel=1e-5)

    sums = [
        (text, after)
        for table in tables
        for row in table
        for (heading, text), after in zip(row.items(), list(row.values())[1:], strict=False)
        if heading in ("working", "update", "all returns", "first returns", "V equals")
    ]
    assert sums
    for text, after in sums:
        for (state, *_), entries in expected.items():
            for spelling in f"V{state}", f"V({state})":
                text = text.replace(spelling, f"({entries.get('V')})")
        assert re.fullmatch(r"[-−+×/(). \d]+", text)
        total = eval(text.replace("−", "-").replace("×", "*"))
        assert total == pytest.approx(student.exact(after), rel=1e-4, abs=1e-4)
    return expected


@pytest.mark.parametrize("kind", KINDS)
def test_each_seed_gives_another_problem_with_a_right_and_round_answer(kind):
    made = [ga.exercise(kind=kind, seed=seed) for seed in range(12)]
    assert len({exercise.text().partition("\n")[2] for exercise in made}) == len(made)
    for exercise in made:
        check(exercise)
        assert not re.search(r"\.\d{3}", exercise.text(answers=True))
    assert ga.exercise(kind=kind, seed=3) == made[3]


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_is_right_on_a_given_world(kind, world):
    source, settings = WORLDS[world]
    check(ga.exercise(source, kind, seed=1, **settings))


def test_a_given_world_keeps_its_numbers_and_seeds_still_differ():
    one, other = (ga.exercise("4x3", "value-iteration", seed=seed).text() for seed in (0, 1))
    model = student.model_of(*student.read(one))
    assert model["(3, 2)"]["up"][0] == (student.exact("0.8"), student.exact("−0.04"), "(3, 3)")
    assert model["(4, 2)"]["exit"] == [(1, -1, None)]
    assert student.solve(one) != student.solve(other)


def test_settings_change_the_world_that_is_drawn():
    exercise = ga.exercise(kind="policy-iteration", gamma=0.8, slip=0.5, step_reward=-3)
    check(exercise)
    assert all(part in exercise.text() for part in ("γ = 0.8", "chance 0.25", "pays −3"))
    assert exercise.text().count("?") == 4  # Two equations, and the two exits.


@pytest.mark.parametrize("seed", range(4))
def test_the_wrong_rule_gives_a_wrong_answer(seed):
    question = ga.exercise(kind="direct-estimation", seed=seed).text()
    assert any(len(set(row.values())) == 2 for row in student.solve(question).values())
    for kind, other in ("q-learning", "SARSA"), ("sarsa", "Q-learning"):
        question = ga.exercise(kind=kind, seed=seed).text()
        assert student.solve(question, other) != student.solve(question)


def test_seeds_take_turns_among_the_kinds_that_suit():
    assert [ga.exercise(seed=seed).kind for seed in range(len(KINDS))] == list(KINDS)
    assert ga.exercise(seed=5) == ga.exercise(kind="q-learning", seed=5)
    endless = [ga.exercise("forest", seed=seed) for seed in range(len(KINDS))]
    assert {exercise.kind for exercise in endless} == KINDS.keys() - {"direct-estimation"}
    for exercise in [*endless, ga.exercise("cliff", seed=0), ga.exercise("Taxi-v4", "sarsa")]:
        check(exercise)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "cliff", "kind": "value-iteration"}, "37 states .* too many to plan by hand"),
        ({"source": "forest", "kind": "direct-estimation"}, "needs whole episodes"),
        ({"source": "forest", "kind": "policy-iteration", "gamma": 1}, "gamma below 1"),
        ({"source": "gambler", "kind": "sarsa"}, "50 actions are too many"),
        ({"source": "car-rental"}, "too large for an exercise"),
        ({"source": "CartPole-v1"}, "no transition table"),
        ({"kind": "guess"}, "kind must be one of"),
        ({"seed": -1}, "seed"),
    ],
)
def test_what_cannot_be_set_is_refused_with_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        ga.exercise(**arguments)


def test_the_question_does_not_give_the_answer_away():
    exercise = ga.exercise()
    assert "Solution" not in repr(exercise) + exercise._repr_markdown_() + exercise.text("latex")
    assert exercise.text(answers=True).startswith(exercise.text())


def test_names_stay_text():
    exercise = ga.exercise(ODD, "value-iteration")
    assert {key[0] for key in check(exercise)} == {name.replace("\n", " ") for name in NAMES}
    latex = exercise.text("latex", answers=True)
    assert latex.isascii()
    assert r"\input" not in latex
    assert not re.search(r"(?<!\\)[%#]", latex.partition("section")[2])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page(tmp_path):
    made = [ga.exercise(seed=seed) for seed in range(len(KINDS))]
    made += [ga.exercise(ODD, kind) for kind in KINDS] + [ga.exercise("4x3", "policy-iteration")]
    parts = [re.split(r"\\(?:begin|end)\{document\}", e.text("latex", answers=True)) for e in made]
    body = "".join(part[1] for part in parts)
    (tmp_path / "all.tex").write_text(rf"{parts[0][0]}\begin{{document}}{body}\end{{document}}")
    command = "pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "all.tex"
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def test_the_files_name_chooses_the_format(tmp_path):
    exercise = ga.exercise()
    for name, form in ("a.md", "markdown"), ("a.TEX", "latex"):
        exercise.save(tmp_path / name, answers=True)
        assert (tmp_path / name).read_text("utf-8") == exercise.text(form, answers=True)
    with pytest.raises(ValueError, match=r"\.md or \.tex"):
        exercise.save(tmp_path / "a.pdf")
