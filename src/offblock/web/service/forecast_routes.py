"""The routes that give forecasts, the record of those that were issued, and risk scores."""

import json
from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.forecast.selection import Selection
from offblock.live.track_record import ALL_AIRPORTS
from offblock.store.issued import read_issued, read_scores
from offblock.web import bodies
from offblock.web.service import feed_bodies
from offblock.web.service.dependencies import (
    IN_TURN,
    Airport,
    AirportOrAll,
    At,
    Quantiles,
    TheApplication,
    json_response,
    tables_response,
    time_in_url,
)

MOST_DAYS_OF_ISSUED = 7
MOST_DAYS_OF_SCORES = 400

router = APIRouter(tags=["forecasts"])


@router.get("/forecasts", dependencies=[IN_TURN])
def get_forecasts(
    application: TheApplication,
    airport: AirportOrAll,
    at: At,
    quantiles: Quantiles,
    event: Annotated[str, Query(max_length=20, description="offblock, takeoff, landing or inblock.")] = "offblock",
    hours: Annotated[float | None, Query(description="How far ahead to look: 6 by default, and 48 at most.")] = None,
) -> Response:
    """Each flight whose `event` is still to come and is due within `hours` of `at`, from what was known then.

    The forecasts allow for the `disruptions` that had been declared by then.
    """
    service = application.service
    service.model.refresh()
    selection = Selection.read(event=event, at=at or service.clock.now(), airport=airport, hours=hours)
    forecasts = service.forecasts(selection, quantiles)
    cautions = [caution.to_dict() for caution in forecasts.cautions]
    disruptions = [str(disruption) for disruption in forecasts.disruptions]
    return tables_response(forecasts=forecasts.table, cautions=cautions, disruptions=disruptions)


@router.get("/forecasts/issued", dependencies=[IN_TURN])
def get_issued(
    application: TheApplication,
    airport: AirportOrAll,
    start: Annotated[str | None, Query(alias="from", description="The first SOBT. By default, a day ago.")] = None,
    end: Annotated[str | None, Query(alias="to", description="By default, two days after `from`.")] = None,
) -> Response:
    """The model's off-block forecasts as really issued at fixed times before each SOBT, before any disruption."""
    first = time_in_url(start, "from") if start else application.service.clock.now() - timedelta(days=1)
    after = time_in_url(end, "to") if end else first + timedelta(days=2)
    if not timedelta() < after - first <= timedelta(days=MOST_DAYS_OF_ISSUED):
        raise OffblockError("service.period_out_of_range", days=MOST_DAYS_OF_ISSUED)
    return tables_response(issued=read_issued(application.service.store, (first, after), airport))


@router.get("/scores", dependencies=[IN_TURN])
def get_scores(
    application: TheApplication, airport: AirportOrAll, days: Annotated[int, Query(ge=1, le=MOST_DAYS_OF_SCORES)] = 28
) -> Response:
    """How the issued forecasts fared beside the TOBT and the plain rule, by day, airport and lead time."""
    application.track_record.step()
    since = application.service.clock.now().date() - timedelta(days=days)
    scores = read_scores(application.service.store, since, airport)
    return tables_response(scores=scores.with_columns(col("day").dt.to_string()))


@router.get("/drift", dependencies=[IN_TURN])
def get_drift(application: TheApplication, airport: AirportOrAll) -> dict[str, Any]:
    """Whether the issued forecasts have lately become worse, at one airport or over all."""
    application.track_record.step()
    return application.track_record.drift(airport or ALL_AIRPORTS).to_dict()


@router.get("/accuracy", dependencies=[IN_TURN])
def get_accuracy(application: TheApplication, airport: Airport) -> dict[str, Any]:
    """How the forecasts issued an hour before SOBT fared yesterday, by the airport's own calendar, and the drift."""
    return application.track_record.yesterday(airport)


@router.post("/risk", openapi_extra=feed_bodies.RISK)
async def post_risk(request: Request, application: TheApplication) -> Response:
    """Score flights with the risk model, in the order given."""
    if (model := application.risk) is None:
        raise HTTPException(404, text("service.no_risk_model"))
    body = await bodies.read(request)
    scores = await run_in_threadpool(lambda: list(map(model.current().score_flight, feed_bodies.as_flights(body))))
    return json_response(json.dumps({"scores": scores}))
