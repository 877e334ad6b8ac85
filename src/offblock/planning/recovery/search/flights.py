"""One flight on one aircraft: whether it can fly, when, and at what cost."""

from offblock.planning.recovery.search.airports import (
    ARRIVAL,
    DEPARTURE,
    list_on_route,
    route_between,
    route_of,
    slot_of,
    wait_min,
)
from offblock.planning.recovery.search.compiling import kernel
from offblock.planning.recovery.search.day import FAULT_COST, NONE, NOT_FLOWN, Day
from offblock.planning.recovery.search.sizes import MATCHES
from offblock.planning.recovery.search.trials import put, touch

IDLE_DELAY_COST_PER_MIN = 1e-5
"""So that no flight is later than it needs to be, even if its delay is free."""

START, END, RESUMES_WITH, MAY_BE_AIRBORNE = range(4)


@kernel
def is_ferry(day: Day, flight: int) -> bool:
    return flight >= day.first_ferry


@kernel
def is_visit(day: Day, flight: int) -> bool:
    return day.scheduled_count <= flight < day.first_ferry


@kernel
def must_fly(day: Day, flight: int) -> bool:
    """Whether cancelling the flight breaks a rule."""
    return day.cancel_cost[flight] > FAULT_COST / 2


@kernel
def arrival(day: Day, flight: int) -> int:
    return day.offblock[flight] + day.block_min[flight]


@kernel
def can_fly(day: Day, flight: int, aircraft: int) -> bool:
    if day.block_min[flight] > day.range_min[aircraft]:
        return False
    if is_ferry(day, flight):
        return day.may_ferry[aircraft] > 0
    for position in range(day.first_barred[flight], day.first_barred[flight + 1]):
        if day.barred[position] == aircraft:
            return False
    if day.only_aircraft[flight] != NONE and day.only_aircraft[flight] != aircraft:
        return False
    return day.family[aircraft] == day.needed_family[flight]


@kernel
def turn_before(day: Day, flight: int, aircraft: int) -> int:
    if day.own_turn_min[flight] != NONE:
        return day.own_turn_min[flight]
    return day.through_turn_min[aircraft] if day.is_through[flight] else day.turn_min[aircraft]


@kernel
def first_offblock(day: Day, flight: int, aircraft: int, not_before: int) -> int:
    """The first minute at which the aircraft's downtimes and both airports let the flight leave, or NOT_FLOWN."""
    minute = max(not_before, day.earliest[flight])
    if is_ferry(day, flight):
        minute = max(minute, day.ferry_from[aircraft])
    elif aircraft != day.planned_aircraft[flight]:
        minute = max(minute, day.swap_from[flight])
    while minute <= day.latest[flight]:
        wait = 0 if is_visit(day, flight) else _downtime_wait_min(day, flight, aircraft, minute)
        if wait == 0 and day.needs_slots[flight]:
            wait = wait_min(day, day.origin[flight], DEPARTURE, minute)
            wait = max(wait, wait_min(day, day.destination[flight], ARRIVAL, minute + day.block_min[flight]))
        if wait == 0:
            return minute
        minute += wait
    return NOT_FLOWN


@kernel
def _downtime_wait_min(day: Day, flight: int, aircraft: int, minute: int) -> int:
    for downtime in range(day.first_downtime[aircraft], day.first_downtime[aircraft + 1]):
        barred_min = 1 if day.downtime[downtime, MAY_BE_AIRBORNE] else day.block_min[flight]
        if minute + barred_min > day.downtime[downtime, START]:
            is_free_to_choose = not is_ferry(day, flight) and day.only_aircraft[flight] == NONE
            if is_free_to_choose and day.due[flight] < day.downtime[downtime, RESUMES_WITH]:
                return day.latest[flight] + 1 - minute
            if minute < day.downtime[downtime, END]:
                return day.downtime[downtime, END] - minute
    return 0


@kernel
def cost_of_flying(day: Day, flight: int) -> float:
    """What a flight costs as it now flies, over what it would cost cancelled."""
    aircraft = day.aircraft_of[flight]
    if is_ferry(day, flight):
        route = route_of(day, flight)
        return day.ferry_cost[route] + day.ferry_paid_hours[route] * day.hourly_cost[aircraft] + day.change_cost
    delay_min = max(day.offblock[flight] - day.due[flight], 0)
    cost = day.paid_hours[flight] * day.hourly_cost[aircraft] - day.cancel_cost[flight]
    cost += delay_min * (day.delay_rate[flight] + IDLE_DELAY_COST_PER_MIN)
    if aircraft != day.planned_aircraft[flight]:
        cost += day.swap_cost[flight]
    if day.earlier_aircraft[flight] == aircraft:
        cost -= day.change_cost
    elif day.earlier_aircraft[flight] == NONE:
        cost += day.change_cost
    return cost


@kernel
def assign(day: Day, flight: int, aircraft: int, offblock: int) -> None:
    touch(day, flight)
    put(day, day.aircraft_of, flight, aircraft)
    put(day, day.offblock, flight, offblock)
    day.cost += cost_of_flying(day, flight)
    _add_slots(day, flight, -1)


@kernel
def release(day: Day, flight: int) -> None:
    """Take a flight from its aircraft. Its time is left as it was, since it may soon be assigned again."""
    touch(day, flight)
    _add_slots(day, flight, 1)
    day.cost -= cost_of_flying(day, flight)
    put(day, day.aircraft_of, flight, NONE)


@kernel
def _add_slots(day: Day, flight: int, count: int) -> None:
    if day.needs_slots[flight]:
        for movement in range(2):
            slot = slot_of(day, flight, movement)
            put(day, day.slots_left, slot, day.slots_left[slot] + count)


@kernel
def new_ferry(day: Day, origin: int, destination: int) -> int:
    """A ferry that has no aircraft yet, or NONE if there can be none."""
    route = route_between(day, origin, destination)
    room = day.flight_count - day.first_ferry
    for _ in range(room if day.ferry_block_min[route] > 0 else 0):
        day.ferry_cursor = (day.ferry_cursor + 1) % room
        ferry = day.first_ferry + day.ferry_cursor
        if day.aircraft_of[ferry] == NONE and day.touched_in[ferry] != day.trial:
            touch(day, ferry)
            describe_ferry(day, ferry, origin, destination)
            list_on_route(day, ferry)
            return ferry
    return NONE


@kernel
def describe_ferry(day: Day, ferry: int, origin: int, destination: int) -> None:
    route = route_between(day, origin, destination)
    put(day, day.origin, ferry, origin)
    put(day, day.destination, ferry, destination)
    put(day, day.block_min, ferry, day.ferry_block_min[route])
    put(day, day.haul, ferry, day.ferry_haul[route])
    put(day, day.latest, ferry, day.last_ferry_in - day.ferry_block_min[route])


@kernel
def end_at(day: Day, aircraft: int, airport: int) -> None:
    if airport == day.end_airport[aircraft]:
        return
    for match in range(MATCHES):
        _add_missing(day, day.wanted_as[aircraft, match, day.end_airport[aircraft]], 1)
        _add_missing(day, day.wanted_as[aircraft, match, airport], -1)
    put(day, day.end_airport, aircraft, airport)


@kernel
def _add_missing(day: Day, wanted: int, count: int) -> None:
    missing = day.missing[wanted]
    day.cost += day.missing_cost[wanted] * (max(missing + count, 0) - max(missing, 0))
    put(day, day.missing, wanted, missing + count)
