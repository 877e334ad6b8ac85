"""The route of the stand plan. It stores nothing."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from offblock.planning.stands import planner, reading
from offblock.planning.stands.day import HOURS, StandDay
from offblock.planning.stands.planner import GAP_MIN, PLAN_SECONDS, Wishes
from offblock.readers.settings import Settings
from offblock.web.service.dependencies import Airport, TheApplication, in_turn_to_plan
from offblock.web.service.outlook_bodies import Cell, WithDisruptions
from offblock.web.service.outlook_routes import TheChoice
from offblock.web.service.row_bodies import Row, table_of

MOST_HOURS = 36
"""Fewer than the command allows, since the service holds only the next two days."""

MOST_QUEUED = 8

router = APIRouter(tags=["plans"])


class StandsBody(WithDisruptions):
    """Each row has the columns of the table that `offblock stands` reads, and the other fields are its options."""

    stands: list[Row] = Field(min_length=1, max_length=reading.MOST_ROWS)
    neighbours: list[Row] = Field([], max_length=reading.MOST_RULES)
    plan: list[Row] = Field([], max_length=reading.MOST_ROWS)
    lock: dict[Cell, Cell | None] = Field({}, max_length=reading.MOST_STANDS)
    gap: int = GAP_MIN
    tow_over: float | None = None
    afresh: bool = False
    check: bool = False
    seconds: float | None = Field(None, ge=0, le=PLAN_SECONDS)


@router.post(
    "/stands",
    dependencies=[Depends(StandsBody.of), in_turn_to_plan(MOST_QUEUED, "service.busy")],
    openapi_extra=StandsBody.described(),
)
def plan_stands(
    application: TheApplication,
    choice: TheChoice,
    airport: Airport,
    body: Annotated[StandsBody, Depends(StandsBody.of)],
    hours: Annotated[float, Query(gt=0, le=MOST_HOURS)] = HOURS,
) -> dict[str, Any]:
    """The faults and likely conflicts of the existing stand plan, the best plan, and the moves that lead to it."""
    at = choice.at or application.service.clock.now()
    at_airport = Settings(timezone="local", station=airport)
    neighbours = table_of(body.neighbours) if body.neighbours else None
    apron = reading.read_apron(table_of(body.stands), neighbours, at_airport, at)
    wishes = Wishes(
        gap_min=body.gap,
        earlier_plan=reading.read_plan(table_of(body.plan), at_airport) if body.plan else None,
        locks=body.lock,
        tow_over_min=body.tow_over,
        afresh=body.afresh,
        check_only=body.check,
        seconds=body.seconds,
        seed=choice.seed,
    )
    day = StandDay.of(application.service.record_known_at(at, MOST_HOURS), airport, at, hours)
    scope = replace(choice, at=at, hours=day.outlook_hours, airport=airport, carrier=None)
    solve = partial(application.apron.requests_solver.run, planner.plan_stands)
    return day.plan(scope.outlook(application, body), apron, wishes, solve).to_dict()
