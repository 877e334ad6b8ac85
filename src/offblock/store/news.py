"""What is new in an export, by the rule in `ops.merging`.

The service also knows when each event came. So it can tell an export that only lags behind the messages.

A cell is one field of one flight. An export's cells gain columns on their way through `news_in`:

- From `judged`: the value that the source `said` last time, whether the cell `has_changed` since, whether the source
  had the flight before (`was_listed`), and whether the cell `is_news`.
- From `_beside_history`: what the store holds, and since when.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.ops.export_order import Export
from offblock.ops.fields import INBOUND_PREFIX, PLANNED, TIME, as_text, time_in
from offblock.ops.merging import CELL, STATEMENTS, judged
from offblock.ops.operations import SCHEDULED
from offblock.ops.schema import conform
from offblock.store.events_to_tables import PAIRING, PLAN, with_echoes, with_names
from offblock.store.exports import CELLS, PreviousExport

LONGEST_LAG = timedelta(minutes=20)
"""For this long after a value was replaced, an export that newly shows it is taken to be lagging."""

LONGEST_RETURN = timedelta(hours=12)
"""An aircraft that returns to its stand does so within this time of leaving it."""

LIVE_WITHIN = timedelta(days=2)
"""What is first told of a flight longer ago than this is history, and counts as known when it happened."""

SHORTEST_LOG = timedelta(hours=12)
"""An export is history too if its flights span this long and are all past, as in yesterday's log."""

_FACT = ["flight", "known_at", "field", "value"]
_FIELD = col("field")
_VALUE = col("value")


@dataclass(frozen=True)
class Drop:
    """One export, as it was read at `now`."""

    export: Export
    facts: pl.DataFrame
    """`flight, known_at, field, value, dated`. A fact is `dated` if it is an update, with a time of its own."""
    now: datetime
    lists_flights: bool
    """Whether it has a whole row for each flight, so that an empty cell means something. A table of tasks has not."""
    damaged_numbers: frozenset[str | None] = frozenset()
    """The flight numbers of rows with a cell that could not be read."""


class News(NamedTuple):
    facts: pl.DataFrame
    """What is to be stored: `flight, known_at, field, value`."""
    cells: pl.DataFrame
    """The source's last word on each cell from now on, with the columns of CELLS."""
    overtaken_flights: int
    """How many of its flights were passed over, because a newer export has listed them."""


def news_in(drop: Drop, previous: PreviousExport, stored: pl.DataFrame) -> News:
    """Compare an export with the `previous` one of its source, and with the `stored` facts of those days."""
    # A row of an updates table says itself when it became known. An estimate in a flights table is dated `now`.
    has_own_time = col("dated") & (col("known_at") != drop.now)
    updates = drop.facts.filter(has_own_time).join(stored, _FACT, "anti", nulls_equal=True)
    listed = drop.facts.filter(~has_own_time).unique(CELL, keep="last", maintain_order=True).drop("dated")
    newer = previous.cells_newer_than(drop.export, listed["flight"])
    cells = listed.join(newer, ["flight"] if drop.lists_flights else CELL, "anti", maintain_order="left")
    overtaken_flights = listed["flight"].n_unique() - cells["flight"].n_unique()
    said = previous.cells.join(cells, "flight", "semi")  # What the source last said of the same flights.
    if drop.lists_flights:
        cells = pl.concat([cells, _emptied(cells, said)], how="diagonal")

    # Most flights are just as they were, and need no judging.
    changed = cells.join(said, [*CELL, "value"], "anti", nulls_equal=True).select("flight").unique()
    unchanged = cells.join(changed, "flight", "anti").join(said.select(*CELL, "said_at"), CELL)
    cells, said, stored = (table.join(changed, "flight", "semi") for table in (cells, said, stored))
    history = _history(stored, drop.now)
    cells = _beside_history(_judged(cells, said, history, drop, previous), said, history)
    believed = cells.filter(~_is_lagging(drop.now))
    believed = believed.with_columns(said_at=pl.when("has_changed").then(drop.now).otherwise("said_at"))
    # That an export has taken a decision up is stored too, or its return to the old value would pass for an echo.
    is_untold = _VALUE.ne_missing(col("current")) | col("is_decided").fill_null(False)
    new = believed.filter(_with_whole_pairings(col("is_news") & is_untold))

    facts = pl.concat([_ended_pairings(new, drop.now), _dated(new, stored, drop), updates.select(_FACT)])
    remembered = pl.concat([unchanged, believed.select(unchanged.columns)])
    return News(facts, _remembered(remembered, previous, drop), overtaken_flights)


def _emptied(cells: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """The cells that the source had filled, and now leaves empty."""
    gone = said.drop_nulls("value").join(cells, CELL, "anti")
    # An inbound leg with a number is a flight of its own. Only one with none has its times among these cells.
    of_inbound = _FIELD.str.starts_with(INBOUND_PREFIX)
    lacks_inbound_number = (_FIELD != "inbound_number").all().over("flight")
    with_nameless_inbound = cells.filter(of_inbound).filter(lacks_inbound_number)["flight"]
    has_nameless_inbound = col("flight").is_in(with_nameless_inbound.implode())
    return gone.filter(~of_inbound | _FIELD.is_in(PAIRING) | has_nameless_inbound).select(CELL)


def _history(stored: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The facts that the store has known, in their `order`. The time in each flight's key comes first."""
    name = pl.when(col("sobt").is_null()).then(pl.lit("sibt")).otherwise(pl.lit("sobt"))
    in_keys = with_names(stored.select("flight").unique()).select("flight", field=name, value=as_text(SCHEDULED, TIME))
    told = with_echoes(stored.filter(col("known_at") <= now).sort("known_at", "id")).filter(~col("is_echo"))
    told = told.drop_nulls("field").select(*_FACT, "is_decided")
    return pl.concat([in_keys, told], how="diagonal").with_row_index("order")


def _judged(
    cells: pl.DataFrame, said: pl.DataFrame, history: pl.DataFrame, drop: Drop, previous: PreviousExport
) -> pl.DataFrame:
    """The cells after `judged` has seen, in this order, the previous export (0), the stored facts and this one (1)."""
    said = said.with_columns(export=0, source=pl.lit(previous.source), layout=pl.lit(previous.layout))
    cells = with_names(cells).with_columns(
        export=1,
        source=pl.lit(drop.export.source),
        layout=pl.lit(drop.export.layout),
        is_first_export=previous.source != drop.export.source,
        is_damaged=col("number").is_in(list(drop.damaged_numbers), nulls_equal=True),
    )
    columns = pl.Schema({**STATEMENTS, "known_at": TIME})
    return judged(pl.concat(conform(table, columns) for table in (said, history, cells))).filter(export=1)


def _beside_history(cells: pl.DataFrame, said: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """Each cell with the `current` value in the store, which was known from `current_at`, if it is `in_store` at all.

    `is_decided` says that an editor set it. `returned_at` is when the flight's AOBT was last taken back, which means a
    return to stand.

    `order` and `said_order` tell how recently the store was last given the cell's new and previous value. They are
    null for a value that it never had.
    """
    latest = history.unique(CELL, keep="last")
    current = latest.select(*CELL, "is_decided", current="value", current_at="known_at", in_store=True)
    last_told = history.unique([*CELL, "value"], keep="last").select(*CELL, "value", "order")
    returns = history.filter(_FIELD == "aobt", _VALUE.is_null()).group_by("flight").agg(returned_at=pl.max("known_at"))
    for other, on in (
        (said.select(*CELL, "said_at"), CELL),
        (current, CELL),
        (returns, ["flight"]),
        (last_told, [*CELL, "value"]),
        (last_told.rename({"value": "said", "order": "said_order"}), [*CELL, "said"]),
    ):
        cells = cells.join(other, on, "left", nulls_equal=True, maintain_order="left")
    return cells.with_columns(col("in_store").fill_null(False))


def _is_lagging(now: datetime) -> pl.Expr:
    """Whether a changed cell only shows what others have told and since replaced. It is judged again next time."""
    told_since_last_word = col("order").cast(pl.Int64) > col("said_order").cast(pl.Int64).fill_null(-1)
    is_catching_up = col("was_listed") & told_since_last_word & (col("current_at") > now - LONGEST_LAG)
    differs = col("has_changed") & _VALUE.is_not_null() & _VALUE.ne_missing(col("current"))
    return differs & (is_catching_up.fill_null(False) | _precedes_return())


def _precedes_return() -> pl.Expr:
    """Whether a ready, off-block or take-off time belongs to an attempt from which the aircraft has come back."""
    time = time_in(_VALUE)
    returned_at = col("returned_at")
    is_earlier = _FIELD.is_in(["ardt", "aobt", "atot"]) & time.is_between(returned_at - LONGEST_RETURN, returned_at)
    source_knows_of_return = col("said").is_null() & (col("said_at") >= returned_at)
    has_flown_since = ((_FIELD == "atot") & (time > returned_at)).any().over("flight")
    is_only_time_known = has_flown_since & col("current").is_null()
    return (is_earlier & ~source_knows_of_return.fill_null(False) & ~is_only_time_known).fill_null(False)


def _with_whole_pairings(is_new: pl.Expr) -> pl.Expr:
    """Where any field that names the inbound leg is new, all of those fields count as new, even the unchanged ones."""
    return is_new | (_FIELD.is_in(PAIRING) & (is_new & _FIELD.is_in(PAIRING)).any().over("flight"))


def _ended_pairings(new: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """Facts that empty `inbound_number` just before `now`, where a new inbound leg has the number of the last one.

    Without them, the new leg's SIBT would read as a retiming of the last leg.
    """
    same_number = new.filter(_FIELD == "inbound_number", _VALUE.is_not_null() & (col("current") == _VALUE))
    just_before = pl.lit(now - timedelta(microseconds=1), TIME)
    return same_number.with_columns(known_at=just_before, value=pl.lit(None, pl.String)).select(_FACT)


def _dated(new: pl.DataFrame, stored: pl.DataFrame, drop: Drop) -> pl.DataFrame:
    """The news as facts that are known from `drop.now`. What is first told of the past keeps its earlier `known_at`."""
    now = drop.now
    scheduled = with_names(drop.facts.select("flight").unique()).select(SCHEDULED).to_series().sort()
    is_log = len(scheduled) > 0 and scheduled[0] + SHORTEST_LOG <= scheduled[-1] < now
    # Where the export itself dates a change of plan, the plan must come before that.
    replanned = drop.facts.filter("dated", col("known_at") < now, _FIELD.is_in(PLANNED))["flight"]
    is_first_plan = col("flight").is_in(replanned.implode()) & _FIELD.is_in([*PLAN, "sobt"])
    is_past = (now - LIVE_WITHIN > SCHEDULED) | is_log | is_first_plan
    is_stored_flight = col("flight").is_in(stored["flight"].unique().implode())
    replaces_what_was_known = (
        col("in_store") | col("was_listed") | (is_stored_flight & _FIELD.is_in([*PLAN, "cancelled"]))
    )
    known_at = pl.when(is_past & ~replaces_what_was_known).then(pl.min_horizontal("known_at", now)).otherwise(now)
    return with_names(new).with_columns(known_at=known_at).select(_FACT)


def _remembered(cells: pl.DataFrame, previous: PreviousExport, drop: Drop) -> pl.DataFrame:
    """The source's last word from now on: these cells, and its earlier word on the cells that are not among them."""
    export = drop.export
    cells = cells.with_columns(
        listed_at=pl.lit(drop.now, TIME), file=pl.lit(export.name), modified_ns=pl.lit(export.modified_ns)
    )
    earlier = previous.cells if previous.source == export.source else CELLS.to_frame()
    return pl.concat([earlier.join(cells, CELL, "anti"), conform(cells, CELLS)])
