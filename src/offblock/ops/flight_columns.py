"""Any column of the flights under the name that a user gives it, as `--by` takes it."""

import re
from collections.abc import Iterator, Mapping
from unicodedata import normalize

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import LANGUAGES, templates, text
from offblock.ops.local_time import local_times
from offblock.ops.operations import SCHEDULED, Operations
from offblock.ops.schema import FLIGHTS, OWN_COLUMN_PREFIX

_INTERNAL = ("id", "inbound_id", "posted_at", "paired_at", "sibt_assumed")

_AIRPORT = pl.when(col("sobt").is_null()).then("destination").otherwise("origin")
_DERIVED = {
    "airport": _AIRPORT,
    "flight": pl.concat_str("carrier", "number"),
    "route": pl.concat_str("origin", "destination", separator="-"),
}
_OF_LOCAL_TIME = {
    "month": col("local").dt.strftime("%Y-%m"),
    "day": col("local").dt.date(),
    "hour": col("local").dt.hour(),
}

_OTHER_NAMES = {
    "carrier": ("airline", "航司", "承运人"),
    "airport": ("station", "航站", "数据来源"),
    "stand": ("停机位",),
    "registration": ("tail", "注册号"),
    "day": ("date",),
}
"""Names in use beside a column's own and its headings."""

HANDLER_NAME = re.compile(r"(?i)handler|handling.?(agent|company)|\bgha\b|代理|地服(公司|单位)|保障单位")
"""The record has no column for the ground handler, but many logs have one of their own with such a name."""


def flight_column(ops: Operations, name: str, read_as: Mapping[str, str] | None = None) -> pl.Series:
    """A value for each row of `ops.flights`: the last that was known, and null where there is none.

    `name` is a column of the record or its heading in any language, one of the user's own columns, or one that follows
    from those, such as `route` or the local `day`. Case, spaces and punctuation do not count. `read_as` gives the
    record's name for headers of the user's files, so that those can be named too.
    """
    headers = [(header, column) for header, column in (read_as or {}).items() if column in (*FLIGHTS, *_DERIVED)]
    for candidate, column in (*_names(ops), *headers):
        if _plain(candidate) == _plain(name):
            return _values(ops, column).alias(name)
    usual = ["carrier", "origin", "destination", "stand", "aircraft_type", *_DERIVED, *_OF_LOCAL_TIME]
    names = text("report.list_separator").join([*own_column_names(ops), *usual])
    raise OffblockError("values.no_such_flight_column", name=name, names=names)


def own_column_names(ops: Operations) -> list[str]:
    """The user's own columns, as their files name them."""
    return [name.removeprefix(OWN_COLUMN_PREFIX) for name in ops.own_columns.columns if name != "id"]


def _names(ops: Operations) -> Iterator[tuple[str, str]]:
    """Each name with the column that it means. The user's own columns come first, so they are never hidden."""
    for own in own_column_names(ops):
        yield own, OWN_COLUMN_PREFIX + own
        yield OWN_COLUMN_PREFIX + own, OWN_COLUMN_PREFIX + own
    handlers = [own for own in own_column_names(ops) if HANDLER_NAME.search(own)]
    if len(handlers) == 1:
        yield from ((name, OWN_COLUMN_PREFIX + handlers[0]) for name in ("handler", "保障代理"))
    for column in (*FLIGHTS, *_DERIVED, *_OF_LOCAL_TIME):
        if column not in _INTERNAL:
            headings = (str(templates("columns", language).get(column, column)) for language in LANGUAGES)
            yield from ((name, column) for name in (column, *headings, *_OTHER_NAMES.get(column, ())))


def _values(ops: Operations, column: str) -> pl.Series:
    flights = ops.flights
    if column in _DERIVED:
        return flights.select(_DERIVED[column]).to_series()
    if column in _OF_LOCAL_TIME:
        local = local_times(*flights.select(SCHEDULED, _AIRPORT))
        return local.to_frame("local").select(_OF_LOCAL_TIME[column]).to_series()
    if column in ops.own_columns:
        written = flights.select("id").join(ops.own_columns, "id", "left", maintain_order="left")[column]
        return written.str.strip_chars().replace("", None)
    if FLIGHTS[column] == pl.String:
        # The flights keep the planned stand and aircraft, and a change is an update.
        changed = ops.updates.filter(field=column).unique("id", keep="last").select("id", "value")
        joined = flights.select("id", column).join(changed, "id", "left", maintain_order="left")
        return joined["value"].fill_null(joined[column])
    return flights[column]


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, normalize("NFKC", name).casefold())) or name
