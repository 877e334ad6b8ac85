from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col

import offblock
from offblock.forecast.days import Days
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.moments import cases_at
from offblock.forecast.net import schedules
from offblock.forecast.protocol import Settings
from offblock.ops.rewind import rewind
from offblock.ops.schema import ACTUALS, KEY, TIME
from tests.forecast.logs import at, leg, log, update
from tests.forecast.model_checks import ModelChecks, airline, airline_as_known_at, bare, shorten_training


def with_another_future(ops, now, minutes):
    """The record with everything after `now` happening `minutes` later, and later cancellations turned about."""
    moved = pl.duration(minutes=minutes)

    def later(*names):
        return [pl.when(col(name) > now).then(col(name) + moved).otherwise(name).alias(name) for name in names]

    turned = col("cancelled") ^ ((col("sobt") > now) & (col("id") % 7 == minutes % 7))
    return replace(
        ops,
        flights=ops.flights.with_columns(*later(*ACTUALS), cancelled=turned),
        tasks=ops.tasks.with_columns(later("start", "end", "vehicle_arrived")),
        weather=ops.weather.with_columns(later("observed")),
        updates=ops.updates.with_columns(later("known_at")),
    )


def pinball_loss(table):
    """The error of the median and of both ends of the 80% range."""
    delay = (table["aobt"] - table["sobt"]).dt.total_seconds() / 60
    misses = {level / 100: delay - table[f"delay_q{level}"] for level in (10, 50, 90)}
    return sum((miss * level - miss.clip(upper_bound=0)).mean() for level, miss in misses.items())


def briefly_fitted_at(cut, ops):
    """On the last three days, with about as many cases of each flight as the usual fit draws from all nine."""
    days = Days.of(ops, cut - timedelta(days=3)).known_at(cut)
    with pytest.MonkeyPatch.context() as patch:
        shorten_training(patch)
        return Forecaster.of("net", days, Settings(options={"most_cases": 6000}))


class TestNet(ModelChecks):
    name = "net"

    @pytest.fixture(scope="class")
    @classmethod
    def learner(cls):
        ops, cut = airline()
        return briefly_fitted_at(cut, ops)

    def test_events_after_the_cut_do_not_change_what_is_learned(self, learner):
        _, cut = airline()
        blind = briefly_fitted_at(cut, airline_as_known_at(cut))
        assert learner.trial.base_adapted is not None
        assert (blind.flights, blind.last, blind.events) == (learner.flights, learner.last, learner.events)
        assert blind.trial == learner.trial
        np.testing.assert_equal(blind.model.state(), learner.model.state())

    @settings(max_examples=12)
    @given(st.integers(0, 2 * 1440), st.integers(1, 300))
    def test_no_later_fact_changes_a_forecast(self, model, minute, minutes):
        ops, cut = airline()
        now = cut + timedelta(minutes=minute)
        whole, other = (model.forecast(record, at=now) for record in (ops, with_another_future(ops, now, minutes)))
        assert whole.equals(other)

    def test_what_a_record_keeps_of_earlier_forecasts_changes_no_later_one(self, model):
        ops, cut = airline()
        models = {"own": model, "base": offblock.load("base")}
        asked = [("own", 9, "offblock"), ("own", 1, "inblock"), ("base", 2, "offblock"), ("own", 13, "offblock")]
        for name, hour, event in [*asked, ("own", 23.9, "takeoff"), ("own", 12, "offblock")]:
            question = {"at": cut + timedelta(hours=hour), "event": event}
            assert models[name].forecast(ops, **question).equals(models[name].forecast(replace(ops), **question))

    def test_the_last_day_of_flights_is_enough(self, model):
        ops, cut = airline()
        now = cut + timedelta(hours=42)
        today = ops.between(now - timedelta(hours=24), now + timedelta(hours=24))
        whole, short = (model.forecast(record, at=now) for record in (ops, today))
        assert (whole["delay_q50"] - short["delay_q50"]).abs().mean() < 0.3

    def test_it_beats_the_rule(self, model):
        ops, cut = airline()
        delays = ops.flights.select(*KEY, "aobt").drop_nulls()
        rule = offblock.fit(rewind(ops, cut), model="rule")
        for moment in ("sobt-60", "aibt", "sobt+15"):
            tables = (each.forecast(ops, at=moment, start=cut).join(delays, KEY) for each in (model, rule))
            ours, theirs = map(pinball_loss, tables)
            assert ours < 0.95 * theirs

    def test_an_unseen_carrier_gets_wider_limits(self, model):
        ops, cut = airline()
        renamed = replace(ops, flights=ops.flights.with_columns(col("carrier") + "?"))
        known, unseen = (model.forecast(record, at="sobt-60", start=cut) for record in (ops, renamed))
        widening = (unseen["delay_q90"] - unseen["delay_q10"]) / (known["delay_q90"] - known["delay_q10"])
        assert widening.quantile(0.25) > 1
        assert widening.median() > 1.1

    def test_a_late_inbound_is_given_as_the_reason(self, model):
        legs = [leg(1, "ORD-DTW", 840, 910, aobt=960, atot=975), leg(2, "DTW-ORD", 955, 1030)]
        row = model.forecast(log(legs), at=at(980)).row(0, named=True)
        assert row["reason"].startswith("late inbound (+")
        assert 90 < row["delay_q50"] < 140

    def test_a_later_tobt_moves_the_forecast_and_is_given_as_the_reason(self, model):
        flight = leg(1, "DTW-ORD", 900, 980)
        row = model.forecast(log([flight], [update(flight, 780, "tobt", 990)]), at=at(800)).row(0, named=True)
        assert row["reason"].startswith("later TOBT")
        assert 75 < row["delay_q50"] < 110

    def test_the_turn_is_counted_from_an_in_block_that_follows_the_whole_rotation(self, model):
        legs = [leg(1, "ORD-DTW", 600, 670, aobt=800), leg(2, "DTW-ORD", 715, 790), leg(3, "ORD-STL", 840, 900)]
        assert 20 < model.forecast(log(legs), at=at(805)).filter(number="3")["turnaround"].item() < 130

    def test_in_a_log_without_take_off_times_an_inbound_is_not_thought_to_be_taxiing(self, model):
        legs = [leg(1, "LAX-ORD", 600, 840, aobt=600), leg(2, "ORD-DTW", 900, 970)]
        assert model.forecast(log(legs), at=at(820))["delay_q50"].item() < 15

    def test_its_page_names_what_it_reads(self, model, tmp_path):
        model.to_html(tmp_path / "net.html")
        assert ">Observed weather</td>" in (tmp_path / "net.html").read_text()

    def test_where_tasks_are_logged_it_gives_ready_times_and_names_tasks(self, model):
        ops, cut = airline()
        table = model.forecast(ops, at="boarding_start", start=cut)
        assert (table["ready"] <= table["offblock"]).all(ignore_nulls=False)
        assert table["reason"].str.contains("|".join(ops.tasks["task"].unique())).any()
        assert model.forecast(ops, at="aibt", start=cut, airport="DTW")["ready"].is_null().all()

    def test_a_day_worse_than_any_learned_is_told_apart(self, model):
        ops, cut = airline()
        now = cut - timedelta(hours=26)
        storm = replace(ops, flights=ops.flights.with_columns(cancelled=col("id") % 4 > 0))
        usual, wrecked = (model.model.disruption(cases_at(record, now)) for record in (ops, storm))
        assert usual < 1.05 < wrecked


def test_a_planted_weather_effect_is_learned_and_named(monkeypatch):
    # Fewer steps, and no in-block times to learn, keep the test quick.
    monkeypatch.setattr(schedules, "SCRATCH_STEPS", 400)
    ops, cut = airline()
    stormy = pl.Series(range(len(ops.weather))).hash(1) % 5 == 0
    weather = ops.weather.select("airport", "observed", phenomena=pl.when(stormy).then(pl.lit("TSRA")))
    then = bare(ops).flights.with_columns(asked=col("sobt") - pl.duration(minutes=20))
    seen = then.join_asof(
        weather.sort("observed"),
        left_on="asked",
        right_on="observed",
        by_left="origin",
        by_right="airport",
        check_sortedness=False,
    )
    held = pl.duration(minutes=pl.when(seen["phenomena"].is_not_null()).then(30).otherwise(0))
    flights = then.drop("asked").with_columns(aobt=col("sobt") + held, aibt=pl.lit(None, TIME), cancelled=False)
    planted = offblock.Operations(flights, weather=pl.concat([ops.weather.clear(), weather], how="diagonal"))
    model = offblock.fit(rewind(planted, cut), options={"most_cases": 20_000})
    table = model.forecast(planted, at="sobt-20", start=cut).join(seen, KEY)
    storms, calm = (table.filter(col("phenomena").is_null() == flag) for flag in (False, True))
    assert storms["p_late"].mean() > calm["p_late"].mean() + 0.3
    named = storms.filter(col("delay_q50") > 15)["reason"]
    assert named.str.starts_with("weather").mean() == pytest.approx(1, abs=0.2)
