"""Denver on 23 December 2021, from the public US data."""

from datetime import timedelta

import polars as pl
import pytest
from polars import col

import offblock
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.instants import instant
from offblock.web.board.aircraft_line import AircraftLine
from offblock.web.board.flight import Flight
from offblock.web.board.snapshot import Channel
from tests.live.board.real_day import DAY, local_midnight, replayed
from tests.live.board.same_figures import declare_outage, flyable, look

DENVER = Channel("DEN")
MIDNIGHT = local_midnight("2021-12-23", "DEN")
VERY_LATE_MIN = 90


@pytest.fixture(scope="module")
def ops(data):
    month = pl.scan_parquet(data / "bts" / "2021-12.parquet")
    week = month.filter(col("FL_DATE").cast(pl.String).str.slice(8, 2).is_between(pl.lit("21"), pl.lit("24")))
    ops = offblock.read(week.filter((col("ORIGIN") == "DEN") | (col("DEST") == "DEN")).collect())
    return ops.between(MIDNIGHT - 2 * DAY, MIDNIGHT + 2 * DAY)


@pytest.mark.filterwarnings("ignore::offblock.core.errors.OffblockWarning")
def test_every_figure_that_is_shown_in_two_places_is_the_same_and_is_the_command_s(ops):
    model = offblock.load("base")
    with replayed(model, ops, MIDNIGHT) as boards:
        for hour, outage_hours in ((8, 0), (13, 8), (18, 0)):
            boards.service.clock.time = MIDNIGHT + timedelta(hours=hour)
            if outage_hours:
                rows = boards.of([DENVER])[DENVER].flights.values()
                out = next(row for row in rows if (row["carrier"], row["group"]) == ("UA", "on_time"))
                declare_outage(boards, out["registration"], outage_hours)
            seen = look(boards, model, ops, "DEN", "UA", panels=1)
            assert seen.disagreements() == {}, hour
            assert min(seen.compared("offblock", place) for place in ("departures", "network")) > 30
            assert seen.compared("inblock", "the next departure's row", "arrivals") > 30
            assert all(seen.compared("offblock", place) for place in ("panel", "legs", "trial", "history"))
            if outage_hours:
                assert boards.of([DENVER])[DENVER].flights[out["id"]]["reason_code"] == "aircraft_out"


def test_in_every_third_hour_each_late_flight_s_panel_agrees_with_the_row_and_its_legs_can_be_flown(ops):
    model = offblock.fit(ops.between(MIDNIGHT - 2 * DAY, MIDNIGHT - DAY / 2), model="rule")
    day = ops.between(MIDNIGHT, MIDNIGHT + DAY).flights.filter(origin="DEN")
    late = day.filter(col("aobt") - col("sobt") > timedelta(minutes=15), ~col("cancelled"))
    # Each is opened at the last full hour before it left.
    hours = late.group_by((col("aobt") - timedelta(minutes=1)).dt.truncate("1h")).agg(FLIGHT_ID).sort("aobt")
    assert len(late) > 200

    delays_min = []
    with replayed(model, ops, MIDNIGHT) as boards:
        for now, flights in hours.gather_every(3).iter_rows():
            boards.service.clock.time = now
            rows = boards.of([DENVER])[DENVER].flights
            for flight in flights:
                check_panel(AircraftLine(Flight.find(boards, flight)), rows[flight])
                delays_min.append(rows[flight]["delay_min"] or 0)
    assert len(delays_min) > 60
    assert max(delays_min) >= VERY_LATE_MIN


def check_panel(line, row):
    rotation = line.details()["rotation"]
    assert flyable(rotation), row["id"]
    if not row["offblock"]:
        return
    place = [leg["id"] for leg in rotation].index(row["id"])
    assert (rotation[place]["offblock"], bool(rotation[place]["inblock"])) == (row["expected"], True)
    if row["group"] in ("late", "on_time"):
        assert (row["group"] == "late") == (instant(row["expected"]) - instant(row["sobt"]) > timedelta(minutes=15))
    if row["inbound"]:
        shown = [(leg["carrier"] + leg["number"], leg["inblock"]) for leg in rotation[:place]]
        assert (row["inbound"], row["in_block"]) in shown, row["id"]
    if row["delay_min"] >= VERY_LATE_MIN:
        legs = line.held(1)["legs"]
        starts = [leg["offblock_before"] if leg["waits_for_aircraft"] else leg["before"] for leg in legs]
        lost = [instant(leg["after"]) - instant(start) for leg, start in zip(legs, starts, strict=True)]
        assert timedelta() <= min(lost) <= max(lost) == timedelta(minutes=1)
