"""The workbench's part of `benchmarks.interfaces`: each step, from the click until its result is there."""

import tempfile
from datetime import timedelta
from pathlib import Path

import polars as pl
from polars import col

import offblock
from benchmarks.measure import timed
from tests.workbench.helpers import running, wait_for

PLAN = ["carrier", "number", "origin", "destination", "sobt", "sibt", "registration"]
OUTCOME = ["aobt", "atot", "aldt", "aibt", "cancelled"]
STILL_TO_COME = timedelta(days=1)


def steps_s(month=None):
    """On the sample, or on a month of flights as one CSV file. Each question that it can answer is asked in turn."""
    with tempfile.TemporaryDirectory() as folder, running(Path(folder, "workspace"), upload_limit_mb=200) as bench:
        if month is None:
            seconds = {"add the files": timed(bench.call, "POST", "/sample")[1]}
        else:
            seconds = {"add the files": timed(bench.add, write_export(month, Path(folder, "flights.csv")))[1]}
        _, seconds["preview"] = timed(bench.preview)
        preview, seconds["confirm"] = timed(bench.confirm)
        for question, offer in preview["questions"].items():
            if not offer["lacks"]:
                job, seconds[question] = timed(answer, bench, question)
                if question != "board":
                    _, seconds[f"{question}, then its workbook"] = timed(bench.result, job)
    return {step: f"{value:.1f}" for step, value in seconds.items()}


def write_export(month, path):
    flights = offblock.read(month).flights
    is_past = col("sobt") < col("sobt").max() - STILL_TO_COME
    flights.select(*PLAN, pl.when(is_past).then(col(OUTCOME))).write_csv(path, datetime_format="%Y-%m-%dT%H:%MZ")
    return path


def answer(bench, question):
    """The job, once its page can be shown. It then goes on, to write the workbook or to run the board."""
    job = bench.ask(question)
    wait_for(lambda: bench.job(job["id"])["has_result"])
    return job
