import subprocess
import sys
from pathlib import Path

import pytest

from gridworld_agents.cli.app import COMMANDS

FILES = {"replay": 1, "grade": 2}


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gridworld_agents.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "gymnasium", "numba", "pandas", "matplotlib"}
    assert all(name in done.stdout for name in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_the_world_flags(gridworld, command):
    assert (
        "slip must be from 0 to 1, not 2"
        in gridworld.run(f"{command} {'a ' * FILES.get(command, 0)}--slip 2").err
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve '[/b]x.txt'", "there is no file '[/b]x.txt'"),
        ("solve --step-reward 1", "gains reward forever"),
        ("solve --method guess", "--method must be one of"),
        ("solve --horizon 3 --sweeps 3", "not both"),
        ("solve --wind 1,x", "each push in wind must be a whole number, not 'x'"),
        ("solve --legend X", "SYMBOL=MEANING"),
        ("solve --policy sideways", "no file 'sideways'"),
        ("solve --plot a.jpg", "must end in one of"),
        ("solve --figure q", "--plot FILE"),
        ("train CartPole-v1 --agent neural-sarsa --plot a.png", "not finite"),
        ("solve Blackjack-v1", "no transition table"),
        ("solve FrozenLake-v1 --slip 0", "--slip is for gridworlds"),
        ("solve FrozenLake-v1 --env-arg map_name=9x9", "cannot be made"),
        ("train --agent nobody", "--agent must be one of"),
        ("train --set epsilonn=1", "Did you mean 'epsilon'"),
        ("train --set seed=1", "argument of its own"),
        ("train --epsilon 'Cubic(1)'", "no schedule 'Cubic'"),
        ("train --agent reinforce --plot a.png --figure q", "learns no q"),
        ("train --steps 1e15 --save missing/a.npz", "no folder 'missing'"),
        ("train --steps 1e15 --save a --log a", "already uses that file"),
        ("train --resume a.npz", "a.npz: No such file"),
        ("compare --steps 1e15 --out missing/a.csv", "no folder 'missing'"),
        ("compare --agents sarsa --policy random", "--policy is for"),
        ("replay missing.txt", "missing.txt: No such file"),
        ("thresholds FrozenLake-v1", "thresholds needs a map"),
        ("play --agent reinforce", "cannot learn q from your moves"),
    ],
)
def test_bad_input_gets_one_message(gridworld, line, message):
    status, out, err = gridworld.run(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


def test_a_count_must_be_whole(gridworld):
    status, _, err = gridworld.run("train --steps 1.5")
    assert status == 2
    assert "not a whole number" in err


def test_a_users_text_is_not_markup(gridworld):
    Path("[bold]:smile:.txt").write_text("S . +1")
    assert "World [bold]:smile:.txt (3 by 1)" in gridworld.text("worlds '[bold]:smile:.txt'")


def test_a_small_solve_loads_no_compiler_and_no_frames():
    line = "-X importtime -m gridworld_agents.cli solve --convergence"
    done = subprocess.run(
        [sys.executable, *line.split()], capture_output=True, text=True, check=True
    )
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "scipy", "pandas", "matplotlib"}
