"""The table in which people decide replies: its columns, and its lines."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from keyvalidation.analysis.deciding.criteria import AskedCriteria
from keyvalidation.analysis.deciding.open_answers import AnswerToRow, draw_sample, open_answers
from keyvalidation.checks.expected import expected_by
from keyvalidation.content.display import plain_texts
from keyvalidation.content.types import Content, input_panels
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.intake.reading import InputFile
from keyvalidation.runs.metrics import CRITERION
from keyvalidation.splits import attached_path
from keyvalidation.store.project import Project
from keyvalidation.tasks.access import is_held_out
from keyvalidation.tasks.ledger import Purpose, Use, looking

_COLUMNS = ("id", "question", "expected", "reply", "correct", "model", "repeat", "code")
_PAIR = ("a", "b")
FILES = "files"  # the last column, if any row has attachments


@dataclass(frozen=True)
class DecisionSheet:
    columns: Sequence[str]
    lines: list[Sequence[object]]
    criteria: dict[str, str]  # by its column, what each criterion asks and its labels


def column_of(criterion: str) -> str:
    """A criterion's column has its name, unless that is another column's."""
    is_taken = criterion.casefold() in (*_COLUMNS, *_PAIR, FILES)
    return CRITERION + criterion if is_taken else criterion


def replies_to_decide(
    project: Project,
    dataset: FrozenVersion,
    split: str,
    size: int | None,
    seed: int | None = None,
    blind: bool = False,
    reason: str | None = None,
    models: Sequence[str] = (),
) -> DecisionSheet:
    """List a sample of `size` replies of each run or of these `models` or, with None, all that are open.

    Held-out replies are a new use in the ledger.
    """
    if models and not (size and AskedCriteria.of(dataset)):
        raise AnswerkeyError(
            "Only a sample on a set with criteria can be drawn from some of the runs.",
            code="does_not_apply",
            option="model",
        )
    if size is not None:
        draw_sample(project, dataset, split, size, seed, models)
    use = Use(dataset.task, Purpose.DECIDE, reason=reason, version=dataset.version)
    with looking(lambda: project, use, is_held_out(split)) as access:
        return sheet_of(dataset, split, open_answers(project, dataset, split, access, size), blind)


def sheet_of(
    dataset: FrozenVersion, split: str, answers: Sequence[AnswerToRow], blind: bool
) -> DecisionSheet:
    """A table cannot show attachments, so it gives their paths in the version's folder."""
    sheet = _texts_of(dataset, answers, blind)
    paths = {
        each.row.id: "\n".join(attached_path(split, one.file_name) for one in each.row.attachments)
        for each in answers
    }
    if not any(paths.values()):
        return sheet
    lines: list[Sequence[object]] = [(*each, paths[str(each[0])]) for each in sheet.lines]
    return DecisionSheet((*sheet.columns, FILES), lines, sheet.criteria)


def _texts_of(dataset: FrozenVersion, answers: Sequence[AnswerToRow], blind: bool) -> DecisionSheet:
    """On a set with criteria, the table is always blind, and has a column for each of them."""
    if not (criteria := AskedCriteria.of(dataset)):
        return DecisionSheet(_COLUMNS, [one for each in answers for one in _lines(each, blind)], {})
    form = criteria.form
    asked = {
        column_of(each.name): f"{each.ask or each.name} ({', '.join(each.labels)})"
        for each in form.criteria
    }
    shown, fields = (_PAIR, _PAIR) if form.is_about_pairs else (("reply",), (form.reply_field,))
    # Beside a criterion of that name, a column for the whole verdict would be taken for it.
    to_fill = [*asked, *([] if "correct" in map(str.casefold, criteria.names) else ["correct"])]
    lines: list[Sequence[object]] = [
        (
            *(each.row.id, _question(each)),
            *(getattr(criteria.content(each), name) for name in fields),
            *[None] * len(to_fill),
            *(each.code, stamp_of(each)),
        )
        for each in answers
    ]
    return DecisionSheet(("id", "question", *shown, *to_fill, "model", "code"), lines, asked)


def require_no_decisions(path: Path, dataset: FrozenVersion) -> None:
    """A file that someone has begun to fill in must not be written over."""
    criteria, is_begun = AskedCriteria.of(dataset), False
    columns = ["correct", *map(column_of, criteria.names if criteria else ())]
    with suppress(AnswerkeyError):
        lines = InputFile(path).records(["id"]) if path.is_file() else ()
        is_begun = any(line.text(name).strip() for line in lines for name in columns)
    if is_begun:
        raise AnswerkeyError(f"{path} holds decisions. Name another file.", code="file_in_the_way")


def _question(answer: AnswerToRow) -> str:
    item = answer.row.item
    return plain_texts(input_panels(Content(item["input"], item.get("context"))))


def _lines(answer: AnswerToRow, blind: bool) -> Iterator[Sequence[object]]:
    about = (answer.row.id, _question(answer), expected_by(answer.check))
    if blind:
        yield *about, answer.stated.text, None, answer.code, None, stamp_of(answer)
        return
    for each in answer.replies:
        text = each.reply.text if each.reply else ""
        yield *about, text, None, each.run.name, each.score.repeat + 1, stamp_of(answer)


def stamp_of(answer: AnswerToRow) -> str:
    """What a line was written for. It starts with a letter, so a spreadsheet leaves it alone."""
    return f"k{digest([answer.stated.answer_hash, expected_by(answer.check)])[:10]}"
