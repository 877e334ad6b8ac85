"""The figures of "Next season" in docs/accuracy.md: python -m benchmarks.block_times BTS_FOLDER [MONTH] [DAY]

Block times are chosen on the first DAY days of a month, 20 by default, and scored on the rest from BTS's own columns.
A fourth argument is the last day to score.
"""

import sys
import time
from pathlib import Path
from statistics import mean

import polars as pl
from polars import col

import offblock
from benchmarks.measure import print_table
from offblock.ops.standards import MinimumTurns
from offblock.punctuality.knock_on import with_knock_on
from offblock.punctuality.legs import legs_of
from offblock.punctuality.retiming import with_moves
from offblock.punctuality.schedule.proposal import gain_range

ROUTE = ["carrier", "origin", "destination"]
LARGEST_CARRIERS = 5
MOST_FLIGHTS_RETIMED = 36_000
"""Every carrier with at most this many flights in the month is retimed."""


def flights_of(path: Path) -> pl.DataFrame:
    is_completed = (col("CANCELLED") == 0) & (col("DIVERTED") == 0)
    return pl.read_parquet(path).select(
        carrier="OP_UNIQUE_CARRIER",
        number=col("OP_CARRIER_FL_NUM").cast(pl.Int64).cast(pl.String),
        origin="ORIGIN",
        destination="DEST",
        day=col("FL_DATE").cast(pl.Date).dt.day(),
        arrival_min=pl.when(is_completed).then("ARR_DELAY"),
        overrun_min=pl.when(is_completed).then(col("ARR_DELAY") - col("DEP_DELAY")),
    )


def same_percentile(earlier: pl.DataFrame, of: str) -> pl.DataFrame:
    """Every route of a carrier gets one percentile of its overruns or of its delays: the one that adds no minutes."""
    chosen = []
    for flights in earlier.partition_by("carrier"):
        low, high = 0.0, 1.0
        for _ in range(14):
            level = (low + high) / 2
            change = col(of).quantile(level, "linear").round().fill_null(0)
            routes = flights.group_by(ROUTE).agg(flights=pl.len(), change_min=change)
            low, high = (low, level) if routes["flights"].dot(routes["change_min"]) > 0 else (level, high)
        chosen.append(routes)
    return pl.concat(chosen)


def scored(later: pl.DataFrame, changes: pl.DataFrame) -> tuple[float, float, float]:
    """The points of A14 gained, the minutes added to the mean flight, and the points with those minutes taken back.

    The later days have another mix of flights, so changes that added nothing before may add or save a little.
    """
    keys = [name for name in (*ROUTE, "number") if name in changes]
    flights = later.join(changes.select(*keys, "change_min"), keys, "left").with_columns(col("change_min").fill_null(0))

    def a14(change_min: pl.Expr | int) -> float:
        return 100 * flights.select((col("arrival_min") - change_min < 15).fill_null(False).mean()).item()

    gain = a14(col("change_min")) - a14(0)
    added_min = flights["change_min"].mean()
    gain_per_min = (a14(col("change_min") + 1) - a14(col("change_min") - 1)) / 2
    return gain, added_min, gain - added_min * gain_per_min


def claimed(changes: pl.DataFrame) -> float:
    return 100 * changes["gain_arrivals"].sum() / changes["flights"].sum()


def with_retiming(path: Path, carrier: str, end: str, later_days: range) -> tuple[float, float, float]:
    """The whole timetable's claimed gain, its gain in a replay of the later days, and that of its moves alone."""
    ops = offblock.read(pl.read_parquet(path).filter(OP_UNIQUE_CARRIER=carrier))
    proposal = offblock.punctuality(ops, end=end, retime=15).schedule
    legs = with_moves(with_knock_on(legs_of(ops, MinimumTurns())), proposal.retiming.moves)
    later = legs.filter(col("local").dt.day().is_in(later_days))
    later = later.with_columns(arrival_min=pl.when(~col("cancelled"), ~col("diverted")).then("inblock_delay"))
    moved = later.with_columns(col("arrival_min") + col("retimed_knock_on_min") - col("knock_on_min"))
    before, after = (100 * (each["arrival_min"] < 15).fill_null(False).mean() for each in (later, moved))
    real = after - before + scored(moved, proposal.flights)[2]
    return proposal.timetable_gain_points, real, after - before


def print_claims(what: str, gains: list[tuple[float, float]]) -> None:
    """How the claims fared, from each carrier's claimed and real gain."""
    claims, reals = zip(*gains, strict=True)
    in_range = sum(gain_range(claim)[0] <= real <= gain_range(claim)[1] for claim, real in gains)
    print(f"{what}: the mean carrier was promised {mean(claims):+.2f}, and gained {mean(reals):+.2f}.", end=" ")
    print(f"The 80% range held for {in_range} of {len(gains)}.")


def main(folder: str, month: str = "2021-12", last_chosen: str = "20", last_scored: str = "31") -> None:
    path = Path(folder, f"{month}.parquet")
    flights = flights_of(path)
    earlier = flights.filter(col("day") <= int(last_chosen))
    later = flights.filter(col("day").is_between(int(last_chosen) + 1, int(last_scored)))
    end = f"{month}-{int(last_chosen) + 1:02}"
    found = offblock.punctuality(path, end=end)
    began = time.process_time()
    proposal = found.schedule
    _ = proposal.blocks, proposal.turns, proposal.flights
    seconds = time.process_time() - began
    peers = [same_percentile(earlier, of) for of in ("overrun_min", "arrival_min")]

    rows = []
    for carrier in [*proposal.carriers["carrier"].head(LARGEST_CARRIERS), "All"]:
        is_theirs = (col("carrier") == carrier) | (carrier == "All")
        theirs = later.filter(is_theirs)
        figures = [
            claimed(proposal.blocks.filter(is_theirs)),
            *scored(theirs, proposal.blocks),
            *(scored(theirs, peer)[2] for peer in peers),
            claimed(proposal.flights.filter(is_theirs)),
            *scored(theirs, proposal.flights)[::2],
        ]
        rows.append([carrier, *(f"{figure:+.2f}" for figure in figures)])
    by_route = ["Claimed", "Real", "Minutes added", "Real, levelled", "Same block percentile", "Same delay percentile"]
    print_table(["Carrier", *by_route, "By flight: claimed", "Real", "Levelled"], rows)
    print(f"The proposal took {seconds:.1f} CPU seconds.")
    advised = [blocks for blocks in proposal.blocks.partition_by("carrier") if blocks["change_min"].abs().sum()]
    print_claims("By route", [(claimed(b), scored(later.filter(carrier=b["carrier"][0]), b)[2]) for b in advised])

    later_days = range(int(last_chosen) + 1, int(last_scored) + 1)
    smaller = flights["carrier"].value_counts().filter(col("count") <= MOST_FLIGHTS_RETIMED)["carrier"].sort()
    retimed = {carrier: with_retiming(path, carrier, end, later_days) for carrier in smaller}
    rows = [[carrier, *(f"{figure:+.2f}" for figure in figures)] for carrier, figures in retimed.items()]
    print_table(["Carrier", "Claimed", "Replayed", "The moves alone"], rows)
    print_claims("With retiming", [figures[:2] for figures in retimed.values()])


if __name__ == "__main__":
    main(*sys.argv[1:])
