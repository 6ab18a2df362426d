"""What the defaults achieve, that each setting changes only itself, and what `tuned` adds."""

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import MDP, World, load_world, make_env, maze
from tests.learners.helpers import UP, build, feed, step

EVERY_AGENT = pytest.mark.parametrize("cls", ga.AGENTS.values(), ids=list(ga.AGENTS))
OTHER_VALUES = {
    **{"learning_rate": 0.25, "value_learning_rate": 0.25, "epsilon": 0.25, "scouting": 0.3},
    **{"temperature": 2.0, "bonus": 2.0, "exploration": "softmax", "trace_decay": 0.25},
    **{"initial_value": 1.0, "exit_actions": "one", "traces": "accumulating", "visits": "every"},
    **{"kappa": 0.01, "threshold": 0.01, "outcomes": "latest", "weighting": "ordinary"},
    **{"growth": 0.5, "entropy_bonus": 0.5, "preference_decay": 0.01, "follow_mask": True},
}
LINKED = {
    "learning_rate": {"normalize"},
    "exploration": {"epsilon", "temperature"},
    "temperature": {"exploration", "epsilon", "relative"},
    "bonus": {"exploration", "epsilon", "relative"},
}


def scaled_gap(agent):
    scorer = ga.Scorer(agent.env)
    return scorer.scaled(scorer.gap(agent.policy))


@pytest.mark.parametrize("cls", [ga.QLearning, ga.Sarsa, ga.ActorCritic])
def test_a_far_goal_does_not_stall_control(cls):
    assert scaled_gap(ga.tuned(cls)(maze(30, 30, seed=0), seed=0).learn(3_000_000)) < 0.02


def test_long_episodes_do_not_make_a_network_diverge():
    agent = ga.NeuralSarsa(maze(15, 15, seed=20), seed=0).learn(200_000)
    assert np.abs(agent.values).max() < 10


def test_a_far_goal_does_not_stall_prediction():
    world = maze(30, 30, seed=0)
    best, start = ga.value_iteration(world), make_env(world).reset(seed=0)[0]
    agent = ga.TDPrediction(world, policy=best.policy, seed=0).learn(1_000_000)
    assert agent.values[start] == pytest.approx(best.values[start], rel=0.02)


@pytest.mark.parametrize("cls", [ga.MonteCarloControl, ga.Reinforce, ga.ActorCritic])
@pytest.mark.parametrize("world", ["cliff", "river-swim"])
def test_an_early_choice_is_not_final(cls, world):
    assert scaled_gap(ga.tuned(cls)(world, seed=0).learn(1_000_000)) < 0.02


def test_a_dropped_action_comes_back_when_the_scout_finds_it_better():
    bandit = MDP.from_table([[[(1.0, 0, 0.5, True)], [(1.0, 0, 1.0, True)]]])
    agent = ga.tuned(ga.Reinforce)(bandit, seed=0, engine="gymnasium")
    agent.preferences = [[20, -20]]
    assert agent.learn(2000).policy[0] == 1


def test_dyna_q_plus_forgets_a_certainty_that_fails_but_keeps_the_odds_of_a_gamble():
    agent = build(ga.DynaQPlus, planning_steps=0)
    usual, new = step(8, UP, 0, 8), step(8, UP, 0, 4)
    assert feed(agent, *[usual] * 50, new).counts.counts[:2].tolist() == [1, 1]
    assert feed(agent, *[usual] * 8, new).counts.counts[:2].tolist() == [9, 2]


def differing(one, other):
    return {
        name for name, value in one.settings.items() if repr(value) != repr(other.settings[name])
    }


@EVERY_AGENT
def test_giving_a_setting_its_default_changes_nothing(cls):
    plain = build(cls)
    for name, value in plain.settings.items():
        assert differing(build(cls, **{name: value}), plain) == set(), name


@EVERY_AGENT
def test_a_setting_changes_no_other_but_for_the_two_links(cls):
    plain = build(cls)
    for name, value in plain.settings.items():
        if isinstance(value, int):
            value = not value if isinstance(value, bool) else value + 1
        elif name in OTHER_VALUES:
            value = OTHER_VALUES[name]
        else:
            assert name in ("features", "hidden", "policy", "behavior")
            continue
        assert differing(build(cls, **{name: value}), plain) <= {name, *LINKED.get(name, ())}, name


def test_a_step_size_changes_nothing_else_in_a_table():
    assert differing(ga.Sarsa("4x3", learning_rate=0.5), ga.Sarsa("4x3")) == {"learning_rate"}


def test_the_agents_that_learn_q_explore_alike_and_none_has_a_scout():
    agents = [build(cls) for cls in ga.AGENTS.values()]
    assert not any(agent.settings.get("scouting") for agent in agents)
    epsilons = {agent.epsilon for agent in agents if "epsilon" in agent.settings}
    assert epsilons == {ga.StepDecay(1, 0.1, half_life=15_000)}


def test_sarsa_keeps_away_from_the_cliff_and_q_learning_walks_its_edge():
    for seed in range(3):
        assert ga.gap(ga.Sarsa("cliff", seed=seed).learn(30_000)) > 0
        assert ga.gap(ga.QLearning("cliff", seed=seed).learn(30_000)) == 0


@pytest.mark.parametrize("make", [lambda cls: cls, ga.tuned], ids=["book", "tuned"])
@pytest.mark.parametrize("cls", [ga.DoubleQLearning, ga.DynaQPlus, ga.QLambda, ga.NeuralQLearning])
def test_no_discount_is_added_to_the_one_that_is_given(cls, make):
    table = {
        "start": {"sell": [(1, "start", 0.7, True)], "wait": [(1, "hold", 0, False)]},
        "hold": {"wait": [(0.995, "hold", 0, False), (0.005, "hold", 1, True)]},
    }
    mdp = MDP.from_table(table, start="start", gamma=1)
    agent = make(cls)(mdp, seed=0, initial_value=1).learn(200_000)  # It starts from the truth.
    assert agent.values[mdp.state("hold")] == pytest.approx(1, abs=0.1)
    assert ga.gap(agent) == 0


@pytest.mark.parametrize("cls", [ga.DynaQPlus, ga.PrioritizedSweeping, ga.ModelBased])
@pytest.mark.parametrize("fall", [-1e4, -1e12])
def test_one_ruinous_reward_does_not_hide_the_others(cls, fall):
    agent = cls(load_world("cliff").replace(cliff_reward=fall), seed=0).learn(200_000)
    assert agent.values[36] == pytest.approx(-13, abs=1)
    assert ga.gap(agent) == 0


def test_a_model_free_agent_does_not_ask_the_planner_to_break_its_ties():
    world = World.from_text("S . . . +1", step_reward=0, slip=0, gamma=1)
    agent = ga.QLearning(world)
    agent.q = ga.value_iteration(world).q
    assert not agent.policy.any()


@EVERY_AGENT
def test_the_keywords_of_tuned_are_all_that_it_adds(cls):
    preset = ga.tuned(cls)
    assert preset.func is cls
    assert differing(build(preset), build(cls)) <= preset.keywords.keys()


def test_a_preset_gives_way_to_a_keyword_a_class_and_the_representation():
    class Steady(ga.Sarsa):
        epsilon = 0.2

    assert ga.tuned(Steady)("4x3").epsilon == 0.2
    assert ga.tuned(ga.Sarsa)("4x3", temperature=1).exploration == "softmax"
    assert ga.tuned(ga.Sarsa)("4x3").scouting
    assert not ga.tuned(ga.NeuralSarsa)("CartPole-v1").scouting
    with pytest.raises(ValueError, match="scouting needs a list of the states"):
        ga.NeuralSarsa("CartPole-v1", scouting=0.3)


def test_a_sweep_labels_a_tuned_agent_and_its_settings_win_over_the_preset():
    agents, seen = [ga.Sarsa, ga.tuned(ga.Sarsa)], {"seen": lambda agent: agent.epsilon}
    frame = ga.sweep("4x3", agents, epsilon=0.5, seeds=1, steps=9, checkpoints=1, metrics=seen)
    assert frame["agent"].tolist() == ["Sarsa", "Sarsa (tuned)"]
    assert frame["seen"].tolist() == [0.5, 0.5]


@pytest.mark.parametrize("engine", ["compiled", "gymnasium"])
def test_a_trace_and_a_log_mark_the_steps_on_which_sarsa_did_not_take_its_next_action(engine):
    def make():
        return ga.Sarsa("4x3", scouting=0.5, seed=0, engine=engine)

    log, trace = ga.record(make(), 500), ga.trace(make(), 500)
    assert log["scouted"].tolist() == trace["scouted"].tolist()
    goes_on = log["episode"] == log["episode"].shift()
    is_broken = goes_on & (log["action"] != log["next_action"].shift()).fillna(False)
    assert is_broken.any()
    assert log["scouted"][is_broken].all()
    assert "scouted" not in ga.record(ga.Sarsa("4x3"), 5)


def test_a_trace_marks_the_start_that_a_scout_gave_to_monte_carlo():
    agent = ga.MonteCarloControl("4x3", scouting=1.0, seed=0)
    marked = ga.trace(agent, episodes=20)["scouted"]
    assert marked.sum() == agent._scout.starts.sum() < len(marked)


@pytest.mark.parametrize("cls", [ga.DynaQ, ga.DynaQPlus, ga.PrioritizedSweeping, ga.ModelBased])
def test_a_model_forgets_an_action_that_has_been_closed(cls):
    def road(bridge):
        river = {"bridge": [(1, "river", -1, True)]} if bridge else {}
        table = {
            "home": {"bridge": [(1, "home", -20, True)], "walk": [(1, "river", -1, False)]},
            "river": {**river, "ferry": [(1, "river", -3, True)]},
        }
        return MDP.from_table(table, start="home", gamma=0.9)

    agent = cls(road(True), seed=0).learn(300)
    agent.env = road(False)
    assert agent.counts.n_outcomes == 3
    assert agent.learn(2000).values[:2] == pytest.approx([-3.7, -3], abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_posterior_sampling_finds_the_goal_without_a_discount(seed):
    assert ga.gap(ga.tuned(ga.PosteriorSampling)("windy", seed=seed).learn(50_000)) == 0
