import pickle
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

import offblock
from offblock.readers import Archive, archive, parts, record
from offblock.readers.export import tables_of
from tests.readers import exports


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Seven simulated weeks over three months, each table dealt into two files, with some faulty rows."""
    folder = tmp_path_factory.mktemp("years")
    tables = tables_of(offblock.simulate(days=49, aircraft=6, start="2024-01-20"))
    flights = tables["flights"]
    faulty = [flights[5:7], flights[:1].with_columns(sobt=None, sibt=None), flights[900:901].with_columns(origin=None)]
    tables["flights"] = pl.concat([flights, *faulty], how="vertical_relaxed")
    tables["updates"] = pl.concat([tables["updates"], tables["updates"][-1:].with_columns(number=pl.lit("9999"))])
    for name in ("flights", "updates", "tasks", "weather", "aircraft"):
        for half in (0, 1):
            tables[name][half::2].write_parquet(folder / f"{name}-{half}.parquet")
    (folder / "metar.txt").write_text("202402101151 METAR KJFK 101151Z 27010KT 10SM FEW250 04/M06 A3012\n")
    (folder / "mvt.txt").write_text("MVT\nZZ1/10.NZZZZ.JFK\nAD1200/1210\n")
    return folder


@pytest.fixture(scope="module")
def both(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(archive, "MOST_ROWS_IN_MEMORY", 500)
        return record(folder), offblock.read(folder)


def test_only_a_large_record_goes_to_disk(folder, both):
    assert isinstance(both[0], Archive)
    assert isinstance(record(folder), offblock.Operations)


def test_it_has_the_same_departures_and_sets_the_same_rows_aside(both):
    on_disk, whole = both
    assert (on_disk.span, on_disk.simulated) == (whole.span, True)
    assert_frame_equal(on_disk.departures, whole.departures)
    assert len(whole.set_aside) >= 6
    assert_frame_equal(on_disk.set_aside.drop("content"), whole.set_aside.drop("content"))


@pytest.mark.parametrize(("first", "days"), [("2024-01-01", 90), ("2024-01-31T18:00", 1), ("2024-02-09", 25)])
def test_any_stretch_is_the_same_as_in_memory(both, first, days):
    start = datetime.fromisoformat(first).replace(tzinfo=UTC)
    ours, theirs = (each.between(start, start + timedelta(days=days)) for each in both)
    for name in ("flights", "updates", "tasks", "weather", "aircraft"):
        shift = theirs.flights["id"][0] - ours.flights["id"][0]
        shifted = getattr(ours, name).with_columns(col("^(inbound_)?id$") + shift)
        assert_frame_equal(shifted, getattr(theirs, name))


def test_early_cancellations_and_placeholders_are_the_same_as_in_memory(monkeypatch):
    flights = pl.DataFrame(exports.FLIGHTS).with_columns(
        *(pl.when(col(name) <= exports.NOW).then(name) for name in ("aobt", "atot", "aldt", "aibt")),
        registration=pl.when(col("carrier") == "XA").then(pl.lit("SPARE")).otherwise("registration"),
    )
    monkeypatch.setattr(archive, "MOST_ROWS_IN_MEMORY", 10)
    on_disk, whole = record(flights), offblock.read(flights)
    assert isinstance(on_disk, Archive)
    assert len(whole.updates) > 0
    assert_frame_equal(next(on_disk.stretches()).updates, whole.updates)
    assert len(on_disk.emptied) == len(whole.emptied) > 0


def test_a_backtest_from_disk_equals_one_from_memory(both):
    ours, theirs = (offblock.backtest(each, models="rule", at=["sobt-60", "aibt"]) for each in both)
    assert_frame_equal(ours.scores, theirs.scores)


def test_an_excerpt_needs_no_folder_and_gives_the_same_legs(both):
    start, end = datetime(2024, 1, 30, tzinfo=UTC), datetime(2024, 2, 3, tzinfo=UTC)
    packed = pickle.dumps(both[0].excerpt(start, end))
    assert b".parquet" not in packed
    excerpt = pickle.loads(packed)
    for name, table in both[0].between(start, end).tables.items():
        assert_frame_equal(excerpt.between(start, end).tables[name], table)
    assert_frame_equal(excerpt.departures, both[1].between(start, end).departures)


def test_a_turn_keeps_its_arrival_in_an_earlier_month(monkeypatch):
    """The first aircraft came in a month that has no row, and the last stays for longer than the margin."""
    stays = [("2024-01-31T22:00Z", "2024-02-01T06:00Z"), ("2024-02-29T22:00Z", "2024-03-01T06:00Z")]
    stays.append(("2024-02-20T22:00Z", "2024-03-09T06:00Z"))
    turns = pl.DataFrame(stays, ["inbound_sibt", "sobt"], orient="row").with_columns(
        carrier=pl.lit("XA"), number=1, inbound_number=2, origin=pl.lit("OSL"), destination=pl.lit("BGO")
    )
    monkeypatch.setattr(archive, "MOST_ROWS_IN_MEMORY", 1)
    whole = offblock.read(turns).flights
    assert whole["inbound_id"].count() == 3
    assert_frame_equal(pl.concat(each.flights for each in record(turns).stretches()), whole)


def test_an_arrival_keeps_the_updates_that_its_departure_names_in_a_later_month(monkeypatch):
    key = {"carrier": "XA", "number": 1, "origin": "OSL", "sobt": ["2024-01-20T06:00Z", "2024-02-09T06:00Z"]}
    due_in = ["2024-01-20T05:00Z", "2024-01-30T22:00Z"]
    turns = pl.DataFrame(key | {"destination": "BGO", "inbound_number": 2, "inbound_sibt": due_in})
    updates = pl.DataFrame(key | {"known_at": due_in, "field": "inbound_aibt", "value": due_in})
    monkeypatch.setattr(archive, "MOST_ROWS_IN_MEMORY", 1)
    flights = pl.concat(each.flights for each in record([turns, updates]).stretches())
    assert flights["aibt"].count() == 2


@pytest.mark.parametrize(
    "job", [lambda log: offblock.check(log).to_dict(), offblock.causes.analyse, offblock.punctuality.punctuality]
)
def test_each_month_is_assembled_once(job, both, monkeypatch):
    log = tables_of(both[1])["flights"]
    assembled_rows = []

    def counted(flights, assembly_of=parts.assembly_of, **tables):
        assembled_rows.append(len(flights))
        return assembly_of(flights, **tables)

    monkeypatch.setattr(archive, "MOST_ROWS_IN_MEMORY", 500)
    monkeypatch.setattr(parts, "assembly_of", counted)
    job(log)
    assert len([*filter(None, assembled_rows)]) == 3
