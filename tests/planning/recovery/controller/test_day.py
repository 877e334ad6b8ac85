"""From the record and the controller's tables to the problem. Nothing here searches."""

from dataclasses import replace

import polars as pl
import pytest

from offblock.core.errors import OffblockError
from offblock.ops.aircraft_types import aircraft_type
from offblock.ops.standards import MinimumTurns
from offblock.planning.recovery.checker import check
from offblock.planning.recovery.day.deciding import decided_problem
from offblock.planning.recovery.day.duties import crews_of
from offblock.planning.recovery.day.given_plan import given_plan
from offblock.planning.recovery.day.passenger_rights import entitlements
from offblock.planning.recovery.plan import Departure, Plan
from offblock.planning.recovery.problem import Movement
from offblock.planning.recovery.results.alternatives import without_tiny_margins
from offblock.planning.recovery.tables.costs import Costs, read_costs
from offblock.planning.recovery.tables.crews import read_crews
from offblock.planning.recovery.tables.decisions import read_decisions
from offblock.planning.recovery.tables.plans import read_plan
from offblock.readers.settings import Settings
from tests.forecast.logs import at, leg, update
from tests.outlook.days import StatedModel
from tests.planning.recovery.controller.days import N1_OUT, NOW, codes, day_with, disruption, flown, hub_day


def by_name(records):
    return {record.name: record for record in records}


def test_an_aircraft_is_where_its_last_known_flight_takes_it():
    legs = [*hub_day(), flown(40, "ORD-MSP", -600, -520, "N4", aircraft_type="A319")]
    legs[1] |= {"aobt": at(845), "aibt": at(1000)}
    fleet = by_name(day_with(legs).problem.aircraft)
    places = {name: (each.airport, each.in_block + NOW) for name, each in fleet.items()}
    assert places == {"N1": ("ORD", 720), "N2": ("ORD", 830), "N3": ("ORD", 720), "N4": ("MSP", -520)}
    assert fleet["N4"].family == fleet["N1"].family


@pytest.mark.parametrize(
    ("facts", "is_alike"),
    [
        ({"aircraft_type": "A321-231"}, True),
        ({"aircraft_type": "B738"}, False),
        ({"carrier": "XB"}, False),
        ({"aircraft_type": None}, False),
    ],
)
def test_aircraft_stand_in_only_within_a_carrier_and_a_family(facts, is_alike):
    legs = [each | facts if each["registration"] == "N3" else each for each in hub_day()]
    fleet = by_name(day_with(legs).problem.aircraft)
    assert (fleet["N3"].family == fleet["N1"].family) == is_alike


def test_aircraft_of_unknown_type_are_one_fleet_where_the_log_cannot_tell_them_apart():
    legs = hub_day(aircraft_type=None)
    days = day_with(legs, interchangeable=True), day_with(legs)
    assert [len({each.family for each in day.problem.aircraft}) for day in days] == [1, 1]
    assert ["recovery.caution_assumed_alike" in codes(day) for day in days] == [False, True]


@pytest.mark.parametrize(
    ("written", "model"),
    [("B737", "737-700"), ("737-8H4", "737-800"), ("737-8", "737 MAX 8"), ("A320-251N", "A320neo"), ("B738F", "B738F"),
     ("ERJ 170-200 LR", "E175"), ("空客A321", "A321"), ("737-9", "737 MAX 9"), ("B739", "737-900")],
)  # fmt: skip
def test_types_are_known_by_any_of_their_names(written, model):
    assert aircraft_type(written).model == model


def test_flights_on_their_way_and_other_carriers_take_places_in_a_rate():
    other = [leg(7, "STL-ORD", 790, 850, "N9", carrier="XB")]
    rate = disruption("arrival_rate", "ORD", 780, 960, 2)
    problem = day_with([*hub_day(), *other], rate, carrier="XA").problem
    assert [(each.hour_start, each.most) for each in problem.rates] == [(0, 1), (60, 1), (120, 2)]
    assert {each.movement for each in problem.rates} == {Movement.ARRIVAL}
    assert "XB7" not in by_name(problem.flights)


def test_the_minimum_turn_gives_way_to_the_schedule_unless_it_is_given():
    legs = [leg(1, "ORD-STL", 840, 900, "N1"), leg(2, "STL-ORD", 930, 990, "N1")]
    assert day_with(legs).legs[1].turn_min == 30
    assert day_with(legs, minimum_turns=MinimumTurns.parse("40")).legs[1].turn_min == 40


def test_a_late_estimate_with_no_cause_holds_the_aircraft_as_it_does_in_advice():
    legs = hub_day()
    late = [update(legs[1], 700, "eobt", 1200)]
    unexplained = day_with(legs, updates=late)
    assert unexplained.outlook.trials.waits.registrations == ["N1"]
    assert by_name(unexplained.problem.aircraft)["N1"].downtimes[0].end == 420
    assert unexplained.problem.flights[0].earliest == 60
    assert "recovery.caution_aircraft_held" in codes(unexplained)
    assert day_with(legs, N1_OUT, updates=late).problem.flights[0].earliest == 60

    of_the_flight = day_with(legs, disruption("flight_delay", "XA1", value=300), updates=late)
    assert not by_name(of_the_flight.problem.aircraft)["N1"].downtimes
    assert of_the_flight.problem.flights[0].earliest == 420


def test_a_local_time_in_a_row_with_no_airport_is_that_of_its_flight():
    day, local = day_with(hub_day()), Settings(timezone="local")
    crews = read_crews([{"duty": "C", "flights": "XA21", "from": "2024-03-04 08:00", "end": "2024-03-04 13:00"}], local)
    (duty,) = crews_of(crews, day.names, day.places, day.problem.aircraft, day.outlook.legs.zero, 0).duties
    assert (duty.ready + NOW, duty.latest_end + NOW) == (14 * 60, 18 * 60), "Chicago's clock, and then Washington's"

    lock = {"decision": "lock", "action": "delay", "flight": "XA2", "time": "2024-03-04 11:00"}
    assert by_name(decided_problem(day, read_decisions([lock], local), None).flights)["XA2"].earliest + NOW == 18 * 60
    row = {"flight": "XA2", "action": "delay", "sobt": "2024-03-04 10:20", "new_sobt": "2024-03-04 11:00"}
    plan, _ = given_plan(day, read_plan([row], local), 1)
    assert dict(zip(by_name(day.problem.flights), plan.departures, strict=True))["XA2"].offblock + NOW == 18 * 60


def test_only_a_forecast_that_is_nearly_sure_holds_a_flight():
    sure, unsure = (day_with(hub_day(), model=StatedModel({31: delays})) for delays in ([50, 60], [0, 60]))
    assert by_name(sure.problem.flights)["XA31"].earliest - 600 in range(48, 53)
    assert by_name(unsure.problem.flights)["XA31"].earliest == 600


def test_a_schedule_with_no_actual_times_is_taken_to_have_been_flown():
    legs = [
        leg(number, route, 120 * number, 120 * number + 60, "N1")
        for number, route in enumerate(["ORD-STL", "STL-ORD"] * 5)
    ]
    day = day_with(legs)
    assert [flight.name for flight in day.problem.flights] == ["XA7", "XA8", "XA9"]
    assert day.problem.aircraft[0].airport == "STL"
    assert "recovery.caution_presumed" in codes(day)


def test_with_no_reports_at_all_a_flight_that_was_just_due_has_left():
    just_due = leg(1, "ORD-STL", 775, 835, "N1")
    assert not day_with([just_due]).legs
    assert day_with([just_due], disruption("aircraft_out", "N1", 760, 900)).legs
    assert day_with([flown(9, "STL-ORD", 660, 720, "N1"), just_due]).legs


def test_the_visits_of_one_airports_log_stand_alone():
    day = day_with([leg(1, "ORD-STL", 840, 900, "N1"), leg(3, "ORD-DEN", 1100, 1250, "N1")])
    assert [(each.airport, each.may_ferry) for each in day.problem.aircraft] == [("ORD", False)] * 2
    assert codes(day) == ["recovery.caution_one_airport"]


def test_bookings_are_followed_from_where_their_passengers_are():
    bookings = pl.DataFrame(
        {
            "订单号": ["ON", "LEGS", "LEGS", "TYPO", "GAP", "OVER"],
            "航班": ["xa 20, XA021", "XA2", "XA23", "XA99", "XA1 XA22", "XA10"],
            "人数": [4, 2, 2, 1, 1, 1],
        }
    )
    legs = [each | {"passengers": 100 if each["number"] == "21" else None} for each in hub_day()]
    day = day_with(legs, bookings=bookings)
    made = {
        each.name: (each.passengers, each.origin, each.destination, each.ready + NOW) for each in day.problem.bookings
    }
    assert made["ON"] == (4, "ORD", "DCA", 860)
    assert made["LEGS"] == (2, "DEN", "MSP", 1040)
    assert (made["XA21"][0], made["XA1"][0], "XA2" in made) == (96, 120, False)
    assert (codes(day), day.cautions[0].parameters["count"]) == (["recovery.bookings_unused"], 2)


def test_a_duty_starts_where_its_crew_now_is():
    crews = [
        {"duty": "A", "flights": "XA20 XA1 XA2", "latest_end": at(1260), "minimum_connection": 45},
        {"duty": "R", "airport": "KORD", "ready": at(900), "aircraft_type": "A319"},
    ]
    problem = day_with(hub_day(), crews=crews).problem
    (duty,), (reserve,) = problem.duties, problem.reserves
    assert [problem.flights[place].name for place in duty.flights] == ["XA1", "XA2"]
    assert (duty.airport, duty.ready + NOW, duty.latest_end + NOW) == ("ORD", 875, 1260)
    assert (reserve.airport, reserve.ready + NOW, reserve.family) == ("ORD", 900, problem.aircraft[0].family)
    with pytest.raises(OffblockError) as refused:
        day_with(hub_day(), crews=[*crews, {"duty": "B", "flights": "XA2"}])
    assert refused.value.parameters["problem"].code == "recovery.flight_in_two_duties"


@pytest.mark.parametrize(
    ("route", "is_eu_carrier", "late_min", "owed"),
    [
        ("CDG-FRA", False, 179, {"care": 15}),
        ("CDG-FRA", False, 180, {"care": 15, "eu261": 250}),
        ("HEL-LPA", False, 180, {"care": 15, "eu261": 400}),
        ("OSL-IST", False, 179, {}),
        ("CDG-JFK", False, 239, {"eu261": 300}),
        ("CDG-JFK", False, 241, {"care": 15, "eu261": 600}),
        ("JFK-CDG", True, 480, {"care": 115, "eu261": 600}),
        ("JFK-CDG", False, 359, {"care": 15}),
        ("JFK-CDG", False, 360, {"care": 15, "refunds": 50}),
        ("ORD-SJU", False, 180, {"care": 15, "refunds": 50}),
        ("PEK-SHA", False, 400, {"care": 15}),
    ],
)
def test_what_a_late_passenger_is_owed(route, is_eu_carrier, late_min, owed):
    rights = entitlements(*route.split("-"), Costs(), fare=200, is_eu_carrier=is_eu_carrier, is_extraordinary=False)
    due = [charge for charge in rights.when_late if late_min > charge.after_min]
    assert {part: sum(each.amount for each in due if each.part == part) for _, part, _ in due} == owed


@pytest.mark.parametrize(
    ("given", "is_owed"),
    [
        (disruption("aircraft_out", "N1", 800, 1100), True),
        (disruption("closed", "FRA", 800, 1100), False),
        ({"kind": "closed", "subject": "FRA", "from": "15:00", "until": "19:00"}, True),
    ],
)
def test_a_closure_is_an_extraordinary_circumstance_but_a_fault_or_a_curfew_is_not(given, is_owed):
    (booking,) = day_with([leg(1, "CDG-FRA", 840, 920, "N1")], given).problem.bookings
    assert any(charge.part == "eu261" for charge in booking.delay_charges) == is_owed


def test_costs_are_read_from_toml_or_a_table_and_a_typing_error_is_refused(tmp_path):
    (tmp_path / "costs.toml").write_text('currency = "USD"\nswap = 1250.5\n')
    (tmp_path / "costs.csv").write_text("项目;金额\n币种;USD\nSwap;1.250,5\n", "utf-8")
    assert (
        read_costs(tmp_path / "costs.toml") == read_costs(tmp_path / "costs.csv") == Costs(currency="USD", swap=1250.5)
    )
    for costs, code in (({"swop": 1}, "recovery.unknown_cost"), ({"load_factor": 80}, "recovery.wrong_cost")):
        with pytest.raises(OffblockError) as refused:
            read_costs(costs)
        assert refused.value.code == code


@pytest.mark.parametrize(("kind", "base", "rules"), [("aircraft_out", None, []), ("maintenance", "DEN", ["downtime"])])
def test_a_flight_may_be_in_the_air_when_an_outage_begins_but_not_a_maintenance(kind, base, rules):
    problem = day_with(hub_day(), disruption(kind, "N1", 900, 1020, base)).problem
    as_scheduled = Plan([Departure(flight.aircraft, flight.due) for flight in problem.flights])
    assert [breach.rule for breach in check(replace(problem, bookings=()), as_scheduled).broken] == rules


@pytest.mark.parametrize(
    ("late_min", "facts", "turns", "turn_min"),
    [
        (3, {}, MinimumTurns(), 37),
        (6, {}, MinimumTurns(), 40),
        (3, {}, MinimumTurns.parse("40"), 40),
        (3, {"minimum_turn": 40}, MinimumTurns(), 40),
    ],
)
def test_only_an_assumed_turn_makes_up_a_few_minutes(late_min, facts, turns, turn_min):
    legs = [
        leg(1, "STL-ORD", 700, 760, "N1", aobt=700, aibt=760 + late_min),
        leg(2, "ORD-STL", 800, 860, "N1", **facts),
        leg(3, "STL-ORD", 900, 960, "N1"),
    ]
    assert [each.turn_min for each in day_with(legs, minimum_turns=turns).legs] == [turn_min, 40]


@pytest.mark.parametrize(("rate", "is_told"), [(1, True), (2, False)])
def test_flights_on_their_way_beyond_an_arrival_rate_are_told(rate, is_told):
    legs = [*hub_day(), leg(40, "DEN-ORD", 700, 820, "N4", aobt=700)]
    day = day_with(legs, disruption("arrival_rate", "ORD", NOW, NOW + 120, rate))
    assert ("recovery.caution_arrives_over_rate" in codes(day)) == is_told


def test_a_tiny_delay_stays_only_where_a_rule_needs_it():
    legs = [
        flown(1, "STL-ORD", 700, 763, "N1"),
        leg(2, "ORD-STL", 800, 860, "N1"),
        leg(3, "STL-ORD", 910, 970, "N1"),
        leg(4, "ORD-STL", 1020, 1080, "N1"),
    ]
    problem = day_with(legs, minimum_turns=MinimumTurns.parse("40")).problem
    held = Plan([Departure("N1", offblock - NOW) for offblock in (803, 913, 1030)])
    assert [each.offblock + NOW for each in without_tiny_margins(problem, held).departures] == [803, 910, 1030]
