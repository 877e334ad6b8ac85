"""The checks that every model must pass. A model's test file subclasses ModelChecks and names the model."""

from dataclasses import replace
from datetime import timedelta
from functools import cache
from typing import ClassVar

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.forecast.days import Days
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.net import network, schedules
from offblock.forecast.protocol import Settings
from offblock.forecast.table import LEVELS
from offblock.ops import hindsight
from offblock.ops.schema import KEY
from tests.forecast.eraser import as_known_at
from tests.forecast.ranges import assert_honest_range

MILESTONES = {
    "offblock": ("sobt-60", "aibt"),
    "takeoff": ("sobt-60", "aobt"),
    "landing": ("aobt",),
    "inblock": ("sobt-60", "atot"),
}
"""Where each event is checked for leaks, besides at an instant."""


@cache
def airline():
    """A small simulated airline, and the midnight that starts its last three days."""
    ops = offblock.simulate(days=12, aircraft=24, seed=5)
    return ops, (ops.span[1] - timedelta(days=3)).replace(hour=0, minute=0, second=0)


@cache
def airline_as_known_at(now):
    return as_known_at(airline()[0], now)


def shorten_training(monkeypatch):
    """Let `net` make few steps, for a test that does not ask how good its forecasts are."""
    monkeypatch.setattr(schedules, "SCRATCH_STEPS", 20)
    monkeypatch.setattr(schedules, "NEW_INPUT_STEPS", 20)
    monkeypatch.setattr(network, "TRIAL_STEPS", 10)
    monkeypatch.setattr(network, "BOARDING_STEPS", 10)


def bare(ops):
    """Only the flights table, and of that only what every log has."""
    extras = [
        "registration",
        "inbound_id",
        "seats",
        "aircraft_type",
        "stand",
        "passengers",
        "bags",
        "ardt",
        "atot",
        "aldt",
    ]
    blanked = (pl.lit(None, ops.flights.schema[name]).alias(name) for name in extras)
    return offblock.Operations(ops.flights.with_columns(blanked))


def assert_same(left, right):
    assert len(left) > 0
    assert_frame_equal(left, right, abs_tol=2e-3)


def assert_coherent(table, event="offblock"):
    assert len(table) > 0
    numbers = table.select("^delay_q.*$", "^p_.*$")
    assert np.isfinite(numbers.to_numpy()).all()
    due = col("sibt" if event in ("landing", "inblock") else "sobt")
    waited = (col("as_of") - due).dt.total_seconds() / 60
    median = (col(event) - due).dt.total_seconds() / 60
    holds = table.select(
        ordered=(col("delay_q10") <= col("delay_q50")) & (col("delay_q50") <= col("delay_q90")),
        not_in_the_past=(col("delay_q10") >= waited) & (col(event) >= col("as_of")),
        median=(median - col("delay_q50")).abs() <= 0.501,
        levels=(pl.sum_horizontal(f"p_{level}" for level in LEVELS) - 1).abs() < 1e-5,
        late=(col("p_late") + col("p_upto15") - 1).abs() < 1e-5,
        late_and_median=((col("p_late") > 0.5) == (median > 15)) | ((col("p_late") - 0.5).abs() < 1e-3),
        reason=col("reason").str.len_chars() > 0,
    )
    assert [name for name in holds.columns if not holds[name].all(ignore_nulls=False)] == []


class ModelChecks:
    name: ClassVar[str]
    options: ClassVar[dict] = {}
    """Settings that keep the fit to a few seconds."""

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        """Fitted as a backtest fits it: from the whole log, on what was known at the cut."""
        ops, cut = airline()
        return cls.fitted_at(cut, ops)

    @pytest.fixture(scope="class")
    @classmethod
    def learner(cls, model):
        """The model for the checks of what is learned. One that is slow to learn may give a smaller one here."""
        return model

    @classmethod
    def fitted_at(cls, cut, ops):
        return Forecaster.of(cls.name, Days.of(ops).known_at(cut), Settings(options=cls.options))

    @pytest.mark.parametrize("at", ["sobt-180", "aibt", "boarding_start", "sobt+15"])
    def test_columns_agree_and_never_lie_in_the_past(self, model, at):
        ops, cut = airline()
        assert_coherent(model.forecast(ops, at=at, start=cut))

    @pytest.mark.parametrize("minutes", [13 * 60 + 7, 42 * 60 + 30])
    def test_later_events_do_not_change_a_forecast(self, model, minutes):
        ops, cut = airline()
        now = cut + timedelta(minutes=minutes)
        erased = airline_as_known_at(now)
        for event in model.events:
            for at in (now, *MILESTONES[event]):
                whole, then = (
                    model.forecast(log, event=event, at=at, start=cut, end=now + timedelta(hours=6))
                    for log in (ops, erased)
                )
                assert_same(whole.filter(col("as_of") <= now), then.filter(col("as_of") <= now))

    def test_a_forecast_asks_for_no_outcome(self, model, monkeypatch):
        def refuse(timeline, name):
            raise AssertionError(f"the final {name} was read")

        ops, cut = airline()
        # Modules import the function by its name, so it is changed in place.
        monkeypatch.setattr(hindsight.final_values, "__code__", refuse.__code__)
        for event in model.events:
            assert_coherent(model.forecast(replace(ops), event=event, at=cut + timedelta(hours=17)), event)
        with pytest.raises(AssertionError, match="was read"):
            model.update(ops)

    def test_events_after_the_cut_do_not_change_what_is_learned(self, model):
        _, cut = airline()
        blind = self.fitted_at(cut, airline_as_known_at(cut))
        assert (blind.flights, blind.last, blind.events) == (model.flights, model.last, model.events)
        np.testing.assert_equal(blind.model.state(), model.model.state())

    def test_the_columns_of_every_event_agree(self, model):
        ops, cut = airline()
        for event in model.events:
            assert_coherent(model.forecast(ops, event=event, at=MILESTONES[event][-1], start=cut), event)

    def test_a_case_is_the_same_at_an_instant_and_at_a_milestone(self, model):
        ops, cut = airline()
        batch = model.forecast(ops, at="sobt-30", start=cut)
        for row in (3, len(batch) // 2):
            alone = model.forecast(ops, at=batch["as_of"][row], airport=batch["origin"][row])
            assert_same(alone.join(batch[row], KEY, "semi"), batch[row])

    def test_a_saved_model_forecasts_the_same(self, model, tmp_path):
        ops, cut = airline()
        model.save(tmp_path / "model")
        again = offblock.load(tmp_path / "model")
        assert_frame_equal(again.forecast(ops, at="aibt", start=cut), model.forecast(ops, at="aibt", start=cut))

    def test_an_update_learns_and_leaves_the_old_model_alone(self, learner):
        ops, cut = airline()
        before = learner.forecast(ops, at="sobt-60", start=cut)
        after = learner.update(ops).forecast(ops, at="sobt-60", start=cut)
        assert_coherent(after)
        assert not after.equals(before)
        assert_frame_equal(learner.forecast(ops, at="sobt-60", start=cut), before)

    def test_an_update_learns_the_flights_that_were_missed_and_no_others(self, learner):
        ops, cut = airline()
        missed_day = ops.between(cut - timedelta(days=2.5), cut - timedelta(days=1.5))
        renamed = replace(missed_day, flights=missed_day.flights.with_columns(col("carrier") + "2"))
        updated = learner.update(renamed)
        assert updated.flights == learner.flights + Days.of(missed_day).flown
        assert updated.update(renamed) is updated
        assert updated.update(missed_day) is updated
        assert_coherent(updated.forecast(ops, at="sobt-60", start=cut))

    def test_unseen_carriers_and_missing_tables_still_get_a_forecast(self, model):
        ops, cut = airline()
        renamed = replace(ops, flights=ops.flights.with_columns(col("carrier", "origin", "destination") + "?"))
        for record in (renamed, bare(ops)):
            assert_coherent(model.forecast(record, at="sobt-60", start=cut))

    def test_it_fits_on_a_bare_log(self):
        ops, cut = airline()
        model = offblock.fit(bare(airline_as_known_at(cut)), model=self.name, options=self.options)
        assert_coherent(model.forecast(ops, at="sobt-60", start=cut))

    def test_it_beats_the_timetable_and_its_range_is_honest(self, model):
        ops, cut = airline()
        delays = ops.flights.select(*KEY, delay=(col("aobt") - col("sobt")).dt.total_seconds() / 60).drop_nulls()
        table = model.forecast(ops, at="aibt", start=cut).join(delays, KEY)
        assert (table["delay"] - table["delay_q50"]).abs().mean() < table["delay"].abs().mean()
        is_within = table["delay"].is_between(table["delay_q10"], table["delay_q90"])
        assert_honest_range(is_within)
