"""The chance of cancellation three hours before SOBT, beside a LightGBM classifier that gets `net`'s own inputs.

python -m benchmarks.cancellations 2021-12.parquet --cut 2021-12-21 [--carrier AS]

Registrations are left out. A plain log blanks or breaks those of cancelled flights, which would give the outcome away.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl
from polars import col

import offblock
from benchmarks.exports import read_flights
from benchmarks.measure import print_table
from benchmarks.peer import CATEGORIES, PLAIN_INPUTS, categories_in, lightgbm_matrix
from offblock.evaluation.features import feature_table
from offblock.forecast.cancellation import CancellationExamples
from offblock.forecast.days import Days
from offblock.forecast.features.cancellations import NAMES
from offblock.forecast.features.own_columns import OwnColumns
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.moments import Milestone
from offblock.forecast.protocol import Settings
from offblock.ops.instants import instant, minute_of

MOMENT = Milestone("sobt", -180)
SHARES = [f"cancelled.{name}" for name in NAMES]
INPUTS = (*PLAIN_INPUTS, *SHARES)
ROUNDS = 200
BOOSTER = {"objective": "binary", "num_leaves": 15, "learning_rate": 0.04, "min_data_in_leaf": 200, "lambda_l2": 10}
"""Cancellations come in bursts, and small, slow trees keep LightGBM from learning those by heart."""

LIKELY = 0.5
SMALLEST_CHANCE = 1e-6


def table_of(cases):
    """The plain inputs, those of `net`'s own model of cancellation, and whether each flight was `cancelled`."""
    examples = CancellationExamples.of(cases)
    shares = pl.DataFrame(examples.inputs[:, : len(SHARES)], schema=SHARES, orient="row")
    return feature_table(cases, OwnColumns()).hstack(shares).with_columns(cancelled=examples.cancelled)


def peers_chances(past, tested):
    import lightgbm

    categories = categories_in(past)
    rows = lightgbm_matrix(past, categories, INPUTS)
    data = lightgbm.Dataset(rows, past["cancelled"].to_numpy(), categorical_feature=[*range(len(CATEGORIES))])
    booster = lightgbm.train(BOOSTER | {"deterministic": True, "verbose": -1}, data, ROUNDS)
    return booster.predict(lightgbm_matrix(tested, categories, INPUTS))


def row(name, chances, is_cancelled):
    chance_of_outcome = np.where(is_cancelled, chances, 1 - chances)
    log_loss = -np.log(np.maximum(chance_of_outcome, SMALLEST_CHANCE)).mean()
    is_likely = chances > LIKELY
    counts = (chances.sum(), is_likely.sum(), (is_likely & is_cancelled).sum())
    return [name, *(f"{count:,.0f}" for count in counts), f"{log_loss:.3f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--cut", type=instant, required=True, help="the first day scored")
    parser.add_argument("--carrier", help="use only this carrier's flights")
    given = parser.parse_args()
    flights = read_flights(given.files, carrier=given.carrier).flights
    days = Days.of(offblock.Operations(flights.with_columns(pl.when(False).then(col("registration", "inbound_id")))))
    earlier = days.known_at(given.cut)
    model = Forecaster.of("net", earlier, Settings())
    past = pl.concat(table_of(MOMENT.cases(period)) for period in earlier.periods(None))

    tables = []
    for period in replace(days, start=given.cut).periods(None):
        cases = MOMENT.cases(period)
        cases = cases[cases.now >= minute_of(given.cut)]
        tables.append(table_of(cases).with_columns(p_cancel=model.model.predict(cases).p_cancel))
    tested = pl.concat(tables)
    is_cancelled = tested["cancelled"].to_numpy() > 0

    print(f"{is_cancelled.sum():,} of {len(tested):,} flights were cancelled.", model.start_message)
    chances = {"`net`": tested["p_cancel"].to_numpy(), "lightgbm": peers_chances(past, tested)}
    header = ["Model", "Expected cancellations", "Called likely", "Of those, cancelled", "Log loss"]
    print_table(header, (row(name, each, is_cancelled) for name, each in chances.items()))


if __name__ == "__main__":
    main()
