"""What the board's page and the workbench's both need of their server: files, words, signing in, and the guard."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, FastAPI, Request, Response

from offblock.core.messages import audience, templates
from offblock.web.guard import Guard, Visitor
from offblock.web.own_files import OwnFiles, own_file
from offblock.web.sessions import EDITOR_SESSION, READER_SESSION, Sessions

if TYPE_CHECKING:
    from offblock.store.store import EventStore

SHARED_FILES = Path(__file__).with_name("static")
SHARED_AREA = "screen"
"""The area of the catalogue from which the shared files take their words."""

router = APIRouter(include_in_schema=False)


def add_page(
    app: FastAPI,
    files: Path,
    areas: Sequence[str],
    token: str | None,
    editors: Mapping[str, str] | None = None,
    store: "EventStore | None" = None,
    reader_token: str | None = None,
) -> None:
    """Serve the page in `files`, with its words from these areas of the catalogue, and guard every route.

    `editors` has their personal tokens by name, and `store` keeps which of their sessions they have ended.
    """
    app.state.page = files / "index.html"
    app.state.areas = (*areas, SHARED_AREA)
    app.state.sessions = None if token is None else Sessions(token, editors or {}, store, reader_token)
    app.include_router(router)
    app.mount("/static/shared", OwnFiles(directory=SHARED_FILES))
    app.mount("/static", OwnFiles(directory=files))
    app.add_middleware(Guard, sessions=app.state.sessions)


@router.get("/")
async def get_page(request: Request) -> Response:
    return own_file(request.app.state.page)


@router.get("/words")
async def get_words(request: Request) -> dict[str, Any]:
    language = audience().language
    return {"language": language, "templates": {area: templates(area, language) for area in request.app.state.areas}}


@router.post("/session")
async def sign_in(request: Request) -> Response:
    """The guard has seen the token. A browser cannot send that with a stream, so it gets a cookie."""
    response = Response(status_code=204)
    sessions: Sessions = request.app.state.sessions
    visitor: Visitor = request.state.visitor

    def set_cookie(name: str, value: str, lasts: timedelta) -> None:
        secure = request.url.scheme == "https"
        response.set_cookie(name, value, int(lasts.total_seconds()), secure=secure, httponly=True, samesite="strict")

    if not visitor.has_token:
        return response
    if visitor.name:
        set_cookie(sessions.editor_cookie_name, sessions.start(visitor.name), EDITOR_SESSION)
    else:
        cookie = sessions.reader_cookie if visitor.may_feed else sessions.reader_token_cookie
        set_cookie(sessions.reader_cookie_name, cookie, READER_SESSION)
        response.delete_cookie(sessions.editor_cookie_name)
    return response


@router.delete("/session")
def sign_out(request: Request) -> Response:
    """End an editor's session. A screen that could read before the editor signed in there goes on reading."""
    response = Response(status_code=204)
    sessions: Sessions | None = request.app.state.sessions
    if sessions is None:
        return response
    if session := request.state.visitor.session:
        sessions.end(session)
        response.delete_cookie(sessions.editor_cookie_name)
    else:
        response.delete_cookie(sessions.reader_cookie_name)
    return response
