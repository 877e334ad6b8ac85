"""Arrivals that the log gives no schedule. Each is filed one minimum turn before its departure, and has no delay.

Assembly marks such a leg as `sibt_assumed`. Stores and exported tables have no such mark. They leave out the turn's
`inbound_sibt`, as the log did, so that it is assumed and marked again when they are read.
"""

from collections.abc import Sequence

import polars as pl
from polars import col

from offblock.ops.standards import MinimumTurns

ASSUMED_SIBT = col("sobt") - pl.duration(minutes=col("minimum_turn").fill_null(MinimumTurns().default).cast(pl.Int64))
"""For the row of a departure, the SIBT of an inbound leg that has none."""

IS_SIBT_ASSUMED = col("sibt_assumed").fill_null(False)

GIVEN_SIBT = pl.when(~IS_SIBT_ASSUMED).then("sibt")
"""The time against which an arrival may be judged."""

SIGNS_OF_AN_INBOUND = ("number", "origin", "aldt", "aibt")
"""Even with no SIBT, any of these shows that a turnaround has an inbound leg."""


def implies_inbound_sibt(flights: pl.DataFrame, signs: Sequence[str] = SIGNS_OF_AN_INBOUND) -> pl.Series:
    """For each leg, whether its inbound leg's SIBT is assumed, and would be assumed just so if it were left out.

    The inbound leg must have one of the `signs`, or it would be lost with its SIBT.
    """
    arrivals = flights.filter(IS_SIBT_ASSUMED, pl.any_horizontal(col(signs).is_not_null()))
    filed_at = col("inbound_id").replace_strict(arrivals["id"], arrivals["sibt"], default=None)
    return flights.select((filed_at == ASSUMED_SIBT).fill_null(False)).to_series()
