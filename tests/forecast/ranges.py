"""How far the share of outcomes within an 80% range may lie from 80% by chance."""

import pytest

STANDARD_ERRORS = 3
CLUSTERING = 1.25
"""Flights of one airport and time of day share their luck, which widens the binomial error by about this much."""


def assert_honest_range(is_within):
    """`is_within` says for each flight whether its outcome lay in the 80% range."""
    held = is_within.mean()
    margin = STANDARD_ERRORS * CLUSTERING * (0.8 * 0.2 / len(is_within)) ** 0.5
    assert held == pytest.approx(0.8, abs=margin)
