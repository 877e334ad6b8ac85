"""From paths to the bytes in them: folders listed, archives unpacked, within limits."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import numpy as np

from offblock.core.errors import OffblockError, system_cause

MAX_UNPACKED_BYTES = 2**31
MAX_NESTING = 2
MAX_SHEET_CELLS = 100_000_000

_BLOCK_BYTES = 2**18
_UNPACKED_BLOCK_BYTES = 2**22
_PACKING_TRUSTED = 20
"""A packed table of flights is seldom smaller than its text by more than this factor."""

# A file is known by its first bytes, whatever its name.
_PACKED: dict[bytes, Callable[[BinaryIO], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"

_DATA_SUFFIXES = {
    *(".csv", ".tsv", ".psv", ".txt", ".dat", ".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".gz", ".bz2", ".xz", ".zip", ".xml", ".json", ".jsonl", ".ndjson", ".mvt", ".metar", ".taf", ".ssim", ".sim"),
}
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@dataclass(frozen=True)
class Document:
    """One file's content, unpacked."""

    name: str
    content: bytes
    is_workbook: bool = False
    encoding: str | None = None
    """The encoding that the user has named, for text that is not UTF-8."""

    @property
    def is_parquet(self) -> bool:
        return self.content.startswith(b"PAR1")

    @property
    def is_utf16(self) -> bool:
        """Latin letters show it by their zero bytes, but a Chinese header only by the mark before it."""
        return b"\0" in self.content[:8] or self.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    @cached_property
    def is_utf8(self) -> bool:
        text = self.content
        return not self.is_utf16 and (text.isascii() or text.decode(errors="ignore").encode() == text)

    @cached_property
    def utf8(self) -> bytes:
        """The content as UTF-8 with plain line ends."""
        text = self.content.removeprefix(codecs.BOM_UTF8)
        # Left to itself, charset-normalizer takes UTF-8 with few accents for cp1252.
        if not self.is_utf8:
            from charset_normalizer import from_bytes

            encodings = ["utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]
            is_named = self.encoding and not self.is_utf16
            match = (
                text.decode(str(self.encoding), errors="replace")
                if is_named
                else from_bytes(text, cp_isolation=encodings, preemptive_behaviour=False).best()
            )
            if match is None:
                raise OffblockError("reading.not_text", source=self.name)
            text = str(match).removeprefix("\ufeff").encode()
        return text if b"\n" in text else text.replace(b"\r", b"\n")

    @property
    def text(self) -> str:
        return self.utf8.decode()


def count_of(byte: bytes, content: bytes) -> int:
    """As `content.count(byte)`, but several times as fast. Each block is small enough for the processor's cache."""
    codes = np.frombuffer(content, np.uint8)
    starts = range(0, len(codes), _BLOCK_BYTES)
    return sum(int(np.count_nonzero(codes[start : start + _BLOCK_BYTES] == ord(byte))) for start in starts)


def files_in(path: Path) -> list[Path]:
    """The path itself, or the data files in and below a folder, by name, with 9 before 10."""
    if not path.is_dir():
        return [path]
    found = [file for file in path.rglob("*") if _is_data(file.relative_to(path)) and file.is_file()]
    if not found:
        raise OffblockError("reading.empty_folder", path=path)
    return sorted(found, key=lambda file: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), str(file)))


def documents_in(path: Path, encoding: str | None = None) -> Iterator[Document]:
    """What one file holds: itself, or each data file in it if it is an archive."""
    try:
        check_size(str(path), path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise OffblockError("reading.cannot_open", path=path, cause=system_cause(error)) from error
    return (replace(document, encoding=encoding) for document in _unpacked(str(path), content, 0))


def is_packed(content: bytes) -> bool:
    """Whether this is the start of a gzip, bzip2 or xz file."""
    return _unpacker_of(content) is not None


@contextmanager
def unpacking_stream(path: Path) -> Iterator[BinaryIO]:
    """A file to read from, which is unpacked on the way if it `is_packed`."""
    with _unpacking(str(path)), path.open("rb") as file:
        unpacker = _unpacker_of(file.peek(8))
        yield unpacker(file) if unpacker else file


def _unpacker_of(content: bytes) -> Callable[[BinaryIO], Any] | None:
    return next((unpacker for magic, unpacker in _PACKED.items() if content.startswith(magic)), None)


def _is_data(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "~$", "__")) for part in path.parts)
    return path.suffix.lower() in _DATA_SUFFIXES and not hidden and not path.name.lower().startswith("readme")


def _unpacked(name: str, content: bytes, depth: int) -> Iterator[Document]:
    if depth > MAX_NESTING:
        raise OffblockError("reading.nested_too_deep", source=name, limit=MAX_NESTING)
    if opener := _unpacker_of(content):
        with _unpacking(name), opener(io.BytesIO(content)) as stream:
            plain = _whole_stream(name, stream, _PACKING_TRUSTED * len(content))
        yield from _unpacked(name, plain, depth + 1)
    elif content.startswith(_ZIP):
        yield from _unzipped(name, content, depth)
    else:
        yield Document(name, content, is_workbook=content.startswith(_OLD_EXCEL))


def _whole_stream(name: str, stream: BinaryIO, trusted_bytes: int) -> bytes:
    """All that a packed file holds. One that grows past `trusted_bytes` is measured before it is kept."""
    plain = io.BytesIO()
    while block := stream.read(_UNPACKED_BLOCK_BYTES):
        check_size(name, plain.tell() + len(block))
        plain.write(block)
        if plain.tell() > trusted_bytes:
            # Seeking forward unpacks without keeping anything, and stops at the end.
            check_size(name, stream.seek(MAX_UNPACKED_BYTES + 1))
            stream.seek(plain.tell())
            shutil.copyfileobj(stream, plain)
    return plain.getvalue()


def _unzipped(name: str, content: bytes, depth: int) -> Iterator[Document]:
    with _unpacking(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(name, sum(member.file_size for member in archive.filelist))
        if _WORKBOOK_MEMBERS.intersection(archive.namelist()):
            _check_extents(name, archive)
            yield Document(name, content, is_workbook=True)
            return
        members = sorted(member for member in archive.namelist() if _is_data(PurePath(member)))
        if not members:
            raise OffblockError("reading.empty_archive", source=name)
        for member in members:
            yield from _unpacked(f"{name}/{member}", archive.read(member), depth + 1)


def _check_extents(name: str, workbook: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full grid, so one stray cell in a far corner would take all memory."""
    for member in (member for member in workbook.namelist() if member.startswith("xl/worksheets/")):
        with workbook.open(member) as sheet:
            corner = re.search(r'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', sheet.read(4096).decode(errors="ignore"))
        if corner and _column_number(corner[1]) * int(corner[2]) > MAX_SHEET_CELLS:
            raise OffblockError(
                "reading.sheet_too_large", source=name, corner=corner[1] + corner[2], limit=MAX_SHEET_CELLS
            )


def _column_number(letters: str) -> int:
    """A as 1, and AA as 27."""
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise OffblockError("reading.damaged", source=name) from error


def check_size(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise OffblockError("reading.too_large", source=name, limit=MAX_UNPACKED_BYTES / 2**30)
