"""Reading the tables of stands and of neighbour rules, and an earlier plan, as people write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache, partial
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.aircraft_sizes import SIZES
from offblock.ops.airlines import airline_code
from offblock.ops.airports import zone_of
from offblock.ops.instants import DAY_MIN
from offblock.planning.stands.apron import Apron, Closure, NeighbourRule, Side, Stand
from offblock.planning.stands.traffic import (
    ARRIVAL_NAMES,
    DEPARTURE_NAMES,
    DOMESTIC,
    INTERNATIONAL,
    TRAFFIC_NAMES,
    TRAFFIC_OF_WORD,
)
from offblock.readers.layouts.headers import listed
from offblock.readers.settings import Settings
from offblock.readers.tables import declared
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.declared import Column, DeclaredTable, read_declared
from offblock.readers.tables.stand_and_size import SIZE_NAMES, STAND_NAMES
from offblock.readers.tables.table import TableSource, name_of
from offblock.readers.tables.times import Times

MOST_STANDS = 1000
MOST_RULES = 200_000
MOST_ROWS = 10_000

DAYS_OF_DAILY_CLOSURE = range(-1, 8)
"""Counted from the day of the plan. They cover the longest plan and the longest stay after it."""

_STAND = "stand name|stand id|stand no|gate|position|parking position|机位|停机位|机位号|机位编号|登机口"
_TYPES = "aircraft types|aircraft type|allowed types|机型|适用机型|可停机型"
_NOTE = "notes|comment|remark|remarks|description|terminal|area|apron|备注|说明|序号|航站楼|终端厅|区域"

_optional = partial(Column, needed=False, may_be_empty=True)


def _is_contact(columns: Columns, ours: str) -> pl.Series:
    return ~columns.remote_stands(ours) if ours in columns else columns.flag(ours)


def _bare_clocks(of: str, columns: Columns, _: str) -> pl.Series:
    """In minutes, the cells of the column `of` that have no date. They are taken out, so this is read first."""
    if not columns.text(of).count():
        return columns.text(of).cast(pl.Float64)
    times = Times(columns)
    clocks = pl.Series(np.where(np.isnan(times.days(of)), times.written(of).clock, np.nan), nan_to_null=True)
    columns.blank(of, clocks.is_not_null())
    return clocks


STAND_COLUMNS = {
    "stand": Column(declared.text, f"{_STAND}|name"),
    "types": _optional(declared.text, f"type|{_TYPES}"),
    "size_code": _optional(declared.text, f"max size|max size code|max code|code|{SIZE_NAMES}|机位等级|最大机型"),
    "body": _optional(declared.text, "body type|机体类别|宽窄体"),
    "contact": _optional(
        _is_contact, f"bridge|jet bridge|has bridge|廊桥|有廊桥|近机位|远机位|remote stand|{STAND_NAMES}"
    ),
    "carriers": _optional(declared.text, "carrier|airlines|airline|航空公司|航司|承运人"),
    "preferred_carriers": _optional(
        declared.text, "preferred|preferred carrier|preferred airlines|优先航司|优先航空公司"
    ),
    "arrival_traffic": _optional(declared.text, ARRIVAL_NAMES),
    "departure_traffic": _optional(declared.text, DEPARTURE_NAMES),
    "traffic": _optional(declared.text, f"use|{TRAFFIC_NAMES}"),
    "domestic": _optional(declared.flag, "国内"),
    "international": _optional(declared.flag, "国际"),
    "closed": _optional(declared.flag, "关闭|停用"),
    "daily_from_min": _optional(partial(_bare_clocks, "closed_from")),
    "daily_until_min": _optional(partial(_bare_clocks, "closed_until")),
    "closed_from": _optional(declared.instant, "from|关闭开始|关闭开始时间|停用开始"),
    "closed_until": _optional(declared.instant, "closed to|until|关闭结束|关闭结束时间|停用结束"),
    "note": _optional(declared.text, _NOTE),
}

RULE_COLUMNS = {
    "stand": Column(declared.text, f"stand 1|stand a|{_STAND}"),
    "other_stand": Column(
        declared.text, "stand 2|stand b|neighbour|neighbor|other gate|相邻机位|另一机位|其他机位|冲突机位"
    ),
    "type": _optional(declared.text, f"types|type 1|type a|{_TYPES}"),
    "other_type": _optional(
        declared.text, "other types|other aircraft type|type 2|type b|相邻机型|另一机型|其他机型|冲突机型"
    ),
    "size_code": _optional(declared.text, SIZE_NAMES),
    "other_size_code": _optional(declared.text, "other size|相邻机型大类|相邻机型等级"),
    "note": _optional(declared.text, _NOTE),
}

PLAN_COLUMNS = {
    "id": _optional(declared.text),
    "flight": _optional(declared.text, "flight number|航班|航班号", parts=("carrier", "number")),
    "stand": Column(declared.text, _STAND, may_be_empty=True),
    "contact": STAND_COLUMNS["contact"],
    "locked": _optional(declared.flag, "lock|锁定"),
    "tow_stand": _optional(declared.text, "towed to|拖至机位"),
    "tow_away": _optional(declared.instant, "拖离时间"),
    "tow_back": _optional(declared.instant, "拖回时间"),
}

_BETWEEN_WORDS = re.compile(r"[\s,;|，；、]+")
_ANY = {"ANY", "ALL", "BOTH", "MIXED", "*", "全部", "所有", "不限", "混合", "国内国际", "国际国内"}
_IS_WIDE = {**dict.fromkeys(("W", "WIDE", "宽", "宽体"), True), **dict.fromkeys(("N", "NARROW", "窄", "窄体"), False)}
_SIZE_OF_WORD = {spelling: size for size in SIZES for spelling in (size, f"{size}类", f"3{size}", f"4{size}")}
"""Some write the whole of ICAO's reference code, whose number is for the runway."""


def read_apron(
    stands: TableSource,
    neighbours: TableSource | None = None,
    settings: Settings | None = None,
    at: datetime | None = None,
) -> Apron:
    """`settings` give the zone of the closures' times. A stand has a row for each of its closures.

    A closure with bare clocks comes on every day around `at`, which is now by default, on the station's clock.
    """
    zone = ZoneInfo(zone_of(settings.station or "" if settings else "") or "UTC")
    midnight = datetime.combine((at or datetime.now(UTC)).astimezone(zone).date(), time(), zone)
    given = read_declared(stands, STAND_COLUMNS, settings, MOST_ROWS)
    by_name: dict[str, Stand] = {}
    for row, place in _rows(given):
        stand = replace(_stand(row, place), closures=_closures(row, place, midnight))
        earlier = by_name.get(stand.name, replace(stand, closures=()))
        if replace(stand, closures=()) not in (replace(earlier, closures=()), Stand(stand.name)):
            raise OffblockError("stands.stand_twice", stand=stand.name, **place)
        by_name[stand.name] = replace(earlier, closures=earlier.closures + stand.closures)
    if not 0 < len(by_name) <= MOST_STANDS:
        raise OffblockError("stands.number_of_stands", source=name_of(stands), count=len(by_name), most=MOST_STANDS)
    apron = Apron(_with_unmarked_bridges(list(by_name.values())), cautions=_unused(given, stands))
    return apron if neighbours is None else _with_rules(apron, neighbours)


def read_plan(source: TableSource, settings: Settings | None = None) -> pl.DataFrame:
    """An earlier plan, with the columns of PLAN_COLUMNS. Each row names its flight by `id` or as `flight`."""
    given = read_declared(source, PLAN_COLUMNS, settings, MOST_ROWS)
    for row, place in _rows(given):
        if not (row["id"] or row["flight"]):
            raise OffblockError("stands.plan_row_without_flight", **place)
    return given.table


def _with_unmarked_bridges(stands: list[Stand]) -> list[Stand]:
    """Many tables mark only the bridges, or only the remote stands. The others are then of the other kind."""
    marked = {stand.contact for stand in stands} - {None}
    if len(marked) != 1:
        return stands
    return [replace(stand, contact=True not in marked) if stand.contact is None else stand for stand in stands]


def _with_rules(apron: Apron, source: TableSource) -> Apron:
    given = read_declared(source, RULE_COLUMNS, most_rows=MOST_RULES)
    rules: list[NeighbourRule] = []
    unknown: list[str] = []
    for row, place in _rows(given):
        one, other = _side(apron, row, "", place), _side(apron, row, "other_", place)
        if lacking := [side.stand for side in (one, other) if side.stand not in apron.place]:
            unknown.append(lacking[0])
        elif one.stand != other.stand:
            rules.append((one, other))
    cautions = [*apron.cautions, *_unused(given, source)]
    if unknown:
        names = listed(list(dict.fromkeys(unknown)), most=8)
        cautions.append(Message("stands.rules_of_unknown_stands", count=len(unknown), names=names))
    return Apron(apron.stands, rules, cautions)


def _rows(given: DeclaredTable) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    return zip(given.table.iter_rows(named=True), given.places.iter_rows(named=True), strict=True)


def _unused(given: DeclaredTable, source: TableSource) -> list[Message]:
    return [Message("stands.unused_columns", source=name_of(source), names=listed(given.unused))] * bool(given.unused)


def _stand(row: dict[str, Any], place: dict[str, Any]) -> Stand:
    traffic = _only(row["traffic"], TRAFFIC_OF_WORD, "traffic", place) or _flagged_traffic(row)
    return Stand(
        name=row["stand"],
        contact=row["contact"],
        types=_types(row["types"]),
        size_code=max(_meanings(row["size_code"], _SIZE_OF_WORD, "size", place), default=None),
        wide_body=_only(row["body"], _IS_WIDE, "body", place),
        carriers=_carriers(row["carriers"]),
        preferred_carriers=_carriers(row["preferred_carriers"]),
        arrival_traffic=_only(row["arrival_traffic"], TRAFFIC_OF_WORD, "traffic", place) or traffic,
        departure_traffic=_only(row["departure_traffic"], TRAFFIC_OF_WORD, "traffic", place) or traffic,
    )


def _side(apron: Apron, row: dict[str, Any], prefix: str, place: dict[str, Any]) -> Side:
    smallest = min(_meanings(row[f"{prefix}size_code"], _SIZE_OF_WORD, "size", place), default=None)
    return Side(str(apron.spelled(row[f"{prefix}stand"])), _types(row[f"{prefix}type"]), smallest)


def _words(written: str | None) -> frozenset[str]:
    """The words of a cell in capitals. There are none if it allows anything."""
    words = frozenset(filter(None, _BETWEEN_WORDS.split((written or "").upper())))
    return frozenset() if words & _ANY else words


@lru_cache(4096)
def _types(written: str | None) -> frozenset[str]:
    """A slash may part two types or belong to the name of one, and so may a space. Both readings are kept."""
    words = _words(written)
    phrases = {phrase.strip() for phrase in re.split("[,;|，；、]", (written or "").upper())} if words else set()
    return words | {part for word in words for part in word.split("/") if part} | (phrases - {""})


def _carriers(written: str | None) -> frozenset[str]:
    return frozenset(airline_code(word).upper() for word in _words(written and written.replace("/", " ")))


def _meanings(written: str | None, meaning_of: dict[str, Any], kind: str, place: dict[str, Any]) -> set[Any]:
    if written is None:
        return set()
    words = _words(re.sub(r"(?i)[/+&-]|\b(code|cat|body)\b", " ", written))
    if not words <= meaning_of.keys():
        raise OffblockError(f"stands.not_a_{kind}", value=written[:60], **place)
    return {meaning_of[word] for word in words}


def _only(written: str | None, meaning_of: dict[str, Any], kind: str, place: dict[str, Any]) -> Any:
    """Of two things that a cell may allow, the only one that it does, or else None."""
    allowed = _meanings(written, meaning_of, kind, place)
    return allowed.pop() if len(allowed) == 1 else None


def _flagged_traffic(row: dict[str, Any]) -> str | None:
    """One flag alone, such as `international`, divides the stands in two. With both, a stand may take either."""
    domestic, international = row["domestic"], row["international"]
    if domestic == international:
        return None
    return DOMESTIC if domestic or international is False else INTERNATIONAL


def _closures(row: dict[str, Any], place: dict[str, Any], midnight: datetime) -> tuple[Closure, ...]:
    clocks = row["daily_from_min"], row["daily_until_min"]
    if clocks != (None, None):
        if None in clocks:
            raise OffblockError("stands.half_a_daily_closure", stand=row["stand"], **place)
        return () if row["closed"] is False else tuple(_daily(*clocks, midnight))
    closes, opens = row["closed_from"], row["closed_until"]
    if closes and opens and opens <= closes:
        raise OffblockError("stands.closure_backwards", stand=row["stand"], **place)
    is_closed = row["closed"] if row["closed"] is not None else closes or opens
    return ((closes, opens),) if is_closed else ()


def _daily(from_min: float, until_min: float, midnight: datetime) -> Iterator[Closure]:
    length = timedelta(minutes=(until_min - from_min) % DAY_MIN or DAY_MIN)
    for day in DAYS_OF_DAILY_CLOSURE:
        closes = midnight + timedelta(days=day, minutes=from_min)
        yield closes.astimezone(UTC), (closes + length).astimezone(UTC)
