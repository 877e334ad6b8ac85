"""The tables of the record. Every time is UTC; airports go by IATA code where they have one."""

from functools import lru_cache

import polars as pl

from offblock.ops.fields import ACTUALS as ACTUALS
from offblock.ops.fields import DELAY_CAUSES as DELAY_CAUSES
from offblock.ops.fields import ESTIMATES as ESTIMATES
from offblock.ops.fields import FIELDS
from offblock.ops.fields import OWN_COLUMN_PREFIX as OWN_COLUMN_PREFIX
from offblock.ops.fields import TIME as TIME

KEY = ["carrier", "number", "origin", "sobt"]
"""What names a departure. A retiming is an update and never changes it."""

ARRIVAL_KEY = ["carrier", "number", "destination", "sibt"]
"""What names a leg of which the log holds only the arrival."""

NAMING = [*KEY, "destination", "sibt", "registration"]
"""The columns by which an update, a task or a message names its leg."""

FLIGHTS = pl.Schema(
    {
        "id": pl.UInt32,
        **{name: field.type for name, field in FIELDS.items() if name not in ESTIMATES},
        "inbound_id": pl.UInt32,  # only where the log itself pairs the legs
        "posted_at": TIME,  # when the leg was first known, if that was not from the start
        "paired_at": TIME,  # the same for `inbound_id`
        "sibt_assumed": pl.Boolean,  # true for an arrival that the log gives no SIBT, and otherwise null
    }
)

TASKS = pl.Schema({"id": pl.UInt32, "task": pl.String, "start": TIME, "end": TIME, "vehicle_arrived": TIME})

TASK_TIMES = ["start", "end", "vehicle_arrived"]

UPDATES = pl.Schema({"id": pl.UInt32, "known_at": TIME, "field": pl.String, "value": pl.String})
"""A field is one of `fields.UPDATABLE`, `<task>_start`, `<task>_end` or `fields.DECIDED`.

A value is spelled by `fields.as_text`. Null takes the earlier value back, as a return to stand does with `aobt`.
ELDT and EIBT belong to the arriving leg.
Rows are sorted by `id` and `known_at`, and of two with the same flight, field and time the later row holds.
"""

WEATHER = pl.Schema(
    {
        "airport": pl.String,
        "observed": TIME,  # for an hourly summary, the end of its hour
        "wind_kt": pl.Float32,
        "wind_direction": pl.Float32,
        "gust_kt": pl.Float32,
        "visibility_m": pl.Float32,
        "ceiling_ft": pl.Float32,
        "temperature_c": pl.Float32,
        "pressure_hpa": pl.Float32,
        "precipitation_mm": pl.Float32,
        "phenomena": pl.String,  # METAR present weather: "-SN BR"
    }
)

WEATHER_MEASURES = [name for name in WEATHER if name not in ("airport", "observed")]

WEATHER_FORECASTS = pl.Schema(
    {
        "airport": pl.String,
        "issued": TIME,  # the forecast counts as known from then
        "valid_from": TIME,
        "valid_to": TIME,  # the first instant that the row no longer covers
        "temporary": pl.Boolean,  # a TAF's TEMPO or PROB group, or the period in which a BECMG change takes place
        "probability": pl.Float32,  # 0.3 for PROB30, and 1 where none is stated
        **{name: WEATHER[name] for name in WEATHER_MEASURES},
    }
)
"""Within one airport's issue, the rows that are not temporary do not overlap, and give the prevailing weather.

Temporary rows lie on top of them. Every row is whole: what its group does not mention is the prevailing value.
Rows are sorted by `airport`, `issued` and `valid_from`.
"""

WEATHER_FORECAST_KEY = ["airport", "issued", "valid_from", "temporary", "valid_to", "probability"]

AIRCRAFT = pl.Schema({"registration": pl.String, "aircraft_type": pl.String, "seats": pl.Int32, "year": pl.Int32})

OWN_COLUMNS = pl.Schema({"id": pl.UInt32})
"""Beside `id`, this table has the user's own columns of flights as text, each named with OWN_COLUMN_PREFIX.

They say nothing of when they became known. A model reads only those that were named as its inputs, with that moment.
"""

SET_ASIDE = pl.Schema(
    {"source": pl.String, "row": pl.UInt32, "reason": pl.String, "content": pl.String, "code": pl.String}
)
"""`reason` is worded in the language in use when the row was read. Programs should test `code`."""

EMPTIED = pl.Schema({**SET_ASIDE, "column": pl.String()})
"""Cells that could not be used, of rows that were kept. `content` is the cell as it was written."""


def conform(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The table with exactly the schema's columns and types; one that it lacks is all null."""
    columns = set(table.columns)
    if columns.isdisjoint(schema):
        return empty(schema).clear(len(table))
    return table.select(_as_kind(name, kind, name in columns) for name, kind in schema.items())


def empty(schema: pl.Schema) -> pl.DataFrame:
    """As `schema.to_frame()`, which is slow enough to be a fifth of the work on a small log."""
    return _empty(*schema.items()).clone()


@lru_cache(4096)
def _as_kind(name: str, kind: pl.DataType, is_given: bool) -> pl.Expr:
    return pl.col(name).cast(kind) if is_given else pl.lit(None, kind).alias(name)


@lru_cache(256)
def _empty(*columns: tuple[str, pl.DataType]) -> pl.DataFrame:
    return pl.Schema(columns).to_frame()
