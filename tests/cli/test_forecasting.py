import re
import subprocess
import sys
from functools import partial

import polars as pl
import pytest

import offblock
from offblock import simulation
from offblock.jobs import demo
from offblock.ops.rewind import rewind
from offblock.readers.export import write_tables
from tests.forecast.model_checks import airline, shorten_training


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`past` and `all` hold a simulated airline's tables, and `model` was fitted on the first."""
    folder, (ops, cut) = tmp_path_factory.mktemp("airline"), airline()
    write_tables(ops, folder / "all")
    write_tables(rewind(ops, cut), folder / "past")
    offblock.fit(folder / "past", model="rule").save(folder / "model")
    return folder


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_the_command_and_python_agree_on_paths_and_frames(run, tmp_path):
    run("fit", "past", "--model", "rule", "--out", tmp_path / "model")
    out = tmp_path / "forecast.parquet"
    run(
        "forecast",
        tmp_path / "model",
        "all/flights.parquet",
        "--at",
        "sobt-60",
        "--quantiles",
        "0.05,0.5",
        "--out",
        out,
    )
    flights, model = pl.read_parquet("all/flights.parquet"), offblock.load("model")
    for frame in (flights, flights.to_pandas()):
        assert pl.read_parquet(out).equals(model.forecast(frame, at="sobt-60", quantiles=[0.05, 0.5]))
    assert [name for name in pl.read_parquet_schema(out) if name.startswith("delay")] == ["delay_q05", "delay_q50"]


def test_an_empty_forecast_names_an_instant_that_works(run):
    advice = run("forecast", "model", "all", "--airport", "STL").err
    assert "run from 2024-01-08" in advice
    board = run("forecast", "model", "all", "--airport", "stl", "--at", re.search(r"--at (\S+Z)", advice)[1]).out
    assert re.search(r"Simulated departures from STL as of .* CST", board)


def test_late_after_moves_the_chance_of_being_late(run):
    words = ("forecast", "model", "all", "--at", "2024-01-18T18:00Z", "--json")
    forecasts = run(*words, "--late-after", "60").json()["forecasts"]
    assert [row["p_late"] for row in forecasts] == pytest.approx(
        [1 - row["p_upto15"] - row["p_upto60"] for row in forecasts], abs=1e-6
    )
    assert forecasts[0]["as_of"] == "2024-01-18T18:00:00Z"


def test_an_update_counts_overlapping_days_once(run, tmp_path):
    run("update", "model", "all", "--out", tmp_path / "model")
    assert offblock.load(tmp_path / "model").flights == pytest.approx(offblock.fit("all", model="rule").flights, abs=3)
    assert "is the same model" in run("update", tmp_path / "model", "all", "--out", tmp_path / "again").out
    assert (tmp_path / "again").read_bytes() == (tmp_path / "model").read_bytes()


def test_a_backtest_prints_its_scores_or_one_json_object(run):
    assert "simulated departures" in run("backtest", "all", "--models", "rule").out
    result = run("backtest", "all", "--models", "rule", "--cut", "2024-01-17", "--at", "aibt", "--json").json()
    assert (result["simulated"], {row["moment"] for row in result["scores"]}) == (True, {"aibt"})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("forecast model all --at noon", "neither a time nor a milestone"),
        ("forecast model all --at aibt-10", "nobody knows aibt before"),
        ("forecast model all --at 31/01/2024", "cannot read"),
        ("forecast model all --quantiles 10,90", "between 0 and 1"),
        ("forecast model all --out all/flights.parquet", "one of the inputs"),
        ("forecast model all --out board.txt", "picks no format"),
        ("update all/flights.parquet all --out new.model", "not an offblock model"),
        ("fit all --out m --model forest", "no model 'forest'"),
        ("fit all --out m --set depth=3", "no setting 'depth'"),
        ("fit all --out m --model rule --minimum-turn Z=5", "no aircraft class"),
        ("fit all/weather.parquet --out m", "no departures"),
        ("backtest all --cut 2030-01-01", "choose a day between"),
    ],
)
def test_a_mistake_gets_its_cause_and_a_remedy(run, words, cause):
    message = run(*words.split(), status=1).err
    assert cause in message
    assert len(message.splitlines()) >= 2


def test_the_demo_says_that_it_is_simulated_and_what_to_run_next(run, monkeypatch):
    monkeypatch.setattr(simulation, "simulate", partial(simulation.simulate, days=6, aircraft=12))
    monkeypatch.setattr(demo, "TEST_DAYS", 3)
    shorten_training(monkeypatch)
    out = run("demo").out
    assert all(words in out for words in ("Simulated departures from ORD", "net", "offblock backtest flights.csv"))


def test_help_loads_no_heavy_library():
    heavy = {"numpy", "polars", "jax", "plotly", "sklearn"}
    code = f"import sys, offblock.cli; offblock.cli.build_app(); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
