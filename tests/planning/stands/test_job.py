"""`offblock stands` as a user runs it: the command, its files and its page, and the same over HTTP."""

import re
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import offblock
from offblock import OffblockError
from offblock.core.messages import in_language
from offblock.planning.stands.reading import read_apron
from offblock.readers.settings import Settings
from offblock.store.store import EventStore
from offblock.store.tables_to_events import batch_of
from tests.live.helpers import running
from tests.planning.stands.made_up import AIRPORT, AT, at_minute, turnarounds

FLIGHTS = turnarounds(
    (530, 600), (555, 630), (700, 1400), (900, 960), aircraft_type=["A320", "A333", "A320", "B738"],
    stand=["201", "201", "202", "<b>9"],
)  # fmt: skip
STANDS = pl.DataFrame({"机位": ["201", "202", "<b>9"], "机位等级": ["E类", "C", "C"], "廊桥": ["是", "是", "否"]})
SCOPE = {"airport": AIRPORT, "at": AT.isoformat(), "scenarios": 100}
FLAGS = [word for name, value in SCOPE.items() for word in (f"--{name}", value)]


@pytest.fixture(scope="module")
def plan():
    return offblock.stands(FLIGHTS, stands=STANDS, **SCOPE)


@pytest.fixture
def command(run, tmp_path):
    FLIGHTS.write_csv(tmp_path / "flights.csv")
    STANDS.write_csv(tmp_path / "stands.csv")
    inputs = [tmp_path / "flights.csv", "--stands", tmp_path / "stands.csv"]
    return lambda *words, **more: run("stands", *inputs, *FLAGS, *words, **more)


def test_two_aircraft_on_one_stand_tomorrow_are_found_and_parted(plan):
    (conflict,) = plan.before.conflicts.to_dicts()
    assert (conflict["flight"], conflict["other_flight"], conflict["stand"]) == ("XA1", "XA2", "201")
    assert conflict["p_conflict"] > 0.7
    assert plan.moves.select("flight", "stand", "reason_code").rows() == [
        ("XA1", "202", "stands.fault_overlap"),
        ("XA4", "201", "stands.because_bridge"),
    ]


def test_the_command_gives_the_same_and_a_check_changes_nothing(command, plan):
    assert command("--json").json()["moves"] == plan.to_dict()["moves"]
    checked = command("--check", "--lock", "XA2=202", "--json").json()
    assert ([fault["code"] for fault in checked["faults"]], checked["moves"]) == (["stands.fault_type"], [])


@pytest.mark.parametrize(("name", "language"), [("plan.csv", "en"), ("plan.xlsx", "zh")])
def test_a_written_plan_with_a_tow_is_read_back_and_kept(command, tmp_path, name, language):
    options = ["--tow-over", 180, "--lock", "XA2=201", "--json", "--lang", language]
    STANDS.with_columns(廊桥=pl.Series(["否", "是", "否"])).write_csv(tmp_path / "stands.csv")
    first = command("--out", tmp_path / name, *options).json()
    assert [row["tow_stand"] is not None for row in first["plan"]] == [False, False, True, False]
    again = command("--plan", tmp_path / name, "--json").json()
    assert (again["moves"], again["existing"]["faults"]) == ([], [])
    kept = ("stand", "locked", "tow_stand", "tow_away", "tow_back")
    assert [[row[each] for each in kept] for row in again["plan"]] == [
        [row[each] for each in kept] for row in first["plan"]
    ]


def test_the_page_shows_the_plan_in_local_time_and_users_text_as_text(plan, check_page):
    shown = check_page(plan.page())
    assert plan.table["expected_in"].dt.convert_time_zone("Asia/Shanghai")[0].strftime("%m-%d %H:%M") in shown
    assert "<b>9" in shown


def test_the_page_runs_forward_through_the_hour_that_comes_twice():
    night = datetime(2024, 11, 3, 4, tzinfo=UTC)
    times = {"sibt": [night + timedelta(minutes=150)], "sobt": [night + timedelta(minutes=210)]}
    flights = pl.DataFrame({"carrier": "XA", "registration": "N1", **times})
    inbound = flights.with_columns(
        number=pl.lit("1"), sobt=pl.lit(night), origin=pl.lit("DEN"), destination=pl.lit("ORD")
    )
    outbound = flights.with_columns(number=pl.lit("2"), origin=pl.lit("ORD"), destination=pl.lit("DEN")).drop("sibt")
    log = pl.concat([inbound, outbound], how="diagonal")
    page = offblock.stands(log, stands=STANDS, airport="ORD", at=night - timedelta(hours=1), scenarios=50).page()
    assert re.search(r"01:\d\d CDT.*01:\d\d CST", page._repr_html_(), re.DOTALL)
    stay = page.content.figures[0].data[1]
    assert timedelta(milliseconds=stay.x[0]) > timedelta(minutes=40)


def test_one_long_stay_does_not_stretch_the_chart(plan):
    first, last = plan.page().content.figures[0].layout.xaxis.range
    assert last - first < plan.table["expected_off"].max() - plan.table["expected_in"].min() - timedelta(hours=3)


def test_the_workbook_has_a_sheet_by_stand(plan, tmp_path):
    with in_language("zh"):
        plan.to_html(tmp_path / "plan.xlsx")
    sheet = pl.read_excel(tmp_path / "plan.xlsx", sheet_name="按机位")
    assert sheet.select("机位", "航班").rows() == [("201", "XA2"), ("201", "XA4"), ("202", "XA1"), ("202", "XA3")]


def test_an_airport_with_no_aircraft_gives_an_empty_plan():
    empty = offblock.stands(FLIGHTS, stands=STANDS, **SCOPE | {"airport": "LHR"})
    assert empty.to_dict()["plan"] == []
    assert empty.summary in empty.page().html()


def test_the_service_gives_the_plan_of_the_command(plan, tmp_path):
    with EventStore(tmp_path / "events.db") as store:
        store.append(batch_of(offblock.read(FLIGHTS)))
        with running(store, offblock.load("base")) as live:
            live.clock.time = AT
            answer = live.http.post("/stands", params=SCOPE, json={"stands": STANDS.to_dicts()})
            refused = live.http.post("/stands", params=SCOPE, json={"stands": STANDS.to_dicts(), "lock": {"XA9": None}})
    assert answer.json()["plan"] == plan.to_dict()["plan"]
    assert (refused.status_code, refused.json()["code"]) == (404, "stands.no_such_flight")


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"stand": ["1", "1"], "size": ["C", "E"]}, "stand_twice"),
        ({"stand": ["1"], "size": ["large"]}, "not_a_size"),
        ({"stand": ["1"], "traffic": ["cargo"]}, "not_a_traffic"),
        ({"stand": ["1"], "from": ["2024-07-02T10:00Z"], "until": ["2024-07-01T10:00Z"]}, "closure_backwards"),
        ({"stand": ["1"], "from": ["22:00"], "until": [None]}, "half_a_daily_closure"),
    ],
)
def test_a_limit_that_cannot_be_read_refuses_the_table(columns, code):
    with pytest.raises(OffblockError) as error:
        read_apron(pl.DataFrame(columns))
    assert error.value.code == f"stands.{code}"


def test_a_closure_with_bare_clocks_comes_every_night_on_the_airports_clock():
    written = {"机位": ["1", "1"], "机位等级": "4E", "关闭开始": ["22:00", "2024-07-01 12:00"]}
    stands = pl.DataFrame(written | {"关闭结束": ["06:00", "2024-07-01 13:00"]})
    (stand,) = read_apron(stands, settings=Settings(timezone="local", station=AIRPORT), at=AT).stands
    closures = {f"{closes:%d %H:%M}-{opens:%d %H:%M}" for closes, opens in stand.closures}
    assert closures > {"30 14:00-30 22:00", "01 14:00-01 22:00", "01 04:00-01 05:00"}
    assert stand.size_code == "E"


def test_the_airport_stands_in_for_the_station_and_a_lock_is_a_move(recwarn):
    flights = FLIGHTS.drop("origin").with_columns(到达类型=pl.lit("D"))
    plan = offblock.stands(flights, stands=STANDS, lock={"XA3": "201"}, **SCOPE)
    assert not [each for each in recwarn if "到达类型" in str(each.message)]
    assert ("XA3", "202", "201", "stands.because_locked") in plan.moves[
        "flight", "old_stand", "stand", "reason_code"
    ].rows()


def test_buses_follow_the_stand_plan(plan):
    remote = plan.table.with_columns(contact=pl.col("flight") != "XA2")
    needs = {"resource": ["out", "in"], "anchor": ["sobt", "sibt"], "start": 0, "minutes": 15, "count": 2}
    buses = offblock.resources(FLIGHTS, needs=pl.DataFrame(needs | {"remote_stand": "yes"}), stand_plan=remote, **SCOPE)
    busy = buses.table.filter(pl.col("need_q50") > 0).select("resource", "start", "need_q50")
    assert busy.rows() == [("out", at_minute(630), 2), ("in", at_minute(555), 2)]


@pytest.mark.parametrize(
    ("column", "bridges"),
    [
        ({}, [None, None, None]),
        ({"contact": ["yes", "no", None]}, [True, False, None]),
        ({"廊桥": ["是", None, None]}, [True, False, False]),
        ({"远机位": ["是", None, None]}, [False, True, True]),
    ],
)
def test_a_stand_has_a_bridge_or_none_only_if_the_table_shows_it(column, bridges):
    apron = read_apron(pl.DataFrame({"stand": ["1", "2", "3"], **column}))
    assert [stand.contact for stand in apron.stands] == bridges


def test_a_plan_that_knows_of_no_bridges_sends_no_buses_to_the_flights_at_a_bridge():
    flights = FLIGHTS.with_columns(remote_stand=False)
    plan = offblock.stands(flights, stands=STANDS.drop("廊桥"), check=True, **SCOPE)
    assert plan.table["contact"].to_list() == [None] * 4
    bus = {"resource": "bus", "anchor": "sobt", "start": 0, "minutes": 15, "count": 2, "remote_stand": "yes"}
    buses = offblock.resources(flights, needs=pl.DataFrame(bus), stand_plan=plan.table, **SCOPE)
    assert buses.table["need_q90"].max() == 0


def test_columns_and_rules_that_have_no_effect_are_named():
    apron = read_apron(
        pl.DataFrame({"stand": ["1"], "span": [36]}), pl.DataFrame({"stand": ["1"], "other_stand": ["2"]})
    )
    assert [each.code for each in apron.cautions] == ["stands.unused_columns", "stands.rules_of_unknown_stands"]


@pytest.mark.parametrize("event", ["offblock", "inblock"])
def test_forecast_tables_keep_the_stand_and_the_type(event):
    table = offblock.forecast(FLIGHTS, at=AT, hours=10.2, event=event)
    assert table.select("stand", "aircraft_type").row(0) == ("201", "A320")
