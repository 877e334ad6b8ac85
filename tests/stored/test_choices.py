"""An editor's locks and rejections open in every later release. Never remake or edit `choices1/entry.json`."""

import json
from pathlib import Path

from offblock.ops.instants import instant
from offblock.planning.recovery.tables.decisions import Action, Forbid, Lock
from offblock.store.store import Batch, EventStore, StoredEntry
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
