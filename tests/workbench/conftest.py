import pytest

from tests.workbench.helpers import running
from tests.workbench.thread_worker import thread_workers


@pytest.fixture
def bench(tmp_path):
    """A workbench with an empty workspace."""
    with running(tmp_path / "workspace") as bench:
        yield bench


@pytest.fixture
def quick_jobs(monkeypatch):
    """Jobs are done in this process, and their pages have no script to draw their charts."""
    monkeypatch.setattr("offblock.report.html.get_plotlyjs", lambda: "")
    with thread_workers():
        yield


@pytest.fixture
def quick_bench(tmp_path, quick_jobs):
    with running(tmp_path / "workspace") as bench:
        yield bench
