from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars import col

from offblock.core.errors import OffblockError
from offblock.handling.analysis import analyse, key_tasks
from offblock.handling.process import Process
from offblock.handling.selection import Selection
from offblock.ops.assembly.operations import assemble
from offblock.ops.instants import time_of
from offblock.simulation import simulate
from tests.handling.second_apron import PLAN, SecondApron, stamps


def row(analysis, task):
    return analysis.tasks.row(by_predicate=col("task") == task, named=True)


@pytest.mark.parametrize("lost", [0, 0.7])
def test_a_planted_bottleneck_is_found_and_followed_when_it_moves(lost):
    planted = {"fuelling": 15, "loading": 25, "water": 55}
    for task, minutes in planted.items():
        analysis = analyse(SecondApron(1200, slow={task: minutes}).log(lost))
        assert analysis.key_tasks[0] == task
        assert set(planted) & set(analysis.critical_path) == {task}


@pytest.mark.parametrize("lost", [0, 0.7])
def test_a_task_that_often_overruns_is_ranked_first_by_delay(lost):
    for task, minutes in {"fuelling": 25, "loading": 35, "water": 65}.items():
        apron = SecondApron(1200, slow={task: minutes}, where=np.arange(1200) % 3 == 0)
        assert analyse(apron.log(lost)).tasks["task"][0] == task


@pytest.mark.parametrize(("task", "minutes"), [("cleaning", 15), ("unloading", 22)])
def test_a_task_that_is_always_slow_owes_the_delay_that_it_truly_adds(task, minutes):
    plain, slow = SecondApron(800, seed=31), SecondApron(800, seed=31, slow={task: minutes})
    plain_min, slow_min = (np.maximum(apron.ardt - apron.sobt, 0).mean() for apron in (plain, slow))
    analysis = analyse(slow.log(lost=0.1))
    assert analysis.task_to_fix == task
    assert row(analysis, task)["delay_min"] == pytest.approx(slow_min - plain_min, rel=0.25)


@pytest.mark.parametrize("slow", [{"cleaning": 12, "catering": 13}, {"cleaning": 12, "catering": 12}])
def test_two_slow_tasks_side_by_side_make_no_bottleneck(slow, monkeypatch):
    ops = SecondApron(400, slow=slow).log()
    found = analyse(ops).delay_min
    monkeypatch.setattr("offblock.handling.faster.ORDINARY_LEAD_MIN", np.inf)
    assert found == analyse(ops).delay_min


def test_a_shortage_of_vehicles_is_a_bottleneck_too():
    ops = simulate(days=7, aircraft=40, lost=0.7, extra_vehicles={"fuelling": -3})
    analysis = analyse(ops)
    assert analysis.tasks["task"][0] == analysis.key_tasks[0] == "fuelling"
    assert row(analysis, "fuelling")["vehicle_wait_min"] > 5 * row(analysis, "cleaning")["vehicle_wait_min"]


def test_key_tasks_are_recomputed_for_a_period_a_carrier_or_a_class():
    plain = SecondApron(1000)
    by_time = SecondApron(1000, slow={"fuelling": 20}, where=np.arange(1000) >= 500).log()
    by_fleet = SecondApron(1000, slow={"fuelling": 20}, where=plain.wide).log()
    middle = time_of(plain.sobt[500])
    for ops, slow, others in [
        (by_time, Selection(start=middle), Selection(end=middle)),
        (by_fleet, Selection(carrier="xw"), Selection(carrier="XN", airport="LSZH")),
        (by_fleet, Selection(aircraft_class="d"), Selection(aircraft_class="C")),
    ]:
        assert "fuelling" in analyse(ops, only=slow).key_tasks
        assert "fuelling" not in analyse(ops, only=others).critical_path


@pytest.mark.parametrize(("lost", "within"), [(0, 0.03), (0.7, 0.08)])
def test_shares_and_minutes_agree_with_the_true_turns(lost, within):
    apron = SecondApron(3000)
    analysis, times = analyse(apron.log(lost)), apron.times
    late_min = np.maximum(np.round(apron.ardt - apron.sobt), 0)
    last = np.argmax([times[f"{task}_end"] for task in PLAN], 0)
    for task in ("cabin_close", "hold_close"):
        share = (last == list(PLAN).index(task))[late_min > 0].mean()
        assert row(analysis, task)["critical_when_late"] == pytest.approx(share, abs=within)
    took = times["cleaning_end"] - times["cleaning_start"]
    assert row(analysis, "cleaning")["minutes"] == pytest.approx(took.mean(), rel=within)
    assert sum(analysis.delay_min.values()) == pytest.approx(np.maximum(apron.aobt - apron.sobt, 0).mean(), rel=0.02)
    assert analysis.delay_min["tasks"] + analysis.delay_min["inbound"] == pytest.approx(late_min.mean(), rel=0.1)


def like_turns(in_block, catering_min, off_block):
    """Nine turns in which catering takes 10 minutes beside 6 of cleaning, and a tenth that differs."""
    sobt, ordinary = 28_500_000 + 60.0 * np.arange(10), np.arange(10) < 9
    arrives, caters = sobt + np.where(ordinary, -30, in_block), np.where(ordinary, 10, catering_min)
    times = {
        "sobt": sobt,
        "inbound_sibt": sobt - 30,
        **dict.fromkeys(["inbound_aibt", "catering_start", "cleaning_start"], arrives),
        "cleaning_end": arrives + 6,
        **dict.fromkeys(["catering_end", "boarding_start"], arrives + caters),
        "boarding_end": arrives + caters + 15,
        "aobt": sobt + np.where(ordinary, 0, off_block),
    }
    visits = pl.DataFrame({name: stamps(minutes) for name, minutes in times.items()})
    names = {"carrier": "XN", "number": "2", "inbound_number": "1", "origin": "ZRH", "destination": "LIS"}
    return analyse(assemble(visits.with_columns(pl.lit(text).alias(name) for name, text in names.items())))


def test_a_slow_task_owes_the_minutes_that_it_made_the_aircraft_late():
    analysis = like_turns(in_block=-30, catering_min=35, off_block=30)
    assert analysis.delay_min == {
        "tasks": 2,
        "inbound": 0,
        "boarding_put_off": 0,
        "unexplained": 0,
        "ready_and_waiting": 1,
    }
    assert row(analysis, "catering")["delay_min"] == 2
    assert [row(analysis, task)["slack_min"] for task in ("cleaning", "catering", "boarding")] == [9, 5, 5]
    assert [row(analysis, task)["critical_share"] for task in ("cleaning", "catering")] == [0, 1]


@pytest.mark.parametrize(
    ("in_block", "catering_min", "owes"), [(-90, 60, "ready_and_waiting"), (15, 10, "inbound")], ids=["early", "late"]
)
def test_no_task_is_blamed_for_air_traffic_control_or_a_late_inbound(in_block, catering_min, owes):
    delay_min = like_turns(in_block, catering_min, off_block=40).delay_min
    assert {name: minutes for name, minutes in delay_min.items() if minutes} == {owes: 4}


def test_an_own_process_changes_the_answer():
    ops = SecondApron(500, slow={"fuelling": 10}).log()
    during_boarding = {task: earlier for task, (_, earlier) in PLAN.items() if task != "water"}
    during_boarding |= {"boarding": ["cleaning", "catering"], "cabin_close": ["boarding", "fuelling"]}
    own = analyse(ops, Process(during_boarding))
    assert "fuelling" in analyse(ops).critical_path
    assert "fuelling" not in own.critical_path
    assert own.outside_process == ["water"]


def test_a_log_with_no_inbound_no_ardt_and_few_tasks_still_has_an_answer():
    kept = "^(carrier|number|origin|destination|sobt|aobt|(cleaning|fuelling|boarding)_.*|cabin_close_end)$"
    analysis = analyse(assemble(SecondApron(800, slow={"fuelling": 15}).table(0.5).select(col(kept))))
    assert analysis.key_tasks == ["fuelling", "boarding"]
    assert row(analysis, "cabin_close")["minutes"] == pytest.approx(3.2, abs=1)


def test_without_usable_tasks_there_are_no_key_tasks_and_a_clear_error():
    plain = simulate(days=2, aircraft=4, apron=False)
    assert key_tasks(plain) == []
    with pytest.raises(OffblockError, match="no task times"):
        analyse(plain)
    ops = SecondApron(50).log()
    assert key_tasks(ops, Process({"towing": []})) == []
    with pytest.raises(OffblockError, match=r"No turn with task times matches.\n.* at ZRH, for XN, XW"):
        analyse(ops, only=Selection(carrier="ZZ"))


def test_task_times_in_another_zone_are_refused_and_a_few_strays_are_counted():
    table, times = SecondApron(300).table(), col("^.*_(start|end)$")
    with pytest.raises(OffblockError, match="time zone"):
        analyse(assemble(table.with_columns(times + pl.duration(hours=1))))
    stray = col("water_end") + pl.duration(hours=5 * (pl.int_range(pl.len()) < 3))
    assert analyse(assemble(table.with_columns(stray))).unused_times == {"water": 6}


@pytest.mark.parametrize(
    ("columns", "hours", "dropped"),
    [
        ("^.*_(start|end)$", 6, "ardt"),
        ("^.*_(start|end)$", 1, "^inbound_.*$"),
        ("^.*_(start|end)$", 6, "^(inbound|boarding|cabin_close)_.*$"),
        ("^water_.*$", 6, "ardt"),
    ],
    ids=["all tasks", "no in-block", "nor boarding", "one task"],
)
def test_task_clocks_that_are_early_are_refused_too(columns, hours, dropped):
    table = SecondApron(200).table().with_columns(col(columns) - pl.duration(hours=hours))
    with pytest.raises(OffblockError, match="time zone"):
        analyse(assemble(table.drop(dropped)))


def test_the_result_holds_only_what_the_log_shows():
    kept = "^(carrier|number|origin|destination|sobt|aobt|boarding_.*|cleaning_start|hold_close_end)$"
    analysis = analyse(assemble(SecondApron(200).table().select(col(kept))))
    assert analysis.critical_path == ["cleaning", "boarding"]
    assert analysis.key_tasks == ["boarding"]
    assert [row(analysis, task)["minutes"] for task in ("cleaning", "hold_close")] == [None, None]
    assert "fuelling" in analysis.not_logged


def test_the_gain_of_a_faster_task_agrees_with_a_hand_calculation():
    analysis = like_turns(in_block=-30, catering_min=35, off_block=30)
    # One turn in ten is 20 minutes late. A fifth of its catering is 7 minutes.
    assert analysis.saves_min == 0.7
    assert analysis.answer.startswith("Fix catering first")


def test_a_log_with_chinese_task_names_gives_the_same_answer():
    ops = SecondApron(300, slow={"fuelling": 15}).log()
    chinese = {"fuelling": "加油", "boarding": "上客", "cleaning": "客舱清洁", "chocks_on": "挡轮挡"}
    renamed = analyse(replace(ops, tasks=ops.tasks.with_columns(col("task").replace(chinese))))
    assert renamed.tasks.equals(analyse(ops).tasks.with_columns(col("task").replace(chinese)))


def test_without_in_block_times_the_first_task_is_not_blamed_for_late_inbounds():
    table = SecondApron(1000).table()
    whole, bare = analyse(assemble(table)), analyse(assemble(table.drop("^(inbound|chocks_on)_.*$")))
    assert (whole.has_in_blocks, bare.has_in_blocks) == (True, False)
    assert bare.delay_min["tasks"] == pytest.approx(whole.delay_min["tasks"], rel=0.05)


def test_a_log_of_starts_alone_is_refused():
    with pytest.raises(OffblockError, match="only the starts"):
        analyse(assemble(SecondApron(100).table().drop("^.*_end$")))
