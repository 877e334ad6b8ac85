"""Flights as the network sees them: season, time slot, recorded causes and delay."""

from typing import Literal

import polars as pl
from polars import col

from offblock.ops import schema
from offblock.ops.airports import zone_of
from offblock.ops.operations import Operations

Side = Literal["departure", "arrival"]

SEASONS = ("winter-spring", "summer-autumn")
SLOT_HOURS = (8, 11, 15, 21)
SLOTS = ("0-8", "8-11", "11-15", "15-21", "21-24")

BTS_CAUSES = tuple(name.removesuffix("_delay") for name in schema.DELAY_CAUSES)
IATA_CAUSES = {
    "passengers": "1[1-9]|P[A-Z]",
    "cargo": "2[1-9]|C[A-Z]",
    "ramp": "3[1-9]|G[A-Z]",
    "technical": "4[1-8]|T[A-Z]",
    "damage_or_it": "5[1-8]|[DE][A-Z]",
    "crew": "6[1-9]|F[A-Z]",
    "weather": "7[1-7]|W[A-Z]",
    "flow_control": "8[1-4]|A[TXEW]",
    "airport": "8[5-9]|A[SGFDM]",
    "reactionary": "9[1-6]|R[A-Z]",
}
"""The groups of AHM 730 codes, in figures and in letters. Any other code is the cause `other`."""

CAUSES = tuple(dict.fromkeys([*BTS_CAUSES, *IATA_CAUSES, "other"]))
UNCONTROLLABLE = frozenset({"weather", "nas", "security", "flow_control", "airport", "military"})
"""Causes that an airline can do little about."""


def flight_table(ops: Operations, side: Side) -> pl.DataFrame:
    """A row for each scheduled departure, or arrival, at its `station`. One that never took place has no `delay`."""
    station, due, actual = ("origin", "sobt", "aobt") if side == "departure" else ("destination", "sibt", "aibt")
    lost = col("cancelled").fill_null(False) | (col("diverted").fill_null(False) & (side == "arrival"))
    flights = ops.flights.filter(col(due).is_not_null())
    local = _local(flights, station, due)
    flights = flights.select(
        "carrier",
        "delay_codes",
        *schema.DELAY_CAUSES,
        station=station,
        # BTS files a flight under the day that it was due to leave.
        day=local.dt.date() if side == "departure" else _local(flights, "origin", "sobt").fill_null(local).dt.date(),
        slot=pl.Series(SLOT_HOURS).search_sorted(local.dt.hour(), "right"),
        delay=pl.when(~lost).then((col(actual) - col(due)).dt.total_seconds() / 60),
    )
    return flights.with_columns(season=_in_summer_schedule(col("day")), causes=_recorded_causes())


def _local(flights: pl.DataFrame, airport: str, time: str) -> pl.Series:
    """An unknown airport keeps UTC."""
    zones = {code: zone_of(code) or "UTC" for code in flights[airport].unique().drop_nulls()}
    zone = col(airport).replace_strict(zones, default="UTC", return_dtype=pl.String)
    clocks = pl.repeat(None, len(flights), dtype=pl.Datetime("us"), eager=True)
    for (name,), part in flights.select(time, zone=zone).with_row_index().group_by("zone"):
        clocks.scatter(part["index"], part[time].dt.convert_time_zone(str(name)).dt.replace_time_zone(None))
    return clocks


def _in_summer_schedule(day: pl.Expr) -> pl.Expr:
    """IATA's summer runs from the last Sunday of March to the eve of the last Sunday of October."""
    next_sunday = day + pl.duration(days=7 - day.dt.weekday() % 7)
    return next_sunday.dt.month().is_between(4, 10)


def _recorded_causes() -> pl.Expr:
    # After a slash, four digits are a duration, as in an MVT. A lone zero is no code.
    codes = col("delay_codes").str.to_uppercase().str.replace_all(r"/\d{4}\b|[,;+|/]|^0$", " ")

    def code(pattern: str) -> str:
        return rf"(?:^|\s)(?:{pattern})(?:[^\d\s]\S*|\b)"

    found = {name: [codes.str.contains(code(pattern))] for name, pattern in IATA_CAUSES.items()}
    found["other"] = [codes.str.replace_all(code("|".join(IATA_CAUSES.values())), "").str.contains(r"\S")]
    for name in BTS_CAUSES:
        found.setdefault(name, []).append(col(f"{name}_delay") > 0)
    return pl.struct(pl.any_horizontal(found[name]).fill_null(False).alias(name) for name in CAUSES)


def daily_tallies(flown: pl.DataFrame, late_min: float) -> pl.DataFrame:
    return flown.group_by("day", "carrier", airport="station").agg(
        flights=pl.len(), late=(col("delay") >= late_min).sum()
    )
