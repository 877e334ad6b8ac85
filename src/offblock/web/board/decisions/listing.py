"""The disruptions in force and the latest decisions, as every board shows them."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.live.state import Service
from offblock.ops.instants import minute_of, time_of
from offblock.ops.local_time import local_time
from offblock.outlook import disruption_table as table
from offblock.outlook.disruption_times import Timing
from offblock.outlook.disruptions import Disruptions
from offblock.report.clock import on_clock
from offblock.store.decisions import AMENDS, Decision, Declared, Kind
from offblock.store.values import time_text
from offblock.web.board.decisions.declaring import Declaration
from offblock.web.board.recovery.plan_files import downloads_of

MOST_LISTED = 200


class InForce(NamedTuple):
    """A disruption that holds now or is still to come. One from the service's file was not `declared`."""

    subject: str
    words: Message
    declared: Declared | None = None
    is_routine: bool = False
    """Whether it is a curfew or planned maintenance from the file, which is no news."""

    def to_dict(self, zone: tzinfo) -> dict[str, Any]:
        shown = {"words": worded(self.words, zone), "is_routine": self.is_routine}
        if self.declared is None:
            return shown | {"id": None}
        declaration, latest = self.declared
        changed_by = None if latest.id == declaration.id else latest.author
        signature = {"author": declaration.author, "at": time_text(declaration.at), "changed_by": changed_by}
        return shown | {"id": declaration.id, **self.declared.row, **signature}


def in_force(service: Service, now: datetime, zone: tzinfo) -> list[InForce]:
    """The declared ones come first, the latest at the top, and the routine ones last."""
    local_now = now.astimezone(zone)
    declared = [
        InForce(each.row["subject"], Declaration.from_content(each.latest.content).short_words(local_now), each)
        for each in reversed(service.logbook.declared(now))
    ]
    return [*declared, *sorted(_of_file(service.file_disruptions(), local_now), key=lambda each: each.is_routine)]


def latest_decisions(service: Service, now: datetime, hours: float) -> list[Decision]:
    """Those that were made or taken back in the last `hours`, oldest first."""
    since = now - timedelta(hours=hours)
    return [each for each in service.logbook.decisions(now) if (each.taken_back_at or each.at) >= since]


def decision_list(service: Service, hours: float, zone: tzinfo) -> dict[str, Any]:
    now = service.clock.now()
    decisions = latest_decisions(service, now, hours)[::-1]
    return {
        "as_of": time_text(now),
        "hours": hours,
        "decisions": [as_dict(decision, zone) for decision in decisions[:MOST_LISTED]],
        "left_out": max(len(decisions) - MOST_LISTED, 0),
    }


def as_dict(decision: Decision, zone: tzinfo) -> dict[str, Any]:
    return {
        "id": decision.id,
        "kind": decision.kind.value,
        "at": time_text(decision.at),
        "author": decision.author,
        "words": worded(decision.words, zone),
        "changes": [worded(words, zone) for words in details_of(decision)],
        "downloads": downloads_of(decision),
        "declares": decision.kind is Kind.DISRUPTION and AMENDS not in decision.content,
        "taken_back_at": decision.taken_back_at and time_text(decision.taken_back_at),
        "taken_back_by": decision.taken_back_by,
        "not_restored": [worded(words, zone) for words in decision.not_restored],
    }


def details_of(decision: Decision) -> list[Message]:
    """Its changes, unless its own words say all."""
    return [change.words for change in decision.changes if change.words != decision.words]


def worded(words: Message, zone: tzinfo) -> str:
    return str(on_clock(words, zone))


def _of_file(given: Disruptions, local_now: datetime) -> Iterator[InForce]:
    for row in given.rows:
        is_routine = row.is_curfew or row.kind is table.Kind.MAINTENANCE
        if words := _words_of(row, local_now):
            yield InForce(row.subject, words, is_routine=is_routine)


def _words_of(row: table.Disruption, local_now: datetime) -> Message | None:
    """None if it is over."""
    try:
        start, end = Timing(row, minute_of(local_now), row.airport).span()
    except OffblockError:
        # Its times are on the clock of wherever the aircraft or the flight is, which only an outlook works out.
        return _untimed_words(row)
    if end <= minute_of(local_now):
        return None
    if row.is_curfew:
        closes, opens = (local_time(time_of(minute), row.subject) for minute in (start, end))
        return Message("disruptions.curfew", subject=row.subject, start=closes, end=opens)
    if row.kind not in (*table.OF_AIRCRAFT, *table.OF_AIRPORTS):
        return _untimed_words(row)
    value = row.airport if row.kind is table.Kind.MAINTENANCE else row.value
    last = None if math.isinf(end) else time_of(end)
    return Declaration(row.kind, row.subject, time_of(start), last, value).short_words(local_now)


def _untimed_words(row: table.Disruption) -> Message:
    return Message("decisions.untimed", subject=row.subject, kind=Message(f"decisions.kind_{row.kind}"))
