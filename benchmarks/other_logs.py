"""`base` and a default fit beside the rule and LightGBM, on small airports, foreign logs and part of a storm day.

python -m benchmarks.other_logs DATA [--logs us,foreign,storm]

Each log is cut as a backtest cuts it, after about 70% of its flights. The event is off-block, or take-off in a log that
has only that.
"""

import argparse
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
from polars import col

import offblock
from benchmarks.exports import read_flights
from benchmarks.league import contest, label, scores_of
from benchmarks.measure import print_table
from offblock.forecast.days import Days

MOMENT = "sobt-60"
MODELS = ("rule", "lightgbm", "base", "net")
SMALL_AIRPORT_DEPARTURES = (900, 2500)
"""A month's departures from a small airport. Every sixth such airport is taken."""

FOREIGN = ("china-2016.csv.gz", "mumbai.xlsx", "france-2022.csv.gz", "world-arrivals-2019.tsv.gz")
STORM_CARRIER = "F9"
STORM_DAY = datetime(2022, 12, 22, 9, tzinfo=UTC)


def small_airports(data, first=0):
    """The log of each, with only its own arrivals and departures."""
    flights = offblock.read(data / "bts" / "2021-12.parquet").flights
    sizes = flights.group_by("origin").len().filter(col("len").is_between(*SMALL_AIRPORT_DEPARTURES))
    return {
        airport: offblock.Operations(flights.filter((col("origin") == airport) | (col("destination") == airport)))
        for airport in sizes["origin"].sort()[first::6]
    }


def foreign_log(data, name):
    return offblock.check(data / "exports" / name, suggest=True).ops


def forecasts_of(ops, models=MODELS, **settings):
    return contest(ops, models, event=Days.of(ops).events[0], at=MOMENT, **settings)[1]


def us_forecasts(data):
    logs = small_airports(data)
    tables = (forecasts_of(ops, cut="2021-12-21").filter(origin=airport) for airport, ops in logs.items())
    yield f"{len(logs)} small US airports", pl.concat(tables)


def foreign_forecasts(data):
    for name in FOREIGN:
        yield name, forecasts_of(foreign_log(data, name))


def storm_forecasts(data):
    """`base` has learned this day, so it is not scored, and the fit starts from scratch on a few hours of flights."""
    ops = read_flights([data / "bts" / "2022-12.parquet"], carrier=STORM_CARRIER)
    day = ops.between(STORM_DAY, STORM_DAY + timedelta(days=1))
    yield f"{STORM_CARRIER} on {STORM_DAY:%Y-%m-%d}", forecasts_of(day, [name for name in MODELS if name != "base"])


def row(name, forecasts):
    def cell(model):
        if model not in forecasts["model"]:
            return ""
        return "{mae:.1f}, {crps:.1f} ({cover80:.0f}%)".format(**scores_of(forecasts, model, MOMENT))

    return [name, f"{len(forecasts.filter(model='net')):,}", *map(cell, MODELS)]


def main():
    kinds = {"us": us_forecasts, "foreign": foreign_forecasts, "storm": storm_forecasts}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--logs", default=",".join(kinds))
    given = parser.parse_args()
    warnings.simplefilter("ignore", offblock.OffblockWarning)
    rows = (row(*log) for kind in given.logs.split(",") for log in kinds[kind](given.data))
    print_table(["MAE, CRPS (covers)", "Flights", *map(label, MODELS)], rows)


if __name__ == "__main__":
    main()
