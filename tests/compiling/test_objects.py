"""Objects as machine code: what compiles, and that no change to them is missed."""

import copy
import math
import os
import subprocess
import sys
import types
from collections import deque
from typing import NamedTuple

import numba
import numpy as np
import pytest

from gridworld_agents.compiling import (
    Call,
    Compilable,
    CompileError,
    compiled_as,
    obstacle,
)
from gridworld_agents.compiling.backend.functions import Specialised
from gridworld_env.jit import kernel


class Thing(Compilable):
    def __init__(self, **fields):
        vars(self).update(fields)


class Pair(NamedTuple):
    first: int
    second: float = 0.5


class Counter(Thing):
    def add(self, amount=1, *, times=2):
        self.count += amount * times

    def __getitem__(self, key):
        return self.row[key] + self.count

    def __len__(self):
        return len(self.row)

    @property
    def doubled(self):
        return 2 * self.count


class Eager(Counter):
    def add(self, amount=1, *, times=2):
        super().add(amount + 1, times=times)


class Refusing:
    def __get__(self, thing, cls=None):
        return self if thing is None else vars(thing)["scale"]

    def __set__(self, thing, value):
        raise AssertionError


@kernel
def halved(x):
    return x / 2


@compiled_as(lambda part: (lambda part: part.count) if part.layout.cls is Eager else None)
def count_of(part):
    return vars(part)["count"]


class Everything(Thing):
    _never_changes = frozenset({"is_loud"})
    scale = Refusing()

    @property
    def table(self):
        return self.left.row

    def run(self, first, second):
        for i in range(first, second):
            self.left.add()
            self.alias.add(i, times=1)
            either = self.left if i % 2 else self.right
            either.add(times=3)
            self.total += self.scale * either[i % len(either)] + self.alias.doubled
            self.total += Pair(i).second + Pair(second=2.0, first=i).second + halved(i)
            self.total += count_of(self.left) + self.columns[1, 1]
            self.table *= 0.5
            self.is_odd = i % 2 == 1
            if self.missing is not None:
                self.missing.anything()
            if self.is_loud and self.seen:
                print(self.seen)

    @table.setter
    def table(self, value):
        self.left.row = value


def everything():
    left, right = (Eager(count=count, row=np.arange(3.0)) for count in (0, 5))
    parts = {"left": left, "alias": left, "right": right, "columns": np.arange(6).reshape(2, 3).T}
    unused = {"missing": None, "is_loud": False, "seen": {}, "rng": np.random.default_rng()}
    return Everything(total=0.0, scale=3.0, is_odd=False, **parts, **unused)


def test_compiled_code_does_what_python_does(without_replay):
    plain, compiled = everything(), everything()
    assert not Call(compiled).is_ready
    for first, second in [(0, 4), (4, 10)]:
        plain.run(first, second)
        Call(compiled).run(first, second)
    assert Call(plain).is_ready
    assert (compiled.total, compiled.is_odd) == (plain.total, True)
    assert (compiled.left.count, compiled.right.count) == (plain.left.count, plain.right.count)
    assert compiled.left.row.tolist() == plain.left.row.tolist()


BONUS, WEIGHTS = 1.0, (np.ones(1), np.True_)
course = types.ModuleType("course")
course.config = types.ModuleType("config")
course.config.BONUS = 1.0
jitted = numba.njit(lambda: 1)


def weight(extra=0.0):
    return max([BONUS for _ in range(2)]) + WEIGHTS[0][0] + WEIGHTS[1] + jitted() + extra


class Reader(Thing):
    offset = 1.0

    def run(self, first, second):
        self.total = weight() + course.config.BONUS + self.offset + self.bonus()

    def bonus(self):
        return 0.0


@pytest.mark.parametrize(
    "edit",
    [
        lambda patch: patch.setitem(globals(), "BONUS", 0.25),
        lambda patch: patch.setitem(globals(), "jitted", numba.njit(lambda: 2)),
        lambda patch: patch.setattr(course.config, "BONUS", 5.0),
        lambda patch: patch.setattr(Reader, "offset", 2.0),
        lambda patch: patch.setattr(Reader, "bonus", lambda self: 7.0),
        lambda patch: patch.setattr(weight, "__defaults__", (3.0,)),
        lambda patch: WEIGHTS[0].fill(WEIGHTS[0][0] + 1),
    ],
)
def test_an_edit_to_anything_that_the_code_reads_is_seen(edit, monkeypatch, without_replay):
    Call(before := Reader(total=0.0)).run(0, 0)
    edit(monkeypatch)
    Call(after := Reader(total=0.0)).run(0, 0)
    (plain := Reader(total=0.0)).run(0, 0)
    assert after.total == plain.total != before.total


class Remembers(Thing):
    def run(self, first, second):
        self.recent.append(first)


class Prints(Thing):
    def run(self, first, second):
        print(first)


class Seeded(Thing):
    def run(self, first, second):
        self.total = np.random.rand()  # noqa: NPY002


@pytest.mark.parametrize(
    ("cls", "line", "cause"),
    [
        (Remembers, "self.recent.append(first)", "`recent` is a deque"),
        (Prints, "print(first)", "print"),
        (Seeded, "np.random.rand()", "rand"),
    ],
)
def test_the_reason_is_one_line_that_names_the_users_line(cls, line, cause):
    thing = cls(recent=deque(), total=0.0)
    with pytest.raises(CompileError) as caught:
        Call(thing).open()
    number = cls.run.__code__.co_firstlineno + 1
    for reason in (caught.value.reason, obstacle(Call(thing).record)):
        assert reason.startswith(f"test_objects.py, line {number}: ")
        assert line in reason
        assert cause in reason.partition("`: ")[2]
        assert "\n" not in reason


class Fails(Thing):
    def run(self, first, second):
        for i in range(first, second):
            self.row[0] += self.rng.random()
            self.steps += 1
            if i == 3:
                raise KeyError(f"at step {i}, with {sorted({math.tau})}")


def test_an_exception_is_pythons_own_and_leaves_what_python_leaves():
    plain = Fails(row=np.zeros(1), steps=0, rng=np.random.default_rng(0))
    compiled = copy.deepcopy(plain)
    assert obstacle(Call(compiled).record) is None
    for run in (plain.run, Call(compiled).run):
        with pytest.raises(KeyError, match=r"at step 3, with \[6\.28"):
            run(0, 10)
    assert (compiled.steps, compiled.row[0]) == (4, plain.row[0])
    assert compiled.rng.random() == plain.rng.random()


def test_asking_about_an_object_does_not_import_numba():
    script = """
import sys
from gridworld_agents.compiling import *
class Mine(Compilable):
    def run(self, first, second): pass
call = Call(Mine())
print(obstacle(call.record), call.is_ready, call.is_cached, "numba" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["None", "False", "False", "False"]


@pytest.mark.parametrize("stage", ["_infer_types", "_lower"])
def test_a_retry_works_after_ctrl_c_in_the_middle_of_a_method(monkeypatch, without_replay, stage):
    class Nested(Thing):
        label = stage  # So that each case has code of its own.

        def run(self, first, second):
            self.total = self.inner(first) + (self.label == "none")

        def inner(self, number):
            return 2.0 * number

    def interrupted(function):
        result = usual(function)
        if function.function is Nested.inner:
            raise KeyboardInterrupt
        return result

    thing, usual = Nested(total=0.0), getattr(Specialised, stage)
    with monkeypatch.context() as patch:
        patch.setattr(Specialised, stage, interrupted)
        with pytest.raises(KeyboardInterrupt):
            Call(thing).run(4, 0)
    Call(thing).run(4, 0)
    assert thing.total == 8


def test_another_process_hands_over_what_it_has_compiled(tmp_path):
    script = """
import contextlib, gridworld_agents as ga
from gridworld_agents.compiling import Call, compile_side_by_side, side_by_side
from gridworld_env import jit
side_by_side.LEAST_SHARE = 1
agents = [ga.TDPrediction("4x3", policy="random", learning_rate=0.1)]
agents.append(ga.TDPrediction("4x3", policy="random"))
engines, here = [agent._trainer.engine_for(agent) for agent in agents], []
with jit.announcing(lambda name: contextlib.nullcontext(here.append(name))):
    compile_side_by_side(engines[:1], engines[1:], cores=2)
    Call(engines[1]).run(50, 50)
print(*here, agents[1].steps)"""
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, env=variables)
    assert printed.split() == ["TDPrediction", "50"]
