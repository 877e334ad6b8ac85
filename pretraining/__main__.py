"""Train `base` on views of public US months and on simulated logs, and write it into the package.

December 2021 is never among them: it is kept for testing. `docs/reference/learning.md` has the model card.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import offblock
from offblock.core.progress import track
from offblock.forecast.days import FEWEST_FLIGHTS, Days
from offblock.forecast.events import Event
from offblock.forecast.features.history import History
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.net import base
from offblock.forecast.net.examples import RawExamples
from offblock.forecast.net.local_history import EarlierDays
from offblock.forecast.net.model import Net
from offblock.forecast.net.schedules import Options
from offblock.forecast.net.training_set import WANTED_UPDATE_CASES, TrainingSet
from offblock.forecast.pretraining import PretrainingLog
from offblock.handling.readiness.model import ReadyModel
from offblock.ops.instants import minute_of
from offblock.ops.operations import Operations
from pretraining.aprons import random_apron, with_binding_targets
from pretraining.views import random_view


class Month(NamedTuple):
    """A file of the US Bureau of Transportation Statistics: how many cases of the whole network, and how many views."""

    file: str
    whole_cases: int
    views: int


MONTHS = (
    Month("2022-12.parquet", 1_700_000, 130),
    Month("california-2020-01.csv.gz", 120_000, 25),
    Month("2006-02.parquet", 550_000, 55),
    Month("1995-08.parquet", 200_000, 25),
    Month("1995-01-week1.parquet", 40_000, 0),
)
VIEW_CASES = 5000

FOLDS = ((0.12, 0.35), (0.35, 0.6), (0.6, 1.0))
"""From and to which shares of a month's flights its cases are drawn, each time with the history of the days before."""

HISTORY_SHARES = (0.3, 0.75)
NO_HISTORY_SHARE = 0.12
"""A view's first flights are its history and the rest its cases, except in this share of views, which have none."""

SIMULATED_STARTS = ("2019-01-07", "2019-07-08", "2019-10-07")
SIMULATED_CASES = 25_000
APRONS = 320
APRON_CASES = 700
"""Many airports with few cases from each, so that the habits of none are learned by heart."""

EPOCHS = 5
FIT_CASES = 300_000
"""A fit that starts from these weights needs no more cases than this."""

CANCELLATION_PRECISION = 400
"""A fit may move each weight of the cancellation model by about one over the root of this."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"holds {', '.join(month.file for month in MONTHS)}")
    parser.add_argument("--out", type=Path, default=base.FILE)
    arguments = parser.parse_args()
    training, logs = gather(arguments.folder)
    train(training, logs).save(arguments.out)


def gather(folder: Path) -> tuple[TrainingSet, list[PretrainingLog]]:
    """The examples of every view, and a record of the logs that they came from."""
    whole, logs = TrainingSet(History()), []
    for seed, month in enumerate(MONTHS):
        ops = offblock.read(folder / month.file)
        logs.append(_record_of(month.file, ops))
        for first, last in FOLDS:
            cases = round(month.whole_cases * (last - first) / sum(end - start for start, end in FOLDS))
            whole.add(_later_days(Days.of(ops), first, last, cases, seed=round(100 * last)))
        random = np.random.default_rng(seed)
        for number, days in enumerate(track(_views(ops, month.views, random), month.file, total=month.views)):
            first = 0 if random.random() < NO_HISTORY_SHARE else random.uniform(*HISTORY_SHARES)
            whole.add(_later_days(days, first, 1, VIEW_CASES, seed=number))
    for seed, start in enumerate(SIMULATED_STARTS):
        ops = _simulated(start, seed)
        logs.append(_record_of(f"simulated airline, from {start}", ops))
        # One log is learned without its tasks, so that a TOBT and a slot also mean something alone.
        handling = ReadyModel.fit(ops) if seed else None
        whole.add(TrainingSet.of(Days.of(ops), History(), handling, most=SIMULATED_CASES, seed=seed))
    for number in track(range(APRONS), "simulated aprons"):
        whole.departures += _apron_examples(number)
    return whole, logs


def train(training: TrainingSet, logs: list[PretrainingLog]) -> Forecaster:
    flights = sum(log.flights for log in logs)
    net = Net.from_training_set(training, Options(epochs=EPOCHS), tuple(Event), flights, None, seed=0)
    assert net.journey is not None
    net = replace(
        net,
        options=Options(most_cases=FIT_CASES),
        departure=replace(net.departure, remembered=None),
        journey=replace(net.journey, remembered=None),
        cancellation=net.cancellation.loosened(CANCELLATION_PRECISION),
        history=None,
        flights=0,
    )
    first, last = min(log.first for log in logs), max(log.last for log in logs)
    return Forecaster("net", net, flights, first, last, simulated=False, pretraining=tuple(logs))


def _apron_examples(number: int) -> list[RawExamples]:
    """Only off-block is learned from an apron. Its journeys and cancellations are made up, and would teach nothing."""
    random = np.random.default_rng(number)
    days = Days.of(random_apron(number))
    first = 0 if random.random() < NO_HISTORY_SHARE else random.uniform(*HISTORY_SHARES)
    return _later_days(days, first, 1, APRON_CASES, seed=number).departures


def _later_days(days: Days, first: float, last: float, cases: int, seed: int) -> TrainingSet:
    """Cases of the flights from the share `first` of these days to the share `last`, which know only earlier ones."""
    start = days.split(first)[1].start
    later = replace(days, start=start, end=days.split(last)[0].end)
    history = EarlierDays(days.ops, start).history_before(minute_of(start))
    return TrainingSet.of(later, history, None, most=cases, seed=seed, forward=True, wanted=WANTED_UPDATE_CASES)


def _views(ops: Operations, count: int, random: np.random.Generator) -> Iterator[Days]:
    while count:
        view = random_view(ops, random)
        if view.span and Days.of(view).flown >= FEWEST_FLIGHTS:
            count -= 1
            yield Days.of(view)


def _simulated(start: str, seed: int) -> Operations:
    """A simulated log with its updates and tasks. Its weather and seats are left out: their effects are made up."""
    ops = offblock.simulate(days=14, aircraft=40, seed=1000 + seed, start=start)
    blanked = (pl.lit(None, ops.flights.schema[name]).alias(name) for name in ("seats", "passengers", "minimum_turn"))
    updates = with_binding_targets(ops).filter(pl.col("field") != "passengers")
    return Operations(ops.flights.with_columns(blanked), updates=updates, tasks=ops.tasks)


def _record_of(name: str, ops: Operations) -> PretrainingLog:
    days = Days.of(ops)
    airports = ops.flights["origin"].drop_nulls().unique().sort().to_list()
    return PretrainingLog(name, days.start, days.end, days.flown, airports, ops.simulated)


if __name__ == "__main__":
    main()
