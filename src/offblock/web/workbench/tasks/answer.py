"""Each question as one request, whose page is the answer. The planners' questions are in `plans.py`."""

import warnings
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.forecast.events import Event
from offblock.forecast.registry import BASE
from offblock.jobs import risk
from offblock.jobs.backtest import BacktestRequest
from offblock.jobs.bn import ServiceRequest
from offblock.jobs.causes import CausesRequest
from offblock.jobs.compliance import ComplianceRequest
from offblock.jobs.forecast import ForecastRequest
from offblock.jobs.outlook import OutlookRequest
from offblock.jobs.process import ProcessRequest
from offblock.jobs.punctuality import PunctualityRequest
from offblock.jobs.request import Result
from offblock.report.plain_words import without_commands
from offblock.report.workbook import draft_of
from offblock.web.workbench.tasks import Task, plans
from offblock.web.workbench.tasks.assessments import Assessments
from offblock.web.workbench.tasks.inputs import Inputs, in_files
from offblock.web.workbench.tasks.option_lists import chosen_period
from offblock.web.workbench.workspace import MODELS, WORKBOOK_DRAFT

Options = dict[str, Any]

_NOT_FOR_SSIM = ("schedule.not_for_ssim", "schedule.too_many_itineraries")


def run(task: Task, question: str, options: dict[str, str], data: dict[str, Any]) -> dict[str, Any]:
    """Write the answer's page and its workbook's draft into the job's folder, and give the summary for the browser.

    `options` are the user's choices from the lists in `offers.py`, and `data` tells of the confirmed files.
    """
    inputs = Inputs(task, data)
    task.begin(text("workbench.stage_answering"))
    # The preview has shown the remarks on reading, and each page has its own cautions.
    with warnings.catch_warnings(action="ignore"):
        found = _QUESTIONS[question](inputs, {name: value or None for name, value in options.items()})
        assert found.page, "every question is answered with a page"
        page = found.page()
    task.begin(text("workbench.stage_writing"))
    page.write(task.folder / "report.html")
    draft_of(page.content).save(task.folder / WORKBOOK_DRAFT)
    return {
        "answer": page.content.answer,
        "remarks": [without_commands(str(caution)) for caution in inputs.cautions],
        "commands": inputs.commands,
        "downloads": inputs.downloads,
        **inputs.extras,
    }


def _punctuality(inputs: Inputs, options: Options) -> Result[Any]:
    return inputs.run(PunctualityRequest, "punctuality.html", _with_days(options))


def _change(inputs: Inputs, options: Options) -> Result[Any]:
    return inputs.run(PunctualityRequest, "change.html", _with_days(options), {"change_out": "change.xlsx"})


def _season(inputs: Inputs, options: Options) -> Result[Any]:
    asked = _with_days(options) | {"block_budget": float(options["block_budget"])}
    outputs = {"schedule_out": "timetable.ssim", "blocks_out": "blocks.xlsx", "turns_out": "turns.xlsx"}
    try:
        return inputs.run(PunctualityRequest, "season.html", asked, outputs)
    except OffblockError as error:
        if error.code not in _NOT_FOR_SSIM:
            raise
    inputs.cautions.append(text("workbench.not_for_ssim"))
    return inputs.run(PunctualityRequest, "season.html", asked, outputs | {"schedule_out": "timetable.csv"})


def _tomorrow(inputs: Inputs, options: Options) -> Result[Any]:
    day = inputs.contents.coming_days[date.fromisoformat(options.pop("day"))]
    asked = {
        "at": day.as_of,
        "start": day.start,
        "end": day.end,
        **plans.with_tables(inputs, options),
        **_event(inputs),
    }
    return inputs.run(ForecastRequest, "tomorrow.html", asked, with_own_model=True)


def _outlook(inputs: Inputs, options: Options) -> Result[Any]:
    day = inputs.contents.coming_days[date.fromisoformat(options.pop("day"))]
    at = max(day.as_of, day.start)
    asked = {"at": at, "hours": round((day.end - at) / timedelta(hours=1), 2), **plans.with_tables(inputs, options)}
    return inputs.run(OutlookRequest, "outlook.html", asked, with_own_model=True)


def _trust(inputs: Inputs, _: Options) -> Result[Any]:
    # The model that is tested is the kind that forecasts tomorrow.
    models = ["rule", "net" if inputs.can_learn else BASE]
    return inputs.run(BacktestRequest, "backtest.html", {"models": models, **_event(inputs)}, forecasts=False)


def _handling(inputs: Inputs, options: Options) -> Result[Any]:
    return inputs.run(ProcessRequest, "handling.html", _with_midnights(inputs, options))


def _compliance(inputs: Inputs, options: Options) -> Result[Any]:
    return inputs.run(ComplianceRequest, "compliance.html", _with_midnights(inputs, plans.with_tables(inputs, options)))


def _service_time(inputs: Inputs, options: Options) -> Result[Any]:
    return inputs.run(ServiceRequest, "service-time.html", options)


def _causes(inputs: Inputs, options: Options) -> Result[Any]:
    return inputs.run(CausesRequest, "causes.html", _with_days(options))


def _risk(inputs: Inputs, options: Options) -> Result[Any]:
    label, table = options["label"], in_files(options["table"])
    assessments = Assessments.read(inputs.data["risk_files"])
    names = [options["assessed"]] if options["assessed"] else assessments.rated(label) or list(assessments.tables)
    past = in_files(names[0]) if len(names) == 1 else inputs.prepare("ratings", assessments.joined(names), ".parquet")
    inputs.add_command("risk", "fit", past, label=label, out="risk.model")
    inputs.add_command("risk", "score", "risk.model", table, report="risk.html")
    with chdir(inputs.task.workspace):
        fitted = risk.RiskFitRequest(past, label, out=inputs.task.workspace / MODELS / "risk.model").run()
    # What fitting noticed is no part of a saved model or of its page, and the command prints it instead.
    inputs.cautions.append(text("workbench.learned_from", label=label, files=text("workbench.comma").join(names)))
    inputs.cautions += [*(each for each in fitted.closing if each.code == "risk.accuracy"), *fitted.cautions]
    return risk.RiskScoreRequest(replace(fitted.value, findings=None), options["table"]).run()


def _with_days(options: Options) -> Options:
    """The options with their period as `start` and `end`, for a report that has its own rule for a day's clock."""
    start, end = chosen_period(options)
    return {"start": start and str(start), "end": end and str(end), **options}


def _with_midnights(inputs: Inputs, options: Options) -> Options:
    """The same, as instants at the busiest airport."""
    start, end = (
        day and datetime.combine(day, time(), ZoneInfo(inputs.contents.zone)) for day in chosen_period(options)
    )
    return {"start": start, "end": end, **options}


def _event(inputs: Inputs) -> Options:
    """The event is named only if it is not the default."""
    event = inputs.contents.event
    return {} if event is Event.OFFBLOCK else {"event": event.value}


_QUESTIONS: dict[str, Callable[[Inputs, Options], Result[Any]]] = {
    "punctuality": _punctuality,
    "change": _change,
    "season": _season,
    "tomorrow": _tomorrow,
    "outlook": _outlook,
    "trust": _trust,
    "recover": plans.recover,
    "stands": plans.stands,
    "resources": plans.resources,
    "handling": _handling,
    "compliance": _compliance,
    "service_time": _service_time,
    "causes": _causes,
    "risk": _risk,
}
