"""The quick ways with a large table give what the obvious ones do."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.core import meanwhile
from offblock.ops import names
from offblock.ops.assembly.numbering import numbered
from offblock.ops.assembly.placeholders import placeholder_registrations
from offblock.readers.export import tables_of


@pytest.mark.parametrize("step", [1, 2**40])
def test_rows_are_numbered_as_a_sort_would(step):
    """With the larger step, the keys do not fit in one number."""
    random = np.random.default_rng(0)
    keys = pl.DataFrame(
        {
            "first": random.integers(-3, 3, 500) * step,
            "name": pl.Series(random.choice(["b", "a", "c", ""], 500)).replace("", None).cast(pl.Categorical),
            "flag": random.random(500) < 0.5,
            "last": random.integers(0, 3, 500) * step,
        }
    )
    wanted = pl.Series(random.random(500) < 0.9)
    rows = keys.with_columns(col("name").cast(pl.String)).with_row_index("place").filter(wanted)
    expected = rows.sort(keys.columns, maintain_order=True).select(id=pl.struct(keys.columns).rle_id(), place="place")
    assert_frame_equal(numbered(keys, wanted), expected, check_dtypes=False)


def test_placeholders_are_those_that_counting_each_overlap_finds():
    random = np.random.default_rng(1)
    start = datetime(2024, 5, 1, tzinfo=UTC)
    due = {f"N{aircraft}": random.choice(100 + 20 * aircraft, 10, replace=False).tolist() for aircraft in range(60)}
    rows = [(name, start + timedelta(minutes=minute)) for name, minutes in due.items() for minute in minutes]
    legs = pl.DataFrame([*rows, *rows[::7], (None, start)], ["registration", "sobt"], orient="row").with_columns(
        origin=pl.lit("OSL"), destination=pl.lit("BGO"), sibt=col("sobt") + timedelta(minutes=60)
    )

    def is_placeholder(minutes):
        under_way = np.array([sum(0 < minute - other < 60 for other in minutes) for minute in minutes])
        return np.mean(under_way > 0) >= 2 / 3 or np.mean(under_way >= 5) >= 0.1

    expected = {name for name, minutes in due.items() if is_placeholder(minutes)}
    assert 10 < len(expected) < 50
    assert set(placeholder_registrations(legs.with_columns(col(pl.String).cast(pl.Categorical)))) == expected


def test_threads_and_marks_do_not_change_the_record(monkeypatch):
    flights = tables_of(offblock.simulate(days=1, aircraft=4))["flights"]
    log = pl.concat([flights, flights[:3], flights[5:6].with_columns(carrier=pl.lit("XZ"))])
    expected = offblock.read(log)
    monkeypatch.setattr(meanwhile, "FEWEST_ROWS_FOR_A_THREAD", 0)
    monkeypatch.setattr(names, "_FEWEST_TO_MARK", 0)
    monkeypatch.setattr(names, "_BLOCK_ROWS", 7)
    assert len(expected.set_aside) == 4
    for name, table in offblock.read(log).tables.items():
        assert_frame_equal(table, expected.tables[name])
