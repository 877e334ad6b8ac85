"""The command, its files, its page and the HTTP route, as their users meet them."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import polars as pl
import pytest

import offblock
from offblock.core.messages import in_language
from offblock.planning.recovery.results import recovery as recovery_module
from offblock.planning.recovery.roadef import SOLUTION_FILES
from offblock.store.store import EventStore
from offblock.store.tables_to_events import batch_of
from offblock.web.service.recovery_routes import MOST_QUEUED
from tests.chinese import english_in
from tests.forecast.logs import at, log
from tests.live.board.recovery_desk import InThisProcess
from tests.live.helpers import running, wait_until
from tests.planning.recovery.controller.days import (
    N1_OUT,
    NOW,
    SECONDS,
    disruption,
    faults_of,
    hub_day,
    recovered,
    rule_model,
)
from tests.planning.recovery.made_up_instances import SMALL, write_instance

OUTAGE = {"kind": "aircraft_out", "subject": "N1", "from": "2024-03-04T13:00Z", "until": "2024-03-04T20:00Z"}


@pytest.fixture
def recover(run, tmp_path, monkeypatch):
    """The command, in a folder with the day's flights and an outage."""
    monkeypatch.chdir(tmp_path)
    pl.DataFrame(hub_day()).drop("ardt", "atot", "aldt").write_csv("flights.csv")
    pl.DataFrame([OUTAGE]).write_csv("disruptions.csv")
    day = ["flights.csv", "--at", "2024-03-04T13:00Z", "--disruptions", "disruptions.csv", "--scenarios", 50]
    return lambda *words, **more: run("recover", *day, "--seconds", SECONDS, *words, **more)


def test_the_command_writes_a_plan_that_can_be_revised_and_checked(recover, tmp_path):
    outputs = ["--out", "plan.csv", "--rebookings-out", "rebookings.csv", "--messages-out", "asm.txt"]
    answer = recover("--minimum-turn", 55, *outputs, "--json").json()
    table = pl.read_csv("plan.csv", try_parse_dates=True, schema_overrides={"number": pl.String})
    assert not list(faults_of(table, hub_day(), [N1_OUT], 55))
    assert table["action"].to_list() == [row["action"] for row in answer["flights"]]
    assert (answer["plans"][0]["swapped"], answer["plans"][-1]["plan"], answer["broken"]) == (2, "nothing", [])
    assert (tmp_path / "asm.txt").read_text().strip().split("\n\n") == answer["messages"]

    (tmp_path / "decisions.csv").write_text("决定,措施,航班\n锁定,,XA1\n锁定,取消,XA31\n", "utf-8")
    recover("--previous", "plan.csv", "--decisions", "decisions.csv", "--out", "revised.xlsx")
    checked = recover("--plan", "revised.xlsx", "--json").json()
    actions = {row["number"]: (row["action"], row["new_registration"]) for row in checked["flights"]}
    assert (actions["1"], actions["31"], checked["broken"]) == (("swap", "N3"), ("cancel", None), [])


def test_a_rule_that_cannot_be_kept_is_named_beside_the_files(recover):
    impossible = {"kind": "maintenance", "subject": "N1", "from": "2024-03-04T14:00Z", "until": "2024-03-04T15:00Z"}
    pl.DataFrame([impossible | {"value": "DEN"}]).write_csv("disruptions.csv")
    outcome = recover("--out", "plan.csv")
    assert "breaks a rule: N1 is not at DEN" in outcome.err
    assert outcome.out.startswith("This plan breaks a rule.")


def test_the_terminal_leads_with_the_answer(recover):
    first_line, *others = recover().out.splitlines()
    assert "2 flights on other aircraft" in first_line
    assert any("XA1" in line and "08:00" in line and "N1 → N3" in line for line in others)


def test_a_roadef_folder_gives_the_challenges_two_files(run, tmp_path):
    write_instance(tmp_path / "instance", SMALL, seed=1)
    words = ["recover", tmp_path / "instance", "--seconds", 1, "--out", tmp_path / "new" / "solution"]
    assert run(*words, "--json").json()["broken"] == []
    assert {path.name for path in (tmp_path / "new" / "solution").iterdir()} == set(SOLUTION_FILES)
    assert "no meaning" in run(*words, "--minimum-turn", 30, status=1).err


def test_the_page_is_legible_and_shows_local_times(check_page, tmp_path):
    bookings = [{"booking": "<b>PNR</b>", "flights": "XA22 XA3", "passengers": 5}]
    limits = [N1_OUT, disruption("flight_cancelled", "XA3"), disruption("closed", "DTW", 1455, 1800)]
    recovery = recovered(hub_day(), *limits, bookings=bookings)
    shown = check_page(recovery.page())
    assert str(recovery.summary) in shown
    assert f"{recovery.saving['saving']:,}" in shown
    assert "07:30\tSwap\tXA1\tORD–DEN\t08:00" in shown
    assert "<b>PNR</b>" in shown
    with in_language("zh"):
        assert not english_in(re.sub("<.*?>", "\n", recovery._repr_html_().partition("</style>")[2]))
    recovery.to_html(tmp_path / "plan.xlsx")
    sheet = pl.read_excel(tmp_path / "plan.xlsx", sheet_name="All departures")
    assert len(sheet) >= len(recovery.table)
    assert {"ORD–DEN", "CST"} <= {cell for row in sheet.rows() for cell in row}


def test_the_route_gives_the_calls_plan_and_holds_up_nothing_else(tmp_path, monkeypatch):
    ops, scope = log(hub_day()), {"seconds": SECONDS, "scenarios": 50}
    expected = offblock.recover(ops, model=rule_model(), at=at(NOW), disruptions=[OUTAGE], **scope).to_dict()
    searching, may_go_on = Event(), Event()
    search_aims = recovery_module.search_aims

    def held_search(*given, **named):
        searching.set()
        assert may_go_on.wait(60)
        return search_aims(*given, **named)

    monkeypatch.setattr(recovery_module, "search_aims", held_search)
    with EventStore(tmp_path / "events.db") as store, ThreadPoolExecutor() as pool:
        store.append(batch_of(ops))
        with running(store, rule_model()) as live:
            live.clock.time = at(NOW)
            live.application.recovery.planner.requests = InThisProcess()

            def ask(**body):
                return live.http.post("/recover", json={"disruptions": [OUTAGE], **body}, params=scope)

            asked = pool.submit(ask)
            assert searching.wait(60)
            assert live.http.get("/health").is_success
            assert live.http.post("/events", json=[]).is_success
            queued = [pool.submit(ask, costs={"swop": 1}) for _ in range(MOST_QUEUED - 1)]
            wait_until(lambda: live.server.config.app.state.plan_requests.queued == MOST_QUEUED)
            refused = ask()
            assert (refused.status_code, refused.json()["code"]) == (503, "recovery.busy")
            may_go_on.set()
            assert [each.result().status_code for each in queued] == [422] * len(queued)
            answer = asked.result().json()
            assert (answer["flights"], answer["saving"]) == (expected["flights"], expected["saving"])
            revised = ask(previous=answer["flights"], decisions=[{"decision": "forbid", "action": "swap"}]).json()
            assert (revised["plans"][0]["plan"], revised["plans"][0]["swapped"]) == ("revised", 0)
            assert ask(costs={"swop": 1}).json()["code"] == "recovery.unknown_cost"
