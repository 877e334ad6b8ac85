import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from polars.testing import assert_frame_equal

import offblock
from offblock.core.workers import connected, in_order, in_threads, overlapped
from offblock.readers import Archive, record

distributed = pytest.importorskip("distributed")

SETTINGS = {"cut": "2024-02-12", "at": ["sobt-60", "aibt"], "outlook": True, "options": {"most_cases": 2000}}
"""The log begins before the weeks that a piece of the test is sent."""


class KillAWorker(distributed.SchedulerPlugin):
    """Sends SIGKILL to the worker that is given the sixth piece of work."""

    def __init__(self):
        self.started, self.killed = 0, threading.Event()

    def start(self, scheduler):
        self.scheduler = scheduler

    def transition(self, key, start, finish, *rest, **more):
        self.started += finish == "processing"
        if finish == "processing" and self.started == 6:
            os.kill(self.pids[self.scheduler.tasks[key].processing_on.address], signal.SIGKILL)
            self.killed.set()


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        yield cluster


def assert_same(found, expected):
    assert_frame_equal(found.scores, expected.scores)
    assert_frame_equal(found.outlook, expected.outlook)
    assert_frame_equal(found.forecasts, expected.forecasts)


def test_folds_that_overlap_give_the_local_result(cluster):
    ops = offblock.simulate(days=7, aircraft=6, apron=False)
    settings = {"models": ["rule"], "cut": "2024-01-12", "refit_days": 1, "at": ["sobt-60"]}
    local = offblock.backtest(ops, **settings)
    shared = offblock.backtest(ops, cluster=cluster.scheduler_address, **settings)
    assert_same(shared, local)
    assert shared.models["rule"].last == local.models["rule"].last


def test_a_piece_keeps_to_its_one_thread_and_its_error_reaches_the_user(cluster):
    def threads_used():
        return {*in_threads(lambda _: threading.get_ident(), range(4), count=4), threading.get_ident()}

    def refuse():
        raise offblock.OffblockError("forecast.no_departures")

    with connected(cluster.scheduler_address) as executor:
        results = in_order([threads_used, refuse], executor)
        assert len(next(results)) == 1
        with pytest.raises(offblock.OffblockError) as raised:
            next(results)
    assert raised.value.message.code == "forecast.no_departures"


def test_nobody_is_left_waiting_for_a_cluster_that_has_been_left(cluster):
    with connected(cluster.scheduler_address) as executor:
        unfinished = executor.submit(time.sleep, 0.5)
    assert unfinished.done()
    with pytest.raises(RuntimeError):
        executor.submit(int)


def test_a_backtest_on_two_workers_equals_the_local_one_even_if_one_is_killed(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr("offblock.evaluation.backtest.MOST_FLIGHTS_IN_A_PERIOD", 40)
    # Training stays in this process, so its length has no bearing on what the workers do.
    monkeypatch.setattr("offblock.forecast.net.schedules.NEW_INPUT_STEPS", 20)
    monkeypatch.setattr("offblock.forecast.net.schedules.SCRATCH_STEPS", 20)
    offblock.simulate(days=37, aircraft=6, apron=False, out=tmp_path / "log")
    ops = offblock.read(tmp_path / "log")
    local = offblock.backtest(ops, **SETTINGS)
    assert len(local.outlook)
    assert_same(offblock.backtest(ops, cluster=cluster.scheduler_address, **SETTINGS), local)

    monkeypatch.setattr("offblock.readers.archive.MOST_ROWS_IN_MEMORY", 0)
    on_disk = record(tmp_path / "log")
    assert isinstance(on_disk, Archive)
    killer = KillAWorker()
    killer.pids = {nanny.worker_address: nanny.pid for nanny in cluster.workers.values()}
    killer.start(cluster.scheduler)
    cluster.scheduler.add_plugin(killer)
    assert_same(offblock.backtest(on_disk, cluster=cluster.scheduler_address, **SETTINGS), local)
    assert killer.killed.is_set()


def test_the_next_work_starts_before_the_last_has_ended():
    second_has_begun = threading.Event()
    works = [lambda: second_has_begun.wait(30), second_has_begun.set]
    with ThreadPoolExecutor(1) as cluster:
        assert list(overlapped(works, cluster)) == [True, None]


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch, unused_port):
    monkeypatch.setattr("offblock.core.workers.CONNECT_TIMEOUT_S", 0.2)
    with pytest.raises(offblock.OffblockError, match="no Dask scheduler answers"):
        offblock.fit("flights.csv", cluster=f"tcp://127.0.0.1:{unused_port}")


@pytest.fixture
def unused_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
