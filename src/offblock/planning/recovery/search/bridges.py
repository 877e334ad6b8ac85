"""Bringing an aircraft to the airport of its next flight."""

from offblock.planning.recovery.search.airports import route_between
from offblock.planning.recovery.search.compiling import kernel
from offblock.planning.recovery.search.day import NONE, Day
from offblock.planning.recovery.search.flights import can_fly, must_fly, new_ferry
from offblock.planning.recovery.search.trials import below, mostly, mostly_small, uniform, wish_for

LONGEST_WAIT_MIN = 600
FERRY_DESPITE_FLIGHT = 0.1
"""The chance that a gap is bridged by a ferry although a cancelled flight could bridge it."""

# The chances of a stop on the way where a direct ferry could be flown: mostly, and before a flight that must fly.
STOP = 0.02
STOP_IN_NEED = 0.3

STOPS_TRIED = 20
NO_WAY_MIN = 10**7


@kernel
def bridge(day: Day, aircraft: int, origin: int, destination: int, in_block: int, onward: int) -> int:
    """A cancelled flight or a new ferry that takes the aircraft towards its `onward` flight, or NONE."""
    onward_leaves = day.last_ferry_in if onward == NONE else max(day.offblock[onward], day.earliest[onward])
    is_in_need = onward != NONE and must_fly(day, onward)
    chosen = NONE
    if uniform(day) > (STOP_IN_NEED if is_in_need else STOP):
        chosen = _leg(day, aircraft, origin, destination, in_block, onward_leaves)
    if chosen == NONE:
        stop = _stop_on_the_way(day, aircraft, origin, destination)
        if stop != NONE:
            leaves_stop = onward_leaves - day.turn_min[aircraft] - _leg_min(day, aircraft, stop, destination)
            chosen = _leg(day, aircraft, origin, stop, in_block, leaves_stop)
    if chosen != NONE:
        day.drafted_in[chosen] = day.trial
    return chosen


@kernel
def _leg(day: Day, aircraft: int, origin: int, destination: int, in_block: int, onward_leaves: int) -> int:
    chosen = _cancelled_flight(day, aircraft, origin, destination, in_block, onward_leaves)
    if _can_ferry(day, aircraft, origin, destination) and (chosen == NONE or uniform(day) < FERRY_DESPITE_FLIGHT):
        chosen = new_ferry(day, origin, destination)
        if chosen != NONE:
            just_in_time = onward_leaves - day.turn_min[aircraft] - day.block_min[chosen]
            spare_min = max(just_in_time - max(in_block, 0), 0)
            # More than the spare time means at once, which should be common too.
            wish_for(day, chosen, just_in_time - mostly_small(day, 4 * spare_min))
    return chosen


@kernel
def _cancelled_flight(day: Day, aircraft: int, origin: int, destination: int, in_block: int, onward_leaves: int) -> int:
    """Mostly the last one that would not hold up the onward flight for long."""
    in_by = onward_leaves + mostly_small(day, LONGEST_WAIT_MIN)
    chosen = NONE
    flight = day.first_on_route[route_between(day, origin, destination)]
    while flight != NONE and day.earliest[flight] + day.block_min[flight] <= in_by:
        is_free = flight < day.scheduled_count and day.aircraft_of[flight] == NONE
        is_still_open = day.drafted_in[flight] != day.trial and day.latest[flight] > in_block
        if is_free and is_still_open and can_fly(day, flight, aircraft) and (chosen == NONE or mostly(day)):
            chosen = flight
        flight = day.next_on_route[flight]
    return chosen


@kernel
def _can_ferry(day: Day, aircraft: int, origin: int, destination: int) -> bool:
    block_min = day.ferry_block_min[route_between(day, origin, destination)]
    return day.may_ferry[aircraft] > 0 and 0 < block_min <= day.range_min[aircraft]


@kernel
def _leg_min(day: Day, aircraft: int, origin: int, destination: int) -> int:
    route = route_between(day, origin, destination)
    if _can_ferry(day, aircraft, origin, destination):
        return day.ferry_block_min[route]
    is_in_range = day.is_neighbour[route] and day.shortest_min[route] <= day.range_min[aircraft]
    return day.shortest_min[route] if is_in_range else NO_WAY_MIN


@kernel
def _stop_on_the_way(day: Day, aircraft: int, origin: int, destination: int) -> int:
    """Of some random airports, the one with the shortest way round."""
    chosen, shortest_min = NONE, NO_WAY_MIN
    for _ in range(1 + below(day, STOPS_TRIED)):
        stop = below(day, day.airport_count)
        way_min = _leg_min(day, aircraft, origin, stop) + _leg_min(day, aircraft, stop, destination)
        if way_min < shortest_min and stop != origin and stop != destination:
            chosen, shortest_min = stop, way_min
    return chosen
