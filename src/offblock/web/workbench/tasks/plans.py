"""The planners' questions: recovery, stands, and vehicles and staff. They forecast with the pretrained model."""

from typing import Any

import polars as pl

from offblock.core.export import as_text_times
from offblock.core.messages import in_language, text
from offblock.jobs.recover import RecoverRequest
from offblock.jobs.request import Result
from offblock.jobs.resources import ResourcesRequest
from offblock.jobs.stands import StandsRequest
from offblock.outlook.disruption_table import COLUMNS as DISRUPTION_COLUMNS
from offblock.readers.tables.declared import headings_in
from offblock.readers.tables.sheets import ROW
from offblock.readers.tables.table import numbered_rows, sheets_of_table
from offblock.web.workbench.small_tables import SMALL_TABLES
from offblock.web.workbench.tasks.inputs import Inputs, in_files
from offblock.web.workbench.tasks.option_lists import chosen_moment

MOST_ACTIONS_LISTED = 100

Options = dict[str, Any]


def recover(inputs: Inputs, options: Options) -> Result[Any]:
    """The data has a `revision` if the user has locked or rejected actions of an earlier answer."""
    from offblock.planning.recovery.search.solving import wait_for_compiler

    asked = _from_the_moment(inputs, options) | {"seconds": float(options["seconds"])}
    del asked["revises"], asked["decided"]
    revision = inputs.data.get("revision", {"decisions": []})
    if revision["decisions"]:
        decisions = pl.DataFrame(revision["decisions"], infer_schema_length=None).drop("words").cast(pl.String)
        asked |= {"decisions": inputs.prepare("decisions", decisions), "previous": revision["plan"]}
    outputs = {"out": "plan.xlsx", "rebookings_out": "rebookings.xlsx", "messages_out": "messages.txt"}
    # Neither reading nor the first compiling after an installation may use up the search's seconds.
    _ = inputs.ops
    wait_for_compiler()
    # A command counts the time that its process took to start, but this process may have done other work.
    with in_language(None, with_flags=False):
        result = inputs.run(RecoverRequest, "recovery.html", asked, outputs)
    best = result.value.best
    inputs.extras |= {
        "plan": inputs.prepare("plan", best.table),
        "decisions": revision["decisions"],
        "actions": [*map(_action_view, as_text_times(best.actions().head(MOST_ACTIONS_LISTED)).to_dicts())],
    }
    return result


def stands(inputs: Inputs, options: Options) -> Result[Any]:
    aim = options.pop("aim")
    asked = _from_the_moment(inputs, options) | {"gap": int(options["gap"])}
    asked |= {"check": aim == "check", "afresh": aim == "afresh"}
    return inputs.run(StandsRequest, "stands.html", asked, {"out": "stand_plan.xlsx", "moves_out": "moves.xlsx"})


def resources(inputs: Inputs, options: Options) -> Result[Any]:
    asked = _from_the_moment(inputs, options) | {"level": float(options["level"])}
    asked["shift_hours"] = [*map(float, options["shift_hours"].split(","))]
    outputs = {"out": "demand.xlsx", "shortfalls_out": "shortfalls.xlsx", "shifts_out": "shifts.xlsx"}
    if not asked["needs"]:
        outputs["needs_out"] = "proposed_needs.csv"
    return inputs.run(ResourcesRequest, "resources.html", asked, outputs)


def with_tables(inputs: Inputs, options: Options) -> Options:
    """The options with each small table as its path from the workspace. The disruptions include those entered."""
    paths = {kind: in_files(name) for kind, name in options.items() if kind in SMALL_TABLES and name}
    if "disruptions" in options and inputs.data["entered"]:
        paths["disruptions"] = inputs.prepare(
            "disruptions", _disruptions(options["disruptions"], inputs.data["entered"])
        )
    return options | paths


def _from_the_moment(inputs: Inputs, options: Options) -> Options:
    at = chosen_moment(options, inputs.contents)
    return {"at": at, **with_tables(inputs, options), "hours": float(options["hours"])}


def _disruptions(file: str | None, entered: list[dict[str, Any]]) -> pl.DataFrame:
    """The file's rows and then the entered ones. The file's headings stay, since they may name its time zone."""
    rows = pl.DataFrame(entered, infer_schema_length=None).cast(pl.String)
    if file is None:
        return rows
    sheets = sheets_of_table(file, lambda header: len(headings_in(header, DISRUPTION_COLUMNS)))
    own = [as_text_times(numbered_rows(sheet).drop(ROW)).cast(pl.String) for sheet in sheets]
    return pl.concat([*own, rows.rename(headings_in(own[0].columns, DISRUPTION_COLUMNS))], how="diagonal")


def _action_view(row: dict[str, Any]) -> dict[str, Any]:
    """One action in words, with the rows of a table of decisions that would lock it and forbid it."""
    action = row["action"]
    flight = f"{row['carrier'] or ''}{row['number']}"
    facts = {"flight": flight, "origin": row["origin"], "destination": row["destination"] or ""}
    words = text(f"workbench.action_{action}", aircraft=row["new_registration"], minutes=row["delay_min"] or 0, **facts)
    if action == "ferry":
        named = {"registration": row["registration"], "origin": row["origin"], "destination": row["destination"]}
        lock = {"action": action, "time": row["new_sobt"], **named}
        forbid = {"action": action, "origin": row["origin"], "destination": row["destination"]}
    else:
        forbid = {"flight": row["id"], "action": action}
        if action == "swap":
            forbid["registration"] = row["new_registration"]
        lock = forbid | ({"time": row["new_sobt"]} if action == "delay" else {})
    return {
        "words": words,
        "lock": {"decision": "lock", "words": words, **lock},
        "forbid": None if action == "keep" else {"decision": "forbid", "words": words, **forbid},
    }
