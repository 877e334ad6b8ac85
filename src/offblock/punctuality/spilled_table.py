"""A table that grows with the log, and so may not fit in memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from offblock.readers.stored_months import write_to_wait

MOST_ROWS_IN_MEMORY = 500_000


class SpilledTable:
    """Rows that are added in parts. Once they are many, they wait in a temporary folder, which goes when this does."""

    def __init__(self) -> None:
        self._held: list[pl.DataFrame] = []
        self._files: list[Path] = []
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def add(self, rows: pl.DataFrame) -> None:
        self._held.append(rows)
        if self._folder or sum(map(len, self._held)) > MOST_ROWS_IN_MEMORY:
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="offblock-")
            for part in self._held:
                self._files.append(Path(self._folder.name, f"{len(self._files)}.parquet"))
                write_to_wait(part, self._files[-1])
            self._held = []

    def parts(self) -> Iterator[pl.DataFrame]:
        """The rows as they were added, one part in memory at a time."""
        yield from (pl.read_parquet(path, glob=False) for path in self._files)
        yield from self._held
