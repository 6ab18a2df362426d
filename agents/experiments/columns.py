"""The columns of a sweep's frame. Any other is a swept setting or a metric of the user's."""

EXACT = ("gap", "scaled_gap", "regret", "value_error", "scaled_value_error")
SAMPLED = ("sampled_return",)  # In place of those, where the environment has no table.
TRAINING = ("episodes", "episode_return", "episode_length", "seconds")
RESERVED = frozenset({"world", "agent", "seed", "episode", "step", *EXACT, *SAMPLED, *TRAINING})
