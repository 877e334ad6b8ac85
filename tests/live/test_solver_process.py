import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, in_language
from offblock.live.solver_process import NICENESS, SolverProcess
from tests.live.helpers import PATIENCE_S, wait_until

SCRIPT_WITH_NO_MAIN_GUARD = """
import os, time
from offblock.live.solver_process import SolverProcess

print("started", flush=True)
solver = SolverProcess()
print(solver.run(os.getpid), flush=True)
solver.run(time.sleep, 1000)
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def solver():
    solver = SolverProcess()
    yield solver
    solver.close()


def test_it_stays_warm_at_low_priority_and_speaks_the_caller_s_language(solver):
    solver.start("colorsys")
    pid = solver.run(os.getpid)
    assert pid != os.getpid()
    assert psutil.Process(pid).nice() == min(psutil.Process().nice() + NICENESS, 19)
    assert solver.run(lambda: "colorsys" in sys.modules)
    words = Message("decisions.flight_has_left")
    with in_language("zh"):
        assert solver.run(str, words) == "该航班已离港。"
    assert (solver.run(str, words), solver.run(os.getpid)) == ("The flight has left.", pid)


def test_errors_are_passed_on_whole(solver):
    class PlacedError(OffblockError):
        def __init__(self, *, place):
            super().__init__("decisions.no_such_zone", zone=place)

    def refuse():
        raise PlacedError(place="Mars")

    with pytest.raises(PlacedError, match="Mars is no time zone"):
        solver.run(refuse)
    with pytest.raises(ZeroDivisionError):
        solver.run(divmod, 1, 0)


def test_a_process_that_dies_is_replaced(solver):
    pid = solver.run(os.getpid)
    psutil.Process(pid).kill()
    assert solver.run(os.getpid) != pid
    with pytest.raises(OffblockError) as refusal:
        solver.run(os._exit, 1)
    assert refusal.value.code == "decisions.solver_died"
    assert solver.run(abs, -1) == 1


def test_closing_ends_a_search_at_once(solver, tmp_path):
    def search(mark):
        Path(mark).touch()
        time.sleep(10 * PATIENCE_S)

    pid = solver.run(os.getpid)
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(solver.run, search, tmp_path / "searching")
        wait_until((tmp_path / "searching").exists)
        solver.close()
        assert answer.exception(PATIENCE_S).code == "decisions.solver_closed"
    assert has_ended(pid)


def test_it_runs_no_script_twice_and_does_not_outlive_a_killed_service(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT_WITH_NO_MAIN_GUARD)
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, text=True) as service:
        try:
            assert service.stdout.readline() == "started\n"
            pid = int(service.stdout.readline())
            helpers = [child.pid for child in psutil.Process(service.pid).children()]
        finally:
            service.kill()
        wait_until(lambda: all(map(has_ended, helpers)))
        assert pid in helpers
