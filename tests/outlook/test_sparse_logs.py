"""Outlooks from logs that lack a column which most logs have."""

import warnings
from datetime import timedelta

import polars as pl
import pytest
from polars import col

import offblock
from offblock.ops.schema import KEY
from tests.forecast.logs import leg
from tests.outlook.conftest import NOON
from tests.outlook.days import outlook_of


@pytest.fixture(scope="module")
def hub(airline):
    """One airport's departures, of which one in twenty is cancelled."""
    flights = airline.flights.filter(origin="ORD").with_columns(cancelled=pl.int_range(pl.len()) % 20 == 0)
    return flights.select(*KEY, "cancelled", pl.when(~col("cancelled")).then(col("aobt", "atot")))


def usual_day(day):
    return day.recent.usual_outcomes(day.legs.table.filter("counted")).mean().row(0, named=True)


@pytest.mark.parametrize("model", ["base", "rule"])
def test_take_off_times_alone_show_a_usual_day(hub, model):
    take_offs = hub.drop("aobt")
    fitted = model if model == "base" else offblock.fit(take_offs.filter(col("sobt") < NOON), model=model)
    day = offblock.outlook(fitted, take_offs, at=NOON, scenarios=50)
    late = hub.filter(col("sobt") < NOON).select(((col("aobt") - col("sobt")).dt.total_minutes() > 15).mean()).item()
    assert usual_day(day)["usual_late"] == pytest.approx(late, abs=0.1)
    assert usual_day(day)["usual_cancelled"] < 0.1
    assert day.table["late_q50"].item() / day.table["flights"].item() == pytest.approx(late, abs=0.15)


def test_a_flight_that_is_known_only_by_its_take_off_keeps_its_delay(hub, rule):
    gone = offblock.outlook(rule, hub.drop("aobt"), at=NOON, scenarios=20).lines().filter(status="departed")
    both = gone.join(hub, KEY)
    assert len(both) > 10
    assert (both["atot"] - both["offblock_q50"] - timedelta(minutes=15)).abs().max() < timedelta(minutes=1)


def test_cancellations_alone_show_no_usual_day(hub, rule):
    day = offblock.outlook(rule, hub.drop("aobt", "atot"), at=NOON, scenarios=20)
    assert day.summary.code == "outlook.summary"


def test_flights_with_no_carrier_are_counted_and_drawn(airline, rule, day):
    flights = airline.flights.select(*KEY, "destination", "registration", "sibt", "aobt", "aibt")
    ops = offblock.read(flights.with_columns(pl.when(col("carrier") == "XB").then("carrier")))
    with warnings.catch_warnings(action="error"):
        unnamed = offblock.outlook(rule, ops, at=NOON, scenarios=20)
    assert unnamed.table["flights"].item() == day.table["flights"].item()
    gantt = unnamed.page().content.figures[-1]
    labels = [*gantt.layout.yaxis.ticktext, *gantt.data[0].hovertext]
    assert all(label and "None" not in label for label in labels)


@pytest.mark.parametrize(("late_by_day", "usual"), [([], None), ([10], None), ([2, 10], None), ([1, 2, 10], 2)])
def test_a_usual_day_needs_three_days_and_is_no_storm(late_by_day, usual):
    """Each day has ten flights, and the last day is still to come."""
    legs = []
    for day, late in enumerate([*late_by_day, None]):
        for number in range(10):
            sobt = 1440 * day + 600 + number
            aobt = None if late is None else sobt + 60 * (number < late)
            legs.append(leg(number, "ORD-STL", sobt, sobt + 60, None, aobt=aobt))
    day = outlook_of(legs, {}, now=1440 * len(late_by_day) + 500, scenarios=20)
    assert day.summary.code == ("outlook.summary_beside_usual" if usual else "outlook.summary")
    assert usual_day(day)["usual_late"] == (usual and pytest.approx(usual / 10))


def test_the_page_ranks_a_flight_that_has_probably_left_unreported_last():
    silent = leg(1, "DEN-ORD", 100, 200, "N1")
    others = [leg(10 + hour, "DEN-STL", 60 * hour, 60 * hour + 50, f"N1{hour}", aobt=60 * hour) for hour in range(11)]
    day = outlook_of([silent, *others, leg(2, "DEN-SEA", 660, 800, "N2")], {1: [520], 2: [30]})
    assert [flight.split("/")[1] for flight in day.may_have_left] == ["1"]
    page = day.page().html()
    assert page.index(">XA2<") < page.index(">XA1<")
