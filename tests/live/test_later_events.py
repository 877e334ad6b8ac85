"""No event that becomes known later changes an earlier forecast, whatever it tells."""

import random
from datetime import timedelta

import pytest
from polars.testing import assert_frame_equal

import offblock
from offblock.forecast.events import Event
from offblock.forecast.selection import Selection
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.store.events import key_of, micros, time_text
from offblock.store.store import Batch
from offblock.store.tables_to_events import batch_of
from tests.live.helpers import HandClock
from tests.store.helpers import post


class LaterNews:
    """Random events about the flights around `now`, each known after it. Each method gives a key and its changes."""

    def __init__(self, simulated, now, seed):
        self.now, self.chance = now, random.Random(seed)
        near = simulated.between(now - timedelta(hours=2), now + timedelta(hours=4)).flights
        self.flights = near.drop_nulls("sobt").to_dicts()

    def event(self, kind):
        flight = self.chance.choice(self.flights)
        key, changes = getattr(self, kind)(flight)
        known_at = self.now + timedelta(seconds=self.chance.choice([1, 60, 7200]))
        return {"flight": key_of(key), "known_at": time_text(known_at), "set": changes}

    def near(self, when, least=-90, most=90):
        return time_text(when + timedelta(minutes=self.chance.randint(least, most)))

    def number(self):
        return str(self.chance.randint(9000, 9999))

    def new_inbound_leg(self, flight):
        key = flight | {"number": self.number(), "origin": "BOS", "sobt": self.near(flight["sobt"], -70, -60)}
        return key, {
            "destination": flight["origin"],
            "sibt": self.near(flight["sobt"], -5, 40),
            "registration": flight["registration"],
        }

    def new_arrival(self, flight):
        key = {
            "carrier": "XA",
            "number": self.number(),
            "destination": flight["origin"],
            "sibt": self.near(flight["sobt"], -20, -1),
        }
        return key, {"registration": flight["registration"], "eibt": self.near(flight["sobt"], 30, 90)}

    def pairing(self, flight):
        return flight, {"inbound_number": self.number(), "inbound_sibt": self.near(flight["sobt"], -10, 0)}

    def swap(self, flight):
        return flight, {"registration": self.chance.choice(self.flights)["registration"], "seats": 400}

    def estimate(self, flight):
        return flight, {self.chance.choice(["sobt", "sibt", "eobt", "tobt", "ctot", "eibt"]): self.near(flight["sobt"])}

    def flag(self, flight):
        return flight, {self.chance.choice(["cancelled", "diverted"]): self.chance.random() < 0.7}

    def late_report(self, flight):
        name = self.chance.choice(["aobt", "atot", "aldt", "aibt", "boarding_start", "boarding_end"])
        return flight, {name: self.chance.choice([self.near(self.now, -120, 0), None])}

    def new_destination(self, flight):
        return flight, {"destination": self.chance.choice(self.flights)["origin"]}


EVERY_KIND = ["new_inbound_leg", "new_arrival", "pairing", "swap", "estimate", "flag", "late_report", "new_destination"]


@pytest.fixture(scope="module")
def model():
    """It has the most inputs, and takes its statistics from the store too."""
    return offblock.load("base")


@pytest.fixture
def now(simulated, store):
    """An instant of the last day, with all that was known by then in the store."""
    now = simulated.span[1] - timedelta(hours=8)
    batch = batch_of(simulated)
    store.append(Batch([event for event in batch.events if event.known_at <= micros(now)], batch.entries))
    return now


def test_the_service_repeats_every_earlier_forecast(simulated, model, store, now):
    service, news = Service(store, ModelWatcher(model, offblock.load), HandClock()), LaterNews(simulated, now, 0)

    def forecasts():
        return [service.forecasts(Selection(event, now)).table for event in (Event.OFFBLOCK, Event.INBLOCK)]

    later = Selection(Event.OFFBLOCK, now + timedelta(minutes=1))
    before, before_later = forecasts(), service.forecasts(later).table
    assert min(map(len, before)) > 10
    for _ in range(2):
        post(store, *(news.event(kind) for kind in EVERY_KIND * 5))
        for table, expected in zip(forecasts(), before, strict=True):
            assert_frame_equal(table, expected, check_exact=True)
    assert not service.forecasts(later).table.equals(before_later)


@pytest.mark.filterwarnings("ignore::offblock.core.errors.OffblockWarning")
def test_so_does_a_forecast_from_the_store_s_file(simulated, model, store, now):
    def forecasts():
        ops = offblock.read(store.name)
        at_milestone = model.forecast(ops, at="sobt-60", start=now - timedelta(hours=4), end=now + timedelta(hours=1))
        return model.forecast(ops, at=now), model.forecast(ops, at=now, event="inblock"), at_milestone

    before, news = forecasts(), LaterNews(simulated, now, 2)
    post(store, *(news.event(kind) for kind in EVERY_KIND * 8))
    for table, expected in zip(forecasts(), before, strict=True):
        assert_frame_equal(table, expected)
