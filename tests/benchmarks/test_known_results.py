import pytest

from benchmarks import known_results


@pytest.mark.parametrize("name", ["cliff_walking", "random_walk", "dyna_maze"])
def test_the_books_claims_hold(name):
    claims = getattr(known_results, name)(seeds=8).claims
    assert [claim.row() for claim in claims if not claim.holds] == []
    assert not any(claim._replace(summary=claim.summary[::-1]).holds for claim in claims)
