"""The `World`: its dynamics, its files, the built-in ones and mazes."""
