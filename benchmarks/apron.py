"""Real turnarounds beside simulated ones, for setting the simulator. Run: python -m benchmarks.apron"""

import polars as pl
from polars import col

from benchmarks.real_turns import real_turns
from offblock.handling.turns import inbounds
from offblock.ops.hindsight import final_values
from offblock.ops.instants import to_times
from offblock.ops.timeline import Timeline
from offblock.simulation import simulate

SPRING = "2024-04-29"
"""The real log is from April and May, so it has no de-icing."""

LOST = 0.3
"""About the share of its task times that the real log lacks."""


def minutes(later: str, earlier: str) -> pl.Expr:
    return (col(later) - col(earlier)).dt.total_minutes()


def length(task: str) -> pl.Expr:
    return minutes(f"{task}_end", f"{task}_start")


NARROW = (col("size_code") == "C") & (col("seats") > 100).fill_null(True)
WIDE = col("size_code") > "C"
SPARE = minutes("sobt", "inbound_aibt") >= 70
TIGHT = minutes("sobt", "inbound_aibt") < 50

SPREADS = {
    **{
        f"{task.capitalize()}, {body}": length(task).filter(chosen)
        for task in ("deboarding", "cleaning", "catering", "fuelling", "boarding")
        for body, chosen in (("narrow-body", NARROW), ("wide-body", WIDE))
    },
    "Boarding at a remote stand": length("boarding").filter("remote_stand"),
    "Loading": length("loading"),
    "In-block to doors closed, narrow-body with under 50 minutes": minutes("cabin_close_end", "inbound_aibt").filter(
        TIGHT & NARROW
    ),
    "Boarding starts after SOBT, with 70 minutes or more": minutes("boarding_start", "sobt").filter(SPARE),
    "Doors closed after SOBT, with 70 minutes or more": minutes("cabin_close_end", "sobt").filter(SPARE),
    "Boarding ends to doors closed": minutes("cabin_close_end", "boarding_end"),
    "Doors closed to ready": minutes("ardt", "cabin_close_end"),
    "Ready to push-back": minutes("aobt", "ardt"),
    "Push-back after SOBT": minutes("aobt", "sobt"),
}
SHARES = {
    "Remote stand": col("remote_stand"),
    "Cleaning starts before deboarding ends": col("cleaning_start") < col("deboarding_end"),
    "Catering starts before deboarding ends": col("catering_start") < col("deboarding_end"),
    "Fuelling starts before deboarding ends": col("fuelling_start") < col("deboarding_end"),
    "Catering runs into boarding": col("boarding_start") < col("catering_end"),
    "Fuelling runs into boarding": col("boarding_start") < col("fuelling_end"),
    "The hold closes after the cabin": col("cabin_close_end") < col("hold_close_end"),
    "Push-back before SOBT": col("aobt") < col("sobt"),
    "Push-back before SOBT, with 70 minutes or more": (col("aobt") < col("sobt")).filter(SPARE),
    "Over 30 minutes from doors closed to push-back": minutes("aobt", "cabin_close_end") > 30,
    "No fuelling time, of the turns with no cleaning time": col("fuelling_end")
    .is_null()
    .filter(col("cleaning_end").is_null()),
    "Boarding is logged as under 0 or over 60 minutes long": ~length("boarding").is_between(0, 60),
}


def simulated_turns(days: int = 28) -> pl.DataFrame:
    """The turns at the hub, with the columns of the real ones."""
    timeline = Timeline(simulate(days=days, lost=LOST, start=SPRING))
    names = [f"{task}_{side}" for task in timeline.task_names for side in ("start", "end")]
    times = {name: final_values(timeline, name) for name in names}
    times["inbound_aibt"] = final_values(timeline, "aibt")[inbounds(timeline)]
    turns = timeline.legs.with_columns(**{name: to_times(values[:-1]) for name, values in times.items()})
    return turns.filter(col("origin") == "ORD", ~col("cancelled"))


def deciles(turns: pl.DataFrame, figure: pl.Expr) -> list[float]:
    """The first, fifth and ninth."""
    return [turns.select(figure.quantile(level)).item() for level in (0.1, 0.5, 0.9)]


def main() -> None:
    logs = (real_turns().with_columns(seats=pl.lit(None, pl.Int32)), simulated_turns())
    print("| Minutes: 10%, median, 90% | Real | Simulated |\n|---|--:|--:|")
    for name, figure in SPREADS.items():
        cells = (", ".join(f"{value:.0f}" for value in deciles(turns, figure)) for turns in logs)
        print("|", " | ".join([name, *cells]), "|")
    print("\n| Share of turns | Real | Simulated |\n|---|--:|--:|")
    for name, holds in SHARES.items():
        print("|", " | ".join([name, *(f"{turns.select(holds.mean()).item():.1%}" for turns in logs)]), "|")


if __name__ == "__main__":
    main()
