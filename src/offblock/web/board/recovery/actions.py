"""The actions of a plan that somebody must decide."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.ops.operations import Operations
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.day.lines import Line
from offblock.planning.recovery.day.schedule import KnownLeg
from offblock.planning.recovery.results.option import Option
from offblock.planning.recovery.results.rechecking import subject_of
from offblock.planning.recovery.tables.decisions import Action
from offblock.store.events import key_of, time_text
from offblock.web.board.recovery.offer import FlightState, OfferedPlan, PlannedAction

Row = Mapping[str, Any]


def offered_plan(option: Option, ops: Operations) -> OfferedPlan:
    """`ops` are the flights around the plan's day."""
    legs = legs_by_id(option.day)
    actions = [_planned(row, legs.get(row["id"]), option.day, ops) for row in rows_to_decide(option).to_dicts()]
    is_decided = col("id").is_in([action.flight_id for action in actions if action.flight_id]) | col("id").is_null()
    table = option.table.with_columns(is_decided=is_decided)
    return OfferedPlan(option.name, actions, table, {subject_of(breach) for breach in option.broken})


def rows_to_decide(option: Option) -> pl.DataFrame:
    return option.actions().filter(~_is_late_anyway(option))


def rows_late_anyway(option: Option) -> pl.DataFrame:
    return option.table.filter(_is_late_anyway(option))


def legs_by_id(day: Day) -> dict[str, KnownLeg]:
    return dict(zip(day.outlook.legs.table["id"], day.known, strict=True))


def state_of(leg: KnownLeg, day: Day) -> FlightState:
    return FlightState(leg.registration, day.time(leg.sobt if leg.retimed is None else leg.retimed), leg.destination)


def action_key(row: Row) -> str:
    """It holds just what a lock of the action fixes."""
    kind = row["action"]
    flight = row["id"] or f"{row['origin']}/{row['destination']}"
    time = time_text(row["new_sobt"]) if kind in (Action.DELAY, Action.FERRY) else ""
    return f"{kind} {flight} {row['new_registration'] or ''} {time}".strip()


def _is_late_anyway(option: Option) -> pl.Expr:
    return col("id").is_in(option.late_anyway).fill_null(False)


def _planned(row: Row, leg: KnownLeg | None, day: Day, ops: Operations) -> PlannedAction:
    line = day.lines.get(row["new_registration"])
    # A flight with no number is known in the store by the aircraft that it was first planned for.
    logged = ops.flights.filter(id=day.outlook.legs.table["leg_id"][leg.row]).row(0, named=True) if leg else row
    name = leg.name if leg else f"{row['carrier'] or ''}{row['number']}"
    return PlannedAction(
        key=action_key(row),
        kind=Action(row["action"]),
        name=name,
        flight_id=row["id"],
        flight_key=key_of(logged),
        was=state_of(leg, day) if leg else None,
        aircraft_type=_written_type(line) if line else None,
        seats=line.airframe.seats if line else None,
        words=_words(row, name),
        **{part: row[part] for part in ("origin", "destination", "new_registration", "new_sobt", "new_sibt")},
        reserve=row["reserve"],
        decide_by=row["decide_by"],
    )


def _written_type(line: Line) -> str | None:
    """As the log spells it, where one of the aircraft's flights does."""
    written = (leg.aircraft_type for leg in (*line.legs, line.inbound) if leg and leg.aircraft_type)
    return next(written, line.airframe.kind.model if line.airframe.kind else None)


def _words(row: Row, name: str) -> Message:
    facts = {"flight": name, "route": f"{row['origin']}–{row['destination'] or '?'}"}
    kind = "late_swap" if row["action"] == Action.SWAP and row["delay_min"] else row["action"]
    words = Message(f"desk.does_{kind}", aircraft=row["new_registration"], time=row["new_sobt"], **facts)
    return Message("desk.does_with_reserve", action=words, crew=row["reserve"]) if row["reserve"] else words
