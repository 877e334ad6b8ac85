"""Turnarounds against standards: planted truths, a slow and obvious version, and the whole job."""

import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import fastexcel
import polars as pl
import pytest

import offblock

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
TIMES = ("inbound_sibt", "inbound_aldt", "inbound_aibt", "fuelling_start", "fuelling_end", "ardt", "aobt", "atot")

pytestmark = pytest.mark.filterwarnings("ignore:These columns are not used")


def log_of(turns):
    """A table of turnarounds an hour apart. Their times are given as minutes after SOBT."""
    rows = []
    for number, turn in enumerate(turns, 1):
        sobt = NOON + timedelta(hours=number)
        turn = {"inbound_sibt": -70, **turn}
        times = {name: sobt + timedelta(minutes=turn[name]) for name in TIMES if turn.get(name) is not None}
        flights = {"flight": f"XA{number}", "inbound_flight": f"XA{number + 1000}", "origin": "OSL", "sobt": sobt}
        rows.append(flights | turn | times)
    return pl.DataFrame(rows, infer_schema_length=None)


def standards_of(*rows):
    columns = ["standard", "milestone", "relative_to", "latest_min", "size_codes", "stands"]
    return pl.DataFrame([(*row, None, None)[:6] for row in rows], columns, orient="row")


FUELLED = standards_of(("fuelled", "fuelling_end", "sobt", -25))


def random_turn(chance):
    ranges = [(-75, -65), (-90, -76), (-75, -55), (-50, -40), (-35, -15), (-10, 0), (0, 10), (15, 30)]
    times = {name: chance.randint(*limits) for name, limits in zip(TIMES, ranges, strict=True)}
    lost = {name: None for name in TIMES[1:] if chance.random() < 0.15}
    facts = {"handler": ["North", "South", None], "size_code": ["C", "E", None], "remote_stand": [True, False, None]}
    return times | lost | {name: chance.choice(values) for name, values in facts.items()}


def test_the_figures_are_those_of_a_loop_over_the_turnarounds():
    chance = random.Random(1)
    turns = [random_turn(chance) for _ in range(300)]
    # Each standard's rows stand with the most particular last, so here the last that fits holds.
    rows = [
        ("fuelled", "fuelling_end", "sobt", -25, None, None),
        ("fuelled", "fuelling_end", "sobt", -30, "D E", None),
        ("fuelled", "fuelling_end", "aibt", 40, "E", "remote"),
        ("fuel truck", "fuelling_start", "aibt", 20, None, "contact"),
        ("fuelling", "fuelling_end", "fuelling_start", 20, None, None),
        ("taxi in", "aibt", "aldt", 18, None, None),
        ("ready", "ardt", "sibt", 65, None, None),
        ("away", "atot", "aobt", 17, None, None),
    ]
    over_min = defaultdict(dict)
    for number, turn in enumerate(turns, 1):
        times = {"sobt": 0} | {name.removeprefix("inbound_"): turn[name] for name in TIMES}
        stand = {True: "remote", False: "contact", None: "unknown"}[turn["remote_stand"]]
        holding = {}
        for name, milestone, reference, latest_min, sizes, stands in rows:
            if (not sizes or turn["size_code"] in sizes.split()) and stands in (None, stand):
                holding[name] = (times[milestone], times[reference], latest_min)
        for name, (time, reference, latest_min) in holding.items():
            if None not in (time, reference):
                over_min[turn["handler"], name][str(number)] = time - reference - latest_min

    result = offblock.compliance(log_of(turns), standards=standards_of(*rows), by="handler")
    found = {(row["handler"], row["standard"]): (row["turns"], row["met"]) for row in result.table.to_dicts()}
    assert found == {
        group: (len(minutes), pytest.approx(sum(each <= 0 for each in minutes.values()) / len(minutes)))
        for group, minutes in over_min.items()
    }
    misses = [(turn, name, over) for (_, name), each in over_min.items() for turn, over in each.items() if over > 0]
    assert sorted(result.misses.select("number", "standard", "over_min").rows()) == sorted(misses)
    by_turn = defaultdict(list)
    for turn, _, over in misses:
        by_turn[turn].append(over)
    worst_first = sorted(((len(overs), max(overs)) for overs in by_turn.values()), reverse=True)
    assert result.worst.select("missed", "over_min").rows() == worst_first
    checked = set().union(*over_min.values())
    assert result.totals["missed_nothing"] == pytest.approx(1 - len(by_turn) / len(checked))


def test_a_time_on_the_limit_meets_it_and_a_second_later_does_not():
    turns = [{"fuelling_end": -25}, {"fuelling_end": -25 + 1 / 60}, {"aobt": 0}, {"fuelling_end": 0, "cancelled": True}]
    result = offblock.compliance(log_of(turns), standards=FUELLED)
    assert result.table.select("standard", "turns", "met", "unrecorded").rows() == [("fuelled", 2, 0.5, 1)]


def test_a_log_with_types_and_no_size_codes_holds_each_size_to_its_own_limit():
    turns = [{"aircraft_type": name, "fuelling_end": -27} for name in ("A320", "B77W")]
    standards = standards_of(("fuelled", "fuelling_end", "sobt", -25), ("fuelled", "fuelling_end", "sobt", -30, "D E"))
    assert offblock.compliance(log_of(turns), standards=standards).misses["number"].to_list() == ["2"]


def test_a_late_inbound_is_kept_apart_from_slow_handling():
    turns = [{"inbound_aibt": -65, "fuelling_end": -30}, {"inbound_aibt": -20, "fuelling_end": 10}]
    result = offblock.compliance(log_of(turns), standards=FUELLED)
    assert result.table.select("met", "met_inbound_on_time").row(0) == (0.5, 1)
    assert result.worst.select("number", "over_min", "inbound_late_min").rows() == [("2", 35, 50)]


def test_the_group_that_is_named_is_behind_on_its_own_standards_and_not_just_given_harder_ones():
    def turns(handler, name, met, missed):
        return [{"handler": handler, name: minute} for minute in [-30] * met + [5] * missed]

    log = log_of(
        turns("Hard", "ardt", 10, 10) + turns("Slow", "fuelling_end", 14, 6) + turns("Good", "fuelling_end", 20, 0)
    )
    standards = pl.concat([FUELLED, standards_of(("ready", "ardt", "sobt", 0))])
    result = offblock.compliance(log, standards=standards, by="handler")
    assert result.groups.select("handler", "met", "met_by_all_groups").row(0) == ("Slow", 0.7, pytest.approx(0.85))
    assert "Slow" in result.answer
    assert "“ready”" in result.answer


def test_a_standard_that_the_log_cannot_show_has_no_turns_and_a_caution():
    log = log_of([{"aobt": 3, "stand": "1"}, {"aobt": -3, "stand": "2"}])
    standards = standards_of(("deiced", "deicing_end", "sobt", 0), ("pushed", "推出", "sobt", 0))
    result = offblock.compliance(log, standards=standards.with_columns(carrier=pl.lit("XB")), by="stand")
    expected = [("1", "deiced", 0, None), ("1", "pushed", 1, 0), ("2", "deiced", 0, None), ("2", "pushed", 1, 1)]
    assert result.table.select("stand", "standard", "turns", "met").rows() == expected
    codes = [caution.code.removeprefix("compliance.") for caution in result.cautions]
    assert codes == ["unused_columns", "not_logged", "stands_in"]
    nothing = offblock.compliance(log, standards=standards.head(1), by="stand")
    assert (nothing.met, nothing.answer in nothing.page().html()) == (None, True)


def test_task_times_in_another_zone_are_pointed_out():
    log = log_of([{"inbound_aibt": -70, "fuelling_end": -510, "aobt": 0}] * 3)
    (caution,) = offblock.compliance(log, standards=FUELLED).cautions
    assert caution.code == "handling.clocks_before_in_block"


@pytest.mark.parametrize(("by", "column"), [("保障代理", "保障代理"), ("Position", "Position"), ("met", "own:met")])
def test_the_groups_keep_the_name_that_the_user_gave(by, column):
    log = log_of([{"fuelling_end": -20, "Position": "A1", by: "A1"}])
    result = offblock.compliance(log, standards=FUELLED, by=by, columns={"Position": "stand"})
    assert result.table.select(column, "met").rows() == [("A1", 0)]
    assert "A1" in result.page().html()


def test_by_takes_a_header_that_was_recognised_as_one_of_our_columns():
    log = log_of([{"fuelling_end": -20}]).drop("registration", strict=False).with_columns(Reg=pl.lit("B1234"))
    assert offblock.compliance(log, standards=FUELLED, by="Reg").table["Reg"].to_list() == ["B1234"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_real_log_gives_the_figures_of_its_own_clocks(data):
    cells = pl.read_csv(data / "turns" / "pek-pvg-2021.csv", encoding="gbk", infer_schema=False)
    cells = cells.unique(["离港航班号", "航班时间"], keep="none", maintain_order=True)
    rows = [
        ("fuelled", "加油完成", "STD", -25),
        ("hold open", "开货门", "上轮挡开始", 3),
        ("gate", "登机口关闭", "STD", -10),
    ]
    ops = offblock.read(cells, timezone="local")
    result = offblock.compliance(ops, standards=standards_of(*rows), by="保障代理")

    # A row whose fault lies in one task or in the inbound leg still gives its departure.
    left_out = ops.set_aside.filter(~pl.col("code").str.contains("task|aibt"))["row"]
    is_met = defaultdict(list)
    for turn in cells.with_row_index("row", 1).filter(~pl.col("row").is_in(left_out.implode())).to_dicts():
        for name, milestone, reference, latest_min in rows:
            if ":" in (turn[milestone] or "") and ":" in (turn[reference] or ""):
                (hour, minute), (since_hour, since_minute) = (
                    map(int, turn[each].split(":")) for each in (milestone, reference)
                )
                minutes = (60 * (hour - since_hour) + minute - since_minute + 720) % 1440 - 720
                is_met[turn["保障代理"], name].append(minutes <= latest_min)
    found = result.table.filter(pl.col("turns") > 0).select("保障代理", "standard", "turns", "met").rows()
    assert {(handler, name): (turns, met) for handler, name, turns, met in found} == {
        group: (len(met), pytest.approx(sum(met) / len(met))) for group, met in is_met.items()
    }


def test_the_command_filters_and_writes_every_output(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    turns = [{"fuelling_end": minute, "handler": "North"} for minute in (-10, -30, -20, -40)]
    log_of(turns).write_csv("log.csv")
    FUELLED.write_excel("standards.xlsx")
    words = ["compliance", "log.csv", "--standards", "standards.xlsx", "--by", "handler", "--from", "2024-05-01T14:00Z"]
    shown = run(*words, "--out", "out.csv", "--misses-out", "misses.csv", "--report", "report.xlsx")
    assert "66.7%" in shown.out
    assert shown.err == ""
    assert pl.read_csv("out.csv")[:, :4].rows() == [("North", "fuelled", 3, pytest.approx(2 / 3))]
    assert pl.read_csv("misses.csv").select("number", "due", "actual").rows() == [
        (3, "2024-05-01T14:35:00Z", "2024-05-01T14:40:00Z")
    ]
    assert "Every miss" in fastexcel.read_excel("report.xlsx").sheet_names
    summary = run(*words, "--json").json()
    assert (summary["rows"][0]["turns"], summary["example_standards"]) == (3, False)
    run(*words, "--out", "standards.xlsx", status=1)
    assert pl.read_excel("standards.xlsx")["standard"].to_list() == ["fuelled"]

    example = run("compliance", "log.csv", "--out", "out.csv", "--standards-out", "mine.csv")
    assert "example" in example.out
    assert pl.read_csv("out.csv")["example_standards"].all()
    assert pl.read_csv("mine.csv").columns[:4] == FUELLED.columns[:4]


def test_the_page_opens_with_the_answer_and_keeps_text_as_text(check_page):
    chance = random.Random(2)
    log = log_of([random_turn(chance) for _ in range(90)]).with_columns(
        pl.col("handler").replace("North", "<img src=x>")
    )
    result = offblock.compliance(log, by="handler")
    shown = check_page(result.page())
    assert [words for words in (result.answer, "<img src=x>", "only an example") if words not in shown] == []
