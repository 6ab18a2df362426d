"""Gridworlds: maps, legends, settings and the built-in ones."""
