"""Who may talk to the service: this machine, or the holders of a token; and never another web site.

The service's token may do everything, but a browser that signs in with it may only read. An editor has a personal
token, which may read and decide, from a program or from a browser. It may not feed the service with events.
The readers' token may only read, so it is the one to hand out.
"""

import re
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from offblock.core.messages import LANGUAGES, audience, in_language, text
from offblock.web.sessions import COOKIE_PREFIX, Session, Sessions, is_same_secret

SHORTEST_TOKEN = 16

_OPEN_PATHS = ("/", "/health", "/docs", "/openapi.json", "/words")
"""These, and the board's own files, hold no flights and need no token."""

_EDITING_PATHS = ("/flight/tobt", "/flight/acknowledgement", "/decisions", "/recovery", "/apron")
"""An editor may change what lies at or under these."""

_PATHS_WITH_ARGUMENTS = ("/forecasts", "/outlook", "/advise")
"""What a command takes as flags, these take in their query, so their messages must not speak of flags."""

_HEADERS = {"x-content-type-options": "nosniff", "referrer-policy": "same-origin", "cache-control": "no-cache"}
_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


class Visitor(NamedTuple):
    """Who sent a request. The guard leaves this in `request.state.visitor`."""

    may_edit: bool = False
    may_feed: bool = False
    """Whether every route is open to them, such as those that store events."""
    name: str | None = None
    """An editor's name. Anybody else who edits must say who they are."""
    has_token: bool = False
    """Whether they sent a token itself, for which signing in gives a cookie."""
    session: Session | None = None
    """The session of an editor's browser."""


def is_sound_token(token: str) -> bool:
    """Whether a token is long enough, and can be sent in a header."""
    return len(token) >= SHORTEST_TOKEN and re.fullmatch(r"[!-~]+", token) is not None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """ASGI middleware. It also sets the language in which the request's messages are worded.

    `sessions` is None for a server that has no token.
    """

    def __init__(self, app: ASGIApp, sessions: Sessions | None) -> None:
        self._app = app
        self._sessions = sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The page of API docs fetches its viewer from elsewhere.
                policy = "frame-ancestors 'none'" if scope["path"] == "/docs" else _POLICY
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("content-security-policy", policy)
            await send(message)

        request = HTTPConnection(scope)
        request.state.visitor = None if _is_open(request) else await self._identify(request)
        with in_language(_language_of(request), with_flags=not scope["path"].startswith(_PATHS_WITH_ARGUMENTS)):
            answer = self._refusal(request) or self._app
            await answer(scope, receive, send_with_headers)

    async def _identify(self, request: HTTPConnection) -> Visitor | None:
        if self._sessions is None:
            return Visitor(may_edit=True, may_feed=True)
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _token_holder(given.strip(), self._sessions)
        return await _cookie_holder(request, self._sessions)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        host = request.headers.get("host", "")
        path = request.scope["path"]
        reads = request.scope["method"] == "GET"
        # Another site can point its own name at this machine, and then passes for the same origin.
        if self._sessions is None and not is_loopback(_host_name(host)):
            return _refused(403, text("board.only_localhost"))
        if _from_another_site(request, host) and not (reads and path == "/"):
            return _refused(403, text("board.another_site"))
        if _is_open(request):
            return None
        visitor: Visitor | None = request.state.visitor
        if visitor is None:
            return _refused(401, text("board.needs_token"))
        if reads or visitor.may_feed or path == "/session":
            return None
        if not is_editing_path(path):
            return _refused(401, text("listening.needs_own_token"))
        return None if visitor.may_edit else _refused(403, text("board.read_only"))


def is_editing_path(path: str) -> bool:
    return any(path == each or path.startswith(f"{each}/") for each in _EDITING_PATHS)


def _is_open(request: HTTPConnection) -> bool:
    path = request.scope["path"]
    return request.scope["method"] == "GET" and (path in _OPEN_PATHS or path.startswith("/static/"))


def _token_holder(token: str, sessions: Sessions) -> Visitor | None:
    if is_same_secret(token, sessions.token):
        return Visitor(may_edit=True, may_feed=True, has_token=True)
    if sessions.reader_token and is_same_secret(token, sessions.reader_token):
        return Visitor(has_token=True)
    editor = next((name for name, own in sessions.editors.items() if is_same_secret(token, own)), None)
    return None if editor is None else Visitor(may_edit=True, name=editor, has_token=True)


async def _cookie_holder(request: HTTPConnection, sessions: Sessions) -> Visitor | None:
    editors_cookie = request.cookies.get(sessions.editor_cookie_name)
    if editors_cookie and (session := await run_in_threadpool(sessions.find, editors_cookie)):
        return Visitor(may_edit=True, name=session.editor, session=session)
    cookies = (value for name, value in request.cookies.items() if name.startswith(COOKIE_PREFIX))
    return Visitor() if any(map(sessions.may_read, cookies)) else None


def _language_of(request: HTTPConnection) -> str | None:
    """The language that the address names. Otherwise, a service that runs in English follows the client's choice."""
    clients_choice = request.headers.get("accept-language", "") if audience().language == "en" else ""
    wanted = request.query_params.get("lang") or clients_choice
    language = wanted[:2].lower()
    return language if language in LANGUAGES else None


def _from_another_site(request: HTTPConnection, host: str) -> bool:
    site = request.headers.get("sec-fetch-site")
    if site is not None and site != "none":
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != host.lower()


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _refused(status: int, words: str) -> JSONResponse:
    return JSONResponse({"detail": words}, status, {"www-authenticate": "Bearer"} if status == 401 else None)
