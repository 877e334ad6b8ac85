"""How well a model forecasts off-block from a feed that loses messages, is late, lacks a column, or has stopped.

python -m benchmarks.damaged_feeds 2021-12.parquet --cut 2021-12-21 [--carrier AS] [--days N]

The model is fitted on the complete log before the cut. Each damaged feed is scored on the same flights as the clean
feed beside it.
"""

import argparse
import warnings
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
from polars import col

import offblock
from benchmarks.exports import export_at, outcomes, read_flights
from benchmarks.measure import LEVELS, print_table, quantile_scores
from offblock.core.errors import OffblockWarning
from offblock.core.export import ISO_UTC
from offblock.ops.instants import instant
from offblock.ops.schema import KEY

MOVEMENTS = ("aobt", "atot", "aldt", "aibt")
DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
EXPORTED_AT = timedelta(hours=17)
"""Exports are taken at this time of the UTC day, which is late morning in the US."""

DAY_STARTS = timedelta(hours=9)
"""A US day of flying starts at about this time of the UTC day."""


def with_lost_messages(ops):
    """A tenth of the departure messages and a tenth of the arrival messages never come."""
    random = np.random.default_rng(0)
    departure_came, arrival_came = (pl.Series(random.random(len(ops.flights)) >= 0.1) for _ in range(2))
    kept = pl.when(departure_came).then(col("aobt", "atot")), pl.when(arrival_came).then(col("aldt", "aibt"))
    return replace(ops, flights=ops.flights.with_columns(*kept))


def with_late_reports(ops):
    """Every movement becomes known 20 minutes after it happens."""
    times = ops.flights.unpivot(MOVEMENTS, index="id", variable_name="field").drop_nulls("value")
    updates = times.select(
        "id", known_at=col("value") + pl.duration(minutes=20), field="field", value=col("value").dt.strftime(ISO_UTC)
    )
    return replace(ops, updates=updates.sort("id", "known_at"))


def without_arrival_times(ops):
    return replace(ops, flights=ops.flights.with_columns(pl.when(False).then(col("aldt", "aibt"))))


DAMAGES = {
    "A tenth of the movements lost": with_lost_messages,
    "Reports 20 minutes late": with_late_reports,
    "No AIBT column": without_arrival_times,
}


def row(label, damaged, clean, truth):
    """The scores of two tables of forecasts, on the flights that both have."""
    damaged = damaged.join(clean, KEY, "semi").join(truth, KEY)
    clean = clean.join(damaged, KEY, "semi").join(truth, KEY)
    ours, theirs = quantile_scores(damaged), quantile_scores(clean)
    crps = f"{theirs['crps']:.2f}", f"{ours['crps']:.2f}", f"{ours['crps'] / theirs['crps']:.3f}"
    return [label, f"{len(damaged):,}", *crps, f"{theirs['mae']:.1f}", f"{ours['mae']:.1f}", f"{ours['cover80']:.1f}"]


def faulty_feed_rows(model, ops, days, truth):
    def forecast(log):
        return model.forecast(log, at="sobt-60", start=days[0] + DAY_STARTS, end=days[-1] + DAY, quantiles=LEVELS)

    clean = forecast(ops)
    for label, damage in DAMAGES.items():
        yield row(label, forecast(damage(ops)), clean, truth)


def old_export_row(model, ops, days, truth):
    """One export, used an hour after it was taken, and at once."""
    old, fresh = [], []
    for taken in (day + EXPORTED_AT for day in days):
        export = export_at(ops, taken)
        old.append(model.forecast(export, at=taken + HOUR, hours=5, quantiles=LEVELS))
        fresh.append(model.forecast(export, at=taken, hours=6, quantiles=LEVELS))
    return row("An export that is an hour old", pl.concat(old), pl.concat(fresh), truth)


def tomorrow_rows(model, ops, days, truth):
    """Each day's flights, at `sobt-60`, from an export of the day before that holds their schedule."""
    for day in days:
        first = day + DAY_STARTS
        export = export_at(ops, day - DAY + EXPORTED_AT, end=first + DAY)
        table = model.forecast(export, at="sobt-60", start=first, quantiles=LEVELS).join(truth, KEY)
        forecast_share, true_share = 100 * table["p_late"].mean(), 100 * (table["delay"] > 15).mean()
        figures = forecast_share, true_share, forecast_share - true_share, quantile_scores(table)["cover80"]
        yield [f"{day:%Y-%m-%d}", f"{len(table):,}", *(f"{figure:.1f}" for figure in figures)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--cut", type=instant, required=True, help="the first day scored")
    parser.add_argument("--carrier", help="use only this carrier's flights")
    parser.add_argument("--days", type=int, default=10, help="how many days to score")
    given = parser.parse_args()
    warnings.simplefilter("ignore", OffblockWarning)
    ops = read_flights(given.files, carrier=given.carrier)
    model = offblock.fit(export_at(ops, given.cut, end=given.cut))
    truth = outcomes(ops)
    days = [day for number in range(given.days) if (day := given.cut + number * DAY) + DAY < ops.span[1]]

    header = ["Feed", "Flights", "CRPS, clean", "CRPS", "Ratio", "MAE, clean", "MAE", "In 80% range, %"]
    print_table(header, [*faulty_feed_rows(model, ops, days, truth), old_export_row(model, ops, days, truth)])
    header = ["Tomorrow's schedule", "Flights", "Forecast late, %", "Were late, %", "Difference", "In 80% range, %"]
    print_table(header, tomorrow_rows(model, ops, days, truth))


if __name__ == "__main__":
    main()
