"""The process that does the workbench's jobs."""

import json
import subprocess
import sys

import fastexcel
import httpx
import pytest

from tests.workbench import exports
from tests.workbench.helpers import PATIENCE_S, wait_for

WITH_A_TASK_THAT_LOOKS_AT_STANDARD_INPUT = """
import os, stat, sys, types
from pathlib import Path
from offblock.web.workbench import worker

def run(task):
    print("noise")
    return {"is_pipe": stat.S_ISFIFO(os.fstat(0).st_mode)}

sys.modules["offblock.web.workbench.tasks.look"] = types.SimpleNamespace(run=run)
worker.main(Path(sys.argv[1]))
"""


def test_a_library_never_finds_the_pipe_of_orders_on_standard_input(tmp_path):
    """On Windows, importing NumPy hangs if it does."""
    (tmp_path / "files").mkdir()
    command = [sys.executable, "-c", WITH_A_TASK_THAT_LOOKS_AT_STANDARD_INPUT, str(tmp_path)]
    order = {"language": "en", "folder": str(tmp_path), "task": "look", "arguments": {}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
        print(json.dumps(order), file=worker.stdin, flush=True)
        assert json.loads(worker.stdout.readline()) == {"state": "done", "result": {"is_pipe": False}}
        worker.stdin.close()
        assert worker.wait(PATIENCE_S) == 0


def test_the_page_comes_before_the_workbook_and_a_download_waits_for_that(quick_bench, tmp_path, monkeypatch):
    bench = quick_bench
    bench.add(exports.write_small_log(tmp_path / "log.csv"))
    bench.confirm()
    answers = bench.coordinator._answers
    take_news = answers._take_news
    last_news = []

    def hold_back_the_end(job, news):
        if "state" in news:
            last_news.append((job, news))
        else:
            take_news(job, news)

    monkeypatch.setattr(answers, "_take_news", hold_back_the_end)
    address = f"/jobs/{bench.ask('punctuality')['id']}/report"
    wait_for(lambda: last_news)
    assert "66.7%" in bench.http.get(f"{address}.html").text
    with pytest.raises(httpx.ReadTimeout):
        bench.http.get(f"{address}.xlsx", timeout=0.3)
    take_news(*last_news[0])
    assert fastexcel.read_excel(bench.http.get(f"{address}.xlsx").content).sheet_names


def test_a_worker_that_dies_costs_only_its_job(bench, tmp_path):
    bench.add(exports.write_small_log(tmp_path / "log.csv"))
    reading = bench.state()["reading"]
    bench.coordinator._readings._worker.kill()
    assert bench.finished(reading)["state"] == "crashed"
    bench.call("POST", "/reading")
    assert bench.preview()["problem"] is None
