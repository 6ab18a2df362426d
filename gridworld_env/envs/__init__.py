"""Gymnasium's interfaces over an MDP: single, vector and wrappers."""
