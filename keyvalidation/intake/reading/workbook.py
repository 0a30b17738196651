"""Excel workbooks (.xlsx)."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import grid
from keyvalidation.intake.reading.grid import NumberedRow
from keyvalidation.intake.reading.records import (
    MAX_RECORD_CHARACTERS,
    Origin,
    Placement,
    ReadOptions,
    Record,
)
from keyvalidation.intake.reading.sheet_names import MOST_LISTED, named_sheets
from keyvalidation.intake.reading.workbook_parts import ExcelTable, WorkbookParts
from keyvalidation.wording import listed

_VAST_BYTES = 8 * MAX_RECORD_CHARACTERS  # a character that is written as an entity takes as many
_PADDED_NUMBER = re.compile(r"(0+)(?:\.(0+))?")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def read_workbook(
    path: Path, name: str, needs: Sequence[str], refusal: str | None, options: ReadOptions
) -> Iterator[Record]:
    with _opened(path, name) as book, zipfile.ZipFile(path) as archive:
        parts = WorkbookParts(archive)
        for sheet, header in _choose_sheets(book, name, needs, refusal, options):
            place = Placement(header[0], grid.column_names(header), sheet=sheet.title)
            origin = Origin(_place_of(sheet, name), "row", options.decimal or "point", place)
            rows = _without_totals(_rows(sheet), parts.tables(sheet.title).values())
            yield from grid.grid_records(origin, header, rows)


def filled_sheets(path: Path, name: str) -> dict[str, bool]:
    """Return, by title, whether each sheet that holds anything is visible."""
    with _opened(path, name) as book:
        return {
            sheet.title: sheet.sheet_state == "visible"
            for sheet in book.worksheets
            if any(grid.width(cells) for _, cells in _rows(sheet))
        }


def every_row(path: Path, name: str) -> Iterator[list[str]]:
    """The cells of all the rows of all the sheets, hidden ones too."""
    with _opened(path, name) as book:
        yield from (cells for sheet in book.worksheets for _, cells in _rows(sheet))


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    from keyvalidation.intake.reading.workbook_cells import load_workbook

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            _require_no_vast_cell(path, name)
            yield load_workbook(file)
        except (AnswerkeyError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets zip, XML, key and type errors through
            raise AnswerkeyError(
                f"{name}: this is not a readable .xlsx workbook ({error}). Save it again as xlsx or CSV.",
                code="unreadable_file",
            ) from error


def _require_no_vast_cell(path: Path, name: str) -> None:
    """openpyxl would hold all of such a cell, which shows as a long stretch of XML with no tag."""
    with zipfile.ZipFile(path) as archive:
        for part in archive.infolist():
            if part.file_size <= _VAST_BYTES or not part.filename.endswith(".xml"):
                continue
            with archive.open(part) as file:
                stretch = 0
                for piece in iter(partial(file.read, 2**20), b""):
                    stretch = 0 if b"<" in piece else stretch + len(piece)
                    if stretch > _VAST_BYTES:
                        raise AnswerkeyError(
                            f"{name}: a cell is longer than the limit of "
                            f"{MAX_RECORD_CHARACTERS:,} characters. Shorten it.",
                            code="too_large",
                        )


def _choose_sheets(
    book: Any, name: str, needs: Sequence[str], refusal: str | None, options: ReadOptions
) -> list[tuple[Any, NumberedRow]]:
    """Each sheet that is named must have the needed columns. Otherwise, those without are left out."""
    titles = [sheet.title for sheet in book.worksheets]
    if options.sheet and (wanted := named_sheets(name, options.sheet, titles)):
        return [
            found
            for sheet in (book[title] for title in wanted)
            for found in _with_headers([sheet], _place_of(sheet, name), needs, refusal, options)
        ]
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    found = _with_headers(visible, name, needs, refusal, options)
    if found[1:] and not options.sheet:
        unclear = listed((sheet.title for sheet, _ in found), MOST_LISTED)
        raise AnswerkeyError(
            f"{name}: several sheets could be meant ({unclear}).", code="sheet_unclear"
        )
    return found


def _with_headers(
    sheets: list[Any], name: str, needs: Sequence[str], refusal: str | None, options: ReadOptions
) -> list[tuple[Any, NumberedRow]]:
    heads = [(sheet, head) for sheet in sheets if (head := _head(sheet))]
    if not heads:
        raise grid.empty_file(name)
    is_settled = bool(options.sheet) or len(heads) == 1  # or else the caller refuses them
    if options.no_header:
        origin = Origin(name, "row")
        return [
            (sheet, grid.numbered_header(head, origin) if is_settled else head[0])
            for sheet, head in heads
        ]
    if found := [(sheet, row) for sheet, head in heads if (row := grid.named_header(head, needs))]:
        return found
    found = [(sheet, row) for sheet, head in heads if (row := grid.likely_header(head))]
    if not found:
        raise grid.empty_file(name)
    if is_settled and needs and refusal:
        widest = max((row[1] for _, row in found), key=grid.width)
        raise grid.no_such_columns(name, widest, needs, refusal)
    return found


def _place_of(sheet: Any, name: str) -> str:
    return f"{name}, sheet {sheet.title}" if sheet.parent.worksheets[1:] else name


def _without_totals(
    rows: Iterator[NumberedRow], tables: Iterable[ExcelTable]
) -> Iterator[NumberedRow]:
    """An Excel table's totals are no record. What stands beside them may be one."""
    totals = [(number, each.area) for each in tables for number in each.totals_rows]
    for number, cells in rows:
        for area in (area for at, area in totals if at == number):
            cells = ["" if area.left <= at <= area.right else each for at, each in enumerate(cells)]
        yield number, cells


def _head(sheet: Any) -> list[NumberedRow]:
    filled = (row for row in _rows(sheet) if grid.width(row[1]))
    return list(islice(filled, grid.HEADER_SEARCH_ROWS))


def _rows(sheet: Any) -> Iterator[NumberedRow]:
    from keyvalidation.intake.reading.workbook_cells import rows_of

    for number, cells in rows_of(sheet):
        yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A cell's value as text, with the zeros that its format shows: 007, 1.10."""
    value = cell if isinstance(cell, str) else cell.value
    if isinstance(value, str) and "_x" not in value:
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), str(value))
    style = cell.number_format or ""
    if style.endswith("%"):
        return f"{value * 100:.15g}%"
    if padded := _PADDED_NUMBER.fullmatch(style):
        places = len(padded[2] or "")
        if round(value, places) == value:
            return f"{value:0{len(style)}.{places}f}"
    return str(value) if isinstance(value, int) else f"{value:.15g}"
