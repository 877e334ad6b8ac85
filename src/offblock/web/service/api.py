"""The HTTP application: its routers, and the status with which each kind of error is answered."""

import json
from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from offblock.core.errors import OffblockError
from offblock.outlook.legs import NoSuchFlightError
from offblock.store.database import StoreError
from offblock.store.events import EventError
from offblock.store.logbook import ConflictError
from offblock.web.board.outlooks import NoSuchCarrierError
from offblock.web.bodies import TooLargeError, UnreadableError
from offblock.web.guard import is_editing_path
from offblock.web.page import add_page
from offblock.web.service import (
    apron_routes,
    board_routes,
    decision_routes,
    event_routes,
    forecast_routes,
    outlook_routes,
    recovery_desk_routes,
    recovery_routes,
    resource_routes,
    service_routes,
    stand_routes,
)
from offblock.web.service.application import Application
from offblock.web.service.dependencies import BusyError, SlowRequests, TheApplication, json_response

BOARD_FILES = Path(__file__).parents[1] / "board" / "static"
WORDED_AREAS = ("board", "alerts", "reasons", "tasks", "decisions", "desk", "apron")
"""The areas of the message catalogue from which the board takes its words."""

_STATUSES = {
    UnreadableError: 400,
    NoSuchFlightError: 404,
    NoSuchCarrierError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    StoreError: 503,
    BusyError: 503,
}
_OTHER_FAULT_STATUS = 422


def create_app(application: Application, token: str | None = None, reader_token: str | None = None) -> FastAPI:
    """The ASGI application of one service. With a `token`, every client must send it, or a lesser one."""
    about = "When each aircraft will leave, how sure that is, and why. Times are UTC."
    app = FastAPI(title="offblock", summary=about, version="1", lifespan=application.running, redoc_url=None)
    app.state.application = application
    app.state.slow_requests = SlowRequests()
    app.state.plan_requests = SlowRequests(at_once=1)
    for routes in (
        event_routes,
        forecast_routes,
        outlook_routes,
        recovery_routes,
        stand_routes,
        resource_routes,
        service_routes,
    ):
        app.include_router(routes.router)
    for routes in (board_routes, decision_routes, recovery_desk_routes, apron_routes):
        app.include_router(routes.router, dependencies=[Depends(_notice_editor)])
    editors, store = application.boards.settings.editors, application.service.store
    add_page(app, BOARD_FILES, WORDED_AREAS, token, editors, store, reader_token)
    app.add_exception_handler(OffblockError, _answer_with_cause)
    app.add_exception_handler(RequestValidationError, _answer_faulty_parameter)
    return app


async def _notice_editor(request: Request, application: TheApplication) -> None:
    """An editor who opens the board, or who decides something, may soon want plans."""
    path = request.scope["path"]
    opens_board = path == "/board/about"
    decides = request.method == "POST" and is_editing_path(path)
    if request.state.visitor.may_edit and (opens_board or decides):
        application.expect_plans()


async def _answer_faulty_parameter(request: Request, error: Exception) -> Response:
    """Answer in the same form as for any other fault, instead of with FastAPI's list."""
    assert isinstance(error, RequestValidationError)
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return await _answer_with_cause(request, OffblockError("service.faulty_parameter", place=place, cause=fault["msg"]))


async def _answer_with_cause(request: Request, error: Exception) -> Response:
    assert isinstance(error, OffblockError)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), _OTHER_FAULT_STATUS)
    request.app.state.application.metrics.refusals.labels(status).inc()
    place = {"item": error.item, "field": error.field} if isinstance(error, EventError) else {}
    return json_response(json.dumps({"detail": str(error), "code": error.code, **place}), status)
