from contextvars import copy_context
from threading import get_ident

from offblock.core.meanwhile import FEWEST_ROWS_FOR_A_THREAD, meanwhile
from offblock.core.workers import is_on_a_worker


def test_only_a_large_table_away_from_a_dask_worker_gets_a_thread():
    def takes_a_thread(rows):
        return meanwhile(get_ident, rows=rows)() != get_ident()

    on_a_worker = copy_context()
    on_a_worker.run(is_on_a_worker.set, True)
    assert takes_a_thread(FEWEST_ROWS_FOR_A_THREAD)
    assert not takes_a_thread(FEWEST_ROWS_FOR_A_THREAD - 1)
    assert not on_a_worker.run(takes_a_thread, FEWEST_ROWS_FOR_A_THREAD)
