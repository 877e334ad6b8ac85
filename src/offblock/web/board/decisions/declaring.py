"""Declaring a disruption on the board, and moving its end."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.outlook import disruption_table as table
from offblock.outlook.disruptions import read_disruptions
from offblock.outlook.legs import NoSuchFlightError
from offblock.report.clock import short_time
from offblock.store.decisions import AMENDS, Decision, Declared, Kind
from offblock.store.logbook import ConflictError, Logbook
from offblock.store.values import time_text
from offblock.web.board.decisions.subjects import Subjects

EARLIEST_START = timedelta(days=2)
LATEST_START = timedelta(days=7)
LATEST_END = timedelta(days=30)
"""Counted from now. A time beyond these is a slip in the date."""

MOST_IN_FORCE = 500

CANCELLATION_HOLDS = timedelta(hours=12)
"""A declared cancellation lapses this long after the flight was due, or after it was declared if that is later."""

_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Declaration:
    """One row of the table of disruptions. With no `end`, it holds until somebody ends it."""

    kind: table.Kind
    subject: str
    start: datetime
    end: datetime | None = None
    value: int | str | None = None
    flight: dict[str, Any] | None = None
    """If the subject is the id of a flight: its `name`, `origin` and `sobt`, for the words."""

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Self:
        start, end = (content[side] and datetime.fromisoformat(content[side]) for side in ("from", "until"))
        return cls(table.Kind(content["kind"]), content["subject"], start, end, content["value"], content.get("flight"))

    @property
    def row(self) -> dict[str, Any]:
        times = {"from": time_text(self.start), "until": self.end and time_text(self.end)}
        return {"kind": self.kind.value, "subject": self.subject, **times, "value": self.value}

    @property
    def content(self) -> dict[str, Any]:
        return self.row | ({"flight": self.flight} if self.flight else {})

    @property
    def words(self) -> Message:
        """With whole dates and zones, since they are stored."""
        if self.end is None:
            return self._words(Message("disruptions.open_span", start=self.start))
        return self._words(Message("disruptions.span", start=self.start, end=self.end))

    def short_words(self, local_now: datetime) -> Message:
        """On the clock of `local_now`, with no date on that day, and with no start once that has passed."""
        start, end = (time and _short_time_with_zone(time, local_now) for time in (self.start, self.end))
        if self.start <= local_now:
            code = "decisions.span_begun" if end else "decisions.open_span_begun"
        else:
            code = "decisions.span" if end else "decisions.open_span"
        return self._words(Message(code, start=start, end=end))

    def _words(self, when: Message) -> Message:
        code = f"disruptions.{self.kind}"
        if flight := self.flight:
            sobt = datetime.fromisoformat(flight["sobt"])
            return Message(code, flight=flight["name"], origin=flight["origin"], sobt=sobt, minutes=self.value)
        return Message(code, subject=self.subject, when=when, most=self.value, base=self.value)

    def overlaps(self, other: "Declaration") -> bool:
        is_same_thing = (self.kind, self.subject) == (other.kind, other.subject)
        return is_same_thing and self.start < (other.end or _NEVER) and other.start < (self.end or _NEVER)


def declare(logbook: Logbook, asked: Declaration, subjects: Subjects, author: str, now: datetime) -> Decision:
    """Check a disruption and store it. The same one from the same author, as after a double click, is stored once."""
    new = _with_known_subject(_as_read(_with_sound_times(asked, now)), subjects, now)
    with logbook.lock:
        in_force = logbook.declared(now)
        for declaration, latest in in_force:
            if (declaration.author, latest.content) == (author, new.content):
                return declaration
        _refuse_overlap(new, in_force)
        if len(in_force) >= MOST_IN_FORCE:
            raise OffblockError("decisions.too_many", limit=MOST_IN_FORCE)
        return logbook.record(Kind.DISRUPTION, new.words, author=author, now=now, content=new.content)


def end(logbook: Logbook, declaration_id: str, author: str, now: datetime) -> Decision:
    """End a disruption now. What it did to the day so far stays on record."""
    with logbook.lock:
        declared = _standing(logbook, declaration_id, now)
        if declared.is_over(now):
            return declared.latest
        old = Declaration.from_content(declared.latest.content)
        content = replace(old, end=now).content | {AMENDS: declaration_id}
        words = Message("decisions.ended", disruption=old.words)
        return logbook.record(Kind.DISRUPTION, words, author=author, now=now, content=content)


def extend(logbook: Logbook, declaration_id: str, new_end: datetime | None, author: str, now: datetime) -> Decision:
    """Give a disruption that is still in force another end, or none."""
    with logbook.lock:
        declared = _standing(logbook, declaration_id, now)
        if declared.is_over(now):
            raise ConflictError("decisions.not_in_force")
        old = Declaration.from_content(declared.latest.content)
        if old.flight:
            raise OffblockError("decisions.flight_has_no_end")
        _check_end(old.start, new_end, now)
        new = _as_read(replace(old, end=new_end))
        if new.row == old.row:
            return declared.latest
        _refuse_overlap(new, [each for each in logbook.declared(now) if each.declaration.id != declaration_id])
        words = Message("decisions.extended", disruption=new.words)
        content = new.content | {AMENDS: declaration_id}
        return logbook.record(Kind.DISRUPTION, words, author=author, now=now, content=content)


def _short_time_with_zone(time: datetime, local_now: datetime) -> str:
    """The strip stays while the view changes, and the next view may be on another clock."""
    local = time.astimezone(local_now.tzinfo)
    return short_time(local, local_now.date()).removesuffix(f" {local:%Z}") + f" {local:%Z}"


def _standing(logbook: Logbook, declaration_id: str, now: datetime) -> Declared:
    for declared in logbook.declared(now, with_past=True):
        if declared.declaration.id == declaration_id:
            return declared
    raise ConflictError("decisions.not_in_force")


def _with_sound_times(asked: Declaration, now: datetime) -> Declaration:
    if not now - EARLIEST_START <= asked.start <= now + LATEST_START:
        raise OffblockError("decisions.start_too_far", before=EARLIEST_START.days, after=LATEST_START.days)
    _check_end(asked.start, asked.end, now)
    return replace(asked, start=asked.start.astimezone(UTC), end=asked.end and asked.end.astimezone(UTC))


def _check_end(start: datetime, end: datetime | None, now: datetime) -> None:
    if end is None:
        return
    if end <= max(start, now):
        raise OffblockError("decisions.end_too_early")
    if end > now + LATEST_END:
        raise OffblockError("decisions.end_too_far", days=LATEST_END.days)


def _as_read(asked: Declaration) -> Declaration:
    """With its subject and value as every reader of the table will take them."""
    try:
        (row,) = read_disruptions([asked.row]).rows
    except OffblockError as error:
        # The user has filled in a dialog, and knows of no table or row.
        problem = error.parameters.get("problem")
        raise OffblockError(problem.code, **problem.parameters) if isinstance(problem, Message) else error from None
    value = row.airport if row.kind is table.Kind.MAINTENANCE else row.value
    return replace(asked, subject=row.subject, value=value, end=asked.end and asked.end.astimezone(UTC))


def _with_known_subject(new: Declaration, subjects: Subjects, now: datetime) -> Declaration:
    if new.kind in table.OF_AIRPORTS:
        subjects.check_airport(new.subject)
    elif new.kind in table.OF_AIRCRAFT:
        subjects.check_aircraft(new.subject)
        if new.kind is table.Kind.MAINTENANCE:
            subjects.check_airport(str(new.value))
    else:
        return _of_flight(new, subjects, now)
    return new


def _of_flight(new: Declaration, subjects: Subjects, now: datetime) -> Declaration:
    """A flight's disruption needs no times of the user's. It lasts for as long as it can hold the flight back."""
    leg = subjects.flight(new.subject)
    if leg is None:
        raise NoSuchFlightError("board.no_such_flight")
    sobt: datetime = leg["sobt"].astimezone(UTC)
    if new.kind is table.Kind.FLIGHT_CANCELLED:
        end = max(sobt, now) + CANCELLATION_HOLDS
    else:
        end = leg["planned"].astimezone(UTC) + timedelta(minutes=int(new.value or 0))
        if end <= max(now, sobt):
            raise OffblockError("decisions.delay_has_passed")
    flight = {"name": f"{leg['carrier'] or ''}{leg['number'] or ''}", "origin": leg["origin"], "sobt": time_text(sobt)}
    return replace(new, start=min(sobt, now.replace(second=0)), end=end, flight=flight)


def _refuse_overlap(new: Declaration, in_force: list[Declared]) -> None:
    """Of two rows the stricter holds, so a second one that was meant as a correction could do nothing, in silence."""
    for declaration, latest in in_force:
        if new.overlaps(Declaration.from_content(latest.content)):
            raise ConflictError("decisions.already_declared", author=declaration.author)
