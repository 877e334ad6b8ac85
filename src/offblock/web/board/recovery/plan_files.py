"""The files that pass a plan on to other systems. Those of an accepted plan are stored, just as they then were."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from offblock.core.errors import OffblockError
from offblock.core.messages import audience
from offblock.store.decisions import Decision
from offblock.store.store import Batch, EventStore, StoredEntry, StoreOffset

KIND = "recovery_files"
HAS_FILES = "has_files"
"""The key, in a decision's content, which says that its files are stored."""

FileKind = Literal["workbook", "rebookings", "messages"]
Files = Mapping[FileKind, Mapping[str, bytes]]
"""Each file in each language."""


class FileType(NamedTuple):
    name: str
    media_type: str


FILE_TYPES: dict[FileKind, FileType] = {
    "workbook": FileType("plan.xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "rebookings": FileType("rebookings.csv", "text/csv; charset=utf-8"),
    "messages": FileType("asm.txt", "text/plain; charset=utf-8"),
}


def file_name(kind: FileKind, carrier: str, at: datetime) -> str:
    return f"{re.sub('[^A-Za-z0-9]', '', carrier)}-{at:%Y%m%dT%H%MZ}-{FILE_TYPES[kind].name}"


def store_files(store: EventStore, offer_id: str, place: int, files: Files, now: datetime) -> None:
    """`now` must be the time of the decision, by which they are found again."""
    encoded = {
        kind: {language: b64encode(content).decode() for language, content in in_languages.items()}
        for kind, in_languages in files.items()
    }
    store.append(Batch(entries=[StoredEntry.of(KIND, now, {"offer": offer_id, "plan": place, "files": encoded})]))


def downloads_of(decision: Decision) -> list[FileKind]:
    return list(FILE_TYPES) if decision.content.get(HAS_FILES) else []


def stored_file(store: EventStore, decision: Decision, kind: FileKind) -> bytes:
    """In the reader's language, or in English if that language came after the decision."""
    its_second = (decision.at, decision.at + timedelta(seconds=1))
    for entry in map(json.loads, store.entries(KIND, its_second, StoreOffset(), store.offset())):
        if (entry["offer"], entry["plan"]) == (decision.content.get("offer"), decision.content.get("plan")):
            in_languages = entry["files"][kind]
            return b64decode(in_languages.get(audience().language, in_languages["en"]))
    raise OffblockError("desk.no_files")
