"""The `gridworld` command."""

from .app import main

__all__ = ["main"]
