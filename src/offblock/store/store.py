"""The event store. Rows are only ever added, and one that is there already is not added again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl
from sqlalchemy import ColumnElement, Connection, Select, Table, exists, func, select
from sqlalchemy.dialects import postgresql, sqlite

from offblock.core.export import as_text_times
from offblock.store.database import Database
from offblock.store.events import Event, canonical, digest_of, from_micros, micros
from offblock.store.fold import STORED
from offblock.store.tables import EVENTS, RECORDS

Span = tuple[datetime, datetime]
ALWAYS: Span = (datetime(1970, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC))

_ROWS_AT_A_TIME = 50_000
_COUNTED = {"preserve_rowcount": True}


class Record(NamedTuple):
    """A row that belongs to no one flight. Its `kind` is weather, aircraft, message, unmatched or file."""

    kind: str
    time: int
    digest: bytes
    body: str

    @classmethod
    def each_of(cls, kind: str, table: pl.DataFrame) -> list["Record"]:
        """The rows of a weather or aircraft table."""
        times = table["observed"].dt.epoch("us") if "observed" in table else [0] * len(table)
        bodies = map(canonical, as_text_times(table).iter_rows(named=True))
        return [cls(kind, time, digest_of(body), body) for time, body in zip(times, bodies, strict=True)]


@dataclass
class Batch:
    """What is stored together or not at all."""

    events: Sequence[Event] = ()
    records: Sequence[Record] = ()


class Mark(NamedTuple):
    """The last ids given out. Everything up to them is there, and everything later has a higher id."""

    event: int = 0
    record: int = 0


class EventStore:
    """Events in an SQLite file, or in PostgreSQL by its URL."""

    def __init__(self, place: str | Path, *, create: bool = True) -> None:
        self._database = Database(place, create=create)
        self.name = self._database.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def append(self, batch: Batch) -> tuple[int, int]:
        """Store the batch for good, and count the events and the records that were new."""
        with self._database.writing() as connection:
            return self._insert(connection, EVENTS, batch.events), self._insert(connection, RECORDS, batch.records)

    def mark(self) -> Mark:
        last = (select(func.coalesce(func.max(table.c.id), 0)).scalar_subquery() for table in (EVENTS, RECORDS))
        return Mark(*self._rows(select(*last))[0])

    def page(self, after: int, limit: int) -> Sequence[Any]:
        """The events that follow the id `after`, in order."""
        return self._rows(select(EVENTS).where(EVENTS.c.id > after).order_by(EVENTS.c.id).limit(limit))

    def events(self, span: Span, after: Mark, upto: Mark) -> pl.DataFrame:
        """The events between two marks whose flights are scheduled within `span`, as STORED."""
        query = select(*(EVENTS.c[name] for name in STORED)).where(
            *_between(EVENTS, EVENTS.c.scheduled, span, after.event, upto.event)
        )
        plain = pl.Schema({**STORED, "known_at": pl.Int64()})
        with self._database.reading() as connection:
            parts = connection.execute(query, execution_options={"yield_per": _ROWS_AT_A_TIME}).partitions()
            frames = [pl.DataFrame(list(zip(*rows, strict=True)), plain, orient="col") for rows in parts]
        return pl.concat([plain.to_frame(), *frames]).cast(STORED)

    def records(self, kind: str, span: Span, after: Mark, upto: Mark) -> list[str]:
        """The bodies of the records of one kind between two marks, oldest first."""
        within = _between(RECORDS, RECORDS.c.time, span, after.record, upto.record)
        query = select(RECORDS.c.body).where(RECORDS.c.kind == kind, *within).order_by(RECORDS.c.id)
        return [body for (body,) in self._rows(query)]

    def holds(self, record: Record) -> bool:
        same = (RECORDS.c[name] == getattr(record, name) for name in ("kind", "time", "digest"))
        return bool(self._rows(select(RECORDS.c.id).where(*same)))

    def messages(self, scheduled: datetime) -> list[str]:
        """The text of the messages about the flights that are scheduled at this time."""
        query = select(RECORDS.c.body).where(RECORDS.c.kind == "message", RECORDS.c.time == micros(scheduled))
        return [body for (body,) in self._rows(query)]

    def unmatched(self, since: datetime, limit: int) -> list[Record]:
        """The latest messages that have not found their flight, oldest first."""
        later = RECORDS.alias()
        matched = exists().where(later.c.digest == RECORDS.c.digest, later.c.id > RECORDS.c.id)
        query = select(*(RECORDS.c[name] for name in Record._fields))
        query = query.where(RECORDS.c.kind == "unmatched", RECORDS.c.time >= micros(since), ~matched)
        return [Record(*row) for row in reversed(self._rows(query.order_by(RECORDS.c.id.desc()).limit(limit)))]

    def last_scheduled(self, now: datetime) -> datetime | None:
        """The latest scheduled time up to `now`."""
        latest = self._rows(select(func.max(EVENTS.c.scheduled)).where(EVENTS.c.scheduled <= micros(now)))[0][0]
        return None if latest is None else from_micros(latest)

    def _rows(self, query: Select[*tuple[Any, ...]]) -> Sequence[Any]:
        with self._database.reading() as connection:
            return connection.execute(query).all()

    def _insert(self, connection: Connection, table: Table, rows: Sequence[Event] | Sequence[Record]) -> int:
        if not rows:
            return 0
        insert = (
            sqlite.insert(table) if self._database.is_sqlite else postgresql.insert(table)
        ).on_conflict_do_nothing()
        insert = insert.values(received_at=micros(datetime.now(UTC)))
        return connection.execute(insert, [row._asdict() for row in rows], execution_options=_COUNTED).rowcount


def _between(table: Table, time: ColumnElement[int], span: Span, after: int, upto: int) -> list[ColumnElement[bool]]:
    """Adding zero to a column keeps the planner off its index: a first load goes by time, and catching up by id."""
    by_id, by_time = (table.c.id, time + 0) if after else (table.c.id + 0, time)
    return [by_id > after, by_id <= upto, by_time >= micros(span[0]), by_time < micros(span[1])]
