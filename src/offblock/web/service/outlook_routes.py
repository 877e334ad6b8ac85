"""The routes of the day ahead: its totals, its connections, what-ifs and advice. None of them stores anything."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, Query, Request, Response

from offblock.outlook.result import ADVICE_HOURS, FEWEST_SCENARIOS, HOURS, MOST_HOURS, SCENARIOS, Outlook
from offblock.store.events import LONGEST_TEXT, time_text
from offblock.web.service.application import Application
from offblock.web.service.dependencies import IN_TURN, AirportOrAll, At, Quantiles, TheApplication, tables_response
from offblock.web.service.outlook_bodies import WhatIfBody, WithConnections, WithDisruptions

MOST_SCENARIOS = 1000
"""Fewer than the command allows, since the service keeps several sets of scenarios in memory."""

router = APIRouter(tags=["outlook"])


@dataclass(frozen=True)
class ScenarioChoice:
    """Which scenarios a request is about. Requests with the same scope are answered from the same ones."""

    at: At
    airport: AirportOrAll
    carrier: Annotated[str | None, Query(max_length=LONGEST_TEXT)] = None
    hours: Annotated[float, Query(gt=0, le=MOST_HOURS)] = HOURS
    scenarios: Annotated[int, Query(ge=FEWEST_SCENARIOS, le=MOST_SCENARIOS)] = SCENARIOS
    seed: Annotated[int, Query(ge=0, lt=2**32)] = 0

    def outlook(self, application: Application, body: WithDisruptions) -> Outlook:
        """It allows for the service's disruptions as of `at`, beside those in the body."""
        service = application.service
        asked_for = self.at or service.clock.now()
        disruptions = service.disruptions(asked_for) + body.read_disruptions()

        def draw(now: datetime) -> Outlook:
            forecaster = service.model.current()
            when = self.at or now
            outlook = Outlook.of(
                forecaster.model,
                service.record_known_at(when, self.hours),
                when,
                hours=self.hours,
                scenarios=self.scenarios,
                seed=self.seed,
                carrier=self.carrier,
                airport=self.airport,
                disruptions=disruptions or None,
                minimum_turns=application.boards.outlooks.minimum_turns,
            )
            return replace(outlook, simulated=outlook.simulated or forecaster.simulated)

        return application.boards.outlooks.recent((self, disruptions, service.logbook.version(asked_for)), draw)


async def _connections_body(request: Request) -> WithConnections:
    return await WithConnections.of(request) if request.method == "POST" else WithConnections.model_validate({})


async def _disruptions_body(request: Request) -> WithDisruptions:
    return await WithDisruptions.of(request) if request.method == "POST" else WithDisruptions.model_validate({})


TheChoice = Annotated[ScenarioChoice, Depends()]
ConnectionsBody = Annotated[WithConnections, Depends(_connections_body)]

# A body is read before its request takes a turn, so that a slow sender keeps nobody waiting.
_WITH_CONNECTIONS: dict[str, Any] = {"dependencies": [Depends(_connections_body), IN_TURN]}
_WITH_DISRUPTIONS: dict[str, Any] = {"dependencies": [Depends(_disruptions_body), IN_TURN]}


@router.get("/outlook", **_WITH_DISRUPTIONS)
@router.post("/outlook", openapi_extra=WithDisruptions.described(), **_WITH_DISRUPTIONS)
def get_outlook(
    application: TheApplication,
    choice: TheChoice,
    body: Annotated[WithDisruptions, Depends(_disruptions_body)],
    quantiles: Quantiles,
    by: Literal["all", "airport", "carrier", "hour"] = "all",
) -> dict[str, Any]:
    """Late flights, cancellations and minutes of delay, with ranges, and the flights that will pass on most delay."""
    return choice.outlook(application, body).to_dict(by, quantiles)


@router.get("/outlook/connections", **_WITH_CONNECTIONS)
@router.post("/outlook/connections", openapi_extra=WithConnections.described(), **_WITH_CONNECTIONS)
def judge_connections(application: TheApplication, choice: TheChoice, body: ConnectionsBody) -> Response:
    """The chance that each connection is missed, and the passengers who are expected to miss it."""
    outlook = choice.outlook(application, body)
    said = {"disruptions": outlook.limits.allowed_for, "cautions": outlook.limits.cautions}
    words = {name: [str(message) for message in messages] for name, messages in said.items()}
    return tables_response(**_about(outlook), **words, connections=outlook.connections(_connections(application, body)))


@router.post("/outlook/what-if", dependencies=[Depends(WhatIfBody.of), IN_TURN], openapi_extra=WhatIfBody.described())
def try_actions(
    application: TheApplication, choice: TheChoice, body: Annotated[WhatIfBody, Depends(WhatIfBody.of)]
) -> Response:
    """The effect of holds, swaps, cancelled round trips and spare aircraft on each later leg and on the totals."""
    outlook = choice.outlook(application, body)
    actions = [action.as_action() for action in body.actions]
    effect = outlook.what_if(*actions, connections=_connections(application, body))
    return tables_response(**_about(outlook), **effect.to_dict())


@router.get("/advise", **_WITH_CONNECTIONS)
@router.post("/advise", openapi_extra=WithConnections.described(), **_WITH_CONNECTIONS)
def advise(
    application: TheApplication,
    choice: TheChoice,
    body: ConnectionsBody,
    within_hours: Annotated[float, Query(gt=0, le=MOST_HOURS, description="Of departures to act on.")] = ADVICE_HOURS,
    interchangeable: bool | None = None,
    same_night_stop: bool = False,
) -> dict[str, Any]:
    """The swaps that save most delay and, given connections, the short holds that save most passengers."""
    outlook = choice.outlook(application, body)
    advice = outlook.advise(
        hours=within_hours,
        interchangeable=application.boards.settings.interchangeable if interchangeable is None else interchangeable,
        same_night_stop=same_night_stop,
        connections=_connections(application, body),
    )
    return _about(outlook) | advice.to_dict()


def _connections(application: Application, body: WithConnections) -> pl.DataFrame | None:
    given = body.connections_table()
    return application.boards.outlooks.connections if given is None else given


def _about(outlook: Outlook) -> dict[str, Any]:
    return {"as_of": time_text(outlook.at), "simulated": outlook.simulated}
