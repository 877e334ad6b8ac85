"""The made-up day of the demo has something for each planner to do."""

from datetime import timedelta

import pytest
from polars import col

import offblock
from offblock.simulation.bad_day import bad_day


@pytest.fixture(scope="module")
def day():
    return bad_day(offblock.simulate(days=3, aircraft=24))


def test_no_two_aircraft_have_met_on_a_stand_by_then(day):
    flown = day.ops.flights.filter(~col("cancelled")).with_columns(came=col("aibt").shift().over("registration"))
    stays = flown.filter(col("came") <= day.at, origin=day.airport).sort("came")
    assert stays["stand"].n_unique() < len(stays) / 2
    assert stays.filter(col("came") < col("aobt").shift().over("stand")).is_empty()


def test_the_aircraft_that_is_out_has_flights_to_lose(day):
    outage = day.tables["disruptions"].row(0, named=True)
    own = day.ops.flights.filter(col("sobt") > day.at, registration=outage["subject"])
    assert own["origin"][0] == day.airport
    assert day.at + timedelta(hours=1) < own["sobt"][0] < outage["until"]


def test_the_apron_s_tables_fit_the_flights(day):
    tables = {name: day.tables[name] for name in ("stands", "neighbours")}
    plan = offblock.stands(day.ops, airport=day.airport, at=day.at, hours=8, scenarios=50, check=True, **tables)
    assert set(plan.table.drop_nulls("sobt")["stand"]) <= set(tables["stands"]["stand"])
    assert len(plan.before.conflicts)
