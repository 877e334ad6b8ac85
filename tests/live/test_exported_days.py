"""Whole days as successive exports: the store ends at the truth, and knows nothing before it was told."""

import random
from datetime import timedelta

import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.ops.instants import instant
from offblock.store.events import time_text
from tests.live.feed import Feed
from tests.store.helpers import at

FIELDS = ("sobt", "registration", "stand", "tobt", "aobt", "cancelled")
STEP = timedelta(minutes=10)
LONGEST_LAG_STEPS = 2


class MadeUpDay:
    """Flights that change at random. The exporting system sees every change, and some are also posted at once."""

    def __init__(self, chance):
        self.chance = chance
        self.keys = [
            {"carrier": "XA", "number": str(number), "origin": "LHR", "sobt": at(f"{9 + number // 3:02}:{number % 3}0")}
            for number in range(1, 9)
        ]
        plan = {"destination": "CDG", "stand": "1", "tobt": None, "aobt": None, "cancelled": False}
        self.rows = [key | plan | {"registration": f"GAAA{'ABCDEFGHI'[place]}"} for place, key in enumerate(self.keys)]
        self.first_rows = [row.copy() for row in self.rows]
        self.changed_at = {}

    def change(self, step, now, feed):
        place, field = self.chance.randrange(len(self.rows)), self.chance.choice(FIELDS)
        row, key = self.rows[place], self.keys[place]
        if (row["aobt"] and field != "aobt") or self.changed_at.get((place, field)) == step:
            return
        self.changed_at[place, field] = step
        later = [time_text(instant(key["sobt"]) + timedelta(minutes=minutes)) for minutes in (30, 45)]
        choices = {
            "sobt": later,
            "tobt": later,
            "registration": [f"GBBB{place}", f"GCCC{place}"],
            "stand": ["2", "3", None],
            "aobt": [] if row["aobt"] else [time_text(now)],
            "cancelled": [True],
        }
        first = self.first_rows[place][field]
        row[field] = self.chance.choice([value for value in (*choices[field], first) if value != row[field]])
        if self.chance.random() < 0.5:
            return
        if field == "aobt" and self.chance.random() < 0.5:
            element = "AD" if row["aobt"] else "RR"
            feed.messages.take(f"MVT\nXA{key['number']}/10.{row['registration']}.LHR\n{element}{now:%H%M}")
        else:
            feed.post({"flight": key, "known_at": time_text(now), "set": {field: row[field]}})


@pytest.mark.parametrize("seed", [0, 2])
def test_a_made_up_day_with_changes_back_lags_and_restarts(store, tmp_path, seed):
    chance = random.Random(seed)
    day, feed = MadeUpDay(chance), Feed(store, tmp_path / "in")
    start, lag_steps = instant(at("08:00")), seed % (LONGEST_LAG_STEPS + 1)
    snapshots, believed = [], {}
    for step in range(18):
        feed.clock.time = start + step * STEP
        # The day ends with quiet steps, in which the exports catch up.
        for _ in range(5 if 0 < step < 13 else 0):
            day.change(step, feed.clock.now(), feed)
        snapshots.append([row.copy() for row in day.rows])
        if chance.random() < 0.2:
            feed.restart()
        feed.clock.time += STEP / 2
        assert feed.drop(f"export_{step}.csv", snapshots[max(step - lag_steps, 0)]) is None
        believed[feed.clock.now()] = feed.state(*FIELDS)
        if lag_steps == 0:
            assert as_rows(believed[feed.clock.now()]) == as_rows(pl.DataFrame(day.rows))

    assert as_rows(feed.state(*FIELDS)) == as_rows(pl.DataFrame(day.rows))
    assert feed.state(*FIELDS, when=start).is_empty()
    for when, state in believed.items():
        assert_frame_equal(feed.state(*FIELDS, when=when), state)


def as_rows(state):
    is_cancelled = col("cancelled").cast(pl.String).eq_missing("true")
    return state.with_columns(cancelled=is_cancelled).sort("number").select("number", *FIELDS).rows()


def test_a_real_evening_exported_every_ten_minutes_with_a_restart(data, store, tmp_path):
    start, end = instant("2021-12-24T23:00Z"), instant("2021-12-25T03:00Z")
    rows = pl.scan_parquet(data / "bts" / "2021-12.parquet").filter(ORIGIN="DEN", FL_DATE=start.date()).collect()
    ops = offblock.read(rows).between(start, end)
    actuals = ["aobt", "atot", "aldt", "aibt"]
    truth = ops.flights.select(
        "carrier", "number", "origin", "sobt", "destination", "sibt", "registration", *actuals, "cancelled"
    )
    assert len(truth) > 150
    assert truth["cancelled"].any()

    feed = Feed(store, tmp_path / "in")
    drops = [*pl.datetime_range(start - STEP, end, STEP, eager=True), end + timedelta(hours=12)]
    for step, now in enumerate(drops):
        feed.clock.time = now
        if step == len(drops) // 2:
            feed.restart()
        so_far = truth.with_columns(
            *(pl.when(col(name) <= now).then(name) for name in actuals),
            cancelled=col("cancelled") & (col("sobt") + timedelta(minutes=25) <= now),
        )
        assert feed.drop(f"flights_{now:%Y%m%dT%H%M}.csv", so_far.write_csv()) is None

    stored = offblock.read(store.name)
    assert_frame_equal(stored.flights.select(truth.columns), truth)
    # Each fact is stored once, and is known from the first drop that held it.
    assert len(stored.updates) == truth.select(pl.sum_horizontal(col(actuals).count(), col("cancelled").sum())).item()
    happened = pl.when(col("field") == "cancelled").then(col("sobt") + timedelta(minutes=25))
    told = stored.updates.join(stored.flights.select("id", "sobt"), "id").with_columns(
        happened=happened.otherwise(col("value").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_zone="UTC", strict=False))
    )
    drops = pl.Series(drops)
    assert told["known_at"].equals(drops.gather(drops.search_sorted(told["happened"])), check_names=False)
