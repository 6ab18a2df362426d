"""A world played by a person, perhaps with an agent that learns by watching."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps

from gridworld_env import GridWorldEnv, World
from gridworld_env.render import background as scenery
from gridworld_env.render.renderer import SLIP, LastMove, Renderer
from gridworld_env.render.shapes import font

from ..learners.bases.action_values import ActionValueAgent
from ..parts.step import NO_ACTION, Step

STATUS_HEIGHT = 52
NARROWEST = 500
SMALLEST_WITH_NUMBERS = 56  # Pixels to a cell.


class Game:
    """Episodes have no time limit. `returns` holds those of the finished ones."""

    def __init__(self, world: World, seed: int | None, learner: ActionValueAgent | None) -> None:
        self.world, self.learner = world, learner
        self.env, self.renderer = GridWorldEnv(world), Renderer(world)
        self.env.np_random = np.random.default_rng(seed)
        self.returns: list[float] = []
        self.restart()

    def restart(self) -> None:
        if self.learner:
            self.learner.cut_episode()
        self.state, _ = self.env.reset()
        self.total, self.is_over, self.slipped = 0.0, False, False
        self.news = f"Episode {len(self.returns) + 1}"
        self._last: LastMove | None = None
        self._waiting: Step | None = None  # SARSA's step, until the next action is known.

    def move(self, action: int) -> None:
        """Take `action`, and then the exit's own step if it led to an exit."""
        state = self.state
        self._step(action)
        self._last = state, action
        self.slipped = self.renderer.slipped(self.state, self._last)
        if self.world.exits.flat[self.state] and not self.is_over:
            self._step(0)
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
        image = ImageOps.expand(image, (spare, 0, spare, STATUS_HEIGHT), scenery.WHITE)
        draw, middle = ImageDraw.Draw(image), image.width / 2
        colour = SLIP if self.slipped else scenery.INK
        draw.text((middle, image.height - 38), self.news, colour, font(17), anchor="mm")
        draw.text((middle, image.height - 14), keys, scenery.FAINT, font(12), anchor="mm")
        return np.array(image)

    def _step(self, action: int) -> None:
        state = self.state
        self.state, reward, self.is_over, _, _ = self.env.step(action)
        self.total += reward
        if self.learner is None:
            return
        steps = [self._waiting._replace(next_action=action)] if self._waiting else []
        steps.append(Step(state, action, reward, self.state, self.is_over, False, NO_ACTION))
        self._waiting = steps.pop() if self.learner.needs_next_action and not self.is_over else None
        for step in steps:
            self.learner.prepare(1)
            self.learner.observe(step)

    def _write_q(self, image: Image.Image, learner: ActionValueAgent) -> None:
        """Each tried action's q at its side of the cell; in small cells, a dot for the best."""
        world, size, draw, q = self.world, self.renderer.cell_size, ImageDraw.Draw(image), learner.q
        margin = (image.width - size * world.width) / 2
        tried = (learner.visit_counts > 0) & world.floor.reshape(-1, 1)
        for state, action in np.argwhere(tried).tolist():
            (dx, dy), centre = world.moves[action], scenery.centre(world, state)
            x = margin + size * (centre.real + 0.33 * dx)
            y = margin + size * (centre.imag - 0.39 * dy)
            value, is_best = q[state, action], q[state, action] == q[state].max()
            if size >= SMALLEST_WITH_NUMBERS:
                label = f"{value:z.2f}" if abs(value) < 10 else f"{value:.0f}"
                colour = scenery.GOOD if value > 0 else scenery.BAD if value < 0 else scenery.INK
                halo = {"stroke_width": 2, "stroke_fill": scenery.WHITE}
                draw.text((x, y), label, colour, font(max(10, size // 8)), "mm", **halo)  # type: ignore[arg-type]
            elif is_best:
                draw.ellipse((x - 2, y - 2, x + 2, y + 2), scenery.GOOD)
