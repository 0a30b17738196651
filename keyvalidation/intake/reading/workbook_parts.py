"""The XML parts of a workbook's archive: which holds each sheet, and each sheet's Excel tables."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote
from xml.dom.minidom import Document, Element, parseString
from zipfile import ZipFile

_LAST_COLUMN, _LAST_ROW = 2**14 - 1, 2**20


@dataclass(frozen=True)
class Area:
    """A rectangle of cells, with its edges. Rows are numbered from 1, and columns from 0."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, reference: str) -> "Area":
        """Read B2, $A$1:$C$9, A:C or 2:4. Anything else is a ValueError."""
        from openpyxl.utils import range_boundaries

        left, top, right, bottom = range_boundaries(reference)
        columns = sorted([(left or 1) - 1, right - 1 if right else _LAST_COLUMN])
        rows = sorted([top or 1, bottom or _LAST_ROW])
        return cls(columns[0], rows[0], columns[1], rows[1])

    def overlaps(self, other: "Area") -> bool:
        is_beside = self.right < other.left or other.right < self.left
        return not (is_beside or self.bottom < other.top or other.bottom < self.top)


@dataclass(frozen=True)
class ExcelTable:
    """What Excel's "Format as Table" makes."""

    element: Element

    @property
    def name(self) -> str:
        return self.element.getAttribute("displayName") or self.element.getAttribute("name")

    @property
    def area(self) -> Area:
        """Its header and its totals are within this."""
        return Area.of(self.element.getAttribute("ref"))

    @property
    def has_header(self) -> bool:
        return self.element.getAttribute("headerRowCount") != "0"

    @property
    def totals_rows(self) -> range:
        end = self.area.bottom + 1
        return range(end - int(self.element.getAttribute("totalsRowCount") or 0), end)

    @property
    def columns(self) -> list[Element]:
        return named(self.element, "tableColumn")


class WorkbookParts:
    """Each part is parsed once, when it is first asked for."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive, self._names = archive, set(archive.namelist())
        self._documents: dict[str, Document] = {}
        self.main = next(iter(self._related("", "officeDocument").values()), "xl/workbook.xml")
        self._sheets = named(self.document(self.main), "sheet")
        # A defined name knows its sheet by the place in this list, where charts count too.
        self.titles = [each.getAttribute("name") for each in self._sheets]
        parts = self._related(self.main, "worksheet")
        self.sheets = {
            title: parts[link]
            for title, sheet in zip(self.titles, self._sheets, strict=True)
            for (space, name), link in sheet.attributes.itemsNS()
            if space and name == "id" and link in parts
        }

    def document(self, part: str) -> Document:
        if part not in self._documents:
            self._documents[part] = parseString(self.archive.read(part))
        return self._documents[part]

    def tables(self, title: str) -> dict[str, ExcelTable]:
        """Return a sheet's tables, by their parts."""
        parts = self._related(self.sheets[title], "table").values() if title in self.sheets else ()
        return {part: ExcelTable(named(self.document(part), "table")[0]) for part in parts}

    def _related(self, part: str, kind: str) -> dict[str, str]:
        """Return the parts of one kind that a part refers to, by the id of each link."""
        folder, name = posixpath.split(part)
        if (links := posixpath.join(folder, "_rels", f"{name}.rels")) not in self._names:
            return {}
        found = {}
        for link in named(self.document(links), "Relationship"):
            path = posixpath.join("/", folder, link.getAttribute("Target"))
            target = posixpath.normpath(path).lstrip("/")
            target = target if target in self._names else unquote(target)
            if link.getAttribute("Type").endswith(f"/{kind}") and target in self._names:
                found[link.getAttribute("Id")] = target
        return found


def xml_of(document: Document) -> bytes:
    """A carriage return is escaped, or the next reader would take it for part of a line's end."""
    return document.toxml("UTF-8", standalone=True).replace(b"\r", b"&#13;")


def named(parent: Document | Element, name: str) -> list[Element]:
    """Return the elements of this name at any depth, in any namespace."""
    return list(parent.getElementsByTagNameNS("*", name))


def children(parent: Element, *names: str) -> Iterator[Element]:
    elements = (each for each in parent.childNodes if isinstance(each, Element))
    return (each for each in elements if each.localName in names)


def text_in(element: Element) -> str:
    return "".join(getattr(each, "data", "") for each in element.childNodes)


def new_element(beside: Element, name: str, text: str = "") -> Element:
    """Make an element in the namespace of another."""
    document = beside.ownerDocument
    assert document
    qualified = f"{beside.prefix}:{name}" if beside.prefix else name
    element = document.createElementNS(beside.namespaceURI, qualified)
    if text:
        element.appendChild(document.createTextNode(text))
    return element
