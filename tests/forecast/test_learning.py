"""Starting from `base`, and learning on from exports that overlap."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.core.errors import OffblockWarning
from offblock.forecast.days import Days
from offblock.forecast.features.history import History
from offblock.forecast.net import base, schedules
from offblock.forecast.net.training_set import MOST_DRAWS, TrainingSet
from offblock.forecast.sampling import DAYS_AHEAD, SAME_DAY
from offblock.ops.rewind import rewind
from offblock.ops.schema import ACTUALS, KEY
from tests.forecast.test_events import without
from tests.forecast.test_faulty_feeds import airline, fitted

QUICK = {"most_cases": 2000}


def moved(ops, shift):
    return replace(ops, flights=ops.flights.with_columns(col("sobt", "sibt", *ACTUALS) + shift, simulated=False))


def test_base_is_small_and_has_not_learned_the_test_month():
    model = offblock.load("base")
    assert base.FILE.stat().st_size < 2_000_000
    assert model.pretraining
    assert not any(
        log.first.date().isoformat() < "2022-01-03" and log.last.date().isoformat() > "2021-11-29"
        for log in model.pretraining
    )


def test_a_file_called_base_comes_before_the_pretrained_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted("rule").save("base")
    assert offblock.load("base").name == "rule"


def test_base_takes_up_a_local_habit_from_earlier_days_and_is_less_sure_without_them():
    ops, now = airline()
    habit = (col("number").hash(1) % 4 == 0).alias("habit")
    late = pl.duration(minutes=pl.when(habit).then(20).otherwise(0))
    alone = pl.lit(None, pl.String)
    planted = replace(
        ops,
        flights=ops.flights.with_columns(col(ACTUALS) + late, registration=alone, inbound_id=pl.lit(None, pl.UInt32)),
    )
    schedule_only = rewind(planted, ops.span[0]).between(now, ops.span[1])
    informed, blind = (fitted("base").forecast(each, at=now, hours=12) for each in (planted, schedule_only))

    def gap(table):
        medians = table.group_by(habit).agg(col("delay_q50").median()).sort("habit")["delay_q50"]
        return medians[1] - medians[0]

    def width(table):
        return table.filter(~habit).select((col("delay_q90") - col("delay_q10")).median()).item()

    assert gap(informed) > 4 > 2 > abs(gap(blind))
    assert width(blind) > width(informed)


@pytest.mark.parametrize("event", ["offblock", "inblock"])
def test_base_sees_its_statistics_only_as_of_each_instant(event):
    ops, now = airline()
    whole, then = (
        fitted("base")
        .forecast(each, event=event, at="sobt-90", start=now - timedelta(days=2), end=now + timedelta(hours=6))
        .filter(col("as_of") <= now)
        for each in (ops, rewind(ops, now))
    )
    assert whole["as_of"].dt.date().n_unique() == 3
    assert_frame_equal(whole, then, abs_tol=2e-3)


def test_a_fit_starts_from_base_unless_told_not_to_or_base_has_seen_the_flights():
    ops = airline()[0]
    ops = ops.between(ops.span[0], ops.span[0] + timedelta(days=1))
    seen = moved(ops, offblock.load("base").pretraining[0].first - ops.span[0])
    settings = offblock.forecast.protocol.Settings()
    assert base.start_for(Days.of(ops), settings) is base.Start.BASE
    assert base.start_for(Days.of(seen), settings) is base.Start.OVERLAP
    assert base.start_for(Days.of(ops), replace(settings, from_scratch=True)) is base.Start.ASKED
    assert base.start_for(Days.of(ops), replace(settings, options={"units": 8})) is base.Start.OTHER_SIZE


@pytest.mark.parametrize("name", ["net", "rule"])
def test_exports_taken_while_flights_are_waiting_teach_every_flight_once(name, few_steps):
    ops, now = airline()
    times = [now - timedelta(hours=hours) for hours in (71, 47, 23)]
    # The first export is taken ten minutes into a long delay.
    very_late = ops.flights.filter(col("aobt") - col("sobt") > timedelta(hours=1), col("sobt") < times[0])
    times[0] = very_late["sobt"][-1] + timedelta(minutes=10)
    exports = [rewind(ops, when) for when in times]
    waiting = exports[0].flights.filter(
        col("sobt") < times[0] - timedelta(minutes=5), col("aobt").is_null(), ~col("cancelled")
    )
    options = QUICK if name == "net" else {}
    model = offblock.fit(exports[0], model=name, options=options)
    for export in exports[1:]:
        model = model.update(export)
    fresh = offblock.fit(exports[-1], model=name, options=options)
    assert len(waiting) > 0
    assert model.flights == fresh.flights
    assert model.update(exports[-1]) is model
    if name == "net":
        assert model.model.history.totals["all"][0] == pytest.approx(fresh.model.history.totals["all"][0], rel=1e-3)


def test_flights_still_waiting_at_the_end_are_learned_as_censored():
    ops, now = airline()
    last_day = ops.between(now - timedelta(days=1), ops.span[1])
    is_held = col("sobt").is_between(now - timedelta(hours=2), now - timedelta(hours=1)) & ~col("cancelled")
    held = last_day.flights.filter(is_held)["id"].head(3)
    hold = pl.duration(hours=pl.when(col("id").is_in(held.implode())).then(5).otherwise(0))
    last_day = replace(last_day, flights=last_day.flights.with_columns(col(ACTUALS) + hold))
    days = Days.of(rewind(last_day, now))
    parts = TrainingSet.of(days, History(), None, most=50_000, seed=0).departures
    censored = np.concatenate([part.censored for part in parts])

    # A waiting flight gives a case for each instant that is drawn before the export, and one when its aircraft is in.
    waiting = last_day.flights.filter(col("sobt") < now, col("aobt") > now)
    waited_min = (now - waiting["sobt"]).dt.total_minutes().to_numpy()
    drawn_by_then = sum(
        leads.per_flight * np.clip((leads.earliest + waited_min) / (leads.earliest - leads.latest), 0, 1).sum()
        for leads in SAME_DAY + DAYS_AHEAD
    )
    at_in_block = len(waiting)
    assert len(waiting) > 3
    assert censored.sum() == pytest.approx(MOST_DRAWS * (drawn_by_then + at_in_block), rel=0.1)


def test_a_row_dated_ten_days_ahead_is_set_aside_and_skips_no_day():
    ops, now = airline()
    first = rewind(ops, now - timedelta(days=1))
    stray = moved(replace(ops, flights=ops.flights.drop_nulls("aobt").tail(1)), timedelta(days=10)).flights
    with pytest.warns(OffblockWarning, match="Set aside 1 departure"):
        model = offblock.fit(
            replace(first, flights=pl.concat([first.flights, stray.with_columns(col("id") + 10**6)])), model="rule"
        )
    assert model.last < now
    assert model.update(rewind(ops, now)).flights == Days.of(rewind(ops, now)).flown


def test_an_update_takes_up_a_new_kind_of_input(monkeypatch):
    monkeypatch.setattr(schedules, "SCRATCH_STEPS", 400)
    ops, now = airline()
    ops = without(ops, "atot", "aldt", "aibt")
    told = ops.flights.drop_nulls("aobt").select(
        "id",
        known_at=col("sobt") - timedelta(minutes=90),
        field=pl.lit("tobt"),
        value=col("aobt").dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )
    with_targets = replace(ops, updates=told)
    before = offblock.fit(
        rewind(ops, now - timedelta(days=3)), options={"units": 24, "members": 1, "most_cases": 10_000}
    )
    after = before.update(rewind(with_targets, now))

    def error(model):
        table = model.forecast(with_targets, at="sobt-60", start=now).join(ops.flights, KEY)
        return (table["aobt"] - table["offblock"]).dt.total_minutes().abs().mean()

    assert not before.model.departure.scaling.of_kind("target").any()
    assert error(after) < 0.7 * error(before)
