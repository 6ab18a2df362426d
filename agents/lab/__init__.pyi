from .driving import Driver as Driver
from .server import serve as serve
from .widget import Lab as Lab
