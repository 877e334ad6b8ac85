"""The job `stands`: check the stand plan, and make the best one."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar

from offblock.core.errors import OffblockError
from offblock.forecast.registry import BASE
from offblock.jobs.apron_arguments import PlansApron
from offblock.jobs.arguments import FILES, File, Report, TableOut, listed, table_file
from offblock.jobs.forecast_arguments import ModelOption, forecaster_of
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result

if TYPE_CHECKING:
    from offblock.planning.stands.result import StandPlan
    from offblock.readers import Archive, Source
    from offblock.readers.tables.table import TableSource


@dataclass(frozen=True)
class StandsRequest(PlansApron["StandPlan"]):
    """Check the stand plan for conflicts, and give each aircraft a stand.

    The aims, in order, are the most turnarounds with a stand, the most at a bridge, and the least expected conflict.
    Where the flights have stands already, as few as possible are changed, and an aircraft on stand stays there.

    Returns
    -------
    StandPlan
        Its `table` has each aircraft's stand, and its `moves` the changes. `check` judges a move made by hand.

    Examples
    --------
    >>> import offblock
    >>> ops = offblock.simulate(days=2, aircraft=12, apron=False)
    >>> stands = ops.flights.filter(origin="ORD").select("stand").unique().sort("stand")
    >>> plan = offblock.stands(ops, stands=stands, airport="ORD", at="2024-01-09T12:00Z", hours=6)
    >>> plan.after.with_stand == len(plan.table) > 0, plan.after.faults
    (True, [])
    """

    command = "stands"
    connections: ClassVar[None] = None  # type: ignore[misc]
    carrier: ClassVar[None] = None  # type: ignore[misc]

    source: Annotated["Source | Archive", replace(FILES, is_required_in_command=True)] = ()
    _: KW_ONLY
    stands: Annotated[
        "TableSource", Argument("The column stand, and perhaps types, contact and other limits.", "TABLE", reads=True)
    ]
    neighbours: Annotated[
        "TableSource | None",
        Argument("What cannot park side by side: stand, other_stand, type, other_type.", "TABLE", reads=True),
    ] = None
    airport: Annotated[str | None, Argument("The airport. By default, the station.", "CODE")] = None
    hours: Annotated[float, Argument("Plan the aircraft that are here, or due within this time; 72 at most.", "N")] = 24
    gap: Annotated[int, Argument("The least scheduled minutes between two aircraft on one stand.", "MIN")] = 10
    plan: Annotated[
        "TableSource | None", Argument("An earlier plan, in place of the flights' own stands.", "TABLE", reads=True)
    ] = None
    lock: Annotated[
        Mapping[str, str | None] | Sequence[str] | str,
        Argument("Keep a flight on its stand, or put it on one as MU103=202.", "FLIGHT[=STAND]", repeats=True),
    ] = ()
    tow_over: Annotated[
        float | None, Argument("Let a stay of more minutes than this be towed, where that frees a bridge.", "MIN")
    ] = None
    afresh: Annotated[bool, Argument("Plan without regard to the existing stands of aircraft still to come.")] = False
    check: Annotated[bool, Argument("Only check the existing plan, with any locks, and change nothing.")] = False
    seconds: Annotated[float | None, Argument("The longest search: 15 by default, and 0.6 for a re-plan.", "N")] = None
    model: ModelOption = BASE
    out: TableOut = None
    moves_out: Annotated[File, table_file("Write each change of stand, with its time limit and its reason.")] = None
    report: Report = None

    def work(self) -> Result["StandPlan"]:
        plan = self._plan()
        result = Result(plan, plan.cautions, plan.to_dict, plan.page, simulated=plan.simulated)
        return self.with_tables(result, out=lambda: plan.table, moves_out=lambda: plan.moves)

    def _plan(self) -> "StandPlan":
        from offblock.outlook.day_ahead import needed_days
        from offblock.planning.stands.day import StandDay, check_hours
        from offblock.planning.stands.planner import Wishes
        from offblock.planning.stands.reading import read_apron, read_plan
        from offblock.planning.stands.traffic import FLIGHT_HEADINGS

        check_hours(self.hours)
        reading, airport, at = self.reading(), self.planned_airport(), self.as_of()
        at_airport = replace(reading, station=airport, timezone=reading.timezone or "local")
        apron = read_apron(self.stands, self.neighbours, at_airport, at)
        wishes = Wishes(
            gap_min=self.gap,
            earlier_plan=None if self.plan is None else read_plan(self.plan, at_airport),
            locks=self._locks(),
            tow_over_min=self.tow_over,
            check_only=self.check,
            **self.pick("afresh", "seconds", "seed"),
        )

        model = forecaster_of(self.model)
        ops = self.record(self.source, needed_days=needed_days(model, at), inputs=[*reading.inputs, *FLIGHT_HEADINGS])
        if ops.span is None:
            raise OffblockError("outlook.empty_log")
        day = StandDay.of(ops, airport, at, self.hours)
        to_draw = replace(self, source=ops, model=model, at=at, airport=airport, disruptions=self.given_disruptions())
        return day.plan(to_draw.day_ahead(day.outlook_hours), apron, wishes)

    def _locks(self) -> Mapping[str, str | None]:
        if isinstance(self.lock, Mapping):
            return self.lock
        pairs = (each.partition("=") for each in listed(self.lock if isinstance(self.lock, str) else list(self.lock)))
        return {flight.strip(): stand.strip() or None for flight, _, stand in pairs}


stands = python_call(StandsRequest)
