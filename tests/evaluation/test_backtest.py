from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal
from sklearn import metrics

import offblock
from offblock.core.messages import in_language
from offblock.forecast.table import LEVELS
from offblock.ops.schema import KEY
from tests.forecast.model_checks import airline, bare


@pytest.fixture(scope="module")
def result():
    ops, cut = airline()
    return offblock.backtest(ops, models=["rule"], cut=cut)


def scored(result, moment, subset="all", model="rule"):
    return result.scores.filter(moment=moment, subset=subset, model=model).row(0, named=True)


def test_scores_equal_those_worked_out_from_the_forecast_table(result):
    ops, cut = airline()
    flown = ops.flights.filter(~col("cancelled")).select(
        *KEY, delay=(col("aobt") - col("sobt")).dt.total_seconds() / 60
    )
    table = (
        result.models["rule"]
        .forecast(ops, at="sobt-60", start=cut)
        .filter(col("as_of") >= cut)
        .join(flown.drop_nulls(), KEY)
    )
    actual, median = (
        np.floor(table["delay"].to_numpy() + 0.5),
        (table["offblock"] - table["sobt"]).dt.total_minutes().to_numpy(),
    )
    level, likeliest = (
        np.digitize(actual, [15, 60, 120, 240], True),
        table.select(f"p_{name}" for name in LEVELS).to_numpy().argmax(1),
    )
    rmse = metrics.root_mean_squared_error(actual, median)
    expected = {
        "flights": len(table),
        "mae": metrics.mean_absolute_error(actual, median),
        "rmse": rmse,
        "theil": rmse / (np.sqrt(np.mean(actual**2)) + np.sqrt(np.mean(median**2))),
        "within5": np.mean(np.abs(actual - median) <= 5),
        "cover80": np.mean((table["delay_q10"].to_numpy() <= actual) & (actual <= table["delay_q90"].to_numpy())),
        "brier": metrics.brier_score_loss(actual > 15, table["p_late"]),
        "auc": metrics.roc_auc_score(actual > 15, table["p_late"]),
        "level_accuracy": metrics.accuracy_score(level, likeliest),
        "level_f1": metrics.f1_score(level, likeliest, average="macro"),
        "on_time_accuracy": np.mean(level == 0),
    }
    assert {name: scored(result, "sobt-60")[name] for name in expected} == pytest.approx(expected, abs=2e-3)
    assert result.cancelled_share == ops.flights.filter(col("sobt") >= cut)["cancelled"].mean()


def test_timed_targets_are_scored_on_the_same_cases_as_the_models(result):
    for target in ("TOBT", "EOBT"):
        theirs, ours = (scored(result, "aibt", f"with {target}", model) for model in (target, "rule"))
        assert theirs["flights"] == ours["flights"] > 0
        assert (theirs["crps"], theirs["cover80"]) == (pytest.approx(theirs["mae"]), None)


def test_swapped_aircraft_can_be_left_out(result):
    ops, cut = airline()
    swaps = ops.flights.filter(col("sobt") > cut + timedelta(days=1), col("aobt") > col("sobt"))[::40][:3].select(
        "id", known_at=col("sobt") - timedelta(hours=2), field=pl.lit("registration"), value=pl.lit("SPARE")
    )
    swapped = replace(ops, updates=pl.concat([ops.updates, swaps]).sort("id", "known_at"))
    after = offblock.backtest(swapped, models="rule", cut=cut, at=["sobt-60"])
    assert scored(after, "sobt-60")["flights"] == scored(result, "sobt-60")["flights"]
    assert scored(after, "sobt-60", "unswapped")["flights"] == scored(result, "sobt-60", "unswapped")["flights"] - 3


def test_the_model_learns_nothing_from_after_the_cut(result):
    ops, cut = airline()
    later = col("aobt") + pl.duration(hours=2 * (col("aobt") > cut).cast(pl.Int64))
    other = offblock.backtest(
        replace(ops, flights=ops.flights.with_columns(later)), models="rule", cut=cut, at="sobt+15"
    )
    np.testing.assert_equal(other.models["rule"].model.state(), result.models["rule"].model.state())


def test_a_rolling_backtest_refits_and_tests_every_departure_once(result):
    ops, cut = airline()
    rolling = offblock.backtest(ops, models=["rule"], cut=cut, refit_days=2, at=["sobt+15"])
    assert rolling.departures == result.departures
    assert scored(rolling, "sobt+15")["flights"] == scored(result, "sobt+15")["flights"]
    assert rolling.models["rule"].last > cut + timedelta(days=1)


def test_the_page_says_it_in_plain_words_and_keeps_text_as_text(check_page):
    ops, cut = airline()
    marked = replace(ops, flights=ops.flights.with_columns(col("origin").replace("ORD", "<img src=x>")))
    result = offblock.backtest(marked, models=["rule"], cut=cut)
    shown = check_page(result.page())
    assert len(result.page().content.figures) == 5
    expected = ("simulated data", "<img src=x>", "Against your TOBT", "60 min before scheduled departure", "(CRPS)")
    assert [words for words in expected if words not in shown] == []
    assert [jargon for jargon in ("aibt", "sobt-60", "0.750") if jargon in shown] == []
    with in_language("zh"):
        assert "计划撤轮挡前 60 分钟" in result._repr_html_()


def test_a_moment_at_which_all_are_late_gets_no_score_for_telling_who_is(result):
    assert scored(result, "sobt+15")["late"] == 1
    assert (scored(result, "sobt+15")["brier"], scored(result, "sobt+15")["auc"]) == (None, None)


def test_the_single_forecasts_give_the_scores_overall_and_by_carrier():
    ops, cut = airline()
    two_carriers = ops.flights.with_columns(
        carrier=pl.when(col("origin") == "ORD").then("carrier").otherwise(pl.lit("XB"))
    )
    result = offblock.backtest(replace(ops, flights=two_carriers), models="rule", cut=cut, at="sobt-60")
    error_min = ((col("offblock") - col("sobt")).dt.total_minutes() - col("outcome")).abs()
    rows = result.forecasts.filter(model="rule").drop_nulls("outcome")
    expected = rows.group_by(label="carrier").agg(flights=pl.len(), mae=error_min.mean(), crps=col("crps").mean())
    found = result.by("carrier").select(expected.columns)
    assert len(found) == 2
    assert_frame_equal(found, expected, check_row_order=False, check_dtypes=False)


def test_the_chance_of_cancellation_is_scored_as_scikit_learn_scores_it(result):
    rows = result.forecasts.filter(model="rule", moment="sobt-180")
    found = result.cancellations.filter(moment="sobt-180").row(0, named=True)
    assert rows.filter("cancelled")["outcome"].is_null().all()
    assert found["flights"] == len(rows) > scored(result, "sobt-180")["flights"]
    assert found["log_loss"] == pytest.approx(metrics.log_loss(rows["cancelled"], rows["p_cancel"]), rel=1e-3)
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(rows["cancelled"], rows["p_cancel"]))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(rows["cancelled"], rows["p_cancel"]), abs=0.03)


def test_an_arrival_is_scored_from_its_sibt_and_at_its_destination():
    ops, cut = airline()
    result = offblock.backtest(ops, models="rule", cut=cut, event="in-block", at="atot")
    truth = ops.flights.select(*KEY, delay=(col("aibt") - col("sibt")).dt.total_seconds() / 60)
    rows = result.forecasts.filter(model="rule").join(truth, KEY)
    assert ((rows["outcome"] - rows["delay"]).abs() <= 0.5).all()
    assert dict(result.by("airport").select("label", "flights").rows()) == dict(
        rows["destination"].value_counts().rows()
    )


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"event": "takeoff", "at": "atot"}, "evaluation.event_already_over"),
        ({"event": "landing", "models": ["bn"]}, "evaluation.event_not_offered"),
        ({"event": "takeoff"}, "evaluation.event_not_logged"),
        ({"at": "2024-01-15T10:00Z"}, "evaluation.not_a_milestone"),
        ({"models": [object()]}, "evaluation.not_a_model"),
        ({"models": []}, "evaluation.no_models"),
        ({"models": "rule", "inputs": "crew"}, "inputs.only_for_net"),
        ({"cut": "2030-01-01"}, "evaluation.cut_outside"),
    ],
)
def test_an_impossible_backtest_is_refused_before_any_fit(arguments, code, monkeypatch):
    monkeypatch.setattr(offblock.Forecaster, "of", None)
    with pytest.raises(offblock.OffblockError) as refusal:
        offblock.backtest(bare(airline()[0]), **arguments)
    assert refusal.value.code == code


def test_a_fitted_model_is_tested_as_it_is_unless_it_has_learned_the_test(result):
    ops, cut = airline()
    again = offblock.backtest(ops, models={"saved": result.models["rule"]}, cut=cut, at="sobt-60")
    assert scored(again, "sobt-60", model="saved")["crps"] == scored(result, "sobt-60")["crps"]
    with pytest.raises(offblock.OffblockError, match="has learned from flights after the cut"):
        offblock.backtest(ops, models=[result.models["rule"]], cut=cut - timedelta(days=1), at="sobt-60")


def test_the_command_tests_a_model_from_its_file(result, run, tmp_path):
    ops, cut = airline()
    model, log = tmp_path / "saved.model", tmp_path / "log.parquet"
    result.models["rule"].save(model)
    bare(ops).flights.drop("id").write_parquet(log)
    outcome = run("backtest", log, "--models", model, "--cut", cut.date(), "--at", "sobt-60", "--json")
    assert "saved.model" in outcome.out
    assert "no such model file" in run("backtest", log, "--models", tmp_path / "other.model", status=1).err


def test_the_outlook_is_scored_too_and_the_result_plots_itself(result):
    assert {"late", "cancelled", "delay_min"} == set(result.outlook["measure"])
    assert [len(result.plot(chart).data) for chart in ("lead", "late", "range")] == [1, 2, 2]


def test_a_milestone_that_the_log_lacks_is_named():
    with pytest.raises(offblock.OffblockError, match=r"no bording_start(.|\n)*boarding"):
        offblock.backtest(airline()[0], models="rule", at=["aibt", "bording_start"])


def test_a_setting_that_no_model_has_is_refused_before_any_fit():
    with pytest.raises(offblock.OffblockError, match=r"'member'(.|\n)*members"):
        offblock.backtest(airline()[0], models=["rule", "bn", "net"], options={"member": 1})


def test_a_mistyped_year_is_named_and_not_tested_on():
    ops = airline()[0]
    years = pl.duration(days=3650 * (pl.int_range(pl.len()) == pl.len() - 1))
    flights = ops.flights.filter(col("aobt").is_not_null()).with_columns(col("sobt", "aobt") + years)
    with pytest.warns(offblock.OffblockWarning, match="2034"):
        result = offblock.backtest(offblock.Operations(flights), models="rule", at="sobt-60")
    assert result.end.year == 2024


def test_tomorrows_schedule_changes_no_figure():
    flights = offblock.simulate(days=5, aircraft=6, apron=False, lost=0).flights
    log = flights.select(*KEY, "destination", "aobt", "cancelled")
    schedule = log.tail(30).select(*KEY).with_columns(col("sobt") + timedelta(days=2))
    alone, with_schedule = (
        offblock.backtest(source, models=["rule"], at="sobt-60")
        for source in (log, pl.concat([log, schedule], how="diagonal"))
    )
    assert (with_schedule.departures, with_schedule.silent_share) == (alone.departures, alone.silent_share)
    assert_frame_equal(with_schedule.scores, alone.scores)


@pytest.mark.parametrize(("name", "words"), [("net", "learned from your flights"), ("mine", "the model “mine”")])
def test_the_headline_says_in_plain_words_which_model_did_best(result, name, words):
    tally = replace(result.tally, errors=result.tally.errors.with_columns(col("model").replace("rule", name)))
    assert words in replace(result, tally=tally).page().content.answer


def test_the_headline_says_so_if_no_model_beats_the_rule(result):
    errors = result.tally.errors
    worse = errors.with_columns(col("crps") * 2, model=pl.lit("net", errors.schema["model"]))
    both = replace(result, tally=replace(result.tally, errors=pl.concat([errors, worse])))
    assert "no other model did better" in both.page().content.answer
    assert "no other model" not in result.page().content.answer


def test_no_airport_is_called_the_worst_if_all_have_too_few_flights(result, monkeypatch):
    assert "airports with the largest errors" in result.page()._repr_html_()
    monkeypatch.setattr("offblock.evaluation.page.FEWEST_FLIGHTS", result.departures + 1)
    assert "with the largest errors" not in result.page()._repr_html_()
