"""Starting the live service: its port, its store, its model and perhaps a replay."""

import socket
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvicorn

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, text
from offblock.forecast.forecaster import Forecaster, load
from offblock.forecast.registry import BASE
from offblock.live.learning import learned_model_file
from offblock.live.model_watcher import ModelWatcher
from offblock.live.replaying import prepare
from offblock.live.state import Service
from offblock.ops.instants import Instant, instant
from offblock.readers import Settings, Source, read
from offblock.readers.tables.table import TableSource
from offblock.store.store import EventStore
from offblock.web.board.settings import BoardSettings
from offblock.web.guard import SHORTEST_TOKEN, is_sound_token
from offblock.web.listening import (
    address_of,
    check_exposure,
    listen,
    open_in_browser,
    run_until_stopped,
    server_config,
)
from offblock.web.service.api import create_app
from offblock.web.service.application import Application

DEFAULT_STORE = "offblock.db"


def run_service(
    model: Forecaster | str | Path,
    *,
    db: str | Path | None,
    host: str,
    port: int,
    token: str | None,
    reader_token: str | None,
    watch: str | Path | None,
    learn: bool,
    force: bool,
    risk: str | Path | None,
    replay: Source | None,
    start: Instant | None,
    speed: float,
    browse: bool,
    disruptions: TableSource | None,
    settings: Settings,
    **board_settings: Any,
) -> None:
    """Run the live service and its board until it is interrupted. `offblock.serve` describes the arguments."""
    check_exposure(host, token)
    if learn and replay is not None and (db is not None or _is_file(model)):
        # What was learned would replace the user's model, or be taken up by the next service of that store.
        raise OffblockError("service.replay_would_teach")
    replayed = None if replay is None else read(replay, settings=settings)
    board = BoardSettings.of(token, reading=settings, **board_settings)
    if reader_token:
        _check_reader_token(reader_token, token, board)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        forecasters = ModelWatcher(model, load)
        if db is None:
            db = Path(stack.enter_context(tempfile.TemporaryDirectory()) if replayed else "", DEFAULT_STORE)
        store = stack.enter_context(EventStore(db))

        learned_file = _file_to_learn_into(model, store) if learn else None
        if learned_file and str(model) == BASE and learned_file.exists():
            forecasters = ModelWatcher(learned_file, load)
        first_instant = instant(start, Message("forecast.argument_start")) if start else None
        clock = prepare(store, replayed, first_instant, speed) if replayed else None
        turns = board.minimum_turns
        application = Application(
            Service(
                store, forecasters, clock, replayed, disruptions=disruptions, reading=settings, minimum_turns=turns
            ),
            watch=Path(watch) if watch else None,
            settings=settings,
            risk=Path(risk) if risk else None,
            board=board,
            learn_into=learned_file,
            force=force,
            warms_planners=True,
        )

        address = address_of(host, listener)
        started = "service.started_replay" if replayed else "service.started"
        print(text(started, address=address, store=store.name), file=sys.stderr)
        if learned_file:
            print(text("service.learning", model=repr(forecasters.current()), path=learned_file), file=sys.stderr)
        if browse:
            open_in_browser(address)
        run_until_stopped(Server(application, token, reader_token), listener)


class Server(uvicorn.Server):
    """Serves one application, and ends its boards' streams when it is told to stop."""

    def __init__(self, application: Application, token: str | None = None, reader_token: str | None = None) -> None:
        super().__init__(server_config(create_app(application, token, reader_token)))
        self._application = application

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open responses, and a board's never ends by itself.
        self._application.hub.close()
        await super().shutdown(sockets)


def _check_reader_token(reader_token: str, token: str | None, board: BoardSettings) -> None:
    if token is None:
        raise OffblockError("listening.reader_needs_token")
    if not is_sound_token(reader_token) or reader_token in (token, *board.editors.values()):
        raise OffblockError("listening.bad_reader_token", shortest=SHORTEST_TOKEN)


def _file_to_learn_into(model: Forecaster | str | Path, store: EventStore) -> Path:
    return Path(str(model)) if _is_file(model) else learned_model_file(store.name, store.database.is_sqlite)


def _is_file(model: Forecaster | str | Path) -> bool:
    return not isinstance(model, Forecaster) and Path(model).is_file()
