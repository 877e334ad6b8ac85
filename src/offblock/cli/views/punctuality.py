"""What `offblock punctuality` prints in a terminal."""

from offblock.cli.output import say, show_table
from offblock.core.messages import text
from offblock.jobs.punctuality import PunctualityRequest
from offblock.jobs.request import Result
from offblock.punctuality.analysis import Punctuality
from offblock.punctuality.change.page import cause_table
from offblock.report.about import span_text

ROWS_SHOWN = 40


def show(request: PunctualityRequest, result: Result[Punctuality]) -> None:
    found = result.value
    if found.about.simulated:
        say(text("report.simulated_warning"))
    if found.about.period:
        say(text("report.labelled", label=text("report.period"), value=span_text(found.about.period)))
    why = found.why if found.leads_with_change else None
    change = [why.sentence, why.sure_causes, *map(str, why.cautions)] if why else [found.change]
    answer = found.answer_beside_change if why else found.answer
    for sentence in filter(None, [answer, *change, found.knock_on_answer, found.retiming_answer]):
        say(sentence)
    if request.asks_for_schedule and not result.failure:
        say(found.schedule.answer)
        if request.turns_out:
            say(found.schedule.turns_answer)
        if request.schedule_out:
            say(found.schedule.timetable_answer)
    if why and not request.change_out:
        say()
        show_table(cause_table(why).as_text())
    if not request.out:
        say()
        table = found.short_table(found.by)
        show_table(table.as_text(ROWS_SHOWN))
        if len(table.data) > ROWS_SHOWN:
            say(text("punctuality.more_rows", shown=ROWS_SHOWN, rows=len(table.data)))
