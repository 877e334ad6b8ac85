from datetime import timedelta

import polars as pl
import pytest
from polars import col

import offblock
from offblock.core.messages import in_language
from offblock.outlook.scoring import mean_scores, outlook_errors, scored_mornings
from offblock.readers.export import write_tables
from tests.outlook.conftest import NOON

QUICK = ["--at", "2024-01-17T18:00Z", "--scenarios", 200]


@pytest.fixture(scope="module")
def files(airline, rule, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outlook")
    write_tables(airline, folder / "log", suffix=".parquet")
    rule.save(folder / "rule.model")
    return folder / "rule.model", folder / "log"


@pytest.fixture(scope="module")
def connections(day, tmp_path_factory):
    legs = day.lines().with_columns(name=col("carrier") + col("number")).filter(col("sobt") < NOON + timedelta(hours=6))
    pairs = legs.filter(destination="ORD").join(legs.filter(origin="ORD", status="scheduled"), "carrier")
    pairs = pairs.filter((col("sobt_right") - col("sibt")).dt.total_minutes().is_between(30, 45))
    table = pairs.select(inbound="name", outbound="name_right", mct=30, passengers=9)
    path = tmp_path_factory.mktemp("connections") / "connections.csv"
    path.write_text(table.write_csv() + "<b>ZZ1,XA100,30,2\n")
    return path


def test_the_command_writes_what_the_call_gives(run, files, day, tmp_path):
    out, flights = tmp_path / "totals.parquet", tmp_path / "flights.parquet"
    said = run(
        "outlook", *files, *QUICK, "--by", "airport", "--quantiles", "0.05,0.5", "--out", out, "--flights-out", flights
    )
    written = pl.read_parquet(out)
    assert written.columns[:4] == ["airport", "flights", "late_q05", "late_q50"]
    assert written.equals(day.totals("airport", [0.05, 0.5]))
    assert pl.read_parquet(flights).equals(day.flights())
    assert "simulated" in said.out


def test_the_terminal_shows_the_day_and_names_connections_that_it_cannot_find(run, files, connections, day):
    said = run("outlook", *files, *QUICK, "--by", "hour", "--connections", connections)
    assert str(day.summary) in said.out
    assert "connecting passengers will miss" in said.out
    assert "<b>ZZ1 does not arrive" in said.err


def test_json_is_one_object_and_a_time_with_no_zone_is_in_the_given_one(run, files, connections):
    local = ["--at", "2024-01-17 12:00", "--timezone", "America/Chicago", "--scenarios", 20]
    answer = run("outlook", *files, *local, "--connections", connections, "--json").json()
    assert (answer["as_of"], answer["simulated"]) == ("2024-01-17T18:00:00Z", True)
    assert answer["connections"][-1]["status"] == "no_inbound"


def test_hours_with_no_flights_are_explained(run, files, tmp_path):
    said = run("outlook", *files, "--at", "2030-01-01", "--report", tmp_path / "day.html")
    assert "The flights run from 2024-01-08" in said.err
    assert run("advise", *files, "--at", "2030-01-01", "--json").json()["advice"] == []


@pytest.mark.parametrize(("language", "words"), [("en", "then ends its day at"), ("zh", "过夜")])
def test_advice_reads_as_paragraphs_and_warns_of_crews(run, files, connections, language, words):
    said = run("advise", *files, *QUICK, "--connections", connections, "--lang", language)
    assert words in said.out
    assert {"en": "Crews, maintenance", "zh": "机组、维修"}[language] in said.err


def test_advice_is_written_with_the_agreed_columns(run, files, day, tmp_path):
    run("advise", *files, *QUICK, "--out", tmp_path / "advice.parquet")
    written = pl.read_parquet(tmp_path / "advice.parquet")
    assert written.columns[:12] == [
        "action", "carrier", "number", "origin", "sobt", "registration",
        "other_number", "other_sobt", "other_registration", "saves_min", "saves_q10", "saves_q90",
    ]  # fmt: skip
    assert written.equals(day.advise().table)


def test_an_input_is_never_written_over(run, files, connections):
    before = connections.read_text()
    run("outlook", *files, *QUICK, "--connections", connections, "--connections-out", connections, status=1)
    assert connections.read_text() == before


def test_the_page_has_its_fans_stations_lines_and_connections(airline, rule, connections, check_page, tmp_path):
    day = offblock.outlook(rule, airline, at=NOON, scenarios=100, connections=connections)
    with in_language("zh"):
        page = day.page()
    shown = check_page(page)
    assert all(words in shown for words in ("模拟", "平常日", "情况最差的机场", "中转衔接", "<b>ZZ1"))
    assert day.flights()["registration"][0] in shown
    assert len(page.content.figures) == 3
    day.to_html(tmp_path / "day.xlsx")


def test_the_page_keeps_the_airports_clock(day):
    html = day.page().html()
    assert "2024-01-17 12:00 CST" in html
    assert "2024-01-17 18:00 UTC" not in html


def test_results_show_themselves_in_a_notebook(day):
    advice = day.advise()
    assert "simulated" in repr(day)
    assert "The worst airports" in day._repr_html_()
    assert "Crews" in advice._repr_html_()
    assert day.plot().data[4].y[-1] == day.table["late_q50"][0]
    assert list(advice.plot().data[0].x) == advice.rows["saves_min"].to_list()


def test_the_backtests_scores_match_a_plain_count(airline, rule):
    start = NOON.replace(hour=0)
    (morning,) = scored_mornings(airline, start, start + timedelta(hours=30))
    assert morning == start + timedelta(hours=12)
    scores = mean_scores(outlook_errors(rule.model, airline, morning)).filter(by="all", measure="late")
    said = offblock.outlook(rule, airline, at=morning, hours=16, scenarios=200).table.row(0, named=True)
    due = airline.flights.filter(col("sobt").is_between(morning, morning + timedelta(hours=16), closed="right"))
    late = due.select(((col("aobt") - col("sobt")).dt.total_minutes() > 15).sum()).item()
    assert scores["outlooks"].item() == 1
    assert scores["mae"].item() == pytest.approx(100 * abs(late - said["late_q50"]) / len(due))
    assert scores["cover80"].item() == (said["late_q10"] <= late <= said["late_q90"])
