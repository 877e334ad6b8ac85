"""The shift note: what is in force, what is still open and what was decided, on one sheet of A4."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from rich.cells import cell_len

from offblock.core.messages import Message, audience, text
from offblock.ops.airports import zone_of
from offblock.report.clock import short_time
from offblock.store.decisions import Decision, Kind, flight_ids
from offblock.web.board import alerts, ranking
from offblock.web.board.decisions.listing import InForce, details_of, in_force, latest_decisions, worded
from offblock.web.board.decisions.subjects import Subjects
from offblock.web.board.snapshot import Boards, Channel

SHIFT_HOURS = 8

LINES = 41
LETTERS_A_LINE = 76
LETTERS_OF_A_NAME = 16
"""What the page has room for in the type of `note.css`, with some to spare. A Chinese character counts as two."""


class Item(NamedTuple):
    words: str
    time: str = ""
    who: str = ""
    details: str = ""
    """Shown only where room is left."""
    is_void: bool = False

    @property
    def lines(self) -> int:
        return max(_lines_of(self.words), _lines_of(self.who, LETTERS_OF_A_NAME))


@dataclass
class Section:
    name: str
    items: list[Item]
    """The most important first."""
    shown: list[Item] = field(default_factory=list)

    @property
    def left_out(self) -> int:
        return len(self.items) - len(self.shown)

    @property
    def heading(self) -> str:
        return text(f"decisions.note_{self.name}")

    @property
    def footnote(self) -> str:
        if not self.items:
            return text("decisions.note_none")
        return text("decisions.note_left_out", count=self.left_out) if self.left_out else ""


class ShiftNote:
    """The note as of now, for the flights of one airport or carrier, or for all. `open_items` are the desks' own."""

    def __init__(
        self,
        boards: Boards,
        open_items: Sequence[Message],
        *,
        airport: str | None = None,
        carrier: str | None = None,
        hours: float = SHIFT_HOURS,
        zone: ZoneInfo | None = None,
    ) -> None:
        self._boards, self._open_items = boards, open_items
        self._airport, self._carrier, self._hours = airport, carrier, hours
        self._now = boards.service.clock.now()
        every = Subjects.at(boards, self._now)
        if airport:
            every.check_airport(airport)
        clock_airport = airport or (boards.outlooks.main_airport(carrier) if carrier else None)
        self._zone = zone or ZoneInfo(zone_of(clock_airport or "") or "UTC")
        ours = every.of(airport=airport, carrier=carrier)
        self._airports = {airport} if airport else ours.airports
        self._carriers = {carrier} if carrier else set(ours.legs["carrier"])
        # What is about nothing that the board knows, such as a flight by its number, is in every note.
        self._others = _names_of(every, every.airports) - _names_of(ours, self._airports)
        self._far_ends = ours.airports

    def html(self) -> str:
        disruptions = in_force(self._boards.service, self._now, self._zone)
        decisions = latest_decisions(self._boards.service, self._now, self._hours)[::-1]
        ours = [*filter(self._concerns_us, decisions)]
        sections = [
            Section("in_force", [self._disruption(each) for each in disruptions if self._bears_on_us(each)]),
            Section("open", [Item(worded(words, self._zone)) for words in self._our_open_items()]),
            Section("alerts", [*self._unacknowledged_alerts()]),
            Section("decided", [*map(self._decision, ours)]),
        ]
        _share_out_lines(sections)
        start, end = (time.astimezone(self._zone) for time in (self._now - timedelta(hours=self._hours), self._now))
        elsewhere = len(decisions) - len(ours)
        subject = " ".join(filter(None, (self._carrier, self._airport)))
        return _template().render(
            language=audience().language,
            title=f"{text('decisions.note')} {subject}".strip(),
            period=text("decisions.note_period", start=start, end=end),
            cautions=[*self._cautions()],
            sections=sections,
            elsewhere=text("decisions.note_elsewhere", count=elsewhere) if elsewhere else "",
        )

    def _cautions(self) -> Iterator[str]:
        heading = self._boards.shared_heading(self._now, self._boards.period(self._now))
        if heading["simulated"]:
            yield text("decisions.note_simulated")
        elif heading["model_simulated"]:
            yield text("decisions.note_simulated_model")
        if heading["replay_speed"] is not None:
            yield text("decisions.note_replay")

    def _our_open_items(self) -> Iterator[Message]:
        """An item names its carrier or its airport. One that names neither is in every note."""
        is_about_all = not (self._airport or self._carrier)
        for words in self._open_items:
            carrier, airport = words.parameters.get("carrier"), words.parameters.get("airport")
            if is_about_all or (carrier in {None, *self._carriers} and airport in {None, *self._airports}):
                yield words

    def _bears_on_us(self, each: InForce) -> bool:
        """What is declared at the far end of our flights holds them too. Its standing limits would fill the page."""
        return each.subject not in self._others or (each.declared is not None and each.subject in self._far_ends)

    def _concerns_us(self, decision: Decision) -> bool:
        if decision.kind is Kind.DISRUPTION:
            subject = decision.content["subject"]
            return subject not in self._others or subject in self._far_ends
        return not decision.changes or not self._others.issuperset(flight_ids(decision.changes))

    def _disruption(self, each: InForce) -> Item:
        words = worded(each.words, self._zone)
        if each.declared is None:
            return Item(words, who=text("decisions.from_file"))
        declaration = each.declared.declaration
        return Item(words, self._clock(declaration.at), declaration.author)

    def _decision(self, decision: Decision) -> Item:
        words, details = worded(decision.words, self._zone), details_of(decision)
        if decision.taken_back_at:
            signature = {"author": decision.taken_back_by, "time": self._clock(decision.taken_back_at)}
            words += " " + text("decisions.taken_back_by", **signature)
            details = list(decision.not_restored)
            if details:
                words += " " + text("decisions.changes_stay", count=len(details))
        listed = " · ".join(worded(each, self._zone) for each in details)
        is_void = not decision.stands and not decision.not_restored
        return Item(words, self._clock(decision.at), decision.author, listed, is_void)

    def _unacknowledged_alerts(self) -> Iterator[Item]:
        channels = [Channel(airport, view) for airport in sorted(self._airports) for view in ("departures", "arrivals")]
        boards = self._boards.of(channels)
        rows = [(row, channel) for channel in channels for row in boards[channel].flights.values()]
        for row, channel in sorted(rows, key=lambda each: ranking.order(each[0])):
            unseen = [alert for alert in row["alert_details"] if alert["urgent"] and not alert["acknowledged"]]
            if unseen and self._carrier in (None, row["carrier"]):
                scheduled = row["sobt" if channel.view == "departures" else "sibt"]
                words = text(
                    f"decisions.note_{channel.view}",
                    airport=channel.airport,
                    alerts=" · ".join([*_disruption_holding(row), *map(alerts.worded, unseen)]),
                )
                flight = f"{row['carrier'] or ''}{row['number'] or ''}"
                yield Item(words, self._clock(datetime.fromisoformat(scheduled)) if scheduled else "", flight)

    def _clock(self, time: datetime) -> str:
        return short_time(time.astimezone(self._zone), self._now.astimezone(self._zone).date())


def _disruption_holding(row: ranking.Row) -> list[str]:
    """Only the reason of a disruption has a subject."""
    return [text(f"reasons.{row['reason_code']}", subject=row["reason_subject"])] if row["reason_subject"] else []


def _names_of(subjects: Subjects, airports: set[str]) -> set[str]:
    return {*subjects.aircraft, *airports, *subjects.legs["id"]}


def _lines_of(words: str, letters_a_line: int = LETTERS_A_LINE) -> int:
    return math.ceil(cell_len(words) / letters_a_line)


def _share_out_lines(sections: list[Section]) -> None:
    """The sections take turns to show an item until the page is full. The items' details get what is left."""
    free = LINES
    waiting = [section for section in sections if section.items]
    while waiting:
        section = waiting.pop(0)
        item = section.items[len(section.shown)]
        if item.lines <= free:
            free -= item.lines
            section.shown.append(item._replace(details=""))
            waiting += [section] if section.left_out else []
    for section in sections:
        for place, item in enumerate(section.items[: len(section.shown)]):
            if _lines_of(item.details) <= free:
                free -= _lines_of(item.details)
                section.shown[place] = item


@cache
def _template() -> Template:
    loader = PackageLoader("offblock.web.board.decisions", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template("shift_note.html")
