"""Which of a plan's actions answer the disruptions. The others mend the rest of the day."""

import numpy as np
import polars as pl
from polars import col

from offblock.outlook.result import Outlook

HELD_IN_SHARE = 0.5
"""A flight counts as held if the disruptions delay or cancel it in more than this share of the scenarios."""

_REASONS_OF_DISRUPTIONS = (
    "given",
    "out",
    "out_until",
    "maintenance",
    "due_for_maintenance",
    "to_maintenance",
    "closed",
    "arrival_rate",
    "departure_rate",
)
_REASONS_OF_FREEING = ("frees", "frees_for_ferry")


def answers_disruptions(actions: pl.DataFrame, outlook: Outlook) -> list[bool]:
    """For each action, whether it concerns an aircraft that a disruption holds, or one that stands in for such.

    An aircraft that stands in leaves its own later flights to others, so those stand in too.
    """
    held = _held_legs(outlook)
    is_held = col("id").is_in(held["id"].to_list()) | col("reason_code").is_in(_REASONS_OF_DISRUPTIONS)
    rows = actions.with_columns(is_held=is_held.fill_null(False)).with_row_index("place").sort("sobt").to_dicts()
    aircraft: set[str] = set(held["registration"].drop_nulls())
    answers = set()
    for row in rows:
        if row["is_held"] or row["registration"] in aircraft:
            answers.add(row["place"])
            aircraft |= {row["registration"], row["new_registration"]} - {None}
    for row in rows:
        brings_one = row["new_registration"] in aircraft
        frees_one = row["registration"] in aircraft and row["reason_code"] in _REASONS_OF_FREEING
        if brings_one or frees_one:
            answers.add(row["place"])
    return [place in answers for place in range(len(rows))]


def _held_legs(outlook: Outlook) -> pl.DataFrame:
    with_them, without = outlook.scenarios, outlook.undisrupted
    is_worse = (with_them.offblock > without.offblock) | (with_them.cancelled & ~without.cancelled)
    return outlook.legs.table.filter(np.mean(is_worse, axis=1) > HELD_IN_SHARE)
