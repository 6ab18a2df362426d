"""Runs ordinary methods of ordinary objects as machine code. It knows nothing of learning."""

from .call import compiled_run
from .objects import Compilable, CompileError, numbers

__all__ = ["Compilable", "CompileError", "compiled_run", "numbers"]
