"""Reporting the records that an import cannot read. What is said of them is redacted as they are."""

import json
from collections.abc import Sequence
from pathlib import Path

from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import write_whole
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.redaction.arriving import ImportRedaction
from keyvalidation.wording import counted, encodable

_PROBLEMS_SHOWN = 5


def refusal(bad: Sequence[Record], redaction: ImportRedaction, may_skip: bool) -> AnswerkeyError:
    shown = sorted(bad, key=lambda record: (record.origin.name, record.number))[:_PROBLEMS_SHOWN]
    lines = [f"{each.where}: {redaction.beside(each, each.problem)}" for each in shown]
    lines.append(f"Nothing was imported, because of {counted(len(bad), 'bad row')}.")
    return AnswerkeyError(
        "\n".join(lines),
        code="bad_rows" if may_skip else "no_usable_row",
        causes=sorted({record.code for record in bad}),
    )


def write_rejected(bad: Sequence[Record], redaction: ImportRedaction, path: Path) -> None:
    lines = (
        {"where": each.where}
        | redaction.beside(each, {"problem": each.problem, "record": each.fields})
        for each in bad
    )
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    write_whole(path, encodable(text).encode())
