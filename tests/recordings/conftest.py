import pytest

TWO_EPISODES = """\
(1, 1) -1, (1, 2) -1, (1, 2) -1, (1, 3) -1, (2, 3) -1, (3, 3) -1, (3, 2) -1, (3, 3) -1, (4, 3) +100
(1, 1) -1, (1, 2) -1, (1, 3) -1, (2, 3) -1, (3, 3) -1, (3, 2) -1, (4, 2) -100
"""


@pytest.fixture
def saved(tmp_path):
    """Writes text to a file, byte for byte, and returns the path."""

    def save(text=TWO_EPISODES, encoding="utf-8"):
        path = tmp_path / "episodes.txt"
        path.write_bytes(text.encode(encoding))
        return path

    return save
