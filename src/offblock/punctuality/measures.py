"""The measures of punctuality as data: which flights each counts, which of them are on time, and its definition.

The built-in measures are in `measures.toml`. The expressions here work on the columns of `legs.py`.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import polars as pl
from polars import col
from pydantic import Field

from offblock.core.cells import column_heading
from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.core.toml import TomlTable, load_toml
from offblock.ops.airports import iata, zone_of
from offblock.report.numbers import percent

BUILT_IN = Path(__file__).with_name("measures.toml")
MAINLAND_CHINA_ZONES = ("Asia/Shanghai", "Asia/Urumqi", "Asia/Chongqing", "Asia/Harbin", "Asia/Kashgar")
EVENT_COLUMNS = {"offblock": "aobt", "takeoff": "atot", "landing": "aldt", "inblock": "aibt"}
TAXI_DEFAULTS = ("china", "elsewhere")

FIRST_FLIGHT_FROM_HOUR = 6
"""CAAC's operating day begins at 06:00 local time."""

LONGEST_TURN_MIN = 240
"""A longer scheduled stay is parking, not a turnaround."""

Minutes = Annotated[float, Field(ge=0, le=1440, strict=True)]


class OnTimeMeasure(TomlTable):
    """The share of flights for which `event` came in time. The manual's page on punctuality explains each setting."""

    event: Literal["offblock", "takeoff", "landing", "inblock"] = "offblock"
    within_min: Minutes = 0
    limit_is_late: bool = False
    """Whether a delay of exactly `within_min` counts as late."""
    add_taxi_time: bool = False
    add_inbound_delay: bool = False
    late_inbound_extra_min: Minutes = 0
    flights: Literal["all", "turns", "first_of_day"] = "all"
    cancelled: Literal["left_out", "late"] = "left_out"
    diverted: Literal["by_time", "late"] = "by_time"
    region: Literal["all", "china", "none"] = "all"
    stands_in_for: str | None = None
    """The measure in whose place this one is shown, if the log lacks that one's times."""
    confirmed: bool = True
    """If false, the definition says that it is not confirmed."""
    title: str | None = None

    @property
    def is_departure(self) -> bool:
        return self.event in ("offblock", "takeoff")

    @property
    def needs_inbound_legs(self) -> bool:
        return self.add_inbound_delay or self.flights != "all"

    def timed(self) -> pl.Expr:
        """Whether a flight is judged by its time."""
        return self._covered() & ~col("cancelled") & ~self._late_whatever_its_time() & self._delay().is_not_null()

    def unreported(self) -> pl.Expr:
        """Whether a flight should be judged by a time that the log lacks."""
        return self._covered() & ~col("cancelled") & ~self._late_whatever_its_time() & self._delay().is_null()

    def counted(self) -> pl.Expr:
        """Whether a flight is in the measure's denominator."""
        return self.timed() | (self._covered() & self._late_whatever_its_time())

    def on_time(self) -> pl.Expr:
        allowed = pl.lit(self.within_min)
        if self.add_taxi_time:
            allowed += col("standard_taxi_min")
        if self.add_inbound_delay:
            came_late = col("connects") & (col("inbound_delay") > 0)
            allowed += pl.when(came_late).then(col("inbound_delay") + self.late_inbound_extra_min).otherwise(0)
        return self.timed() & (self._delay() < allowed if self.limit_is_late else self._delay() <= allowed)

    def definition(self) -> str:
        """The measure in whole sentences, made from its settings so that it stays true when they are adjusted."""
        sentences = [
            text(
                "punctuality.definition",
                flights=text(f"punctuality.flights_{self.flights}", hour=FIRST_FLIGHT_FROM_HOUR, most=LONGEST_TURN_MIN),
                event=text(f"punctuality.event_{self.event}"),
                limit=self.limit_text(),
                due=text("punctuality.due_departure" if self.is_departure else "punctuality.due_arrival"),
            )
        ]
        if self.add_taxi_time:
            sentences.append(text("punctuality.adds_taxi_time"))
        if self.add_inbound_delay:
            code = "adds_inbound_delay_and_more" if self.late_inbound_extra_min else "adds_inbound_delay"
            sentences.append(text(f"punctuality.{code}", minutes=self.late_inbound_extra_min))
        sentences.append(text(f"punctuality.cancelled_{self.cancelled}"))
        sentences.append(text(f"punctuality.diverted_{self.diverted}"))
        if not self.confirmed:
            sentences.append(text("punctuality.not_confirmed"))
        return text("punctuality.sentence_separator").join(sentences)

    def limit_text(self) -> str:
        return text("punctuality.less_than" if self.limit_is_late else "punctuality.at_most", minutes=self.within_min)

    def _delay(self) -> pl.Expr:
        """Null where the log lacks a time that the measure needs."""
        delay = col(f"{self.event}_delay")
        if not self.add_inbound_delay:
            return delay
        # With no inbound leg in a log that has the airport's arrivals, the aircraft was there already.
        knows_inbound = pl.when("connects").then(col("inbound_delay").is_not_null()).otherwise("has_timed_arrivals")
        return pl.when(knows_inbound).then(delay)

    def _covered(self) -> pl.Expr:
        is_scheduled = col("sobt" if self.is_departure else "sibt").is_not_null()
        if self.flights == "turns":
            is_turn = col("scheduled_turn_min").is_between(0, LONGEST_TURN_MIN, closed="right")
            return (col("connects") & is_turn & col("inbound_delay").is_not_null()).fill_null(False)
        return is_scheduled & col("first_of_day") if self.flights == "first_of_day" else is_scheduled

    def _late_whatever_its_time(self) -> pl.Expr:
        return (col("cancelled") & (self.cancelled == "late")) | (col("diverted") & (self.diverted == "late"))


class _MeasuresFile(TomlTable):
    measures: dict[Annotated[str, Field(pattern=r"^\w{1,40}$")], OnTimeMeasure] = Field(
        default_factory=dict, max_length=50
    )
    taxi_min: dict[str, Minutes] = Field(default_factory=dict)


@dataclass(frozen=True)
class Measures:
    """The measures by their column names, and the standard taxi times that some of them add."""

    by_name: dict[str, OnTimeMeasure]
    taxi_min: dict[str, float]

    @classmethod
    def load(cls, path: str | Path | None = None, *, taken_names: tuple[str, ...] = ()) -> "Measures":
        """The built-in measures, changed by whatever settings the file at `path` names."""
        built_in = load_toml(BUILT_IN, _MeasuresFile)
        own = load_toml(path, _MeasuresFile) if path else _MeasuresFile()
        by_name = dict(built_in.measures)
        for name, measure in own.measures.items():
            if name in taken_names or name.endswith(("_before", "_min")):
                raise OffblockError("punctuality.measure_name_taken", path=path, name=name)
            by_name[name] = by_name.get(name, measure).model_copy(update=measure.model_dump(exclude_unset=True))

        taxi_min = dict(built_in.taxi_min)
        for place, minutes in own.taxi_min.items():
            if place not in TAXI_DEFAULTS and zone_of(place) is None:
                raise OffblockError("punctuality.unknown_taxi_airport", path=path, airport=place)
            taxi_min[place if place in TAXI_DEFAULTS else iata(place)] = minutes
        return cls({name: measure for name, measure in by_name.items() if measure.region != "none"}, taxi_min)

    def standard_taxi_min(self, airport: str) -> float:
        return self.taxi_min.get(airport, self.taxi_min["china" if is_in_china(airport) else "elsewhere"])

    def title(self, name: str) -> str:
        """The heading of a measure, or of any other column."""
        own_title = self.by_name[name].title if name in self.by_name else None
        return own_title or column_heading(name)

    def clause(self, name: str, share: float, among: int | None = None) -> str:
        """A measure's value as part of a sentence. `among` is how many flights count, if some lack their time."""
        measure = self.by_name[name]
        if measure.add_taxi_time or measure.needs_inbound_legs:
            return text("punctuality.clause_titled", share=percent(share), title=self.title(name))
        event = text(f"punctuality.event_{measure.event}")
        facts = {"share": percent(share), "event": event, "limit": measure.limit_text()}
        if among is not None:
            return text("punctuality.clause_known", count=among, **facts)
        return text(f"punctuality.clause_{measure.cancelled}", **facts)


def is_in_china(airport: str) -> bool:
    return zone_of(airport) in MAINLAND_CHINA_ZONES
