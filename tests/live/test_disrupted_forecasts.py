"""The service's disruptions: the route, the board's model and the commands all give the same forecasts."""

import json
from datetime import timedelta

import polars as pl
import pytest
from polars import col

import offblock
from offblock.core.errors import OffblockError
from offblock.core.export import as_text_times
from offblock.core.messages import Message
from offblock.forecast.events import Event
from offblock.forecast.moments import due_in
from offblock.forecast.selection import Selection
from offblock.forecast.table import forecast_table
from offblock.live import disruptions as keeping
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.ops.instants import instant
from offblock.outlook import disrupted_model
from offblock.store.events import time_text
from offblock.store.logbook import Change, Kind
from offblock.store.store import EventStore
from offblock.store.tables_to_events import batch_of
from offblock.web.board.snapshot import Boards
from tests.live.helpers import OUTBOUND, ROTATION, HandClock, running
from tests.store.helpers import at, event, post

NOW = instant("2024-01-11T15:00Z")
DECLARED_AT = NOW - timedelta(minutes=20)
WORDS = Message("disruptions.declared")
AIRCRAFT_OUT = {"kind": "aircraft_out", "subject": "GAAAA", "from": at("08:30"), "until": at("13:00"), "value": None}


def declare(service, row, now=None):
    return service.logbook.record(Kind.DISRUPTION, WORDS, author="Editor", now=now or service.clock.now(), content=row)


def rows(table):
    return json.loads(as_text_times(table).write_json())


def on_the_board(boards, kind=Event.OFFBLOCK):
    """The forecast table that the board's own period and model give."""
    now = boards.service.clock.now()
    cases = due_in(boards.period(now), now, kind)
    return forecast_table(cases, boards.service.model_at(now).predict(cases, explain=True))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("disrupted") / "events.db"


@pytest.fixture(scope="module")
def aircraft(simulated):
    return simulated.between(NOW + timedelta(minutes=45), NOW + timedelta(hours=3)).flights["registration"][0]


@pytest.fixture(scope="module")
def declared(simulated, rule, path, aircraft):
    with EventStore(path) as store:
        store.append(batch_of(simulated))
        with running(store, rule) as live:
            live.clock.time = NOW
            service = live.application.service
            live.before = service.forecasts(Selection(Event.OFFBLOCK, DECLARED_AT - timedelta(seconds=1))).table
            span = {"from": time_text(DECLARED_AT), "until": time_text(NOW + timedelta(hours=4))}
            declare(service, {"kind": "aircraft_out", "subject": aircraft, "value": None} | span, DECLARED_AT)
            declare(service, {"kind": "arrival_rate", "subject": "ORD", "value": 1} | span, DECLARED_AT)
            yield live


class TestASimulatedAirline:
    @pytest.mark.parametrize("kind", [Event.OFFBLOCK, Event.INBLOCK])
    def test_the_route_the_command_and_the_boards_model_agree(self, declared, rule, path, run, kind):
        answer = declared.get("/forecasts", event=kind.value)
        assert {"aircraft_out", "arrival_rate"} <= {row["reason_code"] for row in answer["forecasts"]}
        assert answer["forecasts"] == rows(on_the_board(declared.application.boards, kind))
        rule.save(path.with_name("rule.model"))
        printed = run("forecast", path.with_name("rule.model"), path, "--at", time_text(NOW), "--event", kind, "--json")
        assert printed.json()["forecasts"] == answer["forecasts"]
        assert printed.json()["disruptions"] == answer["disruptions"]
        assert "disruptions.from_the_store" in [caution["code"] for caution in printed.json()["cautions"]]

    def test_a_later_declaration_does_not_change_an_earlier_forecast(self, declared, rule, path):
        earlier = DECLARED_AT - timedelta(seconds=1)
        answer = declared.get("/forecasts", at=time_text(earlier))
        assert (answer["forecasts"], answer["disruptions"]) == (rows(declared.before), [])
        assert offblock.forecast(rule, path, at=earlier).equals(declared.before)
        assert declared.application.service.model_at(earlier) is rule.model
        assert declared.get("/outlook", at=time_text(earlier), scenarios=20)["disruptions"] == []

    def test_the_outlook_allows_for_them_beside_those_of_the_request(self, declared, rule, path):
        closure = {"kind": "closed", "subject": "ORD", "until": time_text(NOW + timedelta(hours=1))}
        answer = declared.http.post("/outlook", json={"disruptions": [closure]}, params={"scenarios": 50}).json()
        day = offblock.outlook(rule, path, at=NOW, scenarios=50, disruptions=[closure])
        assert len(answer["disruptions"]) == 3
        assert answer["totals"] == rows(day.totals())
        assert "disruptions.from_the_store" in [caution.code for caution in day.cautions]

    def test_forecasts_at_a_milestone_say_that_they_leave_them_out(self, declared, rule, path):
        with pytest.warns(offblock.OffblockWarning) as warnings:
            offblock.forecast(rule, path, at="sobt-60", start=NOW)
        assert "do not allow for them" in str(warnings[0].message)


@pytest.fixture
def service_with(rule, tmp_path):
    with EventStore(tmp_path / "events.db") as store:
        post(store, *ROTATION)
        yield lambda **options: Service(store, ModelWatcher(rule, offblock.load), HandClock(), **options)


def leaves(boards):
    """The forecast off-block time of OUTBOUND."""
    return time_text(on_the_board(boards).filter(col("number") == "2")["offblock"].item())


class TestTheFile:
    def test_it_is_read_again_when_it_changes_and_its_last_good_rows_hold(self, service_with, tmp_path):
        file = tmp_path / "limits.csv"
        pl.DataFrame([AIRCRAFT_OUT]).write_csv(file)
        boards = Boards(service := service_with(disruptions=file))
        assert leaves(boards) >= at("13:00")

        pl.DataFrame([AIRCRAFT_OUT | {"until": "2024-03-10T16:00Z"}]).write_csv(file)
        assert leaves(boards) >= at("16:00")
        assert service.disruptions_fault is None
        pl.DataFrame([AIRCRAFT_OUT | {"until": at("07:00")}]).write_csv(file)
        assert service.disruptions_fault.code == "disruptions.file_refused"
        assert leaves(boards) >= at("16:00")

    def test_a_faulty_one_stops_the_start(self, service_with):
        with pytest.raises(OffblockError) as refusal:
            service_with(disruptions=[AIRCRAFT_OUT | {"until": at("07:00")}])
        assert refusal.value.code == "disruptions.in_row"

    def test_a_row_that_makes_no_sense_any_more_gives_a_caution_and_stops_no_forecast(self, service_with):
        service = service_with(disruptions=[AIRCRAFT_OUT | {"from": "23:00Z", "until": at("09:00")}])
        service.clock.set("11:30")
        forecasts = service.forecasts(Selection(Event.OFFBLOCK, service.clock.now()))
        assert forecasts.cautions[0].parameters["problem"].code == "disruptions.ends_before_start"
        assert len(forecasts.table)


def test_a_declared_row_that_cannot_be_read_is_a_fault_and_stops_no_other(service_with):
    boards = Boards(service := service_with())
    declare(service, AIRCRAFT_OUT | {"kind": "strike"})
    assert service.disruptions_fault.code == "disruptions.unreadable"
    declare(service, AIRCRAFT_OUT)
    assert leaves(boards) >= at("13:00")


class TestALargeService:
    @pytest.fixture
    def drawings(self, monkeypatch):
        """The instant of each drawing, in a service that counts as large."""
        instants, holds_at = [], disrupted_model.holds_at
        monkeypatch.setattr(keeping, "MANY_LEGS_IN_VIEW", 1)
        monkeypatch.setattr(disrupted_model, "holds_at", lambda *given: instants.append(given[2]) or holds_at(*given))
        return instants

    @pytest.fixture
    def boards(self, service_with, drawings):
        boards = Boards(service := service_with())
        post(service.store, event("08:01", ROTATION[0]["flight"], aobt=at("08:00")))
        assert leaves(boards) < at("10:30")
        boards.decision = declare(service, AIRCRAFT_OUT)
        assert leaves(boards) == at("13:00")
        return boards

    def test_ticks_share_a_drawing_which_is_renewed_between_them(self, boards, drawings, monkeypatch):
        service = boards.service
        service.clock.time += timedelta(seconds=20)
        post(service.store, event("08:30", OUTBOUND, eobt=at("10:10")))
        assert leaves(boards) == at("13:00")
        assert len(drawings) == 1

        monkeypatch.setattr(keeping, "RENEWED_S", 0)
        service.renew_holds()
        service.clock.time += timedelta(seconds=50)
        leaves(boards)
        assert len(drawings) == 2
        service.clock.time += timedelta(seconds=20)
        leaves(boards)
        assert drawings[2:] == [service.clock.now()]

    def test_no_drawing_outlives_a_taking_back(self, boards):
        service = boards.service
        service.logbook.take_back(boards.decision.id, author="Editor", now=service.clock.now())
        assert leaves(boards) < at("10:30")

    def test_nor_a_swap_from_the_feed(self, boards):
        post(boards.service.store, event("08:30", OUTBOUND, registration="GBBBB"))
        assert leaves(boards) < at("10:30")

    def test_nor_a_retiming_by_an_editor(self, boards):
        service = boards.service
        change = Change(OUTBOUND, {"eobt": at("15:00")}, {"eobt": None}, WORDS)
        service.logbook.record(Kind.RECOVERY, WORDS, author="Editor", now=service.clock.now(), changes=[change])
        assert leaves(boards) >= at("14:45")
