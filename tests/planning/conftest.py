import pytest

from gridworld_agents.planning import policy_iteration, value_iteration


@pytest.fixture(params=[value_iteration, policy_iteration], ids=["values", "policies"])
def solve(request):
    return request.param
