"""Connections and transactions, alike on SQLite and Postgres."""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select

from saltag.errors import DatabaseUnavailable, SetupError, StorageFull
from saltag.settings import Settings

_POOL_SIZE = 8
_SCRUB_WAIT_SECONDS = 0.5
_SCRUB_RETRY_SECONDS = 3.0
_POSTGRES_DISK_FULL = "53100"
_POSTGRES_SCHEMA_LOCK = 0x5A17A6


class Database(ABC):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one moment of the database."""
        with _as_problems(), self._reading() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk once the block ends."""
        with _as_problems(), self._writing() as connection:
            yield connection

    def ping(self) -> None:
        with self.read() as connection:
            connection.execute(select(1))

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def lock_schema(self, connection: Connection) -> None:
        """Keep other servers from migrating until this write transaction ends."""

    @abstractmethod
    def scrub(self) -> None:
        """After a deletion, leave none of the deleted bytes in files that Saltag owns."""

    @abstractmethod
    def _reading(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def _writing(self) -> AbstractContextManager[Connection]: ...


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver's own transactions start too late, so we begin them ourselves.
            connect_args={"isolation_level": None, "timeout": 60},
            pool_size=_POOL_SIZE,
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(engine, "connect", self._configure)
        super().__init__(engine)
        # Writers queue here, because SQLite's own waiting is a poll with growing sleeps.
        self._writer = threading.Lock()
        self._path = path
        self._scrub_retry: threading.Timer | None = None

    @staticmethod
    def _configure(connection: sqlite3.Connection, _record: object) -> None:
        # Gives deleted examples' space back to the disk. Only an empty file can take it on.
        if connection.execute("PRAGMA page_count").fetchone() == (0,):
            connection.execute("PRAGMA auto_vacuum = FULL")
        connection.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = ON;
            """
        )

    def lock_schema(self, connection: Connection) -> None:
        """Every write transaction here already excludes all others."""

    def scrub(self) -> None:
        # secure_delete zeroes the pages, but the write-ahead log still holds their old copies.
        with self._writer:
            if self._scrub_retry or self._empty_log():
                return
            # A long reader, such as a backup, is in the way. Writers must not wait for it.
            self._scrub_retry = threading.Timer(_SCRUB_RETRY_SECONDS, self._scrub_again)
            self._scrub_retry.daemon = True
            self._scrub_retry.start()

    def _scrub_again(self) -> None:
        with self._writer:
            self._scrub_retry = None
        self.scrub()

    def _empty_log(self) -> bool:
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(self._path, timeout=_SCRUB_WAIT_SECONDS)) as connection,
        ):
            is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not is_busy
        return False

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            # Past SQLAlchemy, which would take as long over this as over the query that follows.
            connection.connection.cursor().execute("BEGIN")
            yield connection

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._writer, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


class Postgres(Database):
    def __init__(self, url: URL) -> None:
        defaults = {"connect_timeout": "5", "client_encoding": "utf8"}
        connect = partial(
            create_engine,
            url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
            pool_size=_POOL_SIZE,
            max_overflow=0,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        super().__init__(connect())
        # A pool of their own, so that writers who wait for a lock cannot starve the answers.
        self._snapshots = connect(isolation_level="REPEATABLE READ")

    def close(self) -> None:
        super().close()
        self._snapshots.dispose()

    def lock_schema(self, connection: Connection) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(_POSTGRES_SCHEMA_LOCK)))

    def scrub(self) -> None:
        """The files are the Postgres server's, and its vacuum reclaims them."""

    def _reading(self) -> AbstractContextManager[Connection]:
        return self._snapshots.begin()

    def _writing(self) -> AbstractContextManager[Connection]:
        return self._engine.begin()


def open_database(settings: Settings) -> Database:
    if settings.database_url is None:
        return Sqlite(settings.data_dir / "saltag.db")
    expected = "SALTAG_DATABASE_URL must look like postgresql://user:password@host/database."
    try:
        parsed = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise SetupError(expected) from None
    if parsed.get_backend_name() in ("postgresql", "postgres"):
        return Postgres(parsed)
    raise SetupError(f"{expected} For SQLite, leave it unset and choose SALTAG_DATA_DIR.")


@contextmanager
def _as_problems() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        if _is_disk_full(getattr(error, "orig", None)):
            raise StorageFull(
                "The database cannot write to its disk, so nothing was changed. "
                "Free some space and try again."
            ) from error
        raise DatabaseUnavailable("The database is not answering. Try again shortly.") from error


def _is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.Error):
        # A quota or a file size limit shows as a failed write.
        return error.sqlite_errorname in (
            "SQLITE_FULL",
            "SQLITE_IOERR_WRITE",
            "SQLITE_IOERR_SHMSIZE",
        )
    return getattr(error, "sqlstate", None) == _POSTGRES_DISK_FULL
