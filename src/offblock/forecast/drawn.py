"""Forecasts of which some are given by drawn outcomes.

A flight that may just miss a closure leaves either on time or hours late. The bins of a `Distribution` are narrow only
around one point, so they would blur one of the two, and could put the median inside the closure.
"""

from dataclasses import dataclass

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.distribution import BINS, Distribution, bin_of


@dataclass(frozen=True)
class PartlyDrawn(Distribution):
    """Quantiles and chances are read from the outcomes, where a forecast has them. `mass` holds their histogram."""

    outcomes: Floats
    """Rows of equally likely minutes, in rising order."""
    place: Ints
    """For each forecast, its row of `outcomes`, or −1."""

    @classmethod
    def of(cls, others: Distribution, rows: Ints, outcomes: Floats) -> "PartlyDrawn":
        """The forecasts `others`, with each of `rows` given by its row of `outcomes`."""
        outcomes = np.sort(outcomes, axis=1)
        count = outcomes.shape[1]
        origin = np.round(outcomes[:, count // 2])
        cells = bin_of(outcomes - origin[:, None]) + BINS * np.arange(len(rows))[:, None]
        mass = np.bincount(cells.ravel(), minlength=BINS * len(rows)).reshape(-1, BINS) / count
        histograms = others.replaced(rows, Distribution(mass, origin, np.round(outcomes[:, 0]) - 0.5))
        place = np.full(len(others), -1)
        place[rows] = np.arange(len(rows))
        return cls(histograms.mass, histograms.origin, histograms.floor, outcomes, place)

    def __getitem__(self, rows: Ints | Bools | slice) -> "PartlyDrawn":
        return PartlyDrawn(self.mass[rows], self.origin[rows], self.floor[rows], self.outcomes, self.place[rows])

    def quantile(self, level: Floats | float) -> Floats:
        minutes = super().quantile(level)
        is_drawn = self.place >= 0
        count = self.outcomes.shape[1]
        columns = np.minimum(np.broadcast_to(level, len(self))[is_drawn] * count, count - 1).astype(np.int64)
        minutes[is_drawn] = self.outcomes[self.place[is_drawn], columns]
        return minutes

    def cdf(self, minutes: Floats | float) -> Floats:
        chances = super().cdf(minutes)
        is_drawn = self.place >= 0
        limits = np.broadcast_to(minutes, len(self))[is_drawn, None]
        chances[is_drawn] = (self.outcomes[self.place[is_drawn]] < limits).mean(axis=1)
        return chances
