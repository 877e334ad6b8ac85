"""Time every command and its Python call, every endpoint, and each step of the workbench, on small and large inputs.

python -m benchmarks.interfaces 2022-12.parquet [--through command,python,http,workbench] [--sizes small,month,ten]
                                                [--only fit]

The month is a Parquet file with TranStats columns. Its dates are moved 52 weeks later, since a fit on days that `base`
has learned starts from scratch, unlike a user's. Ten months are copies of it, each 31 days after the last, and `update`
learns one more. The small input is the first two weeks to and from Buffalo, and there `update` learns three more days.
The planners get made-up stands, needs and an outage. Handling, risk and network cases are simulated, at the scale of
one hub. The service and the workbench have no size `ten`: their large input is the whole US.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl
from polars import col

import offblock
from benchmarks.endpoints import endpoints_ms
from benchmarks.measure import command, median_s, print_table, timed
from benchmarks.workbench_steps import steps_s
from offblock import bayes, bn, risk
from tests.bayes.oracle import paper_network
from tests.handling.second_apron import SecondApron

HUB = "ORD"
SMALL_AIRPORT = "BUF"
LABEL = "risk_level"
MONTH = timedelta(days=31)
MOVED_BY = timedelta(weeks=52)
SMALL_FIT = timedelta(days=14)
SMALL_UPDATE = timedelta(days=3)
SIMULATED_TURNS_A_DAY = 360
CARRIER = "WN"
OUTAGE = timedelta(hours=8)
SHARE_OF_BRIDGES = 0.8
NEEDS = "resource,anchor,start,minutes,count\ntug,offblock,-10,20,1\nloader,inblock,0,25,3\n"


@dataclass(frozen=True)
class Size:
    title: str
    months: int
    airport: str
    hub_turns: int
    stands: int

    @property
    def is_small(self):
        return self.airport == SMALL_AIRPORT


SIZES = {
    "small": Size("A small airport", 1, SMALL_AIRPORT, hub_turns=1000, stands=24),
    "month": Size("A month", 1, HUB, hub_turns=20_000, stands=190),
    "ten": Size("Ten months", 10, HUB, hub_turns=200_000, stands=190),
}


@dataclass(frozen=True)
class Job:
    words: list
    call: Callable[[], object]
    most_months: int = 10
    """A job is left out on larger inputs where it would only repeat what another job or size shows."""


def afternoon_near_the_end(rows):
    return datetime.fromisoformat(f"{rows['FL_DATE'].max() - timedelta(days=2)}T20:00Z")


def moved(rows, span):
    return rows.with_columns(col("FL_DATE") + span)


def touching(month, airport):
    return month.filter((col("ORIGIN") == airport) | (col("DEST") == airport))


def flight_tables(month, size):
    """The tables to fit on, and the one to update with."""
    if not size.is_small:
        return [moved(month, number * MONTH) for number in range(size.months)], moved(month, size.months * MONTH)
    rows = touching(month, size.airport)
    since_start = col("FL_DATE") - col("FL_DATE").min()
    later = rows.filter(since_start >= SMALL_FIT, since_start < SMALL_FIT + SMALL_UPDATE)
    return [rows.filter(since_start < SMALL_FIT)], later


def write_planning_tables(rows, size, folder):
    """Made-up stands and needs, and an outage of the carrier's busiest aircraft."""
    stands = pl.DataFrame({"stand": pl.int_range(size.stands, eager=True)})
    stands.with_columns(contact=col("stand") < size.stands * SHARE_OF_BRIDGES).write_csv(folder / "stands.csv")
    (folder / "needs.csv").write_text(NEEDS)
    at = afternoon_near_the_end(rows)
    flown = rows.filter(col("OP_UNIQUE_CARRIER") == CARRIER, col("FL_DATE") == at.date()).drop_nulls("TAIL_NUM")
    busiest = flown["TAIL_NUM"].mode().min()
    outage = {"kind": "aircraft_out", "subject": busiest, "from": at, "until": at + OUTAGE}
    pl.DataFrame([outage]).write_csv(folder / "outage.csv")


def write_inputs(month, size, folder):
    """The files of all jobs, so that any job can run alone. Gives an instant near the end of the flights."""
    tables, later = flight_tables(month, size)
    (folder / "flights").mkdir()
    for number, table in enumerate(tables):
        table.write_parquet(folder / "flights" / f"{number}.parquet")
    later.write_parquet(folder / "later.parquet")
    write_planning_tables(tables[-1], size, folder)
    offblock.load("base").save(folder / "net.model")

    SecondApron(size.hub_turns, 0, every_min=2).table(0.1).write_parquet(folder / "turns.parquet")
    risk.simulate(size.hub_turns).write_csv(folder / "rated.csv")
    risk.fit(risk.simulate(), LABEL, out=folder / "risk.model")
    network = paper_network()
    bayes.write_network(network, folder / "network.bif")
    bayes.CodedCases.sample(network, size.hub_turns, missing=0.1).table(network).write_csv(folder / "cases.csv")
    bayes.learn(network, folder / "cases.csv", iterations=1, out=folder / "learned.bn")
    return afternoon_near_the_end(tables[-1]).isoformat()


def flight_jobs(folder, airport, at):
    """`fit` replaces the pretrained model in `net.model`, which the jobs after it use."""
    flights, later, model = folder / "flights", folder / "later.parquet", folder / "net.model"
    table, settings, page = folder / "out.parquet", folder / "suggested.toml", folder / "out.html"

    def forecast(model, most_months=10, **options):
        words = [word for name, value in options.items() for word in (f"--{name}", value)]
        return Job(
            ["forecast", model, flights, *words], lambda: offblock.forecast(model, flights, **options), most_months
        )

    return {
        "check": Job(["check", flights], lambda: offblock.check(flights)),
        "check --suggest": Job(
            ["check", flights, "--suggest", settings], lambda: offblock.check(flights, suggest=True), most_months=1
        ),
        "fit --from-scratch": Job(
            ["fit", flights, "--from-scratch", "--out", folder / "scratch.model"],
            lambda: offblock.fit(flights, from_scratch=True),
            most_months=1,
        ),
        "fit": Job(["fit", flights, "--out", model], lambda: offblock.fit(flights)),
        "update": Job(
            ["update", model, later, "--out", folder / "updated.model"],
            lambda: offblock.update(model, later),
            most_months=1,
        ),
        "forecast, every flight": forecast(model, at="sobt-60", out=table),
        "forecast, one airport": forecast(model, at=at, airport=airport),
        "forecast --event inblock, one airport": forecast(model, 1, at=at, airport=airport, event="inblock"),
        "forecast base, one airport": forecast("base", at=at, airport=airport),
        "features": Job(
            ["features", flights, "--at", "sobt-60", "--out", table],
            lambda: offblock.features(flights, at="sobt-60", out=table),
            most_months=1,
        ),
        "backtest": Job(["backtest", flights], lambda: offblock.backtest(flights), most_months=1),
        "outlook": Job(["outlook", model, flights, "--at", at], lambda: offblock.outlook(model, flights, at=at).table),
        "advise": Job(
            ["advise", model, flights, "--at", at, "--carrier", CARRIER, "--interchangeable"],
            lambda: offblock.advise(model, flights, at=at, carrier=CARRIER, interchangeable=True),
            most_months=1,
        ),
        "punctuality": Job(["punctuality", flights], lambda: offblock.punctuality(flights)),
        "punctuality --report": Job(
            ["punctuality", flights, "--report", page],
            lambda: offblock.punctuality(flights, report=page),
            most_months=1,
        ),
        "punctuality --blocks-out": Job(
            ["punctuality", flights, "--blocks-out", table],
            lambda: offblock.punctuality(flights, blocks_out=table),
            most_months=1,
        ),
        "causes": Job(["causes", flights], lambda: offblock.causes(flights)),
    }


def planning_jobs(folder, airport, at):
    """Each searches for as long as it does by default. The re-plan starts from the plan before it."""
    flights, plan = folder / "flights", folder / "plan.csv"

    def job(name, *flags, **options):
        options |= {"at": at}
        words = [word for option, value in options.items() for word in (f"--{option}", value)]
        words += [f"--{flag}" for flag in flags]
        call = partial(getattr(offblock, name), flights, **options, **dict.fromkeys(flags, True))
        return Job([name, flights, *words], call, most_months=1)

    return {
        "recover": job("recover", "interchangeable", carrier=CARRIER, disruptions=folder / "outage.csv"),
        "stands": job("stands", airport=airport, stands=folder / "stands.csv", out=plan),
        "stands --plan": job("stands", airport=airport, stands=folder / "stands.csv", plan=plan),
        "resources": job("resources", airport=airport, needs=folder / "needs.csv"),
    }


def simulated_jobs(folder, hub_turns):
    turns, rated, rater = folder / "turns.parquet", folder / "rated.csv", folder / "risk.model"
    network, learned, cases = folder / "network.bif", folder / "learned.bn", folder / "cases.csv"
    table, other_network = folder / "out.parquet", folder / "out.dne"
    target = paper_network().names[-1]
    days = max(hub_turns // SIMULATED_TURNS_A_DAY, 1)
    return {
        "process": Job(["process", turns], lambda: offblock.process(turns)),
        "compliance": Job(["compliance", turns], lambda: offblock.compliance(turns)),
        "bn service": Job(["bn", "service", turns], lambda: bn.service(turns)),
        "bn learn": Job(["bn", "learn", network, cases, "--out", other_network], lambda: bn.learn(network, cases)),
        "bn update": Job(
            ["bn", "update", learned, cases, "--out", other_network], lambda: bn.update(learned, cases), most_months=1
        ),
        "bn query": Job(
            ["bn", "query", network, "--cases", cases, "--target", target, "--out", table],
            lambda: bn.query(network, cases=cases, target=[target], out=table),
        ),
        "bn convert": Job(
            ["bn", "convert", network, "--cases", cases, "--out", folder / "out.cas"],
            lambda: bn.convert(network, cases=cases, out=folder / "out.cas"),
        ),
        "risk simulate": Job(
            ["risk", "simulate", "--flights", hub_turns, "--out", table], lambda: risk.simulate(hub_turns)
        ),
        "risk fit": Job(["risk", "fit", rated, "--label", LABEL, "--out", rater], lambda: risk.fit(rated, LABEL)),
        "risk score": Job(["risk", "score", rater, rated, "--out", table], lambda: risk.score(rater, rated)),
        "simulate": Job(
            ["simulate", "--days", days, "--out", folder / "sim"], lambda: offblock.simulate(days=days), most_months=1
        ),
    }


def smallest_jobs(folder):
    """The demo has one size, and `risk compare` fits each of its methods in every fold."""
    rated = folder / "rated.csv"
    return {
        "risk compare --folds 3": Job(
            ["risk", "compare", rated, "--label", LABEL, "--folds", 3], lambda: risk.compare(rated, LABEL, folds=3)
        ),
        "demo": Job(["demo"], offblock.demo),
    }


def job_cells(month, size, through, only):
    """The seconds of each job's command, those of its call in brackets, and the command's peak memory."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        at = write_inputs(month, size, folder)
        jobs = flight_jobs(folder, size.airport, at) | planning_jobs(folder, size.airport, at)
        jobs |= simulated_jobs(folder, size.hub_turns)
        if size.is_small:
            jobs |= smallest_jobs(folder)
        # A call differs from its command only by starting up, which is lost in the time of ten months.
        times_calls = "python" in through and size.months == 1

        cells = {}
        for title, job in jobs.items():
            if size.months > job.most_months or (only and title not in only):
                continue
            figures = []
            if "command" in through:
                peak_gb, seconds = timed(command, *job.words)
                figures.append(f"{seconds:.1f}")
            if times_calls:
                figures.append(f"({timed(job.call)[1]:.2f})")
            if "command" in through and not size.is_small:
                figures.append(f"· {peak_gb:.1f} GB")
            cells[title] = " ".join(figures)
            print(f"{size.title}, {title}: {cells[title]}", flush=True)
        if times_calls:
            model, ops = offblock.load(folder / "net.model"), offblock.read(folder / "flights")
            took_s = median_s(model.forecast, ops, at=at, airport=size.airport, repeats=15)
            cells["forecast, one airport, once loaded"] = f"({took_s:.2f})"
        return cells


def endpoint_columns(month, sizes):
    at = afternoon_near_the_end(month)
    columns = {}
    if "small" in sizes:
        columns[SMALL_AIRPORT] = endpoints_ms(touching(month, SMALL_AIRPORT), SMALL_AIRPORT, at)
    if "month" in sizes:
        columns[HUB] = endpoints_ms(touching(month, HUB), HUB, at)
        columns["The whole US"] = endpoints_ms(month, HUB, at)
    return columns


def workbench_columns(month, sizes):
    columns = {}
    if "small" in sizes:
        columns["The sample"] = steps_s()
    if "month" in sizes:
        columns["A month"] = steps_s(month)
    return columns


def print_columns(title, columns):
    """`columns` has a cell for each row under each heading. A dash stands for one that was not measured."""
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = ([f"`{name}`", *(column.get(name, "–") for column in columns.values())] for name in names)
    print_table([title, *columns], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("month", type=pl.read_parquet)
    parser.add_argument("--sizes", default=",".join(SIZES))
    parser.add_argument("--through", default="command,python,http,workbench")
    parser.add_argument("--only", action="append", metavar="JOB", help="repeatable; without `fit`, the model is `base`")
    given = parser.parse_args()
    month = moved(given.month, MOVED_BY)
    through = given.through.split(",")
    sizes = given.sizes.split(",")
    warnings.simplefilter("ignore", offblock.OffblockWarning)
    if "command" in through or "python" in through:
        columns = {SIZES[name].title: job_cells(month, SIZES[name], through, given.only) for name in sizes}
        print_columns("Seconds", columns)
    if "http" in through and not given.only:
        print_columns("Endpoint, ms: median (slowest)", endpoint_columns(month, sizes))
    if "workbench" in through and not given.only:
        print_columns("Workbench, seconds", workbench_columns(month, sizes))


if __name__ == "__main__":
    main()
