import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import create_engine, text
from sqlalchemy import event as hooks

from offblock.core.errors import OffblockError
from offblock.ops.export_order import Export
from offblock.ops.instants import instant
from offblock.store.database import VERSION_TABLE, Database, StoreError, _url_of, upgrade
from offblock.store.events import parse_events
from offblock.store.exports import CELLS, FileFault, PreviousExport
from offblock.store.issued import DAILY_SCORES, ISSUED, add_issued, read_issued, read_scores, replace_scores
from offblock.store.store import ALWAYS, Batch, EventStore
from offblock.store.tables import METADATA, REVISIONS
from offblock.store.view import stretches_of
from tests.store.helpers import at, event, flight, post


def numbered(start, stop):
    return [event("09:00", flight(str(number)), destination="CDG") for number in range(start, stop)]


def test_a_repeat_is_stored_once_and_a_correction_is_no_repeat(place):
    first = event("10:06", aobt=at("10:05"))
    with EventStore(place) as store:
        assert post(store, first, first) == 1
    with EventStore(place) as store:
        assert post(store, first, event("10:06", aobt=at("10:04")), event("10:07", aobt=at("10:05"))) == 2
        assert len(store.page(0, 10)) == 3


def test_paging_beside_two_writers_skips_nothing(place):
    with EventStore(place) as one, EventStore(place) as other, ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(post, (one, other)[n % 2], *numbered(20 * n, 20 * n + 20)) for n in range(20)]
        seen = []
        while not (done := all(write.done() for write in writes)) or one.page(seen[-1] if seen else 0, 1):
            seen += [row.id for row in one.page(seen[-1] if seen else 0, 50)]
        assert done
        assert sum(write.result() for write in writes) == len(set(seen)) == len(seen) == 400


def test_the_migrations_build_the_tables_that_the_code_uses(place):
    engine = create_engine(_url_of(place))
    with engine.begin() as connection:
        upgrade(connection, "head")
    engine.dispose()
    assert_is_up_to_date(place)


def test_a_new_store_is_one_that_alembic_can_take_further(place):
    assert_is_up_to_date(place)


def assert_is_up_to_date(place):
    with closing(Database(place)) as database, database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, METADATA) == []
        assert context.get_current_revision() == REVISIONS[-1]


def test_a_store_of_the_first_revision_is_read_unchanged_and_then_migrated(place):
    (old,) = parse_events(numbered(0, 1))
    engine = create_engine(_url_of(place))
    with engine.begin() as connection:
        upgrade(connection, "0001")
        columns = "scheduled, digest, flight, known_at, changes, received_at"
        values = ":scheduled, :digest, :flight, :known_at, :changes, 1"
        connection.execute(text(f"INSERT INTO events ({columns}) VALUES ({values})"), old._asdict())

    assert [ops.flights["destination"].to_list() for ops in stretches_of(place)] == [["CDG"]]
    with engine.connect() as connection:
        assert connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) == "0001"
    engine.dispose()

    with EventStore(place) as store:
        assert store.append(Batch(parse_events(numbered(0, 2)), source="aodb", author="apron")).events == 1
        rows = store.page(0, 10)
    assert [(row.source, row.author) for row in rows] == [(None, None), ("aodb", "apron")]
    assert (rows[0].flight, rows[0].known_at, rows[0].changes) == (old.flight, old.known_at, old.changes)


def test_exports_faults_issued_forecasts_and_scores_come_back_as_they_were_stored(place):
    now = instant(at("09:00"))
    cells = pl.DataFrame([("{}", "stand", None, now, now, "a.csv", 1)], CELLS, orient="row")
    fault = FileFault("a.csv", "a.csv", 1, {"en": "bad", "zh": "坏"}, "service.file_failed")
    issued = pl.DataFrame([(now, "XA/1", 60, "LHR", "net", now, -1.5, 2, 9, 0.1, None, 0, None)], ISSUED, orient="row")
    scores = pl.DataFrame([(now.date(), "LHR", 60, 1, *[0.5] * 6, 0, None, None, False)], DAILY_SCORES, orient="row")
    with EventStore(place) as store:
        for median, flights in ((2, 5), (7, 1)):
            store.append(Batch(), [*PreviousExport("a.csv", "a b", cells).saving(now), *fault.saving(now)])
            add_issued(store, issued.with_columns(delay_q50=median))
            replace_scores(store, scores.with_columns(flights=flights))
        assert PreviousExport.before(Export("a.csv"), store).cells.equals(cells)
        assert FileFault.all_in(store, now) == {"a.csv": fault}
        assert read_issued(store, ALWAYS).equals(issued)
        assert read_scores(store, now.date()).equals(scores)


def test_a_full_disk_is_an_error_and_stores_no_part_of_the_batch(store):
    post(store, *numbered(0, 5))
    engine = store.database._engine
    engine.dispose()
    hooks.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA max_page_count = 20"))
    with pytest.raises(StoreError, match="disk is full"):
        post(store, *numbered(5, 2000))
    assert len(store.page(0, 5000)) == 5
    assert not store.database.is_writable()
    post(store, *numbered(5, 6))
    assert store.database.is_writable()


def test_a_deleted_file_is_an_error(store, tmp_path):
    post(store, *numbered(0, 1))
    (tmp_path / "events.db").unlink()
    with pytest.raises(StoreError, match="moved or deleted"):
        post(store, *numbered(1, 2))


def test_a_lost_database_is_an_error_until_it_is_back(postgres):
    with EventStore(postgres.new_database()) as store:
        post(store, *numbered(0, 5))
        postgres.stop()
        try:
            with pytest.raises(StoreError) as raised:
                post(store, *numbered(5, 10))
        finally:
            postgres.start()
        assert "secret" not in str(raised.value)
        assert post(store, *numbered(0, 10)) == 5


def test_a_store_from_a_newer_release_is_refused(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "events.db")) as connection, connection:
        connection.execute(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(OffblockError, match="newer offblock"):
        EventStore(tmp_path / "events.db")


def test_another_program_s_database_is_left_alone(tmp_path):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE orders (id)")
    before = path.read_bytes()
    with pytest.raises(OffblockError, match="not an event store"):
        EventStore(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("place", ["mysql://host/db", "sqlite://", "://"])
def test_only_a_file_or_postgresql_will_do(place):
    with pytest.raises(OffblockError, match="names no event store"):
        EventStore(place)


def test_reading_makes_no_store(tmp_path):
    with pytest.raises(OffblockError, match="no such event store"):
        list(stretches_of(tmp_path / "missing.db"))
    assert not list(tmp_path.iterdir())
