"""What was known when. Every forecast sees the record through this, and through nothing else.

Each field of the flights becomes a `FieldHistory` of numbers. A text is its code: its place among the sorted texts.
"""

from collections.abc import Callable
from copy import copy
from datetime import datetime
from functools import cache, cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.core.meanwhile import FEWEST_ROWS_FOR_A_THREAD, meanwhile
from offblock.core.memo import Memo
from offblock.core.workers import THREADS, side_by_side
from offblock.ops.field_history import FieldHistory, Revisions, padded
from offblock.ops.fields import (
    ACTUALS,
    ESTIMATES,
    FROM_THE_START,
    MOVEMENTS,
    PLANNED,
    TIME,
    Kind,
    Known,
    field_named,
    from_text,
    is_task_time,
)
from offblock.ops.instants import as_floats, to_minutes
from offblock.ops.operations import SCHEDULED, Operations
from offblock.ops.schema import KEY
from offblock.ops.standards import USUAL_SEATS

PLAIN_TAXI_OUT_MIN = 15
PLAIN_TAXI_IN_MIN = 6
"""Round averages of US flights, for estimates that have nothing better to go by."""

_PLAN_COLUMNS = {*KEY, "id", "inbound_id", "destination", "posted_at", "paired_at", *PLANNED}
_INDEPENDENT_FACTS = {*ACTUALS, *ESTIMATES, *PLANNED, "cancelled"}
"""These facts, and the tasks' times, rest on no other. They stay as they are until they have an update of their own."""


LegTest = Callable[["Timeline"], Bools]
"""Tells which of a timeline's legs are meant."""


def present(rows: Ints | Floats) -> pl.Series:
    """Row numbers or codes as a Series for Polars' `gather`. Each −1 or NaN becomes a null, and so gathers a null."""
    return pl.Series(np.where(rows < 0, np.nan, rows), nan_to_null=True).cast(pl.UInt32)


def as_codes(values: Floats) -> Ints:
    """Codes that are held as floats, as those of a fact are, as whole numbers with −1 for unknown."""
    return np.asarray(np.fmax(values, -1).astype(np.int64))


class _CodedTexts(NamedTuple):
    """The sorted texts of one or two columns, and for each column the place of every leg's text among them."""

    names: pl.Series
    codes: dict[str, Ints]


class _RowsById(NamedTuple):
    """A table in which the row of a leg is `rows[id - id_before_first]`. Its first and last entries are both −1."""

    id_before_first: int
    rows: Ints


class Timeline:
    """The legs of one period as arrays, in minutes since 1970.

    A leg is named by its row in `legs`. Every array has one more entry at the end, so row −1 means
    "no such leg" and reads as unknown.
    """

    def __init__(self, ops: Operations, now: datetime | None = None) -> None:
        """A leg has one destination here: the one that was known at `now`, or else the first."""
        self.ops = ops
        corrections = self._updates_of("destination").filter(col("known_at") <= (now or FROM_THE_START))
        self.legs = ops.flights
        if len(corrections):
            known = corrections.unique("id", keep="last").select("id", destination="value")
            self.legs = self.legs.update(known, on="id", include_nulls=True)
        self.sobt = self._minutes(col("sobt"))
        self.sibt = self._minutes(col("sibt"))
        self.scheduled = self._minutes(SCHEDULED)
        self.posted_at = np.fmax(self._minutes(col("posted_at")), -np.inf)
        """When each leg was first known. A forecast made before then does not see it."""
        self._has_posted_legs = self.legs["posted_at"].count() > 0
        self._facts = Memo[str, FieldHistory]()
        self._texts = Memo[str, _CodedTexts]()
        self.plan = object()
        """The same object in timelines that are known to have the same legs in the same rows, on the same aircraft."""

    def __len__(self) -> int:
        return len(self.legs)

    @property
    def threads(self) -> int:
        """How many threads to use for work on every leg."""
        return THREADS if len(self) >= FEWEST_ROWS_FOR_A_THREAD else 1

    def prepare(self) -> None:
        """Work out on every core what all forecasts read, which is faster than as it is needed."""
        if self.threads == 1:
            return
        texts = (partial(self.codes, column) for column in ("registration", "origin", "number", "carrier"))
        side_by_side(*texts, lambda: [self.fact(name).first for name in (*MOVEMENTS, "cancelled")])

    def start_on_routes(self) -> None:
        """Let another core work out where the legs go and when they left, while this one sorts them by aircraft."""
        work = (
            partial(self.codes, "origin"),
            lambda: [self.fact(name).first for name in ("aobt", "atot", "cancelled")],
        )
        for each in work:
            meanwhile(each, rows=len(self))

    def with_facts(self, facts: dict[str, FieldHistory]) -> Self:
        """The same legs, with these facts in place of their own."""
        other: Self = copy(self)
        other._facts = Memo(facts)
        return other

    def followed_by(self, ops: Operations, now: datetime | None = None) -> "Timeline":
        """The timeline of a later state of the same event store. It keeps what was worked out here and still holds."""
        later = Timeline(ops, now)
        if not all(later.legs[name].equals(self.legs[name]) for name in _PLAN_COLUMNS):
            return later

        @cache
        def is_unchanged(name: str) -> bool:
            ours, theirs = self._updates.get((name,)), later._updates.get((name,))
            return ours is theirs if ours is None or theirs is None else ours.equals(theirs)

        later._texts = self._texts.only(is_unchanged)
        later._facts = self._facts.only(
            lambda name: (name in _INDEPENDENT_FACTS or is_task_time(name)) and is_unchanged(name)
        )
        if is_unchanged("registration") and is_unchanged("sobt"):
            later.plan = self.plan
        return later

    def rows_of(self, ids: pl.Series) -> Ints:
        """The row of each id, or −1 where the period has no such leg."""
        id_before_first, rows = self._rows_by_id
        entries = ids.cast(pl.Int64).fill_null(-1).to_numpy() - id_before_first
        # An id outside the period is clipped onto one of the two end entries, which are both −1.
        return np.asarray(rows.take(entries, mode="clip"))

    def names(self, column: str) -> pl.Series:
        """The sorted values that a text column takes. `origin` and `destination` share theirs."""
        return self._coded(column).names

    def codes(self, column: str) -> Ints:
        """Each leg's place in `names(column)` as planned, or −1."""
        return self._coded(column).codes[column]

    def encode(self, column: str, texts: pl.Series) -> Ints:
        """The place of each text in `names(column)`, or −1."""
        coded = texts.cast(pl.Enum(self.names(column)), strict=False).to_physical()
        return coded.cast(pl.Int64).fill_null(-1).to_numpy()

    def fact(self, name: str) -> FieldHistory:
        """A column of flights, an estimate, or `<task>_start` or `<task>_end`. Text comes as its code."""
        return self._facts.get(name, partial(self._make_fact, name))

    def at(self, name: str, rows: Ints, now: Floats) -> Floats:
        """What was known of this fact of each of `rows`, at its minute in `now`."""
        return self.fact(name).at(rows, now)

    def latest_text(self, name: str, rows: Ints, now: Floats) -> pl.Series:
        """The latest update of a text that is no fact of its own, or null."""
        updates = self._updates_of(name)
        if updates.is_empty():
            return pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        # A history holds only numbers, so this one holds each update's place in `updates`. It has no logged values.
        revisions = self._as_revisions(updates, np.arange(len(updates), dtype=float))
        places = FieldHistory(self._unknown, self._unknown, revisions).at(rows, now)
        return updates["value"].gather(present(places))

    def left_stand(self, rows: Ints, now: Floats) -> Floats:
        """When each leg was known to have left: its AOBT, or else its take-off less a plain taxi time."""
        return first_known(self.at("aobt", rows, now), self.at("atot", rows, now) - PLAIN_TAXI_OUT_MIN)

    def gone(self, rows: Ints, now: Floats) -> Bools:
        """Whether each leg was known to have left its stand. Any later movement says so too."""
        return np.asarray(np.logical_or.reduce([self.fact(name).is_set(rows, now) for name in MOVEMENTS]))

    def dropped(self, rows: Ints, now: Floats) -> Bools:
        """Whether each leg was known to be cancelled, or was not posted yet."""
        dropped = self.fact("cancelled").is_set(rows, now)
        if self._has_posted_legs:
            dropped |= now < self.posted_at[rows]
        return dropped

    def on_stand(self, rows: Ints, now: Floats) -> Bools:
        """Whether each leg was a departure still to come."""
        return ~(np.isnan(self.sobt[rows]) | self.gone(rows, now) | self.dropped(rows, now))

    def seats(self, rows: Ints, now: Floats) -> Floats:
        """The leg's own figure, or the fleet list's where it has none or the aircraft has been swapped.

        With neither, it is the usual figure for the aircraft's size code.
        """
        aircraft = as_codes(self.at("registration", rows, now))
        own = self.at("seats", rows, now)
        listed = self._fleet_seats[aircraft]
        swapped = aircraft != self.codes("registration")[rows]
        seats = np.where(np.isnan(own) | (swapped & ~np.isnan(listed)), listed, own)
        if self.names("size_code").is_empty():
            return seats
        usual = np.array([*(USUAL_SEATS.get(code, np.nan) for code in self.names("size_code")), np.nan])
        return first_known(seats, usual[as_codes(self.at("size_code", rows, now))])

    @cached_property
    def task_names(self) -> list[str]:
        return self.ops.tasks["task"].unique().sort().to_list()

    @cached_property
    def _rows_by_id(self) -> _RowsById:
        ids = self.legs["id"].cast(pl.Int64).to_numpy()
        before, after = (int(ids.min()) - 1, int(ids.max()) + 1) if len(ids) else (0, 0)
        rows = np.full(after - before + 1, -1)
        rows[ids - before] = np.arange(len(ids))
        return _RowsById(before, rows)

    @cached_property
    def _fleet_seats(self) -> Floats:
        """The seats of each registration's code, from the fleet list."""
        fleet = self.ops.aircraft
        seats = np.full(len(self.names("registration")) + 1, np.nan)
        seats[self.encode("registration", fleet["registration"])] = fleet["seats"].to_numpy()
        # Aircraft that fly no leg here have the code −1, and have just written over the entry for "unknown".
        seats[-1] = np.nan
        return seats

    def _minutes(self, times: pl.Expr) -> Floats:
        column = self.legs.select(times).to_series()
        return padded(to_minutes(column)) if column.count() else self._unknown

    @property
    def _unknown(self) -> Floats:
        """NaN for every leg. It takes no memory."""
        return np.broadcast_to(np.nan, len(self) + 1)

    def _coded(self, column: str) -> _CodedTexts:
        column = "origin" if column == "destination" else column
        return self._texts.get(column, partial(self._make_codes, column))

    def _make_codes(self, column: str) -> _CodedTexts:
        columns = ["origin", "destination"] if column == "origin" else [column]
        # Polars numbers the texts as it meets them, so each is hashed only once. Those numbers are then put in order.
        categories = pl.Categories.random()
        coded = self.legs.select(col(columns).cast(pl.Categorical(categories)))
        texts = categories.to_series().alias(columns[0])
        updated = [] if column == "origin" else [self._updates_of(column)["value"].drop_nulls()]
        names = pl.concat([texts, *updated]).unique().sort()
        place_of_number = np.append(names.search_sorted(texts).cast(pl.Int64).to_numpy(), -1)
        numbers = (each.to_physical().extend_constant(None, 1).fill_null(len(texts)) for each in coded)
        return _CodedTexts(names, {each.name: place_of_number[each.to_numpy()] for each in numbers})

    def _make_fact(self, name: str) -> FieldHistory:
        field = field_named(name)
        revisions = self._revisions(name)
        values = self._logged_values(name)
        known = self._known_in_a_plain_table(field.known, values)
        if field.kind is Kind.OUTCOME and len(revisions.rows):
            # The log's own column holds the last value, which was not known until its update came.
            values = values.copy()
            values[revisions.rows] = np.nan
        return FieldHistory(values, known, revisions, happens=field.known is Known.AS_IT_HAPPENS)

    def _logged_values(self, name: str) -> Floats:
        field = field_named(name)
        if is_task_time(name):
            return self._task_times(name)
        if field.kind is Kind.ESTIMATE:
            return self._unknown
        if name in ("sobt", "sibt"):
            return self.sobt if name == "sobt" else self.sibt
        if field.type == TIME:
            return self._minutes(col(name))
        if field.type == pl.String:
            return np.where(self.codes(name) < 0, np.nan, self.codes(name))
        return padded(as_floats(self.legs[name].cast(pl.Float64))) if self.legs[name].count() else self._unknown

    def _known_in_a_plain_table(self, known: Known, values: Floats) -> Floats:
        """The minute from which each of the logged `values` counts as known, by its field's rule in `known`.

        A plain table does not say when anything was learned, as an update does, so that has to be assumed.
        """
        match known:
            case Known.AS_IT_HAPPENS:
                return np.maximum(values, self.posted_at) if self._has_posted_legs else values
            case Known.AT_SCHEDULED_TIME:
                return np.maximum(self.scheduled, self.posted_at)
            case Known.AT_BOARDING:
                return np.minimum(self.fact("boarding_start").first.known, self.fact("aobt").first.known)
            case Known.AT_OFF_BLOCK:
                return self.fact("aobt").first.known
            case Known.WHEN_DUE_IN:
                left_known, left = self.fact("aobt").first
                due = left + self.sibt - self.sobt
                return np.where(np.isnan(self.sobt), self.sibt, np.fmax(due, left_known))
            case Known.AT_IN_BLOCK:
                return self.fact("aibt").first.known
            case _:
                return np.broadcast_to(-np.inf, len(self) + 1)

    def _task_times(self, name: str) -> Floats:
        task, _, side = name.rpartition("_")
        times = np.full(len(self) + 1, np.nan)
        if (logged := self._tasks.get((task,))) is not None:
            times[self.rows_of(logged["id"])] = to_minutes(logged[side])
            # Tasks of legs outside the period have row −1, and have just written over the entry for "no such leg".
            times[-1] = np.nan
        return times

    @cached_property
    def _tasks(self) -> dict[tuple[object, ...], pl.DataFrame]:
        return self.ops.tasks.partition_by("task", as_dict=True)

    @cached_property
    def _updates(self) -> dict[tuple[object, ...], pl.DataFrame]:
        return self.ops.updates.partition_by("field", as_dict=True)

    def _updates_of(self, name: str) -> pl.DataFrame:
        return self._updates.get((name,), self.ops.updates.clear())

    def _revisions(self, name: str) -> Revisions:
        """A fact's timed updates, with their text read as the numbers of its history."""
        updates = self._updates_of(name)
        if updates.is_empty():
            return Revisions()
        type = field_named(name).type
        typed = updates.select(from_text(col("value"), type)).to_series()
        if type == pl.String:
            values = np.where(typed.is_null(), np.nan, self.encode(name, typed))
        else:
            values = to_minutes(typed) if type == TIME else typed.cast(pl.Float64).to_numpy()
        return self._as_revisions(updates, values)

    def _as_revisions(self, updates: pl.DataFrame, values: Floats) -> Revisions:
        rows = self.rows_of(updates["id"])
        # Rounding up to the second never lets an update count too early.
        known = np.ceil(updates["known_at"].dt.epoch("us").to_numpy() / 1e6) / 60
        in_period = rows >= 0
        return Revisions(rows[in_period], known[in_period], values[in_period])
