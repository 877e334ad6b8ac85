"""What one file gives, and how the parts of many files become one record."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from offblock.ops import schema
from offblock.ops.assemble import assemble
from offblock.ops.operations import SCHEDULED, Operations
from offblock.ops.sieve import Sieve, once_each
from offblock.readers import metar

Tables = dict[str, pl.DataFrame]
"""Any of `assemble`'s tables, by the names of its arguments, and `set_aside`."""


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
    """METAR still to be decoded. Like `messages`, they name no month, so they wait for the flights."""
    messages: str | None = None
    """The text of MVT or AIDX messages."""


def combine(parts: Iterable[Part]) -> Operations:
    parts = list(parts)
    gathered = [part.tables for part in parts]
    if reports := [part.reports for part in parts if part.reports is not None]:
        gathered += [_decoded(rows, _whole(gathered, "flights")) for rows in reports]
    if messages := [(part.source, part.messages) for part in parts if part.messages is not None]:
        from offblock.readers.messages_files import message_tables

        told = message_tables(messages, _assembled(gathered))
        gathered.append(dict(zip(("flights", "updates", "set_aside"), told, strict=True)))
    return _assembled(gathered)


def _decoded(reports: pl.DataFrame, flights: pl.DataFrame) -> Tables:
    times = schema.conform(flights, pl.Schema({"sobt": schema.TIME, "sibt": schema.TIME}))
    first, last = times.select(first=SCHEDULED.min(), last=SCHEDULED.max()).row(0)
    sieve = Sieve()
    weather = metar.decoded(reports, first and (first, last), sieve)
    return {"weather": weather, "set_aside": sieve.listed()}


def _assembled(gathered: list[Tables]) -> Operations:
    others = {name: _whole(gathered, name) for name in ("updates", "tasks", "weather", "aircraft")}
    ops = assemble(_whole(gathered, "flights"), **others)
    set_aside = _whole([*gathered, {"set_aside": ops.set_aside}], "set_aside")
    return replace(ops, set_aside=once_each(schema.conform(set_aside, schema.SET_ASIDE)))


def _whole(gathered: list[Tables], name: str) -> pl.DataFrame:
    tables = [each[name] for each in gathered if name in each]
    coded = {column.name for table in tables for column in table if column.dtype == pl.Categorical}
    alike = pl.selectors.by_name(*coded, require_all=False).cast(pl.Categorical)
    return pl.concat([table.with_columns(alike) for table in tables] or [pl.DataFrame()], how="diagonal_relaxed")
