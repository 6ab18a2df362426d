"""Exact scores: how far a policy, a history of actions or an estimate is from the truth."""

from .agents import gap, regret, scores
from .scorer import HORIZON_WITHOUT_TIME_LIMIT, SOLVED, Scorer

__all__ = ["HORIZON_WITHOUT_TIME_LIMIT", "SOLVED", "Scorer", "gap", "regret", "scores"]
