"""Sweeps over agents, settings and seeds, their exact scores, and summaries of those."""

import lazy_loader

# Loaded on first use, so that scoring one policy does not wait for pandas and joblib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
