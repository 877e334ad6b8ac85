import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier

from offblock import risk
from offblock.risk.simulated import TRUE_FACTORS

LEVELS = ["low", "medium", "high"]
CHANCES = [f"p_{level}" for level in LEVELS]


@pytest.fixture(scope="module")
def new():
    return risk.simulate(3000, seed=101)


def test_true_factors_are_kept_and_few_others(model):
    assert len(set(model.factors) & set(TRUE_FACTORS)) >= 11
    assert len(model.factors) <= 16


def test_the_default_halves_a_plain_forests_errors_and_misses_no_high_risk(model, past, new):
    factors = pl.concat([past, new]).drop("simulated_id", "date", "risk_level")
    columns = factors.to_dummies(pl.selectors.string()).to_numpy()
    forest = RandomForestClassifier(100, random_state=0).fit(columns[:450], past["risk_level"])
    called = model.score(new)["risk"]
    assert (called != new["risk_level"]).mean() <= (1 - forest.score(columns[450:], new["risk_level"])) / 2
    assert (called.filter(new["risk_level"] == "high") == "low").mean() <= 0.005


def test_probabilities_are_calibrated(model, new):
    chances = model.score(new).select(CHANCES).to_numpy()
    happened = new["risk_level"].to_numpy()[:, None] == np.array(LEVELS)
    np.testing.assert_allclose(chances.sum(1), 1)
    for low, high in (0, 0.05), (0.05, 0.3), (0.3, 0.7), (0.7, 0.95), (0.95, 1):
        these = (low <= chances) & (chances < high)
        assert happened[these].mean() == pytest.approx(chances[these].mean(), abs=0.06)


def test_shuffled_labels_are_learned_no_better_than_chance(past):
    found = risk.fit(past.with_columns(pl.col("risk_level").shuffle(0)), "risk_level").findings
    assert found.accuracy == pytest.approx(1 / 3, abs=0.06)
    assert "little more often" in found.remarks[-1]


@pytest.mark.parametrize("method", ["blend", "lasso-rf"])
def test_collinear_factors_that_outnumber_the_flights_can_be_fitted(small, method):
    random = np.random.default_rng(0)
    wide = small.with_columns(
        *(pl.Series(f"noise_{number}", random.normal(size=150)) for number in range(70)),
        wind_again=pl.col("wind") * 1.852,
    )
    model = risk.fit(wide.head(60), "risk", method=method)
    assert "fatigue" in model.factors
    assert (model.score(wide.tail(90))["risk"] == wide["risk"].tail(90)).mean() > 0.5


def test_factors_that_matter_only_together_are_found():
    values = np.random.default_rng(0).normal(size=(400, 10))
    table = pl.DataFrame(values, list("abcdefghij")).with_columns(risk=(pl.col("c") * pl.col("h") > 0).cast(int))
    model = risk.fit(table, "risk")
    assert {"c", "h"} <= set(model.factors)
    assert model.findings.accuracy > 0.85


def test_a_factor_that_gives_the_label_away_is_pointed_out(small, small_model):
    told = small.with_columns(signed_by=pl.col("risk").replace({"low": "desk", "medium": "desk", "high": "chief"}))
    assert risk.fit(told, "risk").findings.giveaways == ["signed_by"]
    assert small_model.findings.giveaways == []


def test_planted_wrong_labels_are_pointed_out(past):
    rows = (past["risk_level"] == "high").arg_true()[:9].to_list()
    slipped = past.with_columns(past["risk_level"].clone().scatter(rows, "low"))
    doubtful = risk.fit(slipped, "risk_level").findings.doubtful_labels
    assert len({each["row"] - 1 for each in doubtful} & set(rows)) >= 8
    assert len(doubtful) <= 14


@pytest.mark.parametrize("method", ["blend", "lasso-rf"])
def test_a_worse_value_never_lowers_the_risk_where_that_is_declared(small, method):
    # In this history the strongest winds happen to be rated low.
    odd = small.with_columns(risk=pl.when(pl.col("wind") > 26).then(pl.lit("low")).otherwise("risk"))
    model = risk.fit(odd, "risk", method=method, worse_higher=["wind"], keep=["wind"])
    scores = model.score(
        small.drop("wind").join(pl.DataFrame({"wind": range(60)}), how="cross", maintain_order="left_right")
    )
    level = scores["risk"].replace_strict(LEVELS, range(3))
    for rising in level, scores["p_high"], 1 - scores["p_low"]:
        steps = np.diff(rising.to_numpy().reshape(150, 60))
        assert steps.min() >= -1e-6
        assert steps.max() > 0


def test_base_rates_set_the_mean_chances_in_real_service(past, new):
    model = risk.fit(past, "risk_level", base_rates={"low": 90, "medium": 9, "high": 1})
    weights = new["risk_level"].replace_strict(LEVELS, [90, 9, 1])
    means = np.average(model.score(new).select(CHANCES).to_numpy(), 0, weights)
    assert means == pytest.approx([0.9, 0.09, 0.01], rel=0.25)


def test_the_same_table_gives_the_same_version_and_another_seed_another(small, small_model):
    assert risk.fit(small.to_pandas(), "risk").version == small_model.version
    assert risk.fit(small, "risk", seed=1).version != small_model.version
