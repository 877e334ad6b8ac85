import warnings
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.ops.schema import KEY
from offblock.readers import archive
from offblock.readers.export import tables_of
from tests.forecast.model_checks import airline

pytestmark = pytest.mark.filterwarnings("ignore:These columns are not used")


@pytest.fixture(scope="module")
def planted():
    """A plain table in which a random fifth of the flights have a crew change, and leave 25 minutes later for it."""
    ops, cut = airline()
    flights = tables_of(ops)["flights"].select(*KEY, "destination", "aobt", "cancelled").drop_nulls("sobt")
    changed = pl.Series(np.random.default_rng(0).random(len(flights)) < 0.2)
    flights = flights.with_columns(col("aobt") + pl.duration(minutes=25 * changed.cast(pl.Int64)))
    return flights.with_columns(pl.when(changed).then(pl.lit("Y")).alias("Crew change")), cut


@pytest.fixture(scope="module")
def model(planted):
    flights, cut = planted
    return offblock.fit(flights.filter(col("sobt") < cut), inputs="crew_change@sobt-90")


def test_net_learns_the_planted_minutes_and_names_them_and_keeps_them_in_its_file(planted, model, tmp_path):
    flights, cut = planted
    model.save(tmp_path / "model")
    loaded = offblock.load(tmp_path / "model")
    table = loaded.forecast(flights, at="sobt-60", start=cut).join(flights, KEY)
    unflagged = loaded.forecast(flights.with_columns(pl.lit("N").alias("Crew change")), at="sobt-60", start=cut)
    changed = table.filter(col("Crew change") == "Y").join(unflagged, KEY, suffix="_unflagged")
    assert (changed["delay_q50"] - changed["delay_q50_unflagged"]).median() == pytest.approx(25, abs=4)
    assert changed["reason_code"].mode().to_list() == ["own_input"]


def test_a_useless_column_does_not_teach_a_small_logs_storm_as_a_habit(data):
    """A storm over Hawaii fills the last days before the cut, and the days after it are calm."""
    month = pl.scan_parquet(data / "bts" / "2021-12.parquet")
    days = month.filter(col("OP_UNIQUE_CARRIER") == "HA", col("FL_DATE").dt.day() <= 11).collect()
    flights = offblock.read(days).flights.select(*KEY, "destination", "registration", "sibt", "aobt", "aibt")
    flights = flights.with_columns(coin=np.random.default_rng(0).random(len(flights)) < 0.2)
    result = offblock.backtest(flights, models=["base", "net"], cut="2021-12-08", at="sobt-180", inputs="coin@start")
    errors = dict(result.scores.filter(subset="all").select("model", "crps").rows())
    assert errors["net"] < 1.1 * errors["base"]


def test_a_column_changes_nothing_before_it_is_known(planted, model):
    flights, cut = planted
    reversed_column = flights.with_columns(col("Crew change").reverse())
    for at, is_same in (("sobt-91", True), ("sobt-90", False)):
        assert (
            model.forecast(flights, at=at, start=cut).equals(model.forecast(reversed_column, at=at, start=cut))
            == is_same
        )


def test_a_log_without_the_column_gets_a_forecast_and_a_warning(planted, model):
    flights, cut = planted
    with pytest.warns(UserWarning, match="reads your column 'Crew change', but"):
        assert len(model.forecast(flights.drop("Crew change"), at="sobt-60", start=cut))


def test_a_column_known_from_a_task_appears_only_once_that_task_has_started():
    ops, cut = airline()
    tables = tables_of(ops.between(cut, cut + timedelta(days=1)))
    flights = tables["flights"].with_columns(late_bags=pl.int_range(pl.len()) % 3)
    log = offblock.read(flights, tables["tasks"])
    table = offblock.features(log, at="sobt-20", inputs="late_bags@boarding_start")
    boarding = tables["tasks"].filter(task="boarding").select(*KEY, "start")
    table = table.join(boarding, KEY, "left").join(flights.select(*KEY, "late_bags"), KEY)
    expected = table.select(pl.when(col("start") <= col("as_of")).then("late_bags")).to_series()
    assert 0 < expected.count() < len(table)
    assert table["own.late_bags"].to_list() == expected.to_list()


def own_features(source, *inputs):
    return offblock.features(source, at="sobt-60", inputs=inputs).select("^own\\..*$")


def test_numbers_flags_and_words_are_read_as_people_save_them(planted, tmp_path, monkeypatch):
    number = pl.int_range(pl.len())
    typed = planted[0].head(120).select(*KEY, "destination", "aobt")
    typed = typed.with_columns(Load=number % 7 / 2, Wheelchair=number % 2 == 0, Handler=pl.format("H{}", number % 3))
    written = typed.with_columns(
        col("Load").cast(pl.String).str.replace(".", ",", literal=True),
        Wheelchair=pl.when("Wheelchair").then(pl.lit("是")).otherwise(pl.lit("否")),
        Handler=pl.when(number < 60).then(col("Handler").str.to_lowercase()).otherwise(col("Handler") + " "),
    )
    written[:50].write_csv(tmp_path / "first.csv", separator=";")
    written[50:].rename({"Load": "LOAD"}).write_csv(tmp_path / "second.csv", separator=";")
    inputs = "load@start", "wheelchair@start", "handler@Start"
    expected = own_features(typed, *inputs)
    assert sorted(expected.columns) == [
        "own.Handler=h0",
        "own.Handler=h1",
        "own.Handler=h2",
        "own.Load",
        "own.Wheelchair",
    ]
    assert (expected["own.Load"].max(), expected["own.Wheelchair"].mean()) == (3, pytest.approx(0.5, abs=0.05))
    assert_frame_equal(own_features(tmp_path, *inputs), expected)
    monkeypatch.setattr(archive, "MOST_ROWS_IN_MEMORY", 10)
    assert_frame_equal(own_features(tmp_path, *inputs), expected)


@pytest.mark.parametrize(
    ("wanted", "code"),
    [
        ("crew", "inputs.no_such_column"),
        ("aobt", "inputs.no_such_column"),
        ("crew change@noon", "inputs.not_a_milestone"),
        ("crew change@boarding_start", "inputs.milestone_not_logged"),
        ("crew change", "inputs.no_moment"),
        ("constant@start", "inputs.does_not_vary"),
        ("remark@start", "inputs.no_common_value"),
    ],
)
def test_a_column_that_cannot_be_an_input_is_explained(planted, wanted, code):
    flights = planted[0].head(200).with_columns(constant=1, remark=pl.format("note {}", pl.int_range(pl.len())))
    with pytest.raises(offblock.OffblockError) as refusal:
        own_features(flights, wanted)
    assert refusal.value.code == code


_DELAY_MIN = (col("aobt") - col("sobt")).dt.total_minutes()


@pytest.mark.parametrize(
    "filled_afterwards",
    [
        _DELAY_MIN,
        _DELAY_MIN > 15,
        pl.when(_DELAY_MIN > 15).then(pl.int_range(pl.len()) % 90),
        pl.when(_DELAY_MIN > 15).then(pl.format("reason {}", pl.int_range(pl.len()) % 3)),
    ],
    ids=["minutes", "flag", "code", "word"],
)
def test_a_column_that_gives_the_outcome_away_is_pointed_out(planted, filled_afterwards):
    flights = planted[0].head(400).with_columns(note=filled_afterwards)
    with warnings.catch_warnings(record=True, action="always") as caught:
        own_features(flights, "note@aobt", "crew change@start")
        own_features(flights, "note@start")
    pointed_out = [str(each.message) for each in caught if "AUC" in str(each.message)]
    assert len(pointed_out) == 1
    assert "'note'" in pointed_out[0]


@pytest.mark.filterwarnings("always::offblock.core.errors.OffblockWarning")
def test_every_unused_column_is_named_in_python_and_by_the_command(planted, run, tmp_path):
    flights = planted[0].head(200).with_columns(remark=pl.lit("x"), TOBT="sobt")
    with pytest.warns(UserWarning, match="not used: Crew change, remark, TOBT"):
        offblock.read(flights)
    with warnings.catch_warnings(action="error"):
        offblock.features(flights.drop("TOBT"), at="sobt-60", inputs="crew change@start", columns={"remark": ""})
    flights.write_csv(tmp_path / "log.csv")
    options = ["--at", "sobt-60", "--input", "crew change@start", "--out", tmp_path / "f.csv"]
    # The command runs in this process, where this file's other tests have that warning switched off.
    with warnings.catch_warnings(action="default"):
        said = run("features", tmp_path / "log.csv", *options)
    assert "not used: remark, TOBT." in said.err


def test_the_nameless_column_of_a_trailing_comma_is_not_reported_as_unused():
    row = {"carrier": "XA", "number": "1", "origin": "ORD", "destination": "DEN", "sobt": "2024-01-08T12:00Z"}
    with pytest.warns(UserWarning, match=r"not used: mood\."):
        offblock.read(pl.DataFrame([row | {"mood": "fine", "": None}]))
