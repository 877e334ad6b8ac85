"""The manual's figures on ground handling. Run from the checkout: python -m benchmarks.handling PART

PART is `findings` or `real`, on the real log, or on simulated turns `ready`, `bottleneck`, `what-if` or `speed`.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import offblock
from benchmarks.measure import command, median_s
from benchmarks.real_turns import DATA, LOG, real_turns
from offblock.handling.analysis import analyse
from offblock.handling.readiness.model import ReadyModel
from offblock.handling.turns import inbounds
from offblock.handling.whatif import Change, what_if
from offblock.ops.hindsight import final_values
from offblock.ops.reporting import Reporting
from offblock.ops.timeline import Timeline
from offblock.readers.export import write_tables
from offblock.simulation import simulate
from tests.handling import milestones, real_ready, reruns
from tests.handling.second_apron import SecondApron

SEEDS = (101, 102, 103)
"""Not used while the model was built."""


def findings() -> None:
    """What `offblock process` says of the real log, as a whole and in parts."""
    ops = offblock.read(DATA / LOG, timezone="local")
    parts = {"All": {}, "PEK": {"airport": "PEK"}, "PVG": {"airport": "PVG"}}
    parts |= {"Before 10 May": {"end": "2021-05-10"}, "From 10 May": {"start": "2021-05-10"}}
    for name, only in parts.items():
        found = offblock.process(ops, **only)
        causes = ", ".join(f"{cause} {minutes:.1f}" for cause, minutes in found.delay_min.items())
        print(f"{name}, {found.turns} turns. Minutes of delay: {causes}.")
        print(f"  Fix {found.task_to_fix}, which causes {found.tasks['delay_min'][0]:.1f}.")
        path_min = found.net.length_min(found.critical_path)
        print(f"  Critical path of {path_min:.1f} min: {found.critical_path}. Key tasks: {found.key_tasks}.")


def real() -> None:
    turns = real_turns()
    for days, cuts in (("tuning", real_ready.TUNING_CUTS), ("later", real_ready.REPORTED_CUTS)):
        for learned_turns in (50, len(turns)):
            print(f"The {days} days, having learned from at most {learned_turns} turns:")
            for moment, (ours, ruled) in real_ready.scores(turns, learned_turns, cuts).items():
                figures = (f"{name} {ours[name]:.2f} (rule {ruled[name]:.2f})" for name in ("mae", "crps", "cover80"))
                print(f"  {moment}, {ours['turns']} turns:", *figures)


def ready() -> None:
    for lost in (0, 0.1, 0.7):
        for source, scores in (
            ("simulator", milestones.on_simulator(56, 64, lost, SEEDS[0])),
            ("second generator", milestones.on_second_apron(10_000, lost, SEEDS[0])),
        ):
            for name, figures in scores.items():
                print(f"{source}, {lost:.0%} lost, {name}:", *(f"{key} {value:.4g}" for key, value in figures.items()))


def bottleneck() -> None:
    planted = {"cleaning": 12, "fuelling": 12, "catering": 12, "loading": 20, "unloading": 20, "inspection": 35}
    for lost in (0, 0.7):
        found = ranked = 0
        for seed, (task, minutes) in enumerate(planted.items(), SEEDS[0]):
            for ops in (
                simulate(days=14, seed=seed, lost=lost, extra_minutes={task: minutes}),
                SecondApron(2000, seed, {task: minutes}).log(lost),
            ):
                analysis = analyse(ops)
                found += task in analysis.critical_path and task in analysis.key_tasks
                ranked += analysis.task_to_fix == task
        print(f"{lost:.0%} lost: of {2 * len(planted)} planted, {found} are key tasks and {ranked} rank first by delay")


def what_ifs() -> None:
    changes = [Change("catering", -5), Change("cleaning", -5), Change("boarding", -3), Change("loading", 12)]
    changes += [Change("catering", vehicles=count) for count in (1, -1)]
    # The axes are the seed, the change and the measure.
    truths = np.array([reruns.true_effects(changes, seed=seed) for seed in SEEDS])
    for lost in (0.1, 0.7):
        results = [what_if(simulate(seed=seed, lost=lost), changes) for seed in SEEDS]
        estimates = [[(each.turnaround_min, each.delay_min, each.on_time_points) for each in row] for row in results]
        value, low, high = np.moveaxis(np.array(estimates), -1, 0)
        inside = (low <= truths) & (truths <= high)
        print(f"{lost:.0%} lost: {inside.sum()} of {inside.size} intervals hold the rerun's figure")
        for change, ours, true in zip(changes, value.mean(0), truths.mean(0), strict=True):
            pairs = zip(("turnaround", "delay", "on time"), ours, true, strict=True)
            print(f"  {change}:", *(f"{name} {found:+.2f}, rerun {rerun:+.2f};" for name, found, rerun in pairs))


def speed() -> None:
    print(f"simulate, 10,000 flights: {median_s(simulate):.2f} s")
    apron = SecondApron(100_000, SEEDS[0], every_min=2)
    with tempfile.TemporaryDirectory() as folder:
        for lost in (0.1, 0.7):
            apron.table(lost).write_parquet(visits := Path(folder, "turnarounds.parquet"))
            write_tables(apron.log(lost), tables := Path(folder, "tables"))
            for layout, path in (("turnarounds", visits), ("flights and tasks", tables)):
                took_s = median_s(command, "process", path, "--json")
                print(f"process, 100,000 turns as {layout}, {lost:.0%} lost: {took_s:.2f} s")

    ops, rng = simulate(seed=SEEDS[0]), np.random.default_rng(0)
    print(f"what-if, 5,000 turns: {median_s(what_if, ops, [Change('catering', -5)]):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        write_tables(simulate(days=140, aircraft=256, seed=SEEDS[0]), Path(folder))
        print(f"compliance, 100,000 turns: {median_s(command, 'compliance', folder, '--json'):.2f} s")
    print(f"fit, 5,000 turns: {median_s(ReadyModel.fit, ops):.2f} s")
    model, timeline = ReadyModel.fit(ops), Timeline(ops)
    in_block, off_block = final_values(timeline, "aibt")[inbounds(timeline)], final_values(timeline, "aobt")
    handled = np.flatnonzero(np.isfinite(final_values(timeline, "boarding_end") + in_block))
    # A forecast has this for the whole period already.
    predict = partial(model.predict, reporting=Reporting(timeline))
    for count in (200, 100_000):
        rows = np.resize(handled, count)
        now = np.maximum(in_block, off_block - 60)[rows]
        now = np.round(now + rng.random(count) * (off_block[rows] - now))
        for explain in (True, False):
            took_s = median_s(predict, timeline, rows, now, in_block[rows], explain=explain)
            print(f"ready times, {count:,} aircraft in mid-turn, explain={explain}: {1000 * took_s:.0f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (findings, real, ready, bottleneck, speed)} | {"what-if": what_ifs}
    parts.get(sys.argv[-1], lambda: sys.exit(__doc__))()
