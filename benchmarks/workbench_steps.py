"""The workbench's part of `benchmarks.interfaces`: each step, from the click until its result is there.

python -m benchmarks.workbench_steps [BTS_MONTH] gives these alone.
"""

import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import polars as pl
from polars import col

import offblock
from benchmarks.measure import print_table, timed
from tests.workbench.helpers import running, wait_for

PLAN = ["carrier", "number", "origin", "destination", "sobt", "sibt", "registration"]
OUTCOME = ["aobt", "atot", "aldt", "aibt", "cancelled"]
STILL_TO_COME = timedelta(days=1)

# The planners' tables for a month are made up. The sample has its own.
STANDS = "stand,contact\n" + "".join(f"{number},{'yes' if number <= 150 else 'no'}\n" for number in range(1, 191))
NEEDS = "resource,anchor,start,minutes,count\ntug,offblock,-10,20,1\nfuel truck,sobt,-45,20,1\nloader,inblock,0,25,3\n"
CLOSED_HOURS = ("12:00", "13:00")


def steps_s(month=None):
    """On the sample, or on a month of flights as one CSV file. Each question that it can answer is asked in turn."""
    with tempfile.TemporaryDirectory() as folder, running(Path(folder, "workspace"), upload_limit_mb=200) as bench:
        if month is None:
            seconds = {"add the files": timed(bench.call, "POST", "/sample")[1]}
        else:
            seconds = {"add the files": timed(bench.add, write_export(month, Path(folder, "flights.csv")))[1]}
            bench.add_text("stands.csv", STANDS)
            bench.add_text("needs.csv", NEEDS)
        _, seconds["preview"] = timed(bench.preview)
        preview, seconds["confirm"] = timed(bench.confirm)
        for question, offer in preview["questions"].items():
            if offer["lacks"]:
                continue
            if question == "recover" and month:
                close_the_busiest_airport(bench, preview)
            job, seconds[question] = timed(answer, bench, question)
            if question != "board":
                _, seconds[f"{question}, then its workbook"] = timed(download_workbook, bench, job)
            if question == "recover":
                _, seconds["reject an action, and plan again"] = timed(
                    answer, bench, question, revises=job["id"], decided="f0"
                )
    return {step: f"{value:.1f}" for step, value in seconds.items()}


def write_export(month, path):
    flights = offblock.read(month).flights
    is_past = col("sobt") < col("sobt").max() - STILL_TO_COME
    flights.select(*PLAN, pl.when(is_past).then(col(OUTCOME))).write_csv(path, datetime_format="%Y-%m-%dT%H:%MZ")
    return path


def close_the_busiest_airport(bench, preview):
    day = next(each["default"] for each in preview["questions"]["recover"]["options"] if each["name"] == "day")
    start, end = (f"{day}T{clock}" for clock in CLOSED_HOURS)
    airport = preview["data"]["contents"]["airports"][0]
    bench.call("POST", "/disruption", json={"kind": "closed", "subject": airport, "start": start, "end": end})


def answer(bench, question, **options):
    """The job, once its page can be shown. That of the board goes on running."""
    job = bench.ask(question, **options)

    def is_shown():
        state = bench.job(job["id"])
        assert state["has_result"] or state["state"] in ("waiting", "running"), state
        return state["has_result"]

    wait_for(is_shown)
    return job


def download_workbook(bench, job):
    bench.http.get(f"/jobs/{job['id']}/report.xlsx").raise_for_status()


if __name__ == "__main__":
    print_table(["Step", "Seconds"], list(map(list, steps_s(*sys.argv[1:]).items())))
