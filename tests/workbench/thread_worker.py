"""Doing the workbench's jobs in the test's own process, which spares each worker its start."""

import json
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from queue import SimpleQueue
from threading import Lock
from types import SimpleNamespace
from unittest.mock import patch

from offblock.core.messages import audience, set_audience
from offblock.core.progress import report_progress_to
from offblock.web.workbench.worker import carry_out

_ONE_AT_A_TIME = Lock()
"""A job sets the language and the working folder of the whole process."""


class ThreadWorker:
    """Stands in for a worker's process and its pipes. The thread that listens for the news does the work."""

    def __init__(self, command, **_):
        self._workspace = Path(command[-1])
        self._orders = SimpleQueue()
        self.stdin = self
        self.stdout = closing(self._news())

    def write(self, text):
        if text.strip():
            self._orders.put(json.loads(text))

    def close(self):
        self._orders.put(None)

    def kill(self):
        """A thread cannot be killed, so its job is waited for."""
        with _ONE_AT_A_TIME:
            pass

    def _do_nothing(self):
        pass

    flush = wait = _do_nothing

    def _news(self):
        for order in iter(self._orders.get, None):
            news = []
            with _ONE_AT_A_TIME, chdir(self._workspace):
                earlier_audience = audience()
                carry_out(order, self._workspace, news.append)
                set_audience(earlier_audience)
                report_progress_to(None)
            yield from (json.dumps(each, default=str) + "\n" for each in news)


@contextmanager
def thread_workers():
    """A recovery then searches for the shortest time that it can, and does not wait for the compiler."""
    with (
        patch("offblock.web.workbench.job_queue.subprocess", SimpleNamespace(Popen=ThreadWorker, PIPE=None)),
        patch("offblock.web.workbench.tasks.offers.USUAL_SEARCH_SECONDS", 0.5),
        patch("offblock.planning.recovery.search.solving.wait_for_compiler"),
    ):
        yield


@contextmanager
def quick_workers():
    """Thread workers for a test that does not ask how good an answer is. Pages have no script to draw their charts."""
    with (
        thread_workers(),
        patch("offblock.report.html.get_plotlyjs", str),
        patch("offblock.planning.recovery.search.solving.ROUNDS_WITHOUT_GAIN", 2),
    ):
        yield
