from .reading import read_episodes as read_episodes
from .replaying import replay as replay
from .watchers import record as record
from .watchers import trace as trace
from .watchers import write_log as write_log
