import html
import re

from offblock.core.messages import Message
from offblock.ops.instants import instant
from offblock.store.logbook import Change, Kind
from offblock.web.board.settings import BoardSettings
from tests.live.board.helpers import LANDED, ON_TIME, TOKEN
from tests.live.helpers import INBOUND, LAST, ONWARD, OUTBOUND, ROTATION, running
from tests.store.helpers import at, event, flight

FLIGHT = f"XA/2/LHR/{at('10:00')}"
OUT = {"kind": "aircraft_out", "subject": "g-aaaa", "hours": 4}
CLOSED = {"kind": "closed", "subject": "EGLL"}


def send(live, path, **body):
    return live.http.post(path, json={"author": "Ops"} | body)


def decide(live, path, **body):
    return send(live, path, **body).raise_for_status().json()


def declare(live, **body):
    return decide(live, "/decisions/disruptions", **body)


def in_force(live, *fields, **query):
    return [tuple(map(each.get, fields)) for each in live.get("/decisions/disruptions", **query)["disruptions"]]


def note(live, **query):
    """The note's text, by the names of its sections."""
    page = live.http.get("/decisions/note", params=query).raise_for_status().text
    sections = dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL)) | {"all": page}
    return {name: html.unescape(" ".join(re.sub("<.*?>", " ", part).split())) for name, part in sections.items()}


def test_a_disruption_moves_the_forecast_until_it_is_ended_extended_or_taken_back(live):
    live.post(LANDED)
    live.clock.set("09:10")
    declared = declare(live, **OUT)
    assert (declared["carrier"], declare(live, **OUT)["id"]) == ("XA", declared["id"])
    assert in_force(live, "subject", "from", "until", "author") == [("GAAAA", at("09:10"), at("13:10"), "Ops")]
    assert live.row()["offblock"] >= at("13:10")

    path = f"/decisions/{declared['id']}"
    for _ in range(2):
        decide(live, f"{path}/extension", author="Engineer", hours=2, **{"from": at("13:10")})
    assert in_force(live, "until", "author", "changed_by") == [(at("15:10"), "Ops", "Engineer")]
    for author, clock in (("Ops", "14:00"), ("Engineer", "15:10")):
        decide(live, f"{path}/extension", author=author, until=at(clock))
        assert in_force(live, "until") == [(at(clock),)]
    ending = decide(live, f"{path}/end")
    assert (in_force(live), decide(live, f"{path}/end")["id"]) == ([], ending["id"])
    assert live.row()["offblock"] < at("10:10")

    decide(live, f"/decisions/{ending['id']}/take-back")
    assert in_force(live, "until") == [(at("15:10"),)]
    decide(live, f"{path}/take-back")
    assert in_force(live) == []
    assert send(live, f"{path}/extension", hours=1).status_code == 409
    assert [each["taken_back_by"] for each in live.get("/decisions")["decisions"]] == ["Ops", None, None, None, "Ops"]


def test_times_are_read_on_the_board_s_clock_and_stored_in_utc(live):
    # Chicago's clocks went forward at 08:00 UTC on this day.
    declare(live, **CLOSED, zone="America/Chicago", until="2024-03-10T06:00", **{"from": "2024-03-10T01:00"})
    assert in_force(live, "subject", "from", "until") == [("LHR", at("07:00"), at("11:00"))]
    assert in_force(live, "words", zone="Asia/Shanghai") == [("LHR is closed until 19:00 CST.",)]
    live.clock.set("11:00")
    assert in_force(live) == []


def test_a_flight_s_delay_holds_it_back_for_just_that_long(live):
    live.post(ON_TIME)
    declare(live, kind="flight_delay", subject=FLIGHT, value=90)
    assert in_force(live, "until") == [(at("11:30"),)]
    assert at("11:30") <= live.row()["offblock"] <= at("11:45")


def test_a_mistaken_disruption_is_refused_with_its_cause(live, store):
    declare(live, **CLOSED, hours=1)
    stored = store.offset()
    mistakes = {
        "decisions.no_such_aircraft": OUT | {"subject": "GAAAB"},
        "decisions.no_such_airport": OUT | {"kind": "maintenance", "value": "JFK"},
        "board.no_such_flight": {"kind": "flight_cancelled", "subject": "XA/7"},
        "disruptions.not_a_rate": CLOSED | {"kind": "arrival_rate", "value": "few"},
        "decisions.delay_has_passed": {"kind": "flight_delay", "subject": f"XA/1/AMS/{at('08:00')}", "value": 10},
        "decisions.already_declared": CLOSED | {"hours": 2},
        "decisions.end_too_early": CLOSED | {"until": at("08:00")},
        "decisions.end_too_far": CLOSED | {"until": at("08:00", "2025-03-10")},
        "decisions.start_too_far": CLOSED | {"from": at("08:00", "2024-10-03")},
        "decisions.no_such_year": CLOSED | {"until": "9999-12-31T23:59-12:00"},
        "decisions.needs_zone": CLOSED | {"until": "2024-03-10T12:00", "zone": "Mars"},
        "decisions.end_twice": OUT | {"until": at("12:00")},
        "board.needs_author": OUT | {"author": ""},
        "service.faulty_body": OUT | {"kind": "volcano"},
    }
    answers = [send(live, "/decisions/disruptions", **body).json() for body in mistakes.values()]
    assert [answer["code"] for answer in answers] == list(mistakes)
    assert answers[0]["detail"].endswith("These are near: GAAAA.")
    assert store.offset() == stored


def test_a_tobt_can_be_set_back_and_taken_back_while_the_clock_stands_still(live):
    live.post(ON_TIME)
    for clock in ("10:30", "10:45", "10:30", "10:30"):
        assert decide(live, "/flight/tobt", id=FLIGHT, tobt=at(clock)) == {"tobt": at(clock), "author": "Ops"}
        assert live.row()["tobt"] == at(clock)
    third, second, first = (f"/decisions/{each['id']}" for each in live.get("/decisions")["decisions"])
    assert not live.get(f"{first}/restoration")["is_possible"]
    assert send(live, f"{first}/take-back").status_code == 409
    for path, restored in ((third, at("10:45")), (second, at("10:30")), (first, None)):
        decide(live, f"{path}/take-back")
        assert live.row()["tobt"] == restored


def test_only_a_client_that_wants_it_is_asked_about_an_unlikely_tobt(live):
    live.post(ON_TIME)
    asked = send(live, "/flight/tobt", id=FLIGHT, tobt=at("21:30"), ask_if_unlikely=True)
    assert (asked.status_code, asked.json()["code"], live.row()["tobt"]) == (409, "decisions.tobt_long_after", None)
    decide(live, "/flight/tobt", id=FLIGHT, tobt=at("21:30"))
    assert live.row()["tobt"] == at("21:30")


def test_a_stand_is_not_taken_from_an_aircraft_that_has_come_in(live):
    words = Message("decisions.as_stored", words="Stand 2")
    move = Change(OUTBOUND, {"stand": "2"}, {"stand": None}, words)
    decision = live.application.service.logbook.record(
        Kind.STAND, words, author="Ops", now=live.clock.now(), changes=[move]
    )
    assert live.get(f"/decisions/{decision.id}/restoration")["is_possible"]
    live.post(LANDED)
    live.clock.set("09:05")
    assert live.get(f"/decisions/{decision.id}/restoration")["not_restored"] == [
        "Stand 2 — The aircraft has come in since."
    ]
    assert (send(live, f"/decisions/{decision.id}/take-back").status_code, live.row()["stand"]) == (409, "2")


def test_a_cancellation_stays_once_the_aircraft_has_flown_on(live):
    words = Message("decisions.as_stored", words="Cancelled")
    changes = [Change(leg, {"cancelled": True}, {"cancelled": None}, words) for leg in (OUTBOUND, ONWARD)]
    logbook = live.application.service.logbook
    path = "/decisions/" + logbook.record(Kind.RECOVERY, words, author="Ops", now=live.clock.now(), changes=changes).id
    live.post(LANDED, event("14:00", LAST, aobt=at("14:00")))
    live.clock.set("13:59")
    assert live.get(f"{path}/restoration")["flights_restored"] == 2
    live.clock.set("14:00")
    assert "has already left on a later flight" in send(live, f"{path}/take-back").json()["detail"]


def test_a_reader_sees_all_and_can_change_nothing(store, sharp):
    with running(store, sharp, TOKEN, board=BoardSettings(editors={"Duty manager": TOKEN[::-1]})) as live:
        own, editors = ({"authorization": f"Bearer {token}"} for token in (TOKEN, TOKEN[::-1]))
        live.http.post("/events", json=ROTATION, headers=own)
        path = (
            "/decisions/"
            + live.http.post("/decisions/disruptions", json=OUT | {"author": "Another"}, headers=editors).json()["id"]
        )
        live.http.post("/session", headers=own)
        stored = store.offset()
        changing = ["/decisions/disruptions", f"{path}/end", f"{path}/extension", f"{path}/take-back"]
        assert [send(live, each).status_code for each in changing] == [403] * 4
        assert in_force(live, "author") == [("Duty manager",)]
        assert live.get(f"{path}/restoration")["is_possible"]
        assert "Duty manager" in note(live, airport="LHR")["decided"]
        assert store.offset() == stored


def test_the_shift_note_has_the_airport_s_own_hours_on_its_own_clock(live, monkeypatch):
    other = flight("7", "OSL", "10:00") | {"carrier": "XB"}
    live.post(ON_TIME, event("00:00", other, destination="BGO", sibt=at("11:00"), registration="LNAAA"))
    live.clock.set("00:10")
    declare(live, kind="arrival_rate", subject="CDG", value=6, author="Night shift")
    live.post(event("08:10", INBOUND, eibt=at("11:50")))
    live.clock.set("08:30")
    declare(live, **OUT | {"subject": "LNAAA"})
    decide(live, "/flight/tobt", id=f"XA/3/CDG/{at('12:00')}", tobt=at("12:20"), author="<i>Apron</i>")
    still_open = Message("decisions.changed_by_decision", author="Desk", at=instant(at("08:00")))
    monkeypatch.setattr(live.application.apron, "open_items", lambda _: [still_open])

    paris = note(live, airport="CDG")
    assert "01:10 Night shift Arrivals at CDG are limited to 6 an hour until further notice." in paris["in_force"]
    assert paris["decided"].endswith("09:30 <i>Apron</i> The TOBT of XA3 from CDG is 13:20 CET.")
    assert "Desk changed it again at 09:00 CET." in paris["open"]
    assert "other airports or carriers: 1." in paris["all"]
    assert not re.search("LNAAA|simulated|replay", paris["in_force"] + paris["decided"] + paris["all"][:200])
    assert "Night shift" in note(live, carrier="XA", hours=9)["decided"]
    assert "LNAAA" in note(live, carrier="XB")["decided"]
    assert "Arrivals at CDG" in note(live, airport="LHR")["in_force"]
    assert "Arrivals at CDG" not in note(live, airport="OSL")["in_force"]

    assert "10:00 XA2 Leaving LHR" in note(live, airport="LHR")["alerts"]
    for alert in live.row()["alert_details"]:
        decide(live, "/flight/acknowledgement", id=FLIGHT, code=alert["code"])
    assert "XA2 Leaving" not in note(live, airport="LHR")["alerts"]
    assert live.http.get("/decisions/note?airport=LHX").json()["code"] == "decisions.no_such_airport"
