"""Writing a table that the reader gives back unchanged, and that a spreadsheet shows as text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import write_whole

MOST_IN_A_CELL = 32_767  # characters
CELL_NUMBER = re.compile(
    r"-?(?:0|[1-9]\d{0,14})(?:\.\d{0,9}[1-9])?"
)  # that a cell holds as written
_FORMULA = re.compile(r"'*(?![-+]?[\d.]+$)[=+\-@\t\r]")


def defused(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def restored(text: str) -> str:
    """Take off the apostrophe that kept a spreadsheet from reading a cell as a formula."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def legal_in_xml(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text)


def require_table_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".tsv", ".jsonl", ".ndjson"):
        raise AnswerkeyError(
            f"{path}: the name should end in .csv, .tsv or .jsonl.", code="bad_file_name"
        )


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    require_table_name(path)
    write_whole(path, table_bytes(path.suffix.lower(), columns, rows))


def table_bytes(suffix: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    if suffix in (".jsonl", ".ndjson"):
        records = (dict(zip(columns, row, strict=True)) for row in rows)
        text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    else:
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerow(columns)
        writer.writerows(
            [defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
        text = buffer.getvalue()
        if not text.isascii():
            text = "\ufeff" + text  # without the mark, Excel reads UTF-8 as a legacy encoding
    return text.encode()
