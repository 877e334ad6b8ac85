"""A message as JSON, so that it can be shown later in any language and on any clock.

Its wording is stored beside its code, since a later release may have dropped the code or changed its parameters.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timezone
from numbers import Integral, Real
from typing import Any

from offblock.core.messages import Message, audience, in_every_language


def stored_words(message: Message) -> dict[str, Any]:
    return _spelled(message) | {"text": in_every_language(message)}


def words_from(stored: Mapping[str, Any]) -> Message:
    message = _message_from(stored)
    try:
        in_every_language(message)
    except (LookupError, OSError, TypeError, ValueError):
        return Message("decisions.as_stored", words=_Wording(stored["text"]))
    return message


@dataclass(frozen=True)
class _Wording:
    by_language: Mapping[str, str]

    def __str__(self) -> str:
        return self.by_language.get(audience().language, self.by_language["en"])


def _spelled(message: Message) -> dict[str, Any]:
    return {"code": message.code, "parameters": {name: _as_json(value) for name, value in message.parameters.items()}}


def _as_json(value: object) -> object:
    if isinstance(value, Message):
        return _spelled(value)
    if isinstance(value, datetime):
        return {"time": value.isoformat(), "zone": value.tzname()}
    if isinstance(value, date):
        return {"date": value.isoformat()}
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return {"text": in_every_language(Message("decisions.as_stored", words=value))} if _is_worded(value) else str(value)


def _is_worded(value: object) -> bool:
    """Whether it is an object of our own whose text may depend on the language, such as a list of messages."""
    return not isinstance(value, str) and type(value).__module__.startswith("offblock.")


def _message_from(spelled: Mapping[str, Any]) -> Message:
    return Message(spelled["code"], **{name: _from_json(value) for name, value in spelled["parameters"].items()})


def _from_json(value: object) -> object:
    if not isinstance(value, dict):
        return value
    if "code" in value:
        return _message_from(value)
    if "time" in value:
        time = datetime.fromisoformat(value["time"])
        offset = time.utcoffset()
        return time if offset is None else time.replace(tzinfo=timezone(offset, value["zone"]))
    return date.fromisoformat(value["date"]) if "date" in value else _Wording(value["text"])
