"""What a report is about: its files, filters and period, and the rows that it could not use."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from pathlib import Path

from offblock.core.cells import cell_text
from offblock.core.messages import Message, text
from offblock.ops.record import Record
from offblock.report.numbers import number

Words = str | Message
Span = tuple[date, date]
"""The first and the last day, or the first and the last instant."""

MOST_FILES = 8
MOST_REASONS = 6


@dataclass(frozen=True)
class About:
    """The facts that stand under a report's answer. One that read rows states its files and filters even if none."""

    files: Sequence[str] = ()
    filters: Mapping[Words, object] = field(default_factory=dict)
    """Each choice that narrowed the data, by its label. A value of None is left out."""
    period: Span | None = None
    set_aside: Mapping[Words, int] | None = None
    """The number of rows set aside for each reason, or None if the report read no rows."""
    simulated: bool = False
    facts: Mapping[Words, object] = field(default_factory=dict)
    """Anything else that a reader must know, by its label, such as a model's training period."""

    @classmethod
    def of(
        cls,
        record: Record,
        sources: Iterable[object] = (),
        *,
        filters: Mapping[Words, object] | None = None,
        period: Span | None = None,
        facts: Mapping[Words, object] | None = None,
    ) -> "About":
        """The facts of a record of operations that was read from `sources`. The period defaults to the record's."""
        reasons = record.set_aside["reason"].value_counts()
        return cls(
            files=file_names(sources) or record.files,
            filters=filters or {},
            period=period or record.span,
            set_aside=dict(reasons.rows()),
            simulated=record.simulated,
            facts=facts or {},
        )

    @property
    def zone(self) -> tzinfo | None:
        """The clock of the report, which is that of its period."""
        first = self.period and self.period[0]
        return first.tzinfo if isinstance(first, datetime) else None

    def titled(self, title: Words) -> str:
        """The title of a page or a chart, which says so if its data are simulated."""
        return text("report.simulated_title", title=title) if self.simulated else str(title)

    def lines(self) -> list[tuple[str, str]]:
        """Each fact as a label and its text, in the present language."""
        lines = []
        if self.files or self.filters or self.set_aside is not None:
            lines += [(text("report.files"), self._files_text()), (text("report.filters"), self._filters_text())]
        if self.period:
            lines.append((text("report.period"), span_text(self.period)))
        lines += [(str(label), _value_text(value)) for label, value in self.facts.items() if value is not None]
        if self.set_aside is not None:
            lines.append((text("report.set_aside"), _set_aside_text(self.set_aside)))
        if self.simulated:
            lines.append((text("report.data"), text("report.simulated_data")))
        return lines

    def _files_text(self) -> str:
        if not self.files:
            return text("report.no_files")
        names = joined(self.files[:MOST_FILES])
        if len(self.files) <= MOST_FILES:
            return names
        return text("report.and_more", names=names, count=len(self.files) - MOST_FILES)

    def _filters_text(self) -> str:
        chosen = [
            text("report.labelled", label=label, value=_value_text(self._on_own_clock(value)))
            for label, value in self.filters.items()
            if value is not None
        ]
        return text("report.clause_separator").join(chosen) or text("report.none")

    def _on_own_clock(self, value: object) -> object:
        return value.astimezone(self.zone) if isinstance(value, datetime) and value.tzinfo and self.zone else value


def file_names(sources: Iterable[object]) -> list[str]:
    """The names of the sources that are files or folders. Their folders are left out, since pages are passed on."""
    names = []
    for source in sources:
        if isinstance(source, list | tuple):
            names += file_names(source)
        elif isinstance(source, str | os.PathLike):
            names.append(_file_name(os.fspath(source)))
    return names


def _file_name(source: str) -> str:
    if "://" in source:
        # A database address may hold a password, so only its kind is named.
        return source.partition("://")[0]
    return Path(source).resolve().name


def joined(names: Iterable[object]) -> str:
    """A list within a sentence, with the comma of the present language."""
    return text("report.list_separator").join(map(str, names))


def span_text(span: Span) -> str:
    """A single day is named once.

    >>> span_text((date(2024, 6, 30), date(2024, 6, 30)))
    '2024-06-30'
    >>> span_text((datetime(2024, 6, 30, 9), datetime(2024, 6, 30, 17)))
    '2024-06-30 09:00 to 17:00'
    """
    first, last = map(cell_text, span)
    if first == last:
        return first
    day, _, _ = first.partition(" ")
    return text("report.span", first=first, last=last.removeprefix(f"{day} "))


def _value_text(value: object) -> str:
    match value:
        case (date() | datetime() as first, date() | datetime() as last):
            return span_text((first, last))
        case list() | tuple():
            return joined(map(cell_text, value))
    return cell_text(value)


def _set_aside_text(rows_by_reason: Mapping[Words, int]) -> str:
    total = sum(rows_by_reason.values())
    if not total:
        return text("report.none")
    commonest = sorted(rows_by_reason.items(), key=lambda pair: (-pair[1], str(pair[0])))
    reasons = [text("report.labelled", label=reason, value=number(rows)) for reason, rows in commonest[:MOST_REASONS]]
    if other_rows := sum(rows for _, rows in commonest[MOST_REASONS:]):
        reasons.append(text("report.labelled", label=text("report.other_reasons"), value=number(other_rows)))
    return text("report.rows_with_reasons", count=total, reasons=text("report.clause_separator").join(reasons))
