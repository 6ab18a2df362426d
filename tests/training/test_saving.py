import json
from collections import defaultdict, deque
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import make_env
from tests.learners.helpers import assert_same, build
from tests.training.saved import students
from tests.training.saved.readings import finish_episode, reading, world_of

FORMAT_1 = Path(__file__).parent / "saved" / "format-1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())
FORMAT_2 = FORMAT_1.with_name("format-2")
EXPECTED_2 = json.loads((FORMAT_2 / "expected.json").read_text())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.npz"


def assert_reads(agent, name, expected):
    found = reading(agent, name)
    for key, value in expected.items():
        np.testing.assert_allclose(found[key], value, rtol=1e-9, atol=1e-12, err_msg=key)


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_format_1_open_whole_and_go_on(name, path):
    """`expected.json` holds what the release that saved each file read from it."""
    agent = ga.load(FORMAT_1 / f"{name}.npz", world_of(name), engine="gymnasium")
    assert_reads(agent, name, EXPECTED[name]["stored"])
    agent.save(path)
    agent = ga.load(path, world_of(name), engine="gymnasium")
    assert_reads(agent, name, EXPECTED[name]["stored"])
    if "later" in EXPECTED[name]:
        assert_reads(finish_episode(agent), name, EXPECTED[name]["later"])
    before = agent.steps
    assert agent.learn(300).visit_counts.sum() == before + 300


@pytest.mark.parametrize("name", EXPECTED_2)
def test_files_of_format_2_open_whole_and_go_on(name):
    agent = ga.load(FORMAT_2 / f"{name}.npz", world_of(name), engine="gymnasium")
    assert_reads(agent, name, EXPECTED_2[name])
    assert agent.learn(100).steps == EXPECTED_2[name]["steps"] + 100


def test_format_1_keeps_the_class_and_settings():
    agent = ga.load(FORMAT_1 / "own-counting.npz", "4x3")
    assert (type(agent), agent.bonus_weight) == (students.Counting, 0.5)
    agent = ga.load(FORMAT_1 / "accumulating.npz", "4x3")
    assert (type(agent), agent.epsilon) == (ga.SarsaLambda, ga.Linear(1, 0.1, 5000))


def test_setup_does_not_undo_what_a_rule_has_done_to_its_settings(path):
    for name in "own-cooling", "own-slowing":
        ga.load(FORMAT_1 / f"{name}.npz", "4x3").save(path.with_stem(name))
    for folder in FORMAT_1, path.parent:
        assert ga.load(folder / "own-cooling.npz", "4x3").epsilon == pytest.approx(0.9**5)
        slowing = ga.load(folder / "own-slowing.npz", "4x3")
        np.testing.assert_allclose(slowing.learning_rate, 0.9 ** slowing.visit_counts.sum(axis=1))


def test_a_class_that_was_redefined_on_another_base_loads_as_it_is_now(path, monkeypatch):
    _earlier = type("Draft", (ga.QLearning,), {"__module__": students.__name__})
    latest = type("Draft", (students.Bare,), {"__module__": students.__name__})
    monkeypatch.setattr(students, "Draft", latest, raising=False)
    latest("4x3").save(path)
    assert type(ga.load(path, "4x3")) is latest


@pytest.mark.parametrize("cls", ga.AGENTS.values())
def test_all_that_a_built_in_agent_learns_is_declared(cls, path):
    build(cls).save(path)
    with np.load(path) as entries:
        assert json.loads(str(entries["header"]))["own"] == {}


def define(name, shape=12):
    class Mine(ga.QLearning):
        def setup(self):
            setattr(self, name, np.zeros(shape))

    return Mine


@pytest.mark.parametrize(
    ("changed", "message"),
    [(("renamed",), "'table' is no longer made.*'renamed'"), (("table", 5), r"'table'.*\(5,\)")],
)
def test_a_class_that_has_changed_is_refused(path, changed, message):
    define("table")("4x3").save(path)
    _latest = define(*changed)
    with pytest.raises(ValueError, match=message):
        ga.load(path, "4x3")


class Hoarder(ga.QLearning):
    def setup(self):
        self.table, self.flat = self.q, self.q.ravel()
        self.recent, self.seen = deque(maxlen=3), set()
        self.rows = defaultdict(lambda: np.zeros(2))

    def update(self, step):
        super().update(step)
        self.recent.append(step)
        self.seen.add(step.state)
        self.rows[step.state][0] += 1
        self.latest = step.reward


def test_containers_and_second_names_for_an_array_survive(path):
    agent = Hoarder("4x3", seed=0, engine="gymnasium").learn(50)
    agent.save(path)
    loaded = ga.load(path, "4x3", engine="gymnasium")
    assert (loaded.latest, loaded.recent.maxlen) == (agent.latest, 3)
    for each in agent, loaded:
        each.learn(200)
    assert loaded.table is loaded.q
    assert np.array_equal(loaded.flat, agent.q.ravel())
    assert loaded.seen == agent.seen
    np.testing.assert_equal(
        [dict(loaded.rows), [*loaded.recent]], [dict(agent.rows), [*agent.recent]]
    )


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
        assert json.loads(str(dict(entries)["header"]))["format"] == 3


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
    np.savez(path, header=json.dumps({"format": 4}))
    with pytest.raises(ValueError, match=r"has format 4.*upgrade"):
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
    agent.notes = object()
    with pytest.raises(TypeError, match=r"cannot save agent\.notes, of the type object"):
        agent.save(path)


def test_a_damaged_byte_is_refused_or_harmless(path):
    agent = build(ga.QLearning, engine="gymnasium").learn(50)
    agent.save(path)
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 29):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x11]) + whole[place + 1 :])
        try:
            assert_same(ga.load(path, "4x3"), agent)
        except ValueError:
            refused += 1
    assert refused > 0


@pytest.mark.parametrize(
    ("name", "own"),
    [("explorer", {"epsilon": 0.1}), ("decaying", {"off_policy": "no", "preference_decay": 7.0})],
)
def test_an_attribute_whose_name_has_become_a_setting_stays_the_users(name, own):
    agent = ga.load(FORMAT_2 / f"own-{name}.npz", "4x3").learn(50)
    assert {name: getattr(agent, name) for name in own} == own
    assert agent.steps == 150


@pytest.mark.parametrize("name", ["q-learning", "reinforce", "model-based", "textbook"])
def test_a_file_of_format_2_keeps_its_scout_if_it_had_one(name):
    agent = ga.load(FORMAT_2 / f"{name}.npz", "4x3")
    assert ("scouted" in ga.record(agent, 10)) == (name != "textbook")
