"""The routes by which editors declare disruptions, enter a TOBT and take decisions back, and all can read of them."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import AwareDatetime, Field

from offblock.core.errors import OffblockError
from offblock.ops.airports import is_zone
from offblock.outlook.disruption_table import LONGEST_SUBJECT, Kind
from offblock.store.events import LONGEST_TEXT, time_text
from offblock.store.values import YEARS
from offblock.web.board import edits
from offblock.web.board.decisions import declaring, listing, taking_back
from offblock.web.board.decisions.shift_note import SHIFT_HOURS, ShiftNote
from offblock.web.board.decisions.subjects import Subjects
from offblock.web.board.flight import Flight
from offblock.web.board.recovery.plan_files import FileKind, stored_file
from offblock.web.service.application import Application
from offblock.web.service.board_routes import LONGEST_ID
from offblock.web.service.dependencies import AirportOrAll, OneLine, Signed, TheApplication
from offblock.web.service.recovery_desk_routes import plan_file_response

LISTED_HOURS = 24
MOST_HOURS = 31 * 24

router = APIRouter(tags=["decisions"])


async def _zone_if_given(
    zone: Annotated[str | None, Query(max_length=LONGEST_TEXT, description="Such as Europe/London.")] = None,
) -> ZoneInfo | None:
    if zone and not is_zone(zone):
        raise OffblockError("decisions.no_such_zone", zone=zone)
    return ZoneInfo(zone) if zone else None


ZoneIfGiven = Annotated[ZoneInfo | None, Depends(_zone_if_given)]


async def _zone(zone: ZoneIfGiven) -> ZoneInfo:
    return zone or ZoneInfo("UTC")


Zone = Annotated[ZoneInfo, Depends(_zone)]
"""The clock on which the times in sentences are written."""

Hours = Annotated[float, Query(gt=0, le=MOST_HOURS, description="How far to look back.")]


class TobtEntry(Signed):
    id: str = Field(max_length=LONGEST_ID, description="The `id` of a row of the board.")
    tobt: AwareDatetime
    ask_if_unlikely: bool = Field(False, description="Answer 409, and store nothing, if it is far from the forecast.")


class WithEnd(Signed):
    until: datetime | None = Field(None, description="With neither this nor `hours`, it holds until it is ended.")
    hours: float | None = Field(None, gt=0, le=MOST_HOURS, description="How long it lasts, in place of `until`.")
    zone: str | None = Field(None, max_length=LONGEST_TEXT, description="That of the times that carry none.")

    def end_after(self, start: datetime) -> datetime | None:
        if self.until and self.hours:
            raise OffblockError("decisions.end_twice")
        if self.hours:
            return start + timedelta(minutes=round(60 * self.hours))
        return max(self.instants(self.until)) if self.until else None

    def instants(self, time: datetime) -> list[datetime]:
        """What a time can mean. On the night when the clocks go back, a local one can mean two instants."""
        if time.year not in YEARS:
            raise OffblockError("decisions.no_such_year", year=time.year)
        if time.tzinfo:
            return [time.astimezone(UTC)]
        if not (self.zone and is_zone(self.zone)):
            raise OffblockError("decisions.needs_zone")
        return [time.replace(tzinfo=ZoneInfo(self.zone), fold=fold).astimezone(UTC) for fold in (0, 1)]


class DisruptionEntry(WithEnd):
    kind: Kind
    subject: OneLine = Field(
        min_length=1, max_length=LONGEST_SUBJECT, description="A registration, an airport, or the `id` of a flight."
    )
    start: datetime | None = Field(None, alias="from", description="By default, now.")
    value: Annotated[OneLine, Field(max_length=LONGEST_SUBJECT)] | int | None = Field(
        None, description="A rate, minutes of delay, or the airport of a maintenance."
    )
    carrier: str | None = Field(None, max_length=LONGEST_TEXT, description="Whose plans to offer, if it is hit.")


class Extension(WithEnd):
    start: AwareDatetime | None = Field(None, alias="from", description="Whence `hours` count. By default, now.")


@router.get("/decisions")
def get_decisions(application: TheApplication, zone: Zone, hours: Hours = LISTED_HOURS) -> dict[str, Any]:
    """What editors have decided or taken back lately, the latest first."""
    return listing.decision_list(application.service, hours, zone)


@router.get("/decisions/disruptions")
def get_disruptions(application: TheApplication, zone: Zone) -> dict[str, Any]:
    """The disruptions in force or still to come. `version` changes with each decision and each taking back."""
    service = application.service
    now = service.clock.now()
    version = service.logbook.version(now)
    disruptions = [each.to_dict(zone) for each in listing.in_force(service, now, zone)]
    return {"as_of": time_text(now), "version": version, "disruptions": disruptions}


@router.get("/decisions/subjects")
def get_subjects(application: TheApplication) -> dict[str, Any]:
    """The aircraft and airports for which a disruption can be declared."""
    now = application.service.clock.now()
    return {"as_of": time_text(now), **Subjects.at(application.boards, now).offered()}


@router.get("/decisions/note", response_class=HTMLResponse)
def get_note(
    application: TheApplication,
    airport: AirportOrAll,
    zone: ZoneIfGiven,
    carrier: Annotated[str, Query(max_length=LONGEST_TEXT)] = "",
    hours: Hours = SHIFT_HOURS,
) -> str:
    """The shift note of an airport or a carrier, as a page that prints on one sheet of A4."""
    now = application.service.clock.now()
    application.apron.row_alerts.catch_up(airport, may_wait=True)
    open_items = [*application.recovery.open_items(now), *application.apron.open_items(now)]
    carrier_code = carrier.strip().upper() or None
    return ShiftNote(
        application.boards, open_items, airport=airport, carrier=carrier_code, hours=hours, zone=zone
    ).html()


@router.get("/decisions/{decision_id}/restoration")
def get_restoration(application: TheApplication, decision_id: str, zone: Zone) -> dict[str, Any]:
    """What taking a decision back would restore, and what would have to stay. Nothing is stored."""
    return taking_back.preview(application.boards, decision_id, zone)


@router.get("/decisions/{decision_id}/download")
def get_plan_file(application: TheApplication, decision_id: str, kind: FileKind = "workbook") -> Response:
    """An accepted plan's workbook, re-bookings or draft ASM messages, as they were when it was accepted."""
    service = application.service
    decision = service.logbook.find(decision_id, service.clock.now())
    content = stored_file(service.store, decision, kind)
    return plan_file_response(content, kind, decision.content["carrier"], decision.at)


@router.post("/decisions/disruptions", openapi_extra=DisruptionEntry.described())
async def post_disruption(request: Request, application: TheApplication) -> dict[str, Any]:
    """Declare a disruption, for which every forecast then allows. `carrier` in the answer is the one that it hits."""
    entry = await DisruptionEntry.of(request)
    answer = await run_in_threadpool(_declare, application, entry, entry.stored_author(request))
    application.hub.wake()
    return answer


def _declare(application: Application, entry: DisruptionEntry, author: str) -> dict[str, Any]:
    logbook, clock = application.service.logbook, application.service.clock
    subjects = Subjects.at(application.boards, clock.now())
    with logbook.lock:
        now = clock.now()
        start = min(entry.instants(entry.start)) if entry.start else now.replace(second=0)
        asked = declaring.Declaration(entry.kind, entry.subject, start, entry.end_after(start), entry.value)
        decision = declaring.declare(logbook, asked, subjects, author, now)
    carrier = subjects.carrier_hit_by(decision.content["subject"], entry.carrier)
    return listing.as_dict(decision, UTC) | {"carrier": carrier}


@router.post("/decisions/{decision_id}/end", openapi_extra=Signed.described())
async def post_end(request: Request, application: TheApplication, decision_id: str) -> dict[str, Any]:
    """End a declared disruption now."""
    author = (await Signed.of(request)).stored_author(request)
    service = application.service
    decision = await run_in_threadpool(declaring.end, service.logbook, decision_id, author, service.clock.now())
    application.hub.wake()
    return listing.as_dict(decision, UTC)


@router.post("/decisions/{decision_id}/extension", openapi_extra=Extension.described())
async def post_extension(request: Request, application: TheApplication, decision_id: str) -> dict[str, Any]:
    """Give a declared disruption another end, or none."""
    entry = await Extension.of(request)
    author = entry.stored_author(request)
    logbook, now = application.service.logbook, application.service.clock.now()
    end = entry.end_after(min(entry.instants(entry.start)) if entry.start else now.replace(second=0))
    decision = await run_in_threadpool(declaring.extend, logbook, decision_id, end, author, now)
    application.hub.wake()
    return listing.as_dict(decision, UTC)


@router.post("/decisions/{decision_id}/take-back", openapi_extra=Signed.described())
async def post_take_back(request: Request, application: TheApplication, decision_id: str, zone: Zone) -> dict[str, Any]:
    """Take a decision back. `not_restored` in the answer has each change that had to stay, with the reason."""
    author = (await Signed.of(request)).stored_author(request)
    decision = await run_in_threadpool(taking_back.take_back, application.boards, decision_id, author)
    application.hub.wake()
    return listing.as_dict(decision, zone)


@router.post("/flight/tobt", openapi_extra=TobtEntry.described(), tags=["board"])
async def post_tobt(request: Request, application: TheApplication) -> dict[str, str]:
    """Store a TOBT as an event under the user's name. It is a decision, and can be taken back."""
    entry = await TobtEntry.of(request)
    author = entry.stored_author(request)
    flight = await run_in_threadpool(Flight.find, application.boards, entry.id)
    await run_in_threadpool(edits.enter_tobt, flight, entry.tobt, author, ask_if_unlikely=entry.ask_if_unlikely)
    application.hub.wake()
    return {"tobt": time_text(entry.tobt), "author": author}
