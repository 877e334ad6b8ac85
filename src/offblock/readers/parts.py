"""What one file gives, and how the parts of many files become one record."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import polars as pl

from offblock.ops import schema
from offblock.ops.assemble import assemble
from offblock.ops.operations import Operations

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
    given_flights: Callable[[pl.DataFrame], Tables] | None = None
    """What can be read only beside the flights of the other parts, since it names no month."""


def combine(parts: Iterable[Part]) -> Operations:
    gathered: dict[str, list[pl.DataFrame]] = defaultdict(list)

    def gather(tables: Tables) -> None:
        for name, table in tables.items():
            gathered[name].append(table)

    def whole(name: str) -> pl.DataFrame:
        return pl.concat(gathered[name] or [pl.DataFrame()], how="diagonal_relaxed", rechunk=True)

    waiting = []
    for part in parts:
        gather(part.tables)
        if part.given_flights:
            waiting.append(part.given_flights)
    for given_flights in waiting:
        gather(given_flights(whole("flights")))
    ops = assemble(whole("flights"), **{name: whole(name) for name in ("updates", "tasks", "weather", "aircraft")})
    set_aside = pl.concat([schema.conform(rows, schema.SET_ASIDE) for rows in (*gathered["set_aside"], ops.set_aside)])
    return replace(ops, set_aside=set_aside.sort("source", "row", maintain_order=True))
