import dataclasses
import signal

import gymnasium as gym
import pytest

from gridworld_env import jit

if "Taxi-v4" not in gym.registry:  # The oldest Gymnasium that we support has only its forerunner.
    gym.registry["Taxi-v4"] = dataclasses.replace(gym.spec("Taxi-v3"), id="Taxi-v4")


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_interrupts():
    """A shell has the jobs that it starts in the background ignore it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def the_compiler_works():
    """If it broke, most tests would go on to pass as plain Python."""
    yield
    assert jit.why_no_compiler() is None
