import re

import polars as pl
import pytest

from tests.handling.second_apron import PLAN, SecondApron


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    path = tmp_path_factory.mktemp("process") / "turnarounds.csv"
    SecondApron(600, slow={"fuelling": 15}).table(lost=0.3).write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%SZ")
    return path


def test_json_names_the_critical_path_the_key_tasks_and_the_gain(run, visits):
    result = run("process", visits, "--json", "--shorter", "加油＝5").json()
    assert result["critical_path"] == "chocks_on bridge_on deboarding fuelling boarding cabin_close".split()  # noqa: SIM905
    assert result["key_tasks"] == ["fuelling", "boarding"]
    assert len(result["paths"]) == 7
    assert result["task_to_fix"] == result["tasks"][0]["task"]
    assert result["what_ifs"][0]["task"] == "fuelling"
    assert result["what_ifs"][0]["delay_min"]["high"] < 0


def test_the_terminal_says_that_the_turns_are_simulated(run, visits, tmp_path):
    shown = run("process", visits, "--class", "c", "--pnml", tmp_path / "net.pnml").out
    first_row = shown.split("─\n")[1]
    assert shown.startswith(f"Fix {first_row.split()[0]} first")
    assert "simulated turns" in shown
    assert "Key tasks: fuelling, boarding" in shown
    assert "<text>fuelling</text>" in (tmp_path / "net.pnml").read_text()


def test_the_chinese_page_draws_an_own_process_with_long_names_whole(run, visits, tmp_path, check_page):
    long_name = "远机位加油车排队等候及航油加注作业"
    (folder := tmp_path / "log").mkdir()
    pl.read_csv(visits).rename(lambda name: name.replace("fuelling", long_name)).write_parquet(folder / "own.parquet")
    lines = "".join(f'"{task}" = {earlier}\n' for task, (_, earlier) in PLAN.items() if task != "water")
    lines = lines.replace("fuelling", long_name).replace("catering", "配餐")
    (tmp_path / "own.toml").write_text(f"[after]\n{lines}", "utf-8")
    page = folder / "page.html"
    page.write_text("An earlier report in the input folder may be replaced.")
    words = ("--process", tmp_path / "own.toml", "--report", page, "--lang", "zh")
    assert "加清水" in run("process", folder, *words).err
    shown = check_page(page)
    assert "应首先改进" in shown
    assert long_name in shown
    assert "own.toml" in shown
    assert not re.search(r"[a-z]+ [a-z]+", shown)
    assert page.read_text("utf-8").count('<g class="task">') == len(PLAN) - 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--shorter", "fuelling"], "Write it as catering=2"),
        (["--vehicles", "fuelling=1.5"], "Write it as catering=2"),
        (["--from", "2031-01-01"], "No turn with task times matches"),
        (["--class", "Z"], "class"),
        (["--process", "none.toml"], "cannot read this file"),
    ],
)
def test_a_mistake_gets_its_cause(run, visits, words, message):
    assert message in run("process", visits, *words, status=1).err


def test_no_output_replaces_an_input(run, visits):
    assert "one of the inputs" in run("process", visits, "--pnml", visits, status=1).err
