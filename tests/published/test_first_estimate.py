"""On a made-up log in which flights leave 8 minutes early, or else 25 minutes after boarding starts."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars import col

import offblock
from offblock.forecast.days import Days
from offblock.forecast.moments import Milestone
from offblock.forecast.outcomes import outcomes_of
from offblock.forecast.rule import Rule
from offblock.ops.rewind import rewind
from offblock.ops.standards import MinimumTurns
from offblock.published.first_estimate import Basis, FirstEstimator
from offblock.published.first_forecast import FirstForecast
from offblock.report.page import Page
from tests.forecast.model_checks import airline, bare

pytestmark = pytest.mark.usefixtures("quick_compiles")

EARLY_MIN, BOARDING_MIN = -8, 25
TURNS = 120
START = datetime(2024, 3, 1, tzinfo=UTC)
LATER = START + timedelta(hours=2 * 80)

QUICK = {
    "bn": {},
    "bp": {"epochs": 20},
    "cnn": {"filters": 4, "window": 2, "epochs": 1},
}


@pytest.fixture(scope="module")
def log():
    boarding_min = np.random.default_rng(0).integers(-50, 30, TURNS)
    turns = pl.DataFrame({"boarding": boarding_min}).with_row_index()
    sobt = START + pl.duration(hours=2 * col("index"))
    delay_min = pl.max_horizontal(EARLY_MIN, col("boarding") + BOARDING_MIN)
    return offblock.read(
        turns.select(
            flight=pl.format("XA{}", col("index") + 100),
            inbound_flight=pl.format("XA{}", col("index") + 500),
            origin=pl.lit("PEK"),
            inbound_sibt=sobt - timedelta(minutes=90),
            inbound_aibt=sobt - timedelta(minutes=90),
            sobt=sobt,
            aobt=sobt + pl.duration(minutes=delay_min),
            boarding_start=sobt + pl.duration(minutes="boarding"),
        )
    )


def cases_at(ops, milestone):
    return milestone.cases(next(Days.of(ops).periods("")))


def test_the_planted_times_are_found_and_give_each_off_block(log):
    estimator = FirstEstimator.fit(Days.of(log), MinimumTurns())
    assert estimator.usual == {"boarding_start": (EARLY_MIN, BOARDING_MIN)}
    cases = cases_at(log, Milestone("boarding_start"))
    first = estimator(cases)
    np.testing.assert_array_equal(first.minutes, outcomes_of(cases))
    np.testing.assert_array_equal(first.basis, np.where(outcomes_of(cases) > EARLY_MIN, Basis.MILESTONE, Basis.PLAN))


def test_a_milestone_that_few_flights_have_is_not_used(log):
    assert FirstEstimator.fit(Days.of(log, end=START + timedelta(hours=10)), MinimumTurns()).usual == {}


def test_before_boarding_it_is_the_rule_with_its_slot_or_a_later_tobt():
    cases = cases_at(airline()[0], Milestone("sobt", -20))
    first = FirstEstimator(MinimumTurns())(cases)
    tobt_min = np.floor(cases.known("tobt") - cases.sobt + 0.5)
    np.testing.assert_array_equal(first.minutes, np.fmax(Rule(MinimumTurns()).estimate(cases), tobt_min))
    assert set(first.basis) == {Basis.PLAN, Basis.TOBT, Basis.SLOT}


def test_with_no_tasks_or_estimates_the_papers_model_corrects_the_rule_with_nearly_full_trust():
    ops = bare(airline()[0])
    first = FirstForecast.fit(Days.of(ops), MinimumTurns())
    cases = cases_at(ops, Milestone("sobt", -20))
    np.testing.assert_array_equal(first.estimator(cases).minutes, cases.rule(MinimumTurns()))
    assert replace(first, flights=5000).trust > 0.99


@pytest.mark.parametrize("name", QUICK)
def test_eighty_flights_are_enough_for_a_forecast_at_boarding(log, name):
    model = offblock.fit(rewind(log, LATER), model=name, options=QUICK[name])
    forecasts = model.forecast(log, at="boarding_start", start=LATER)
    flown = forecasts.join(log.flights.select("sobt", "aobt"), "sobt")
    assert len(flown) == TURNS - 80
    assert ((flown["offblock"] - flown["aobt"]).dt.total_minutes().abs() <= 1).all()
    model.model.report(page := Page(name))
    assert f"counts for {80 / 5080:.0%}" in page.html()
