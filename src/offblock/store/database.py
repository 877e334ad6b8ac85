"""The database behind a store: connecting to it, migrating it, and telling plainly when it fails."""

import math
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import polars as pl
from sqlalchemy import (
    URL,
    Column,
    Connection,
    Engine,
    MetaData,
    Select,
    String,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from offblock.core.errors import OffblockError
from offblock.store.tables import METADATA, REVISIONS

VERSION_TABLE = "offblock_version"

WAIT_S = 10
"""How long to wait for a lock or for a database server before giving up."""

LEAST_FREE_BYTES = 2**20
FAILED_WRITE_COUNTS_S = 60
"""For this long after a write has failed, the store counts as not writable.

That must end by itself. A load balancer sends no writes to such a service, so none could succeed and clear it.
"""

_ROWS_AT_A_TIME = 50_000

_VERSION = Table(VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True))
"""Where Alembic keeps a store's revision."""

_WRITER_LOCK = int.from_bytes(b"offblock")
"""The number of the PostgreSQL advisory lock by which writers take turns."""


class StoreError(OffblockError):
    """The database failed. What was being written may or may not be there, and is safe to send again."""


class Database:
    """An SQLite file, or PostgreSQL by its URL. Unless `read_only`, it is made or migrated to today's tables."""

    def __init__(self, place: str | Path, *, read_only: bool = False) -> None:
        url = _url_of(str(place))
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self.is_sqlite else _without_secrets(url)
        if self.is_sqlite and read_only and not Path(self.name).is_file():
            raise OffblockError("store.no_such_store", store=self.name)
        self._engine = _sqlite_engine(url) if self.is_sqlite else _postgresql_engine(url)
        self._writer = Lock()
        self._inode: int | None = None
        self._write_failed_s = -math.inf
        self.has_sources = True
        """False in a read-only store of the first revision, whose events do not say who told them."""
        try:
            self._migrate(read_only)
        except OffblockError:
            self.close()
            raise
        if self.is_sqlite:
            self._inode = _inode_of(self.name)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection, on which any failure of the database becomes a StoreError."""
        self._check_file()
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            drivers_error = getattr(error, "orig", None) or error
            cause = str(drivers_error).strip().partition("\n")[0]
            raise StoreError("store.failed", store=self.name, cause=cause) from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, committed when the block ends. Writers take turns, so ids become visible in order."""
        take_turn = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
        try:
            with self._writer, self.reading() as connection:
                connection.exec_driver_sql(take_turn)
                yield connection
                connection.commit()
                self._check_file()
        except StoreError:
            self._write_failed_s = time.monotonic()
            raise
        self._write_failed_s = -math.inf

    def is_writable(self) -> bool:
        """False if the last write has just failed, or if an SQLite file's disk is full. Nothing is written."""
        if time.monotonic() - self._write_failed_s < FAILED_WRITE_COUNTS_S:
            return False
        return not self.is_sqlite or shutil.disk_usage(Path(self.name).resolve().parent).free >= LEAST_FREE_BYTES

    def rows(self, query: Select[*tuple[Any, ...]]) -> Sequence[Any]:
        with self.reading() as connection:
            return connection.execute(query).all()

    def table(self, query: Select[*tuple[Any, ...]], columns: pl.Schema) -> pl.DataFrame:
        """The result of a query as a Polars frame. A column of times is read from microseconds."""
        as_stored = pl.Schema({name: pl.Int64 if kind == pl.Datetime else kind for name, kind in columns.items()})
        with self.reading() as connection:
            parts = connection.execute(query, execution_options={"yield_per": _ROWS_AT_A_TIME}).partitions()
            frames = [pl.DataFrame(list(zip(*rows, strict=True)), as_stored, orient="col") for rows in parts]
        return pl.concat([as_stored.to_frame(), *frames]).cast(columns)

    def insert_new(
        self, connection: Connection, table: Table, columns: Sequence[str], rows: list[tuple[Any, ...]]
    ) -> int:
        """Insert the rows whose unique key the table does not hold yet, and count them.

        They go to the driver as they are, since SQLAlchemy's handling of each row takes longer than storing it.
        """
        if not rows:
            return 0
        places = ", ".join("?" if self.is_sqlite else "%s" for _ in columns)
        insert = f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({places}) ON CONFLICT DO NOTHING"
        return connection.exec_driver_sql(insert, rows, execution_options={"preserve_rowcount": True}).rowcount

    def _check_file(self) -> None:
        """SQLite goes on using a file that has lost its name, although nobody could ever open that again."""
        if self._inode and self._inode != _inode_of(self.name):
            raise StoreError("store.moved", store=self.name)

    def _migrate(self, read_only: bool) -> None:
        with self.reading() as connection:
            revision = _revision_of(connection)
            if revision is None:
                is_anothers_file = self.is_sqlite and bool(inspect(connection).get_table_names())
                if is_anothers_file or read_only:
                    raise OffblockError("store.not_a_store", store=self.name)
                if self.is_sqlite:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            elif revision not in REVISIONS:
                raise OffblockError("store.newer", store=self.name)
        self.has_sources = not (read_only and revision == REVISIONS[0])
        if revision != REVISIONS[-1] and not read_only:
            with self.writing() as connection:
                # Another service may have made the tables while this one waited for its turn.
                if _revision_of(connection) is None:
                    _make_tables(connection)
                else:
                    upgrade(connection, REVISIONS[-1])


def upgrade(connection: Connection, revision: str) -> None:
    """Run Alembic's revisions up to this one. Alembic is slow to import, so only an older store needs it."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "offblock.store:migrations")
    config.attributes.update(connection=connection, version_table=VERSION_TABLE)
    command.upgrade(config, revision)


def _make_tables(connection: Connection) -> None:
    """Today's tables, as all the revisions together would make them."""
    METADATA.create_all(connection, checkfirst=False)
    _VERSION.create(connection, checkfirst=True)
    connection.execute(_VERSION.insert().values(version_num=REVISIONS[-1]))


def _revision_of(connection: Connection) -> str | None:
    return connection.scalar(select(_VERSION)) if inspect(connection).has_table(VERSION_TABLE) else None


def _inode_of(path: str) -> int | None:
    try:
        return Path(path).stat().st_ino
    except OSError:
        return None


def _url_of(place: str) -> URL:
    try:
        url = make_url(place) if "://" in place else URL.create("sqlite", database=place)
    except (ArgumentError, ValueError):
        raise OffblockError("store.unknown_kind") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise OffblockError("store.unknown_kind")


def _without_secrets(url: URL) -> str:
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": WAIT_S}, max_overflow=-1)
    # With a write-ahead log (WAL), any setting below FULL lets a power cut take back the last commits.
    event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = FULL"))
    return engine


def _postgresql_engine(url: URL) -> Engine:
    unanswered_ms = 3 * WAIT_S * 1000
    time_limits = {"connect_timeout": WAIT_S, "keepalives_idle": WAIT_S, "tcp_user_timeout": unanswered_ms}
    settings = time_limits | {"client_encoding": "utf8"} | dict(url.query)
    try:
        return create_engine(url, connect_args=settings, pool_pre_ping=True)
    except ImportError:
        raise OffblockError("store.no_driver") from None
