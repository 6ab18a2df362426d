"""The table and both environments against a plain reference, on random worlds."""

import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

from gridworld_env import GridWorldEnv, World
from gridworld_env.render import Renderer
from gridworld_env.worlds import dynamics
from tests.env.reference import references


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def assert_frequencies(counts, chances):
    """Nothing impossible was seen, and no count is one that chance gives under once in 1e9."""
    assert set(counts) <= set(chances)
    seen = np.array([counts[outcome] for outcome in chances])
    low, high = stats.binom.interval(1 - 1e-9, seen.sum(), np.minimum(list(chances.values()), 1))
    assert ((low <= seen) & (seen <= high)).all(), (counts, chances)


def assert_follows(reference, transitions):
    """Check (state, action, next state, reward, terminated) samples against the reference."""
    counts = {}
    for (state, action, after, reward, ends), count in Counter(transitions).items():
        counts.setdefault((state, action), Counter())[after, round(reward, 9), ends] += count
    cells = list(reference.cells)
    expected = {pair: reference.outcomes(cells[pair[0]], pair[1]) for pair in counts}
    assert all(set(counts[pair]) <= set(expected[pair]) for pair in counts)
    for pair in sorted(counts, key=lambda pair: -counts[pair].total())[:6]:
        assert_frequencies(counts[pair], expected[pair])


@seeded(150)
@given(references())
def test_table_equals_the_reference(reference):
    world = reference.world()
    for state, cell in enumerate(reference.cells):
        assert (world.state(cell), world.cell(state)) == (state, cell)
        for action in range(reference.actions):
            listed = Counter()
            for chance, after, reward, ends in world.mdp.P[state][action]:
                listed[after, round(reward, 9), ends] += chance
                assert after == state or not world.walls.flat[after]
            assert listed.total() == pytest.approx(1, abs=1e-12)
            assert dict(listed) == pytest.approx(reference.outcomes(cell, action))
    assert world.mdp.start.tolist() == reference.start_chances(reference.exploring_starts)
    assert world.mdp.scored_start.tolist() == reference.start_chances(exploring=False)


@seeded(20)
@given(references())
def test_table_does_not_depend_on_the_size_of_blocks(reference):
    whole = reference.world().mdp.P
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dynamics, "BLOCK", 3)
        assert whole == reference.world().mdp.P


@seeded(30)
@given(references())
def test_single_environment_samples_the_reference(reference):
    env = GridWorldEnv(reference.world())
    state, _ = env.reset(seed=0)
    transitions = []
    for action in np.random.default_rng(1).integers(reference.actions, size=3000).tolist():
        after, reward, ends, _, _ = env.step(action)
        transitions.append((state, action, after, reward, ends))
        state = env.reset()[0] if ends else after
    assert_follows(reference, transitions)
    starts = Counter(env.reset()[0] for _ in range(1000))
    chances = reference.start_chances(reference.exploring_starts)
    assert_frequencies(starts, {state: p for state, p in enumerate(chances) if p})


@seeded(30)
@given(references())
def test_vector_environment_samples_the_reference(reference):
    envs = gym.make_vec("GridWorld-v0", 1000, world=reference.world())
    states, _ = envs.reset(seed=0)
    starts, transitions = Counter(states.tolist()), []
    finished = np.zeros(1000, bool)
    for actions in np.random.default_rng(1).integers(reference.actions, size=(8, 1000)):
        after, rewards, ends, _, _ = envs.step(actions)
        columns = (column[~finished].tolist() for column in (states, actions, after, rewards, ends))
        transitions += zip(*columns, strict=True)
        starts.update(after[finished].tolist())
        states, finished = after, ends
    assert_follows(reference, transitions)
    chances = reference.start_chances(reference.exploring_starts)
    assert_frequencies(starts, {state: p for state, p in enumerate(chances) if p})


@seeded(30)
@given(reference=references())
def test_world_reads_back_equal(reference, tmp_path_factory):
    world = reference.world()
    path = tmp_path_factory.getbasetemp() / "saved.toml"
    path.write_text(world.to_toml(), encoding="utf-8")
    for copy in (World.from_file(path), pickle.loads(pickle.dumps(world))):
        assert (copy, hash(copy), copy.settings) == (world, hash(world), world.settings)
        assert copy.mdp.P == world.mdp.P


@seeded(20)
@given(references())
def test_without_slip_nothing_is_shown_as_a_slip(reference):
    world = reference.world().replace(slip=0)
    renderer = Renderer(world, cell_size=16)
    for move in np.ndindex(world.mdp.n_states, world.mdp.n_actions):
        for _, after, _, _ in world.mdp.outcomes(*move):
            assert not renderer.slipped(after, move)
    assert (renderer.frame(after, move) != renderer.frame()).any()
