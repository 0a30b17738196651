"""Keeping the results of queries on a project's databases, so that none is run twice.

A check is applied in reading transactions too. So a result waits here until the next write has ended.
"""

from collections import deque
from contextlib import suppress
from typing import Any

from sqlalchemy.dialects import postgresql, sqlite

from keyvalidation.checks.sql.results import ResultStore, stores
from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.attachments import read_file, stored_among
from keyvalidation.store.database import Database
from keyvalidation.store.locks import REPLIES
from keyvalidation.store.tables import StoredResult

_STORING = {
    "sqlite": sqlite.insert(StoredResult).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(StoredResult).on_conflict_do_nothing(),
}


class ProjectResults(ResultStore):
    """It serves checks for as long as its database is open."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting = deque[tuple[str, str, dict[str, Any]]](maxlen=100_000)
        database.after_write, database.on_close = self._store, lambda: stores.discard(self)
        stores.add(self)

    def read_database(self, database: str) -> bytes | None:
        if own := getattr(self._database.writing, "session", None):  # it may just have stored it
            return read_file(own, database)
        with suppress(AnswerkeyError), self._database.read() as session:
            return read_file(session, database)
        return None

    def find(self, database: str, query: str) -> dict[str, Any] | None:
        with suppress(AnswerkeyError), self._database.read() as session:
            found = session.get(StoredResult, (database, query))
            return found.result if found else None
        return None

    def keep(self, database: str, query: str, result: dict[str, Any]) -> None:
        self._waiting.append((database, query, result))

    def _store(self) -> None:
        """A result that cannot be stored now is only worked out again."""
        results = {}
        with suppress(IndexError):
            while True:
                database, query, result = self._waiting.popleft()
                results[database, query] = result
        if not results:
            return
        with suppress(AnswerkeyError), self._database.write(REPLIES) as session:
            held = stored_among(session, {database for database, _ in results}, keep=True)
            rows = [
                {"sha256": database, "query": query, "result": results[database, query]}
                for database, query in sorted(results)
                if database in held
            ]
            if rows:
                connection = session.connection()
                connection.execute(_STORING[connection.dialect.name], rows)
