"""Forecasts of flights whose aircraft is elsewhere or held, and reasons that name only what happened."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars import col

import offblock
from offblock.core.distribution import BINS, Distribution, bin_of
from offblock.forecast.net.early_tail import without_early_tail
from offblock.ops.schema import ACTUALS
from tests.forecast.logs import at, leg, log, update

ARRIVED = leg(1, "DFW-ORD", 300, 440, aobt=300, aibt=440)
ROUND_TRIP_MIN = 2 * 130
"""No jet flies from Chicago to Denver and back in less."""


def forecast_of(number, legs, updates=(), *, now):
    table = offblock.load("base").forecast(log(legs, updates), at=at(now), hours=12)
    return table.filter(number=str(number)).row(0, named=True)


def others_at_ord(count):
    return [leg(100 + each, "ORD-MSP", 880 + each, 970 + each, f"N{100 + each}") for each in range(count)]


@pytest.mark.parametrize("other_sobt", [540, 620])
def test_an_aircraft_that_has_left_on_another_trip_must_come_back_first(other_sobt):
    away = leg(2, "ORD-DEN", other_sobt, other_sobt + 150, aobt=620)
    row = forecast_of(3, [ARRIVED, away, leg(3, "ORD-ATL", 600, 720)], now=640)
    assert row["reason_code"] == "aircraft_elsewhere"
    assert row["delay_q50"] > 20 + ROUND_TRIP_MIN


def test_a_leg_that_the_log_lacks_is_no_delay_if_there_is_time_for_it():
    away = leg(2, "ORD-DEN", 500, 650, aobt=500, aibt=650)
    assert forecast_of(3, [ARRIVED, away, leg(3, "ORD-ATL", 1100, 1220)], now=1000)["reason_code"] == "on_schedule"


def test_a_cancelled_inbound_leaves_waiting_a_swap_and_cancellation():
    legs = [ARRIVED, leg(2, "ORD-SEA", 500, 760, cancelled=True), leg(3, "SEA-ORD", 900, 1140)]
    legs.append(leg(4, "ORD-ATL", 1200, 1320))
    stranded, at_home = (forecast_of(number, legs, now=840) for number in (3, 4))
    assert stranded["reason_code"] == "inbound_cancelled"
    assert stranded["delay_q10"] < 15 < 150 < stranded["delay_q90"]
    assert stranded["p_cancel"] > 0.5 > 0.1 > at_home["p_cancel"]
    assert at_home["turnaround"] > 1200 - 440 - 15


def test_a_held_aircraft_is_waited_for_at_an_outstation_and_may_be_swapped_at_a_hub():
    held, outbound = leg(2, "DEN-ORD", 700, 840), leg(3, "ORD-ATL", 900, 1020)
    put_off = [update(held, 600, "eobt", 700 + 360)]
    alone, at_a_hub = (forecast_of(3, [held, outbound, *others_at_ord(count)], put_off, now=620) for count in (0, 25))
    aircraft_in_min = 840 + 360 - 900
    assert alone["delay_q10"] > aircraft_in_min - 30
    assert at_a_hub["delay_q10"] < 15
    assert at_a_hub["delay_q90"] > aircraft_in_min
    assert alone["p_cancel"] >= 0.1


def test_an_airline_that_is_always_late_is_not_said_to_have_delays_today():
    days = [
        leg(number, "ORD-ATL", sobt, sobt + 120, None, aobt=sobt + 40, aibt=sobt + 160)
        for number in range(40)
        for sobt in range(600 + 15 * number - 20 * 1440, 1440, 1440)
    ]
    table = offblock.load("base").forecast(log(days), at=at(900), hours=5).filter(col("sobt") > at(900))
    assert table["delay_q50"].min() > 10
    assert set(table["reason_code"]) <= {"usual_for_flight", "usual"}


def test_silent_departures_of_one_airport_may_be_held_or_may_be_an_old_export():
    ops = log([leg(each, "ORD-ATL", 10 * each, 10 * each + 120, None, aobt=10 * each + 3) for each in range(100)])
    until_600 = (pl.when(col(name) <= at(600)).then(name) for name in ACTUALS)
    silent = replace(ops, flights=ops.flights.with_columns(until_600))
    held, old = (
        offblock.load("base").forecast(silent, at=at(now)).filter(number="62").row(0, named=True) for now in (780, 1200)
    )
    assert held["delay_q10"] < 15 < 780 - 620 < held["delay_q90"]
    assert old["delay_q90"] < 60


def test_a_mixture_has_the_weighted_chances_of_its_parts():
    random = np.random.default_rng(0)
    first = Distribution.above(np.full(5, -20.5), random.random((5, BINS)), np.zeros(5))
    second = Distribution.above(np.full(2, 10.5), random.random((2, BINS)), np.full(2, 40.0))
    rows, share = np.array([1, 3]), np.array([0.3, 0.8])
    mixture = first.mixed(rows, second, share)
    for minutes in (-0.5, 19.5, 62.5, 214.5):
        expected = first.cdf(minutes)
        expected[rows] = (1 - share) * expected[rows] + share * second.cdf(minutes)
        assert mixture.cdf(minutes) == pytest.approx(expected, abs=1e-5)


def test_the_chance_of_leaving_hours_before_a_late_anchor_stays_at_the_schedule():
    weights = np.zeros(BINS)
    weights[bin_of(np.array([-150, 0]))] = 0.4, 0.6
    spread = Distribution.above(np.full(2, -60.5), weights, np.array([150.0, 20.0]))
    mended = without_early_tail(spread, np.zeros(2))
    assert spread.quantile(0.1)[0] < -25
    assert -15 < mended.quantile(0.1)[0] < 0
    assert mended.cdf(100)[0] == pytest.approx(spread.cdf(100)[0], abs=1e-4)
    assert (mended.mass[1] == spread.mass[1]).all()
