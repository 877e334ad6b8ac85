"""An editor's locks and rejections, and an accepted plan's files, open in every later release.

Never remake or edit `choices1/entry.json` or `plan_files1/events.db`. Their flights are made up.
"""

import io
import json
import shutil
from pathlib import Path

import polars as pl

from offblock.core.messages import in_language
from offblock.ops.instants import instant
from offblock.planning.recovery.tables.decisions import Action, Forbid, Lock
from offblock.store.logbook import Logbook
from offblock.store.store import Batch, EventStore, StoredEntry
from offblock.web.board.recovery.plan_files import downloads_of, stored_file
from offblock.web.board.recovery.stored_choices import stored_choices


def test_stored_choices_bind_the_next_search(tmp_path):
    entry = json.loads((Path(__file__).parent / "choices1" / "entry.json").read_text("utf-8"))
    then = instant(entry["at"])
    with EventStore(tmp_path / "events.db") as store:
        store.append(Batch(entries=[StoredEntry.of("recovery_choices", then, entry)]))
        choices = stored_choices(store, "XA", then, then)
        assert stored_choices(store, "XB", then, then) == []
    assert [choice.as_decision() for choice in choices] == [
        Forbid("XA/1/ORD/2024-03-04T14:00:00Z", Action.SWAP, "N3"),
        Lock("XA/2/DEN/2024-03-04T17:20:00Z", Action.SWAP, "N3"),
    ]


def test_an_accepted_plans_files_open(tmp_path):
    shutil.copy(Path(__file__).parent / "plan_files1" / "events.db", tmp_path)
    with EventStore(tmp_path / "events.db") as store, in_language("zh"):
        _, accepted = Logbook(store).decisions(instant("2024-03-05T00:00Z"))
        workbook, rebookings, messages = (stored_file(store, accepted, kind) for kind in downloads_of(accepted))
    assert len(pl.read_excel(io.BytesIO(workbook), sheet_name="全部航班")) > 2
    assert "new_flights" in pl.read_csv(rebookings).columns
    assert b"EQT" in messages
