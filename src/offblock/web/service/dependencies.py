"""The parameters and responses that several routes share, and the queue in which slow requests take turns."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Annotated

import polars as pl
from fastapi import Depends, Query, Request, Response, params
from pydantic import AfterValidator, Field, StringConstraints

from offblock.core.errors import OffblockError
from offblock.core.export import as_text_times
from offblock.jobs.arguments import quantile_levels
from offblock.ops.airports import iata
from offblock.ops.instants import instant
from offblock.store.events import LONGEST_TEXT
from offblock.web.board.settings import LONGEST_NAME
from offblock.web.bodies import Body
from offblock.web.service.application import Application

SLOW_AT_ONCE = 2
MOST_QUEUED = 200

OneLine = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f\x7f]*$")]


class Signed(Body):
    """The body of a request that stores something under a person's name."""

    author: OneLine = Field("", max_length=LONGEST_NAME, description="An editor's own name is used in its place.")

    def stored_author(self, request: Request) -> str:
        author: str = request.state.visitor.name or self.author
        if not author:
            raise OffblockError("board.needs_author")
        return author


class BusyError(OffblockError):
    """Too many slow requests are waiting."""


class SlowRequests:
    """A queue for requests that keep the processor busy. Few run at once, so that events and boards are not held up."""

    def __init__(self, at_once: int = SLOW_AT_ONCE) -> None:
        self._turns = asyncio.Semaphore(at_once)
        self.queued = 0

    @asynccontextmanager
    async def turn(self, most_queued: int, busy_code: str) -> AsyncIterator[None]:
        """Wait for a turn, or refuse with that message if the queue is full."""
        if self.queued >= most_queued:
            raise BusyError(busy_code, limit=most_queued)
        self.queued += 1
        try:
            async with self._turns:
                yield
        finally:
            self.queued -= 1


async def _take_turn(request: Request) -> AsyncIterator[None]:
    queue: SlowRequests = request.app.state.slow_requests
    async with queue.turn(MOST_QUEUED, "service.busy"):
        yield


def in_turn_to_plan(most_queued: int, busy_code: str) -> params.Depends:
    """A route with this dependency waits until no other plan is being made. No forecast waits in that queue."""

    async def take_turn(request: Request) -> AsyncIterator[None]:
        queue: SlowRequests = request.app.state.plan_requests
        async with queue.turn(most_queued, busy_code):
            yield

    return params.Depends(take_turn, scope="function")


async def _application(request: Request) -> Application:
    application: Application = request.app.state.application
    return application


def time_in_url(given: str, parameter: str) -> datetime:
    """Read a time from a query. The plus sign of an offset, typed as it is in a URL, arrives as a space."""
    return instant(re.sub(r"(:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$", r"\1+\2", given), parameter)


async def _at(
    at: Annotated[str | None, Query(description="Any stored time. By default, now.")] = None,
) -> datetime | None:
    return time_in_url(at, "at") if at else None


async def _airport_or_all(
    airport: Annotated[str | None, Query(max_length=LONGEST_TEXT, description="An IATA or ICAO code.")] = None,
) -> str | None:
    return iata(airport) if airport else None


async def _quantiles(quantiles: Annotated[str, Query(max_length=LONGEST_TEXT)] = "0.1,0.5,0.9") -> tuple[float, ...]:
    return tuple(quantile_levels(quantiles))


IN_TURN = Depends(_take_turn, scope="function")
"""A route with this dependency waits for its turn among the SlowRequests. It gives the turn up before it answers."""

TheApplication = Annotated[Application, Depends(_application)]
Airport = Annotated[str, Query(max_length=LONGEST_TEXT, description="An IATA or ICAO code."), AfterValidator(iata)]
AirportOrAll = Annotated[str | None, Depends(_airport_or_all)]
At = Annotated[datetime | None, Depends(_at)]
Quantiles = Annotated[tuple[float, ...], Depends(_quantiles)]


def json_response(encoded: str, status: int = 200) -> Response:
    """A response whose body is JSON text already."""
    return Response(encoded, status, media_type="application/json")


def tables_response(**parts: object) -> Response:
    """One JSON object. A part that is a Polars frame becomes a list of rows, written far faster than Python could."""
    encoded = (
        f'"{name}":{as_text_times(part).write_json() if isinstance(part, pl.DataFrame) else json.dumps(part)}'
        for name, part in parts.items()
    )
    return json_response(f"{{{','.join(encoded)}}}")
