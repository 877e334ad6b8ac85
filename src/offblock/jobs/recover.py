"""The job `recover`: plans for a disrupted day."""

import os
import time
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from offblock.core.errors import OffblockError
from offblock.core.files import check_table_name, write_text
from offblock.core.messages import audience
from offblock.forecast.registry import BASE
from offblock.jobs.arguments import FILES, File, MinimumTurn, Report, any_name, table_file
from offblock.jobs.forecast_arguments import ModelOption, forecaster_of
from offblock.jobs.outlook import LooksAhead
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result

if TYPE_CHECKING:
    from offblock.planning.recovery.day.building import Day
    from offblock.planning.recovery.results.recovery import Recovery
    from offblock.planning.recovery.solved_instance import SolvedInstance
    from offblock.planning.recovery.tables.costs import CostSource
    from offblock.planning.recovery.tables.decisions import DecisionSource
    from offblock.planning.recovery.tables.rows import RowSource
    from offblock.readers import Archive, Source

USUAL_SECONDS = 30
MOST_SECONDS = 3600
LONGEST_START_S = 10
"""A process that is older than this when the command begins has done other things, which do not count."""

EXIT_S = 0.3
"""Python takes this long to end."""

MESSAGE_SUFFIXES = (".txt", ".asm")

_NOT_FOR_AN_INSTANCE = (
    *("at", "disruptions", "bookings", "crews", "costs", "minimum_turn", "carrier", "decisions", "previous", "plan"),
    *("rebookings_out", "messages_out", "report"),
)


def _table(help: str) -> Argument:
    return Argument(help, "TABLE", "Or a list of such rows.", reads=True)


def _check_messages_name(path: Path) -> None:
    if path.suffix.lower() not in MESSAGE_SUFFIXES:
        raise OffblockError("recovery.messages_name", path=path)


@dataclass(frozen=True)
class RecoverRequest(LooksAhead["Recovery | SolvedInstance"]):
    """Recover a disrupted day: delay, swap, cancel and ferry flights, and re-book passengers, at the least cost.

    It gives up to three plans beside doing nothing. Each is checked against every rule, and flown through the
    outlook's scenarios for the range of its cost. Given the folder of a ROADEF 2009 instance in place of flights, it
    writes that challenge's two files into the output folder.

    Returns
    -------
    Recovery
        Its `table` has each departure of the best plan. `again` revises that plan, and `check` costs one of your own.

    Examples
    --------
    >>> import offblock
    >>> ops = offblock.simulate(days=2, aircraft=6, apron=False)
    >>> closed = [{"kind": "closed", "subject": "ORD", "from": "2024-01-09T15:00Z", "until": "2024-01-09T17:00Z"}]
    >>> recovery = offblock.recover(ops, at="2024-01-09T12:00Z", hours=8, disruptions=closed, seconds=1)
    >>> recovery.best.broken, recovery.saving["saving"] >= 0
    ([], True)
    """

    command = "recover"
    connections: ClassVar[None] = None  # type: ignore[misc]
    airport: ClassVar[None] = None  # type: ignore[misc]

    source: Annotated["Source | Archive", replace(FILES, is_required_in_command=True)] = ()
    _: KW_ONLY
    bookings: Annotated["RowSource | None", _table("Who travels: columns flights and passengers.")] = None
    crews: Annotated["RowSource | None", _table("Duties and reserves: columns duty, flights and latest_end.")] = None
    costs: Annotated[
        "CostSource | None",
        Argument("Your own costs: a TOML file, or a table of cost and value.", "FILE", "Or a dictionary.", reads=True),
    ] = None
    minimum_turn: MinimumTurn = None
    hours: Annotated[float, Argument("Plan the departures due within this time; 42 at most.", "N")] = 24
    carrier: Annotated[str | None, Argument("Plan only this carrier's flights.", "CODE")] = None
    interchangeable: Annotated[bool, Argument("Let any of a carrier's aircraft of unknown type be swapped.")] = False
    decide_within: Annotated[int, Argument("Leave this long for deciding: no action is needed sooner.", "MIN")] = 0
    seconds: Annotated[
        float | None,
        Argument("The most time to take, from start to end. By default 30, besides compiling on the first run.", "N"),
    ] = None
    decisions: Annotated[
        "DecisionSource | None",
        replace(
            _table("Actions to lock or forbid: columns decision, action and flight."), python="Or Lock and Forbid."
        ),
    ] = None
    previous: Annotated["RowSource | None", _table("An earlier plan, to be changed as little as possible.")] = None
    plan: Annotated[
        "RowSource | None", _table("A plan of your own, to be checked and costed. None is searched for.")
    ] = None
    scenarios: Annotated[int, Argument("How many possible futures to draw.", "N")] = 300
    seed: Annotated[int, Argument("Seeds the scenarios and the search.", typer={"min": 0})] = 0
    model: ModelOption = BASE
    out: Annotated[
        File,
        Argument(
            "Write the best plan as .csv, .parquet, .xlsx or .json. For ROADEF, a folder.", "FILE", writes=any_name
        ),
    ] = None
    rebookings_out: Annotated[File, table_file("Write the passengers who are re-booked or stranded.")] = None
    messages_out: Annotated[File, Argument("Write draft ASM messages.", "FILE.txt", writes=_check_messages_name)] = None
    report: Report = None

    @classmethod
    def from_command(cls, **named: Any) -> Self:
        return cls(**named)

    @property
    def _limit_s(self) -> float:
        return USUAL_SECONDS if self.seconds is None else self.seconds

    def work(self) -> Result["Recovery | SolvedInstance"]:
        if not 0 < self._limit_s <= MOST_SECONDS:
            raise OffblockError("recovery.seconds_out_of_range", most=MOST_SECONDS)
        deadline = time.monotonic() + self._limit_s - _start_and_exit_s()
        folder = self._instance_folder()
        return self._solve_instance(folder, deadline) if folder else self._recover(deadline)

    def _instance_folder(self) -> Path | None:
        from offblock.planning.recovery.roadef import is_instance

        sources = self.source if isinstance(self.source, list | tuple) else [self.source]
        only = sources[0] if len(sources) == 1 else None
        return Path(only) if isinstance(only, str | os.PathLike) and is_instance(Path(only)) else None

    def _solve_instance(self, folder: Path, deadline: float) -> Result["Recovery | SolvedInstance"]:
        from offblock.planning.recovery.solved_instance import SolvedInstance

        if given := [name for name in _NOT_FOR_AN_INSTANCE if getattr(self, name) is not None]:
            raise OffblockError("recovery.not_for_an_instance", folder=folder, name=given[0].replace("_", "-"))
        if self.out and Path(self.out).is_file():
            raise OffblockError("recovery.out_is_no_folder", path=self.out)
        solved = SolvedInstance.of(folder, deadline=deadline, is_fixed=self.seconds is not None, seed=self.seed)
        return Result(solved, solved.cautions, solved.to_dict, writers={"out": solved.write}, closing=[solved.summary])

    def _recover(self, deadline: float) -> Result["Recovery | SolvedInstance"]:
        from offblock.planning.recovery.results.recovery import Effort, Question
        from offblock.planning.recovery.search.solving import deadline_after_compiling

        if self.out:
            check_table_name(Path(self.out))
        question = Question.read(self.decisions, self.previous, self.plan, self.reading())
        day = self._day()
        deadline = deadline_after_compiling(deadline, is_fixed=self.seconds is not None)
        effort = Effort(deadline - time.monotonic(), self.seed)
        recovery = replace(question.answer(day, effort), effort=replace(effort, seconds=self._limit_s))
        result: Result[Recovery | SolvedInstance] = Result(
            recovery, recovery.cautions, recovery.to_dict, recovery.page, simulated=recovery.simulated
        )
        result = self.with_tables(result, out=lambda: recovery.table, rebookings_out=recovery.best.rebookings)
        if not self.messages_out:
            return result
        drafts = recovery.best.message_file()
        return replace(result, writers={**result.writers, "messages_out": partial(write_text, drafts)})

    def _day(self) -> "Day":
        from offblock.ops.standards import MinimumTurns
        from offblock.outlook.day_ahead import needed_days
        from offblock.planning.recovery.day.building import Assumptions
        from offblock.planning.recovery.day.drawing import draw
        from offblock.planning.recovery.tables.bookings import read_bookings
        from offblock.planning.recovery.tables.costs import read_costs
        from offblock.planning.recovery.tables.crews import read_crews

        reading = self.reading()
        at, disruptions = self.as_of(), self.given_disruptions()
        model = forecaster_of(self.model)
        assumptions = Assumptions(
            bookings=read_bookings(self.bookings, reading),
            crews=read_crews(self.crews, reading),
            costs=read_costs(self.costs),
            minimum_turns=model.minimum_turns
            if self.minimum_turn is None
            else MinimumTurns.parse(str(self.minimum_turn)),
            **self.pick("hours", "interchangeable", "decide_within"),
        )
        ops = self.record(self.source, needed_days=needed_days(model, at))
        drawn = draw(model, ops, at, disruptions, assumptions, **self.pick("carrier", "scenarios", "seed"))
        return drawn.day(assumptions)


def _start_and_exit_s() -> float:
    """The time that the command has taken to start, and will take to end. A call from Python has neither."""
    if not audience().uses_command:
        return 0
    import psutil

    process = psutil.Process()
    # The system gives a process's start in whole seconds on some computers. Its processor time is a lower bound.
    age_s = max(time.time() - process.create_time(), process.cpu_times().user)
    return age_s + EXIT_S if age_s <= LONGEST_START_S else 0


recover = python_call(RecoverRequest)
