"""Simulated annealing: a random move is kept if it saves money, and sometimes if it costs a little."""

from math import log

from offblock.planning.recovery.search.compiling import kernel
from offblock.planning.recovery.search.crews import breaks_duty
from offblock.planning.recovery.search.day import NONE, Day
from offblock.planning.recovery.search.flights import is_ferry, must_fly
from offblock.planning.recovery.search.groups import flight_of, loss
from offblock.planning.recovery.search.moves import change_relief, drop, hand_over, insert, send_elsewhere, shift, swap
from offblock.planning.recovery.search.rebooking import add_review, run_reviews, take_others_seats, troubled_booking
from offblock.planning.recovery.search.serving import serve
from offblock.planning.recovery.search.settling import settle
from offblock.planning.recovery.search.sizes import CABINS
from offblock.planning.recovery.search.trials import begin_trial, below, mostly, mostly_small, toss, undo_trial, uniform

# The chance of each kind of trial, where the kinds before it were not chosen.
MEND_FAULT = 0.5
FOR_A_BOOKING = 0.6
CHANGE_SEATS = 0.3
SERVE = 0.55
SEND_ELSEWHERE = 0.02
SHIFT = 0.25
DROP = 0.25
HAND_OVER = 0.15

# The chances that, in a trial, flights wait for passengers, and that they take others' slots.
WAIT = 0.25
PUSH = 0.2

LONGEST_PATIENCE_MIN = 400
LATEST_INSERTION_MIN = 600
MOST_PUSHES = 3
FERRY_WEIGHT = 3
"""A ferry is picked from its line this many times as often as a flight."""

SEAT_TEMPERATURE_SHARE = 0.02
"""A change of seats moves far less money than a change of flights."""

LOSS_POWER = 0.7
"""Bookings are picked by this power of their cost, so that the few dearest do not get all the trials."""


@kernel
def anneal(day: Day, trials: int, only_mends: bool) -> None:
    """With `only_mends`, every trial is about a broken rule, as long as there is one."""
    _find_trouble(day)
    for _ in range(trials):
        begin_trial(day)
        allowance = -day.temperature * log(uniform(day))
        mends_fault = day.faulty_count > 0 and (only_mends or uniform(day) < MEND_FAULT)
        booking = troubled_booking(day) if not mends_fault and uniform(day) < FOR_A_BOOKING else NONE
        if booking != NONE and uniform(day) < CHANGE_SEATS:
            allowance *= SEAT_TEMPERATURE_SHARE
            is_possible = take_others_seats(day, booking)
        else:
            if uniform(day) < WAIT:
                day.patience_min = mostly_small(day, LONGEST_PATIENCE_MIN)
            if uniform(day) < PUSH:
                day.pushes_left = 1 + below(day, MOST_PUSHES)
            sides = _move(day, day.faulty[below(day, day.faulty_count)]) if mends_fault else _any_move(day, booking)
            is_possible = sides > 0 and settle(day, sides, day.cost_before + allowance)
        if not (is_possible and run_reviews(day, day.cost_before + allowance)):
            undo_trial(day)


@kernel
def _any_move(day: Day, booking: int) -> int:
    if booking != NONE:
        add_review(day, booking, NONE)
        if uniform(day) < SERVE:
            return serve(day, booking)
    if uniform(day) < SEND_ELSEWHERE:
        return send_elsewhere(day)
    return _move(day, _flight_to_move(day, booking))


@kernel
def _move(day: Day, flight: int) -> int:
    changes_relief = not mostly(day) and change_relief(day, flight)
    if day.aircraft_of[flight] == NONE:
        wait_min = mostly_small(day, LATEST_INSERTION_MIN) if toss(day) else 0
        return 0 if is_ferry(day, flight) else insert(day, flight, day.earliest[flight] + wait_min)
    if uniform(day) < SHIFT or (changes_relief and toss(day)):
        return shift(day, flight)
    if uniform(day) < DROP:
        return drop(day, flight)
    if uniform(day) < HAND_OVER:
        return hand_over(day, flight)
    return swap(day, flight)


@kernel
def _flight_to_move(day: Day, booking: int) -> int:
    """One that the booking takes or has booked, or another of that aircraft. With no booking, any."""
    flight = below(day, day.first_ferry)
    if booking == NONE:
        return flight if mostly(day) else _flight_of_aircraft(day, below(day, day.aircraft_count), flight)
    group = day.first_group[booking]
    if group != NONE and toss(day):
        flight = flight_of(day, group, below(day, day.leg_count[group]))
    elif day.booked_leg_count[booking] > 0:
        flight = day.booked_place[booking, below(day, day.booked_leg_count[booking])] // CABINS
    if day.aircraft_of[flight] == NONE or mostly(day):
        return flight
    return _flight_of_aircraft(day, day.aircraft_of[flight], flight)


@kernel
def _flight_of_aircraft(day: Day, aircraft: int, otherwise: int) -> int:
    chosen, weight_so_far = otherwise, 0
    flight = day.first_flight[aircraft]
    while flight != NONE:
        weight = FERRY_WEIGHT if is_ferry(day, flight) else 1
        weight_so_far += weight
        if below(day, weight_so_far) < weight:
            chosen = flight
        flight = day.next_flight[flight]
    return chosen


@kernel
def _find_trouble(day: Day) -> None:
    for booking in range(day.booking_count):
        cost = loss(day, booking)
        day.loss_so_far[booking + 1] = day.loss_so_far[booking] + (cost**LOSS_POWER if cost > 0 else 0.0)
    day.faulty_count = 0
    for flight in range(day.first_ferry):
        is_wrongly_cancelled = day.aircraft_of[flight] == NONE and must_fly(day, flight)
        if is_wrongly_cancelled or breaks_duty(day, flight):
            day.faulty[day.faulty_count] = flight
            day.faulty_count += 1
