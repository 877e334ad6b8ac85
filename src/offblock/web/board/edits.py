"""What an editor may store from the board: a TOBT, and the acknowledgement of an alert."""

from datetime import UTC, datetime, timedelta

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.instants import time_of
from offblock.store.events import time_text
from offblock.store.logbook import Change, ConflictError, Kind
from offblock.store.restoring import StoredFlight
from offblock.web.board.acknowledgements import Acknowledgement
from offblock.web.board.departure_alerts import TARGET_MARGIN_MIN
from offblock.web.board.flight import Flight
from offblock.web.board.leg_names import flight_names

EARLIEST_BEFORE_PLAN = timedelta(hours=1)
LATEST_AFTER_PLAN = timedelta(hours=12)
"""A TOBT further than these from the flight's planned time, or from now if that has passed, is a slip of the hand."""

UNLIKELY_BEYOND = timedelta(hours=2)
"""A TOBT this far from the forecast may be meant, but is worth a question."""


def enter_tobt(flight: Flight, tobt: datetime, author: str, *, ask_if_unlikely: bool = False) -> None:
    """Store a target off-block time, known from now, as a decision under the author's name."""
    if not len(flight.waiting):
        raise OffblockError("board.not_on_stand")
    if tobt < flight.now - timedelta(minutes=TARGET_MARGIN_MIN):
        raise OffblockError("board.tobt_in_the_past")
    scheduled = time_of(min(flight.leg.sobt[0], flight.leg.planned[0]))
    planned = max(time_of(flight.leg.planned[0]), flight.now)
    if not scheduled - EARLIEST_BEFORE_PLAN <= tobt <= planned + LATEST_AFTER_PLAN:
        raise OffblockError("board.tobt_too_far")
    if ask_if_unlikely:
        _ask_if_unlikely(flight, tobt)

    service = flight.boards.service
    name = flight_names(flight.leg.period, flight.leg.rows)[0] or "?"
    words = Message("decisions.tobt", flight=name, origin=flight.key.get("origin"), tobt=tobt.astimezone(UTC))
    with service.logbook.lock:
        now = service.clock.now()
        before = StoredFlight(service.store, flight.key, now).values.get("tobt")
        change = Change(flight.key, {"tobt": time_text(tobt)}, {"tobt": before}, words)
        service.logbook.record(Kind.TOBT, words, author=author, now=now, changes=[change])


def _ask_if_unlikely(flight: Flight, tobt: datetime) -> None:
    after_forecast = tobt - datetime.fromisoformat(flight.departure["expected"])
    if abs(after_forecast) > UNLIKELY_BEYOND:
        hours, minutes = divmod(abs(after_forecast) // timedelta(minutes=1), 60)
        code = "decisions.tobt_long_after" if after_forecast > timedelta() else "decisions.tobt_long_before"
        raise ConflictError(code, hours=hours, minutes=minutes)


def acknowledge(flight: Flight, code: str, author: str, note: str) -> Acknowledgement:
    """Store that the author has seen one of the flight's present alerts."""
    alerts = [*flight.departure["alert_details"], *(flight.arrival["alert_details"] if flight.arrival else ())]
    if code not in [alert["code"] for alert in alerts]:
        raise OffblockError("board.no_such_alert")
    return flight.boards.acknowledgements.add(flight.id, code, author, note, flight.now)
