"""The stand planner's desk."""

from datetime import datetime

from offblock.core.messages import Message
from offblock.web.board.snapshot import Boards


class ApronDesk:
    def __init__(self, boards: Boards) -> None:
        self._boards = boards

    @property
    def fault(self) -> Message | None:
        return None

    def open_items(self, now: datetime) -> list[Message]:
        return []

    def warm(self) -> None:
        """Start the solver's process, without waiting for it."""

    def close(self) -> None:
        """End the solver's process."""
