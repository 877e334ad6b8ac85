"""The manual as a site: its links, its navigation and its search."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """The folder of the site, and how its strict build ended."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "docs", folder / "docs")
    shutil.copy(ROOT / "mkdocs.yml", folder)
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    return folder / "site", subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_no_link_or_anchor_in_the_manual_is_broken(build):
    _, ended = build
    assert ended.returncode == 0, ended.stdout + ended.stderr


def test_the_navigation_has_each_page_once():
    listed = re.findall(r"(\S+\.md)$", (ROOT / "mkdocs.yml").read_text("utf-8"), re.MULTILINE)
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert sorted(listed) == sorted(pages)


@pytest.mark.parametrize("page", sorted(page.name for page in ROOT.glob("*.md")))
def test_no_link_in_a_page_beside_the_manual_is_broken(page, build):
    site, _ = build
    text = (ROOT / page).read_text("utf-8")
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", text):
        assert (ROOT / target).exists()
    for name, anchor in re.findall(r"\]\(docs/([^)#\s]+)\.md#([^)\s]+)\)", text):
        assert anchor in re.findall(r'id="([^"]+)"', (site / f"{name}.html").read_text("utf-8")), name


@pytest.mark.parametrize(("words", "found_in"), [("ferry passengers", "reference/commands"), ("延误", "tutorial.zh")])
def test_search_needs_no_server_and_no_other_host(words, found_in, build, tab):
    site, _ = build
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.route(re.compile("^https?:"), lambda route: route.abort())
    tab.goto((site / "index.html").as_uri())
    tab.click(".md-search__button")
    tab.locator("input:focus").fill(words)
    expect(tab.locator(f"a[href*='{found_in}.html?h=']").first).to_be_attached(timeout=PATIENCE_MS)
    assert [address for address in requested if not address.startswith("file:")] == []
