import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import make_env
from tests.learners.helpers import assert_same, build

FORMAT_1 = Path(__file__).parent / "saved" / "format-1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.npz"


@pytest.mark.parametrize("name", ga.AGENTS)
def test_files_of_format_1_open_whole_and_go_on(name):
    """Each was saved after 1,001 steps. `expected.json` holds what it came to 500 steps later."""
    expected = json.loads((FORMAT_1 / "expected.json").read_text())[name]
    agent = ga.load(FORMAT_1 / f"{name}.npz", "4x3").learn(500)
    assert type(agent) is ga.AGENTS[name]
    assert agent.state_counts.tolist() == expected["state_counts"]
    assert agent.values == pytest.approx(expected["values"], abs=1e-9)


@pytest.mark.parametrize("source", ["FrozenLake-v1", "Taxi-v4"])
def test_toy_text_runs_resume_exactly(source, path):
    build(ga.QLearning, source).learn(1234).save(path)
    resumed = ga.load(path, source, engine="gymnasium").learn(766)
    assert_same(resumed, build(ga.QLearning, source).learn(2000))


def test_elsewhere_it_goes_on_with_a_new_episode(path):
    agent = build(ga.Sarsa, "Blackjack-v1").learn(200)
    agent.save(path)
    assert_same(ga.load(path, gym.make("Blackjack-v1")).learn(200), agent.learn(200))


def test_the_file_has_exactly_the_given_name_and_no_pickles(tmp_path):
    build(ga.ModelBased).learn(200).save(tmp_path / "mödel")
    assert [file.name for file in tmp_path.iterdir()] == ["mödel"]
    with np.load(tmp_path / "mödel", allow_pickle=False) as entries:
        assert json.loads(str(dict(entries)["header"]))["format"] == 1


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    agent = build(ga.QLearning).learn(10)
    agent.save(path)

    def fail_half_way(file, **arrays):
        file.write(b"PK")
        raise OSError("disk full")

    monkeypatch.setattr(np, "savez_compressed", fail_half_way)
    with pytest.raises(OSError, match="disk full"):
        agent.learn(10).save(path)
    assert ga.load(path, "4x3").steps == 10
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_cut_file_is_refused(path, share):
    build(ga.QLearning).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="not a saved agent, or is cut short"):
        ga.load(path, "4x3")


def test_a_newer_format_is_refused(path):
    np.savez(path, header=json.dumps({"format": 2}))
    with pytest.raises(ValueError, match=r"has format 2.*upgrade"):
        ga.load(path, "4x3")


@pytest.mark.parametrize(
    ("source", "settings", "fact"),
    [
        ("cliff", {}, "observation space"),
        ("4x3", {"slip": 0.1}, "table of starts"),
        ("4x3", {"exploring_starts": True}, "table of starts"),
        ("4x3", {"max_episode_steps": 5}, "time limit"),
    ],
)
def test_the_wrong_world_is_refused(path, source, settings, fact):
    build(ga.QLearning).save(path)
    with pytest.raises(ValueError, match=f"another world: its {fact}"):
        ga.load(path, make_env(source, **settings))


def test_a_function_for_a_schedule_is_given_again(path):
    def epsilon(steps):
        return 1 / (1 + steps / 100)

    agent = build(ga.QLearning, epsilon=epsilon, engine="gymnasium").learn(100)
    agent.save(path)
    with pytest.raises(ValueError, match="epsilon was a function"):
        ga.load(path, "4x3")
    with pytest.raises(TypeError, match="holds its own learning_rate"):
        ga.load(path, "4x3", epsilon=epsilon, learning_rate=0.1)
    resumed = ga.load(path, "4x3", engine="gymnasium", epsilon=epsilon)
    assert_same(resumed.learn(100), agent.learn(100))


class Diary(ga.QLearning):
    mood = ga.Setting("calm")

    def setup(self):
        super().setup()
        self.notes = {(1, 2): [3.5, np.arange(2)]}


def test_a_users_agent_is_saved_whole_or_not_at_all(path):
    agent = Diary("4x3", mood="keen")
    agent.notes[0] = None
    agent.save(path)
    loaded = ga.load(path, "4x3")
    assert (type(loaded), loaded.mood) == (Diary, "keen")
    np.testing.assert_equal(loaded.notes, agent.notes)
    agent.notes = {1, 2}
    with pytest.raises(TypeError, match=r"cannot save agent\.notes, a set"):
        agent.save(path)
