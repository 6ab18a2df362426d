"""Experience as data: traces of updates, transition logs, and learning from recorded episodes."""

from .reading import read_episodes
from .replaying import replay
from .watchers import record, trace, write_log

__all__ = ["read_episodes", "record", "replay", "trace", "write_log"]
