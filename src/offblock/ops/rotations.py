"""Which leg brings each departure's aircraft, as far as was known.

The methods answer for many legs at once. `rows` are rows of the timeline, and `now` has the minute at which each is
asked about.
"""

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.sorting import sort_order
from offblock.ops.field_history import FieldHistory, Revisions, padded
from offblock.ops.flown_order import FlownOrder
from offblock.ops.instants import DAY_MIN, to_minutes
from offblock.ops.reordering import reorderings
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import Timeline, as_codes

LONGEST_GAP_MIN = 36 * 60
"""Legs of one aircraft that are scheduled further apart than this are not linked."""

MOST_SKIPPED = 12
"""How many cancelled or swapped-away legs in a row a link may pass over."""

PROVING_LEGS = 3
"""A movement of any of an aircraft's next legs, up to this many, proves that it has flown the one before them."""

ROUND_TRIP_MIN = 120
"""A round trip is taken to need twice the block time, and at least this much more."""

OVERTAKING_LEGS = 3
"""An aircraft may fly its legs out of order. A leg may be overtaken by any of this many next ones."""

EARLIEST_OFF_BLOCK_MIN = 30
"""No leg leaves more than this long before its schedule."""

_EARLIER, _LATER = -1, 1


class Rotations:
    """Each aircraft's legs in scheduled order. A swap moves a leg from one line to another when it becomes known.

    An *assignment* is one leg's place in one aircraft's line, held for a span of time. Each leg has its planned one,
    and one more for each swap or `reorderings`. They are kept sorted by aircraft and then by time.
    """

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        timeline.start_on_routes()
        registration = timeline.fact("registration")
        swaps = registration.revisions
        # The timeline's arrays have one more entry at the end, for row −1.
        count = len(timeline) + 1
        # A swap counts from when it was known, but not before its leg was due.
        self._swapped_at = np.append(-np.inf, np.sort(np.maximum(swaps.known, timeline.scheduled[swaps.rows])))

        self.due_in_line = FieldHistory(timeline.scheduled, np.broadcast_to(-np.inf, count), reorderings(timeline))
        """The time by which each leg takes its place in its line: its scheduled one, unless the line is reordered."""
        is_reordered = len(self.due_in_line.revisions.rows) > 0
        moves = _with_reorderings(registration, self.due_in_line.revisions) if is_reordered else swaps
        self._has_moves = len(moves.rows) > 0

        leg = np.concatenate([np.arange(count), moves.rows])
        aircraft = as_codes(np.concatenate([registration.values, moves.values]))
        if is_reordered:
            due = np.concatenate([timeline.scheduled, self.due_in_line.at(moves.rows, moves.known)])
            order: Ints = np.lexsort((leg, due, aircraft))
        else:
            # Legs are in scheduled order, so one integer sorts by aircraft and then by time.
            order = sort_order(aircraft * count + leg)
        # The entry appended to each array stops a search at either end.
        self._leg = np.append(leg[order], -1)
        self._aircraft = np.append(aircraft[order], -1)
        if self._has_moves:
            # Each assignment holds from `_since` up to `_until`. A planned one holds until its leg's first move.
            first_move = np.full(count, np.inf)
            np.minimum.at(first_move, moves.rows, moves.known)
            self._since = np.append(np.concatenate([np.full(count, -np.inf), moves.known])[order], np.inf)
            self._until = np.append(np.concatenate([first_move, moves.until])[order], np.inf)
        # Where each leg's assignment lies in that order is itself a fact, which each move revises.
        place = np.empty(len(order))
        place[order] = np.arange(len(order))
        self._assignment = FieldHistory(
            place[:count], registration.known, Revisions(moves.rows, moves.known, place[count:])
        )

        self._adjacent = {} if self._has_moves else self._adjacent_legs()

        # Some logs pair each departure with its inbound themselves.
        self._has_pairs = timeline.legs["inbound_id"].count() > 0
        if self._has_pairs:
            inbound = np.append(timeline.rows_of(timeline.legs["inbound_id"]), -1)
            outbound = np.full(count, -1)
            outbound[inbound] = np.arange(count)
            outbound[-1] = -1
            self._paired = {_EARLIER: inbound, _LATER: outbound}
            self._paired_at = np.fmax(padded(to_minutes(timeline.legs["paired_at"])), -np.inf)

    def with_timeline(self, timeline: Timeline) -> "Rotations":
        """The same links in a timeline of the same plan, whose other facts may differ."""
        assert timeline.plan is self.timeline.plan
        rotations = copy(self)
        rotations.timeline = timeline
        vars(rotations).pop("_flown_order", None)
        return rotations

    def previous(self, rows: Ints, now: Floats) -> Ints:
        """The aircraft's leg before each of `rows`, wherever it goes. The log may lack a leg in between."""
        return self._neighbour(rows, now, _EARLIER)

    def following(self, rows: Ints, now: Floats) -> Ints:
        """The aircraft's leg after each of `rows`."""
        return self._neighbour(rows, now, _LATER)

    def connects(self, earlier: Ints, later: Ints) -> Bools:
        """Whether each earlier leg arrives where the later one leaves."""
        arrives_at = self.timeline.codes("destination")[earlier]
        return np.asarray((arrives_at >= 0) & (arrives_at == self.timeline.codes("origin")[later]))

    def flyable(self, earlier: Ints, later: Ints) -> Bools:
        """Whether the legs connect, and the schedule lets one aircraft fly them in this order."""
        return self.connects(earlier, later) & ~(self.timeline.sibt[earlier] > self.timeline.sobt[later])

    def flown_before(self, rows: Ints, now: Floats) -> Ints:
        """The leg that the aircraft really flies before each departure, and that so tells where it will be.

        That is the previous one, unless the aircraft has left on another since, or cannot fly it and is already here.
        """
        timeline = self.timeline
        before = self.previous(rows, now)
        is_due = timeline.scheduled[rows] - EARLIEST_OFF_BLOCK_MIN < now
        is_in_doubt = is_due | ~self.connects(before, rows)
        if self._flown_order:
            is_in_doubt &= self._flown_order.may_be_broken(before, rows, now)
        maybe_overtaken = np.flatnonzero(is_in_doubt)
        maybe_overtaken = maybe_overtaken[timeline.gone(before[maybe_overtaken], now[maybe_overtaken])]
        before[maybe_overtaken] = self._left_last(before[maybe_overtaken], rows[maybe_overtaken], now[maybe_overtaken])

        if self._has_cancellations:
            earlier = self.previous(before, now)
            # The leg before cannot be flown, and the one before that has brought the aircraft to this airport.
            already_here = np.flatnonzero(self.connects(earlier, rows) & ~self.connects(earlier, before))
            already_here = already_here[
                self.stranded(before[already_here], now[already_here])
                & ~timeline.gone(before[already_here], now[already_here])
            ]
            before[already_here] = earlier[already_here]
        return before

    def inbound(self, rows: Ints, now: Floats) -> Ints:
        """The leg that brings the aircraft to each departure's airport."""
        before = self.flown_before(rows, now)
        return np.where(self.connects(before, rows), before, -1)

    def swaps_are_reported(self, now: Floats) -> Bools:
        """Whether a leg of the last day was known to have changed its aircraft. Others may then change theirs too."""
        return np.asarray(self._swapped_at[np.searchsorted(self._swapped_at, now, "right") - 1] > now - DAY_MIN)

    def minimum_turn(self, inbound: Ints, rows: Ints, now: Floats, turns: MinimumTurns) -> Floats:
        """The least minutes from the in-block of each `inbound` to the off-block of its departure in `rows`."""
        timeline = self.timeline
        return turns.needed_min(
            own_min=timeline.at("minimum_turn", rows, now),
            seats=timeline.seats(rows, now),
            scheduled_min=timeline.sobt[rows] - timeline.sibt[inbound],
        )

    def stranded(self, rows: Ints, now: Floats) -> Bools:
        """Whether each departure's aircraft is elsewhere, because the leg that was to bring it is cancelled."""
        planned = self._neighbour(rows, now, _EARLIER, with_cancelled=True)
        stranded = self.connects(planned, rows) & self.timeline.fact("cancelled").is_set(planned, now)
        # If the whole round trip is cancelled, the aircraft has never left.
        stranded[stranded] = ~self.connects(self.previous(rows[stranded], now[stranded]), rows[stranded])
        return np.asarray(stranded)

    def flown_on(self, rows: Ints, now: Floats) -> Bools:
        """Whether each leg's aircraft was known to have started on a later leg, which proves this one complete."""
        proved = np.zeros(len(rows), bool)
        cases = np.flatnonzero(self.timeline.scheduled[rows] < now)
        legs = rows[cases]
        for _ in range(PROVING_LEGS):
            following = self.following(legs, now[cases])
            linked = self.flyable(legs, following) | self._far_apart(legs, following)
            moved = linked & self.timeline.gone(following, now[cases])
            proved[cases[moved]] = True
            undecided = linked & ~moved & (self.timeline.scheduled[following] < now[cases])
            cases, legs = cases[undecided], following[undecided]
        return proved

    def in_blocks(self) -> tuple[Ints, Floats]:
        """Each departure whose inbound of the time came in block, and the minute when that first became known."""
        known = self.timeline.fact("aibt").first.known  # It is infinity for a leg that never came in.
        arrivals = np.flatnonzero(np.isfinite(known))
        now = known[arrivals]
        departures = self.following(arrivals, now)
        linked = self.inbound(departures, now) == arrivals
        # After a swap, a departure may have had more than one inbound.
        first_known = np.full(len(known), np.inf)
        np.minimum.at(first_known, departures[linked], now[linked])
        rows = np.flatnonzero(np.isfinite(first_known))
        return rows, first_known[rows]

    def turns(self) -> tuple[Ints, Ints]:
        """Each departure that left, and its inbound as known then.

        The inbound is −1 where the departure left before that leg was in block, which proves the link wrong.
        """
        # When each off-block was first reported, or infinity if never, and the time that was reported.
        known, left = self.timeline.fact("aobt").first
        rows = np.flatnonzero(np.isfinite(known))
        inbound = self.inbound(rows, known[rows])
        return rows, np.where(self.timeline.at("aibt", inbound, known[rows]) <= left[rows], inbound, -1)

    @cached_property
    def _flown_order(self) -> FlownOrder | None:
        """None unless this is a plain log, in which neither the lines nor the times of leaving ever change."""
        is_revised = any(len(self.timeline.fact(name).revisions.rows) for name in ("aobt", "atot"))
        if self._has_moves or self._has_pairs or is_revised:
            return None
        return FlownOrder(self.timeline, self._leg[:-1], self._aircraft[:-1])

    @property
    def _has_cancellations(self) -> bool:
        return bool(np.isfinite(self.timeline.fact("cancelled").first.known).any())

    def _left_last(self, previous: Ints, rows: Ints, now: Floats) -> Ints:
        """Of the aircraft's legs around each of `rows`, the one that was known to have left its stand last."""
        last, left = previous, self.timeline.left_stand(previous, now)
        for legs, step in ((previous, _EARLIER), (rows, _LATER)):
            for _ in range(OVERTAKING_LEGS):
                legs = self._neighbour(legs, now, step)
                other_left = self.timeline.left_stand(legs, now)
                is_later = other_left > left
                last, left = np.where(is_later, legs, last), np.where(is_later, other_left, left)
        return last

    def _far_apart(self, earlier: Ints, later: Ints) -> Bools:
        """Whether there is time for a leg that the log lacks between two others, as in a log of departures only."""
        timeline = self.timeline
        block_min = np.nan_to_num(timeline.sibt[earlier] - timeline.sobt[earlier])
        return np.asarray(timeline.sobt[later] - timeline.sobt[earlier] >= 2 * block_min + ROUND_TRIP_MIN)

    def _neighbour(self, rows: Ints, now: Floats, step: int, *, with_cancelled: bool = False) -> Ints:
        """The nearest leg that the same aircraft held at `now`, going one `step` at a time along its line."""
        timeline = self.timeline

        def passed_over(legs: Ints, then: Floats) -> Bools:
            return then < timeline.posted_at[legs] if with_cancelled else timeline.dropped(legs, then)

        if self._has_moves:
            found = self._walk(rows, now, step, passed_over)
        else:
            # The lines never change, so the next leg is the answer wherever it is not passed over.
            found = self._adjacent[step][rows]
            if len(further := np.flatnonzero(passed_over(found, now))):
                found[further] = self._walk(rows[further], now[further], step, passed_over)
        if not self._has_pairs:
            return found

        # The log's own pairing holds from when it was posted until the two legs are known to be on different aircraft.
        paired = np.flatnonzero(self._paired[step][rows] >= 0)
        other, then = self._paired[step][rows[paired]], now[paired]
        departure = rows[paired] if step == _EARLIER else other
        their_aircraft = timeline.at("registration", other, then)
        aircraft = self._aircraft[self._place(rows[paired], then)]
        parted = (aircraft >= 0) & (their_aircraft >= 0) & (their_aircraft != aircraft)
        held = (self._paired_at[departure] <= then) & ~parted & ~passed_over(other, then)
        found[paired[held]] = other[held]
        return found

    def _adjacent_legs(self) -> dict[int, Ints]:
        """For each step and row, the next leg along the planned line, even if that is cancelled or not posted yet."""
        due = self.timeline.scheduled[self._leg]
        links = np.flatnonzero(_are_linked(self._aircraft[:-1], due[:-1], self._aircraft[1:], due[1:]))
        earlier, later = self._leg[links], self._leg[links + 1]
        adjacent = {step: np.full(len(self.timeline) + 1, -1) for step in (_EARLIER, _LATER)}
        adjacent[_EARLIER][later] = earlier
        adjacent[_LATER][earlier] = later
        return adjacent

    def _walk(self, rows: Ints, now: Floats, step: int, passed_over: Callable[[Ints, Floats], Bools]) -> Ints:
        """The first leg along each row's line that the aircraft held at `now`, and that is not `passed_over`."""
        timeline = self.timeline
        found = np.full(len(rows), -1)
        place = self._place(rows, now)
        # These arrays have an entry for each search that still goes on, and after one step those are few.
        searching, own_aircraft = np.arange(len(rows)), self._aircraft[place]
        scheduled, then = timeline.scheduled[rows], now
        for _ in range(MOST_SKIPPED):
            place += step
            legs = self._leg[place]
            is_on_line = _are_linked(own_aircraft, scheduled, self._aircraft[place], timeline.scheduled[legs])
            held = is_on_line & ~passed_over(legs, then)
            if self._has_moves:
                held &= (self._since[place] <= then) & (then < self._until[place])
            found[searching] = np.where(held, legs, -1)
            further = np.flatnonzero(is_on_line & ~held)
            if not len(further):
                break
            searching, own_aircraft, place = searching[further], own_aircraft[further], place[further]
            scheduled, then = scheduled[further], then[further]
        return found

    def _place(self, rows: Ints, now: Floats) -> Ints:
        """Where the assignment that each leg had at `now` lies in the sorted ones."""
        return self._assignment.at(rows, now).astype(np.int64)


def _are_linked(aircraft: Ints, scheduled: Floats, other_aircraft: Ints, other_scheduled: Floats) -> Bools:
    """Whether two legs are of one known aircraft, and near enough in time to bear on each other."""
    is_near = np.abs(other_scheduled - scheduled) < LONGEST_GAP_MIN
    return np.asarray((other_aircraft == aircraft) & (aircraft >= 0) & is_near)


def _with_reorderings(registration: FieldHistory, reordered: Revisions) -> Revisions:
    """The swaps, and at each reordering the aircraft that its leg then has."""
    both = (registration.revisions, reordered)
    moves = np.unique(np.concatenate([np.column_stack([each.rows, each.known]) for each in both]), axis=0)
    rows, known = moves[:, 0].astype(np.int64), moves[:, 1]
    return Revisions(rows, known, registration.at(rows, known))
