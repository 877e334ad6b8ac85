"""The need in each quarter-hour, on days whose outcome is planted."""

from dataclasses import replace

import polars as pl
import pytest

from offblock.core.errors import OffblockError
from offblock.ops import schema
from offblock.planning.resources.display import Tables
from offblock.planning.resources.page import _headlines
from tests.forecast.logs import at, leg, log, update
from tests.planning.resources.tables import NEEDS, NOW, TUG, codes, medians, plan_of


def leaving(number, after_min, **facts):
    return leg(number, "ORD-DEN", NOW + after_min, NOW + after_min + 120, f"N{number}", **facts)


def test_the_need_is_the_most_that_are_busy_at_once():
    # The first two tugs overlap from 06:10 to 06:15. The third starts just as the second is done.
    plan = plan_of([leaving(1, 5), leaving(2, 20), leaving(3, 40)])
    assert medians(plan) == [2, 1, 1, 1]
    assert plan.table["start"].to_list() == [at(NOW + minutes) for minutes in (0, 15, 30, 45)]


def test_work_under_way_counts_and_a_cancelled_flight_needs_nothing():
    gone, cancelled = leaving(1, -30, aobt=NOW - 5), leaving(2, 45)
    assert medians(plan_of([gone, cancelled])) == [1, 0, 1, 1]
    assert medians(plan_of(log([gone, cancelled], [update(cancelled, NOW - 1, "cancelled", "true")]))) == [1, 0, 0, 0]
    assert medians(plan_of(log([gone, cancelled], [update(cancelled, NOW + 1, "cancelled", "true")]))) == [1, 0, 1, 1]


def test_a_flight_after_the_plan_counts_if_its_work_starts_within_it():
    assert medians(plan_of([leaving(1, 225)], (NEEDS, "desk,sobt,-180,120,2"), delays={1: [60]})) == [0, 0, 0, 2]


def test_the_chances_of_delay_and_cancellation_become_the_chance_of_a_shortfall():
    legs, no_tug = [leaving(1, 20)], ("resource,count", "tug,0")
    needs = (NEEDS, "tug,offblock,0,5,1")
    late_once_in_four = plan_of(legs, needs, no_tug, delays={1: [0, 0, 0, 30]})
    assert late_once_in_four.table["p_short"].to_list() == [0, 0.75, 0, 0.25]
    assert late_once_in_four.shortfalls.select("start", "end", "p_short", "short").rows() == [
        (at(NOW + 15), at(NOW + 30), 0.75, 1),
        (at(NOW + 45), at(NOW + 60), 0.25, 1),
    ]
    assert plan_of(legs, needs, no_tug, p_cancel=0.5).table["p_short"][1] == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("facts", "need"),
    [
        ({"aircraft_type": "A320", "size_code": "C"}, 1),
        ({"aircraft_type": "A359", "size_code": "E"}, 2),
        ({"aircraft_type": "A359"}, 2),
        ({"aircraft_type": "B744", "size_code": "E"}, 4),
        ({"aircraft_type": "ATR 72", "size_code": "C"}, 0),
        ({"aircraft_type": "A320", "carrier": "UA"}, 8),
    ],
)
def test_the_narrowest_row_holds(facts, need):
    needs = (
        f"{NEEDS},aircraft_type,size_code,carrier",
        "crew,offblock,0,5,1,,,",
        "Crew,offblock,0,5,2,,D E,",
        "crew,offblock,0,5,4,b744 A388,,",
        "crew,offblock,0,5,0,ATR 72,,",
        "crew,offblock,0,5,8,,,UAL",
    )
    assert medians(plan_of([leaving(1, 5, **facts)], needs)) == [need, 0, 0, 0]


def test_a_flight_that_no_row_fits_is_told_of():
    needs = (f"{NEEDS},aircraft_type,remote_stand", "bus,offblock,0,5,1,A320,yes")
    assert codes(plan_of([leaving(1, 5, aircraft_type="A320", remote_stand=False)], needs)) == []
    assert codes(plan_of([leaving(1, 5, aircraft_type="B738", remote_stand=True)], needs)) == ["aircraft_not_listed"]
    assert codes(plan_of([leaving(1, 5, aircraft_type="A320")], needs)) == ["flights_lack_stand"]
    assert codes(plan_of([leaving(1, 5, remote_stand=True)], needs)) == ["flights_lack_value"]


def test_an_arrival_is_on_the_stand_of_its_next_departure_and_until_that_leaves():
    arrived = leg(1, "DEN-ORD", NOW - 130, NOW - 10, aobt=NOW - 130, aibt=NOW - 10, remote_stand=False)
    onward = leg(2, "ORD-DEN", NOW + 30, NOW + 150, remote_stand=True)
    needs = (f"{NEEDS},until,remote_stand", "stairs,inblock,0,120,1,offblock,remote")
    assert medians(plan_of([arrived, onward], needs, delays={2: [10]})) == [1, 1, 1, 0]


@pytest.mark.parametrize("block_min", [100, 15 * 60])
def test_an_aircraft_that_comes_in_to_stay_is_met_however_long_its_flight(block_min):
    sobt = NOW + 20 - block_min
    legs = [leg(1, "DEN-ORD", sobt, NOW + 20, aobt=sobt), leaving(2, 300)]
    assert medians(plan_of(legs, (NEEDS, "loader,inblock,0,15,3")))[:2] == [0, 3]


def test_only_one_carriers_flights():
    assert medians(plan_of([leaving(1, 5), leaving(2, 5, carrier="UA")], carrier="ual")) == [1, 0, 0, 0]


def test_a_share_and_a_spread_widen_the_range():
    legs = [leaving(number, 35) for number in range(1, 41)]
    shared = plan_of(legs, (f"{NEEDS},share", "truck,offblock,0,5,1,25%")).table.row(2, named=True)
    assert 5 <= shared["need_q10"] < shared["need_q50"] < shared["need_q90"] <= 15
    spread = medians(plan_of(legs, (f"{NEEDS},spread", "truck,offblock,0,5,1,10")))
    assert spread[1] > 3
    assert spread[2] < 20


def with_weather(*, reported=None, forecasts=()):
    ops = log([leaving(1, 30), leaving(2, 30), leaving(3, 150), leaving(4, 150)])
    if reported:
        report = pl.DataFrame({"airport": "ORD", "observed": at(NOW - 10), "phenomena": reported})
        ops = replace(ops, weather=schema.conform(report, schema.WEATHER))
    rows = [
        {"airport": "ORD", "issued": at(NOW + issued), "valid_from": at(NOW + start), "valid_to": at(NOW + 600)}
        | {"phenomena": phenomena, "probability": chance}
        for issued, start, phenomena, chance in forecasts
    ]
    return replace(ops, weather_forecasts=schema.conform(pl.DataFrame(rows), schema.WEATHER_FORECASTS)) if rows else ops


@pytest.mark.parametrize(
    ("weather", "chances", "cautions"),
    [
        ({"forecasts": [(-60, 0, "RA", 1), (-60, 120, "SN", 0.3)]}, (0, 0.3), []),
        ({"forecasts": [(-60, 0, "RA", 1), (5, 0, "SN", 1)]}, (0, 0), []),
        ({"forecasts": [(-60, 0, "RA", 1)], "reported": "-SN"}, (1, 0), []),
        ({"reported": "FZRA"}, (1, 1), ["no_weather_forecast"]),
        ({}, (0, 0), ["no_weather"]),
    ],
)
def test_de_icing_follows_the_weather_as_known_then_for_all_aircraft_together(weather, chances, cautions):
    needs, one_truck = (NEEDS, "De-icing truck,offblock,0,10,1"), ("resource,count", "de-icing truck,1")
    plan = plan_of(with_weather(**weather), needs, one_truck, hours=3)
    assert tuple(plan.table["p_short"].gather([2, 10])) == chances
    assert codes(plan) == cautions


def test_a_roster_that_does_not_fit_the_needs_is_told_of():
    roster = ("resource,count,date,from,until", "tug,2,2023-01-20,06:00,14:00", "buss,1,,,")
    plan = plan_of([leaving(1, 5)], (*TUG, "bus,offblock,0,5,1"), roster)
    assert codes(plan) == ["not_in_roster", "not_in_needs", "nobody_on_duty"]
    assert plan.shortfalls["resource"].to_list() == ["tug"]


@pytest.mark.parametrize(
    ("after_min", "roster", "answer"),
    [
        (5, ("resource,count", "tug,1"), "enough"),
        (5, ("resource,count", "tug,0"), "short"),
        (5, None, "no_roster"),
        (100, None, "nothing"),
    ],
)
def test_the_summary(after_min, roster, answer):
    plan = plan_of([leaving(1, after_min)], (*TUG, "de-icer,offblock,0,5,1"), roster)
    assert plan.summary.code == f"resources.answer_{answer}"


def test_what_a_fixed_fleet_lacks_is_not_counted_as_shifts():
    flights, roster = [leaving(1, 5)], ("resource,count", "tug,0")
    assert str(plan_of(flights, TUG, roster).summary).endswith("add 1 to the fixed fleets.")
    plan = plan_of(flights, (*TUG, "loader,offblock,0,5,2"), roster)
    assert str(plan.summary).endswith("add 2 shifts, and 1 to the fixed fleets.")
    tables = Tables(plan.peaks(), plan.table, plan.shortfalls, plan.shifts, plan.needs, plan.fleets)
    assert list(_headlines(tables).values()) == ["1", "2", "16", "1"]


def test_an_airport_that_the_log_lacks_is_refused():
    with pytest.raises(OffblockError) as error:
        plan_of([leg(1, "DEN-STL", NOW, NOW + 90)])
    assert error.value.code == "resources.no_such_airport"
