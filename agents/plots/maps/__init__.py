"""Drawing on the map of a gridworld."""
