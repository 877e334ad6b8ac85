"""The values that an event may give to each field. Each is checked, and spelled in one way, before it is stored."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache

import polars as pl

from offblock.core.messages import Message
from offblock.ops import names
from offblock.ops.fields import DECIDED, FIELDS, INBOUND_PREFIX, OWN_COLUMN_PREFIX, TIME

LONGEST_TEXT = 200
LARGEST_NUMBER = 100_000
YEARS = range(1972, 2199)

Value = str | float | bool | None
"""A time is text here, as 2024-06-30T18:00:00Z."""

CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
"""These, and halves of surrogate pairs, cannot be stored as text in every database."""

_TASK_TIME = re.compile(r"[^\W\d_]\w{0,60}_(start|end|vehicle_arrived)")
_SHOWN_CHARACTERS = 60
_TEXTS_REMEMBERED = 512


class UnsuitableValueError(ValueError):
    """A value that its field cannot take. It is a ValueError so that pydantic notes where it stood."""

    def __init__(self, problem: Message) -> None:
        super().__init__(problem.code)
        self.problem = problem


def time_text(when: datetime) -> str:
    """A time as the store spells it: in UTC and to the second."""
    return f"{when.astimezone(UTC).isoformat(timespec='seconds').removesuffix('+00:00')}Z"


def read_value(field: str, value: object) -> Value:
    """The value as it is stored for that field of a flight. Null, which takes a value back, suits every field."""
    read = _reader_of(field)
    if read is None:
        raise UnsuitableValueError(Message("store.no_such_column"))
    return None if value is None else read(value)


def read_instant(value: object) -> datetime:
    """An ISO 8601 time that names its zone."""
    try:
        when = datetime.fromisoformat(value.strip().upper()) if isinstance(value, str) else None
    except ValueError:
        when = None
    if when is None or when.year not in YEARS:
        raise UnsuitableValueError(Message("store.not_a_time", value=shown(value)))
    if when.tzinfo is None:
        raise UnsuitableValueError(Message("store.no_time_zone", value=shown(value)))
    return when


def read_text(value: object) -> str:
    """One short line. A whole number will do, since a flight number or a stand may come as one."""
    line = str(value) if type(value) is int else value
    if not isinstance(line, str) or len(line) > LONGEST_TEXT or CONTROL_CHARACTERS.search(line):
        raise UnsuitableValueError(Message("store.not_a_line", limit=LONGEST_TEXT, value=shown(value)))
    return line.strip()


def shown(value: object) -> str | Message:
    """A faulty value as an error message quotes it."""
    if isinstance(value, list):
        return Message("store.a_list")
    if isinstance(value, dict):
        return Message("store.an_object")
    return json.dumps(value, default=str)[:_SHOWN_CHARACTERS]


@lru_cache(1024)
def _reader_of(field: str) -> Callable[[object], Value] | None:
    if field.startswith(OWN_COLUMN_PREFIX) and not CONTROL_CHARACTERS.search(field):
        return _read_own_value
    if field == DECIDED:
        return _read_flag
    name = field.removeprefix(INBOUND_PREFIX)
    is_task_time = _TASK_TIME.fullmatch(name) and name == names.plain_name(name)
    if not (is_task_time or name in FIELDS) or field in ("inbound_simulated", "inbound_codeshares"):
        return None
    type = TIME if is_task_time else FIELDS[name].type
    if type == TIME:
        return _remembering(lambda value: time_text(read_instant(value)))
    if type == pl.String:
        return _remembering(lambda value: names.SPELLINGS.get(name, str)(read_text(value)) or None)
    return _read_flag if type == pl.Boolean else _read_number


def _remembering(read: Callable[[object], Value]) -> Callable[[object], Value]:
    """A feed gives the same airports and times again and again, so each such text is read only once."""
    read_once = lru_cache(_TEXTS_REMEMBERED)(read)
    return lambda value: read_once(value) if isinstance(value, str) and len(value) <= LONGEST_TEXT else read(value)


def _read_own_value(value: object) -> str:
    """As the text that a file's cell would give."""
    if isinstance(value, bool | float):
        return json.dumps(value)
    return read_text(value)


def _read_number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= LARGEST_NUMBER:
        raise UnsuitableValueError(Message("store.not_a_number", limit=LARGEST_NUMBER, value=shown(value)))
    return int(value) if value == int(value) else value


def _read_flag(value: object) -> bool:
    if value not in (True, False):
        raise UnsuitableValueError(Message("store.not_a_flag", value=shown(value)))
    return bool(value)
