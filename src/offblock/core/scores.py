"""Scores of forecasts against what happened. One that is undefined for the sample is NaN."""

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.core.distribution import EDGES, Distribution


def crps(forecast: Distribution, actual: Floats) -> Floats:
    """Each row's continuous ranked probability score in minutes: the integral of (F(x) − [x ≥ actual])², exactly."""
    edges = np.maximum(forecast.origin[:, None] + EDGES, forecast.floor[:, None])
    start, end, after = edges[:, :-1], edges[:, 1:], np.cumsum(forecast.mass, 1, dtype=np.float64)
    before = after - forecast.mass
    cut = np.clip(actual[:, None], start, end)
    at_cut = before + forecast.mass * (cut - start) / np.maximum(end - start, 1e-9)

    def squared(width: Floats, first: Floats, last: Floats) -> Floats:
        return np.asarray((width * (first**2 + first * last + last**2)).sum(1) / 3)

    outside = np.maximum(edges[:, 0] - actual, 0) + np.maximum(actual - edges[:, -1], 0)
    return np.asarray(squared(cut - start, before, at_cut) + squared(end - cut, 1 - at_cut, 1 - after) + outside)


def pit(forecast: Distribution, actual: Floats, random: np.random.Generator) -> Floats:
    """Where each outcome fell in its forecast, randomised within its minute. Uniform for calibrated forecasts."""
    below, above = forecast.cdf(actual - 0.5), forecast.cdf(actual + 0.5)
    return below + (above - below) * random.random(len(actual))


def point_errors(forecast: Floats, actual: Floats) -> dict[str, float]:
    """MAE, RMSE, and Theil's coefficient: RMSE / (√mean(forecast²) + √mean(actual²)), from 0 (perfect) to 1."""
    rmse, *sizes = (float(np.sqrt(np.mean(np.square(values)))) for values in (forecast - actual, forecast, actual))
    return {"mae": float(np.mean(np.abs(forecast - actual))), "rmse": rmse, "theil": rmse / (sum(sizes) or np.nan)}


def auc(happened: Floats, did_not: Floats) -> float:
    """How often a case where it happened had the higher chance, from counts at each chance, rising. Ties count half."""
    return float((happened * (np.cumsum(did_not) - did_not / 2)).sum() / (happened.sum() * did_not.sum() or np.nan))


def confusion(actual: Ints, forecast: Ints, levels: int) -> Ints:
    """Counts with the actual level in rows."""
    return np.bincount(actual.astype(np.int64) * levels + forecast, minlength=levels**2).reshape(levels, levels)


def macro_f1(counts: Ints) -> float:
    """The mean F1 of the levels that occurred or were forecast, from a confusion matrix."""
    involved = counts.sum(0) + counts.sum(1)
    return float(np.mean(2 * np.diag(counts)[involved > 0] / involved[involved > 0]))
