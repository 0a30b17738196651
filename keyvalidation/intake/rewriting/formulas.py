"""Dropping the stored values of the formulas that an edit has put out of date.

A spreadsheet works them out again when it opens the file. A program that reads only stored values
finds an empty cell, and never a wrong one. Other formulas keep their values, since a question or a
key may be one of them.
"""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.dom.minidom import Element

from keyvalidation.intake.reading.workbook_parts import (
    Area,
    WorkbookParts,
    children,
    named,
    new_element,
)
from keyvalidation.intake.rewriting.references import Reference, References
from keyvalidation.intake.rewriting.sheet_cells import Sheet

_HAS_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_MOST_PASSES = 30
# The schema fixes the order of a workbook's elements, and these come after `calcPr`.
_AFTER_CALCULATION = (
    "oleSize",
    "customWorkbookViews",
    "pivotCaches",
    "smartTagPr",
    "smartTagTypes",
    "webPublishing",
    "fileRecoveryPr",
    "webPublishObjects",
    "extLst",
)


class ChangedCells:
    def __init__(self) -> None:
        # By sheet and then by column, the rows in order.
        self._rows = defaultdict[str, dict[int, list[int]]](dict)

    def __bool__(self) -> bool:
        return any(self._rows.values())

    def add(self, title: str, number: int, place: int) -> None:
        insort(self._rows[title].setdefault(place, []), number)

    def any_in(self, reference: Reference) -> bool:
        title, area = reference
        return any(
            bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for place, rows in self._rows[title].items()
            if area.left <= place <= area.right
        )


@dataclass(frozen=True)
class _Formula:
    title: str
    cells: list[tuple[int, int]]  # an array formula fills several
    reads: list[Reference] | None  # None where that cannot be told


def drop_stale_values(
    parts: WorkbookParts, sheet_in: Callable[[str], Sheet], changed: ChangedCells
) -> set[str]:
    """Return the parts that this has edited. The stale formulas' cells are added to `changed`."""
    if not changed or not (formulas := list(_formulas(parts, sheet_in))):
        return set()
    edited = {parts.main}
    for formula in _stale(formulas, changed):
        edited.add(part := parts.sheets[formula.title])
        for cell in formula.cells:
            sheet_in(part).drop_value(*cell)
    _calculate_on_opening(named(parts.document(parts.main), "workbook")[0])
    return edited


def _stale(formulas: list[_Formula], changed: ChangedCells) -> Iterator[_Formula]:
    """Passes go down and up in turn, so that a long chain of formulas takes at most two."""
    for _ in range(_MOST_PASSES):
        current = []
        for formula in formulas:
            if formula.reads is None or any(map(changed.any_in, formula.reads)):
                for number, place in formula.cells:
                    changed.add(formula.title, number, place)
                yield formula
            else:
                current.append(formula)
        if len(current) == len(formulas):
            return
        formulas = current[::-1]
    yield from formulas


def _formulas(parts: WorkbookParts, sheet_in: Callable[[str], Sheet]) -> Iterator[_Formula]:
    references = References(parts)
    for title, part in parts.sheets.items():
        if _HAS_FORMULA.search(parts.archive.read(part)):
            yield from _formulas_in(title, sheet_in(part), references)


def _formulas_in(title: str, sheet: Sheet, references: References) -> Iterator[_Formula]:
    """Cells may share a formula, whose text only the first of them holds."""
    shared: dict[str, tuple[str, int, int]] = {}
    for (number, place), formula in sheet.formulas.items():
        cells = [(number, place)]
        text, top, left = own = (formula.text, number, place)
        if formula.kind == "shared":
            first = shared.setdefault(formula.group, own)
            text, top, left = own if text else first
        elif ":" in formula.span:
            cells = _cells_in(sheet, Area.of(formula.span))
        moved = (number - top, place - left)
        yield _Formula(title, cells, references.read_by(text, title, number, moved))


def _cells_in(sheet: Sheet, area: Area) -> list[tuple[int, int]]:
    return [
        (number, place)
        for number in range(area.top, area.bottom + 1)
        for place in sheet.places_in(number) or ()
        if area.left <= place <= area.right
    ]


def _calculate_on_opening(workbook: Element) -> None:
    if not (settings := next(children(workbook, "calcPr"), None)):
        settings = new_element(workbook, "calcPr")
        workbook.insertBefore(settings, next(children(workbook, *_AFTER_CALCULATION), None))
    settings.setAttribute("fullCalcOnLoad", "1")
