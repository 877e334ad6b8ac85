"""Telling what kind of thing each source is, and handing it to its reader. A new kind of file is added here."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.assembly.rejected_rows import RejectedRows, placed
from offblock.ops.operations import Operations
from offblock.readers.documents import Document, documents_in
from offblock.readers.export import tables_of
from offblock.readers.layouts.dialects import Dialect
from offblock.readers.layouts.headers import UnrecognisedError
from offblock.readers.layouts.recognition import recognise
from offblock.readers.parts import Part
from offblock.readers.plausibility import remarks_on
from offblock.readers.schedules.ssim import read_ssim
from offblock.readers.schedules.ssim_records import holds_ssim
from offblock.readers.settings import ColumnOption, Settings
from offblock.readers.tables import records, task_events
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.estimates import estimates_as_updates
from offblock.readers.tables.flights import read_flights
from offblock.readers.tables.flights_by_number import names_flights_by_number
from offblock.readers.tables.json_records import holds_json
from offblock.readers.tables.large_files import fits_in_one_piece, pieces_of, sheet_on_disk
from offblock.readers.tables.needed_rows import NeededRows, needed_rows
from offblock.readers.tables.own_columns import unused_names, with_own_columns
from offblock.readers.tables.sheets import Sheet, sheet_of, sheets_in
from offblock.readers.tables.table import TableSource
from offblock.readers.weather import open_meteo
from offblock.readers.weather.tables import read_weather
from offblock.readers.weather.text import holds_reports, reports_in

OneSource: TypeAlias = TableSource | Operations
Source: TypeAlias = OneSource | Sequence[OneSource]

_OPENING_BYTES = 8192

_READERS: dict[str, Callable[[Columns], pl.DataFrame]] = {
    "flights": read_flights,
    "weather": read_weather,
    "aircraft": records.read_aircraft,
}

_KEYED_READERS: dict[str, Callable[[Columns, pl.DataFrame | None], pl.DataFrame]] = {
    "tasks": records.read_tasks,
    "task_columns": records.read_task_columns,
    "task_events": task_events.read_task_events,
    "updates": records.read_updates,
}
"""The readers of tables whose rows name a flight. They get the flights with ids, if that is how they name them."""


def singles(sources: Sequence[Source]) -> Iterator[OneSource]:
    """The sources one by one, out of any lists that they are in."""
    for source in sources:
        yield from singles(source) if isinstance(source, list | tuple) else [source]


def parts_of(source: OneSource, settings: Settings, name: str = "table") -> Iterator[Part | UnrecognisedError]:
    """Read one file, frame or record. A table of no known layout gives its error instead of a part."""
    if isinstance(source, Operations):
        yield _record_part(source, name, "Operations")
    elif not isinstance(source, str | os.PathLike):
        yield _sheet_part(sheet_of(source, name), settings)
    elif url_in(source) or _is_sqlite(Path(source)):
        from offblock.store.view import stretches_of

        url = url_in(source)
        for ops in stretches_of(url or Path(source)):
            yield _record_part(ops, "event store" if url else str(source), "event store")
    elif settings.needed_days and (needed_part := _needed_part_of_file(Path(source), settings)):
        yield needed_part
    elif pieces := pieces_of(Path(source), settings.encoding):
        for part in map(partial(_sheet_part, settings=settings), pieces):
            yield part
            if isinstance(part, UnrecognisedError):
                break
    else:
        for document in documents_in(Path(source), settings.encoding):
            yield from _document_parts(document, settings)


def sheets_of(source: OneSource, name: str = "table", encoding: str | None = None) -> Iterator[Sheet]:
    """The tables in one file or frame, unread. A record, an event store or a file of messages has none."""
    if not isinstance(source, str | os.PathLike | Operations):
        yield sheet_of(source, name)
    elif not isinstance(source, Operations) and not url_in(source) and not _is_sqlite(Path(source)):
        if pieces := pieces_of(Path(source), encoding):
            yield next(pieces)
            return
        for document in documents_in(Path(source), encoding):
            if not _part_of_text(document):
                yield from _document_sheets(document)


def paths_among(sources: Sequence[Source]) -> list[Path]:
    """The sources that are files or folders."""
    return [Path(each) for each in singles(sources) if isinstance(each, str | os.PathLike) and not url_in(each)]


def stores_among(sources: Sequence[Source]) -> list[str | Path]:
    """The sources that are event stores: the URL or the SQLite file of each."""
    named = [each for each in singles(sources) if isinstance(each, str | os.PathLike)]
    return [*dict.fromkeys(url_in(each) or Path(each) for each in named if url_in(each) or _is_sqlite(Path(each)))]


def url_in(source: str | os.PathLike[str]) -> str | None:
    """A database URL, even one that has been through `Path`, which drops a slash."""
    found = re.fullmatch(r"(postgres(?:ql)?(?:\+\w+)?)://?(.*)|sqlite://.*", os.fspath(source), re.DOTALL)
    return found and (f"{found[1]}://{found[2]}" if found[1] else found[0])


def _is_sqlite(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(16) == b"SQLite format 3\0"
    return False


def _record_part(ops: Operations, name: str, layout: str) -> Part:
    tables = tables_of(ops)
    del tables["withdrawn"]
    tables = {kind: placed(table, f"{name}, {kind}") for kind, table in tables.items()}
    return Part(name, layout, sum(map(len, tables.values())), tables | {"emptied": ops.emptied})


def _document_parts(document: Document, settings: Settings) -> Iterator[Part | UnrecognisedError]:
    if part := _part_of_text(document):
        yield part
        return
    try:
        sheets = _document_sheets(document)
    except OffblockError as error:
        if error.code != "tables.empty_file" or document.is_workbook or not holds_json(document.utf8):
            raise
        # A service answers with an empty list for an hour with no flights.
        yield Part(document.name, "JSON", 0, {})
    else:
        yield from (_sheet_part(sheet, settings) for sheet in sheets)


def _document_sheets(document: Document) -> list[Sheet]:
    is_text = not (document.is_workbook or document.is_parquet)
    return sheets_in(open_meteo.with_plain_title(document) if is_text else document)


def _part_of_text(document: Document) -> Part | None:
    """A file of weather reports, messages or schedules. None if it is a table."""
    if document.is_workbook or document.is_parquet or holds_json(document.utf8):
        return None
    opening = document.utf8[:_OPENING_BYTES].decode(errors="ignore")
    if re.search(r"(?i)FlightLeg|\b(MVT|MVA|DIV)\b", opening) and (part := _messages_part(document, opening)):
        return part
    if holds_reports(opening):
        reports = reports_in(document.text, document.name)
        return Part(document.name, "METAR or TAF" if "TAF" in opening else "METAR", len(reports), {}, reports=reports)
    return Part(document.name, "SSIM", *read_ssim(document.text, document.name)) if holds_ssim(opening) else None


def _messages_part(document: Document, opening: str) -> Part | None:
    from offblock.readers.messages.files import holds_messages, is_xml, messages_in, without_weather

    if not holds_messages(opening):
        return None
    messages, weather = without_weather(document.text)
    reports = reports_in(weather, document.name) if weather else None
    count = sum(1 for _ in messages_in(messages)) + (0 if reports is None else len(reports))
    return Part(document.name, "AIDX" if is_xml(opening) else "MVT", count, {}, reports=reports, messages=messages)


def _sheet_part(sheet: Sheet, settings: Settings) -> Part | UnrecognisedError:
    try:
        dialect, meant = recognise(sheet, settings)
    except OffblockError as error:
        from offblock.readers.suggest.sheets import likely_columns

        if error.parameters.get("kind") == "flights" and (matches := likely_columns(sheet, settings)):
            error.parameters["hint"] = Message("tables.likely_matches", option=ColumnOption(matches))
        if isinstance(error, UnrecognisedError):
            return error
        raise
    if needed := _needed_rows(sheet, dialect, meant, settings):
        return _needed_part(needed, dialect, meant, settings)
    columns = Columns(sheet, dialect, meant, settings)
    by_number = names_flights_by_number(columns)
    if by_number or (dialect.table in _KEYED_READERS and records.names_flights_by_id(columns)):
        read = partial(_part_of, columns)
        return Part(sheet.name, dialect.name, len(columns), {}, read_with_flights=read, is_by_number=by_number)
    return _part_of(columns)


def _needed_part_of_file(path: Path, settings: Settings) -> Part | None:
    """The needed days of a file of flights, without holding the rest of it. None if it must be read as usual."""
    # Whatever is wrong with the file is then found again, and reported.
    with suppress(OffblockError):
        if sheet := sheet_on_disk(path):
            dialect, meant = recognise(sheet, settings)
            needed = _needed_rows(sheet, dialect, meant, settings)
            if needed and fits_in_one_piece(needed.rows):
                return _needed_part(needed, dialect, meant, settings)
    return None


def _needed_rows(sheet: Sheet, dialect: Dialect, meant: dict[str, str], settings: Settings) -> NeededRows | None:
    if not settings.needed_days or dialect.table != "flights" or settings.fill_down:
        return None
    return needed_rows(sheet, dialect, meant, settings.needed_days)


def _needed_part(needed: NeededRows, dialect: Dialect, meant: dict[str, str], settings: Settings) -> Part:
    sheet = needed.sheet
    if not needed.rows and not needed.are_all:
        no_flights = {"flights": pl.DataFrame()}
        return Part(sheet.name, dialect.name, 0, no_flights, dict.fromkeys(sheet.header), is_narrowed=True)
    return replace(_part_of(Columns(sheet, dialect, meant, settings)), is_narrowed=not needed.are_all)


def _part_of(columns: Columns, known_flights: pl.DataFrame | None = None) -> Part:
    kind = columns.dialect.table
    rejected = RejectedRows()
    implied_flights = None
    if kind == "set_aside":
        texts = map(columns.text, ("source", "reason", "content", "code"))
        tables = {kind: pl.DataFrame([*texts, columns.number("row")])}
    else:
        table = _KEYED_READERS[kind](columns, known_flights) if kind in _KEYED_READERS else _READERS[kind](columns)
        table = columns.sound_rows(table, rejected)
        if kind == "flights":
            columns.remarks += remarks_on(table, columns)
            table = with_own_columns(table, columns)
        tables = {"tasks": records.as_task_rows(table)} if kind == "task_columns" else {kind: table}
        if kind == "task_events":
            tables = task_events.tasks_and_updates(table)
            implied_flights = task_events.flights_in(with_own_columns(table, columns))
        tables |= {"set_aside": rejected.table(), "emptied": rejected.cells()}
    if kind == "flights":
        tables["updates"] = estimates_as_updates(tables["flights"], columns.settings.issued)
    reports = tables.pop("weather", None)
    return Part(
        columns.sheet.name,
        columns.dialect.name,
        columns.rows_read,
        tables,
        columns.meanings(),
        reports,
        remarks=columns.remarks,
        unused=unused_names(columns),
        implied_flights=implied_flights,
    )
