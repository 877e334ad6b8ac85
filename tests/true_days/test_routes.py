"""Every route gives the true flights. `python -m benchmarks.true_days` tries many more days, and explains a failure."""

import pytest

from tests.true_days import figures
from tests.true_days.routes import ROUTES
from tests.true_days.trial import differences, save_rule


def seeds_of(route):
    """A service costs five times as much as files."""
    return [1, 4, 8] if route.startswith("files/") else [6 if "log" in route else 4]


@pytest.fixture(scope="module")
def rule(tmp_path_factory):
    return save_rule(tmp_path_factory.mktemp("model"))


COMPARISONS = {
    ("files/schedule-and-log", 8): [figures.punctuality],
    ("files/exports", 8): [figures.workbench_answer],
    ("files/exports", 1): [figures.forecasts],
    ("watched/turnaround-exports", 1): [figures.forecasts],
    ("posted/mvt", 4): [figures.forecasts],
}
"""On these days, every interface must also give the same true figures."""

DAYS = dict.fromkeys([*((route, seed) for route in ROUTES for seed in seeds_of(route)), *COMPARISONS])


@pytest.mark.parametrize(("route", "seed"), DAYS)
def test_every_route_gives_the_true_flights_and_figures(route, seed, tmp_path, rule):
    found = differences(seed, route, tmp_path, rule, COMPARISONS.get((route, seed), ()))
    assert not found, "\n".join(found)


HARD_DAYS = {
    "the last export has only one changed row": ("files/movement-exports", 500051),
    "the same in a watched folder": ("watched/turnaround-exports", 500297),
    "the last export has dropped the latest arrival": ("watched/exports", 500370),
    "the last export begins with the same flight": ("files/movement-exports", 601178),
    "the last export has only flights that never came": ("watched/turnaround-exports", 601768),
    "each carrier has its own exports, and one flight is retimed": ("watched/movement-exports", 500067),
    "an aircraft's retimed legs overlap by their first times": ("files/exports", 600586),
    "a cancelled flight flies, and its landing time is impossible": ("files/exports", 500251),
}


@pytest.mark.parametrize(("route", "seed"), HARD_DAYS.values(), ids=HARD_DAYS)
def test_a_hard_day_gives_the_true_flights(route, seed, tmp_path, rule):
    found = differences(seed, route, tmp_path, rule)
    assert not found, "\n".join(found)
