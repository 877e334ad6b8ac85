"""An update learns every flight that the model lacks, whatever its date, and none twice."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars import col

import offblock
from offblock.forecast import learned
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.learned import LearnedFlights
from offblock.forecast.selection import Selection
from offblock.ops.rewind import rewind
from offblock.ops.schema import ACTUALS
from offblock.ops.timeline import Timeline

QUICK = {"most_cases": 1000, "units": 8, "members": 1}
START = datetime(2024, 6, 1, tzinfo=UTC)
DAY = (col("sobt") - timedelta(hours=9) - START).dt.total_days()
MISSED = {
    "a day in the middle": DAY == 2,
    "the first days": DAY < 2,
    "an airport": col("origin") == col("origin").max(),
    "some flight numbers": col("number").str.ends_with("1"),
}


@cache
def airline():
    return offblock.simulate(days=5, aircraft=16, seed=2, start=START)


def without(ops, missed):
    flights = ops.flights.filter(~missed.fill_null(False))
    return replace(ops, flights=flights).between(START - timedelta(days=9000), START + timedelta(days=9000))


def moved(ops, days):
    return offblock.Operations(ops.flights.with_columns(col("sobt", "sibt", *ACTUALS) + timedelta(days=days)))


@pytest.mark.parametrize("missed", MISSED)
def test_missed_flights_are_learned_once(missed, tmp_path):
    ops = airline()
    offblock.fit(without(ops, MISSED[missed]), model="rule").save(tmp_path / "model")
    model = offblock.load(tmp_path / "model")
    updated = model.update(ops)
    assert model.flights < updated.flights == Days.of(ops).flown
    assert (updated.first, updated.last) == Days.of(ops).flown_span
    assert updated.update(ops) is updated

    def errors_counted(each):
        return each.model.errors["offblock"].counts.sum()

    # A flight gives a few cases at random, so the counts agree only within about 2%.
    assert errors_counted(updated) == pytest.approx(errors_counted(offblock.fit(ops, model="rule")), rel=0.04)


def test_the_history_and_the_ready_model_end_as_those_of_one_fit(few_steps):
    ops = airline()
    while_boarding = ops.tasks.filter(task="boarding")["start"].sort()[-60] + timedelta(minutes=1)
    first_export = rewind(without(ops, MISSED["a day in the middle"]), while_boarding)
    model = offblock.fit(first_export, options=QUICK)
    model = model.update(without(ops, MISSED["a day in the middle"]), force=True).update(ops, force=True).model
    fresh = offblock.fit(ops, options=QUICK).model
    assert model.ready_model.airport_logs.tracked == fresh.ready_model.airport_logs.tracked
    assert model.history.until == fresh.history.until
    for quantity in (0, 1):
        assert model.history.totals["all"][quantity] == pytest.approx(fresh.history.totals["all"][quantity], rel=1e-3)


def test_years_of_flights_take_bounded_room_and_a_missed_day_is_still_known(monkeypatch):
    monkeypatch.setattr(learned, "MOST_LISTED_FLIGHTS", 300)
    monkeypatch.setattr(learned, "MOST_RUNS", 60)
    weeks = [Timeline(moved(airline(), 7 * week)) for week in range(30)]
    last_full = moved(airline(), 7 * 28)
    is_missed = (DAY == 7 * 28 + 2).alias("missed")
    weeks[28] = Timeline(without(last_full, is_missed))
    flights = LearnedFlights()
    for week in weeks:
        flights = flights.including(week, np.isfinite(week.scheduled))
    assert (len(flights.latest), len(flights.runs)) == (300, 60)
    assert all(flights.covers(week)[:-1].all() for week in weeks)
    covered = flights.covers(Timeline(last_full))[:-1]
    assert covered.tolist() == last_full.flights.select(~is_missed)["missed"].to_list()


@pytest.mark.parametrize("format", ["format1", "format2"])
def test_an_old_file_learns_the_days_before_and_after_its_own_and_not_those_again(format, tmp_path):
    stored = Path(__file__).parents[1] / "stored"
    model = offblock.load(stored / format / "rule.model")
    ops = moved(airline(), (model.first - START).days - 2)
    ops = replace(ops, flights=pl.concat([ops.flights, moved(ops, 400).flights.with_columns(col("id") + 10**6)]))
    unknown = without(ops, col("sobt").is_between(model.first, model.last))
    model.update(ops, force=True).save(tmp_path / "model")
    updated = offblock.load(tmp_path / "model")
    assert unknown.span[0] < model.first
    # The few that left after the old model's last report were still waiting then.
    assert 0 <= updated.flights - model.flights - Days.of(unknown).flown <= 5
    assert updated.update(ops) is updated


def test_only_a_model_that_learned_the_flights_is_said_to_have():
    def says_learned(model, ops):
        at = ops.span[0] + timedelta(days=2, hours=3)
        codes = [caution.code for caution in offblock.outlook(model, ops, at=at, scenarios=100).cautions]
        in_forecasts = [caution.code for caution in model.forecasts(ops, Selection(Event.OFFBLOCK, at)).cautions]
        assert ("forecast.learned_these_days" in codes) == ("forecast.learned_these_days" in in_forecasts)
        return "forecast.learned_these_days" in codes

    def real_at(when):
        ops = moved(airline(), (when - START).days)
        return replace(ops, flights=ops.flights.with_columns(simulated=False))

    base = offblock.load("base")
    assert says_learned(base, real_at(base.pretraining[0].first + timedelta(days=2)))
    assert not says_learned(base, real_at(datetime(2010, 6, 1, tzinfo=UTC)))
    assert says_learned(offblock.fit(airline(), model="rule"), airline())
    assert not says_learned(offblock.fit(without(airline(), DAY == 2), model="rule"), airline())
