"""Which aircraft need a stand, and when."""

import polars as pl

import offblock
from offblock.planning.stands.finding import find_stays
from tests.planning.stands.made_up import AIRPORT, at_minute, stays_of, turnarounds


def found(flights, now_min=0, hours=12):
    stays = find_stays(offblock.read(flights), AIRPORT, at_minute(now_min), hours)
    return stays.select(pl.coalesce("flight", "inbound_flight"), "start", "end", "on_ground").rows()


def legs(*rows, **columns):
    """A row is a registration, an origin, a destination, and the minutes of departure and arrival."""
    named = [("XA", str(number), *row[:3], *map(at_minute, row[3:])) for number, row in enumerate(rows, 1)]
    header = ["carrier", "number", "registration", "origin", "destination", "sobt", "sibt"]
    return pl.DataFrame(named, header, orient="row").with_columns(**columns)


def test_the_plan_covers_those_on_the_ground_and_those_due_in_however_late_they_leave():
    flights = turnarounds((-300, -200), (-100, 50), (700, 4000), (730, 800))
    assert found(flights) == [("XA2", 0, 50, True), ("XA3", 700, 4000, False)]


def test_where_movements_are_reported_an_overdue_aircraft_is_still_there_or_still_to_come():
    flights = turnarounds(
        (-300, -200),
        (-100, -10),
        (-10, 50),
        inbound_aibt=[at_minute(-300), at_minute(-100), at_minute(20)],
        aobt=[at_minute(-200), at_minute(30), at_minute(80)],
    )
    assert found(flights) == [("XA2", 0, 1, True), ("XA3", 0, 50, False)]


def test_an_arrival_with_no_departure_stays_to_the_end_and_a_departure_with_no_arrival_is_here_already():
    flights = legs(
        ("B1", "CAN", AIRPORT, 10, 100),
        ("B2", AIRPORT, "CAN", 500, 600),
        ("B3", "CAN", AIRPORT, 10, 200),
        ("B3", AIRPORT, "CAN", 260, 400),
        (None, "CAN", AIRPORT, 10, 300),
        (None, AIRPORT, "CAN", 400, 500),
    )
    assert found(flights) == [
        ("XA2", 0, 500, True),
        ("XA1", 100, 721, False),
        ("XA4", 200, 260, False),
        ("XA5", 300, 360, False),
        ("XA6", 340, 400, False),
    ]


def test_an_aircraft_that_has_left_on_a_flight_that_was_due_before_it_came_holds_no_stand():
    flights = legs(
        *[(aircraft, AIRPORT, "CAN", -400, -300) for aircraft in ("B1", "B2")],
        *[(aircraft, "CAN", AIRPORT, -280, -200) for aircraft in ("B1", "B2")],
        aobt=pl.Series(map(at_minute, (-150, -400, -280, -280))),
        aibt=pl.Series(map(at_minute, (-50, -300, -200, -200))),
    )
    assert found(flights) == [("XA4", 0, 60, True)]


def test_an_aircraft_that_is_parked_for_days_is_one_stay():
    assert found(legs(("B1", "CAN", AIRPORT, -3000, -2900), ("B1", AIRPORT, "CAN", 100, 200))) == [
        ("XA2", 0, 100, True)
    ]


def test_an_aircraft_whose_departure_is_cancelled_keeps_its_stand():
    flights = turnarounds((-100, -20), (100, 160), stand=["A", "B"], cancelled=[True, False])
    stays = find_stays(offblock.read(flights), AIRPORT, at_minute(0), 12)
    assert stays.select("inbound_flight", "old_stand", "end").rows() == [("XA5001", "A", 721), ("XA5002", "B", 160)]


def test_a_turnaround_with_only_its_arrival_keeps_its_stand_also_in_a_bare_schedule():
    flights = turnarounds((-50, 30), (100, 200), (300, 400), stand=["7", "8", "9"])
    only_third_leaves = pl.when(pl.col("number") == "3").then(pl.col("number", "sobt", "destination"))
    stays = find_stays(offblock.read(flights.with_columns(only_third_leaves)), AIRPORT, at_minute(0), 12)
    assert stays["old_stand", "start", "end"].rows() == [("7", 0, 721), ("8", 100, 721), ("9", 300, 400)]


def test_an_airports_outlook_has_the_arrivals_that_stay_and_the_flights_of_over_twelve_hours():
    flights = legs(("B1", "JFK", AIRPORT, -800, 100), ("B2", "CAN", AIRPORT, 50, 150), ("B3", "CAN", "SHA", 50, 150))
    flights = flights.with_columns(aobt=pl.Series([at_minute(-790), None, None]))
    day = offblock.outlook("base", flights, at=at_minute(0), airport=AIRPORT, scenarios=20)
    assert sorted(day.legs.table["registration"]) == ["B1", "B2"]


def test_a_stay_is_expected_in_by_the_scenarios_in_which_it_comes():
    stays = stays_of(turnarounds((60, 120)))
    stays.inblock[:, :60] = stays.offblock[:, :60] = 400
    assert 50 <= stays.expected_inblock()[0] <= 70
    assert 110 <= stays.offblock_at(0.5)[0] <= 130
