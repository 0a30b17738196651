"""A look at the start of a file, before it is imported."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.formats import FORMATS, PLAIN, LogReader
from keyvalidation.intake.formats.files import resolved
from keyvalidation.intake.formats.losses import Loss
from keyvalidation.intake.keyed_files import format_to_check
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.embedded import EMBEDDED
from keyvalidation.intake.reading.nested import Picker, places_in
from keyvalidation.intake.reading.paths import derived_in, texts_in
from keyvalidation.intake.reading.records import (
    AnyOf,
    Record,
    as_text,
    find_column,
    has_columns,
)
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.wording import shorten

_ROWS = 5
USUAL_INPUTS = AnyOf("input", "question", "prompt", "query", "instruction", "problem", "text")
_CELL_CHARACTERS = 160
_MOST_PATHS = 200


@dataclass(frozen=True)
class Preview:
    format: str
    columns: list[str]
    rows: list[list[str]]
    problems: list[str]
    names: list[str]  # the columns, those that a join adds, and the paths into both
    path: str  # of the records, in nested values
    is_one_value: bool  # the whole file was taken for one record


def _shown(cell: object) -> str:
    text = resolved(as_text(cell), lambda each: "[image]" if each.loss == Loss.IMAGES else "[file]")
    return shorten(EMBEDDED.sub("[file]", text), _CELL_CHARACTERS)


def preview(
    file: InputFile, question: str | None = None, mapping: Mapping[str, str] | None = None
) -> Preview:
    """Read a file's format, columns and first rows, with the problems among them.

    A second file is not joined yet, since the column to join by may have still to be chosen.
    """
    given = (mapping or {}).get("input")
    reader = LogReader(replace(file, join=None), file.format, question, mapping)
    records = first_records(reader, given or USUAL_INPUTS)
    good = [record for record in records if not record.problem]
    added = derived_in(reader.mapping)
    columns = [name for name in _columns(good) if name not in added]
    path = good[0].origin.path if good else ""
    return Preview(
        reader.format,
        columns,
        [[_shown(record.fields.get(name)) for name in columns] for record in good],
        [f"{record.where}: {record.problem}" for record in records if record.problem],
        _names(good, file.join),
        path,
        reader.format == PLAIN and not path and any(each.origin.is_one_value for each in good),
    )


def preview_to_check(file: InputFile, question: str | None, mapping: Mapping[str, str]) -> Preview:
    """A log of calls is shown as the table that it is, since that is the form to give back."""
    if not file.format:
        request = ImportRequest(file, mapping, question=question)
        found = FORMATS.get(format_to_check(request, [mapping.get("input", "input")]))
        is_own = found and (found.takes_columns or found.brings_labels)
        file = replace(file, format=found.name if found and is_own else PLAIN)
    return preview(file, question, mapping)


def names_in(file: InputFile, fields: Sequence[str]) -> list[str]:
    """List the columns and paths in a file of these fields. Its faults are left for its reader."""
    with suppress(AnswerkeyError):
        return _names(_by_id(file.quiet(), fields), file.join)
    return []


def record_places(file: InputFile) -> list[str]:
    """List the paths at which a file's first value has lists of records."""
    options = replace(file.options, records=None, where=())
    whole = replace(file.quiet(), options=options)
    with suppress(AnswerkeyError):
        for record in islice(whole.records((), None, Picker(lambda fields: True)), 1):
            places = places_in(record.whole or record.fields)
            found = (each for each in places if each != "$.*" or record.origin.is_one_value)
            return [each for each in found if each.endswith(("*", "*]"))][:_MOST_PATHS]
    return []


def first_cells(records: Iterable[Record], fields: Sequence[str]) -> list[list[str]]:
    """Return these fields of the first records. One that cannot be read is an error."""
    rows = []
    for record in islice(records, _ROWS):
        with record.blamed():
            rows.append([_shown(record.get(name)) for name in fields])
    return rows


def first_records(reader: LogReader, need: str, most: int = _ROWS) -> list[Record]:
    found = reader.records((), None, fits=lambda fields: has_columns(list(fields), [need]))
    return list(islice(found, most))


def _by_id(file: InputFile, fields: Sequence[str]) -> list[Record]:
    """Only a whole file is taken for an object keyed by id. A line may just call its id otherwise."""
    found = list(islice(file.records([AnyOf("id", *fields)], None), _ROWS))
    if any(each.origin.path == "$.*" and not each.origin.is_one_value for each in found):
        found = list(islice(file.records((), None, Picker(lambda fields: True)), _ROWS))
    return [each for each in found if not each.problem]


def _columns(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.fields))


def _names(records: list[Record], join: InputFile | None) -> list[str]:
    columns, others = _columns(records), _by_id(join, ["item"]) if join else []
    added = [f"joined_{name}" if find_column(columns, name) else name for name in _columns(others)]
    paths = dict.fromkeys(
        path for each in (*records, *others) for path, _ in texts_in(each.fields, "") if path
    )
    inside = islice((each for each in paths if each not in columns), _MOST_PATHS)
    return list(dict.fromkeys([*columns, *added, *inside]))
