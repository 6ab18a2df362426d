import errno
import io
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.cli.outputs import terminal
from gridworld_agents.files import replacing

GRIDWORLD = [sys.executable, "-m", "gridworld_agents.cli"]
POLICY = "→ → → +1\n↑ # ↑ -1\n↑ ← ← ←\n"
PLAIN = "--engine gymnasium"


@pytest.fixture
def fail_to_write(monkeypatch):
    """Makes the disk full for the file of one name, which holds earlier work."""

    def choose(name):
        Path(name).write_text("earlier")

        def replace(draft, target, usual=Path.replace):
            if Path(target).name == name:
                raise OSError(errno.ENOSPC, "No space left")
            return usual(draft, target)

        monkeypatch.setattr(Path, "replace", replace)

    return choose


@pytest.mark.parametrize("spell", ["same", "dots", "symlink", "hard link"])
@pytest.mark.parametrize(
    ("line", "content"),
    [
        ("train --agent td --policy in.svg --log {}", POLICY),
        ("train --agent td --set policy=in.svg --save {}", POLICY),
        ("train --agent off-policy-monte-carlo --set behavior=in.svg --save {}", POLICY),
        ("train --resume in.svg --log {}", "an agent"),
        ("train in.svg --save {}", "S . +1"),
        ("solve --policy in.svg --plot {}", POLICY),
        ("solve --method policy-iteration --start-policy in.svg --plot {}", POLICY),
        ("compare --agents td --policy in.svg --out {}", POLICY),
        ("compare --agents in.svg:train --out {}", "def train(env): ..."),
        ("replay in.svg --plot {}", "(4, 3) +1"),
        ("replay other.txt --policy in.svg --save {}", POLICY),
        ("thresholds in.svg --plot {}", "S . +1"),
        ("worlds in.svg --plot {}", "S . +1"),
    ],
)
def test_an_output_never_replaces_an_input(gridworld, line, content, spell):
    Path("in.svg").write_text(content, encoding="utf-8")
    Path("sub").mkdir()
    output = {"same": "in.svg", "dots": "sub/../in.svg"}.get(spell, "link.svg")
    if output == "link.svg":
        try:
            (os.symlink if spell == "symlink" else os.link)("in.svg", output)
        except OSError as error:  # As on Windows, for a user without that privilege.
            pytest.skip(f"cannot make a {spell} here: {error}")
    status, _, err = gridworld.run(line.format(output))
    assert (status, "already uses that file" in err) == (1, True)
    assert Path("in.svg").read_text(encoding="utf-8") == content


def test_an_output_never_replaces_the_printed_results(gridworld, monkeypatch):
    with open("all.csv", "w") as printed:
        monkeypatch.setattr(sys, "stdout", printed)
        assert "it prints to" in gridworld.run("compare --out all.csv").err


@pytest.mark.parametrize("broken", ["a.npz", "a.csv", "a.svg"])
def test_one_failed_output_costs_no_other(gridworld, fail_to_write, broken):
    fail_to_write(broken)
    line = f"train --steps 3000 {PLAIN} --save a.npz --log a.csv --plot a.svg --figure values"
    status, out, err = gridworld.run(line)
    assert (status, err.count("Saved")) == (1, 2)
    assert f"{broken} was not written: No space left" in err
    assert "Trained for 3,000 steps" in out
    assert Path(broken).read_text() == "earlier"
    if broken != "a.npz":
        assert ga.load("a.npz", "4x3").steps == 3000


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_training_goes_on_when_its_log_fails_midway(gridworld):
    os.mkfifo("pipe")
    threading.Thread(target=lambda: Path("pipe").open().close(), daemon=True).start()
    status, _, err = gridworld.run(f"train --steps 10000 {PLAIN} --log pipe --save a.npz")
    assert (status, "pipe was not written" in err) == (1, True)
    unbroken = ga.QLearning("4x3", seed=0, engine="gymnasium").learn(10_000)
    assert ga.load("a.npz", "4x3").q.tolist() == unbroken.q.tolist()


def test_a_sweep_is_printed_though_it_cannot_be_written(gridworld, fail_to_write):
    fail_to_write("runs.csv")
    status, out, _ = gridworld.run(f"compare --agents sarsa --steps 50 --out runs.csv {PLAIN}")
    assert (status, "Sarsa" in out) == (1, True)


@pytest.mark.parametrize(
    ("code", "status"), [(errno.EPIPE, 0), (errno.EINVAL, 0), (errno.ENOSPC, 1)]
)
def test_files_are_written_when_printing_fails(gridworld, monkeypatch, code, status):
    class Broken(io.StringIO):
        def write(self, text):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(sys, "stdout", Broken())
    assert gridworld.run(f"train --steps 100 --save a.npz {PLAIN}").status == status
    assert ga.load("a.npz", "4x3").steps == 100


def test_the_note_on_compiling_is_erased_without_escape_codes(monkeypatch):
    """Old Windows consoles would show them."""
    screen = io.StringIO()
    screen.isatty = lambda: True
    for name in "stderr", "__stderr__":
        monkeypatch.setattr(sys, name, screen)
    with terminal.compiling("Sarsa"):
        note = screen.getvalue().removeprefix("\r")
    assert note.startswith("Compiling Sarsa")
    assert screen.getvalue() == f"\r{note}\r{' ' * len(note)}\r"


def test_standard_output_may_be_closed(gridworld, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert gridworld.run(f"train --steps 100 --save a.npz {PLAIN}").status == 0
    sys.stdout.close()
    assert ga.load("a.npz", "4x3").steps == 100


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("cause", "status"), [("closed pipe", 141), ("SIGTERM", 130)])
def test_a_run_that_is_cut_short_saves_and_says_so(tmp_path, cause, status):
    line = "train Blackjack-v1 --trace --steps 1e15 --save a.npz --log a.csv"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*GRIDWORLD, *line.split()], cwd=tmp_path, **pipes) as process:
        next(row for row in process.stdout if row.startswith("Episode 2"))
        if cause == "SIGTERM":
            process.send_signal(signal.SIGTERM)
            process.stdout.read()
        process.stdout.close()
        assert " after " in process.stderr.read()
    assert process.returncode == status
    saved = ga.load(tmp_path / "a.npz", "Blackjack-v1")
    assert saved.steps == len(pd.read_csv(tmp_path / "a.csv")) > 0


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    path = tmp_path / "kept.csv"
    path.write_text("kept")
    path.chmod(0o444)
    # As for any user but the administrator.
    monkeypatch.setattr(os, "access", lambda file, _: os.stat(file).st_mode & 0o200)
    with pytest.raises(PermissionError, match=r"kept\.csv"), replacing(path) as file:
        file.write("new")
    assert path.read_text() == "kept"
