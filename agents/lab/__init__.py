"""The lab: draw a world and watch it be solved and learned, in a browser or a notebook."""

import lazy_loader

# The public names are listed in __init__.pyi. The extra `lab` is needed only when one is used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
