"""What one file gives, and how the parts of many files become one record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.exports import Exports
from offblock.ops.assembly.operations import Assembly, assembly_of
from offblock.ops.assembly.rejected_rows import once_each
from offblock.ops.export_order import Export, oldest_first
from offblock.ops.operations import SCHEDULED, Operations
from offblock.readers.tables.estimates import dated_by_their_exports
from offblock.readers.weather.reports import weather_tables

Tables = dict[str, pl.DataFrame]
"""Any of `assemble`'s tables, by the names of its arguments, with `set_aside` and `emptied`."""


@dataclass(frozen=True)
class Part:
    """One table, or one file of messages: typed and in UTC, but not yet joined to any other."""

    source: str
    layout: str
    rows: int
    tables: Tables
    meanings: dict[str, str | None] = field(default_factory=dict)
    """For each name in the header, the column that it was taken to be."""
    reports: pl.DataFrame | None = None
    """Weather still to be decoded. Like `messages`, reports name no month, so they wait for the flights."""
    messages: str | None = None
    """The text of MVT or AIDX messages."""
    is_narrowed: bool = False
    """Whether rows were left unread, because their days are not needed."""
    remarks: Sequence[Message] = ()
    read_with_flights: "Callable[[pl.DataFrame], Part] | None" = None
    """For a table that names its flights by id: reads it, once the flights with ids are known."""
    is_by_number: bool = False
    """Whether that table has only flight numbers, and so needs all the flights."""
    unused: list[str] = field(default_factory=list)
    """The user's own columns that have not been named as inputs."""
    implied_flights: pl.DataFrame | None = None
    """For a table of events: the flights that it names. They count only if no table of flights is read with it."""
    modified_ns: int | None = None
    """When its file was written."""

    def as_export(self, earlier_pieces: Export | None = None) -> Export:
        flights = self.tables.get("flights", pl.DataFrame())
        name = flights.head(1)["source"][0] if len(flights) else self.source
        return (earlier_pieces or Export(name, layout_of([self]), self.modified_ns)).with_rows(flights)


def layout_of(parts: Iterable[Part]) -> str:
    """Their columns, by our names for them."""
    return " ".join(sorted({ours for part in parts for ours in part.meanings.values() if ours}))


def combine(parts: Iterable[Part]) -> Operations:
    """One record, in memory, of all the parts."""
    return assembly_of_parts(list(parts)).record


def assembly_of_parts(parts: Sequence[Part]) -> Assembly:
    exports: dict[str, Export] = {}
    for part in parts:
        exports[part.source] = part.as_export(exports.get(part.source))
    in_order = oldest_first(exports.values())
    gathered = [part.tables for part in parts]
    if reports := [part.reports for part in parts if part.reports is not None]:
        times = schema.conform(
            _concatenated(gathered, "flights"), pl.Schema({"sobt": schema.TIME, "sibt": schema.TIME})
        )
        first, last = times.select(first=SCHEDULED.min(), last=SCHEDULED.max()).row(0)
        gathered += [weather_tables(rows, first and (first, last)) for rows in reports]
    if messages := [(part.source, part.messages) for part in parts if part.messages is not None]:
        gathered.append(tables_from_messages(messages, assembled(gathered, in_order).record))
    return assembled(gathered, in_order)


def tables_from_messages(messages: list[tuple[str, str]], schedule: Operations) -> Tables:
    """What files of messages, each a name and its text, add to the schedule."""
    from offblock.readers.messages.files import message_tables

    return message_tables(messages, schedule)


def assembled(gathered: list[Tables], exports: Sequence[Export]) -> Assembly:
    """All the tables as one, with what the readers left out. `exports` are those that they came from, oldest first."""
    set_aside = schema.conform(_concatenated(gathered, "set_aside"), schema.SET_ASIDE)
    emptied = schema.conform(_concatenated(gathered, "emptied"), schema.EMPTIED)
    others = ("updates", "tasks", "weather", "weather_forecasts", "aircraft")
    tables = {name: _concatenated(gathered, name) for name in others}
    in_order = Exports(exports, emptied)
    tables["updates"] = dated_by_their_exports(tables["updates"], in_order)
    assembly = assembly_of(_concatenated(gathered, "flights"), **tables, exports=in_order)

    def with_losses(ops: Operations) -> Operations:
        rows = once_each(pl.concat([set_aside, ops.set_aside]))
        return replace(ops, set_aside=rows, emptied=pl.concat([emptied, ops.emptied]))

    return replace(assembly, logged=with_losses(assembly.logged), record=with_losses(assembly.record))


def _concatenated(gathered: list[Tables], name: str) -> pl.DataFrame:
    tables = [each[name] for each in gathered if name in each]
    coded = {column for table in tables for column, kind in table.schema.items() if kind == pl.Categorical}
    alike = pl.selectors.by_name(*coded, require_all=False).cast(pl.Categorical)
    return pl.concat([table.with_columns(alike) for table in tables] or [pl.DataFrame()], how="diagonal_relaxed")
