"""The league tables of docs/accuracy.md: offblock's models beside other tools', in one backtest on the same flights.

python -m benchmarks.league 2021-12.parquet --cut 2021-12-21 [--models net,lightgbm,catboost,realmlp] [--carrier AS]
python -m benchmarks.league 2021-12.parquet --cut 2021-12-21 --models net,lightgbm,rule --event inblock
python -m benchmarks.league

With no files it runs on the simulated apron, and scores the turns that have tasks.
"""

import argparse

import numpy as np
from polars import col

import offblock
from benchmarks.exports import read_flights
from benchmarks.measure import LEVELS, print_table, quantile_scores
from benchmarks.peer import PEERS
from offblock.core.scores import confusion, macro_f1
from offblock.forecast.registry import MODELS
from offblock.forecast.table import LEVEL_LIMITS_MIN
from offblock.ops.schema import KEY

MOMENTS = {
    "offblock": ("sobt-180", "sobt-60", "aibt", "sobt+15"),
    "takeoff": ("sobt-60", "aobt"),
    "landing": ("sobt-60", "aobt", "atot"),
    "inblock": ("sobt-60", "aobt", "atot"),
}
APRON_MOMENTS = ("sobt-60", "aibt", "boarding_start", "sobt+15")
LONGEST_LEAD_MIN = 180
"""An aircraft that is in for longer than this before its SOBT is parked, and is not scored at in-block."""


def contest(ops, names, longest_lead_min=LONGEST_LEAD_MIN, **settings):
    """The backtest of the models and peers of these names, and its forecasts of the flights that have an outcome."""
    models = {name: PEERS[name]() if name in PEERS else name for name in names}
    result = offblock.backtest(ops, models=models, forecasts=True, quantiles=LEVELS, **settings)
    lead_min = (col("sobt") - col("as_of")).dt.total_minutes()
    return result, result.forecasts.drop_nulls("outcome").filter(lead_min <= longest_lead_min)


def scores_of(forecasts, model, moment):
    return quantile_scores(forecasts.filter(model=model, moment=moment), "outcome")


def label(name):
    return name if name in PEERS else f"`{name}`"


def level_f1(forecasts):
    """The macro-F1 of the delay level in which the median lies, in percent."""
    levels = (np.searchsorted(LEVEL_LIMITS_MIN, forecasts[name].round()) for name in ("outcome", "delay_q50"))
    return 100 * macro_f1(confusion(*levels, len(LEVEL_LIMITS_MIN) + 1))


def print_league(forecasts, moments, fit_seconds):
    """A row for each model, with the best first. The MAE and F1 are those of in-block, or else of the last moment."""
    main_moment = "aibt" if "aibt" in moments else moments[-1]
    rows = []
    for name, fit_s in fit_seconds.items():
        scores = {at: scores_of(forecasts, name, at) for at in moments}
        covers = [each["cover80"] for each in scores.values()]
        rows.append(
            [
                label(name),
                f"{scores[main_moment]['mae']:.1f}",
                *(f"{each['crps']:.2f}" for each in scores.values()),
                f"{level_f1(forecasts.filter(model=name, moment=main_moment)):.1f}",
                f"{min(covers):.0f}–{max(covers):.0f}",
                f"{fit_s:.1f}",
            ]
        )
    errors = [f"MAE {main_moment}", *(f"CRPS {at}" for at in moments)]
    header = ["Model", *errors, f"F1 {main_moment}", "Covers, %", "Fit, s"]
    print_table(header, sorted(rows, key=lambda cells: float(cells[header.index(f"CRPS {main_moment}")])))


def print_beside_best_peer(forecasts, moments, peers):
    """A row for each moment, with `net` and the peer whose CRPS is lowest there."""
    rows, gains = [], []
    for at in moments:
        ours = scores_of(forecasts, "net", at)
        by_peer = {name: scores_of(forecasts, name, at) for name in peers}
        peer = min(peers, key=lambda name: by_peer[name]["crps"])
        theirs = by_peer[peer]
        gains.append(1 - ours["crps"] / theirs["crps"])
        rows.append(
            [
                f"`{at}`",
                f"{len(forecasts.filter(model='net', moment=at)):,}",
                f"{ours['mae']:.1f} / {theirs['mae']:.1f}",
                f"{ours['crps']:.2f} / {theirs['crps']:.2f}",
                f"{gains[-1]:.1%}",
                f"{ours['cover80']:.0f}% / {theirs['cover80']:.0f}%",
                peer,
            ]
        )
    print_table(["Moment", "Flights", "MAE, `net` / peer", "CRPS", "Gain in CRPS", "Covers", "Best peer"], rows)
    print(f"\nThe mean gain is {np.mean(gains):.1%}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--cut", help="the first day scored; by default, after 70%% of the flights")
    parser.add_argument("--event", choices=MOMENTS, default="offblock")
    parser.add_argument("--models", default=",".join([*MODELS, "lightgbm"]))
    parser.add_argument("--carrier", help="use only this carrier's flights")
    parser.add_argument("--from-scratch", action="store_true", help="do not start net from the pretrained model")
    given = parser.parse_args()
    ops = read_flights(given.files, carrier=given.carrier) if given.files else offblock.simulate()
    is_apron = given.event == "offblock" and not ops.tasks.is_empty()
    moments = APRON_MOMENTS if is_apron else MOMENTS[given.event]
    names = given.models.split(",")
    result, forecasts = contest(
        ops, names, event=given.event, cut=given.cut, at=moments, from_scratch=given.from_scratch
    )
    if is_apron:
        forecasts = forecasts.join(ops.flights.join(ops.tasks, "id", "semi"), KEY, "semi")

    print(result.summary, *result.notes)
    print_league(forecasts, moments, result.fit_seconds)
    peers = [name for name in names if name in PEERS]
    if peers and "net" in names:
        print_beside_best_peer(forecasts, moments, peers)


if __name__ == "__main__":
    main()
