"""What happens while nobody acts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from offblock.planning.recovery.day.lines import Line
from offblock.planning.recovery.plan import Plan
from offblock.planning.recovery.problem import Problem
from offblock.planning.recovery.search.solving import wait_it_out


def doing_nothing(problem: Problem, lines: Iterable[Line], places: Mapping[int, int]) -> Plan:
    """Each aircraft flies its own flights, in the order of its line, as early as the rules allow."""
    flights = list(problem.flights)
    # The search takes an aircraft's flights in the order in which they are due.
    for leg in (leg for line in lines if line.is_reordered for leg in line.legs):
        flights[places[leg.row]] = replace(flights[places[leg.row]], due=leg.due_in_line)
    return wait_it_out(replace(problem, flights=flights))


def with_imminent_flights_fixed(
    problem: Problem, lines: Iterable[Line], places: Mapping[int, int], decided_at: int
) -> Problem:
    """The flights that leave before a plan is decided do so on their own aircraft, and wait for nobody."""
    waiting = doing_nothing(replace(problem, bookings=()), lines, places)
    flights = [
        replace(flight, must_fly=True, only_aircraft=departure.aircraft, latest=departure.offblock)
        if departure and departure.offblock < decided_at
        else flight
        for flight, departure in zip(problem.flights, waiting.departures, strict=True)
    ]
    return replace(problem, flights=flights)
