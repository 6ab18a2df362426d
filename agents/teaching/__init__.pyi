from .exercises import Exercise as Exercise
from .exercises import exercise as exercise
from .lecture import Lecture as Lecture
