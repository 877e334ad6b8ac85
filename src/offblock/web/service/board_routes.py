"""The routes that the board's page reads and writes."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import Field
from pydantic_core import to_json
from starlette.types import Receive, Scope, Send

from offblock.core.messages import text
from offblock.ops.airports import iata, icao_codes
from offblock.store.events import LONGEST_TEXT
from offblock.web.board import edits
from offblock.web.board.aircraft_line import AircraftLine
from offblock.web.board.flight import Flight
from offblock.web.board.leg_names import leg_names
from offblock.web.board.network import network_view
from offblock.web.board.push import Hub, changes
from offblock.web.board.snapshot import Channel, View, busiest
from offblock.web.guard import Visitor
from offblock.web.service.dependencies import Airport, AirportOrAll, OneLine, Signed, TheApplication, json_response

LONGEST_HOLD_MIN = 720
LONGEST_ID = 6 * LONGEST_TEXT

router = APIRouter(tags=["board"])

FlightId = Annotated[str, Query(alias="id", max_length=LONGEST_ID, description="The `id` of a row of the board.")]
Carrier = Annotated[str, Query(max_length=LONGEST_TEXT)]


class AlertAcknowledgement(Signed):
    id: str = Field(max_length=LONGEST_ID, description="The `id` of a row of the board.")
    code: str = Field(max_length=LONGEST_TEXT, description="The `code` of one of the flight's `alert_details`.")
    note: OneLine = Field("", max_length=LONGEST_TEXT)


class BoardStream(StreamingResponse):
    """One open board. It takes its place among the watchers before it answers, so the limit holds in a rush."""

    def __init__(self, hub: Hub, channel: Channel) -> None:
        super().__init__(hub.stream(channel), media_type="text/event-stream", headers={"x-accel-buffering": "no"})
        self._hub = hub
        self._channel = channel

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._hub.is_full:
            raise HTTPException(503, text("board.too_many_boards"))
        with self._hub.watching(self._channel):
            await super().__call__(scope, receive, send)


@router.get("/airports")
def get_airports(application: TheApplication) -> dict[str, list[str]]:
    """The airports that have departures around now, busiest first."""
    return {"airports": busiest(application.service, "origin")}


@router.get("/board")
def get_board(application: TheApplication, airport: Airport, view: View = "departures") -> Response:
    """An airport's departures or arrivals by urgency, with their forecasts and alerts."""
    # A program may ask only once, and would take a missing alert for a free stand.
    application.apron.row_alerts.catch_up(airport, may_wait=not application.boards.stand_conflicts.is_checked(airport))
    channel = Channel(airport, view)
    return json_response(changes(application.boards.of([channel])[channel]))


@router.get("/board/stream")
async def stream_board(application: TheApplication, airport: Airport, view: View = "departures") -> Response:
    """The board as server-sent events: first whole, and then the rows that change and the ids of those `gone`."""
    return BoardStream(application.hub, Channel(airport, view))


@router.get("/board/about")
def get_about(
    request: Request, application: TheApplication, airport: Annotated[str, Query(max_length=LONGEST_TEXT)] = ""
) -> dict[str, Any]:
    """The airports and carriers, the service's faults, the model's cautions for one airport, and who is asking."""
    visitor: Visitor = request.state.visitor
    cautions = application.boards.cautions(iata(airport)) if airport else []
    drift = application.track_record.warnings(iata(airport) if airport else None)
    remarks = application.boards.outlooks.connection_remarks()
    shown = dict.fromkeys([*application.faults(), *drift, *cautions, *remarks])
    flights = application.service.operations(application.service.clock.now()).flights
    served = frozenset([*flights["origin"].unique().drop_nulls(), *flights["destination"].unique().drop_nulls()])
    has_editors = bool(application.boards.settings.editors)
    return {
        "airports": busiest(application.service, "origin"),
        "carriers": busiest(application.service, "carrier"),
        "icao_codes": icao_codes(served),
        "warnings": [caution.to_dict() for caution in shown],
        "user": {"may_edit": visitor.may_edit, "name": visitor.name, "has_editors": has_editors},
    }


@router.get("/network")
def get_network(application: TheApplication, carrier: Carrier, airport: AirportOrAll) -> Response:
    """One carrier's outlook for the rest of its day, and the line of each of its aircraft."""
    return _encoded(network_view(application.boards, carrier, airport))


@router.get("/network/advice")
def get_advice(application: TheApplication, carrier: Carrier) -> Response:
    """The swaps and holds that would help this carrier most. Nothing is stored."""
    return _encoded(application.boards.outlooks.advice(carrier).to_dict())


@router.get("/flight")
def get_flight(application: TheApplication, flight_id: FlightId) -> Response:
    """One flight's row, its later events, its aircraft's legs, its tasks, and who set each of its times."""
    flight = Flight.find(application.boards, flight_id)
    (name,) = leg_names(flight.leg.period, flight.leg.rows)
    for airport in (name.origin, name.destination):
        application.apron.row_alerts.catch_up(airport)
    return _encoded(flight.details() | AircraftLine(flight).details())


@router.get("/flight/hold")
def get_hold(
    application: TheApplication, flight_id: FlightId, minutes: Annotated[int, Query(ge=1, le=LONGEST_HOLD_MIN)]
) -> Response:
    """What if this flight were held so many minutes past its forecast? Nothing is stored."""
    return _encoded(AircraftLine(Flight.find(application.boards, flight_id)).held(minutes))


@router.get("/flight/swap")
def get_swap(
    application: TheApplication, flight_id: FlightId, other: Annotated[str, Query(max_length=LONGEST_ID)]
) -> Response:
    """What if this flight's aircraft and that of the departure `other` exchanged their lines? Nothing is stored."""
    return _encoded(AircraftLine(Flight.find(application.boards, flight_id)).swapped(other))


@router.post("/flight/acknowledgement", openapi_extra=AlertAcknowledgement.described())
async def post_acknowledgement(request: Request, application: TheApplication) -> dict[str, Any]:
    """Acknowledge one of a flight's alerts, with a note that every board shows."""
    entry = await AlertAcknowledgement.of(request)
    author = entry.stored_author(request)
    flight = await run_in_threadpool(Flight.find, application.boards, entry.id)
    stored = await run_in_threadpool(edits.acknowledge, flight, entry.code, author, entry.note)
    row = flight.departure
    application.hub.refresh(Channel(row["origin"], "departures"), Channel(row["destination"], "arrivals"))
    return stored


def _encoded(content: dict[str, Any]) -> Response:
    """Far faster than FastAPI's own encoder, on a carrier's thousands of legs."""
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
