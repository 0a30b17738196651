"""A database as a zip file of JSON Lines, which either kind of database can be filled from.

Tables are read by reflection, so that this works on any revision of the schema.
"""

import base64
import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Connection, LargeBinary, MetaData, Table, Text, cast, select, text

from keyvalidation.errors import AnswerkeyError, Refused
from keyvalidation.files import staged
from keyvalidation.hashing import sha256
from keyvalidation.store.database import batches, expect_bulk, insert_many
from keyvalidation.store.engines import is_postgres
from keyvalidation.store.schema import known_revision, migrate, stored_revision

FORMAT = 1
_LARGEST_FILE = 100_000_000  # bytes, of the settings or the list of contents
_CONTENTS = "contents.json"
_PASSING = (
    "alembic_version",
    "procrastinate_",
    "calls",
    "claims",
    "jobs",
    "rate_limits",
    "search_",
)


class _Tally:
    """A table's rows, and a sum of their hashes, which does not depend on their order."""

    def __init__(self) -> None:
        self.rows = self._sum = 0

    def add(self, line: bytes) -> bytes:
        self.add_hash(hashlib.sha256(line).digest())
        return line

    def add_hash(self, hashed: bytes) -> None:
        self.rows += 1
        self._sum += int.from_bytes(hashed)

    @property
    def fields(self) -> dict[str, object]:
        return {"rows": self.rows, "hash": f"{self._sum % 2**256:064x}"}


def _tables(connection: Connection) -> list[Table]:
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _: not name.startswith(_PASSING))
    return metadata.sorted_tables


def _at_a_time(table: Table) -> int:
    """A row that holds bytes may hold a whole file."""
    return 4 if any(isinstance(each.type, LargeBinary) for each in table.columns) else 500


def _lines(connection: Connection, table: Table) -> Iterator[bytes]:
    columns = [cast(each, Text) if isinstance(each.type, JSON) else each for each in table.columns]
    encode = json.JSONEncoder(
        ensure_ascii=False, default=lambda data: base64.b64encode(data).decode()
    ).encode
    query = (
        select(*columns).order_by(*table.primary_key).execution_options(yield_per=_at_a_time(table))
    )
    return (f"{encode(tuple(row))}\n".encode() for row in connection.execute(query))


def write_archive(connection: Connection, path: Path, files: Mapping[str, bytes]) -> dict[str, int]:
    """Write an archive, which takes its name only once it has been read back. Returns its row counts."""
    tables = {}
    with staged(path, private=True) as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for table in _tables(connection):
                tally = _Tally()
                with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as file:
                    for batch in batches(
                        map(tally.add, _lines(connection, table)), _at_a_time(table)
                    ):
                        file.write(b"".join(batch))
                tables[table.name] = {"columns": table.columns.keys(), **tally.fields}
            for name, data in files.items():
                archive.writestr(f"files/{name}", data)
            hashes = {name: sha256(data) for name, data in files.items()}
            contents = {
                "format": FORMAT,
                "revision": stored_revision(connection, path),
                "tables": tables,
                "files": hashes,
            }
            archive.writestr(_CONTENTS, json.dumps(contents, indent=1))
        with open_archive(draft) as written:
            return written.rows


def _small_file(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > _LARGEST_FILE:
        raise ValueError(f"{name} is far too large")
    return archive.read(name)


class Archive:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path, self._zip = path, archive
        contents = json.loads(_small_file(archive, _CONTENTS))
        if contents["format"] > FORMAT:
            raise AnswerkeyError(
                f"{path}: a newer answerkey made this backup. Upgrade answerkey to open it.",
                code="newer_format",
            )
        self._revision = known_revision(contents["revision"], path)
        self._tables: dict[str, dict[str, Any]] = contents["tables"]
        self.rows: dict[str, int] = {name: each["rows"] for name, each in self._tables.items()}
        self.files = {name: _small_file(archive, f"files/{name}") for name in contents["files"]}
        for name, data in self.files.items():
            is_outside = Path(name).is_absolute() or ".." in Path(name).parts
            if is_outside or sha256(data) != contents["files"][name]:
                raise ValueError(f"{name} has changed")
        for name in self._tables:
            if not self._is_intact(name):
                raise ValueError(f"the table {name} has changed")

    def _stored(self, name: str) -> Iterator[bytes]:
        with self._zip.open(f"tables/{name}.jsonl") as file:
            yield from file

    def _is_intact(self, name: str) -> bool:
        """Lines are hashed in pieces, so that a damaged one of any length takes no memory."""
        tally, line, is_open = _Tally(), hashlib.sha256(), False
        with self._zip.open(f"tables/{name}.jsonl") as file:
            for piece in iter(partial(io.BufferedReader(file).readline, 2**20), b""):  # type: ignore[type-var]
                line.update(piece)
                if not (is_open := not piece.endswith(b"\n")):
                    tally.add_hash(line.digest())
                    line = hashlib.sha256()
        return not is_open and tally.fields.items() <= self._tables[name].items()

    def _matches(self, name: str, lines: Iterator[bytes]) -> bool:
        tally = _Tally()
        for line in lines:
            tally.add(line)
        return tally.fields.items() <= self._tables.get(name, {}).items()

    def fill(self, connection: Connection, where: object) -> None:
        """Fill an empty database. Each table is then read back and compared."""
        if stored_revision(connection, where):
            raise AnswerkeyError(
                f"{where} already holds a project. Name an empty database.",
                code="database_not_empty",
            )
        migrate(connection, self._revision)
        expect_bulk(connection)
        for table in _tables(connection):
            binary = [isinstance(each.type, LargeBinary) for each in table.columns]
            for batch in batches(
                map(json.loads, self._stored(table.name) if table.name in self.rows else ()),
                _at_a_time(table),
            ):
                if any(binary):
                    batch = [
                        [
                            base64.b64decode(cell) if coded and cell is not None else cell
                            for cell, coded in zip(row, binary, strict=True)
                        ]
                        for row in batch
                    ]
                insert_many(connection, table.name, table.columns.keys(), batch)
            if not self._matches(table.name, _lines(connection, table)):
                raise Refused(
                    f"{self._path}: the table {table.name} came back changed. Nothing was restored.",
                    code="bad_backup",
                )
            if is_postgres(connection) and "id" in table.columns:
                counter = f"pg_get_serial_sequence('{table.name}', 'id')"
                connection.execute(text(f'SELECT setval({counter}, max(id)) FROM "{table.name}"'))
        migrate(connection)
        connection.execute(text("ANALYZE" if is_postgres(connection) else "SELECT 1"))


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Open an archive, after verifying it."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise AnswerkeyError(
            f"{path}: cannot be read ({error.strerror}). Check the path.", code="unreadable_file"
        ) from error
    with file:
        try:
            archive = Archive(path, zipfile.ZipFile(file))
        except (
            zipfile.BadZipFile,
            zlib.error,
            OSError,
            EOFError,
            KeyError,
            ValueError,
            TypeError,
            RuntimeError,
        ) as error:
            raise Refused(
                f"{path} is not an intact answerkey backup ({error}). Use another copy.",
                code="bad_backup",
            ) from error
        yield archive
