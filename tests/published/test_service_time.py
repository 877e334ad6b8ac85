import re
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock import bayes
from offblock.core.errors import OffblockError
from offblock.core.messages import in_language
from offblock.forecast.days import Days
from offblock.ops.rewind import rewind
from offblock.ops.standards import CLASSES, USUAL_SEATS, aircraft_class
from offblock.published import service_time as service
from offblock.published.service_time.design import FACTORS, NAMED_STATES, TARGETS
from offblock.published.service_time.screening import LEAST_GAIN, loadings_of, screen
from offblock.published.service_time.wording import label
from offblock.readers.export import write_tables
from offblock.report.page import Page
from tests.forecast.model_checks import airline, bare

PAPERS_OWN = """
[parents]
service_time = ["density", "equipment", "aircraft_class", "preceding_delay", "passengers"]
density = ["aircraft_class"]
[bins]
density = [5, 10]
"""


@pytest.fixture(scope="module")
def trial():
    return service.analyse(airline()[0])


@pytest.fixture
def designed(tmp_path):
    def designed(text):
        (tmp_path / "network.toml").write_text(text)
        return service.analyse(airline()[0], network=tmp_path / "network.toml")

    return designed


def test_time_left_matters_most_and_the_estimate_follows_the_turns(trial):
    assert trial.model.sensitivity()["factor"][0] == "time_left"
    assert trial.model.screening()["kept"].to_list() == [True] * 5 + [False] * 4
    turns, after = trial.turns.drop_nulls("actual"), trial.errors.row(1, named=True)
    assert after["mae"] == pytest.approx((turns["expected"] - turns["actual"]).abs().mean())
    assert after["mae"] < 0.8 * (turns["actual"] - turns["actual"].median()).abs().mean()
    assert after["p_over"] == pytest.approx(after["went_over"], abs=1 / np.sqrt(len(turns)))


def test_the_estimate_is_the_sum_over_midpoints_with_open_bins_at_their_means(designed):
    trial = designed("[parents]\nservice_time = []\n[standard_minutes]\nC = 54")
    model = trial.model
    chances, (count, total) = model.network["service_time"].table, model.open_bins[1]
    row = trial.turns.filter(standard=54).row(0, named=True)
    assert row["expected"] == pytest.approx(chances @ [15, *range(25, 90, 10), total / count], abs=0.1)
    assert row["p_over"] == pytest.approx(chances[4] / 2 + chances[5:].sum())


def test_an_estimate_at_in_block_sees_nothing_later(trial):
    ops, cut = airline()
    now = cut + timedelta(hours=20)
    whole, then = (
        trial.model.at_in_block(Days.of(record, cut)).filter(col("in_block") <= now).drop("actual")
        for record in (ops, rewind(ops, now))
    )
    assert len(whole) > 20
    assert_frame_equal(whole, then)


def test_structure_and_bins_come_from_toml(designed):
    network = designed(PAPERS_OWN).model.network
    assert network["service_time"].table.shape == (3, 9, 5, 7, 2, 9)
    assert (network["density"].states, network["density"].parents) == (("<5", "5-10", "10+"), ("aircraft_class",))
    assert min(bayes.posterior(network, "equipment").values()) > 0.05


def test_a_heavy_prior_outweighs_the_data(designed):
    text = "prior_weight = 1e8\n[bins]\nservice_time = [60]\n[priors]\nservice_time = [0.9, 0.1]"
    assert bayes.posterior(designed(text).model.network, "service_time")["<60"] == pytest.approx(0.9, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kep = 3", "kep: this setting is not known"),
        ("[bins]\narrival = [5, 0]", "do not rise"),
        ('[parents]\nservice_time = ["moon"]', "'moon' does not fit"),
        ('[parents]\narrival = ["density"]\ndensity = ["arrival"]', "loop"),
        ("[priors]\ntime_left = [0.5, 0.5]", "rows of 10"),
    ],
)
def test_a_faulty_design_gets_a_message(designed, text, message):
    with pytest.raises(OffblockError, match=message):
        designed(text)


def test_nodes_that_the_data_lacks_are_left_out_and_named():
    ops = airline()[0]
    model = service.analyse(replace(ops, tasks=ops.tasks.clear(), updates=ops.updates.clear())).model
    assert model.notes() == ["Left out, since the data has none: preceding delay, equipment, passengers."]
    with pytest.raises(OffblockError, match="no service time"):
        service.analyse(bare(ops))


def test_screening_ranks_planted_factors_whatever_the_order_of_their_states():
    random = np.random.default_rng(0)
    factors = {name: random.integers(0, 3, 5000) for name in ("idle", "weak", "bent")} | {"fixed": np.zeros(5000, int)}
    target = 3 * (factors["bent"] == 1) + (factors["weak"] > 0) + random.integers(0, 3, 5000)
    relevance = screen(factors, target, np.ones(5000))
    assert list(relevance) == ["bent", "weak", "idle", "fixed"]
    assert relevance["idle"] < 0.05


def test_the_command_reports_errors_and_draws_the_page(run, tab, tmp_path):
    write_tables(airline()[0], tmp_path / "log")
    outputs = "--report", tmp_path / "page.html", "--out", tmp_path / "turns.csv", "--network-out", tmp_path / "net.bn"
    result = run("bn", "service", tmp_path / "log", "--test-from", "2024-01-17", "--json", *outputs).json()
    assert [row["network"] for row in result["errors"]] == ["before the update", "after the update"]
    assert pl.read_csv(tmp_path / "turns.csv")["sobt"].min() >= "2024-01-17"
    tab.goto((tmp_path / "page.html").as_uri())
    assert tab.locator(".node").count() == len(bayes.read_network(tmp_path / "net.bn")) == 6
    answer = tab.inner_text(".answer")
    assert f"off by {result['errors'][1]['mae']:.1f} minutes on average" in answer
    assert f"most on “{label(result['sensitivity'][0]['factor'])}”" in answer
    assert tab.locator(".definitions dt").all_inner_texts() == [label(row["factor"]) for row in result["screening"]]


def test_size_code_e_is_not_shown_under_another_letter():
    assert label(CLASSES[aircraft_class(np.array([USUAL_SEATS["E"]]))[0]]) == "251–350 seats"


def test_every_node_and_state_has_chinese_words():
    names = [*FACTORS, *TARGETS, *NAMED_STATES, *(state for states in NAMED_STATES.values() for state in states)]
    with in_language("zh"):
        assert [name for name in names if re.search("[A-Za-z]", label(name))] == []


@pytest.fixture(scope="module")
def fitted():
    return offblock.fit(rewind(*airline()), model="bn")


def test_an_updated_model_reports_its_errors_before_and_after(fitted):
    page = Page("bn")
    fitted.update(airline()[0]).model.report(page)
    assert page.html().count('class="network"') == 2
    assert "after the first half" in page.html()


def test_an_update_with_no_inbound_legs_leaves_service_time_as_it_was(fitted):
    assert fitted.update(bare(airline()[0])).model.service is fitted.model.service


@pytest.mark.parametrize("seed", range(8))
def test_the_loadings_are_those_of_scikit_learns_factor_analysis(seed):
    from sklearn.decomposition import FactorAnalysis

    random = np.random.default_rng(seed)
    width = 2 + seed
    rows = random.normal(size=(400, 2)) @ random.normal(size=(2, width)) + random.normal(size=(400, width))
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    ours = loadings_of(np.corrcoef(rows.T))
    # Its tolerance is for the sum over all the rows.
    tolerance = LEAST_GAIN * len(rows) / (2 * width)
    theirs = FactorAnalysis(len(ours), tol=tolerance, max_iter=10_000, svd_method="lapack").fit(rows).components_
    assert ours.T @ ours == pytest.approx(theirs.T @ theirs, abs=1e-8)
