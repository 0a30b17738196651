"""A form's questions with the agreement on each, and annotators' results on known answers."""

from collections.abc import Sequence

from keyvalidation.datasets.gates import question_finding
from keyvalidation.labeling.agreement.forms import QuestionAgreement
from keyvalidation.labeling.known_answers import ExerciseResults, KnownAnswers
from keyvalidation.reports.blocks import Block, TextTable, to_row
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
    def shown(figure: Estimate, text: str) -> str | None:
        return None if figure.value is None else text

    rows = [
        [
            each.question,
            each.items,
            shown(each.percent, each.percent.as_percent()),
            shown(each.alpha, each.alpha.as_number()),
            _VERDICTS[each.passes],
        ]
        for each in map(question_json, found)
    ]
    return TextTable(
        ["Question", "Items", "Agreement", "Corrected for chance", "Gate"], rows, "By question"
    )


def exercise_blocks(
    items: Sequence[KnownAnswers], people: Sequence[ExerciseResults]
) -> list[Block]:
    results = [
        [
            each.name,
            f"{each.practice_right} of {each.practised}" if each.practised else None,
            f"{each.checks_right} of {each.checked}" if each.checked else None,
            listed(each.missed) or None,
        ]
        for each in people
    ]
    known = [
        [
            to_row(each.item),
            each.purpose
            if each.is_current
            else f"{each.purpose}, but its answers no longer fit the questions",
            "\n".join(
                f"{name}: {value}" if name else value for name, value in each.answers.items()
            ),
            each.why or None,
        ]
        for each in items
    ]
    return [
        TextTable(["Annotator", "Right in practice", "Right on checks", "Checks missed"], results),
        TextTable(
            ["Item", "For", "Known answers", "Why"], known, if_empty="No item has known answers."
        ),
    ]
