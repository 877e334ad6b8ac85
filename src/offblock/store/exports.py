"""What the store remembers of a watched folder: each source's previous export, and what was wrong with each file.

The statements that `saving` gives are run by the caller, in the transaction that stores the file's events.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from io import BytesIO
from typing import Any

import polars as pl
from polars import col
from sqlalchemy import Executable, delete, insert, select

from offblock.ops.export_order import Export, compared, surely_compared
from offblock.ops.fields import MOVEMENTS, TIME, time_in
from offblock.store.events import canonical, micros
from offblock.store.events_to_tables import with_names
from offblock.store.old_names import with_renamed_flights
from offblock.store.store import EventStore
from offblock.store.tables import EXPORTS, FILE_FAULTS

REMEMBERED = timedelta(days=7)
"""A flight that its source has not listed for this long is forgotten, and so is a fault that nobody has mended."""

_FILE = ["file", "modified_ns"]

CELLS = pl.Schema(
    {
        "flight": pl.String,
        "field": pl.String,
        "value": pl.String,  # null where the source has emptied the cell
        "said_at": TIME,  # when the source first gave this value
        "listed_at": TIME,  # when it last gave it
        "file": pl.String,  # in which file it last gave it
        "modified_ns": pl.Int64,  # and when that file had been written
    }
)


@dataclass(frozen=True)
class PreviousExport:
    """The last word of one source on each field of each flight."""

    source: str
    layout: str
    """The columns of its last file, by offblock's names for them."""
    cells: pl.DataFrame = field(default_factory=CELLS.to_frame)

    @classmethod
    def before(cls, export: Export, store: EventStore) -> "PreviousExport":
        """What the store remembers of the export's source. That has no cells if the source is unknown.

        An unknown source may be a known one whose files were renamed. So it gets what is remembered of the latest
        source with the same columns, unless that source's last file is newer than this export.
        """
        has_same_source = EXPORTS.c.source == export.source
        has_same_columns = EXPORTS.c.header == canonical(export.layout.split())
        for condition in (has_same_source, has_same_columns):
            latest = select(EXPORTS).where(condition).order_by(EXPORTS.c.taken_at.desc()).limit(1)
            for row in store.database.rows(latest):
                cells = with_renamed_flights(pl.read_parquet(BytesIO(row.cells)))
                found = cls(row.source, " ".join(json.loads(row.header)), cells)
                last_file = found.cells.filter(col("listed_at") == col("listed_at").max())
                if found.source == export.source or all(compared(export, each) >= 0 for each in _files_in(last_file)):
                    return found
        return cls(export.source, export.layout)

    def cells_newer_than(self, export: Export, flights: pl.Series) -> pl.DataFrame:
        """The cells that came in a newer export of some of the same flights."""
        overlapping = self.cells.filter(col("flight").is_in(flights.unique().implode())).select(_FILE).unique()
        files = _files_in(self.cells.join(overlapping, _FILE, "semi"))
        newer = [(each.name, each.modified_ns) for each in files if surely_compared(export, each) < 0]
        return self.cells.join(pl.DataFrame(newer, overlapping.schema, orient="row"), _FILE, "semi")

    def saving(self, now: datetime) -> list[Executable]:
        """The statements that put this in the place of what the store had for the source."""
        parquet = BytesIO()
        self.cells.filter(col("listed_at") > now - REMEMBERED).write_parquet(parquet)
        row = {"source": self.source, "header": canonical(self.layout.split()), "cells": parquet.getvalue()}
        is_outdated = (EXPORTS.c.source == self.source) | (EXPORTS.c.taken_at < micros(now - REMEMBERED))
        return [delete(EXPORTS).where(is_outdated), insert(EXPORTS).values(**row, taken_at=micros(now))]


def _files_in(cells: pl.DataFrame) -> Iterator[Export]:
    """The exports that these cells came in, as far as the cells still show them."""
    times = cells.filter(col("field").is_in(["sobt", "sibt", *MOVEMENTS]))
    times = times.select(*_FILE, "flight", "field", time=time_in(col("value")))
    for name, modified_ns in cells.select(_FILE).unique().rows():
        rows = times.filter(file=name, modified_ns=modified_ns).pivot("field", index="flight", values="time")
        numbers = with_names(rows.select("flight"))["number"]
        yield Export(name, modified_ns=modified_ns).with_rows(rows.with_columns(numbers))


@dataclass(frozen=True)
class FileFault:
    """What could not be used of one file: all of it, or some of its rows and cells."""

    name: str
    source: str
    modified_ns: int
    reason: dict[str, str]
    """What is wrong with the file as a whole, in each language."""
    code: str
    is_refused: bool = False
    """Whether nothing of the file could be used."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """Each with its `row`, `reason`, `code` and `content`, and with a `column` if only that cell was left out."""
    awaited_numbers: list[str | None] = field(default_factory=list)
    """The flight numbers of the rows that name no stored flight. The file is read again when one of them comes."""

    @classmethod
    def all_in(cls, store: EventStore, now: datetime) -> "dict[str, FileFault]":
        """The faults that have not been mended, by the name of their file, oldest first."""
        recent = select(FILE_FAULTS).where(FILE_FAULTS.c.noted_at > micros(now - REMEMBERED))
        rows = store.database.rows(recent.order_by(FILE_FAULTS.c.noted_at, FILE_FAULTS.c.name))
        return {row.name: cls(**json.loads(row.body)) for row in rows}

    def saving(self, now: datetime) -> list[Executable]:
        row = {"name": self.name, "noted_at": micros(now), "body": json.dumps(asdict(self))}
        expired = delete(FILE_FAULTS).where(FILE_FAULTS.c.noted_at <= micros(now - REMEMBERED))
        return [forgetting_faults([self.name]), expired, insert(FILE_FAULTS).values(row)]


def forgetting_faults(names: Collection[str]) -> Executable:
    """The statement that takes these files off the list of faults."""
    return delete(FILE_FAULTS).where(FILE_FAULTS.c.name.in_(names))
