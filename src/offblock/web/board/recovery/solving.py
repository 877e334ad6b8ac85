"""The long work on plans. Each function here runs in a `SolverProcess`."""

import json
import pickle
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import polars as pl
from pydantic_core import to_json

from offblock.core.errors import OffblockError
from offblock.core.export import write_table
from offblock.core.messages import LANGUAGES, Message, in_language
from offblock.planning.recovery.day.building import Assumptions, Day
from offblock.planning.recovery.day.deciding import decided_problem
from offblock.planning.recovery.day.drawing import Drawn
from offblock.planning.recovery.day.schedule import State
from offblock.planning.recovery.results.rechecking import new_breaches
from offblock.planning.recovery.results.recovery import Effort, Question, Recovery
from offblock.planning.recovery.search.solving import deadline_after_compiling
from offblock.planning.recovery.tables.plans import read_plan
from offblock.web.board.boards_words import in_boards_words
from offblock.web.board.recovery.actions import legs_by_id, offered_plan, state_of
from offblock.web.board.recovery.display import displayed
from offblock.web.board.recovery.offer import Choice, Offer, OfferedPlan
from offblock.web.board.recovery.plan_files import FILE_TYPES, FileKind, Files

THREADS = 1
"""The other cores are the service's."""

LEAST_SEARCH_S = 4
"""A busy service answers later. With no time for the search, it would offer only to do nothing."""


def make_offer(
    carrier: str,
    drawn: Drawn,
    assumptions: Assumptions,
    choices: Sequence[Choice],
    previous: pl.DataFrame | None,
    seconds: float,
) -> Offer:
    """With choices, the `previous` plan is revised. With none, all aims are searched for afresh."""
    deadline = time.monotonic() + seconds
    day = replace(drawn.day(assumptions), names_zones=True)
    kept, lapsed = _still_possible(day, choices)
    question = Question([choice.as_decision() for choice in kept], read_plan(previous) if kept else None)
    effort = Effort(deadline - time.monotonic(), threads=THREADS, least_search_s=LEAST_SEARCH_S)
    recovery = question.answer(day, effort)
    # Flights have left since the previous plan, which is no news to its reader.
    notes = [note for note in recovery.notes if note.code != "recovery.plan_rows_unused"]
    recovery = replace(recovery, notes=notes)

    offer_id, shown = uuid4().hex, {}
    for language in LANGUAGES:
        with in_language(language):
            dropped = [str(in_boards_words(choice.lapse, day.main_airport)) for choice in lapsed]
            shown[language] = to_json({"id": offer_id, "lapsed": dropped, **displayed(recovery)})
    plans = [offered_plan(option, drawn.ops) for option in recovery.options]
    keys = {choice.key for choice in kept}, {choice.key for choice in lapsed}
    return Offer(offer_id, carrier, drawn.outlook.at, plans, *keys, shown, pickle.dumps(recovery))


def overtaking_news(drawn: Drawn, assumptions: Assumptions, plans: Sequence[OfferedPlan]) -> list[list[Message]]:
    """For each plan, what has happened to its flights, or else the rules that it has come to break."""
    day = replace(drawn.day(assumptions), names_zones=True)
    return [list(_changed_flights(day, plan)) or _broken_rules(day, plan) for plan in plans]


def answer_as_json(
    drawn: Drawn, assumptions: Assumptions, question: Question, deadline: float, is_fixed: bool, seed: int
) -> str:
    """`deadline` is by `time.monotonic`, which all the processes of a computer share."""
    day = drawn.day(assumptions)
    deadline = deadline_after_compiling(deadline, is_fixed=is_fixed)
    return json.dumps(question.answer(day, Effort(deadline - time.monotonic(), seed, THREADS)).to_dict())


def download(pickled: bytes, place: int, kind: FileKind) -> bytes:
    """The workbook, the re-bookings or the draft messages of one plan."""
    return _file(_with_plan_first(pickled, place), kind)


def all_files(pickled: bytes, place: int) -> Files:
    recovery = _with_plan_first(pickled, place)
    files: dict[FileKind, dict[str, bytes]] = {kind: {} for kind in FILE_TYPES}
    for kind, language in product(FILE_TYPES, LANGUAGES):
        with in_language(language):
            files[kind][language] = _file(recovery, kind)
    return files


def _with_plan_first(pickled: bytes, place: int) -> Recovery:
    recovery: Recovery = pickle.loads(pickled)
    return recovery.choosing(recovery.options[place])


def _file(recovery: Recovery, kind: FileKind) -> bytes:
    if kind == "messages":
        return recovery.best.message_file().encode()
    with TemporaryDirectory() as folder:
        path = Path(folder, FILE_TYPES[kind].name)
        if kind == "rebookings":
            write_table(recovery.best.rebookings(), path)
        else:
            recovery.to_html(path)
        return path.read_bytes()


def _still_possible(day: Day, choices: Sequence[Choice]) -> tuple[list[Choice], list[Choice]]:
    """The choices that can be kept, and the others, such as those about a flight that has left."""
    kept, lapsed = [], []
    problem = day.problem
    for choice in choices:
        action = choice.action
        is_too_soon = action.new_sobt is not None and day.minute(action.new_sobt) < day.problem.start
        try:
            if choice.stance == "lock" and action.flight_id is None and is_too_soon:
                lapsed.append(choice)
            else:
                problem = decided_problem(day, [choice.as_decision()], None, problem)
                kept.append(choice)
        except OffblockError:
            lapsed.append(choice)
    return kept, lapsed


def _changed_flights(day: Day, plan: OfferedPlan) -> Iterator[Message]:
    legs = legs_by_id(day)
    for action in plan.actions:
        if action.flight_id is None or action.was is None:
            continue
        leg = legs.get(action.flight_id)
        if leg is None or leg.state is State.GONE:
            yield Message("desk.flight_left", flight=action.name)
        elif leg.state is State.CANCELLED:
            yield Message("desk.flight_cancelled", flight=action.name)
        else:
            for part, then, now in zip(action.was._fields, action.was, state_of(leg, day), strict=True):
                if then != now:
                    yield Message(f"desk.flight_new_{part}", flight=action.name)


def _broken_rules(day: Day, plan: OfferedPlan) -> list[Message]:
    breaches = new_breaches(day, plan.table, plan.already_broken) if plan.actions else []
    return [Message("desk.now_breaks", rule=breach) for breach in breaches]
