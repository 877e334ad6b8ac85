"""What `fly` takes and gives: which aircraft flies which legs, and how each leg went."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from offblock.core.arrays import Bools, Floats, Ints
from offblock.outlook.limits import NEVER, Downtime, Limits
from offblock.outlook.scenarios import Minutes


@dataclass(frozen=True)
class Routing:
    """Which aircraft flies which legs. The arrays of times have a row for each leg and a column for each scenario."""

    inbound: Ints
    """The row of the leg that each waits for, or −1. No two wait for the same one."""
    aircraft: Sequence[str | None]
    origin: Sequence[str | None]
    destination: Sequence[str | None]
    own: Minutes
    turn: Minutes
    block: Minutes
    cancelled: Bools
    """By chance, in each scenario. Such a leg takes no place in an hour, but the next one waits as it would have."""
    has_left: Bools
    """For each leg, whether it left at its own time already. No limit holds it, but it counts in the rates."""
    is_dropped: Bools | None = None
    """For each leg, whether it is cancelled and its aircraft stays where it is."""
    rank: Ints | None = None
    """Of legs that are ready in the same minute, the lowest is served first. By default, the first row."""
    retimed_sibt: Floats | None = None
    """A leg that has been given a new SIBT takes no place in an earlier hour, which may be another's. Otherwise NaN."""


class Limit(IntEnum):
    """What can hold a leg."""

    NONE = 0
    OUTAGE = 1
    MAINTENANCE = 2
    ORIGIN_CLOSED = 3
    DESTINATION_CLOSED = 4
    DEPARTURE_RATE = 5
    ARRIVAL_RATE = 6


@dataclass(frozen=True)
class Flown:
    """Each array has a row for each leg and a column for each scenario."""

    offblock: Minutes
    """For a leg that is `dropped`, the time at which it is given up."""
    ready: Minutes
    """When it would have left, had no limit held it."""
    cancelled: Bools
    """By chance, or because it is `dropped`."""
    dropped: Bools
    """Whether it was dropped in the routing, would wait too long, or has no aircraft after either of those."""
    met_closure: Bools
    met_downtime: Bools
    met_full_hour: Bools
    """These three say which limits held it."""
    first_limit: NDArray[np.int8]
    """The `Limit` that it met first. It may have met others only because of that wait."""

    @classmethod
    def freely(cls, routing: Routing, offblock: Minutes) -> "Flown":
        """Legs that met no limit."""
        never = np.broadcast_to(False, offblock.shape)
        return cls(offblock, offblock, routing.cancelled, never, never, never, never, never.view(np.int8))


def missed_maintenances(routing: Routing, flown: Flown, limits: Limits) -> dict[tuple[str, Downtime], Bools]:
    """For each maintenance of an aircraft in the routing, the scenarios in which it is not there at the start."""
    missed = {}
    aircraft = np.array(routing.aircraft, object)
    for registration, downtimes in limits.downtimes.items():
        for downtime in downtimes:
            if downtime.airport and len(rows := np.flatnonzero(aircraft == registration)):
                missed[registration, downtime] = _is_elsewhere(routing, flown, rows, downtime)
    return missed


def _is_elsewhere(routing: Routing, flown: Flown, rows: Ints, maintenance: Downtime) -> Bools:
    """For each scenario, whether the aircraft that flies `rows` is away when its maintenance starts."""
    offblock = flown.offblock[rows].astype(np.int64)
    leaves_before = ~flown.dropped[rows] & (offblock < maintenance.end)
    last = np.where(leaves_before, offblock, -NEVER).argmax(axis=0)
    inblock = np.take_along_axis(offblock + routing.block[rows], last[None], axis=0)[0]
    ends_there = np.array([routing.destination[row] == maintenance.airport for row in rows])
    starts_there = np.array([routing.origin[row] == maintenance.airport for row in rows])
    has_come = ends_there[last] & (inblock <= max(maintenance.start, 0))
    never_left = starts_there[flown.ready[rows].argmin(axis=0)]
    return np.asarray(~np.where(leaves_before.any(axis=0), has_come, never_left))
