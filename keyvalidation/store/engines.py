"""What differs between SQLite and PostgreSQL.

On both, readers see a snapshot and never wait. Writers keep apart as `store.locks` says.
"""

import json
import logging
import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import stable_hash
from keyvalidation.store.locks import Locks

WAIT_SECONDS = 30
# SQLite's log is copied into the file once it has this many pages, which is 40 MB. With its usual
# 1,000, a large import would copy the same pages again after every batch.
_LOG_PAGES = 10_000
MOVED = "this project has moved to PostgreSQL; restart the app"
# PostgreSQL's text cannot hold NUL. Unicode keeps this character for a program's own use.
_NUL_STORED_AS = "\ufdd0"
# A pooler may give each transaction another server connection, so nothing can be kept on one.
FOR_POOLERS = {"prepare_threshold": None}
json_text = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_COMMON: dict[str, Any] = {
    "json_serializer": json_text,
    "hide_parameters": True,
    "pool_use_lifo": True,  # the connection that was used last has the warmest cache
}


def sqlite_engine(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS}, max_overflow=-1, **_COMMON)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = (
            None  # `begin` opens transactions, so schema changes are in them
        )
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            f"wal_autocheckpoint={_LOG_PAGES}",
            "foreign_keys=ON",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        if _locks_of(connection) is None:
            connection.exec_driver_sql("BEGIN")
        else:
            _begin_writing(connection.connection.driver_connection)

    return engine


def _begin_writing(driver: Any) -> None:
    """SQLite's own waiting soon sleeps 100 ms at a time, and so misses the gaps between batches."""
    deadline = time.monotonic() + WAIT_SECONDS
    driver.execute("PRAGMA busy_timeout=1")
    try:
        while not driver.in_transaction:
            try:
                driver.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if (
                    not error.sqlite_errorname.startswith("SQLITE_BUSY")
                    or time.monotonic() > deadline
                ):
                    raise
    finally:
        driver.execute(f"PRAGMA busy_timeout={1000 * WAIT_SECONDS:.0f}")


def postgres_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql") or not url.database:
        raise AnswerkeyError(
            "The database's URL should be like postgresql://USER@HOST:5432/NAME.",
            code="bad_database_url",
        )
    if url.password or "password" in url.query:
        raise AnswerkeyError(
            "The database's URL is stored, so it cannot hold a password. "
            "Put that in PGPASSWORD or ~/.pgpass.",
            code="bad_database_url",
        )
    return url.set(drivername="postgresql")


def postgres_engine(text: str) -> Engine:
    try:
        from psycopg.adapt import Dumper, Loader
    except ImportError:
        raise AnswerkeyError(
            "PostgreSQL needs an extra. In answerkey's folder, run: pip install '.[postgres]'",
            code="missing_extra",
        ) from None

    logging.getLogger("psycopg").setLevel(
        logging.ERROR
    )  # its warnings repeat errors that are explained

    class TextOut(Dumper):
        def dump(self, obj: str) -> bytes:
            return obj.replace("\0", _NUL_STORED_AS).encode()

    class TextIn(Loader):
        def load(self, data: Any) -> str:
            return bytes(data).decode().replace(_NUL_STORED_AS, "\0")

    engine = create_engine(
        postgres_url(text).set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
        pool_pre_ping=True,  # so that a restart of the server costs no request afterwards
        max_overflow=15,
        **_COMMON,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        connection.adapters.register_dumper(str, TextOut)
        for name in ("text", "varchar"):
            connection.adapters.register_loader(name, TextIn)
        # A pooler announces a process of its own invention. Without one, preparing saves planning.
        if (
            connection.execute("SELECT pg_backend_pid()").fetchone()[0]
            != connection.info.backend_pid
        ):
            connection.prepare_threshold = None
        connection.commit()

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        locks = _locks_of(connection)
        limits = f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'; SET LOCAL jit = off; "
        reading = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        connection.exec_driver_sql(limits + (reading if locks is None else _taking(locks)))

    return engine


def _locks_of(connection: Connection) -> Locks | None:
    """None in a transaction that only reads."""
    locks: Locks | None = connection.get_execution_options().get("locks")
    return locks


def _taking(locks: Locks) -> str:
    return "; ".join(
        f"SELECT pg_advisory_xact_lock{'_shared' if each.is_shared else ''}({stable_hash('lock', each.name)})"
        for each in locks
    )


def try_lock(connection: Connection, name: str) -> bool:
    """Take a lock for the rest of a PostgreSQL transaction, if it is free."""
    return bool(
        connection.exec_driver_sql(
            f"SELECT pg_try_advisory_xact_lock({stable_hash('lock', name)})"
        ).scalar()
    )


def also_hold(connection: Connection, locks: Locks) -> None:
    """Take further locks, in a transaction that writes."""
    if is_postgres(connection) and _locks_of(connection) is not None:
        connection.exec_driver_sql(_taking(locks))


def is_postgres(connection: Connection | Engine) -> bool:
    return connection.dialect.name == "postgresql"


def scrub(engine: Engine) -> None:
    """Write the database afresh, so that deleted rows leave its files."""
    connection: Any = engine.raw_connection()
    driver = connection.driver_connection
    connection.detach()
    try:
        if is_postgres(engine):
            driver.autocommit = True
            driver.execute("VACUUM FULL ANALYZE")
        else:
            driver.execute("VACUUM")
            if driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another command is still reading")
    finally:
        connection.close()


def retire(connection: Connection) -> None:
    """Make an SQLite database refuse every write, by a process that has it open too."""
    refusal = f"SELECT RAISE(ABORT, '{MOVED}')"
    # The search index is derived, and its tables take no triggers.
    names = inspect(connection).get_table_names()
    for table in (each for each in names if not each.startswith("search_index")):
        for act in ("INSERT", "UPDATE", "DELETE"):
            connection.exec_driver_sql(
                f'CREATE TRIGGER "moved {table} {act}" BEFORE {act} ON "{table}" BEGIN {refusal}; END'
            )
