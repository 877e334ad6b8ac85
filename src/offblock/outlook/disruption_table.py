"""Reading the table of disruptions: `kind, subject, from, until, value`."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.airports import iata
from offblock.ops.instants import DAY_MIN
from offblock.ops.names import registration
from offblock.readers.layouts.headers import key, zone_noted
from offblock.readers.settings import Settings
from offblock.readers.tables import cells
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.declared import Column, read_declared, text
from offblock.readers.tables.table import TableSource
from offblock.readers.tables.times import Times

MOST_DISRUPTIONS = 5000
LONGEST_DELAY_MIN = 2 * DAY_MIN
HIGHEST_RATE = 1000
LONGEST_SUBJECT = 80


class Kind(StrEnum):
    AIRCRAFT_OUT = "aircraft_out"
    MAINTENANCE = "maintenance"
    ARRIVAL_RATE = "arrival_rate"
    DEPARTURE_RATE = "departure_rate"
    CLOSED = "closed"
    FLIGHT_DELAY = "flight_delay"
    FLIGHT_CANCELLED = "flight_cancelled"


OF_AIRCRAFT = (Kind.AIRCRAFT_OUT, Kind.MAINTENANCE)
RATES = (Kind.ARRIVAL_RATE, Kind.DEPARTURE_RATE)
OF_AIRPORTS = (*RATES, Kind.CLOSED)

_SPELLINGS = {
    Kind.AIRCRAFT_OUT: "aog|aircraft on ground|aircraft out of service|out of service|outage|aircraft outage|grounded"
    "|unserviceable|aircraft unavailable|飞机停场|停场|飞机故障|故障停场|飞机不可用|停飞",
    Kind.MAINTENANCE: "mx|maint|aircraft maintenance|planned maintenance|scheduled maintenance"
    "|维修|维护|定检|检修|飞机维修|计划维修",
    Kind.ARRIVAL_RATE: "aar|arr rate|arrivals rate|arrival capacity|arrival limit|arrivals per hour"
    "|进港容量|进港流量|进港限制|进港率|进港架次|到达率|进场容量",
    Kind.DEPARTURE_RATE: "adr|dep rate|departures rate|departure capacity|departure limit|departures per hour"
    "|出港容量|离港容量|出港流量|离港流量|出港限制|离港限制|出港率|离港率|出港架次|离场容量",
    Kind.CLOSED: "closure|close|airport closed|airport closure|curfew|night curfew|关闭|机场关闭|宵禁",
    Kind.FLIGHT_DELAY: "delay|delayed|flight delayed|航班延误|延误",
    Kind.FLIGHT_CANCELLED: "cancel|cancelled|canceled|cancellation|cnl|flight canceled|flight cancellation"
    "|航班取消|取消",
}
_KINDS = {key(name): kind for kind, names in _SPELLINGS.items() for name in (kind.value, *names.split("|"))}

_UNITS = re.compile(r"(?i)\s*(min(ute)?s?|分钟?|(/|per )\s*(h|hr|hour)|架次?(/小时)?)$")
_OPEN_ENDED = r"(?i)^(ufn|until further notice|open|tb[acd]|indefinite|now|待定|另行通知|现在)$"


@dataclass(frozen=True)
class WrittenTime:
    """A cell of `from` or `until`, in minutes. Its zone may be that of an airport which only the legs can tell."""

    day: float | None
    """Midnight of its date, in no zone."""
    clock: float | None
    offset: float | None
    """From UTC, if the cell gives one."""
    zone: str | None
    """Otherwise the zone that its heading states."""


DECLARED = Message("disruptions.declared")
"""The `source` of what an editor has declared on the board."""


@dataclass(frozen=True)
class Disruption:
    """One row of the table."""

    kind: Kind
    subject: str
    start: WrittenTime | None
    end: WrittenTime | None
    value: int | None
    """A rate, or the minutes of a delay."""
    airport: str | None
    """The subject, if that is an airport, or the place of a maintenance."""
    source: str | Message
    row: int
    timezone: str | None = None
    station: str | None = None
    """These two are what the user said of the table's times that carry no zone."""
    is_standing: bool = False
    """Whether a service holds it. If it cannot be used at some instant, that gives a caution and stops no forecast."""

    @property
    def is_curfew(self) -> bool:
        """Whether it is a closure that comes back every night."""
        has_bare_clocks = all(time is not None and time.day is None for time in (self.start, self.end))
        return self.kind == Kind.CLOSED and has_bare_clocks

    def error(self, problem: Message) -> OffblockError:
        return OffblockError("disruptions.in_row", source=self.source, row=self.row, problem=problem)


def _written_times(columns: Columns, ours: str) -> pl.Series:
    """A struct with the fields of `WrittenTime`."""
    columns.blank(ours, columns.text(ours).str.contains(_OPEN_ENDED))
    times = Times(columns)
    day = clock = offset = times.days(ours)
    if ours in columns:
        clock, offset = times.written(ours).clock, times.offsets(ours)
    zone = pl.lit(zone_noted(columns.meant.get(ours, "")), pl.String)
    parts = pl.DataFrame({"day": day, "clock": clock, "offset": offset}).cast(pl.Float64).fill_nan(None)
    return parts.with_columns(zone=zone).to_struct()


COLUMNS = {
    "kind": Column(text, "type|disruption|disruption type|event|类型|种类|类别|扰动类型|事件"),
    "subject": Column(text, "target|object|what|affects|对象|主体|目标"),
    "start": Column(
        _written_times,
        "from|start time|begin|valid from|since|开始|开始时间|起始时间|生效时间|起|从",
        needed=False,
        may_be_empty=True,
    ),
    "end": Column(
        _written_times,
        "until|to|till|end time|valid until|valid to|结束|结束时间|截止时间|终止时间|止|至|到",
        needed=False,
        may_be_empty=True,
    ),
    "value": Column(text, "amount|limit|值|数值|取值", needed=False, may_be_empty=True),
}


def read_rows(source: TableSource, settings: Settings) -> tuple[list[Disruption], list[str]]:
    """The table's rows, and the headings that mean none of its columns."""
    given = read_declared(source, COLUMNS, settings, MOST_DISRUPTIONS)
    rows = []
    for row in given.table.hstack(given.places).iter_rows(named=True):
        try:
            kind = _kind(row["kind"])
            subject = _subject(kind, row["subject"])
            value = _number(kind, row["value"])
            airport = _airport(kind, subject, row["value"])
            start, end = (_time(row[side], settings) for side in ("start", "end"))
        except OffblockError as error:
            raise OffblockError(
                "disruptions.in_row", source=row["source"], row=row["row"], problem=error.message
            ) from None
        place, zones = (row["source"], row["row"]), (settings.timezone, settings.station)
        rows.append(Disruption(kind, subject, start, end, value, airport, *place, *zones))
    return rows, given.unused


def _kind(written: str) -> Kind:
    if key(written) not in _KINDS:
        raise OffblockError("disruptions.unknown_kind", kind=written[:LONGEST_SUBJECT], kinds=", ".join(Kind))
    return _KINDS[key(written)]


def _subject(kind: Kind, written: str) -> str:
    written = written[:LONGEST_SUBJECT]
    if kind in OF_AIRCRAFT:
        return registration(written) or written
    return iata(written) if kind in OF_AIRPORTS else written


def _number(kind: Kind, written: str | None) -> int | None:
    if kind not in (*RATES, Kind.FLIGHT_DELAY):
        return None
    plain = pl.Series([_UNITS.sub("", written or "")])
    if kind == Kind.FLIGHT_DELAY:
        minutes = cells.numbers(cells.respelled_minutes(plain), whole=True).item()
        if minutes is None or not 0 <= minutes <= LONGEST_DELAY_MIN:
            raise OffblockError("disruptions.not_a_delay", value=(written or "")[:40], most=LONGEST_DELAY_MIN)
        return int(np.ceil(minutes))
    rate = cells.numbers(plain).item()
    if rate is None or not 0 <= rate <= HIGHEST_RATE or rate % 1:
        raise OffblockError("disruptions.not_a_rate", value=(written or "")[:40], most=HIGHEST_RATE)
    return int(rate)


def _airport(kind: Kind, subject: str, value: str | None) -> str | None:
    if kind != Kind.MAINTENANCE:
        return subject if kind in OF_AIRPORTS else None
    if not value:
        raise OffblockError("disruptions.no_maintenance_airport")
    return iata(value[:LONGEST_SUBJECT])


def _time(parts: dict[str, float | str | None], settings: Settings) -> WrittenTime | None:
    time = WrittenTime(**parts)  # type: ignore[arg-type]
    if time.day is None and time.clock is None:
        return None
    has_date_and_clock = time.day is not None and time.clock is not None
    if has_date_and_clock and time.offset is None and not (time.zone or settings.timezone):
        raise OffblockError("disruptions.no_time_zone")
    return time
