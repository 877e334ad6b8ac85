import numpy as np
import pytest

from offblock.causes.difference import difference

DAYS = np.arange(60)


def steps(dependence, planted, count=200):
    random = np.random.default_rng(0)
    for _ in range(count):
        values = random.normal(0, 0.03, len(DAYS))
        values[0] /= np.sqrt(1 - dependence**2)
        for day in DAYS[1:]:
            values[day] += dependence * values[day - 1]
        after = random.integers(15, 45) <= DAYS
        yield difference(DAYS, values + planted * after, np.ones(len(DAYS)), after, np.zeros(len(DAYS)))


@pytest.mark.parametrize("dependence", [0, 0.5, 0.8])
def test_the_interval_covers_the_truth_however_days_depend(dependence):
    assert np.mean([step.low <= 0 <= step.high for step in steps(dependence, 0)]) >= 0.92


def test_a_planted_step_is_found():
    assert np.mean([step.low > 0 for step in steps(0.3, 0.06, 50)]) > 0.9


def test_a_few_days_give_a_weighted_difference_and_no_interval():
    step = difference(DAYS[:3], np.array([0.1, 0.2, 0.5]), np.array([1, 1, 3]), DAYS[:3] > 0, np.zeros(3))
    assert step == (pytest.approx(0.325), None, None)


def test_days_that_happen_to_agree_still_leave_sampling_noise():
    step = difference(DAYS[:10], np.zeros(10), np.ones(10), DAYS[:10] > 4, np.full(10, 0.01))
    assert step.high > 1.96 * np.sqrt(2 * 0.01 / 5)
