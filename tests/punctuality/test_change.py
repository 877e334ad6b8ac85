import json
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.core.errors import OffblockError
from offblock.core.messages import in_language
from offblock.ops.delay_codes import minutes_by_cause
from offblock.ops.fields import DELAY_CAUSES
from offblock.punctuality import spilled_table
from offblock.punctuality.change.chance import DailySums, margins
from offblock.punctuality.change.periods import Against
from offblock.punctuality.scope import Scope
from offblock.readers import archive
from tests.punctuality.logs import leg, log

DAYS = 14
LATER = {"start": "2024-06-15", "end": "2024-06-29"}


def airline(change=None, seed=0):
    """Eight aircraft fly six legs a day, with 10 minutes to spare in each turn. The change starts on 15 June."""
    random = np.random.default_rng(seed)
    legs = []
    for day in range(2 * DAYS):
        now = change if day >= DAYS else None
        for plane in range(8):
            spoke = "CAN" if plane == 0 or (now == "mix" and plane < 4) else "SHA"
            ready = 0
            for place in range(6):
                sobt = 420 + 5 * plane + 140 * place
                route = f"{spoke}-PEK" if place % 2 else f"PEK-{spoke}"
                own = random.exponential(20 if route.startswith("CAN") else 5)
                own += 25 * (now == "first_wave" and place == 0) + 5 * (now == "turnarounds" and place > 0)
                own += 120 * (now == "worst_days" and day in (20, 21))
                held = 30 * (now == "coded_weather" and random.random() < 0.15)
                aobt = max(sobt, ready) + round(own) + held
                block = 90 + 8 * (now == "knock_on")
                aibt = aobt + block + round(random.normal(-2, 4)) + 9 * (now == "block_times")
                ready = aibt + 40
                more = {"day": day, "registration": f"B10{plane}0", "delay_codes": "72:30" if held else ""}
                legs.append(leg(100 * (plane + 1) + place, route, sobt, sobt + block, aobt, aibt, **more))
    return log(*legs)


def plain_points(flights):
    on_time = col("aobt") - col("sobt") <= pl.duration(minutes=15)
    shares = flights.group_by(later=col("sobt").dt.day() > DAYS).agg(share=on_time.mean()).sort("later")["share"]
    return 100 * (shares[1] - shares[0])


def assert_adds_up(table, points):
    for total in table.group_by("factor").agg(col("points").sum())["points"]:
        assert total == pytest.approx(points, abs=1e-7)


@pytest.fixture(scope="module")
def shifted():
    return airline("mix")


@pytest.mark.parametrize(
    "cause", ["first_wave", "turnarounds", "block_times", "mix", "knock_on", "coded_weather", "worst_days"]
)
def test_a_planted_cause_comes_first_with_most_of_the_points(cause):
    flights = airline(cause)
    why = offblock.punctuality(flights, **LATER).why
    first = why.causes.row(0, named=True)
    assert first["group"] == cause
    assert first["points"] < 0.6 * why.points < 0
    assert first["significant"] is (None if cause == "worst_days" else True)
    assert_adds_up(why.table, plain_points(flights))
    assert why.causes["shown_points"].sum() == pytest.approx(why.shown_points)


def test_with_no_change_nothing_is_significant():
    why = offblock.punctuality(airline(), **LATER).why
    assert why.significant is False
    assert not why.table["significant"].any()


def test_days_that_resemble_each_other_raise_few_false_alarms_and_a_step_is_found():
    noise = np.random.default_rng(0).normal(size=(4000, 56))
    for day in range(1, 56):
        noise[:, day] += 0.4 * noise[:, day - 1]
    now, before = (DailySums(half, np.ones(28)) for half in np.split(noise, 2, axis=1))
    margin = margins(now, before, false_alarm=0.05)
    assert 0.02 < np.mean(abs(now.means - before.means) > margin) < 0.075
    assert np.mean(abs(now.means - before.means + 2) > margin) > 0.95


def test_a_slower_task_is_named():
    flights = airline("turnarounds")
    boarding_min = pl.when(col("sobt").dt.day() > DAYS).then(25).otherwise(20)
    flights = flights.with_columns(
        boarding_start=col("aobt") - pl.duration(minutes=boarding_min),
        boarding_end="aobt",
        fuelling_start=col("aobt") - pl.duration(minutes=35),
        fuelling_end=col("aobt") - pl.duration(minutes=25),
    )
    why = offblock.punctuality(flights, **LATER).why
    assert why.causes.row(0, named=True)["task"] == "boarding"
    assert why.tasks.select("task", "change_min", "significant").rows() == [
        ("boarding", 5, True),
        ("fuelling", 0, False),
    ]


def test_one_airports_report_traces_its_delay_to_the_first_wave_elsewhere():
    flights = airline("first_wave")
    why = offblock.punctuality(flights, airport="SHA", **LATER).why
    assert why.causes.select("group", "airport").row(0) == ("first_wave", "PEK")
    assert_adds_up(why.table, plain_points(flights.filter(origin="SHA")))


@pytest.mark.parametrize("lacking", [("registration",), ("sibt", "aibt")])
def test_a_log_without_rotations_or_arrivals_still_adds_up(shifted, lacking):
    why = offblock.punctuality(shifted.drop(lacking), **LATER).why
    assert set(why.causes["group"]) == {"mix", "first_wave", "untraced", "worst_days"}
    assert_adds_up(why.table, plain_points(shifted))


def test_a_log_of_arrival_times_explains_a14(shifted):
    found = offblock.punctuality(shifted.drop("aobt"), **LATER)
    assert set(found.why.causes["group"]) == {"mix", "same_traffic", "worst_days"}
    assert_adds_up(found.why.table, 100 * (found.overall["a14"] - found.comparison.figures_before["a14"]))


def test_a_group_of_one_period_has_only_points_from_traffic(shifted):
    is_later = col("sobt").dt.day() > DAYS
    flights = shifted.with_columns(
        carrier=pl.when(is_later, col("number") < "3").then(pl.lit("XB")).otherwise("carrier")
    )
    why = offblock.punctuality(flights, **LATER).why
    new = why.table.filter(factor="carrier", group="XB").row(0, named=True)
    assert (new["flights_before"], new["on_time_before"]) == (0, None)
    assert new["points"] == pytest.approx(new["traffic_points"])
    assert_adds_up(why.table, plain_points(flights))


def test_with_no_period_the_last_week_is_compared_as_in_the_table_of_figures(shifted):
    found = offblock.punctuality(shifted)
    assert found.why.days == found.comparison.days == (date(2024, 6, 22), date(2024, 6, 28))
    assert found.why.share == pytest.approx(found.comparison.figures["d15"])
    assert found.why.share_before == pytest.approx(found.comparison.figures_before["d15"])
    assert found.page().content.answer == found.answer


@pytest.mark.parametrize(
    ("period", "against", "expected"),
    [
        ("2024-03-01/2024-04-01", "previous", "2024-02-01/2024-03-01"),
        ("2024-03-01/2024-04-01", "last-year", "2023-03-01/2023-04-01"),
        ("2024-03-04/2024-03-11", "同比", "2023-03-06/2023-03-13"),
        ("2024-03-04/2024-03-11", "2024-01", "2024-01-01/2024-02-01"),
        ("2024-03-04/2024-03-11", "2024-01-08", "2024-01-08/2024-01-15"),
        ("2024-03-04/2024-03-11", "2024-05-01/2024-05-04", "2024-05-01/2024-05-04"),
    ],
)
def test_the_period_to_compare_with(period, against, expected):
    def scope(written):
        return Scope(*map(datetime.fromisoformat, written.split("/")))

    assert Against.parse(against).scope(scope(period)) == scope(expected)


@pytest.mark.parametrize(
    ("against", "code"),
    [("May", "unreadable_period"), ("2024-06-10", "periods_overlap"), ("last-year", "nothing_to_compare")],
)
def test_a_comparison_that_cannot_be_made_is_refused(shifted, against, code):
    with pytest.raises(OffblockError) as refusal:
        offblock.punctuality(shifted, against=against, **LATER)
    assert refusal.value.code == f"change.{code}"


def test_each_way_to_write_a_codes_minutes_is_read():
    codes = ["93:25 81", "93/0125,71/0005", "GF:1:05", "0", None]
    flights = pl.DataFrame({"delay_codes": codes, **dict.fromkeys(DELAY_CAUSES, 0.0)})
    flights = flights.with_columns(nas_delay=pl.Series([9.0, 0, 0, 0, 20]))
    assert minutes_by_cause(flights, pl.Series([40.0] * 5)).rows() == [
        *((0, "reactionary", 25), (0, "flow_control", 15), (1, "reactionary", 85), (1, "weather", 5)),
        *((2, "ramp", 65), (4, "nas", 20)),
    ]


def test_the_command_shares_the_change_out_by_the_users_own_column(run, shifted, tmp_path):
    shifted = shifted.with_columns(handler=pl.when(col("number") < "5").then(pl.lit("Ace")).otherwise(pl.lit("Best")))
    shifted.write_csv(tmp_path / "june.csv")
    files = ["--change-out", tmp_path / "change.csv", "--out", tmp_path / "table.csv", "--json"]
    printed = run(
        "punctuality", tmp_path / "june.csv", "--from", "2024-06-15", "--to", "2024-06-29", "--by", "handler", *files
    )
    table = pl.read_csv(tmp_path / "change.csv")
    assert table.columns[:3] == ["factor", "group", "points"]
    assert set(table["factor"]) == {"cause", "carrier", "airport", "route", "day", "handler"}
    assert_adds_up(table, plain_points(shifted))
    assert json.loads(printed.out)["change"]["points"] == pytest.approx(plain_points(shifted))
    ace = pl.read_csv(tmp_path / "table.csv").filter(handler="Ace").row(0, named=True)
    assert 100 * (ace["d15"] - ace["d15_before"]) == pytest.approx(
        plain_points(shifted.filter(handler="Ace")), abs=0.01
    )


def test_a_record_on_disk_gives_the_same_change_across_the_end_of_a_month(shifted, monkeypatch):
    flights = shifted.with_columns(col(pl.Datetime) + pl.duration(days=8), handler=col("number").str.head(1))
    period = {"start": "2024-06-23", "end": "2024-07-07", "by": "handler"}
    in_memory = offblock.punctuality(flights, **period).why.table
    monkeypatch.setattr(archive, "MOST_ROWS_IN_MEMORY", 10)
    monkeypatch.setattr(spilled_table, "MOST_ROWS_IN_MEMORY", 10)
    on_disk = offblock.punctuality(flights, **period).why.table
    assert_frame_equal(on_disk.sort("factor", "group"), in_memory.sort("factor", "group"))
    assert_adds_up(on_disk, plain_points(shifted))


def test_the_page_opens_with_the_change_and_a_waterfall_that_ends_at_the_headline(shifted):
    found = offblock.punctuality(shifted, **LATER)
    with in_language("zh"):
        content = found.page().content
        assert content.answer == found.why.sentence
    bars = content.blocks[0].figures[0].data[0]
    assert bars.base[0] == round(100 * found.comparison.figures_before["d15"], 1)
    assert bars.base[-1] + bars.x[-1] == pytest.approx(round(100 * found.overall["d15"], 1))


def test_the_first_of_the_milestones_that_came_later_is_named():
    flights = airline("turnarounds")
    slip = pl.duration(minutes=pl.when(col("sobt").dt.day() > DAYS).then(6).otherwise(0))
    inblock = col("aibt").shift().over("registration", col("sobt").dt.day())
    flights = flights.with_columns(
        deboarding_end=inblock + pl.duration(minutes=10),
        cleaning_end=inblock + pl.duration(minutes=20) + slip,
        boarding_start=inblock + pl.duration(minutes=22) + slip,
    )
    why = offblock.punctuality(flights, **LATER).why
    assert why.causes.row(0, named=True)["task"] == "cleaning"
    assert why.tasks.sort("task").select("task", "part", "counted_from", "change_min").rows() == [
        ("boarding", "start", "inblock", 6),
        ("cleaning", "end", "inblock", 6),
        ("deboarding", "end", "inblock", 0),
    ]


@pytest.mark.parametrize("period", [{}, {"start": "2024-08-01"}, {"start": "2024-08-01", "end": "2024-09-01"}])
def test_a_log_that_skips_a_month_compares_the_two_parts_that_it_has(shifted, tmp_path, period):
    skipped = pl.duration(days=pl.when(col("sobt").dt.day() > DAYS).then(47).otherwise(0))
    flights = shifted.with_columns(col(pl.Datetime) + skipped)
    offblock.punctuality(flights, change_out=tmp_path / "change.csv", **period)
    assert_adds_up(pl.read_csv(tmp_path / "change.csv"), plain_points(shifted))
    unasked, asked = (offblock.punctuality(flights, against=each, **period) for each in (None, "previous"))
    assert unasked.comparison == asked.comparison


def test_a_period_with_no_end_is_compared_with_whole_days(shifted):
    found = offblock.punctuality(shifted, start=LATER["start"])
    assert found.table_by("all")["flights_before"].item() == len(shifted) / 2


def test_a_small_sure_cause_does_not_hide_the_largest(shifted):
    why = offblock.punctuality(shifted, **LATER).why
    causes = {"group": ["turnarounds", "mix"], "points": [0.97 * why.points, 0.03 * why.points]}
    table = pl.DataFrame(causes | {"factor": "cause", "significant": [False, True], "airport": None, "task": None})
    assert "turnarounds" in replace(why, table=table, margin=100).sentence


def test_the_headline_names_its_days_if_the_change_is_that_of_others(shifted):
    found = offblock.punctuality(shifted, against="previous")
    assert "2024-06-01 to 2024-06-28" in found.answer_beside_change


@pytest.mark.parametrize("job", ["punctuality", "causes"])
def test_by_takes_a_header_that_was_recognised_as_one_of_our_columns(shifted, job):
    found = getattr(offblock, job)(shifted.rename({"registration": "Reg"}), by="Reg")
    groups = found.table if job == "punctuality" else found.groups
    assert set(groups["Reg"]) == set(shifted["registration"])


def test_causes_of_a_log_without_block_times_come_from_its_take_offs(shifted):
    study = offblock.causes(shifted.with_columns(atot="aobt").drop("aobt", "aibt"))
    late = shifted.select((col("aobt") - col("sobt") >= pl.duration(minutes=30)).mean()).item()
    assert study.model.late() == pytest.approx(late)
    assert study.cautions[0].code == "causes.runway_times"


def test_a_short_log_ranks_more_than_its_busiest_route(tmp_path):
    punctual = [leg(number, "PEK-SHA", 480, 600, 480, 600, registration=None) for number in range(1, 6)]
    late = [leg(number, route, 480, 600, 540, 660) for number, route in ((8, "PEK-CAN"), (9, "PEK-CTU"))]
    offblock.punctuality(log(*punctual, *late), report=tmp_path / "day.html")
    assert "PEK-CTU" in (tmp_path / "day.html").read_text()


@pytest.mark.parametrize(
    ("column", "caution"),
    [("delay_codes", "delay_codes"), ("registration", "inbound_legs"), ("aibt", "inbound_legs"), ("handler", "column")],
)
def test_a_column_that_only_one_period_has_does_not_pass_for_a_change(shifted, column, caution):
    flights = shifted.with_columns(delay_codes=pl.lit("81"), handler=col("number").str.head(1))
    in_later_period = pl.when(col("sobt").dt.day() > DAYS).then(column).alias(column)
    why = offblock.punctuality(flights.with_columns(in_later_period), by="handler", **LATER).why
    assert [each.code for each in why.cautions] == [f"change.one_sided_{caution}"]
    assert_adds_up(why.table, plain_points(shifted))
    lacking = "registration" if caution == "inbound_legs" else column
    plain = offblock.punctuality(flights.drop(lacking), by="airport" if lacking == "handler" else "handler", **LATER)
    assert_frame_equal(why.table["factor", "group", "points"], plain.why.table["factor", "group", "points"])


def test_a_chart_of_two_days_has_no_hours_on_its_axis(shifted):
    chart = offblock.punctuality(shifted, end="2024-06-03").plot()
    assert chart.layout.xaxis.dtick == 24 * 60 * 60 * 1000
