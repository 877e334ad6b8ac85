"""The workbench's HTTP interface, which only its own page uses."""

import asyncio
import os
import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import Field, NaiveDatetime, StrictBool, StringConstraints

from offblock.core.errors import OffblockError, system_cause
from offblock.core.messages import audience, text
from offblock.web.bodies import Body, TooLargeError, UnreadableError, chunks
from offblock.web.own_files import own_file
from offblock.web.page import add_page
from offblock.web.workbench import lists
from offblock.web.workbench.coordinator import Coordinator, NotFoundError
from offblock.web.workbench.entered import EnteredDisruption, EnteredKind
from offblock.web.workbench.job_queue import Job
from offblock.web.workbench.small_tables import SMALL_TABLES
from offblock.web.workbench.templates import template_of
from offblock.web.workbench.workspace import MOST_FILES, Use

STATIC = Path(__file__).with_name("static")
MEGABYTE = 2**20

_LOOK_AGAIN_S = 0.1

_REPORT_POLICY = (
    "sandbox allow-scripts allow-modals allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; frame-ancestors 'self'"
)
"""A report has its scripts inline. In a sandbox they can reach neither the workbench nor the network."""

_STATUSES = {NotFoundError: 404, UnreadableError: 400, TooLargeError: 413}
_OTHER_FAULT_STATUS = 422

Word = Annotated[str, StringConstraints(max_length=1000)]
FileName = Annotated[str, Query(min_length=1, max_length=1000)]


class OnReading(Body):
    reading: Word
    """The id of the reading that the user was looking at."""
    files: Annotated[list[Word], Field(max_length=MOST_FILES)] | None = None
    """Those of its files that are meant. By default, all."""


class ChoiceBody(OnReading):
    setting: Word
    word: Word | None = None
    value: StrictBool | Word | None


class FileUse(Body):
    name: Word
    use: Use


class DisruptionForm(Body):
    kind: EnteredKind
    subject: Word
    start: NaiveDatetime
    end: NaiveDatetime | None = None
    rate: int | None = None


class Asking(Body):
    question: Word
    options: dict[Word, Word] = Field(default_factory=dict)
    again: bool = False


def _coordinator(request: Request) -> Coordinator:
    coordinator: Coordinator = request.app.state.coordinator
    return coordinator


TheCoordinator = Annotated[Coordinator, Depends(_coordinator)]

router = APIRouter()


def create_app(coordinator: Coordinator, *, token: str | None, upload_limit_mb: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.coordinator = coordinator
    app.state.upload_limit_mb = upload_limit_mb
    app.include_router(router)
    add_page(app, STATIC, ("workbench", "board"), token)
    app.add_exception_handler(OffblockError, _answer_with_cause)
    return app


async def _answer_with_cause(_: Request, error: Exception) -> Response:
    assert isinstance(error, OffblockError)
    status = _STATUSES.get(type(error), _OTHER_FAULT_STATUS)
    return JSONResponse({"detail": str(error), "code": error.code}, status)


@router.get("/lists")
def get_lists() -> dict[str, Any]:
    return {"meanings": lists.meanings(), "airports": lists.airports(audience().language)}


@router.get("/templates/{kind}.csv")
def get_template(kind: str) -> Response:
    """With the byte order mark, Excel shows Chinese rightly."""
    if kind not in SMALL_TABLES:
        raise NotFoundError("workbench.bad_request")
    name = quote(text(f"workbench.use_{kind}"))
    headers = {"content-disposition": f"attachment; filename*=utf-8''{name}.csv"}
    return Response(template_of(kind).write_csv(include_bom=True), media_type="text/csv", headers=headers)


@router.get("/state")
def get_state(request: Request, coordinator: TheCoordinator) -> dict[str, Any]:
    return coordinator.state() | {"upload_limit_mb": request.app.state.upload_limit_mb}


@router.put("/file")
async def put_file(
    request: Request, coordinator: TheCoordinator, name: FileName, modified_ms: int | None = None
) -> dict[str, str | None]:
    """The body is the file itself. It joins the workspace only once all of it has come.

    It keeps the date that it had on the user's computer, since that helps to tell which of two exports is the newer.
    """
    limit_mb = request.app.state.upload_limit_mb
    too_large = TooLargeError("workbench.file_too_large", name=name, limit=limit_mb)
    draft = coordinator.workspace.new_draft()
    try:
        with draft.open("wb") as file:
            async for chunk in chunks(request, limit_mb * MEGABYTE, too_large):
                file.write(chunk)
        if modified_ms and 0 < modified_ms / 1000 < time.time():
            os.utime(draft, (modified_ms / 1000,) * 2)
        notice = await run_in_threadpool(coordinator.add_file, draft, name)
    except OSError as error:
        raise OffblockError("core.unwritable_file", path=name, cause=system_cause(error)) from error
    finally:
        draft.unlink(missing_ok=True)
    return {"notice": str(notice) if notice else None}


@router.delete("/file")
def delete_file(coordinator: TheCoordinator, name: FileName) -> None:
    coordinator.remove_file(name)


@router.post("/file/use")
def post_use(coordinator: TheCoordinator, given: Annotated[FileUse, Depends(FileUse.of)]) -> None:
    coordinator.set_use(given.name, given.use)


@router.post("/sample")
def post_sample(coordinator: TheCoordinator) -> None:
    coordinator.add_sample()


@router.post("/reading")
def read_again(coordinator: TheCoordinator) -> None:
    coordinator.read(again=True)


@router.post("/choice")
def post_choice(coordinator: TheCoordinator, choice: Annotated[ChoiceBody, Depends(ChoiceBody.of)]) -> None:
    lists.check_choice(choice.setting, choice.word, choice.value)
    coordinator.choose(choice.reading, choice.files, choice.setting, choice.word, choice.value)


@router.delete("/choices")
def delete_choices(coordinator: TheCoordinator, given: Annotated[OnReading, Depends(OnReading.of)]) -> None:
    coordinator.forget_choices(given.reading, given.files)


@router.post("/confirmation")
def post_confirmation(coordinator: TheCoordinator, given: Annotated[OnReading, Depends(OnReading.of)]) -> None:
    coordinator.confirm(given.reading)


@router.post("/disruption")
def post_disruption(coordinator: TheCoordinator, form: Annotated[DisruptionForm, Depends(DisruptionForm.of)]) -> None:
    in_zone = partial(EnteredDisruption.checked, form.kind, form.subject, form.start, form.end, form.rate)
    coordinator.enter_disruption(in_zone)


@router.delete("/disruption/{disruption_id}")
def delete_disruption(coordinator: TheCoordinator, disruption_id: str) -> None:
    coordinator.remove_disruption(disruption_id)


@router.post("/question")
def post_question(coordinator: TheCoordinator, asking: Annotated[Asking, Depends(Asking.of)]) -> dict[str, Any]:
    return coordinator.ask(asking.question, asking.options, again=asking.again).summary()


@router.get("/jobs/{job_id}")
def get_result(coordinator: TheCoordinator, job_id: str) -> dict[str, Any] | None:
    return coordinator.job(job_id).result


@router.delete("/jobs/{job_id}")
def cancel_job(coordinator: TheCoordinator, job_id: str) -> None:
    coordinator.cancel(job_id)


@router.get("/jobs/{job_id}/report.html")
def get_page(coordinator: TheCoordinator, job_id: str, download: bool = False) -> Response:
    path = coordinator.file_of(job_id, "report.html")
    headers = {"content-security-policy": _REPORT_POLICY}
    if not download:
        return HTMLResponse(_with_frame_script(path), headers=headers)
    return own_file(path, download_as=f"{_report_name(coordinator.job(job_id))}.html", headers=headers)


@router.get("/jobs/{job_id}/report.xlsx")
async def get_workbook(coordinator: TheCoordinator, job_id: str) -> Response:
    """The first download waits while the workbook is written."""
    name = _report_name(coordinator.job(job_id))
    writing = await run_in_threadpool(coordinator.write_workbook, job_id)
    while writing and writing.is_unfinished:
        await asyncio.sleep(_LOOK_AGAIN_S)
    return own_file(coordinator.workbook_of(job_id, writing), download_as=f"{name}.xlsx")


@router.get("/jobs/{job_id}/files/{name}")
def get_download(coordinator: TheCoordinator, job_id: str, name: str) -> Response:
    """One of an answer's further files."""
    if name not in (coordinator.job(job_id).result or {}).get("downloads", ()):
        raise NotFoundError("workbench.no_such_job")
    path = coordinator.file_of(job_id, name)
    return own_file(path, download_as=text(f"workbench.output_{path.stem}") + path.suffix)


def _report_name(job: Job) -> str:
    return text(f"workbench.file_{job.about.get('question', 'set_aside')}")


def _with_frame_script(report: Path) -> bytes:
    return b"%s<script>%s</script>" % (report.read_bytes(), (STATIC / "in_frame.js").read_bytes())
