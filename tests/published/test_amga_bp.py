from datetime import timedelta

import numpy as np
import pytest

import offblock
from offblock.published.amga_bp.model import Options, search
from offblock.report.page import Page
from tests.forecast.model_checks import ModelChecks, airline

pytestmark = pytest.mark.usefixtures("quick_compiles")

QUICK = {"population": 8, "generations": 4, "trial_epochs": 2, "search_cases": 600, "epochs": 20, "most_cases": 4000}


class TestAmgaBp(ModelChecks):
    name = "amga-bp"
    options = QUICK

    def test_its_report_charts_fitness_and_hidden_units_by_generation(self, model):
        model.model.report(page := Page("amga-bp"))
        assert len(model.model.generations["best_on"]) == QUICK["generations"]
        assert model.model.generations["best_on"][-1] == model.model.weights["output"].shape[1]
        assert "Fitness by generation" in page.html()
        assert "Hidden units by generation" in page.html()


@pytest.mark.parametrize(("name", "generations"), [("ga-bp", QUICK["generations"]), ("bp", 0)])
def test_the_baselines_keep_every_hidden_unit(name, generations):
    ops = airline()[0]
    three_days = ops.between(ops.span[0], ops.span[0] + timedelta(days=3))
    model = offblock.fit(three_days, model=name, options=QUICK | {"epochs": 1}).model
    model.report(page := Page(name))
    assert model.weights["output"].shape == (1, 14)
    assert len(model.generations.get("best_on", [])) == generations
    assert ("Fitness by generation" in page.html()) == bool(generations)


def test_the_search_drops_units_that_the_target_does_not_need():
    inputs = np.random.default_rng(0).random((400, 2), np.float32)
    examples = inputs, inputs[:, 0] / 2
    found = search(Options(population=30, generations=30, rate=0.1, batch_size=20), examples, examples, seed=0)
    assert found.best.control.sum() < found.history["mean_on"][0] - 2
    assert found.history["mean_fitness"][-1] < found.history["mean_fitness"][0] / 2


@pytest.mark.parametrize(("name", "value"), [("search", "clever"), ("population", 1), ("momentum", 1.5)])
def test_an_impossible_setting_is_refused_by_name(name, value):
    with pytest.raises(offblock.OffblockError, match=f"{name} cannot be"):
        offblock.fit(airline()[0], model="amga-bp", options={name: value})
