"""Searching for plans that really differ. Each aim is the same problem with other costs or tighter limits."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from offblock.planning.recovery.checker import check
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.day.schedule import MADE_UP_IN_A_TURN_MIN
from offblock.planning.recovery.plan import Departure, Plan
from offblock.planning.recovery.problem import Closure, Problem
from offblock.planning.recovery.results.option import Aim, Option
from offblock.planning.recovery.results.reasons import TURN_MARGIN_MIN
from offblock.planning.recovery.search.solving import solve

MOST_PLANS = 3
FIRST_SEARCH_SHARE = 0.55
"""Of the time. The other aims start from its plan."""

LIMIT_MARGIN_MIN = 30
"""The plan with margins stays this far from curfews and the ends of duties, unless the schedule itself is closer."""

CHANGE_PENALTY = 10
CANCELLATION_PENALTY = 100
"""Where they are to be avoided, swaps and ferries, or cancellations, cost this many times as much."""

LEAST_DIFFERENCE = 0.25
"""Two plans are the same in substance unless they differ on this share of the flights that either one changes."""

SAME_TIME_MIN = 15


def search_aims(
    day: Day, problem: Problem, waiting: Plan, *, seconds: float, seed: int, threads: int
) -> dict[Aim, Plan]:
    """`waiting` is doing nothing."""
    deadline = time.monotonic() + seconds
    # By itself, the search starts from the order in which the flights were first due.
    start = waiting if any(line.is_reordered for line in day.lines.values()) else None
    cheapest = solve(problem, seconds=FIRST_SEARCH_SHARE * seconds, seed=seed, start=start, threads=threads)
    variants = {Aim.MARGINS: _with_margins(day, problem)}
    pairs = list(zip(problem.flights, cheapest.departures, strict=True))
    if cheapest.ferries or any(departure and departure.aircraft != flight.aircraft for flight, departure in pairs):
        variants[Aim.FEW_CHANGES] = _with_few_changes(problem)
    if any(flight.may_fly and departure is None for flight, departure in pairs):
        variants[Aim.NO_CANCELLATIONS] = _with_no_cancellations(problem)

    side_by_side = len(variants) if threads > 1 else 1
    seconds_each = max(deadline - time.monotonic(), 0) * side_by_side / len(variants)
    starts = dict.fromkeys(variants, cheapest)
    if few_changes := variants.get(Aim.FEW_CHANGES):
        # A short search cannot undo dozens of swaps.
        starts[Aim.FEW_CHANGES] = min(cheapest, waiting, key=lambda plan: check(few_changes, plan).cost)

    def search(aim: Aim) -> Plan:
        return solve(variants[aim], seconds=seconds_each, seed=seed, start=starts[aim], threads=1)

    with ThreadPoolExecutor(side_by_side) as pool:
        plans = {Aim.LEAST_COST: cheapest} | dict(zip(variants, pool.map(search, variants), strict=True))
    return plans | {Aim.MARGINS: without_tiny_margins(problem, plans[Aim.MARGINS])}


def without_tiny_margins(problem: Problem, plan: Plan) -> Plan:
    """Nobody retimes a flight by a few minutes for a margin alone, so it leaves on time if the rules allow that."""
    on_time = {
        place: Departure(departure.aircraft, flight.earliest)
        for place, (flight, departure) in enumerate(zip(problem.flights, plan.departures, strict=True))
        if departure and 0 < departure.offblock - flight.earliest <= MADE_UP_IN_A_TURN_MIN
    }
    before = check(problem, plan) if on_time else None
    while before and on_time:
        tidied = replace(plan, departures=[on_time.get(place, each) for place, each in enumerate(plan.departures)])
        after = check(problem, tidied)
        must_wait = {place for breach in after.broken for place in breach.flights if place in on_time}
        if not must_wait:
            return tidied if len(after.broken) <= len(before.broken) and after.cost <= before.cost else plan
        on_time = {place: departure for place, departure in on_time.items() if place not in must_wait}
    return plan


def best_and_different(options: Sequence[Option]) -> list[Option]:
    """In order of merit: by the rules that they break, and then by expected cost. Doing nothing is always kept."""
    ranked = sorted(options, key=lambda each: (each.merit, each.aim is not Aim.NOTHING))
    nothing = next(option for option in options if option.aim is Aim.NOTHING)
    chosen: list[Option] = []
    for option in ranked:
        plans = [each for each in chosen if each is not nothing]
        is_new = len(plans) < MOST_PLANS and all(_difference(option, each) >= LEAST_DIFFERENCE for each in chosen)
        if option is nothing or (is_new and (not chosen or len(option.broken) <= len(chosen[0].broken))):
            chosen.append(option)
    return chosen


def _difference(first: Option, second: Option) -> float:
    """The share of the changed flights and the ferries on which two plans differ."""
    ferries, other_ferries = ({ferry[:3] for ferry in each.plan.ferries} for each in (first, second))
    changed, different = len(ferries | other_ferries), len(ferries ^ other_ferries)
    for flight, one, other in zip(
        first.day.problem.flights, first.plan.departures, second.plan.departures, strict=True
    ):
        if flight.may_fly and not one == other == (flight.aircraft, flight.earliest):
            changed += 1
            if one and other:
                different += one.aircraft != other.aircraft or abs(one.offblock - other.offblock) >= SAME_TIME_MIN
            else:
                different += one != other
    return different / max(changed, 1)


def _with_few_changes(problem: Problem) -> Problem:
    flights = [replace(flight, swap_cost=CHANGE_PENALTY * flight.swap_cost) for flight in problem.flights]
    routes = {ends: route._replace(cost=CHANGE_PENALTY * route.cost) for ends, route in problem.ferry_routes.items()}
    return replace(problem, flights=flights, ferry_routes=routes)


def _with_no_cancellations(problem: Problem) -> Problem:
    flights = [replace(flight, cancel_cost=CANCELLATION_PENALTY * flight.cancel_cost) for flight in problem.flights]
    return replace(problem, flights=flights)


def _with_margins(day: Day, problem: Problem) -> Problem:
    """No margin is asked for that the schedule does not have, so flights that nothing disturbs stay as they are."""
    flights = list(problem.flights)
    for line in day.lines.values():
        in_blocks = [line.in_block, *(leg.in_block for leg in line.legs)]
        for leg, in_block in zip(line.legs, in_blocks, strict=False):
            turn_min = max(leg.turn_min, min(leg.turn_min + TURN_MARGIN_MIN, leg.sobt - in_block))
            flights[day.places[leg.row]] = replace(flights[day.places[leg.row]], turn_min=turn_min)

    closures = []
    for airport, start, end in problem.closures:
        times = [flight.earliest for flight in flights if flight.origin == airport]
        times += [flight.earliest + flight.block_min for flight in flights if flight.destination == airport]
        closures.append(
            Closure(airport, max([start - LIMIT_MARGIN_MIN, *(each + 1 for each in times if each < start)]), end)
        )

    duties = []
    for duty in problem.duties:
        due_in = max(flights[place].earliest + flights[place].block_min for place in duty.flights)
        duties.append(replace(duty, latest_end=min(duty.latest_end, max(duty.latest_end - LIMIT_MARGIN_MIN, due_in))))
    return replace(problem, flights=flights, closures=closures, duties=duties)
