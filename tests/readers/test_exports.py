"""Exports as airports and airlines really write them, where the plain reading would be wrong."""

import json
from datetime import timedelta

import polars as pl
import pytest

from offblock.core.errors import OffblockError
from offblock.ops.rotations import Rotations
from offblock.ops.timeline import Timeline
from offblock.readers import Settings, read
from tests.readers import exports
from tests.readers.layouts import utc
from tests.readers.test_faults import between

DAY = "flight,origin,destination,date,sobt,aobt"
VISITS = "日期,进港航班号,出港航班号,机号,航线,计落,上轮,计起,撤轮\n"


def routes(ops):
    return [f"{origin}-{destination}" for origin, destination in ops.flights.select("origin", "destination").rows()]


@pytest.mark.parametrize("zone", ["local", "Asia/Shanghai"])
@pytest.mark.parametrize("header", ["station,valid,metar", "airport,observed,metar"])
def test_a_metar_keeps_its_own_time_beside_flights_in_local_time(read_text, header, zone):
    ops = read_text(f"{header}\nZBAA,2024-03-20 18:00,ZBAA 201000Z 36005MPS 9999 FEW030 10/M02 Q1020", timezone=zone)
    assert ops.weather["observed"].to_list() == [utc("2024-03-20 10:00")]


def test_a_delay_column_settles_only_the_day_of_a_written_time(read_text):
    rows = ["20:42,0", ",0", ",45", "22:50,26:00"]
    text = "\n".join(f"XA{at},FRA,MUC,2024-10-20,20:50,{row}" for at, row in enumerate(rows, 1))
    assert between(read_text(f"{DAY},dep delay\n{text}", timezone="UTC"), "sobt", "aobt") == [-8, None, None, 26 * 60]


def test_a_day_written_after_a_clock_counts(read_text):
    text = f"{DAY}\nXA1,FRA,MUC,2024-10-20,10:00,10:05+1\nXA2,FRA,MUC,2024-10-20,23:50,00:20+1"
    assert between(read_text(text, timezone="local"), "sobt", "aobt") == [24 * 60 + 5, 30]


@pytest.mark.parametrize(
    ("others", "delay"), [(["7:20"], 5), (["7:20", "7:08"], None), (["7:15"], None)], ids=["bare", "padded", "open"]
)
def test_one_digit_of_minutes_is_read_only_if_the_column_leaves_no_doubt(read_text, others, delay):
    clocks = ["7:5", *others, "7:25", "7:35"]
    rows = [f"XA{number},FRA,MUC,2024-10-20,07:00,{clock}" for number, clock in enumerate(clocks, 1)]
    ops = read_text("\n".join([DAY, *rows]), timezone="local")
    assert between(ops, "sobt", "aobt")[0] == delay
    assert len(ops.emptied) == (delay is None)


def test_starred_out_flights_at_one_time_are_told_apart_by_their_aircraft(read_text):
    rows = [f"*****,FRA,***,2024-10-20T07:00Z,{registration}" for registration in ("DAXXA", "DAXXB")]
    ops = read_text("\n".join(["flight,origin,destination,sobt,registration", *rows]))
    assert ops.flights.select("number", "destination").rows() == [(None, None)] * 2


def test_a_route_of_several_legs_is_read_from_the_airport_that_all_rows_share(read_text):
    first = "2024-03-20,XA1,XA2,B1,ZSSS-ZBAA-ZGGG,08:30,08:40,09:40,09:50\n"
    second = "2024-03-20,XA3,XA4,B2,ZYTX-ZBAA-ZJSY,10:30,10:40,11:40,11:50\n"
    ops = read_text(VISITS + first + second, timezone="local")
    assert routes(ops) == ["SHA-PEK", "PEK-CAN", "SHE-PEK", "PEK-SYX"]
    with pytest.raises(OffblockError, match=r"several legs(.|\n)*`station`"):
        read_text(VISITS + first, timezone="local")


def test_a_through_flights_inbound_leg_ends_at_the_station(read_text):
    header, route = VISITS.replace("航线", "进港起落站,出港起落站"), "ZSSS-ZBAA-ZYTX"
    text = f"{header}2024-03-20,XA5,XA5,B1,{route},{route},12:30,12:40,13:40,13:50"
    assert routes(read_text(text, timezone="local", station="PEK")) == ["SHA-PEK", "PEK-SHE"]


def test_a_chinese_table_with_a_row_for_each_leg_has_its_own_arrival(read_text):
    text = "日期,航班号,起飞机场,目的机场,计划起飞时间,计划落地时间\n2024-03-20,XA2,PEK,SHA,08:30,10:40"
    assert between(read_text(text, timezone="local"), "sobt", "sibt") == [130]


def test_an_airport_column_that_is_never_the_station_is_questioned(read_text):
    text = "Date,Flight,Airport,SOBT\n2024-03-20,XA1,MUC,10:00"
    with pytest.raises(OffblockError, match='"Airport": "destination"'):
        read_text(text, timezone="local", station="FRA")
    assert routes(read_text(text, timezone="local", station="FRA", columns={"Airport": "destination"})) == ["FRA-MUC"]


def test_cancellations_in_words(read_text):
    rows = ["CNL,", ",annulliert", "10:05,Not cancelled", "10:05,Departed", "10:06,Departed"]
    text = "\n".join(f"XA{at},FRA,MUC,2024-10-20,10:00,{row}" for at, row in enumerate(rows, 1))
    flights = read_text(f"{DAY},status\n{text}", timezone="UTC").flights
    assert flights["cancelled"].to_list() == [True, True, False, False, False]


def test_counts_in_parts_are_summed(read_text):
    text = f"{DAY},pax,seats\nXA1,FRA,MUC,2024-10-20,10:00,,120+2,C12Y150\nXA2,FRA,MUC,2024-10-20,11:00,,99,180"
    assert read_text(text, timezone="UTC").flights.select("passengers", "seats").rows() == [(122, 162), (99, 180)]


def test_forecasts_are_not_read_back_as_flights(read_text):
    with pytest.raises(OffblockError, match="own forecasts"):
        read_text("carrier,number,origin,sobt,as_of,offblock\nXA,1,FRA,2024-10-20T10:00Z,,")


def test_a_bad_optional_cell_costs_only_itself(read_text):
    text = f"{DAY},seats,cancelled\nXA1,FRA,MUC,2024-10-20,10:00,0000-00-00 00:00:00,TBC,no\n"
    ops = read_text(text + "XA2,FRA,MUC,2024-10-20,11:00,11:05,TBC,maybe", timezone="UTC")
    assert (between(ops, "sobt", "aobt"), len(ops.set_aside)) == ([None, 5], 0)
    cells = [(2, "aobt", "0000-00-00 00:00:00"), (2, "seats", "TBC"), (3, "cancelled", "maybe"), (3, "seats", "TBC")]
    assert sorted(ops.emptied.select("row", "column", "content").rows()) == cells


def test_an_optional_column_of_something_else_is_refused(read_text):
    rows = "".join(f"XA{at},FRA,MUC,2024-10-20,10:00,gate {at}\n" for at in range(1, 5))
    with pytest.raises(OffblockError, match="or most of the others, as a time"):
        read_text(f"{DAY}\n{rows}", timezone="UTC")


MOVEMENTS = """direction,flight,airport,other_end,registration,scheduled,actual
A,XA1,AMS,OSL,PHZZA,2024-05-01T07:00Z,2024-05-01T07:40Z
D,XA2,AMS,BCN,PHZZA,2024-05-01T07:45Z,2024-05-01T08:20Z"""


@pytest.mark.parametrize("columns", [{}, {"scheduled": "sobt", "actual": "aobt", "other_end": "destination"}])
def test_an_arrival_in_a_movements_table_is_the_inbound_leg_of_its_departure(read_text, columns):
    ops = read_text(MOVEMENTS, columns=columns)
    assert routes(ops) == ["OSL-AMS", "AMS-BCN"]
    assert (between(ops, "sibt", "aibt"), between(ops, "sobt", "aobt")) == ([40, None], [None, 35])
    assert [each.tolist() for each in Rotations(Timeline(ops)).turns()] == [[1], [0]]


def test_unknown_directions_are_never_guessed(read_text):
    text = MOVEMENTS.replace("\nA,", "\nK,").replace("\nD,", "\nG,")
    with pytest.raises(OffblockError, match="whether 'K' is an arrival"):
        read_text(text)
    assert routes(read_text(text, settings=Settings(directions={"K": "arrival", "G": "departure"})))[0] == "OSL-AMS"


@pytest.mark.parametrize(
    "word", ["Отмена", "欠航", "İptal", "취소", "결항", "ANNULÉ", "Cancelado", "geannuleerd", "CNX", "已取消"]
)
def test_a_cancellation_in_any_language_keeps_its_row(read_text, word):
    ops = read_text(f"{DAY},status\nXA1,FRA,MUC,2024-10-20,10:00,:,{word}", timezone="UTC")
    assert (ops.flights["cancelled"].to_list(), len(ops.emptied)) == ([True], 0)


def test_an_unknown_status_is_listed_and_can_be_mapped(read_text):
    text = f"{DAY},status\nXA1,FRA,MUC,2024-10-20,10:00,,Glorp"
    with pytest.warns(UserWarning, match=r"does not know \(Glorp\)"):
        assert not read_text(text, timezone="UTC").flights["cancelled"].item()
    assert (
        read_text(text, settings=Settings(timezone="UTC", statuses={"glorp": "cancelled"})).flights["cancelled"].item()
    )


def test_a_delayed_flight_did_not_leave_early(read_text):
    text = f"{DAY},status\nXA1,FRA,MUC,2024-10-20,00:10,22:30,delayed\nXA2,FRA,MUC,2024-10-20,00:10,23:58,departed"
    assert between(read_text(text, timezone="UTC"), "sobt", "aobt") == [22 * 60 + 20, -12]


def test_a_time_after_words_counts_only_if_it_has_happened(read_text):
    cells = ["Departed 10:05", "Estimated dep 10:30", "Delayed 11:00", "Canceled"]
    text = "\n".join(f"XA{at},FRA,MUC,2024-10-20,10:00,{cell}" for at, cell in enumerate(cells, 1))
    assert between(read_text(f"{DAY}\n{text}", timezone="UTC"), "sobt", "aobt") == [5, None, None, None]


def test_words_before_a_time_say_whether_it_is_at_the_stand_or_on_the_runway(read_text):
    text = f"{DAY}\nExample Air XA1,FRA,MUC,2024-10-20,10:00,AIRBORNE 1024\nXA2,FRA,MUC,2024-10-20,10:00,TAXIED 1010"
    ops = read_text(text, timezone="UTC")
    assert (between(ops, "sobt", "aobt"), between(ops, "sobt", "atot")) == ([None, 10], [24, None])
    assert ops.flights["number"].to_list() == ["1", "2"]


def test_bare_clocks_may_be_on_the_local_day_of_their_export(read_text):
    text = "flight,origin,sobt,exported\nXA1,NRT,09:00,2024-05-01T22:00Z"
    assert read_text(text, timezone="local").flights["sobt"].item() == utc("2024-05-02 00:00")


def test_midnight_is_no_time_where_a_table_writes_it_for_flights_that_never_left(read_text):
    rows = ["XA1,FRA,MUC,2024-10-20,23:50,00:00", "XA2,FRA,MUC,2024-10-20,10:00,00:00"]
    assert between(read_text(f"{DAY}\n{rows[0]}", timezone="UTC"), "sobt", "aobt") == [10]
    ops = read_text("\n".join([DAY, *rows]), timezone="UTC")
    assert (ops.flights["aobt"].count(), len(ops.emptied)) == (0, 2)


@pytest.mark.parametrize(
    ("written", "wrong", "right", "remedy"),
    [(exports.local, "UTC", "local", 'Add timezone="local"'), (exports.utc, "local", "UTC", "all in one zone")],
)
def test_a_zone_that_the_block_times_contradict_is_refused(written, wrong, right, remedy):
    names = ("carrier", "number", "origin", "destination")
    table = pl.DataFrame(
        {name: f[name] for name in names} | {t: written(f, t) for t in ("sobt", "sibt")} for f in exports.FLIGHTS
    )
    with pytest.raises(OffblockError, match=remedy):
        read(table, timezone=wrong)
    assert read(table, timezone=right).flights["sobt"].to_list() == sorted(f["sobt"] for f in exports.FLIGHTS)


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024-05-01 07.30.00",
            "07:30 01/05/2024",
            "1 mai 2024 07h30",
            "01 de mayo de 2024 07:30",
            "/Date(1714548600000)/",
        ),
        *(
            "2024년 5월 1일 오전 7:30",
            "Wed May 01 2024 09:30:00 GMT+0200 (CEST)",
            "1714548600000000",
            "2024-05-01 7:30 AM GMT",
        ),
    ],
)
def test_rarer_spellings_of_a_time(cell):
    table = pl.DataFrame({"flight": ["XA1"], "origin": ["LHR"], "sobt": [cell]})
    assert read(table, timezone="UTC", day_first=True).flights["sobt"].item() == utc("2024-05-01 07:30")


def test_local_times_at_airports_with_no_code_are_refused(read_text):
    with pytest.raises(OffblockError, match="no airport here, such as 'Gimpo', has a known time zone"):
        read_text("flight,origin,sobt\nXA1,Gimpo,2024-05-01 07:00", timezone="local")


def test_a_clock_from_a_mac_workbook_has_no_date_of_its_own(read_text):
    ops = read_text(f"{DAY}\nXA1,LHR,CDG,2024-05-01,1904-01-01 09:00:00,1904-01-01 09:12:00", timezone="UTC")
    assert ops.flights.select("sobt", "aobt").rows() == [(utc("2024-05-01 09:00"), utc("2024-05-01 09:12"))]


def test_names_beside_codes_and_spreadsheet_decimals(read_text):
    rows = ["Oslo (OSL),FCO - Rome,A320 (LN-ZZA)", "SAN FRANCISCO,NAN,B738 ()"]
    text = "flight,sobt,origin,destination,registration\n" + "\n".join(
        f"XA{at},2024-05-01T05:00Z,{row}" for at, row in enumerate(rows)
    )
    found = read_text(text).flights.select("origin", "destination", "registration", "aircraft_type").rows()
    assert found == [("OSL", "FCO", "LNZZA", "A320"), ("SAN FRANCISCO", "NAN", None, "B738")]
    fleet = read_text("flight,origin,sobt,registration\nXA1,PEK,2024-05-01T05:00Z,2.0\nXA2,PEK,2024-05-01T06:00Z,20")
    assert fleet.flights["registration"].to_list() == ["2", "20"]


def test_causes_in_words_become_the_codes_of_their_groups(read_text):
    causes = ["天气", "流控", "前序晚到", "天气、机械故障", "93:15", "玄学"]
    text = "flight,origin,sobt,延误原因\n" + "\n".join(
        f"XA{at},PEK,2024-05-01T05:00Z,{c}" for at, c in enumerate(causes)
    )
    assert read_text(text).flights["delay_codes"].to_list() == ["71", "81", "93", "71 41", "93:15", "玄学"]


ANAC = "Sigla ICAO Empresa Aérea;Número Voo;Sigla ICAO Aeroporto Origem;Partida Prevista;Partida Real;Situação Voo"
EUROCONTROL = (
    "ECTRL ID,ADEP,ADES,FILED OFF BLOCK TIME,FILED ARRIVAL TIME,ACTUAL OFF BLOCK TIME,ACTUAL ARRIVAL TIME,AC Operator"
)
TRACKED = {"time": {"scheduled": {"departure": 1714557600}, "real": {"departure": 1714558800}}}
TRACKED |= {"identification": {"number": {"default": "XA1"}}, "airport": {"origin": {"code": {"iata": "GRU"}}}}
STACK = {
    "iata": "GRU",
    "scheduled": "2024-05-01T07:00:00+00:00",
    "actual_runway": "2024-05-01T07:20:00+00:00",
    "delay": 20,
}
AERO = {"ident": "XA1", "fa_flight_id": "a", "origin": {"code": "SBGR"}, "scheduled_out": "2024-05-01T10:00:00Z"}


@pytest.mark.parametrize(
    ("text", "actual"),
    [
        (f"{ANAC}\nXXA;0001;SBGR;01/05/2024 07:00;01/05/2024 07:20;REALIZADO", "aobt"),
        (f"{EUROCONTROL}\n1,SBGR,SBRJ,01-05-2024 10:00:00,01-05-2024 11:02:11,01-05-2024 10:20:00,,ZZZ", "aobt"),
        (json.dumps({"result": {"data": [{"flight": TRACKED}]}}), "atot"),
        (json.dumps({"data": [{"departure": STACK, "flight": {"number": "1"}}]}), "atot"),
        (json.dumps({"flights": [AERO | {"actual_out": "2024-05-01T10:20:00Z"}]}), "aobt"),
    ],
    ids=["ANAC", "EUROCONTROL", "Flightradar24", "aviationstack", "AeroAPI"],
)
def test_known_layouts_need_no_settings(read_text, text, actual):
    flight = read_text(text).flights.row(0, named=True)
    times = {name: flight[name] for name in ("sobt", "aobt", "atot") if flight[name]}
    assert (flight["origin"], times) == ("GRU", {"sobt": utc("2024-05-01 10:00"), actual: utc("2024-05-01 10:20")})


ROWS = [{"flight": f"XA{at}", "origin": "OSL", "sobt": "2024-05-01T05:00Z", "cancelled": at == 2} for at in (1, 2)]
BY_COLUMN = {name: [row[name] for row in ROWS] for name in ROWS[0]}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        "\n".join(map(json.dumps, ROWS)),
        json.dumps({"meta": {"at": "05:00"}, "result": {"flights": ROWS}}, indent=2),
        json.dumps({"origin": "OSL", "flights": [{k: v for k, v in row.items() if k != "origin"} for row in ROWS]}),
        json.dumps({f"id{at}": row for at, row in enumerate(ROWS)}),
        json.dumps(BY_COLUMN),
        json.dumps({name: dict(enumerate(cells)) for name, cells in BY_COLUMN.items()}),
        json.dumps({"columns": [*ROWS[0]], "data": [[*row.values()] for row in ROWS]}),
    ],
)
def test_json_in_any_usual_shape(read_text, text):
    assert read_text(text).flights.select("number", "origin", "cancelled").rows() == [
        ("1", "OSL", False),
        ("2", "OSL", True),
    ]


@pytest.mark.parametrize(
    ("text", "cause"), [('[{"a": 1},\n{"b', "line 2: this is not JSON"), ('{"a":' * 5000, "nested over")]
)
def test_bad_json_is_refused_with_its_cause(read_text, text, cause):
    with pytest.raises(OffblockError, match=cause):
        read_text(text)


@pytest.mark.parametrize(
    "tasks",
    [
        "Flight ID,task,start,end\n77,Boarding,23:40,00:05\n78,Boarding,10:00,10:05",
        "flight_id,boarding_start,boarding_end\n77,23:40,00:05\n78,10:00,",
    ],
)
def test_tasks_may_name_their_flight_by_an_id_and_come_first(read_text, tasks):
    ops = read_text(tasks, "flight_id,flight,origin,sobt\n77,XA1,ORD,2024-06-01 23:50", timezone="local")
    assert ops.tasks.rows() == [(0, "boarding", utc("2024-06-02 04:40"), utc("2024-06-02 05:05"), None)]
    assert ops.set_aside.select("row", "code").rows() == [(3, "assembly.no_such_flight")]


def test_bare_clocks_take_the_date_in_their_files_names(write, tmp_path):
    for day in (1, 2):
        write("flight,origin,sobt\nXA1,OSL,05:00", f"board_2024050{day}.csv")
    ops = read(tmp_path, settings=Settings(date="name", timezone="UTC"))
    assert ops.flights["sobt"].to_list() == [utc("2024-05-01 05:00"), utc("2024-05-02 05:00")]


def test_a_cancellation_beyond_an_exports_last_movement_is_known_from_then():
    so_far = [
        f | {name: None for name in ("aobt", "atot", "aldt", "aibt") if f[name] and f[name] > exports.NOW}
        for f in exports.FLIGHTS
    ]
    updates = read(pl.DataFrame(so_far)).updates
    assert len(updates) == sum(f["cancelled"] and f["sobt"] > exports.NOW for f in so_far) > 0
    assert exports.NOW - timedelta(hours=1) < updates["known_at"].unique().item() <= exports.NOW
