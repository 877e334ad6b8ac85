"""Following each flight from one export to the next, although its scheduled time may change.

That time is part of a flight's key, so a retimed flight would otherwise leave behind a twin that never departs.
`ops.identity` says how far a row may reach for its flight.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.core.sorting import repeats
from offblock.ops.fields import MOVEMENTS, TIME
from offblock.ops.identity import LONGEST_RETIMING, LONGEST_UNSEEN_RETIMING, KnownFlight, KnownFlights, LegKey
from offblock.ops.operations import SCHEDULED
from offblock.ops.schema import empty

ALREADY_KNOWN = -1
"""The number of the export that stands for the flights which were known before any other."""


class FlightStage(IntEnum):
    WAITING = 0
    CANCELLED = 1
    OFF_BLOCK = 2
    """It may still come back to its stand."""
    FLOWN = 3


STAGE = (
    pl.when(pl.any_horizontal(col(MOVEMENTS[1:]).is_not_null()))
    .then(FlightStage.FLOWN.value)
    .when(col("aobt").is_not_null())
    .then(FlightStage.OFF_BLOCK.value)
    .when("cancelled")
    .then(FlightStage.CANCELLED.value)
    .otherwise(FlightStage.WAITING.value)
    .alias("stage")
)

_DEPARTS = col("sobt").is_not_null()
_NAME = ["carrier", "number", "airport", "departs"]
_SCOPE = ["carrier", "airport"]
_FOUND = pl.Schema({"place": pl.UInt32, "first": TIME, "is_outdated": pl.Boolean, "is_stale": pl.Boolean})


class _Row(NamedTuple):
    place: int
    """Its index among the rows that `retimed_rows` was given."""
    export: int
    stage: int
    first: datetime | None
    """The scheduled time in its flight's key. Only a row that is ALREADY_KNOWN has one."""
    leg: LegKey


class _FoundRow(NamedTuple):
    """A row of the table that `retimed_rows` gives."""

    place: int
    first: datetime
    is_outdated: bool
    is_stale: bool


@dataclass(frozen=True)
class _Coverage:
    """The scheduled times that one export spans, and those that all earlier exports span (`known_first`, `known_last`).

    If it `repeats_known_flights`, it is a fresh copy of the same table, and so a flight that it lacks may have moved.
    """

    first: datetime
    last: datetime
    known_first: datetime | None
    known_last: datetime | None
    repeats_known_flights: bool

    def covers(self, time: datetime) -> bool:
        return self.first <= time <= self.last

    def was_covered(self, time: datetime) -> bool:
        """Whether an earlier export would have listed a flight at this time."""
        return bool(self.known_first and self.known_last and self.known_first <= time <= self.known_last)


def retimed_rows(rows: pl.DataFrame, *, is_rewritten: bool = False) -> pl.DataFrame:
    """The rows that may be of a retimed flight, each with its `place` in `rows` and its flight's `first` time.

    `rows` have the columns of a LegKey, their `stage` and the number of their `export`, oldest first. Those that are
    ALREADY_KNOWN give their flight's `first` time. `is_rewritten` says that the last export has replaced a file.

    A row `is_outdated` if its own export gives its flight a later word, and `is_stale` if an earlier export has.
    """
    is_one_export, is_any_waiting = rows.select(
        (col("export").min() == col("export").max()), (col("stage") == FlightStage.WAITING.value).any()
    ).row(0)
    if is_one_export and not is_any_waiting:
        # Within one export, only a row that is still waiting can be another's earlier plan.
        return empty(_FOUND)
    rows = rows.with_row_index("place").with_columns(
        scheduled=SCHEDULED, departs=_DEPARTS, airport=pl.when(_DEPARTS).then("origin").otherwise("destination")
    )
    doubtful = _with_a_near_namesake(rows)
    if doubtful.is_empty():
        return empty(_FOUND)
    first = col("first") if "first" in rows else pl.lit(None)
    table = doubtful.sort("export", "stage", "place").select("place", "export", "stage", first, *LegKey._fields)
    told = [_Row(place, export, stage, first, LegKey(*leg)) for place, export, stage, first, *leg in table.rows()]
    # A departure and an arrival alone are told from each other here. `legs` joins them later.
    found: list[_FoundRow] = []
    exports = _coverage_of_each_export(doubtful if is_one_export else rows, is_rewritten)
    for departs in (True, False):
        follower = _Follower()
        for export, listed in groupby((row for row in told if bool(row.leg.sobt) == departs), lambda row: row.export):
            follower.take(list(listed), exports[export])
        found += follower.found()
    return pl.DataFrame(found, _FOUND, orient="row")


class _Follower:
    """Finds the flight of each row, an export at a time."""

    def __init__(self) -> None:
        self._schedule = KnownFlights()
        self._latest_row_of: dict[KnownFlight, _Row] = {}
        self._flight_of_place: dict[int, KnownFlight] = {}
        self._outdated: set[int] = set()
        self._stale: set[int] = set()

    def found(self) -> Iterator[_FoundRow]:
        for place, flight in self._flight_of_place.items():
            yield _FoundRow(place, flight.first.scheduled, place in self._outdated, place in self._stale)

    def take(self, rows: list[_Row], export: _Coverage) -> None:
        """The rows must be in order of stage, so that a flight's furthest row is its last word."""
        listed = {flight for row in rows if (flight := self._schedule.find(row.leg))}
        retimed = self._retimed(rows, export, listed)
        for row in rows:
            if row.first:
                flight = self._schedule.add(_at(row.leg, row.first))
            else:
                flight = (
                    self._schedule.find(row.leg)
                    or retimed.get(row.place)
                    or self._too_close_for_two(row)
                    or self._schedule.add(row.leg)
                )
            self._note(row, flight)
        self._outdated |= {row.place for row in rows if not self._flight_of_place[row.place].is_due_at(row.leg)}

    def _note(self, row: _Row, flight: KnownFlight) -> None:
        self._flight_of_place[row.place] = flight
        latest = self._latest_row_of.get(flight)
        if latest and latest.stage == FlightStage.FLOWN and row.stage == FlightStage.WAITING:
            if flight.gap_to(row.leg):
                # This row was written before the flight got the time at which it flew.
                self._stale.add(row.place)
                if latest.export != ALREADY_KNOWN:
                    flight.first = row.leg
            return
        flight.answer_to(row.leg.sobt, None if row.leg.sobt else row.leg.sibt)
        self._latest_row_of[flight] = row

    def _retimed(self, rows: list[_Row], export: _Coverage, listed: set[KnownFlight]) -> dict[int, KnownFlight]:
        """For each new row, the flight of an earlier export that it has taken the place of, if any."""
        pairs = [
            (gap, row.place, flight)
            for row in rows
            if not self._schedule.find(row.leg)
            for gap, flight in self._schedule.near(row.leg, LONGEST_RETIMING)
            if flight not in listed and gap <= self._reach(row, self._latest_row_of[flight], export)
        ]
        # Where a number flies a route several times a day, the nearest times belong together.
        retimed: dict[int, KnownFlight] = {}
        for _, place, flight in sorted(pairs, key=lambda pair: pair[:2]):
            if place not in retimed and flight not in retimed.values():
                retimed[place] = flight
        return retimed

    @staticmethod
    def _reach(row: _Row, earlier: _Row, export: _Coverage) -> timedelta:
        """How far a flight may have moved, if it was `earlier` listed and this export lacks it."""
        round_trip = earlier.leg.round_trip if earlier.stage == FlightStage.WAITING else timedelta()
        if earlier.stage == FlightStage.FLOWN or not export.repeats_known_flights:
            return round_trip
        if export.was_covered(row.leg.scheduled):
            return LONGEST_RETIMING
        if earlier.stage == FlightStage.OFF_BLOCK:
            # Many exports drop a flight once it has left, and the new row may only now have come into view.
            return earlier.leg.round_trip
        return LONGEST_RETIMING if export.covers(earlier.leg.scheduled) else max(LONGEST_UNSEEN_RETIMING, round_trip)

    def _too_close_for_two(self, row: _Row) -> KnownFlight | None:
        """A flight that one aircraft could not fly as well as this row's, where one of the two has not begun."""
        for gap, flight in self._schedule.near(row.leg, LONGEST_RETIMING):
            other = self._latest_row_of[flight]
            is_one_waiting = FlightStage.WAITING in (row.stage, other.stage)
            replaces_a_cancelled_flight = FlightStage.CANCELLED in (row.stage, other.stage)
            aircraft = {row.leg.registration, other.leg.registration} - {None}
            may_be_one = is_one_waiting and not replaces_a_cancelled_flight and len(aircraft) < 2
            are_both_planned = row.export == other.export and row.stage == other.stage == FlightStage.WAITING
            if are_both_planned and row.leg.is_another_days(other.leg):
                continue
            if may_be_one and gap < other.leg.round_trip:
                return flight
        return None


def _at(leg: LegKey, scheduled: datetime) -> LegKey:
    return leg._replace(sobt=scheduled, sibt=None) if leg.sobt else leg._replace(sibt=scheduled)


def _with_a_near_namesake(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows whose number has two times at their airport that may be one flight. Most tables have none."""
    is_named = col("number").is_not_null() & col("scheduled").is_not_null()
    may_move = col("stage") < FlightStage.FLOWN.value
    if "first" in rows:
        may_move |= col("first") != col("scheduled")
    # Whole numbers that stand for a name and a day are far quicker to compare than the names themselves. The hash is
    # made smaller so that a day can be added to it without overflow. A clash only keeps a row that need not be kept.
    name = rows.select(col(_NAME).to_physical()).hash_rows() // 2**20
    rows = rows.with_columns(name=name.cast(pl.Int64), day=col("scheduled").dt.epoch("d"))

    def around(some: pl.DataFrame, among: pl.DataFrame) -> pl.DataFrame:
        """The rows in `among` with the name of a row in `some`, on its day or the day before or after."""
        days = pl.concat(some["name"] + some["day"] + step for step in (-1, 0, 1))
        return among.filter((col("name") + col("day")).is_in(days.implode()), is_named)

    candidates = around(rows.select("name", "day").filter(rows.select(may_move & is_named).to_series()), rows)
    times = candidates.select("name", "day", "scheduled").sort("name", "scheduled")
    gap = col("scheduled").diff()
    is_near = (col("name") == col("name").shift()) & (gap > timedelta()) & (gap <= LONGEST_RETIMING)
    return around(times.filter(is_near), rows)


def _coverage_of_each_export(rows: pl.DataFrame, is_rewritten: bool) -> dict[int, _Coverage]:
    """The coverage of each export, by its number.

    Of earlier exports, only the carriers and airports that this one lists are counted, since the others may have
    exports of their own.
    """
    rows = rows.select("export", "scheduled", *_NAME).drop_nulls("scheduled")
    ends = rows.group_by("export", *_SCOPE).agg(first=col("scheduled").min(), last=col("scheduled").max())
    ends = ends.unpivot(index=["export", *_SCOPE], value_name="scheduled")
    exports = {}
    for (export,), own in ends.group_by("export"):
        known = _known_before(own, ends.filter(col("export") < export))
        exports[export] = _Coverage(*_span(own["scheduled"]), *_span(known), is_rewritten)
    if not is_rewritten and _has_a_flight_in_two_exports(rows):
        exports |= {each: replace(exports[each], repeats_known_flights=True) for each in _repeating(rows, exports)}
    return exports


def _has_a_flight_in_two_exports(rows: pl.DataFrame) -> bool:
    """A quick look, which spares the files of a long log the slow `_repeating`. A clash of hashes costs only time."""
    hashes = rows.select(col("scheduled", *_NAME).to_physical()).hash_rows()
    repeated = rows.select("export", flight=hashes).filter(
        hashes.is_in(pl.Series(repeats(hashes.to_numpy())).implode())
    )
    return repeated.n_unique() > repeated["flight"].n_unique()


def _repeating(rows: pl.DataFrame, exports: dict[int, _Coverage]) -> Iterator[int]:
    """The exports that have at least half of the known flights, in the times that they share with earlier ones.

    One part of a table that was split into several files has none of them.
    """
    listed = rows.unique().with_columns(
        flight_since=col("export").min().over(*_NAME, "scheduled"), name_since=col("export").min().over(_NAME)
    )
    first_listed = listed.filter(col("export") == col("flight_since"))
    for (export,), own in listed.group_by("export"):
        if (own["flight_since"] < export).any():
            spans = exports[export]
            known = _known_before(own, first_listed.filter(col("export") < export))
            could_repeat = min(
                known.is_between(spans.first, spans.last).sum(),
                own["scheduled"].is_between(spans.known_first, spans.known_last).sum(),
            )
            # A retimed flight is repeated too, although only its name shows that.
            if 2 * (own["name_since"] < export).sum() >= could_repeat:
                yield export


def _known_before(own: pl.DataFrame, earlier: pl.DataFrame) -> pl.Series:
    return earlier.join(own, _SCOPE, "semi", nulls_equal=True)["scheduled"]


def _span(times: pl.Series) -> tuple[datetime, datetime]:
    first, last = times.to_frame("time").select(first=col("time").min(), last=col("time").max()).row(0)
    return first, last
