import re

import pytest

import offblock
from offblock.core.messages import templates
from offblock.ops.instants import instant
from offblock.ops.schema import KEY
from offblock.web.board import outlooks
from offblock.web.page import SHARED_FILES
from offblock.web.service.api import BOARD_FILES
from tests.live.board.helpers import ON_TIME, rows
from tests.live.board.same_figures import flyable
from tests.live.helpers import INBOUND, OUTBOUND, ROTATION, running, stored_events
from tests.store.helpers import at, event, flight

LATE_INBOUND = event("08:12", INBOUND, eibt=at("10:20"))
IDLE_AIRCRAFT = [
    event(
        "06:00",
        flight("6", "OSL", "04:00"),
        destination="LHR",
        sibt=at("06:00"),
        registration="GBBBB",
        aobt=at("04:00"),
        aibt=at("06:00"),
    ),
    event("00:00", flight("7", "LHR", "12:00"), destination="OSL", sibt=at("14:00"), registration="GBBBB"),
]


def minutes_between(earlier, later):
    return (instant(later) - instant(earlier)).total_seconds() / 60


def minutes_lost(leg):
    return minutes_between(leg["before"], leg["after"])


def test_a_flight_s_details_show_only_what_is_known_by_now(live):
    live.post(ON_TIME, event("08:12", INBOUND, eibt=at("09:50")), event("09:55", INBOUND, aibt=at("09:55")))
    live.post(event("08:20", OUTBOUND, fuelling_start=at("08:20")), event("09:56", OUTBOUND, fuelling_end=at("09:56")))
    live.post(event("08:25", OUTBOUND, tobt=at("10:30")), event("09:56", OUTBOUND, tobt=at("10:40")))
    row = live.row()
    details = live.get("/flight", id=row["id"])
    assert [(leg["number"], leg["aibt"]) for leg in details["rotation"]] == [(number, None) for number in "1234"]
    assert [(task["task"], task["end"]) for task in details["tasks"]] == [("fuelling", None)]
    assert [(told["field"], told["value"], told["known_at"]) for told in details["times"]] == [
        ("tobt", at("10:30"), at("08:25"))
    ]
    medians = {point["as_of"]: round(point["delay_q50"]) for point in details["history"]}
    assert (medians[at("08:10")], medians[at("08:15")], max(medians)) == (0, 30, at("08:30"))
    assert sum(details["distribution"]["chances"]) + details["distribution"]["beyond"] == pytest.approx(1, abs=0.01)


def test_the_panel_agrees_with_both_boards(live):
    live.post(ON_TIME, LATE_INBOUND)
    row = live.row()
    details = live.get("/flight", id=row["id"])
    inbound, this, *later = details["rotation"]
    assert details["flight"] == row
    assert (inbound["inblock"], this["offblock"]) == (row["in_block"], row["expected"]) == (at("10:20"), at("11:00"))
    assert this["inblock"] == details["events"]["inblock"]["time"] == rows(live, "CDG", "arrivals")["2"]["expected"]
    assert [event["time"] for event in details["events"].values()] == [at("11:15"), at("11:54"), at("12:00")]
    assert len(later) == 2
    assert flyable(details["rotation"])


@pytest.mark.parametrize(
    ("news", "late_min", "needs_swap"),
    [
        (event("08:20", OUTBOUND, eobt=at("11:10")), 50, False),
        # The model looks only one leg back, and has XA3 leave before its aircraft can be there.
        (LATE_INBOUND, 40, True),
    ],
)
def test_a_row_its_alert_its_panel_and_the_network_give_one_figure_for_the_next_leg(live, news, late_min, needs_swap):
    live.post(ON_TIME, news)
    departure, arrival = rows(live)["2"], rows(live, "CDG", "arrivals")["2"]
    (alert,) = [alert for alert in arrival["alert_details"] if alert["code"] == "next_departure_late"]
    assert departure["next_late_min"] == arrival["next_late_min"] == alert["parameters"]["minutes"] == late_min
    assert ("unless that gets another aircraft" in arrival["alerts"][0]) == needs_swap

    own_row = rows(live, "CDG")["3"]
    in_panel = live.get("/flight", id=departure["id"])["rotation"][2]
    in_network = live.get("/network", carrier="XA")["lines"][0]["legs"][2]
    assert own_row["expected"] == in_panel["offblock"] == in_network["offblock_q50"]
    assert own_row["with_own_aircraft"] == in_panel["with_own_aircraft"] == in_network["with_own_aircraft"]
    assert minutes_between(at("12:00"), own_row["with_own_aircraft" if needs_swap else "expected"]) == late_min


def test_a_trial_knows_of_every_event_even_in_a_large_service(live, monkeypatch):
    monkeypatch.setattr(outlooks, "MANY_FLIGHTS", 0)
    monkeypatch.setattr(outlooks, "REUSED_S", float("inf"))
    live.post(ON_TIME)
    assert live.get("/flight/hold", id=live.row()["id"], minutes=15)["legs"][0]["after"] == at("10:15")
    live.post(event("08:20", OUTBOUND, eobt=at("11:10")))
    held, following, _ = live.get("/flight/hold", id=live.row()["id"], minutes=15)["legs"]
    assert (held["offblock_after"], held["after"], following["after"]) == (at("11:25"), at("11:25"), at("13:05"))


def test_a_hold_keeps_a_later_leg_behind_its_aircraft_although_its_forecast_expects_another(live):
    live.post(ON_TIME, LATE_INBOUND)
    held, following, _ = live.get("/flight/hold", id=live.row()["id"], minutes=240)["legs"]
    assert (held["after"], following["before"], following["waits_for_aircraft"]) == (at("15:00"), at("12:00"), True)
    assert at("16:30") <= following["after"] <= at("16:50")


def test_the_in_block_range_is_the_forecast_s_own(store, rule):
    with running(store, rule) as live:
        live.post(*ROTATION, ON_TIME, LATE_INBOUND)
        row = rows(live, "CDG", "arrivals")["2"]
        in_block = live.get("/flight", id=row["id"])["events"]["inblock"]
    shown = [minutes_between(row["sibt"], in_block[name]) for name in ("q10", "time", "q90")]
    assert shown == [row["delay_q10"], row["delay_min"], row["delay_q90"]]
    assert shown[0] < shown[1] - 6


def test_an_arrival_shows_the_new_times_after_a_retiming(live):
    live.post(event("08:10", INBOUND, sobt=at("10:00"), sibt=at("11:00")), event("08:10", OUTBOUND, sobt=at("12:00")))
    row = rows(live, view="arrivals")["1"]
    assert (row["retimed"], row["expected"]) == (at("11:00"), at("11:00"))
    assert (row["next_sobt"], row["spare_min"]) == (at("12:00"), 20)


def test_the_legs_of_a_turnaround_export_keep_their_order_and_their_times(empty):
    def arrival(number, sibt):
        key = {"carrier": "XA", "number": number, "destination": "LHR", "sibt": at(sibt)}
        return event("00:00", key, registration="GAAAA")

    def departure(number, sobt):
        return event("00:00", flight(number, "LHR", sobt), destination="CDG", registration="GAAAA")

    empty.post(arrival("1", "09:00"), departure("2", "10:00"), arrival("3", "15:00"), departure("4", "16:00"))
    rotation = empty.get("/flight", id=rows(empty)["2"]["id"])["rotation"]
    assert [(leg["number"], leg["offblock"]) for leg in rotation[1::2]] == [("2", at("10:00")), ("4", at("16:00"))]
    assert [leg["number"] for leg in rotation] == ["1", "2", "3", "4"]


def test_a_hold_reaches_the_return_although_the_log_lacks_a_leg_before_it(empty):
    back = event("00:00", flight("5", "FRA", "14:00"), destination="LHR", sibt=at("15:00"), registration="GAAAA")
    empty.post(*ROTATION[:2], back, ON_TIME)
    held, returning = empty.get("/flight/hold", id=empty.row()["id"], minutes=240)["legs"]
    assert held["after"] == at("14:00")
    assert at("15:30") <= returning["after"] <= at("15:50")


@pytest.mark.parametrize("minutes", [1, 15, 90])
def test_a_hold_costs_each_later_leg_at_most_the_hold_and_is_not_stored(live, minutes):
    live.post(ON_TIME)
    before = stored_events(live.http), live.get("/forecasts")
    row = live.row()
    legs = live.get("/flight/hold", id=row["id"], minutes=minutes)["legs"]
    assert ([leg["number"] for leg in legs], legs[0]["before"]) == (["2", "3", "4"], row["expected"])
    lost = [minutes_lost(leg) for leg in legs]
    assert minutes == lost[0] >= lost[1] >= lost[2] >= 0
    assert (lost[1] > 45) == (minutes == 90)
    assert (stored_events(live.http), live.get("/forecasts")) == before


def test_a_swap_with_an_idle_aircraft_is_offered_and_saves_the_delay(live):
    live.post(ON_TIME, LATE_INBOUND, *IDLE_AIRCRAFT)
    late = rows(live)["2"]
    (offer,) = live.get("/flight", id=late["id"])["swaps"]
    effect = live.get("/flight/swap", id=late["id"], other=offer["id"])
    legs = {leg["number"]: leg for leg in effect["legs"]}
    assert (legs["2"]["new_registration"], legs["7"]["new_registration"]) == ("GBBBB", "GAAAA")
    assert minutes_lost(legs["2"]) < -45
    assert next(total["change"] for total in effect["totals"] if total["measure"] == "delay_min") < -45


def test_a_flight_that_has_left_has_a_panel_but_cannot_be_held(live):
    live.post(ON_TIME, event("08:15", INBOUND, atot=at("08:15")))
    flight_id = f"XA/1/AMS/{at('08:00')}"
    details = live.get("/flight", id=flight_id)
    assert (details["flight"]["group"], details["events"]["inblock"]["time"]) == ("left", at("09:00"))
    assert live.http.get("/flight/hold", params={"id": flight_id, "minutes": 5}).json()["code"] == "board.not_on_stand"


@pytest.mark.parametrize("flight_id", ["", "XA2", f"XA/9/LHR/{at('10:00')}", "XA/2/LHR/2024-13-45T10:00:00Z"])
def test_an_unknown_flight_is_not_found(live, flight_id):
    assert live.http.get("/flight", params={"id": flight_id}).status_code == 404


def test_the_network_lists_the_most_delayed_aircraft_first(live):
    live.post(*IDLE_AIRCRAFT, ON_TIME, LATE_INBOUND)
    network = live.get("/network", carrier="XA")
    assert [line["registration"] for line in network["lines"]] == ["GAAAA", "GBBBB"]
    assert network["totals"]["flights"] == sum(hour["flights"] for hour in network["by_hour"]) == 4
    assert network["totals"]["late_q50"] >= 1
    assert live.http.get("/network", params={"carrier": "ZZ"}).status_code == 404


def test_legs_are_put_in_the_order_that_joins_their_airports(live):
    out, back = flight("6", "LHR", "09:45"), flight("7", "MAN", "10:50")
    live.post(
        ON_TIME,
        event("00:00", out, destination="MAN", sibt=at("10:15"), registration="GAAAA"),
        event("00:00", back, destination="LHR", sibt=at("11:20"), registration="GAAAA"),
        event("08:20", OUTBOUND, eobt=at("12:30")),
    )
    rotation = live.get("/flight", id=rows(live)["2"]["id"])["rotation"]
    assert [leg["number"] for leg in rotation] == ["1", "6", "7", "2", "3", "4"]
    assert flyable(rotation)


def test_the_page_has_words_for_every_code_that_its_scripts_name():
    named = {
        code
        for path in [*BOARD_FILES.rglob("*.js"), *SHARED_FILES.glob("*.js"), BOARD_FILES / "index.html"]
        for code in re.findall(r'(?:say\(|data-say=|data-label=)"(\w+)"', path.read_text())
    }
    assert len(named) > 100
    assert named <= templates("board", "en").keys()


def test_a_model_that_has_learned_only_take_off_times_gives_rows_and_a_panel(store, simulated):
    model = offblock.fit(simulated.flights.select(*KEY, "destination", "sibt", "registration", "atot"), model="rule")
    assert "offblock" not in model.events
    with running(store, model) as live:
        live.post(*ROTATION, ON_TIME, LATE_INBOUND)
        row = live.row()
        details = live.get("/flight", id=row["id"])
        live.get("/board/about", airport="LHR")
        assert rows(live, view="arrivals")
    assert row["delay_min"] > 20
    taxi = instant(details["events"]["takeoff"]["time"]) - instant(row["offblock"])
    assert taxi.total_seconds() / 60 == pytest.approx(15, abs=1)
    assert flyable(details["rotation"])


def test_a_leg_that_a_new_feed_has_long_left_unreported_is_shown_as_probably_gone(live):
    live.post(event("09:40", OUTBOUND, fuelling_start=at("09:20"), fuelling_end=at("09:40")))
    live.clock.set("09:45")
    rotation = live.get("/flight", id=live.row()["id"])["rotation"]
    assert [leg["number"] for leg in rotation if leg["probably_left"]] == ["1"]
