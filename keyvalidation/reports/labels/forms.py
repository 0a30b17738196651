"""A form's questions with the agreement on each, and annotators' results on known answers."""

from collections.abc import Sequence

from keyvalidation.datasets.gates import question_finding
from keyvalidation.labeling.agreement.forms import QuestionAgreement
from keyvalidation.labeling.known_answers import ExerciseResults, KnownAnswers
from keyvalidation.reports.blocks import (
    Block,
    Columns,
    TextTable,
    answers_cell,
    number_cell,
    percent_cell,
    table_of,
    to_row,
)
from keyvalidation.reports.output import Output
from keyvalidation.stats.estimate import Estimate
from keyvalidation.wording import listed

_VERDICTS = {True: "passes", False: "fails", None: "not measured"}


class QuestionAgreementJson(Output):
    """For highlights, `percent` is the overlap and `alpha` is that corrected for chance."""

    question: str
    items: int
    percent: Estimate
    alpha: Estimate
    passes: bool | None
    sentence: str


def question_json(found: QuestionAgreement) -> QuestionAgreementJson:
    said = {"question": found.question.name, "sentence": question_finding(found)}
    if overlap := found.overlap:
        return QuestionAgreementJson.of(
            found, overlap, percent=overlap.raw, alpha=overlap.corrected, **said
        )
    assert found.report
    return QuestionAgreementJson.of(found, found.report.figures, **said)


def questions_table(found: Sequence[QuestionAgreement]) -> TextTable:
    gated = {each.question.name for each in found if each.is_gated}
    columns: Columns[QuestionAgreementJson] = {
        "Question": lambda each: each.question,
        "Items": lambda each: each.items,
        "Agreement": lambda each: percent_cell(each.percent),
        "Corrected for chance": lambda each: number_cell(each.alpha),
        "Gate": lambda each: _VERDICTS[each.passes] if each.question in gated else "none",
    }
    return table_of(map(question_json, found), columns, "By question")


def exercise_blocks(
    items: Sequence[KnownAnswers], people: Sequence[ExerciseResults]
) -> list[Block]:
    def right(count: int, tried: int) -> str | None:
        return f"{count} of {tried}" if tried else None

    results: Columns[ExerciseResults] = {
        "Annotator": lambda each: each.name,
        "Right in practice": lambda each: right(each.practice_right, each.practised),
        "Right on checks": lambda each: right(each.checks_right, each.checked),
        "Checks missed": lambda each: listed(each.missed) or None,
    }
    unfit = ", but its answers no longer fit the questions"
    known: Columns[KnownAnswers] = {
        "Item": lambda each: to_row(each.item),
        "For": lambda each: each.purpose + ("" if each.is_current else unfit),
        "Known answers": lambda each: answers_cell(each.answers),
        "Why": lambda each: each.why or None,
    }
    return [
        table_of(people, results),
        table_of(items, known, if_empty="No item has known answers."),
    ]
