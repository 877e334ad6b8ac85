"""A fit from scratch on a few hours of flights, as happens by default on days that `base` has learned."""

from datetime import UTC, datetime, timedelta

import pytest

import offblock
from benchmarks.exports import read_flights
from offblock.forecast.pretraining import Start
from tests.forecast.other_airlines import other_airline

MOMENTS = ["sobt-180", "sobt-60", "aibt"]


def assert_keeps_up_with_the_rule(result):
    ours, rules = (result.scores.filter(subset="all", model=name) for name in ("net", "rule"))
    assert ours["mae"].mean() < 1.1 * rules["mae"].mean()
    assert ours["crps"].mean() < 1.1 * rules["crps"].mean()


@pytest.mark.parametrize("kind", ["larger", "steadier"])
def test_a_fit_on_part_of_a_day_of_slow_turns_keeps_up_with_the_rule(kind):
    day = other_airline(kind, days=1, aircraft=60)
    assert_keeps_up_with_the_rule(offblock.backtest(day, at=MOMENTS, from_scratch=True))


def test_a_default_fit_on_part_of_a_real_storm_day_keeps_up_with_the_rule(data):
    morning = datetime(2022, 12, 22, 9, tzinfo=UTC)
    day = read_flights([data / "bts" / "2022-12.parquet"], carrier="F9").between(morning, morning + timedelta(days=1))
    result = offblock.backtest(day, at=MOMENTS)
    assert result.models["net"].start is Start.OVERLAP
    assert_keeps_up_with_the_rule(result)
