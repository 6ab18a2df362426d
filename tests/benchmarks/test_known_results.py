import numpy as np
import pytest

import gridworld_agents as ga
from benchmarks import known_problems, known_results

SLOW = {"state_aggregation", "prioritized_sweeping"}  # Only the benchmark runs these.


@pytest.mark.parametrize("name", [name for name in known_results.EXPERIMENTS if name not in SLOW])
def test_the_published_claims_hold(name):
    claims = known_results.EXPERIMENTS[name](10).claims
    assert [claim.cells() for claim in claims if not claim.holds] == []
    assert not any(claim._replace(summary=claim.summary[::-1]).holds for claim in claims)


def test_the_walk_has_the_books_values():
    values = ga.evaluate_policy(known_problems.walk(19, reach=1), "random")
    assert values == pytest.approx(np.arange(-9, 10) / 10)
