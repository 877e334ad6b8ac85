"""Every figure that the board shows in two places is the same, and is the command's. The flights are simulated."""

from datetime import timedelta

import numpy as np
import pytest

from offblock.web.board import departures
from offblock.web.board.snapshot import Channel
from tests.live.board.real_day import DAY, replayed
from tests.live.board.same_figures import declare_outage, look

pytestmark = pytest.mark.filterwarnings("ignore::offblock.core.errors.OffblockWarning")


@pytest.fixture(scope="module")
def hub(small_bad_day, rule):
    day, model = small_bad_day, rule
    with replayed(model, day.ops, day.at - DAY / 2) as boards:

        def look_at(now):
            boards.service.clock.time = now
            return look(boards, model, day.ops, day.airport, day.carrier, panels=1)

        yield boards, look_at


def test_a_row_that_took_its_inbound_s_time_from_elsewhere_would_be_noticed(hub, small_bad_day, monkeypatch):
    as_known = departures._as_known
    monkeypatch.setattr(
        departures, "_as_known", lambda legs, _, sources: as_known(legs, np.round(legs.in_block), sources)
    )
    _, look_at = hub
    assert {name for _, name in look_at(small_bad_day.at - timedelta(hours=1)).disagreements()} == {"inblock"}


def test_the_figures_agree_without_and_with_an_outage(hub, small_bad_day):
    (boards, look_at), day = hub, small_bad_day
    seen = look_at(day.at)
    assert seen.disagreements() == {}
    assert seen.compared("inblock", "the next departure's row", "arrivals") >= 5

    rows = boards.of([Channel(day.airport)])[Channel(day.airport)].flights.values()
    first = min((row for row in rows if row["offblock"] and row["carrier"] == day.carrier), key=lambda row: row["sobt"])
    declare_outage(boards, first["registration"], hours=5)
    seen = look_at(day.at + timedelta(minutes=1))
    assert seen.disagreements() == {}
    assert all(seen.compared("offblock", place) for place in ("departures", "panel", "legs", "network", "trial"))
    held = boards.of([Channel(day.airport)])[Channel(day.airport)].flights[first["id"]]
    assert (held["reason_code"], held["reason_subject"]) == ("aircraft_out", first["registration"])
