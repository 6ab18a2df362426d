"""Experience as data: traces of updates, transition logs, and learning from recorded episodes."""

import lazy_loader

# The public names are listed in __init__.pyi. pandas loads only when one of them is used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
