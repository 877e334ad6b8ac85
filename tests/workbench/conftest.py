import pytest

from tests.workbench.helpers import running
from tests.workbench.thread_worker import quick_workers


@pytest.fixture
def bench(tmp_path):
    """A workbench with an empty workspace."""
    with running(tmp_path / "workspace") as bench:
        yield bench


@pytest.fixture
def quick_jobs():
    with quick_workers():
        yield


@pytest.fixture
def quick_bench(tmp_path, quick_jobs):
    with running(tmp_path / "workspace") as bench:
        yield bench
