"""Excel workbooks. Only the XML that must change is edited.

Loading and saving the whole workbook with openpyxl would lose its charts, its pictures and the
stored values of its formulas.
"""

import io
from collections.abc import Sequence
from zipfile import ZIP_DEFLATED, ZipFile

from keyvalidation.intake.reading.records import Placement, Record, as_text, find_column
from keyvalidation.intake.reading.workbook_parts import Area, WorkbookParts, xml_of
from keyvalidation.intake.rewriting.edits import Rewritten, RowEdit, column_places
from keyvalidation.intake.rewriting.formulas import ChangedCells, drop_stale_values
from keyvalidation.intake.rewriting.sheet_cells import Sheet
from keyvalidation.intake.rewriting.sheet_ranges import AddedColumns


def rewrite_workbook(data: bytes, columns: Sequence[str], edits: Sequence[RowEdit]) -> Rewritten:
    """The edits may be to any of the sheets."""
    by_place: dict[Placement, list[RowEdit]] = {}
    for edit in edits:
        assert edit.record.origin.placement
        by_place.setdefault(edit.record.origin.placement, []).append(edit)
    with ZipFile(io.BytesIO(data)) as archive:
        book = _EditedWorkbook(WorkbookParts(archive))
        for place, own in by_place.items():
            book.edit_sheet(place, columns, own)
        return Rewritten(book.saved(), book.uncorrected, book.unjoined)


class _EditedWorkbook:
    def __init__(self, parts: WorkbookParts) -> None:
        self._parts, self._changed, self._edited_parts = parts, ChangedCells(), set[str]()
        self._sheets: dict[str, Sheet] = {}  # by part
        self.uncorrected: list[Record] = []
        self.unjoined: list[str] = []

    def _sheet(self, part: str) -> Sheet:
        if part not in self._sheets:
            self._sheets[part] = Sheet(self._parts.archive.read(part))
        return self._sheets[part]

    def edit_sheet(
        self, place: Placement, columns: Sequence[str], edits: Sequence[RowEdit]
    ) -> None:
        sheet = self._sheet(part := self._parts.sheets[place.sheet])
        tables = self._parts.tables(place.sheet).values()
        width = max(sheet.width, len(place.columns), *(each.area.right + 1 for each in tables))
        places = column_places(place.columns, columns, width)
        for name in columns if place.header else ():
            if not find_column(place.columns, name):
                sheet.write(place.header, places[name], name, style_of=len(place.columns) - 1)
        earlier = [name for name in columns if find_column(place.columns, name)]
        for edit in edits:
            record = edit.record
            for name, value in edit.added.items():
                sheet.write(record.number, places[name], value)
                if name in earlier and record.text(name) != as_text(value):
                    self._changed.add(place.sheet, record.number, places[name])
            new = {places[name]: as_text(each) for name, each in edit.corrected_cells.items()}
            if not all(sheet.can_correct(record.number, *each) for each in new.items()):
                self.uncorrected.append(record)
                continue
            for column, text in new.items():
                sheet.correct(record.number, column, text)
                self._changed.add(place.sheet, record.number, column)
        top = place.header or edits[0].record.number
        rows = Area(0, top, len(place.columns) - 1, edits[-1].record.number)
        added = AddedColumns(
            self._parts, sheet, place, rows, {places[each]: each for each in columns}
        )
        added.join_ranges()
        sheet.state_size()
        self._edited_parts |= {part, *added.edited_parts}
        self.unjoined += added.unjoined

    def saved(self) -> bytes:
        edited = self._edited_parts | drop_stale_values(self._parts, self._sheet, self._changed)
        with ZipFile(buffer := io.BytesIO(), "w") as copy:
            for entry in self._parts.archive.infolist():
                if (name := entry.filename) not in edited:
                    content = self._parts.archive.read(entry)
                elif name in self._sheets:
                    content = b"".join(self._sheets[name].xml())
                else:
                    content = xml_of(self._parts.document(name))
                copy.writestr(entry, content, ZIP_DEFLATED)
        return buffer.getvalue()
