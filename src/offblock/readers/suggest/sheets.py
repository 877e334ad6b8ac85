"""Suggesting settings for some sheets: each gets a proposal of its own, and those are then made into one."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.assembly.rejected_rows import RejectedRows
from offblock.ops.milestones import USUAL_TASKS, own_milestone
from offblock.ops.names import task_name
from offblock.readers.layouts.dialects import FLIGHTS, MILESTONE_LOG, Dialect
from offblock.readers.layouts.headers import key, mapped_names, meanings_in, named
from offblock.readers.layouts.log_names import (
    LOG_NAMES,
    OFF_BLOCK_MILESTONES,
    SOURCE_NAMES,
    STATION_NAMES,
    is_milestone_log,
)
from offblock.readers.layouts.recognition import layout_of, recognise
from offblock.readers.layouts.task_names import TASK_TIME, without_run
from offblock.readers.plausibility import doubts_about
from offblock.readers.settings import Settings
from offblock.readers.suggest.assignment import Evidence
from offblock.readers.suggest.choices import add_choices
from offblock.readers.suggest.outlines import Sample
from offblock.readers.suggest.profiles import MOST, Profile
from offblock.readers.suggest.proposal import Proposal, propose
from offblock.readers.suggest.suggestion import Certainty, Choice, ColumnMeaning, Suggestion
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.flights import read_flights
from offblock.readers.tables.movements import TIMES
from offblock.readers.tables.sheets import Sheet, sheet_of

SAMPLE_BLOCKS = 10
BLOCK_ROWS = 400
"""A long sheet is judged by stretches of rows from all through it. A stretch keeps groups of rows together."""

MOST_COLUMNS = 300
"""Columns beyond these are taken only by their names."""

_OUR_OWN_HEADERS = (
    {"carrier", "number", "origin", "destination", "sobt"},
    {"carrier", "number", "direction", "other_airport", "scheduled"},
)
"""A table that spells all of these as offblock does was made for offblock, so its names are believed."""

_OF_EITHER_DIRECTION = {
    **{frozenset(pair): name for name, pair in TIMES.items()},
    frozenset(("origin", "destination")): "other_airport",
}
"""What a column is that has one meaning in a sheet of departures and the other in a sheet of arrivals."""

_SETTINGS = ("encoding", "timezone", "station", "day_first", "date", "fill_down", "actuals_need_status", "codeshares")
_DEPARTURE_TIMES = frozenset({"aobt", "atot", *OFF_BLOCK_MILESTONES})
_TAKEN_BY_NAME = ("ardt", "tobt", "tsat", "ctot", "_at", "remote_stand", "size_code")
_STAND_INS = {"station": "ZZZZ", "day_first": True, "date": date(2024, 6, 30)}
"""The answers with which a sheet is tried while its questions are open."""


def suggestion_for(sheets: Iterable[Sheet], given: Settings, unused: Collection[str] = ()) -> Suggestion:
    """Settings for all the sheets together. Whatever the user has `given` is kept, and the rest is fitted around it.

    The columns that are `unused` get no meaning. Unlike those that `given` leaves out, one can still group by them.
    """
    layouts: dict[str, str | None] = {}
    proposals: list[Proposal] = []
    unusable: list[Proposal] = []
    headers_seen: list[list[str]] = []
    for sheet in sheets:
        dialect, _ = layout_of(sheet, Settings())
        is_known = dialect is not None and _is_whole_layout(dialect, sheet)
        layouts[sheet.name] = dialect.name if dialect and is_known else None
        # Of many exports from one system, a few are enough to look at.
        if headers_seen.count(sheet.header) >= 3 or (dialect and dialect.table not in ("flights", "task_events")):
            continue
        headers_seen.append(sheet.header)
        if dialect and is_known:
            proposal = _known_proposal(sheet, dialect, given, unused)
        else:
            proposal = _proposal_for(sheet, given, unused)
        (proposals if proposal.rows or is_known else unusable).append(proposal)

    problems = [] if proposals else [Message("suggest.no_schedule", source=each.sheet.name) for each in unusable[:1]]
    proposals = proposals or unusable[:1]
    return _joined(proposals, given, layouts, problems)


def likely_columns(sheet: Sheet, given: Settings) -> dict[str, str]:
    """For a hint in a message: the meanings that the cells suggest, where offblock would not find them by name."""
    proposal = _proposal_for(sheet, given)
    by_name = _by_name(sheet, given)
    found = (proposal.meanings[each] for each in proposal.profiles if each in proposal.meanings)
    return {each.name: each.meaning for each in found if each.meaning and by_name.get(each.name) != each.meaning}


def _by_name(sheet: Sheet, given: Settings) -> dict[str, str]:
    return {theirs: without_run(ours) for ours, theirs in reversed(layout_of(sheet, given)[1].items())}


def _proposal_for(sheet: Sheet, given: Settings, unused: Collection[str] = ()) -> Proposal:
    """Work out one sheet of unknown layout."""
    mapped = mapped_names(sheet.header, given)
    names = [name for name in sheet.header if mapped.get(name, "") is not None and name not in unused]
    rows = _sample_rows(sheet, names)
    profiles = [Profile(column) for column in rows]
    by_name = _by_name(sheet, given)
    users = {each: (ours, _sure("given")) for each in profiles if (ours := mapped.get(each.name))}
    fixed = dict(_found_by_the_reader(sheet, profiles, by_name)) | users
    sample = Sample(sheet, profiles, {column: meaning for column, (meaning, _) in fixed.items()}, by_name)
    return propose(sample, {column: evidence for column, (_, evidence) in fixed.items()}, partial(_trial, rows, given))


def _known_proposal(sheet: Sheet, dialect: Dialect, given: Settings, unused: Collection[str]) -> Proposal:
    meant = {name: meaning for name, meaning in _by_name(sheet, given).items() if name not in unused}
    proposal = Proposal(sheet, [Profile(column) for column in _sample_rows(sheet, list(meant))])
    evidence = Evidence(0, Message("suggest.known_layout", layout=dialect.name), is_sure=True)
    for column in proposal.profiles:
        proposal.give(column, meant[column.name], evidence)
    add_choices(proposal, given, replace(dialect, has_common_names=False))
    return proposal


def _is_whole_layout(dialect: Dialect, sheet: Sheet) -> bool:
    """Whether the dialect accounts for the sheet, or only shares some common names with it."""
    if dialect.table != "flights" or not dialect.has_common_names:
        return True
    if any(names.issubset(sheet.header) for names in _OUR_OWN_HEADERS):
        return True
    if dialect is MILESTONE_LOG:
        return False
    return not {"inbound_flight", "inbound_route"}.isdisjoint(meanings_in(sheet.header, dialect, {}))


def _found_by_the_reader(
    sheet: Sheet, profiles: list[Profile], by_name: Mapping[str, str]
) -> Iterator[tuple[Profile, tuple[str, Evidence]]]:
    """Tasks, targets, empty columns with our own names, and in a log of milestones also its date and airports."""
    is_log = is_milestone_log(sheet.header)
    airports = {end: LOG_NAMES[end] for end in ("inbound_origin", "destination")}
    airports["origin"] = f"{STATION_NAMES}|{SOURCE_NAMES}"
    names_the_departure = not _DEPARTURE_TIMES.isdisjoint(by_name.values())
    for column in profiles:
        ours = by_name.get(column.name, "")
        if time := TASK_TIME.fullmatch(ours):
            if time["task"] in USUAL_TASKS:
                yield column, (ours, _sure("milestone"))
            # Otherwise a time with an unknown name may be the off-block itself, and its cells must decide.
            elif names_the_departure or not _has_no_side(column.name):
                yield column, (ours, _sure("own_milestone"))
        elif ours.endswith(_TAKEN_BY_NAME) or (ours and not column.fill and key(ours) == key(column.name)):
            yield column, (ours, _sure("known_name"))
        elif is_log and ours == "date" and column.is_time and column.is_dated and not column.side:
            yield column, (ours, _sure("dates_the_clocks"))
        elif is_log and ours in airports and named([column.name], airports[ours]) and column.airport_share >= MOST:
            yield column, (ours, _sure("airport_codes")._replace(is_sure=not named([column.name], SOURCE_NAMES)))


def _has_no_side(name: str) -> bool:
    """Whether a name lacks the word for a start or an end, which would show it to be a task's."""
    milestone = own_milestone(name)
    return milestone is None or milestone.is_side_assumed


def _sure(reason: str) -> Evidence:
    return Evidence(0, Message(f"suggest.{reason}"), is_sure=True)


def _trial(rows: pl.DataFrame, given: Settings, proposal: Proposal) -> Message | None:
    """Read the sample as proposed, and say what is wrong with the result. An open time zone is tried both ways."""
    add_choices(proposal, given, FLIGHTS)
    sheet = replace(sheet_of(rows, proposal.sheet.name), title=proposal.sheet.title)
    suggestion = _joined([replace(proposal, sheet=sheet)], given, {}, [])
    questions = {each.setting for each in suggestion.questions}
    if "directions" in questions:
        return None
    answers: dict[str, Any] = {setting: value for setting, value in _STAND_INS.items() if setting in questions}
    settings = replace(suggestion.settings, needed_days=None, **answers)
    if "station" in questions and settings.timezone in (None, "local"):
        settings = replace(settings, timezone="UTC")
    elif "timezone" in questions:
        return _doubt(sheet, replace(settings, timezone="local")) and _doubt(sheet, replace(settings, timezone="UTC"))
    return _doubt(sheet, settings)


def _doubt(sheet: Sheet, settings: Settings) -> Message | None:
    try:
        columns = Columns(sheet, *recognise(sheet, settings), settings)
        if columns.dialect.table != "flights":
            return None
        flights = columns.sound_rows(read_flights(columns), RejectedRows())
        if len(flights) < len(columns) / 2:
            return Message("suggest.most_rows_lost")
        return next(doubts_about(flights, columns), None)
    except OffblockError as error:
        return error.message


def _sample_rows(sheet: Sheet, names: list[str]) -> pl.DataFrame:
    names = names[:MOST_COLUMNS]
    rows = sheet.load(names).select(pl.selectors.by_name(*names))
    if len(rows) <= SAMPLE_BLOCKS * BLOCK_ROWS:
        return rows
    step = (len(rows) - BLOCK_ROWS) // (SAMPLE_BLOCKS - 1)
    return pl.concat(rows.slice(block * step, BLOCK_ROWS) for block in range(SAMPLE_BLOCKS))


def _joined(
    proposals: list[Proposal], given: Settings, layouts: dict[str, str | None], problems: list[Message]
) -> Suggestion:
    suggestion = Suggestion(_columns(proposals, given), _choices(proposals, given), layouts, problems)
    # With no schedule no column was judged, and the user may yet name one in the saved file.
    for proposal in () if problems else proposals:
        suggestion = _without_unwanted_columns(suggestion, proposal.sheet)
    return suggestion


def _columns(proposals: list[Proposal], given: Settings) -> list[ColumnMeaning]:
    """One meaning for each name, over all the sheets."""
    columns: dict[str, ColumnMeaning] = {}
    for proposal in proposals:
        examples = {each.name: each.examples for each in proposal.profiles}
        found = {each.name: each for each in proposal.meanings.values()}
        for name in proposal.sheet.header:
            unused = ColumnMeaning(name, None, Certainty.SURE, Message("suggest.unused"), (), examples.get(name, ()))
            new = found.get(name, unused)
            old = columns.setdefault(name, new)
            if old.meaning is None:
                columns[name] = new
            elif shared := _OF_EITHER_DIRECTION.get(frozenset((old.meaning, new.meaning or ""))):
                columns[name] = replace(old, meaning=shared, alternatives=())
    for theirs, ours in given.columns.items():
        meaning = task_name(ours)
        name = next((name for name in columns if key(name) == key(theirs)), theirs) if theirs not in columns else theirs
        cells = columns[name].examples if name in columns else ()
        columns[name] = ColumnMeaning(name, meaning, Certainty.SURE, Message("suggest.given"), (), cells, not meaning)
    return list(columns.values())


def _choices(proposals: list[Proposal], given: Settings) -> list[Choice]:
    """Of several choices for one setting, the user's holds, and then the surest."""
    reason = Message("suggest.given")
    values = {name: getattr(given, name) for name in _SETTINGS if getattr(given, name) != getattr(Settings(), name)}
    found = [Choice(name, value, Certainty.SURE, reason) for name, value in values.items()]
    for table, words in (("statuses", given.statuses), ("directions", given.directions)):
        found += [Choice(table, meaning, Certainty.SURE, reason, word=word) for word, meaning in words.items()]
    proposed = [choice for proposal in proposals for choice in proposal.choices]
    found += sorted(proposed, key=lambda each: list(Certainty).index(each.certainty))
    chosen: dict[tuple[str, str | None], Choice] = {}
    for choice in found:
        chosen.setdefault((choice.setting, choice.word), choice)
    return list(chosen.values())


def _without_unwanted_columns(suggestion: Suggestion, sheet: Sheet) -> Suggestion:
    """Leave out each unused column that would be taken for its name. Leaving one out may bring in the next."""
    while True:
        settings = suggestion.settings
        _, taken = layout_of(sheet, settings)
        unwanted = set(taken.values()) - set(settings.columns) & set(sheet.header[:MOST_COLUMNS])
        if not unwanted:
            return suggestion
        reason = Message("suggest.left_out")
        columns = [
            replace(c, must_be_left_out=True, reason=reason) if c.name in unwanted else c for c in suggestion.columns
        ]
        suggestion = replace(suggestion, columns=columns)
