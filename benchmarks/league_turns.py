"""Forecasts of push-back on the real turnarounds of Beijing Capital and Pudong, beside an analyst's rule.

python -m benchmarks.league_turns DATA [--cut 2021-05-15] [--models net,base,lightgbm]

TOBT, TSAT and CTOT are left out, since the log has only their last values. Settings were chosen on the days up to
14 May, so only the default cut is wholly held out.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

import offblock
from benchmarks.league import contest, label, scores_of
from benchmarks.measure import print_table
from benchmarks.real_turns import real_turns

MOMENTS = ("aibt", "deboarding_end", "boarding_start", "boarding_end", "cabin_close_end")
MODELS = "net,base,bn,amga-bp,cnn-lstm-att,lightgbm"
PEER = "analyst"
LONGEST_LEAD_MIN = 240


def row(name, forecasts):
    scores = [scores_of(forecasts, name, at) for at in MOMENTS]
    ratios = [each["crps"] / scores_of(forecasts, PEER, at)["crps"] for at, each in zip(MOMENTS, scores, strict=True)]
    return [
        label(name),
        *(f"{each['mae']:.1f}" for each in scores),
        f"{np.mean(ratios):.3f} ({max(ratios):.2f})",
        f"{np.mean([each['cover80'] for each in scores]):.0f}%",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cut", default="2021-05-15", help="the first local day that is scored")
    parser.add_argument("--models", default=MODELS)
    given = parser.parse_args()
    warnings.simplefilter("ignore", offblock.OffblockWarning)
    ops = offblock.read(real_turns(given.data))
    names = [*given.models.split(","), PEER]
    result, forecasts = contest(ops, names, LONGEST_LEAD_MIN, cut=f"{given.cut}T00:00+08:00", at=MOMENTS)

    counts = (f"{at}: {len(forecasts.filter(model=PEER, moment=at))} scored." for at in MOMENTS)
    print(result.summary, *result.notes, *counts)
    header = ["Model", *(f"MAE {at}" for at in MOMENTS), "CRPS over the analyst's: mean (worst)", "Covers"]
    print_table(header, (row(name, forecasts) for name in names))


if __name__ == "__main__":
    main()
