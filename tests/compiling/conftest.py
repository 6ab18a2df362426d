import pytest

from gridworld_agents.compiling import call


@pytest.fixture
def without_replay(monkeypatch):
    """Fails a test whose compiled code gave up and left the work to plain Python."""
    monkeypatch.setattr(call, "_undoer", lambda record: lambda: pytest.fail("it was replayed"))
