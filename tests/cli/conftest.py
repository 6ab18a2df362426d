import json
import shlex
from typing import NamedTuple

import pytest

from gridworld_agents.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Shell:
    """Runs commands in this process, in an empty folder, on a terminal of 80 columns."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, line):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        return Result(stop.value.code, *self.capsys.readouterr())

    def text(self, line):
        result = self.run(line)
        assert result.status == 0, result.err
        return result.out

    def rows(self, line):
        """The lines printed, with single spaces between their words."""
        return [" ".join(row.split()) for row in self.text(line).splitlines()]

    def json(self, line):
        return json.loads(self.text(line + " --json"), parse_constant=pytest.fail)


@pytest.fixture
def gridworld(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("MPLBACKEND", "agg")
    return Shell(capsys)
