"""A workbench whose jobs are done in this process, with no socket."""

from contextlib import closing, contextmanager

from fastapi.testclient import TestClient

from offblock.web.workbench.coordinator import Coordinator
from offblock.web.workbench.routes import create_app
from offblock.web.workbench.workspace import Workspace
from tests.workbench.helpers import Client
from tests.workbench.thread_worker import thread_workers

ADDRESS = "http://127.0.0.1"


@contextmanager
def workbench(folder):
    with thread_workers(), closing(Coordinator(Workspace(folder))) as coordinator:
        client = Client(ADDRESS, folder)
        client.http = TestClient(create_app(coordinator, token=None, upload_limit_mb=5), base_url=ADDRESS)
        yield client
