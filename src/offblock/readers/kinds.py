"""Telling what kind of thing each source is, and handing it to its reader. A new kind of file is added here."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import polars as pl

from offblock.ops import schema
from offblock.ops.operations import SCHEDULED, Operations
from offblock.ops.sieve import Sieve, placed
from offblock.readers import metar, records
from offblock.readers.columns import Columns
from offblock.readers.documents import Document, documents_in
from offblock.readers.export import tables_of
from offblock.readers.flights import read_flights
from offblock.readers.headers import UnrecognisedError, recognise
from offblock.readers.parts import Part, Tables
from offblock.readers.settings import Settings
from offblock.readers.sheets import Sheet, sheet_of, sheets_in
from offblock.readers.table import TableSource

OneSource: TypeAlias = TableSource | Operations
Source: TypeAlias = OneSource | Sequence[OneSource]

_READERS: dict[str, Callable[[Columns], pl.DataFrame]] = {
    "flights": read_flights,
    "tasks": records.read_tasks,
    "updates": records.read_updates,
    "weather": records.read_weather,
    "aircraft": records.read_aircraft,
}


def singles(sources: Sequence[Source]) -> Iterator[OneSource]:
    for source in sources:
        yield from singles(source) if isinstance(source, list | tuple) else [source]


def parts_of(source: OneSource, settings: Settings, name: str = "table") -> Iterator[Part | UnrecognisedError]:
    """Read one file, frame or record. A table of no known layout gives its error instead of a part."""
    if isinstance(source, Operations):
        tables = tables_of(source)
        tables["flights"] = pl.concat([tables["flights"], tables.pop("withdrawn")], how="diagonal")
        tables = {kind: placed(table, f"{name}, {kind}") for kind, table in tables.items()}
        yield Part(name, "Operations", sum(map(len, tables.values())), tables)
    elif isinstance(source, str | os.PathLike):
        for document in documents_in(Path(source)):
            yield from _document_parts(document, settings)
    else:
        yield _sheet_part(sheet_of(source, name), settings)


def _document_parts(document: Document, settings: Settings) -> Iterator[Part | UnrecognisedError]:
    opening = "" if document.is_workbook or document.is_parquet else document.utf8[:4096].decode(errors="ignore")
    if metar.is_metar(opening):
        reports = metar.reports_in(document.text, document.name)
        yield Part(document.name, "METAR", len(reports), {}, given_flights=_decoding(reports))
    else:
        yield from (_sheet_part(sheet, settings) for sheet in sheets_in(document))


def _sheet_part(sheet: Sheet, settings: Settings) -> Part | UnrecognisedError:
    try:
        dialect, meant = recognise(sheet, settings)
    except UnrecognisedError as error:
        return error
    columns, sieve = Columns(sheet, dialect, meant, settings), Sieve()
    if dialect.table == "set_aside":
        tables = {
            "set_aside": pl.DataFrame([*map(columns.text, ("source", "reason", "content")), columns.number("row")])
        }
    else:
        table = columns.kept(_READERS[dialect.table](columns), sieve)
        tables = {dialect.table: table, "set_aside": sieve.listed()}
    given_flights = _decoding(tables.pop("weather")) if "metar" in meant else None
    meanings = dict.fromkeys(sheet.header) | {theirs: ours for ours, theirs in columns.meant.items()}
    return Part(sheet.name, dialect.name, len(columns), tables, meanings, given_flights)


def _decoding(reports: pl.DataFrame) -> Callable[[pl.DataFrame], Tables]:
    def given_flights(flights: pl.DataFrame) -> Tables:
        scheduled = schema.conform(flights, schema.FLIGHTS).select(SCHEDULED).to_series().drop_nulls().sort()
        sieve = Sieve()
        weather = metar.decoded(reports, (scheduled[0], scheduled[-1]) if len(scheduled) else None, sieve)
        return {"weather": weather, "set_aside": sieve.listed()}

    return given_flights
