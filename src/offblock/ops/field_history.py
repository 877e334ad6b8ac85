"""One field of every leg, as it was known over time. Legs are rows, times are minutes, and a flag is 1 or 0."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints

_TIME_BITS = 33
"""Enough for the seconds from 1970 to 2242."""


def position(group: Ints, minute: Floats) -> Ints:
    """One integer that sorts by group and then by time, to the second, so that one search finds both."""
    return position_at_second(group, whole_seconds(minute))


def position_at_second(group: Ints, second: Ints) -> Ints:
    positions = np.left_shift(group, _TIME_BITS, dtype=np.int64)
    positions += second
    return np.asarray(positions)


def whole_seconds(minute: Floats) -> Ints:
    """Minutes as seconds, within the range that a position can hold."""
    seconds = minute * 60
    # This keeps a whole second from being cut down to the one before by a rounding error.
    seconds += 0.01
    return np.asarray(seconds.clip(0, 2**_TIME_BITS - 1, out=seconds).astype(np.int64))


def padded(values: Floats, filler: float = np.nan) -> Floats:
    """`values` with one more at the end, which is what row −1, "no such leg", reads."""
    return np.append(values, filler)


class FirstSet(NamedTuple):
    """For every row, when a field was first set, and to what."""

    known: Floats
    """The minute at which that became known, or infinity if it was never set."""
    values: Floats
    """NaN if it was never set."""


@dataclass(frozen=True)
class Revisions:
    """Timed updates, sorted by row and then by time. NaN takes the earlier value back."""

    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    known: Floats = field(default_factory=lambda: np.empty(0))
    """The minute at which each update became known."""
    values: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def positions(self) -> Ints:
        return position(self.rows, self.known)

    @cached_property
    def until(self) -> Floats:
        """When each gives way to the next for its row. It is infinity for a row's last update."""
        next_has_same_row = np.diff(self.rows, append=-1) == 0
        return np.where(next_has_same_row, np.roll(self.known, -1), np.inf)


@dataclass(frozen=True)
class FieldHistory:
    """A number for each leg: `values[row]` from the minute `known[row]` on, and then as revised. NaN is unknown."""

    values: Floats
    known: Floats
    revisions: Revisions = field(default_factory=Revisions)
    happens: bool = False
    """Whether the values are actual times, which nobody knows before they come."""

    def at(self, rows: Ints, now: Floats) -> Floats:
        """What was known of each of `rows` at its minute in `now`."""
        if self._is_never_logged:
            values = np.full(len(rows), np.nan)
        elif self._is_known_from_the_start:
            values = self.values[rows]
        else:
            values = np.where(self.known[rows] <= now, self.values[rows], np.nan)
        if len(self.revisions.rows):
            # The last update up to this row and minute. It counts only if it belongs to this row.
            latest = np.searchsorted(self.revisions.positions, position(rows, now), "right") - 1
            revised = (latest >= 0) & (self.revisions.rows[latest] == rows)
            values = np.where(revised, self.revisions.values[latest], values)
            if self.happens:
                values[values > now] = np.nan
        return values

    def is_set(self, rows: Ints, now: Floats) -> Bools:
        """Whether a flag was set, or a time had come, as far as was known."""
        if self._is_ever_taken_back:
            return self.at(rows, now) > 0
        return self.first.known[rows] <= now

    @cached_property
    def first(self) -> FirstSet:
        """When each row's flag was first set, or its time first told, whether or not that was taken back later."""
        if self._is_never_logged and not len(self.revisions.rows):
            return FirstSet(np.broadcast_to(np.inf, len(self.values)), self.values)
        is_set = self.values > 0
        known = np.where(is_set, self.known, np.inf)
        values = np.where(is_set, self.values, np.nan)
        changes = self.revisions
        # An actual time that was reported in advance counts only once it has come.
        since = np.maximum(changes.known, changes.values) if self.happens else changes.known
        came_into_force = (changes.values > 0) & (since < changes.until)
        setting_updates = np.flatnonzero(came_into_force & (since < known[changes.rows]))
        is_first_of_its_row = np.diff(changes.rows[setting_updates], prepend=-1) != 0
        earliest = setting_updates[is_first_of_its_row]
        known[changes.rows[earliest]] = since[earliest]
        values[changes.rows[earliest]] = changes.values[earliest]
        return FirstSet(known, values)

    @cached_property
    def _is_ever_taken_back(self) -> bool:
        """Whether some update says that the field is not set, or not yet."""
        changes = self.revisions
        return not (changes.values > 0).all() or (self.happens and bool((changes.values > changes.known).any()))

    @cached_property
    def _is_never_logged(self) -> bool:
        return bool(np.isnan(self.values).all())

    @cached_property
    def _is_known_from_the_start(self) -> bool:
        return bool((self.known == -np.inf).all())
