"""Whether the default fit is as good as the best way to fit, and whether the ranges of `base` hold, on unlike logs.

python -m benchmarks.fit_choice DATA [--logs us,simulated,foreign] [--tuning]

DATA holds bts/2021-12.parquet and the foreign logs in exports/. Settings are chosen with --tuning, which takes other
airports, days and seeds. The event is off-block, or take-off in a log that has only that.
"""

import argparse
import warnings
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import offblock
from benchmarks.measure import print_table
from benchmarks.other_logs import FOREIGN, foreign_log, small_airports
from offblock.core.scores import crps
from offblock.forecast.days import FEWEST_FLIGHTS, Days
from offblock.forecast.moments import Milestone
from offblock.forecast.net import base
from offblock.forecast.net.model import Net
from offblock.forecast.outcomes import outcomes_of
from offblock.forecast.pretraining import Start
from offblock.forecast.protocol import Settings
from offblock.ops.instants import minute_of
from tests.forecast.other_airlines import AIRLINES, other_airline

DAY = timedelta(days=1)
MOMENT = Milestone("sobt", -60)
US_DAYS = (1, 3, 7)
SIMULATED_DAYS = (3, 7, 18)
TESTED_DAYS = 3
CHOICE_NAMES = {Start.BASE_AS_IT_IS: "as it is", Start.BASE: "adapted", Start.SCRATCH_WON: "scratch"}


@dataclass(frozen=True)
class Split:
    """A log, and the time at which learning ends and the test begins."""

    ops: offblock.Operations
    cut: datetime

    @classmethod
    def around(cls, ops, cut, days, tested_days=TESTED_DAYS):
        return cls(ops.between(cut - days * DAY, cut + tested_days * DAY), cut)

    def scores(self, model):
        """The CRPS of each tested flight, and whether its outcome lay within the 80% range."""
        days = Days.of(self.ops, self.cut)
        parts = []
        for period in days.periods(None):
            cases = MOMENT.cases(period, days.events[0])
            cases = cases[~np.isnan(outcomes_of(cases)) & (cases.now >= minute_of(self.cut))]
            delay, outcome = model.predict(cases).delay, outcomes_of(cases)
            parts.append([crps(delay, outcome), (delay.quantile(0.1) <= outcome) & (outcome <= delay.quantile(0.9))])
        return np.concatenate(parts, 1)


def us_logs(data, tuning):
    logs = small_airports(data, first=3 if tuning else 0).values()
    cut = datetime(2021, 12, 18 if tuning else 29, 9, tzinfo=UTC)
    for days in US_DAYS:
        yield f"{len(logs)} small US airports", days, [Split.around(ops, cut, days) for ops in logs]


def simulated_logs(_, tuning):
    for kind in AIRLINES:
        ops = other_airline(kind, days=max(SIMULATED_DAYS) + 7, aircraft=60, seed=11 if tuning else 1)
        cut = ops.span[0].replace(hour=9, minute=0) + max(SIMULATED_DAYS) * DAY
        for days in SIMULATED_DAYS:
            yield f"Simulated, {kind} delays", days, [Split.around(ops, cut, days, 7)]


def foreign_logs(data, tuning):
    """The last 30% of each is tested. Only the first is long enough to tune on its earlier part."""
    for name in FOREIGN[:1] if tuning else FOREIGN:
        ops = foreign_log(data, name)
        if tuning:
            ops = ops.between(ops.span[0], Days.of(ops).split(0.4)[1].start)
        cut = Days.of(ops).split(0.7)[1].start
        yield name, round((cut - ops.span[0]) / DAY), [Split(ops, cut)]


def compared(splits):
    """The scores of each way to forecast, and what the default fit chose."""
    pretrained, _ = base.pretrained()
    scores, chosen = {}, []
    for split in splits:
        # Only the first event is scored, so the others need not be learned.
        days = replace(Days.of(split.ops).known_at(split.cut), for_a_trial=True)
        if days.flown < FEWEST_FLIGHTS:
            continue
        default = base.fit(days, Settings())
        chosen.append(CHOICE_NAMES[default.start])
        # A fit from scratch gives the same weights every time, so it is not made twice.
        is_from_scratch = default.start is Start.SCRATCH_WON
        models = {
            "uncorrected": replace(pretrained, calibrations=None),
            "as it is": pretrained,
            "adapted": pretrained.adapted(days, Settings()),
            "scratch": replace(default.model, calibrations={}) if is_from_scratch else Net.fit(days, Settings()),
            "default": default.model,
        }
        for name, model in models.items():
            scores.setdefault(name, []).append(split.scores(model))
    return {name: np.concatenate(parts, 1) for name, parts in scores.items()}, chosen


def row_of(name, days, splits):
    scores, chosen = compared(splits)
    error = {way: each[0].mean() for way, each in scores.items()}
    covers = {way: f"{each[1].mean():.0%}" for way, each in scores.items()}
    best = min(error[way] for way in CHOICE_NAMES.values())
    return [
        name,
        str(days),
        f"{scores['default'].shape[1]:,}",
        *(f"{error[way]:.2f} ({covers[way]})" for way in scores),
        f"{error['default'] / best:.3f}",
        ", ".join(dict.fromkeys(chosen)),
    ]


def main():
    kinds = {"us": us_logs, "simulated": simulated_logs, "foreign": foreign_logs}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--logs", default=",".join(kinds))
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    ways = ["`base`, uncorrected", "`base`", "Adapted", "From scratch", "Default fit"]
    rows = (row_of(*log) for kind in given.logs.split(",") for log in kinds[kind](given.data, given.tuning))
    print_table(["Log", "Days", "Flights scored", *ways, "Ratio to the best", "It chose"], rows)


if __name__ == "__main__":
    main()
