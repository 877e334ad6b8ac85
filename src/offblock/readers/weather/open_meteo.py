"""The title of a CSV file from Open-Meteo. It is a small table of its own, with the position and the time zone."""

import csv
import re
import warnings
from dataclasses import replace
from typing import NamedTuple

from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.readers.documents import Document

_TITLE_TABLE = re.compile(rb"^(?P<names>.*utc.offset.seconds.*)\n[\s,;]*(?P<values>.*)", re.IGNORECASE | re.MULTILINE)
_BYTES_SAMPLED = 2048
_SECTION_START = re.compile(rb'^(?="?time\b)', re.IGNORECASE | re.MULTILINE)
_PLAIN_TITLE = re.compile(r"Open-Meteo at (-?\d+\.?\d*) (-?\d+\.?\d*) offset (-?\d{1,5})(?:\.0)?(?![\d. ])")


class Site(NamedTuple):
    latitude: float
    longitude: float
    utc_offset_min: float


def title_in(content: bytes) -> re.Match[bytes] | None:
    """The small table about the place that stands above the weather in a download. None in any other text."""
    opening = content[:_BYTES_SAMPLED]
    title = _TITLE_TABLE.search(opening)
    return title if title and _SECTION_START.search(opening, title.end()) else None


def with_plain_title(document: Document) -> Document:
    """The document with such a title as a line of plain words, which cannot be taken for the table's header."""
    if not (title := title_in(document.utf8)):
        return document
    lines = [line.decode(errors="replace").replace("\r", "") for line in title.groups()]
    separator = max(",;\t|", key=lines[0].count)
    names, values = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    cells = {re.sub("[^a-z]", "", name.lower()): value.strip() for name, value in zip(names, values, strict=False)}
    if "locationid" in cells:
        raise OffblockError("weather.several_places", source=document.name)
    latitude, longitude, offset = (cells.get(name) for name in ("latitude", "longitude", "utcoffsetseconds"))
    words = f"Open-Meteo at {latitude} {longitude} offset {offset}\n".replace(",", ".")
    if not site_in(words):
        raise OffblockError("weather.unreadable_title", source=document.name)
    empty_lines = b"\n" * document.utf8.count(b"\n", 0, title.start())
    body = _only_hourly(document.utf8[title.end() :], document.name)
    return replace(document, content=empty_lines + words.encode() + body)


def _only_hourly(body: bytes, source: str) -> bytes:
    """Current, hourly and daily values may follow each other, each under its own header. The hourly ones are most."""
    gap, *sections = _SECTION_START.split(body)
    if len(sections) < 2:
        return body
    warnings.warn(text("weather.only_hourly", source=source), stacklevel=2)
    hourly = max(sections, key=lambda section: section.count(b":"))
    # Empty lines in place of what came before keep the rows' numbers.
    return gap + b"\n" * b"".join(sections[: sections.index(hourly)]).count(b"\n") + hourly


def site_in(title: str) -> Site | None:
    """What a title made by `with_plain_title` says."""
    found = _PLAIN_TITLE.search(title)
    return found and Site(float(found[1]), float(found[2]), int(found[3]) / 60)
