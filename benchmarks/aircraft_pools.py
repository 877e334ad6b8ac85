"""How well a log with no aircraft types shows which aircraft can replace each other. The FAA registry is the truth.

python -m benchmarks.aircraft_pools DATA
"""

import sys
from pathlib import Path

import polars as pl
from polars import col

import offblock
from benchmarks.measure import print_table
from offblock.ops.aircraft_types import aircraft_type
from offblock.ops.instants import instant
from offblock.planning.recovery.day.pools import pools_before

MOMENTS = ("2022-12-04T12:00Z", "2022-12-15T12:00Z", "2022-12-28T12:00Z")
"""After three days of log, after two weeks, and after a storm."""


def pairs_within(aircraft: pl.DataFrame, *groups: str) -> int:
    return aircraft.group_by("carrier", *groups).len().select((col("len") * (col("len") - 1) // 2).sum()).item()


def shares(ops: offblock.Operations, at: str) -> list[str]:
    pools = pools_before(ops, instant(at), ops.flights["carrier"].unique())
    typed = ops.aircraft.select("registration", "aircraft_type").drop_nulls()
    aircraft = typed.join(ops.flights.select("registration", "carrier").unique(), "registration").with_columns(
        family=col("aircraft_type").map_elements(lambda name: aircraft_type(name).family, pl.String),
        pool=col("registration").replace_strict(pools, default=None),
    )
    # As in a plan, a carrier that has no pools counts as one.
    has_pools = col("pool").is_not_null().any().over("carrier")
    aircraft = aircraft.with_columns(pool=pl.when(has_pools).then(pl.coalesce("pool", "registration")))
    right, alike = pairs_within(aircraft, "pool", "family"), pairs_within(aircraft, "family")
    return [
        f"{share:.1%}"
        for share in (right / pairs_within(aircraft, "pool"), alike / pairs_within(aircraft), right / alike)
    ]


def main(data: Path) -> None:
    ops = offblock.read([data / "bts" / "2022-12.parquet", data / "aircraft" / "registry-2021-2024.csv"])
    rows = [[at, *shares(ops, at)] for at in MOMENTS]
    headings = ["Of one family: pairs in a pool", "Any pairs of one carrier", "Pairs of one family that share a pool"]
    print_table(["At", *headings], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
