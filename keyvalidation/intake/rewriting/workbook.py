"""Excel workbooks. Only one sheet's XML is edited.

Loading and saving the whole workbook with openpyxl would lose its charts, its pictures and the
stored values of its formulas.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any
from xml.dom.minidom import Document, Element, parseString
from zipfile import ZIP_DEFLATED, ZipFile

from keyvalidation.intake.reading.records import Placement, as_text
from keyvalidation.intake.rewriting.edits import Rewritten, RowEdit, column_places
from keyvalidation.intake.writing import CELL_NUMBER, MOST_IN_A_CELL, legal_in_xml


def rewrite_workbook(
    data: bytes, place: Placement, columns: Sequence[str], edits: Sequence[RowEdit]
) -> Rewritten:
    with ZipFile(io.BytesIO(data)) as book, ZipFile(buffer := io.BytesIO(), "w") as copy:
        part = _sheet_part(data, place.sheet)
        sheet = _Sheet(parseString(book.read(part)))
        places = column_places(place.columns, columns, max(sheet.width, len(place.columns)))
        for name in columns if place.header else ():
            sheet.write(place.header, places[name], name, style_of=len(place.columns) - 1)
        uncorrected = []
        for edit in edits:
            for name, value in edit.added.items():
                sheet.write(edit.record.number, places[name], value)
            cell = edit.corrected_cell
            if cell and not sheet.correct(edit.record.number, places[cell[0]], as_text(cell[1])):
                uncorrected.append(edit.record)
        for entry in book.infolist():
            content = sheet.xml() if entry.filename == part else book.read(entry)
            copy.writestr(entry, content, ZIP_DEFLATED)
    return Rewritten(buffer.getvalue(), uncorrected)


def _sheet_part(data: bytes, title: str) -> str:
    """The name in the archive of a sheet's XML."""
    from openpyxl.reader.excel import ExcelReader

    reader = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    with warnings.catch_warnings(action="ignore"):
        reader.read_manifest()
        reader.read_workbook()
        links = {sheet.name: link for sheet, link in reader.parser.find_sheets()}
    return str(links[title].target)


def _named(parent: Document | Element, name: str) -> list[Element]:
    return list(parent.getElementsByTagNameNS("*", name))


def _children(parent: Element, *names: str) -> Iterator[Element]:
    elements = (each for each in parent.childNodes if isinstance(each, Element))
    return (each for each in elements if each.localName in names)


class _Sheet:
    """Rows are numbered from 1, and columns from 0. A row or a cell need not state its place."""

    def __init__(self, document: Document) -> None:
        from openpyxl.utils import column_index_from_string

        self._document, number = document, 0
        self._rows: dict[int, Element] = {}
        self._cells: dict[int, dict[int, Element]] = {}
        for row in _children(_named(document, "sheetData")[0], "row"):
            number, place = int(float(row.getAttribute("r") or number + 1)), -1
            self._rows[number], self._cells[number] = row, {}
            for cell in _children(row, "c"):
                letters = cell.getAttribute("r").rstrip("0123456789")
                place = column_index_from_string(letters) - 1 if letters else place + 1
                self._cells[number][place] = cell

    @property
    def width(self) -> int:
        """Up to the last column that holds anything."""
        cells = chain.from_iterable(row.items() for row in self._cells.values())
        filled = (place for place, cell in cells if any(_children(cell, "v", "is", "f")))
        return max(filled, default=-1) + 1

    def correct(self, number: int, place: int, text: str) -> bool:
        """A formula stays, since other parts of the workbook may refer to it."""
        old = self._cells[number].get(place)
        if len(text) > MOST_IN_A_CELL or (old and any(_children(old, "f"))):
            return False
        is_number = old and old.getAttribute("t") in ("", "n") and CELL_NUMBER.fullmatch(text)
        self.write(number, place, float(text) if is_number else text, style_of=place)
        return True

    def write(self, number: int, place: int, value: Any, style_of: int | None = None) -> None:
        from openpyxl.utils import get_column_letter

        row, cells = self._rows[number], self._cells[number]
        cell = self._element(row, "c")
        cell.setAttribute("r", f"{get_column_letter(place + 1)}{number}")
        model = cells.get(place if style_of is None else style_of)
        if model and model.hasAttribute("s"):
            cell.setAttribute("s", model.getAttribute("s"))
        if isinstance(value, int | float):
            cell.appendChild(self._element(row, "v", f"{value:.15g}"))
        elif text := as_text(value):
            cell.setAttribute("t", "inlineStr")  # which is never read as a formula
            words = self._element(row, "t", legal_in_xml(text)[:MOST_IN_A_CELL])
            words.setAttribute("xml:space", "preserve")
            cell.appendChild(self._element(row, "is")).appendChild(words)
        if place in cells:
            row.replaceChild(cell, cells[place])
        else:
            later = min((each for each in cells if each > place), default=None)
            following = next(_children(row, "extLst"), None) if later is None else cells[later]
            row.insertBefore(cell, following)
        cells[place] = cell
        if row.hasAttribute("spans"):
            row.removeAttribute("spans")

    def xml(self) -> bytes:
        from openpyxl.utils import get_column_letter

        last = max(place for cells in self._cells.values() for place in cells)
        for each in _named(self._document, "dimension"):
            each.setAttribute("ref", f"A1:{get_column_letter(last + 1)}{max(self._rows)}")
        return self._document.toxml("UTF-8", standalone=True).replace(b"\r", b"&#13;")

    def _element(self, beside: Element, name: str, text: str = "") -> Element:
        qualified = f"{beside.prefix}:{name}" if beside.prefix else name
        element = self._document.createElementNS(beside.namespaceURI, qualified)
        if text:
            element.appendChild(self._document.createTextNode(text))
        return element
