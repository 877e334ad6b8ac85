"""What a user may have to say about their files: as arguments, or saved in a TOML file."""

import datetime as dt
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict
from zoneinfo import available_timezones

from offblock.core.errors import OffblockError
from offblock.core.messages import audience
from offblock.ops.airports import is_zone

OTHER_ENCODINGS = ("cp949", "cp932", "big5", "cp1251", "cp1250", "cp1254", "cp1253", "cp1255", "cp1256", "cp874")
"""Windows' own for Korean, Japanese, Traditional Chinese, Cyrillic, Central European, Turkish, Greek, Hebrew, Arabic
and Thai. A few bytes cannot tell these apart, so they are used only when they are named."""


class ReadingOptions(TypedDict, total=False):
    """The arguments with which every Python call that takes flights says how to read them. See `offblock.read`."""

    columns: Mapping[str, str] | None
    timezone: str | None
    station: str | None
    day_first: bool | None
    settings: "str | Path | Settings | None"


class NeededDays(NamedTuple):
    """The scheduled times that a forecast needs, and its instant."""

    start: dt.datetime
    end: dt.datetime
    at: dt.datetime


@dataclass(frozen=True)
class Settings:
    """How to read the user's tables. Nothing here is needed for a layout that offblock knows."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """Our name for each of theirs, or "" for a column to leave out."""
    timezone: str | None = None
    """For times that carry no zone: UTC, a name such as Asia/Shanghai, or "local" for each airport's own."""
    station: str | None = None
    day_first: bool | None = None
    encoding: str | None = None
    """One of OTHER_ENCODINGS, for text that is neither Unicode, Chinese (GBK) nor Western European."""
    date: dt.date | Literal["name"] | None = None
    """The date of a table that has only clocks. "name" takes it from each file's or sheet's name, or from its title.

    In a table whose dates have no year, each is taken to be the nearest to this one.
    """
    fill_down: Sequence[str] = ()
    """Their columns in which a value is written only once for a group of rows."""
    statuses: Mapping[str, str] = field(default_factory=dict)
    """What each of their status words means, if offblock does not know it."""
    directions: Mapping[str, str] = field(default_factory=dict)
    """Which of their words means "arrival" and which "departure", if offblock does not know them."""
    actuals_need_status: Sequence[str] = ()
    """Their columns of actual times that hold an estimate until the status says that the movement has happened."""
    codeshares: bool = False
    """Whether rows with the same airports and scheduled time, and no registration, are one flight."""
    issued: dt.datetime | None = None
    """When the tables were exported. With it, their estimates and targets count as known from then."""
    inputs: Sequence[str] = ()
    """The user's own columns that a model is to read, which are therefore not reported as unused."""
    needed_days: NeededDays | None = None
    """Rows of a large table that lie well outside these may stay unread."""
    withdrawn: Sequence[str] = ()
    """The flights to set aside because a later schedule lacks them, each as "XA12 2024-06-30T08:05Z"."""
    files: Mapping[str, "Settings"] = field(default_factory=dict)
    """By their names, the files that have settings of their own in place of these."""

    def __post_init__(self) -> None:
        if self.timezone is not None:
            object.__setattr__(self, "timezone", _zone_named(self.timezone))
        if self.encoding not in (None, *OTHER_ENCODINGS):
            raise OffblockError("reading.unknown_encoding", value=self.encoding, names=", ".join(OTHER_ENCODINGS))
        if self.station is not None and not re.fullmatch(r"\s*\w{3,4}\s*", self.station):
            raise OffblockError("reading.not_a_station", value=self.station)

    @classmethod
    def of(
        cls, settings: "str | Path | Settings | None" = None, columns: Mapping[str, str] | None = None, **options: Any
    ) -> "Settings":
        """The saved `settings`, if there are any, overridden by the other options."""
        if unknown := options.keys() - {*ReadingOptions.__annotations__, "issued", "inputs", "needed_days"}:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        saved = settings if isinstance(settings, Settings) else cls.load(settings) if settings else cls()
        return saved.overridden(columns, **options)

    @classmethod
    def load(cls, path: str | Path) -> "Settings":
        """Read a TOML file of settings."""
        from offblock.core.toml import load_toml
        from offblock.readers.settings_file import SettingsFile

        saved = load_toml(path, SettingsFile)
        try:
            values: dict[str, Any] = dict(saved)
            values["files"] = {name: cls(**dict(own)) for name, own in saved.files.items()}
            return cls(**values)
        except OffblockError as error:
            raise OffblockError("reading.in_file", path=path, problem=error.message) from None

    def overridden(self, columns: Mapping[str, str] | None = None, **options: Any) -> "Settings":
        """These settings, but for whatever is given and is not None. A new column displaces one of its meaning."""
        columns = columns or {}
        kept = {theirs: ours for theirs, ours in self.columns.items() if not ours or ours not in columns.values()}
        given = {name: value for name, value in options.items() if value is not None}
        files = {name: own.overridden(columns, **options) for name, own in self.files.items()}
        return replace(self, columns={**kept, **columns}, files=files, **given)

    def for_file(self, path: Path) -> "Settings":
        """The settings with which to read one file."""
        if (own := self.files.get(path.name)) is None:
            return self
        return replace(own, issued=self.issued, inputs=self.inputs, needed_days=self.needed_days)


@dataclass(frozen=True)
class ColumnOption:
    """A column map in a message. It reads as its reader would type it: as options of the command, or as Python."""

    columns: Mapping[str, str]

    def __str__(self) -> str:
        if audience().uses_command:
            return " ".join(f'--column "{theirs}={ours}"' for theirs, ours in self.columns.items())
        return f"columns={json.dumps(dict(self.columns), ensure_ascii=False)}"


def _zone_named(given: str) -> str:
    name = given.strip()
    if name.lower() == "local":
        return "local"
    if name.lower() in ("utc", "z", "gmt"):
        return "UTC"
    if not is_zone(name):
        name = next((zone for zone in available_timezones() if zone.lower() == name.lower()), "")
    if not is_zone(name):
        raise OffblockError("reading.not_a_zone", value=given)
    return name
