"""The columns of a sweep's frame. Any other is a swept setting."""

EXACT = ("gap", "scaled_gap", "regret", "value_error")
SAMPLED = ("sampled_return",)  # In place of those, where the environment has no table.
TRAINING = ("episodes", "episode_return", "seconds")
RESERVED = frozenset({"agent", "seed", "step", *EXACT, *SAMPLED, *TRAINING})
