"""Attaching the SQLite file that a row's queries run on."""

from collections.abc import Iterator

from keyvalidation.content.parts import DATABASE
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.attaching.summary import FileTally
from keyvalidation.intake.attaching.waiting import WaitingFiles
from keyvalidation.intake.reading.records import Record, find_column
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.wording import quoted

_SUFFIXES = (".sqlite", ".sqlite3", ".db")


def with_databases(
    records: Iterator[Record], request: ImportRequest, files: WaitingFiles, tally: FileTally
) -> Iterator[Record]:
    """A column that is only called `database` may hold names. It counts once it has led to a file."""
    named = request.mapping.get(DATABASE)
    is_sure = bool(named)
    for record in records:
        column = None if record.problem else named or find_column(record.fields, DATABASE)
        path = record.text(column).strip() if column else ""
        if (named and path) or path.lower().endswith(_SUFFIXES):
            start = request.file.start_of(record)
            if is_sure := is_sure or files.can_get(start, path):
                _attach(record, path, start, files)
            else:
                tally.without_database += 1
        yield record


def _attach(record: Record, path: str, start: str, files: WaitingFiles) -> None:
    try:
        record.database = files.take_database(path, start)
    except AnswerkeyError as error:
        record.reject(AnswerkeyError(f"the database {quoted(path)} {error}", code="bad_database"))
