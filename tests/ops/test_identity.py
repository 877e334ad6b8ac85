"""Which rows are one flight, and which registrations are one aircraft."""

from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offblock.ops.airports import iata, zone_of
from offblock.readers import read
from tests.ops.test_assemble import assembled, at, leg, update

HUBS = ["ORD", "JFK", "DFW", "MIA", "LAX", "DEN"]


def line(registration, starts, block=100, first_number=10):
    """Legs that follow on from each other's airports, whatever their times."""
    return [
        leg(number=str(first_number + n), origin=HUBS[n % 6], destination=HUBS[(n + 1) % 6], registration=registration)
        | {"sobt": at(start), "sibt": at(start + block)}
        for n, start in enumerate(starts)
    ]


@pytest.mark.parametrize("word", ["UNASSIGNED", "SPARE", "#REF!", "待定", "N000A1"])
def test_a_registration_on_many_flights_at_once_is_no_aircraft(word):
    swap = update(0, "registration", word, number="50", sobt=at(0))
    ops = assembled(*line(word, [0, 5, 10, 15]), *line("N1XA", [0, 150, 300], first_number=50), updates=[swap])
    assert ops.flights["registration"].drop_nulls().to_list() == ["N1XA"] * 3
    assert (len(ops.flights), len(ops.set_aside), ops.emptied["code"].to_list()) == (7, 0, ["assembly.placeholder"] * 4)
    assert ops.updates["value"].to_list() == [None]


def test_the_same_word_on_legs_that_follow_each_other_is_an_aircraft():
    assert assembled(*line("SP-ARE", [0, 150, 240, 400, 550])).flights["registration"].to_list() == ["SPARE"] * 5


@pytest.mark.parametrize(("registration", "kept"), [("N962XA", 3), ("SPARE", 0)])
def test_one_leg_that_overlaps_both_others_does_not_unmake_a_real_aircraft(registration, kept):
    assert assembled(*line(registration, [0, 40, 80])).flights["registration"].count() == kept


def test_a_placeholder_is_found_in_a_log_of_departures_only():
    flights = [row | {"sibt": None} for row in line("NOREG", [0, 10, 20, 25])]
    assert assembled(*flights).flights["registration"].count() == 0


@given(st.lists(st.integers(0, 600), min_size=1, max_size=8), st.integers(0, 500))
def test_actual_times_never_change_which_registrations_count(starts, delay):
    planned = line("N1XA", starts)
    flown = [row | {"aobt": row["sobt"] + timedelta(minutes=delay), "cancelled": delay % 2 == 0} for row in planned]
    assert assembled(*flown).flights["registration"].equals(assembled(*planned).flights["registration"])


@pytest.mark.parametrize("shared", [{"registration": "N1XA"}, {"stand": "B7"}])
@pytest.mark.parametrize("order", [1, -1])
def test_codeshare_rows_are_one_flight_that_answers_to_all_its_numbers(shared, order):
    rows = [
        leg(aobt=at(105), **shared),
        leg(carrier="XB", number="5010", **shared),
        leg(carrier="XC", number="900", **shared),
    ]
    ops = assembled(*rows[::order], updates=[update(90, "stand", "9", carrier="XB", number="5010")])
    assert ops.flights.select("carrier", "number", "aobt", "codeshares").rows() == [
        ("XA", "1", at(105), "XB5010 XC900")
    ]
    assert (ops.set_aside["code"].to_list(), ops.updates["id"].to_list()) == (["assembly.codeshare"] * 2, [0])


@pytest.mark.parametrize("rival", [{}, {"registration": "N2XB"}, {"stand": "C1"}])
def test_rivals_at_the_same_minute_stay_two_flights(rival):
    ops = assembled(leg(registration="N1XA", stand="B7"), leg(carrier="XB", number="2", **rival))
    assert ops.flights["codeshares"].to_list() == [None, None]


def test_a_row_marked_as_a_codeshare_joins_the_unmarked_one():
    ops = assembled(leg(is_codeshare=True), leg(carrier="XB", number="5010", is_codeshare=False))
    assert ops.flights.select("carrier", "codeshares").rows() == [("XB", "XA1")]


def exports(*tables):
    return read([pl.DataFrame(rows).cast({pl.Null: pl.Datetime(time_zone="UTC")}) for rows in tables])


def test_a_flight_retimed_between_exports_is_one_flight_and_answers_to_each_of_its_times():
    others = [leg(number="7", sobt=at(0)), leg(number="8", sobt=at(900))]
    ops = exports(
        [leg(), *others],
        [leg(sobt=at(130)), *others],
        [leg(sobt=at(400)), *others],
        [update(5, "stand", "9", sobt=at(130))],
    )
    assert ops.flights.select("number", "sobt").rows() == [("7", at(0)), ("1", at(100)), ("8", at(900))]
    assert ops.updates.select("id", "field", "value").rows() == [
        (1, "sobt", "2024-06-01T02:10:00Z"),
        (1, "sobt", "2024-06-01T06:40:00Z"),
        (1, "stand", "9"),
    ]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_split", [False, True])
def test_a_replanned_flight_is_one_flight_in_any_order_and_any_files(order, is_split):
    rows = [leg(sibt=at(200), atot=None), leg(sobt=at(135), sibt=at(235), atot=at(150))][::order]
    ops = exports(rows[:1], rows[1:]) if is_split else exports(rows)
    assert ops.flights.select("sobt", "sibt", "atot").rows() == [(at(100), at(200), at(150))]
    assert dict(ops.updates.select("field", "value").rows()) == {
        "sobt": "2024-06-01T02:15:00Z",
        "sibt": "2024-06-01T03:55:00Z",
    }


def test_a_number_flown_twice_stays_two_flights():
    shuttle = [leg(sibt=at(130)), leg(sobt=at(200), sibt=at(230))]
    assert len(exports(shuttle).flights) == len(exports(shuttle[:1], shuttle[1:]).flights) == 2
    assert len(exports([leg(aobt=at(101)), leg(sobt=at(120), aobt=at(121))]).flights) == 2
    assert len(exports([leg(registration="N1XA"), leg(sobt=at(120), registration="N2XA")]).flights) == 2
    assert len(exports([leg(cancelled=True), leg(sobt=at(120))]).flights) == 2


def test_a_later_export_reinstates_a_cancelled_flight():
    assert exports([leg(cancelled=True)], [leg(cancelled=False)]).flights["cancelled"].to_list() == [False]
    assert exports([leg(cancelled=True)], [leg()]).flights["cancelled"].to_list() == [True]


@pytest.mark.parametrize(
    ("known", "field", "value", "is_used"),
    [
        (50, "tobt", 100 + 365 * 1440, False),
        (50, "tobt", 105 + 1440, False),
        (50, "ctot", 100 - 1440, False),
        (50, "sobt", 100 + 30 * 1440, False),
        (50, "tobt", 100 + 14 * 60, True),
        (1000, "tobt", 100 + 26 * 60, True),
        (50, "eibt", 100 + 30 * 60, True),
    ],
)
def test_an_estimate_far_from_the_schedule_is_listed_and_not_used(known, field, value, is_used):
    ops = assembled(leg(), updates=[update(known, field, at(value))])
    assert (len(ops.updates), ops.set_aside["code"].to_list()) == (
        is_used,
        ["assembly.far_off_estimate"] * (not is_used),
    )


def test_an_inbound_leg_is_posted_when_its_pairing_is_unless_it_was_known_before():
    turn = leg(inbound_number="7", inbound_sibt=at(50), paired_at=at(20))
    record = leg(number="7", origin="DEN", destination="ORD", sobt=at(0), sibt=at(50))
    assert assembled(turn).flights.select("posted_at", "paired_at").rows() == [(at(20), None), (None, at(20))]
    assert assembled(turn, record).flights["posted_at"].count() == 0


@pytest.mark.parametrize("codes", ["PBI DJT KPBI KDJT", "BSZ FRU UCFM", "RMO KIV LUKK", "NQZ TSE UACC"])
def test_old_and_new_codes_are_one_airport(codes):
    assert {iata(code) for code in codes.split()} == {codes[:3]}
    assert all(map(zone_of, codes.split()))
