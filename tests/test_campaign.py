"""A quick part of campaign.py. Its references are dense, so most problems are small."""

import pytest
from campaign import REQUESTS_A_PROBLEM, run_case
from hard_problems import FAMILIES

ROUND = REQUESTS_A_PROBLEM * len(FAMILIES)
CASES = [(1, case, 400) for case in range(3 * ROUND)] + [(2, case, 1200) for case in range(ROUND)]


@pytest.mark.parametrize(("seed", "case", "largest_order"), CASES)
def test_a_hard_problem_is_solved_right(ritz, seed, case, largest_order):
    verdict, _, description = run_case(ritz, seed, case, largest_order)
    assert verdict in ("right", "declined"), description
