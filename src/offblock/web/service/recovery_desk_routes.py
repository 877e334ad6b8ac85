"""The routes of the board's Recovery view."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from offblock.core.messages import audience
from offblock.store.events import LONGEST_TEXT
from offblock.web.board.recovery.offer import Stance
from offblock.web.board.recovery.plan_files import FILE_TYPES, FileKind, file_name
from offblock.web.board.recovery.status import recovery_status
from offblock.web.bodies import Body
from offblock.web.service.dependencies import IN_TURN, AirportOrAll, Signed, TheApplication

LONGEST_KEY = 8 * LONGEST_TEXT

router = APIRouter(prefix="/recovery", tags=["board"])


def _carrier(application: TheApplication, carrier: Annotated[str, Query(max_length=LONGEST_TEXT)]) -> str:
    """One that has no departures is refused."""
    application.boards.outlooks.main_airport(carrier)
    return carrier


Carrier = Annotated[str, Depends(_carrier)]
OfferId = Annotated[str, Query(alias="offer", max_length=LONGEST_TEXT, description="The `id` of the present offer.")]


class Asking(Body):
    offer: str | None = Field(None, max_length=LONGEST_TEXT)
    plan: int = Field(0, ge=0, description="The plan of that offer to revise, if any action is locked or rejected.")


class Choosing(Signed):
    offer: str = Field(max_length=LONGEST_TEXT)
    key: str = Field(max_length=LONGEST_KEY, description="The `key` of one of its actions.")
    stance: Stance


class Accepting(Signed):
    offer: str = Field(max_length=LONGEST_TEXT)
    plan: int = Field(ge=0, description="Its place among the offer's `plans`, from 0.")


@router.get("")
def get_status(
    application: TheApplication, carrier: Carrier, airport: AirportOrAll, utc: bool = False
) -> dict[str, Any]:
    """The running search, the locks and rejections, the offer's id, and what has overtaken each of its plans.

    Times in sentences are on the clock of `airport`, which by default is the carrier's busiest.
    """
    return recovery_status(application.recovery, carrier, utc, airport)


@router.get("/offer")
def get_offer(application: TheApplication, carrier: Carrier, offer_id: OfferId) -> Response:
    """The plans, with the figures that `POST /recover` gives, their actions, and their aircraft's lines."""
    shown = application.recovery.offer(carrier, offer_id).shown[audience().language]
    return Response(shown, media_type="application/json")


@router.get("/download", dependencies=[IN_TURN])
def get_download(
    application: TheApplication,
    carrier: Carrier,
    offer_id: OfferId,
    plan: Annotated[int, Query(ge=0)] = 0,
    kind: FileKind = "workbook",
) -> Response:
    """An offered plan's workbook, its re-bookings, or its draft ASM messages."""
    offer = application.recovery.offer(carrier, offer_id, plan)
    return plan_file_response(application.recovery.planner.download(offer, plan, kind), kind, carrier, offer.at)


def plan_file_response(content: bytes, kind: FileKind, carrier: str, at: datetime) -> Response:
    headers = {"content-disposition": f'attachment; filename="{file_name(kind, carrier, at)}"'}
    return Response(content, media_type=FILE_TYPES[kind].media_type, headers=headers)


@router.post("/search", status_code=202, openapi_extra=Asking.described())
def post_search(
    application: TheApplication, carrier: Carrier, body: Annotated[Asking, Depends(Asking.of)]
) -> dict[str, str]:
    """Ask for plans. This answers at once, and `GET /recovery` tells when they are there."""
    application.recovery.ask(carrier, (body.offer, body.plan) if body.offer else None)
    return {"carrier": carrier}


@router.post("/choices", openapi_extra=Choosing.described())
def post_choice(
    request: Request, application: TheApplication, carrier: Carrier, body: Annotated[Choosing, Depends(Choosing.of)]
) -> dict[str, str]:
    """Lock or reject an action, for the next search."""
    application.recovery.choose(carrier, body.offer, body.key, body.stance, body.stored_author(request))
    return {"key": body.key}


@router.delete("/choices")
def delete_choice(
    application: TheApplication, carrier: Carrier, key: Annotated[str, Query(max_length=LONGEST_KEY)]
) -> dict[str, str]:
    """Undo a lock or a rejection."""
    application.recovery.undo_choice(carrier, key)
    return {"key": key}


@router.post("/accept", openapi_extra=Accepting.described())
async def post_accept(request: Request, application: TheApplication, carrier: Carrier) -> dict[str, str]:
    """Store a plan's actions as events under the user's name. One that has been overtaken is refused with 409."""
    body = await Accepting.of(request)
    author = body.stored_author(request)
    decision = await run_in_threadpool(application.recovery.accept, carrier, body.offer, body.plan, author)
    application.hub.wake()
    return {"id": decision.id, "author": decision.author, "words": str(decision.words)}
