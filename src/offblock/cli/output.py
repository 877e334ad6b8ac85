"""What commands print: results on standard output, remarks on standard error."""

import json
import math
import sys
from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from offblock.core.cells import cell_text

if TYPE_CHECKING:
    import polars as pl


def _printable(text: str) -> str:
    """Users' text must not reach the terminal as control codes."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def say(text: str = "") -> None:
    print(_printable(text))


def remark(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def show_table(table: "pl.DataFrame", title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, kind in table.schema.items():
        shown.add_column(Text(_printable(name)), justify="right" if kind.is_numeric() else "left", overflow="fold")
    for row in table.iter_rows():
        shown.add_row(*(Text(_printable(cell_text(cell))) for cell in row))
    if title:
        say(title)
    Console(width=None if sys.stdout.isatty() else 200).print(shown)
    say()


def _json_ready(value: Any) -> Any:
    match value:
        case Mapping():
            return {key: _json_ready(item) for key, item in value.items()}
        case list() | tuple():
            return [_json_ready(item) for item in value]
        case float() if not math.isfinite(value):
            return None
        case date():
            return value.isoformat()
    return value


def show_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(_json_ready(result)))
