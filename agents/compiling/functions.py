"""Compiles a plain function, and the plain functions that it calls, for inlining."""

import functools
from collections.abc import Callable, Hashable
from types import CellType, FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import compiler, compiler_machinery, ir, typed_passes
from numpy.typing import NDArray

from .constants import outside_names

Function = TypeVar("Function", bound=Callable[..., Any])
_REPLACED: set[object] = set()


def compiled_as(choose: Callable[..., Any]) -> Callable[[Function], Function]:
    """Decorates a function to be replaced, in compiled code, by `choose(*argument_types)`."""

    def register(function: Function) -> Function:
        _REPLACED.add(function)
        numba.extending.overload(function, {"forceinline": True}, strict=False)(choose)
        return function

    return register


@compiled_as(lambda row: lambda row: row)
def numbers(row: NDArray[np.float64]) -> list[float]:
    """An array's items to read: a list in plain Python, where that is faster, or else itself."""
    items: list[float] = row.tolist()
    return items


@functools.cache
def inlined(function: FunctionType, frozen: Hashable) -> Any:
    """A compiled copy of `function` that calls compiled copies of the functions it names."""
    helpers = {
        name: inlined(value, frozen)
        for name, value in outside_names(function).items()
        if isinstance(value, FunctionType) and value is not function and value not in _REPLACED
    }
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(CellType(helpers[name]) if name in helpers else cell for name, cell in cells)
    names = function.__globals__ | helpers
    copy = FunctionType(function.__code__, names, None, function.__defaults__, closure)
    return numba.njit(
        copy,
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        error_model="numpy",
        boundscheck=frozen is not None,  # A slip in a user's code must raise, not corrupt memory.
        pipeline_class=_Compiler,
    )


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _CheckAssignments(compiler_machinery.AnalysisPass):  # type: ignore[misc]
    """Numba would silently round a float that is assigned to an integer attribute."""

    _name = "check_assignments"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.SetAttr):
                owner, given = (
                    state.typemap[v.name] for v in (assignment.target, assignment.value)
                )
                if hasattr(owner, "check_assignment"):
                    owner.check_assignment(assignment.attr, given, state.typingctx)
        return False


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_CheckAssignments, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]
