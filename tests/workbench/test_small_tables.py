"""The tables of stands, crews and so on: their templates, how they are recognised, and what their readers say."""

import polars as pl
import pytest
import xlsxwriter

from offblock.core.messages import LANGUAGES, in_language
from offblock.handling.compliance.reading import read_standards
from offblock.planning.recovery.tables.costs import Costs, read_costs
from offblock.readers.settings import Settings
from offblock.readers.tables.sheets import sheet_of
from offblock.web.workbench.small_tables import SMALL_TABLES, check_table, kind_of_sheet, kind_of_table
from offblock.web.workbench.templates import template_of
from tests.chinese import english_in
from tests.workbench import exports
from tests.workbench.helpers import typed_in


def written(kind, language, folder):
    with in_language(language):
        template_of(kind).write_csv(folder / f"{kind}.csv", include_bom=True)
    return str(folder / f"{kind}.csv")


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("kind", SMALL_TABLES)
def test_a_template_is_recognised_and_its_reader_takes_every_column(kind, language, tmp_path):
    path = written(kind, language, tmp_path)
    table = pl.read_csv(path)
    assert kind_of_table(table.columns) == kind
    assert not check_table(kind, path, Settings(), "ORD", written("stands", language, tmp_path))
    if language == "zh":
        assert not any(heading.isascii() for heading in table.columns)
        assert not english_in(table.write_csv())


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_templates_of_costs_and_standards_hold_the_defaults(language, tmp_path):
    assert read_costs(written("costs", language, tmp_path)) == Costs()
    assert read_standards(written("standards", language, tmp_path)).is_example


@pytest.mark.parametrize(
    "header",
    [
        "flight,date,origin,passengers,sobt",
        "航班号,日期,始发站,旅客人数,计划起飞时间",
        "id,flight,date,origin,type,dep_time",
        "stand,carrier,type,STD",
        "registration,aircraft_type",
        "stand,p_conflict",
    ],
)
def test_a_log_a_fleet_or_a_plan_is_no_small_table(header):
    assert kind_of_table(header.split(",")) is None


def test_a_log_of_tasks_is_told_from_a_table_of_crews_by_its_cells():
    def kind_with(names):
        return kind_of_sheet(sheet_of(pl.DataFrame({"航班号": "CA1", "任务": names, "开始时间": "08:00"}), "table"))

    assert (kind_with(["加油开始", "登机开始"]), kind_with(["甲组", "乙组"])) == (None, "crews")


def test_a_table_is_checked_when_it_is_added_and_can_be_given_another_use(quick_bench, tmp_path):
    bench = quick_bench
    bench.add(exports.write_small_log(tmp_path / "log.csv"))
    bench.confirm()
    bench.add_text("outages.csv", "类型,对象,开始\nvolcano,OSL,2024-06-03 10:00\n")
    bench.add_text("gates.csv", "Gate,Length,Width,Power\n1,60,40,yes\n")
    preview = bench.preview()
    (disruptions,) = preview["files"]["outages.csv"]["tables"]
    assert disruptions["fault"].startswith("outages.csv, row 2: 'volcano' is no kind of disruption")
    assert preview["data"]["tables"]["disruptions"] == []
    assert "choose what it is for" in preview["problem"]["text"]

    bench.call("POST", "/file/use", json={"name": "gates.csv", "use": "stands"})
    preview = bench.preview()
    assert preview["is_ready"]
    assert "Length, Width, Power" in preview["files"]["gates.csv"]["tables"][0]["remarks"][0]
    assert preview["questions"]["stands"]["lacks"] is None
    assert not typed_in(str(preview))


def test_one_workbook_may_hold_several_tables(quick_bench, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "apron.xlsx") as workbook:
        for kind in ("stands", "neighbours", "roster"):
            template_of(kind).write_excel(workbook, kind)
    quick_bench.add(tmp_path / "apron.xlsx")
    preview = quick_bench.preview()
    assert [kind for kind, files in preview["data"]["tables"].items() if files] == ["stands", "neighbours", "roster"]
    assert [table["remarks"] for table in preview["files"]["apron.xlsx"]["tables"]] == [[], [], []]
