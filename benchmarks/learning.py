"""How a model learns as the days come in.

python -m benchmarks.learning nightly 2021-12.parquet --carrier AS --first 2021-12-11
python -m benchmarks.learning gate 2022-12.parquet --carrier AS --first 2022-12-19
python -m benchmarks.learning own-column 2021-12.parquet --carrier OH --first 2021-12-21

nightly     Ten nightly updates from overlapping exports, beside one fresh fit on the last export.
gate        Which of seven nightly updates the gate accepts, as they are and with the clock an hour off.
own-column  The gain from a planted column: a random fifth of the flights leave 25 minutes later.
"""

import argparse
import warnings
from datetime import timedelta

import numpy as np
import polars as pl
from polars import col

import offblock
from benchmarks.exports import export_at, outcomes, read_flights, with_shifted_clock
from benchmarks.measure import LEVELS, print_table, quantile_scores
from offblock.ops.instants import instant
from offblock.ops.schema import ACTUALS, KEY

DAY = timedelta(days=1)
EXPORTED_AT = timedelta(hours=2)
"""Exports are taken at this time of the UTC day. That is evening in the US, when many flights are still waiting."""

EXPORT_DAYS = 3
NIGHTS = 10
STORM_NIGHTS = 7
MOMENTS = ("sobt-180", "sobt-60", "aibt")


def scored(model, ops, at, start):
    table = model.forecast(ops, at=at, start=start, quantiles=LEVELS)
    return table.filter(col("as_of") >= start).join(outcomes(ops), KEY)


def nightly_export(ops, when):
    return export_at(ops, when, start=when - EXPORT_DAYS * DAY, end=when + DAY)


def nightly(files, carrier, first):
    ops = read_flights(files, carrier=carrier)
    nights = [first + EXPORTED_AT + night * DAY for night in range(NIGHTS + 1)]
    models = {"The first fit": offblock.fit(export_at(ops, nights[0], end=nights[0] + DAY))}
    updated = models["The first fit"]
    for night in nights[1:]:
        updated = updated.update(nightly_export(ops, night))
    models["After ten nightly updates"] = updated
    models["One fresh fit"] = offblock.fit(export_at(ops, nights[-1], end=nights[-1] + DAY))

    rows = []
    for label, model in models.items():
        scores = [quantile_scores(scored(model, ops, at, nights[-1])) for at in MOMENTS]
        cells = [f"{each['crps']:.2f}" for each in scores] + [f"{each['cover80']:.1f}" for each in scores]
        rows.append([label, f"{model.flights:,}", *cells])
    headings = [f"CRPS {at}" for at in MOMENTS] + [f"In 80% range at {at}, %" for at in MOMENTS]
    print_table(["Model", "Flights learned", *headings], rows)


def gate(files, carrier, first):
    ops = read_flights(files, carrier=carrier)
    start = first + EXPORTED_AT
    model = offblock.fit(export_at(ops, start, end=start + DAY))

    def attempt(model, export):
        try:
            return model.update(export), "accepted"
        except offblock.OffblockError as error:
            return model, str(error.parameters["cause"])

    for minutes in (60, -60):
        shifted = with_shifted_clock(nightly_export(ops, start + EXPORT_DAYS * DAY), start, minutes)
        print(f"Three days, {minutes:+} minutes:", attempt(model, shifted)[1])
    print("The whole week at once:", attempt(model, export_at(ops, start + STORM_NIGHTS * DAY))[1])
    for night in (start + number * DAY for number in range(1, STORM_NIGHTS + 1)):
        model, verdict = attempt(model, nightly_export(ops, night))
        print(f"{night:%Y-%m-%d}:", verdict, flush=True)


def own_column(files, carrier, first):
    """No model can gain more from the column than to be as good as on the log with nothing planted."""
    clean = read_flights(files, carrier=carrier)
    is_planted = pl.Series(np.random.default_rng(0).random(len(clean.flights)) < 0.2)
    flights = clean.flights.with_columns(col(ACTUALS) + pl.duration(minutes=25 * is_planted.cast(pl.Int64)))
    planted = offblock.read(flights.drop("id", "inbound_id").with_columns(crew_change=is_planted))

    def errors(ops, *inputs):
        result = offblock.backtest(ops, models="net", cut=first, at=MOMENTS, inputs=inputs, forecasts=False)
        return result.scores.filter(subset="all")["crps"]

    rows = [
        [at, f"{without:.2f}", f"{with_it:.2f}", f"{100 * (1 - with_it / without):.1f}", f"{unplanted:.2f}"]
        for at, without, with_it, unplanted in zip(
            MOMENTS, errors(planted), errors(planted, "crew_change@start"), errors(clean), strict=True
        )
    ]
    print_table(["Moment", "CRPS without the column", "With it", "Gain, %", "CRPS with nothing planted"], rows)


def main():
    benchmarks = {"nightly": nightly, "gate": gate, "own-column": own_column}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--carrier", help="use only this carrier's flights")
    parser.add_argument("--first", type=instant, required=True, help="the first day that the first fit does not learn")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    benchmarks[given.benchmark](given.files, given.carrier, given.first)


if __name__ == "__main__":
    main()
