"""A large file gives the same record in pieces as whole, and a forecast reads only the days that it needs."""

import bz2
import gzip
import lzma
from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import offblock
from offblock.readers import Settings, archive, documents, read, record
from offblock.readers.export import tables_of
from offblock.readers.settings import NeededDays
from offblock.readers.tables import large_files, needed_rows
from tests.readers.layouts import assert_same, utc

AT = utc("2024-02-10 15:00")
NEEDED = Settings(needed_days=NeededDays(AT - timedelta(days=1), AT + timedelta(days=1), AT))


@pytest.fixture(scope="module")
def tables():
    return tables_of(offblock.simulate(days=30, aircraft=4, start="2024-01-20", apron=False))


@pytest.fixture(scope="module")
def narrow(tables):
    """The flights with few columns, each of which is parsed anew in each piece."""
    return tables["flights"].select(
        "carrier", "number", "origin", "destination", "registration", "sobt", "aobt", "sibt"
    )


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(large_files, "PIECE_BYTES", 20_000)
    monkeypatch.setattr(large_files, "PIECE_ROWS", 200)
    monkeypatch.setattr(large_files, "SAMPLE_BYTES", 20_000)
    monkeypatch.setattr(needed_rows, "FEWEST_ROWS_TO_NARROW", 0)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet"])
def test_pieces_give_the_same_record_and_row_numbers(tables, tmp_path, monkeypatch, suffix):
    path = tmp_path / f"flights.{suffix}"
    flights = pl.concat([tables["flights"], tables["flights"][:1]])
    if suffix == "csv":
        path.write_text("Flights\n\n" + flights.write_csv())
    elif suffix == "csv.gz":
        path.write_bytes(gzip.compress(flights.write_csv().encode()))
    else:
        flights.write_parquet(path)
    assert len(list(large_files.pieces_of(path))) > 2
    in_pieces = read(path)
    monkeypatch.setattr(large_files, "PIECE_BYTES", 10**9)
    monkeypatch.setattr(large_files, "PIECE_ROWS", 10**9)
    assert_same(in_pieces, read(path))
    assert len(in_pieces.set_aside) == 1


def test_a_piece_never_ends_inside_a_quoted_cell(narrow, tmp_path):
    narrow.with_columns(stand=pl.lit("a\nb\nc\nd" * 20)).write_csv(path := tmp_path / "flights.csv")
    assert len(list(large_files.pieces_of(path))) > 4
    ops = read(path)
    assert (len(ops.flights), len(ops.set_aside)) == (len(narrow), 0)


def test_check_gives_the_same_account_from_disk_as_from_memory(tables, tmp_path, monkeypatch):
    tables["flights"].write_parquet(tmp_path / "flights.parquet")
    in_memory = offblock.check(tmp_path / "flights.parquet").to_dict()
    monkeypatch.setattr(archive, "MOST_ROWS_IN_MEMORY", 100)
    on_disk = offblock.check(tmp_path / "flights.parquet")
    assert isinstance(on_disk.ops, archive.Archive)
    assert on_disk.to_dict() == in_memory


def test_a_forecast_from_only_the_needed_days_is_the_same(tables, tmp_path):
    tables["flights"].write_parquet(path := tmp_path / "flights.parquet")
    assert 0 < len(record(path, settings=NEEDED).flights) < len(tables["flights"]) / 4
    whole = read(path)
    model = offblock.fit(whole.between(utc("2024-01-01 00:00"), utc("2024-02-01 00:00")), model="rule")
    assert_frame_equal(model.forecast(path, at=AT), model.forecast(whole, at=AT))


def test_every_flight_is_read_if_other_tables_name_them_or_the_log_ends_too_soon(tables):
    flights = tables["flights"]
    update = flights[:1].select("carrier", "number", "origin", "sobt", known_at="sobt", field=pl.lit("stand"), value=1)
    assert len(record([flights, update], settings=NEEDED).flights) == len(flights)
    assert len(record(flights[:50], settings=NEEDED).flights) == 50


def needed_of(ops):
    return ops.between(NEEDED.needed_days.start, NEEDED.needed_days.end).flights.drop("id", "inbound_id")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_no_needed_row_is_lost_whatever_the_order_and_rows_keep_their_numbers(narrow, tmp_path, suffix, shuffled):
    flights = pl.concat([narrow, narrow.filter(pl.col("sobt") > AT)[:1], narrow[:1].with_columns(sobt=None)])
    flights = flights.sample(fraction=1, shuffle=True, seed=1) if shuffled else flights
    path = tmp_path / f"flights.{suffix}"
    flights.write_csv(path) if suffix == "csv" else flights.write_parquet(path, row_group_size=50)
    assert large_files.sheet_on_disk(path)
    part, whole = record(path, settings=NEEDED), read(path)
    assert len(part.flights) < len(whole.flights) / 4
    assert_frame_equal(needed_of(part), needed_of(whole))
    repeats = pl.col("code") == "assembly.repeat"
    assert part.set_aside.filter(repeats)["row"].to_list() == whole.set_aside.filter(repeats)["row"].to_list() != []


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_the_order_of_day_and_month_is_known_though_the_needed_days_do_not_show_it(tables, spelling):
    flights = tables["flights"].select("carrier", "number", "origin", pl.col("sobt").dt.strftime(spelling))
    part = record(flights, settings=NEEDED, timezone="UTC")
    assert len(part.flights) < len(flights) / 4
    assert_frame_equal(needed_of(part), needed_of(read(flights, timezone="UTC")))


def test_a_needed_row_that_is_not_in_utf8_is_still_read(narrow, tmp_path):
    stands = pl.when(pl.col("sobt") > AT).then(pl.lit("Süd 1")).alias("stand")
    path = tmp_path / "flights.csv"
    path.write_bytes(narrow.with_columns(stands).write_csv().encode("cp1252"))
    assert large_files.sheet_on_disk(path)
    assert_frame_equal(needed_of(record(path, settings=NEEDED)), needed_of(read(path)))


def test_a_packed_file_that_is_read_in_pieces_is_refused_if_it_is_cut_short_or_swells(tmp_path, monkeypatch):
    monkeypatch.setattr(large_files, "PIECE_BYTES", 50_000)
    path = tmp_path / "flights.csv.gz"
    text = february().encode()
    path.write_bytes(gzip.compress(text)[:-100])
    assert large_files.pieces_of(path)
    with pytest.raises(offblock.OffblockError) as refusal:
        read(path, timezone="UTC")
    assert refusal.value.code == "reading.damaged"

    monkeypatch.setattr(documents, "MAX_UNPACKED_BYTES", 10**6)
    path.write_bytes(gzip.compress(text + (b" " * 9999 + b"\n") * 500))
    assert large_files.pieces_of(path)
    with pytest.raises(offblock.OffblockError) as refusal:
        read(path, timezone="UTC")
    assert refusal.value.code == "reading.too_large"


def test_the_needed_days_are_found_in_three_columns_of_year_month_and_day(write):
    rows = (f"2024,{month},{day},XA,1,JFK,BOS,700\n" for month in (1, 2, 3) for day in range(1, 29))
    path = write("year,month,day,carrier,flight,origin,dest,sched_dep_time\n" + "".join(rows))
    part = record(path, settings=NEEDED)
    assert len(part.flights) < 10
    assert_frame_equal(needed_of(part), needed_of(read(path)))


def february(date_format="%Y-%m-%d", stand="A"):
    """A month of flights as CSV, of which a piece holds about three days."""
    days = pl.date_range(utc("2024-02-01 00:00"), utc("2024-02-29 00:00"), eager=True).dt.strftime(date_format)
    rows = (f"{day},XA,{number},JFK,BOS,1700,{stand}\n" for day in days for number in range(1, 200))
    return "date,carrier,number,origin,destination,sobt,stand\n" + "".join(rows)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("date_format", ["%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("day_first", [None, True])
def test_a_piece_takes_the_order_of_day_and_month_from_the_rest_of_its_file(
    tmp_path, monkeypatch, suffix, date_format, day_first
):
    monkeypatch.setattr(large_files, "PIECE_BYTES", 50_000)
    monkeypatch.setattr(large_files, "PIECE_ROWS", 1500)
    path = tmp_path / f"flights.{suffix}"
    flights = pl.read_csv(february(date_format).encode())
    flights.write_csv(path) if suffix == "csv" else flights.write_parquet(path)
    assert large_files.pieces_of(path)
    ops = read(path, timezone="UTC", day_first=day_first)
    assert ops.span == (utc("2024-02-01 17:00"), utc("2024-02-29 17:00"))


@pytest.mark.parametrize(("stand", "rows_per_flight"), [('"a\nb"', 1), ("A\n", 2), ("A\r\n\r", 2)])
def test_line_ends_in_cells_and_empty_rows_do_not_shift_the_row_numbers_of_later_pieces(write, stand, rows_per_flight):
    text = "Flights\n\n" + february(stand=stand)
    ops = read(write(text + "2024-02-29,XA,900,JFK,BOS,1775,A\n"), timezone="UTC")
    assert ops.set_aside["row"].to_list() == [3 + len(ops.flights) * rows_per_flight + 1]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize(("line_end", "encoding"), [("\r\n", "utf-8"), ("\r", "utf-8"), ("\n", "utf-16")])
def test_a_large_packed_file_loses_no_row_however_its_text_is_written(tmp_path, monkeypatch, pack, line_end, encoding):
    monkeypatch.setattr(large_files, "PIECE_BYTES", 50_000)
    monkeypatch.setattr(large_files, "_USUAL_PACKING", 10**6)
    path = tmp_path / "flights.csv.gz"
    path.write_bytes(pack(("航班计划表\n" + february()).replace("\n", line_end).encode(encoding)))
    assert len(read(path, timezone="UTC").flights) == 29 * 199


def test_a_large_download_from_open_meteo_is_read_with_its_title(write):
    title = "latitude,longitude,elevation,utc_offset_seconds,timezone\n40.64,-73.78,3.0,0,GMT\n\n"
    hours = [f"{AT + timedelta(hours=hour):%Y-%m-%dT%H:%M},5.5,20.1\n" for hour in range(2000)]
    path = write(title + "time,temperature_2m (°C),wind_speed_10m (km/h)\n" + "".join(hours))
    assert len(read(path, station="JFK").weather) == len(hours)
