"""The user's tables of stands and vehicles: whose they are, and what they hold as their files now stand."""

import os
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.forecast.cases import Cases, Period
from offblock.ops.instants import minute_of
from offblock.ops.local_time import local_time
from offblock.planning.resources.needs import AIRPORT, RESOURCE, Needs, read_needs
from offblock.planning.resources.roster import Roster, read_roster
from offblock.planning.stands.apron import Apron, Stand
from offblock.planning.stands.planner import Wishes
from offblock.planning.stands.reading import read_apron
from offblock.readers.tables.declared import read_declared
from offblock.readers.tables.table import TableSource
from offblock.web.board.settings import BoardSettings


@dataclass(frozen=True, eq=False)
class Tables:
    """Those of one airport. Each is None if it was not given."""

    apron: Apron | None = None
    needs: Needs | None = None
    roster: Roster | None = None
    gap_min: int = 0
    """The least time between two aircraft on one stand. Without a table of stands, only an overlap breaks a rule."""


class ApronTables:
    """They are read at once, so that a faulty file stops the start. Later, the last good ones serve meanwhile."""

    def __init__(self, settings: BoardSettings) -> None:
        if settings.neighbours is not None and settings.stands is None:
            raise OffblockError("apron.neighbours_need_stands")
        if settings.roster is not None and settings.needs is None:
            raise OffblockError("apron.roster_needs_needs")
        self._gap_min = (Wishes() if settings.gap is None else Wishes(gap_min=settings.gap)).gap_min
        self._settings = settings
        self._lock = Lock()
        self._tables = self._read(settings.apron, datetime.now(UTC))
        self._airport = settings.apron
        self._read_for: Hashable = None
        self._refused: tuple[Hashable, Message] | None = None

    @property
    def are_given(self) -> bool:
        return self._settings.stands is not None or self._settings.needs is not None

    @property
    def fault(self) -> Message | None:
        """Why the files, as they now are, cannot be used."""
        refused = self._refused
        if refused is None or refused[0] != self.stamp():
            return None
        return Message("apron.tables_refused", cause=refused[1])

    def stamp(self) -> Hashable:
        """It changes whenever one of the files does."""
        settings = self._settings
        return tuple(map(_file_state, (settings.stands, settings.neighbours, settings.needs, settings.roster)))

    def airport(self, named: pl.DataFrame) -> str | None:
        """Whose tables they are, if that is sure. `named` is what `named_stands` gives."""
        if self._settings.apron or not self.are_given:
            return self._settings.apron
        airports = named["airport"].unique().to_list()
        if len(airports) > 1:
            apron = self._tables.apron
            stands = named.drop_nulls("stand").partition_by("airport")
            airports = [each["airport"][0] for each in stands if apron and _are_alike(each["stand"], apron)]
        return airports[0] if len(airports) == 1 else None

    def of(self, airport: str, now: datetime) -> Tables:
        """As that airport's clock reads them. They are read again each day, for the closures that come daily."""
        with self._lock:
            stamp = self.stamp()
            wanted = (airport, local_time(now, airport).date(), stamp)
            if wanted != self._read_for:
                try:
                    self._tables = self._read(airport, now)
                except OffblockError as error:
                    self._refused = (stamp, error.message)
                    if airport != self._airport:
                        raise
                else:
                    self._airport, self._refused = airport, None
                self._read_for = wanted
            return self._tables

    def _read(self, airport: str | None, now: datetime) -> Tables:
        """Without an airport, only the names of the stands are of use, but every fault is found."""
        given, reading = self._settings, self._settings.reading
        zone = (reading.timezone or "local") if airport else "UTC"
        tables = Tables()
        if given.stands is not None:
            at_airport = replace(reading, station=airport, timezone=zone)
            tables = Tables(read_apron(given.stands, given.neighbours, at_airport, now), gap_min=self._gap_min)
        if given.needs is not None:
            whose = airport or _first_airport(given.needs)
            tables = replace(tables, needs=read_needs(given.needs, whose))
        if given.roster is not None:
            whose = airport or _first_airport(given.roster)
            settings = reading if airport else replace(reading, timezone=zone)
            tables = replace(tables, roster=read_roster(given.roster, whose, settings))
        return tables


def named_stands(period: Period, now: datetime) -> pl.DataFrame:
    """Each `airport` whose movements the log holds, with each `stand` that its flights name as of `now`, or null."""
    timeline = period.timeline
    legs = Cases(period, np.arange(len(timeline)), np.full(len(timeline), minute_of(now)))
    airport = pl.when(col("sobt").is_null()).then("destination").otherwise("origin")
    return timeline.legs.select(airport=airport, stand=legs.text("stand")).drop_nulls("airport").unique()


def apron_of_names(names: list[str]) -> Apron:
    """Stands of which nothing else is known, in the order in which people count them: 9 comes before 10."""

    def place(name: str) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    return Apron([Stand(name) for name in sorted(set(names), key=lambda name: (place(name), name))])


def _are_alike(names: pl.Series, apron: Apron) -> bool:
    """Whether they share most of the names of either. Any two airports may have a few in common."""
    shared = {apron.spelled(name) for name in names} & apron.place.keys()
    return 2 * len(shared) > min(len(names), len(apron.stands))


def _first_airport(source: TableSource) -> str:
    columns = {"resource": RESOURCE, "airport": AIRPORT}
    return str(read_declared(source, columns).table["airport"].drop_nulls().first() or "")


def _file_state(source: TableSource | None) -> Hashable:
    if isinstance(source, str | os.PathLike):
        with suppress(OSError):
            status = Path(source).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
    return None
