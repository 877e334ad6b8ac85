"""Sample data for a first look: two weeks of a simulated airline, tomorrow's schedule and tables, and risk ratings."""

from datetime import UTC, datetime, timedelta

import polars as pl
from polars import col

from offblock.web.workbench.templates import with_translated_cells

FIRST_DAY = datetime(2024, 6, 3, tzinfo=UTC)
PAST_DAYS = 14
AIRCRAFT = 24
HUB = "ORD"
NIGHT = timedelta(hours=9)
"""How long after midnight UTC the simulated airline's day ends: at four in the morning at its hub."""

SLOW_TASKS = {"catering": 22.0}
"""Extra minutes, so that the sample has a trouble to find."""

ASSESSED_FLIGHTS = 300
FLIGHTS_TO_ASSESS = {"low": 40, "medium": 7, "high": 3}
"""By their true level, which the file does not give."""

_PLAN = [
    "carrier",
    "number",
    "origin",
    "destination",
    "sobt",
    "sibt",
    "registration",
    "aircraft_type",
    "stand",
    "simulated",
]
_OUTCOME = ["aobt", "atot", "aldt", "aibt", "cancelled", "delay_codes"]


def sample_tables() -> dict[str, bytes]:
    """Each file's name and its content as CSV. Every row of flights, tasks and risk says that it is simulated."""
    from offblock.core.export import as_text_times
    from offblock.readers.export import tables_of
    from offblock.risk.simulated import simulate as simulate_risk
    from offblock.simulation import simulate
    from offblock.simulation.planning_tables import planning_tables
    from offblock.simulation.shared_stands import with_shared_stands
    from offblock.web.workbench.tasks.contents import hour_before

    last_night = FIRST_DAY + timedelta(days=PAST_DAYS) + NIGHT
    ops = simulate(days=PAST_DAYS + 1, aircraft=AIRCRAFT, start=FIRST_DAY, extra_minutes=SLOW_TASKS)
    ops = with_shared_stands(ops, HUB, last_night)
    log = tables_of(ops)
    is_past = col("sobt") < last_night
    morning = hour_before(ops.flights.filter(~is_past).select(col("sobt").min()).item())
    assessments = simulate_risk(2 * ASSESSED_FLIGHTS)
    place_in_level = pl.int_range(pl.len()).over("risk_level")
    to_assess = assessments.tail(ASSESSED_FLIGHTS).filter(
        place_in_level < col("risk_level").replace_strict(FLIGHTS_TO_ASSESS)
    )
    tables: dict[str, pl.DataFrame] = {
        "flights": log["flights"].filter(is_past).select(*_PLAN, *_OUTCOME),
        "tasks": log["tasks"].filter(is_past).drop("destination", "sibt", strict=False),
        "schedule": log["flights"].filter(~is_past).select(_PLAN),
        **{kind: with_translated_cells(table) for kind, table in planning_tables(ops, HUB, morning).items()},
        "risk-past": assessments.head(ASSESSED_FLIGHTS),
        "risk-new": to_assess.drop("risk_level"),
    }
    return {f"sample-{name}.csv": as_text_times(table).write_csv().encode() for name, table in tables.items()}
