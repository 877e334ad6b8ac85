"""Testing any allocation against every rule and in the scenarios. It shares no logic with the solver."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from offblock.core.arrays import Floats
from offblock.core.messages import Message
from offblock.planning.stands.allocation import Allocation
from offblock.planning.stands.apron import Apron, Side, Stand
from offblock.planning.stands.stays import Stays

LIKELY = 0.2
"""A conflict is listed from this chance."""

PAIRS_AT_ONCE = 200

Part = dict[str, Any]
"""The columns _OF_PART of a row of `Allocation.parts`, with its `row` and `name`."""

_OF_PART = (
    "stay", "stand", "locked_stand", "start", "end", "aircraft_type", "size_code", "wide_body", "carrier",
    "inbound_carrier", "arrival_traffic", "departure_traffic",
)  # fmt: skip

_CONFLICTS = pl.Schema(
    {
        "stay": pl.Int64(),
        "other_stay": pl.Int64(),
        "stand": pl.String(),
        "flight": pl.String(),
        "other_stand": pl.String(),
        "other_flight": pl.String(),
        "p_conflict": pl.Float64(),
        "conflict_min": pl.Float64(),
    }
)


class Fault(NamedTuple):
    """A rule that is broken, and the rows of the one or two stays that break it."""

    message: Message
    stays: tuple[int, ...]
    is_locked: bool
    """Whether the planner could not mend it, because those stays are locked."""


@dataclass(frozen=True, eq=False)
class Verdict:
    faults: list[Fault]
    pairs: pl.DataFrame
    """Each two aircraft that may be in each other's way, with the chance and the expected minutes; likeliest first."""
    p_conflict: Floats
    """For each stay, the chance of any conflict. It is NaN without a stand."""
    conflict_min: Floats
    """For each scenario, the minutes of all conflicts."""
    with_stand: int
    at_bridge: int

    @property
    def conflicts(self) -> pl.DataFrame:
        """The likely conflicts."""
        return self.likely_pairs.drop("stay", "other_stay")

    @property
    def likely_pairs(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("p_conflict") >= LIKELY)

    def to_dict(self) -> dict[str, Any]:
        low, middle, high = np.quantile(self.conflict_min, (0.1, 0.5, 0.9)).round().tolist()
        return {
            "with_stand": self.with_stand,
            "at_bridge": self.at_bridge,
            "conflict_min": round(float(self.conflict_min.mean()), 1),
            "conflict_min_q10": low,
            "conflict_min_q50": middle,
            "conflict_min_q90": high,
            "faults": [fault.message.to_dict() for fault in self.faults],
            "conflicts": self.conflicts.to_dicts(),
        }


def check(stays: Stays, apron: Apron, allocation: Allocation, gap_min: int) -> Verdict:
    parts = allocation.parts(stays)
    on_stand: dict[str, list[Part]] = defaultdict(list)
    placed = parts.table.select(_OF_PART).with_row_index("row").drop_nulls("stand")
    for part in placed.sort("start", "row").iter_rows(named=True):
        on_stand[part["stand"]].append(part | {"name": stays.name(part["stay"])})
    stands = {stand.name: stand for stand in apron.stands}

    faults = [
        _fault(message, part)
        for name, its_parts in on_stand.items()
        for part in its_parts
        for message in _limits_broken(part, stands.get(name), stays.at)
    ]
    sharing = [pair for its_parts in on_stand.values() for pair in combinations(its_parts, 2)]
    pairs = [(one, other) for one, other in (*sharing, *_neighbouring(apron, on_stand)) if one["stay"] != other["stay"]]
    faults += [_fault(message, *pair) for pair in pairs if (message := _too_close(*pair, gap_min))]

    table, p_conflict, conflict_min = _conflicts(parts, pairs, len(stays))
    p_conflict[[name is None for name in allocation.stands]] = np.nan
    return Verdict(
        faults=list({(fault.message.code, fault.stays): fault for fault in faults}.values()),
        pairs=table,
        p_conflict=p_conflict,
        conflict_min=conflict_min,
        with_stand=sum(name is not None for name in allocation.stands),
        at_bridge=sum(bool(stands[name].contact) for name in allocation.stands if name in stands),
    )


def _fault(message: Message, *parts: Part) -> Fault:
    return Fault(message, tuple(part["stay"] for part in parts), all(part["locked_stand"] for part in parts))


def _limits_broken(part: Part, stand: Stand | None, at: datetime) -> Iterator[Message]:
    names = {"flight": part["name"], "stand": part["stand"]}
    if stand is None:
        yield Message("stands.fault_unknown_stand", **names)
        return
    is_other_type = stand.types and (part["aircraft_type"] or "").upper() not in stand.types
    is_too_large = stand.size_code and part["size_code"] > stand.size_code
    if is_other_type or is_too_large or stand.wide_body not in (None, part["wide_body"]):
        yield Message("stands.fault_type", type=part["aircraft_type"] or "?", **names)
    if stand.carriers and (part["carrier"] or part["inbound_carrier"] or "").upper() not in stand.carriers:
        yield Message("stands.fault_carrier", **names)
    for wanted, taken in (
        (part["arrival_traffic"], stand.arrival_traffic),
        (part["departure_traffic"], stand.departure_traffic),
    ):
        if wanted and taken and wanted != taken:
            yield Message("stands.fault_traffic", **names)
    start, end = (at.replace(second=0, microsecond=0) + timedelta(minutes=part[name]) for name in ("start", "end"))
    if start < end and any(start < (opens or end) and (closes or start) < end for closes, opens in stand.closures):
        yield Message("stands.fault_closed", **names)


def _neighbouring(apron: Apron, on_stand: dict[str, list[Part]]) -> list[tuple[Part, Part]]:
    """Each two aircraft that would break a neighbour rule if they were there at once."""
    pairs = {}
    meant = cache(partial(_meant, on_stand=on_stand))
    for side, other_side in apron.neighbour_rules:
        for pair in product(meant(side), meant(other_side)):
            first, second = sorted(pair, key=lambda part: (part["start"], part["row"]))
            pairs[first["row"], second["row"]] = (first, second)
    return list(pairs.values())


def _meant(side: Side, on_stand: dict[str, list[Part]]) -> list[Part]:
    return [
        part
        for part in on_stand.get(side.stand, ())
        if not side.types or part["aircraft_type"] is None or part["aircraft_type"].upper() in side.types
        if side.size_code is None or part["size_code"] >= side.size_code
    ]


def _too_close(first: Part, second: Part, gap_min: int) -> Message | None:
    """`first` does not start after `second`."""
    if first["end"] <= first["start"] or second["end"] <= second["start"]:
        return None
    between_min = second["start"] - first["end"]
    names = {"flight": first["name"], "other": second["name"], "stand": first["stand"]}
    if first["stand"] != second["stand"]:
        return Message("stands.fault_neighbours", other_stand=second["stand"], **names) if between_min < 0 else None
    if between_min < 0:
        return Message("stands.fault_overlap", minutes=min(first["end"], second["end"]) - second["start"], **names)
    return Message("stands.fault_gap", minutes=between_min, gap=gap_min, **names) if between_min < gap_min else None


def _conflicts(parts: Stays, pairs: list[tuple[Part, Part]], count: int) -> tuple[pl.DataFrame, Floats, Floats]:
    """The table of pairs, each stay's chance of a conflict, and each scenario's minutes of conflict."""
    has_conflict = np.zeros((count, parts.inblock.shape[1]), bool)
    total_min = np.zeros(parts.inblock.shape[1])
    earliest, latest = parts.inblock.min(axis=1).tolist(), parts.offblock.max(axis=1).tolist()
    may_meet = [
        (one, other)
        for one, other in pairs
        if earliest[other["row"]] < latest[one["row"]] and earliest[one["row"]] < latest[other["row"]]
    ]
    rows = []
    for begin in range(0, len(may_meet), PAIRS_AT_ONCE):
        some = may_meet[begin : begin + PAIRS_AT_ONCE]
        both = np.array([(one["row"], other["row"]) for one, other in some]).T
        overlap_min = (parts.offblock[both].min(axis=0) - parts.inblock[both].max(axis=0)).clip(0)
        total_min += overlap_min.sum(axis=0)
        meets = overlap_min > 0
        chances, minutes = meets.mean(axis=1).tolist(), overlap_min.mean(axis=1).tolist()
        for place in np.flatnonzero(chances).tolist():
            one, other = some[place]
            has_conflict[one["stay"]] |= meets[place]
            has_conflict[other["stay"]] |= meets[place]
            names = (one["stay"], other["stay"], one["stand"], one["name"], other["stand"], other["name"])
            rows.append((*names, chances[place], minutes[place]))
    table = pl.DataFrame(rows, _CONFLICTS, orient="row")
    return table.sort("p_conflict", descending=True, maintain_order=True), has_conflict.mean(axis=1), total_min
