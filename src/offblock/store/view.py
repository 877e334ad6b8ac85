"""The flights of one stretch of time as Operations, kept up with the store at little cost."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from io import StringIO
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.ops import schema
from offblock.ops.assembly.operations import MOST_CHUNKS, Assembly, assemble, assembly_of
from offblock.ops.operations import Operations
from offblock.store.events_to_tables import STORED, facts_of, plans_of, updates_in, with_roles
from offblock.store.store import ALWAYS, ENTRY_TABLES, EventStore, Span, StoreOffset

EVENTS_AT_A_TIME = 300_000
"""A store is read in stretches of about this many events, so that a long one need not fit in memory."""

_LONGEST_WEATHER_FORECAST = timedelta(days=2)


class _Tables(NamedTuple):
    facts: pl.DataFrame
    plans: pl.DataFrame
    updates: pl.DataFrame
    assembly: Assembly


@cache
def _nothing_stored() -> _Tables:
    """What every view starts from. Making it takes as long as reading a small day."""
    facts = facts_of(STORED.to_frame())
    roles = with_roles(facts)
    return _Tables(facts, plans_of(roles), updates_in(roles), assembly_of(schema.FLIGHTS.to_frame()))


class StoreView:
    """The legs that are scheduled within `span`. Each call reads only what has been stored since the last."""

    def __init__(self, store: EventStore, span: Span) -> None:
        self.store = store
        self.span = span
        self._lock = RLock()
        self._offset = StoreOffset()
        nothing = _nothing_stored()
        self._assembly = nothing.assembly
        self._ops = Operations()
        self.facts = nothing.facts
        """A row for each field of each event, as of the last call of `operations`. `key` is a hash of its flight."""
        # The flights table and the updates table that the facts make. They are remade only when needed, and until then
        # they are out of date for the flights in `_changed_keys`.
        self._plans = nothing.plans
        self._updates = nothing.updates
        self._changed_keys = self.facts["key"]

    def operations(self) -> Operations:
        """The record, with all that had been stored when this was called."""
        with self._lock:
            offset = self.store.offset()
            ops = self._ops
            if offset.entry > self._offset.entry:
                ops = self._with_new_entries(ops, offset)
            if offset.event > self._offset.event:
                events = self.store.events(self.span, self._offset, offset)
                ops = self._with_new_facts(ops, facts_of(events)) if len(events) else ops
            self._offset = offset
            self._ops = ops
            return ops

    def has_events_after(self, when: datetime) -> bool:
        """Whether any event of these flights became known after `when`."""
        self.operations()
        return bool((self.facts["known_at"] > when).any())

    def operations_known_at(self, when: datetime) -> Operations:
        """The record that the events known by `when` make. No later event can have left a trace in it."""
        with self._lock:
            if not self.has_events_after(when):
                return self._ops
            ops = self._ops
            self._bring_tables_up_to_date()
            facts, plans, updates = self.facts, self._plans, self._updates
        # A flight whose row in the flights table changed after `when` is made again from its earlier facts. Those are
        # few. For all others, it is enough to drop the later updates.
        replanned = plans.filter(col("last_planned") > when)["key"]
        earlier_facts = with_roles(facts.filter(_key_among(replanned), col("known_at") <= when))
        plans = _with_flights_replaced(plans, replanned, plans_of(earlier_facts))
        updates = _with_flights_replaced(updates.filter(col("known_at") <= when), replanned, updates_in(earlier_facts))
        return _with_entries_of(ops, _assembly_of(plans, updates).record)

    def _with_new_entries(self, ops: Operations, offset: StoreOffset) -> Operations:
        start, end = self.span
        spans = {"weather_forecasts": (start - _LONGEST_WEATHER_FORECAST, end), "aircraft": ALWAYS}
        tables: dict[str, Any] = {}
        for kind in ENTRY_TABLES:
            if bodies := self.store.entries(kind, spans.get(kind, self.span), self._offset, offset):
                held: pl.DataFrame = getattr(ops, kind)
                tables[kind] = pl.concat([held, pl.read_ndjson(StringIO("\n".join(bodies)), schema=held.schema)])
        if not tables:
            return ops
        merged = assemble(schema.FLIGHTS.to_frame(), **tables)
        return replace(ops, **{kind: getattr(merged, kind) for kind in tables})

    def _with_new_facts(self, ops: Operations, new: pl.DataFrame) -> Operations:
        """Facts that only add updates are appended to the record. Any others make it be assembled again."""
        rows_of_same_flights = self.facts.select(_key_among(new["key"]).arg_true()).to_series()
        updates = _as_further_updates(new, self.facts[rows_of_same_flights])
        self.facts = pl.concat([self.facts, new], rechunk=self.facts.n_chunks() > MOST_CHUNKS)
        self._changed_keys = pl.concat([self._changed_keys, new["key"]], rechunk=True).unique()
        if updates is None:
            self._bring_tables_up_to_date()
            self._assembly = _assembly_of(self._plans, self._updates)
        else:
            self._assembly = self._assembly.with_updates(updates.drop("key"))
        return _with_entries_of(ops, self._assembly.record)

    def _bring_tables_up_to_date(self) -> None:
        """Make the plans and updates of the changed flights again."""
        if self._changed_keys.is_empty():
            return
        facts = with_roles(self.facts.filter(_key_among(self._changed_keys)))
        self._plans = _with_flights_replaced(self._plans, self._changed_keys, plans_of(facts))
        self._updates = _with_flights_replaced(self._updates, self._changed_keys, updates_in(facts))
        self._changed_keys = self._changed_keys.clear()


def _as_further_updates(new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame | None:
    """The rows that the `new` facts add to the updates table, or None if they change anything else as well.

    `earlier` are the facts that the same flights already had. A fact's role is whether it is plan or update.
    """
    adds_a_flight = new["key"].n_unique() > earlier["key"].n_unique()
    if adds_a_flight:
        return None
    facts = with_roles(pl.concat([earlier, new]))
    is_new = facts["id"] >= new["id"].min()
    changes_a_row = (is_new & facts["shapes_row"]).any()
    # A fact can change the role only of the facts that became known after it, unless it ends a pairing.
    follows_a_new_fact = is_new.shift(1) & (facts["key"].shift(1) == facts["key"])
    new_precedes_earlier = (follows_a_new_fact & ~is_new).any()
    may_change_a_role = new_precedes_earlier or facts["ends_pairing"].any()
    changes_a_role = may_change_a_role and not facts.filter(~is_new).equals(with_roles(earlier))
    return None if changes_a_row or changes_a_role else updates_in(facts.filter(is_new))


def _key_among(keys: pl.Series) -> pl.Expr:
    return col("key").is_in(keys.unique().implode())


def _with_flights_replaced(table: pl.DataFrame, keys: pl.Series, rows: pl.DataFrame) -> pl.DataFrame:
    """The table with `rows` in place of all that it had for `keys`, in the order in which their events came."""
    return pl.concat([table.filter(~_key_among(keys)), rows], how="diagonal").sort("row")


def _assembly_of(plans: pl.DataFrame, updates: pl.DataFrame) -> Assembly:
    return assembly_of(plans.drop("key", "last_planned"), updates=updates.drop("key"))


def _with_entries_of(others: Operations, ops: Operations) -> Operations:
    """The record with the weather and the fleet list of `others`."""
    return replace(ops, **{kind: getattr(others, kind) for kind in ENTRY_TABLES})


def stretches_of(place: str | Path) -> Iterator[Operations]:
    """All that an event store holds, a stretch of the schedule at a time. `place` is its SQLite file or its URL.

    The store is not changed, even if it is of an earlier revision. The fleet list comes with the first.
    """
    with EventStore(place, read_only=True) as store:
        for span in store.stretches(EVENTS_AT_A_TIME):
            try:
                ops = StoreView(store, span).operations()
            except pl.exceptions.PolarsError as error:
                raise OffblockError("store.damaged", store=store.name) from error
            own_forecasts = ops.weather_forecasts.filter(col("valid_from") >= span[0])
            fleet = ops.aircraft if span[0] == ALWAYS[0] else ops.aircraft.clear()
            yield replace(ops, weather_forecasts=own_forecasts, aircraft=fleet)
