import signal

import pytest

from gridworld_agents.training import pacing


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_interrupts():
    """A shell has the jobs that it starts in the background ignore it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def plain_python_through_step(monkeypatch):
    """So that a test which compares the two engines compares machine code with Python."""
    monkeypatch.setattr(pacing, "can_relay", lambda agent: False)
