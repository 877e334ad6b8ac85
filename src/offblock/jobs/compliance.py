"""The job `compliance`: whether turnarounds met their standards."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from offblock.jobs.arguments import File, Files, Report, SelectsTurns, TableOut, table_file
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result

if TYPE_CHECKING:
    from offblock.handling import Compliance
    from offblock.readers.tables.table import TableSource


@dataclass(frozen=True)
class ComplianceRequest(SelectsTurns["Compliance"]):
    """Hold each turnaround's milestones against their standards.

    A standard is a row of `standard, milestone, relative_to, latest_min`. The row `fuelled,fuelling_end,sobt,-25` says
    that fuelling ends at least 25 minutes before SOBT. Timed TOBTs are scored against the ready time.

    Returns
    -------
    Compliance

    Examples
    --------
    >>> import offblock
    >>> result = offblock.compliance(offblock.simulate(days=2, aircraft=8), by="carrier")
    >>> result.table.columns[:4]
    ['carrier', 'standard', 'turns', 'met']
    """

    command = "compliance"
    takes_several_sources = True

    source: Files
    _: KW_ONLY
    standards: Annotated[
        "TableSource | None",
        Argument("Your table of standards. Without it, an example is used.", "FILE", "Or a frame.", reads=True),
    ] = None
    by: Annotated[
        str | None, Argument("Any column of the flights, such as carrier, stand or your own handler.", "COLUMN")
    ] = None
    out: TableOut = None
    misses_out: Annotated[File, table_file("Write every miss, with its flight and times.")] = None
    standards_out: Annotated[File, table_file("Write the standards in use, as a start for your own.")] = None
    report: Report = None

    def work(self) -> Result["Compliance"]:
        from offblock.core.export import write_table
        from offblock.handling.compliance.analysis import assess
        from offblock.handling.compliance.reading import read_standards
        from offblock.handling.compliance.standards import Standards
        from offblock.ops.export import write_with_local_times
        from offblock.readers import read
        from offblock.readers.layouts.known_header import with_known_header

        settings = self.reading(inputs=self.by and [self.by])
        only = self.selection()

        ops = read(self.source, settings=settings)
        tasks = set(ops.tasks["task"].unique())
        standards = Standards.example() if self.standards is None else read_standards(self.standards, tasks)
        found = assess(ops, standards, self.by, only, with_known_header(settings.columns, self.by))
        writers = {
            "out": lambda path: write_table(found.table, path),
            "misses_out": lambda path: write_with_local_times(found.misses, path),
            "standards_out": lambda path: write_table(standards.table(), path),
        }
        return Result(found, found.cautions, found.to_dict, found.page, writers, simulated=found.simulated)


compliance = python_call(ComplianceRequest)
