import collections
import json

import gymnasium as gym
import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import MDP, make_env
from tests.grading import students
from tests.grading.students import ALPHA, EPSILON, GAMMA, control, toward

RULES = ["q-learning", "sarsa", "expected-sarsa"]
GIVEN = {"learning_rate": ALPHA, "gamma": GAMMA, "epsilon": EPSILON}
RNG = np.random.default_rng


def recorded(world="4x3", limit=20):
    return ga.Recorded(make_env(world, max_episode_steps=limit))


def zero_at_ends(q, world):
    mdp = MDP.from_env(make_env(world))
    rows = np.arange(q.size).repeat(np.diff(mdp.offsets))
    arrivals = mdp.next_states[mdp.next_states != rows // 4]
    q[np.intersect1d(arrivals, mdp.next_states[mdp.terminated])] = 0
    return q


STARTS = {
    "zeros": lambda shape, world: np.zeros(shape),
    "single precision": lambda shape, world: np.zeros(shape, np.float32),
    "optimistic": lambda shape, world: np.full(shape, 2.5),
    "optimistic but for ends": lambda shape, world: zero_at_ends(np.ones(shape), world),
    "uniform": lambda shape, world: RNG(1).random(shape),
    "normal but for ends": lambda shape, world: zero_at_ends(RNG(2).normal(size=shape), world),
    "a dict of rows": lambda shape, world: collections.defaultdict(lambda: np.full(shape[1], -1.0)),
}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(("world", "kind"), [("4x3", "epsilon"), ("FrozenLake-v1", "softmax")])
@pytest.mark.parametrize("rule", RULES)
def test_right_code_passes(rule, world, kind, start):
    env = recorded(world)
    q = STARTS[start]((env.observation_space.n, 4), world)
    report = ga.grade(env, control(env, rule, q, kind=kind), rule, **GIVEN)
    assert report.passed, report


@pytest.mark.parametrize(
    ("size", "given"),
    [
        (lambda v: 1 / v.n, "1/n"),
        (lambda v: 1 / v.n, ga.VisitDecay(1, 0, 1)),
        (lambda v: 1 / v.n, None),
        (lambda v: 0.137, None),
        (lambda v: 5 / (4 + v.n), ga.VisitDecay(1, 0, 5)),
        (lambda v: 0.95**v.episode, 0.95 ** np.arange(40)),
    ],
)
def test_step_sizes(size, given):
    q = control(env := recorded(), "q", update=lambda v: toward(v, v.r + GAMMA * v.future, size(v)))
    assert ga.grade(env, q, ga.QLearning, learning_rate=given, gamma=GAMMA)
    assert not ga.grade(env, q, ga.QLearning, learning_rate=ALPHA, gamma=GAMMA)


def test_an_exit_may_have_one_value():
    def update(v):
        if v.end:
            v.q[v.s] = toward(v, v.r)
        return toward(v, v.r + GAMMA * v.future)

    q = control(env := recorded(), "q", update=update)
    assert ga.grade(env, q, **GIVEN)


def test_epsilon_is_inferred_and_q_learning_is_not_taken_for_it():
    q = control(env := recorded(), "expected-sarsa")
    assert (
        "epsilon 0.3"
        in ga.grade(env, q, ga.ExpectedSarsa, learning_rate=ALPHA, gamma=GAMMA).diagnosis
    )
    q = control(env := recorded(), "q-learning")
    assert not ga.grade(env, q, ga.ExpectedSarsa, learning_rate=ALPHA, gamma=GAMMA)


def test_greedy_episodes_after_training_do_no_harm():
    q = control(env := recorded(), "q")
    control(env, "q", q, episodes=3, kind="greedy", update=lambda v: v.old)
    assert ga.grade(env, q, **GIVEN)
    control(env, "q", q, episodes=3, kind="random", update=lambda v: v.old)
    assert ga.grade(env, q, **GIVEN).episode == 41


def bootstrapped(future):
    return lambda v: toward(v, v.r + GAMMA * (0 if v.end else future(v)))


NAMED = {
    "the min": bootstrapped(lambda v: v.q[v.s2].min()),
    "the mean": bootstrapped(lambda v: v.q[v.s2].mean()),
    "the same action": bootstrapped(lambda v: v.q[v.s2, v.a]),
    "argmax": bootstrapped(lambda v: v.q[v.s2].argmax()),
    "index for the next": bootstrapped(lambda v: v.q[v.s].max()),
    "SARSA's": bootstrapped(lambda v: v.q[v.s2, v.a2]),
    "Expected SARSA's": bootstrapped(lambda v: 0.8 * v.q[v.s2].max() + 0.2 * v.q[v.s2].mean()),
    "time limit": bootstrapped(lambda v: 0 if v.cut else v.future),
    "past a terminal": lambda v: toward(v, v.r + GAMMA * v.q[v.s2].max()),
    "no discount": lambda v: toward(v, v.r + v.future),
    "on the reward too": lambda v: toward(v, GAMMA * (v.r + v.future)),
    "on the old value too": lambda v: v.old + ALPHA * (v.r + GAMMA * (v.future - v.old)),
    "no step size": lambda v: v.r + GAMMA * v.future,
    "not subtracted": lambda v: v.old + ALPHA * (v.r + GAMMA * v.future),
    "sign of the error": lambda v: toward(v, v.r + GAMMA * v.future, -ALPHA),
    "absolute value": lambda v: toward(v, abs(v.r) + GAMMA * v.future),
    "different step size": lambda v: toward(v, v.r + GAMMA * v.future, 0.25),
    "different discount": lambda v: toward(v, v.r + 0.93 * v.future),
    "no discount (gamma left out), and the mean": lambda v: toward(
        v, v.r + (not v.end) * v.q[v.s2].mean()
    ),
}


@pytest.mark.parametrize("name", NAMED)
def test_the_usual_mistakes_are_named(name):
    q = control(env := recorded(), "q", update=NAMED[name])
    report = ga.grade(env, q, ga.QLearning, **GIVEN)
    assert not report.passed
    assert [name in mistake for mistake in report.mistakes] == [True], report


UNFORESEEN = [
    bootstrapped(lambda v: np.median(v.q[v.s2])),
    bootstrapped(lambda v: v.q[v.s2, :-1].max()),
    bootstrapped(lambda v: max(v.future, 0)),
    lambda v: toward(v, v.r + GAMMA**v.n * v.future),
    lambda v: toward(v, v.r + 0.001 + GAMMA * v.future),
    lambda v: toward(v, v.r + GAMMA * v.future, ALPHA * 0.999**v.episode),
    lambda v: v.old + ALPHA * (v.r + GAMMA * v.future - v.q[v.s].max()),
    lambda v: max(v.old, toward(v, v.r + GAMMA * v.future)),
    lambda v: v.old if v.s == v.s2 and not v.end else toward(v, v.r + GAMMA * v.future),
]


@pytest.mark.parametrize("update", UNFORESEEN)
@pytest.mark.parametrize("rule", RULES)
def test_other_mistakes_fail_and_get_no_false_name(rule, update):
    report = ga.grade(env := recorded(), control(env, rule, update=update), rule, **GIVEN)
    assert not report.passed
    assert report.mistakes == (), report
    assert "None of the usual mistakes" in report.diagnosis


def test_it_says_what_the_data_cannot_tell():
    env = recorded(limit=10_000)
    q = control(env, "q", update=NAMED["no discount"], episodes=10)
    report = ga.grade(env, q, learning_rate=ALPHA, gamma=1)
    assert report.passed
    assert {
        "no discount (gamma left out)",
        "truncation by the time limit taken for termination",
    } < set(report.undetectable)
    assert "bootstrapping past a terminal end" not in report.undetectable
    report = ga.grade(
        env := recorded(),
        control(env, "q", update=NAMED["no step size"]),
        learning_rate=GAMMA,
        gamma=GAMMA,
    )
    assert report.mistakes == ("no step size",)
    q = control(env := recorded(), "q", update=lambda v: toward(v, v.r + 0.5 * v.future, 0.25))
    report = ga.grade(env, q, learning_rate=0.5, gamma=0.25)
    assert report.mistakes == ("the discount swapped with the step size",)
    q = control(env := recorded("cliff"), "q", update=lambda v: toward(v, -v.r + GAMMA * v.future))
    report = ga.grade(env, q, **GIVEN)
    assert len(report.mistakes) == 2
    assert "cannot tell them apart" in report.diagnosis


@pytest.mark.parametrize("rule", RULES)
def test_the_first_episode_that_differs_is_named(rule):
    def run(first_wrong):
        def update(v):
            return toward(v, v.r + GAMMA * v.future + (v.episode + 1 >= first_wrong))

        env, tables = recorded(), []
        control(env, rule, update=update, after=lambda q: tables.append(q.copy()))
        return ga.grade(env, tables, rule, **GIVEN)

    assert run(first_wrong=99).passed
    assert run(first_wrong=17).episode == 17


def test_td_and_monte_carlo():
    values = students.td_with_a_dict(env := recorded())
    assert ga.grade(env, values, ga.TDPrediction, **GIVEN)
    values = students.backward_monte_carlo(env := recorded())
    assert ga.grade(env, values, ga.MonteCarloPrediction, **GIVEN)
    values = students.direct_estimation(env := recorded(), "every", whole_episodes=True)
    assert ga.grade(env, values, ga.MonteCarloPrediction, gamma=GAMMA)
    assert ga.grade(env, values, ga.MonteCarloPrediction, gamma=0.5).mistakes == (
        "a different discount (gamma)",
    )


@pytest.mark.parametrize("used", ["first", "every", "last"])
@pytest.mark.parametrize("asked", ["first", "every"])
def test_first_against_every_visit(asked, used):
    q = students.direct_estimation(env := recorded(), used, key=lambda s, a: (s, a))
    report = ga.grade(env, q, ga.MonteCarloControl, gamma=GAMMA, visits=asked)
    assert report.mistakes == (
        () if asked == used else (f"{used} visit in place of {asked} visit",)
    )
    assert report.passed == (asked == used)


def test_observations_that_are_tuples():
    env = ga.Recorded(gym.make("Blackjack-v1"))
    assert ga.grade(
        env, students.direct_estimation(env, "first", gamma=1), "monte-carlo-prediction", gamma=1
    )
    q = control(env := ga.Recorded(env.env), "q", collections.defaultdict(lambda: np.zeros(2)))
    assert ga.grade(env, q, **GIVEN)


def test_the_counted_model():
    counts, paid = students.counts_and_rewards(env := recorded())
    tries = np.maximum(counts.sum(axis=2), 1)
    chances = counts / tries[..., None]
    nested = {
        (s, a): {t: p for t, p in enumerate(chances[s, a]) if p} for s, a in np.ndindex(12, 4)
    }
    mdp = ga.estimate_mdp(env)
    for model in (
        chances,
        counts,
        nested,
        (chances, paid / tries),
        mdp,
        ga.value_iteration(mdp).values,
    ):
        assert ga.grade(env, model, ga.ModelBased)
    assert "N(s)" in ga.grade(env, counts / tries.sum(1)[:, None, None], ga.ModelBased).mistakes[0]
    assert "summed" in ga.grade(env, (chances, paid), ga.ModelBased).mistakes[0]
    assert not ga.grade(env, ga.value_iteration("4x3").values, ga.ModelBased)


@pytest.mark.parametrize("masked", [True, False])
def test_unavailable_actions(masked):
    table = {0: {0: [(1, 1, -1, False)], 1: [(1, 0, -2, False)]}, 1: {0: [(1, 0, -3, False)]}}
    env, q = recorded(MDP.from_table(table), 100), np.zeros((2, 2))
    s, info = env.reset(seed=0)
    for _ in range(50):
        s2, r, _, _, info = env.step(a := env.action_space.sample(info["action_mask"]))
        future = q[s2][info["action_mask"] >= masked].max()
        q[s, a] += ALPHA * (r + GAMMA * future - q[s, a])
        s = s2
    wanted = () if masked else ("unavailable actions in the backup",)
    assert ga.grade(env, q, **GIVEN).mistakes == wanted


def test_a_vector_is_graded_in_the_order_of_its_steps():
    envs, q = (
        ga.Recorded(gym.make_vec("GridWorld-4x3-v0", 3, autoreset_mode="SameStep")),
        np.zeros((12, 4)),
    )
    states, _ = envs.reset(seed=0)
    for actions in RNG(0).integers(4, size=(90, 3)):
        onward, rewards, ends, _, _ = envs.step(actions)
        for s, a, r, s2, end in zip(states, actions, rewards, onward, ends, strict=True):
            q[s, a] += ALPHA * (r + GAMMA * (not end) * q[s2].max() - q[s, a])
        states = onward
    assert ga.grade(envs, q, **GIVEN)


def rows(q, mark=",", digits=".17g", label=None):
    return "".join(
        mark.join([*([label(s)] if label else []), *(format(x, digits) for x in row)]) + "\n"
        for s, row in enumerate(q)
    )


FILES = {
    "plain.csv": rows,
    "rounded.csv": lambda q: rows(q, digits=".3f"),
    "spaces.txt": lambda q: "# q\n" + rows(q, "  ", ".6g"),
    "pandas.csv": lambda q: ",0,1,2,3\n" + rows(q, label=str),
    "r.csv": lambda q: '"","V1","V2","V3","V4"\n' + rows(q, label=lambda s: f'"{s + 1}"'),
    "named.csv": lambda q: (
        "\ufeffcell;left;down;right;up\r\n"
        + rows(q[:, ::-1], ";", label=make_env("4x3").unwrapped.mdp.state_name).replace(".", ",")
    ),
    "long.csv": lambda q: (
        "state,action,q\n" + "".join(f"{s},{a},{q[s, a]}\n" for s, a in np.argwhere(q))
    ),
    "notes.csv": lambda q: (
        "```csv\nup,right,down,left,state,note\n"
        + "".join(f"{line},{s},ok\n" for s, line in enumerate(rows(q).splitlines()))
        + "```\n"
    ),
    "long notes.csv": lambda q: (
        "visits,action,value,state\n" + "".join(f"1,{a},{q[s, a]},{s}\n" for s, a in np.argwhere(q))
    ),
    "bare cells.csv": lambda q: rows(q, label=make_env("4x3").unwrapped.mdp.state_name),
    "list.json": lambda q: json.dumps({"q": q.tolist()}),
    "pairs.json": lambda q: json.dumps({f"({s}, {a})": q[s, a] for s, a in np.argwhere(q)}),
}


@pytest.mark.parametrize("name", [*FILES, "q.npy"])
def test_files(tmp_path, name):
    q = control(env := recorded(), "q")
    env.log.to_csv(log := tmp_path / "log.csv", index=False)
    for table, passes in (q, True), (q + 0.01 * (q > 0), False):
        if name in FILES:
            (tmp_path / name).write_text(FILES[name](table), encoding="utf-8")
        else:
            np.save(tmp_path / name, table)
        assert ga.grade(log, tmp_path / name, env="4x3", **GIVEN).passed == passes


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (np.zeros(12), {}, r"shape \(12,\), but .* \(12, 4\)"),
        ({99: [1, 2, 3, 4]}, {}, "the state '99'"),
        (None, {}, "the table"),
        ([np.zeros((12, 4))] * 9, {}, "9 tables for 2 episodes"),
        (np.zeros((12, 4)), {"rule": ga.DynaQ}, "knows the rules"),
        (np.zeros((12, 4)), {"learning_rate": "fast"}, "learning_rate must be"),
    ],
)
def test_bad_input(table, settings, message):
    control(env := recorded(), "q", episodes=2)
    with pytest.raises(ValueError, match=message):
        ga.grade(env, table, **settings)


@pytest.mark.parametrize("collisions", ["assigned", "summed"])
def test_a_vectors_steps_may_be_learned_from_at_once(collisions):
    def train(skips_resets):
        env = ga.Recorded(gym.make_vec("GridWorld-4x3-v0", 3, max_episode_steps=15))
        q, rng, live = np.zeros((12, 4)), RNG(0), np.ones(3, bool)
        s, _ = env.reset(seed=0)
        for _ in range(200):
            s2, r, end, cut, _ = env.step(a := rng.integers(4, size=3))
            change = ALPHA * (r + GAMMA * q[s2].max(axis=1) * ~end - q[s, a])
            if collisions == "summed":
                np.add.at(q, (s[live], a[live]), change[live])
            else:
                q[s[live], a[live]] += change[live]
            s, live = s2, ~((end | cut) & skips_resets)
        return ga.grade(env, q, **GIVEN)

    assert train(skips_resets=True)
    report = train(skips_resets=False)
    assert not report
    assert "only resets a copy" in report.diagnosis


def test_one_over_n_is_inferred_together_with_a_start_that_does_not_show():
    q = collections.defaultdict(lambda: np.ones(4))
    learn = {"kind": "random", "update": lambda v: toward(v, v.r + GAMMA * v.future, 1 / v.n)}
    control(env := recorded(), "q", q, episodes=100, **learn)
    assert "initial value 1 and step size 1/n" in ga.grade(env, q, gamma=GAMMA).diagnosis


def test_no_learning_and_no_averaging_are_not_inferred_step_sizes():
    q = control(env := recorded(), "q", update=lambda v: v.old)
    assert "no update reaches the table" in ga.grade(env, q, gamma=GAMMA).mistakes
    latest = {}
    for steps in students.play(env := recorded(), 20):
        for t, (state, *_) in enumerate(steps):
            latest[state] = sum(GAMMA**k * step[2] for k, step in enumerate(steps[t:]))
    assert "no step size" in ga.grade(env, latest, ga.MonteCarloPrediction, gamma=GAMMA).mistakes


@pytest.mark.parametrize(
    ("rule", "update", "mistake"),
    [
        ("expected-sarsa", lambda v: toward(v, v.r + GAMMA * v.future * (not v.cut)), "truncation"),
        ("expected-sarsa", lambda v: toward(v, v.r + GAMMA * v.q[v.s2][v.a2] * (not v.end)), ""),
        ("sarsa", lambda v: toward(v, v.r + GAMMA * v.q[v.s2][v.a2]), "past a terminal end"),
        ("q-learning", lambda v: v.old if v.cut else toward(v, v.r + GAMMA * v.future), "cuts"),
    ],
)
def test_mistakes_are_found_where_epsilon_or_an_action_is_unknown(rule, update, mistake):
    q = control(env := recorded(limit=12), rule, update=update, episodes=60)
    report = ga.grade(env, q, rule, learning_rate=ALPHA, gamma=GAMMA)
    assert not report
    assert mistake in " ".join(report.mistakes)


def test_a_labelled_table_may_hold_its_start_in_walls_but_no_state_twice(tmp_path):
    q = control(env := recorded(), "q", np.ones((12, 4)))
    (path := tmp_path / "q.csv").write_text(rows(q, label=str))
    assert ga.grade(env, path, **GIVEN)
    path.write_text(rows(q, label=lambda s: str(s // 2)))
    with pytest.raises(ValueError, match="several rows for 0"):
        ga.grade(env, path, **GIVEN)


@pytest.mark.parametrize("cls", [ga.QLearning, ga.Sarsa, ga.TDPrediction])
def test_our_agents_pass_with_their_scouts_and_default_step_sizes(cls):
    agent = cls(
        "4x3", seed=0, gamma=GAMMA, **{"policy": "random"} if cls is ga.TDPrediction else {}
    )
    log = ga.record(agent, 1000)
    table = agent.values if agent.predicts else agent.q
    assert ga.grade(log, table, cls, learning_rate=agent.learning_rate, gamma=GAMMA)


@pytest.mark.parametrize(
    ("table", "cause"), [(None, "must return"), ((np.zeros((12, 4)), [1, 2]), "the table alone")]
)
def test_what_a_function_returns_by_mistake_is_named(table, cause):
    control(env := recorded(), "q", episodes=2)
    with pytest.raises(ValueError, match=cause):
        ga.grade(env, table)


def test_from_an_unknown_start_a_mistake_is_only_suspected():
    start = RNG(1).normal(size=(12, 4)) / 100
    least = lambda v: toward(v, v.r + GAMMA * v.q[v.s2].min() * (not v.end))  # noqa: E731
    q = control(env := recorded(), "q", start.copy(), update=least)
    assert "could come from:\n- the min" in ga.grade(env, q, **GIVEN).diagnosis
    sure = ga.grade(env, q, initial_value=start, **GIVEN)
    assert "this mistake gives: the min" in sure.diagnosis
