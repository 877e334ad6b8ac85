"""What a browser holds in place of a token, once it has signed in.

A reader's cookie is the same for all, and holds for as long as its token, so a wall screen stays signed in.
An editor's cookie names one session and its end, and is signed with their token. So nothing is stored until they sign
out, and withdrawing the token ends all its sessions.
"""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from offblock.core.errors import OffblockError

if TYPE_CHECKING:
    from offblock.store.store import EventStore

COOKIE_PREFIX = "offblock_session"

READER_SESSION = timedelta(days=400)
"""The longest that browsers keep a cookie."""

EDITOR_SESSION = timedelta(hours=16)
"""A long shift with its handover."""

SIGN_OUT = "sign_out"
"""The kind of the store's entries that end a session. Each is dated by when that session would have ended."""


class Session(NamedTuple):
    """One browser of one editor."""

    editor: str
    id: str
    ends: datetime


class Sessions:
    """The cookies of a server that has a token. `editors` has their personal tokens by name, and needs a `store`."""

    def __init__(
        self, token: str, editors: Mapping[str, str], store: "EventStore | None", reader_token: str | None = None
    ) -> None:
        self.token = token
        self.reader_token = reader_token
        self.editors = editors
        self._store = store
        self._signed_out: set[str] = set()
        # Browsers share cookies between the ports of a host, so each service needs names of its own.
        self.reader_cookie_name = f"{COOKIE_PREFIX}_{_derived(token, 'cookie name')[:8]}"
        self.editor_cookie_name = f"{self.reader_cookie_name}_editor"
        self.reader_cookie = _derived(token, "board")
        self.reader_token_cookie = _derived(token, f"reader {reader_token}")
        # Release 0.2.0 gave editors a cookie that never ended. A wall screen may still hold one, so it may read.
        endless_cookies = [_derived(personal_token, f"editor of {token}") for personal_token in editors.values()]
        self._reading_cookies = [self.reader_cookie, self.reader_token_cookie, *endless_cookies]

    def may_read(self, cookie: str) -> bool:
        return any(is_same_secret(cookie, known) for known in self._reading_cookies)

    def start(self, editor: str) -> str:
        """The cookie of a new session."""
        claim = f"{secrets.token_hex(16)}.{int((_now() + EDITOR_SESSION).timestamp())}"
        return f"{claim}.{self._signature(editor, claim)}"

    def find(self, cookie: str) -> Session | None:
        """The session of an editor's cookie, if it has not ended. This reads the store."""
        claim, _, signature = cookie.rpartition(".")
        editor = next((name for name in self.editors if is_same_secret(signature, self._signature(name, claim))), None)
        if editor is None:
            return None
        session_id, ends_s = claim.split(".")
        session = Session(editor, session_id, datetime.fromtimestamp(int(ends_s), UTC))
        return session if _now() < session.ends and not self._is_signed_out(session) else None

    def end(self, session: Session) -> None:
        """Refuse this session from now on, also after a restart and in every other service of the store."""
        from offblock.store.store import Batch, StoredEntry

        assert self._store is not None
        self._store.append(Batch(entries=[StoredEntry.of(SIGN_OUT, session.ends, {"session": session.id})]))
        self._signed_out.add(session.id)

    def _is_signed_out(self, session: Session) -> bool:
        assert self._store is not None
        # While the store is lost nothing can be changed, and the editor's board should say that it is lost.
        with suppress(OffblockError):
            self._signed_out.update(entry["session"] for entry in self._store.contents(SIGN_OUT, since=session.ends))
        return session.id in self._signed_out

    def _signature(self, editor: str, claim: str) -> str:
        return _derived(self.editors[editor], f"session {claim} of {self.token}")


def is_same_secret(given: str, secret: str) -> bool:
    """The comparison takes the same time however much of the secret is right."""
    return hmac.compare_digest(given.encode(), secret.encode())


def _derived(token: str, purpose: str) -> str:
    """A secret that only the token's holders can make, and from which the token cannot be worked out."""
    return hmac.new(token.encode(), purpose.encode(), hashlib.sha256).hexdigest()


def _now() -> datetime:
    """Sessions go by the real time, also in a replay."""
    return datetime.now(UTC)
