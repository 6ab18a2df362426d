"""The classic problems that are not grids. Each is a function from its parameters to an MDP."""
