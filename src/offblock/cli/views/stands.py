"""What `offblock stands` prints in a terminal."""

from offblock.cli.output import say
from offblock.cli.views.apron import say_opening, show_first_rows
from offblock.core.messages import text
from offblock.jobs.request import Result
from offblock.jobs.stands import StandsRequest
from offblock.planning.stands import display_tables
from offblock.planning.stands.result import StandPlan


def show(request: StandsRequest, result: Result[StandPlan]) -> None:
    """The summary, what is wrong with the existing plan, the moves, and the plan unless it goes to a file."""
    plan = result.value
    say_opening(plan)
    say()
    show_first_rows(display_tables.faults(plan.before), text("stands.existing_faults"))
    show_first_rows(display_tables.conflicts(plan.before), text("stands.existing_conflicts"))
    if request.check:
        return
    zone = display_tables.zone_of_plan(plan.table)

    def in_zone(title: str) -> str:
        return text("stands.in_zone", title=title, zone=zone)

    moves = display_tables.moves(plan.moves, display_tables.airport_of(plan.table))
    show_first_rows(moves, in_zone(text("stands.moves")))
    show_first_rows(display_tables.tows(plan.table), in_zone(text("stands.tows")))
    if not request.out:
        show_first_rows(display_tables.conflicts(plan.after), text("stands.conflicts"))
        show_first_rows(display_tables.in_brief(plan.table), in_zone(text("stands.plan")))
