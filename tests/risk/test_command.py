import polars as pl
import pytest


@pytest.fixture
def log(small, tmp_path):
    small.write_csv(tmp_path / "log.csv")
    return tmp_path / "log.csv"


def test_simulate_fit_and_score(run, tmp_path):
    table, model, out = tmp_path / "past.csv", tmp_path / "risk.model", tmp_path / "scores.parquet"
    run("risk", "simulate", "--out", table, "--flights", 90)
    fitted = run("risk", "fit", table, "--label", "risk_level", "--out", model, "--keep", "route,crew_base", "--json")
    assert {"route", "crew_base"} <= set(fitted.json()["factors"])
    assert "simulated" in run("risk", "score", model, table, "--out", out).err
    scores = pl.read_parquet(out)
    assert scores["simulated_id"].equals(pl.read_csv(table)["simulated_id"])
    assert set(scores["model_version"]) == {fitted.json()["version"]}


def test_a_chinese_table_with_semicolons_gives_the_clean_tables_model(run, small, small_model, tmp_path):
    table, model = tmp_path / "log.csv", tmp_path / "risk.model"
    local = small.with_columns(pl.col("risk").replace(["low", "medium", "high"], ["低", "中", "高"]))
    table.write_text(local.write_csv(separator=";", decimal_comma=True), "utf-8")
    assert "低 < 中 < 高" in run("risk", "fit", table, "--label", "risk", "--out", model).out
    run("risk", "score", model, table, "--out", tmp_path / "scores.csv")
    assert pl.read_csv(tmp_path / "scores.csv")["p_高"].to_list() == pytest.approx(small_model.score(small)["p_high"])


def test_compare_prints_one_object(run, log):
    result = run("risk", "compare", log, "--label", "risk", "--folds", 2, "--json").json()
    assert result["scores"][0]["accuracy"] > 0.75
    assert result["high_risk_flights"] == 50


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--base-rates", "low=9,high=1"], "each level needs a share"),
        (["--base-rates", "low=most"], "no number"),
        (["--method", "magic"], "lasso-rf"),
    ],
)
def test_a_wrong_option_is_explained(run, log, words, message):
    assert message in run("risk", "fit", log, "--label", "risk", "--out", log.with_name("m"), *words, status=1).err


def test_an_input_is_never_replaced(run, log, small_model):
    small_model.save(model := log.with_name("risk.model"))
    assert "one of the inputs" in run("risk", "score", model, log, "--out", log, status=1).err
    assert "one of the inputs" in run("risk", "fit", log, "--label", "risk", "--out", log, status=1).err
