"""The code blocks of the guides, the README and the tutorial run as they are written, in order, in one empty folder.

An `sh` block holds lines of `offblock`, `cd`, `export` and `curl`. A server stops at once, unless its line ends in `&`.
A page's `python` blocks share their names. A block such as `csv title="stands.csv"` is written to that file.
Outside the guides, a block that cannot run here has a line `<!-- not run in CI: REASON -->` just above it.
"""

import json
import re
from pathlib import Path

import pytest

from tests.docs.reader import Reader, blocks_of
from tests.forecast.model_checks import shorten_training

ROOT = Path(__file__).parents[2]
TRANSLATED_PAGES = ["README.md", "docs/tutorial.md"]
GUIDES = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/guides/*.md"))

_LANGUAGE_CHOICE = re.compile(r' --lang zh|offblock\.set_language\("zh"\)')


def examples(page):
    return [block for block in blocks_of((ROOT / page).read_text("utf-8")) if block.runs]


@pytest.fixture
def follow(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def follow(blocks):
        assert blocks
        with Reader(run) as reader:
            for block in blocks:
                reader.follow(block)

    return follow


@pytest.mark.parametrize("page", TRANSLATED_PAGES + GUIDES)
def test_the_examples_run(page, follow, monkeypatch):
    shorten_training(monkeypatch)
    if "offblock recover" in (ROOT / page).read_text("utf-8"):
        # On a small day, most of the search's time goes into making sure that no better plan exists.
        monkeypatch.setattr("offblock.planning.recovery.search.solving.TRIALS_PER_FLIGHT", 400)
    follow(examples(page))


@pytest.mark.parametrize("page", GUIDES)
def test_a_guide_has_no_block_that_does_not_run(page):
    assert [block for block in blocks_of((ROOT / page).read_text("utf-8")) if not block.runs] == []


def test_curl_reaches_the_pages_server_and_a_refusal_fails_the_page(follow):
    page = """
```sh
export OFFBLOCK_TOKEN=a-token-that-is-long-enough
offblock serve base &  # until the page ends
curl -H "Authorization: Bearer $OFFBLOCK_TOKEN" -o answer.json \\
  http://127.0.0.1:8000/airports
curl -H 'Authorization: Bearer $OFFBLOCK_TOKEN' http://127.0.0.1:8000/airports
```
"""
    with pytest.raises(AssertionError, match="returned error: 401"):
        follow(blocks_of(page))
    assert json.loads(Path("answer.json").read_text("utf-8"))["airports"] == []


@pytest.mark.parametrize("page", TRANSLATED_PAGES)
def test_the_chinese_page_has_the_same_examples(page):
    """So they need not be run again. Only comments and the choice of language may differ."""

    def bare_lines(name):
        lines = (line for block in examples(name) for line in _LANGUAGE_CHOICE.sub("", block.code).splitlines())
        return [bare for line in lines if (bare := line.partition("#")[0].strip())]

    assert bare_lines(page.replace(".md", ".zh.md")) == bare_lines(page)
