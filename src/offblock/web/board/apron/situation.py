"""One airport's apron at one instant, as the planners are given it."""

import time
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.ops.record import Record
from offblock.outlook.result import Outlook
from offblock.planning.resources.parking import Parking
from offblock.planning.resources.plan import ResourceProblem, Workload
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.day import DEPARTURES_DRAWN_HOURS, StandDay
from offblock.planning.stands.planner import Wishes
from offblock.planning.stands.present import Present, present_state
from offblock.planning.stands.stays import Stays
from offblock.web.board.apron.decided import decided_stands
from offblock.web.board.apron.tables import ApronTables, Tables, apron_of_names, named_stands
from offblock.web.board.snapshot import Boards

HOURS = 12
"""The view is what `offblock stands` and `offblock resources` give for this many hours."""

REST_FACTOR = 5
LONGEST_REST_S = 30


def rest_after(began_s: float) -> float:
    """Until when routine news waits after work that has just ended, by `time.monotonic`. Long work rests longer."""
    ended_s = time.monotonic()
    return ended_s + min(REST_FACTOR * (ended_s - began_s), LONGEST_REST_S)


def minute_start(now: datetime) -> datetime:
    return now.replace(second=0, microsecond=0)


class Inputs(NamedTuple):
    """All that a situation rests on, apart from the time."""

    last_event_id: int
    decided: Hashable
    """What people have set: the decisions, the disruptions, the tables and the model."""

    @classmethod
    def of(cls, boards: Boards, tables: ApronTables, now: datetime) -> "Inputs":
        service = boards.service
        decided = (service.logbook.version(now), service.disruptions(now), tables.stamp(), id(service.model.current()))
        return cls(service.store.offset().event, decided)


@dataclass(frozen=True, eq=False)
class Stands:
    """What the stand planner is given."""

    stays: Stays
    apron: Apron
    wishes: Wishes
    cautions: list[Message]
    disruptions: list[Message]

    @cached_property
    def present(self) -> Present:
        return present_state(self.stays, self.apron, self.wishes.earlier_plan, {}, afresh=False)


@dataclass(frozen=True, eq=False)
class Situation:
    """Its scenarios are drawn when they are first needed."""

    boards: Boards
    airport: str
    now: datetime
    inputs: Inputs
    tables: Tables
    """They are empty unless they are this airport's."""
    tables_airport: str | None
    tables_are_unclaimed: bool
    stand_names: list[str] | None
    """Those that the airport's flights name. It is None if the airport has no flights."""

    @classmethod
    def of(cls, boards: Boards, tables: ApronTables, airport: str, now: datetime, inputs: Inputs) -> "Situation":
        named = named_stands(boards.period(now), now)
        owner = tables.airport(named)
        names = named.filter(airport=airport)["stand"]
        return cls(
            boards=boards,
            airport=airport,
            now=now,
            inputs=inputs,
            tables=tables.of(airport, now) if airport == owner else Tables(),
            tables_airport=owner,
            tables_are_unclaimed=tables.are_given and owner is None,
            stand_names=names.drop_nulls().to_list() if len(names) else None,
        )

    @cached_property
    def stands(self) -> Stands | None:
        """None if the airport has no flights, or no stand is known."""
        if self.stand_names is None or not (self.tables.apron or self.stand_names):
            return None
        record = self.boards.service.record(self.now, HOURS + DEPARTURES_DRAWN_HOURS)
        day = StandDay.of(record, self.airport, self.now, HOURS)
        outlook = self._outlook(record, day.outlook_hours)
        decided = decided_stands(self.boards.service.logbook.decisions(self.now), self.airport, day.stays)
        apron = self.tables.apron
        wishes = Wishes(self.tables.gap_min, decided, check_only=apron is None)
        if apron is None:
            own = [*day.stays["old_stand"].drop_nulls(), *decided["stand"].drop_nulls()]
            apron = apron_of_names([*self.stand_names, *own])
        return Stands(Stays.of(day.stays, outlook), apron, wishes, outlook.cautions, list(outlook.limits.allowed_for))

    def vehicles(self) -> tuple[ResourceProblem, Workload] | None:
        if self.stand_names is None or self.tables.needs is None:
            return None
        problem = ResourceProblem(self.airport, self.tables.needs, self.tables.roster, HOURS, parking=self._parking())
        record = self.boards.service.record(self.now, problem.outlook_hours)
        return problem, problem.workload(self._outlook(record, problem.outlook_hours), record)

    def _parking(self) -> Parking | None:
        """The table of stands tells which are remote, for the flights that do not say so themselves."""
        stands = self.stands
        if stands is None or all(stand.contact is None for stand in stands.apron.stands):
            return None
        plan = stands.stays.table.with_columns(stand=pl.Series(stands.present.allocation.stands, dtype=pl.String))
        unsaid = plan.filter(col("holder").struct.field("remote_stand").is_null())
        return Parking.of_plan(unsaid.with_columns(contact=stands.apron.has_bridge(col("stand"))))

    def _outlook(self, record: Record, hours: float) -> Outlook:
        service = self.boards.service
        return Outlook.of(
            service.model.current().model,
            record,
            self.now,
            hours=hours,
            airport=self.airport,
            disruptions=service.disruptions(self.now) or None,
            minimum_turns=service.minimum_turns,
        )
