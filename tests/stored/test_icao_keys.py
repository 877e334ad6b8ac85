"""A flight that release 0.2.0 stored under its carrier's ICAO code goes on as one flight. It is made up.

`store0002/icao.db` was written by that release, with an export, an editor's TOBT and an issued forecast.
Never remake or edit it.
"""

import json
import shutil
from pathlib import Path

import pytest

import offblock
from offblock.evaluation.issued import with_outcomes
from offblock.ops.assembly.updates import told_by_feeds
from offblock.ops.instants import instant
from offblock.store.issued import read_issued
from offblock.store.old_names import renamed
from offblock.store.store import ALWAYS, EventStore
from tests.live.feed import Feed
from tests.store.helpers import at, event

KEY = {"carrier": "BAW", "number": "2", "origin": "LHR", "sobt": at("10:00")}


@pytest.fixture
def feed(tmp_path):
    shutil.copy(Path(__file__).parent / "store0002" / "icao.db", tmp_path)
    with EventStore(tmp_path / "icao.db") as store:
        yield Feed(store, tmp_path / "in")


def test_the_editors_tobt_keeps_its_author_and_is_no_news_from_a_feed(feed):
    told = feed.store.history(instant(at("10:00")))
    assert [(json.loads(each.flight)["carrier"], each.author) for each in told] == [
        ("BA", None),
        ("BA", "duty manager"),
    ]
    assert feed.one("tobt", instant(at("09:00"))) == at("10:05")
    assert "tobt" not in told_by_feeds(feed.view.operations().updates)["field"]


def test_the_next_export_is_compared_with_the_last(feed):
    feed.drop("day_2.csv", [KEY | {"destination": "CDG", "sibt": at("11:00"), "stand": None}], "09:00")
    assert feed.told(2) == [(instant(at("09:00")), {"stand": None})]


def test_its_issued_forecast_is_scored(feed):
    feed.post(event("10:30", KEY, aobt=at("10:30")))
    scored = with_outcomes(read_issued(feed.store, ALWAYS), offblock.read(feed.store.name), instant(at("11:00")))
    assert scored["delay"].to_list() == [30]


@pytest.mark.parametrize("name", ["DLH/2024-03-10T10:00:00Z/CDG/GAAAA", '{"carrier":null,"origin":"DLH"}'])
def test_an_airport_is_not_taken_for_a_carrier(name):
    assert renamed(name) == name
