"""The parts of the manual that are made from the code.

A page marks one with the lines `<!-- made: NAME -->` and `<!-- end -->`. Each module here has `TABLES`, which gives the
function that makes the Markdown of each name. `python -m tests.docs.tables [PAGE...]` fills them in.
"""

import importlib
import pkgutil
import re
from functools import cache
from pathlib import Path

from offblock.readers.tables import declared

DOCS = Path(__file__).parents[3] / "docs"

_MADE = re.compile(r"^<!-- made: (\S+) -->\n(?s:.*?)^<!-- end -->$", re.MULTILINE)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_KINDS = {
    declared.text: "Text",
    declared.flag: "Yes or no",
    declared.airline: "An airline's code",
    declared.airport: "An airport's code",
    declared.number: "A number",
    declared.whole_number: "A whole number",
    declared.minutes: "Minutes",
    declared.date: "A date",
    declared.instant: "A date and a time",
}


def markdown_table(headings, rows):
    """A cell that is None is left empty."""

    def line(cells):
        texts = ("" if cell is None else " ".join(str(cell).split()).replace("|", r"\|") for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def columns_table(columns, meanings=None, *, other_headings=1):
    """The table of a dictionary of `Column`s, with the first `other_headings` of each in English and in Chinese.

    `meanings` says what each column holds. One that it leaves out is described by its kind.
    """
    meanings = meanings or {}
    assert meanings.keys() <= columns.keys(), f"no such columns: {meanings.keys() - columns.keys()}"
    rows = []
    for name, column in columns.items():
        names = [each for each in column.names.split("|") if each]
        english = [each for each in names if not _CHINESE.search(each)]
        chinese = [each for each in names if _CHINESE.search(each)]
        meaning = meanings.get(name) or _KINDS[column.kind]
        if column.limits:
            meaning += " ({:,.10g} to {:,.10g})".format(*column.limits)
        headings = ", ".join(english[:other_headings] + chinese[:other_headings])
        rows.append((f"`{name}`", headings, "Yes" if column.needed else "", meaning))
    return markdown_table(("Column", "Also headed", "Needed", "Holds"), rows)


def pages_with_tables():
    return sorted(page for page in DOCS.rglob("*.md") if "<!-- made:" in page.read_text("utf-8"))


def filled_in(text):
    """The page, with each of its made parts as the code now gives it."""
    filled, count = _MADE.subn(
        lambda found: f"<!-- made: {found[1]} -->\n\n{_maker_of(found[1])().strip()}\n\n<!-- end -->", text
    )
    assert count == len(re.findall("(?m)^<!-- made:", text)), "a made table lacks its line <!-- end -->"
    return filled


def _maker_of(name):
    makers = [tables[name] for tables in _tables_of_modules() if name in tables]
    assert len(makers) == 1, f"{len(makers)} modules in tests/docs/tables make {name}"
    return makers[0]


@cache
def _tables_of_modules():
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name != "__main__"]
    return [importlib.import_module(f"{__name__}.{name}").TABLES for name in names]
