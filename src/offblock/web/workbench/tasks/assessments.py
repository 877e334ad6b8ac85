"""The files of risk assessments: which column holds the level, and which files have it filled in."""

import re
from dataclasses import dataclass
from typing import Self

import polars as pl

from offblock.readers.tables.table import read_table
from offblock.web.workbench.tasks.opened_files import NAMES_RISK

MOST_LEVELS = 10

_NAMES_LEVEL = re.compile(r"(?i)level|rating|grade|class|等级|等級|级别|评级")


@dataclass(frozen=True)
class Assessments:
    tables: dict[str, pl.DataFrame]
    """By the name of their file."""

    @classmethod
    def read(cls, names: list[str]) -> Self:
        return cls({name: read_table(name) for name in names})

    def level_columns(self) -> list[str]:
        """The columns that could hold the level, the likeliest first.

        There are none if the column that is named for it is empty everywhere, since a factor must not stand in for it.
        """
        names = list(dict.fromkeys(name for table in self.tables.values() for name in table.columns))
        counts = {name: self._count_of_values(name) for name in names}
        possible = [name for name in names if 2 <= counts[name] <= MOST_LEVELS]
        named = [name for name in names if NAMES_RISK.search(name) and _NAMES_LEVEL.search(name)]
        if named and not any(counts[name] > 1 for name in named):
            return []

        def likelihood(name: str) -> tuple[bool, bool, bool, int]:
            # Factors come before the verdict in a row, and some have the word "risk" in their names too.
            is_still_to_give = len(self.rated(name)) < len(self.tables)
            return name in named, bool(NAMES_RISK.search(name)), is_still_to_give, names.index(name)

        return sorted(possible, key=likelihood, reverse=True)

    def rated(self, label: str) -> list[str]:
        """The files in which most rows have a level."""
        return [name for name, table in self.tables.items() if label in table and 2 * table[label].count() > len(table)]

    def joined(self, names: list[str]) -> pl.DataFrame:
        return pl.concat((self.tables[name] for name in names), how="diagonal_relaxed")

    def _count_of_values(self, name: str) -> int:
        columns = [table[name] for table in self.tables.values() if name in table]
        plain = [column.cast(pl.String) for column in columns if not column.dtype.is_nested()]
        return pl.concat(plain).drop_nulls().n_unique() if plain else 0
