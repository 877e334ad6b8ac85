"""The job `resources`: the vehicles and staff that the flights will need, against a roster."""

from collections.abc import Sequence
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
    from offblock.planning.resources.result import ResourcePlan
    from offblock.readers import Archive, Source
    from offblock.readers.tables.table import TableSource


def _hours(given: str) -> list[float]:
    try:
        return [float(length) for length in listed(given)]
    except ValueError:
        raise OffblockError("resources.shift_hours_unreadable", value=given[:80]) from None


@dataclass(frozen=True)
class ResourcesRequest(PlansApron["ResourcePlan"]):
    """Forecast the vehicles and staff that each quarter-hour will need, and find where the roster falls short.

    A need is a row of `resource, anchor, start, minutes, count`. The row `tug,offblock,-10,20,1` says that each
    departure needs one tug for 20 minutes, from 10 minutes before it leaves. A roster has the columns `resource` and
    `count` and, for shifts, `from` and `until`. The fewest further shifts that reach the level are proposed.

    Returns
    -------
    ResourcePlan
        Its `table` has each quarter-hour's need. It also has `shortfalls` and `shifts`.

    Examples
    --------
    >>> import offblock, polars as pl
    >>> ops = offblock.simulate(days=2, aircraft=12, apron=False)
    >>> needs = pl.DataFrame({"resource": "tug", "anchor": "offblock", "start": -10, "minutes": 20, "count": 1})
    >>> plan = offblock.resources(ops, needs=needs, airport="ORD", at="2024-01-09T12:00Z", hours=2)
    >>> plan.table.columns[:5], len(plan.table)
    (['resource', 'start', 'need_q10', 'need_q50', 'need_q90'], 8)
    """

    command = "resources"
    connections: ClassVar[None] = None  # type: ignore[misc]

    source: Annotated["Source | Archive", replace(FILES, is_required_in_command=True)] = ()
    _: KW_ONLY
    needs: Annotated[
        "TableSource | None",
        Argument("What each flight needs. Without it, one is proposed from the logged tasks.", "TABLE", reads=True),
    ] = None
    roster: Annotated[
        "TableSource | None", Argument("Who is on duty: shifts, or a fixed fleet.", "TABLE", reads=True)
    ] = None
    stand_plan: Annotated[
        "TableSource | None",
        Argument("What `offblock stands` wrote, for needs that depend on the stand.", "TABLE", reads=True),
    ] = None
    airport: Annotated[str | None, Argument("The airport. By default, the station.", "CODE")] = None
    hours: Annotated[float, Argument("How far ahead to plan; 36 at most.", "N")] = 12
    level: Annotated[float, Argument("The chance with which each quarter-hour is to have enough.", "P")] = 0.9
    shift_hours: Annotated[
        Sequence[float] | float, Argument("The lengths that a proposed shift may have, as 4,8.", "HOURS", parse=_hours)
    ] = (8,)
    shift_starts: Annotated[
        Sequence[str] | str,
        Argument("The local times at which one may start, as 05:00,13:00. By default, any half hour.", "CLOCKS"),
    ] = ()
    carrier: Annotated[str | None, Argument("Only this carrier's flights.", "CODE")] = None
    model: ModelOption = BASE
    out: TableOut = None
    shortfalls_out: Annotated[File, table_file("Write each shortfall, with its chance.")] = None
    shifts_out: Annotated[File, table_file("Write the proposed shifts, in the layout of a roster.")] = None
    needs_out: Annotated[File, table_file("Write the table of needs, as a start for your own.")] = None
    report: Report = None

    def work(self) -> Result["ResourcePlan"]:
        plan = self._plan()
        result = Result(plan, plan.cautions, plan.to_dict, plan.page, simulated=plan.simulated)
        return self.with_tables(
            result,
            out=lambda: plan.table,
            shortfalls_out=lambda: plan.shortfalls,
            shifts_out=lambda: plan.shifts,
            needs_out=lambda: plan.needs,
        )

    def _plan(self) -> "ResourcePlan":
        from offblock.outlook.day_ahead import needed_days
        from offblock.planning.resources.needs import read_needs
        from offblock.planning.resources.parking import Parking
        from offblock.planning.resources.plan import ResourceProblem, check_settings
        from offblock.planning.resources.proposal import propose_needs
        from offblock.planning.resources.roster import read_roster
        from offblock.planning.resources.shifts import ShiftRules

        check_settings(self.hours, self.level)
        lengths = [self.shift_hours] if isinstance(self.shift_hours, int | float) else self.shift_hours
        starts = listed(self.shift_starts) if isinstance(self.shift_starts, str) else self.shift_starts
        shift_rules = ShiftRules.of(lengths, starts)
        reading, airport, at = self.reading(), self.planned_airport(), self.as_of()
        needs = None if self.needs is None else read_needs(self.needs, airport)
        roster = None if self.roster is None else read_roster(self.roster, airport, reading)
        at_airport = replace(reading, timezone=reading.timezone or "local")
        parking = None if self.stand_plan is None else Parking.read(self.stand_plan, at_airport)

        model = forecaster_of(self.model)
        # A proposal learns from more days than a forecast needs.
        ops = self.record(self.source, needed_days=needed_days(model, at) if needs else None)
        needs = needs or propose_needs(ops, airport, at, self.carrier)
        problem = ResourceProblem(
            airport, needs, roster, shift_rules=shift_rules, parking=parking, **self.pick(*_PASSED_ON)
        )
        to_draw = replace(self, source=ops, model=model, at=at, airport=airport, disruptions=self.given_disruptions())
        return problem.plan(to_draw.day_ahead(problem.outlook_hours), ops)


_PASSED_ON = ("hours", "level", "carrier", "seed")

resources = python_call(ResourcesRequest)
