"""The finite Markov decision process, and the forms that it is read from."""

from .process import MDP, TOLERANCE, Transition

__all__ = ["MDP", "TOLERANCE", "Transition"]
