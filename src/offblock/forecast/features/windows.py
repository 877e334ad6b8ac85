"""Counts and means of what had happened lately in a group, such as an airport, as of each case's instant."""

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.ops.facts import position

_PARTS = 16
"""Values are summed as whole sixteenths, so a window's total does not depend on what lies before it."""


class Window:
    """Events in groups. `known` is the minute when each became known; one with group −1 or no time is left out."""

    def __init__(self, group: Ints, known: Floats, *values: Floats) -> None:
        events = np.flatnonzero((group >= 0) & np.isfinite(known))
        positions = position(group[events], known[events])
        order = np.argsort(positions)
        self._positions, events = positions[order], events[order]
        # Running totals may overflow: their differences are still exact.
        self._totals = np.zeros((len(values), len(events) + 1), np.int32)
        for totals, value in zip(self._totals, values, strict=True):
            np.cumsum((value[events] * _PARTS).round().astype(np.int32), out=totals[1:])

    def over(self, group: Ints, now: Floats, *spans_min: float) -> list[Floats]:
        """For each span, the events in that many minutes up to `now`: a row of counts, then of each value's sums."""
        ends = position(group, now)
        order = np.argsort(ends)
        ends, last, first = ends[order], np.empty_like(order), np.empty_like(order)
        last[order] = np.searchsorted(self._positions, ends, "right")
        reached, results = self._totals.take(last, 1), []
        for span_min in spans_min:
            first[order] = np.searchsorted(self._positions, ends - round(span_min * 60), "right")
            result = np.empty((len(reached) + 1, len(now)), np.float32)
            result[0] = last - first
            np.multiply(reached - self._totals.take(first, 1), 1 / _PARTS, out=result[1:], dtype=np.float32)
            results.append(result)
        return results

    def balance(self, group: Ints, now: Floats) -> Floats:
        """The running total of the first value, for events that sum to zero in every group, as entries and exits do."""
        ends = position(group, now)
        order, last = np.argsort(ends), np.empty(len(now), np.intp)
        last[order] = np.searchsorted(self._positions, ends[order], "right")
        return np.asarray(self._totals[0, last].astype(np.float32) / _PARTS)
