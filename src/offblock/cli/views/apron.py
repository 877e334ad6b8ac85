"""What `offblock stands` and `offblock resources` print alike."""

from typing import TYPE_CHECKING

from offblock.cli.output import say, show_table
from offblock.core.messages import text
from offblock.outlook.display_tables import disruptions_paragraph
from offblock.report.table import Table

if TYPE_CHECKING:
    from offblock.planning.resources.result import ResourcePlan
    from offblock.planning.stands.result import StandPlan

MOST_ROWS = 30


def say_opening(plan: "StandPlan | ResourcePlan") -> None:
    """Whether the data is simulated, the summary, and the disruptions that it allows for."""
    if plan.simulated:
        say(text("report.simulated_warning"))
    say(plan.summary)
    if plan.disruptions:
        say(disruptions_paragraph(plan.disruptions))


def show_first_rows(table: Table, title: str) -> None:
    """An empty table is left out, and a long one says where the rest is."""
    rows = len(table.data)
    if rows:
        show_table(table.as_text(MOST_ROWS), title)
    if rows > MOST_ROWS:
        say(text("resources.rows_left_out", shown=MOST_ROWS, rows=rows) + "\n")
