"""A query's result on a database that is known by its hash.

A check names its database only by that hash, so any place that has those bytes will do. Open
projects and frozen folders offer theirs here, and a project keeps the results on its own databases.
"""

import base64
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakSet

from keyvalidation.checks.bounded import BoundedProcess, OutOfTime
from keyvalidation.checks.sql import engine
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest, sha256

SECONDS = 10
SUFFIX = "sqlite"
_PROCESS = BoundedProcess(SECONDS, memory=1024**3)
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class QueryResult:
    """The rows themselves are not kept: only the first, and two hashes of them all."""

    columns: Sequence[str] = ()
    count: int = 0
    first_rows: Sequence[Sequence[str]] = ()
    in_order: str = ""
    in_any_order: str = ""
    first_hashes: Sequence[str] = ()  # one for each of the first rows
    error: str = ""
    is_too_large: bool = False  # it met a limit, and so may be a sound query


class ResultStore(ABC):
    """A project. It knows a query by a hash, and passes over databases that it does not hold."""

    @abstractmethod
    def read_database(self, database: str) -> bytes | None: ...

    @abstractmethod
    def find(self, database: str, query: str) -> dict[str, Any] | None: ...

    @abstractmethod
    def keep(self, database: str, query: str, result: dict[str, Any]) -> None: ...


stores = WeakSet[ResultStore]()
_folders: dict[Path, None] = {}


def offer_folder(folder: Path) -> None:
    """Let checks use the databases that lie in this folder, or in one directly inside it."""
    _folders[folder] = None


def result_of(database: str, query: str) -> QueryResult:
    """Each open project keeps the result, even one that another of them had stored already."""
    name = digest(query)[:32]
    found = {each: each.find(database, name) for each in list(stores)}
    stored = next(filter(None, found.values()), None)
    result = QueryResult(**stored) if stored else _run(database, query)
    for store in (each for each, own in found.items() if not own):
        store.keep(database, name, asdict(result))
    return result


@lru_cache(maxsize=4096)
def _run(database: str, query: str) -> QueryResult:
    with _one_at_a_time:
        try:
            if (found := _PROCESS.call(engine.__name__, "run", database, query)) is None:
                _PROCESS.call(engine.__name__, "load", database, _encoded(_bytes_of(database)))
                found = _PROCESS.call(engine.__name__, "run", database, query)
        except OutOfTime:
            found = {"error": f"it takes over {SECONDS} seconds", "is_too_large": True}
    return QueryResult(**found)


def _bytes_of(database: str) -> bytes:
    name = f"{database}.{SUFFIX}"
    for folder in list(_folders):
        for path in (folder / name, *folder.glob(f"*/{name}")):
            if path.is_file() and sha256(data := path.read_bytes()) == database:
                return data
    if data := next(filter(None, (each.read_database(database) for each in list(stores))), b""):
        return data
    raise AnswerkeyError(
        f"the database {database[:16]} is in no open project or dataset. Open the one that has it.",
        code="no_such_database",
    )


def schema_of(data: bytes) -> str:
    """Return the statements that make a database's tables and views, or raise `ValueError`."""
    try:
        found = _PROCESS.call(engine.__name__, "read_schema", _encoded(data))
    except OutOfTime:
        found = {"error": f"it takes over {SECONDS} seconds to check"}
    if not found.get("schema"):
        raise ValueError(found.get("error", "it has no table"))
    return str(found["schema"])


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
