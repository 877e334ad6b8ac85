"""Files as they come one after another, and what the user's corrections do to them."""

import shutil
from datetime import date, datetime, time, timedelta
from pathlib import Path

import polars as pl
import pytest

import offblock
from offblock.web.workbench.remembered import RememberedLayout, layout_id
from tests.workbench.helpers import running, typed_in
from tests.workbench.thread_worker import thread_workers

STORED = Path(__file__).parents[1] / "stored"
PLACES = ["PEK", "CAN", "SZX", "CTU", "XIY", "KMG"]
HOUR_MS = 3_600_000
LAST_WEEK_MS = 1_717_000_000_000


def month_log(first, days):
    """Six departures a day from Hangzhou, on its clock. Every eleventh is cancelled, and July's leave late."""
    rows = []
    for at in range(days * len(PLACES)):
        day, place = first + timedelta(days=at // len(PLACES)), at % len(PLACES)
        due = datetime.combine(day, time(7 + 2 * place))
        left = None if at % 11 == 5 else due + timedelta(minutes=at * 7 % 13 - 4 + 30 * (day.month == 7))
        rows.append(
            {
                "航班号": f"CA{1701 + 2 * place}",
                "始发站": "HGH",
                "目的站": PLACES[place],
                "计划起飞时间": due,
                "实际离港": left,
                "打印时间": due + timedelta(minutes=at * 5 % 17 + 3),
                "航班状态": "正常" if left else "取消",
                "代理": "甲乙"[at % 2],
            }
        )
    return pl.DataFrame(rows).write_csv(datetime_format="%Y-%m-%d %H:%M")


def schedule(places=PLACES, first_number=1701):
    """Bare clocks, whose date is in the file's name."""
    rows = (f"CA{first_number + 2 * PLACES.index(to)},HGH,{to},{7 + 2 * PLACES.index(to):02}:00" for to in places)
    return "\n".join(["航班号,始发站,目的站,计划起飞时间", *rows])


def board(first_number):
    """Departures that name no airport of their own."""
    rows = (f"CA{first_number + at},{to},2024-06-13 {7 + at:02}:00" for at, to in enumerate(PLACES))
    return "\n".join(["Flight,To,STD", *rows])


def meanings(preview):
    return {column["name"]: column["meaning"] for column in preview["groups"][0]["layouts"][0]["columns"]}


def choice_of(group, setting):
    return next(choice for choice in group["choices"] if choice["setting"] == setting)


def flights_read(bench):
    """As a command reads them in the workspace."""
    settings = bench.folder / "as-previewed.toml"
    settings.write_text(bench.preview()["settings_toml"], "utf-8")
    return offblock.read(bench.folder / "files", settings=settings).flights


def with_june(bench, days=5):
    """The user has chosen its time zone, and has said that its actual time is the off-block."""
    log = month_log(date(2024, 6, 1), days)
    chosen = RememberedLayout(settings={"timezone": "Asia/Shanghai", "columns": {"实际离港": "aobt"}})
    bench.coordinator.workspace.index.layouts[layout_id(log.partition("\n")[0].split(","))] = chosen
    bench.add_text("june.csv", log, modified_ms=LAST_WEEK_MS)
    return bench


pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_correction_changes_only_that_column(quick_bench):
    bench = with_june(quick_bench)
    before = meanings(bench.preview())
    assert (before["航班状态"], before["打印时间"]) == ("status", "")

    bench.choose("columns", "atot", "实际离港")
    assert meanings(bench.preview()) == before | {"实际离港": "atot"}
    assert meanings(bench.confirm()) == before | {"实际离港": "atot"}
    assert flights_read(bench)["aobt"].count() == 0

    bench.choose("columns", "aobt", "实际离港")
    preview = bench.confirm()
    assert meanings(preview) == before
    assert flights_read(bench)["cancelled"].sum() == 3
    assert "代理" in preview["data"]["contents"]["group_columns"]


def test_a_meaning_that_is_moved_leaves_its_old_column_unused(quick_bench):
    bench = with_june(quick_bench)
    before = meanings(bench.preview())
    bench.choose("columns", "aobt", "打印时间")
    assert meanings(bench.preview()) == before | {"实际离港": "", "打印时间": "aobt"}
    bench.choose("columns", "", "打印时间")
    assert meanings(bench.preview()) == before


def test_two_corrections_on_one_preview_both_hold(quick_bench):
    bench = with_june(quick_bench)
    shown = bench.preview()
    corrections = {"实际离港": "atot", "打印时间": "aobt"}
    for word, value in corrections.items():
        bench.call("POST", "/choice", json={"reading": shown["id"], "setting": "columns", "word": word, "value": value})
    assert meanings(bench.preview()) == meanings(shown) | corrections


def test_the_last_month_is_the_default_and_any_period_can_be_chosen(quick_bench, run):
    bench = with_june(quick_bench, days=30 + 31 + 2)
    bench.confirm()
    july = bench.answer("punctuality")
    assert "--from 2024-07-01 --to 2024-08-01" in july["commands"][0]
    assert "2024-07-01 to 2024-07-31" in bench.page_text(july)
    days = bench.answer("punctuality", period="days", first_day="2024-06-03", last_day="2024-06-04")
    assert "2024-06-03 to 2024-06-04" in bench.page_text(days)
    assert bench.repeated_text(days, run) == bench.page_text(days)


def test_a_schedule_of_bare_clocks_does_not_change_how_the_log_is_read(quick_bench):
    bench = with_june(quick_bench)
    bench.confirm()
    log = flights_read(bench)
    bench.add_text("schedule-2024-06-06.csv", schedule())
    preview = bench.preview()
    assert preview["problem"] is None
    of_log, of_schedule = preview["groups"]
    assert (of_log["is_confirmed"], of_schedule["is_confirmed"]) == (True, False)
    assert choice_of(of_schedule, "timezone")["certainty"] == "guess"
    assert "date" not in of_log["settings"]
    bench.confirm()
    flights = flights_read(bench)
    assert flights.head(len(log)).select("number", "sobt", "aobt").equals(log.select("number", "sobt", "aobt"))
    assert str(flights["sobt"][len(log)]) == "2024-06-05 23:00:00+00:00"


def test_each_new_file_of_a_layout_that_names_no_airport_is_asked_for_it(quick_bench):
    bench = quick_bench
    bench.add_text("export.csv", board(100))
    bench.choose("station", "HGH")
    bench.choose("timezone", "local")
    bench.confirm()

    bench.add_text("export.csv", board(200))
    asked = bench.preview()
    assert asked["problem"]["is_question"]
    assert "export (2).csv" in asked["problem"]["text"]
    assert choice_of(asked["groups"][1], "station")["values"] == ["HGH"]
    bench.choose("station", "NRT", files=["export (2).csv"])
    assert not bench.preview()["is_ready"]
    bench.confirm()

    bench.add_text("HGH next.csv", board(300))
    assert bench.preview()["is_ready"]
    first_flights = flights_read(bench).filter(destination="PEK").sort("number")
    assert first_flights.select("origin", pl.col("sobt").dt.hour()).rows() == [("HGH", 23), ("NRT", 22), ("HGH", 23)]


def test_a_revised_schedule_withdraws_the_flight_that_it_lacks(quick_bench, run):
    bench = with_june(quick_bench)
    bench.add_text("plan-2024-06-06.csv", schedule(), modified_ms=LAST_WEEK_MS + HOUR_MS)
    bench.add_text("revised-2024-06-06.csv", schedule(PLACES[1:]), modified_ms=LAST_WEEK_MS + 2 * HOUR_MS)
    preview = bench.confirm()
    assert preview["files"]["revised-2024-06-06.csv"]["lacking"] == 1
    withdrawn = [row for rows in preview["left_out"] for row in rows["rows"] if "later schedule" in row[2]]
    assert [row[:2] for row in withdrawn] == [["plan-2024-06-06.csv", 2]]

    answer = bench.answer("tomorrow")
    shown = bench.page_text(answer)
    assert ("CA1701" in shown, "CA1703" in shown) == (False, True)
    assert bench.repeated_text(answer, run) == shown

    bench.choose("replaces", False, files=["revised-2024-06-06.csv"])
    assert bench.preview()["data"]["contents"]["still_to_come"] == len(PLACES)


def test_another_airlines_schedule_withdraws_nothing_and_a_later_days_is_opened_first(quick_bench):
    bench = with_june(quick_bench)
    bench.add_text("plan-2024-06-06.csv", schedule(), modified_ms=LAST_WEEK_MS + HOUR_MS)
    bench.add_text("others-2024-06-06.csv", schedule(first_number=3001), modified_ms=LAST_WEEK_MS + 2 * HOUR_MS)
    contents = bench.preview()["data"]["contents"]
    assert (contents["still_to_come"], contents["tomorrow"]) == (12, "2024-06-06")
    bench.add_text("plan-2024-06-07.csv", schedule(PLACES[1:]))
    preview = bench.confirm()
    assert preview["data"]["contents"]["still_to_come"] == 17
    assert preview["questions"]["tomorrow"]["options"][0]["default"] == "2024-06-07"


def ratings(first, count, level=True, **more):
    numbers = range(first, first + count)
    table = pl.DataFrame(
        {
            "flight": [f"MU{5000 + at}" for at in numbers],
            "crosswind": [at * 7 % 30 for at in numbers],
            "fatigue": [at * 3 % 5 for at in numbers],
            "visibility": [800 * (1 + at % 7) for at in numbers],
            "night flight": ["no" if at % 3 else "yes" for at in numbers],
        }
    )
    levels = (pl.col("crosswind") // 10).replace_strict({0: "low", 1: "medium", 2: "high"})
    if level is not None:
        table = table.with_columns((levels if level else pl.lit(None)).alias("risk level"))
    return table.with_columns(**{name: pl.lit(value) for name, value in more.items()}).write_csv()


@pytest.mark.parametrize(
    "to_rate", [ratings(200, 9, level=False), ratings(200, 9, level=None, by="A", desk="1")], ids=["blank", "wider"]
)
def test_the_past_ratings_are_the_files_whose_level_is_filled_in(quick_bench, to_rate):
    quick_bench.add_text("new.csv", to_rate)
    quick_bench.add_text("may.csv", ratings(0, 45))
    defaults = {each["name"]: each["default"] for each in quick_bench.preview()["questions"]["risk"]["options"]}
    assert defaults == {"assessed": "", "label": "risk level", "table": "new.csv"}


def test_every_file_of_past_ratings_is_learned_from(quick_bench):
    bench = quick_bench
    bench.add_text("new.csv", ratings(200, 9, level=False))
    assert bench.preview()["questions"]["risk"]["lacks"]
    bench.add_text("may.csv", ratings(0, 30))
    bench.add_text("june.csv", ratings(30, 30))
    bench.confirm()
    answer = bench.answer("risk")
    assert "risk level of may.csv, june.csv" in answer["remarks"][0]
    assert len(pl.read_parquet(bench.folder / answer["commands"][0].split()[3])) == 60


def test_clocks_from_excel_show_as_clocks_and_no_remark_names_a_variable(quick_bench, tmp_path):
    rows = pl.read_csv(schedule().replace("CA1711,HGH", "CA1711,QQ9").encode())
    rows.with_columns(pl.col("计划起飞时间").str.to_time("%H:%M")).write_excel(tmp_path / "plan-2024-06-06.xlsx")
    quick_bench.add(tmp_path / "plan-2024-06-06.xlsx")
    quick_bench.choose("timezone", "local")
    preview = quick_bench.preview()
    assert preview["groups"][0]["layouts"][0]["columns"][-1]["examples"] == ["07:00", "09:00", "11:00"]
    assert "time zone is unknown" in str(preview["left_out"])
    assert not typed_in(str(preview))


@pytest.mark.parametrize(("stored", "airports"), [("workspace1", ["PEK"]), ("workspace2", ["PEK", "SHA"])])
def test_a_stored_workspace_opens_whole_and_asks_for_the_airport_of_a_new_file(tmp_path, stored, airports):
    shutil.copytree(STORED / stored, tmp_path / "workspace")
    for _ in ("as it was stored", "as it was saved again"):
        with thread_workers(), running(tmp_path / "workspace") as bench:
            preview = bench.preview()
            assert preview["is_ready"]
            assert [group["settings"]["station"] for group in preview["groups"]] == airports
            assert preview["groups"][0]["settings"]["timezone"] == "Asia/Shanghai"
            assert meanings(preview)["B"] == "atot"
    with thread_workers(), running(tmp_path / "workspace") as bench:
        bench.add_text("other.csv", (STORED / stored / "files/export.csv").read_text().replace("XA", "XB"))
        assert bench.preview()["problem"]["is_question"]


def test_format_2_keeps_its_tables_and_entered_disruptions(tmp_path):
    shutil.copytree(STORED / "workspace2", tmp_path / "workspace")
    with thread_workers(), running(tmp_path / "workspace") as bench:
        preview, (entered,) = bench.preview(), bench.state()["entered"]
    assert preview["data"]["tables"]["stands"] == ["gates.csv"]
    assert preview["tables_timezone"] == "UTC"
    assert (entered["kind"], entered["subject"], entered["value"]) == ("departure_rate", "PEK", 4)
