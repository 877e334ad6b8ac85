"""Faults that users of similar tools have reported, each ruled out."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col

from offblock import readers
from offblock.core.errors import OffblockError
from offblock.readers import read
from tests.readers import layouts
from tests.readers.layouts import assert_flights, made_flights, minutes, utc

BTS = "FL_DATE,OP_CARRIER,OP_CARRIER_FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,DEP_TIME,DEP_DELAY,CRS_ARR_TIME,CRS_ELAPSED_TIME\n"
CLOCKS = "date,carrier,number,origin,destination,sobt,aobt,sibt\n"
OWN = "carrier,number,origin,destination,sobt,aobt\n"


def between(ops, first, last):
    return ops.flights.select((col(last) - col(first)).dt.total_minutes()).to_series().to_list()


@pytest.mark.parametrize(("due", "left", "delay"), [("2350", "0010", 20), ("0005", "2356", -9), ("2330", "2400", 30)])
def test_a_clock_is_taken_to_the_right_side_of_midnight(read_text, due, left, delay):
    ops = read_text(f"{CLOCKS}2024-06-01,XA,1,ORD,JFK,{due},{left},", timezone="local")
    assert between(ops, "sobt", "aobt") == [delay]


def test_2400_is_the_next_midnight(read_text):
    assert read_text(f"{BTS}2024-06-01,XA,1,ORD,JFK,2400,,,,").flights["sobt"].item() == utc("2024-06-02 05:00")


def test_a_delay_of_26_hours_is_not_wrapped_into_a_day(read_text):
    assert between(read_text(f"{BTS}2024-06-01,XA,1,ORD,JFK,0900,1100,1560,1200,120"), "sobt", "aobt") == [1560]


@pytest.mark.parametrize("block", ["435", ""])
def test_a_flight_over_the_date_line_keeps_its_block_time(read_text, block):
    ops = read_text(f"{BTS}2024-06-01,XA,1,GUM,HNL,0700,,,1815,{block}\n2024-06-01,XA,2,HNL,GUM,1430,,,1745,{block}")
    assert between(ops, "sobt", "sibt") == [435, 435]


def test_flights_that_land_earlier_on_the_clock_are_not_taken_for_visits(read_text):
    rows = "".join(f"2024-06-0{day},XA,1,DTW,ORD,10:00,,09:55\n" for day in range(1, 5))
    assert between(read_text(CLOCKS + rows, timezone="local"), "sobt", "sibt") == [55] * 4


def test_no_row_is_lost_on_the_nights_when_clocks_change(read_text):
    ops = read_text(
        CLOCKS
        + "2024-03-10,XA,1,ORD,PHX,0150,0310,0450\n"  # left 20 minutes late, over the gap
        + "2024-03-10,XA,2,ORD,HNL,0230,,0700\n"  # a time that never was
        + "2024-11-03,XA,3,ORD,PHX,0150,0105,0330\n",  # left in the repeated hour
        timezone="local",
    )
    assert between(ops, "sobt", "aobt") == [20, None, 15]
    assert between(ops, "sobt", "sibt") == [240, 510, 220]


def test_local_flights_and_utc_weather_meet_on_the_true_instant(read_text):
    flights, weather = f"{OWN}XA,1,ORD,JFK,2024-06-01T10:00:00Z,", "airport,observed,wind_kt\nKORD,2024-06-01T15:00Z,9"
    ops = read_text(flights, weather, timezone="local")
    assert ops.flights.select("origin", "sobt").rows() == ops.weather.select("airport", "observed").rows()


def test_a_zone_in_a_columns_name_is_believed(read_text):
    ops = read_text("flight,origin,SOBT (UTC),AOBT local\nXA1,ORD,2024-06-01 15:00,2024-06-01 10:07")
    assert between(ops, "sobt", "aobt") == [7]


def test_one_number_twice_in_a_day_or_over_several_legs_is_several_flights(read_text):
    legs = ("ORD,JFK,0800", "ORD,JFK,1800", "JFK,BOS,1200")
    assert len(read_text(BTS + "".join(f"2024-06-01,XA,1,{leg},,,,\n" for leg in legs)).flights) == 3


def test_a_scheduled_clock_of_zero_is_recovered_or_set_aside(read_text):
    ops = read_text(f"{BTS}1995-01-01,XA,1,ORD,JFK,0,0003,13,0,120\n1995-01-01,XA,2,ORD,JFK,0,,,0,120")
    assert ops.flights["sobt"].to_list() == [utc("1995-01-02 05:50")]
    assert ops.set_aside.select("row", "reason").rows() == [(3, "no scheduled time")]


def test_a_closed_airport_has_a_zone_and_users_can_add_others(read_text, write, monkeypatch):
    text = f"{BTS}2006-04-01,XA,1,PFN,ATL,0600,,,,\n2006-04-01,XA,2,QQQ,ATL,0700,,,,"
    ops = read_text(text)
    assert ops.flights["sobt"].to_list() == [utc("2006-04-01 12:00")]
    assert "OFFBLOCK_AIRPORTS" in ops.set_aside["reason"].item()
    monkeypatch.setenv("OFFBLOCK_AIRPORTS", str(write("iata,icao,tz,lat,lon\nQQQ,,Asia/Tokyo,,", "more.csv")))
    assert read_text(text).flights["sobt"][0] == utc("2006-03-31 22:00")


def test_excel_midnight_is_a_time_and_a_databases_first_day_is_none(read_text):
    ops = read_text(
        CLOCKS + "2024-06-01,XA,1,ORD,JFK,1899-12-31 23:50:00,1899-12-31 00:00:00,\n",
        OWN + "XA,2,ORD,JFK,2024-06-02 10:00,1900-01-01 00:00:00\nXA,3,ORD,JFK,2024-06-02 11:00,1970-01-01 00:00\n"
        "XA,4,ORD,JFK,2024-06-02 23:55,2024-06-03\nXA,5,ORD,JFK,2024-06-03 10:00,2024-06-03 10:01",
        timezone="UTC",
    )
    assert between(ops, "sobt", "aobt") == [10, None, None, 5, 1]


def test_day_and_month_are_never_guessed(read_text):
    text = f"{OWN}XA,1,ORD,JFK,01/02/2024 10:00Z,"
    with pytest.raises(
        OffblockError, match=r"\"sobt\": .* either way round, as in '01/02/2024 10:00Z'.\nAdd day_first=True"
    ):
        read_text(text)
    with pytest.raises(OffblockError, match="either way round"):
        read_text(f"{BTS}01/02/2024,XA,1,ORD,JFK,0900,,,,")
    assert read_text(text, day_first=True).flights["sobt"].item() == utc("2024-02-01 10:00")
    assert read_text(text, day_first=False).flights["sobt"].item() == utc("2024-01-02 10:00")
    settled = read_text(f"{OWN}XA,1,ORD,JFK,12/02/2024 23:50Z,13/02/2024 00:10Z")
    assert between(settled, "sobt", "aobt") == [20]


def test_each_unusable_row_is_listed_with_its_line_and_reason(read_text):
    good = "".join(f"XA,{number},ORD,JFK,2024-06-01T10:00Z,2024-06-01T10:05Z\n" for number in range(1, 7))
    ops = read_text(
        f"Title\n{OWN}{good}\nXA,7,ORD,JFK,2024-06-01T10:00Z,soon\nXA,8,ORD,JFK,,\nXA,9,,JFK,2024-06-01T10:00Z,\n"
        "XA,1,ORD,JFK,2024-06-01T10:00Z,2024-06-01T10:05Z\nXA,10,ORD,New York, NY,2024-06-01T10:00Z,2024-06-01T10:05Z\n"
        "XA,11,ORD,JFK,2024-06-31T10:00Z,"
    )
    assert len(ops.flights) == 7
    assert ops.set_aside.select("row", "reason").rows() == [
        (11, "no scheduled time"),
        (12, "no airport"),
        (13, "repeats another row"),
        (14, "more cells than the header has names, or cut off"),
        (15, '"sobt" is not a time'),
    ]
    assert "sobt=2024-06-31T10:00Z" in ops.set_aside["content"][-1]
    assert ops.emptied.select("row", "column", "content").rows() == [(10, "aobt", "soon")]


def test_the_last_line_of_a_file_that_is_cut_off_is_set_aside(read_text):
    text = BTS + "".join(f"2024-06-01,XA,{number},ORD,JFK,0900,1105,125,1200,120\n" for number in range(50))
    ops = read_text(text.removesuffix("5,1200,120\n"))
    assert (between(ops, "sobt", "aobt"), ops.set_aside["row"].to_list()) == ([125] * 49, [51])


def test_full_width_digits_and_thousands_marks_change_nothing(read_text):
    ops = read_text(f'{BTS}2024-06-01,ＸＡ,"1,234",ORD,JFK,"1,000",,"1,500",,１２０')
    assert ops.flights.select("carrier", "number", "sobt").rows() == [("XA", "1234", utc("2024-06-01 15:00"))]
    assert between(ops, "sobt", "aobt") + between(ops, "sobt", "sibt") == [1500, 120]


def test_an_estimate_with_no_issue_time_is_no_update(read_text):
    text = "flight,origin,sobt,TOBT\nXA1,ORD,2024-06-01T10:00Z,10:20Z"
    assert read_text(text).updates.is_empty()
    issued = read_text(text, issued="2024-06-01T09:30Z").updates
    assert issued.rows() == [(0, utc("2024-06-01 09:30"), "tobt", "2024-06-01T10:20:00Z")]


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(0, 4000), st.booleans())
def test_erasing_later_cells_changes_no_key_and_no_earlier_time(seed, after_min, clocks_only):
    flights, now = made_flights(seed=seed, legs=12), utc("2024-03-08 14:00") + minutes(after_min)
    then = [
        flight
        | {name: None for name in ("aobt", "atot", "aldt", "aibt") if flight[name] and flight[name] > now}
        | {"cancelled": flight["cancelled"] and flight["sobt"] <= now}
        for flight in flights
    ]
    table = pl.DataFrame([{name: str(cell) for name, cell in layouts.monthly(flight).items()} for flight in then])
    assert_flights(read(table.drop("^.*Delay|Taxi.*|.*Elapsed.*$") if clocks_only else table), then)


@settings(max_examples=20)
@given(st.lists(st.lists(st.text("0123456789:-/. TZXA", max_size=17), min_size=8, max_size=8), max_size=4))
def test_any_cells_give_a_clean_error_or_a_full_count(rows):
    good = [["2024-06-01", "XA", str(number), "ORD", "JFK", "1000", "1005", "1300"] for number in range(5)]
    table = pl.DataFrame(good + rows, CLOCKS.strip().split(","), orient="row")
    try:
        ops = read(table, timezone="local")
    except OffblockError:
        return
    assert len(ops.flights) + len(ops.set_aside) == len(table)


@pytest.mark.parametrize("plain", ["5", "5.00"])
@pytest.mark.parametrize(("odd", "delay"), [("NA", 10), ("1:05", 65), ("2.5", 2), ("7", 7), ("", 10)])
def test_a_column_that_begins_with_whole_numbers_may_hold_anything_further_down(read_text, plain, odd, delay):
    rows = [f"2024-01-05,XA,{number},JFK,BOS,0700,0710,{plain},0800,60\n" for number in range(1, 100)]
    ops = read_text(BTS + "".join(rows) + f"2024-01-05,XA,100,JFK,BOS,0900,0910,{odd},1000,60\n")
    assert between(ops, "sobt", "aobt") == [5] * 99 + [delay]


def test_a_row_of_plain_numbers_is_listed_as_it_was_written(read_text):
    rows = [f"2024-01-05,XA,{number},JFK,BOS,0700,0705,5.00,0800,60.00\n" for number in range(1, 4)]
    ops = read_text(BTS + "".join(rows) + "2024-01-05,XA,007,JFK,BOS,0975,0980,5.00,1000,60.00\n")
    (content,) = ops.set_aside["content"]
    assert {"OP_CARRIER_FL_NUM=007", "CRS_DEP_TIME=0975", "DEP_DELAY=5.00"} <= set(content.split(", "))


def test_a_thousands_mark_further_down_is_not_taken_for_the_decimals_that_other_columns_have(read_text):
    rows = [f"2024-01-05,XA,{number},JFK,BOS,0700,0705,5.00,0800,60.00\n" for number in range(1, 100)]
    ops = read_text(BTS + "".join(rows) + "2024-01-05,XA,1.000,JFK,BOS,0900,0905,5.00,1000,60.00\n")
    assert ops.flights["number"][-1] == "1000"


def test_a_star_import_gives_every_public_name_of_the_readers():
    names = {}
    exec("from offblock.readers import *", names)
    assert names.keys() >= {"Archive", "Source", "read", "record", *dir(readers)}
