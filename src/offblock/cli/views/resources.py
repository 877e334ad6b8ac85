"""What `offblock resources` prints in a terminal."""

from offblock.cli.output import say, show_table
from offblock.cli.views.apron import say_opening, show_first_rows
from offblock.core.messages import text
from offblock.jobs.request import Result
from offblock.jobs.resources import ResourcesRequest
from offblock.planning.resources.display import peaks_shown, shown
from offblock.planning.resources.result import ResourcePlan


def show(request: ResourcesRequest, result: Result[ResourcePlan]) -> None:
    """The summary, each resource's busiest quarter-hour, the shortfalls and the proposed shifts."""
    plan = result.value
    say_opening(plan)
    if request.out:
        return
    say()
    show_table(peaks_shown(plan.peaks(), plan.level).as_text(), text("resources.peaks_heading"))
    show_first_rows(shown(plan.shortfalls, plan.level), text("resources.shortfalls_heading"))
    show_first_rows(shown(plan.shifts, plan.level), text("resources.shifts_heading"))
