import pytest

from tests.workbench.helpers import running
from tests.workbench.thread_worker import thread_workers


@pytest.fixture
def bench(tmp_path):
    """A workbench with an empty workspace."""
    with running(tmp_path / "workspace") as bench:
        yield bench


@pytest.fixture
def quick_bench(tmp_path, monkeypatch):
    """The same, but its jobs are done in this process, and its pages have no script to draw their charts."""
    monkeypatch.setattr("offblock.report.html.get_plotlyjs", lambda: "")
    with thread_workers(), running(tmp_path / "workspace") as bench:
        yield bench
