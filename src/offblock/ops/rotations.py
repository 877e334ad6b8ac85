"""Which leg brings each departure's aircraft, as far as was known."""

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.ops.facts import Fact, Revisions
from offblock.ops.timeline import Timeline

LONGEST_GAP_MIN = 36 * 60
"""Legs of one aircraft that are scheduled further apart than this are not linked."""

MOST_SKIPPED = 12
"""How many cancelled or swapped-away legs in a row a link may pass over."""


class Rotations:
    """Each aircraft's legs in scheduled order. A swap moves a leg from one line to another when it becomes known."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        registration = timeline.fact("registration")
        swaps, count = registration.revisions, len(timeline) + 1
        first_swap = np.full(count, np.inf)
        np.minimum.at(first_swap, swaps.rows, swaps.known)

        # A slot is one leg's place in one aircraft's line, held for a span of time.
        leg = np.concatenate([np.arange(count), swaps.rows])
        aircraft = np.nan_to_num(np.concatenate([registration.values, swaps.values]), nan=-1).astype(np.int64)
        order = np.argsort((aircraft << 32) + leg, kind="stable")
        self._leg, self._aircraft = np.append(leg[order], -1), np.append(aircraft[order], -1)
        self._since = np.append(np.concatenate([np.full(count, -np.inf), swaps.known])[order], np.inf)
        self._until = np.append(np.concatenate([first_swap, swaps.until])[order], np.inf)
        slot = np.empty(len(order))
        slot[order] = np.arange(len(order))
        self._slot = Fact(slot[:count], registration.known, Revisions(swaps.rows, swaps.known, slot[count:]))

        self._paired = np.append(timeline.rows_of(timeline.legs["inbound_id"]), -1)
        self._paired_next = np.full(count, -1)
        self._paired_next[self._paired] = np.arange(count)
        self._paired_next[-1] = -1

    def previous(self, rows: Ints, now: Floats) -> Ints:
        """The aircraft's leg before each of `rows`, wherever it goes, or −1. The log may lack a leg in between."""
        return self._neighbour(rows, now, -1, self._paired)

    def following(self, rows: Ints, now: Floats) -> Ints:
        """The aircraft's leg after each of `rows`, or −1."""
        return self._neighbour(rows, now, 1, self._paired_next)

    def connects(self, earlier: Ints, later: Ints) -> Bools:
        arrives_at = self.timeline.codes("destination")[earlier]
        return np.asarray((arrives_at >= 0) & (arrives_at == self.timeline.codes("origin")[later]))

    def inbound(self, rows: Ints, now: Floats) -> Ints:
        """The leg that brings the aircraft to each departure's airport, or −1."""
        previous = self.previous(rows, now)
        return np.where(self.connects(previous, rows), previous, -1)

    def in_blocks(self) -> tuple[Ints, Floats]:
        """Each departure whose inbound of the time came in block, and the minute when that first became known."""
        known = self.timeline.fact("aibt").first[0]
        arrivals = np.flatnonzero(np.isfinite(known))
        arrivals = arrivals[np.argsort(known[arrivals], kind="stable")]
        now = known[arrivals]
        departures = self.following(arrivals, now)
        linked = self.inbound(departures, now) == arrivals
        rows, first = np.unique(departures[linked], return_index=True)
        return rows, now[linked][first]

    def turns(self) -> tuple[Ints, Ints]:
        """Each departure that left, and its inbound as known then.

        The inbound is −1 where the departure left before that leg was in block, which proves the link wrong.
        """
        known, left = self.timeline.fact("aobt").first
        rows = np.flatnonzero(np.isfinite(known))
        inbound = self.inbound(rows, known[rows])
        return rows, np.where(self.timeline.at("aibt", inbound, known[rows]) <= left[rows], inbound, -1)

    def _neighbour(self, rows: Ints, now: Floats, step: int, paired: Ints) -> Ints:
        timeline, found = self.timeline, np.full(len(rows), -1)
        slot = self._slot.at(rows, now).astype(np.int64)
        aircraft = self._aircraft[slot]
        cases = np.flatnonzero(aircraft >= 0)
        for _ in range(MOST_SKIPPED):
            slot[cases] += step
            near = np.abs(timeline.scheduled[self._leg[slot[cases]]] - timeline.scheduled[rows[cases]])
            cases = cases[(self._aircraft[slot[cases]] == aircraft[cases]) & (near < LONGEST_GAP_MIN)]
            if not len(cases):
                break
            tried, then = slot[cases], now[cases]
            held = (self._since[tried] <= then) & (then < self._until[tried])
            held &= ~timeline.dropped(self._leg[tried], then)
            found[cases[held]] = self._leg[tried[held]]
            cases = cases[~held]

        # The log's own pairing holds until the two legs are known to be on different aircraft.
        cases = np.flatnonzero(paired[rows] >= 0)
        other, then = paired[rows[cases]], now[cases]
        theirs = timeline.at("registration", other, then)
        parted = (aircraft[cases] >= 0) & (theirs >= 0) & (theirs != aircraft[cases])
        held = ~parted & ~timeline.dropped(other, then)
        found[cases[held]] = other[held]
        return found
