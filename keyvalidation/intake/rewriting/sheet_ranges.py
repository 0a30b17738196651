"""Widening a sheet's Excel tables and filters, so that a sort moves the added columns with their rows."""

import re
from collections.abc import Mapping
from dataclasses import replace
from xml.dom.minidom import Document, Element

from keyvalidation.intake.reading.records import Placement
from keyvalidation.intake.reading.workbook_parts import (
    Area,
    ExcelTable,
    WorkbookParts,
    named,
    new_element,
    text_in,
)
from keyvalidation.intake.rewriting.sheet_cells import Sheet

_FILTER_NAME = "_xlnm._filterdatabase"
_REFERENCE = re.compile(r"(\$?[A-Z]+\$?\d*)(?::(\$?[A-Z]+\$?\d*))?$")


class AddedColumns:
    """`rows` is the area of the records with their header, and `names` has each added column by place.

    A range is one rectangle, so it also takes in any columns between it and the added ones.
    """

    def __init__(
        self,
        parts: WorkbookParts,
        sheet: Sheet,
        place: Placement,
        rows: Area,
        names: Mapping[int, str],
    ) -> None:
        self._parts, self._sheet, self._place, self._rows = parts, sheet, place, rows
        self._names, self._last = names, max(names)
        self._tables = parts.tables(place.sheet)
        self.edited_parts: set[str] = set()
        self.unjoined: list[str] = []  # the ranges that could not be widened

    def join_ranges(self) -> None:
        # A table to the right of another is likelier to be a list of its own, such as of subjects.
        tables = [each.area for each in self._tables.values()]
        for part, table in self._tables.items():
            its_rows = replace(table.area, left=0)
            is_second = any(
                each.left < table.area.left and each.overlaps(its_rows) for each in tables
            )
            if is_second or not self._falls_short(table.area):
                continue
            if self._can_widen(table):
                self._widen_table(table)
                self.edited_parts.add(part)
            else:
                self.unjoined.append(f"the table {table.name}")
        if self._widen_filters(self._sheet.document):
            self._widen_filter_name()

    def _falls_short(self, area: Area) -> bool:
        return area.overlaps(self._rows) and area.right < self._last

    def _gained(self, area: Area) -> Area:
        return replace(area, left=area.right + 1, right=self._last)

    def _meets_a_table(self, area: Area) -> bool:
        return any(each.area.overlaps(area) for each in self._tables.values())

    def _can_widen(self, table: ExcelTable) -> bool:
        """Excel takes a file for damaged if a table holds another, merged cells or an array formula.

        A table that a query fills has its columns in a further part, and loses others when refreshed.
        """
        gained, sheet = self._gained(table.area), self._sheet
        spans = [each.getAttribute("ref") for each in named(sheet.document, "mergeCell")]
        spans += (each.span for each in sheet.formulas.values() if each.kind == "array")
        between = [at for at in range(gained.left, self._last) if at not in self._names]
        return not (
            table.element.getAttribute("tableType") not in ("", "worksheet")
            or self._meets_a_table(gained)
            or any(":" in each and Area.of(each).overlaps(gained) for each in spans)
            or (table.has_header and sheet.places_in(gained.top) is None)
            or (table.has_header and any((gained.top, at) in sheet.formulas for at in between))
            or any(sheet.is_filled(row, at) for row in table.totals_rows for at in between)
        )

    def _widen_table(self, table: ExcelTable) -> None:
        """Each column needs an id and a name of its own, and its header must be that name, as text."""
        area, columns = table.area, table.columns
        taken = {each.getAttribute("name").casefold() for each in columns}
        last_id = max(int(each.getAttribute("id")) for each in columns)
        holder = named(table.element, "tableColumns")[0]
        for column_id, at in enumerate(range(area.right + 1, self._last + 1), last_id + 1):
            name = self._name_at(at)
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            column = holder.appendChild(new_element(holder, "tableColumn"))
            column.setAttribute("id", str(column_id))
            column.setAttribute("name", re.sub(r"[\0-\x1f]", lambda c: f"_x{ord(c[0]):04x}_", name))
            if table.has_header:
                model = at if at < len(self._place.columns) else area.right
                self._sheet.write(area.top, at, name, style_of=model)
            for row in table.totals_rows:  # an earlier check may have taken it for a record
                if self._sheet.is_filled(row, at):
                    self._sheet.write(row, at, None)
        holder.setAttribute("count", str(len(table.columns)))
        for each in (table.element, *_filters_in(table.element)):
            each.setAttribute("ref", self._widened(each.getAttribute("ref")))

    def _name_at(self, at: int) -> str:
        """A column with no name gets the one that the reader gives it."""
        own = self._place.columns[at : at + 1] if self._place.header else ()
        return self._names.get(at) or (own[0] if own else f"column {at + 1}")

    def _widen_filters(self, document: Document) -> bool:
        """Widen the sheet's own filters and sorts, and return whether there were any to widen."""
        is_widened = False
        for each in _filters_in(document):
            if not self._falls_short(area := Area.of(reference := each.getAttribute("ref"))):
                continue
            if not self._meets_a_table(replace(area, right=self._last)):
                each.setAttribute("ref", self._widened(reference))
                is_widened = True
            elif each.localName == "autoFilter":
                self.unjoined.append(f"the filter of {self._place.sheet}")
        return is_widened

    def _widen_filter_name(self) -> None:
        """Excel keeps a filter's range a second time, under a hidden name."""
        index = str(self._parts.titles.index(self._place.sheet))
        for each in named(self._parts.document(self._parts.main), "definedName"):
            is_own = each.getAttribute("localSheetId") == index
            if is_own and each.getAttribute("name").casefold() == _FILTER_NAME:
                sheet, mark, cells = text_in(each).rpartition("!")
                if _REFERENCE.fullmatch(cells) and self._falls_short(Area.of(cells)):
                    widened = new_element(each, "definedName", sheet + mark + self._widened(cells))
                    each.childNodes[:] = widened.childNodes
                    self.edited_parts.add(self._parts.main)

    def _widened(self, reference: str) -> str:
        from openpyxl.utils import get_column_letter

        start, _, end = reference.partition(":")
        return f"{start}:{re.sub('[A-Za-z]+', get_column_letter(self._last + 1), end or start)}"


def _filters_in(parent: Document | Element) -> list[Element]:
    """A sort from left to right is left out, since it moves columns and not rows."""
    return [
        each
        for each in (*named(parent, "autoFilter"), *named(parent, "sortState"))
        if each.getAttribute("ref") and each.getAttribute("columnSort") not in ("1", "true")
    ]
