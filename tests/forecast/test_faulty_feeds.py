"""Forecasts from what operations centres really have: old exports, future schedules, and feeds with gaps."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.core.errors import OffblockWarning
from offblock.ops.rewind import rewind
from offblock.ops.schema import KEY, TIME
from tests.forecast.logs import at, leg, log, update

INBOUND = leg(1, "DFW-ORD", 600, 740, aobt=600, atot=615, aibt=735)
OUTBOUND = leg(2, "ORD-LGA", 800, 930)


@cache
def airline():
    """A simulated airline's flights table alone, and noon on its sixth day."""
    ops = offblock.Operations(offblock.simulate(days=8, aircraft=60, seed=3, apron=False).flights)
    return ops, ops.span[0].replace(hour=18, minute=0) + timedelta(days=5)


@cache
def fitted(name):
    ops, now = airline()
    return offblock.load("base") if name == "base" else offblock.fit(rewind(ops, now - timedelta(days=1)), model=name)


@pytest.fixture(params=["base", "net", "rule"])
def model(request):
    return fitted(request.param)


def second_flight(model, legs, updates=(), now=750, **arguments):
    return model.forecast(log(legs, updates), at=at(now), **arguments).filter(number="2").row(0, named=True)


def test_an_old_export_gives_the_forecasts_of_its_own_time_and_says_so(model):
    ops, now = airline()
    export = rewind(ops, now)
    with pytest.warns(OffblockWarning, match="no news of any flight after"):
        later = model.forecast(export, at=now + timedelta(hours=2), hours=4)
    news_until = later["news_until"][0]
    then = model.forecast(export, at=news_until, hours=7).join(later, KEY, "semi")
    assert now - timedelta(minutes=15) < news_until <= now
    assert_frame_equal(later.select(*KEY, "^delay_q.*$"), then.select(*KEY, "^delay_q.*$"), abs_tol=0.01)
    assert set(later.filter(col("offblock") < col("as_of"))["reason_code"]) == {"status_unknown"}


@pytest.mark.parametrize("with_today", [True, False])
def test_tomorrows_schedule_is_not_taken_for_a_day_of_delays(model, with_today):
    ops, now = airline()
    start = now + timedelta(hours=14)
    given = rewind(ops, now).between(ops.span[0] if with_today else start, ops.span[1])
    table = model.forecast(given, at="sobt-60", start=start, end=start + timedelta(days=1))
    late = ops.flights.join(table, KEY, "semi").select(col("aobt") - col("sobt") > timedelta(minutes=15)).mean().item()
    assert table["p_late"].mean() == pytest.approx(late, abs=0.12)


def test_lost_messages_and_a_missing_column_cost_little(model):
    ops, now = airline()
    lost = col("id").hash(1) % 10 == 0

    def error(*blanked):
        damaged = replace(ops, flights=ops.flights.with_columns(*blanked))
        table = model.forecast(damaged, at="sobt-45", start=now).join(ops.flights.filter(~lost), KEY)
        return (table["aobt"] - table["offblock"]).dt.total_minutes().abs().mean()

    undamaged = error()
    assert error(pl.when(~lost).then(col("aobt", "atot"))) < 1.25 * undamaged
    assert error(pl.lit(None, TIME).alias("aibt"), pl.lit(None, TIME).alias("aldt")) < 1.15 * undamaged


def test_an_inbound_that_was_never_reported_is_most_likely_on_time(model):
    row = second_flight(model, [leg(1, "DFW-ORD", 600, 740), OUTBOUND], now=790)
    assert row["delay_q50"] < 15
    assert row["p_late"] < 0.4


def test_it_has_a_wider_range_than_one_that_was_reported():
    silent, reported = (
        second_flight(fitted("base"), [each, OUTBOUND], now=790) for each in (leg(1, "DFW-ORD", 600, 740), INBOUND)
    )
    assert silent["delay_q90"] > reported["delay_q90"] + 5


def test_a_leg_has_left_once_its_aircraft_has_flown_the_next(model):
    legs = [leg(9, "MIA-DFW", 400, 550), INBOUND, OUTBOUND]
    for event in ("offblock", "inblock"):
        assert model.forecast(log(legs), at=at(750), event=event)["number"].to_list() == ["2"]


@pytest.mark.parametrize(
    ("field", "earliest", "reason"),
    [
        ("sobt", 118, "planned_later"),
        ("eobt", 118, "planned_later"),
        ("tobt", 118, "later_tobt"),
        ("tsat", 118, "slot"),
        ("ctot", 100, "slot"),
    ],
)
@pytest.mark.parametrize("name", ["base", "net"])
def test_a_new_time_two_hours_later_is_respected_and_named(name, field, earliest, reason):
    row = second_flight(fitted(name), [INBOUND, OUTBOUND], [update(OUTBOUND, 740, field, 920)])
    assert earliest <= row["delay_q50"] < earliest + 15
    assert row["reason_code"] == reason


def test_a_cancelled_inbound_is_the_reason_unless_the_aircraft_never_left(model):
    cancelled = leg(1, "DFW-ORD", 600, 740, cancelled=True)
    elsewhere = [leg(9, "MIA-DFW", 400, 550, aobt=400, aibt=545), cancelled, OUTBOUND]
    still_here = [
        leg(8, "MIA-ORD", 200, 350, aobt=200, aibt=345),
        leg(9, "ORD-DFW", 400, 550, cancelled=True),
        cancelled,
        OUTBOUND,
    ]
    assert second_flight(model, elsewhere)["reason_code"] == "inbound_cancelled"
    assert second_flight(model, still_here)["reason_code"] != "inbound_cancelled"


def test_a_cancelled_inbound_raises_the_chance_of_a_delay():
    rows = [
        second_flight(fitted("base"), [each, OUTBOUND])
        for each in (leg(1, "DFW-ORD", 600, 740, cancelled=True), INBOUND)
    ]
    assert rows[0]["p_late"] > 2 * rows[1]["p_late"]


@pytest.mark.parametrize("event", ["offblock", "inblock"])
def test_a_leg_that_is_posted_later_changes_no_earlier_forecast(model, event):
    late_inbound = leg(1, "DFW-ORD", 700, 840) | {"posted_at": at(760)}
    alone, with_it = (
        model.forecast(log(legs), at=at(750), event=event) for legs in ([OUTBOUND], [late_inbound, OUTBOUND])
    )
    assert_frame_equal(alone, with_it, abs_tol=1e-4)
    assert second_flight(model, [late_inbound, OUTBOUND], now=761)["delay_q50"] > 30


def test_the_next_leg_of_the_aircraft_is_not_looked_at():
    fits, clashes = leg(3, "LGA-BOS", 1000, 1060), leg(3, "SEA-BOS", 850, 1160)
    rows = [second_flight(fitted("base"), [INBOUND, OUTBOUND, following]) for following in (fits, clashes)]
    assert rows[0]["delay_q90"] == pytest.approx(rows[1]["delay_q90"], abs=1e-3)


def test_mass_cancellations_raise_the_chance_and_give_a_warning(model):
    ops, now = airline()
    hit = (col("sobt") > now - timedelta(hours=20)) & (col("id").hash(2) % 2 == 0)
    storm = replace(
        ops, flights=ops.flights.with_columns(pl.when(~hit).then(col("aobt", "atot", "aldt", "aibt")), cancelled=hit)
    )
    with pytest.warns(OffblockWarning) as warned:
        table = model.forecast(storm, at=now)
    assert "forecast.many_cancellations" in [warning.message.args[0].code for warning in warned]
    assert table["p_cancel"].mean() == pytest.approx(0.5, abs=0.15)
    assert model.forecast(ops, at=now)["p_cancel"].mean() < 0.06


def test_registrations_raise_the_chance_of_cancellation_only_where_the_aircraft_is_long_awaited(model):
    ops, now = airline()
    anonymous = replace(ops, flights=ops.flights.with_columns(registration=pl.lit(None, pl.String)))
    named, unnamed = (model.forecast(record, at="sobt-180", start=now) for record in (ops, anonymous))
    is_prompt = (named["delay_q90"] < 45) & (named["reason_code"] != "inbound_cancelled")
    assert is_prompt.mean() > 0.3
    np.testing.assert_allclose(named["p_cancel"].filter(is_prompt), unnamed["p_cancel"].filter(is_prompt), rtol=1e-6)
    assert (named["p_cancel"] >= unnamed["p_cancel"] - 1e-6).all()


@pytest.mark.parametrize("field", ["tobt", "tsat", "ctot"])
def test_a_hold_on_the_inbound_reaches_the_next_leg(model, field):
    waiting = leg(1, "DFW-ORD", 600, 740)
    row = second_flight(model, [waiting, OUTBOUND], [update(waiting, 560, field, 840)], now=570)
    assert (row["delay_q50"] > 120, row["reason_code"]) == (True, "late_inbound")


@pytest.mark.parametrize("event", ["takeoff", "inblock"])
def test_a_flight_that_waits_for_its_inbound_stays_in_every_list(model, event):
    airborne = leg(1, "DFW-ORD", 600, 740, aobt=1100, atot=1115)
    assert second_flight(model, [airborne, OUTBOUND], now=1150, event=event)["delay_q50"] > 400


def test_a_late_inbound_is_seen_without_scheduled_arrival_times():
    legs = [leg(1, "DFW-ORD", 600, None, aobt=740, atot=755), leg(2, "ORD-LGA", 800, None)]
    assert second_flight(fitted("base"), legs, now=780)["delay_q50"] > 60


def test_in_a_log_of_departures_only_a_later_departure_proves_the_earlier(model):
    legs = [leg(1, "ORD-STL", 300, 360), leg(3, "ORD-DTW", 600, 670, aobt=601), leg(2, "ORD-LGA", 900, 1030)]
    assert model.forecast(log(legs), at=at(620))["number"].to_list() == ["2"]
