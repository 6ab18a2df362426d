import os
import signal
import sys
import threading
import time
from functools import partial
from random import randrange

import joblib
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import gridworld_agents as ga

assert_same = partial(pd.testing.assert_frame_equal, check_exact=True)
quick = partial(ga.sweep, "4x3", seeds=4, steps=200, checkpoints=2, engine="gymnasium")


def mixed_sweep(**options):
    """Compiled runs, plain ones of a class that no worker can import, one that fails, and a
    function that uses the global generators."""

    class Homemade(ga.Sarsa):
        def setup(self):
            if self.seed == 2 and self.epsilon == 0.5:
                raise RuntimeError("unlucky")
            super().setup()

    def wanderer(env):
        while True:
            env.reset()
            while not any(env.step(randrange(4))[2:4]):
                yield np.random.randint(4, size=12)  # noqa: NPY002

    agents = [
        partial(ga.QLearning, engine="compiled"),
        partial(Homemade, engine="gymnasium"),
        wanderer,
    ]
    with pytest.warns(RuntimeWarning, match="1 of 15 runs failed"):
        return ga.sweep("4x3", agents, grid={"epsilon": [0.1, 0.5]}, seeds=3, steps=2000,
                        checkpoints=1, **options)  # fmt: skip


@pytest.fixture(scope="module")
def serial():
    return mixed_sweep(n_jobs=1)


def test_threads_give_the_same_frame(serial):
    assert_same(mixed_sweep(n_jobs=3), serial)
    with joblib.parallel_config("threading", n_jobs=3):
        assert_same(mixed_sweep(), serial)


def test_processes_give_the_same_frame(serial):
    assert_same(mixed_sweep(n_jobs=2, backend="processes"), serial)


def test_outside_code_goes_to_processes_unless_it_cannot_be_sent():
    lock = threading.Lock()

    def sent(env, seed):
        return [int(os.getpid() != home)] * 12

    def kept(env, seed):
        with lock:
            return sent(env, seed)

    home = os.getpid()
    frame = ga.sweep("4x3", [sent, kept], seeds=2, steps=1, n_jobs=2, metrics={"away": max})
    assert frame["away"].tolist() == [1, 1, 0, 0]


def test_an_entry_that_kills_its_worker_costs_no_other_its_rows():
    def crash(env, seed):
        os._exit(1)

    with pytest.warns(RuntimeWarning, match="4 of 8 runs failed"):
        frame = quick([crash, ga.Sarsa], n_jobs=2)
    assert_same(frame, quick(ga.Sarsa))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"pip install .*\[dask\]"):
        quick(ga.Sarsa, backend="dask")


def test_a_worker_that_dies_does_not_lose_the_finished_runs():
    class Doomed(ga.Sarsa):
        def setup(self):
            if self.seed == 7:
                os._exit(1)
            super().setup()

    with joblib.parallel_config("loky"), pytest.warns(RuntimeWarning, match="TerminatedWorker"):
        frame = quick({"Sarsa": Doomed}, seeds=8, n_jobs=2)
    kept, failed = set(frame["seed"]), {failure["seed"] for failure in frame.attrs["failures"]}
    assert 7 in failed
    assert kept == set(range(8)) - failed
    assert_same(frame, quick(ga.Sarsa, seeds=sorted(kept)))


def test_a_dask_cluster_gives_the_same_frame(serial, tmp_path):
    with (
        LocalCluster(
            n_workers=1,
            threads_per_worker=3,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        frame = mixed_sweep()
        finished = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(finished.values()) > 0
    assert_same(frame, serial)
    assert frame.attrs["failures"][0]["error"] == "RuntimeError: unlucky"


def test_a_dask_cluster_in_this_process_leaves_the_runs_their_random_numbers():
    def wanderer(env):
        while True:
            env.reset()
            while not any(env.step(randrange(4))[2:4]):
                time.sleep(0.0005)  # So that Dask's threads get their turn.
            yield "up"

    run = partial(ga.sweep, "4x3", wanderer, seeds=6, steps=200, checkpoints=1)
    with Client(processes=False, n_workers=1, threads_per_worker=2, dashboard_address=None):
        assert_same(run(backend="dask"), run())


class Fragile(ga.Sarsa):
    def update(self, step):
        if self.seed == 1 and self.steps == 150:
            raise ZeroDivisionError("oops")
        super().update(step)


def test_a_failed_run_is_reported_and_the_others_are_kept():
    with pytest.warns(RuntimeWarning, match=r"Fragile\(seed=1, .*epsilon=0.5\): ZeroDivisionError"):
        frame = quick(Fragile, grid={"epsilon": [0.5]})
    (failure,) = frame.attrs["failures"]
    assert (failure["seed"], failure["settings"]["epsilon"]) == (1, 0.5)
    assert "in update" in failure["traceback"]
    others = quick({"Fragile": ga.Sarsa}, grid={"epsilon": [0.5]}, seeds=[0, 2, 3])
    assert_same(frame, others)


def test_it_is_an_error_if_every_run_fails():
    with pytest.raises(ValueError, match=r"(?s)1 of 1 runs failed.*oops"):
        quick(Fragile, seeds=[1])


def test_an_agent_that_cannot_be_compiled_does_not_stop_the_others():
    with pytest.warns(RuntimeWarning, match="4 of 8 runs failed"):
        frame = quick([Fragile, ga.QLearning], engine="compiled")
    assert set(frame["agent"]) == {"QLearning"}
    assert frame.attrs["failures"][0]["error"].startswith("CompileError")


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def interrupter(at_seed, abandoned):
    class Interrupter(ga.Sarsa):
        """At one seed it presses Ctrl-C, and then makes no progress until it is stopped."""

        def learn(self, steps, **options):
            if self.seed == at_seed:
                press_ctrl_c()
                abandoned.wait(60)
            return super().learn(steps, **options)

    return {"Sarsa": Interrupter}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_keeps_the_finished_runs(n_jobs):
    returned = threading.Event()
    with joblib.parallel_config("threading"), pytest.warns(RuntimeWarning, match="interrupted"):
        frame = quick(interrupter(3, returned), seeds=5, checkpoints=1, n_jobs=n_jobs)
    returned.set()
    kept = frame["seed"].tolist()
    assert frame.attrs["interrupted"]
    assert 3 not in kept
    assert len(kept) >= 2
    assert_same(frame, quick(ga.Sarsa, seeds=kept, checkpoints=1))


def test_ctrl_c_also_ends_the_runs_on_other_threads():
    def endless(env):
        running.append(threading.current_thread())
        if len(running) == 1:
            press_ctrl_c()
        while True:
            env.reset()
            env.step(0)

    running = []
    with pytest.warns(RuntimeWarning, match="interrupted"):
        ga.sweep("4x3", endless, steps=10**12, n_jobs=2, backend="threads")
    for thread in running:
        thread.join(60)
        assert not thread.is_alive()
    assert running


def test_ctrl_c_before_any_run_gives_an_empty_frame():
    with pytest.warns(RuntimeWarning, match="0 of 4 runs finished"):
        frame = quick(interrupter(0, threading.Event()))
    assert frame.empty
    assert_same(frame, quick(ga.Sarsa).head(0), check_index_type=False)
    assert ga.summarize(frame).empty
