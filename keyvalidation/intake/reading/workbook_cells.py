"""A workbook's cells, through openpyxl. Texts are taken straight from the XML, which is much quicker.

Excel keeps them in one table for all sheets, and other programs put them into the cells.
"""

from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string
from openpyxl.worksheet._read_only import ReadOnlyWorksheet
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

_ROW, _STRING, _INLINE, _VALUE, _RUN, _TEXT = (
    f"{{{SHEET_MAIN_NS}}}{each}" for each in ("row", "si", "is", "v", "r", "t")
)


class _SharedStrings:
    """The table is read only as far as a cell asks for it, so a look at the first rows is quick."""

    def __init__(self, part: IO[bytes]) -> None:
        self._read, self._unread = list[str](), _strings(part)

    def __getitem__(self, index: int) -> str:
        while index >= len(self._read) and (text := next(self._unread, None)) is not None:
            self._read.append(text)
        return self._read[index]


def _strings(part: IO[bytes]) -> Iterator[str]:
    with part:
        for _, node in iterparse(part):
            if node.tag == _STRING:
                yield _text_in(node).replace("x005F_", "")
                node.clear()


def _text_in(string: Element) -> str:
    """A text may be in runs of several styles. Its phonetic guides are left out."""
    text = string.findtext(_TEXT, "")
    for run in string.findall(_RUN):
        text += run.findtext(_TEXT, "")
    return text


class _Sheet(ReadOnlyWorksheet):  # type: ignore[misc]
    def _get_size(self) -> None:
        """Some writers state a size that is too small. Where they state none, this would read every row."""


class _Reader(ExcelReader):  # type: ignore[misc]
    def read_strings(self) -> None:
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            self.shared_strings = _SharedStrings(self.archive.open(part.PartName[1:]))

    def read_worksheets(self) -> None:
        for entry, link in self.parser.find_sheets():
            if link.target in self.valid_files and "chartsheet" in link.Type:
                self.read_chartsheet(entry, link)
            elif link.target in self.valid_files:
                sheet = _Sheet(self.wb, entry.name, link.target, self.shared_strings)
                sheet.sheet_state = entry.state
                self.wb._sheets.append(sheet)


def load_workbook(file: IO[bytes]) -> Any:
    """Open a workbook to stream its cells' stored values."""
    (reader := _Reader(file, read_only=True, data_only=True)).read()
    return reader.wb


def rows_of(sheet: Any) -> Iterator[tuple[int, list[str | ReadOnlyCell]]]:
    """Yield each row's number and its cells. One that holds text, or nothing, comes as that text."""
    book, strings, last = sheet.parent, sheet._shared_strings, 0
    formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
    others = WorkSheetParser(None, strings, data_only=True, epoch=book.epoch, **formats)
    with sheet._get_source() as source:
        number = 0
        for row in (node for _, node in iterparse(source) if node.tag == _ROW):
            number, column = int(float(row.get("r") or number + 1)), 0
            cells: list[str | ReadOnlyCell] = []
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) if letters else column + 1
                cells += [""] * (column - len(cells))
                if (kind := cell.get("t")) == "inlineStr":
                    string = cell.find(_INLINE)
                    cells[column - 1] = "" if string is None else _text_in(string)
                elif not (value := cell.findtext(_VALUE)):
                    continue
                elif kind == "s":
                    cells[column - 1] = strings[int(value)]
                else:
                    cells[column - 1] = ReadOnlyCell(sheet, **others.parse_cell(cell))
            row.clear()
            if number > last:
                yield (last := number), cells
