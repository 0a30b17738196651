"""Running one query on a copy of a database in memory. All of this runs in a bounded process."""

import base64
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import chain, islice, permutations, product
from typing import Any

from keyvalidation.wording import encodable

MOST_ROWS = 200_000
SHOWN_ROWS = 15
HASHED_ROWS = 50
_MOST_VALUE_BYTES = 10_000_000
_MOST_HELD_BYTES = 150_000_000
_MOST_ORDERS = 120  # of columns that hold the same values
_SHOWN_CHARACTERS = 60
_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
# They only describe the tables. Full-text search asks for the last.
_PRAGMAS = {"table_info", "table_xinfo", "index_list", "foreign_key_list", "data_version"}
_VIRTUAL = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0"
_SCHEMA = (
    "SELECT sql FROM sqlite_master WHERE type IN ('table', 'view') AND sql IS NOT NULL "
    "AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY rowid"
)
_open: dict[str, tuple[sqlite3.Connection, int]] = {}  # by the file's hash, each with its size


def _opened(encoded: str) -> sqlite3.Connection:
    data = bytearray(base64.b64decode(encoded))
    data[18:20] = b"\1\1"  # SQLite opens a file in WAL mode from memory only so
    connection = sqlite3.connect(":memory:")
    connection.text_factory = lambda text: text.decode(errors="backslashreplace")
    connection.deserialize(data)
    for setting in ("query_only = ON", "temp_store = MEMORY", "trusted_schema = OFF"):
        connection.execute(f"PRAGMA {setting}")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_VALUE_BYTES)
    return connection


def _authorize(action: int, first: str | None, *_: object) -> int:
    # SQLite reports the first use of json_each() as an update of its own catalogue.
    is_allowed = action in _READING or (action, first) == (sqlite3.SQLITE_UPDATE, "sqlite_master")
    is_allowed |= action == sqlite3.SQLITE_PRAGMA and first in _PRAGMAS
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def read_schema(encoded: str) -> dict[str, str]:
    try:
        connection = _opened(encoded)
        if (found := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            return {"error": " ".join(found.split())}
        return {"schema": "\n".join(f"{sql};" for (sql,) in connection.execute(_SCHEMA))}
    except sqlite3.Error as error:
        return {"error": str(error)}


def load(database: str, encoded: str) -> None:
    if sum(size for _, size in _open.values()) + len(encoded) > _MOST_HELD_BYTES:
        _open.clear()
    connection = _opened(encoded)
    for (name,) in connection.execute(_VIRTUAL).fetchall():
        with suppress(sqlite3.Error):  # on first use, such a table prepares statements that write
            connection.execute("SELECT * FROM pragma_table_info(?)", [name]).fetchall()
    connection.set_authorizer(_authorize)
    _open[database] = connection, len(encoded)


def run(database: str, query: str) -> dict[str, Any] | None:
    """Return the fields of a `QueryResult`, or None if the database has not been loaded."""
    if database not in _open:
        return None
    try:
        cursor = _open[database][0].execute(query)
        rows = cursor.fetchmany(MOST_ROWS + 1)
        if len(rows) > MOST_ROWS:
            return {"error": f"it returns over {MOST_ROWS:,} rows", "is_too_large": True}
        columns = [each[0] for each in cursor.description or ()]
        return _summary(columns, rows) if columns else {"error": "it is no query"}
    except (sqlite3.Error, ValueError) as error:
        is_write = "not authorized" in str(error) or "readonly" in str(error)
        return {"error": "it does more than read" if is_write else encodable(str(error))[:300]}
    except MemoryError:
        return {"error": "it needs too much memory", "is_too_large": True}


def _summary(names: list[str], rows: list[tuple[Any, ...]]) -> dict[str, Any]:
    """The two hashes are the same in whatever order the columns stand."""
    columns = [tuple(_form(row[at]) for row in rows) for at in range(len(names))]
    in_any_order = min(_hash(sorted(zip(*each, strict=True))) for each in _arrangements(columns))
    first = islice(zip(*columns, strict=True), HASHED_ROWS)
    return {
        "columns": [each[:_SHOWN_CHARACTERS] for each in names],
        "count": len(rows),
        "first_rows": [list(map(_shown, row)) for row in rows[:SHOWN_ROWS]],
        "in_order": _hash(sorted(columns)),
        "in_any_order": in_any_order if rows else _hash(columns),
        "first_hashes": [_hash(sorted(row))[:8] for row in first],
    }


def _arrangements(columns: list[tuple[str, ...]]) -> Iterator[list[tuple[str, ...]]]:
    """Order the columns by what they hold. Those that hold the same values are tried each way."""
    alike = defaultdict(list)
    for each in columns:
        alike[_hash(sorted(each))].append(each)
    orders = (islice(permutations(alike[name]), _MOST_ORDERS) for name in sorted(alike))
    return (list(chain(*each)) for each in islice(product(*orders), _MOST_ORDERS))


def _form(value: object) -> str:
    """1 is 1.0, and sums that differ only by their order of adding are equal."""
    if isinstance(value, float):
        if not value.is_integer():
            value = float(f"{value:.10g}") if abs(value) < 1e7 else round(value, 3)
        return str(int(value)) if value.is_integer() else repr(value)
    return repr(value)


def _hash(values: Sequence[object]) -> str:
    return sha256(repr(values).encode()).hexdigest()[:24]


def _shown(value: object) -> str:
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    text = "NULL" if value is None else " ".join(str(value).replace("\0", " ").split())
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 1]}…"
