"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TextIO

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import grid
from keyvalidation.intake.reading.grid import NumberedRow
from keyvalidation.intake.reading.records import (
    MAX_RECORD_CHARACTERS,
    TOO_LONG,
    Origin,
    Placement,
    ReadOptions,
    Record,
)
from keyvalidation.intake.reading.text import bounded_lines
from keyvalidation.wording import quoted

_SEPARATORS = ",;\t|"
_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
_LONGEST_LINE = 3 * MAX_RECORD_CHARACTERS  # which allows for a row whose quotes are all doubled
_ONE_COLUMN = "\x1f"  # a separator that text does not hold


class _Malformed(AnswerkeyError):
    """The cells cannot be told apart, which another separator or way of quoting may mend."""


def read_delimited(
    file: TextIO, name: str, needs: Sequence[str], refusal: str | None, options: ReadOptions
) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    heads = {separator: _head(file, name, separator) for separator in _candidates(file, options)}
    headers = _numbered(heads, name) if options.no_header else _headers(heads, needs)
    if not headers:
        raise grid.empty_file(name)
    separator = max(headers, key=lambda each: grid.width(headers[each][1]))
    header = headers[separator]
    if not grid.named_header([header], needs) and needs and refusal:
        raise grid.no_such_columns(name, header[1], needs, refusal)
    first = heads[separator][0][1] if options.no_header else header[1]
    padded = len(first) > 1 and all(cell.startswith(" ") for cell in first[1:])
    if len(header[1]) == 1:
        separator = _ONE_COLUMN
    if padded and options.no_header:
        header = grid.numbered_header(_head(file, name, separator, padded), Origin(name))
    elif padded:
        header = next(row for row in _head(file, name, separator, padded) if row[0] == header[0])
    place = Placement(header[0], grid.column_names(header), separator, is_padded=padded)
    if separator == "\t" and _has_stray_quotes(file, name, place):
        place = replace(place, is_literal=True)
    decimal = options.decimal or ("unsure" if separator == ";" else "point")
    rows = read_rows(file, name, place)
    for record in grid.grid_records(Origin(name, "line", decimal, place), header, rows):
        record.may_be_several = not record.problem and _may_be_several(record, place)
        yield record


def _has_stray_quotes(file: TextIO, name: str, place: Placement) -> bool:
    """Whether every line is a whole row as it stands, while reading its quotes breaks or joins rows."""
    has_quotes = False
    for line in _lines(file, name, place.header):
        if line.strip() and line.count("\t") + 1 != len(place.columns):
            return False
        has_quotes = has_quotes or '"' in line
    rows = read_rows(file, name, place) if has_quotes else ()
    try:
        return any("\n" in cell or "\r" in cell for _, cells in rows for cell in cells)
    except _Malformed:
        return True


def _may_be_several(record: Record, place: Placement) -> bool:
    """A separator in a cell of one line was quoted however the lines are read, so it does not count."""
    if "\n" not in "".join(cells := record.fields.values()):
        return False
    text = place.separator.join(each if "\n" in each else "cell" for each in cells)
    lines, size = [line for line in text.splitlines() if line.strip()], len(place.columns)
    is_telling = size * len(lines) > 4 and len(lines) > 1  # short prose has such commas by chance
    return is_telling and all(line.count(place.separator) + 1 >= size > 1 for line in lines)


def _numbered(heads: dict[str, list[NumberedRow]], name: str) -> dict[str, NumberedRow]:
    """With no header, the separator is the one that gives most rows the same number of cells."""

    def evenness(separator: str) -> tuple[int, int]:
        sizes = Counter(len(cells) for _, cells in heads[separator] if len(cells) > 1)
        return max(((count, size) for size, count in sizes.items()), default=(0, 0))

    best = max(heads, key=evenness)
    return {best: grid.numbered_header(heads[best], Origin(name))} if heads[best] else {}


def _candidates(file: TextIO, options: ReadOptions) -> str:
    if options.separator:
        separator = _NAMES.get(options.separator.lower(), options.separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise AnswerkeyError(
                f'The separator {quoted(separator)} should be one character, or "tab".',
                code="bad_value",
                option="separator",
            )
        return separator
    file.seek(0)
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', file.readline(20).lstrip("\ufeff"))
    return declared[1] if declared else _SEPARATORS


def _headers(heads: dict[str, list[NumberedRow]], needs: Sequence[str]) -> dict[str, NumberedRow]:
    named = {each: grid.named_header(rows, needs) for each, rows in heads.items()}
    if not any(named.values()):
        named = {each: grid.likely_header(rows) for each, rows in heads.items()}
        # A title with a few commas must not outdo the separator that splits most rows.
        split = {each: sum(len(cells) > 1 for _, cells in rows) for each, rows in heads.items()}
        named = {each: row for each, row in named.items() if split[each] >= max(split.values()) - 1}
        even = {each: row for each, row in named.items() if row and _is_even(heads[each], row)}
        named = {**even} or named
    return {each: row for each, row in named.items() if row}


def _is_even(rows: Sequence[NumberedRow], header: NumberedRow) -> bool:
    below = [len(cells) for number, cells in rows if number > header[0]]
    return len(header[1]) > 1 and set(below) == {len(header[1])}


def _head(file: TextIO, name: str, separator: str, padded: bool = False) -> list[NumberedRow]:
    rows: list[NumberedRow] = []
    place = Placement(0, (), separator, is_padded=padded)
    filled = (row for row in read_rows(file, name, place, strict=False) if grid.width(row[1]))
    with suppress(_Malformed):  # under the wrong separator, quotes need not balance
        for row in islice(filled, grid.HEADER_SEARCH_ROWS):
            rows.append(row)
    return rows


def _lines(file: TextIO, name: str, first: int) -> Iterator[str]:
    """The lines from the `first` on. One may be too long even to be held as a bad row."""
    file.seek(0)
    if file.read(1) != "\ufeff":
        file.seek(0)
    for number, line in enumerate(bounded_lines(file, _LONGEST_LINE), 1):
        if len(line) > _LONGEST_LINE:
            raise AnswerkeyError(f"{name}, line {number}: {TOO_LONG}", code="too_large")
        if number >= first:
            yield line


def read_rows(
    file: TextIO, name: str, place: Placement, strict: bool = True
) -> Iterator[NumberedRow]:
    """Yield each row's first line and its cells, from the header on."""
    number = from_line = max(place.header, 1)
    reader = csv.reader(
        _lines(file, name, from_line),
        delimiter=place.separator,
        skipinitialspace=place.is_padded,
        quoting=csv.QUOTE_NONE if place.is_literal else csv.QUOTE_MINIMAL,
        strict=strict,
    )
    try:
        for cells in reader:
            if cells != ["\x1a"]:  # DOS marks the end of a file so
                yield number, cells
            number = from_line + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            what = (
                f"a cell is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters. "
                "Shorten it, or if it holds a file, give its path"
            )
        else:
            what = (
                'a quoted cell is not closed properly. Close it, and write a quote inside it as ""'
            )
        raise _Malformed(f"{name}, line {number}: {what}.", code="malformed_file") from error
