"""A world as text, as a picture and in a window."""

from .renderer import Renderer

__all__ = ["Renderer"]
