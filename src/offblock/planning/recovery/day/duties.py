"""The problem's duties and reserves, from the table of crews."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from offblock.core.messages import Message
from offblock.ops.aircraft_types import aircraft_type
from offblock.ops.instants import minute_of
from offblock.planning.recovery.day.flight_names import FlightNames
from offblock.planning.recovery.day.passengers import least_connection_min
from offblock.planning.recovery.day.schedule import KnownLeg, State
from offblock.planning.recovery.problem import LONG_AGO, NEVER, Aircraft, Duty, Reserve
from offblock.planning.recovery.tables.rows import LONGEST_QUOTED, Row, Rows, error_in, in_row, placed


class Crews(NamedTuple):
    duties: list[Duty]
    reserves: list[Reserve]
    cautions: list[Message]


def crews_of(
    table: Rows,
    names: FlightNames,
    places: Mapping[int, int],
    fleet: Sequence[Aircraft],
    zero: float,
    reserve_cost: float,
    reserves_called: Mapping[str, str] | None = None,
) -> Crews:
    """`places` has the place among the problem's flights for each row of the legs that is one of them.

    A reserve that has been called is no longer one. It has the rest of its duty as its own.
    """
    reserve_rows = [row for row in table.rows if not row["flights"]]
    called = _called(reserves_called, reserve_rows, names) if reserves_called else {}
    rows_of_duty = defaultdict(list)
    for row, flights in zip(table.rows, names.in_cells(row["flights"] for row in table.rows), strict=True):
        if flights:
            rows_of_duty[row["duty"]].append((row, flights))

    duties: list[Duty] = []
    unknown: list[Message] = []
    crew_of_leg: dict[int, str] = {}
    for parts in rows_of_duty.values():
        legs: list[KnownLeg] = []
        for row, flights in parts:
            for flight, leg in zip(flights, _legs_of(row, flights, legs, names), strict=True):
                if leg is None:
                    unknown.append(in_row(row, Message("recovery.no_such_flight", flight=flight[:LONGEST_QUOTED])))
                elif leg.row in crew_of_leg:
                    raise error_in(
                        row, Message("recovery.flight_in_two_duties", flight=leg.name, crew=crew_of_leg[leg.row])
                    )
                else:
                    crew_of_leg[leg.row] = row["duty"]
                    legs.append(leg)
        for rows, own in _shifts([row for row, _ in parts], legs, called):
            duties += _duties(rows, own, places, zero)

    reserves = [_reserve(row, fleet, zero, reserve_cost) for row in reserve_rows if row not in called.values()]
    cautions = [Message("recovery.crew_flights_unused", count=len(unknown), example=unknown[0])] if unknown else []
    return Crews(duties, reserves, [*table.cautions, *cautions])


def _called(reserves_called: Mapping[str, str], reserve_rows: Sequence[Row], names: FlightNames) -> dict[int, Row]:
    """For each row of the legs from which a reserve has been called, that reserve."""
    by_name = {row["duty"]: row for row in reserve_rows}
    legs = (names.first(spellings[0]) for spellings in names.in_cells(reserves_called))
    return {
        leg.row: by_name[reserve]
        for leg, reserve in zip(legs, reserves_called.values(), strict=True)
        if leg and leg.state is not State.CANCELLED and reserve in by_name
    }


def _shifts(
    rows: Sequence[Row], legs: Sequence[KnownLeg], called: Mapping[int, Row]
) -> list[tuple[Sequence[Row], list[KnownLeg]]]:
    """The rows and the legs of a duty's own crew, and then those of each reserve that has been called to it."""
    shifts: list[tuple[Sequence[Row], list[KnownLeg]]] = [(rows, [])]
    for leg in sorted(legs, key=lambda leg: leg.due or 0):
        if leg.row in called:
            shifts.append(([called[leg.row]], []))
        shifts[-1][1].append(leg)
    return shifts


def _legs_of(
    row: Row, flights: Sequence[str], earlier: Sequence[KnownLeg], names: FlightNames
) -> list[KnownLeg | None]:
    """In a table with a row for each flight, a flight goes on from the one in the row before if it can."""
    onward = names.after(flights[0], earlier[-1]) if earlier and len(flights) == 1 and not row["date"] else None
    if onward and onward.origin == earlier[-1].destination:
        return [onward]
    return names.in_order(flights, row["date"])


def _duties(rows: Sequence[Row], legs: Sequence[KnownLeg], places: Mapping[int, int], zero: float) -> Iterator[Duty]:
    """Where two flights do not join, the crew travels by other means, and each stretch is a duty of its own."""
    given: dict[str, Any] = {name: next((row[name] for row in rows if row[name] is not None), None) for name in rows[0]}
    stretches: list[list[KnownLeg]] = []
    for leg in legs:
        if not stretches or stretches[-1][-1].destination != leg.origin:
            stretches.append([])
        stretches[-1].append(leg)
    for stretch in stretches:
        gone = [leg for leg in stretch if leg.state is State.GONE]
        later = stretch[stretch.index(gone[-1]) + 1 :] if gone else stretch
        if not (still_open := [leg for leg in later if leg.row in places]):
            continue
        connection_min = least_connection_min(stretch, given["minimum_connection"])
        ready = _minute(given, "ready", legs[0].origin, zero, LONG_AGO)
        if gone:
            stays_aboard = gone[-1].registration == still_open[0].registration
            wait_min = min(connection_min, still_open[0].turn_min) if stays_aboard else connection_min
            ready = max(ready, gone[-1].surely_in + wait_min)
        flights = [places[leg.row] for leg in still_open]
        latest_end = _minute(given, "latest_end", legs[-1].destination, zero, NEVER)
        yield Duty(given["duty"], flights, still_open[0].origin, ready, connection_min, latest_end)


def _reserve(row: Row, fleet: Sequence[Aircraft], zero: float, cost: float) -> Reserve:
    """A reserve that names a type or a carrier flies one family: the largest that fits."""
    family = None
    if row["aircraft_type"] or row["carrier"]:
        families = [aircraft.family for aircraft in fleet]
        if row["carrier"]:
            families = [name for name in families if row["carrier"] in name.partition(" ")[0].split("+")]
        if row["aircraft_type"]:
            families = [name for name in families if name.endswith(aircraft_type(row["aircraft_type"]).family)]
        if not families:
            raise error_in(row, Message("recovery.reserve_without_fleet", crew=row["duty"][:LONGEST_QUOTED]))
        family = max(sorted(set(families)), key=families.count)
    ready = _minute(row, "ready", row["airport"], zero, LONG_AGO)
    latest_end = _minute(row, "latest_end", row["airport"], zero, NEVER)
    return Reserve(row["duty"], row["airport"], ready, latest_end, family, cost)


def _minute(row: Row, column: str, airport: str, zero: float, otherwise: int) -> int:
    return otherwise if row[column] is None else math.floor(minute_of(placed(row[column], airport, row)) - zero)
