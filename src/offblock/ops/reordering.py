"""Retimings that change the order in which an aircraft flies its legs.

A feed often retimes only the first of several late legs, and that changes no order. So the new times count only where
the legs join up at least as well in their order as in the first one.
"""

from collections import defaultdict

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.ops.field_history import Revisions
from offblock.ops.timeline import Timeline

SHORTEST_RETIMING_MIN = 90
"""A shorter one leaves no time to fly a round trip first."""

NEAR_MIN = 48 * 60
"""A line is followed this far before and after the instant."""


def reorderings(timeline: Timeline) -> Revisions:
    """The times by which legs take their places in their lines, where those have come to differ from the schedule."""
    retimings = timeline.fact("sobt").revisions
    is_long = np.abs(retimings.values - timeline.sobt[retimings.rows]) >= SHORTEST_RETIMING_MIN
    if not is_long.any():
        return Revisions()
    put_off_at = np.full(len(timeline), np.inf)
    np.minimum.at(put_off_at, retimings.rows[is_long], retimings.known[is_long])

    legs_of = _legs_of_aircraft(timeline, np.flatnonzero(np.isfinite(put_off_at)))
    due = timeline.scheduled.copy()
    moves: dict[tuple[int, float], float] = {}
    for known, aircraft in _changes_of_lines(timeline, list(legs_of)):
        legs = legs_of[aircraft]
        legs = legs[np.abs(timeline.scheduled[legs] - known) < NEAR_MIN]
        if not (put_off_at[legs] <= known).any():
            continue
        then = np.full(len(legs), known)
        is_held = (timeline.at("registration", legs, then) == aircraft) & ~timeline.dropped(legs, then)
        legs, is_gone = legs[is_held], timeline.gone(legs, then)[is_held]
        if (put_off_at[legs[~is_gone]] <= known).any():
            times = _times_in_line(timeline, legs, is_gone, due[legs], known)
            moves |= {(row, known): time for row, time in zip(legs, times, strict=True) if time != due[row]}
            due[legs] = times
    rows, known_at = np.array(sorted(moves)).reshape(-1, 2).T
    return Revisions(rows.astype(np.int64), known_at, np.array([moves[move] for move in sorted(moves)], float))


def _legs_of_aircraft(timeline: Timeline, put_off: Ints) -> dict[float, Ints]:
    """For each aircraft that ever holds one of the legs `put_off`, all that it ever holds, in scheduled order."""
    registration = timeline.fact("registration")
    rows = np.concatenate([np.arange(len(timeline)), registration.revisions.rows])
    aircraft = np.concatenate([registration.values[:-1], registration.revisions.values])
    is_wanted = np.isin(aircraft, aircraft[np.isin(rows, put_off)])
    legs = defaultdict(list)
    for code, row in zip(aircraft[is_wanted].tolist(), rows[is_wanted].tolist(), strict=True):
        legs[code].append(row)
    return {code: np.unique(own) for code, own in legs.items()}


def _changes_of_lines(timeline: Timeline, aircraft: list[float]) -> list[tuple[float, float]]:
    """Each instant at which a leg of one of these aircraft was retimed, or came to it, with that aircraft."""
    changes = [timeline.fact(name).revisions for name in ("sobt", "registration")]
    rows = np.concatenate([each.rows for each in changes])
    known = np.concatenate([each.known for each in changes])
    holder = timeline.at("registration", rows, known)
    is_wanted = np.isin(holder, aircraft)
    return sorted(set(zip(known[is_wanted].tolist(), holder[is_wanted].tolist(), strict=True)))


def _times_in_line(timeline: Timeline, legs: Ints, is_gone: Bools, due: Floats, known: float) -> Floats:
    """For one aircraft's legs: their new times, or else their first ones. Those gone stay as they are `due`."""
    scheduled = np.where(is_gone, due, timeline.scheduled[legs])
    retimed = np.where(is_gone, due, first_known(timeline.at("sobt", legs, np.full(len(legs), known)), scheduled))
    as_scheduled, as_retimed = (legs[np.argsort(times, kind="stable")] for times in (scheduled, retimed))
    origins, destinations = timeline.codes("origin"), timeline.codes("destination")

    def break_count(line: Ints) -> int:
        whereabouts = np.append(origins[as_scheduled[0]], destinations[line[:-1]])
        return int((whereabouts != origins[line]).sum())

    is_reordered = (as_retimed != as_scheduled).any() and break_count(as_retimed) <= break_count(as_scheduled)
    return retimed if is_reordered else scheduled
