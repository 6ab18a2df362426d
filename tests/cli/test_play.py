import sys

import numpy as np
import pytest

from gridworld_agents import QLearning
from gridworld_agents.cli import play
from gridworld_agents.cli.outputs.game import Game
from gridworld_env import load_world
from gridworld_env.envs.window import import_pygame

TO_THE_GOAL = "up up right right right"


@pytest.fixture
def press(monkeypatch):
    """Queues keys for a window that needs no screen, and then Escape."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(play, "PAUSE_AT_EXIT", 0)
    pygame = import_pygame()

    def queue(keys):
        pygame.display.init()
        for key in [*keys.split(), "escape"]:
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.key.key_code(key)))

    return queue


def test_keys_move_and_the_exit_step_is_automatic(press, gridworld):
    press(f"right r x {TO_THE_GOAL} right right right up")
    assert gridworld.json("play --slip 0")["returns"] == pytest.approx([0.8, -1.16])


def test_diagonal_keys(press, gridworld):
    press("up e right right")
    assert gridworld.json("play --slip 0 --actions 8")["returns"] == pytest.approx([0.84])


def test_sarsa_learns_from_the_key_that_is_pressed_next(press, gridworld):
    press(f"{TO_THE_GOAL} {TO_THE_GOAL}")
    data = gridworld.json("play --slip 0 --agent sarsa --learning-rate 1")
    assert data["steps"] == 12
    assert (data["q"][8][0], data["q"][2][1]) == pytest.approx((-0.08, 0.96))


def test_slips_and_q_values_are_shown():
    world = load_world("4x3", slip=(0, 1, 0))
    watched, alone = Game(world, 0, QLearning(world)), Game(world, 0, None)
    assert np.array_equal(watched.picture(""), alone.picture(""))
    watched.move(0)
    alone.move(0)
    assert alone.news.startswith("up: slipped to (2, 1)")
    assert not np.array_equal(watched.picture(""), alone.picture(""))


def test_without_pygame_it_names_the_extra(gridworld, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert 'pip install ".[play]"' in gridworld.run("play").err
