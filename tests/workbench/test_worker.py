"""The process that does the workbench's jobs."""

import json
import subprocess
import sys
from unittest.mock import patch

import fastexcel
import httpx
import pytest

from offblock.report.workbook_draft import WorkbookDraft
from offblock.web.workbench.workspace import WORKBOOK_DRAFT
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


@pytest.fixture
def workbook_address(quick_bench, tmp_path):
    quick_bench.add(exports.write_small_log(tmp_path / "log.csv"))
    quick_bench.confirm()
    return f"/jobs/{quick_bench.answer('punctuality')['id']}/report.xlsx"


def first_sentence_in(download):
    return fastexcel.read_excel(download.content).load_sheet(0, header_row=None).to_polars()[0, 1]


def test_a_workbook_is_written_once_it_is_asked_for_and_holds_up_no_question(quick_bench, workbook_address):
    workbooks = quick_bench.coordinator._workbooks
    assert not list(quick_bench.folder.rglob("*.xlsx"))
    held_back = []
    with patch.object(workbooks, "_take_news", lambda *news: held_back.append(news)):
        with pytest.raises(httpx.ReadTimeout):
            quick_bench.http.get(workbook_address, timeout=0.3)
        wait_for(lambda: held_back and "state" in held_back[-1][1])
        assert quick_bench.answer("causes")["answer"]
    workbooks._take_news(*held_back[-1])
    assert "66.7%" in first_sentence_in(quick_bench.http.get(workbook_address))
    assert len(workbooks.all()) == 1


def test_a_workbook_that_fails_says_so_and_can_be_asked_for_again(quick_bench, workbook_address):
    with patch("offblock.core.excel.MOST_ROWS", 0):
        assert quick_bench.call("GET", workbook_address, 422)["code"] == "workbench.no_workbook"
    assert "66.7%" in first_sentence_in(quick_bench.http.get(workbook_address))


def test_a_workbook_that_an_earlier_release_wrote_with_its_page_is_served(quick_bench, workbook_address):
    (draft,) = quick_bench.folder.glob(f"answers/*/{WORKBOOK_DRAFT}")
    WorkbookDraft.load(draft).write(draft.with_name("report.xlsx"))
    draft.unlink()
    assert "66.7%" in first_sentence_in(quick_bench.http.get(workbook_address))


def test_a_worker_that_dies_costs_only_its_job(bench, tmp_path):
    bench.add(exports.write_small_log(tmp_path / "log.csv"))
    reading = bench.state()["reading"]
    bench.coordinator._readings._worker.kill()
    assert bench.finished(reading)["state"] == "crashed"
    bench.call("POST", "/reading")
    assert bench.preview()["problem"] is None
