"""What an editor decides is no sign that a feed works, by whichever way the store is read."""

from datetime import timedelta

from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.forecast.selection import Selection
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.readers.export import write_tables
from offblock.store.events import FROM_THE_BOARD, StoredEvent, key_of, micros, parse_event, time_text
from offblock.store.store import Batch, EventStore
from offblock.store.tables_to_events import batch_of
from tests.live.helpers import HandClock
from tests.store.helpers import assert_same, everything

SILENCE = timedelta(hours=3)


def test_a_decision_leaves_the_forecasts_of_other_aircraft_as_they_were(store, simulated, rule, tmp_path):
    clock = HandClock()
    now = clock.time = simulated.span[1].replace(hour=14, minute=0) - timedelta(days=1)
    store.append(Batch([event for event in batch_of(simulated).events if event.known_at <= micros(now - SILENCE)]))
    service = Service(store, ModelWatcher(rule, offblock.load), clock)
    before = service.forecasts(Selection.read(at=now)).table
    assert before["news_until"].max() <= now - SILENCE

    flight = simulated.flights.filter(col("sobt") > now).row(0, named=True)
    decided = {"tobt": time_text(flight["sobt"] + timedelta(minutes=30)), "stand": "Z9"}
    store.append(Batch([StoredEvent.of(key_of(flight), now - timedelta(minutes=1), decided)], source=FROM_THE_BOARD))
    write_tables(offblock.read(store.name), tmp_path / "tables")

    is_other_aircraft = col("registration") != flight["registration"]
    for after in (
        service.forecasts(Selection.read(at=now)).table,
        rule.forecast(store.name, at=now),
        rule.forecast(tmp_path / "tables", at=now),
    ):
        assert_frame_equal(after.filter(is_other_aircraft), before.filter(is_other_aircraft))
        assert after.filter(number=flight["number"], sobt=flight["sobt"])["stand"].item() == "Z9"


def test_a_replayed_decision_is_still_one_and_can_be_posted_again(store, simulated, tmp_path):
    flight = simulated.flights.drop_nulls("sobt").row(0, named=True)
    key, sobt = key_of(flight), flight["sobt"]
    store.append(Batch([StoredEvent.of(key, sobt - timedelta(days=9), {"destination": flight["destination"]})]))
    store.append(Batch([StoredEvent.of(key, sobt, {"stand": "B2"})], source=FROM_THE_BOARD))
    events = batch_of(everything(store)).events
    assert events[-1] == parse_event(
        {"flight": key, "known_at": time_text(sobt), "set": {"stand": "B2", "decided": True}}
    )
    with EventStore(tmp_path / "replay.db") as replay:
        replay.append(Batch(events, source="replay"))
        assert_same(everything(replay), everything(store))
