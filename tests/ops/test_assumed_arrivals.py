from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.causes.flights import flight_table
from offblock.readers.export import write_tables
from offblock.store.store import ALWAYS, EventStore
from offblock.store.tables_to_events import batch_of
from offblock.store.view import StoreView
from tests.live.feed import Feed

SOBT = [datetime(2024, 5, day, 10, tzinfo=UTC) for day in range(1, 11)]
TURNS = pl.DataFrame({"carrier": "XA", "number": 1, "origin": "OSL", "destination": "BGO", "sobt": SOBT}).with_columns(
    aobt="sobt", inbound_number=2, inbound_aibt=col("sobt") - timedelta(hours=3)
)


def due_in(minutes):
    return col("sobt") - timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("arrival", "on_time"),
    [
        ({}, None),
        ({"inbound_sibt": due_in(200)}, 0),
        ({"inbound_sibt": due_in(40), "inbound_aibt": due_in(35)}, 1),
    ],
)
def test_only_an_arrival_with_a_schedule_is_on_time_or_late(arrival, on_time):
    ops = offblock.read(TURNS.with_columns(**arrival))
    overall = offblock.punctuality.punctuality(ops).to_dict()["overall"]
    assert (overall["a14"], overall["d15"]) == (on_time, 1)
    assert (overall["turn_adherence"] is None) == (on_time is None)
    assert len(flight_table(ops, "arrival")) == (0 if on_time is None else len(TURNS))


# Every other turn has no SIBT. The others are due to take exactly the minimum turn, and come in 20 minutes late.
MIXED = TURNS.with_columns(
    inbound_sibt=pl.when(col("sobt").dt.day() % 2 == 0).then(due_in(40)),
    inbound_aibt=pl.when(col("sobt").dt.day() % 2 == 0).then(due_in(20)).otherwise(due_in(180)),
    fuelling_end=due_in(10),
)
NAMES = [{}, {"inbound_number": None}, {"inbound_number": None, "registration": pl.lit("LNABC")}]


def check_only_the_scheduled_count(ops):
    assert offblock.punctuality.punctuality(ops).to_dict()["overall"]["a14"] == 0
    assert flight_table(ops, "arrival")["delay"].to_list() == [20] * 5


def test_a_log_may_lack_only_some_sibts():
    ops = offblock.read(MIXED)
    check_only_the_scheduled_count(ops)
    standard = pl.DataFrame(
        {"standard": "fuelled", "milestone": "fuelling_end", "relative_to": "sobt", "latest_min": -25}
    )
    misses = offblock.compliance(ops, standards=standard).misses.sort("sobt")
    assert misses["inbound_late_min"].to_list() == [None, 20] * 5


@pytest.mark.parametrize("names", NAMES)
def test_our_own_tables_keep_the_sibt_assumed(names, tmp_path):
    ops = offblock.read(MIXED.with_columns(**names))
    write_tables(ops, tmp_path)
    assert_frame_equal(offblock.read(tmp_path).flights, ops.flights)
    assert ops.flights["sibt_assumed"].sum() == 5


@pytest.mark.parametrize("names", NAMES[:2])
def test_the_store_keeps_the_sibt_assumed(names, tmp_path):
    with EventStore(tmp_path / "events.db") as store:
        feed = Feed(store, tmp_path / "in")
        feed.clock.time = SOBT[-1] + timedelta(hours=1)
        assert feed.drop("turns.csv", MIXED.with_columns(**names)) is None
        check_only_the_scheduled_count(feed.view.operations())


def test_the_store_knows_of_a_nameless_arrival_before_it_lands(tmp_path):
    ops = offblock.read(TURNS.drop("inbound_number"))
    with EventStore(tmp_path / "events.db") as store:
        store.append(batch_of(ops))
        known = StoreView(store, ALWAYS).operations_known_at(SOBT[-1] - timedelta(hours=4))
    columns = ["sibt", "sibt_assumed", "inbound_id", "posted_at", "paired_at"]
    assert_frame_equal(known.flights[columns], ops.flights[columns])


@pytest.mark.parametrize(("sibts", "is_assumed"), [([None, 90], True), ([90, None], None)])
def test_of_two_exports_the_first_gives_the_schedule(sibts, is_assumed, tmp_path):
    for number, minutes in enumerate(sibts):
        turns = TURNS.with_columns(inbound_sibt=due_in(minutes) if minutes else None, aobt=None, inbound_aibt=None)
        turns.write_csv(tmp_path / f"aodb_083{number}.csv")
    arrivals = offblock.read(tmp_path).flights.filter(col("sobt").is_null())
    assert arrivals["sibt_assumed"].to_list() == [is_assumed] * len(TURNS)


def test_a_turn_with_no_sibt_is_dated_by_the_clock_that_comes_with_its_date():
    turns = TURNS.head(3).select("carrier", "number", "origin", "destination", "inbound_number", sobt=pl.lit("00:30"))
    turns = turns.with_columns(
        date=pl.Series([f"2024-05-0{day} 23:00" for day in (1, 2, 3)]), inbound_sibt=pl.Series(["23:00", None, "23:00"])
    )
    flights = offblock.read(turns, timezone="UTC").flights
    assert flights["sobt"].drop_nulls().dt.day().to_list() == [2, 3, 4]
    assert flights["sibt_assumed"].sum() == 1
