import shlex
import threading

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_agents import cli
from gridworld_agents.compiling.call import Program
from gridworld_agents.lab import Driver, warming
from gridworld_agents.parts.acting.scout import Scout
from gridworld_env import World


@pytest.fixture
def lab(open_lab):
    page = open_lab()
    page.do("show", mode="learn")
    return page


def rerun(lab, **names):
    """The variables that the exported Python leaves."""
    lab.do("export")
    exec(lab.last["takeaway"]["python"], names)
    return names


def assert_same(agent, other):
    assert (agent.steps, agent.episodes) == (other.steps, other.episodes)
    assert np.array_equal(agent.visit_counts, other.visit_counts)
    assert np.array_equal(agent.policy, other.policy)
    assert np.allclose(getattr(agent, "values", 0), getattr(other, "values", 0), rtol=0, atol=1e-9)


def test_a_step_shows_its_arithmetic_and_only_what_is_known(lab):
    lab.do("tune", slot=0, name="learning_rate", value=0.5)
    [run] = lab.train(1)
    numbers = [run["update"][name] for name in ("old", "target", "size", "new")]
    assert numbers == [0, -0.04, 0.5, -0.02]
    assert [q for row in run["layer"]["q"] for q in row if q is not None] == [-0.02]
    assert run["layer"]["unseen"] == 8


@pytest.mark.parametrize(
    ("name", "kind"),
    [("q-learning", "max"), ("sarsa", "next"), ("expected-sarsa", "mean"), ("td", "value")],
)
def test_a_target_names_the_estimate_that_it_came_from(lab, name, kind):
    lab.do("slide", name="gamma", value=0.9)
    lab.do("choose", slot=0, agent=name)
    agent = lab.session.runs[0].agent
    for _ in range(60):
        before = np.array(agent.values if agent.predicts else agent.q)
        update = lab.train(1)[0]["update"]
        step = update["step"]
        if step["terminated"]:
            assert update["future"] is None
            continue
        there, (named, future) = before[step["next_state"]], update["future"]
        assert named == kind
        assert update["target"] == pytest.approx(step["reward"] + 0.9 * future)
        assert there.min() - 1e-12 <= future <= there.max() + 1e-12
        if kind != "mean":
            assert future == (there[step["next_action"]] if kind == "next" else there.max())


def test_a_longer_return_is_not_passed_off_as_one_estimate(lab):
    lab.do("choose", slot=0, agent="n-step-td")
    assert lab.train(4)[0]["update"]["future"] == ["rest", -0.12]


def test_the_scouts_steps_are_marked(lab, monkeypatch):
    chosen, choose = [], Scout.act
    monkeypatch.setattr(Scout, "act", lambda *both: chosen.append(True) or choose(*both))
    marks = set()
    lab.do("tune", slot=0, name="scouting", value=0.5)
    for _ in range(80):
        chosen.clear()
        [run] = lab.train(1)
        assert run["scouted"] == run["update"]["scouted"] == bool(chosen)
        marks.add(run["scouted"])
    assert marks == {True, False}
    while not lab.train(1)[0]["scouted"]:
        pass
    assert not lab.do("drive", action=0)["runs"][0]["scouted"]
    assert not lab.do("tune", slot=0, name="scouting", value=0)["runs"][0]["scouts"]


def test_the_lab_learns_and_scores_as_the_library_does(lab):
    [run] = lab.train(1000)
    agent, best = ga.QLearning("4x3", seed=0).learn(1000), ga.value_iteration("4x3")
    assert_same(lab.session.runs[0].agent, agent)
    assert run["score"] == ga.gap(agent)
    floor = [0, 1, 2, 4, 6, 8, 9, 10, 11]
    assert run["layer"]["wrong"] == [s for s in floor if agent.policy[s] != best.policy[s]]
    step, gap = run["curve"][-10]
    assert gap == ga.gap(ga.QLearning("4x3", seed=0).learn(int(step)))


def test_free_moves_that_never_get_out_are_wrong(open_lab):
    lab = open_lab(World.from_text("S . G", step_reward=0, slip=0))
    lab.session.runs[0].agent.q = np.array([[0, 0, 0, 1.0], [0, 1, 0, 0], [1, 1, 1, 1]])
    assert lab.do("show", mode="learn")["runs"][0]["layer"]["wrong"] == [0]


def test_a_race_is_step_for_step_or_episode_for_episode(lab):
    lab.train(10)
    lab.do("choose", slot=1, agent="sarsa")
    assert [run["steps"] for run in lab.train(150)] == [150, 150]
    episodes = [run["episodes"] + 1 for run in lab.view["runs"]]
    while not lab.reply("advance", steps=7, episodes=episodes)["finished"]:
        pass
    assert [(run["episodes"], run["step"]["terminated"]) for run in lab.view["runs"]] == [
        (count, True) for count in episodes
    ]
    assert len(lab.do("choose", slot=1, agent=None)["runs"]) == 1


def test_full_speed_answers_while_it_compiles_and_changes_no_result(lab):
    while lab.do("advance", steps=10**15)["runs"][0]["steps"] < 2_000_000:
        assert lab.view["runs"][0]["steps"] > 0
    agent = lab.session.runs[0].agent
    assert_same(agent, ga.QLearning("4x3", seed=0).learn(agent.steps))


@pytest.mark.parametrize("name", ga.AGENTS)
def test_the_code_compiled_in_the_background_is_the_code_that_will_run(lab, name, monkeypatch):
    asked = {}
    monkeypatch.setattr(
        Program, "load", lambda self: asked.update({threading.current_thread(): self}) or print
    )
    never = property(lambda _: None, lambda self, code: vars(self).update(loaded=code))
    monkeypatch.setattr(Program, "loaded", never, raising=False)
    lab.do("choose", slot=0, agent=name)
    agent = lab.session.runs[0].agent
    thread = warming.compile_ahead(agent)
    thread.join()
    lab.train(40)
    agent.learn(0)
    assert asked[thread].name == asked[threading.current_thread()].name


def test_a_class_that_cannot_be_compiled_runs_at_its_own_full_speed(open_lab):
    class Noting(ga.QLearning):
        def setup(self):
            self.notes, self.lock = {}, threading.Lock()

        def update(self, step):
            with self.lock:
                self.notes[step.state] = step
            super().update(step)

    lab = open_lab(agents={"Noting": Noting})
    lab.do("show", mode="learn")
    with pytest.warns(ga.PlainPythonWarning, match="Noting"):  # noqa: PT031
        while lab.do("advance", steps=10**6)["runs"][0]["compiling"]:
            pass
        lab.do("advance", steps=10**6)
    agent = lab.session.runs[0].agent
    assert_same(agent, ga.QLearning("4x3", seed=0).learn(agent.steps))


def test_changes_mid_run_keep_what_was_learned_where_they_can(lab):
    lab.train(50)
    agent = lab.session.runs[0].agent
    lab.do("tune", slot=0, name="epsilon", value=0.3)
    lab.do("slide", name="gamma", value=0.5)
    assert (agent.epsilon, agent.gamma, agent.env.unwrapped.world.gamma) == (0.3, 0.5, 0.5)
    assert (lab.view["runs"][0]["steps"], lab.view["runs"][0]["changes"]) == (50, [50])
    lab.do("tune", slot=0, name="epsilon", value=None)
    assert agent.settings == ga.QLearning("4x3").settings
    for intent in (
        {"do": "tune", "slot": 0, "name": "seed", "value": 1},
        {"do": "resize", "width": 5},
    ):
        lab.train(5)
        assert "starts again" in lab.reply(**intent)["note"]
        assert lab.view["runs"][0]["steps"] == 0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("epsilon", 2, "from 0 to 1"),
        ("epsilon", [1], "a number or a word"),
        ("planning_steps", 10**9, "at most 500"),
        ("engine", "gymnasium", "no setting"),
    ],
)
def test_a_bad_setting_costs_nothing(lab, name, value, message):
    lab.do("choose", slot=0, agent="dyna-q")
    lab.train(5)
    assert message in lab.reply("tune", slot=0, name=name, value=value)["error"]
    assert lab.view["runs"][0]["steps"] == 5


@pytest.mark.parametrize("name", ga.AGENTS)
def test_every_agent_runs_and_its_python_reproduces_it(lab, name):
    lab.do("choose", slot=0, agent=name)
    lab.do("slide", name="slip", value=0.1)
    lab.train(40)
    if "learning_rate" in lab.session.runs[0].agent.settings:
        lab.do("tune", slot=0, name="learning_rate", value=0.125)
    lab.do("paint", states=[5], kind="floor")
    lab.train(20)
    lab.do("slide", name="gamma", value=0.9)
    if lab.do("show", mode="drive")["runs"][0]["drivable"]:
        for action in 0, 0, 1:
            lab.do("drive", action=action)
    else:
        assert "only from actions that it chose" in lab.reply("drive", action=0)["error"]
    lab.do("show", mode="learn")
    [run] = lab.train(20)
    assert "fault" not in run
    assert run["steps"] >= 80
    assert run["score"] >= 0
    assert_same(rerun(lab)["agent"], lab.session.runs[0].agent)
    assert lab.last["takeaway"]["command"] is None


def test_sarsa_learns_from_a_driver_once_it_knows_the_next_move():
    world = World.from_text("S . G", slip=0, step_reward=-1)
    agent = ga.Sarsa(world, learning_rate=0.5)
    driver = Driver(world, agent)
    driver.step(1)
    assert agent.steps == 0
    for _ in range(5):
        driver.step(1)
    assert (driver.total, driver.is_over, agent.episodes) == (-1, True, 2)
    assert agent.q[:, 1].tolist() == [-1, -0.5, 0.75]


def test_a_fault_in_a_users_class_is_shown_and_stops_the_run(open_lab):
    class Faulty(ga.QLearning):
        def update(self, step):
            raise KeyError("oops")

    lab = open_lab(agents={"Faulty": Faulty})
    reply = lab.reply("advance", steps=1)
    assert (reply["error"], reply["finished"]) == ("KeyError: 'oops'", True)
    lab.do("choose", slot=0, agent="sarsa")
    lab.do("advance", steps=1)


@pytest.mark.parametrize("presses", [0, 1, 2, 3])
@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
def test_the_python_reproduces_planning(lab, method, presses):
    lab.do("show", mode="plan")
    lab.do("plan", method=method)
    lab.do("direct", states=[0, 1], action=1)
    for _ in range(presses):
        lab.do("iterate")
    names, planner = rerun(lab), lab.session.planner
    assert np.array_equal(names.get("values"), planner.values)
    assert np.array_equal(names.get("policy"), planner.policy)


def test_a_files_symbols_stay_text_in_the_python(open_lab):
    odd = '"""+\\'
    lab = open_lab(World.from_text(f"S {odd} G", legend={odd: {"reward": -2}}, wind=[0, 1, 0]))
    assert rerun(lab)["world"] == lab.session.world


@pytest.mark.parametrize("edit", [{"do": "look"}, {"do": "start", "target": 9}])
def test_the_command_reproduces_learning(lab, edit, tmp_path, monkeypatch):
    lab.do("slide", name="step_reward", value=-0.1)
    lab.do(**edit)
    lab.do("tune", slot=0, name="epsilon", value=0.25)
    lab.train(120)
    lab.do("export")
    takeaway = lab.last["takeaway"]
    monkeypatch.chdir(tmp_path)
    if takeaway["needsFile"]:
        (tmp_path / takeaway["file"]).write_text(takeaway["toml"])
    with pytest.raises(SystemExit, match="0"):
        cli.main([*shlex.split(takeaway["command"])[1:], "--save", "agent.npz"])
    assert_same(ga.load("agent.npz", lab.session.world), lab.session.runs[0].agent)


def test_a_predictor_goes_on_where_no_policy_is_optimal(lab):
    lab.do("choose", slot=0, agent="td")
    lab.do("slide", name="step_reward", value=0.1)
    lab.train(10)
    assert_same(rerun(lab)["agent"], lab.session.runs[0].agent)


def test_another_kind_of_exploration_brings_its_own_amount_and_a_new_agent(lab):
    lab.do("tune", slot=0, name="epsilon", value=0.5)
    lab.train(5)
    assert "starts again" in lab.reply("tune", slot=0, name="exploration", value="softmax")["note"]
    fields = {field["name"]: field for field in lab.view["runs"][0]["fields"]}
    assert "epsilon" not in fields
    assert "exp(q / T)" in fields["temperature"]["help"]
    schedule = lab.session.runs[0].agent.temperature
    assert fields["temperature"]["text"] == f"{schedule.start:g} → {schedule.end:g}"
