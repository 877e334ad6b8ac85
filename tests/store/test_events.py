import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from offblock.core.errors import OffblockError
from offblock.store.events import EventError, parse_event, parse_events
from tests.store.helpers import at, event, flight


def test_other_spellings_make_the_same_event():
    plain = event("09:00", flight("12"), aobt=at("10:05"), registration="GABCD", seats=180, cancelled=False)
    other = {
        "set": {"cancelled": 0, "seats": 180.0, "registration": "g-abcd", "aobt": "2024-03-10 11:05+01:00"},
        "known_at": "2024-03-10t09:00:00.000z",
        "flight": {"sobt": "2024-03-10T10:00Z", "origin": "EGLL", "number": "0012", "carrier": " XA"},
    }
    assert parse_event(other) == parse_event(plain)


def test_a_whole_row_may_be_given_as_the_flight_or_as_its_changes():
    plain = parse_event(event("09:00", destination="CDG"))
    assert parse_event(event("09:00", flight() | {"destination": "CDG"})) == plain
    assert parse_event(event("09:00", carrier="XA", number=1, origin="LHR", destination="CDG")) == plain


@pytest.mark.parametrize(
    ("item", "field", "cause"),
    [
        ({"flight": flight(), "set": {}}, "known_at", "missing"),
        (event("09:00") | {"known_at": "2024-03-10T09:00"}, "known_at", "no time zone"),
        (event("09:00") | {"sets": {}}, "sets", "no such field"),
        (event("09:00") | {"set": []}, "set", "a list"),
        (event("09:00", flight() | {"sobt": None}), "flight.sobt", "missing"),
        (event("09:00", {"number": "1", "origin": "LHR", "sobt": at("10:00")}), "flight.carrier", "missing"),
        (event("09:00", aobt="soon"), "set.aobt", "as a time"),
        (event("09:00", aobt="0001-01-01T00:00Z"), "set.aobt", "as a time"),
        (event("09:00", aobd=at("10:00")), "set.aobd", "no such column"),
        (event("09:00", seats=-1), "set.seats", "a number"),
        (event("09:00", seats=float("nan")), "set.seats", "a number"),
        (event("09:00", cancelled="no"), "set.cancelled", "true or false"),
        (event("09:00", stand="A\x001"), "set.stand", "one line"),
        (event("09:00", origin="LGW"), "set.origin", "never changes"),
    ],
)
def test_a_fault_names_its_item_and_field(item, field, cause):
    with pytest.raises(EventError, match=f"item 1, field {field}: .*{cause}") as raised:
        parse_events([event("08:00"), item])
    assert (raised.value.item, raised.value.field) == (1, field)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.just(at("10:00")),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
)
FIELDS = st.sampled_from(["aobt", "number", "origin", "sobt", "sibt", "seats", "diverted", "x_end", "inbound_aibt"])


@given(st.dictionaries(FIELDS, VALUES, max_size=2), st.dictionaries(FIELDS, VALUES, max_size=2))
def test_any_json_is_an_event_or_a_clear_error(key, changes):
    with contextlib.suppress(OffblockError):
        stored = parse_event(event("09:00", flight() | key, **changes))
        again = {"flight": json.loads(stored.flight), "known_at": at("09:00"), "set": json.loads(stored.changes)}
        assert parse_event(again) == stored
