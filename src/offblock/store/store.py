"""The event store. Events and entries are only ever added, and one that is there already is not added again."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl
from sqlalchemy import ColumnElement, Executable, Select, Table, exists, false, func, select

from offblock.core.export import as_text_times
from offblock.store.database import Database
from offblock.store.events import FROM_THE_BOARD, StoredEvent, canonical, digest_of, from_micros, micros
from offblock.store.events_to_tables import MARKED, STORED
from offblock.store.old_names import renamed, with_renamed_flights
from offblock.store.tables import ENTRIES, EVENTS

Span = tuple[datetime, datetime]
"""From the first time, up to but not including the second."""

ALWAYS: Span = (datetime(1970, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC))

ENTRY_TABLES = {"weather": "observed", "weather_forecasts": "valid_from", "aircraft": None}
"""The tables of Operations whose rows are stored as entries, each with the column that places a row in time."""

_LAST_IDS = select(*(select(func.coalesce(func.max(table.c.id), 0)).scalar_subquery() for table in (EVENTS, ENTRIES)))


class StoredEntry(NamedTuple):
    """A row that belongs to no one flight, such as a weather report or the text of a message. `kind` says which."""

    kind: str
    time: int
    """Microseconds since 1970, or 0 for a row that has no time."""
    digest: bytes
    """A hash of its content, by which a repeat is known."""
    body: str

    @classmethod
    def of(cls, kind: str, time: datetime | None, content: Mapping[str, Any]) -> "StoredEntry":
        body = canonical(content)
        return cls(kind, micros(time) if time else 0, digest_of(body), body)

    @classmethod
    def each_of(cls, kind: str, table: pl.DataFrame) -> list["StoredEntry"]:
        """The rows of one of the ENTRY_TABLES."""
        time_column = ENTRY_TABLES[kind]
        times = table[time_column] if time_column else [None] * len(table)
        return [cls.of(kind, time, row) for time, row in zip(times, as_text_times(table).to_dicts(), strict=True)]


@dataclass
class Batch:
    """What is stored together or not at all. `source` and `author` go to each event that names none of its own."""

    events: Sequence[StoredEvent] = ()
    entries: Sequence[StoredEntry] = ()
    source: str | None = None
    author: str | None = None


class Added(NamedTuple):
    """How many of a batch's events and entries were new."""

    events: int
    entries: int


class PastEvent(NamedTuple):
    """One step of a flight's history. The fields are those of a `StoredEvent`."""

    id: int
    flight: str
    known_at: int
    changes: str
    source: str | None
    author: str | None


class StoreOffset(NamedTuple):
    """The last ids given out. Everything up to them is there, and everything later has a higher id."""

    event: int = 0
    entry: int = 0


class EventStore:
    """Events in an SQLite file, or in PostgreSQL by its URL.

    A store that is opened with `read_only` must exist, and is left at the revision that it has. Only `offset`,
    `events`, `entries` and `stretches` may then be used, since those work on every revision.
    """

    def __init__(self, place: str | Path, *, read_only: bool = False) -> None:
        self.database = Database(place, read_only=read_only)
        self.name = self.database.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def append(self, batch: Batch, also: Sequence[Executable] = ()) -> Added:
        """Store the batch for good. The statements in `also` are part of the same transaction."""
        received_at = micros(datetime.now(UTC))
        events = [
            (*told, source or batch.source, author or batch.author, received_at)
            for *told, source, author in batch.events
        ]
        entries = [(*entry, received_at) for entry in batch.entries]
        with self.database.writing() as connection:
            for statement in also:
                connection.execute(statement)
            return Added(
                self.database.insert_new(connection, EVENTS, [*StoredEvent._fields, "received_at"], events),
                self.database.insert_new(connection, ENTRIES, [*StoredEntry._fields, "received_at"], entries),
            )

    def offset(self) -> StoreOffset:
        """The ids of the last event and the last entry. A reader keeps them, and later asks for only what is newer."""
        return StoreOffset(*self.database.rows(_LAST_IDS)[0])

    def page(self, after: int, limit: int) -> Sequence[Any]:
        """The rows of the events that follow the id `after`, in order."""
        return self.database.rows(select(EVENTS).where(EVENTS.c.id > after).order_by(EVENTS.c.id).limit(limit))

    def history(self, scheduled: datetime) -> list[PastEvent]:
        """The events of all flights that are scheduled at this time, in the order in which they count."""
        query = select(*(EVENTS.c[name] for name in PastEvent._fields)).where(EVENTS.c.scheduled == micros(scheduled))
        rows = self.database.rows(query.order_by(EVENTS.c.known_at, EVENTS.c.id))
        return [PastEvent(*row)._replace(flight=renamed(row.flight)) for row in rows]

    def events(self, span: Span, after: StoreOffset, upto: StoreOffset) -> pl.DataFrame:
        """The events between two offsets whose flights are scheduled within `span`, with the columns of MARKED."""
        is_decided = func.coalesce(EVENTS.c.source == FROM_THE_BOARD, false()) if self.database.has_sources else false()
        query = select(*(EVENTS.c[name] for name in STORED), is_decided).where(*_events_between(span, after, upto))
        return with_renamed_flights(self.database.table(query, MARKED))

    def flight_keys(self, span: Span, after: StoreOffset, upto: StoreOffset) -> list[str]:
        """The keys, as JSON, of the flights that are scheduled within `span` and have events between two offsets."""
        query = select(EVENTS.c.flight).where(*_events_between(span, after, upto)).distinct()
        return [renamed(flight) for (flight,) in self.database.rows(query)]

    def stretches(self, events_each: int) -> list[Span]:
        """Spans that together cover all time, each with the flights of about this many events."""
        edges = [ALWAYS[0]]
        while True:
            later = select(EVENTS.c.scheduled).where(EVENTS.c.scheduled > micros(edges[-1]))
            next_edge = self.database.rows(later.order_by(EVENTS.c.scheduled).offset(events_each).limit(1))
            if not next_edge:
                return list(zip(edges, [*edges[1:], ALWAYS[1]], strict=True))
            edges.append(from_micros(next_edge[0].scheduled))

    def entries(self, kind: str, span: Span, after: StoreOffset, upto: StoreOffset) -> list[str]:
        """The bodies of the entries of one kind between two offsets, oldest first."""
        within = _between(ENTRIES, ENTRIES.c.time, span, after.entry, upto.entry)
        query = select(ENTRIES.c.body).where(ENTRIES.c.kind == kind, *within).order_by(ENTRIES.c.id)
        return [body for (body,) in self.database.rows(query)]

    def contents(self, kind: str, since: datetime = ALWAYS[0]) -> list[Any]:
        """The decoded bodies of the entries of one kind, oldest first."""
        return [*map(json.loads, self.entries(kind, (since, ALWAYS[1]), StoreOffset(), self.offset()))]

    def messages(self, scheduled: datetime) -> list[str]:
        """The text of the messages about the flights that are scheduled at this time."""
        query = select(ENTRIES.c.body).where(ENTRIES.c.kind == "message", ENTRIES.c.time == micros(scheduled))
        return [body for (body,) in self.database.rows(query)]

    def unmatched(self, since: datetime, limit: int) -> list[StoredEntry]:
        """The latest messages that could not be used, oldest first. One that has since found its flight is left out."""
        later = ENTRIES.alias()
        was_matched = exists().where(later.c.digest == ENTRIES.c.digest, later.c.id > ENTRIES.c.id)
        query = select(*(ENTRIES.c[name] for name in StoredEntry._fields))
        query = query.where(ENTRIES.c.kind == "unmatched", ENTRIES.c.time >= micros(since), ~was_matched)
        newest_first = self.database.rows(query.order_by(ENTRIES.c.id.desc()).limit(limit))
        return [StoredEntry(*row) for row in reversed(newest_first)]

    def earliest_known(self, after: StoreOffset, upto: StoreOffset) -> datetime | None:
        """The earliest `known_at` of the events between two offsets."""
        return self._time(select(func.min(EVENTS.c.known_at)).where(EVENTS.c.id.between(after.event + 1, upto.event)))

    def first_scheduled(self, since: datetime) -> datetime | None:
        """The earliest scheduled time from `since` on."""
        return self._time(select(func.min(EVENTS.c.scheduled)).where(EVENTS.c.scheduled >= micros(since)))

    def last_scheduled(self, now: datetime) -> datetime | None:
        """The latest scheduled time up to `now`."""
        return self._time(select(func.max(EVENTS.c.scheduled)).where(EVENTS.c.scheduled <= micros(now)))

    def last_received(self) -> datetime | None:
        """When a feed last brought a new event. What people enter on the board is no feed."""
        from_feed = select(EVENTS.c.received_at).where(EVENTS.c.source.is_distinct_from(FROM_THE_BOARD))
        return self._time(from_feed.order_by(EVENTS.c.id.desc()).limit(1))

    def _time(self, query: Select[Any]) -> datetime | None:
        return next((from_micros(time) for (time,) in self.database.rows(query) if time is not None), None)


def _events_between(span: Span, after: StoreOffset, upto: StoreOffset) -> list[ColumnElement[bool]]:
    return _between(EVENTS, EVENTS.c.scheduled, span, after.event, upto.event)


def _between(table: Table, time: ColumnElement[int], span: Span, after: int, upto: int) -> list[ColumnElement[bool]]:
    """The conditions for rows with an id above `after` and up to `upto`, and a `time` within `span`."""
    # The database uses no index for a column to which zero is added. So a first load, with `after` at 0, uses the index
    # of the time, and catching up with the last few rows uses that of the id.
    row_id = table.c.id if after else table.c.id + 0
    time = time + 0 if after else time
    return [row_id > after, row_id <= upto, time >= micros(span[0]), time < micros(span[1])]
