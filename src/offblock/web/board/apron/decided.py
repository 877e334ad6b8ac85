"""Changes of stand in the logbook: how they are recorded, and which of them a re-plan must keep."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl

from offblock.core.messages import Message
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.reading import PLAN_COLUMNS
from offblock.planning.stands.stays import Stays
from offblock.planning.stands.trial import StandChange
from offblock.readers.layouts.headers import listed
from offblock.store.events import key_of
from offblock.store.logbook import Change, Decision, Kind, Logbook
from offblock.store.values import Value

MOST_NAMED = 4

_KEPT = pl.Schema({"id": pl.String(), "stand": pl.String(), "locked": pl.Boolean()})


def record_changes(
    changes: Sequence[StandChange], stays: Stays, apron: Apron, logbook: Logbook, *, author: str, now: datetime
) -> Decision:
    """One decision, with an event for each aircraft that has a flight to carry its stand."""
    rows = [stays.table.row(stays.row_of_id[change.id], named=True) for change in changes]
    events = [_event(change, row, apron) for change, row in zip(changes, rows, strict=True) if row["holder"]]
    airport = rows[0]["airport"]
    words = in_words(changes[0])
    if len(changes) > 1:
        moves = listed([f"{change.flight} → {change.stand or '–'}" for change in changes], MOST_NAMED)
        words = Message("apron.decided_several", count=len(changes), airport=airport, moves=moves)
    # First stands that are given out together are a plan like any other, which a re-plan may improve.
    stands = [
        {"id": change.id, "stand": change.stand, "locked": bool(change.old_stand) or len(changes) == 1}
        for change in changes
    ]
    content = {"airport": airport, "stands": stands}
    return logbook.record(Kind.STAND, words, author=author, now=now, changes=events, content=content)


def decided_stands(decisions: Sequence[Decision], airport: str, stays: pl.DataFrame) -> pl.DataFrame:
    """The decisions that still hold, as an earlier plan for the rows of `find_stays`.

    One lapses when the feed gives its flight another stand. One that no flight carries is known only from here.
    """
    latest = {
        decided["id"]: decided
        for decision in decisions
        if decision.kind is Kind.STAND and decision.stands and decision.content.get("airport") == airport
        for decided in decision.content["stands"]
    }
    holding = [
        latest[name]
        for name, stand, has_no_holder in stays.select("id", "old_stand", stays["holder"].is_null()).iter_rows()
        if name in latest and (has_no_holder or latest[name]["stand"] == stand)
    ]
    unused = [pl.lit(None, pl.String).alias(name) for name in PLAN_COLUMNS if name not in _KEPT]
    return pl.DataFrame(holding, _KEPT).with_columns(unused)


def in_words(change: StandChange) -> Message:
    if change.stand is None:
        return Message("apron.change_to_none", flight=change.flight, old=change.old_stand)
    if change.old_stand is None:
        return Message("apron.change_first", flight=change.flight, stand=change.stand)
    return Message("apron.change", flight=change.flight, old=change.old_stand, stand=change.stand)


def _event(change: StandChange, stay: dict[str, Any], apron: Apron) -> Change:
    """What the record said of the old stand's bridge does not hold for the new one."""
    holder = stay["holder"]
    values: dict[str, Value] = {"stand": change.stand}
    before: dict[str, Value] = {"stand": stay["old_stand"]}
    has_bridge = apron.stands[apron.place[change.stand]].contact if change.stand in apron.place else None
    is_remote = None if has_bridge is None else not has_bridge
    if is_remote != holder["remote_stand"]:
        values["remote_stand"], before["remote_stand"] = is_remote, holder["remote_stand"]
    return Change(key_of(holder), values, before, in_words(change))
