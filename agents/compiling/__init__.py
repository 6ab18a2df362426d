"""Runs ordinary methods of ordinary objects as machine code. It knows nothing of learning.

`call_graph` finds the code that an object's `run` can call, `records` lays out the fields that this
code names, and `call` runs it. Only `backend` imports Numba, and only to compile something new.
"""

from gridworld_env.jit import CompileError, PlainPythonWarning

from .call import Call, Run
from .copies import Copies, in_copy
from .objects import Compilable, compiled_as, numbers
from .side_by_side import compile_side_by_side
from .subset import obstacle

__all__ = [
    "Call",
    "Compilable",
    "CompileError",
    "Copies",
    "PlainPythonWarning",
    "Run",
    "compile_side_by_side",
    "compiled_as",
    "in_copy",
    "numbers",
    "obstacle",
]
