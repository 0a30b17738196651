"""Connections and transactions."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import sha256
from keyvalidation.store import engines
from keyvalidation.store.locks import WHOLE_PROJECT, Lock, Locks

FILE_NAME = "answerkey.db"
_BUSY = "it is busy"
_LOCK_NOT_AVAILABLE = "55P03"  # PostgreSQL's code
_SHARING_THREADS = (
    3  # of one process, on one shared lock. More would only queue for the interpreter
)
_MOST_IN_A_BATCH = 2000
_MOST_VALUES = 16_384  # in one statement, which is half of what SQLite takes
_T = TypeVar("_T")


class Unavailable(AnswerkeyError):
    """The database could not do the work just now. Nothing is half done, so it can be tried again."""

    code = "database_unavailable"


class Busy(Unavailable):
    """Another writer holds the lock. Unlike an outage, that is sure to end."""


class DatabaseFault(AnswerkeyError):
    """The database refused a statement, and would refuse it again."""

    code = "database_fault"


class Database:
    def __init__(self, place: Path | str) -> None:
        """`place` is an SQLite file, or the URL of a PostgreSQL database."""
        self.place = place
        if isinstance(place, Path):
            self.engine = engines.sqlite_engine(place)
        else:
            self.engine = engines.postgres_engine(place)
        self._only_writer = threading.Semaphore()
        self._turns: dict[Lock, threading.Semaphore] = {}
        self._holding = lru_cache(maxsize=256)(self._engine_holding)
        self.writing = threading.local()  # `session` is this thread's open transaction
        self.after_write: Callable[[], None] = lambda: None
        self.on_close: Callable[[], None] = lambda: None

    def _engine_holding(self, locks: Locks) -> Engine:
        return self.engine.execution_options(locks=locks)

    def _turn(self, locks: Locks) -> threading.Semaphore:
        """Threads wait here, since SQLite would have each poll and PostgreSQL spend a connection."""
        if isinstance(self.place, Path):
            return self._only_writer
        room = _SHARING_THREADS if locks[-1].is_shared else 1
        return self._turns.setdefault(locks[-1], threading.Semaphore(room))

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self.explained(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self, locks: Locks = WHOLE_PROJECT) -> Iterator[Session]:
        """One transaction, committed when the block ends and rolled back if it raises."""
        if not (turn := self._turn(locks)).acquire(timeout=engines.WAIT_SECONDS):
            raise self._unavailable(_BUSY)
        outer = getattr(self.writing, "session", None)
        try:
            with self.explained(), Session(self._holding(locks), expire_on_commit=False) as session:
                session.connection()  # which takes the locks now, and not at the first statement
                self.writing.session = session
                yield session
                session.commit()
        finally:
            self.writing.session = outer
            turn.release()
        self.after_write()

    @contextmanager
    def alone(self, name: str, on_wait: Callable[[], None]) -> Iterator[None]:
        """Keep out other work of this name for many transactions. A killed process lets go.

        So it waits for as long as it takes, and calls `on_wait` now and then.
        """
        with ExitStack() as held:
            while not self._take(name, held):
                on_wait()
                time.sleep(0.2)
            yield

    def _take(self, name: str, held: ExitStack) -> bool:
        if isinstance(self.place, Path):
            from filelock import FileLock, Timeout

            path = self.place.parent / ".answerkey/locks" / sha256(name.encode())[:16]
            try:
                held.enter_context(FileLock(path, timeout=0))
            except Timeout:
                return False
            except OSError as error:
                raise self._unavailable(error) from error
            return True
        with self.explained(), ExitStack() as unless_taken:
            connection = self._holding(()).connect()
            unless_taken.callback(_close_quietly, connection)
            if is_taken := engines.try_lock(connection, name):
                held.push(unless_taken.pop_all())
            return is_taken

    def close(self) -> None:
        self.on_close()
        self.engine.dispose()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, PoolTimeout, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = getattr(error, "orig", error)
            if not self._is_fault(cause):
                raise self._unavailable(cause) from error
            raise DatabaseFault(
                f"The database refused this ({_first_line(cause)}), and nothing was left half done. "
                "Trying again will not help. Unless the database was changed by hand, this is a "
                "fault in answerkey: please report it."
            ) from error

    def _is_fault(self, cause: object) -> bool:
        if engines.MOVED in str(cause):  # a trigger's refusal, which a restart of the app ends
            return False
        driver = self.engine.dialect.loaded_dbapi
        refusals = (driver.IntegrityError, driver.DataError, driver.ProgrammingError)
        # SQLite reports a wrong statement, such as one on a missing column, as an operational error.
        return (
            isinstance(cause, refusals) or getattr(cause, "sqlite_errorname", "") == "SQLITE_ERROR"
        )

    def _unavailable(self, why: object) -> Unavailable:
        check = "the file" if isinstance(self.place, Path) else "that the server is running"
        is_locked = getattr(why, "sqlite_errorname", "") == "SQLITE_BUSY"
        is_locked |= getattr(why, "sqlstate", "") == _LOCK_NOT_AVAILABLE
        return (Busy if is_locked or why is _BUSY else Unavailable)(
            f"{self.place}: {_first_line(why)}. Nothing was left half done. Check {check}, "
            "the free space, and whether another command is still writing, then try again."
        )


def _close_quietly(connection: Connection) -> None:
    with suppress(DBAPIError):  # the work is done, whatever has become of the server since
        connection.close()


def _first_line(why: object) -> str:
    return str(why).strip().partition("\n")[0].rstrip(".")


def expect_bulk(connection: Connection) -> None:
    """Give SQLite 64 MB of cache, so that an index on random ids is not read over and over."""
    if not engines.is_postgres(connection):
        connection.exec_driver_sql("PRAGMA cache_size=-65536")


def insert_many(
    connection: Connection,
    table: object,
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    on_conflict: str = "",
) -> None:
    """Hand rows straight to the driver, JSON as text. Binding them would double a large import.

    `on_conflict` is the SQL that follows those words, which both databases write alike.
    """
    if not rows:
        return
    target = f'"{table}" ({", ".join(map(_quoted, columns))})'
    ending = on_conflict and f" ON CONFLICT {on_conflict}"
    if engines.is_postgres(connection) and not on_conflict:
        driver: Any = connection.connection.driver_connection
        with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    elif engines.is_postgres(connection):
        marks = ", ".join(["%s"] * len(columns))
        statement = f"INSERT INTO {target} VALUES ({marks}){ending}"
        connection.exec_driver_sql(statement, list(map(tuple, rows)))
    else:
        marks, done = f"({', '.join('?' * len(columns))})", 0
        most = _MOST_VALUES // len(columns)
        while done < len(rows):
            # With powers of two, SQLite has few statements to prepare.
            count = 1 << min(len(rows) - done, most).bit_length() - 1
            values = tuple(chain.from_iterable(rows[done : (done := done + count)]))
            connection.exec_driver_sql(
                f"INSERT INTO {target} VALUES {', '.join([marks] * count)}{ending}", values
            )


def insert_numbered(
    connection: Connection, table: object, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> Sequence[int]:
    """Do as `insert_many` does, and return the rows' new ids, which rise in their order."""
    if not engines.is_postgres(connection):
        insert_many(connection, table, columns, rows)
        last = connection.exec_driver_sql("SELECT last_insert_rowid()").scalar_one()
        return range(last - len(rows) + 1, last + 1)
    drawing = "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)"
    ids = sorted(connection.exec_driver_sql(drawing, (table, len(rows))).scalars())
    numbered = [(number, *row) for number, row in zip(ids, rows, strict=True)]
    insert_many(connection, table, ["id", *columns], numbered)
    return ids


def _quoted(name: str) -> str:
    return f'"{name}"'


def batches(values: Iterable[_T], size: int = _MOST_IN_A_BATCH) -> Iterator[list[_T]]:
    """Slices small enough for an IN clause, and to keep memory flat."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def timed_batches(values: Sequence[_T], least: int, seconds: float) -> Iterator[Sequence[_T]]:
    """Yield slices that each take their caller about `seconds`, for work that holds a lock.

    Quick rows then share the cost of a commit, and slow ones hold up nobody for long.
    """
    done, size = 0, least
    while done < len(values):
        began = time.monotonic()
        yield values[done : (done := done + size)]
        fitting = int(size * seconds / max(time.monotonic() - began, 1e-6))
        size = max(min(fitting, 2 * size, _MOST_IN_A_BATCH), least)
