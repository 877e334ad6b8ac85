"""The workspace and the guards, through the workbench's HTTP interface."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import offblock
from offblock.core.errors import OffblockError
from offblock.web.workbench.workspace import StoredFile, Workspace, safe_name
from tests.workbench import exports
from tests.workbench.helpers import running, wait_for

TOKEN = "a-token-of-the-tests"


def refusal(call, *arguments, **options):
    with pytest.raises(OffblockError) as refused:
        call(*arguments, **options)
    return refused.value.code


def names(bench):
    return [file.name for file in bench.coordinator.workspace.index.files]


@given(st.lists(st.sampled_from([*"./\\:* \0\n\u202ea", "..", "nul", ".csv", "六" * 90]), max_size=6).map("".join))
def test_any_name_becomes_that_of_one_plain_file(given_name):
    name = StoredFile(name=safe_name(given_name)).name
    assert Path("files", name).parent == Path("files")
    assert 0 < len(name.encode()) < 240
    assert name.isprintable()


def test_no_upload_replaces_another_file_or_is_added_twice(bench, tmp_path):
    log = exports.write_small_log(tmp_path / "log.csv")
    with ThreadPoolExecutor(2) as two_clicks:
        notices = set(two_clicks.map(bench.add, [log, log]))
    assert notices == {None, "This file is here already, as log.csv."}
    first_content = log.read_bytes()
    assert "log (2).csv" in bench.add(exports.write_small_log(log, day="2024-06-04"))
    bench.add(exports.write_small_log(log, day="2024-06-05"), name="../../workspace.json")
    assert names(bench) == ["log.csv", "log (2).csv", "workspace.json"]
    assert (bench.folder / "files/log.csv").read_bytes() == first_content
    assert json.loads((bench.folder / "workspace.json").read_text())["format"] == 2


@pytest.mark.parametrize("body", [b"0" * (5 * 2**20 + 1), iter([b"0" * 2**20] * 6)], ids=["stated", "chunked"])
def test_a_file_over_the_limit_is_refused_and_leaves_nothing(bench, body):
    answer = bench.call("PUT", "/file", 413, params={"name": "huge.csv"}, content=body)
    assert "larger than 5 MB" in answer["detail"]
    assert not names(bench)
    assert not bench.leftovers()


def test_an_upload_that_is_cut_off_leaves_nothing(bench):
    with socket.create_connection(("127.0.0.1", bench.http.base_url.port)) as connection:
        connection.sendall(b"PUT /file?name=a.csv HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: 1000\r\n\r\na,b\n")
        wait_for(bench.leftovers)
    wait_for(lambda: not bench.leftovers())
    assert not names(bench)


def test_another_site_and_another_name_for_this_machine_are_refused(bench):
    for headers in ({"origin": "https://other.example"}, {"sec-fetch-site": "same-site"}, {"host": "other.example"}):
        bench.call("PUT", "/file", 403, params={"name": "a.csv"}, content=b"a,b", headers=headers)
        bench.call("GET", "/state", 403, headers=headers)
    assert not names(bench)


def test_with_a_token_the_cookie_only_reads(tmp_path):
    with running(tmp_path / "workspace", token=TOKEN) as bench:
        bench.call("GET", "/state", 401)
        assert bench.http.get("/static/main.js").status_code == 200
        assert bench.http.post("/session", headers={"authorization": f"Bearer {TOKEN}"}).is_success
        assert bench.state()["files"] == []
        bench.call("POST", "/sample", 401)


def test_other_machines_are_let_in_only_with_a_token(tmp_path):
    assert refusal(offblock.app, workspace=tmp_path / "new", host="0.0.0.0") == "listening.needs_token"
    assert refusal(offblock.app, workspace=tmp_path / "new", token="short") == "listening.weak_token"
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "choice",
    [
        {"setting": "issued", "value": "2024-06-01"},
        {"setting": "timezone", "value": "Mars/Olympus"},
        {"setting": "timezone", "value": True},
        {"setting": "station", "value": "????"},
        {"setting": "columns", "value": "sobt"},
        {"setting": "columns", "word": "a", "value": "no such meaning"},
        {"setting": "day_first", "value": "yes"},
        {"setting": "statuses", "word": "x", "value": 3},
    ],
)
def test_a_choice_that_no_list_offers_is_not_remembered(shared_bench, choice):
    answer = shared_bench.http.post("/choice", json={"reading": "any", **choice})
    assert answer.status_code in (400, 422)
    assert not shared_bench.coordinator.workspace.index.layouts


@pytest.fixture(scope="module")
def shared_bench(tmp_path_factory):
    with running(tmp_path_factory.mktemp("workspace")) as bench:
        yield bench


def test_a_folder_of_the_users_is_not_taken_over(tmp_path):
    (tmp_path / "answers").mkdir()
    assert refusal(Workspace, tmp_path) == "workbench.not_a_workspace"
    assert [path.name for path in tmp_path.iterdir()] == ["answers"]


def test_a_workspace_is_open_in_one_workbench_at_a_time(tmp_path):
    first = Workspace(tmp_path)
    assert refusal(Workspace, tmp_path) == "workbench.workspace_in_use"
    first.close()
    Workspace(tmp_path).close()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("{", "workspace_damaged"),
        ('{"files": [{"name": "../x"}]}', "workspace_damaged"),
        ('{"format": 3}', "workspace_too_new"),
    ],
)
def test_an_index_that_cannot_be_used_is_left_as_it_is(tmp_path, content, code):
    (tmp_path / "workspace.json").write_text(content)
    assert refusal(Workspace, tmp_path) == f"workbench.{code}"
    assert (tmp_path / "workspace.json").read_text() == content
