"""A map and its settings: reading them, and where a move ends. No MDP and no picture."""
