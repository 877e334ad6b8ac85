"""The problem's aircraft: which of them can stand in for each other, how far they fly, and when they are out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from offblock.ops.standards import MinimumTurns, aircraft_class
from offblock.outlook.limits import Limits
from offblock.planning.recovery.day.lines import Line
from offblock.planning.recovery.day.recent_log import RecentLog
from offblock.planning.recovery.day.schedule import KnownLeg
from offblock.planning.recovery.problem import Aircraft, Downtime, WantedAircraft
from offblock.planning.recovery.tables.decisions import NOTICE_MIN, Action

UNKNOWN_SEATS = 150

RANGE_MARGIN = 1.15
SHORTEST_RANGE_MIN = 180
"""An aircraft may fly a little longer than any of its type does in the log, and any may fly this long."""

FEWEST_LEGS_FOR_OWN_RANGE = 10
"""An aircraft of unknown type with this many legs in the log has the range that its own legs show."""

AFTER_OUTAGE_MIN = 30
"""An outage still explains the announced time of a flight that is to leave this long after its end."""


def fleet_of(
    lines: Sequence[Line],
    families: Sequence[str],
    limits: Limits,
    turns: MinimumTurns,
    recent: RecentLog,
    loads: Mapping[int, int],
    decided_at: int,
) -> list[Aircraft]:
    """An aircraft for each line. `loads` has the passengers who are known to be booked on each row of the legs."""
    models = [line.airframe.kind.model if line.airframe.kind else "" for line in lines]
    kinds = list(zip(families, models, strict=True))
    longest_of_kind: Counter[tuple[str, str]] = Counter()
    seats_of_kind: Counter[tuple[str, str]] = Counter()
    for line, kind in zip(lines, kinds, strict=True):
        longest_of_kind[kind] = max(longest_of_kind[kind], _longest_min(line, recent))
        usual_seats = (line.airframe.kind and line.airframe.kind.usual_seats) or UNKNOWN_SEATS
        seats_of_kind[kind] = max(seats_of_kind[kind], usual_seats, *(loads.get(leg.row, 0) for leg in line.legs))

    fleet = []
    for line, (family, model) in zip(lines, kinds, strict=True):
        has_own_range = not model and recent.leg_count(line.airframe.registration) >= FEWEST_LEGS_FOR_OWN_RANGE
        longest_min = _longest_min(line, recent) if has_own_range else longest_of_kind[family, model]
        turn_min = math.ceil(turns.minutes(np.array([line.airframe.seats or math.nan]))[0])
        aircraft = Aircraft(
            name=line.name,
            family=family,
            model=model,
            seats=(0, 0, line.airframe.seats or seats_of_kind[family, model]),
            airport=line.airport,
            in_block=line.in_block,
            turn_min=turn_min,
            through_turn_min=turn_min,
            range_min=max(round(RANGE_MARGIN * longest_min), SHORTEST_RANGE_MIN),
            downtimes=_downtimes(line, limits),
            may_ferry=not line.stands_alone,
            ferry_from=decided_at + NOTICE_MIN[Action.FERRY],
        )
        fleet.append(aircraft)
    return fleet


def wanted_at_the_end(lines: Sequence[Line], fleet: Sequence[Aircraft]) -> list[WantedAircraft]:
    """Each aircraft is wanted for its next departure, or else where its line ends.

    After swaps, a departure beyond the plan may still name an aircraft that now ends elsewhere. If one of its family
    ends at that airport with no departure of its own, it is that one which is wanted there, and not both.
    """
    pairs = [(line, aircraft) for line, aircraft in zip(lines, fleet, strict=True) if not line.stands_alone]
    lacking = Counter((line.next_leg.origin, aircraft.family) for line, aircraft in pairs if line.next_leg)
    lacking.subtract((line.ends_at, aircraft.family) for line, aircraft in pairs if line.next_leg)
    wanted = []
    for line, aircraft in pairs:
        if line.next_leg is None and lacking[line.ends_at, aircraft.family] > 0:
            lacking[line.ends_at, aircraft.family] -= 1
        else:
            airport = line.next_leg.origin if line.next_leg else line.ends_at
            wanted.append(WantedAircraft(airport, aircraft.family, aircraft.model, aircraft.seats))
    return wanted


def waits_for_outage(leg: KnownLeg, limits: Limits) -> bool:
    """Whether a given outage explains the leg's announced time, which then does not bind another aircraft."""
    announced = leg.announced or leg.sobt
    return any(
        start <= announced <= end + AFTER_OUTAGE_MIN and leg.sobt < end
        for start, end, _ in limits.downtimes.get(leg.registration or "", ())
    )


def held_until(line: Line, limits: Limits) -> int | None:
    """The announced time of the line's first flight, if the aircraft is the likely cause and no outage says so."""
    if not line.legs or waits_for_outage(first := line.legs[0], limits):
        return None
    return first.announced if first.waits_for_aircraft else None


def _downtimes(line: Line, limits: Limits) -> list[Downtime]:
    """An aircraft that may be at fault takes no flight until its own is announced to leave."""
    given = limits.downtimes.get(line.airframe.registration or "", ())
    downtimes = [
        Downtime(start, end, None if line.stands_alone else base, may_be_airborne=base is None)
        for start, end, base in given
    ]
    if (until := held_until(line, limits)) is not None:
        downtimes.append(Downtime(0, until))
    return sorted(downtimes, key=lambda downtime: downtime.start)


def _longest_min(line: Line, recent: RecentLog) -> int:
    return max([recent.longest_min(line.airframe.registration), *(leg.block_min for leg in line.legs)])


def families_of(lines: Sequence[Line], pools: Mapping[str, str]) -> list[str]:
    """Where a carrier has no pools, nothing tells its aircraft of unknown type apart, and they count as one."""
    pooled = carriers_with_pools(lines, pools)
    return [_family(line, pools, is_pooled=not pooled.isdisjoint(line.airframe.carriers)) for line in lines]


def carriers_with_pools(lines: Sequence[Line], pools: Mapping[str, str]) -> set[str]:
    return {carrier for line in lines if line.airframe.registration in pools for carrier in line.airframe.carriers}


def _family(line: Line, pools: Mapping[str, str], *, is_pooled: bool) -> str:
    """No family has aircraft of two carriers. Those of unknown type are told apart by their pool and class of seats."""
    airframe = line.airframe
    carriers = "+".join(airframe.carriers)
    pool = pools.get(airframe.registration or "") if is_pooled else ""
    if line.stands_alone or (pool is None and not airframe.kind):
        return line.name
    if airframe.kind:
        return f"{carriers} {airframe.kind.family}".strip()
    seat_class = aircraft_class(np.array([airframe.seats], float))[0] if airframe.seats else ""
    return f"{carriers} ?{seat_class} {pool}".strip()
