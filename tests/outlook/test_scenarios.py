from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.core.errors import OffblockError
from offblock.forecast.events import Event
from offblock.ops.rewind import rewind
from offblock.ops.schema import KEY
from offblock.ops.standards import MinimumTurns
from offblock.outlook import Outlook, sampling
from offblock.outlook.recent_days import RecentDays
from offblock.outlook.scoring import outlook_errors
from offblock.outlook.shocks import LATE, shock_sizes
from tests.forecast.logs import at, leg, log, update
from tests.outlook.conftest import NOON
from tests.outlook.days import StatedModel, late_and_idle, outlook_of


def test_no_leg_leaves_before_its_aircraft_arrives(day):
    lines = day.legs.table.with_row_index("leg").filter(col("status") != "cancelled").sort("registration", "sobt")
    pairs = lines.with_columns(inbound=col("leg").shift().over("registration")).filter(status="scheduled")
    legs, inbounds = (pairs[name].to_numpy() for name in ("leg", "inbound"))
    assert len(legs) > 250
    assert (day.scenarios.offblock[legs] > day.scenarios.inblock(inbounds)).all()
    assert (day.scenarios.offblock[legs] > 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_that_holds_even_for_a_schedule_and_forecasts_that_cannot_be_flown(seed):
    random = np.random.default_rng(seed)
    legs, delays, sobt = [], {}, 620
    for number, ground_min in enumerate(random.permutation([-40, 0, 5, 30, 60, 200])):
        legs.append(leg(number, ("ORD-STL", "STL-ORD")[number % 2], sobt, sobt + 70))
        delays[number] = [0, random.integers(300)]
        sobt += 70 + int(ground_min)
    scenarios = outlook_of(legs, delays, scenarios=40).scenarios
    assert (scenarios.offblock[1:] > scenarios.inblock(slice(-1))).all()
    assert (scenarios.flown_again(np.zeros(len(legs), int)).offblock == scenarios.offblock).all()


def test_the_scenarios_have_each_flights_forecast_quantiles_at_every_horizon(airline):
    base, now = offblock.load("base"), NOON - timedelta(days=1)
    own = base.distributions(airline, at=now, hours=48)
    day = offblock.outlook(base, airline, at=now, hours=48, scenarios=100)
    rows = own.table.join(day.legs.table.with_row_index("leg"), KEY, maintain_order="left")["leg"].to_numpy()
    drawn = np.sort(day.scenarios.as_forecast().offblock[rows], axis=1) - day.legs.sobt[rows, None]
    assert len(rows) == len(own) == day.legs.waiting.sum()
    assert day.legs.sobt[rows].max() > 46 * 60
    np.testing.assert_allclose(drawn, own.quantile((np.arange(100) + 0.5) / 100), atol=0.55)
    np.testing.assert_allclose(day.lines()["p_late"].gather(rows), own.table["p_late"], atol=0.006)
    assert day.scenarios.cancelled[rows].mean() == pytest.approx(own.table["p_cancel"].mean(), rel=0.15)


@pytest.mark.parametrize("event", [Event.OFFBLOCK, Event.INBLOCK])
def test_each_flights_share_of_the_scenarios_is_its_own_forecast(day, airline, rule, event):
    own = rule.forecast(airline, at=NOON, event=event).select("number", "sobt", "p_late", "p_cancel", median=event)
    both = day.lines().join(own, ["number", "sobt"], suffix="_own")
    assert len(both) == len(own) > 80
    assert (both[f"{event}_q50"] - both["median"]).dt.total_minutes().abs().mean() < 1.5
    assert both["p_cancel"].mean() == pytest.approx(both["p_cancel_own"].mean(), abs=0.003)
    if event is Event.OFFBLOCK:
        assert (both["p_late"] - both["p_late_own"]).abs().mean() < 0.015


def test_totals_are_the_plain_sums_of_the_scenarios_and_agree_across_groupings(day, airline):
    due = airline.flights.filter(col("sobt") > NOON, col("sobt") <= NOON + timedelta(hours=24))
    total = day.totals().row(0, named=True)
    assert total["flights"] == len(due)
    for by in ("airport", "carrier", "hour"):
        assert day.totals(by)["flights"].sum() == len(due)
    late, offblock = np.zeros(200), day.scenarios.as_forecast().offblock
    for row, sobt in enumerate(day.legs.table["sobt"]):
        if NOON < sobt <= NOON + timedelta(hours=24):
            delay = offblock[row] - (sobt - NOON).total_seconds() / 60
            late += (delay > 15) & ~day.scenarios.cancelled[row]
    assert [total["late_q10"], total["late_q50"], total["late_q90"]] == sorted(late)[20::80]


def test_flights_that_are_already_cancelled_or_gone_still_count():
    legs = [leg(1, "ORD-STL", 605, 660, aobt=599), leg(2, "ORD-DCA", 700, 800, "N2"), leg(3, "ORD-DEN", 590, 700, "N3")]
    totals = outlook_of(legs, {3: [60]}, updates=[update(legs[1], 500, "cancelled", "true")]).totals()
    assert totals.select("flights", "late_q90", "cancelled_q10").row(0) == (2, 0, 1)


def test_nothing_known_later_changes_an_outlook(day, airline, rule):
    then = offblock.outlook(rule, rewind(airline, NOON), at=NOON, scenarios=200)
    assert_frame_equal(then.totals("airport"), day.totals("airport"))
    assert_frame_equal(then.lines(), day.lines())
    assert_frame_equal(then.advise().rows, day.advise().rows)


def test_a_flight_that_is_posted_later_is_not_counted():
    ops = log(late_and_idle())
    posted = ops.flights.with_columns(posted_at=pl.when(number="12").then(at(700)))
    assert Outlook.of(StatedModel(), replace(ops, flights=posted), at(600)).totals()["flights"][0] == 3


def test_a_swap_that_was_announced_moves_the_leg_to_the_new_aircraft():
    legs = late_and_idle()
    swapped = [
        update(legs[row], 550, "registration", name) for row, name in ((1, "N2"), (2, "N2"), (3, "N2"), (5, "N1"))
    ]
    assert outlook_of(legs, {}, updates=swapped).line("XA2")["number"].to_list() == ["11", "2", "3", "4"]


def planted_days(carrier_size, airport_size, days=14, flights=60):
    """Each day and carrier, and each day and airport, gets a shock of a known size. The last day is still to come."""
    random, rows = np.random.default_rng(0), []
    airports = ["ORD", "DEN", "ATL", "LGA", "DCA", "STL"]
    for day in range(days + 1):
        carriers, stations = random.normal(0, carrier_size, 6), random.normal(0, airport_size, 6)
        for flight in range(36 * flights):
            carrier, airport, sobt = flight % 6, flight // 6 % 6, 1440 * day + 10 + flight % 1400
            is_late = random.normal() + carriers[carrier] + stations[airport] > 0.8
            rows.append(
                (f"X{carrier}", str(flight), airports[airport], sobt, sobt + 30 * is_late if day < days else None)
            )
    table = pl.DataFrame(rows, ["carrier", "number", "origin", "sobt", "aobt"], orient="row", infer_schema_length=None)
    times = (pl.lit(at(0)) + pl.duration(minutes=name) for name in ("sobt", "aobt"))
    return offblock.read(table.with_columns(sobt=next(times), aobt=next(times), destination=pl.lit("MSP")))


def test_the_shocks_sizes_are_learned_from_the_log_and_widen_the_totals():
    now, model = at(14 * 1440), StatedModel(dict.fromkeys(range(2160), (0, 0, 0, 20)))
    widths = {}
    for sizes in ((0.5, 0.0), (0.0, 0.5), (0.0, 0.0)):
        ops = planted_days(*sizes)
        _, carriers, airports = shock_sizes(LATE, RecentDays.before(ops, now, MinimumTurns()))
        learned = np.array([carriers[None], airports[None]]) / LATE.unforeseen
        assert learned == pytest.approx(sizes, abs=0.13)
        day = Outlook.of(model, ops, now, scenarios=200)
        totals = day.totals("carrier")
        assert 360 * day.flights()["p_late"].mean() == pytest.approx(90, abs=8)
        widths[sizes] = (totals["late_q90"] - totals["late_q10"]).mean()
    independent = 2 * 1.28 * np.sqrt(360 * 0.25 * 0.75)
    assert widths[0.5, 0.0] > 1.8 * widths[0.0, 0.0] > 1.8 * independent


def test_cancellations_have_their_chance_and_take_an_aircrafts_legs_together():
    legs = [
        leg(
            number,
            ("ORD-STL", "STL-ORD")[number % 2],
            700 + 200 * (number % 2),
            760 + 200 * (number % 2),
            f"N{number // 2 + 1}",
        )
        for number in range(40)
    ]
    cancelled = Outlook.of(StatedModel(p_cancel=0.2), log(legs), at(600), scenarios=1000).scenarios.cancelled
    assert cancelled.mean() == pytest.approx(0.2, abs=0.015)
    assert cancelled[1::2][cancelled[::2]].mean() > 0.45


def test_flights_are_ranked_by_the_delay_that_they_pass_on():
    legs = [*late_and_idle(), leg(21, "ORD-LGA", 650, 770, "N3")]
    flights = outlook_of(legs, {2: [85], 3: [80], 21: [300]}).flights()
    assert flights["number"][0] == "2"
    assert 60 < flights["passes_on_min"][0] <= 80
    assert flights.filter(number="21")["passes_on_min"].item() == 0


def test_choosing_a_carrier_or_an_airport_counts_only_its_departures(day, airline, rule):
    for by, name in (("carrier", "XB"), ("airport", "DTW")):
        chosen = offblock.outlook(rule, airline, at=NOON, scenarios=200, **{by: name.lower()})
        whole, part = day.totals(by).filter(col(by) == name), chosen.totals(by)
        assert part.select(by, "flights").equals(whole.select(by, "flights"))
        assert part["late_q50"][0] == pytest.approx(whole["late_q50"][0], abs=3)


def test_one_airports_log_with_arrivals_that_have_no_departure_side(airline, rule):
    at_hub = col("destination") == "ORD"
    flights = airline.flights.drop("id", "inbound_id").with_columns(
        pl.when(~at_hub).then(col("sobt", "aobt", "atot", "ardt"))
    )
    day = offblock.outlook(rule, flights, at=NOON, scenarios=100, by="airport")
    assert day.table["airport"].to_list() == ["ORD"]
    assert day.flights()["inherits_min"].sum() > 0


def test_a_log_of_departures_alone_gives_totals_and_says_what_it_lacks(airline, rule):
    flights = airline.flights.select("carrier", "number", "origin", "destination", "sobt", "aobt")
    day = offblock.outlook(rule, flights, at=NOON, scenarios=100)
    assert day.table["late_q90"][0] > day.table["late_q10"][0] > 0
    assert day.table["late_arrivals_q50"][0] is None
    assert "outlook.no_rotations" in [caution.code for caution in day.cautions]
    assert day.advise().rows.is_empty()
    assert "The worst airports" in day.page().html()


def test_an_old_export_and_a_schedule_that_ends_early_are_both_pointed_out(airline, rule):
    export = rewind(airline.between(airline.span[0], NOON + timedelta(hours=8)), NOON - timedelta(hours=2))
    codes = [caution.code for caution in offblock.outlook(rule, export, at=NOON, scenarios=20).cautions]
    assert {"forecast.news_ends", "outlook.schedule_ends"} <= set(codes)


@pytest.fixture(scope="module")
def cluster():
    """Its one worker is in this process, but all work reaches it pickled, over TCP."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", dashboard_address=None, protocol="tcp://"
    ) as cluster:
        yield cluster


def test_scenarios_drawn_on_a_cluster_are_the_same(airline, rule, cluster, monkeypatch):
    monkeypatch.setattr(sampling, "PIECE_LEGS", 100)
    settings = {"at": NOON, "scenarios": 40}
    tasks_before = cluster.scheduler.n_tasks
    shared_out = offblock.outlook(rule, airline, cluster=cluster.scheduler_address, **settings)
    assert cluster.scheduler.n_tasks - tasks_before > 1
    assert_frame_equal(shared_out.lines(), offblock.outlook(rule, airline, **settings).lines(), check_exact=True)
    assert not shared_out.lines().equals(offblock.outlook(rule, airline, seed=1, **settings).lines())


def test_outlooks_scored_on_a_cluster_have_the_same_scores(airline, cluster, monkeypatch):
    settings = {"cut": NOON.replace(hour=0), "models": ["rule"], "at": "sobt-60"}
    workers = []

    def noting_the_worker(*given):
        workers.append(pytest.importorskip("distributed").get_worker().address)
        return outlook_errors(*given)

    monkeypatch.setattr("offblock.evaluation.scoring.outlook_errors", noting_the_worker)
    shared_out = offblock.backtest(airline, cluster=cluster.scheduler_address, outlook=True, **settings).outlook
    assert len(workers) == shared_out.filter(by="all", measure="late")["outlooks"].item() > 1
    assert set(workers) == set(cluster.scheduler.workers)
    monkeypatch.undo()
    assert_frame_equal(shared_out, offblock.backtest(airline, outlook=True, **settings).outlook, check_exact=True)


def test_the_whole_of_two_days_is_covered(airline, rule):
    start = NOON - timedelta(days=1)
    hours = offblock.outlook(rule, airline, at=start, hours=48, scenarios=20, by="hour").table
    due = airline.flights.filter(col("sobt").is_between(start, start + timedelta(hours=48), closed="right"))
    assert hours["flights"].sum() == len(due)


@pytest.mark.parametrize(
    "wrong",
    [
        {"hours": 49},
        {"hours": 0},
        {"hours": float("nan")},
        {"scenarios": 10**7},
        {"by": "route"},
        {"quantiles": [2]},
        {"at": "sobt-60"},
    ],
)
def test_impossible_settings_are_refused(airline, rule, wrong):
    with pytest.raises(OffblockError):
        offblock.outlook(rule, airline, **{"at": NOON} | wrong)
