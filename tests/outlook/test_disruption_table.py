from dataclasses import replace
from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from offblock.core.errors import OffblockError
from offblock.outlook import read_disruptions
from offblock.outlook.disruption_table import DECLARED
from offblock.outlook.disruptions import Disruptions
from offblock.outlook.legs import Legs
from offblock.outlook.limits import NEVER, Closure, Downtime, Movement, Rate
from offblock.readers.settings import Settings
from tests.forecast.logs import at, leg
from tests.outlook.days import disruption, late_and_idle, outlook_of

DAY = f"{at(0):%Y-%m-%d}"


@pytest.fixture(scope="module")
def legs():
    """At 10:00 UTC. XA2 and XA11 fly again on the next day."""
    again = [leg(2, "ORD-STL", 2100, 2160, "N3"), leg(11, "MSP-ORD", 1860, 1940, "N3")]
    return outlook_of([*late_and_idle(), *again], hours=48, scenarios=20).legs


def limits_of(legs, *rows, **settings):
    return read_disruptions(list(rows), Settings(**settings)).among(legs)


def codes(limits):
    return [caution.parameters["problem"].code.removeprefix("disruptions.") for caution in limits.cautions]


def test_each_kind_becomes_its_limit(legs):
    limits = limits_of(
        legs,
        disruption("aircraft_out", "N1", None, 700),
        disruption("aircraft_out", "N1", 2000),
        disruption("maintenance", "N2", 1000, 1200, "KMSP"),
        disruption("arrival_rate", "ORD", 690, 780, 4),
        disruption("arrival_rate", "ORD", 720, 781, 2),
        disruption("departure_rate", "STL", 300, 620, 0),
        disruption("closed", "DCA", 900, 960),
        disruption("flight_delay", "XA12", value=45),
        disruption("flight_cancelled", "XA4"),
    )
    assert limits.downtimes == {"N1": [Downtime(0, 100), Downtime(1400, NEVER)], "N2": [Downtime(400, 600, "MSP")]}
    arrivals = [Rate("ORD", Movement.ARRIVAL, start, most) for start, most in ((60, 4), (120, 2), (180, 2))]
    assert limits.rates == [*arrivals, Rate("STL", Movement.DEPARTURE, 0, 0)]
    assert limits.closures == [Closure("DCA", 300, 360)]
    assert limits.least_delay_min[legs.find("XA12")] == limits.least_delay_min.sum() == 45
    assert legs.table.filter(limits.cancelled)["number"].to_list() == ["4"]
    assert (len(limits.allowed_for), limits.cautions) == (9, [])


def test_a_chinese_workbook_reads_as_its_english_twin(legs, tmp_path):
    english = tmp_path / "english.csv"
    english.write_text(
        "Kind;Subject;From;Until;Value\n"
        f"Aircraft out;n-1;;{DAY} 14:00Z;\nCURFEW;KDCA;22:00;0700;\n"
        f"AAR;ORD;{DAY}T12:00Z;UFN;30/h\ndelay;xa 012;;;1:30\n"
    )
    chinese = {
        "类型": ["飞机停场", "宵禁", "进港容量", "航班延误"],
        "对象": ["N1", "DCA", "ORD", "XA12"],
        "开始时间": [None, "22:00", f"{DAY} 20:00", None],
        "结束时间": [f"{DAY} 22:00", "7:00", "待定", None],
        "数值": [None, None, "30架次", "90分钟"],
    }
    pl.DataFrame(chinese).write_excel(tmp_path / "chinese.xlsx")
    one = read_disruptions(english).among(legs)
    other = read_disruptions(tmp_path / "chinese.xlsx", Settings(timezone="Asia/Shanghai")).among(legs)
    assert one.allowed_for == other.allowed_for
    assert (one.downtimes, one.least_delay_min.sum(), one.rates[0].most) == ({"N1": [Downtime(0, 240)]}, 90, 30)


@pytest.mark.parametrize(
    ("airport", "now", "clocks", "spans"),
    [
        ("FRA", "2024-03-30T12:00", ("23:00", "05:00"), [(600, 900), (1980, 2340)]),
        ("FRA", "2024-10-26T12:00", ("23:00", "05:00"), [(540, 960), (2040, 2400)]),
        ("FRA", "2024-10-26T12:00", ("23:00", "02:30"), [(540, 810), (2040, 2250)]),
        ("FRA", "2024-06-01T01:00", (time(23), time(5)), [(-240, 120), (1200, 1560)]),
        ("SYD", "2024-06-01T00:00", ("00:30", "06:00"), [(870, 1200), (2310, 2640)]),
        ("SYD", "2024-06-01T00:00", ("22:00", "24:00"), [(720, 840), (2160, 2280)]),
        ("SYD", "2024-06-01T00:00", ("13:00Z", "20:00Z"), [(780, 1200), (2220, 2640)]),
    ],
)
def test_a_curfew_keeps_the_airports_own_clock_on_every_night(legs, airport, now, clocks, spans):
    then = Legs(legs.table.clear(), datetime.fromisoformat(now).replace(tzinfo=UTC))
    row = {"kind": "closed", "subject": airport, "from": clocks[0], "until": clocks[1]}
    assert [closure[1:] for closure in limits_of(then, row, timezone="UTC").closures[:2]] == spans


def test_a_rate_counts_the_hours_of_the_local_clock(legs):
    rates = limits_of(legs, disruption("arrival_rate", "DEL", 660, 720, 9)).rates
    assert [rate.hour_start for rate in rates] == [30, 90]


def test_an_aircrafts_local_time_is_that_of_the_airport_where_it_waits(legs):
    offset_min = round(at(0).astimezone(ZoneInfo("America/Chicago")).utcoffset().total_seconds() / 60)
    for until in ("09:00", f"{DAY} 09:00"):
        limits = limits_of(legs, {"kind": "AOG", "subject": "N2", "until": until}, timezone="local")
        assert limits.downtimes == {"N2": [Downtime(0, 540 - offset_min - 600)]}


@pytest.mark.parametrize(
    ("flight", "start", "end", "due"),
    [
        ("XA2", None, None, [60]),
        ("XA2", 1440, None, [1500]),
        ("XA2", None, 3000, [60, 1500]),
        ("XA2", -1440, None, []),
        ("XA11", None, None, []),
        ("XA11", 1440, None, [1260]),
    ],
)
def test_a_flight_number_means_one_day_unless_a_span_is_given(legs, flight, start, end, due):
    limits = limits_of(legs, disruption("flight_cancelled", flight, start, end))
    assert sorted(legs.sobt[limits.cancelled]) == due
    assert bool(limits.cautions) == (not due)


@pytest.mark.parametrize(
    ("row", "code"),
    [
        (disruption("aircraft_out", "N11"), "no_such_aircraft"),
        ({"kind": "aircraft_out", "subject": "N11", "until": "18:00"}, "no_such_aircraft"),
        (disruption("closed", "ODR"), "no_such_airport"),
        (disruption("flight_delay", "XA22", value=10), "no_such_flight"),
        (disruption("flight_delay", "XA1", value=10), "flight_gone"),
        (disruption("closed", "ORD", 100, 200), "over"),
    ],
)
def test_a_row_that_bears_on_no_flight_is_named_and_not_listed_as_allowed_for(legs, row, code):
    limits = limits_of(legs, row)
    assert (codes(limits), limits.allowed_for) == ([code], [])


def test_what_an_editor_declared_of_a_flight_that_has_since_gone_needs_no_caution(legs):
    (row,) = read_disruptions([disruption("flight_cancelled", "XA1")]).rows
    assert codes(Disruptions((row,)).among(legs)) == ["flight_gone"]
    assert codes(Disruptions((replace(row, source=DECLARED),)).among(legs)) == []


@pytest.mark.parametrize(
    ("row", "code"),
    [
        (disruption("storm", "ORD"), "unknown_kind"),
        (disruption("arrival_rate", "ORD"), "not_a_rate"),
        (disruption("arrival_rate", "ORD", value="50%"), "not_a_rate"),
        (disruption("arrival_rate", "ORD", value=-1), "not_a_rate"),
        (disruption("flight_delay", "XA2", value="long"), "not_a_delay"),
        (disruption("maintenance", "N1", 700, 800), "no_maintenance_airport"),
        (disruption("closed", "ORD", 800, 700), "ends_before_start"),
        ({"kind": "closed", "subject": "ORD", "from": "22:00", "until": "22:00"}, "ends_before_start"),
        ({"kind": "closed", "subject": "ORD", "until": f"{DAY} 18:00"}, "no_time_zone"),
        ({"kind": "closed", "subject": "QQQQ", "from": "22:00", "until": "06:00"}, "unknown_zone"),
    ],
)
def test_a_faulty_row_is_refused_with_its_place(legs, row, code):
    with pytest.raises(OffblockError) as refusal:
        limits_of(legs, disruption("closed", "DCA", 900, 960), row)
    assert (refusal.value.parameters["row"], refusal.value.parameters["problem"].code) == (2, f"disruptions.{code}")
