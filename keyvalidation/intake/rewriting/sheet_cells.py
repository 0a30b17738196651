"""The cells in one sheet's XML.

Each cell is kept as the bytes that the file has for it, since a tree of a large sheet would take
fifty times the size of its XML. Only what stands around the rows is a tree.
"""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from xml.dom import expatbuilder
from xml.dom.minidom import parseString
from xml.parsers import expat
from xml.sax.saxutils import escape

from keyvalidation.intake.reading.records import as_text
from keyvalidation.intake.reading.workbook_parts import named, xml_of
from keyvalidation.intake.writing import CELL_NUMBER, MOST_IN_A_CELL, legal_in_xml

# These are used only on XML that has been parsed, and so is well formed.
_ATTRIBUTE = re.compile(rb"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_START_TAG = re.compile(rb"<([^\s/>]+)(?:%s)*\s*(?P<empty>/?)>" % _ATTRIBUTE.pattern)
_CONTENT = re.compile(rb"<(?:[^\s/>:]+:)?(?:v|is|f)[\s/>]")
_OTHER_ENCODING = re.compile(rb"""..?.?\0|<\?xml[^>]*encoding\s*=\s*["'](?!utf-8)""", re.IGNORECASE)


@dataclass
class Formula:
    kind: str
    span: str  # the cells that it fills or that share it
    group: str  # of the cells that share it
    text: str = ""


@dataclass(slots=True)
class _Row:
    """`closing` runs from the end of its cells to the start of the next row."""

    opening: bytes
    cells: dict[int, bytes] = field(default_factory=dict)
    closing: bytes = b""

    @property
    def prefix(self) -> str:
        name = self.opening[1:].replace(b">", b" ").split(None, 1)[0]
        return name.removesuffix(b"row").decode()


class _RowFinder:
    """Cuts a sheet's XML into rows and cells, at the offsets that the parser reports."""

    def __init__(self, xml: bytes) -> None:
        from openpyxl.utils import column_index_from_string

        self.rows: list[tuple[int, _Row]] = []
        self.formulas: dict[tuple[int, int], Formula] = {}
        self.width, self.start, self.end = 0, 0, 0  # the offsets are of all the rows together
        self._xml, self._column_of = xml, column_index_from_string
        self._depth = self._number = self._cut = 0
        self._place, self._in_data, self._in_row, self._in_cell = -1, False, False, False
        self._parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._enter, self._leave
        parser.Parse(xml, True)
        del self._parser, self._xml

    def _enter(self, name: str, attributes: dict[str, str]) -> None:
        self._depth = depth = self._depth + 1
        if depth > 5:
            return
        name = name.rpartition(":")[2]
        if depth == 5 and self._in_cell:
            self._enter_content(name, attributes)
        elif depth == 4 and self._in_row:
            self._finish_cell()
            if name == "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                self._place = self._column_of(letters) - 1 if letters else self._place + 1
                self._in_cell, self._cut = True, self._parser.CurrentByteIndex
        elif depth == 3 and self._in_data and name == "row":
            self._enter_row(attributes)
        elif depth == 2:
            self._in_data = name == "sheetData" and not self.rows

    def _enter_row(self, attributes: dict[str, str]) -> None:
        self._finish_row()
        tag = _start_tag(self._xml, start := self._parser.CurrentByteIndex)
        row = _Row(tag[0][:-2] + b">", {}, b"</%s>" % tag[1]) if tag["empty"] else _Row(tag[0])
        self._number, self._place = int(float(attributes.get("r") or self._number + 1)), -1
        self.rows.append((self._number, row))
        self.start, self._cut, self._in_row = self.start or start, tag.end(), True

    def _enter_content(self, name: str, attributes: dict[str, str]) -> None:
        if self._place >= self.width and name in ("v", "is", "f"):
            self.width = self._place + 1
        if name == "f":
            formula = Formula(*(attributes.get(each, "") for each in ("t", "ref", "si")))
            self.formulas[self._number, self._place] = formula
            self._parser.CharacterDataHandler = self._add_to_formula

    def _add_to_formula(self, text: str) -> None:
        if self._depth == 5:
            self.formulas[self._number, self._place].text += text

    def _leave(self, name: str) -> None:
        self._depth = depth = self._depth - 1
        if depth == 4:
            self._parser.CharacterDataHandler = None
        elif depth == 2 and self._in_row:
            self._finish_cell()
            self._in_row = False
        elif depth == 1 and self._in_data:
            self._finish_row()
            self.end, self._in_data = self._parser.CurrentByteIndex, False

    def _finish_cell(self) -> None:
        if self._in_cell:
            start, self._cut, self._in_cell = self._cut, self._parser.CurrentByteIndex, False
            self.rows[-1][1].cells[self._place] = self._xml[start : self._cut]

    def _finish_row(self) -> None:
        if self.rows:
            self.rows[-1][1].closing += self._xml[self._cut : self._parser.CurrentByteIndex]


class Sheet:
    """Rows are numbered from 1, and columns from 0. A row or a cell need not state its place.

    `document` is the sheet without its rows, and `width` goes up to the last column that holds anything.
    """

    def __init__(self, xml: bytes) -> None:
        if _OTHER_ENCODING.match(xml):
            xml = xml_of(parseString(xml))
        found, self._mark = _RowFinder(xml), secrets.token_hex(16).encode()
        around = xml[: found.start] + self._mark + xml[found.end :] if found.rows else xml
        self.document, self.width, self.formulas = parseString(around), found.width, found.formulas
        self._in_order, self._rows = [row for _, row in found.rows], dict(found.rows)

    def places_in(self, number: int) -> list[int] | None:
        """Return the columns in which a row has cells, or None if the sheet has no such row."""
        return list(self._rows[number].cells) if number in self._rows else None

    def _cell(self, number: int, place: int) -> bytes:
        return self._rows[number].cells.get(place, b"") if number in self._rows else b""

    def is_filled(self, number: int, place: int) -> bool:
        return bool(_CONTENT.search(self._cell(number, place)))

    def can_correct(self, number: int, place: int, text: str) -> bool:
        """A formula stays, since other parts of the workbook may refer to it."""
        return len(text) <= MOST_IN_A_CELL and (number, place) not in self.formulas

    def correct(self, number: int, place: int, text: str) -> None:
        old = self._cell(number, place)
        is_number = old and _attribute(old, b"t") in ("", "n") and CELL_NUMBER.fullmatch(text)
        self.write(number, place, float(text) if is_number else text, style_of=place)

    def write(self, number: int, place: int, value: Any, style_of: int | None = None) -> None:
        row = self._rows[number]
        attributes, content, x = f'r="{_letters(place)}{number}"', "", row.prefix
        model = row.cells.get(place if style_of is None else style_of)
        if model and (style := _attribute(model, b"s")):
            attributes += f' s="{style}"'
        if isinstance(value, int | float):
            content = f"<{x}v>{value:.15g}</{x}v>"
        elif text := as_text(value):
            attributes += ' t="inlineStr"'  # which is never read as a formula
            words = escape(legal_in_xml(text)[:MOST_IN_A_CELL]).replace("\r", "&#13;")
            content = f'<{x}is><{x}t xml:space="preserve">{words}</{x}t></{x}is>'
        cell = f"<{x}c {attributes}>{content}</{x}c>" if content else f"<{x}c {attributes}/>"
        row.cells[place] = cell.encode(errors="replace")
        self.formulas.pop((number, place), None)
        self.width = max(self.width, place + 1 if content else 0)
        if b"spans" in row.opening:
            row.opening = _ATTRIBUTE.sub(_unless_spans, row.opening)

    def drop_value(self, number: int, place: int) -> None:
        """Take a cell's stored value out, and leave its formula."""
        document = expatbuilder.parseString(self._cell(number, place), namespaces=False)
        cell: Any = document.documentElement
        for child in list(cell.childNodes):
            if child.nodeName.rpartition(":")[2] in ("v", "is"):
                cell.removeChild(child)
        for name in filter(cell.hasAttribute, ("t", "vm")):  # which describe the value
            cell.removeAttribute(name)
        self._rows[number].cells[place] = cell.toxml().replace("\r", "&#13;").encode()

    def state_size(self) -> None:
        last = max(max(row.cells) for row in self._in_order if row.cells)
        for each in named(self.document, "dimension"):
            each.setAttribute("ref", f"A1:{_letters(last)}{max(self._rows)}")

    def xml(self) -> Iterator[bytes]:
        before, _, after = xml_of(self.document).partition(self._mark)
        yield before
        for row in self._in_order:
            yield b"".join(
                [row.opening, *map(row.cells.__getitem__, sorted(row.cells)), row.closing]
            )
        yield after


@cache
def _letters(place: int) -> str:
    from openpyxl.utils import get_column_letter

    return str(get_column_letter(place + 1))


def _start_tag(xml: bytes, at: int = 0) -> re.Match[bytes]:
    found = _START_TAG.match(xml, at)
    assert found
    return found


def _attribute(cell: bytes, name: bytes) -> str:
    attributes: dict[bytes, bytes] = dict(_ATTRIBUTE.findall(_start_tag(cell)[0]))
    return attributes.get(name, b"")[1:-1].decode()


def _unless_spans(attribute: re.Match[bytes]) -> bytes:
    """A row's `spans` say in which columns it has cells, and may be left out."""
    return b"" if attribute[1] == b"spans" else attribute[0]
