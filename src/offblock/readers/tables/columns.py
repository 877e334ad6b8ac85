"""A sheet's columns under our names, each read as its type when it is asked for."""

import re
from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.errors import OffblockError
from offblock.core.meanwhile import meanwhile
from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.rejected_rows import RejectedRows
from offblock.ops.instants import as_floats
from offblock.ops.names import as_texts
from offblock.readers.layouts.dialects import DURATIONS, Dialect
from offblock.readers.layouts.headers import key
from offblock.readers.layouts.task_names import TASK_TIME, without_run
from offblock.readers.settings import ColumnOption, Settings
from offblock.readers.tables import cells
from offblock.readers.tables.sheets import MISSHAPEN, ROW, Sheet
from offblock.readers.tables.stand_and_size import remote_stands, size_codes

LARGEST_NUMBER = 1e7
"""No count, measure or number of minutes is larger."""

_NAMES = ("carrier", "number", "origin", "destination", "registration")
_CODED = (*_NAMES, "date")
"""Columns in which few texts are repeated many times."""

_MINUTES_AND_FLAGS = (*DURATIONS, *schema.DELAY_CAUSES, "cancelled", "diverted")
_OFTEN_WHOLE = (*_MINUTES_AND_FLAGS, "number", "year", "month", "day", "sobt", "sibt", *schema.ACTUALS)
"""Columns that mean the same as integers as they do as text. Many layouts write the clock 07:35 as 735."""

_ESSENTIAL = {
    *("sobt", "scheduled", "date", "year", "month", "day", "first_day", "last_day", "weekdays"),
    *("known_at", "value", "observed", "hour_from"),
}
"""A row is of no use without these. A bad cell in any other column costs only itself."""

_MOST_PLACEHOLDERS = 2
"""A column that is mostly unreadable, but in no more ways than this, is taken to be full of words such as TBC."""

NumberType = pl.DataType | type[pl.DataType]

_NUMBER = Message("tables.a_number")
_FLAG = Message("tables.a_flag")


class Columns:
    """The columns of one sheet, which are asked for by our names. One that the sheet lacks reads as empty.

    Reading a column notes the cells that it cannot read. `sound_rows` then lists them, and sets aside the rows that are
    of no use without them.
    """

    def __init__(self, sheet: Sheet, dialect: Dialect, meant: dict[str, str], settings: Settings) -> None:
        self.sheet = sheet
        self.dialect = dialect
        self.settings = settings
        self.meant = meant
        """For each of our names, the column of the sheet that is meant by it."""
        self._theirs = list(meant.values())
        coded = [meant[ours] for ours in _CODED if ours in meant]
        whole = [meant[ours] for ours in _OFTEN_WHOLE if ours in meant]
        self._loaded = sheet.load(self._theirs, coded=coded, whole=whole)
        self.rows_read = len(self._loaded)
        self._repeated: Ints | None = None
        self._cells = {ours: self._loaded[theirs] for ours, theirs in meant.items()}
        self._names: dict[str, Callable[[], pl.Series]] = {}
        """For the columns that were asked for as names, a function that gives those."""
        self.remarks: list[Message] = []
        """What the user should be told of this sheet."""
        self.idle_estimates: list[str] = []
        """Our names for the columns of estimates that were not read, since none of their flights is still to come."""
        self._emptied: list[tuple[str, Message, Bools]] = []
        self._faults = {Message("tables.misshapen"): self._loaded[MISSHAPEN].to_numpy()}
        self._fill_down()
        self._cast_plain_columns()
        for ours, theirs in dialect.second_choice.items():
            if ours in self and theirs in sheet.header and self.text(ours).has_nulls():
                self.replace(ours, self.text(ours).fill_null(self.text_of(theirs)))
        for ours, pattern in dialect.no_value.items():
            self.blank(ours, self.text(ours).str.contains(pattern))
        for ours, other in dialect.void_without.items():
            if other in self:
                self.blank(ours, self.text(other).is_null())
        for ours in (meant.keys() & _NAMES) - self._names.keys():
            self._start_names(ours)

    def __len__(self) -> int:
        return len(self._loaded)

    def __contains__(self, ours: str) -> bool:
        return ours in self.meant

    def raw(self, ours: str) -> pl.Series:
        """The cells, of whatever type they have."""
        if ours not in self:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True).alias(ours)
        column = self._cells[ours]
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
            raise self.error(ours, Message("tables.not_plain_values", kind=str(column.dtype)))
        return column.alias(ours)

    def text(self, ours: str) -> pl.Series:
        """Trimmed text, with null for each way of writing "nothing"."""
        column = self.raw(ours)
        if ours not in self:
            return column
        return cells.texts(column) if column.dtype.is_numeric() else as_texts(self.names(ours))

    def text_of(self, theirs: str) -> pl.Series:
        """As `text`, for a column of the sheet that has no meaning of its own."""
        # Which rows are empty depends on the columns that are loaded.
        other = self.sheet.load([theirs])
        return cells.texts(self._loaded.select(ROW).join(other, ROW, "left", maintain_order="left")[theirs])

    def names(self, ours: str) -> pl.Series:
        """As `text`, but Categorical."""
        if ours not in self:
            return pl.Series(ours, dtype=pl.Categorical).clear(len(self))
        if ours not in self._names:
            self._start_names(ours)
        return self._names[ours]().clone()

    def number(self, ours: str, kind: NumberType = pl.Float64, *, whole: bool = True) -> pl.Series:
        """Numbers of that `kind`. `whole` says that 1,234 and 1.234 can only be thousands."""
        if cells.are_integers_within(self.raw(ours), -LARGEST_NUMBER, LARGEST_NUMBER):
            return self.raw(ours).cast(kind)
        numbers = self._typed(ours, _NUMBER, lambda column: cells.numbers(column, whole=whole))
        if all(abs(cast(float, extreme or 0)) <= LARGEST_NUMBER for extreme in (numbers.min(), numbers.max())):
            return numbers.cast(kind)
        too_large = (numbers.abs() > LARGEST_NUMBER).fill_null(False)
        self.bad_cells(ours, Message("tables.out_of_range", column=self.meant[ours]), too_large.to_numpy())
        return numbers.set(too_large, None).cast(kind)

    def duration(self, ours: str, kind: NumberType = pl.Float64) -> pl.Series:
        """Minutes, written as a number or as 1:05."""
        if self.raw(ours).dtype == pl.String and self.raw(ours).str.contains(":", literal=True).any():
            self.replace(ours, cells.respelled_minutes(self.text(ours)))
        return self.number(ours, kind)

    def minutes(self, ours: str) -> Floats:
        """As `duration`, but an array."""
        if ours not in self:
            return np.broadcast_to(np.nan, len(self))
        # Whole minutes are exact in half the memory.
        return as_floats(self.duration(ours, pl.Float32 if self.raw(ours).dtype.is_integer() else pl.Float64))

    def count(self, ours: str, kind: NumberType = pl.Float64) -> pl.Series:
        """A number, or the sum of parts such as 120+2 or C12Y150."""
        if self.raw(ours).dtype == pl.String and self.raw(ours).count():
            self.replace(ours, cells.summed(self.text(ours)))
        return self.number(ours, kind)

    def flag(self, ours: str) -> pl.Series:
        return self._typed(ours, _FLAG, cells.flags)

    def remote_stands(self, ours: str) -> pl.Series:
        return self._typed(ours, Message("tables.a_kind_of_stand"), partial(remote_stands, name=self.meant[ours]))

    def size_codes(self, ours: str) -> pl.Series:
        return self._typed(ours, Message("tables.a_size_code"), size_codes)

    def meanings(self) -> dict[str, str | None]:
        """For each name in the sheet's header, the column that it was first taken to be."""
        taken = {theirs: without_run(ours) for ours, theirs in reversed(self.meant.items())}
        return dict.fromkeys(self.sheet.header) | taken

    def rename(self, ours: str, new_name: str) -> None:
        self.meant[new_name] = self.meant.pop(ours)
        self.replace(new_name, self._cells.pop(ours))

    def add(self, ours: str, column: pl.Series, source: str) -> None:
        """Give the sheet a column that was worked out from `source`, which any message about it will name."""
        self.meant.setdefault(ours, self.meant[source])
        self.replace(ours, column)

    def derive(self, ours: str, source: str, rows: pl.Series) -> None:
        """Add a column that has the cells of `source` in these rows, and is empty in the others."""
        self.add(ours, pl.select(pl.when(rows).then(self.raw(source))).to_series(), source)

    def replace(self, ours: str, column: pl.Series) -> None:
        """Have later calls read `column` instead. Rows that are set aside are still listed as they were written."""
        self._cells[ours] = column
        self._names.pop(ours, None)

    def blank(self, ours: str, rows: pl.Series) -> None:
        if ours in self:
            self.derive(ours, ours, ~rows.fill_null(False))

    def repeat_rows(self, places: Ints) -> None:
        """Have the rows at these places from now on. Each keeps the number that it has in its file."""
        self._repeated = places
        self._loaded = self._loaded[places]
        self._cells = {ours: column.gather(places) for ours, column in self._cells.items()}
        self._names = {}
        self._faults = {reason: rows[places] for reason, rows in self._faults.items()}
        self._emptied = [(theirs, reason, rows[places]) for theirs, reason, rows in self._emptied]

    def station_in_title(self, ours: str) -> str | None:
        """The origin or destination of all rows, in a layout that names it only above the table."""
        pattern = self.dialect.station_in_title.get(ours)
        found = re.search(pattern, self.sheet.title, re.IGNORECASE) if pattern else None
        return found[1] if found else None

    def fault(self, reason: Message, rows: Bools) -> None:
        """Note rows that are to be set aside."""
        self._faults[reason] = self._faults.get(reason, False) | rows

    def bad_cells(self, ours: str, reason: Message, rows: Bools) -> None:
        """Note cells that cannot be used. Their rows are set aside only if they are of no use without them."""
        if ours in _ESSENTIAL or (ours == "sibt" and "sobt" not in self):
            self.fault(reason, rows)
        elif rows.any():
            self._emptied.append((self.meant[ours], reason, rows))

    def unreadable(self, ours: str, rows: Bools, kind: Message) -> None:
        """Note cells that are not of their kind. Where that is most of a column, the column is at fault."""
        if not rows.any():
            return
        written = self.text(ours)
        is_mostly_unreadable = rows.sum() > max(1, written.count() / 2) or rows.all()
        spellings = written.filter(rows).unique()
        if TASK_TIME.fullmatch(ours):
            # Staff have many words for a milestone that they did not see.
            spellings = spellings.filter(spellings.str.contains(r"\d"))
        if is_mostly_unreadable and (ours in _ESSENTIAL or len(spellings) > _MOST_PLACEHOLDERS):
            first = int(rows.argmax())
            problem = Message(
                "tables.unreadable_column",
                example=written[first][:60],
                row=self._loaded[ROW][first],
                kind=kind,
                ours=without_run(ours),
                option=ColumnOption({self.meant[ours]: ""}),
            )
            raise self.error(ours, problem)
        self.bad_cells(ours, Message("tables.unreadable_cell", column=self.meant[ours], kind=kind), rows)

    def error(self, ours: str, problem: Message) -> OffblockError:
        """An error that names the sheet and the column."""
        return OffblockError("tables.in_column", source=self.sheet.name, column=self.meant[ours], problem=problem)

    def sound_rows(self, table: pl.DataFrame, rejected: RejectedRows) -> pl.DataFrame:
        """`table`, which has a row for each of the sheet's, with each row's place and without the faulty rows."""
        place: dict[str, pl.Expr | pl.Series] = {"source": pl.lit(self.sheet.name), "row": self._loaded[ROW]}
        table = table.with_columns(**place)
        faults = {reason: rows for reason, rows in self._faults.items() if rows.any()}
        if not faults and not self._emptied:
            return table
        is_sound = ~np.logical_or.reduce(list(self._faults.values()))
        # Rows are listed as they were written, and an integer has lost any zeros before or after it.
        has_parsed_text = self.sheet.is_text and any(kind == pl.Int32 for kind in self._loaded.dtypes)
        as_written = self.sheet.load(self._theirs) if has_parsed_text else self._loaded
        if has_parsed_text and self._repeated is not None:
            as_written = as_written[self._repeated]
        clashing = {name: f"{name} " for name in place if name in as_written}
        written = as_written.rename(clashing).with_columns(**place)
        for reason, rows in faults.items():
            rejected.add(written.filter(rows), reason)
        for theirs, reason, rows in self._emptied:
            rejected.add_cells(written.filter(rows & is_sound), clashing.get(theirs, theirs), reason)
        return table.filter(is_sound)

    def _start_names(self, ours: str) -> None:
        column = self.raw(ours)
        self._names[ours] = meanwhile(lambda: cells.names(column.rechunk()), rows=len(self))

    def _fill_down(self) -> None:
        """Where the user says that a value is written once for a group of rows, give it to each row of the group."""
        wanted = set(map(key, self.settings.fill_down))
        filled = [ours for ours, theirs in self.meant.items() if key(theirs) in wanted]
        if not filled:
            return
        others = [self.text(ours).is_null().to_numpy() for ours in self.meant if ours not in filled]
        self.fault(Message("tables.group_heading"), np.logical_and.reduce([np.ones(len(self), bool), *others]))
        for ours in filled:
            self.blank(ours, self.text(ours).is_null())
            self.replace(ours, self.raw(ours).forward_fill())

    def _cast_plain_columns(self) -> None:
        """Whole numbers that came as text, with nothing odd among them, are cast in one step on every core."""
        texts = {ours: self._cells[ours] for ours in _MINUTES_AND_FLAGS if ours in self}
        texts = {ours: column for ours, column in texts.items() if column.dtype == pl.String}
        if not texts:
            return
        casts = (pl.lit(column).cast(pl.Float32, strict=False).alias(ours) for ours, column in texts.items())
        for numbers in pl.select(casts):
            if not cells.has_fraction(numbers) and numbers.null_count() == texts[numbers.name].null_count():
                self.replace(numbers.name, numbers)

    def _typed(self, ours: str, kind: Message, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
        column = self.raw(ours)
        try:
            values = read(column)
        except cells.AmbiguousError as error:
            raise self.error(ours, error.message) from None
        if values.null_count() > column.null_count():
            self.unreadable(ours, (values.is_null() & self.text(ours).is_not_null()).to_numpy(), kind)
        return values.alias(ours)
