"""Refusing an actual time that cannot be true, such as a landing before off-block. The flight stays.

Where times contradict each other, as few as possible are refused. A refused time comes back once the time that it
contradicted has been corrected.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import cache
from itertools import combinations, groupby
from typing import Any, NamedTuple

import polars as pl
from polars import col

from offblock.core.export import ISO_UTC
from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.rejected_rows import PLACE
from offblock.ops.fields import MOVEMENTS, time_in
from offblock.ops.operations import SCHEDULED

EARLIEST = {"aobt": timedelta(hours=12), **dict.fromkeys(MOVEMENTS[1:], timedelta(hours=36))}
LATEST = {"aobt": timedelta(days=7), **dict.fromkeys(MOVEMENTS[1:], timedelta(days=8))}
"""How long before and after its leg's scheduled time each movement may be."""

UNUSUAL_DELAY = timedelta(hours=6)
"""Of two times that contradict each other, one that is this far from its schedule is the likelier slip."""

REFUSED = pl.Schema({"id": pl.UInt32(), **schema.EMPTIED})

Times = dict[str, datetime]
"""Some of one leg's actual times, by the name of their movement."""

Row = Mapping[str, Any]


class _Doubt(NamedTuple):
    """What speaks against some times. The weightiest point comes first, so the least tuple is the likeliest."""

    unusual_delays: int
    changed_times: int
    spread_of_delays: timedelta


class Sound(NamedTuple):
    """Legs and updates from which the impossible times have been taken out."""

    legs: pl.DataFrame
    updates: pl.DataFrame
    refused: pl.DataFrame
    """The times that are still refused after the last update, with the columns of REFUSED."""


@cache
def is_suspect(earliest: str = "{}", latest: str = "{}") -> pl.Expr:
    """Whether a leg has a time that may be impossible.

    The arguments are patterns for the columns with the earliest and the latest value that each movement has had, such
    as "{}_min" for `aobt_min`. By default, both are the movement's own column.
    """
    out_of_order = [
        col(earliest.format(later)) < col(latest.format(name)) for name, later in combinations(MOVEMENTS, 2)
    ]
    too_early = [col(earliest.format(name)) < SCHEDULED - EARLIEST[name] for name in MOVEMENTS]
    too_late = [col(latest.format(name)) > SCHEDULED + LATEST[name] for name in MOVEMENTS]
    return pl.any_horizontal(*out_of_order, *too_early, *too_late).fill_null(False)


def without_impossible_times(legs: pl.DataFrame, updates: pl.DataFrame) -> Sound:
    """The legs and their updates, such that no leg has an impossible time at any instant. Both must have PLACE."""
    is_movement = col("field").is_in(MOVEMENTS)
    reports = updates.filter(is_movement).with_columns(time=time_in(col("value")))
    places = _suspects(legs, reports).arg_true()
    if places.is_empty():
        return Sound(legs, updates, schema.empty(REFUSED))

    suspects = legs[places]
    is_judged = is_movement & col("id").is_in(suspects["id"].implode())
    by_leg = reports.filter(is_judged).rows_by_key("id", named=True, include_key=True)
    histories = [_History(leg, by_leg.get(leg["id"], [])) for leg in suspects.iter_rows(named=True)]
    believed = pl.DataFrame([update for each in histories for update in each.updates], schema.UPDATES, orient="row")
    last_times = pl.DataFrame([each.believed for each in histories], legs.select(MOVEMENTS).schema)
    return Sound(
        legs.with_columns(legs[times.name].clone().scatter(places, times) for times in last_times),
        pl.concat([updates.filter(~is_judged), believed], how="diagonal").sort("id", "known_at", maintain_order=True),
        pl.DataFrame([entry for each in histories for entry in each.refused()], REFUSED),
    )


def _suspects(legs: pl.DataFrame, reports: pl.DataFrame) -> pl.Series:
    """For each leg, whether any two times that it ever had contradict each other. Only those need a closer look."""
    if reports.is_empty():
        return legs.select(is_suspect()).to_series()
    told = reports.select("id", *(pl.when(col("field") == name).then("time").alias(name) for name in MOVEMENTS))
    times = pl.concat([legs.select("id", *MOVEMENTS), told])
    bounds = times.group_by("id").agg(
        col(MOVEMENTS).min().name.suffix("_min"), col(MOVEMENTS).max().name.suffix("_max")
    )
    bounds = legs.select("id", "sobt", "sibt").join(bounds, "id", "left", maintain_order="left")
    return bounds.select(is_suspect("{}_min", "{}_max")).to_series()


class _History:
    """Goes through the reports of one leg's movements, and notes what could be believed after each."""

    def __init__(self, leg: Row, reports: list[Any]) -> None:
        self._leg = leg
        updated = {report["field"] for report in reports}
        self._told: Times = {name: leg[name] for name in MOVEMENTS if leg[name] and name not in updated}
        """The latest time that was reported for each movement, whether or not it is believed."""
        self._told_in: dict[str, Row] = dict.fromkeys(self._told, leg)
        """The row that reported it, under which a refusal is listed."""
        self.believed = self._likeliest({})
        self.updates: list[tuple[int, datetime, str, str | None]] = []
        """Each change in what was believed, as a row of the updates table: `id, known_at, field, value`."""
        for known_at, together in groupby(reports, lambda report: report["known_at"]):
            self._take(known_at, list(together))

    def refused(self) -> Iterator[Row]:
        flight = f"{self._leg['carrier'] or ''}{self._leg['number'] or ''}"
        for name, time in self._told.items():
            if self.believed.get(name) != time:
                reason = self._fault_in(self.believed | {name: time})
                assert reason is not None
                place = {column: self._told_in[name][column] for column in PLACE}
                content = f"{flight} {name}={time:{ISO_UTC}}".strip()
                yield place | {
                    "id": self._leg["id"],
                    "column": name,
                    "content": content,
                    "reason": str(reason),
                    "code": reason.code,
                }

    def _take(self, known_at: datetime, reports: list[Any]) -> None:
        before = self.believed
        for report in reports:
            self._told_in[report["field"]] = report
            if report["time"]:
                self._told[report["field"]] = report["time"]
            else:
                self._told.pop(report["field"], None)
        self.believed = self._likeliest(before)
        just_told = {report["field"] for report in reports}
        for name in MOVEMENTS:
            time = self.believed.get(name)
            if time != before.get(name) or (name in just_told and time == self._told.get(name)):
                self.updates.append((self._leg["id"], known_at, name, f"{time:{ISO_UTC}}" if time else None))

    def _likeliest(self, before: Times) -> Times:
        """The most times that agree. In place of a refused one, the value from `before` stays if it still can."""
        names = [name for name in MOVEMENTS if name in self._told]
        for count in range(len(names), -1, -1):
            choices = ({name: self._told[name] for name in chosen} for chosen in combinations(names, count))
            if sound := [times for times in choices if not self._fault_in(times)]:
                break
        # Of choices that are equally likely, the first keeps the earlier movements.
        believed = min(sound, key=lambda times: self._doubt_about(times, before))
        for name in names:
            if name not in believed and name in before and not self._fault_in(believed | {name: before[name]}):
                believed[name] = before[name]
        return believed

    def _doubt_about(self, times: Times, before: Times) -> _Doubt:
        sobt, sibt = self._leg["sobt"], self._leg["sibt"]
        due = {"aobt": sobt, "atot": sobt, "aldt": sibt, "aibt": sibt}
        delays = [time - due[name] for name, time in times.items() if due[name]]
        unusual = sum(abs(delay) > UNUSUAL_DELAY for delay in delays)
        new = sum(before.get(name) != time for name, time in times.items())
        return _Doubt(unusual, new, max(delays, default=timedelta()) - min(delays, default=timedelta()))

    def _fault_in(self, times: Times) -> Message | None:
        scheduled = self._leg["sobt"] or self._leg["sibt"]
        for name, time in times.items():
            if not scheduled - EARLIEST[name] <= time <= scheduled + LATEST[name]:
                return Message("assembly.aobt_far_from_schedule" if name == "aobt" else "assembly.far_from_schedule")
        for first, second in combinations(MOVEMENTS, 2):
            if first in times and second in times and times[second] < times[first]:
                return Message(f"assembly.{second}_before_{first}")
        return None
