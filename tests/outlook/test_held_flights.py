"""Forecasts of single flights under disruptions: against planted days, a slow version, and the outlook."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.core.errors import OffblockError
from offblock.core.messages import in_language
from offblock.forecast.drawn import PartlyDrawn
from offblock.forecast.events import Event
from offblock.forecast.moments import cases_at
from offblock.forecast.off_block import predict_off_block
from offblock.forecast.reasons import GROUNDED
from offblock.forecast.table import forecast_table
from offblock.ops.standards import MinimumTurns
from offblock.outlook.disrupted import planned_routing
from offblock.outlook.disrupted_model import NEAR_HOURS, DisruptedModel
from offblock.outlook.disruptions import read_disruptions
from offblock.outlook.forecasts import forecast_legs
from offblock.outlook.held_legs import SCENARIOS
from offblock.outlook.legs import legs_around
from offblock.outlook.noise import NamedNoise
from offblock.outlook.recent_days import RecentDays
from offblock.outlook.sampling import draw_scenarios
from offblock.readers.settings import Settings
from tests.forecast.logs import at, leg, log
from tests.outlook.conftest import NOON
from tests.outlook.days import StatedModel, disrupted, disruption
from tests.outlook.test_flying import flown_slowly

TURNS = MinimumTurns()
KEY = ["carrier", "number", "origin", "sobt"]
DAY = [
    leg(1, "DEN-ORD", 420, 540, "N1", aobt=420, aibt=540),
    leg(2, "ORD-STL", 660, 720, "N1"),
    leg(3, "STL-ORD", 780, 840, "N1"),
    leg(4, "ORD-DCA", 1250, 1350, "N1"),
    leg(11, "MSP-ORD", 500, 595, "N2", aobt=500, aibt=595),
    leg(12, "ORD-MSP", 680, 760, "N2"),
    leg(21, "ORD-STL", 700, 760, "N3"),
]
"""It is 10:00. Where a log has no earlier days, a turn takes 40 minutes, and a flight three less than scheduled."""


class ExplainedModel(StatedModel):
    def predict(self, cases, explain=False):
        return replace(super().predict(cases), drivers={"usual": np.zeros(len(cases))})


def predicted(*rows, delays=None, p_cancel=0):
    model = DisruptedModel(ExplainedModel(delays or {}, p_cancel), read_disruptions(rows), TURNS)
    cases = cases_at(log(DAY), at(600), hours=12)
    return cases, model.predict(cases, explain=True)


def flights(*rows, **options):
    """Each flight's row by its number, where it would otherwise leave on time."""
    table = forecast_table(*predicted(*rows, **options))
    return {int(row["number"]): row for row in table.iter_rows(named=True)}


def late_ones(table):
    return {number: row["reason"] for number, row in table.items() if row["p_late"] > 0.5}


class TestAPlantedDay:
    def test_an_aircraft_leaves_when_its_outage_ends_and_passes_the_delay_on(self):
        table = flights(disruption("aircraft_out", "N1", end=900))
        assert (table[2]["offblock"], table[2]["p_late"], table[2]["p_cancel"]) == (at(900), 1, 0)
        assert (table[2]["reason"], table[2]["reason_code"]) == ("N1 out of service (+240 min)", "aircraft_out")
        assert table[3]["delay_q50"] == pytest.approx(900 + 57 + 40 - 780, abs=3)
        assert table[3]["delay_q10"] < table[3]["delay_q50"] < table[3]["delay_q90"]
        assert table[3]["turnaround"] == pytest.approx(40, abs=3)
        assert table[3]["reason_code"] == "aircraft_out"
        assert late_ones(table).keys() == {2, 3}
        assert table[4]["reason_code"] == "on_schedule"

    def test_the_reason_has_no_more_minutes_than_the_delay(self):
        held = flights(disruption("aircraft_out", "N1", end=900), delays={2: [-7] * 5})[2]
        assert (held["offblock"], held["reason_min"]) == (at(900), 240)

    def test_the_reason_is_in_the_readers_language(self):
        with in_language("zh"):
            assert flights(disruption("aircraft_out", "N1", end=900))[2]["reason"] == "N1 停场（+240 分钟）"

    def test_a_closure_holds_the_flights_from_it_and_those_to_it(self):
        assert late_ones(flights(disruption("closed", "ORD", 690, 730))) == {21: "ORD closed (+30 min)"}
        table = flights(disruption("closed", "MSP", 600, 900))
        assert late_ones(table).keys() == {12}
        assert table[12]["delay_q50"] == pytest.approx(900 - 77 - 680, abs=2)
        assert table[12]["reason"].startswith("MSP closed")

    def test_flights_queue_for_a_rate_in_the_order_in_which_they_are_ready(self):
        table = flights(disruption("departure_rate", "ORD", 660, 900, 1))
        assert [table[number]["offblock"] for number in (2, 12, 21)] == [at(660), at(720), at(780)]
        assert late_ones(table) == {12: "departure rate at ORD (+40 min)", 21: "departure rate at ORD (+80 min)"}
        assert flights(disruption("arrival_rate", "STL", 660, 900, 0))[3]["reason"].startswith("arrival rate at STL")

    def test_a_flight_names_the_disruption_that_held_it_first(self):
        table = flights(disruption("maintenance", "N3", 650, 800, "ORD"), disruption("closed", "ORD", 790, 820))
        assert (table[21]["offblock"], table[21]["reason"]) == (at(820), "N3 in maintenance (+120 min)")

    def test_a_declared_delay_and_a_declared_cancellation(self):
        late = late_ones(flights(disruption("flight_delay", "XA2", value=120)))
        assert late[2] == "XA2 declared late (+120 min)"
        assert late[3].startswith("XA2 declared late")
        table = flights(disruption("flight_cancelled", "XA2"), p_cancel=0.1)
        assert [table[number]["p_cancel"] for number in (2, 3, 4)] == pytest.approx([1, 1, 0.1])
        assert table[2]["reason"] == table[3]["reason"] == "XA2 declared cancelled"

    def test_a_flight_that_may_miss_a_closure_leaves_before_it_or_after_it_and_never_during_it(self):
        cases, prediction = predicted(disruption("closed", "ORD", 705, 1000), delays={21: [0, 0, 8, 8, 8]})
        delay = prediction.delay[np.flatnonzero(cases.sobt == cases.sobt.min() + 40)]
        assert [round(delay.quantile(level)[0]) for level in (0.1, 0.39, 0.41, 0.9)] == [0, 0, 300, 300]
        assert delay.chance_over(15) == delay.chance_over(299) == pytest.approx(0.6)
        assert delay.chance_over(300) == 0

    @pytest.mark.parametrize(("end", "leaves"), [(600 + 30 * 60, 600 + 30 * 60), (None, 660 + 12 * 60)])
    def test_a_very_long_outage_cancels_the_aircrafts_flights(self, end, leaves):
        cases, prediction = predicted(disruption("aircraft_out", "N1", end=end))
        table = forecast_table(cases, prediction).with_columns(grounded=prediction.grounded()).sort("sobt")
        lost = table.filter("grounded")
        assert lost["number"].to_list() == ["2", "3", "4"]
        assert lost.select("p_cancel", "p_late", "reason", "reason_min").unique().rows() == [
            (1, 1, "N1 out of service", None)
        ]
        assert lost["offblock"][0] == at(leaves)
        assert (lost["offblock"].diff().drop_nulls() > timedelta(minutes=90)).all()

    def test_the_times_hold_if_the_flight_operates_as_they_do_in_the_outlook(self):
        closure, delays = disruption("closed", "ORD", 705, 2000), {21: [0, 0, 8, 8, 8]}
        row = flights(closure, delays=delays)[21]
        assert (row["p_cancel"], row["p_late"], row["offblock"]) == (pytest.approx(0.6), 0, at(700))
        in_outlook = disrupted(DAY, closure, delays=delays).line("XA21").row(0, named=True)
        assert (in_outlook["p_cancel"], in_outlook["p_late"], in_outlook["offblock_q90"]) == (0.6, 0, at(700))


@pytest.fixture(scope="module")
def trouble(airline):
    """An aircraft is out, an outstation closes, and the hub's arrivals are cut."""
    waiting = airline.between(NOON + timedelta(minutes=30), NOON + timedelta(hours=3)).flights.sort("sobt")
    hub, _, outstation, *_ = waiting["origin"].value_counts().sort("count", "origin", descending=True)["origin"]
    return [
        {"kind": "aircraft_out", "subject": waiting["registration"][0], "until": NOON + timedelta(hours=5)},
        {"kind": "closed", "subject": outstation, "until": NOON + timedelta(hours=2)},
        {"kind": "arrival_rate", "subject": hub, "until": NOON + timedelta(hours=4), "value": 7},
    ]


@pytest.fixture(scope="module")
def table(airline, rule, trouble):
    return offblock.forecast(rule, airline, at=NOON, hours=12, disruptions=trouble)


class TestASimulatedAirline:
    def test_it_equals_the_whole_network_flown_one_scenario_at_a_time(self, airline, rule, trouble):
        """The slow version draws every leg, and then takes the scenarios' own quantiles."""
        disruptions = read_disruptions(trouble[:1])
        cases = cases_at(airline, NOON, hours=NEAR_HOURS)
        legs, recent = legs_around(cases, NOON, NEAR_HOURS), RecentDays.before(airline, NOON, TURNS)
        forecasts = forecast_legs(rule.model, cases.period, legs, recent, TURNS)
        drawn = draw_scenarios(legs, forecasts, recent, SCENARIOS, NamedNoise())
        line = np.flatnonzero(legs.array("registration") == trouble[0]["subject"])
        limits = disruptions.among(legs)[line]
        routing = planned_routing(legs[line], drawn[line], limits)
        slow = np.array([flown_slowly(routing, limits, scenario)[0] for scenario in range(SCENARIOS)], float).T
        slow = np.where(slow == drawn[line].offblock, drawn[line].as_forecast().offblock, slow) - legs.sobt[line, None]

        waiting = legs.waiting[line]
        own = replace(cases, rows=legs.array("row")[line][waiting], now=cases.now[: waiting.sum()])
        delay = DisruptedModel(rule.model, disruptions, TURNS).predict(own).delay
        assert delay.median()[1] > 120
        for level in (0.1, 0.5, 0.9):
            expected = np.sort(slow[waiting], axis=1)[:, int(level * SCENARIOS)]
            assert delay.quantile(level) == pytest.approx(expected, abs=0.51)

    def test_it_agrees_with_the_outlook_but_for_the_luck_of_the_draw(self, airline, rule, trouble, table):
        outlook = offblock.outlook(rule, airline, at=NOON, hours=12, disruptions=trouble).flights()
        held = table.filter(col("reason_code").is_in([row["kind"] for row in trouble])).join(outlook, KEY)
        apart_min = (held["offblock"] - held["offblock_q50"]).dt.total_minutes().abs()
        assert held["reason_code"].n_unique() == 3
        assert len(held) > 30
        assert apart_min.median() <= 2
        assert apart_min.mean() < 4
        assert (held["p_late"] - held["p_late_right"]).abs().max() < 0.1

    def test_the_other_flights_keep_their_forecasts_exactly(self, airline, rule, trouble):
        plain = offblock.forecast(rule, airline, at=NOON)
        table = offblock.forecast(rule, airline, at=NOON, disruptions=trouble[:1])
        is_other = col("registration") != trouble[0]["subject"]
        assert_frame_equal(table.filter(is_other), plain.filter(is_other), check_exact=True)
        assert not table.equals(plain)

    @pytest.mark.parametrize("asked", [{"hours": 1}, {"hours": 30}, {"airport": "ORD"}])
    def test_a_flights_figures_do_not_depend_on_which_others_were_asked_for(self, airline, rule, trouble, table, asked):
        other = offblock.forecast(rule, airline, at=NOON, disruptions=trouble, **asked)
        shared = other.join(table, KEY, "semi", maintain_order="left")
        assert (shared["reason_code"] == "arrival_rate").any()
        assert_frame_equal(shared, table.join(other, KEY, "semi", maintain_order="left"))

    def test_the_four_events_of_a_held_flight_are_in_order(self, airline, rule, trouble, table):
        times = table.filter(reason_code="aircraft_out").select(*KEY, "offblock")
        for event in ("takeoff", "landing", "inblock"):
            later = offblock.forecast(rule, airline, at=NOON, hours=24, event=event, disruptions=trouble)
            times = times.join(later.filter(reason_code="aircraft_out").select(*KEY, event), KEY)
        assert len(times) > 1
        taxi_out, taxi_in = times["takeoff"] - times["offblock"], times["inblock"] - times["landing"]
        assert taxi_out.dt.total_minutes().is_between(8, 35).all()
        assert taxi_in.dt.total_minutes().is_between(2, 15).all()

    def test_a_model_of_take_offs_alone_still_holds_a_flight_on_stand(self, airline, rule, trouble):
        of_take_offs = replace(rule.model, errors={Event.TAKEOFF: rule.model.errors[Event.TAKEOFF]})
        cases = cases_at(airline, NOON)
        cases = cases[(cases.text("registration") == trouble[0]["subject"]).to_numpy()][:1]
        delay = predict_off_block(DisruptedModel(of_take_offs, read_disruptions(trouble), TURNS), cases).delay
        assert cases.sobt + delay.quantile(0.1) == cases.now + 5 * 60


class TestTheCommand:
    @pytest.fixture
    def files(self, rule, tmp_path):
        rule.save(tmp_path / "rule.model")
        log(DAY).flights.drop("id", "inbound_id").write_parquet(tmp_path / "day.parquet")
        (tmp_path / "out.csv").write_text("kind,subject,until\nAOG,N1,2024-03-04T15:00Z\nAOG,N9,\n")
        return tmp_path / "rule.model", tmp_path / "day.parquet", "--disruptions", tmp_path / "out.csv"

    def test_it_says_what_it_allowed_for_and_which_row_changes_nothing(self, run, files, tmp_path):
        outcome = run("forecast", *files, "--at", "2024-03-04T10:00Z", "--json", "--report", tmp_path / "page.html")
        answer = outcome.json()
        assert "disruptions.in_row" in [caution["code"] for caution in answer["cautions"]]
        (allowed_for,) = answer["disruptions"]
        assert allowed_for in outcome.err
        assert "N1 is out of service" in (tmp_path / "page.html").read_text()
        assert answer["forecasts"][0]["offblock"] == "2024-03-04T15:00:00Z"

    def test_the_page_gives_no_delay_for_an_aircraft_that_is_out_with_no_end(self, files, tmp_path):
        out = [{"kind": "aircraft_out", "subject": "N1"}]
        table = offblock.forecast(*files[:2], at=at(600), disruptions=out, report=tmp_path / "page.html")
        assert table.filter(GROUNDED)["number"].to_list() == ["2", "3"]
        page = (tmp_path / "page.html").read_text()
        assert "its chance of cancellation is 100.0%: N1 out of service" in page
        assert f">{round(table['delay_q50'][0])}<" not in page

    def test_a_milestone_is_refused(self, files):
        with pytest.raises(OffblockError) as refusal:
            offblock.forecast(files[0], files[1], at="sobt-60", disruptions=files[-1])
        assert refusal.value.code == "disruptions.not_at_a_milestone"


def test_joined_tables_keep_their_own_time_zones():
    row = {"kind": "aircraft_out", "until": "2024-03-04 15:00"}
    in_utc = read_disruptions([row | {"subject": "N1"}], Settings(timezone="UTC"))
    in_chicago = read_disruptions([row | {"subject": "N2"}], Settings(timezone="America/Chicago"))
    downtimes = (in_utc + in_chicago).among(disrupted(DAY).legs).downtimes
    assert [downtimes[name][0].end for name in ("N1", "N2")] == [300, 660]


def test_drawn_forecasts_keep_their_outcomes_when_rows_are_picked():
    _, plain = predicted(disruption("closed", "LAX"))
    outcomes = np.array([[400.0, 0, 400, 10]])
    delay = PartlyDrawn.of(plain.delay, np.array([1]), outcomes)[np.array([1, 0, 1])]
    assert delay.quantile(np.array([0.3, 0.5, 0.6])).round().tolist() == [10, 0, 400]
    assert delay.cdf(5).tolist() == pytest.approx([0.25, 1, 0.25])
    assert delay.mass.sum(axis=1) == pytest.approx(1)


def test_a_diverted_inbound_misses_its_connections():
    connection = pl.DataFrame({"inbound": ["XA31"], "outbound": ["XA4"], "minimum_connection": [30]})
    flying = leg(31, "SEA-ORD", 450, 650, "N4", aobt=450)
    diversion = {name: flying[name] for name in KEY} | {"known_at": at(590), "field": "diverted", "value": "true"}
    missed = [disrupted([*DAY, flying], updates=updates).connections(connection) for updates in ([], [diversion])]
    assert [table["p_missed"][0] for table in missed] == [0, 1]
