"""A workbench on a thread of the test's process, with its real workers, and a client that acts as its page does."""

import re
import shlex
import time
from contextlib import chdir, closing, contextmanager
from functools import cache
from html import unescape
from threading import Thread

import httpx
import pytest
import uvicorn

from offblock.core.messages import audience
from offblock.web.listening import address_of, listen, server_config
from offblock.web.workbench.coordinator import Coordinator
from offblock.web.workbench.routes import create_app
from offblock.web.workbench.sample import sample_tables
from offblock.web.workbench.workspace import Workspace

PATIENCE_S = 120
LONGEST_PAUSE_S = 0.3


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    pause_s = 0.02
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause_s)
        pause_s = min(1.5 * pause_s, LONGEST_PAUSE_S)
    return outcome


def shown_text(html):
    without_scripts = re.sub(r"(?s)<(script|style)>.*?</\1>|<script type.*?</script>", "", html)
    return unescape(re.sub(r"<[^>]*>", "\n", without_scripts))


def typed_in(text):
    """The flags, commands and environment variables that a text names."""
    return re.findall(r"(?<![A-Za-z-])--[a-z]+|`offblock|OFFBLOCK_", text)


@cache
def _small_sample(_language):
    with pytest.MonkeyPatch.context() as smaller:
        smaller.setattr("offblock.web.workbench.sample.AIRCRAFT", 8)
        smaller.setattr("offblock.web.workbench.sample.PAST_DAYS", 8)
        smaller.setattr("offblock.web.workbench.sample.ASSESSED_FLIGHTS", 90)
        return sample_tables()


class Client:
    def __init__(self, address, folder, coordinator=None):
        self.address = address
        self.folder = folder
        self.coordinator = coordinator
        self.http = httpx.Client(base_url=address, timeout=PATIENCE_S, trust_env=False)

    def call(self, method, path, status=200, **options):
        answer = self.http.request(method, path, **options)
        assert answer.status_code == status, answer.text
        return answer.json()

    def state(self):
        return self.call("GET", "/state")

    def add(self, path, name=None, **query):
        return self.call("PUT", "/file", params={"name": name or path.name} | query, content=path.read_bytes())[
            "notice"
        ]

    def job(self, job_id):
        state = self.state()
        return next(job for job in [state["reading"], *state["jobs"]] if job["id"] == job_id)

    def finished(self, job):
        wait_for(lambda: self.job(job["id"])["state"] not in ("waiting", "running"))
        return self.job(job["id"])

    def result(self, job):
        job = self.finished(job)
        assert job["state"] == "done", (job, (self.folder / "workbench.log").read_text())
        return self.call("GET", f"/jobs/{job['id']}") | {"id": job["id"]}

    def preview(self):
        return self.result(self.state()["reading"])

    def add_text(self, name, content, **query):
        return self.call("PUT", "/file", params={"name": name} | query, content=content.encode())["notice"]

    def add_small_sample(self):
        with pytest.MonkeyPatch.context() as smaller:
            smaller.setattr(
                "offblock.web.workbench.coordinator.sample_tables", lambda: _small_sample(audience().language)
            )
            self.call("POST", "/sample")

    def choose(self, setting, value, word=None, files=None):
        choice = {"setting": setting, "word": word, "value": value, "files": files}
        self.call("POST", "/choice", json={"reading": self.preview()["id"], **choice})

    def confirm(self):
        self.call("POST", "/confirmation", json={"reading": self.preview()["id"]})
        preview = self.preview()
        assert preview["is_ready"], preview["problem"]
        return preview

    def ask(self, question, again=False, **options):
        return self.call("POST", "/question", json={"question": question, "options": options, "again": again})

    def answer(self, question, **options):
        return self.result(self.ask(question, **options))

    def page_text(self, answer):
        return shown_text(self.http.get(f"/jobs/{answer['id']}/report.html").text)

    def repeated_text(self, answer, run):
        """The page that the answer's commands write."""
        with chdir(self.folder):
            for command in answer["commands"]:
                words = shlex.split(command)[1:]
                run(*words)
        return shown_text((self.folder / words[words.index("--report") + 1]).read_text("utf-8"))

    def contents(self):
        """All that the workspace holds and that could not be made again."""
        paths = [self.folder / "workspace.json", *self.folder.glob("files/*")]
        return {path.name: path.read_bytes() for path in paths}

    def leftovers(self):
        return list(self.folder.rglob("*.part"))


@contextmanager
def running(folder, token=None, upload_limit_mb=5):
    with listen("127.0.0.1", 0) as listener, closing(Coordinator(Workspace(folder), token=token)) as coordinator:
        server = uvicorn.Server(server_config(create_app(coordinator, token=token, upload_limit_mb=upload_limit_mb)))
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        client = Client(address_of("127.0.0.1", listener), folder, coordinator)
        try:
            wait_for(lambda: server.started)
            yield client
        finally:
            client.http.close()
            server.should_exit = True
            thread.join()
