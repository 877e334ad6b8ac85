"""The first search after an installation. In most tests, the compiler and the clock are stand-ins."""

import pytest

import offblock
from offblock.planning.recovery.search import solving
from offblock.planning.recovery.search.tasks import KERNELS
from tests.forecast.logs import at, log
from tests.planning.recovery.controller.days import N1_OUT, NOW, codes, hub_day, rule_model


class SleepersClock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.mark.parametrize(
    ("limit_s", "is_fixed", "compiling_s", "waited_s", "left_s"),
    [(30, False, 200, 200, 30), (15, True, 35, 0, 15), (60, True, 35, 35, 25), (60, True, 200, 54, 6)],
)
def test_a_search_waits_for_the_compiler_if_it_may(monkeypatch, limit_s, is_fixed, compiling_s, waited_s, left_s):
    monkeypatch.setattr(solving, "time", clock := SleepersClock())
    monkeypatch.setattr(KERNELS, "is_compiling", lambda: clock.now < compiling_s)
    deadline = solving.deadline_after_compiling(limit_s, is_fixed=is_fixed)
    assert (clock.now, deadline - clock.now) == pytest.approx((waited_s, left_s), abs=0.2)


def test_with_no_time_limit_the_first_plan_comes_from_the_compiled_search(monkeypatch):
    checks_until_ready = [True, True]
    compiled = KERNELS.if_ready()
    monkeypatch.setattr(KERNELS, "is_compiling", lambda: bool(checks_until_ready) and checks_until_ready.pop())
    monkeypatch.setattr(KERNELS, "if_ready", lambda: None if checks_until_ready else compiled)
    recovery = offblock.recover(log(hub_day()), model=rule_model(), at=at(NOW), disruptions=[N1_OUT], scenarios=20)
    assert "recovery.caution_slow_search" not in codes(recovery)
    assert recovery.best.figures["swapped"]


def test_the_background_compiler_fills_the_cache_that_searches_read():
    """Otherwise it would add an entry of its own, and the first search would compile everything again."""
    KERNELS.wait()
    cache = KERNELS._marker.parent
    entries = set(cache.glob("*.nbc"))
    assert KERNELS._start_compiler().wait() == 0
    assert set(cache.glob("*.nbc")) == entries
    assert len([entry for entry in entries if KERNELS._version in entry.name]) == 1
