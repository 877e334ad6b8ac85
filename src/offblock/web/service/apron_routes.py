"""The routes of the board's Stands view. Only `POST /apron/moves` stores anything."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field, model_validator
from starlette.concurrency import run_in_threadpool

from offblock.ops.airports import iata, zone_of
from offblock.planning.stands.day import MOST_STAYS
from offblock.planning.stands.trial import StandChange
from offblock.store.events import LONGEST_TEXT
from offblock.web.board.apron.edition import conflicts_shown
from offblock.web.bodies import Body
from offblock.web.service.dependencies import Airport, Signed, TheApplication, json_response

LONGEST_ID = 6 * LONGEST_TEXT
"""A flight's id joins up to six of its fields."""

Name = Annotated[str, Field(max_length=LONGEST_TEXT)]
StayId = Annotated[str, Query(max_length=LONGEST_ID, description="The `id` of a stay.")]

router = APIRouter(tags=["board"])


class ChangeBody(Body):
    """A change as a proposal or a check gave it."""

    id: str = Field(max_length=LONGEST_ID)
    flight: str = Field(max_length=LONGEST_ID)
    old_stand: Name | None
    stand: Name | None
    on_ground: bool
    p_conflict: float | None = Field(ge=0, le=1)


class MovesBody(Signed):
    airport: Name
    changes: list[ChangeBody] = Field(min_length=1, max_length=MOST_STAYS)
    despite: list[str] = Field([], max_length=MOST_STAYS, description="The `name` of each fault that is accepted.")

    @model_validator(mode="after")
    def _each_is_one_change(self) -> "MovesBody":
        if len({change.id for change in self.changes if change.stand != change.old_stand}) < len(self.changes):
            raise ValueError("each aircraft must be named once, with a stand other than its old one")
        return self


@router.get("/apron")
def get_apron(
    application: TheApplication,
    airport: Airport,
    have: Annotated[str, Query(max_length=LONGEST_TEXT, description="An `edition` that need not be sent again.")] = "",
) -> Response:
    """The last plan of an airport's stands and vehicles, at once. `updating` says that a newer one is being made."""
    now = application.service.clock.now()
    edition, is_updating, fault = application.apron.latest(airport, now)
    answer = {
        **application.boards.shared_heading(now, application.boards.period(now)),
        "airport": airport,
        "zone": zone_of(airport) or "UTC",
        "updating": is_updating,
        "fault": fault,
        "edition": edition and edition.name,
        "plan": edition.to_dict() if edition and edition.name != have else None,
    }
    return json_response(json.dumps(answer, default=str))


@router.get("/apron/free")
def get_free_stands(application: TheApplication, airport: Airport, id: StayId) -> dict[str, list[str]]:
    """The stands to which an aircraft could go without breaking a rule."""
    return {"stands": application.apron.free_stands(airport, id)}


@router.get("/apron/check")
def check_move(
    application: TheApplication, airport: Airport, id: StayId, stand: Annotated[str, Query(max_length=LONGEST_TEXT)]
) -> dict[str, Any]:
    """The rules that a move by hand would break, and its chance of a conflict."""
    trial, stands = application.apron.try_move(airport, id, stand)
    return {
        "change": trial.changes[0]._asdict(),
        "faults": [{"name": name, **fault.message.to_dict()} for name, fault in trial.faults.items()],
        "conflicts": conflicts_shown(trial.conflicts, stands.stays.table["id"]),
    }


@router.post("/apron/moves", openapi_extra=MovesBody.described())
async def make_moves(
    request: Request, application: TheApplication, body: Annotated[MovesBody, Depends(MovesBody.of)]
) -> dict[str, str]:
    """Make changes of stand as one decision. The status is 409 if newer events have overtaken them."""
    changes = [StandChange(**change.model_dump()) for change in body.changes]
    author = body.stored_author(request)
    decision = await run_in_threadpool(application.apron.accept, iata(body.airport), changes, set(body.despite), author)
    application.hub.wake()
    return {"id": decision.id, "text": str(decision.words)}
