"""The user's choices for the board."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offblock.core.errors import OffblockError
from offblock.core.toml import TomlTable, load_toml
from offblock.ops.airports import iata
from offblock.ops.standards import MinimumTurns
from offblock.readers.settings import Settings
from offblock.readers.tables.table import TableSource
from offblock.web.board.receivers import Receiver, receiver_at
from offblock.web.guard import SHORTEST_TOKEN, is_sound_token

LONGEST_NAME = 60


class _EditorsFile(TomlTable):
    editors: dict[str, str]


@dataclass(frozen=True)
class BoardSettings:
    """What `serve` is told about the board. `BoardSettings.of` reads it from the arguments of that call."""

    editors: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The personal token of each user who may decide on the board, by name."""
    webhook: Receiver | None = None
    """Where alerts are posted. Its address often holds a secret, so it is never shown."""
    connections: Path | None = None
    """A table of connecting passengers or crews."""
    minimum_turns: MinimumTurns | None = None
    """The minimum turn, in place of the one that the model was fitted with."""
    interchangeable: bool = False
    """Whether advice may swap a carrier's aircraft whose types are unknown."""
    bookings: TableSource | None = None
    crews: TableSource | None = None
    costs: TableSource | None = None
    stands: TableSource | None = None
    neighbours: TableSource | None = None
    needs: TableSource | None = None
    roster: TableSource | None = None
    apron: str | None = None
    """The airport of the stands, neighbours, needs and roster."""
    gap: int | None = None
    """The least scheduled minutes between two aircraft on one stand, in place of the planner's own."""
    reading: Settings = field(default_factory=Settings)
    """How the tables are read."""

    @classmethod
    def of(
        cls,
        token: str | None = None,
        *,
        editors: str | Path | None = None,
        webhook: str | None = None,
        webhook_secret: str | None = None,
        connections: str | Path | None = None,
        minimum_turn: float | str | None = None,
        apron: str | None = None,
        **as_given: Any,
    ) -> "BoardSettings":
        """Check the arguments, and read the file of editors. `token` is the service's own."""
        return cls(
            editors=_read_editors(editors, token) if editors else {},
            webhook=None if webhook is None else receiver_at(webhook, webhook_secret),
            connections=Path(connections) if connections else None,
            minimum_turns=None if minimum_turn is None else MinimumTurns.parse(str(minimum_turn)),
            apron=iata(apron) if apron else None,
            **as_given,
        )


def _read_editors(path: str | Path, service_token: str | None) -> dict[str, str]:
    if service_token is None:
        raise OffblockError("board.editors_need_token")
    editors = load_toml(path, _EditorsFile).editors
    taken = {service_token}
    for name, token in editors.items():
        if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
            raise OffblockError("board.bad_editor_name", path=path, name=name[:LONGEST_NAME], limit=LONGEST_NAME)
        if token in taken or not is_sound_token(token):
            raise OffblockError("board.bad_editor_token", path=path, name=name, limit=SHORTEST_TOKEN)
        taken.add(token)
    return editors
