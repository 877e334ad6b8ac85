"""The workbench's job that shows the departure board for the user's files.

It starts the live service on a free port, and replays the files into it. Files that reach up to the present are played
from now, in real time. With tables for planning and flights to come, the board stands still at the moment from which
those are planned. Others are played as `offblock serve --replay` plays them by default. The job never finishes by
itself: it announces its result once the service answers, and serves until the workbench cancels it.
"""

import time
from contextlib import chdir, suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Thread
from typing import Any

import httpx

from offblock.core.messages import text
from offblock.forecast.forecaster import load
from offblock.forecast.registry import BASE
from offblock.jobs.serve import serve
from offblock.web.listening import address_of, listen
from offblock.web.workbench.tasks import Task
from offblock.web.workbench.tasks.contents import Contents
from offblock.web.workbench.tasks.inputs import Inputs
from offblock.web.workbench.tasks.plans import with_tables

RECENT = timedelta(hours=6)
"""Files are of the present if their last actual time is less than this long ago, and they have flights to come."""

_RETRY_S = 0.2
_OF_NO_USE_WITHOUT = {"neighbours": "stands", "roster": "needs"}


def run(task: Task, question: str, options: object, data: dict[str, Any], host: str, token: str | None) -> None:
    """Serve the board at `host`. With a `token`, the service asks its clients for that.

    `data` names the files that the user has confirmed, and sums up what they hold. `question` and `options`
    are not used. They are here because this job is given the same arguments as an answer.
    """
    inputs = Inputs(task, data)
    task.begin(text("workbench.stage_board"))
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    is_present = _is_of_the_present(inputs.contents, now)
    tables = _tables_of(inputs)
    contents = inputs.contents
    # A model that was fitted on these files would know how the last day ends, so the pretrained one replays that.
    model, model_name = inputs.forecaster() if is_present else (load(BASE), BASE)
    shows = "present" if is_present else "plan" if tables and contents.coming_days else "replay"
    clocks: dict[str, dict[str, Any]] = {
        "present": {"start": now, "speed": 1},
        "plan": {"start": contents.moment, "speed": 0},
        "replay": {},
    }
    options = clocks[shows] | tables
    options["db"] = inputs.board_store()
    # This runs nothing. The page shows the user the command that would do the same.
    inputs.add_command("serve", model_name, "--replay", *inputs.file_arguments, **options)

    port, address = _free_port_and_address(host)
    result_for_page = {"port": port, "shows": shows, "commands": inputs.commands}
    service_ended = Event()
    Thread(target=_announce_once_it_answers, args=[task, address, result_for_page, service_ended], daemon=True).start()
    ops = inputs.ops
    try:
        with chdir(task.workspace):
            serve(model, replay=ops, settings=inputs.settings, host=host, port=port, token=token, **options)
    finally:
        service_ended.set()


def _tables_of(inputs: Inputs) -> dict[str, Any]:
    """Of each kind of table that the board takes, the one that was added last."""
    files = {kind: names[-1] if names else None for kind, names in inputs.data["tables"].items() if kind != "standards"}
    for kind, companion in _OF_NO_USE_WITHOUT.items():
        files[kind] = files[companion] and files[kind]
    tables = {kind: path for kind, path in with_tables(inputs, files).items() if path}
    return tables | ({"apron": inputs.contents.airports[0]} if files["stands"] or files["needs"] else {})


def _is_of_the_present(contents: Contents, now: datetime) -> bool:
    if not contents.coming_days or contents.last_movement is None:
        return False
    return timedelta(0) <= now - contents.last_movement < RECENT


def _free_port_and_address(host: str) -> tuple[int, str]:
    """The system picks a port for a socket on port 0. That socket is closed again, so the service can take the port."""
    with listen(host, 0) as probe:
        _, port, *_ = probe.getsockname()
        return port, address_of(host, probe)


def _announce_once_it_answers(task: Task, address: str, result: dict[str, Any], service_ended: Event) -> None:
    """This has its own thread, since `serve` does not return while the service runs."""
    while not service_ended.is_set():
        with suppress(httpx.TransportError):
            # Any answer will do. A proxy that the environment names must not be asked for this computer's own port.
            httpx.get(f"{address}/health", trust_env=False)
            task.announce(result)
            return
        time.sleep(_RETRY_S)
