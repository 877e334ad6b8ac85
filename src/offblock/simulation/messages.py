"""The timed updates that the airline and air traffic control would have sent. Each uses only what they knew."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from offblock.core.arrays import Floats
from offblock.core.export import ISO_UTC
from offblock.ops.instants import to_times
from offblock.simulation.flying import SLOT_NOTICE_MIN, TAXI_IN_MIN, TAXI_OUT_MIN, Run

Estimate = tuple[str, Floats, Floats]
"""A field, and for every leg when it was issued (NaN if never) and its value."""

FIRST_TARGET_MIN = 90


def registrations(tails: np.ndarray) -> pl.Series:
    return "SIM" + pl.Series(tails + 1).cast(pl.String).str.zfill(3)


def updates(run: Run) -> pl.DataFrame:
    """Columns `leg`, `known_at`, `field` and `value`."""
    arrivals = list(_arrival_estimates(run))
    estimates = [*arrivals, *_departure_estimates(run, arrivals)]
    tables = []
    for field, issued, value in estimates:
        legs = np.flatnonzero((issued < run.cancelled_at) & np.isfinite(value))
        tables.append(_table(field, legs, issued, to_times(np.round(value[legs])).dt.strftime(ISO_UTC)))
    swapped, cancelled = (np.flatnonzero(np.isfinite(times)) for times in (run.swapped_at, run.cancelled_at))
    diverted = np.flatnonzero(run.diversion_min * run.aldt > 0)
    return pl.concat(
        [
            *tables,
            _table("registration", swapped, run.swapped_at, registrations(run.flown[swapped])),
            _table("cancelled", cancelled, run.cancelled_at, "true"),
            _table("diverted", diverted, run.aldt - run.diversion_min, "true"),
        ]
    ).unique(["leg", "known_at", "field"], keep="last", maintain_order=True)


def _table(field: str, legs: np.ndarray, issued: Floats, value: pl.Series | str) -> pl.DataFrame:
    table = pl.DataFrame({"leg": legs, "known_at": to_times(np.round(issued[legs]))})
    return table.with_columns(field=pl.lit(field), value=pl.lit(value, pl.String))


def _arrival_estimates(run: Run) -> Iterator[Estimate]:
    """From the flight plan at take-off, from radar on the approach, and from the usual taxi time on landing."""
    planned_min = run.legs.sibt - run.legs.sobt - TAXI_OUT_MIN - 4
    yield "eibt", run.atot + 1, run.atot + planned_min
    radar = run.aldt + run.reporting.normal(0, 3, len(run.legs))
    yield "eibt", np.clip(radar - 20, run.atot + 2, run.aldt - 1), radar + TAXI_IN_MIN
    yield "eibt", run.aldt, run.aldt + TAXI_IN_MIN


def _departure_estimates(run: Run, arrivals: list[Estimate]) -> Iterator[Estimate]:
    sobt = run.legs.sobt
    yield "eobt", sobt - 180, sobt
    yield "ctot", sobt - SLOT_NOTICE_MIN, run.ctot
    filed = sobt
    for issued, tobt in _targets(run, arrivals):
        yield "tobt", issued, tobt
        sequenced = np.maximum(issued, sobt - 40)
        severity = run.weather.severity[run.weather.hour(np.nan_to_num(issued)), run.legs.origin]
        yield (
            "tsat",
            np.where(sequenced < run.aobt, sequenced, np.nan),
            np.fmax(tobt + 10 * severity, run.ctot - TAXI_OUT_MIN),
        )
        refiled = np.isfinite(issued) & (tobt > filed + 15)
        filed = np.where(refiled, tobt, filed)
        yield "eobt", np.where(refiled, issued, np.nan), filed


def _targets(run: Run, arrivals: list[Estimate]) -> Iterator[tuple[Floats, Floats]]:
    """TOBT follows the inbound by the A-CDM rule, and slips whenever it passes with the aircraft not ready."""
    sobt, turn_min = run.legs.sobt, run.legs.of_type("turn_min") - 5
    tobt, latest = sobt, sobt - FIRST_TARGET_MIN
    yield latest, tobt
    for _, issued, eibt in [*arrivals, ("aibt", run.aibt, run.aibt)]:
        heard, expected = (np.append(times, np.nan)[run.inbound] for times in (issued, eibt))
        while (lapsed := tobt + 3 < heard).any():
            latest, tobt = np.where(lapsed, tobt + 3, latest), np.where(lapsed, tobt + 3 + turn_min, tobt)
            yield np.where(lapsed, latest, np.nan), tobt
        target = np.maximum(sobt, expected + turn_min)
        moved = abs(target - tobt) >= 5
        latest, tobt = np.where(moved, np.maximum(heard, latest), latest), np.where(moved, target, tobt)
        yield np.where(moved, latest, np.nan), tobt
    while (lapsed := tobt + 3 < run.ardt).any():
        yield np.where(lapsed, tobt + 3, np.nan), tobt + 10
        tobt = np.where(lapsed, tobt + 10, tobt)
