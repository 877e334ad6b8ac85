"""What has gone wrong, or limits the day: aircraft that are out, airports' rates and closures, and single flights."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches
from typing import Any, TypeAlias, Union

import numpy as np
import polars as pl

from offblock.core.arrays import Ints
from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.instants import DAY_MIN, minute_of, time_of
from offblock.ops.local_time import local_time
from offblock.outlook.disruption_table import DECLARED, OF_AIRCRAFT, OF_AIRPORTS, Disruption, Kind, read_rows
from offblock.outlook.disruption_times import Span, Timing, clock_hours
from offblock.outlook.legs import Legs, plain_name
from offblock.outlook.limits import NEVER, Closure, Downtime, Limits, Movement, Rate
from offblock.readers.layouts.headers import listed
from offblock.readers.settings import Settings
from offblock.readers.tables.table import TableSource, name_of

Rows: TypeAlias = list[dict[str, Any]] | tuple[dict[str, Any], ...]
DisruptionSource: TypeAlias = Union[TableSource, Rows, "Disruptions"]

BEYOND_LAST_LEG_MIN = 2 * DAY_MIN
"""Curfews and open-ended rates are worked out this far past the last scheduled time, for flights that are delayed."""


@dataclass(frozen=True)
class Disruptions:
    """A table of disruptions as it was read. `among` says what it means for the legs of one instant."""

    rows: tuple[Disruption, ...] = ()
    cautions: tuple[Message, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __add__(self, other: "Disruptions") -> "Disruptions":
        """The rows of both tables. Each row keeps the time zone with which it was read."""
        return Disruptions(self.rows + other.rows, self.cautions + other.cautions)

    def standing(self) -> "Disruptions":
        """The same rows as a service holds them, to be used at any instant."""
        return replace(self, rows=tuple(replace(row, is_standing=True) for row in self.rows))

    def check_times(self, now: datetime) -> None:
        """Refuse a row whose times make no span, as far as that can be told without the flights."""
        for row in self.rows:
            if row.airport or _has_own_zone(row):
                Timing(row, minute_of(now), row.airport).span()

    def among(self, legs: Legs) -> Limits:
        """The limits on these legs. A row that bears on none of them gives a caution."""
        resolver = _Resolver(self, legs)
        for row in self.rows:
            try:
                resolver.add(row)
            except OffblockError as error:
                if not row.is_standing:
                    raise
                resolver.cautions.append(error.message)
        return resolver.limits()


def read_disruptions(source: DisruptionSource, settings: Settings | None = None) -> Disruptions:
    """Read and check a table of disruptions.

    Parameters
    ----------
    source
        A file, a frame, or a list of dictionaries, with the columns `kind`, `subject`, `from`, `until` and `value`.
    settings
        They give the order of dates, and the zone of times that carry none.

    Returns
    -------
    Disruptions
        The rows as they were read, for the `disruptions` of `outlook`, `advise` and `recover`.

    Examples
    --------
    >>> len(read_disruptions([{"kind": "curfew", "subject": "SNA", "from": "22:00", "until": "07:00"}]))
    1
    """
    if isinstance(source, Disruptions):
        return source
    if isinstance(source, list | tuple):
        if not source:
            return Disruptions()
        source = _frame(source)
    settings = settings or Settings()
    rows, unused = read_rows(source, settings)
    cautions = [Message("tables.unused_columns_of", source=name_of(source), names=listed(unused))] if unused else []
    return Disruptions(tuple(rows), tuple(cautions))


def _frame(rows: Rows) -> pl.DataFrame:
    """Every cell as text, since one column holds airports and numbers, or instants and clocks."""
    if not all(isinstance(row, dict) for row in rows):
        raise OffblockError("disruptions.not_rows")
    names = dict.fromkeys(name for row in rows for name in row)
    texts = {name: [None if row.get(name) is None else str(row[name]) for row in rows] for name in names}
    return pl.DataFrame(texts, schema=dict.fromkeys(names, pl.String))


class _Resolver:
    """Gathers the limits, a row at a time."""

    def __init__(self, given: Disruptions, legs: Legs) -> None:
        self.legs = legs
        self.horizon = legs.zero + np.fmax.reduce([0, *legs.sobt, *legs.sibt]) + BEYOND_LAST_LEG_MIN
        self.registrations = set(legs.table["registration"].drop_nulls())
        self.airports = {*legs.table["origin"].drop_nulls(), *legs.table["destination"].drop_nulls()}
        self.downtimes: dict[str, list[Downtime]] = {}
        self.rates: dict[tuple[str, Movement, int], int] = {}
        self.closures: list[Closure] = []
        self.of_legs = Limits.none(len(legs))
        self.allowed_for: list[Message] = []
        self.cautions = list(given.cautions)

    def add(self, row: Disruption) -> None:
        if row.kind in OF_AIRCRAFT:
            self._add_downtime(row)
        elif row.kind in OF_AIRPORTS:
            self._add_airport_limit(row)
        else:
            self._add_flight(row)

    def limits(self) -> Limits:
        return replace(
            self.of_legs,
            downtimes={name: sorted(set(spans), key=_in_order) for name, spans in self.downtimes.items()},
            rates=[Rate(*hour, most) for hour, most in sorted(self.rates.items())],
            closures=sorted(set(self.closures)),
            allowed_for=list(dict.fromkeys(self.allowed_for)),
            cautions=self.cautions,
        )

    def _add_downtime(self, row: Disruption) -> None:
        is_flying = row.subject in self.registrations
        airport = row.airport or self._whereabouts(row.subject) or row.station
        if not is_flying:
            self._note_unmatched(row, "no_such_aircraft", self.registrations)
            if airport is None and not _has_own_zone(row):
                return
        if row.airport and row.airport not in self.airports:
            self._note_unmatched(replace(row, subject=row.airport), "no_such_base", self.airports)
        span = self._timing(row, airport).span()
        if self._is_over(row, span):
            return
        self.downtimes.setdefault(row.subject, []).append(Downtime(*self._minutes(span), row.airport))
        if is_flying:
            self._allow_for(row, span)

    def _add_airport_limit(self, row: Disruption) -> None:
        is_served = row.subject in self.airports
        if not is_served:
            self._note_unmatched(row, "no_such_airport", self.airports)
        timing = self._timing(row, row.subject)
        if row.is_curfew:
            spans = [span for span in timing.every_day(self.horizon) if span[1] > self.legs.zero]
        else:
            spans = [timing.span()]
        if self._is_over(row, spans[0]):
            return
        if row.kind == Kind.CLOSED:
            self.closures += [Closure(row.subject, *self._minutes(span)) for span in spans]
        else:
            self._add_rate(row, spans[0])
        if is_served:
            self._allow_for(row, spans[0])

    def _add_rate(self, row: Disruption, span: Span) -> None:
        assert row.value is not None
        movement = Movement.ARRIVAL if row.kind == Kind.ARRIVAL_RATE else Movement.DEPARTURE
        for hour_start in clock_hours(row.subject, max(span[0], self.legs.zero), min(span[1], self.horizon)):
            hour = (row.subject, movement, hour_start - int(self.legs.zero))
            self.rates[hour] = min(row.value, self.rates.get(hour, row.value))

    def _add_flight(self, row: Disruption) -> None:
        legs = self.legs
        wanted = pl.select(plain_name(pl.lit(row.subject))).item()
        named = np.unique(legs.names.filter(name=wanted)["leg"].to_numpy()).astype(np.int64)
        meant = self._legs_meant(row, named[np.isfinite(legs.sobt[named])])
        if not len(meant):
            others = legs.names.filter(~pl.col("name").str.contains("/", literal=True), pl.col("name") != wanted)
            self._note_unmatched(row, "no_such_flight", others["name"])
        for leg in meant.tolist():
            facts = {"flight": legs.name(leg), "origin": legs.table["origin"][leg], "sobt": legs.table["sobt"][leg]}
            if not legs.waiting[leg]:
                # An editor chose this very leg, so the day cannot be wrong.
                if row.source != DECLARED:
                    self._caution(row, Message("disruptions.flight_gone", **facts))
                continue
            self.of_legs.cancelled[leg] |= row.kind == Kind.FLIGHT_CANCELLED
            self.of_legs.least_delay_min[leg] = max(self.of_legs.least_delay_min[leg], row.value or 0)
            self.allowed_for.append(Message(f"disruptions.{row.kind}", minutes=row.value, **facts))

    def _legs_meant(self, row: Disruption, named: Ints) -> Ints:
        """A flight number comes back every day. With `until`, all its legs in the span are meant, and otherwise one."""
        legs = self.legs
        if not len(named):
            return named
        named = named[np.argsort(legs.sobt[named])]
        if row.start is None and row.end is None:
            following = legs.find(row.subject)
            on_any_day = named[legs.array("origin")[named] == legs.table["origin"][following]]
            return np.asarray(on_any_day[np.argsort(np.abs(legs.sobt[on_any_day]))[:1]])
        start, end = self._minutes(self._timing(row, legs.table["origin"][int(named[0])]).span())
        due = legs.sobt[named]
        could_leave = np.where(legs.waiting[named], np.maximum(due, 0), due)
        if row.end is None:
            return named[(start <= could_leave) & (due < start + DAY_MIN)][:1]
        return named[(start <= could_leave) & (due < end)]

    def _whereabouts(self, registration: str) -> str | None:
        """The airport from which the aircraft leaves next, or else the one where it ends."""
        flown = self.legs.table.filter(pl.col("status") != "cancelled", registration=registration)
        waiting = flown.filter(status="scheduled")
        places = pl.concat([waiting["origin"].head(1), flown["destination"].tail(1).alias("origin")]).drop_nulls()
        return places[0] if len(places) else None

    def _timing(self, row: Disruption, airport: str | None) -> Timing:
        return Timing(row, self.legs.zero, airport)

    def _minutes(self, span: Span) -> tuple[int, int]:
        start, end = (round(minute - self.legs.zero, 3) for minute in span)
        return math.floor(start), NEVER if math.isinf(end) else math.ceil(end)

    def _is_over(self, row: Disruption, span: Span) -> bool:
        is_over = span[1] <= self.legs.zero
        if is_over:
            self._caution(row, Message("disruptions.over", subject=row.subject, end=time_of(span[1])))
        return is_over

    def _allow_for(self, row: Disruption, span: Span) -> None:
        start = time_of(span[0])
        if row.is_curfew:
            opens = local_time(time_of(span[1]), row.subject)
            words = Message("disruptions.curfew", subject=row.subject, start=local_time(start, row.subject), end=opens)
        else:
            is_open = math.isinf(span[1])
            when = Message("disruptions.open_span", start=start)
            when = when if is_open else Message("disruptions.span", start=start, end=time_of(span[1]))
            words = Message(f"disruptions.{row.kind}", subject=row.subject, when=when, most=row.value, base=row.airport)
        self.allowed_for.append(words)

    def _note_unmatched(self, row: Disruption, code: str, known: Iterable[str]) -> None:
        close = get_close_matches(row.subject.upper(), sorted(set(known)), n=3)
        hint = Message("disruptions.similar", names=", ".join(close)) if close else ""
        self._caution(row, Message(f"disruptions.{code}", subject=row.subject, hint=hint))

    def _caution(self, row: Disruption, problem: Message) -> None:
        self.cautions.append(Message("disruptions.in_row", source=row.source, row=row.row, problem=problem))


def _has_own_zone(row: Disruption) -> bool:
    """Whether its times can be read without knowing an airport."""
    times = [time for time in (row.start, row.end) if time and time.offset is None]
    return all((time.zone or row.timezone or "local") != "local" for time in times)


def _in_order(downtime: Downtime) -> tuple[int, int, str]:
    return downtime.start, downtime.end, downtime.airport or ""
