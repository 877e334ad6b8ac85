"""Suggested settings: what each column seems to be, how sure that is, and what only the user can know."""

import json
import textwrap
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from html import escape
from pathlib import Path
from typing import Any

import polars as pl

from offblock.core.files import check_settings_path, write_text
from offblock.core.messages import Message, text
from offblock.readers.settings import Settings

_COMMENT_WIDTH = 110
_CHECKSUM = "\n# checksum "
_WORD_TABLES = ("statuses", "directions")


class Certainty(StrEnum):
    SURE = "sure"
    """The cells show it, or they agree with the header."""
    GUESS = "guess"
    """It is the likeliest reading, and is used, but the user should confirm it."""
    OPEN = "open"
    """Only the user can know. Nothing is assumed."""


@dataclass(frozen=True)
class ColumnMeaning:
    """What one column of the user's seems to hold."""

    name: str
    meaning: str | None
    """offblock's name for it, or None if it is not used."""
    certainty: Certainty
    reason: Message
    alternatives: tuple[str, ...] = ()
    """Other meanings that the column could have, the likeliest first."""
    examples: tuple[str, ...] = ()
    must_be_left_out: bool = False
    """Whether it is not used although its name is one that offblock would take by itself."""


@dataclass(frozen=True)
class Choice:
    """A setting other than a column's meaning."""

    setting: str
    """A field of `Settings`, such as "timezone"."""
    value: Any
    """None while the choice is open."""
    certainty: Certainty
    reason: Message
    """Why this value was chosen or, if it is open, the question to put to the user."""
    options: tuple[Any, ...] = ()
    """Likely values."""
    word: str | None = None
    """For `statuses` and `directions`, the word in the user's table that this is about. For `columns`, the name."""

    @property
    def blocks_reading(self) -> bool:
        """Whether the table cannot be read until this is answered. A status or a column in doubt does not stop it."""
        return self.certainty == Certainty.OPEN and self.setting not in ("statuses", "columns")


@dataclass(frozen=True)
class Suggestion:
    """Settings for some files, with the evidence for each.

    Attributes
    ----------
    columns
        Each column of the tables of flights, in the order of their headers.
    choices
        The other settings that these tables need: time zone, station, date order and so on.
    layouts
        For each table, the name of its layout if offblock knows it, or None if its columns were worked out.
    problems
        Why a table could not be made sense of at all.
    """

    columns: Sequence[ColumnMeaning]
    choices: Sequence[Choice]
    layouts: dict[str, str | None]
    problems: Sequence[Message] = ()

    @property
    def questions(self) -> list[Choice]:
        """The choices that only the user can make."""
        return [choice for choice in self.choices if choice.certainty == Certainty.OPEN]

    @property
    def is_complete(self) -> bool:
        """Whether the files can be read with `settings` as they stand."""
        return not self.problems and not any(choice.blocks_reading for choice in self.choices)

    @property
    def settings(self) -> Settings:
        """All that is sure or guessed, for `offblock.read(..., settings=...)`."""
        used = (each for each in self.columns if each.meaning or each.must_be_left_out)
        values: dict[str, Any] = {"columns": {each.name: each.meaning or "" for each in used}}
        for choice in self.choices:
            if choice.value is not None and choice.word is not None:
                values.setdefault(choice.setting, {})[choice.word] = choice.value
            elif choice.value is not None:
                values[choice.setting] = choice.value
        return Settings(**values)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON. Each reason is given as its `code` and, in the present language, as text."""

        def plain(finding: ColumnMeaning | Choice) -> dict[str, Any]:
            return vars(finding) | {"reason": str(finding.reason), "code": finding.reason.code}

        return {
            "complete": self.is_complete,
            "layouts": self.layouts,
            "columns": [plain(column) for column in self.columns],
            "choices": [plain(choice) for choice in self.choices],
            "problems": [str(problem) for problem in self.problems],
        }

    def to_frame(self) -> pl.DataFrame:
        """A row for each column, with its meaning, certainty, reason and examples."""
        rows = [
            (each.name, each.meaning, str(each.certainty), str(each.reason), list(each.examples))
            for each in self.columns
        ]
        names = ["column", "meaning", "certainty", "reason"]
        return pl.DataFrame(rows, {**dict.fromkeys(names, pl.String), "examples": pl.List(pl.String)}, orient="row")

    def to_toml(self) -> str:
        """A settings file, with a comment on each line that says how sure it is and why."""
        lines = [*_comment(text("suggest.heading", files=", ".join(Path(name).name for name in self.layouts))), ""]
        for problem in self.problems:
            lines += [*_comment(str(problem)), ""]
        lines += _choice_lines([choice for choice in self.choices if choice.word is None])
        lines += ["[columns]", *self._column_lines()]
        for table in _WORD_TABLES:
            if choices := [choice for choice in self.choices if choice.setting == table]:
                lines += [f"[{table}]", *_choice_lines(choices)]
        content = "\n".join(lines).rstrip() + "\n"
        return content + _checksum_line(content)

    def save(self, path: str | Path) -> None:
        """Write `to_toml()` to a file."""
        check_settings_path(Path(path))
        write_text(self.to_toml(), path)

    def _column_lines(self) -> Iterator[str]:
        unused = []
        questions = {choice.word: choice for choice in self.questions if choice.setting == "columns"}
        for column in self.columns:
            question = questions.get(column.name)
            if not column.meaning and not column.must_be_left_out:
                unused.append(column.name)
                yield from _choice_lines([question] if question else [])
                continue
            sentences = [_verdict(question or column)]
            if column.alternatives:
                sentences.append(text("suggest.or_else", meanings=", ".join(column.alternatives)))
            if column.examples:
                sentences.append(text("suggest.examples", cells=" | ".join(column.examples)))
            yield from _comment(" ".join(sentences))
            yield f"{toml_value(column.name)} = {toml_value(column.meaning or '')}\n"
        if unused:
            yield from [*_comment(text("suggest.not_used", names=", ".join(unused))), ""]

    def _repr_html_(self) -> str:
        choices = "".join(f"<li>{escape(f'{each.setting}: {_verdict(each)}')}</li>" for each in self.choices)
        with pl.Config(tbl_rows=-1, fmt_str_lengths=200):
            return f"{self.to_frame()._repr_html_()}<ul>{choices}</ul>"


def is_as_suggested(file_content: bytes) -> bool:
    """Whether a settings file is just as it was suggested, or empty, so that nothing is lost by replacing it."""
    content, _, checksum = file_content.decode(errors="replace").replace("\r\n", "\n").rpartition(_CHECKSUM)
    return not file_content.strip() or _CHECKSUM + checksum == _checksum_line(content)


def _checksum_line(content: str) -> str:
    return f"{_CHECKSUM}{zlib.crc32(content.encode()):08x}\n"


def _verdict(finding: ColumnMeaning | Choice) -> str:
    return text(f"suggest.{finding.certainty}", reason=finding.reason)


def _choice_lines(choices: list[Choice]) -> Iterator[str]:
    """An open choice is a line that is commented out, with its likeliest value."""
    for choice in choices:
        name = choice.setting if choice.word is None else toml_value(choice.word)
        yield from _comment(_verdict(choice))
        if choice.value is not None:
            yield f"{name} = {toml_value(choice.value)}\n"
        else:
            yield from (f"# {name} = {toml_value(option)}" for option in choice.options or ["..."])
            yield ""


def toml_value(value: Any) -> str:
    """TOML spells texts, flags and lists as JSON does, but for one control character."""
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")


def _comment(words: str) -> list[str]:
    """Users' cells appear in comments, and must not be able to end one."""
    printable = "".join(letter if letter.isprintable() else " " for letter in words)
    return textwrap.wrap(printable, _COMMENT_WIDTH, initial_indent="# ", subsequent_indent="# ")
