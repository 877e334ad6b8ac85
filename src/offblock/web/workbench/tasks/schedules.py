"""What a later schedule means for the earlier files: a flight of its days that it no longer lists is withdrawn.

The readers themselves take a missing row for no news, since a feed may export only what has changed. Here the user
sees the withdrawn flights among the rows set aside, and can say that the later file only adds to the earlier ones.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.ops import schema
from offblock.ops.airports import zone_of
from offblock.ops.export_order import Export, oldest_first
from offblock.ops.fields import INBOUND_PREFIX, MOVEMENTS, TIME
from offblock.ops.operations import SCHEDULED, Operations
from offblock.readers.parts import Part, combine
from offblock.readers.withdrawn import FLIGHT_AND_TIME, without_withdrawn
from offblock.web.workbench.tasks.log_end import overtaken_day_begins

LONGEST_RETIMING = timedelta(hours=6)
"""A flight that the later schedule has within this of its old time is the same flight."""

_ACTUALS = [*MOVEMENTS, *(INBOUND_PREFIX + name for name in MOVEMENTS)]
_COLUMNS = pl.Schema(
    {**{name: schema.FLIGHTS[name] for name in (*schema.NAMING, "cancelled")}, **dict.fromkeys(_ACTUALS, TIME)}
)
_NAME = ["carrier", "number", "origin"]


@dataclass
class Schedules:
    """`combine` makes the record of some files' parts, and notes on the way what their schedules say."""

    names: list[str]
    """In the order in which the files were added."""
    supplements: Collection[str]
    """The files of which the user has said that they only add to the earlier ones."""
    withdrawn: dict[str, list[str]] = field(default_factory=dict)
    """For each earlier file, its flights that a later one lacks."""
    lacking: dict[str, int] = field(default_factory=dict)
    """For each later schedule, supplements too, how many flights it lacks."""
    latest: tuple[datetime, datetime] | None = None
    """The first and the last scheduled time in the schedule that was added last."""

    def combine(self, given: Iterable[Part]) -> Operations:
        parts = list(given)
        with_flights = [part for part in parts if len(part.tables.get("flights", ()))]
        if len({self._file_of(part) for part in with_flights}) > 1:
            self._compare(with_flights)
        return combine(without_withdrawn(part, self.withdrawn.get(self._file_of(part), ())) for part in parts)

    def _compare(self, parts: list[Part]) -> None:
        pieces: dict[str, list[pl.DataFrame]] = {}
        exports: dict[str, Export] = {}
        for part in parts:
            name = self._file_of(part)
            pieces.setdefault(name, []).append(_legs_of(part))
            exports[name] = part.as_export(exports.get(name))
        legs = {name: pl.concat(tables) for name, tables in pieces.items()}
        schedules = [name for name in legs if len(legs[name]) and not legs[name]["moved"].count()]
        if not schedules:
            return
        self.latest = legs[schedules[-1]].select(first=col("scheduled").min(), last=col("scheduled").max()).row(0)
        all_legs = pl.concat(legs.values())
        last_movement = all_legs.select(col("moved").max()).item()
        if last_movement and (first_due := overtaken_day_begins(all_legs, last_movement)):
            last_movement = first_due - timedelta(minutes=1)
        file_of_export = {export.name: name for name, export in exports.items()}
        in_order = [file_of_export[export.name] for export in oldest_first(exports.values())]
        for later in schedules:
            unlisted = {
                earlier: _unlisted(legs[earlier], legs[later], last_movement)
                for earlier in in_order[: in_order.index(later)]
            }
            if count := len({flight for flights in unlisted.values() for flight in flights}):
                self.lacking[later] = count
            for earlier, flights in unlisted.items():
                if flights and later not in self.supplements:
                    self.withdrawn[earlier] = sorted({*self.withdrawn.get(earlier, ()), *flights})

    def _file_of(self, part: Part) -> str:
        """A part of a workbook or an archive has a longer name than its file."""
        return max((name for name in self.names if part.source.startswith(name)), key=len, default=part.source)


def _legs_of(part: Part) -> pl.DataFrame:
    flights = schema.conform(part.tables["flights"], _COLUMNS)
    legs = flights.select(
        col(_NAME).cast(pl.String).fill_null(""),
        airport=pl.when(col("sobt").is_null()).then("destination").otherwise("origin").cast(pl.String),
        flight=FLIGHT_AND_TIME,
        scheduled=SCHEDULED,
        moved=pl.max_horizontal(_ACTUALS),
        cancelled=col("cancelled").fill_null(False),
    )
    return legs.drop_nulls(["flight", "scheduled"])


def _unlisted(earlier: pl.DataFrame, later: pl.DataFrame, last_movement: datetime | None) -> list[str]:
    """The flights still to come that the later schedule lacks, on the days of which it repeats most flights.

    A schedule that repeats fewer is another terminal's or another airline's, and no revision.
    """
    zone = zone_of(str(later["airport"].drop_nulls().mode().min())) or "UTC"
    to_come = earlier.filter(col("moved").is_null(), ~col("cancelled"))
    if last_movement:
        to_come = to_come.filter(col("scheduled") > last_movement)
    pairs = to_come.join(later.select(*_NAME, new="scheduled"), _NAME)
    listed = pairs.filter((col("new") - col("scheduled")).abs() <= LONGEST_RETIMING)["flight"]
    is_listed = col("flight").is_in(listed.implode())
    judged = to_come.with_columns(is_listed=is_listed, day=col("scheduled").dt.convert_time_zone(zone).dt.date())
    is_revised_day = col("is_listed").mean().over("day") > 0.5
    return judged.filter(is_revised_day & ~col("is_listed"))["flight"].to_list()
