"""Suggesting the encoding of a file that is not UTF-8. The right one turns its header into words about flights."""

import re
from pathlib import Path

from offblock.core.messages import Message
from offblock.readers.documents import documents_in
from offblock.readers.layouts.vocabulary import status_of, topics_of
from offblock.readers.settings import OTHER_ENCODINGS
from offblock.readers.suggest.suggestion import Certainty, Choice

_OPENING_BYTES = 20_000
_MOST_FILES = 3
_LARGEST_FILE_BYTES = 2**27


def encoding_choice(paths: list[Path]) -> Choice | None:
    """One of the encodings that must be named, if it gives more known words than the one that offblock would take."""
    small_files = [path for path in paths if path.is_file() and path.stat().st_size < _LARGEST_FILE_BYTES]
    for document in (document for path in small_files[:_MOST_FILES] for document in documents_in(path)):
        if not (document.is_workbook or document.is_parquet or document.is_utf8 or document.is_utf16):
            opening = document.content[:_OPENING_BYTES]
            counts = {
                name: _known_words(opening.decode(name, "replace")) for name in ("gb18030", "cp1252", *OTHER_ENCODINGS)
            }
            if (encoding := max(counts, key=counts.__getitem__)) in OTHER_ENCODINGS:
                return Choice("encoding", encoding, Certainty.GUESS, Message("suggest.known_words"))
    return None


def _known_words(text: str) -> int:
    cells = {cell for cell in re.split(r"[,;\t|\r\n]", text) if not cell.isascii()}
    return sum(len(topics_of(cell)) + (status_of(cell) is not None) for cell in cells)
