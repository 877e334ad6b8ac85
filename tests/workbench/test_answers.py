"""Every question on the sample data, in Chinese."""

import re
import shlex
from unittest.mock import Mock, patch

import fastexcel
import polars as pl
import pytest

import offblock
from offblock.planning.recovery.results.alternatives import search_aims
from tests.chinese import english_in
from tests.workbench import exports
from tests.workbench.helpers import running, shown_text, typed_in
from tests.workbench.thread_worker import quick_workers

ASKED = {
    "punctuality": {"airport": "ORD"},
    "tomorrow": {"airport": "ORD"},
    "outlook": {"carrier": "XA"},
    "trust": {},
    "handling": {},
    "compliance": {"by": "stand"},
    "service_time": {},
    "causes": {"carrier": "XB"},
    "risk": {},
    "change": {},
    "season": {"season": ""},
    "recover": {"hours": "12", "carrier": "XA"},
    "stands": {"hours": "6"},
    "resources": {"hours": "6"},
}

SEARCH_TIME = re.compile(r"只有 [\d.]+ 秒")


@pytest.fixture(scope="module", autouse=True)
def short_fits():
    """No test here asks how good a model is."""
    with (
        patch.multiple("offblock.forecast.net.schedules", SCRATCH_STEPS=20, NEW_INPUT_STEPS=20),
        patch.multiple("offblock.forecast.net.network", TRIAL_STEPS=5, BOARDING_STEPS=5),
        patch.multiple("offblock.risk.methods.learning", TREES=20, TRIAL_TREES=10),
    ):
        yield


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with quick_workers(), running(tmp_path_factory.mktemp("workspace")) as bench:
        bench.http.headers["accept-language"] = "zh-CN"
        bench.add_small_sample()
        bench.confirm()
        yield bench


@pytest.fixture
def one_search(monkeypatch):
    """How far a search gets in its seconds depends on the load, so the command is given the plans of the first."""
    found = []

    def search_once(*arguments, **options):
        found.append(found[0] if found else search_aims(*arguments, **options))
        return found[0]

    monkeypatch.setattr("offblock.planning.recovery.results.recovery.search_aims", search_once)
    monkeypatch.setattr("offblock.planning.recovery.results.recovery.slow_search", list)


@pytest.fixture(scope="module")
def commands_run():
    """Two answers start with the same fit, which need not be repeated."""
    return set()


@pytest.mark.usefixtures("one_search")
@pytest.mark.parametrize("question", ASKED)
def test_each_answer_is_a_chinese_page_and_workbook_that_its_command_repeats(
    sample, question, run, commands_run, monkeypatch
):
    answer = sample.result(sample.ask(question, **ASKED[question]))
    page = sample.http.get(f"/jobs/{answer['id']}/report.html")
    assert page.headers["content-security-policy"].startswith("sandbox")
    shown = shown_text(page.text)
    assert "模拟数据" in shown
    assert not english_in(shown)
    assert not typed_in(shown)

    workbook = fastexcel.read_excel(sample.http.get(f"/jobs/{answer['id']}/report.xlsx").content)
    assert workbook.load_sheet(0, header_row=None).to_polars()[0, 1] == answer["answer"]
    for name in workbook.sheet_names:
        assert not english_in(
            f"{name}\n{workbook.load_sheet(name, header_row=None, dtypes='string').to_polars().write_csv()}"
        )

    monkeypatch.chdir(sample.folder)
    assert answer["commands"][0].startswith("offblock fit") == (question in ("tomorrow", "outlook"))
    for command in answer["commands"]:
        words = shlex.split(command)[1:]
        if command not in commands_run:
            run(*words)
            commands_run.add(command)
    repeated = (sample.folder / words[words.index("--report") + 1]).read_text("utf-8")
    assert SEARCH_TIME.sub("", shown_text(repeated)) == SEARCH_TIME.sub("", shown)
    for name in answer["downloads"]:
        assert sample.http.get(f"/jobs/{answer['id']}/files/{name}").content
        assert (sample.folder / name).exists()


def test_the_new_timetable_is_an_ssim_file_of_next_weeks_flights(sample, tmp_path):
    answer = sample.answer("season", **ASKED["season"])
    (tmp_path / "new.ssim").write_bytes(sample.http.get(f"/jobs/{answer['id']}/files/timetable.ssim").content)
    assert offblock.read(tmp_path / "new.ssim").flights["sobt"].dt.date().n_unique() in (7, 8)
    assert sample.http.get(f"/jobs/{answer['id']}/files/job.json").status_code == 404


def test_entered_disruptions_join_those_of_the_file_in_a_table_that_the_command_reads(sample, run):
    before = sample.answer("outlook", **ASKED["outlook"])
    closure = {"kind": "closed", "subject": "ORD", "start": "2024-06-11T13:00", "end": "2024-06-11T16:00"}
    for wrong in ({"end": "2024-06-11T12:00"}, {"subject": "PEK"}, {"kind": "arrival_rate"}):
        sample.call("POST", "/disruption", 422, json=closure | wrong)
    sample.call("POST", "/disruption", json=closure)
    answer = sample.answer("outlook", **ASKED["outlook"])
    assert answer["answer"] != before["answer"]

    words = shlex.split(answer["commands"][-1])
    rows = pl.read_csv(sample.folder / words[words.index("--disruptions") + 1])
    assert rows.head(-1).equals(pl.read_csv(sample.folder / "files/sample-disruptions.csv"))
    assert rows.row(-1)[:4] == ("closed", "ORD", "2024-06-11T13:00-05:00", "2024-06-11T16:00-05:00")
    with_the_same_model = answer | {"commands": answer["commands"][(sample.folder / "forecast.model").exists() :]}
    assert sample.repeated_text(with_the_same_model, run) == sample.page_text(answer)

    sample.call("DELETE", f"/disruption/{sample.state()['entered'][0]['id']}")
    assert sample.ask("outlook", **ASKED["outlook"])["id"] == before["id"]


def test_a_rejected_action_is_gone_from_the_next_plan_and_a_locked_one_stays(sample):
    first = sample.answer("recover", **ASKED["recover"])
    rejected, *_, locked = (action["words"] for action in first["actions"])
    decided = f"f0l{len(first['actions']) - 1}"
    second = sample.answer("recover", **ASKED["recover"], revises=first["id"], decided=decided)
    actions = [action["words"] for action in second["actions"]]
    assert (rejected in actions, locked in actions) == (False, True)
    assert "--decisions prepared/" in second["commands"][0]


def test_the_board_is_given_the_tables(sample, monkeypatch):
    served = {}
    monkeypatch.setattr("offblock.web.service.server.run_service", lambda **arguments: served.update(arguments))
    assert sample.finished(sample.ask("board"))["state"] == "done"
    for kind in ("disruptions", "bookings", "crews", "costs", "stands", "neighbours", "needs", "roster"):
        assert served[kind] == f"files/sample-{kind}.csv"
    assert (served["apron"], served["speed"], f"{served['start']:%F}") == ("ORD", 0, "2024-06-11")
    assert (sample.folder / served["db"]).parent == sample.folder / "boards"


def test_the_example_standards_can_be_edited_and_tried_on_the_sample(sample, tmp_path):
    header, first, *_ = sample.http.get("/templates/standards.csv").content.decode("utf-8-sig").splitlines()
    (tmp_path / "mine.csv").write_text(f"{header}\n{first.replace(',5,', ',600,')}\n", "utf-8")
    assert sample.add(tmp_path / "mine.csv") is None
    assert sample.preview()["files"]["mine.csv"]["use"] == "standards"
    answer = sample.result(sample.ask("compliance"))
    assert re.search("--by carrier .*--standards files/mine.csv", answer["commands"][0])
    assert "100.0%" in answer["answer"]
    assert "示例" not in answer["answer"]
    sample.call("DELETE", "/file", params={"name": "mine.csv"})


def test_sample_data_is_never_mixed_with_the_users_own(sample, tmp_path):
    assert sample.preview()["simulated"]
    assert "示例数据" in sample.add(exports.write_small_log(tmp_path / "it's $mine.csv"))
    assert [path.name for path in sample.folder.glob("files/*")] == ["it's $mine.csv"]
    assert sample.call("POST", "/sample", 422)["code"] == "workbench.sample_needs_empty_workspace"
    assert sample.call("POST", "/question", 422, json={"question": "punctuality"})["code"] == "workbench.not_ready"

    sample.confirm()
    (command,) = sample.result(sample.ask("punctuality"))["commands"]
    assert shlex.split(command)[2] == "files/it's $mine.csv"
    assert "加油开始" in sample.call("POST", "/question", 422, json={"question": "handling"})["detail"]


def test_the_files_are_read_once_for_several_questions_and_again_when_one_changes(quick_bench, monkeypatch):
    reads = Mock(wraps=offblock.readers.read)
    monkeypatch.setattr("offblock.web.workbench.tasks.inputs.read", reads)
    header = "carrier,number,origin,destination,sobt,aobt\n"
    answers = []
    for aobt in ("08:05", "09:05"):
        row = f"XA,1,ORD,DEN,2024-06-03T08:00Z,2024-06-03T{aobt}Z\n"
        # Both have one name, size and date.
        quick_bench.add_text("log.csv", header + row, modified_ms=1_717_400_000_000)
        quick_bench.confirm()
        answers.append(quick_bench.answer("punctuality")["answer"])
        quick_bench.answer("punctuality", carrier="XA")
        assert reads.call_count == len(answers)
        quick_bench.call("DELETE", "/file", params={"name": "log.csv"})
    assert [answer.partition("%")[0] for answer in answers] == ["100.0", "0.0"]


def test_an_answer_gives_the_reasons_for_rows_set_aside_in_its_own_language(quick_bench):
    rows = [f"XA,{number},ORD,DEN,2024-06-03T08:00Z,2024-06-03T08:05Z" for number in range(1, 9)]
    quick_bench.add_text("log.csv", "\n".join(["carrier,number,origin,destination,sobt,aobt", *rows, "XA,9,ORD,DEN,,"]))
    for language in ("en", "zh"):
        quick_bench.http.params = {"lang": language}
        (set_aside,) = quick_bench.confirm()["left_out"]
        ((reason, _),) = set_aside["reasons"]
        assert reason.rstrip(".。").lower() in quick_bench.page_text(quick_bench.answer("punctuality")).lower()
