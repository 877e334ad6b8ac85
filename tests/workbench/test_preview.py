"""What the preview says of some files. The task is called here in the test's own process."""

import zipfile
from datetime import UTC, date, datetime
from textwrap import dedent

import polars as pl
import pytest
import xlsxwriter

import offblock
from offblock.core.messages import Message, in_language
from offblock.readers.layouts.headers import check_column_map
from offblock.web.workbench import lists
from offblock.web.workbench.remembered import RememberedLayout, layout_id
from offblock.web.workbench.tasks import Task, preview
from offblock.web.workbench.tasks.contents import Contents
from offblock.web.workbench.tasks.labels import labelled
from tests.chinese import english_in
from tests.readers.test_milestone_logs import CHINESE_LOG
from tests.workbench import exports

NO_ZONE = "carrier,number,origin,destination,sobt,aobt\nXA,1,OSL,BGO,2024-06-13 08:00,2024-06-13 08:05\n"


def only(shown):
    """The one group of files."""
    (group,) = shown["groups"]
    return group


@pytest.fixture
def preview_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def preview_of(files, remembered=None):
        for name, content in files.items():
            if content is not None:
                (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        stored = [{"name": name, "use": None, "is_sample": False} for name in files]
        by_id = {
            layout_id(header.split(",")): {"settings": settings, "is_confirmed": True}
            for header, settings in (remembered or {}).items()
        }
        return preview.run(Task(tmp_path, tmp_path / "job", lambda _: None), stored, by_id)

    return preview_of


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.csv", b""),
        ("cut.xlsx", b"PK\x03\x04" + b"\0" * 40),
        ("minutes.pdf", b"%PDF-1.7\n1 0 obj, 2"),
        ("noise.csv", bytes(range(256)) * 4),
        ("note.txt", "请查收\n谢谢\n"),
        ("gone.csv", None),
    ],
    ids=lambda value: ascii(value)[:14],
)
def test_a_wrong_file_costs_only_itself(preview_of, tmp_path, name, content):
    exports.write_small_log(tmp_path / "log.csv")
    with in_language("zh"):
        shown = preview_of({"log.csv": None, name: content})
    assert shown["files"][name]["problem"]
    assert not english_in(shown["files"][name]["problem"])
    assert shown["problem"] is None
    assert shown["data"]["contents"]["flights"] == 30
    assert preview_of({name: None})["problem"]


def test_a_table_that_is_no_log_says_so_without_naming_an_option(preview_of):
    problem = preview_of({"lunch.csv": "dish,price\nsoup,4\nrice,2\n"})["problem"]
    assert problem["text"].startswith("lunch.csv: no scheduled time")
    assert "--" not in problem["text"]
    assert "`" not in problem["text"]


def test_nothing_is_ready_until_it_has_been_confirmed(preview_of):
    assert preview_of({"a.csv": NO_ZONE})["problem"]["is_question"]
    remembered = {NO_ZONE.partition("\n")[0]: {"timezone": "Europe/Oslo"}}
    assert preview_of({"a.csv": NO_ZONE}, remembered)["is_ready"]
    another_layout = NO_ZONE.replace("aobt", "atot").replace("XA,1", "XA,2")
    shown = preview_of({"a.csv": NO_ZONE, "b.csv": another_layout}, remembered)
    assert (shown["problem"], shown["is_ready"]) == (None, False)


def test_each_layout_keeps_its_own_time_zone_but_the_sheets_of_one_file_must_agree(preview_of, tmp_path):
    files = {"a.csv": NO_ZONE, "b.csv": NO_ZONE.replace("aobt", "atot").replace("XA,1", "XA,2")}
    headers = [content.partition("\n")[0] for content in files.values()]
    remembered = {headers[0]: {"timezone": "Europe/Oslo"}, headers[1]: {"timezone": "UTC"}}
    (tmp_path / "settings.toml").write_text(preview_of(files, remembered)["settings_toml"])
    assert offblock.read(*files, settings="settings.toml").flights["sobt"].dt.hour().to_list() == [6, 8]

    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for name in files:
            archive.write(name)
    shown = preview_of({"both.zip": None}, remembered)
    assert "different ways" in shown["problem"]["text"]
    assert [choice["value"] for choice in only(shown)["choices"] if choice["setting"] == "timezone"] == [None]


def test_a_suggestion_can_be_kept_or_declined_and_either_is_remembered(preview_of):
    rows = []
    for number in range(8):
        rows.append(f"XA{100 + number},,,")
        rows += [f",OSL,BGO,2024-06-{13 + day} {6 + number:02}:00Z" for day in range(5)]
    header = "Flight Number,origin,destination,sobt"
    files = {"a.csv": "\n".join([header, *rows])}
    suggested = only(preview_of(files))["settings"]
    assert list(suggested["fill_down"]) == ["Flight Number"]
    for settings in (suggested, suggested | {"fill_down": False}):
        remembered = RememberedLayout.confirmed(settings, header.split(",")).settings
        shown = preview_of(files, {header: remembered})
        assert shown["is_ready"]
        assert (
            bool(only(shown)["settings"]["fill_down"])
            == ("fill_down" in shown["settings_toml"])
            == bool(settings["fill_down"])
        )


def test_a_national_encoding_is_found(preview_of):
    rows = [f"SU{1000 + number},SVO,LED,2024-06-13 {6 + number:02}:00Z" for number in range(8)]
    content = "\n".join(["Рейс,Аэропорт вылета,Аэропорт прилета,Время вылета по расписанию", *rows])
    shown = preview_of({"a.csv": content.encode("cp1251")})
    assert only(shown)["layouts"][0]["header"][0] == "Рейс"
    assert 'encoding = "cp1251"' in shown["settings_toml"]


def test_a_meaning_moves_to_the_column_that_is_chosen_for_it():
    layout = RememberedLayout(settings={"columns": {"A": "aobt", "B": "atot", "C": ""}}, is_confirmed=True)
    layout.choose("columns", "B", "aobt")
    layout.choose("columns", "D", "")
    settings = {"columns": {"B": "aobt", "C": "", "D": ""}}
    assert layout == RememberedLayout(settings=settings, unused=["A"], displaced={"aobt": "A"})


def test_a_question_that_cannot_be_answered_names_the_columns_that_it_needs(preview_of, tmp_path):
    exports.write_small_log(tmp_path / "log.csv")
    lacks = {name: offer["lacks"] for name, offer in preview_of({"log.csv": None})["questions"].items()}
    assert {name for name in lacks if not lacks[name]} == {"punctuality", "causes", "board"}
    assert lists.meaning_label("fuelling_start") in lacks["handling"]
    assert lists.meaning_label("sobt") in lacks["tomorrow"]


def test_take_offs_are_enough_for_causes_but_not_for_next_season(preview_of, tmp_path):
    rows = [f"XA,1,ORD,DEN,2024-06-0{day}T08:00Z,2024-06-0{day}T08:25Z" for day in range(1, 9)]
    (tmp_path / "log.csv").write_text("\n".join(["carrier,number,origin,destination,sobt,atot", *rows]))
    questions = preview_of({"log.csv": None})["questions"]
    assert questions["causes"]["lacks"] is None
    assert all(lists.meaning_label(name) in questions["season"]["lacks"] for name in ("aobt", "sibt", "aibt"))


def test_a_log_of_milestones_needs_only_its_time_zone(preview_of):
    log = dedent(CHINESE_LOG).strip()
    asked = preview_of({"log.csv": log})
    assert [choice["setting"] for choice in only(asked)["choices"] if choice["certainty"] == "open"] == ["timezone"]
    shown = preview_of({"log.csv": None}, {log.splitlines()[0]: {"timezone": "local"}})
    meanings = {column["name"]: column["meaning"] for column in only(shown)["layouts"][0]["columns"]}
    assert meanings["桥1对接结束"] == meanings["桥2对接结束"] == meanings["客梯车1对接结束"] == "bridge_on_end"
    assert shown["problem"] is None
    assert preview_of({"log.csv": None}, {log.splitlines()[0]: only(shown)["settings"]})["is_ready"]


def test_every_meaning_in_the_lists_is_one_that_the_reader_takes_and_has_a_chinese_name():
    with in_language("zh"):
        labels = {name: label for group in lists.meanings() for name, label in group["meanings"]}
    check_column_map({name: name for name in labels})
    assert len(set(labels.values())) == len(labels)
    assert not [label for label in labels.values() if any(letter.islower() for letter in label)]


def contents_at(export_hour, stray=None):
    """A flight each hour for four days at Beijing, exported at this local hour, counted from the first midnight."""
    sobt = pl.datetime_range(
        date(2024, 6, 1), date(2024, 6, 5), "1h", closed="left", time_zone="Asia/Shanghai", eager=True
    )
    log = pl.DataFrame({"sobt": sobt}).with_row_index("number", 1)
    log = log.with_columns(
        carrier=pl.lit("CA"), origin=pl.lit("PEK"), aobt=pl.when(pl.col("number") <= export_hour + 1).then("sobt")
    )
    if stray:
        log = log.with_columns(log["aobt"].scatter(3, pl.Series([stray]).dt.convert_time_zone("Asia/Shanghai")))
    return Contents.of(offblock.read(log))


@pytest.mark.parametrize(("export_hour", "tomorrow"), [(47, 3), (49, 3), (57, 4), (66, 4), (90, 4)])
def test_tomorrow_is_the_local_day_after_the_export(export_hour, tomorrow):
    contents = contents_at(export_hour)
    assert contents.tomorrow == date(2024, 6, tomorrow)
    day = contents.coming_days[contents.tomorrow]
    assert day.start == datetime(2024, 6, tomorrow - 1, 16, tzinfo=UTC)
    assert day.as_of == contents.last_movement


def test_one_mistyped_year_does_not_move_tomorrow():
    assert contents_at(47, stray=datetime(2025, 6, 1, tzinfo=UTC)).tomorrow == date(2024, 6, 3)


def test_a_log_that_has_all_been_flown_has_no_tomorrow():
    assert contents_at(95).tomorrow is None


def test_a_question_about_a_column_stands_beside_it_until_it_is_answered(preview_of):
    header = "Then flight,Service,From,STD"
    asked = preview_of({"log.csv": f"{header}\nXA2,XA1,OSL,2025-06-02T07:00Z\nXA4,XA3,OSL,2025-06-02T09:00Z\n"})
    assert "Then flight" in only(asked)["layouts"][0]["columns"][0]["guess"]
    assert not [choice for choice in only(asked)["choices"] if choice["setting"] == "columns"]
    answered = preview_of({"log.csv": None}, {header: {"columns": {"Service": "flight"}}})
    assert [column["meaning"] for column in only(answered)["layouts"][0]["columns"]][:2] == ["", "flight"]


def test_rows_left_out_and_guesses_are_in_plain_words(preview_of):
    header = "flight,origin,sobt,aobt,atot,agent"
    rows = ["XA1,OSL,2024-06-13T08:00Z,2024-06-13T08:30Z,2024-06-13T08:10Z,", "XA2,OSL,,,,night shift"]
    left_out = preview_of({"log.csv": "\n".join([header, *rows])})["left_out"]
    set_aside, emptied = (kind["rows"][0][-1] for kind in left_out)
    assert "Origin: OSL" in set_aside
    assert "agent: night shift" in set_aside
    assert emptied == "XA1 Actual take-off (ATOT): 2024-06-13 08:10 UTC"
    assert "inbound_origin" not in str(
        labelled(Message("suggest.close_second", column="From", meaning="inbound_origin"))
    )


def test_what_only_a_stand_plan_uses_is_not_called_unused(preview_of, tmp_path):
    flights = {"flight": "XA1", "origin": "OSL", "sobt": "2024-06-13T08:00Z", "出发类型": "D", "sector": "North"}
    with xlsxwriter.Workbook(tmp_path / "apron.xlsx") as workbook:
        pl.DataFrame(flights).write_excel(workbook, "Flights")
        pl.DataFrame({"stand": "1", "contact": "yes"}).write_excel(workbook, "Gates")
    shown = preview_of({"apron.xlsx": None})
    (layout,) = only(shown)["layouts"]
    assert [column["label"] for column in layout["columns"][-2:]] == ["Domestic or international, for stand plans", ""]
    assert shown["data"]["tables"]["stands"] == ["apron.xlsx"]
    assert "Gates" not in str(shown["remarks"])
    declined = preview_of({"apron.xlsx": None}, {",".join(flights): {"columns": {"出发类型": ""}}})
    assert not only(declined)["layouts"][0]["columns"][-2]["label"]
