from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offblock import OffblockError
from offblock.readers.schedules import ssim
from tests.readers.layouts import utc


def record(fields):
    """A record with each text at its position, counted from 1."""
    line = [" "] * 200
    for position, text in fields.items():
        line[position - 1 : position - 1 + len(text)] = text
    return "".join(line)


def leg(flight="XA   12", out="LHR0900+0100", back="CDG1115+0200", period="03JUN2403JUN24", days="1234567", **more):
    positions = {"suffix": 2, "itinerary": 10, "leg": 12, "service": 14, "rate": 36, "onward": 138, "variation": 193}
    departure, arrival = (end[:7] + end[3:] for end in (out, back))
    fields = {1: "3", 3: flight, 10: "0101J", 15: period, 29: days, 37: departure, 55: arrival, 73: "320"}
    return record(fields | {173: "C12Y150VV162"} | {positions[name]: text for name, text in more.items()})


def segment(element, data):
    return record({1: "4", 31: element, 40: data})


def schedule(*records, mode="L"):
    header = record({1: "1AIRLINE STANDARD SCHEDULE DATA SET"})
    carrier = record({1: f"2{mode}XA", 15: "01JUN2430JUN24"})
    return "\n".join([header, "0" * 200, carrier, *records, record({1: "5 XA"})])


def rotations(ops):
    names = ops.flights.select("id", "inbound_id", name=pl.format("{} {}", "number", pl.col("sobt").dt.strftime("%d")))
    return names.join(names, left_on="inbound_id", right_on="id").select("name_right", "name").sort("name").rows()


@pytest.mark.parametrize(
    "text",
    [
        schedule(leg()),
        schedule(leg(out="LHR0800+0100", back="CDG0915+0200"), mode="U"),
        schedule(leg()).replace("\n", ""),
        "\r\n\r\n".join(line.rstrip() for line in schedule(leg("XA 0012")).lower().splitlines()),
    ],
    ids=["local", "UTC", "no line ends", "trimmed"],
)
def test_a_leg_in_either_time_mode(read_text, text):
    flights = read_text(text).flights.select("carrier", "number", "destination", "sobt", "sibt", "seats")
    assert flights.rows() == [("XA", "12", "CDG", utc("2024-06-03 08:00"), utc("2024-06-03 09:15"), 162)]


@given(st.dates(date(2024, 1, 1), date(2024, 12, 31)), st.integers(7, 60), st.sets(st.integers(1, 7), min_size=1))
def test_a_record_operates_on_its_weekdays_within_its_period(first, length, weekdays):
    dates = [first + timedelta(days) for days in range(length)]
    period = f"{first:%d%b%y}{dates[-1]:%d%b%y}"
    days = "".join(str(day) if day in weekdays else " " for day in range(1, 8))
    text = schedule(leg(period=period, days=days), leg("XA   14", period=period, days=days, rate="2"))
    flights = ssim.read_ssim(text, "made up")[1]["flights"].sort("sobt")
    weekly = [day for day in dates if day.isoweekday() in weekdays]
    assert flights.filter(number="12")["sobt"].dt.date().to_list() == weekly
    fortnightly = [day for day in weekly if (day - first).days % 14 < 7]
    assert flights.filter(number="14")["sobt"].dt.date().to_list() == fortnightly


def test_an_open_period_ends_with_the_carriers_schedule(read_text):
    assert read_text(schedule(leg(period="28JUN2400XXX00"))).flights["sobt"].dt.day().to_list() == [28, 29, 30]


@pytest.mark.parametrize("variation", ["0A", "  "])
def test_a_flight_over_the_date_line_arrives_on_the_day_before(read_text, variation):
    text = schedule(leg(out="HND0030+0900", back="LAX1830-0700", variation=variation))
    assert read_text(text).flights.select("sobt", "sibt").row(0) == (utc("2024-06-02 15:30"), utc("2024-06-03 01:30"))


@pytest.mark.parametrize(
    ("period", "days", "variation"),
    [("04JUN2404JUN24", " 2     ", "12"), ("03JUN2403JUN24", "1      ", "12"), ("03JUN2403JUN24", "1      ", "  ")],
    ids=["its own period", "the first leg's period", "no variation"],
)
def test_a_later_leg_leaves_on_its_own_day_with_the_same_aircraft(read_text, period, days, variation):
    first = leg("XA    1", "LHR2100+0100", "SIN1700+0800", days="1      ", variation=variation.replace("12", "01"))
    second = leg("XA    1", "SIN1900+0800", "SYD0500+1000", period, days, leg="02", variation=variation)
    ops = read_text(schedule(first, second))
    assert ops.flights["sobt"].to_list() == [utc("2024-06-03 20:00"), utc("2024-06-04 11:00")]
    assert rotations(ops) == [("1 03", "1 04")]


@pytest.mark.parametrize(
    ("leaves", "layover", "pairs"),
    [
        ("1200", " ", [("12 03", "13 03"), ("12 04", "13 04")]),
        ("0700", " ", [("12 03", "13 04")]),
        ("1200", "1", [("12 03", "13 04")]),
    ],
)
def test_the_onward_flight_is_the_rotation(read_text, leaves, layover, pairs):
    period = "03JUN2404JUN24"
    back = leg("XA   13", f"CDG{leaves}+0200", "LHR1215+0100", period)
    ops = read_text(schedule(leg(period=period, onward=f"XA   13{layover}"), back))
    assert (len(ops.flights), len(ops.set_aside), rotations(ops)) == (4, 0, pairs)


def test_a_codeshare_is_one_flight_under_its_operating_number(read_text):
    ours = [leg(), segment("010", "XB 5012 /XC 0712"), leg("XB 5012"), segment("050", "XA 0012")]
    theirs = [leg("XA 7001", "LHR1000+0100"), segment("050", "XB   44")]
    ops = read_text(schedule(*ours, *theirs))
    flights = ops.flights.select("carrier", "number", "codeshares")
    assert flights.rows() == [("XA", "12", "XB5012 XC712"), ("XB", "44", "XA7001")]


def test_a_duplicate_that_only_its_operating_leg_names_is_no_flight(read_text):
    ops = read_text(schedule(leg(), segment("010", "XB 5012"), leg("XB 5012"), leg("XC   77")))
    assert ops.flights.select("carrier", "number", "codeshares").rows() == [("XA", "12", "XB5012"), ("XC", "77", None)]


def test_a_bad_record_costs_only_itself(read_text):
    bad = [leg(period="31JUN2401JUL24"), leg(out="LHR2500+0100"), leg(days=" 2     "), leg(service="U"), "regards"]
    ops = read_text(schedule(*bad, leg(suffix="A")))
    assert ops.flights["number"].to_list() == ["12A"]
    codes = ["no_period", "no_times", "never_operates", "surface", "not_a_record"]
    assert ops.set_aside.select("row", "code").rows() == [(row, f"ssim.{code}") for row, code in enumerate(codes, 4)]


def test_a_file_that_is_cut_off_or_has_no_time_mode_or_is_too_large_says_so(read_text, monkeypatch):
    with pytest.warns(UserWarning, match="cut off"):
        read_text(schedule(leg())[:-201])
    with pytest.raises(OffblockError, match="UTC or local"):
        read_text(schedule(leg(), mode=" "))
    monkeypatch.setattr(ssim, "MOST_FLIGHTS", 29)
    with pytest.raises(OffblockError, match="30 flights"):
        read_text(schedule(leg(period="01JUN2430JUN24")))
