"""The finite Markov decision process, and the forms that it is read from."""

from .outcomes import TOLERANCE
from .process import MDP, Transition

__all__ = ["MDP", "TOLERANCE", "Transition"]
