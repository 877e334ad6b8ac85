"""The watched folder, one situation at a time."""

import os
import shutil
import time

import polars as pl
import pytest

from offblock.core.errors import OffblockError
from offblock.live.intake import watch
from offblock.ops.instants import instant
from tests.live.feed import Feed
from tests.live.helpers import OUTBOUND
from tests.store.helpers import at, event

ROW = OUTBOUND | {"destination": "CDG", "registration": "GAAAA"}
FULL_ROW = ROW | {"stand": "1", "tobt": None, "aobt": None, "cancelled": False}
TASK = OUTBOUND | {"task": "Boarding", "start": at("09:40"), "end": at("09:58")}


@pytest.fixture
def feed(store, tmp_path):
    return Feed(store, tmp_path / "in")


def test_the_same_export_again_adds_only_what_changed(feed):
    assert feed.drop("day.csv", [ROW | {"tobt": at("10:00")}]) is None
    before = feed.store.offset().event
    for clock, tobt in (("08:35", "10:00"), ("08:40", "10:20"), ("08:45", "10:00")):
        feed.drop("day.csv", [ROW | {"tobt": at(tobt)}], clock)
    assert feed.told(before) == [
        (instant(at("08:40")), {"tobt": at("10:20")}),
        (instant(at("08:45")), {"tobt": at("10:00")}),
    ]
    assert {row.source for row in feed.store.page(0, 10)} == {"day.csv"}


@pytest.mark.parametrize(
    "names", [["day.csv"] * 3, ["day_0830.csv", "day_0835.csv", "day_0840.csv"], ["a.csv", "b.csv", "c.csv"]]
)
def test_a_retiming_swap_stand_and_cancellation_are_taken_back_across_a_restart(feed, names):
    fields = ("sobt", "registration", "stand", "cancelled")
    feed.drop(names[0], [FULL_ROW])
    feed.drop(names[1], [FULL_ROW | dict(zip(fields, (at("10:45"), "GBBBB", "2", True), strict=True))], "08:35")
    assert feed.state(*fields).select(fields).rows() == [(at("10:45"), "GBBBB", "2", "true")]
    feed.restart()
    feed.drop(names[2], [FULL_ROW], "08:40")
    assert feed.state(*fields).select(fields).rows() == [(at("10:00"), "GAAAA", "1", "false")]


def test_an_unchanged_export_undoes_nothing(feed):
    feed.drop("day.csv", [FULL_ROW | {"tobt": at("10:00")}])
    feed.post(event("08:32", OUTBOUND, registration="GBBBB", cancelled=True, tobt=at("10:20"), sobt=at("10:10")))
    before = feed.store.offset().event
    feed.restart()
    feed.drop("day.csv", [FULL_ROW | {"tobt": at("10:00")}], "09:35")
    assert feed.told(before) == []


def test_an_export_that_is_catching_up_is_believed_only_if_it_insists(feed):
    feed.drop("day.csv", [FULL_ROW])
    feed.post(event("08:32", OUTBOUND, stand="2"), event("08:34", OUTBOUND, stand="3"))
    feed.drop("day.csv", [FULL_ROW | {"stand": "2"}], "08:40")
    assert feed.one("stand") == "3"
    feed.drop("day.csv", [FULL_ROW | {"stand": "2"}], "09:00")
    assert feed.one("stand") == "2"


@pytest.mark.parametrize("departure", [[], ["MVT\nXA2/10.GAAAA.LHR\nAD1004"]])
def test_a_lagging_off_block_time_does_not_undo_a_return_to_stand(feed, departure):
    feed.drop("day.csv", [FULL_ROW])
    feed.clock.set("10:20")
    for message in (*departure, "MVT\nXA2/10.GAAAA.LHR\nRR1018"):
        feed.messages.take(message)
    for clock in ("10:25", "11:00"):
        feed.drop("day.csv", [FULL_ROW | {"aobt": at("10:05")}], clock)
        assert feed.one("aobt") is None
    feed.drop("day.csv", [FULL_ROW | {"aobt": at("11:05")}], "11:10")
    assert feed.one("aobt") == at("11:05")


def test_a_cell_that_its_source_empties_is_taken_back(feed):
    feed.drop("day.csv", [FULL_ROW | {"aobt": at("10:04")}], "10:10")
    feed.drop("day.csv", [FULL_ROW], "10:20")
    assert feed.one("aobt") is None
    feed.drop("day.csv", [FULL_ROW | {"aobt": at("10:19")}], "10:30")
    assert feed.one("aobt") == at("10:19")


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("day.csv", [ROW]),
        ("day.csv", [FULL_ROW | {"number": "7"}]),
        ("day.csv", [FULL_ROW | {"destination": None, "stand": None}, FULL_ROW | {"number": "7"}]),
        ("day.csv", [FULL_ROW | {"aobt": "10:O4"}, FULL_ROW | {"number": "7", "aobt": at("10:01")}]),
        ("airline.csv", [FULL_ROW]),
    ],
    ids=["column gone", "row gone", "partial row", "bad cell", "another source"],
)
def test_nothing_else_takes_a_time_back(feed, name, rows):
    feed.drop("day.csv", [FULL_ROW | {"aobt": at("10:04")}], "10:10")
    for clock in ("10:20", "10:30"):
        fault = feed.drop(name, rows, clock)
        assert not (fault and fault.is_refused)
    assert feed.state("aobt").filter(number="2")["aobt"].item() == at("10:04")


def test_what_an_export_tells_is_known_from_its_drop(feed):
    feed.drop("day.csv", [FULL_ROW])
    rows = [FULL_ROW | {"cancelled": True}, FULL_ROW | {"number": "7", "registration": "GBBBB", "aobt": at("10:04")}]
    before = feed.store.offset().event
    feed.drop("day.csv", rows, "10:40")
    assert {known_at for known_at, _ in feed.told(before)} == {instant(at("10:40"))}
    assert feed.state("cancelled", when=instant(at("10:39")))["cancelled"].to_list() == [None]


def test_yesterday_s_log_is_known_from_when_it_happened(feed):
    evening = {"number": "7", "sobt": at("23:00"), "aobt": at("23:10")}
    feed.clock.time = instant("2024-03-11T02:00Z")
    feed.drop("log.csv", [FULL_ROW | {"aobt": at("10:04")}, FULL_ROW | evening])
    assert feed.state("aobt", when=instant(at("10:04")))["aobt"].to_list() == [at("10:04"), None]


def test_the_same_number_to_another_airport_is_no_retiming(feed):
    feed.drop("day.csv", [ROW])
    feed.drop("day.csv", [ROW | {"sobt": at("12:00"), "destination": "AMS"}], "08:35")
    assert feed.state("destination")["destination"].to_list() == ["CDG", "AMS"]


def test_a_retimed_arrival_stays_one_leg(feed):
    arrival = {"inbound_number": "500", "inbound_origin": "AMS", "destination": None, "number": None, "sobt": None}
    for clock, sibt in (("08:30", "09:00"), ("08:35", "09:40")):
        assert feed.drop("day.csv", [ROW | arrival | {"inbound_sibt": at(sibt)}], clock) is None
    assert feed.one("sibt") == at("09:40")


def test_a_swapped_inbound_is_a_leg_of_its_own(feed):
    first = {"inbound_number": "500", "inbound_origin": "AMS", "inbound_sibt": at("09:00"), "inbound_aibt": None}
    second = {
        "inbound_number": "600",
        "inbound_origin": "DUB",
        "inbound_sibt": at("08:30"),
        "inbound_aibt": at("08:35"),
    }
    feed.drop("day.csv", [ROW | first])
    assert feed.drop("day.csv", [ROW | second | {"registration": "GBBBB"}], "08:40") is None
    legs = feed.state("registration", "aibt").select("number", "registration", "aibt").rows()
    assert legs == [("600", "GBBBB", at("08:35")), ("500", "GAAAA", None), ("2", "GBBBB", None)]


def test_a_restart_does_not_take_old_files_again(feed):
    feed.drop("day_1.csv", [ROW | {"tobt": at("10:00")}])
    feed.drop("day_2.csv", [ROW | {"tobt": at("10:20")}], "08:40")
    before = feed.store.offset()
    feed.restart()
    assert feed.folder.look() + feed.folder.look() == 0
    assert feed.store.offset() == before
    (feed.path / "day_2.csv").touch()
    assert feed.folder.look() + feed.folder.look() == 1


def test_an_old_export_that_is_copied_in_late_adds_its_own_flights_and_undoes_nothing(feed, tmp_path):
    old_rows = [FULL_ROW | {"sobt": at("10:10")}, FULL_ROW | {"number": "7", "registration": "GBBBB", "stand": "7"}]
    (old := tmp_path / "day_0900.csv").write_text(pl.DataFrame(old_rows).write_csv())
    os.utime(old, (instant(at("09:00")).timestamp(),) * 2)
    feed.drop("day_0830.csv", [FULL_ROW])
    feed.drop("day_1030.csv", [FULL_ROW | {"sobt": at("10:20"), "stand": "2", "aobt": at("10:24")}], "10:30")
    shutil.copy2(old, feed.path)
    feed.folder.look()
    feed.folder.look()
    legs = feed.state("sobt", "stand", "aobt").select("number", "sobt", "stand", "aobt").sort("number").rows()
    assert legs == [("2", at("10:20"), "2", at("10:24")), ("7", at("10:00"), "7", None)]


def test_an_earlier_export_that_is_copied_back_is_listed_until_the_next(feed, tmp_path):
    feed.drop("day.csv", [FULL_ROW])
    shutil.copy2(feed.path / "day.csv", tmp_path)
    feed.drop("day.csv", [FULL_ROW | {"aobt": at("10:04")}], "10:10")
    shutil.copy2(tmp_path / "day.csv", feed.path)
    feed.folder.look()
    feed.folder.look()
    assert (feed.folder.faults()["day.csv"].code, feed.one("aobt")) == ("service.older_export", at("10:04"))
    assert feed.drop("day.csv", [FULL_ROW | {"aobt": at("10:04")}], "10:20") is None


def test_a_file_with_only_a_header_is_listed(feed):
    assert feed.drop("day_1.csv", ",".join(ROW) + "\n").code == "service.no_rows"
    feed.drop("day_2.csv", [ROW], "08:40")
    assert feed.folder.faults() == {}


def test_a_file_that_is_dated_in_the_future_does_not_silence_the_next(feed):
    (first := feed.path / "day_1.csv").write_text(pl.DataFrame([FULL_ROW]).write_csv())
    os.utime(first, (time.time() + 86_400,) * 2)
    feed.folder.look()
    feed.folder.look()
    feed.drop("day_2.csv", [FULL_ROW | {"stand": "2"}], "08:40")
    assert feed.one("stand") == "2"


def test_a_task_time_is_corrected_also_under_the_flight_s_new_sobt(feed):
    feed.drop("day.csv", [ROW])
    feed.drop("tasks.csv", [TASK], "10:00")
    feed.drop("day.csv", [ROW | {"sobt": at("10:30")}], "10:01")
    assert feed.drop("tasks.csv", [TASK | {"sobt": at("10:30"), "end": at("10:03")}], "10:05") is None
    assert feed.one("boarding_end") == at("10:03")
    assert feed.one("boarding_end", instant(at("10:04"))) == at("09:58")


def test_files_that_land_before_their_flights_are_read_again_also_after_a_restart(feed):
    update = OUTBOUND | {"known_at": at("08:20"), "field": "tobt", "value": at("10:25")}
    assert feed.drop("updates.csv", [update]).awaited_numbers == ["2"]
    feed.drop("tasks_1.csv", [TASK], "10:00")
    feed.drop("tasks_2.csv", [TASK | {"end": at("10:02")}], "10:05")
    feed.restart()
    feed.drop("day.csv", [ROW], "10:10")
    assert (feed.one("tobt"), feed.one("boarding_end")) == (at("10:25"), at("10:02"))
    assert feed.folder.faults() == {}


@pytest.mark.parametrize("cut", [1, 3, 12])
def test_a_copy_that_pauses_mid_row_is_waited_for(feed, cut):
    whole = f"carrier,number,origin,sobt,destination,registration\nXA,2,LHR,{at('10:00')},CDG,GAAAA\n"
    feed.drop("day.csv", whole[:-cut])
    assert feed.told() == []
    feed.drop("day.csv", whole)
    assert feed.one("registration") == "GAAAA"


def test_a_table_that_was_saved_with_no_last_line_end_is_taken_after_a_rest(feed, monkeypatch):
    monkeypatch.setattr(watch, "WAIT_FOR_LINE_END_S", 0)
    feed.drop("day.csv", f"carrier,number,origin,sobt,destination\nXA,2,LHR,{at('10:00')},CDG")
    assert feed.one("destination") == "CDG"


def test_each_bad_row_is_listed_until_it_is_mended(feed):
    good = [ROW | {"number": number, "sibt": at("11:00"), "registration": None} for number in "123456"]
    bad = [row | {"sibt": at("09:00")} for row in good]
    feed.drop("day_1.csv", [*good[:3], *bad[3:]])
    feed.restart()
    listed = feed.folder.faults()["day_1.csv"].rows
    assert [row["row"] for row in listed] == [5, 6, 7]
    assert all(f"number={number}" in row["content"] for number, row in zip("456", listed, strict=True))
    feed.drop("day_2.csv", [*good[:5], *bad[5:]], "08:40")
    assert {name: len(fault.rows) for name, fault in feed.folder.faults().items()} == {"day_2.csv": 1}
    feed.drop("day_3.csv", good, "08:50")
    assert feed.folder.faults() == {}


def test_a_refused_file_is_read_after_a_restart_with_the_right_settings(feed):
    assert feed.drop("day.csv", [ROW | {"sobt": "2024-03-10 10:00"}]).is_refused
    feed.restart(timezone="UTC")
    feed.folder.look()
    feed.folder.look()
    assert (feed.one("sobt"), feed.folder.faults()) == (at("10:00"), {})


def test_messages_find_the_stored_flights_and_a_bad_file_is_named(feed):
    feed.drop("a.csv", [ROW])
    assert feed.drop("mvt.txt", "MVT\nXA2/10.GAAAA.LHR\nAD1004", "10:05") is None
    assert "notes.txt" in feed.drop("notes.txt", "a,b\n1,2\n").reason["en"]
    assert feed.one("aobt") == at("10:04")
    (feed.path / "notes.txt").unlink()
    assert feed.folder.faults() == {}


def test_a_folder_that_disappears_is_an_error_that_names_it(feed):
    shutil.rmtree(feed.path)
    with pytest.raises(OffblockError, match="watched folder cannot be read"):
        feed.folder.look()
