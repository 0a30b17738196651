"""Applying checks to the replies in a file, with no project and no dataset."""

from dataclasses import dataclass
from typing import get_args

from keyvalidation.checks import check_reply
from keyvalidation.checks.base import VerdictName
from keyvalidation.errors import require_known
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import as_structure

_UNDECIDED = "undecided"


@dataclass(frozen=True)
class Checked:
    id: str
    verdict: str
    answer: str | None
    span: tuple[int, int] | None
    reason: str
    grade: float | None
    undecided: bool
    near: bool
    by_people: bool
    fields: dict[str, bool] | None
    fault: str | None
    expected: str | None
    as_expected: bool | None


def check_file(file: InputFile) -> list[Checked]:
    results = []
    for record in file.records(["check", "reply"]):
        with record.blamed():
            verdict = check_reply(as_structure(record.get("check")), record.present("reply"))
            expected = record.text("expected").strip().lower() or None
            require_known(None, expected, (*get_args(VerdictName), _UNDECIDED))
        said = (verdict.verdict, _UNDECIDED if verdict.undecided else None)
        same = expected in said if expected else None
        name = record.text("id") or str(record.number)
        results.append(Checked(name, **vars(verdict), expected=expected, as_expected=same))
    return results
