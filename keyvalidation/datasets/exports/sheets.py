"""The rows as a spreadsheet, in which text stays text."""

import io

from keyvalidation.datasets.exports.attached import with_placeholders
from keyvalidation.datasets.exports.bundle import Bundle, plain_fields
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.intake.writing import MOST_IN_A_CELL, defused, legal_in_xml, table_bytes

_COLUMNS = """id input images context options tools response a b key stratum weight group check prompt
canary""".split()
_MOST_ROWS = 1_048_575
_NOT_SCORED = "Nothing here scores a reply. `check` and `prompt` are JSON text."


def _table(bundle: Bundle) -> tuple[list[str], list[list[str | float]]]:
    records = [
        with_placeholders(row, {**row.item, "check": row.check, "prompt": row.prompt})
        | plain_fields(row)
        | bundle.paths(row)
        for row in bundle.rows
    ]
    bundle.note_placeholders()
    columns = [name for name in _COLUMNS if any(name in each for each in records)]
    cells = ([each.get(name, "") for name in columns] for each in records)
    return columns, [
        [cell if isinstance(cell, str | float) else canonical(cell) for cell in row]
        for row in cells
    ]


def write_csv(bundle: Bundle) -> None:
    columns, rows = _table(bundle)
    bundle.files[f"{bundle.split}.csv"] = table_bytes(".csv", columns, rows)
    marked = sum(any(isinstance(one, str) and defused(one) != one for one in row) for row in rows)
    what = "a cell that a spreadsheet would run as a formula has an apostrophe in front."
    bundle.note(marked, what)
    bundle.notes.append(_NOT_SCORED)
    bundle.describe(f"{bundle.split}.csv is UTF-8, with commas.")


def write_xlsx(bundle: Bundle) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(bundle.rows) > _MOST_ROWS:
        raise AnswerkeyError(
            f"A sheet holds at most {_MOST_ROWS:,} rows. Export them as csv.",
            code="too_large",
            option="format",
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet(bundle.split)

    def as_text(text: str) -> object:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.quotePrefix = "s", True  # the prefix keeps it so after an edit
        return cell

    columns, rows = _table(bundle)
    altered = 0
    sheet.append(columns)
    for row in rows:
        fitting = [
            legal_in_xml(each)[:MOST_IN_A_CELL] if isinstance(each, str) else each for each in row
        ]
        altered += fitting != row
        sheet.append([as_text(each) if isinstance(each, str) else each for each in fitting])
    buffer = io.BytesIO()
    book.save(buffer)
    bundle.files[f"{bundle.split}.xlsx"] = buffer.getvalue()
    what = f"a cell was cut at {MOST_IN_A_CELL:,} characters, or had a control character replaced."
    bundle.note(altered, what)
    bundle.notes.append(_NOT_SCORED)
    bundle.describe(f"Open {bundle.split}.xlsx.")
