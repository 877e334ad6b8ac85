import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from offblock.core import scores
from offblock.core.distribution import BINS, EDGES, Distribution


def forecasts(seed, count=6):
    random = np.random.default_rng(seed)
    weights = random.dirichlet(np.full(BINS, 0.5), count) / (1 + np.abs(EDGES[1:]) / 20) ** 2
    origin = random.integers(-10, 200, count).astype(float)
    return Distribution.above(origin + random.integers(-60, 30, count) + 0.5, weights.astype(np.float32), origin)


def draws(forecast, row, count, random):
    """Outcomes drawn the obvious way: a bin, then a place in what is left of it."""
    mass = forecast.mass[row].astype(float)
    bins = random.choice(BINS, count, p=mass / mass.sum())
    start = np.maximum(forecast.origin[row] + EDGES[bins], forecast.floor[row])
    return random.uniform(start, forecast.origin[row] + EDGES[bins + 1])


@given(st.integers(0, 10**6), st.floats(0.01, 0.99))
def test_the_cdf_undoes_a_quantile_and_no_quantile_is_below_the_floor(seed, level):
    forecast = forecasts(seed)
    assert forecast.cdf(forecast.quantile(level)) == pytest.approx(level, abs=1e-5)
    assert (forecast.quantile(level) >= forecast.floor).all()


def test_a_floor_beyond_every_bin_still_leaves_a_distribution():
    forecast = Distribution.above(np.array([5000.5]), np.ones(BINS, np.float32), np.zeros(1))
    assert forecast.quantile(0.1) > 5000


def test_chances_and_crps_agree_with_drawn_outcomes():
    forecast, random = forecasts(1), np.random.default_rng(0)
    actual = forecast.origin + np.array([0, 5, 40, 400, -70, 3000])
    for row, crps in enumerate(scores.crps(forecast, actual)):
        first, second = (draws(forecast, row, 400_000, random) for _ in range(2))
        assert crps == pytest.approx(np.abs(first - actual[row]).mean() - np.abs(first - second).mean() / 2, rel=0.02)
        limit = forecast.origin[row] + 15
        assert forecast.chance_over(limit)[row] == pytest.approx((first.round() > limit).mean(), abs=0.005)


def test_outcomes_drawn_from_the_forecast_have_a_uniform_pit():
    forecast, random = forecasts(2), np.random.default_rng(0)
    outcomes = draws(forecast, 0, 50_000, random).round()
    pit = scores.pit(forecast[np.zeros(len(outcomes), int)], outcomes, random)
    assert np.histogram(pit, 10, (0, 1))[0] / len(pit) == pytest.approx(0.1, abs=0.006)


def test_auc_and_macro_f1_equal_scikit_learns():
    random = np.random.default_rng(0)
    step = random.integers(0, 12, 500)
    happened = random.random(500) < step / 12
    counts = (np.bincount(step[chosen], minlength=12) for chosen in (happened, ~happened))
    assert scores.auc(*counts) == pytest.approx(metrics.roc_auc_score(happened, step))
    actual, forecast = random.integers(0, 4, 300), random.integers(0, 3, 300)
    expected = metrics.f1_score(actual, forecast, average="macro")
    assert scores.macro_f1(scores.confusion(actual, forecast, 5)) == pytest.approx(expected)
