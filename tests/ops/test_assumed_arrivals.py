from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars import col

import offblock
from offblock.causes.flights import flight_table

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
