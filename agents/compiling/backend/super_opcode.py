"""From Python 3.12, `super().name` is one instruction, which Numba does not know."""

import contextlib
import sys
from collections.abc import Iterator

from numba.core import ir
from numba.core.bytecode import ByteCodeInst
from numba.core.byteflow import State, TraceRunner
from numba.core.interpreter import Interpreter

from gridworld_env.jit_numba import patched


@contextlib.contextmanager
def reading_super() -> Iterator[None]:
    """In this block, Numba reads that instruction as a call of `super` and an attribute."""
    name = "op_LOAD_SUPER_ATTR"
    with patched(TraceRunner, name, _trace), patched(Interpreter, name, _interpret):
        yield


def _trace(_: TraceRunner, state: State, step: ByteCodeInst) -> None:
    this, cls, function = state.pop(), state.pop(), state.pop()
    proxy, result = state.make_temp(), state.make_temp()
    pushed = [result, state.make_null()] if step.arg & 1 else [result]
    for item in reversed(pushed) if sys.version_info < (3, 13) else pushed:
        state.push(item)
    state.append(step, names=(function, cls, this, proxy, result))


def _interpret(self: Interpreter, step: ByteCodeInst, names: tuple[str, ...]) -> None:
    function, cls, this, proxy, result = names
    call = ir.Expr.call(self.get(function), [self.get(cls), self.get(this)], (), self.loc)
    self.store(call, proxy)
    self.store(ir.Expr.getattr(self.get(proxy), self.code_names[step.arg >> 2], self.loc), result)
