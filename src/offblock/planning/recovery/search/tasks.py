"""All that the kernels can be asked to do. One entry compiles in far less time than several that share code."""

from offblock.planning.recovery.search.annealing import anneal
from offblock.planning.recovery.search.compiling import Compiled, kernel
from offblock.planning.recovery.search.day import Day
from offblock.planning.recovery.search.first_plan import take_steps
from offblock.planning.recovery.search.offers import find_offers, rebook_batch, seat_offers

TAKE_STEPS, SEAT_OFFERS, REBOOK, FIND_OFFERS, MEND, ANNEAL = range(6)


@kernel
def _do(day: Day, task: int, amount: int) -> None:
    if task == TAKE_STEPS:
        take_steps(day, amount > 0)
    elif task == SEAT_OFFERS:
        seat_offers(day)
    elif task == REBOOK:
        rebook_batch(day, amount)
    elif task == FIND_OFFERS:
        find_offers(day)
    else:
        anneal(day, amount, task == MEND)


KERNELS = Compiled(_do)


def do(day: Day, task: int, amount: int = 0) -> None:
    if compiled := KERNELS.if_ready():
        compiled(day.records, task, amount)
    else:
        _do(day, task, amount)
