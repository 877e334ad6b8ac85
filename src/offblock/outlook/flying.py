"""Flying lines of legs under limits, in every scenario at once.

A leg is *ready* at the time that `offblock.ops.replay` gives. It then leaves at the first minute that every limit
allows, and its delay passes on down its line. Under a rate, flights take their places in the order in which they
become ready. A leg that is cancelled for a limit leaves its aircraft where it is, so the legs after it are cancelled
too, up to the next one that leaves from there.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offblock.core.arrays import Bools, Ints
from offblock.ops.replay import leaves, replay
from offblock.outlook.hours import Hours
from offblock.outlook.limits import HOUR_MIN, NEVER, Limits, Movement
from offblock.outlook.routing import Flown, Limit, Routing
from offblock.outlook.scenarios import MOST_MINUTES, Minutes
from offblock.outlook.spans import Span, Spans, merged

__all__ = ["LONGEST_WAIT_MIN", "Flown", "Routing", "fly"]

LONGEST_WAIT_MIN = 12 * HOUR_MIN
"""A flight that a limit would hold for longer than this after its own time counts as cancelled. A night is shorter."""

_ON_ITS_LINE = -1
"""In place of the airport at which an aircraft was left by a cancellation."""


def fly(routing: Routing, limits: Limits, *, longest_wait_min: int = LONGEST_WAIT_MIN) -> Flown:
    """Fly the legs under the limits of aircraft and airports.

    The limits of single flights are not looked at, since the rows may be others: give a least delay in `own`, and a
    cancellation in `is_dropped`.
    """
    is_dropped = routing.is_dropped is not None and routing.is_dropped.any()
    if limits.downtimes or limits.closures or limits.rates or is_dropped:
        return _Flying(routing, limits, longest_wait_min).flown()
    offblock = replay(np.where(routing.has_left, -1, routing.inbound), routing.own, routing.turn, routing.block)
    return Flown.freely(routing, offblock)


class _Flying:
    """Settles legs after their inbounds. `legs` and `columns` are flat, and name a leg in a scenario together."""

    def __init__(self, routing: Routing, limits: Limits, longest_wait_min: int) -> None:
        self.routing = routing
        self.longest_wait_min = longest_wait_min
        count, self.scenarios = shape = routing.own.shape
        self.is_dropped = np.zeros(count, bool) if routing.is_dropped is None else routing.is_dropped
        airports = {name: place for place, name in enumerate({*routing.origin, *routing.destination})}
        self.origin = np.array([airports[name] for name in routing.origin], np.int16)
        self.destination = np.array([airports[name] for name in routing.destination], np.int16)

        closures = merged(Span(*closure) for closure in limits.closures)
        downtimes = [(name, downtime) for name, own in limits.downtimes.items() for downtime in own]
        outages = [Span(name, start, end) for name, (start, end, base) in downtimes if not base]
        visits = [Span(name, start, end, airports.get(base, -1)) for name, (start, end, base) in downtimes if base]
        self.closed_to_leave = Spans(closures, routing.origin)
        self.closed_to_arrive = Spans(closures, routing.destination)
        self.outages = Spans(merged(outages), routing.aircraft)
        self.maintenances = Spans(merged(visits), routing.aircraft)
        self.hours = [hours for movement in Movement if (hours := Hours(routing, limits, movement)).spans]

        times, flags = np.zeros((2, *shape), np.int16), np.zeros((5, *shape), bool)
        self.result = Flown(*times, *flags, first_limit=np.zeros(shape, np.int8))  # type: ignore[misc]
        # The last row stands for "no inbound leg".
        self.aircraft_in = np.full((count + 1, self.scenarios), -NEVER, np.int32)
        self.left_at = np.full((count + 1, self.scenarios), _ON_ITS_LINE, np.int16)
        self.following = np.full(count + 1, -1)
        self.following[routing.inbound] = np.arange(count)
        self.following[-1] = -1

    def flown(self) -> Flown:
        levels = self._levels()
        queues = self._may_queue()
        is_from_queue, is_up_to_queue = np.append(queues, False), np.append(queues, False)
        for rows in levels:
            is_from_queue[rows] |= is_from_queue[self.routing.inbound[rows]]
        for rows in reversed(levels):
            is_up_to_queue[rows] |= is_up_to_queue[self.following[rows]]

        self._count_those_gone()
        for rows in levels:
            self._settle_all(rows[~is_from_queue[rows]])
        self._settle_in_turn(is_from_queue & is_up_to_queue)
        for rows in levels:
            self._settle_all(rows[is_from_queue[rows] & ~is_up_to_queue[rows]])
        return replace(self.result, cancelled=self.routing.cancelled | self.result.dropped)

    def _levels(self) -> list[Ints]:
        """The rows that wait for no other, then those that wait for these, and so on."""
        levels: list[Ints] = []
        rows = np.flatnonzero(self.routing.inbound < 0)
        while len(rows):
            levels.append(rows)
            rows = self.following[rows][self.following[rows] >= 0]
        return levels

    def _may_queue(self) -> Bools:
        """For each leg, whether an hour with a rate is still to come at its earliest time."""
        rows = np.arange(len(self.origin))
        may_queue = np.zeros(len(rows), bool)
        for hours in self.hours:
            earliest = (self.routing.own + (self.routing.block if hours.is_arrival else 0)).min(axis=1)
            may_queue |= hours.spans.start[hours.spans.next(rows, earliest)] < NEVER
        return may_queue & ~self.routing.has_left

    def _count_those_gone(self) -> None:
        if self.hours:
            legs, columns = np.nonzero(self.routing.has_left[:, None] & ~self.routing.cancelled)
            for hours in self.hours:
                hours.take(legs, columns, self.routing.own[legs, columns])

    def _settle_all(self, rows: Ints) -> None:
        """Legs that meet no rate, in every scenario."""
        routing = self.routing
        inbound = routing.inbound[rows]
        spans = (self.closed_to_leave, self.closed_to_arrive, self.outages, self.maintenances)
        is_limited = self.is_dropped[rows] | (self.left_at[inbound] != _ON_ITS_LINE).any(axis=1)
        is_limited |= np.any([each.bear_on[rows] for each in spans], axis=0)
        has_left = routing.has_left[rows]
        is_limited &= ~has_left

        free = rows[~is_limited]
        aircraft_in = self.aircraft_in[np.where(has_left, -1, inbound)[~is_limited]]
        offblock = np.minimum(leaves(routing.own[free], aircraft_in, routing.turn[free]), MOST_MINUTES)
        self.result.ready[free] = self.result.offblock[free] = offblock
        self.aircraft_in[free] = offblock + routing.block[free]
        if len(limited := rows[is_limited]):
            legs, columns = np.repeat(limited, self.scenarios), np.tile(np.arange(self.scenarios), len(limited))
            self._settle(legs, columns, self._ready(legs, columns), ())

    def _settle_in_turn(self, is_waiting: Bools) -> None:
        """First come, first served: at each step, every scenario settles the leg that is ready first in it."""
        heads = np.flatnonzero(is_waiting[:-1] & ~is_waiting[self.routing.inbound])
        columns = np.arange(self.scenarios)
        next_leg = np.tile(heads, (self.scenarios, 1))
        rank = np.arange(len(self.origin)) if self.routing.rank is None else self.routing.rank
        tie_break = rank / (rank.max(initial=0) + 1)
        place = self._ready(next_leg, columns[:, None]) + tie_break[next_leg]
        for _ in range(is_waiting.sum()):
            line = place.argmin(axis=1)
            legs = next_leg[columns, line]
            self._settle(legs, columns, np.floor(place[columns, line]).astype(np.int64), self.hours)
            following = next_leg[columns, line] = self.following[legs]
            ready = self._ready(following, columns) + tie_break[following]
            place[columns, line] = np.where(is_waiting[following], ready, np.inf)

    def _ready(self, legs: Ints, columns: Ints) -> Ints:
        routing = self.routing
        aircraft_in = self.aircraft_in[routing.inbound[legs], columns]
        ready = leaves(routing.own[legs, columns], aircraft_in, routing.turn[legs, columns])
        return np.asarray(np.minimum(ready, MOST_MINUTES))

    def _settle(self, legs: Ints, columns: Ints, ready: Ints, queues: Sequence[Hours]) -> None:
        routing, result = self.routing, self.result
        inbound = routing.inbound[legs]
        left_at = self.left_at[inbound, columns]
        is_elsewhere = (left_at != _ON_ITS_LINE) & (left_at != self.origin[legs])
        cannot_fly = is_elsewhere | self.is_dropped[legs]
        latest = np.maximum(routing.own[legs, columns] + self.longest_wait_min, ready)

        offblock = ready.astype(np.int64)
        moving = np.flatnonzero(~cannot_fly)
        while len(moving):
            before = offblock[moving]
            after = offblock[moving] = self._past_limits(legs[moving], columns[moving], before, queues)
            moving = moving[(before < after) & (after <= latest[moving])]

        dropped = cannot_fly | (offblock > latest)
        result.ready[legs, columns] = ready
        result.offblock[legs, columns] = np.minimum(offblock, latest)
        result.dropped[legs, columns] = dropped
        inblock = offblock + routing.block[legs, columns]
        self.aircraft_in[legs, columns] = np.where(dropped, self.aircraft_in[inbound, columns], inblock)
        self.left_at[legs, columns] = np.where(
            dropped, np.where(is_elsewhere, left_at, self.origin[legs]), _ON_ITS_LINE
        )
        flies = ~dropped & ~routing.cancelled[legs, columns]
        for hours in queues:
            hours.take(legs[flies], columns[flies], offblock[flies])

    def _past_limits(self, legs: Ints, columns: Ints, offblock: Ints, queues: Sequence[Hours]) -> Ints:
        """Put each leg off to the end of each limit that it meets, once. It may then meet another."""
        block, result = self.routing.block[legs, columns], self.result

        def put_off(until: Ints, met: Bools, limit: Limit) -> Ints:
            if len(places := np.flatnonzero(until > offblock)):
                held = legs[places], columns[places]
                met[held] = True
                earlier = result.first_limit[held]
                result.first_limit[held] = np.where(earlier, earlier, limit.value)
            return until

        if self.outages:
            offblock = put_off(_past(self.outages, legs, offblock), result.met_downtime, Limit.OUTAGE)
        if self.maintenances:
            offblock = put_off(self._past_maintenance(legs, offblock, block), result.met_downtime, Limit.MAINTENANCE)
        if self.closed_to_leave:
            offblock = put_off(_past(self.closed_to_leave, legs, offblock), result.met_closure, Limit.ORIGIN_CLOSED)
        if self.closed_to_arrive:
            arrives = _past(self.closed_to_arrive, legs, offblock + block)
            offblock = put_off(arrives - block, result.met_closure, Limit.DESTINATION_CLOSED)
        for hours in queues:
            rate = Limit.ARRIVAL_RATE if hours.is_arrival else Limit.DEPARTURE_RATE
            offblock = put_off(hours.past_full_hour(legs, columns, offblock), result.met_full_hour, rate)
        return offblock

    def _past_maintenance(self, legs: Ints, offblock: Ints, block: Minutes) -> Ints:
        """A leg that would be away during the maintenance waits, unless it brings the aircraft there, though late."""
        visits = self.maintenances
        visit = visits.next(legs, offblock)
        brings_it = (self.destination[legs] == visits.value[visit]) & (self.origin[legs] != visits.value[visit])
        must_wait = (offblock + block > visits.start[visit]) & ~brings_it
        return np.where(must_wait, visits.end[visit], offblock)


def _past(spans: Spans, legs: Ints, times: Ints) -> Ints:
    """Each time or, if it lies in a span, the end of that span."""
    span = spans.next(legs, times)
    return np.where(spans.start[span] <= times, spans.end[span], times)
