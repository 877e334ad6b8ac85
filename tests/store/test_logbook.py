import json
import random
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

import offblock
from offblock.core.errors import OffblockError
from offblock.core.messages import Message, in_language
from offblock.ops.instants import instant, minute_of
from offblock.ops.timeline import Timeline
from offblock.report.clock import on_clock
from offblock.store.logbook import Change, ConflictError, Kind, Logbook
from offblock.store.store import ALWAYS, EventStore
from offblock.store.stored_words import stored_words, words_from
from offblock.store.view import StoreView
from tests.live.feed import Feed, known_state
from tests.store.helpers import assert_same, at, event, everything, flight, post

NOW = instant(at("09:00"))
LATER = instant(at("10:30"))

OUT_A, BACK_A = flight("1", "LHR", "10:00"), flight("2", "CDG", "12:00")
OUT_B, BACK_B = flight("3", "LHR", "11:00"), flight("4", "AMS", "13:00")
OUT_C, FERRY = flight("5", "LHR", "16:00"), flight("9001", "LHR", "18:00")
DAY = [
    event("00:00", leg, destination=destination, sibt=at(sibt), registration=aircraft, stand="1")
    for leg, destination, sibt, aircraft in (
        (OUT_A, "CDG", "11:00", "GAAAA"),
        (BACK_A, "LHR", "13:00", "GAAAA"),
        (OUT_B, "AMS", "12:00", "GBBBB"),
        (BACK_B, "LHR", "14:00", "GBBBB"),
        (OUT_C, "OSL", "18:00", "GCCCC"),
    )
]
PLANNED = {"1": "GAAAA", "2": "GAAAA", "3": "GBBBB", "4": "GBBBB", "5": "GCCCC"}
SWAPPED = PLANNED | {"1": "GBBBB", "2": "GBBBB", "3": "GAAAA", "4": "GAAAA"}


def said(words):
    return Message("decisions.as_stored", words=words)


def change(leg, **fields):
    """Each field is given as (before, after)."""
    before, values = ({name: pair[side] for name, pair in fields.items()} for side in (0, 1))
    return Change(leg, values, before, said(f"XA{leg['number']}"))


SWAP = [
    change(leg, registration=(PLANNED[leg["number"]], SWAPPED[leg["number"]])) for leg in (OUT_A, BACK_A, OUT_B, BACK_B)
]
DELAY = change(OUT_C, sobt=(at("16:00"), at("17:00")), sibt=(at("18:00"), at("19:00")))
NEW_FERRY = Change(FERRY, {"destination": "CDG", "sibt": at("19:00"), "registration": "GDDDD"}, {}, said("XA9001"))


def accept(logbook, *changes, kind=Kind.RECOVERY, author="Ops", now=NOW):
    return logbook.record(kind, said("A plan"), author=author, now=now, changes=changes)


def state(ops, field, when=LATER):
    return dict(known_state(ops, [field], when).select("number", field).iter_rows())


def causes(decision):
    return {str(each.parameters["change"]): each.parameters["cause"].code for each in decision.not_restored}


@pytest.fixture
def logbook(store):
    post(store, *DAY)
    return Logbook(store)


def test_a_decision_outlives_a_restart_and_is_seen_as_it_stood(place):
    with EventStore(place) as store:
        post(store, *DAY)
        logbook = Logbook(store)
        plan = accept(logbook, *SWAP, DELAY)
        logbook.take_back(plan.id, author="Duty manager", now=LATER)
        assert {(row.source, row.author) for row in store.page(len(DAY), 99)} == {
            ("board", "Ops"),
            ("board", "Duty manager"),
        }
    with EventStore(place, read_only=True) as store:
        logbook, ops, second = Logbook(store), everything(store), timedelta(seconds=1)
        instants = (NOW - second, NOW, LATER - second, LATER)
        assert [state(ops, "registration", when) for when in instants] == [PLANNED, SWAPPED, SWAPPED, PLANNED]
        assert [logbook.version(when) for when in instants] == [0, 1, 1, 2]
        assert [logbook.decisions(when) for when in instants[:3]] == [[], [plan], [plan]]
        assert [(each.taken_back_by, each.taken_back_at) for each in logbook.decisions(LATER)] == [
            ("Duty manager", LATER)
        ]


def test_the_command_forecasts_from_decisions_as_they_stood(logbook, store):
    logbook.take_back(accept(logbook, *SWAP).id, author="Ops", now=instant(at("09:30")))
    for clock, aircraft in (("08:59", "GAAAA"), ("09:00", "GBBBB"), ("09:30", "GAAAA")):
        forecasts = offblock.load("base").forecast(offblock.read(store.name), at=at(clock))
        assert forecasts.filter(number="1")["registration"].item() == aircraft


def test_a_plan_can_be_accepted_again_while_the_clock_stands_still(logbook, store):
    view = StoreView(store, ALWAYS)

    def seen():
        timeline = Timeline(view.operations())
        rows = timeline.legs.with_row_index().filter(number="9001")["index"].to_numpy().astype(int)
        is_cancelled = timeline.fact("cancelled").is_set(rows, rows * 0 + minute_of(NOW))[0]
        ops = view.operations()
        return state(ops, "registration", NOW)["1"], state(ops, "sobt", NOW)["5"], bool(is_cancelled)

    for _ in range(3):
        plan = accept(logbook, *SWAP, DELAY, NEW_FERRY)
        assert seen() == ("GBBBB", at("17:00"), False)
        assert logbook.take_back(plan.id, author="Ops", now=NOW).not_restored == ()
        assert seen() == ("GAAAA", at("16:00"), True)
    assert_same(view.operations(), everything(store))


def test_a_double_click_is_recorded_once(logbook, store):
    plan = accept(logbook, *SWAP)
    stored = store.offset()
    assert (accept(logbook, *SWAP), store.offset()) == (plan, stored)
    first = logbook.take_back(plan.id, author="Ops", now=NOW)
    stored = store.offset()
    assert (logbook.take_back(plan.id, author="Another", now=LATER), store.offset()) == (first, stored)


def test_the_same_value_is_recorded_again_once_a_feed_has_changed_it(logbook, store):
    first = accept(logbook, change(OUT_A, stand=("1", "2")), kind=Kind.STAND)
    post(store, event("09:10", OUT_A, stand="3"))
    assert accept(logbook, change(OUT_A, stand=("3", "2")), kind=Kind.STAND, now=LATER).id != first.id
    assert state(everything(store), "stand")["1"] == "2"


@pytest.mark.parametrize(
    ("news", "cause"),
    [
        (event("10:05", OUT_A, aobt=at("10:05")), "decisions.flight_has_left"),
        (event("10:05", OUT_A, registration="GZZZZ"), "decisions.changed_by_feed"),
    ],
)
def test_a_swap_goes_back_whole_or_not_at_all(logbook, store, news, cause):
    plan = accept(logbook, *SWAP, DELAY)
    post(store, news)
    before = state(everything(store), "registration")
    taken_back = logbook.take_back(plan.id, author="Ops", now=LATER)
    assert causes(taken_back) == {"XA1": cause} | dict.fromkeys(["XA2", "XA3", "XA4"], "decisions.line_would_break")
    assert state(everything(store), "registration") == before
    assert state(everything(store), "sobt")["5"] == at("16:00")


def test_a_swap_that_was_not_flown_goes_back(logbook, store):
    plan = accept(logbook, *SWAP)
    post(store, event("10:05", OUT_A, aobt=at("10:05"), registration="GAAAA"))
    assert logbook.take_back(plan.id, author="Ops", now=LATER).not_restored == ()
    assert state(everything(store), "registration") == PLANNED


def test_a_plan_on_which_a_later_one_builds_stands_until_that_is_taken_back(logbook, store):
    first = accept(logbook, *SWAP)
    second = accept(logbook, change(OUT_C, registration=("GCCCC", "GBBBB")), author="Night shift")
    with pytest.raises(ConflictError, match="The plan that Night shift accepted at 09:00 UTC builds on it"):
        logbook.take_back(first.id, author="Ops", now=NOW)
    assert logbook.version(NOW) == 2
    for plan in (second, first):
        logbook.take_back(plan.id, author="Ops", now=NOW)
    assert state(everything(store), "registration") == PLANNED


def test_what_had_to_stay_of_a_later_plan_still_holds_an_earlier_one(logbook, store):
    first = accept(logbook, *SWAP)
    second = accept(logbook, change(OUT_C, registration=("GCCCC", "GBBBB")), NEW_FERRY)
    post(store, event("10:00", OUT_C, aobt=at("10:00")))
    assert causes(logbook.take_back(second.id, author="Ops", now=LATER)) == {"XA5": "decisions.flight_has_left"}
    with pytest.raises(ConflictError, match="builds on it"):
        logbook.take_back(first.id, author="Ops", now=LATER)


def test_only_the_fields_that_still_hold_the_decided_value_go_back(logbook, store):
    plan = accept(logbook, DELAY, change(OUT_B, stand=("1", "2"), tobt=(None, at("11:20"))))
    post(store, event("09:10", OUT_C, sobt=at("18:30")))
    accept(logbook, change(OUT_B, stand=("2", "3")), kind=Kind.STAND)
    taken_back = logbook.take_back(plan.id, author="Ops", now=LATER)
    assert causes(taken_back) == {"XA5": "decisions.changed_by_feed", "XA3": "decisions.changed_by_decision"}
    ops = everything(store)
    assert (state(ops, "stand")["3"], state(ops, "tobt")["3"]) == ("3", None)
    assert (state(ops, "sobt")["5"], state(ops, "sibt")["5"]) == (at("18:30"), at("19:00"))


def test_an_unknown_decision_is_refused(logbook):
    with pytest.raises(OffblockError) as refusal:
        logbook.take_back(accept(logbook, DELAY, now=LATER).id, author="Ops", now=NOW)
    assert refusal.value.code == "decisions.no_such_decision"


def test_a_feed_that_repeats_its_old_plan_undoes_no_decision(logbook, store):
    accept(logbook, *SWAP, DELAY, change(BACK_B, cancelled=(None, True)))
    old = [each | {"known_at": at("09:10")} for each in DAY]
    post(store, *old, event("09:11", OUT_C, sobt=at("16:00")), event("09:11", BACK_B, cancelled=False))
    ops = everything(store)
    assert state(ops, "registration") == SWAPPED
    assert [state(ops, field)[number] for field, number in (("sobt", "5"), ("sibt", "5"), ("cancelled", "4"))] == [
        at("17:00"),
        at("19:00"),
        "true",
    ]


def test_a_watched_export_undoes_a_decision_only_by_changing(store, tmp_path):
    feed, logbook = Feed(store, tmp_path / "in"), Logbook(store)

    def stand_after(clock, stand, **more):
        row = OUT_A | {"destination": "CDG", "sibt": at("11:00"), "stand": stand, "passengers": None} | more
        assert feed.drop("day.csv", [row], clock) is None
        return feed.one("stand")

    assert stand_after("08:00", "1") == "1"
    accept(logbook, change(OUT_A, stand=("1", "2")), kind=Kind.STAND)
    assert stand_after("09:01", "1", passengers=90) == "2"
    feed.restart()
    assert stand_after("09:02", "1", passengers=91) == "2"
    assert stand_after("09:03", "2") == "2"
    assert stand_after("09:04", "1") == "1"


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_decisions_and_news_ends_as_the_plain_rule_says(logbook, store, seed):
    """The rule: an editor's word holds, and so does a feed's unless it only repeats itself after a decision."""
    chance, view = random.Random(seed), StoreView(store, ALWAYS)
    holds = feed_said = "1"
    was_decided = False
    for minute in range(1, 16):
        now, stand = NOW + timedelta(minutes=minute), chance.choice("123")
        if chance.random() < 0.4:
            accept(logbook, change(OUT_A, stand=(holds, stand)), kind=Kind.STAND, now=now)
            holds, was_decided = stand, True
        else:
            post(store, event(f"09:{minute:02}", OUT_A, stand=stand))
            holds = holds if was_decided and stand == feed_said else stand
            feed_said = stand
        assert state(view.operations(), "stand")["1"] == holds
    assert_same(view.operations(), everything(store))


def test_stored_words_can_be_shown_in_any_language_and_on_any_clock():
    cause = Message("decisions.changed_by_decision", author="Ops", at=NOW)
    words = Message("decisions.not_restored", change=Message("decisions.changes_stay", count=3), cause=cause)
    stored = json.loads(json.dumps(stored_words(words)))
    assert words_from(stored) == words
    assert str(on_clock(words_from(stored), ZoneInfo("Asia/Shanghai"))).endswith("at 17:00 CST.")
    for code in ("decisions.since_dropped", "dropped.area", "decisions.tobt"):
        with in_language("zh"):
            assert str(words_from(stored | {"code": code})) == str(words)
