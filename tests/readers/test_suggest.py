"""Suggested settings read an unknown export rightly, and say what they cannot know."""

import tomllib
from collections import Counter
from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col
from xlsxwriter import Workbook

import offblock
from offblock.core.errors import OffblockError
from offblock.core.messages import in_language
from offblock.readers.check import suggest_settings
from offblock.readers.settings import Settings
from tests.readers import disguises, exports
from tests.readers.exports import ARRIVALS, DEPARTURES, FLIGHTS, NOW, STATION, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BLOCKS = "sobt aobt sibt aibt"


def read_as_suggested(path, zone="local"):
    """As a user would: save the suggestion, and give only the station and the zone, if they are asked for."""
    suggestion = suggest_settings(path)
    suggestion.save(path.with_name("settings.toml"))
    answers = {"station": STATION, "timezone": zone}
    asked = {each.setting: answers[each.setting] for each in suggestion.questions if each.blocks_reading}
    return offblock.read(path, settings=path.with_name("settings.toml"), **asked)


def assert_same_flights(ops, flights, names, at_station=False):
    """The named columns are the truth, and no other time was made up. At a station only its own times are known."""
    times = ["sobt", "aobt", "atot", "aldt", "sibt", "aibt"]
    compared = ["carrier", "number", "origin", "destination", *dict.fromkeys([*times, *names.split()])]

    def truth(flight):
        elsewhere = set(times) - set(exports.here(flight)) if at_station else set()
        known = flight | dict.fromkeys(set(times) - set(names.split()) | elsewhere)
        return tuple(known[name].replace("-", "") if name == "registration" else known[name] for name in compared)

    assert Counter(ops.flights.select(compared).rows()) == Counter(map(truth, flights))


@pytest.mark.parametrize(
    ("writer", "flights", "names", "zone"),
    [
        (exports.airline_in_utc, FLIGHTS, f"{BLOCKS} atot aldt cancelled", "UTC"),
        (exports.spanish_with_letters, DEPARTURES, "sobt aobt", "local"),
        (exports.korean_board, DEPARTURES, "sobt atot cancelled", "local"),
        (exports.russian_legs, FLIGHTS, f"{BLOCKS} registration cancelled", None),
        (exports.nameless, FLIGHTS, "sobt atot sibt aldt registration", None),
        (exports.split_dates, FLIGHTS, BLOCKS, None),
        (exports.delays_only, DEPARTURES, "sobt aobt cancelled", "local"),
    ],
)
def test_a_table_of_legs_or_departures(tmp_path, writer, flights, names, zone):
    ops = read_as_suggested(saved(tmp_path / "a.csv", [*map(writer, flights)]), zone)
    assert_same_flights(ops, flights, names)
    assert (len(ops.set_aside), len(ops.emptied)) == (0, 0)


@pytest.mark.parametrize(
    ("name", "content", "names"),
    [
        ("a.csv", lambda: [*map(exports.portuguese_movements, FLIGHTS)], f"{BLOCKS} atot aldt registration"),
        (
            "a.json",
            lambda: {"flights": [*map(exports.api_movements, FLIGHTS)]},
            "sobt aobt sibt aldt registration cancelled",
        ),
        ("a.json", exports.days_of_lists, f"{BLOCKS} cancelled"),
        ("a.json", exports.two_lists, "sobt atot sibt aldt registration"),
    ],
)
def test_a_table_of_movements(tmp_path, name, content, names):
    assert_same_flights(read_as_suggested(saved(tmp_path / name, content())), FLIGHTS, names, at_station=True)


def test_a_time_on_the_belt_is_no_movement(tmp_path):
    def row(f):
        scheduled, stand, _, other = exports.here(f)
        leaves = scheduled == "sobt"
        return {"flightName": exports.name_of(f), "direction": "D" if leaves else "A", "airport": f[other]} | {
            "scheduleTime": exports.local(f, scheduled),
            "actualOffBlockTime": exports.local(f, stand) if leaves else None,
            "actualLandingTime": None if leaves else exports.local(f, "aldt"),
            "expectedTimeOnBelt": None if leaves else exports.local(f, stand),
            "status": "Cancelled" if f["cancelled"] else "Departed" if leaves else "Arrived",
        }

    ops = read_as_suggested(saved(tmp_path / "a.json", [*map(row, FLIGHTS)]))
    assert_same_flights(ops, FLIGHTS, "sobt aobt sibt aldt cancelled", at_station=True)


def test_a_column_named_for_departures_may_hold_the_arrivals_too(tmp_path):
    def row(f):
        scheduled, stand, _, other = exports.here(f)
        leaves = scheduled == "sobt"
        return {"Vuelo": exports.name_of(f), "Aeropuerto": f[other], "Mov": "D" if leaves else "A"} | {
            "Programada": exports.local(f, scheduled),
            "Estimada": exports.local(f, scheduled),
            "Salida": exports.local(f, stand),
            "Texto": "Cancelado" if f["cancelled"] else "Despegado" if leaves else "Aterrizado",
        }

    ops = read_as_suggested(saved(tmp_path / "a.csv", [*map(row, FLIGHTS)]))
    assert_same_flights(ops, FLIGHTS, f"{BLOCKS} cancelled", at_station=True)


def test_a_movements_own_off_block_column_is_not_overwritten():
    table = pl.DataFrame(
        {"flight": ["XA1", "XA2"], "direction": "D", "other_airport": "LIS", "scheduled": "2024-05-01T07:00Z"}
        | {"aobt": ["2024-05-01T07:05Z", None], "actual": ["2024-05-01T07:20Z", "2024-05-01T07:30Z"]}
    )
    assert offblock.read(table, station=STATION).flights["aobt"].dt.minute().to_list() == [5, 30]


def test_an_arrivals_board_may_add_the_scheduled_departure(tmp_path):
    rows = [
        {"fnr": exports.name_of(f), "iata": f["origin"], "sched": exports.local(f, "sibt", "%FT%R%z")}
        | {"schedDep": exports.local(f, "sobt", "%FT%R%z"), "esti": exports.local(f, "aibt", "%FT%R%z")}
        | {"status": "annulliert" if f["cancelled"] else "auf Position"}
        for f in ARRIVALS
    ]
    assert_same_flights(read_as_suggested(saved(tmp_path / "a.csv", rows)), ARRIVALS, "sobt sibt aibt cancelled")


def test_a_board_whose_flights_have_only_landed_is_of_arrivals(tmp_path):
    rows = [
        {"Flight": exports.name_of(f), "Airport": f"ex.Airport:{f['origin']}", "Time": exports.local(f, "sibt")}
        | {"Info": "Cancelled" if f["cancelled"] else "Landed " + exports.local(f, "aldt", "%R")}
        for f in ARRIVALS
    ]
    assert_same_flights(read_as_suggested(saved(tmp_path / "a.csv", rows)), ARRIVALS, "sibt aldt cancelled")


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("a_2024-05-14.csv", lambda f: {"STD": exports.local(f, "sobt", "%d/%m %R")}),
        ("a_2024-05-14.csv", lambda f: {"STD": exports.local(f, "sobt", "%b %d, %I:%M %p")}),
        (
            "a.csv",
            lambda f: (
                {"Date": exports.local(f, "sobt", "%a, %d %b"), "STD": exports.local(f, "sobt", "%R")}
                | {"scraped_at": "2024-05-16 01:02:03"}
            ),
        ),
    ],
)
def test_dates_with_no_year_take_it_from_a_day_nearby(tmp_path, name, times):
    rows = [
        {"Flight": exports.name_of(f), "To": f["destination"], "ATD": exports.local(f, "aobt", "%R")} | times(f)
        for f in DEPARTURES
    ]
    assert_same_flights(read_as_suggested(saved(tmp_path / name, rows)), DEPARTURES, "sobt aobt")


def test_dates_with_no_year_may_pass_the_new_year():
    table = pl.DataFrame({"flight": ["XA1", "XA2"], "origin": "LIS", "sobt": ["31 Dec 23:00", "1 Jan 07:00"]})
    assert "date" in [question.setting for question in suggest_settings(table).questions]
    ops = offblock.read(table, settings=Settings(date=date(2025, 1, 1), timezone="UTC"))
    assert ops.flights["sobt"].dt.date().to_list() == [date(2024, 12, 31), date(2025, 1, 1)]


def test_the_time_of_saving_is_no_actual_time(tmp_path):
    rows = [
        {"Flight": exports.name_of(f), "To": f["destination"], "STD": exports.local(f, "sobt")}
        | {"timestamp": exports.local(f, "sobt", "%F 07:01:02" if f["sobt"].hour < 8 else "%F 12:31:02")}
        for f in DEPARTURES
    ]
    assert_same_flights(read_as_suggested(saved(tmp_path / "a.csv", rows)), DEPARTURES, "sobt")


def test_of_two_unnamed_airports_the_origin_comes_first(tmp_path):
    rows = [
        {"Flight": exports.name_of(f), "P": f["origin"], "Q": f["destination"], "STD": exports.local(f, "sobt")}
        for f in FLIGHTS
    ]
    assert_same_flights(read_as_suggested(saved(tmp_path / "a.csv", rows)), FLIGHTS, "sobt")


def test_a_status_in_words_is_preferred_to_a_code(tmp_path):
    rows = [
        {"flight": exports.name_of(f), "origin": f["origin"], "arrivalScheduledUtc": exports.utc(f, "sibt")}
        | {"arrivalActualUtc": exports.utc(f, "aibt"), "status": "DEL" if f["cancelled"] else "LAN"}
        | {"statusText": "Deleted" if f["cancelled"] else "Landed " + exports.local(f, "aibt", "%R")}
        for f in ARRIVALS
    ]
    assert_same_flights(read_as_suggested(saved(tmp_path / "a.csv", rows)), ARRIVALS, "sibt aibt cancelled")


def test_an_airlines_departures_through_one_hub_are_not_its_movements(tmp_path):
    rows = [
        {"Flight": exports.name_of(f), "From": f["origin"], "To": f["destination"]}
        | {"Scheduled": exports.local(f, "sobt"), "Status": "Cancelled" if f["cancelled"] else "Departed"}
        for f in FLIGHTS
    ]
    assert_same_flights(read_as_suggested(saved(tmp_path / "a.csv", rows)), FLIGHTS, "sobt cancelled")


def test_other_flags_and_repeated_clocks_get_no_meaning(tmp_path):
    rows = [
        {"Airline": f["carrier"], "HHMM": exports.local(f, "sobt", "%H%M"), "From": f["origin"], "To": f["destination"]}
        | {"STD": exports.local(f, "sobt"), "arr_schengen": f["destination"] != "LHR"}
        for f in FLIGHTS
    ]
    columns = suggest_settings(saved(tmp_path / "a.csv", rows)).settings.columns
    assert columns == {"Airline": "carrier", "From": "origin", "To": "destination", "STD": "sobt"}


def test_a_boards_estimates_are_not_taken_for_actual_times(tmp_path):
    ops = read_as_suggested(saved(tmp_path / "a.csv", [*map(exports.opaque_movements, FLIGHTS)]))
    so_far = [
        flight | {name: None for name in ("aobt", "aibt") if flight[name] and flight[name] > NOW} for flight in FLIGHTS
    ]
    assert_same_flights(ops, so_far, f"{BLOCKS} cancelled", at_station=True)


def test_an_aircraft_of_any_spelling_is_known_by_its_legs(tmp_path):
    suggestion = suggest_settings(saved(tmp_path / "a.csv", [*map(exports.airline_in_utc, FLIGHTS)]))
    assert suggestion.settings.columns["AC"] == "registration"


def test_a_row_for_each_visit_gives_both_legs(tmp_path):
    flights = read_as_suggested(saved(tmp_path / "a.csv", exports.visits())).flights
    turns = flights.join(flights, left_on="inbound_id", right_on="id")
    assert len(turns) == len(exports.visits()) == len(flights) / 2
    assert turns.select("origin", "destination_right", col("sobt") - col("sibt_right")).unique().rows() == [
        (STATION, STATION, timedelta(minutes=50))
    ]


def test_codeshare_rows_with_no_registration_are_found(tmp_path):
    assert_same_flights(
        read_as_suggested(saved(tmp_path / "a.csv", exports.codeshare_board())), DEPARTURES, "sobt aobt"
    )


def test_sheets_of_arrivals_and_departures_may_share_a_header(tmp_path):
    with Workbook(tmp_path / "a.xlsx") as book:
        for name, flights in {"Arrivals": ARRIVALS, "Departures": DEPARTURES}.items():
            rows = [
                (exports.name_of(f), f[other], exports.local(f, scheduled), exports.local(f, stand))
                for f in flights
                for scheduled, stand, _, other in [exports.here(f)]
            ]
            pl.DataFrame(rows, ["Flight", "Airport", "Scheduled", "Actual"], orient="row").write_excel(book, name)
    assert_same_flights(read_as_suggested(tmp_path / "a.xlsx"), FLIGHTS, BLOCKS, at_station=True)


@pytest.mark.parametrize(
    ("writer", "flights", "names", "encoding"),
    [
        (exports.korean_board, DEPARTURES, "sobt atot cancelled", "cp949"),
        (exports.russian_legs, FLIGHTS, f"{BLOCKS} registration cancelled", "cp1251"),
    ],
)
def test_a_national_encoding_is_known_by_the_words_that_it_gives(tmp_path, writer, flights, names, encoding):
    path = saved(tmp_path / "a.csv", [*map(writer, flights)])
    path.write_bytes(path.read_text().encode(encoding))
    assert_same_flights(read_as_suggested(path), flights, names)


def test_utf16_is_known_by_its_mark_although_its_header_is_not_latin(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("出港航班号\t计划出发\nCA1701\t2024-06-30T08:00Z\n", "utf-16")
    settings = Settings(encoding="cp949", columns={"出港航班号": "flight", "计划出发": "sobt"}, station="PEK")
    assert offblock.read(path, settings=settings).flights["number"].to_list() == ["1701"]


def test_a_file_with_no_header_loses_no_row(tmp_path):
    rows = [
        (exports.name_of(f), f["destination"], exports.local(f, "sobt"), exports.local(f, "aobt")) for f in DEPARTURES
    ]
    pl.DataFrame(rows, orient="row").write_csv(tmp_path / "a.csv", include_header=False)
    assert_same_flights(read_as_suggested(tmp_path / "a.csv"), DEPARTURES, "sobt aobt")


def test_arrivals_whose_other_airport_is_called_their_destination(tmp_path):
    rows = [
        {"Time": exports.local(f, "sibt"), "Flight": exports.name_of(f), "Destination": f["origin"]}
        | {"Status": f"Landed {exports.local(f, 'aldt', '%H:%M')}" if f["aldt"] else "Canceled"}
        for f in ARRIVALS
    ]
    ops = read_as_suggested(saved(tmp_path / "arrivals.csv", rows))
    assert_same_flights(ops, ARRIVALS, "sibt aldt cancelled")


def test_names_that_are_the_wrong_way_round_give_way_to_the_cells():
    flown = [f for f in FLIGHTS if f["aobt"]]
    rows = [
        {"flight": exports.name_of(f), "from": f["origin"], "sched dep": f["aobt"], "actual dep": f["sobt"]}
        for f in flown
    ]
    found = {each.name: (each.meaning, each.certainty) for each in suggest_settings(pl.DataFrame(rows)).columns}
    assert (found["actual dep"], found["sched dep"]) == (("sobt", "guess"), ("aobt", "guess"))


def test_a_table_with_only_actual_times_gets_no_schedule():
    rows = [
        {"callsign": exports.name_of(f), "from": f["origin"], "takeoff": f["atot"], "landing": f["aldt"]}
        for f in FLIGHTS
    ]
    suggestion = suggest_settings(pl.DataFrame(rows))
    assert [problem.code for problem in suggestion.problems] == ["suggest.no_schedule"]
    assert "sobt" not in suggestion.settings.columns.values()


def test_what_only_the_user_knows_is_asked_and_never_assumed():
    log = pl.DataFrame({"Flight": ["XA1"], "To": ["OSL"], "STD": ["01/02/2024 07:00"], "Status": ["Glorp"]})
    suggestion = suggest_settings(log)
    assert {each.setting for each in suggestion.questions} == {"station", "timezone", "day_first", "statuses"}
    assert tomllib.loads(suggestion.to_toml()).keys() == {"columns", "statuses"}
    assert offblock.check(log, suggest=True).ops is None

    answers = Settings(station="MAD", timezone="UTC", day_first=True, statuses={"Glorp": "cancelled"})
    answered = offblock.check(log, suggest=True, settings=answers)
    assert not answered.suggestion.questions
    assert answered.ops.flights.select("origin", col("sobt").dt.month(), "cancelled").rows() == [("MAD", 2, True)]


def test_hints_in_a_refusal_fit_the_cells(read_text):
    with pytest.raises(OffblockError) as refusal:
        read_text("flight,aircraft,iata,day,std\nXA1,A320,OSL,2024-05-01,05:00\nXA2,B738,AMS,2024-05-01,06:00")
    assert str(refusal.value.parameters["hint"].parameters["option"].columns) == str(
        {"aircraft": "aircraft_type", "iata": "destination", "day": "date", "std": "sobt"}
    )


HEADERS = [
    "Flight",
    "From",
    "To",
    "STD",
    "ATD",
    "STA",
    "Status",
    "Date",
    "Reg",
    "A/D",
    "Time",
    "Delay",
    'a"b\\\x7f',
    "计划",
]
CELLS = [
    "XA1",
    "OSL",
    "MAD",
    "10:00",
    "2024-05-01",
    "2024-05-01T10:07Z",
    "Landed 8:14",
    "A",
    "D",
    "",
    "7",
    "\n# x",
    "1714557600",
]


@settings(max_examples=15)
@given(st.dictionaries(st.sampled_from(HEADERS), st.lists(st.sampled_from(CELLS), min_size=2, max_size=2), min_size=1))
def test_any_table_gets_a_settings_file_that_loads_as_what_was_suggested(tmp_path_factory, table):
    path = tmp_path_factory.mktemp("any") / "settings.toml"
    with in_language("zh"):
        suggestion = offblock.check(pl.DataFrame(table), suggest=path, station="MAD", timezone="UTC").suggestion
    assert Settings.load(path).columns == suggestion.settings.columns


@pytest.mark.parametrize(
    ("name", "station", "flights", "actuals", "example"),
    [
        ("china-2016.csv.gz", None, 15_180, "atot aldt", ("FM", "9261", "SHA", "XMN", "2016-01-14 08:40")),
        ("france-2022.csv.gz", None, 3_852, "atot aldt", ("AF", "178", "CDG", "MEX", "2022-06-09 10:05")),
        ("mumbai.xlsx", None, 785, "atot aldt", ("AI", "2509", "BOM", "IXC", "2025-07-25 00:30")),
        ("toronto.json.gz", "YYZ", 548, "aobt", ("PD", "207", "YYZ", "YHZ", "2025-07-24 22:15")),
        ("world-arrivals-2019.tsv.gz", None, 10_294, "atot aldt", ("CX", "237", "HKG", "LHR", "2019-05-19 16:15")),
    ],
)
def test_real_exports(data, name, station, flights, actuals, example):
    table = offblock.check(data / "exports" / name, suggest=True, station=station).ops.flights
    assert len(table) == flights
    assert [time for time in ("aobt", "atot", "aldt", "aibt") if table[time].count()] == actuals.split()
    assert (
        example in table.select("carrier", "number", "origin", "destination", col("sobt").dt.strftime("%F %R")).rows()
    )


def test_a_table_with_our_own_header_is_not_read_otherwise(tmp_path):
    """Numbers such as 737 also look like aircraft types."""
    rows = [f"XA,{number},ORD,DEN,2024-06-01T{10 + hour}:00Z" for hour, number in enumerate((737, 738, 744, 752))]
    (path := tmp_path / "schedule.csv").write_text("\n".join(["carrier,number,origin,destination,sobt", *rows]))
    settings = offblock.check(path, suggest=True).suggestion.settings
    assert offblock.read(path, settings=settings).flights["number"].to_list() == ["737", "738", "744", "752"]


def meanings(suggestion):
    return {each.name: each.meaning for each in suggestion.columns if each.meaning}


def asked_about(suggestion):
    return [each.word for each in suggestion.questions if each.setting == "columns"]


@pytest.mark.parametrize("seed", [*range(6), 7310106])
def test_a_disguised_table_is_read_rightly_once_its_questions_are_answered(seed):
    assert disguises.verdict(seed) in ("right", "right once asked")


def test_of_twin_clocks_the_one_that_goes_with_the_date_is_read():
    table = pl.DataFrame(
        {"Flight": ["XA1", "XA3"], "Next flight": ["XA2", "XA4"], "Date LT": "2025-06-10", "Route": "JFK-LIS"}
        | {"STD UTC": ["01:30", "14:00"], "STD LT": ["21:30", "10:00"]}
    )
    flights = offblock.check(table, suggest=True).ops.flights.sort("number")
    assert flights.select("number", col("sobt").dt.strftime("%d %R")).rows() == [("1", "11 01:30"), ("3", "10 14:00")]
    assert asked_about(suggest_settings(table.rename({"Date LT": "Date"}))) == ["STD LT"]


def test_twins_of_an_arrival_are_not_the_two_ends_of_a_flight():
    rows = [
        {"fn": exports.name_of(f), "origin": f["origin"], "status": "landed" if f["aibt"] else "cancelled"}
        | {"scheduledatetime": exports.utc(f, "sibt", "%FT%TZ"), "schedule": exports.local(f, "sibt")}
        | {"actualdatetime": exports.utc(f, "aibt", "%FT%TZ"), "actual": exports.local(f, "aibt")}
        for f in ARRIVALS
    ]
    ops = offblock.check(pl.DataFrame(rows), suggest=True, station=STATION, timezone="local").ops
    assert_same_flights(ops, ARRIVALS, "sibt aibt cancelled")


def test_a_weekly_pattern_is_suggested():
    table = pl.DataFrame(
        {"Flight": ["XA1", "XA3"], "From": "OSL", "To": ["BGO", "TRD"], "STD UTC": "07:00"}
        | {"Since": "2025-06-02", "Until": "2025-06-15", "Runs": ["1234567", "1.3...."]}
    )
    assert len(offblock.check(table, suggest=True).ops.flights) == 14 + 4


def test_the_airport_of_a_diversion_is_suggested_or_asked_about():
    rows = [
        {"Flight": exports.name_of(f), "From": f["origin"], "To": f["destination"], "STD": exports.utc(f, "sobt")}
        | {"Diverted to": "VLC" if at == 3 else None}
        for at, f in enumerate(FLIGHTS)
    ]
    table = pl.DataFrame(rows)
    assert offblock.check(table, suggest=True).ops.flights["diverted"].sum() == 1
    assert asked_about(suggest_settings(table.rename({"Diverted to": "X"}))) == ["X"]


def test_a_date_of_export_before_each_clock_is_a_question_and_gives_way_to_the_flights_own():
    table = pl.DataFrame(
        {"Flight": "XA1", "From": "OSL", "To": "BGO", "STD": "2025-09-30 07:00Z"}
        | {"ATD": [f"2025-09-30 07:{minute}Z" for minute in (11, 32, 53)]}
        | {"Flight date": ["2025-06-02", "2025-06-03", "2025-06-04"]}
    )
    result = offblock.check(table, suggest=True)
    assert asked_about(result.suggestion) == ["Flight date"]
    assert result.ops.flights["aobt"].dt.strftime("%m-%d %M").to_list() == ["06-02 11", "06-03 32", "06-04 53"]


def test_a_second_column_of_flights_with_an_unknown_name_is_a_question():
    table = pl.DataFrame({"Then flight": ["XA2", "XA4"], "Service": ["XA1", "XA3"], "STD": "2025-06-02T07:00Z"})
    assert asked_about(suggest_settings(table)) == ["Then flight"]
    assert meanings(suggest_settings(table, columns={"Then flight": ""}))["Service"] == "flight"


def test_letters_for_crews_are_no_direction():
    rows = [
        {"Flight": f"XA{at}", "crew_group": "AAAAAB"[at % 6], "STD": f"2025-06-02T{10 + at}:00Z"}
        | {"P": f"QQ{'ABC'[at % 3]}Q", "Q": f"QQ{'BCA'[at % 3]}Q"}
        for at in range(12)
    ]
    found = meanings(suggest_settings(pl.DataFrame(rows)))
    assert found == {"Flight": "flight", "STD": "sobt", "P": "origin", "Q": "destination"}


def test_a_column_headed_a_d_makes_a_table_of_movements():
    table = pl.DataFrame(
        {"Flight": ["XA1", "XA2"], "A/D": ["ARR", "DEP"], "Airport": "LIS"}
        | {"Scheduled": ["2025-06-02T07:00Z", "2025-06-02T08:00Z"]}
    )
    for ops in (offblock.read(table, station="MAD"), offblock.check(table, suggest=True, station="MAD").ops):
        assert ops.flights.sort("number").select("origin", "destination").rows() == [("LIS", "MAD"), ("MAD", "LIS")]


def test_a_reading_that_fails_its_trial_is_not_sure_and_says_why():
    table = pl.DataFrame(
        {"Flight": "XA1", "From": "OSL", "To": "BGO", "STD": "2025-06-02T07:00Z"}
        | {"ATD": [f"2025-06-02T{hour:02}:07Z" for hour in range(7, 12)]}
    )
    columns = {each.name: each for each in suggest_settings(table).columns}
    assert {each.certainty for each in columns.values() if each.meaning} == {"guess"}
    assert columns["STD"].reason.code == "plausibility.rows_merge"


def test_the_date_of_a_clock_whose_meaning_is_in_question_is_not_sure():
    table = pl.DataFrame(
        {"Flight": ["XA1", "XA3"], "Airport": ["OSL", "LIS"], "Date": "2025-06-02", "Scheduled": ["07:00", "09:00"]}
        | {"Actual date": "2025-06-02", "Actual": ["07:04", "09:11"]}
    )
    suggestion = suggest_settings(table)
    assert "Actual" in asked_about(suggestion)
    assert ("aobt_date", "guess") in [(each.meaning, each.certainty) for each in suggestion.columns]
