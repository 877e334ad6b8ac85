"""The conflicts that are more likely than not, each told as one aircraft in the way of another that is coming in."""

from typing import NamedTuple

from polars import col

from offblock.planning.stands.checker import Verdict
from offblock.planning.stands.stays import Stays

SERIOUS = 0.5
"""From this chance a conflict counts as much as a broken rule. A tight apron has many that are only likely."""


class Blocking(NamedTuple):
    """The two aircraft are rows of the stays. `stand` is the occupant's, which may be a neighbour of the other's."""

    occupant: int
    arriving: int
    stand: str
    p_conflict: float


def blockings(stays: Stays, verdict: Verdict) -> list[Blocking]:
    """The likeliest come first. Two aircraft that are both here already keep nobody waiting, and are left out."""
    on_ground, inblock_min = stays.array("on_ground"), stays.expected_inblock()
    found = []
    for pair in verdict.pairs.filter(col("p_conflict") >= SERIOUS).iter_rows(named=True):
        stand_of = {pair["stay"]: pair["stand"], pair["other_stay"]: pair["other_stand"]}
        occupant, arriving = sorted(stand_of, key=lambda row: (not on_ground[row], inblock_min[row]))
        if not on_ground[arriving]:
            found.append(Blocking(occupant, arriving, stand_of[occupant], pair["p_conflict"]))
    return found
