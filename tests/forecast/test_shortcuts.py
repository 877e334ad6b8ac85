"""Work is saved by reading fewer days, and by keeping what earlier forecasts worked out. No answer may show that."""

import gc
import weakref
from datetime import timedelta
from functools import cache

import numpy as np
import pytest
from polars import col

import offblock
from offblock.core.errors import OffblockWarning
from offblock.forecast.events import Event
from offblock.forecast.moments import cases_at
from offblock.forecast.net import model as net
from offblock.forecast.shared_period import shared_cases_at
from offblock.ops.rewind import rewind
from offblock.ops.timeline import Timeline
from offblock.readers.tables import needed_rows
from tests.forecast.model_checks import assert_same


@cache
def airline():
    """Sixteen simulated days, and the midnight that starts the tenth."""
    ops = offblock.Operations(offblock.simulate(days=16, aircraft=30, seed=3, apron=False).flights)
    return ops, ops.span[0].replace(hour=0, minute=0) + timedelta(days=9)


@pytest.mark.parametrize("event", [Event.OFFBLOCK, Event.INBLOCK])
@pytest.mark.parametrize("hours_after_the_export", [-1, 3, 29, 53])
def test_a_shared_period_gives_the_forecasts_of_a_fresh_one(event, hours_after_the_export):
    ops, midnight = airline()
    exported = midnight + timedelta(hours=18)
    export, now = rewind(ops, exported), exported + timedelta(hours=hours_after_the_export)
    model = offblock.load("base").model
    shared, fresh = (
        model.predict(cases).delay.quantile(0.9)
        for cases in (shared_cases_at(export, now, event, 12, model), cases_at(export, now, event=event, hours=12))
    )
    assert len(fresh)
    np.testing.assert_allclose(shared, fresh, atol=0.01)


def test_a_second_forecast_shares_the_work_of_the_first_until_the_record_is_let_go():
    ops, midnight = airline()
    ops, model = offblock.Operations(ops.flights), offblock.load("base").model
    first, second = (
        shared_cases_at(ops, midnight + timedelta(hours=hour), Event.OFFBLOCK, 6, model) for hour in (18, 19)
    )
    model.predict(first)
    assert first.timeline is second.timeline
    kept = weakref.ref(first.timeline)
    del ops, first, second
    assert kept() is None


@pytest.fixture
def log_file(tmp_path, monkeypatch):
    monkeypatch.setattr(needed_rows, "FEWEST_ROWS_TO_NARROW", 0)
    airline()[0].flights.drop("id", "inbound_id", "sibt_assumed").write_parquet(tmp_path / "log.parquet")
    return tmp_path / "log.parquet"


@pytest.mark.parametrize("name", ["rule", "base"])
@pytest.mark.parametrize("event", ["offblock", "inblock"])
def test_a_milestones_forecasts_do_not_depend_on_the_period_asked_for(log_file, name, event):
    ops, midnight = airline()
    model = offblock.load("base") if name == "base" else offblock.fit(ops, model=name)
    start, end = midnight + timedelta(hours=19), midnight + timedelta(hours=30)
    days_around = {"start": midnight - timedelta(days=2), "end": midnight + timedelta(days=4)}
    of_days = model.forecast(offblock.read(log_file), at="sobt-60", event=event, **days_around)
    of_some_hours = model.forecast(log_file, at="sobt-60", event=event, start=start, end=end)
    assert_same(of_some_hours, of_days.filter(col("sobt").is_between(start, end, closed="left")))


def test_the_days_that_were_read_are_not_passed_off_as_the_whole_log(log_file):
    _, midnight = airline()
    quiet = {"start": midnight + timedelta(seconds=1), "end": midnight + timedelta(seconds=2)}
    with pytest.warns(OffblockWarning, match="^No flight to forecast at that time. Try"):
        assert offblock.load("base").forecast(log_file, at="sobt-60", **quiet).is_empty()


def test_an_outlook_from_only_the_needed_days_is_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(needed_rows, "FEWEST_ROWS_TO_NARROW", 0)
    ops = offblock.simulate(days=28, aircraft=12, seed=3, apron=False)
    ops.flights.drop("id", "inbound_id", "sibt_assumed").write_parquet(path := tmp_path / "log.parquet")
    model, now = offblock.fit(ops, model="rule"), ops.span[0] + timedelta(days=20)
    of_needed_days, of_all_days = (offblock.outlook(model, log, at=now) for log in (path, offblock.read(path)))
    assert_same(of_needed_days.table, of_all_days.table)


def timelines_left_by(work):
    """With the collector off, all that is made after a collection stays in the youngest generation."""
    gc.collect(0)
    gc.disable()
    try:
        work()
        return sum(type(each) is Timeline for each in gc.get_objects(0))
    finally:
        gc.enable()


def test_a_timeline_in_a_cycle_is_found():
    def leave_a_cycle():
        cycle = [Timeline(airline()[0])]
        cycle.append(cycle)

    assert timelines_left_by(leave_a_cycle) >= 1


@pytest.mark.parametrize("name", ["net", "base"])
def test_no_period_waits_for_the_garbage_collector(log_file, name, few_steps, monkeypatch):
    ops, midnight = airline()
    monkeypatch.setattr(net, "SMALL_LOG_FLIGHTS", 10)
    first_days = ops.between(ops.span[0], midnight)
    model = offblock.load("base") if name == "base" else offblock.fit(first_days, options={"most_cases": 1000})

    def forecast():
        assert len(model.forecast(log_file, at=midnight + timedelta(hours=18)))
        assert len(model.forecast(log_file, at="sobt-60", start=midnight, end=midnight + timedelta(days=4)))

    assert timelines_left_by(forecast) == 0
