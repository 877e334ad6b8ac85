"""Reading any mix of sources into one record, with an account of what was done."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar, cast

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.files import paths_in
from offblock.core.messages import Message, text
from offblock.core.progress import track
from offblock.ops import schema
from offblock.ops.assembly.cancellations import export_time, movements_of, with_cancellations_known
from offblock.ops.export_order import last_modified
from offblock.ops.operations import Operations
from offblock.ops.schema import NAMING
from offblock.readers.archive import Archive
from offblock.readers.documents import files_in
from offblock.readers.kinds import OneSource, Source, parts_of, paths_among, singles, url_in
from offblock.readers.layouts.headers import UnrecognisedError, check_column_map, key, listed
from offblock.readers.parts import Part
from offblock.readers.settings import Settings
from offblock.readers.withdrawn import without_withdrawn

Read = TypeVar("Read", bound=Operations | Archive)

_FLIGHT_IDS = pl.Schema([("flight_id", pl.String()), *((name, schema.FLIGHTS[name]) for name in NAMING)])


@dataclass(frozen=True)
class Reading(Generic[Read]):
    """A record, and how it was read."""

    ops: Read
    parts: list[Part]
    """An account of each table or file of messages, without its rows."""
    skipped: list[str]
    """The tables of no known layout that lay beside known ones in a folder, archive or workbook."""

    def remarks(self) -> list[Message]:
        """What the user should hear of, besides the rows set aside."""
        skipped = [Message("reading.skipped", source=source) for source in self.skipped]
        remarks = [*skipped, *(remark for part in self.parts for remark in part.remarks)]
        unordered = self.ops.set_aside.filter(code="assembly.order_unknown").unique("source", maintain_order=True)
        remarks += [Message("reading.order_unknown", source=source) for source in unordered["source"]]
        if unused := list(dict.fromkeys(name for part in self.parts for name in part.unused)):
            remarks.append(Message("inputs.unused", names=listed(unused)))
        return remarks


class _EveryFlightNeededError(Exception):
    """Stops a reading of only some days as soon as it is seen not to be enough."""


def examine(sources: Sequence[Source], settings: Settings, join: Callable[[Iterator[Part]], Read]) -> Reading[Read]:
    """Read the sources. `join` makes one record of their parts: `combine` in memory, or `record_of` on disk."""
    skipped: list[UnrecognisedError] = []
    accounts: list[Part] = []

    def checked_parts() -> Iterator[Part]:
        needs_every_flight = False
        has_flights = False
        for part in each_part(sources, settings, skipped):
            needs_every_flight |= _needs_every_flight(part)
            accounts.append(replace(part, tables={}, reports=None, messages=None, implied_flights=None))
            if needs_every_flight and any(account.is_narrowed for account in accounts):
                raise _EveryFlightNeededError
            has_flights |= "flights" in part.tables
            yield part
        if skipped and not has_flights:
            raise skipped[0]
        _check_that_mapped_columns_exist(settings, accounts)

    try:
        ops = join(checked_parts())
    except _EveryFlightNeededError:
        return examine(sources, replace(settings, needed_days=None), join)
    if (needed := settings.needed_days) and any(part.is_narrowed for part in accounts):
        # Where the log does not reach the forecast's instant, the user is told what it does cover.
        covers_the_instant = ops.span and ops.span[0] <= needed.at <= ops.span[1]
        if not covers_the_instant:
            return examine(sources, replace(settings, needed_days=None), join)
    return Reading(_finished(ops, sources, accounts, settings), accounts, [error.source for error in skipped])


def _needs_every_flight(part: Part) -> bool:
    """Whether a part would be misread, or set aside, if the flights of other days were missing."""
    has_undated_weather = part.reports is not None and (
        "observed" not in part.reports or part.reports["observed"].has_nulls()
    )
    names_flights = any(len(part.tables.get(name, ())) for name in ("tasks", "updates")) or part.messages is not None
    return has_undated_weather or names_flights


def _finished(ops: Read, sources: Sequence[Source], parts: list[Part], settings: Settings) -> Read:
    files = tuple(path.name for path in paths_among(sources))
    paths = tuple(path.absolute() for path in paths_in(sources))
    if isinstance(ops, Archive):
        ops.files, ops.paths = files, paths
        if settings.issued:
            ops.exported = None
        return ops
    named = replace(ops, files=files, paths=paths)
    exported = export_time(movements_of(named), last_modified(part.as_export() for part in parts))
    return cast(Read, named if settings.issued else with_cancellations_known(named, exported))


def _check_that_mapped_columns_exist(settings: Settings, parts: list[Part]) -> None:
    names = list(dict.fromkeys(name for part in parts for name in part.meanings))
    keys = set(map(key, names))
    if absent := [theirs for theirs, ours in settings.columns.items() if ours and keys and key(theirs) not in keys]:
        raise OffblockError("reading.no_column_to_rename", column=absent[0], names=listed(names))


def each_part(sources: Sequence[Source], settings: Settings, skipped: list[UnrecognisedError]) -> Iterator[Part]:
    """Read one file at a time. Tables of no known layout go to `skipped`, unless a source has nothing else."""
    flights_with_ids = []
    waiting = []
    implied = []
    has_flights = False
    for part in _parts_of_files(sources, settings, skipped):
        has_flights |= "flights" in part.tables
        if part.implied_flights is not None:
            implied.append(Part(part.source, part.layout, 0, {"flights": part.implied_flights}, part.meanings))
        if part.read_with_flights:
            waiting.append((part, part.read_with_flights))
            continue
        if "flight_id" in part.tables.get("flights", ()):
            flights_with_ids.append(schema.conform(part.tables["flights"], _FLIGHT_IDS))
        yield part
    if not has_flights:
        yield from implied
    every_flight = _every_flight(sources, settings) if any(part.is_by_number for part, _ in waiting) else []
    for part, read_with_flights in waiting:
        if not (flights := every_flight if part.is_by_number else flights_with_ids):
            code = "reading.no_schedule_of_events" if part.is_by_number else "reading.no_flight_ids"
            raise OffblockError(code, source=part.source)
        yield replace(read_with_flights(pl.concat(flights)), modified_ns=part.modified_ns)


def _every_flight(sources: Sequence[Source], settings: Settings) -> list[pl.DataFrame]:
    """The names of all flights. Few tables need them, so the files are read again and no other reading holds them."""
    parts = _parts_of_files(sources, replace(settings, needed_days=None), [])
    return [schema.conform(part.tables["flights"], _FLIGHT_IDS) for part in parts if "flights" in part.tables]


def _parts_of_files(sources: Sequence[Source], settings: Settings, skipped: list[UnrecognisedError]) -> Iterator[Part]:
    for each in (settings, *settings.files.values()):
        check_column_map(each.columns)
    sources_with_parts = set()
    first_refusals: dict[int, UnrecognisedError] = {}
    for number, file in track(files_of(sources), text("reading.progress"), unit="file"):
        own = settings.for_file(file) if isinstance(file, Path) else settings
        for part in parts_of(file, own, f"table {number}"):
            if isinstance(part, UnrecognisedError):
                skipped.append(part)
                first_refusals.setdefault(number, part)
            else:
                sources_with_parts.add(number)
                yield replace(without_withdrawn(part, own.withdrawn), modified_ns=_modified_ns(file))
    for number in first_refusals.keys() - sources_with_parts:
        raise first_refusals[number]


def _modified_ns(source: OneSource) -> int | None:
    return next((path.stat().st_mtime_ns for path in paths_among([source])), None)


def files_of(sources: Sequence[Source]) -> list[tuple[int, OneSource]]:
    """Each frame, and each file once, with the number of the source that gave it. Folders are listed."""
    files: dict[object, tuple[int, OneSource]] = {}
    for number, source in enumerate(singles(sources), 1):
        if isinstance(source, str | os.PathLike) and not url_in(source):
            for path in files_in(Path(source)):
                files.setdefault(path.resolve(), (number, path))
        else:
            files[number] = (number, source)
    if not files:
        raise OffblockError("reading.nothing_to_read")
    return list(files.values())
