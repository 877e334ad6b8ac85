"""The recovery search is made ready only where somebody can plan."""

import pytest

from offblock.web.board.recovery.desk import RecoveryDesk
from offblock.web.board.settings import BoardSettings
from tests.live.helpers import ROTATION, running

TOKEN = "the-token-of-the-service"


@pytest.fixture
def warmed(monkeypatch):
    desks = []
    monkeypatch.setattr(RecoveryDesk, "warm", lambda desk: desks.append(desk))
    return desks


def test_it_waits_until_somebody_who_may_decide_opens_the_board(store, model_file, warmed):
    with running(store, model_file, TOKEN, warms_planners=True) as live:
        as_program = {"authorization": f"Bearer {TOKEN}"}
        live.http.post("/events", json=ROTATION, headers=as_program).raise_for_status()
        live.http.get("/board?airport=LHR", headers=as_program).raise_for_status()
        live.http.post("/session", headers=as_program).raise_for_status()
        assert not live.get("/board/about")["user"]["may_edit"]
        assert not warmed
        for _ in range(2):
            assert live.http.get("/board/about", headers=as_program).json()["user"]["may_edit"]
        assert len(warmed) == 1


def test_a_service_with_editors_does_not_wait(store, model_file, warmed):
    board = BoardSettings(editors={"Duty manager": "the-token-of-an-editor"})
    with running(store, model_file, TOKEN, board=board, warms_planners=True) as live:
        live.get("/health")
        assert len(warmed) == 1
