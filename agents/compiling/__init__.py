"""Runs ordinary methods of ordinary objects as machine code. It knows nothing of learning."""

from .call import call_compiled
from .objects import Compilable, CompileError, numbers

__all__ = ["Compilable", "CompileError", "call_compiled", "numbers"]
