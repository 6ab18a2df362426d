"""Checks other people's code: a table against a rule, and an agent against tiny worlds."""

import lazy_loader

# The public names are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
