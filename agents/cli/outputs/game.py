"""The picture of a world that a person is playing, and of what a learner makes of it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from gridworld_env import World
from gridworld_env.render import background
from gridworld_env.render.renderer import SLIP, LastMove, Renderer
from gridworld_env.render.shapes import font

from ...lab.driving import Driver

STATUS_HEIGHT = 52
NARROWEST = 500
SMALLEST_WITH_NUMBERS = 56  # Pixels to a cell.


class Game(Driver):
    """`returns` holds those of the finished episodes."""

    def __init__(self, world: World, seed: int | None, learner: Any) -> None:
        self.world, self.renderer = world, Renderer(world)
        self.returns: list[float] = []
        super().__init__(world, learner, seed)

    def restart(self) -> None:
        super().restart()
        self.slipped, self.news = False, f"Episode {len(self.returns) + 1}"
        self._last: LastMove | None = None

    def move(self, action: int) -> None:
        """Take `action`, and then the exit's own step if it led to an exit."""
        self._last = self.step(action).state, action
        self.slipped = self.renderer.slipped(self.state, self._last)
        if self.world.exits.flat[self.state] and not self.is_over:
            self.step(0)
        outcome = "slipped to" if self.slipped else "to"
        self.news = f"{self.world.action_names[action]}: {outcome} {self.world.cell(self.state)}."
        self.news += (
            f" {'Exit, with a' if self.is_over else 'So far, a'} return of {self.total:z.6g}"
        )
        if self.is_over:
            self.returns.append(self.total)

    def picture(self, keys: str) -> NDArray[np.uint8]:
        """The world and any q-values, above the latest news and a reminder of the `keys`."""
        image = Image.fromarray(self.renderer.frame(self.state, self._last))
        if self.learner:
            self._write_q(image, self.learner)
        spare = max(0, NARROWEST - image.width) // 2
        image = ImageOps.expand(image, (spare, 0, spare, STATUS_HEIGHT), background.WHITE)
        draw, middle = ImageDraw.Draw(image), image.width / 2
        colour = SLIP if self.slipped else background.INK
        draw.text((middle, image.height - 38), self.news, colour, font(17), anchor="mm")
        draw.text((middle, image.height - 14), keys, background.FAINT, font(12), anchor="mm")
        return np.array(image)

    def _write_q(self, image: Image.Image, learner: Any) -> None:
        """Each tried action's q at its side of the cell; in small cells, a dot for the best."""
        world, size, draw, q = self.world, self.renderer.cell_size, ImageDraw.Draw(image), learner.q
        margin = (image.width - size * world.width) / 2
        tried = (learner.visit_counts > 0) & world.floor.reshape(-1, 1)
        for state, action in np.argwhere(tried).tolist():
            (dx, dy), centre = world.moves[action], background.centre(world, state)
            x = margin + size * (centre.real + 0.33 * dx)
            y = margin + size * (centre.imag - 0.39 * dy)
            value, is_best = q[state, action], q[state, action] == q[state].max()
            if size >= SMALLEST_WITH_NUMBERS:
                label = f"{value:z.2f}" if abs(value) < 10 else f"{value:.0f}"
                colour = (
                    background.GOOD
                    if value > 0
                    else background.BAD
                    if value < 0
                    else background.INK
                )
                halo = {"stroke_width": 2, "stroke_fill": background.WHITE}
                draw.text((x, y), label, colour, font(max(10, size // 8)), "mm", **halo)  # type: ignore[arg-type]
            elif is_best:
                draw.ellipse((x - 2, y - 2, x + 2, y + 2), background.GOOD)
