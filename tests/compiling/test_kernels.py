"""Kernels, and the surroundings that must not break them."""

import contextlib
import importlib.util
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba.core import event

from gridworld_env import jit, jit_numba

SOURCE = """
import numpy as np
from gridworld_env.jit import inline, kernel

@inline
def successor(x):
    return x + 1

@kernel
def double(x):
    return 2 * x

@kernel
def both(x):
    return double(successor(x))

@kernel
def wrap(x):
    return np.uint64(x) * np.uint64(2**63)
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Imports the kernels anew on each call, as another process would, with one disk cache."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernels.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("kernels", tmp_path / "kernels.py")
        monkeypatch.setitem(sys.modules, "kernels", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module

    return load


@contextlib.contextmanager
def compilations():
    names = []
    with jit.announcing(lambda name: contextlib.nullcontext(names.append(name))):
        yield names


def test_a_kernel_is_compiled_once_and_then_loaded(fresh):
    with compilations() as names:
        assert not fresh().both.is_cached
        assert fresh().both(20) == 42
        assert fresh().both.is_cached
        assert fresh().both(20) == 42
    assert names == ["both"]


def test_an_edit_to_any_file_of_a_package_renames_its_kernels(tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "kernels.py").write_text(SOURCE)
    command = [sys.executable, "-c", "from package.kernels import double; print(double.name)"]
    names = []
    for text in "a = 1", "a = 1", "a = 2":
        (package / "other.py").write_text(text)
        names.append(subprocess.check_output(command, cwd=tmp_path))
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-99], lambda data: data[:999] + bytes(99) + data[1098:]],
)
def test_a_damaged_cache_is_made_again(fresh, tmp_path, damage):
    fresh().double(1)
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    with compilations() as names:
        assert [fresh().double(21), fresh().double(21)] == [42, 42]
    assert names == ["double"]


def test_a_cache_that_cannot_be_written_costs_only_time(fresh, tmp_path):
    fresh().double(1)
    (path,) = tmp_path.rglob("*.nbc")
    path.unlink()
    path.mkdir()  # It stops even root, who ignores permissions.
    assert fresh().double(21) == 42


def test_a_full_cache_drops_the_code_that_was_used_longest_ago(fresh, monkeypatch):
    fresh().double(1)
    (used,) = jit.cache_folder().iterdir()
    older, newer, foreign = (used.with_name(name) for name in ("a.nbc", "b.nbc", "notes.txt"))
    for path in older, newer, foreign:
        path.write_bytes(bytes(1_000_000))
    for second, path in enumerate([foreign, used, older, newer]):
        os.utime(path, (second, second))
    monkeypatch.setattr(jit_numba, "MOST_CACHED_BYTES", 1_500_000)
    fresh().double(1)
    fresh().wrap(1)
    assert [path.exists() for path in (used, older, newer, foreign)] == [True, False, True, True]
    assert fresh().wrap.is_cached


@pytest.mark.filterwarnings("error")
def test_interpreting_compiles_nothing_and_holds_for_one_thread(fresh):
    kernels = fresh()
    with jit.interpreted(), ThreadPoolExecutor(1) as other:
        assert (kernels.both(20), kernels.wrap(2)) == (42, 0)
        assert not kernels.double.is_loaded
        other.submit(kernels.double, 1).result()
        assert kernels.double(2**62) == -(2**63)  # Machine code wraps around.
        assert kernels.double(np.float32(1)) == 2
        assert len(kernels.double.dispatcher.signatures) == 1


def test_threads_can_compile_at_once(fresh):
    kernels, start = fresh(), threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda _: kernels.both(start.wait()), range(4))) == [2, 4, 6, 8]


def test_ctrl_c_stops_the_compiler_and_a_retry_works(fresh):
    class Interrupter(event.Listener):
        passes = 0

        def on_start(self, _):
            self.passes += 1

        def on_end(self, _):
            if self.passes == 20:
                signal.raise_signal(signal.SIGINT)

    kernels = fresh()
    with event.install_listener("numba:run_pass", Interrupter()), pytest.raises(KeyboardInterrupt):
        kernels.both(20)
    assert not kernels.both.is_loaded
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert kernels.both(20) == 42


SLIP = """
import numpy as np, sys
from gridworld_agents.compiling import Compilable, Call
class Slips(Compilable):
    def run(self, first, second):
        self.row[first] = 1
(thing := Slips()).row = (whole := np.zeros(9))[:2]
try:
    Call(thing).run(5, 0)
except IndexError:
    print(whole.sum(), "numba" in sys.modules)
"""


def test_numbas_settings_do_not_change_what_code_means():
    command, variables = [sys.executable, "-c", SLIP], os.environ | {"NUMBA_BOUNDSCHECK": "0"}
    assert subprocess.check_output(command, env=variables, text=True).strip() == "0.0 True"


OTHER_USER = """
import sys, numba, numba.core.interpreter, gridworld_agents as ga
numba.njit(lambda: 1)()
owners = [module for name, module in sys.modules.items() if name.startswith("numba.core.")]
owners += [value for module in owners for value in vars(module).values() if type(value) is type]
def codes():
    values = ((owner, *item) for owner in owners for item in list(vars(owner).items()))
    return {(id(owner), name): it.__code__ for owner, name, it in values if type(it) is type(codes)}
before = codes()
class Mine(ga.QLearning):
    def update(self, step):
        super().update(step)
Mine("4x3", engine="compiled").learn(1)
print([name for (_, name), _ in codes().items() ^ before.items()], numba.config.BOUNDSCHECK)
"""


def test_numba_is_left_as_it_was_for_its_other_users():
    command, variables = [sys.executable, "-c", OTHER_USER], os.environ | {"NUMBA_BOUNDSCHECK": "0"}
    assert subprocess.check_output(command, env=variables, text=True).strip() == "[] 0"
