import json
import random
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import offblock
from offblock.ops.instants import instant
from offblock.store.events import from_micros, parse_event
from offblock.store.past_days import PastDays, joined
from offblock.store.store import ALWAYS, Batch, EventStore
from offblock.store.tables_to_events import batch_of
from offblock.store.view import StoreView, stretches_of
from tests.store.helpers import assert_same, at, event, everything, flight, post

PLAN = event("06:00", destination="CDG", sibt=at("11:15"), registration="GAAAA")


def updates(ops):
    return ops.updates.select("field", "value").rows()


def test_the_first_event_is_the_plan_and_a_later_aircraft_is_a_swap(store):
    post(store, event("09:00", registration="GBBBB"), event("08:00", registration="GAAAA"), PLAN)
    ops = everything(store)
    assert ops.flights.select("destination", "registration").rows() == [("CDG", "GAAAA")]
    assert updates(ops) == [("registration", "GBBBB")]


def test_an_aircraft_first_named_at_departure_was_not_known_before(store):
    post(store, event("06:00", destination="CDG"), event("10:06", registration="GAAAA"))
    ops = everything(store)
    assert ops.flights["registration"].to_list() == [None]
    assert updates(ops) == [("registration", "GAAAA")]


def test_a_retiming_keeps_the_key(store):
    post(store, event("06:00", sobt=at("11:00")))
    ops = everything(store)
    assert ops.flights["sobt"].to_list() == [instant(at("10:00"))]
    assert updates(ops) == [("sobt", at("11:00"))]


def test_a_turnaround_makes_its_inbound_leg(store):
    post(store, PLAN, event("09:21", inbound_aibt=at("09:20"), boarding_start=at("09:21")))
    ops = everything(store)
    assert ops.flights.select("destination", "aibt", "inbound_id").rows() == [
        ("LHR", instant(at("09:20")), None),
        ("CDG", None, 0),
    ]
    assert ops.tasks["task"].to_list() == ["boarding"]


def test_a_refused_time_comes_back_when_the_time_that_it_contradicted_is_corrected(store):
    view = StoreView(store, ALWAYS)
    post(store, PLAN)
    view.operations()
    post(store, event("10:20", aobt=at("10:19"), atot=at("10:12")))
    assert view.operations().emptied["column"].to_list() == ["atot"]
    post(store, event("10:25", aobt=at("10:01")))
    assert view.operations().flights.select("aobt", "atot").rows() == [(instant(at("10:01")), instant(at("10:12")))]
    assert view.operations().emptied.is_empty()


def test_a_pairing_is_corrected_and_taken_back(store):
    view = StoreView(store, ALWAYS)

    def legs(ops):
        flights = ops.flights.with_columns(inbound=pl.col("number").gather("inbound_id"))
        return flights.select("number", "inbound", pl.col("aibt").is_not_null()).rows()

    post(store, PLAN, event("07:00", inbound_number="7", inbound_sibt=at("08:00")))
    post(store, event("08:06", inbound_aibt=at("08:05")))
    first = legs(view.operations())
    post(store, event("08:30", inbound_number="8", inbound_sibt=at("09:00")))
    assert legs(view.operations()) == [("7", None, True), ("8", None, False), ("1", "8", False)]
    post(store, event("08:40", inbound_number=None))
    assert legs(view.operations()) == [("7", None, True), ("1", None, False)]
    assert view.operations().set_aside.is_empty()
    assert legs(view.operations_known_at(instant(at("08:29")))) == first == [("7", None, True), ("1", "7", False)]


def test_an_aircraft_that_stays_overnight_is_one_arrival_in_the_days_joined(store):
    arrival = {"carrier": "XA", "number": "7", "destination": "LHR", "sibt": at("23:00", "2024-03-09")}
    landed = event("00:00", arrival, aibt=at("23:10", "2024-03-09"), registration="GAAAA")
    post(store, PLAN, landed, event("06:00", inbound_number="7", inbound_sibt=arrival["sibt"], **{"own:crew": "A"}))
    days = PastDays(store).covering(instant("2024-03-09"), instant("2024-03-11"), None)
    assert len(days) == 2
    assert_same(joined(days), everything(store))


def test_a_view_holds_only_its_span(store):
    post(store, PLAN, event("06:00", flight("2", sobt="18:00")))
    assert StoreView(store, (instant(at("09:00")), instant(at("18:00")))).operations().flights["number"].to_list() == [
        "1"
    ]


@pytest.fixture(scope="module")
def simulated():
    return offblock.simulate(days=3, aircraft=10, seed=3)


def test_events_in_any_order_and_any_batches_give_the_same_record(simulated, tmp_path):
    batch, chance = batch_of(simulated), random.Random(1)
    late = chance.sample(batch.events, 40)
    with EventStore(tmp_path / "a.db") as in_order, EventStore(tmp_path / "b.db") as shuffled:
        in_order.append(batch)
        view = StoreView(shuffled, ALWAYS)
        early = list(set(batch.events) - set(late))
        shuffled.append(Batch(chance.sample(sorted(early), len(early)), batch.entries))
        for start in range(0, len(late), 2):
            view.operations()
            shuffled.append(Batch([*late[start : start + 2], chance.choice(batch.events)]))
        assert_same(view.operations(), everything(in_order))


def test_a_stored_record_gives_the_forecasts_of_the_original(simulated, place):
    with EventStore(place) as store:
        store.append(batch_of(simulated))
    model, stored = offblock.fit(simulated, model="rule"), offblock.read(place)
    assert stored.simulated
    for table in ("flights", "tasks", "weather", "aircraft"):
        assert_frame_equal(getattr(stored, table), getattr(simulated, table))
    for moment in ("aibt", "boarding_start", "sobt-60", simulated.span[1] - timedelta(hours=8)):
        expected = model.forecast(simulated, at=moment)
        assert len(expected)
        assert_frame_equal(model.forecast(stored, at=moment), expected)


def test_a_long_store_is_read_a_stretch_at_a_time(simulated, store, monkeypatch):
    store.append(batch_of(simulated))
    whole = offblock.read(store.name)
    monkeypatch.setattr("offblock.store.view.EVENTS_AT_A_TIME", store.offset().event // 3)
    assert max(len(ops.flights) for ops in stretches_of(store.name)) < len(whole.flights) / 2
    assert_same(offblock.read(store.name), whole)


def test_a_leg_and_a_pairing_are_known_from_when_they_were_posted(store):
    early = event("06:00", flight("2"), destination="AMS") | {"known_at": at("06:00", "2024-03-01")}
    post(store, PLAN, early, event("07:30", inbound_number="9", inbound_sibt=at("09:00")))
    assert everything(store).flights.select("number", "posted_at", "paired_at").rows() == [
        ("9", instant(at("07:30")), None),
        ("1", instant(at("06:00")), instant(at("07:30"))),
        ("2", None, None),
    ]


def test_a_record_s_events_are_spelled_as_posted_ones_so_that_each_repeats_the_other(simulated):
    ops = replace(simulated, flights=simulated.flights.with_columns(stand=pl.lit('3 "远"}')))
    for each in batch_of(ops).events:
        known_at = from_micros(each.known_at).isoformat()
        posted = {"flight": json.loads(each.flight), "known_at": known_at, "set": json.loads(each.changes)}
        assert parse_event(posted) == each


def test_unnumbered_turnarounds_keep_their_pairing(store):
    times = {"sobt": "10:00", "aobt": "10:09", "inbound_aibt": "09:31"}
    rows = {"carrier": "XA", "origin": "LHR", "destination": ["CDG", "AMS"]}
    ops = offblock.read(pl.DataFrame(rows | {name: at(clock) for name, clock in times.items()}))
    batch = batch_of(ops)
    store.append(batch)
    assert all("sobt" in json.loads(each.flight) for each in batch.events)
    assert_frame_equal(everything(store).flights, ops.flights)
