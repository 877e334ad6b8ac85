import polars as pl
import pytest
from polars import col

import offblock
from offblock.core.errors import OffblockError
from offblock.punctuality import Limits
from tests.punctuality.logs import MIDNIGHT, leg, log, shuttle


def origins(result):
    return {
        (number, stage): minutes
        for number, stage, minutes in result.knock_on.origins["number", "stage", "caused_min"].rows()
    }


def test_a_planted_delay_is_traced_to_its_turn_and_its_block_time():
    flights = log(
        leg(1, "PEK-SHA", 480, 600, 540, 680),  # 60 minutes on the stand, and 20 more on the way
        leg(2, "SHA-CAN", 660, 780, 720, 840),  # 20 minutes of slack leave 60
        leg(3, "CAN-PEK", 850, 1000, 890, 1040),  # 30 minutes of slack leave 30, and it adds 10 of its own
    )
    result = offblock.punctuality(flights)
    assert result.knock_on.flights["number", "knock_on_min", "began_flight"].rows() == [
        ("2", 60, "XA1"),
        ("3", 30, "XA1"),
    ]
    assert origins(result) == pytest.approx({("1", "turn"): 67.5, ("1", "block"): 22.5})
    assert result.knock_on.by("airport").rows() == [("PEK", 90, 1)]
    assert result.knock_on.turns.row(0) == ("SHA", "XA1", "XA2", 1, 60, 40, 60)
    assert result.knock_on.blocks.row(0) == ("XA1", "PEK", "SHA", 1, 120, 140, 22.5)
    assert origins(offblock.punctuality(flights, airport="CAN")) == {("1", "turn"): 22.5, ("1", "block"): 7.5}


def test_an_aircraft_that_was_not_due_in_time_is_a_change_of_aircraft():
    flights = log(leg(1, "PEK-SHA", 480, 600, 480, 600), leg(2, "SHA-CAN", 470, 590, 650, 770))
    assert origins(offblock.punctuality(flights)) == {("2", "aircraft_change"): 170}


def test_a_diversion_with_no_in_block_time_is_blamed_for_the_next_legs_delay():
    flights = log(leg(1, "PEK-SHA", 480, 600, 480, diverted=True), leg(2, "SHA-CAN", 660, 780, 900, 1020))
    assert origins(offblock.punctuality(flights)) == {("1", "block"): 240}


def test_a_stations_own_log_traces_delay_to_the_inbound_leg():
    turn = leg(2, "SHA-CAN", 660, None, 700) | {"inbound_number": "1", "inbound_origin": "PEK"}
    arrival = leg(1, "PEK-SHA", None, 600, None, 650)
    turns = log(turn | {"inbound_sibt": arrival["sibt"], "inbound_aibt": arrival["aibt"]})
    result = offblock.punctuality(turns)
    assert origins(result) == {("1", "before_log"): 30}
    assert result.table["airport", "flights", "d15", "a14"].rows() == [("PEK", 1, None, 0), ("SHA", 1, 0, None)]


def test_the_minutes_of_a_real_month_add_up_and_agree_with_the_carriers_own(data):
    ops = offblock.read(pl.read_parquet(data / "bts" / "2022-12.parquet").filter(OP_UNIQUE_CARRIER="AS"))
    result = offblock.punctuality(ops)
    total = result.overall["knock_on_min"]
    assert result.knock_on.total_min == pytest.approx(total)
    assert result.knock_on.origins["caused_min"].sum() == pytest.approx(total)
    flights = ops.flights.filter(cancelled=False).join(result.knock_on.flights, ["number", "origin", "sobt"], "left")
    assert (
        flights.select(pl.corr(col("knock_on_min").fill_null(0), col("late_aircraft_delay").fill_null(0))).item() > 0.8
    )


@pytest.fixture(scope="module")
def retiming():
    return offblock.punctuality(shuttle(30, aircraft=1), retime=15).retiming


def test_slack_moves_from_the_long_turn_to_the_tight_ones(retiming):
    move = dict(retiming.moves["flight", "move_min"].rows())
    assert move["XA101"] - move["XA100"] >= 15
    assert move["XA103"] - move["XA102"] >= 15
    assert set(move.values()) <= {-15, -10, -5, 5, 10, 15}


def test_the_replay_equals_flying_the_moved_schedule(retiming):
    move = dict(retiming.moves["flight", "move_min"].rows())
    moved = shuttle(30, aircraft=1, moves=[move.get(f"XA10{place}", 0) for place in range(4)])
    assert str(retiming.replayed_on[0]) == "2024-06-20"
    flown = offblock.punctuality(moved, start="2024-06-19T16:00Z")
    assert retiming.saved_min == pytest.approx(retiming.knock_on_min - flown.knock_on.total_min)
    assert retiming.total_cut == pytest.approx(1 - flown.departure_delay_min / retiming.departure_delay_min)
    assert retiming.knock_on_cut > 0.5


def test_later_days_do_not_change_the_moves():
    cut = MIDNIGHT.replace(day=11)
    earlier = shuttle(10)
    logs = [pl.concat([earlier, shuttle(20, seed=seed).filter(col("sobt") >= cut)]) for seed in (1, 2)]
    one, other = (offblock.punctuality(flights, retime=7, choose_until=cut).retiming for flights in logs)
    assert one.moves.equals(other.moves)
    assert one.moves["move_min"].abs().max() == 7
    assert one.saved_min != other.saved_min


def test_the_users_limits_hold():
    flights = shuttle(12)
    moves = offblock.punctuality(flights, retime=Limits(10, most_moves=3, keep=["xa 100"])).retiming.moves
    assert 0 < len(moves) <= 3
    assert "XA100" not in moves["flight"]
    assert offblock.punctuality(flights, retime=Limits(keep=["ZBAA"])).retiming.moves.is_empty()
    with pytest.raises(OffblockError, match="neither a flight nor an airport"):
        offblock.punctuality(flights, retime=Limits(keep=["XA999"]))
    with pytest.raises(OffblockError, match="4 days or more"):
        offblock.punctuality(shuttle(3), retime=15)


def test_no_flight_moves_into_a_turn_that_the_log_does_not_show():
    one_turn = (
        shuttle(12)
        .filter(col("number").str.contains("[01]$"))
        .with_columns(registration=pl.format("{}D{}", "registration", col("sobt").dt.day()))
    )
    assert offblock.punctuality(one_turn, retime=15).retiming.moves.is_empty()


def test_a_log_with_no_in_block_times_has_no_knock_on_delay_from_its_diversions_alone():
    result = offblock.punctuality(
        log(leg(1, "PEK-SHA", 480, 600, 480, diverted=True), leg(2, "SHA-CAN", 660, 780, 900))
    )
    assert "punctuality.no_rotations" in [caution.code for caution in result.cautions]
    assert result.knock_on_answer is None
