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


def answers_disruptions(actions: pl.DataFrame, outlook: Outlook) -> pl.Series:
    """For each action, whether it concerns an aircraft that a disruption holds, or one that stands in for such.

    An aircraft that stands in leaves its own flights to others, so those stand in too.
    """
    held = _held_legs(outlook)
    is_held = col("id").is_in(held["id"].to_list()) | col("reason_code").is_in(_REASONS_OF_DISRUPTIONS)
    aircraft = {*held["registration"].drop_nulls(), *actions.filter(is_held)["registration"].drop_nulls()}
    while True:
        needs_stand_in = is_held | col("registration").is_in(list(aircraft))
        stand_ins = set(actions.filter(needs_stand_in)["new_registration"].drop_nulls())
        if stand_ins <= aircraft:
            is_concerned = needs_stand_in | col("new_registration").is_in(list(aircraft))
            return actions.select(is_concerned.fill_null(False)).to_series()
        aircraft |= stand_ins


def _held_legs(outlook: Outlook) -> pl.DataFrame:
    with_them, without = outlook.scenarios, outlook.undisrupted
    is_worse = (with_them.offblock > without.offblock) | (with_them.cancelled & ~without.cancelled)
    return outlook.legs.table.filter(np.mean(is_worse, axis=1) > HELD_IN_SHARE)
