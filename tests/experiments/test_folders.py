import importlib
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import gridworld_agents as ga
from gridworld_agents.experiments import load_entry, workers
from gridworld_env import load_world

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CODE = """
import functools
import helper
import gridworld_agents as ga

ACTION = 0

@functools.cache
def choice():
    return ACTION + 0

class Table:
    size = 12

    @property
    def actions(self):
        return [choice() + helper.shift()] * self.size

def train(env, extra=0):
    return [action + extra for action in Table().actions]

class Rule(ga.Sarsa):
    def act(self, state):
        return 0
"""


@pytest.fixture
def made(monkeypatch):
    """The seeds of the runs that are really made."""
    seeds, run_job = [], workers.run_job

    def counted(setup, job, *rest):
        seeds.extend(job.seeds)
        return run_job(setup, job, *rest)

    monkeypatch.setattr(workers, "run_job", counted)
    return seeds


@pytest.fixture
def kept(tmp_path):
    usual = {"source": "4x3", "agents": ga.Sarsa, "seeds": 2, "steps": 50, "engine": "gymnasium"}
    return lambda **options: ga.sweep(**usual | {"folder": tmp_path / "runs"} | options)


def test_only_missing_runs_are_made(kept, made):
    kept()
    frame = kept(agents=[ga.QLearning, ga.Sarsa], seeds=[2, 1])
    assert made == [0, 1, 2, 2, 1]
    expected = kept(agents=[ga.QLearning, ga.Sarsa], seeds=[2, 1], folder=None)
    pd.testing.assert_frame_equal(frame, expected, check_exact=True)


@pytest.mark.parametrize("source", [load_world("4x3"), load_world("4x3").mdp, "FrozenLake-v1"])
def test_using_a_world_does_not_change_it(kept, made, source):
    kept(source=source)
    kept(source=source)
    assert made == [0, 1]


@pytest.mark.parametrize(
    "change",
    [
        {"steps": 51},
        {"checkpoints": 3},
        {"epsilon": ga.Linear(1, 0, 10)},
        {"gamma": 0.5},
        {"slip": 0.1},
        {"max_episode_steps": 7},
        {"horizon": 7},
        {"changes": {9: {"slip": 0}}},
        {"metrics": {"m": lambda agent: 2}},
        {"agents": {"Sarsa": ga.QLearning}},
    ],
)
def test_other_arguments_make_other_runs(kept, made, change):
    usual = {"metrics": {"m": lambda agent: 1}}
    kept(**usual)
    kept(**usual | change)
    assert made == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("old", "new", "remade"),
    [
        ("ACTION = 0", "# A comment.\nACTION = 0", 0),
        ("ACTION = 0", "ACTION = 1", 1),
        ("ACTION + 0", "ACTION + 1", 1),
        ("extra=0", "extra=1", 1),
        ("[choice() +", "[1 + choice() +", 1),
        ("shift(): return 0", "shift(): return 1 + 0", 1),
        ("        return 0", "        return 1", 1),
    ],
)
def test_edited_code_is_run_again(kept, made, tmp_path, monkeypatch, old, new, remade):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for edit in str, lambda text: text.replace(old, new):
        (tmp_path / "helper.py").write_text(edit("def shift(): return 0"))
        (tmp_path / "mine.py").write_text(edit(CODE))
        importlib.invalidate_caches()
        entries = [load_entry(f"{tmp_path}/mine.py:{name}") for name in ("train", "Rule")]
        kept(agents=entries, seeds=1)
        del sys.modules["helper"]
    assert len(made) == 2 + remade


def test_a_damaged_file_is_made_again(kept, made, tmp_path):
    expected = kept()
    next(tmp_path.rglob("*.npz")).write_bytes(b"PK")
    pd.testing.assert_frame_equal(kept(), expected)
    assert len(made) == 3
    np.savez(next(tmp_path.rglob("*.npz")), seeds=["0", "1"], measures=np.zeros((2, 1, 1)))
    pd.testing.assert_frame_equal(kept(), expected)


def test_code_that_cannot_be_fingerprinted_is_not_kept(kept, tmp_path):
    lock = threading.Lock()
    with pytest.warns(RuntimeWarning, match="not kept.*a change to mine could not be detected"):
        frame = kept(agents={"mine": lambda env: [int(lock.locked())] * 12, "ours": ga.Sarsa})
    assert set(frame["agent"]) == {"mine", "ours"}
    assert len(list(tmp_path.rglob("*.npz"))) == 2


def test_an_edit_is_seen_in_a_file_that_is_imported_only_by_the_run(kept, tmp_path, monkeypatch):
    def train(env):
        from coursework import choice

        return [choice.ACTION] * 12

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "coursework").mkdir()
    for action in 0, 3:
        (tmp_path / "coursework/choice.py").write_text(f"ACTION = {action}")
        assert kept(agents=[train, ga.Sarsa])["gap"][0] == ga.gap("4x3", [action] * 12)
        del sys.modules["coursework"], sys.modules["coursework.choice"]
