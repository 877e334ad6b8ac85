"""Reaching the database behind a store, so that a commit lasts and a failure is told plainly."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from offblock.core.errors import OffblockError

VERSION_TABLE = "offblock_version"
WAIT_S = 10
"""How long to wait for a lock or for a database server before giving up."""

_WRITER_LOCK = int.from_bytes(b"offblock")


class StoreError(OffblockError):
    """The database failed. What was being written may or may not be there, and is safe to send again."""


class Database:
    """An SQLite file, or PostgreSQL by its URL, brought up to this release's tables."""

    def __init__(self, place: str | Path, *, create: bool) -> None:
        url = _url(str(place))
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.name = (
            str(url.database) if self.is_sqlite else url.set(drivername="postgresql", query={}).render_as_string()
        )
        if self.is_sqlite and not create and not Path(self.name).is_file():
            raise OffblockError(f"{self.name}: no such event store.\nCheck the path.")
        self._engine = _sqlite(url) if self.is_sqlite else _postgresql(url)
        self._writer = Lock()
        self._file: int | None = None
        try:
            self._migrate(create)
        except OffblockError:
            self.close()
            raise
        self._file = _identity(self.name) if self.is_sqlite else None

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            raise StoreError(
                f"{self.name}: the event store failed ({cause}).\n"
                "Check that the database is there, is running and has free space; then try again."
            ) from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, committed when the block ends. Writers take turns, so ids become visible in order."""
        with self._writer, self.reading() as connection:
            turn = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
            connection.exec_driver_sql(turn)
            yield connection
            connection.commit()
            # SQLite goes on writing to a file that has lost its name, and nobody could read that again.
            if self._file and self._file != _identity(self.name):
                raise StoreError(f"{self.name}: the event store was moved or deleted.\nPut it back, and restart.")

    def _migrate(self, create: bool) -> None:
        config = Config()
        config.set_main_option("script_location", "offblock.store:migrations")
        revisions = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        with self.reading() as connection:
            found = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}).get_current_revision()
            foreign = self.is_sqlite and bool(inspect(connection).get_table_names())
            if found is None and (foreign or not create):
                raise OffblockError(f"{self.name}: this database is not an event store.\nGive one made by `serve`.")
            if found not in (None, *revisions):
                raise OffblockError(f"{self.name}: this event store was made by a newer offblock.\nUpgrade offblock.")
            if found is None and self.is_sqlite:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        if found != revisions[0]:
            with self.writing() as connection:
                config.attributes.update(connection=connection, version_table=VERSION_TABLE)
                command.upgrade(config, "head")


def _identity(path: str) -> int | None:
    try:
        return Path(path).stat().st_ino
    except OSError:
        return None


def _url(place: str) -> URL:
    try:
        url = make_url(place) if "://" in place else URL.create("sqlite", database=place)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise OffblockError("That names no event store.\nGive a file's path, or postgresql://USER@HOST/DATABASE.")


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": WAIT_S}, max_overflow=-1)
    # In WAL mode, anything less lets a power cut take back the last commits.
    event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = FULL"))
    return engine


def _postgresql(url: URL) -> Engine:
    patience = {"connect_timeout": WAIT_S, "keepalives_idle": WAIT_S, "tcp_user_timeout": 3000 * WAIT_S}
    settings = patience | {"client_encoding": "utf8"} | dict(url.query)
    try:
        return create_engine(url, connect_args=settings, pool_pre_ping=True)
    except ImportError:
        raise OffblockError("PostgreSQL needs its driver.\nInstall offblock with its `postgres` extra.") from None
