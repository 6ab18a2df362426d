"""Where Numba is missing or has changed, all work is done as plain Python, with one warning."""

import json
import os
import subprocess
import sys

import pytest

import gridworld_agents as ga
from gridworld_agents.compiling.call import Program
from gridworld_env import jit
from tests.learners.helpers import Log, assert_same, build

pytestmark = pytest.mark.slow

JOBS = {
    "planning": "with eagerly(): result = ga.value_iteration('4x3').values",
    "vector": "envs = gym.make_vec('GridWorld-4x3-v0', 3); envs.reset(seed=0); "
    "result = envs.step([0, 1, 2])[0]",
    "network": "result = ga.NeuralQLearning('CartPole-v1', seed=0, hidden=4).learn(30).episodes",
    "agent": "result = ga.QLearning('4x3', seed=0).learn(0).learn(300).q",
    "relay": "result = ga.Sarsa('4x3', seed=0, engine='gymnasium').learn(0).learn(300).q",
    "own class": "result = Mine('4x3', seed=0).learn(0).learn(300).q",
    # It is planned for machine code, and stops early.
    "sweep": "result = ga.sweep('4x3', ga.QLearning, seeds=2, episodes=3, steps=10**6, "
    "checkpoints=1)['regret']",
}
SCRIPT = """
import json, sys, warnings
{breakage}
import gymnasium as gym, numpy as np, gridworld_agents as ga
from gridworld_agents.planning.kernels import eagerly
class Mine(ga.QLearning):
    def update(self, step):
        super().update(step)
results = {{}}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always", ga.PlainPythonWarning)
    for name, job in {jobs}:
        exec(job)
        results[name] = np.round(np.asarray(result, float), 9).tolist()
try:
    error = ga.ExpectedSarsa("4x3", engine="compiled").learn(1) and None
except ga.CompileError as refusal:
    error = str(refusal)
said = [str(each.message) for each in caught if each.category is ga.PlainPythonWarning]
print(json.dumps([results, said, error, ga.QLearning("4x3").engine]))
"""
MISSING = "sys.modules['numba'] = None"
BREAKAGES = {
    "missing": MISSING,
    "a module has moved": "import numba.core.caching as it; del it.NullCache",
    "a pass has moved": "import numba.core.typed_passes as it; del it.PreLowerStripPhis",
    "typing has changed": "import numba.core.typeinfer as it; del it.TypeInferer.propagate",
    "lowering has changed": "import numba.core.lowering as it; it.Lower.lower_call = lambda _: 0",
}


def run(breakage, first="planning", **variables):
    jobs = sorted(JOBS.items(), key=lambda job: job[0] != first)
    command = [sys.executable, "-c", SCRIPT.format(breakage=breakage, jobs=jobs)]
    return json.loads(subprocess.check_output(command, env=os.environ | variables))


@pytest.fixture(scope="module")
def expected():
    results, *rest = run("")
    assert rest == [[], None, "compiled"]
    return results


@pytest.mark.parametrize(
    ("breakage", "first"),
    [
        *(("missing", first) for first in JOBS),
        ("a module has moved", "planning"),
        ("a pass has moved", "agent"),
        ("typing has changed", "planning"),
        ("typing has changed", "own class"),
        ("lowering has changed", "vector"),
        ("lowering has changed", "sweep"),
    ],
)
def test_whichever_job_finds_out_all_give_their_results(expected, tmp_path, breakage, first):
    results, said, error, engine = run(BREAKAGES[breakage], first, NUMBA_CACHE_DIR=str(tmp_path))
    assert (results, engine) == (expected, "gymnasium")
    (warning,) = said
    assert warning.startswith("Numba is missing or does not work")
    assert "everything runs as plain Python" in warning
    assert error.startswith("Numba is missing or does not work")
    assert 'leave out engine="compiled"' in error


def test_switching_numba_off_gives_no_warning(expected):
    results, said, error, _ = run(MISSING, NUMBA_DISABLE_JIT="1")
    assert (results, said) == (expected, [])
    assert error.startswith("NUMBA_DISABLE_JIT is set")


@pytest.mark.parametrize("wrap", [lambda env: env, Log], ids=["table", "relay"])
def test_a_run_goes_on_if_the_compiler_fails_in_the_middle(wrap, monkeypatch):
    def fail(program):
        with jit.using_numba():
            raise AttributeError("it has moved")

    def break_numba(agent):
        patch.setattr(Program, "load", fail)

    agent, plain = (build(ga.QLearning, wrap(build(ga.QLearning).env)) for _ in range(2))
    with monkeypatch.context() as patch:
        patch.setattr(jit, "_no_compiler", None)  # So that it is restored.
        with pytest.warns(ga.PlainPythonWarning, match="it has moved"):
            agent.learn(0).learn(3000, callback=break_numba, every=1000)
    assert_same(agent, plain.learn(0).learn(3000))


def test_a_fault_in_a_users_class_does_not_stop_other_compiling():
    class Faulty(ga.QLearning):
        def act(self, state):
            return "up"

    with pytest.raises(ga.CompileError):
        Faulty("4x3", engine="compiled").learn(1)
    assert jit.why_no_compiler() is None
