"""A window that shows frames, for `render_mode="human"`."""

import os
from types import ModuleType

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray


def import_pygame() -> ModuleType:
    """pygame, or an error that says how to install it."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import pygame
    except ImportError as error:
        raise gym.error.DependencyNotInstalled(
            'a window needs pygame-ce: run pip install ".[play]" in the checkout'
        ) from error
    return pygame


class Window:
    """Shows at most `fps` frames a second. Keyboard events stay in pygame's queue."""

    def __init__(self, fps: int, title: str = "Gridworld") -> None:
        self._pygame = import_pygame()
        self._fps = fps
        self._title = title
        self._clock = self._pygame.time.Clock()

    def show(self, frame: NDArray[np.uint8]) -> None:
        pygame = self._pygame
        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        # pygame has one window, which another environment may have closed or resized.
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != picture.get_size():
            pygame.display.init()
            pygame.display.set_caption(self._title)
            screen = pygame.display.set_mode(picture.get_size())
        screen.blit(picture, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        self._pygame.display.quit()
