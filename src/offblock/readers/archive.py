"""A record too large for memory: its rows wait on disk, a month to a file, and are assembled a month at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.core.messages import text
from offblock.core.progress import track
from offblock.ops import schema
from offblock.ops.assembly.cancellations import export_time, movements_of, with_cancellations_known
from offblock.ops.assembly.rejected_rows import PLACE, once_each, out_of_range
from offblock.ops.export_order import Export, last_modified, oldest_first
from offblock.ops.fields import INBOUND_PREFIX, time_in
from offblock.ops.operations import Operations
from offblock.readers.parts import Part, Tables, assembled, combine, tables_from_messages
from offblock.readers.stored_months import StoredMonths, write_to_wait
from offblock.readers.weather.reports import weather_tables

MOST_ROWS_IN_MEMORY = 1_500_000

MARGIN = timedelta(days=2)
"""Rows that belong together, such as a leg's arrival and its departure record, are no further apart than this."""

_PLACED_BY = {
    **dict.fromkeys(("flights", "updates", "tasks"), ("sobt", "sibt", "inbound_sibt")),
    "weather": ("observed",),
    "weather_forecasts": ("valid_from",),
}
_TIMELESS = datetime(1900, 1, 1, tzinfo=UTC)
"""Where rows with no usable time are filed, to be set aside."""

_END_OF_TIME = datetime(2300, 1, 1, tzinfo=UTC)
_MONTH = timedelta(days=31)

_NEAR_THE_INBOUND = pl.when(col("field").cast(pl.String).str.starts_with(INBOUND_PREFIX)).then(
    pl.min_horizontal("known_at", time_in(col("value").cast(pl.String)))
)
"""An update of an inbound leg is named by the departure, which may be days later. Its own times lie near that leg."""


def record_of(parts: Iterable[Part]) -> "Operations | Archive":
    """The parts as one record: in memory, or on disk once they pass MOST_ROWS_IN_MEMORY."""
    held, waiting = [], iter(parts)
    for part in waiting:
        held.append(part)
        if sum(each.rows for each in held) > MOST_ROWS_IN_MEMORY:
            return Archive(chain((held.pop(0) for _ in range(len(held))), waiting))
    return combine(held)


class _FiledRows(NamedTuple):
    """Rows as they were read, of one table and one month."""

    kind: str
    month: datetime
    first: datetime
    """No row bears on an earlier time. A turnaround's arrival may lie before its month."""
    path: Path


class _Survey(NamedTuple):
    """What is kept in memory of one month."""

    departures: pl.DataFrame
    set_aside: pl.DataFrame
    emptied: pl.DataFrame
    movements: pl.DataFrame
    simulated: bool


@dataclass(eq=False, repr=False)
class StoredRecord:
    """A `Record` whose months are assembled and packed."""

    _stored: StoredMonths
    departures: pl.DataFrame
    simulated: bool
    exported: datetime | None
    """About when the files were exported. The cancellations of later flights were known by then."""
    set_aside: pl.DataFrame
    files: tuple[str, ...] = ()

    @property
    def span(self) -> tuple[datetime, datetime] | None:
        return (self.departures["sobt"][0], self.departures["sobt"][-1]) if len(self.departures) else None

    def between(self, start: datetime, end: datetime) -> Operations:
        return with_cancellations_known(self._stored.between(start, end), self.exported)

    def stretches(self) -> Iterator[Operations]:
        spans = self._stored.spans_with_flights or [(_TIMELESS, _END_OF_TIME)]
        for start, end in track(spans, text("reading.checking"), unit="month"):
            yield self.between(start, end)

    def excerpt(self, start: datetime, end: datetime) -> "StoredRecord":
        """The record from `start` up to `end`, still packed but in memory, so that it can go to another machine."""
        departures = self.departures.filter(col("sobt").is_between(start, end, closed="left"))
        stored = self._stored.excerpt(start, end)
        return StoredRecord(stored, departures, self.simulated, self.exported, self.set_aside.clear(), self.files)


class Archive(StoredRecord):
    """A record in a temporary folder, which goes when this does. Each month is assembled once, as it is made."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="offblock-")
        self._filed: list[_FiledRows] = []
        self._undated: list[Tables] = []
        self._scheduled: list[datetime] = []
        self._exports: list[Export] = []
        self._file_parts(parts)
        undated = assembled(self._undated, []).record
        self._stored = StoredMonths(Path(self._folder.name), undated.aircraft)
        self._spans = _spans_of({each.month for each in self._filed})
        surveys = [self._assemble(start, end) for start, end in track(self._spans, text("reading.checking"))]
        for each in self._filed:
            each.path.unlink()

        super().__init__(
            self._stored,
            departures=pl.concat(each.departures for each in surveys),
            simulated=any(each.simulated for each in surveys),
            exported=export_time(pl.concat(each.movements for each in surveys), last_modified(self._exports)),
            set_aside=once_each(pl.concat([undated.set_aside, *(each.set_aside for each in surveys)])),
        )
        self.emptied = pl.concat([undated.emptied, *(each.emptied for each in surveys)]).unique(maintain_order=True)
        self.paths: tuple[Path, ...] = ()

    def months(self) -> Iterator[tuple[datetime, datetime, Operations]]:
        """The start and end of each month that has rows, with its record and that of the MARGIN before it."""
        for start, end in self._spans:
            yield start, end, self.between(start - MARGIN, end)

    def _file_parts(self, parts: Iterable[Part]) -> None:
        reports, messages = [], []
        exports: dict[str, Export] = {}
        for part in parts:
            self._file(part.tables)
            exports[part.source] = part.as_export(exports.get(part.source))
            reports += [] if part.reports is None else [part.reports]
            messages += [] if part.messages is None else [(part.source, part.messages)]
        self._exports = oldest_first(exports.values())
        span = (min(self._scheduled), max(self._scheduled)) if self._scheduled else None
        for rows in reports:
            self._file(weather_tables(rows, span))
        if messages:
            # A message names no month, so it is matched with the whole schedule.
            schedule = self._assembled(list(self._rows(_TIMELESS + _MONTH, _END_OF_TIME)))
            self._file(tables_from_messages(messages, schedule))

    def _file(self, tables: Tables) -> None:
        self._undated.append({kind: table for kind, table in tables.items() if kind not in _PLACED_BY})
        for kind in _PLACED_BY.keys() & tables.keys():
            given = [col(name).cast(schema.TIME) for name in _PLACED_BY[kind] if name in tables[kind]]
            time = pl.coalesce(*given, pl.lit(None, schema.TIME))
            rows = tables[kind].with_columns(_at=pl.when(~out_of_range(time)).then(time))
            if kind == "flights":
                self._scheduled += filter(None, rows.select(first=col("_at").min(), last=col("_at").max()).row(0))
            rows = rows.with_columns(col("_at").fill_null(_TIMELESS))
            if kind == "flights" and "inbound_sibt" in rows:
                rows = rows.with_columns(_from=pl.min_horizontal("_at", col("inbound_sibt").cast(schema.TIME)))
            elif kind == "updates" and "field" in rows:
                rows = rows.with_columns(_from=pl.min_horizontal("_at", _NEAR_THE_INBOUND))
            for (month,), part in rows.group_by(col("_at").dt.truncate("1mo").alias("month")):
                path = Path(self._folder.name, f"rows-{len(self._filed)}.parquet")
                self._filed.append(_FiledRows(kind, month, part.select(_first_time(part).min()).item(), path))
                write_to_wait(part, path)

    def _rows(self, start: datetime, end: datetime) -> Iterator[Tables]:
        """The rows that bear on the time from `start` up to `end`, in the order in which they were read."""
        for filed in self._filed:
            if start < filed.month + _MONTH and filed.first < end:
                rows = pl.scan_parquet(filed.path, glob=False)
                yield {filed.kind: rows.filter(col("_at") >= start, _first_time(rows) < end).collect()}

    def _assembled(self, gathered: list[Tables]) -> Operations:
        damaged = [{"emptied": tables["emptied"]} for tables in self._undated if "emptied" in tables]
        return assembled([*gathered, *damaged], self._exports).record

    def _assemble(self, start: datetime, end: datetime) -> _Survey:
        """Assemble a month with the days around it, and keep what belongs to its own rows."""
        gathered = list(self._rows(start - MARGIN, end + MARGIN))
        ops = self._assembled(gathered)
        self._stored.add(ops, start, end)
        is_listed = col("row").is_in(pl.concat([ops.set_aside["row"], ops.emptied["row"]]).implode())
        is_own = col("_at").is_between(start, end, closed="left")
        placing = pl.Schema({**PLACE, "_at": schema.TIME})
        rows_read = (schema.conform(table, placing) for tables in gathered for table in tables.values())
        places = [rows.filter(is_listed, is_own).select(*PLACE) for rows in rows_read]
        own_places = pl.concat([PLACE.to_frame(), *places])
        set_aside, emptied = (rows.join(own_places, [*PLACE], "semi") for rows in (ops.set_aside, ops.emptied))
        within = ops.between(start, end)
        return _Survey(within.departures, set_aside, emptied, movements_of(within), ops.simulated)


def _first_time(rows: pl.DataFrame | pl.LazyFrame) -> pl.Expr:
    return col("_from" if "_from" in rows.collect_schema() else "_at")


def _spans_of(months: set[datetime]) -> list[tuple[datetime, datetime]]:
    """A span for each month. Together they cover all time, since a leg may be due in a month in which no row is."""
    later_starts = sorted(months - {_TIMELESS})[1:]
    return list(pairwise([_TIMELESS, *later_starts, _END_OF_TIME]))
