"""A sheet of flights, turnarounds or movements as the typed table that `assemble` takes."""

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats, first_known
from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.airports import iata
from offblock.ops.assembly.legs import LEG
from offblock.ops.instants import to_times
from offblock.ops.names import respelled
from offblock.readers.schedules.weekly import repeat_on_each_day
from offblock.readers.tables import cells, keys, task_times
from offblock.readers.tables.block_times import zone_verdict
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.diversions import with_diversions
from offblock.readers.tables.leg_times import LegTimes, has_inbound_schedule
from offblock.readers.tables.movements import split_movements
from offblock.readers.tables.statuses import delay_codes, flags_from, read_statuses
from offblock.readers.tables.times import Times
from offblock.readers.tables.visits import is_row_per_visit, rename_for_visits

_OPERATES = r"(?i)^(master|operat\w*|isoperator|unknown|main)$"
"""What a column of codeshare marks says of the flight that operates."""


def read_flights(columns: Columns) -> pl.DataFrame:
    """A row for each of the sheet's, with those columns of `schema.FLIGHTS` that it gives, in UTC."""
    repeat_on_each_day(columns)
    is_movements = split_movements(columns)
    status = read_statuses(columns)
    times = Times(columns)
    if not is_movements and is_row_per_visit(times):
        rename_for_visits(columns)
        times = Times(columns)
    task_times.date_by_inbound(times)
    task_times.add_in_block(times)

    table = _names(columns)
    _remark_on_round_trips(columns, table)
    table |= _details(columns, table)
    table = with_diversions(columns, _flags(columns, status) | table)
    leg_times = LegTimes(times, table, status).all()
    leg_times = task_times.with_off_block(columns, task_times.one_time_for_all_runs(columns, leg_times))
    _check_time_zone(times, table, leg_times["sobt"])
    leg_times = _with_unlogged_times(columns, leg_times, status)
    leg_times = _without_echoed_schedules(columns, leg_times, status)
    # Each array is let go as soon as it is a column, so that the next can have its memory.
    table |= {name: to_times(leg_times.pop(name)) for name in list(leg_times)}
    table.pop("landed_at", None)
    if "inbound_sibt" in table and not has_inbound_schedule(columns):
        table["inbound_sibt_assumed"] = pl.select(pl.when(table["inbound_sibt"].is_not_null()).then(True)).to_series()
    if table["inbound_origin"].is_null().all():
        del table["inbound_origin"]
    return _without_empty_causes(pl.DataFrame(table))


def marked_as_codeshare(marks: pl.Series) -> pl.Series:
    """Whether each row is a codeshare: by a flag, by a word such as Slave, or by naming the flight that operates it."""
    return cells.flags(marks).fill_null(marks.is_not_null() & ~marks.str.contains(_OPERATES))


def _names(columns: Columns) -> dict[str, pl.Series]:
    """The columns that say which flight and aircraft each row is about."""
    table = keys.airports(columns)
    table["carrier"], table["number"] = keys.carrier_and_number(columns)
    if "inbound_number" in columns or "inbound_flight" in columns:
        table["inbound_carrier"], table["inbound_number"] = keys.carrier_and_number(columns, "inbound_")
    if "flight_id" in columns:
        table["flight_id"] = columns.text("flight_id")
    if "is_codeshare" in columns:
        table["is_codeshare"] = marked_as_codeshare(columns.text("is_codeshare"))
    elif columns.settings.codeshares:
        table["is_codeshare"] = pl.repeat(True, len(columns), eager=True)
    return table | keys.aircraft(columns)


def _remark_on_round_trips(columns: Columns, table: dict[str, pl.Series]) -> None:
    """A leg that ends where it began may be a training flight, but more often it turned back or is mistyped."""
    origin, destination = (respelled(cells.categorical(table[end]), iata) for end in ("origin", "destination"))
    if len(airports := origin.filter(origin == destination)):
        facts = {"source": columns.sheet.name, "count": len(airports), "airport": airports[0]}
        columns.remarks.append(Message("tables.same_airport", **facts))


def _details(columns: Columns, already_read: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The other texts, numbers and flags, each read as its column in the record requires."""
    table = {}
    for ours in [name for name in columns.meant if name not in already_read]:
        kind = LEG.get(ours.removeprefix("inbound_"))
        if ours == "delay_codes":
            table[ours] = delay_codes(columns)
        elif ours == "codeshares":
            table[ours] = keys.codeshares(columns)
        elif ours == "remote_stand":
            table[ours] = columns.remote_stands(ours)
        elif ours == "size_code":
            table[ours] = columns.size_codes(ours)
        elif kind == pl.Boolean:
            table[ours] = columns.flag(ours)
        elif kind == pl.String:
            table[ours] = columns.names(ours)
        elif kind is not None and kind.is_numeric():
            read = columns.count if ours.endswith(("seats", "passengers")) else columns.duration
            table[ours] = read(ours, kind)
    return table


def _flags(columns: Columns, status: pl.Series | None) -> dict[str, pl.Series]:
    """`cancelled` and `diverted`, for a table that has no columns of those names."""
    flags = {} if status is None else flags_from(status)
    for ours in columns.dialect.cancelled_without:
        if ours in columns:
            flags["cancelled"] = columns.text(ours).is_null()
    return flags


def _with_unlogged_times(columns: Columns, times: dict[str, Floats], status: pl.Series | None) -> dict[str, Floats]:
    """In a layout that logged only departures from the schedule, a flight that operated with no times kept to it."""
    last_year = columns.dialect.on_time_without_actuals_until
    if last_year is None or status is None:
        return times
    is_unlogged = columns.text("aobt").is_null() & columns.text("aibt").is_null() & (status == "arrived")
    kept_to_it = (is_unlogged & (to_times(times["sobt"]).dt.year() <= last_year)).fill_null(False).to_numpy()
    if kept_to_it.any():
        facts = {"source": columns.sheet.name, "count": int(kept_to_it.sum()), "year": last_year}
        columns.remarks.append(Message("tables.taken_as_on_time", **facts))
    scheduled = {"aobt": times["sobt"], "aibt": times["sibt"]}
    return times | {name: np.where(kept_to_it, due, times[name]) for name, due in scheduled.items()}


def _without_echoed_schedules(
    columns: Columns, times: dict[str, Floats], status: pl.Series | None
) -> dict[str, Floats]:
    """Boards repeat the schedule as the actual time of a cancelled flight. That flight never moved."""
    if status is None or not columns.dialect.has_common_names:
        return times
    is_cancelled = status.eq_missing("cancelled").to_numpy()
    due = {"aobt": "sobt", "atot": "sobt", "aldt": "sibt", "aibt": "sibt"}
    echoes = {name: is_cancelled & (times[name] == times[due[name]]) for name in due.keys() & times.keys()}
    if count := int(np.any(list(echoes.values()), axis=0).sum()):
        columns.remarks.append(Message("tables.cancelled_on_time", source=columns.sheet.name, count=count))
    return times | {name: np.where(rows, np.nan, times[name]) for name, rows in echoes.items()}


def _check_time_zone(times: Times, table: dict[str, pl.Series], sobt: Floats) -> None:
    """Refuse local times that were read as if all were in one zone, or the other way round."""
    columns = times.columns
    if columns.dialect.has_exact_minutes or "sobt" not in columns or "sibt" not in columns:
        return
    leaves, arrives = times.written("sobt"), times.written("sibt")
    # A written offset is believed, but a Z is often added to local times.
    if leaves.is_certain or np.nan_to_num(leaves.offset).any() or np.nan_to_num(arrives.offset).any():
        return
    if times.zone("sobt") != times.zone("sibt"):
        return
    midnight = first_known(times.days("sobt"), sobt - leaves.clock)
    verdict = zone_verdict(table["origin"], table["destination"], midnight + leaves.clock, midnight + arrives.clock)
    was_read_as_local = times.zone("sobt") == "local" and np.isnan(times.offsets("sobt")).all()
    if verdict and verdict.is_local != was_read_as_local:
        code = "tables.times_are_local" if verdict.is_local else "tables.times_are_in_one_zone"
        raise columns.error(
            "sobt", Message(code, route=verdict.route, wrong=verdict.wrong_min, right=verdict.right_min)
        )


def _without_empty_causes(table: pl.DataFrame) -> pl.DataFrame:
    """Some layouts write five zeros for a flight whose delay was given no cause, and others leave the cells empty."""
    causes = [name for name in schema.DELAY_CAUSES if name in table]
    if not causes:
        return table
    has_a_zero, has_minutes = (
        pl.any_horizontal(each.fill_null(False)) for each in (col(causes) == 0, col(causes) != 0)
    )
    has_no_cause = table.select(has_a_zero & ~has_minutes)
    if not has_no_cause.to_series().any():
        return table
    return table.with_columns(pl.when(~has_no_cause.to_series()).then(name).alias(name) for name in causes)
