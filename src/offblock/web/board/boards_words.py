"""Some of the commands' messages speak of files and options. The board has words of its own for those."""

from zoneinfo import ZoneInfo

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.airports import zone_of
from offblock.report.clock import on_clock

_BOARDS_CODES = {
    "forecast.many_cancellations": "board.many_cancellations",
    "forecast.may_be_old": "board.may_be_old",
    "forecast.reports_lost": "board.reports_lost",
    "outlook.no_types": "board.no_types",
    "outlook.wait_goes_with_aircraft": "board.wait_goes_with_aircraft",
}


class _Reworded(Message):
    """It keeps its code, by which programs know it."""

    def __str__(self) -> str:
        return str(Message(_BOARDS_CODES[self.code], **self.parameters))


class RewordedError(OffblockError):
    @property
    def message(self) -> Message:
        return in_boards_words(super().message)


def in_boards_words(message: Message, airport: str | None = None) -> Message:
    """Its times are put on this airport's clock, and say which that is."""
    message = on_clock(message, ZoneInfo(zone_of(airport or "") or "UTC"))
    return _Reworded(message.code, **message.parameters) if message.code in _BOARDS_CODES else message
