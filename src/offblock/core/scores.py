"""Scores of forecasts against what happened. A score that is undefined for the sample is NaN."""

from typing import Protocol

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.core.distribution import EDGES, Distribution
from offblock.core.workers import in_threads

ROWS_AT_ONCE = 1000
"""The arrays of this many forecasts stay in the processor's cache."""


class HasCdf(Protocol):
    def cdf(self, minutes: Floats) -> Floats: ...


def crps(forecast: Distribution, actual: Floats) -> Floats:
    """Each row's continuous ranked probability score (CRPS) in minutes.

    It is the integral of (F(x) − [x ≥ actual])², where F is the forecast's cumulative distribution. F is a straight
    line within each bin, so the integral is exact.
    """
    blocks = [slice(first, first + ROWS_AT_ONCE) for first in range(0, max(len(actual), 1), ROWS_AT_ONCE)]
    return np.concatenate(in_threads(lambda rows: _crps_of_block(forecast[rows], actual[rows]), blocks))


def _crps_of_block(forecast: Distribution, actual: Floats) -> Floats:
    edges = np.maximum(forecast.origin[:, None] + EDGES, forecast.floor[:, None])
    bin_start = edges[:, :-1]
    bin_end = edges[:, 1:]
    cdf_at_end = np.cumsum(forecast.mass, 1, dtype=np.float64)
    cdf_at_start = cdf_at_end - forecast.mass

    # Each bin is split into the part below the actual value and the part above it. Most bins have only one.
    split = np.clip(actual[:, None], bin_start, bin_end)
    cdf_at_split = cdf_at_start + forecast.mass * (split - bin_start) / np.maximum(bin_end - bin_start, 1e-9)
    below = _integral_of_square(split - bin_start, cdf_at_start, cdf_at_split)
    above = _integral_of_square(bin_end - split, 1 - cdf_at_split, 1 - cdf_at_end)
    beyond_all_bins = np.maximum(edges[:, 0] - actual, 0) + np.maximum(actual - edges[:, -1], 0)
    return np.asarray(below + above + beyond_all_bins)


def pit(forecast: HasCdf, actual: Floats, random: np.random.Generator) -> Floats:
    """The probability integral transform: where each outcome fell in its forecast, from 0 to 1.

    Outcomes are whole minutes, so each gets a random place within its minute. For calibrated forecasts the result
    is uniform.
    """
    before_minute = forecast.cdf(actual - 0.5)
    after_minute = forecast.cdf(actual + 0.5)
    return before_minute + (after_minute - before_minute) * random.random(len(actual))


def point_errors(forecast: Floats, actual: Floats) -> dict[str, float]:
    """The mean absolute error, the root mean squared error (RMSE), and Theil's coefficient.

    That coefficient is RMSE / (√mean(forecast²) + √mean(actual²)). It runs from 0, which is perfect, to 1.
    """
    rmse = _root_mean_square(forecast - actual)
    size = _root_mean_square(forecast) + _root_mean_square(actual)
    return {"mae": float(np.mean(np.abs(forecast - actual))), "rmse": rmse, "theil": rmse / (size or np.nan)}


def auc(happened: Floats, did_not: Floats) -> float:
    """The area under the curve: how often a case where it happened had a higher chance than one where it did not.

    The arguments count the cases at each forecast chance, in rising order. A tie counts as half.
    """
    ranked_lower = np.cumsum(did_not) - did_not / 2
    pairs = happened.sum() * did_not.sum()
    return float((happened * ranked_lower).sum() / (pairs or np.nan))


def confusion(actual: Ints, forecast: Ints, levels: int) -> Ints:
    """Count the cases by their actual level, in rows, and their forecast level, in columns."""
    return np.bincount(actual.astype(np.int64) * levels + forecast, minlength=levels**2).reshape(levels, levels)


def macro_f1(counts: Ints) -> float:
    """From a confusion matrix, the mean F1 score of the levels that occurred or were forecast."""
    occurred_or_forecast = counts.sum(0) + counts.sum(1)
    is_used = occurred_or_forecast > 0
    return float(np.mean(2 * np.diag(counts)[is_used] / occurred_or_forecast[is_used]))


def _integral_of_square(width: Floats, first: Floats, last: Floats) -> Floats:
    """For each row, the integral of the square of a line that runs from `first` to `last` over each `width`."""
    return np.asarray((width * (first**2 + first * last + last**2)).sum(1) / 3)


def _root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
