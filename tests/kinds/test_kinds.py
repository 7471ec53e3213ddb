"""A quick part of kinds_campaign.py."""

import pytest
from kinds_campaign import KINDS, run_case


@pytest.mark.parametrize("case", range(12 * len(KINDS)), ids=lambda case: f"{list(KINDS)[case % len(KINDS)]}-{case}")
def test_a_random_problem_agrees_with_lapack(case):
    run_case(1, case)
