from .checker import AgentCheckError as AgentCheckError
from .checker import check_agent as check_agent
from .grader import grade as grade
from .report import Report as Report
