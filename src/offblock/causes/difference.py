"""The step in a series' mean at a date, with an interval that allows for one day resembling the next."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from offblock.core.arrays import Bools, Floats, Ints

FEWEST_PERIODS = 4
"""With fewer days, or months, on either side there is no interval."""

CONFIDENCE = 0.95
DEPENDENCE = np.linspace(0, 0.98, 50)
"""The correlations between one period and the next that are weighed."""


class Difference(NamedTuple):
    estimate: float
    low: float | None
    high: float | None


def difference(periods: Ints, values: Floats, weights: Floats, after: Bools, noise: Floats) -> Difference:
    """The weighted mean of `values` after less that before. `periods` rise; `noise` is each value's sampling variance.

    Each side is taken as a first-order autoregression with a mean and variance of its own. A few weeks say little of
    the correlation, so the interval averages over all its values by their likelihood instead of trusting one estimate.
    """
    before_mean, after_mean = (float(np.average(values[side], weights=weights[side])) for side in (~after, after))
    estimate = after_mean - before_mean
    if min(after.sum(), (~after).sum()) < FEWEST_PERIODS:
        return Difference(estimate, None, None)
    sides = [_side(periods[side], values[side], weights[side], noise[side]) for side in (~after, after)]
    likelihoods, variances = np.array(sides).transpose(1, 0, 2)
    belief = np.exp(likelihoods.sum(0) - likelihoods.sum(0).max())
    variance = variances.sum(0)
    # Welch and Satterthwaite's degrees of freedom.
    freedom = variance**2 / (variances**2 / (np.array([[(~after).sum()], [after.sum()]]) - 1)).sum(0)
    margins = np.geomspace(np.sqrt(variance.min()), 10 * np.sqrt(variance.max()), 100)
    covered = (2 * stdtr(freedom, margins[:, None] / np.sqrt(variance)) - 1) @ belief / belief.sum()
    margin = float(np.interp(CONFIDENCE, covered, margins))
    return Difference(estimate, estimate - margin, estimate + margin)


def _side(periods: Ints, values: Floats, weights: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """For each correlation, the restricted log-likelihood, and the variance of the side's weighted mean."""
    count, shares = len(values), weights / weights.sum()
    carried = np.pad(DEPENDENCE[:, None] ** np.diff(periods), [(0, 0), (1, 0)])
    spread = np.sqrt(1 - carried**2)
    fresh, level = (values - carried * np.roll(values, 1)) / spread, (1 - carried) / spread
    precision = (level**2).sum(1)
    squares = ((fresh - level * ((level * fresh).sum(1) / precision)[:, None]) ** 2).sum(1) + 1e-12
    likelihood = -np.log(spread).sum(1) - np.log(precision) / 2 - (count - 1) * np.log(squares) / 2

    calendar = np.bincount(periods - periods[0], shares)
    overlaps = np.correlate(calendar, calendar, "full")
    inflation = DEPENDENCE[:, None] ** np.abs(np.arange(1 - len(calendar), len(calendar))) @ overlaps
    return likelihood, np.maximum(squares / (count - 1) * inflation, shares**2 @ noise)
