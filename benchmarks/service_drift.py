"""How often the service would report drift on real days, and how often it notices a feed whose clock has shifted.

    python -m benchmarks.service_drift 2021-12.parquet --from 2021-12-15 --carrier AS

The model is fitted on the carrier's days before `--from`. Each airport is judged on each day after the next five. Then
the same is done with that day's off-block times an hour late, against the forecasts that were issued.
"""

import argparse
from collections import Counter

from polars import col

import offblock
from benchmarks.exports import read_flights
from offblock.evaluation.drift import Drift
from offblock.evaluation.issued import MAIN_LEAD_MIN, daily_scores, issue, with_local_days, with_outcomes
from offblock.ops.instants import instant
from offblock.ops.rewind import rewind
from offblock.store.store import ALWAYS

FIRST_DAYS = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("flights")
    parser.add_argument("--from", dest="start", type=instant, required=True)
    parser.add_argument("--carrier", required=True)
    options = parser.parse_args()
    ops = read_flights([options.flights], carrier=options.carrier)
    model = offblock.fit(rewind(ops.between(ALWAYS[0], options.start), options.start))
    issued = issue(model, ops, options.start, ops.span[1]).filter(lead_min=MAIN_LEAD_MIN)
    forecasts = with_outcomes(with_local_days(issued), ops, ALWAYS[1])
    scores = daily_scores(forecasts)
    shifted = daily_scores(forecasts.with_columns(col("delay") + 60))
    for name, last_days in (("As flown", scores), ("The last day an hour off", shifted)):
        verdicts = Counter()
        for (airport,), own in scores.group_by("airport"):
            for day in own["day"][FIRST_DAYS:]:
                history = own.filter(col("day") < day).vstack(last_days.filter(airport=airport, day=day))
                drift = Drift.of(history).to_dict()
                verdicts[drift["code"] or drift["status"]] += 1
        print(f"{name}, in airport-days: {dict(verdicts)}")


if __name__ == "__main__":
    main()
