"""Where things stand before the planner runs: the existing plan, what is locked, and what had to be assumed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.aircraft_sizes import is_wide_body
from offblock.ops.instants import minute_of
from offblock.outlook.legs import plain_name
from offblock.planning.stands.allocation import Allocation, Tow
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.finding import UNPAIRED_MIN
from offblock.planning.stands.stays import Stays
from offblock.readers.layouts.headers import listed

USUAL_SIZE = "C"

REPLAN_SHARE = 0.5
"""If more than this share of the aircraft still to come have a stand, there is a plan to be kept."""

MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class Present:
    stays: Stays
    """With `locked_stand`, `is_late`, `wide_body`, and `locked` for the user's locks. Each has a `size_code`."""
    allocation: Allocation
    """The existing plan, with the user's locks."""
    is_replan: bool
    cautions: list[Message]
    stands_before_locks: list[str | None]


def present_state(
    stays: Stays, apron: Apron, earlier_plan: pl.DataFrame | None, locks: Mapping[str, str | None], *, afresh: bool
) -> Present:
    cautions = [*apron.cautions, *_assumptions(stays.table, apron)]
    stands: list[str | None] = stays.table["old_stand"].to_list()
    locked, tows = [False] * len(stays), {}
    on_ground = stays.array("on_ground")
    for row, given in _matched(stays, earlier_plan, cautions):
        # Where an aircraft really stands, the record knows better than a plan.
        if not (on_ground[row] and stands[row]):
            stands[row] = given["stand"]
        locked[row] = bool(given["locked"] and stands[row])
        if (tow := _tow(given, stays, apron)) and stands[row] and (tow.away <= 0 or not afresh):
            tows[row] = tow
    before_locks = [apron.spelled(name) for name in stands]
    for flight, stand in locks.items():
        row = stays.find(flight)
        stands[row], locked[row] = stand or stands[row], True
        if apron.spelled(stands[row]) not in apron.place:
            raise OffblockError("stands.nothing_to_lock", flight=flight, stand=stands[row] or "?")
    stands = [apron.spelled(name) for name in stands]

    # An aircraft of unknown size is taken to be as large as the largest known one, which is the safe mistake.
    sizes = stays.table["size_code"].fill_null(_assumed_size(stays.table))
    wide_body = [is_wide_body(*each) for each in zip(stays.table["aircraft_type"], sizes, strict=True)]
    stays = stays.with_columns(
        old_stand=pl.Series(stands, dtype=pl.String),
        locked=pl.Series(locked, dtype=pl.Boolean),
        is_late=stays.surely_late(),
        size_code=sizes,
        wide_body=pl.Series(wide_body, dtype=pl.Boolean),
    ).with_columns(locked_stand=pl.when(col("locked") | col("on_ground")).then("old_stand"))
    has_plan = is_a_plan(stays)
    stays = stays.released() if has_plan else stays
    return Present(stays, Allocation(stands, tows), has_plan and not afresh, cautions, before_locks)


def is_a_plan(stays: Stays) -> bool:
    """Whether so many of the aircraft still to come have a stand that there is a plan to be kept."""
    coming = stays.table.filter(~col("on_ground"))
    return coming["old_stand"].count() > REPLAN_SHARE * len(coming)


def _matched(stays: Stays, plan: pl.DataFrame | None, cautions: list[Message]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row of an earlier plan with its stay's row. A name that several stays have means them in their order."""
    if plan is None:
        return
    names = stays.table.select(plain_name(col(name)) for name in ("id", "inbound_id", "flight", "inbound_flight"))
    rows_of_name: dict[str, list[int]] = {}
    for column in names:
        for row, name in enumerate(column):
            rows_of_name.setdefault(name, []).append(row)
    taken: set[int] = set()
    unmatched = []
    for given in plan.with_columns(name=plain_name(pl.coalesce("id", "flight"))).iter_rows(named=True):
        if rows := [row for row in rows_of_name.get(given["name"], ()) if row not in taken]:
            taken.add(rows[0])
            yield rows[0], given
        else:
            unmatched.append(given["flight"] or _flight_of_id(given["id"]))
    if unmatched:
        cautions.append(Message("stands.plan_rows_unmatched", count=len(unmatched), names=_some(unmatched)))


def _flight_of_id(flight_id: str) -> str:
    """XA12, from XA/12/LHR/2024-06-30T18:00:00Z."""
    return "".join(flight_id.split("/")[:2])


def _tow(given: dict[str, Any], stays: Stays, apron: Apron) -> Tow | None:
    if not (given["tow_stand"] and given["tow_away"] and given["tow_back"]):
        return None
    away, back = (round(minute_of(given[name]) - minute_of(stays.at) // 1) for name in ("tow_away", "tow_back"))
    return Tow(str(apron.spelled(given["tow_stand"])), away, back) if back > max(away, 0) else None


def _assumed_size(table: pl.DataFrame) -> str:
    return max([USUAL_SIZE, *table["size_code"].drop_nulls()])


def _assumptions(table: pl.DataFrame, apron: Apron) -> Iterator[Message]:
    table = table.with_columns(name=pl.coalesce("flight", "inbound_flight"))
    if len(lacking := table.filter(col("leg").is_null())):
        yield Message("stands.no_departure", count=len(lacking), names=_some(lacking["name"]), minutes=UNPAIRED_MIN)
    if len(lacking := table.filter(col("inbound_leg").is_null())):
        yield Message("stands.no_arrival", count=len(lacking), names=_some(lacking["name"]), minutes=UNPAIRED_MIN)

    sides = [side for rule in apron.neighbour_rules for side in rule]
    sizes_count = any(stand.size_code or stand.wide_body is not None for stand in apron.stands)
    if (sizes_count or any(side.size_code for side in sides)) and len(
        lacking := table.filter(col("size_code").is_null())
    ):
        names = _some(lacking["aircraft_type"].fill_null(lacking["name"]))
        yield Message("stands.unknown_size", count=len(lacking), names=names, size=_assumed_size(table))

    if types := [name for stand in apron.stands for name in stand.types]:
        unlisted = table.filter(~col("aircraft_type").str.to_uppercase().is_in(types).fill_null(False))
        if len(unlisted) and (all(stand.types for stand in apron.stands) or unlisted["aircraft_type"].has_nulls()):
            names = _some(unlisted["aircraft_type"].fill_null(unlisted["name"]))
            yield Message("stands.unlisted_type", count=len(unlisted), names=names)

    is_unknown = col("inbound_leg").is_not_null() & col("arrival_traffic").is_null()
    is_unknown |= col("leg").is_not_null() & col("departure_traffic").is_null()
    traffic_counts = any(stand.arrival_traffic or stand.departure_traffic for stand in apron.stands)
    if traffic_counts and len(lacking := table.filter(is_unknown)):
        yield Message("stands.unknown_traffic", count=len(lacking), names=_some(lacking["name"]))


def _some(names: Iterable[str | None]) -> str:
    return listed([name or "?" for name in dict.fromkeys(names)], MOST_NAMED)
