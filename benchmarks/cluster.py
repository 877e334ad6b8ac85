"""Time a backtest of ten months on one Dask worker, on two, and with no cluster. Fail if the results differ.

python -m benchmarks.cluster 2022-12.parquet [--carriers AS,B6] [--months 10] [--settings default] [--runs 1,2]

The months are moved copies of one, as in `benchmarks.interfaces`. Each run starts a new scheduler and new workers on
127.0.0.1. A worker is one process with one thread, and is bound to a core of its own, so it stands for a machine with
one core. The command and the scheduler may use every core. On two cores they thus have one to themselves beside one
worker, and must share with two. The local run has every core. Binding needs Linux.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import polars as pl
import psutil
from distributed import Client, LocalCluster
from polars import col

from benchmarks.interfaces import MONTH, MOVED_BY, moved
from benchmarks.measure import print_table, timed

SETTINGS = {"default": [], "refit": ["--refit-days", "28"]}
LOCAL = "local"
TOLERANCE = 1e-6
"""Figures may differ by this share. Forecasts have 32 bits, and another number of threads rounds them otherwise."""


class Run(NamedTuple):
    result: dict
    seconds: float
    command_cpu_s: float
    scheduler_cpu_s: float
    workers_cpu_s: float


@contextmanager
def worker_on(core, address):
    words = ["worker", address, "--nthreads", "1", "--host", "127.0.0.1", "--memory-limit", "0", "--no-dashboard"]
    worker = psutil.Popen(
        [sys.executable, "-m", "dask", *words, "--dashboard-address", "127.0.0.1:0"],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    )
    try:
        yield worker
    finally:
        worker.terminate()
        worker.wait()


@contextmanager
def cluster_of(count):
    """The address of a scheduler in this process, and the processes of its workers."""
    cores = sorted(os.sched_getaffinity(0))[:count]
    if len(cores) < count:
        sys.exit(f"{count} workers need as many cores.")
    scheduler = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50)
    with scheduler, ExitStack() as running:
        address = scheduler.scheduler_address
        nannies = [running.enter_context(worker_on(core, address)) for core in cores]
        with Client(address) as client:
            client.wait_for_workers(count, timeout=120)
        yield address, [each for nanny in nannies for each in (nanny, *nanny.children(recursive=True))]


def cpu_s(workers):
    """The processor time so far of the ended commands, of this process, and of the workers."""
    times = os.times()
    of_workers = sum(sum(each.cpu_times()[:2]) for each in workers)
    return times.children_user + times.children_system, times.user + times.system, of_workers


def backtest(words, run):
    with nullcontext((None, [])) if run == LOCAL else cluster_of(int(run)) as (address, workers):
        whole = [sys.executable, "-m", "offblock", "backtest", *words, "--json"]
        whole += ["--cluster", address] if address else []
        before = cpu_s(workers)
        ended, seconds = timed(subprocess.run, whole, capture_output=True, text=True)
        spent = [now - then for now, then in zip(cpu_s(workers), before, strict=True)]
    if ended.returncode:
        sys.exit(f"offblock backtest failed:\n{ended.stderr}")
    result = json.loads(ended.stdout)
    del result["fit_seconds"]
    print(f"Run {run}: {seconds:.1f} s", flush=True)
    return Run(result, seconds, *spent)


def differences(one, other, place="result"):
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        for name in one:
            yield from differences(one[name], other[name], f"{place}.{name}")
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for number, pair in enumerate(zip(one, other, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif isinstance(one, float) and isinstance(other, float):
        if not math.isclose(one, other, rel_tol=TOLERANCE):
            yield f"{place}: {one} and {other}"
    elif one != other:
        yield f"{place}: {one} and {other}"


def compare(folder, setting, wanted_runs):
    """Print the time of each run, and give the differences between their results."""
    runs = {run: backtest([folder, *SETTINGS[setting]], run) for run in wanted_runs}
    header = [f"Workers, {setting}", "Seconds", "CPU seconds: command", "Scheduler", "Workers"]
    print_table(header, ([name, *(f"{each:.1f}" for each in run[1:])] for name, run in runs.items()))
    if {"1", "2"} <= runs.keys():
        print(f"\nTwo workers are {runs['1'].seconds / runs['2'].seconds:.2f} times as fast as one.", flush=True)
    (first_name, first), *others = runs.items()
    return [
        f"{setting}, runs {first_name} and {name}, {difference}"
        for name, run in others
        for difference in differences(first.result, run.result)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("month", type=pl.read_parquet)
    parser.add_argument("--carriers", help="only these, for a smaller log")
    parser.add_argument("--months", type=int, default=10)
    parser.add_argument("--settings", default=",".join(SETTINGS))
    parser.add_argument("--runs", default=f"1,2,{LOCAL}", help="numbers of workers, or local")
    given = parser.parse_args()
    month = given.month.filter(col("OP_UNIQUE_CARRIER").is_in(given.carriers.split(",")) if given.carriers else True)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(given.months):
            moved(month, MOVED_BY + number * MONTH).write_parquet(Path(folder, f"{number}.parquet"))
        print(f"{given.months * len(month):,} flights")
        found = [each for name in given.settings.split(",") for each in compare(folder, name, given.runs.split(","))]
    if found:
        sys.exit("\n".join([f"The results differ in {len(found)} places.", *found[:10]]))
    if "," in given.runs:
        print("\nThe results are the same.")


if __name__ == "__main__":
    main()
