from datetime import date
from itertools import product

import numpy as np
import polars as pl
import pytest
from polars import col

import offblock
from offblock.core.errors import OffblockError
from offblock.punctuality.schedule.budget import CHANGE_COST, spend
from offblock.punctuality.schedule.chances import CHANGES_MIN
from offblock.punctuality.schedule.proposal import gain_range
from tests.punctuality.logs import leg, log, shuttle

OVERRUNS = {"PEK-SHA": 10, "PEK-CAN": -22, "PEK-CTU": -4, "PEK-XIY": -4}
LEG = ["carrier", "number", "origin", "destination", "sobt", "sibt"]


def network(days, overruns=OVERRUNS, *, seed=0, lengthened_from=None):
    """Eight flights a day on each route, scheduled for 120 minutes, which take the route's overrun more on average."""
    random = np.random.default_rng(seed)
    legs = []
    for day, (place, (route, overrun)), wave in product(range(days), enumerate(overruns.items()), range(8)):
        sobt = 420 + 90 * wave
        aobt = sobt + round(random.exponential(5))
        aibt = aobt + 120 + round(random.normal(overrun, 7))
        is_lengthened = place == 0 and lengthened_from is not None and day >= lengthened_from
        sibt = sobt + 120 + 32 * is_lengthened
        legs.append(leg(100 * (place + 1) + wave, route, sobt, sibt, aobt, aibt, day=day, registration=None))
    return log(*legs)


def changes(proposal):
    return dict(proposal.blocks["destination", "change_min"].rows())


def test_minutes_go_from_the_long_block_to_the_short_one_and_gain_what_was_claimed():
    proposal = offblock.punctuality(network(20)).schedule
    change = changes(proposal)
    assert change["SHA"] >= 10
    assert change["CAN"] <= -10
    assert sum(change.values()) == proposal.blocks["cost_min"].sum() == 0

    delay = (col("aibt") - col("sibt")).dt.total_minutes()
    new_delay = delay - col("destination").replace_strict(change)
    real_points = 100 * network(100, seed=1).select((new_delay < 15).mean() - (delay < 15).mean()).item()
    assert proposal.gain_points == pytest.approx(real_points, rel=0.25)
    assert proposal.carriers["gain_points"].item() == pytest.approx(proposal.gain_points)


def test_routes_that_differ_only_by_chance_are_promised_next_to_nothing():
    alike = dict.fromkeys(OVERRUNS, 0)
    claims = [offblock.punctuality(network(10, alike, seed=seed)).schedule.gain_points for seed in range(3)]
    assert max(claims) < 0.5


def test_a_hopeless_route_is_not_cut_to_pay_for_the_others():
    proposal = offblock.punctuality(network(8, OVERRUNS | {"PEK-XIY": 90})).schedule
    assert changes(proposal)["XIY"] >= 0
    assert changes(proposal)["SHA"] > 5
    assert [caution.code for caution in proposal.cautions] == ["schedule.cannot_be_flown"]


def test_a_route_that_has_been_lengthened_is_not_lengthened_again_for_its_old_delays():
    blocks = offblock.punctuality(network(21, lengthened_from=14)).schedule.blocks
    route = blocks.row(by_predicate=col("destination") == "SHA", named=True)
    assert route["scheduled_block_min"] == 152
    assert route["change_min"] < 0


def test_the_budget_and_the_kept_airports_hold():
    flights = network(8)
    richer, poorer = (offblock.punctuality(flights, block_budget=budget).schedule for budget in (2, -2))
    assert (sum(changes(richer).values()), sum(changes(poorer).values())) == (8, -8)
    assert richer.gain_points > poorer.gain_points
    kept = offblock.punctuality(flights, block_budget=-10, keep=["CAN"]).schedule
    assert changes(kept)["CAN"] == 0
    assert not kept.flights.filter(destination="CAN")["change_min"].abs().sum()
    assert [caution.code for caution in kept.cautions] == ["schedule.budget_missed"]


@pytest.mark.parametrize("seed", range(5))
def test_the_spending_is_as_good_as_an_exact_programme(seed):
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.special import expit

    random = np.random.default_rng(seed)
    count = 25
    flights, lowest = random.integers(1, 40, count), -random.integers(0, 15, count)
    gains = expit((CHANGES_MIN + random.normal(15, 8, (count, 1))) / 8)
    gains -= gains[:, CHANGES_MIN == 0]
    change = spend(gains, flights, lowest, np.full(count, 20), 0)
    assert flights @ change <= 0
    assert (change >= lowest).all()

    values = flights[:, None] * (gains - CHANGE_COST * CHANGES_MIN**2)
    one_each = LinearConstraint(np.kron(np.eye(count), np.ones(len(CHANGES_MIN))), 1, 1)
    budget = LinearConstraint(np.outer(flights, CHANGES_MIN).ravel(), ub=0)
    allowed = Bounds(0, ((lowest[:, None] <= CHANGES_MIN) & (CHANGES_MIN <= 20)).ravel())
    best = milp(-values.ravel(), constraints=[one_each, budget], bounds=allowed, integrality=1)
    assert values[np.arange(count), change - CHANGES_MIN[0]].sum() >= -0.98 * best.fun


def test_turn_time_goes_from_the_long_turn_to_the_tight_one():
    flights = shuttle(20).with_columns(col("aibt", "aobt") + pl.duration(minutes=5))
    turns = offblock.punctuality(flights.filter(~col("number").str.ends_with("3"))).schedule.turns
    assert turns["scheduled_turn_min", "origin"].sort("origin").rows() == [(100, "PEK"), (40, "SHA")]
    assert turns.filter(origin="SHA")["change_min"].item() > 5
    assert turns["cost_min"].sum() == 0


@pytest.mark.filterwarnings("ignore:These columns are not used")
@pytest.mark.parametrize("retime", [None, 15])
def test_the_timetable_has_the_moves_and_the_block_times_and_leaves_every_minimum_turn(run, tmp_path, retime):
    shuttle(21).write_parquet(tmp_path / "log.parquet")
    options = ["--block-budget", 5, "--season", "2024-06-15/2024-06-21", *(["--retime", retime] if retime else [])]
    for name in ("new.ssim", "new.csv"):
        run("punctuality", tmp_path / "log.parquet", *options, "--schedule-out", tmp_path / name)
    table, ssim = (offblock.read(tmp_path / name).flights.sort("number", "sobt") for name in ("new.csv", "new.ssim"))
    assert table[LEG].equals(ssim[LEG])
    assert ssim["inbound_id"].count() >= 3 * 3 * 7

    written = pl.read_csv(tmp_path / "new.csv").sort("number", "sobt")
    old = offblock.read(shuttle(21)).flights.sort("number", "sobt").group_by("number", maintain_order=True).tail(7)
    assert (ssim["sobt"] - old["sobt"]).dt.total_minutes().to_list() == written["move_min"].to_list()
    assert ((ssim["sibt"] - ssim["sobt"]).dt.total_minutes() - 120).to_list() == written["block_change_min"].to_list()
    assert 0 < written["block_change_min"].mean() <= 5
    assert written["move_min"].abs().max() == (retime or 0)
    turns_min = (col("sobt") - col("sibt").shift()).over(col("number").str.head(1)).dt.total_minutes()
    assert ssim.sort("sobt").select(turns_min.min()).item() >= 40


def test_a_season_keeps_local_times_when_the_clocks_change(tmp_path):
    flights = network(7, {"LHR-JFK": 0})
    proposal = offblock.punctuality(flights, season="W24", schedule_out=tmp_path / "w.ssim").schedule
    assert proposal.season == (date(2024, 10, 27), date(2025, 3, 29))
    clocks = col("sobt").dt.convert_time_zone("Europe/London").dt.time().unique().sort()
    assert offblock.read(tmp_path / "w.ssim").flights.select(clocks).equals(flights.select(clocks))


def test_the_page_the_json_and_the_table_give_one_gain(run, tmp_path):
    network(8).write_parquet(tmp_path / "log.parquet")
    files = ("--blocks-out", tmp_path / "b.csv", "--report", tmp_path / "r.html")
    answer = run("punctuality", tmp_path / "log.parquet", "--json", *files).json()["schedule"]
    blocks = pl.read_csv(tmp_path / "b.csv")
    points = 100 * blocks["gain_arrivals"].sum() / blocks["flights"].sum()
    assert answer["gain_points"] == pytest.approx(points, abs=1e-3)
    assert f"raise A14 by {points:.2f} percentage points" in (tmp_path / "r.html").read_text()
    low, high = answer["gain_range_points"]
    assert low < points < high
    assert f"{low:+.1f} to {high:+.1f} points" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("carrier", ["AS", "B6"])
def test_the_range_holds_what_a_real_carriers_retimed_timetable_gained_on_later_days(data, carrier):
    from benchmarks.block_times import with_retiming

    claim, real, _ = with_retiming(data / "bts" / "2021-12.parquet", carrier, "2021-12-21", range(21, 32))
    low, high = gain_range(claim)
    assert 0 < low < real < high < 2 * claim


@pytest.mark.parametrize(
    ("flights", "options", "code"),
    [
        (network(1), {"block_budget": 0}, "too_few_days"),
        (network(5).drop("aibt"), {"block_budget": 0}, "no_block_times"),
        (network(5), {"block_budget": 600}, "budget_out_of_range"),
        (network(5), {"season": "S25"}, "season_needs_timetable"),
        (network(5), {"season": "summer", "schedule_out": "new.ssim"}, "not_a_season"),
    ],
)
def test_advice_that_cannot_be_given_is_refused(flights, options, code):
    with pytest.raises(OffblockError) as refusal:
        offblock.punctuality(flights, **options)
    assert refusal.value.code == f"schedule.{code}"


def test_the_block_times_that_cause_delay_are_those_of_the_period_and_did_overrun():
    def day_of(day, overrun):
        aibt = 540 + overrun
        return leg(1, "PEK-SHA", 420, 540, 420, aibt, day=day), leg(2, "SHA-PEK", 580, 700, aibt + 40, 720, day=day)

    flights = log(*(each for day, overrun in enumerate((90, 20, 10, -50)) for each in day_of(day, overrun)))
    blocks = offblock.punctuality(flights, start="2024-06-01T12:00", end="2024-06-04").knock_on.blocks
    assert blocks["flight", "flights", "actual_block_min", "caused_min"].rows() == [("XA1", 2, 135, 30)]
    assert offblock.punctuality(flights, start="2024-06-02").knock_on.blocks.is_empty()


def test_a_number_that_flies_late_one_day_and_early_the_next_reads_back_as_two_flights(tmp_path):
    departures = [(day, 23 * 60 if day % 2 else 7 * 60) for day in range(7)]
    flights = log(
        *(leg(10, "PEK-SIN", at, at + 360, at, at + 360, day=day, registration=None) for day, at in departures)
    )
    proposal = offblock.punctuality(flights, schedule_out=tmp_path / "new.ssim").schedule
    assert offblock.read(tmp_path / "new.ssim").flights["sobt"].to_list() == proposal.timetable()["sobt"].to_list()


def test_only_the_advice_that_is_asked_for_or_shown_is_worked_out(tmp_path):
    found = offblock.punctuality(network(5), blocks_out=tmp_path / "blocks.csv")
    assert vars(found.schedule).keys() & {"blocks", "turns", "flights"} == {"blocks"}
    assert "why" not in vars(found)
    found.page()
    assert "flights" not in vars(found.schedule)


def test_the_timetable_claims_what_a_budget_buys():
    alike = dict.fromkeys(OVERRUNS, 5)
    proposal = offblock.punctuality(network(20, alike), block_budget=5).schedule
    delay = (col("aibt") - col("sibt")).dt.total_minutes()
    real_points = 100 * network(60, alike, seed=1).select((delay < 20).mean() - (delay < 15).mean()).item()
    assert proposal.timetable_gain_points == pytest.approx(real_points, rel=0.2)


def test_a_log_too_poor_for_advice_still_gives_the_other_files(run, tmp_path):
    network(8).drop("aibt").write_csv(tmp_path / "june.csv")
    files = ["--change-out", tmp_path / "change.csv", "--blocks-out", tmp_path / "blocks.csv"]
    printed = run("punctuality", tmp_path / "june.csv", *files, status=1)
    assert {path.name for path in tmp_path.iterdir()} == {"june.csv", "change.csv"}
    assert "change.csv" in printed.out
    assert "blocks.csv" not in printed.out
    assert "aibt" in printed.err.splitlines()[-1]
