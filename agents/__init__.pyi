from . import plots as plots
from .experiments import summarize as summarize
from .experiments import sweep as sweep
from .planning import Solution as Solution
from .planning import evaluate_policy as evaluate_policy
from .planning import policy_iteration as policy_iteration
from .planning import value_iteration as value_iteration
