import subprocess
import sys

import numpy as np
import pytest

from gridworld_agents.planning import counting, exit_chances, kernels, value_iteration
from gridworld_agents.scoring import Scorer
from gridworld_env import load_world
from tests.planning.reference import sparse_random_mdp

SMALL_JOBS = """
import sys
import gridworld_agents as ga
ga.thresholds("4x3"), list(ga.policy_steps("4x3")), ga.exit_chances("4x3", "random")
scorer = ga.Scorer("cliff")
scorer.scaled(scorer.gap("right")), scorer.value_error([0] * 48), scorer.random_return
assert "numba" not in sys.modules
"""


def test_small_problems_do_not_import_numba():
    subprocess.run([sys.executable, "-c", SMALL_JOBS], check=True)


@pytest.mark.parametrize("settings", [{}, {"step_reward": 0}, {"gamma": 0.9}])
def test_plain_python_and_machine_code_give_the_same_bits(monkeypatch, settings):
    world, mixing = load_world("4x3", **settings), sparse_random_mdp(400, 3, 0.9)

    def results():
        scorer, policies = Scorer(world), np.random.default_rng(0).integers(4, size=(50, 12))
        return np.hstack(
            [
                value_iteration(world).q.ravel(),
                value_iteration(mixing, tol=1e-3).values,
                exit_chances(world, "random"),
                scorer.gaps(policies),
                scorer.random_return,
            ]
        ).tolist()

    with kernels.eagerly():
        compiled = results()
    monkeypatch.setattr(kernels.PatientKernel, "__call__", lambda self, *args: self.plain(*args))
    assert results() == compiled


def test_seconds_are_never_a_mix_of_plain_python_and_machine_code(monkeypatch):
    monkeypatch.setattr(kernels.PatientKernel, "any_loaded", False)
    modes = []

    def iterations(source, method, *_):
        kernels.PatientKernel.any_loaded |= method == "policy-iteration"  # As a large problem's.
        modes.append((method, kernels.is_eager.get()))
        return [len(modes)]

    monkeypatch.setattr(counting, "iterations", iterations)
    runs = counting.timed_runs("4x3", counting.METHODS, None, 1e-6, None)
    assert runs == {"value-iteration": [4], "policy-iteration": [5]}
    assert [is_eager for _, is_eager in modes] == [False, False, True, True, True]
