"""The workbench as its users see it: with a mouse, and mostly in Chinese."""

import os
import signal
import subprocess
import sys
from functools import partial

import fastexcel
import polars as pl
import psutil
import pytest
from playwright.sync_api import expect
from polars import col

from offblock.core.messages import LANGUAGES, in_language, text
from tests.chinese import english_in
from tests.workbench import exports
from tests.workbench.helpers import PATIENCE_S, Client, running, typed_in, wait_for
from tests.workbench.thread_worker import thread_workers

TOKEN = "a-token-of-the-tests"

DROP = """(target, [name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([content], name));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""

expect.set_options(timeout=PATIENCE_S * 1000)


class Analyst:
    """Counts each click. A list takes two: one to open it and one to choose. So does the dialog for files."""

    def __init__(self, tab):
        self.tab = tab
        self.clicks = 0

    def click(self, role, name):
        self.tab.get_by_role(role, name=name).first.click()
        self.clicks += 1

    def add_files(self, paths):
        with self.tab.expect_file_chooser() as chooser:
            self.click("button", "选择文件")
        chooser.value.set_files(paths)
        self.clicks += 1

    def choose(self, list_name, label):
        self.settled()
        self.tab.locator(f"select[aria-label='{list_name}'], label:has-text('{list_name}') select").first.select_option(
            label=label
        )
        self.clicks += 2

    def settled(self):
        expect(self.tab.locator("main:not(.outdated) .reading")).to_be_visible()

    def ask(self, question):
        """The answer's page, which must be in Chinese like the workbench around it."""
        self.click("link", question)
        expect(self.tab.locator("h1")).to_have_text(question)
        report = self.tab.frame_locator("iframe")
        expect(report.locator("footer")).to_be_visible()
        assert not english_in(report.locator("body").inner_text())
        self.sees_no_english()
        return report

    def sees_no_english(self):
        """But for commands, and for the names of places in the lists."""
        shown = self.tab.evaluate("""() => {
            const body = document.body.cloneNode(true);
            for (const each of body.querySelectorAll("pre, .search button")) each.remove();
            const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
            const labelled = [...body.querySelectorAll("[aria-label], [label]")];
            const texts = labelled.map((each) => each.ariaLabel ?? each.label);
            while (walker.nextNode()) texts.push(walker.currentNode.data);
            return texts.join("\\n");
        }""")
        assert not english_in(shown)
        assert not typed_in(shown)


@pytest.fixture
def analyst(browser):
    """Someone whose browser is set to Chinese. A script error, or a request to another site, fails the test."""
    context = browser.new_context(locale="zh-CN", reduced_motion="reduce", viewport={"width": 1366, "height": 820})
    context.set_default_timeout(PATIENCE_S * 1000)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield Analyst(context.new_page())
    context.close()
    assert not faults


def share_on_time():
    flown = exports.past().drop_nulls("aobt")
    share = flown.select(((col("aobt") - col("sobt")).dt.total_minutes() <= 15).mean()).item()
    return f"{share:.1%}"


def check_the_three_answers(analyst):
    expect(analyst.ask("我们的航班正常性如何？").locator(".answer")).to_contain_text(share_on_time())

    forecast = analyst.ask("明天哪些航班会延误？")
    tomorrow = exports.coming().filter(col("sobt").dt.date() == exports.TOMORROW)
    expect(forecast.locator(".answer")).to_contain_text(f"{len(tomorrow)} 个航班中")
    listed = forecast.locator("table").last.locator("td:first-child").all_inner_texts()
    assert sorted(listed) == sorted(tomorrow["flight"])

    expect(analyst.ask("应先改进哪个保障环节？").locator(".answer")).to_contain_text(exports.SLOW_TASK)


def test_a_chinese_export_is_answered_in_chinese_in_at_most_ten_clicks(analyst, quick_bench, tmp_path):
    bench, tab = quick_bench, analyst.tab
    tab.goto(bench.address)
    analyst.add_files(exports.write_chinese_export(tmp_path))
    analyst.choose("时区", "中国标准时间 · Asia/Shanghai")
    expect(tab.locator(".left-out summary")).to_contain_text("未采用的行：1")
    expect(tab.locator("[aria-label='撤轮 的含义']")).to_have_value("aobt")
    analyst.sees_no_english()
    analyst.click("button", "确认无误")
    expect(tab.locator("a.card.dim[href='#risk']")).to_contain_text("需要以往的风险评估文件")
    analyst.sees_no_english()

    check_the_three_answers(analyst)
    assert analyst.clicks <= 10

    with tab.expect_download() as download:
        analyst.click("link", "下载 Excel")
    assert download.value.suggested_filename == "地面保障.xlsx"
    assert fastexcel.read_excel(download.value.path().read_bytes()).sheet_names[0] == "概要"


def test_the_board_opens_in_a_tab_of_its_own(analyst, bench, tmp_path):
    with thread_workers():
        bench.add(exports.write_small_log(tmp_path / "log.csv"))
        bench.http.headers["accept-language"] = "zh-CN"
        bench.confirm()
    tab = analyst.tab
    tab.goto(f"{bench.address}/#questions")
    expect(tab.locator("a.card:not(.dim)").first).to_be_visible()
    with tab.context.expect_page() as opened:
        analyst.click("link", "打开离港看板")
    expect(opened.value.locator("[data-flight]").first).to_be_visible()
    assert not english_in(opened.value.inner_text("body"))
    analyst.click("button", "停止看板")
    expect(tab.locator(".banner")).to_contain_text("看板未运行")


def test_an_unknown_layout_is_corrected_from_lists_and_then_remembered(analyst, quick_bench, tmp_path):
    bench, tab = quick_bench, analyst.tab
    tab.goto(bench.address)
    first_days = exports.write_unknown_export(tmp_path / "导出.csv")
    analyst.add_files([first_days, exports.write_unknown_export(tmp_path / "明天.csv", exports.coming(), flown=False)])
    analyst.settled()
    assert tab.locator("[aria-label='T2 的含义']").input_value() != "fuelling_end"
    analyst.choose("T2 的含义", "加油结束")
    analyst.choose("T3 的含义", "实际撤轮挡时间（AOBT）")
    analyst.sees_no_english()
    analyst.click("button", "确认无误")
    check_the_three_answers(analyst)
    assert analyst.clicks <= 10

    analyst.click("link", "您的数据")
    for name in ("导出.csv", "明天.csv"):
        analyst.click("button", f"移除 {name}")
    expect(tab.locator(".welcome")).to_be_visible()
    analyst.add_files([exports.write_unknown_export(tmp_path / "下一周.csv", exports.past().tail(100))])
    expect(tab.locator(".status")).to_contain_text("数据已就绪")
    expect(tab.locator("[aria-label='T2 的含义']")).to_have_value("fuelling_end")


def words(key, language="zh", **parameters):
    with in_language(language):
        return text(f"workbench.{key}", **parameters).partition("\n")[0]


@pytest.fixture(params=LANGUAGES)
def on_the_sample(request, analyst, quick_bench):
    """The tab, on the list of questions; the page's words for a key; and an aircraft to take out of service."""
    quick_bench.http.headers["accept-language"] = request.param
    quick_bench.add_small_sample()
    outage = pl.read_csv(quick_bench.folder / "files/sample-disruptions.csv")["subject"][0]
    for name in ("disruptions", "tasks", "risk-past", "risk-new"):
        quick_bench.call("DELETE", "/file", params={"name": f"sample-{name}.csv"})
    quick_bench.confirm()
    analyst.tab.goto(f"{quick_bench.address}/?lang={request.param}#questions")
    return analyst.tab, partial(words, language=request.param), outage


def downloaded(tab, name):
    with tab.expect_download() as download:
        tab.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()


def test_a_controller_an_apron_planner_and_an_analyst_finish_their_work(analyst, on_the_sample, quick_bench):
    tab, say, outage = on_the_sample
    report = tab.frame_locator("iframe")

    tab.evaluate("location.hash = 'recover?hours=12'")
    expect(tab.locator(".banner")).to_contain_text(say("what_happened"))
    analyst.click("button", say("add_disruption"))
    form = tab.locator("#disruption")
    form.locator("[name=subject]").select_option(outage)
    form.get_by_label(say("for_hours")).fill("8")
    form.get_by_role("button", name=say("add")).click()
    expect(tab.locator(".disruptions .chip")).to_contain_text(outage)
    expect(report.locator("main")).to_contain_text(outage)
    tab.get_by_text(say("more_files")).click()
    assert b"ASM" in downloaded(tab, say("output_messages"))
    tab.get_by_text(say("decide_actions")).click()
    tab.locator(".actions select").first.select_option(label=say("decision_lock"))
    analyst.click("button", say("plan_again"))
    expect(tab.locator(".actions summary")).to_have_text(say("decided_actions", count=1))

    for question, output in (("stands", "stand_plan"), ("resources", "demand"), ("change", "change")):
        analyst.click("link", say(f"question_{question}"))
        expect(tab.locator(f"main[data-view={question}] iframe")).to_be_visible()
        expect(report.locator(".answer")).to_be_visible()
        assert not typed_in(tab.inner_text("body") + report.locator("main").inner_text())
        tab.get_by_text(say("more_files")).click()
        assert fastexcel.read_excel(downloaded(tab, say(f"output_{output}"))).load_sheet(0).height

    tab.evaluate("location.hash = 'season?season='")
    expect(tab.locator("main[data-view=season] iframe")).to_be_visible()
    expect(report.locator("footer")).to_be_attached()
    expect(report.locator(".answer")).to_contain_text("A14")

    # A template, dropped on the open answer as it is.
    template = quick_bench.http.get("/templates/roster.csv").text
    report.locator("main").evaluate(DROP, ["shifts.csv", template])
    expect(tab.get_by_label(say("use_of", name="shifts.csv"))).to_have_value("roster")
    analyst.click("link", say("back_to_answer"))
    expect(tab.locator("h1")).to_have_text(say("question_season"))


def test_an_airport_is_found_by_its_chinese_name(analyst, quick_bench):
    quick_bench.http.headers["accept-language"] = "zh-CN"
    quick_bench.add_text("board.csv", "Flight,To,STD\nCA1,PEK,2024-06-13 08:00Z\nCA3,CAN,2024-06-13 09:00Z\n")
    analyst.tab.goto(quick_bench.address)
    analyst.tab.get_by_role("searchbox").fill("杭州")
    analyst.click("button", "HGH · 杭州萧山")
    analyst.click("button", "确认无误")
    expect(analyst.tab.locator(".cards").first).to_be_visible()
    assert quick_bench.preview()["data"]["contents"]["airports"] == ["HGH"]


def test_mishaps_leave_a_clear_message_and_an_intact_workspace(analyst, bench, tmp_path):
    tab = analyst.tab
    with thread_workers():
        bench.add(exports.write_small_log(tmp_path / "log.csv"))
        bench.confirm()
    before = bench.contents()
    tab.goto(bench.address)

    huge = tmp_path / "huge.csv"
    huge.write_bytes(b"0" * (5 * 2**20 + 1))
    analyst.add_files([huge])
    expect(tab.locator("#notices")).to_contain_text(words("file_too_large", name="huge.csv", limit=5))

    wrong = tmp_path / "holiday.jpg"
    wrong.write_bytes(b"\xff\xd8\xff\xe0" + bytes(range(256)))
    analyst.add_files([wrong])
    expect(tab.locator(".files .unused")).to_contain_text(words("not_a_table"))
    expect(tab.locator(".status")).to_contain_text(words("ready"))
    analyst.sees_no_english()
    # The second click falls on whatever takes the button's place.
    tab.get_by_role("button", name="移除 holiday.jpg").dblclick()
    expect(tab.locator(".files li")).to_have_count(1)
    analyst.settled()

    # A worker that is held still cannot finish before the click.
    answers = bench.coordinator._answers
    answers._worker = answers._start_worker()
    os.kill(answers._worker.pid, signal.SIGSTOP)
    tab.get_by_role("link", name="我们的航班正常性如何？").dblclick()
    analyst.click("button", "取消")
    expect(tab.locator("main")).to_contain_text(words("state_cancelled"))
    analyst.sees_no_english()
    tab.get_by_role("button", name="重新开始").dblclick()
    expect(tab.frame_locator("iframe").locator(".answer")).to_contain_text("66.7%")

    asked = [job for job in bench.state()["jobs"] if job["about"]["question"] == "punctuality"]
    assert [bench.finished(job)["state"] for job in asked] == ["done"]
    assert bench.contents() == before
    assert not bench.leftovers()


@pytest.mark.usefixtures("quick_jobs")
def test_a_restart_in_mid_job_keeps_the_workspace_and_leaves_no_worker(analyst, tmp_path):
    folder = tmp_path / "workspace"
    command = [sys.executable, "-m", "offblock", "app", "--workspace", folder, "--port", "0", "--no-browser"]
    with subprocess.Popen([*command, "--lang", "zh"], stderr=subprocess.PIPE, text=True, encoding="utf-8") as server:
        try:
            first = Client(server.stderr.readline().partition("：")[2].partition("。")[0], folder)
            first.add(exports.write_small_log(tmp_path / "log.csv"))
            first.confirm()
            before = first.contents()
            assert first.ask("punctuality")["state"] == "running"
            workers = psutil.Process(server.pid).children()
        finally:
            server.kill()
    assert len(workers) == 2
    wait_for(lambda: not any(map(is_alive, workers)))

    with running(folder, token=TOKEN) as second:
        tab = analyst.tab
        tab.goto(f"{second.address}/#punctuality")
        tab.locator("#sign-in-cancel").click()
        tab.locator("#notices").get_by_role("button", name="登录").click()
        tab.get_by_label("令牌").fill(TOKEN)
        analyst.click("button", "登录")
        expect(tab.locator("main")).to_contain_text(words("state_interrupted"))
        assert second.contents() == before
        assert not second.leftovers()
        analyst.click("button", "重新开始")
        expect(tab.frame_locator("iframe").locator(".answer")).to_contain_text("66.7%")
    expect(tab.locator("#notices")).to_contain_text(words("unreachable"))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
