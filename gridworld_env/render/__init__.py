"""A world as text and as a picture."""

from .renderer import Renderer

__all__ = ["Renderer"]
