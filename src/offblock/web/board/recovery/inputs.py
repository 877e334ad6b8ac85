"""What the service plans from: its tables of bookings, crews and costs, and the day as it is known at an instant."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from offblock.core.messages import Message
from offblock.live.model_watcher import ModelWatcher
from offblock.planning.recovery.tables.bookings import read_bookings
from offblock.planning.recovery.tables.costs import read_costs
from offblock.planning.recovery.tables.crews import read_crews
from offblock.readers.tables.table import TableSource
from offblock.store.logbook import Kind
from offblock.web.board.snapshot import Boards

if TYPE_CHECKING:
    from offblock.planning.recovery.day.building import Assumptions

Table = TypeVar("Table")

RESERVES = "reserves"
"""In the content of an accepted plan: the reserve crew that takes over at each flight, by the flight's id."""

RESERVES_REMEMBERED = timedelta(days=2)


class Inputs:
    def __init__(self, boards: Boards) -> None:
        settings = boards.settings
        self._boards = boards
        self._bookings = _watched(settings.bookings, partial(read_bookings, settings=settings.reading))
        self._crews = _watched(settings.crews, partial(read_crews, settings=settings.reading))
        self._costs = _watched(settings.costs, read_costs)

    @property
    def fault(self) -> Message | None:
        """Why a file could not be used when it was last looked at."""
        causes = (table.fault for table in (self._bookings, self._crews, self._costs) if table.fault)
        return next((Message("desk.table_refused", cause=cause) for cause in causes), None)

    def refresh(self) -> None:
        for table in (self._bookings, self._crews, self._costs):
            table.refresh()

    def assumptions(self, now: datetime, **own: Any) -> "Assumptions":
        """The service's, except for those that are given."""
        from offblock.planning.recovery.day.building import Assumptions

        of_the_service = {
            "bookings": self._bookings.current(),
            "crews": self._crews.current(),
            "costs": self._costs.current(),
            "minimum_turns": self._boards.outlooks.minimum_turns,
            "interchangeable": self._boards.settings.interchangeable,
            "reserves_called": self._reserves_called(now),
        }
        assumptions: dict[str, Any] = of_the_service | own
        return Assumptions(**assumptions)

    def _reserves_called(self, now: datetime) -> Mapping[str, str]:
        return {
            flight: crew
            for decision in self._boards.service.logbook.decisions(now)
            if decision.kind is Kind.RECOVERY and decision.stands and now - decision.at < RESERVES_REMEMBERED
            for flight, crew in decision.content.get(RESERVES, {}).items()
        }


def _watched(source: TableSource | None, read: Callable[[Any], Table]) -> ModelWatcher[Table]:
    return ModelWatcher(source if isinstance(source, str | Path) else read(source), read)
