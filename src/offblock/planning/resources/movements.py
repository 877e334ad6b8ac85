"""An airport's departures and arrivals, with their times in each scenario and all that a need may depend on."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Ints, first_known
from offblock.forecast.cases import Cases, Period
from offblock.ops.aircraft_sizes import sizes_of
from offblock.ops.airlines import airline_code
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.instants import minute_of
from offblock.ops.operations import SCHEDULED
from offblock.ops.timeline import Timeline, present
from offblock.outlook.result import Outlook
from offblock.outlook.scenarios import MOST_MINUTES, Minutes, in_every_scenario
from offblock.planning.resources.needs import FURTHEST_START_MIN
from offblock.planning.resources.parking import Parking


@dataclass(frozen=True)
class Movements:
    """The departures, or the arrivals. Times count from the outlook's instant, with a column for each scenario."""

    table: pl.DataFrame
    """The columns `carrier`, `aircraft_type`, `size_code`, `stand` and `remote_stand`."""
    actual: Minutes
    scheduled: Minutes
    """As last retimed. It has one column."""
    operates: Bools
    leaves: Minutes
    """When the aircraft is next off block. It is MOST_MINUTES if that is not known."""


def is_of(carrier: str | None) -> pl.Expr:
    """Whether a flight is this carrier's. With None, every flight is."""
    return col("carrier").str.to_uppercase() == airline_code(carrier).upper() if carrier else pl.lit(True)


def departures_from(
    airport: str, outlook: Outlook, period: Period, carrier: str | None, parking: Parking | None
) -> Movements:
    """Those that have left are among them, since work goes on after off-block."""
    legs = outlook.legs
    is_wanted = legs.table.select(is_of(carrier) & (col("origin") == airport) & col("sobt").is_not_null())
    rows = np.flatnonzero(is_wanted.to_series().fill_null(False).to_numpy())
    cases = _cases(outlook, period, _rows_in(period.timeline, outlook)[rows])
    drawn = outlook.scenarios[rows].as_forecast()
    table = _described(cases, cases, legs.table["aircraft_type"].gather(rows))
    table = _as_parked(table, parking, cases)
    scheduled = first_known(cases.known("sobt"), cases.sobt) - legs.zero
    return Movements(table, drawn.offblock, in_every_scenario(scheduled), ~drawn.cancelled, drawn.offblock)


def arrivals_at(
    airport: str, outlook: Outlook, period: Period, carrier: str | None, parking: Parking | None
) -> Movements:
    """One that the scenarios lack, such as a very long flight, comes in at its plain estimate in all of them."""
    legs, timeline = outlook.legs, period.timeline
    row_in_legs = np.full(len(timeline) + 1, -1)
    row_in_legs[_rows_in(timeline, outlook)] = np.arange(len(legs))
    every = _cases(outlook, period, np.arange(len(timeline)))
    cases = every[_comes_in(airport, every, carrier) & ((row_in_legs[:-1] >= 0) | _is_under_way_or_ahead(every))]
    rows = row_in_legs[cases.rows]
    is_drawn = rows >= 0

    estimate = in_every_scenario(cases.in_block_of(cases.rows) - legs.zero)
    actual = np.repeat(estimate, outlook.scenarios.count, axis=1)
    operates = np.ones(actual.shape, bool)
    drawn = outlook.scenarios[rows[is_drawn]].as_forecast()
    actual[is_drawn], operates[is_drawn] = drawn.inblock(slice(None)), ~drawn.cancelled

    onward = _next_departures(every)[cases.rows]
    # A leg's own stand is the one that it leaves from. It comes in on that of the aircraft's next departure.
    has_only_arrival = np.isnan(cases.sobt) & (onward < 0)
    on_stand = Cases(period, np.where(has_only_arrival, cases.rows, onward), cases.now)
    types = legs.table["aircraft_type"].gather(present(rows)).fill_null(cases.text("aircraft_type"))
    scheduled = in_every_scenario(first_known(cases.known("sibt"), timeline.sibt[cases.rows]) - legs.zero)
    leaves = _off_blocks(outlook, row_in_legs[onward])
    # A stand plan names an aircraft by its departure, or else by its arrival.
    named = Cases(period, np.where(onward < 0, cases.rows, onward), cases.now)
    return Movements(
        _as_parked(_described(cases, on_stand, types), parking, named), actual, scheduled, operates, leaves
    )


def _rows_in(timeline: Timeline, outlook: Outlook) -> Ints:
    """The row of each of the outlook's legs, or −1. A store may have numbered its legs anew since they were drawn."""
    ids = timeline.legs.with_columns(sobt=SCHEDULED).select(FLIGHT_ID).with_row_index().unique("id", keep="first")
    found = outlook.legs.table.select("id").join(ids, "id", "left", maintain_order="left")
    return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def _next_departures(every: Cases) -> Ints:
    """For each row of the timeline, the row of the departure that its aircraft then flies, or −1."""
    departures = every[~every.timeline.dropped(every.rows, every.now)]
    onward = np.full(len(every) + 1, -1)
    onward[departures.inbound] = departures.rows
    return onward


def _off_blocks(outlook: Outlook, rows: Ints) -> Minutes:
    """Of these rows of the outlook's legs. They are MOST_MINUTES for row −1, and where the leg is cancelled."""
    drawn = outlook.scenarios[rows[rows >= 0]].as_forecast()
    times = np.full((len(rows), outlook.scenarios.count), MOST_MINUTES, np.int16)
    times[rows >= 0] = np.where(drawn.cancelled, MOST_MINUTES, drawn.offblock)
    return times


def _cases(outlook: Outlook, period: Period, rows: Ints) -> Cases:
    return Cases(period, rows, np.full(len(rows), minute_of(outlook.at)))


def _comes_in(airport: str, legs: Cases, carrier: str | None) -> Bools:
    timeline = legs.timeline
    is_wanted = timeline.legs.select(is_of(carrier) & (pl.lit(legs.destination) == airport)).to_series()
    went_elsewhere = (legs.known("diverted") > 0) & np.isnan(legs.known("aibt"))
    is_expected = np.isfinite(timeline.sibt[legs.rows]) & ~timeline.dropped(legs.rows, legs.now) & ~went_elsewhere
    return np.asarray(is_wanted.fill_null(False).to_numpy() & is_expected)


def _is_under_way_or_ahead(legs: Cases) -> Bools:
    """This leaves out what is long past, and a departure that is so overdue that the outlook has given it up."""
    is_recent = legs.timeline.sibt[legs.rows] > legs.now - FURTHEST_START_MIN
    is_overdue = legs.timeline.on_stand(legs.rows, legs.now) & (legs.sobt < legs.now)
    return np.asarray(is_recent & ~is_overdue)


def _described(flights: Cases, on_stand: Cases, aircraft_types: pl.Series) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "carrier": flights.timeline.legs["carrier"].gather(flights.rows),
            "aircraft_type": aircraft_types,
            "size_code": sizes_of(flights.text("size_code"), aircraft_types),
            "stand": on_stand.text("stand"),
            "remote_stand": pl.Series(on_stand.known("remote_stand"), nan_to_null=True) > 0,
        }
    )


def _as_parked(described: pl.DataFrame, parking: Parking | None, legs: Cases) -> pl.DataFrame:
    """The plan's stand takes the place of the record's. What the record says of a stand holds only for that stand."""
    if parking is None:
        return described
    planned = parking.of(legs.timeline, legs.rows)
    stand = pl.coalesce(planned["stand"], "stand")
    as_recorded = pl.when(stand.eq_missing(col("stand"))).then("remote_stand")
    return described.with_columns(stand=stand, remote_stand=pl.coalesce(planned["remote_stand"], as_recorded))
