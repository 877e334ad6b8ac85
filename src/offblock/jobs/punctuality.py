"""The job `punctuality`: how punctual the flights were."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from offblock.core.errors import OffblockError
from offblock.core.files import check_schedule_name
from offblock.core.messages import Message
from offblock.jobs.arguments import File, Files, MinimumTurn, Report, SelectsDepartures, TableOut, table_file
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result

if TYPE_CHECKING:
    from offblock.ops.instants import Instant
    from offblock.punctuality.analysis import Punctuality
    from offblock.punctuality.retiming import Limits


@dataclass(frozen=True)
class PunctualityRequest(SelectsDepartures["Punctuality"]):
    """Report how punctual the flights were, why that changed, and where knock-on delay began.

    If the period has a start, the period before it is given for comparison. Its times are on each airport's own clock,
    unless they or the time zone say otherwise. The flights need not fit in memory.

    Returns
    -------
    Punctuality

    Examples
    --------
    >>> import offblock
    >>> result = offblock.punctuality(offblock.simulate(days=3), by="day")
    >>> result.table.columns[:3]
    ['day', 'flights', 'cancelled']
    """

    command = "punctuality"
    takes_several_sources = True

    source: Files
    _: KW_ONLY
    by: Annotated[str, Argument("all, airport, carrier, route, hour, day, month or any column.", "COLUMN")] = "airport"
    against: Annotated[
        str | None,
        Argument("Compare with: previous, last-year, a month, a first day, or FROM/TO.", "PERIOD"),
    ] = None
    measures: Annotated[File, Argument("Adjust the measures, or add your own.", "FILE.toml", reads=True)] = None
    minimum_turn: MinimumTurn = None
    retime: Annotated[
        "int | Limits | None",
        Argument("Propose retimings of at most this many minutes.", "MIN", "Or within `Limits`.", command_type=int),
    ] = None
    most_moves: Annotated[int | None, Argument("Retime at most this many flights of each carrier.", "N")] = None
    keep: Annotated[Sequence[str], Argument("A flight or airport whose times must stay.", "NAME", repeats=True)] = ()
    choose_until: Annotated[
        "Instant | None",
        Argument("Choose retimings on the flights before this, and judge them on the rest.", "TIME"),
    ] = None
    block_budget: Annotated[
        float | None, Argument("The minutes of block time that the mean flight may gain. By default none.", "MIN")
    ] = None
    season: Annotated[str | None, Argument("The new timetable's days: S25, W25 or FIRST/LAST.", "SEASON")] = None
    out: TableOut = None
    change_out: Annotated[File, table_file("Write the change from the period before, shared out in points.")] = None
    knock_on: Annotated[File, table_file("Write each flight's knock-on delay and its origin.")] = None
    moves: Annotated[File, table_file("Write the proposed retimings.")] = None
    blocks_out: Annotated[File, table_file("Write the advised block time of each carrier and route.")] = None
    turns_out: Annotated[File, table_file("Write the advised turn time before each carrier's routes.")] = None
    schedule_out: Annotated[
        File, Argument("Write the new timetable, as .ssim or as a table.", "FILE", writes=check_schedule_name)
    ] = None
    report: Report = None

    @property
    def asks_for_schedule(self) -> bool:
        return bool(self.blocks_out or self.turns_out or self.schedule_out) or self.block_budget is not None

    def work(self) -> Result["Punctuality"]:
        from offblock.core.export import write_table
        from offblock.ops.export import write_with_local_times
        from offblock.ops.instants import instant
        from offblock.ops.standards import MinimumTurns
        from offblock.punctuality.analysis import measure
        from offblock.punctuality.change.periods import Against
        from offblock.punctuality.measures import Measures
        from offblock.punctuality.retiming import Limits
        from offblock.punctuality.schedule.proposal import Wishes
        from offblock.punctuality.schedule.timetable import season_of
        from offblock.punctuality.scope import Scope
        from offblock.punctuality.tally import GROUPS, TAKEN_NAMES
        from offblock.readers.layouts.known_header import with_known_header

        against = Against.parse(self.against or "previous") if self.against or self.change_out else None
        timezone = self.reading().timezone
        zone = None if timezone == "local" else timezone
        scope = Scope.read(self.start, self.end, self.airport, self.carrier, zone)
        measures = Measures.load(self.measures, taken_names=TAKEN_NAMES)
        minimum_turns = MinimumTurns() if self.minimum_turn is None else MinimumTurns.parse(str(self.minimum_turn))
        retime = self.retime
        limits = retime if retime is None or isinstance(retime, Limits) else Limits(retime, self.most_moves, self.keep)
        cut = instant(self.choose_until, Message("punctuality.choose_until"), zone) if self.choose_until else None
        keeps_from_retiming = self.keep and not self.asks_for_schedule
        if limits is None and (cut or self.most_moves is not None or keeps_from_retiming or self.moves):
            raise OffblockError("punctuality.needs_retime")
        if self.season and not self.schedule_out:
            raise OffblockError("schedule.season_needs_timetable")
        season = season_of(self.season) if self.season else None
        wishes = Wishes(self.block_budget or 0, limits.keep if limits else self.keep, season, bool(self.schedule_out))

        log = self.record(self.source, inputs=None if self.by in GROUPS else [self.by])
        read_as = with_known_header(self.reading().columns, self.by)
        found = measure(
            log, self.by, scope, measures, minimum_turns, limits, cut, wishes=wishes, against=against, read_as=read_as
        )
        if self.measures:
            facts = {**found.about.facts, Message("punctuality.measures_file"): Path(self.measures).name}
            found = replace(found, about=replace(found.about, facts=facts))
        writers: dict[str, Callable[[Path], object]] = {
            "out": lambda path: write_table(found.table, path),
            "knock_on": lambda path: write_with_local_times(found.knock_on.flights, path),
        }
        if self.change_out and (why := found.why):
            writers["change_out"] = lambda path: write_table(why.table, path)
        if retiming := found.retiming:
            writers["moves"] = lambda path: write_table(retiming.moves, path)
        result = Result(found, found.cautions, found.to_dict, found.page, writers)
        return _with_schedule(result) if self.asks_for_schedule else result

    def answer_python(self) -> "Punctuality":
        result = self.run()
        if result.failure:
            raise result.failure
        return result.value


def _with_schedule(result: Result["Punctuality"]) -> Result["Punctuality"]:
    """The result with the proposal's cautions, figures and files.

    If the log is too poor for a proposal, the job fails only after the other files have been written.
    """
    from offblock.core.export import write_table

    found = result.value
    try:
        proposal = found.schedule
    except OffblockError as lack:
        return replace(result, failure=lack)
    writers: dict[str, Callable[[Path], object]] = {
        "blocks_out": lambda path: write_table(proposal.blocks, path),
        "turns_out": lambda path: write_table(proposal.turns, path),
        "schedule_out": proposal.write_timetable,
    }
    return replace(
        result,
        cautions=[*result.cautions, *proposal.cautions],
        to_dict=lambda: {**found.to_dict(), "schedule": proposal.to_dict()},
        writers={**result.writers, **writers},
    )


punctuality = python_call(PunctualityRequest)
