"""Textbook gridworlds as Gymnasium environments."""

from .mdp import MDP

__all__ = ["MDP"]
