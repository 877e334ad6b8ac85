"""Whether a plan that was made some minutes ago still keeps the rules, on the day as it is known now.

Every flight moves by a few minutes all the time. So the plan's actions may slip a little, and all other flights leave
as soon as they may. The checker then judges those times.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise

import polars as pl

from offblock.forecast.table import LATE_AFTER_MIN
from offblock.planning.recovery.checker import Breach, check
from offblock.planning.recovery.checker.flown import FlownPlan, Sector
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.day.deciding import decided_problem
from offblock.planning.recovery.plan import Departure, Ferry, Plan
from offblock.planning.recovery.problem import NEVER
from offblock.planning.recovery.tables.decisions import Action

LONGEST_SLIP_MIN = LATE_AFTER_MIN

RATE_SLACK = 2
"""Flights near the turn of an hour move from one hour to the next with each report, so a rate gives way by so many."""

Subject = tuple[str, ...]


def subject_of(breach: Breach) -> Subject:
    """The rule and whom it concerns, which stay the same while its times move."""
    return breach.rule, *(str(breach.parameters.get(name)) for name in ("flight", "aircraft", "crew"))


def new_breaches(day: Day, table: pl.DataFrame, already_broken: Collection[Subject]) -> list[Breach]:
    """The rules that a plan has come to break, on the aircraft that it acts on. Its passengers are not followed.

    `table` is the plan's, with `is_decided` for each row that is one of its actions.
    """
    plan, decided = _plan_on(day, table)
    problem = replace(decided_problem(day, (), plan), bookings=())
    flown = FlownPlan(problem, plan, day.clock)
    aircraft = {flown.sectors[place].aircraft.name for place in decided if place in flown.sectors}
    aircraft |= {str(problem.flights[place].aircraft) for place in decided if place < len(problem.flights)}
    places = decided | {place for place, sector in flown.sectors.items() if sector.aircraft.name in aircraft}

    def counts(breach: Breach) -> bool:
        if breach.rule in ("arrival_rate", "departure_rate"):
            excess = len(breach.flights) - int(str(breach.parameters["most"]))
            return excess > RATE_SLACK and not decided.isdisjoint(breach.flights)
        is_of_the_plan = not places.isdisjoint(breach.flights) or breach.parameters.get("aircraft") in aircraft
        return is_of_the_plan and subject_of(breach) not in already_broken

    return [
        breach for breach in check(problem, _slipped(day, flown, decided), clock=day.clock).broken if counts(breach)
    ]


def _plan_on(day: Day, table: pl.DataFrame) -> tuple[Plan, set[int]]:
    """The plan with the times that it was made with, and the places of its actions."""
    rows = {row["id"]: row for row in table.iter_rows(named=True)}
    ids = day.outlook.legs.table["id"].to_list()
    reserves = {reserve.name: place for place, reserve in enumerate(day.problem.reserves)}
    departures: list[Departure | None] = []
    decided, reliefs = set(), {}
    for place, (leg, flight) in enumerate(zip(day.legs, day.problem.flights, strict=True)):
        row = rows.get(ids[leg.row], {})
        aircraft = flight.aircraft if flight.may_fly else None
        if row.get("is_decided"):
            decided.add(place)
            aircraft = flight.aircraft if row["action"] in (Action.KEEP, Action.DELAY) else row["new_registration"]
        if row.get("reserve") in reserves:
            reliefs[place] = reserves[row["reserve"]]
        offblock = day.minute(row["new_sobt"]) if row.get("new_sobt") else flight.earliest
        departures.append(Departure(aircraft, offblock) if aircraft else None)
    ferries = [
        Ferry(row["new_registration"], row["origin"], row["destination"], day.minute(row["new_sobt"]))
        for row in table.filter(action=Action.FERRY).iter_rows(named=True)
    ]
    decided.update(range(len(departures), len(departures) + len(ferries)))
    return Plan(departures, ferries, (), reliefs), decided


def _slipped(day: Day, flown: FlownPlan, decided: Collection[int]) -> Plan:
    """An action that would have to slip too far keeps its time, so that the checker names what is in its way."""
    earlier: dict[int, list[tuple[Sector, int]]] = {place: [] for place in flown.sectors}
    for first, second, gap_min in _waits(day, flown):
        earlier[second.place].append((first, gap_min))
    crew_ready = {shift.sectors[0].place: shift.crew.ready for shift in flown.shifts if shift.sectors}

    offblocks = {place: sector.offblock for place, sector in flown.sectors.items()}
    for sector in sorted(flown.sectors.values(), key=lambda sector: sector.offblock):
        place, aircraft = sector.place, sector.aircraft
        soonest = max(
            sector.flight.earliest if sector.flight else flown.problem.start,
            sector.offblock if place in decided else flown.problem.start,
            aircraft.in_block + _turn_min(day, sector),
            crew_ready.get(place, 0),
            *(offblocks[first.place] + first.block_min + gap_min for first, gap_min in earlier[place]),
        )
        for downtime in aircraft.downtimes:
            is_outage_with_an_end = downtime.airport is None and downtime.end < NEVER
            if is_outage_with_an_end and downtime.bars(soonest, soonest + sector.block_min):
                soonest = downtime.end
        if place not in decided or soonest <= sector.offblock + LONGEST_SLIP_MIN:
            offblocks[place] = soonest

    plan, flight_count = flown.plan, len(flown.plan.departures)
    departures = [
        each and each._replace(offblock=offblocks.get(place, each.offblock))
        for place, each in enumerate(plan.departures)
    ]
    ferries = [
        each._replace(offblock=offblocks.get(place, each.offblock))
        for place, each in enumerate(plan.ferries, flight_count)
    ]
    return replace(plan, departures=departures, ferries=ferries)


def _waits(day: Day, flown: FlownPlan) -> Iterator[tuple[Sector, Sector, int]]:
    """Each pair of sectors of which the second waits for the first's aircraft or crew, with the minutes between."""
    for aircraft in flown.problem.aircraft:
        for first, second in pairwise(flown.line(aircraft)):
            yield first, second, _turn_min(day, second)
    for shift in flown.shifts:
        for first, second in pairwise(shift.sectors):
            if first.aircraft is not second.aircraft:
                yield first, second, shift.duty.connection_min


def _turn_min(day: Day, sector: Sector) -> int:
    return day.legs[sector.place].turn_min if sector.flight else sector.aircraft.turn_min
