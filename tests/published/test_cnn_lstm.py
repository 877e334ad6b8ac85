from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from polars import col

import offblock
from offblock.forecast.days import Days
from offblock.forecast.features.measures import measures
from offblock.forecast.moments import cases_at
from offblock.handling.analysis import key_tasks
from offblock.ops.rewind import rewind
from offblock.ops.standards import MinimumTurns
from offblock.published.cnn_lstm_att.inputs import WindowBuilder, frequencies_in, latest_departures
from offblock.published.first_estimate import FirstEstimator
from offblock.report.page import Page
from tests.forecast.model_checks import ModelChecks, airline

pytestmark = pytest.mark.usefixtures("quick_compiles")

QUICK = {"filters": 16, "first_units": 16, "second_units": 8, "window": 6, "epochs": 3, "most_cases": 4000}


class TestCnnLstm(ModelChecks):
    name = "cnn-lstm-att"
    options = QUICK

    def test_its_report_names_the_key_tasks_and_shows_the_confusion_matrix(self, model):
        model.model.report(page := Page("cnn-lstm-att"))
        tasks = model.model.builder.key_tasks
        assert tasks[0] == key_tasks(airline()[0])[0]
        assert f"The key tasks are {tasks[0]}" in page.html()
        assert f"{model.model.confusion.sum():,} held-out cases" in page.html()

    def test_an_update_too_small_to_train_on_still_adds_its_errors(self, model):
        ops, _ = airline()
        later = ops.flights.filter(col("sobt") > model.last, col("aobt").is_not_null())["sobt"][2]
        updated = model.model.update(Days.of(ops, model.last, later))
        assert updated.weights is model.model.weights
        assert updated.errors.counts.sum() > model.model.errors.counts.sum()


def test_a_baseline_has_its_own_layers_and_the_key_tasks_switch_off():
    ops = airline()[0]
    three_days = ops.between(ops.span[0], ops.span[0] + timedelta(days=3))
    model = offblock.fit(three_days, model="cnn", options=QUICK | {"epochs": 1, "key_tasks": "off"}).model
    assert set(model.weights) == {"conv1", "conv2", "conv3", "dense"}
    assert model.builder.key_tasks == []


@pytest.fixture(scope="module")
def log():
    """An airline whose off-block times were all known at once, and an evening on it."""
    ops, cut = airline()
    return replace(ops, updates=ops.updates.clear()), cut + timedelta(hours=23)


def test_a_window_holds_the_airports_latest_departures_in_order(log):
    ops, now = log
    cases = cases_at(ops, now)
    legs, since = cases.timeline.legs.with_row_index(), now - timedelta(hours=12)
    left = legs.filter(col("aobt").is_between(since, now)).sort("aobt", "index")
    found = latest_departures(cases, measures(cases.period)["delay"], 19)
    for row, window in zip(cases.rows.tolist(), found, strict=True):
        latest = left.filter(col("origin") == legs["origin"][row]).tail(19).filter(col("sobt") >= since)
        assert window[window >= 0].tolist() == latest["index"].to_list()
    assert {(window >= 0).all() for window in found} == {True, False}


def test_a_window_is_20_rows_of_32_features_that_were_known_at_its_instant():
    ops, cut = airline()
    now, reader = (
        cut + timedelta(hours=23),
        WindowBuilder(FirstEstimator(MinimumTurns()), 20, ["boarding"], frequencies_in(Days.of(ops))),
    )
    whole, then = (reader.windows(cases_at(log, now)).gathered(slice(None)) for log in (ops, rewind(ops, now)))
    assert whole.shape[::2] == (20, 32)
    np.testing.assert_array_equal(whole, then)
    assert whole[-1, :, 0].max() > 0, "some flight is boarding"
    assert not whole[-1, :, -1].any(), "the last row has not left"


def test_unknown_layers_are_refused_with_the_choices():
    with pytest.raises(offblock.OffblockError, match="Choose from cnn-lstm-att, cnn-lstm, cnn, lstm"):
        offblock.fit(airline()[0], model="cnn-lstm-att", options={"layers": "transformer"})
