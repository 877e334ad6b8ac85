"""An event store with decisions of each kind opens in every later release. Its flights and editors are made up.

Never remake or edit `decisions1/events.db`.
"""

import shutil
from pathlib import Path

import pytest

import offblock
from offblock.core.messages import in_language
from offblock.ops.instants import instant
from offblock.store.logbook import Logbook
from offblock.store.store import EventStore
from tests.live.feed import known_state
from tests.store.helpers import at

END = instant(at("10:30"))


@pytest.fixture
def store(tmp_path):
    shutil.copy(Path(__file__).parent / "decisions1" / "events.db", tmp_path)
    with EventStore(tmp_path / "events.db") as store:
        yield store


def state(store, number, *fields, when=END):
    return known_state(offblock.read(store.name), fields, when).filter(number=number).select(fields).row(0)


def test_its_decisions_open_whole(store):
    decisions = Logbook(store).decisions(END)
    assert [
        (each.kind, f"{each.at:%H:%M}", each.author, len(each.changes), each.taken_back_by) for each in decisions
    ] == [
        ("disruption", "08:50", "Ops", 0, None),
        ("disruption", "08:55", "Engineering", 0, None),
        ("recovery", "09:00", "Ops", 6, "值班经理"),
        ("stand", "09:05", "Apron", 1, None),
        ("tobt", "09:10", "Apron", 1, None),
    ]
    assert [str(words)[:3] for words in decisions[2].not_restored] == ["XA1", "XA2", "XA3", "XA4"]
    with in_language("zh"):
        assert "的 TOBT 为 11:10" in str(decisions[-1].words)


def test_its_disruption_has_the_end_that_was_known_at_each_time(store):
    row = {"kind": "aircraft_out", "subject": "GAAAA", "from": at("08:50"), "value": None}
    rows = [Logbook(store).disruption_rows(instant(at(clock))) for clock in ("08:49", "08:50", "10:40", "10:50")]
    assert rows == [[], [row | {"until": at("10:30")}], [row | {"until": at("10:50")}], []]


def test_its_flights_are_as_they_were_decided_and_can_still_be_restored(store):
    assert state(store, "3", "registration", "stand", "tobt") == ("GAAAA", "2", at("11:10"))
    assert [state(store, "5", "sobt", when=when) for when in (instant(at("09:00")), END)] == [
        (at("17:00"),),
        (at("16:00"),),
    ]
    assert state(store, "9001", "destination", "cancelled") == ("CDG", "true")
    logbook = Logbook(store)
    for decision in logbook.decisions(END)[-2:]:
        logbook.take_back(decision.id, author="Ops", now=END)
    assert state(store, "3", "stand", "tobt") == ("1", None)
