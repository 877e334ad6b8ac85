"""Counts and sums of what had happened lately in a group, such as an airport, as of many instants at once.

A window is the span of minutes up to an instant. Groups are numbered from 0, and times are minutes since 1970.
`position` packs a group and a time into one integer that counts seconds, so one sorted array holds every group's
items, and a span is taken off a position as minutes × 60.
"""

from copy import copy

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.core.sorting import distinct, sort_order
from offblock.ops.field_history import position_at_second, whole_seconds

_SIXTEENTHS = 16
"""Values are summed as whole sixteenths, so that a window's total does not depend on what lies before it."""

_FEWEST_TO_SORT = 500
"""Fewer pairs than this are looked up sooner than they are sorted."""


class WindowQuery:
    """Pairs of a group and a minute. Each distinct pair is looked up once, and in order, which is far faster."""

    def __init__(self, group: Ints, now: Floats) -> None:
        # `_ends` has the position of each distinct pair. `place` leads from each given pair to its entry there.
        self._ends, self.place = _distinct_positions(group, whole_seconds(now))
        self._items: _SortedItems | None = None
        self._found: dict[float, Ints] = {}
        """The searches in the items that were last asked about. Windows that share items should be asked in a row."""

    def count_up_to(self, items: "_SortedItems", before_min: float = 0) -> Ints:
        """For each distinct pair, how many `items` are in earlier groups, or in its own until `before_min` ago."""
        if items is not self._items:
            self._items, self._found = items, {}
        if before_min not in self._found:
            ends = self._ends - round(before_min * 60)
            self._found[before_min] = np.searchsorted(items.positions, ends, "right")
        return self._found[before_min]


class _SortedItems:
    """Items in order of group and time. One with group −1 or with no time is left out."""

    def __init__(self, group: Ints, known: Floats) -> None:
        is_counted = (group >= 0) & np.isfinite(known)
        items = None if is_counted.all() else np.flatnonzero(is_counted)
        if items is not None:
            group, known = group[items], known[items]
        seconds = whole_seconds(known)
        order = sort_order(_sort_keys(group, seconds))
        self.positions = position_at_second(group, seconds)[order]
        self.order = order if items is None else items[order]
        """Where each of them stands in the arrays that were given."""

    def running_totals(self, *values: Floats) -> Ints:
        """For each of `values`, its running total over the sorted items, in sixteenths, with a zero in front.

        A total may overflow, but the difference of two is still exact.
        """
        totals = np.zeros((len(values), len(self.order) + 1), np.int32)
        for total, value in zip(totals, values, strict=True):
            parts = value.take(self.order)
            parts *= _SIXTEENTHS
            np.cumsum(np.rint(parts, out=parts).astype(np.int32), out=total[1:])
        return totals


def _distinct_positions(group: Ints, seconds: Ints) -> tuple[Ints, Ints]:
    """The positions to look up, and the place of each pair's among them."""
    positions = position_at_second(group, seconds)
    if len(positions) < _FEWEST_TO_SORT:
        return positions, np.arange(len(positions))
    pairs, place = distinct(_sort_keys(group, seconds))
    ends = np.empty(len(pairs), np.int64)
    ends[place] = positions
    return ends, place


def _sort_keys(group: Ints, seconds: Ints) -> Ints:
    """Numbers that sort as the positions do, but lie closer together."""
    if not len(seconds):
        return seconds
    keys = group * (seconds.max() - seconds.min() + 1)
    keys += seconds
    return np.asarray(keys)


class Window:
    """Items in groups, each with the minute when it became known and any number of values.

    An item with group −1 or with no time is left out. Only a window that `is_shared` can make others with
    `with_values`. The rest let go of the items' order, which is over a third of their memory.
    """

    def __init__(self, group: Ints, known: Floats, *values: Floats, is_shared: bool = False) -> None:
        self._items = _SortedItems(group, known)
        self._totals = self._items.running_totals(*values)
        if not is_shared:
            del self._items.order
        self._counts_every_item = True

    def with_values(self, *values: Floats) -> "Window":
        """A window of the same items with other values. It shares the sorting and the searches with this one.

        An item whose first value is NaN is left out.
        """
        window: Window = copy(self)
        is_counted = ~np.isnan(values[0])
        window._counts_every_item = bool(is_counted.all())
        if not window._counts_every_item:
            # The count can no longer be read off the search, so it is summed as one more value, in front.
            values = (is_counted.astype(np.float32), *(np.where(is_counted, value, 0) for value in values))
        window._totals = self._items.running_totals(*values)
        return window

    def over(self, query: WindowQuery, *spans_min: float) -> list[list[Floats]]:
        """For each span, a list of arrays: the count of the items in so many minutes up to now, then each value's sum.

        Every array has an entry for each pair of the query.
        """
        last = query.count_up_to(self._items)
        totals_now = [totals.take(last) for totals in self._totals]
        results = []
        for span_min in spans_min:
            first = query.count_up_to(self._items, span_min)
            sums = [
                _from_sixteenths(now - totals.take(first)) for now, totals in zip(totals_now, self._totals, strict=True)
            ]
            if self._counts_every_item:
                sums.insert(0, (last - first).astype(np.float32))
            results.append([each.take(query.place) for each in sums])
        return results

    def balance(self, query: WindowQuery) -> Floats:
        """The running total of the first value. The values must sum to zero in every group, as entries and exits do."""
        return _from_sixteenths(self._totals[0].take(query.count_up_to(self._items))).take(query.place)


def _from_sixteenths(parts: Ints) -> Floats:
    return np.asarray(np.multiply(parts, 1 / _SIXTEENTHS, dtype=np.float32))


def occupancy(group: Ints, enters: Floats, leaves: Floats) -> Window:
    """A window whose `balance` is the number of a group's members that have entered some state and not yet left it."""
    members = np.flatnonzero(leaves > enters)
    steps = np.repeat(np.array([1, -1], np.float32), len(members))
    return Window(np.tile(group[members], 2), np.append(enters[members], leaves[members]), steps)


class ScheduledMovements:
    """Scheduled movements in groups. Unlike a window it can look ahead, at the flights that had been posted by then."""

    def __init__(self, group: Ints, scheduled: Floats, posted: Floats) -> None:
        self._movements = _SortedItems(group, scheduled)
        self._posted = posted
        self._last_posted = posted.take(self._movements.order).max(initial=-np.inf)

    def around(self, group: Ints, centre: Floats, span_min: float, now: Floats) -> Floats:
        """How many movements were scheduled in the `span_min` minutes around `centre`, as far as was known `now`."""
        query = WindowQuery(group, np.nan_to_num(centre) + span_min / 2)
        last = query.count_up_to(self._movements)[query.place]
        first = query.count_up_to(self._movements, span_min)[query.place]
        counts = last - first
        early = np.flatnonzero(now < self._last_posted)
        if len(early):
            # List every movement in the span of each early case, to take out those that were posted later.
            case = np.repeat(early, counts[early])
            starts = np.cumsum(counts[early]) - counts[early]
            movement = first[case] + np.arange(len(case)) - np.repeat(starts, counts[early])
            is_later = self._posted[self._movements.order[movement]] > now[case]
            counts -= np.bincount(case[is_later], minlength=len(counts))
        return np.asarray(counts.astype(np.float32))
