"""From an outlook, a table of needs and a roster to the plan of resources. Nothing here reads or writes a file."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from offblock.core.arrays import Ints
from offblock.core.errors import OffblockError
from offblock.core.messages import Message, text
from offblock.core.progress import track
from offblock.forecast.cases import Period
from offblock.forecast.moments import period_for
from offblock.ops.airports import zone_of
from offblock.ops.instants import time_of
from offblock.ops.local_time import local_time
from offblock.ops.record import Record
from offblock.outlook.result import Outlook
from offblock.planning.resources.cover import Cover
from offblock.planning.resources.demand import QUARTER_MIN, Traffic, busy
from offblock.planning.resources.icing import Icing
from offblock.planning.resources.movements import arrivals_at, departures_from
from offblock.planning.resources.needs import Needs
from offblock.planning.resources.parking import Parking
from offblock.planning.resources.result import ResourcePlan
from offblock.planning.resources.roster import Roster
from offblock.planning.resources.shifts import ShiftRules
from offblock.readers.layouts.headers import key, listed
from offblock.report.about import About

HOURS = 12
MOST_HOURS = 36
LEVEL = 0.9
LOWEST_LEVEL, HIGHEST_LEVEL = 0.5, 0.99

EARLIEST_MIN = 45
"""A flight that is due this long after the plan ends may still come early enough to be part of it."""

MOST_AIRPORTS_NAMED = 20


@dataclass(frozen=True, eq=False)
class Workload:
    """All that a plan needs of the outlook and the record. It is small enough to be sent to another process."""

    at: datetime
    start: datetime
    """The whole minute from which times are counted."""
    scenarios: int
    directions: dict[bool, Traffic]
    """By whether they are arrivals."""
    icing: Icing | None
    cautions: list[Message]
    disruptions: list[Message]
    about: About


@dataclass(frozen=True)
class ResourceProblem:
    """What is asked. Draw an outlook of the airport for `outlook_hours`, and give it to `plan`."""

    airport: str
    """As `iata` spells it."""
    needs: Needs
    roster: Roster | None = None
    hours: float = HOURS
    level: float = LEVEL
    """The chance with which each quarter-hour is to have enough."""
    shift_rules: ShiftRules = field(default_factory=ShiftRules)
    carrier: str | None = None
    seed: int = 0
    parking: Parking | None = None

    def __post_init__(self) -> None:
        check_settings(self.hours, self.level)

    @property
    def minutes(self) -> int:
        """In whole quarter-hours."""
        return QUARTER_MIN * math.ceil(60 * self.hours / QUARTER_MIN)

    @property
    def outlook_hours(self) -> float:
        """Work on a later flight may start within the plan."""
        return (self.minutes + self.needs.lead_min + EARLIEST_MIN) / 60

    def plan(self, outlook: Outlook, ops: Record) -> ResourcePlan:
        """`ops` is the record from which the outlook was drawn."""
        return self.plan_for(self.workload(outlook, ops))

    def workload(self, outlook: Outlook, ops: Record) -> Workload:
        period = period_for(ops, outlook.at, outlook.at, outlook.hours)
        self._check_airport(period)
        scope = self.airport, outlook, period, self.carrier, self.parking
        directions = {False: Traffic(departures_from(*scope), self.minutes)}
        if self.needs.has_arrivals:
            directions[True] = Traffic(arrivals_at(*scope), self.minutes)
        return Workload(
            at=outlook.at,
            start=time_of(outlook.legs.zero),
            scenarios=outlook.scenarios.count,
            directions=directions,
            icing=self._icing(outlook, period),
            cautions=outlook.cautions,
            disruptions=list(outlook.limits.allowed_for),
            about=self._about(outlook),
        )

    def plan_for(self, workload: Workload) -> ResourcePlan:
        start, directions, icing = workload.start, workload.directions, workload.icing
        cautions = [*self.needs.cautions, *self._roster_cautions(start), *(icing.cautions if icing else ())]
        if self.needs.has_arrivals and directions[True].movements.table.is_empty():
            cautions.append(Message("resources.no_arrivals", airport=self.airport))
        quarters, shortfalls, shifts, fleets = [], [], [], []
        for resource in track(self.needs.resources, text("resources.planning")):
            # With random numbers of its own, a resource's figures do not change when another is added to the table.
            random = np.random.default_rng([self.seed, *key(resource).encode()])
            in_use = np.zeros((self.minutes, workload.scenarios), np.int64)
            for is_arrival, traffic in directions.items():
                needs = self.needs.of(resource, is_arrival=is_arrival)
                in_use += busy(needs, traffic, icing, random)
                cautions += traffic.cautions(needs)
            cover = self._cover(resource, in_use, start)
            quarters.append(cover.quarters())
            shortfalls.append(cover.shortfalls())
            shifts.append(cover.shifts())
            if cover.rules is None:
                fleets.append(resource)
            cautions += self._reach_cautions(cover)

        return ResourcePlan(
            at=workload.at,
            hours=self.minutes / 60,
            airport=self.airport,
            level=self.level,
            table=self._joined(quarters),
            shortfalls=self._joined(shortfalls).sort("start", maintain_order=True),
            shifts=self._joined(shifts),
            fleets=fleets,
            needs=self.needs.table,
            scenarios=workload.scenarios,
            cautions=list(dict.fromkeys([*workload.cautions, *cautions])),
            disruptions=workload.disruptions,
            about=workload.about,
        )

    def _cover(self, resource: str, in_use: Ints, start: datetime) -> Cover:
        on_duty = self.roster.on_duty(resource, start, self.minutes) if self.roster else None
        rules = None if self.roster and self.roster.is_fleet(resource) else self.shift_rules
        return Cover(resource, in_use, on_duty, self.level, rules, start, zone_of(self.airport) or "UTC")

    def _check_airport(self, period: Period) -> None:
        airports = period.timeline.names("origin").to_list()
        if airports and self.airport not in airports:
            names = listed(airports, MOST_AIRPORTS_NAMED)
            raise OffblockError("resources.no_such_airport", airport=self.airport[:40], names=names)

    def _icing(self, outlook: Outlook, period: Period) -> Icing | None:
        if not any(need.when_wintry for need in self.needs.rows):
            return None
        random = np.random.default_rng(self.seed).spawn(1)[0]
        return Icing.at(self.airport, period.timeline, outlook.at, self.minutes, outlook.scenarios.count, random)

    def _roster_cautions(self, start: datetime) -> list[Message]:
        if self.roster is None:
            return []
        on_duty = {name: self.roster.on_duty(name, start, self.minutes) for name in self.needs.resources}
        needed = set(map(key, on_duty))
        cautions = list(self.roster.cautions)
        if absent := [name for name, counts in on_duty.items() if counts is None]:
            cautions.append(Message("resources.not_in_roster", names=listed(absent)))
        if idle := [name for spelling, name in self.roster.names.items() if spelling not in needed]:
            cautions.append(Message("resources.not_in_needs", names=listed(idle)))
        if off_duty := [name for name, counts in on_duty.items() if counts is not None and not counts.any()]:
            cautions.append(Message("resources.nobody_on_duty", names=listed(off_duty)))
        return cautions

    def _reach_cautions(self, cover: Cover) -> list[Message]:
        if not len(cover.out_of_reach):
            return []
        first = local_time(cover.start + timedelta(minutes=int(cover.out_of_reach[0])), self.airport)
        return [Message("resources.out_of_reach", resource=cover.resource, since=f"{first:%Y-%m-%d %H:%M}")]

    def _joined(self, tables: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(tables).with_columns(airport=pl.lit(self.airport))

    def _about(self, outlook: Outlook) -> About:
        about = outlook.about or About(simulated=outlook.simulated)
        first, last = (local_time(outlook.at + timedelta(minutes=after), self.airport) for after in (0, self.minutes))
        filters = {**about.filters, Message("report.airport"): self.airport}
        facts = {Message("forecast_page.as_of"): first, **about.facts}
        return replace(about, filters=filters, period=(first, last), facts=facts)


def check_settings(hours: float, level: float) -> None:
    if not 0 < hours <= MOST_HOURS:
        raise OffblockError("outlook.hours_out_of_range", most=MOST_HOURS)
    if not LOWEST_LEVEL <= level <= HIGHEST_LEVEL:
        raise OffblockError("resources.level_out_of_range", least=LOWEST_LEVEL, most=HIGHEST_LEVEL)
