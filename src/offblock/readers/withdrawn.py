"""Setting aside the flights that a file's settings list as `withdrawn`, because a later schedule no longer has them."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.rejected_rows import RejectedRows
from offblock.ops.operations import SCHEDULED
from offblock.readers.parts import Part

FLIGHT_AND_TIME = pl.concat_str("carrier", "number", pl.lit(" "), SCHEDULED.dt.strftime("%Y-%m-%dT%H:%MZ"))
"""How the setting names a flight, as in "XA12 2024-06-30T08:05Z"."""

_NAMING = pl.Schema({name: schema.FLIGHTS[name] for name in schema.NAMING})


def without_withdrawn(part: Part, withdrawn: Sequence[str]) -> Part:
    flights = part.tables.get("flights")
    if not withdrawn or flights is None or flights.is_empty():
        return part
    is_listed = FLIGHT_AND_TIME.is_in(list(withdrawn)).fill_null(False)
    is_withdrawn = schema.conform(flights, _NAMING).select(is_listed).to_series()
    rejected = RejectedRows()
    rejected.add(flights.filter(is_withdrawn), Message("reading.withdrawn"))
    lists = (part.tables.get("set_aside", pl.DataFrame()), rejected.table())
    set_aside = pl.concat(schema.conform(rows, schema.SET_ASIDE) for rows in lists if rows.width)
    return replace(part, tables=part.tables | {"flights": flights.filter(~is_withdrawn), "set_aside": set_aside})
