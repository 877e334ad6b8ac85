"""Flights as the network of causes sees them: the season, the time slot, the recorded causes and the delay."""

from typing import Literal, NamedTuple

import polars as pl
from polars import col

from offblock.ops import schema
from offblock.ops.assumed_arrivals import GIVEN_SIBT
from offblock.ops.delay_codes import BTS_CAUSES, CAUSES, OTHER, codes_in, group_of
from offblock.ops.local_time import local_times
from offblock.ops.operations import SCHEDULED, Operations

Side = Literal["departure", "arrival"]

SEASONS = ("winter-spring", "summer-autumn")
SEASON_LABELS = {"nov-mar": SEASONS[0], "apr-oct": SEASONS[1]}
"""The seasons have northern names. People see their months instead, and may give either."""

SLOT_EDGES_HOUR = (8, 11, 15, 21)
SLOTS = ("0-8", "8-11", "11-15", "15-21", "21-24")

UNCONTROLLABLE = frozenset({"weather", "nas", "security", "flow_control", "airport", "military"})
"""Causes that an airline can do little about."""


class _SideColumns(NamedTuple):
    airport: str
    scheduled: str
    actual: str
    runway: str


_COLUMNS = {
    "departure": _SideColumns("origin", "sobt", "aobt", "atot"),
    "arrival": _SideColumns("destination", "sibt", "aibt", "aldt"),
}


def flight_table(
    ops: Operations, side: Side, groups: pl.Series | None = None, *, on_runway: bool = False
) -> pl.DataFrame:
    """A row for each scheduled departure, or each scheduled arrival.

    It has the `carrier`, the `airport`, the local `day`, the `season` and `slot` as indices, and the `delay` in
    minutes, which is null for a flight that did not take place. `causes` has a flag for each of CAUSES, and
    `other_codes` lists the delay codes that fall in no group. BTS's minutes by cause are kept too. `scheduled` and
    `local` are the time by which a period chooses the flight, and `group` is its value in `groups`.
    """
    columns = _COLUMNS[side]
    flights = ops.flights.with_columns(GIVEN_SIBT, group=groups).drop_nulls(columns.scheduled)
    local_time = local_times(flights[columns.scheduled], flights[columns.airport])
    # BTS files an arrival under the day on which it was due to leave.
    filed_at = local_times(flights["sobt"], flights["origin"]).fill_null(local_time)
    did_not_happen = col("cancelled").fill_null(False) | (col("diverted").fill_null(False) & (side == "arrival"))
    actual = columns.runway if on_runway else columns.actual
    delay_min = (col(actual) - col(columns.scheduled)).dt.total_seconds() / 60
    table = flights.select(
        "carrier",
        "group",
        *schema.DELAY_CAUSES,
        airport=columns.airport,
        scheduled=SCHEDULED,
        local=filed_at,
        day=filed_at.dt.date(),
        slot=pl.Series(SLOT_EDGES_HOUR).search_sorted(local_time.dt.hour(), "right"),
        delay=pl.when(~did_not_happen).then(delay_min),
        codes=codes_in(col("delay_codes")),
    )
    cause_of = {code: group_of(code) for code in table["codes"].explode().drop_nulls().unique()}
    other_codes = [code for code, group in cause_of.items() if group == OTHER]
    return table.with_columns(
        season=_is_in_summer_season(col("day")),
        causes=pl.struct(_has_cause(name, cause_of).alias(name) for name in CAUSES),
        other_codes=col("codes").list.set_intersection(pl.lit(other_codes, pl.List(pl.String))),
    ).drop("codes")


def _has_cause(name: str, cause_of: dict[str, str]) -> pl.Expr:
    signs = [pl.repeat(False, pl.len())]
    if name in BTS_CAUSES:
        signs.append(col(f"{name}_delay") > 0)
    if codes := [code for code, group in cause_of.items() if group == name]:
        signs.append(col("codes").list.eval(pl.element().is_in(codes)).list.any())
    return pl.any_horizontal(signs).fill_null(False)


def _is_in_summer_season(day: pl.Expr) -> pl.Expr:
    """IATA's summer runs from the last Sunday of March to the eve of the last Sunday of October."""
    next_sunday = day + pl.duration(days=7 - day.dt.weekday() % 7)
    # The first Sunday after a day is in April to October exactly if the day is in that season.
    return next_sunday.dt.month().is_between(4, 10)
