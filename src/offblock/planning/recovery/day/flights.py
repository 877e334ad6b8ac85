"""The problem's flights: when each may leave, which aircraft can fly it, and what a change to it costs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from offblock.ops.aircraft_types import aircraft_type
from offblock.outlook.limits import Limits
from offblock.planning.recovery.day.fleet import held_until, waits_for_outage
from offblock.planning.recovery.day.lines import Line
from offblock.planning.recovery.day.schedule import KnownLeg, State
from offblock.planning.recovery.problem import Aircraft, Flight
from offblock.planning.recovery.tables.costs import Costs
from offblock.planning.recovery.tables.decisions import NOTICE_MIN, Action

LATEST_AFTER_EARLIEST_MIN = 120
"""A flight that is already held beyond the longest delay may still leave within this time."""

PASSES_ON_WITHIN_MIN = 120
"""A line's last flight is charged for delaying the departure after the plan too, if that follows within this time."""


def flights_of(
    legs: Sequence[KnownLeg],
    lines: Sequence[Line],
    fleet: Sequence[Aircraft],
    limits: Limits,
    costs: Costs,
    start: int,
    decided_at: int,
) -> Iterator[Flight]:
    planned = {leg.row: (line, aircraft) for line, aircraft in zip(lines, fleet, strict=True) for leg in line.legs}
    for leg in legs:
        line, aircraft = planned.get(leg.row, (None, None))
        earliest = max(start, leg.sobt + int(limits.least_delay_min[leg.row]), leg.not_before or 0)
        waits_for_aircraft = line is not None and leg is line.legs[0] and held_until(line, limits) is not None
        if not (waits_for_aircraft or waits_for_outage(leg, limits)):
            earliest = max(earliest, leg.announced or 0, leg.forecast or 0)
        following = line.next_leg if line and leg is line.legs[-1] else None
        passes_on = following is not None and following.sobt - leg.in_block < PASSES_ON_WITHIN_MIN
        yield Flight(
            name=leg.name,
            origin=leg.origin,
            destination=leg.destination,
            due=leg.sobt,
            block_min=leg.block_min,
            aircraft=aircraft.name if aircraft else None,
            family=aircraft.family if aircraft else _likeliest_family(leg, lines, fleet),
            earliest=earliest,
            latest=max(
                leg.sobt + costs.longest_delay_min, earliest + LATEST_AFTER_EARLIEST_MIN * (earliest > leg.sobt)
            ),
            turn_min=None if aircraft and aircraft.turn_min == leg.turn_min else leg.turn_min,
            delay_cost_per_min=costs.delay_per_min * (2 if passes_on else 1),
            cancel_cost=0 if leg.state is State.CANCELLED else costs.cancellation,
            swap_cost=costs.swap,
            swap_from=decided_at + NOTICE_MIN[Action.SWAP],
            may_fly=leg.state is State.OPEN and not limits.cancelled[leg.row],
        )


def _likeliest_family(leg: KnownLeg, lines: Sequence[Line], fleet: Sequence[Aircraft]) -> str:
    """For a flight with no aircraft: the carrier's family of its type, or the usual one on its route."""
    wanted = aircraft_type(leg.aircraft_type).family if leg.aircraft_type else None
    visits: Counter[str] = Counter()
    for line, aircraft in zip(lines, fleet, strict=True):
        kind = line.airframe.kind
        if (
            leg.carrier in line.airframe.carriers
            and not line.stands_alone
            and (not kind or wanted in (None, kind.family))
        ):
            same_route = sum({each.origin, each.destination} == {leg.origin, leg.destination} for each in line.legs)
            visits[aircraft.family] += 1 + len(fleet) * same_route
    return visits.most_common(1)[0][0] if visits else f"{leg.carrier} {wanted or '?'}"
