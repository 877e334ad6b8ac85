"""The route that recovers a disrupted day. It stores nothing."""

import time
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from offblock.jobs.recover import USUAL_SECONDS
from offblock.ops.standards import MinimumTurns
from offblock.outlook.disruption_table import MOST_DISRUPTIONS
from offblock.outlook.disruptions import read_disruptions
from offblock.outlook.result import FEWEST_SCENARIOS
from offblock.planning.recovery.tables.bookings import MOST_ROWS as MOST_BOOKINGS
from offblock.planning.recovery.tables.bookings import read_bookings
from offblock.planning.recovery.tables.costs import read_costs
from offblock.planning.recovery.tables.crews import MOST_ROWS as MOST_CREWS
from offblock.planning.recovery.tables.crews import read_crews
from offblock.planning.recovery.tables.decisions import MOST_ROWS as MOST_DECISIONS
from offblock.planning.recovery.tables.plans import MOST_ROWS as MOST_PLAN_ROWS
from offblock.store.events import LONGEST_TEXT
from offblock.web.board.recovery.planner import SOLVING
from offblock.web.bodies import Body
from offblock.web.service.dependencies import At, TheApplication, in_turn_to_plan, json_response
from offblock.web.service.outlook_routes import MOST_SCENARIOS
from offblock.web.service.row_bodies import Row, table_of

MOST_SECONDS = 120
MOST_QUEUED = 4

router = APIRouter(tags=["recovery"])


class RecoveryBody(Body):
    """Each table is a list of rows, with the columns of the command's files. A time must name its zone.

    The disruptions are added to the service's own. Bookings, crews and costs stand in for the service's.
    """

    disruptions: list[Row] = Field([], max_length=MOST_DISRUPTIONS)
    bookings: list[Row] | None = Field(None, max_length=MOST_BOOKINGS)
    crews: list[Row] | None = Field(None, max_length=MOST_CREWS)
    costs: Row | None = Field(None, description="Those that differ from the defaults.")
    minimum_turn: float | Annotated[str, Field(max_length=LONGEST_TEXT)] | None = None
    interchangeable: bool | None = Field(None, description="By default, as the service was started.")
    decisions: list[Row] = Field([], max_length=MOST_DECISIONS)
    previous: list[Row] | None = Field(
        None, max_length=MOST_PLAN_ROWS, description="The `flights` of an earlier answer, to be revised."
    )
    plan: list[Row] | None = Field(
        None, max_length=MOST_PLAN_ROWS, description="A plan to be checked and costed. None is searched for."
    )

    def own_assumptions(self) -> dict[str, Any]:
        own: dict[str, Any] = {}
        if self.interchangeable is not None:
            own["interchangeable"] = self.interchangeable
        if self.bookings is not None:
            own["bookings"] = read_bookings(_table(self.bookings))
        if self.crews is not None:
            own["crews"] = read_crews(_table(self.crews))
        if self.costs is not None:
            own["costs"] = read_costs(self.costs)
        if self.minimum_turn is not None:
            own["minimum_turns"] = MinimumTurns.parse(str(self.minimum_turn))
        return own


def _table(rows: list[dict[str, Any]] | None) -> pl.DataFrame | list[dict[str, Any]] | None:
    """No rows make no frame, since that would lack the table's columns."""
    return table_of(rows) if rows else rows


@router.post(
    "/recover",
    dependencies=[Depends(RecoveryBody.of), in_turn_to_plan(MOST_QUEUED, "recovery.busy")],
    openapi_extra=RecoveryBody.described(),
)
def recover(
    application: TheApplication,
    body: Annotated[RecoveryBody, Depends(RecoveryBody.of)],
    at: At,
    carrier: Annotated[str | None, Query(max_length=LONGEST_TEXT)] = None,
    hours: float = 24,
    decide_within: int = 0,
    seconds: Annotated[float | None, Query(gt=0, le=MOST_SECONDS)] = None,
    scenarios: Annotated[int, Query(ge=FEWEST_SCENARIOS, le=MOST_SCENARIOS)] = 300,
    seed: Annotated[int, Query(ge=0, lt=2**32)] = 0,
) -> Response:
    """Up to three plans beside doing nothing, as `offblock recover --json` gives them."""
    deadline = time.monotonic() + (seconds or USUAL_SECONDS)
    service, planner = application.service, application.recovery.planner
    planner.requests.start(SOLVING)
    # The search is loaded by the first request for it, so that the service starts no later.
    from offblock.planning.recovery.results.recovery import Question
    from offblock.web.board.recovery.solving import answer_as_json

    question = Question.read(_table(body.decisions), _table(body.previous), _table(body.plan))
    when = at or service.clock.now()
    assumptions = planner.inputs.assumptions(when, hours=hours, decide_within=decide_within, **body.own_assumptions())
    disruptions = service.disruptions(when) + read_disruptions(_table(body.disruptions))
    drawn = planner.draw(when, disruptions, assumptions, carrier=carrier, scenarios=scenarios, seed=seed)
    is_fixed = seconds is not None
    return json_response(planner.requests.run(answer_as_json, drawn, assumptions, question, deadline, is_fixed, seed))
