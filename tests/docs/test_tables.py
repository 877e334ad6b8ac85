import pytest

from offblock.readers.tables import declared
from offblock.readers.tables.declared import Column
from tests.docs.tables import DOCS, columns_table, filled_in, pages_with_tables


@pytest.mark.parametrize("page", [page.relative_to(DOCS).as_posix() for page in pages_with_tables()])
def test_the_made_tables_are_current(page):
    text = (DOCS / page).read_text("utf-8")
    assert text == filled_in(text), "run: python -m tests.docs.tables"


def test_a_table_of_columns_gives_headings_in_both_languages_and_limits():
    columns = {
        "stand": Column(declared.text, "gate|bay|机位"),
        "seats": Column(declared.whole_number, needed=False, limits=(0, 1_000_000)),
    }
    assert columns_table(columns, {"stand": "A|B"}).splitlines()[2:] == [
        r"| `stand` | gate, 机位 | Yes | A\|B |",
        "| `seats` |  |  | A whole number (0 to 1,000,000) |",
    ]
