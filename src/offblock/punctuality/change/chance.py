"""How large a change can come by chance.

The flights of one day share its weather, so the unit is the day, and each day may resemble the one before. The chance
of a false alarm is shared out among all the tests of a comparison.
"""

from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Floats

FALSE_ALARM_WHOLE = 0.02
FALSE_ALARM_CAUSES = 0.02
FALSE_ALARM_DETAILS = 0.01
"""For the whole change, for all causes together, and for all other groups and tasks together: 5% in all."""

FEWEST_DAYS = 4
"""With fewer days in either period, nothing is tested."""

MOST_CORRELATION = 0.8
USUAL_CORRELATION = 0.3
PRIOR_DAYS = 30
"""A few weeks say little about how one day resembles the next, so the usual figure counts for this many days more."""

SMALLEST_VARIANCE = 1e-18


class DailySums(NamedTuple):
    """One period. Each row of `sums` has a sum for each day, and its mean is its total over the total of `counts`."""

    sums: Floats
    counts: Floats
    """For each day, or for each row and day."""
    repeats: Floats | float = 1
    """How often each day counts toward the variance. If the worst days were cut, the next worst stands in for them."""

    @property
    def means(self) -> Floats:
        return np.asarray(self.sums.sum(axis=1) / self.counts.sum(axis=-1))

    @property
    def errors(self) -> Floats:
        """What each day adds to the error of each mean."""
        return np.asarray((self.sums - self.means[:, None] * self.counts) / self.counts.sum(axis=-1, keepdims=True))


def margins(
    now: DailySums, before: DailySums, false_alarm: float, least_variance: Floats | float = 0, more: Floats | float = 0
) -> Floats:
    """For each row, the largest difference of the means that chance explains. NaN if there are too few days.

    `false_alarm` is that of one row. `least_variance` keeps a small group that happened not to vary from seeming
    certain, and `more` is variance that the days do not show.
    """
    from scipy.special import stdtrit

    days = np.array([now.sums.shape[1], before.sums.shape[1]])
    if days.min() < FEWEST_DAYS:
        return np.full(len(now.sums), np.nan)
    errors = [now.errors, before.errors]
    squares = np.array([(error**2).sum(axis=1) for error in errors]) + SMALLEST_VARIANCE
    correlation = sum((error[:, 1:] * error[:, :-1]).sum(axis=1) for error in errors) / squares.sum(axis=0)
    # A short series understates its own correlation by about this much.
    correlation += (1 + 3 * correlation) / days.mean()
    correlation = (days.sum() * correlation + PRIOR_DAYS * USUAL_CORRELATION) / (days.sum() + PRIOR_DAYS)
    correlation = np.clip(correlation, 0, MOST_CORRELATION)

    repeated = [(period.repeats * error**2).sum(axis=1) for period, error in zip((now, before), errors, strict=True)]
    variances = np.array(repeated) * (days / (days - 1))[:, None]
    # The shorter period limits how well the variance is known. This is Welch and Satterthwaite's formula for periods
    # whose days vary alike, as they do if nothing has changed.
    degrees_of_freedom = (1 / days).sum() ** 2 / (1 / (days**2 * (days - 1))).sum()
    degrees_of_freedom *= (1 - correlation**2) / (1 + correlation**2)
    variance = variances.sum(axis=0) * (1 + correlation) / (1 - correlation)
    variance = np.maximum(variance, least_variance) + more
    return np.asarray(stdtrit(degrees_of_freedom, 1 - false_alarm / 2) * np.sqrt(variance))
