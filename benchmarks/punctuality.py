"""Knock-on delay and retiming, for docs/accuracy.md: python -m benchmarks.punctuality PART BTS_FOLDER

PART is `knock-on`, `retiming` or `speed`.
"""

import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from polars import col
from scipy import sparse
from scipy.optimize import linprog

import offblock
from benchmarks.measure import command, print_table, timed
from offblock.ops.schema import KEY
from offblock.ops.standards import MinimumTurns
from offblock.punctuality.knock_on import with_knock_on
from offblock.punctuality.legs import flight_name, legs_of, minutes, of_inbound
from offblock.punctuality.retiming import with_moves
from offblock.punctuality.slack import FLIGHT

MOST_MIN = 15


def knock_on(folder: Path) -> None:
    """The correlation with the carriers' late-aircraft minutes, beside a plain 40-minute turn in scheduled order."""
    rows = []
    for month in ("2021-12", "2022-12", "2006-02"):
        ops = offblock.read(folder / f"{month}.parquet")
        ours = offblock.punctuality(ops).knock_on.flights.select(*KEY, "knock_on_min")
        flights = ops.flights.filter(~col("cancelled")).join(ours, KEY, "left").sort("registration", "sobt")
        linked = (col("registration") == col("registration").shift()) & (col("origin") == col("destination").shift())
        ready_min = pl.when(linked).then(minutes(col("aibt").shift() - col("sobt")) + 40).fill_null(0)
        flights = flights.select(
            col("knock_on_min", "late_aircraft_delay").fill_null(0),
            plain=pl.min_horizontal(ready_min, minutes(col("aobt") - col("sobt"))).clip(0),
            planned=linked
            & (col("sobt") > col("sibt").shift())
            & ~(col("aibt").shift() > col("aobt")).fill_null(False),
        )
        correlations = [pl.corr(name, "late_aircraft_delay").alias(name) for name in ("knock_on_min", "plain")]
        figures = [*flights.select(correlations).row(0), *flights.filter("planned").select(correlations).row(0)]
        rows.append([month, *(f"{figure:.2f}" for figure in figures), f"{flights['planned'].mean():.0%}"])
    print_table(["Month", "All flights", "Plain", "Planned turns", "Plain", "Share planned"], rows)


def plain_moves(legs: pl.DataFrame) -> pl.DataFrame:
    """The moves that would have given these very legs the least knock-on delay: the usual linear programme."""
    legs = legs.with_columns(flight=flight_name())
    flights = legs.select(FLIGHT).unique().sort(FLIGHT).with_row_index()
    legs = legs.join(flights, FLIGHT, "left", maintain_order="left").with_row_index("row")
    slack = pl.max_horizontal("slack_min", of_inbound("arrival_min") - col("knock_on_min"))
    spare_min = slack - of_inbound(col("arrival_min") - col("knock_on_min"))
    turns = legs.with_columns(spare_min=spare_min, inbound_index=of_inbound("index"))
    turns = turns.filter("chosen", col("spare_min").is_not_null())

    def picking(column: str, width: int) -> sparse.coo_array:
        return sparse.coo_array((np.ones(len(turns)), (np.arange(len(turns)), turns[column])), (len(turns), width))

    shortened = picking("inbound_index", len(flights)) - picking("index", len(flights))
    passed_on = picking("inbound", len(legs)) - picking("row", len(legs))
    costs = np.concatenate([np.full(2 * len(flights), 0.001), np.ones(len(legs))])
    bounds = [(0, MOST_MIN)] * (2 * len(flights)) + [(0, None)] * len(legs)
    solved = linprog(costs, sparse.hstack([shortened, -shortened, passed_on]), turns["spare_min"], bounds=bounds)
    later, earlier = solved.x[: 2 * len(flights)].reshape(2, -1)
    return flights.with_columns(move_min=np.round(later - earlier))


def retiming(folder: Path) -> None:
    rows = []
    for month, carrier in (("2021-12", "AS"), ("2021-12", "B6"), ("2021-12", "HA"), ("2006-02", "AS")):
        ops = offblock.read(pl.read_parquet(folder / f"{month}.parquet").filter(OP_UNIQUE_CARRIER=carrier))
        # The night between the 20th and the 21st, all over the United States.
        cut = datetime(*map(int, month.split("-")), 21, 9, tzinfo=UTC)
        ours = offblock.punctuality(ops, retime=MOST_MIN, choose_until=cut).retiming
        legs = with_knock_on(legs_of(ops, MinimumTurns()))
        is_earlier = col("scheduled") < cut
        cells = [f"{ours.knock_on_cut:.1%}, {ours.total_cut:.1%}"]
        for chosen in (is_earlier, ~is_earlier):
            later = with_moves(legs, plain_moves(legs.with_columns(chosen=chosen))).filter(~is_earlier)
            saved_min = (later["knock_on_min"] - later["retimed_knock_on_min"]).sum()
            cells.append(f"{saved_min / ours.knock_on_min:.1%}, {saved_min / ours.departure_delay_min:.1%}")
        rows.append([f"{carrier}, {month}", *cells])
    print_table(["Carrier and month", "offblock", "Plain programme", "With hindsight"], rows)


def speed(folder: Path) -> None:
    month = folder / "2021-12.parquet"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for label, words in {
            "A month, the table": [],
            "With its page": ["--report", Path(scratch, "report.html")],
            "With its workbook": ["--report", Path(scratch, "report.xlsx")],
            "Retiming Alaska": ["--carrier", "AS", "--retime", MOST_MIN],
        }.items():
            peak_gb, seconds = timed(command, "punctuality", month, *words)
            rows.append([label, f"{seconds:.1f}", f"{peak_gb:.1f}"])
    print_table(["Command", "Seconds", "GB"], rows)


if __name__ == "__main__":
    {"knock-on": knock_on, "retiming": retiming, "speed": speed}[sys.argv[1]](Path(sys.argv[2]))
