"""A disrupted day: the `Problem`, with what is needed to tell of it in a controller's own terms."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.forecast.cases import Cases
from offblock.forecast.moments import period_for
from offblock.ops.instants import minute_of, time_of
from offblock.ops.local_time import local_time
from offblock.ops.record import Record
from offblock.ops.standards import MinimumTurns
from offblock.outlook.result import Outlook
from offblock.planning.recovery.day.cautions import cautions_of, cautions_on_unknown_types
from offblock.planning.recovery.day.duties import crews_of
from offblock.planning.recovery.day.fleet import UNKNOWN_SEATS, families_of, fleet_of, wanted_at_the_end
from offblock.planning.recovery.day.flight_names import FlightNames
from offblock.planning.recovery.day.flights import flights_of
from offblock.planning.recovery.day.lines import Line, lines_of
from offblock.planning.recovery.day.passengers import BookingMaker, booked_loads, given_itineraries, stand_ins
from offblock.planning.recovery.day.recent_log import RecentLog
from offblock.planning.recovery.day.routes import BlockTimes, ferry_routes
from offblock.planning.recovery.day.schedule import UNKNOWN_AIRPORT, KnownLeg, State, known_legs
from offblock.planning.recovery.day.slots import rates_left
from offblock.planning.recovery.day.waiting import with_imminent_flights_fixed
from offblock.planning.recovery.problem import Aircraft, Flight, PositionCosts, Problem, WantedAircraft
from offblock.planning.recovery.tables.costs import Costs
from offblock.planning.recovery.tables.rows import Rows
from offblock.report.clock import short_time

HOURS = 24
MOST_HOURS = 42
LONGEST_DECIDING_MIN = 120
MOST_FLIGHTS = 12_000
MOST_AIRCRAFT = 1_500


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """All that a controller says of the day, beside its disruptions."""

    hours: float = HOURS
    bookings: Rows = field(default_factory=Rows)
    crews: Rows = field(default_factory=Rows)
    costs: Costs = field(default_factory=Costs)
    minimum_turns: MinimumTurns = field(default_factory=MinimumTurns)
    interchangeable: bool = False
    """Whether a carrier's aircraft of unknown type may all replace one another, and not only within a pool."""
    decide_within: int = 0
    """The minutes that the reader has for deciding. No action is needed sooner."""
    reserves_called: Mapping[str, str] = field(default_factory=dict)
    """By a flight's id, the reserve crew that has been told to take its duty over from there."""

    def __post_init__(self) -> None:
        if not 0 < self.hours <= MOST_HOURS:
            raise OffblockError("outlook.hours_out_of_range", most=MOST_HOURS)
        if not 0 <= self.decide_within <= LONGEST_DECIDING_MIN:
            raise OffblockError("recovery.deciding_out_of_range", most=LONGEST_DECIDING_MIN)


@dataclass(frozen=True, eq=False)
class Day:
    problem: Problem
    outlook: Outlook
    assumptions: Assumptions
    legs: Sequence[KnownLeg]
    """For each of the problem's flights."""
    known: Sequence[KnownLeg]
    """For each of the outlook's legs."""
    lines: dict[str, Line]
    """By the name of the problem's aircraft."""
    names: FlightNames
    given_bookings: int
    """The problem's first so many bookings were given. The others stand in."""
    cautions: Sequence[Message]
    names_zones: bool = False
    """Whether a time in a sentence has its zone, as it needs beside times that are on another clock."""

    @cached_property
    def places(self) -> dict[int, int]:
        """The place among the problem's flights, for each row of the outlook's legs that is one of them."""
        return {leg.row: place for place, leg in enumerate(self.legs)}

    @cached_property
    def main_airport(self) -> str:
        """The one with most departures, whose clock stands for the operations centre's."""
        departures = Counter(leg.origin for leg in self.legs)
        return departures.most_common(1)[0][0] if departures else ""

    @property
    def decided_at(self) -> int:
        """The first minute at which a plan can be acted on."""
        return self.problem.start + self.assumptions.decide_within

    def time(self, minute: float) -> datetime:
        return time_of(self.outlook.legs.zero + minute)

    def minute(self, time: datetime) -> int:
        return round(minute_of(time) - self.outlook.legs.zero)

    def clock(self, minute: int, airport: str) -> str:
        """On the airport's own clock, with the date if that is not today's."""
        then, now = (local_time(time, airport) for time in (self.time(minute), self.outlook.at))
        written = short_time(then, now.date())
        return f"{written.removesuffix(f' {then:%Z}')} {then:%Z}" if self.names_zones else written

    def registration(self, aircraft: str | None) -> str | None:
        """That of one of the problem's aircraft."""
        return self.lines[aircraft].airframe.registration if aircraft in self.lines else aircraft


def day_of(record: Record, outlook: Outlook, assumptions: Assumptions, pools: Mapping[str, str] | None = None) -> Day:
    """The day as it stood at the instant of `outlook`, which was drawn from `record` and holds the disruptions.

    `pools` are those of `pools_before`, for aircraft of unknown type.
    """
    costs, limits, turns = assumptions.costs, outlook.limits, assumptions.minimum_turns
    period = period_for(record, outlook.at, outlook.at, outlook.hours)
    rows = period.timeline.rows_of(outlook.legs.table["leg_id"])
    cases = Cases(period, rows, np.full(len(rows), minute_of(outlook.at)))
    block_times = BlockTimes(period.timeline.legs)
    start = math.ceil(minute_of(outlook.at) - outlook.legs.zero)
    known = known_legs(outlook, cases, turns, block_times, 60 * assumptions.hours)
    ours = [leg for leg in known if leg.state is not State.OTHERS]
    recent = RecentLog(period, outlook.legs)
    lines = lines_of(ours, recent.last_arrivals({leg.carrier for leg in ours if leg.state is State.OPEN}))

    names = FlightNames(outlook.legs, known)
    itineraries, booking_cautions = given_itineraries(assumptions.bookings, names)
    loads = booked_loads(itineraries)
    legs = sorted((leg for leg in ours if _is_planned(leg, loads, 60 * assumptions.hours)), key=lambda leg: leg.sobt)
    if len(legs) > MOST_FLIGHTS or len(lines) > MOST_AIRCRAFT:
        sizes = {"flights": len(legs), "aircraft": len(lines), "most_flights": MOST_FLIGHTS, "most": MOST_AIRCRAFT}
        raise OffblockError("recovery.too_large", **sizes)
    places = {leg.row: place for place, leg in enumerate(legs)}
    loads |= Counter({leg.row: leg.passengers for leg in legs if leg.passengers})
    decided_at = start + assumptions.decide_within
    pools = {} if assumptions.interchangeable or pools is None else pools
    families = families_of(lines, pools)
    fleet = fleet_of(lines, families, limits, turns, recent, loads, decided_at)
    flights = list(flights_of(legs, lines, fleet, limits, costs, start, decided_at))

    seats = {leg.row: sum(aircraft.seats) for line, aircraft in zip(lines, fleet, strict=True) for leg in line.legs}
    seats |= {leg.row: leg.seats or UNKNOWN_SEATS for leg in legs if leg.row not in seats}
    maker = BookingMaker(ours, places, limits, costs)
    given = [booking for itinerary in itineraries if (booking := maker.booking(itinerary))]
    standing_in = [booking for each in stand_ins(legs, seats, itineraries, costs) if (booking := maker.booking(each))]
    called = assumptions.reserves_called
    crews = crews_of(assumptions.crews, names, places, fleet, outlook.legs.zero, costs.reserve_crew, called)

    end = max((flight.latest + flight.block_min for flight in flights), default=round(60 * assumptions.hours))
    wanted = wanted_at_the_end(lines, fleet)
    longest_range_min = max((aircraft.range_min for aircraft in fleet if aircraft.may_ferry), default=0)
    problem = Problem(
        start=start,
        end=end,
        flights=flights,
        aircraft=fleet,
        bookings=[*given, *standing_in],
        rates=rates_left(outlook, known, end),
        closures=[closure for closure in limits.closures if closure.start <= end],
        ferry_routes=ferry_routes(_airports(flights, fleet, wanted), block_times, longest_range_min, costs),
        duties=crews.duties,
        reserves=crews.reserves,
        wanted_aircraft=wanted,
        position_costs=PositionCosts(costs.out_of_position, costs.other_type_in_position),
    )
    if legs and decided_at > start:
        problem = with_imminent_flights_fixed(problem, lines, places, decided_at)
    cautions = [*cautions_of(outlook, problem, legs, ours, lines), *booking_cautions, *crews.cautions]
    cautions += [] if assumptions.interchangeable else cautions_on_unknown_types(lines, families, pools)
    by_name = {line.name: line for line in lines}
    return Day(problem, outlook, assumptions, legs, known, by_name, names, len(given), cautions)


def _is_planned(leg: KnownLeg, loads: Counter[int], end: float) -> bool:
    """A flight that is cancelled already stays in the plan while it is still due, or has passengers to re-book."""
    if leg.state is State.CANCELLED and leg.due is not None:
        return leg.due <= end and (leg.due >= 0 or leg.row in loads)
    return leg.state is State.OPEN


def _airports(flights: Sequence[Flight], fleet: Sequence[Aircraft], wanted: Sequence[WantedAircraft]) -> set[str]:
    """Those between which an aircraft may be ferried."""
    served = {airport for flight in flights for airport in (flight.origin, flight.destination)}
    bases = {downtime.airport for aircraft in fleet for downtime in aircraft.downtimes if downtime.airport}
    stands = {aircraft.airport for aircraft in fleet} | {each.airport for each in wanted}
    return (served | bases | stands) - {UNKNOWN_AIRPORT}
