"""A plan as tables: its departures with their actions, its re-bookings, and its risks."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from typing import Any

import polars as pl

from offblock.ops.schema import TIME
from offblock.planning.recovery.checker.flown import FlownPlan
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.day.deciding import action_of
from offblock.planning.recovery.results.prospects import Risk
from offblock.planning.recovery.results.reasons import Reasons
from offblock.planning.recovery.tables.decisions import NOTICE_MIN, Action

FIRST_FERRY_NUMBER = 9001

DEPARTURES = pl.Schema(
    {
        **dict.fromkeys(["carrier", "number", "origin"], pl.String),
        "sobt": TIME,
        "destination": pl.String,
        "sibt": TIME,
        **dict.fromkeys(["registration", "action", "new_registration"], pl.String),
        **dict.fromkeys(["new_sobt", "new_sibt"], TIME),
        "delay_min": pl.Int64,
        "passengers": pl.Int64,
        "reserve": pl.String,
        "decide_by": TIME,
        **dict.fromkeys(["reason", "reason_code", "id"], pl.String),
    }
)

REBOOKINGS = pl.Schema(
    {
        "booking": pl.String,
        "passengers": pl.Int64,
        **dict.fromkeys(["origin", "destination", "flights", "new_flights"], pl.String),
        **dict.fromkeys(["new_sobt", "sibt", "new_sibt"], TIME),
        "delay_min": pl.Int64,
        "cost": pl.Float64,
    }
)

RISKS = pl.Schema(
    {
        **dict.fromkeys(["limit", "subject", "airport"], pl.String),
        "time": TIME,
        "flight": pl.String,
        "p_broken": pl.Float64,
    }
)


def departures_table(day: Day, flown: FlownPlan, reasons: Reasons) -> pl.DataFrame:
    """A row for each of the problem's flights, and then for each ferry. `passengers` are those who are on board."""
    rows = [*_flight_rows(day, flown, reasons), *_ferry_rows(day, flown)]
    for place, row in enumerate(rows):
        reason = reasons.of(place)
        row["reason"], row["reason_code"] = (
            (str(reason), reason.code.removeprefix("recovery.why_")) if reason else (None, None)
        )
        row["passengers"] = reasons.on_board[place]
    return pl.DataFrame(rows, DEPARTURES)


def _flight_rows(day: Day, flown: FlownPlan, reasons: Reasons) -> Iterator[dict[str, Any]]:
    logged = day.outlook.legs.table[[leg.row for leg in day.legs]]
    logged = logged.select("carrier", "number", "origin", "sobt", "destination", "sibt", "registration", "id")
    deadlines: dict[int, int] = {}
    for place, row in enumerate(logged.iter_rows(named=True)):
        flight, departure = day.problem.flights[place], flown.plan.departures[place]
        row["action"] = action = action_of(flight, departure)
        if departure:
            row["delay_min"] = departure.offblock - flight.due
            row["new_registration"] = day.registration(departure.aircraft)
            row["new_sobt"] = row["sobt"] + timedelta(minutes=row["delay_min"])
            block = row["sibt"] - row["sobt"] if day.legs[place].has_own_block else timedelta(minutes=flight.block_min)
            row["new_sibt"] = row["new_sobt"] + block
        if departure and place in flown.plan.reliefs:
            row["reserve"] = flown.problem.reserves[flown.plan.reliefs[place]].name
        if (action is not Action.KEEP or row.get("reserve")) and flight.may_fly:
            own_deadline = flight.due - NOTICE_MIN.get(action, NOTICE_MIN[Action.CANCEL])
            before = reasons.follows(place)
            deadlines[place] = own_deadline if before is None else deadlines.get(before, own_deadline)
            row["decide_by"] = _decide_by(day, deadlines[place])
        yield row


def _decide_by(day: Day, deadline: int) -> datetime:
    return max(day.time(deadline), day.outlook.at + timedelta(minutes=day.assumptions.decide_within))


def _ferry_rows(day: Day, flown: FlownPlan) -> Iterator[dict[str, Any]]:
    """A ferry has no schedule, so its key has its own time and a flight number that no flight of the day has."""
    taken = set(day.outlook.legs.table["number"])
    numbers = (str(number) for number in count(FIRST_FERRY_NUMBER) if str(number) not in taken)
    for place, ferry in enumerate(flown.plan.ferries, len(day.legs)):
        line, sector = day.lines.get(ferry.aircraft), flown.sectors.get(place)
        yield {
            "carrier": (line and line.airframe.carriers[0]) or None,
            "number": next(numbers),
            "origin": ferry.origin,
            "destination": ferry.destination,
            "action": Action.FERRY,
            "decide_by": _decide_by(day, ferry.offblock - NOTICE_MIN[Action.FERRY]),
            **dict.fromkeys(["registration", "new_registration"], ferry.aircraft),
            **dict.fromkeys(["sobt", "new_sobt"], day.time(ferry.offblock)),
            **dict.fromkeys(["sibt", "new_sibt"], day.time(sector.in_block) if sector else None),
        }


def rebookings_table(day: Day, flown: FlownPlan, trip_costs: list[float]) -> pl.DataFrame:
    """A row for each group that does not travel as booked. One with no `new_flights` is stranded.

    Passengers who stand in for bookings have no `booking`.
    """
    rows = []
    for trip, sectors, cost in zip(flown.plan.trips, flown.trip_sectors, trip_costs, strict=True):
        booking = flown.problem.bookings[trip.booking]
        if not trip.passengers or [sector.place for sector in sectors] == [leg.flight for leg in booking.legs]:
            continue
        row: dict[str, Any] = {
            "booking": booking.name if trip.booking < day.given_bookings else None,
            "passengers": trip.passengers,
            "origin": booking.origin,
            "destination": booking.destination,
            "flights": " ".join(day.legs[leg.flight].name for leg in booking.legs),
            "sibt": day.time(booking.due),
            "cost": round(cost, 2),
        }
        if sectors:
            row["new_flights"] = " ".join(str(sector.name) for sector in sectors)
            row["new_sobt"], row["new_sibt"] = day.time(sectors[0].offblock), day.time(sectors[-1].in_block)
            row["delay_min"] = sectors[-1].in_block - booking.due
        rows.append(row)
    return pl.DataFrame(rows, REBOOKINGS).sort("sibt", "flights", "booking", maintain_order=True)


def risks_table(day: Day, risks: list[Risk]) -> pl.DataFrame:
    rows = [
        (
            risk.kind,
            day.registration(risk.subject),
            risk.airport,
            day.time(risk.minute),
            str(risk.sector.name),
            risk.chance,
        )
        for risk in risks
    ]
    return pl.DataFrame(rows, RISKS, orient="row")
