"""Opening a workbook without reading all of its texts, which Excel keeps in one table for all sheets."""

from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

_STRING, _RUN, _TEXT = (f"{{{SHEET_MAIN_NS}}}{each}" for each in ("si", "r", "t"))


class _SharedStrings:
    """The table is read only as far as a cell asks for it, so a look at the first rows is quick."""

    def __init__(self, part: IO[bytes]) -> None:
        self._read, self._unread = list[str](), _strings(part)

    def __getitem__(self, index: int) -> str:
        while index >= len(self._read) and (text := next(self._unread, None)) is not None:
            self._read.append(text)
        return self._read[index]


def _strings(part: IO[bytes]) -> Iterator[str]:
    """A text may be in runs of several styles. Its phonetic guides are left out."""
    with part:
        for _, node in iterparse(part):
            if node.tag == _STRING:
                pieces = (each.findtext(_TEXT, "") for each in (node, *node.findall(_RUN)))
                yield "".join(pieces).replace("x005F_", "")
                node.clear()


class _Reader(ExcelReader):  # type: ignore[misc]
    def read_strings(self) -> None:
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            self.shared_strings = _SharedStrings(self.archive.open(part.PartName[1:]))


def load_workbook(file: IO[bytes]) -> Any:
    """Open a workbook to stream its cells' stored values."""
    (reader := _Reader(file, read_only=True, data_only=True)).read()
    return reader.wb
