import re
from datetime import date

import polars as pl
import pytest

from tests.punctuality.logs import shuttle


@pytest.fixture
def june(tmp_path):
    shuttle(16).write_parquet(tmp_path / "六月.parquet")
    return tmp_path / "六月.parquet"


def test_the_table_has_the_promised_columns_and_the_workbook_real_dates(run, june, tmp_path):
    out = run("punctuality", june, "--by", "day", "--out", tmp_path / "t.csv", "--report", tmp_path / "r.xlsx").out
    assert "of the 192 scheduled flights" in out
    table = pl.read_csv(tmp_path / "t.csv", try_parse_dates=True)
    assert {"day", "flights", "cancelled", "d0", "d15", "a14", "completion"} <= set(table.columns)
    sheet = pl.read_excel(tmp_path / "r.xlsx", sheet_name="By day")
    assert sheet["Day"][0] == date(2024, 6, 1)
    assert sheet["Left within 15 minutes (D15)"].to_list() == pytest.approx(table["d15"].to_list())


def test_json_holds_both_figures_of_a_retiming(run, june, tmp_path):
    files = ("--moves", tmp_path / "m.csv", "--knock-on", tmp_path / "k.csv")
    answer = run("punctuality", june, "--retime", 10, "--json", *files).json()
    assert 0 < answer["retiming"]["total_cut"] < answer["retiming"]["knock_on_cut"]
    assert len(pl.read_csv(tmp_path / "m.csv")) == len(answer["retiming"]["moves"])
    assert pl.read_csv(tmp_path / "k.csv")["knock_on_min"].sum() == answer["overall"]["knock_on_min"]


def test_the_chinese_page_is_whole_and_has_no_english_sentence(run, june, tmp_path, check_page):
    run("punctuality", june, "--retime", 15, "--report", tmp_path / "r.html", "--lang", "zh")
    shown = check_page(tmp_path / "r.html")
    for words in ("航班正常率", "起飞正常率", "始发航班正常率", "放行正常率", "未与主管部门的原文核对", "六月.parquet"):
        assert words in shown
    assert not re.search(r"[a-z]+ [a-z]+", shown)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--by", "week"], "no column “week”"),
        (["--carrier", "ZZ"], "No flight matches"),
        (["--from", "2030-01-01"], "No flight matches"),
        (["--keep", "PEK"], "Add --retime 15"),
        (["--retime", "90"], "from 1 to 30"),
    ],
)
def test_a_wrong_option_is_explained(run, june, words, message):
    assert message in run("punctuality", june, *words, status=1).err
