"""Runs ordinary methods of ordinary objects as machine code. It knows nothing of learning."""

from .call import compiled_run
from .functions import compiled_as, numbers
from .objects import Compilable, CompileError

__all__ = ["Compilable", "CompileError", "compiled_as", "compiled_run", "numbers"]
