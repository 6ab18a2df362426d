"""Figures of worlds, solutions, agents and sweeps. Each takes `ax=None` and returns its axes."""

import lazy_loader

# The public names are listed in __init__.pyi. Matplotlib loads only when a figure is wanted.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
