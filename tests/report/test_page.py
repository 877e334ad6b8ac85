import shutil
import subprocess
import zipfile
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from rich.cells import cell_len

from offblock.core.messages import Message, in_language
from offblock.ops.operations import Operations
from offblock.report import charts, labels, numbers
from offblock.report.about import About
from offblock.report.clock import ClockAxis
from offblock.report.page import Page
from offblock.report.table import Table
from tests.report.page_checks import opened

LONG_NAMES = [
    "前序航班晚到导致的过站时间不足以及旅客等待",
    "廊桥或客梯车对接完毕至客舱门开启",
    "a <b>bold</b> & very long name",
]
AUTUMN = datetime(2024, 11, 3, 6, tzinfo=UTC)
TWICE_HALF_PAST_ONE = [AUTUMN + timedelta(minutes=minutes) for minutes in (30, 90)]
NARROW_PHONE = {"width": 360, "height": 800}
DAYS = [date(2024, 6, day) for day in range(1, 31)]


def crowded_page():
    about = About(["六月.xlsx"], {"Airport": "PEK", "Carrier": None}, (DAYS[0], DAYS[-1]), {"no SOBT": 1200}, True)
    wide = pl.DataFrame({"name": LONG_NAMES, **{f"measure number {n}": [12345.6 + n, 7.0, None] for n in range(15)}})
    by_day = pl.DataFrame({"day": DAYS, "late": [day.day / 40 for day in DAYS]})
    return (
        Page("Crowded </title>", "75.0% were late.", about)
        .headlines({"late": numbers.percent(0.75), "task": LONG_NAMES[0]})
        .section("Wide: a/b", "Sixteen columns.")
        .table(wide)
        .charts(
            charts.bars(LONG_NAMES[0] * 3, LONG_NAMES[0], LONG_NAMES, {"late": [0.3, 0.2, 0.1]}, shares=True),
            charts.confusion("Levels", LONG_NAMES, [[5, 1, 0], [1, 5, 1], [0, 1, 5000]]),
        )
        .charts(charts.lines("By day", "", "Late", dict.fromkeys(LONG_NAMES, (DAYS, by_day["late"])), shares=True))
        .table(by_day, {"day": "Day", "late": "=Late"}, shares=["late"], rows=3)
        .definitions({"D15": "The share of departures that left at most 15 minutes late."})
    )


def test_a_crowded_page_is_whole_on_a_screen_a_phone_and_paper(check_page, tmp_path):
    shown = check_page(crowded_page(), pictures=tmp_path)
    assert shown.index("75.0% were late.") < shown.index("六月.xlsx") < shown.index("1,200 (no SOBT: 1,200)")
    assert "a <b>bold</b> & very long name" in shown
    assert "simulated data" in shown
    assert "first 3 of 30 rows" in shown
    if shutil.which("pdftotext"):
        printed = subprocess.run(["pdftotext", tmp_path / "a4.pdf", "-"], capture_output=True, text=True).stdout
        assert "12,360" in printed
        assert "5,000" in printed


@pytest.mark.parametrize(
    ("markup", "fault"),
    [
        ('<p style="width: 900px; text-align: right">lost</p>', "cut off on A4"),
        ('<svg><text x="9" y="20">one</text><text x="12" y="24">two</text></svg>', "overlapping"),
    ],
)
def test_the_check_finds_a_planted_fault(check_page, markup, fault):
    with pytest.raises(AssertionError, match=fault):
        check_page(Page("Title", "Answer.").markup(markup))


def test_the_check_finds_a_chart_that_takes_the_swipe(check_page, tmp_path):
    html = Page("Title", "Answer.").charts(charts.bars("Causes", "", ["a", "b"], {"late": [1, 2]})).html()
    zooming = html.replace('"dragmode": false', '"dragmode": "zoom"').replace(
        '"fixedrange": true', '"fixedrange": false'
    )
    (tmp_path / "page.html").write_text(zooming, "utf-8")
    with pytest.raises(AssertionError, match="swipe"):
        check_page(tmp_path / "page.html")


def test_the_workbook_has_real_dates_whole_tables_and_charts(tmp_path):
    crowded_page().write(tmp_path / "report.xlsx")
    sheets = pl.read_excel(tmp_path / "report.xlsx", sheet_id=0, raise_if_empty=False)
    assert list(sheets)[:4] == ["Summary", "Charts", "Wide  a b", "Wide  a b 2"]
    assert sheets["Summary"].columns == ["Crowded </title> (simulated data)", "75.0% were late."]
    assert sheets["Wide  a b 2"].rows() == [(day, day.day / 40) for day in DAYS]
    assert sheets["Data of chart 1"][:, 0].to_list() == LONG_NAMES
    assert sheets["Data of chart 2"][:, 0].to_list() == DAYS
    with zipfile.ZipFile(tmp_path / "report.xlsx") as book:
        assert sum(name.startswith("xl/charts/chart") for name in book.namelist()) == 2
        assert b"'Wide  a b'!$1:$1" in book.read("xl/workbook.xml"), "the headings repeat on each printed sheet"
        assert not any(b"<f>" in book.read(name) for name in book.namelist() if name.startswith("xl/worksheets/"))


def test_a_phone_keeps_the_main_column_in_view_and_says_that_there_is_more(browser):
    wide = pl.DataFrame({"name": ["XA1"], **{f"measure{n}": [n] for n in range(12)}, "chance": [0.5]})
    page = Page("Title").table(wide, shares=["chance"]).table(wide, main="measure9").table(wide[:, :2])
    with opened(browser, page.html(), NARROW_PHONE) as tab:
        tab.wait_for_selector(".overflowing")
        hints = tab.eval_on_selector_all(".scroll", "all => all.map(box => getComputedStyle(box, '::before').content)")
        mains = [(cell.inner_text(), cell.bounding_box()) for cell in tab.locator("td.main").all()]
    assert ["sideways" in hint for hint in hints] == [True, True, False]
    assert [words for words, box in mains if box["x"] + box["width"] <= 360] == ["50.0%", "9"]


def test_a_page_prints_from_a_phone_with_its_columns_in_order_and_no_legend_over_a_chart(browser):
    wide = pl.DataFrame({"name": ["XA1"], **{f"measure{n}": [n] for n in range(12)}})
    lines = {f"the line number {n}": ([1, 2], [n, n]) for n in range(3)}
    page = Page("Title").table(wide, main="measure11").charts(charts.lines("Lines", "", "", lines))
    with opened(browser, page.html(), NARROW_PHONE) as tab:
        tab.wait_for_selector(".overflowing")
        tab.wait_for_selector(".drawn")
        on_phone = tab.locator("th").all_inner_texts()
        tab.evaluate("dispatchEvent(new Event('beforeprint'))")
        on_paper = tab.locator("th").all_inner_texts()
        legend, plot = (tab.locator(part).bounding_box() for part in (".legend .bg", ".nsewdrag"))
    assert (on_phone[1], on_paper[-1]) == ("measure11", "measure11")
    assert legend["y"] + legend["height"] <= plot["y"] + 1


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_a_heading_and_its_two_paragraphs_are_printed_on_the_sheet_of_their_chart(browser):
    page = Page("Title").table(pl.DataFrame({"row": range(25)}), rows=25).section("Heading", "First.").text("Second.")
    page.charts(charts.figure("Tall chart", height=600).add_bar(x=[1], y=[1]))
    with browser.new_page() as tab:
        tab.set_content(page.html())  # The other tests load Plotly from a file, and this one from within the page.
        tab.wait_for_selector(".drawn")
        pdf = tab.pdf(prefer_css_page_size=True)
    sheets = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode().split("\f")
    assert sheets[1].startswith("Heading")
    assert "Tall chart" in sheets[1]


def test_sentences_give_their_times_on_the_clock_of_the_page():
    chicago = AUTUMN.astimezone(ZoneInfo("America/Chicago"))
    when = Message("disruptions.span", start=TWICE_HALF_PAST_ONE[0], end=TWICE_HALF_PAST_ONE[1])
    outage = Message("disruptions.aircraft_out", subject="N1XA", when=when)
    always_in_utc = Message("forecast.outlying_dates", count=1, first=AUTUMN)
    html = Page("Title", about=About(period=(chicago, chicago))).text(outage).cautions([always_in_utc]).html()
    assert "from 11-03 01:30 CDT until 11-03 01:30 CST" in html
    assert "2024-11-03 06:00 UTC" in html
    assert "until 11-03 07:30 UTC" in str(outage)


def test_a_long_name_in_a_table_may_break_between_its_words_and_stays_text():
    html = Page("Title").table(pl.DataFrame({"factor": ["departure_airport_<b>conditions"]})).html()
    assert "departure_<wbr>airport_<wbr>&lt;b&gt;conditions</td>" in html


def test_the_hour_that_comes_twice_names_its_zone_on_the_page_and_in_the_workbook(tmp_path):
    flights = pl.DataFrame({"origin": ["ORD", "ORD", "???", "ORD"], "sobt": [*TWICE_HALF_PAST_ONE, AUTUMN, None]})
    table = Table(flights, {"sobt": "Due"}, clocks={"sobt": "origin"})
    assert table.texts("sobt", 4) == ["11-03 01:30 CDT", "11-03 01:30 CST", "11-03 06:00 UTC", "–"]
    Page("Title").table(table).write(tmp_path / "report.xlsx")
    rows = pl.read_excel(tmp_path / "report.xlsx", sheet_name="Results").rows()
    assert [f"{time:%H:%M} {zone}" for time, zone in rows[:2]] == ["01:30 CDT", "01:30 CST"]


def test_an_axis_runs_forward_through_the_hour_that_comes_twice():
    axis = ClockAxis("America/Chicago", AUTUMN, AUTUMN + timedelta(hours=2))
    earlier, later = map(axis.place, TWICE_HALF_PAST_ONE)
    assert later - earlier == timedelta(hours=1)
    assert axis.layout()["ticktext"] == ["01:00<br>CDT<br>11-03", "01:00<br>CST<br>11-03", "02:00<br>CST<br>11-03"]


def test_a_page_keeps_the_language_in_which_it_was_made():
    with in_language("zh"):
        page = Page("标题", "答案。", About(period=(datetime(2024, 6, 1, tzinfo=UTC),) * 2, set_aside={}))
    assert 'lang="zh-Hans"' in page.html()
    assert "未采用的行" in page.html()


def test_a_notebook_gets_the_words_and_tables_without_scripts():
    shown = crowded_page()._repr_html_()
    assert "<table" in shown
    assert "<script" not in shown
    assert "@page" not in shown


def test_a_database_password_and_the_folders_stay_off_the_page():
    about = About.of(Operations(), ["postgresql://me:secret@db/ops", ["/home/me/june.csv"]])
    assert about.files == ["postgresql", "june.csv"]


def test_numbers_have_one_format():
    assert [numbers.percent(0.75), numbers.percent(-0.00001), numbers.percent(None)] == ["75.0%", "0.0%", "–"]
    assert [numbers.minutes(1234.56), numbers.number(float("nan"))] == ["1,234.6 min", "–"]


def test_a_column_s_name_breaks_between_its_words():
    assert labels.wrap("captain_experience_hours", 22) == ["captain_experience_", "hours"]


@pytest.mark.parametrize("name", LONG_NAMES)
def test_a_wrapped_label_loses_nothing(name):
    lines = labels.wrap(name, 10)
    assert max(map(cell_len, lines)) <= 10
    assert "".join(lines).replace(" ", "") == name.replace(" ", "")
