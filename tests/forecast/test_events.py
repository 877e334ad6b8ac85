from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from polars import col

import offblock
from offblock.core.errors import OffblockError, OffblockWarning
from offblock.forecast.events import Event
from offblock.ops.rewind import rewind
from offblock.ops.schema import KEY, TIME
from tests.forecast.logs import at, leg, log
from tests.forecast.ranges import assert_honest_range
from tests.forecast.test_faulty_feeds import airline, fitted


def without(ops, *columns):
    return replace(ops, flights=ops.flights.with_columns(pl.lit(None, TIME).alias(name) for name in columns))


def scored(model, ops, event, moment, start):
    """The mean error of the median, and whether each outcome lay within the 80% range."""
    event = Event(event)
    truth = airline()[0].flights.select(*KEY, delay=(col(event.actual) - col("sibt" if event.is_arrival else "sobt")))
    table = model.forecast(ops, event=event, at=moment, start=start).join(truth.drop_nulls(), KEY)
    delay = table["delay"].dt.total_seconds() / 60
    return (delay - table["delay_q50"]).abs().mean(), delay.is_between(table["delay_q10"], table["delay_q90"])


@pytest.mark.parametrize(
    ("event", "moment"),
    [("takeoff", "sobt-60"), ("takeoff", "aobt"), ("landing", "atot"), ("inblock", "sobt-60"), ("inblock", "atot")],
)
def test_each_event_has_an_honest_range_and_keeps_up_with_the_rule(event, moment):
    ops, now = airline()
    (error, is_within), (rule_error, _) = (scored(fitted(name), ops, event, moment, now) for name in ("net", "rule"))
    assert error < 1.05 * rule_error
    assert_honest_range(is_within)


def test_a_flights_events_are_forecast_in_their_order():
    ops, now = airline()
    tables = [fitted("net").forecast(ops, event=event, at="sobt-30", start=now).select(*KEY, event) for event in Event]
    times = pl.concat(tables, how="align_inner")
    in_order = (
        (col("offblock") < col("takeoff")) & (col("takeoff") < col("landing")) & (col("landing") < col("inblock"))
    )
    assert len(times) > 500
    assert times.select(in_order.all()).item()


def test_arrivals_are_selected_by_destination_and_count_from_sibt():
    legs = [leg(1, "DFW-ORD", 600, 740, aobt=660, atot=675), leg(2, "ORD-LGA", 800, 930, "N2")]
    row = fitted("base").forecast(log(legs), event="In-block", at=at(700), airport="KORD").row(0, named=True)
    assert (row["number"], row["p_cancel"], row["reason_code"]) == ("1", 0, "left_late")
    assert row["inblock"] == row["sibt"] + timedelta(minutes=round(row["delay_q50"]))
    assert 40 < row["delay_q50"] < 70


def test_a_leg_of_which_only_the_arrival_is_known_is_forecast_too():
    arrival = leg(1, "DFW-ORD", None, 740)
    table = fitted("base").forecast(
        log([arrival, leg(2, "ORD-LGA", 800, 930)]), event="inblock", at=at(700), airport="ORD"
    )
    assert abs(table["delay_q50"].item()) < 20


@pytest.mark.parametrize("name", ["net", "rule"])
def test_a_log_that_lacks_an_event_keeps_the_others(name):
    ops, now = airline()
    model = offblock.fit(without(rewind(ops, now - timedelta(days=3)), "atot", "aldt"), model=name)
    assert model.events == (Event.OFFBLOCK, Event.INBLOCK)
    with pytest.raises(OffblockError, match="had no ATOT times"):
        model.forecast(ops, event="takeoff", at="sobt-60")


def test_a_log_with_only_runway_times_gives_take_off_and_landing():
    ops, now = airline()
    tracked = without(ops, "aobt", "aibt", "ardt")
    model = offblock.fit(rewind(tracked, now))
    assert model.events == (Event.TAKEOFF, Event.LANDING)
    for moment in ("sobt-60", "sobt+5"):
        _, is_within = scored(model, tracked, "takeoff", moment, now)
        assert_honest_range(is_within)
    assert (
        scored(model, tracked, "takeoff", "sobt-60", now)[0]
        < 1.15 * scored(fitted("net"), ops, "takeoff", "sobt-60", now)[0]
    )


def test_an_instant_reaches_as_far_as_is_asked():
    ops, now = airline()

    def hours_reached(**arguments):
        return (fitted("rule").forecast(ops, at=now, **arguments)["sobt"].max() - now) / timedelta(hours=1)

    assert 5 < hours_reached() <= 6
    assert 47 < hours_reached(hours=48) <= 48
    assert 23 < hours_reached(end=now + timedelta(days=1)) < 24
    with pytest.raises(OffblockError, match="at most 48"):
        hours_reached(hours=49)


def test_an_event_that_is_over_at_the_milestone_is_refused():
    with pytest.raises(OffblockError, match="takeoff has already happened"):
        fitted("rule").forecast(airline()[0], event="takeoff", at="atot")


def test_times_without_a_zone_are_in_the_named_one(run, tmp_path):
    flights = tmp_path / "flights.csv"
    flights.write_text(
        "carrier,number,origin,destination,sobt\nXA,1,PEK,SHA,2024-04-22 06:30\nXA,2,PEK,SHA,2024-04-21 23:00\n"
    )
    outcome = run(
        "forecast", "base", flights, "--timezone", "Asia/Shanghai", "--at", "sobt-60", "--from", "2024-04-22", "--json"
    )
    assert [row["number"] for row in outcome.json()["forecasts"]] == ["1"]
    assert "from 2024-04-22 00:00 CST" in outcome.err


def test_python_is_told_why_there_is_nothing_to_forecast():
    with pytest.warns(OffblockWarning, match='(?s)No flight to forecast.*at="sobt-60"'):
        assert fitted("rule").forecast(airline()[0]).is_empty()
