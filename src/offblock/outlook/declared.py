"""The disruptions that editors have declared, as the service and the commands read them from an event store."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.outlook.disruption_table import DECLARED
from offblock.outlook.disruptions import Disruptions, DisruptionSource, read_disruptions
from offblock.readers.kinds import stores_among
from offblock.readers.settings import Settings

if TYPE_CHECKING:
    from offblock.store.logbook import Logbook


def declared_in(logbook: "Logbook", at: datetime) -> Disruptions:
    """Those that had been declared by `at`, and had then neither ended nor been taken back.

    One that cannot be read, such as a kind of a later release, gives a caution and does not stop the others.
    """
    rows = enumerate(logbook.disruption_rows(at), 1)
    return sum((_read(tuple(row.items()), number) for number, row in rows), Disruptions())


def disruptions_at(at: datetime, given: DisruptionSource | None, reading: Settings, source: Any) -> Disruptions:
    """What a job allows for: the `given` table, and those declared by `at` in each event store of its `source`."""
    disruptions = Disruptions() if given is None else read_disruptions(given, reading)
    for store, logbook in _logbooks(source):
        disruptions += (declared := declared_in(logbook, at))
        if declared:
            said = Message("disruptions.from_the_store", count=len(declared), store=store)
            disruptions += Disruptions(cautions=(said,))
    return disruptions


def milestone_cautions(source: Any) -> list[Message]:
    """That forecasts at a milestone leave out the disruptions, for each store of `source` that has ever had one."""
    cautions = []
    for store, logbook in _logbooks(source):
        from offblock.store.logbook import Kind
        from offblock.store.store import ALWAYS

        if any(decision.kind is Kind.DISRUPTION for decision in logbook.decisions(ALWAYS[1])):
            cautions.append(Message("disruptions.left_out_at_a_milestone", store=store))
    return cautions


def _logbooks(source: Any) -> Iterator[tuple[str, "Logbook"]]:
    """The name and the logbook of each event store. The database libraries are loaded only if there is one."""
    for place in stores_among([source]):
        from offblock.store.logbook import Logbook
        from offblock.store.store import EventStore

        with EventStore(place, read_only=True) as store:
            yield store.name, Logbook(store)


@lru_cache(1000)
def _read(cells: tuple[tuple[str, Any], ...], number: int) -> Disruptions:
    """One row. It is kept, since a service asks at every tick."""
    try:
        rows = read_disruptions([dict(cells)]).rows
    except OffblockError as error:
        return Disruptions(cautions=(Message("disruptions.unreadable", row=number, cause=error.message),))
    return Disruptions(tuple(replace(row, source=DECLARED, row=number) for row in rows)).standing()
