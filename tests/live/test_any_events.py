"""An event that is acknowledged stays for good, so none may be able to break the boards."""

import random
from itertools import islice

from offblock.core.errors import OffblockError
from offblock.store.events import parse_event
from tests.live.helpers import INBOUND, ONWARD, OUTBOUND
from tests.store.helpers import assert_same, at, everything

TIMES = [at("07:00"), at("08:20"), at("09:00"), at("10:00"), "1972-01-01T00:00Z", "2198-12-31T23:59Z"]
VALUES = {
    "sobt sibt eobt tobt ctot eibt ardt aobt atot aibt boarding_start boarding_end": TIMES,
    "seats minimum_turn passengers": [0, 0.5, 100_000],
    "cancelled diverted": [True, False],
    "registration stand destination origin number carrier": ["GAAAA", "LHR", "1", "", '"}'],
}
FLIGHTS = [
    INBOUND,
    OUTBOUND,
    ONWARD,
    OUTBOUND | {"carrier": None, "number": None},
    {"carrier": "XA", "number": "1", "destination": "LHR", "sibt": at("09:00")},
    {"carrier": "XA", "number": None, "destination": "LHR", "sibt": at("09:00")},
]


def sound_events(chance):
    while True:
        changes = {
            chance.choice(["", "", "inbound_"]) + chance.choice(names.split()): chance.choice([*values, None])
            for names, values in chance.choices(list(VALUES.items()), [4, 1, 1, 2], k=2)
        }
        event = {"flight": chance.choice(FLIGHTS), "known_at": chance.choice(TIMES), "set": changes}
        try:
            parse_event(event)
        except OffblockError:
            continue
        yield event


def test_no_run_of_sound_events_breaks_the_board_or_depends_on_its_batches(live, store):
    events = sound_events(random.Random(0))
    for step in range(12):
        live.post(*islice(events, 4))
        rows = live.get("/board", airport="LHR")["flights"]
        for row in rows if step % 3 == 0 else ():
            live.get("/flight", id=row["id"])
            assert live.http.get("/flight/hold", params={"id": row["id"], "minutes": 60}).status_code in (200, 422)
    assert_same(live.application.service.operations(live.clock.now()), everything(store))
