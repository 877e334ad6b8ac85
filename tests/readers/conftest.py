from textwrap import dedent

import pytest

from offblock.readers import read


@pytest.fixture
def write(tmp_path):
    def write(text, name="flights.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(dedent(text).lstrip("\n").encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def read_text(write):
    """Read each text as a file."""
    return lambda *texts, **options: read([write(text, f"{at}.csv") for at, text in enumerate(texts)], **options)
