"""Arrivals that the log gives no schedule. Each is filed one minimum turn before its departure, and has no delay."""

from datetime import timedelta

import polars as pl
from polars import col

from offblock.ops.standards import MinimumTurns

ASSUMED_SIBT = col("sobt") - pl.duration(minutes=col("minimum_turn").fill_null(MinimumTurns().default).cast(pl.Int64))
"""For the row of a departure, the SIBT of an inbound leg that has none."""

FEWEST_TURNS = 5
USUAL_MISS = timedelta(minutes=15)
"""Half of all flights come in closer than this to a real SIBT."""


def has_assumed_sibt(flights: pl.DataFrame) -> pl.Series:
    """For each leg, whether its SIBT is only assumed.

    Stores and exported tables keep no mark of that. It shows in a log whose turns are all due to take exactly the
    minimum, although the aircraft do not come in then.
    """
    arrivals = flights.select("id", "sibt", "aibt", "aldt", "sobt").filter(col("sobt").is_null()).drop("sobt")
    turns = arrivals.join(flights.select(id="inbound_id", assumed=ASSUMED_SIBT), "id") if len(arrivals) else arrivals
    if len(turns) < FEWEST_TURNS or (turns["sibt"] != turns["assumed"]).any():
        return pl.repeat(False, len(flights), eager=True)
    miss = turns.select((pl.coalesce("aibt", "aldt") - col("sibt")).abs().median()).item()
    return flights["id"].is_in(turns["id"].implode()) & (miss is not None and miss > USUAL_MISS)
