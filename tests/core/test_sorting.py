import numpy as np
import pytest

from offblock.core.sorting import MANY_LIMITS, count_up_to, distinct, one_row_of_each, sort_order

RANGES = [(0, 1), (-3, 40), (10**12, 10**12 + 10**6), (-(2**50), 2**50), (-(2**63), 2**63 - 1)]
"""From keys that a table numbers, over those that carry their place, to those that leave no room for it."""


@pytest.mark.parametrize("count", [0, 1, 2, 1000, 5000])
@pytest.mark.parametrize(("low", "high"), RANGES)
def test_sorting_and_numbering_equal_numpys(low, high, count):
    random = np.random.default_rng(count)
    keys = random.choice(random.integers(low, high, 700), count)
    assert np.array_equal(sort_order(keys), np.argsort(keys, kind="stable"))
    values, places = distinct(keys)
    expected_values, expected_places = np.unique(keys, return_inverse=True)
    assert np.array_equal(values, expected_values)
    assert np.array_equal(places, expected_places)
    assert np.array_equal(keys[one_row_of_each(places, len(values))], values)


@pytest.mark.parametrize("numbers", [0, 3000])
@pytest.mark.parametrize("limits", [10, MANY_LIMITS + 1])
def test_counting_includes_the_numbers_that_equal_a_limit(numbers, limits):
    random = np.random.default_rng(0)
    in_order, rising = (np.sort(random.integers(0, 500, count)) for count in (numbers, limits))
    assert np.array_equal(count_up_to(in_order, rising), (in_order <= rising[:, None]).sum(1))
