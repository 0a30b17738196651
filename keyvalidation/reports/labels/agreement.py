"""Agreement between annotators."""

from collections.abc import Iterator, Sequence

from keyvalidation.datasets.gates import agreement_finding
from keyvalidation.labeling.agreement.detail import (
    AgreementDetail,
    ConfusionCell,
    ConfusionMatrix,
    DifferentAnswers,
    PartialAgreement,
)
from keyvalidation.labeling.agreement.forms import QuestionAgreement
from keyvalidation.labeling.agreement.rounds import GATE, AgreementReport, WrittenAgreement
from keyvalidation.labeling.tables.layouts import TableReading
from keyvalidation.reports.blocks import (
    Block,
    Columns,
    Surface,
    TextTable,
    table_of,
    to_row,
    to_rows,
)
from keyvalidation.reports.datasets import MATCH_THE_ANSWERS
from keyvalidation.reports.labels.forms import QuestionAgreementJson, question_json
from keyvalidation.reports.labels.label_tables import table_sentence, table_warnings
from keyvalidation.reports.labels.origins import agreement_cautions
from keyvalidation.reports.output import Output
from keyvalidation.reports.terminal_advice import REVISE_THE_GUIDELINE
from keyvalidation.stats.cohen import PairAgreement
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.tables import Matching
from keyvalidation.wording import counted, quoted

_MATRIX_IN_TEXT = 8
_MATCHES: dict[str, str] = {
    Matching.SAME: "the same",
    Matching.BOTH: "both acceptable",
    Matching.FIRST: "one acceptable",
    Matching.SECOND: "one acceptable",
    Matching.NEITHER: "neither acceptable",
}


class MatrixJson(Output):
    labels: list[str]
    items: list[list[int]]


class AgreementJson(Output):
    items: int
    annotators: int
    pairs_left_out: int
    level: str
    sentence: str
    percent: Estimate
    fleiss: Estimate
    ac1: Estimate
    alpha: Estimate
    cohen: list[PairAgreement]
    commonest: str | None
    commonest_share: float
    effective_items: float
    gate: float
    confusion: MatrixJson
    parts: list[PartialAgreement]
    strata: list[PartialAgreement]
    rounds: list[PartialAgreement]
    passes: bool | None
    more_items: int | None
    round: int | None
    written: WrittenAgreement | None
    differences: list[DifferentAnswers]
    questions: list[QuestionAgreementJson]
    reading: str | None
    warnings: list[str]


def agreement_json(
    detail: AgreementDetail,
    reading: TableReading | None = None,
    questions: Sequence[QuestionAgreement] = (),
) -> AgreementJson:
    report = detail.report
    more, sentence = report.figures.more_items_to_clear(GATE), agreement_sentence(report)
    return AgreementJson.of(
        report.figures,
        report,
        detail,
        gate=GATE,
        questions=list(map(question_json, questions)),
        more_items=more,
        sentence=sentence,
        reading=reading and table_sentence(reading),
        warnings=table_warnings(reading, Surface.TERMINAL)
        if reading
        else agreement_cautions(detail.artificial_labels),
    )


def agreement_blocks(detail: AgreementDetail, reading: TableReading | None = None) -> list[Block]:
    return [
        measures_table(detail.report),
        *breakdowns(detail),
        confusion_table(detail.confusion),
        table_sentence(reading) if reading else None,
        agreement_sentence(detail.report),
    ]


def agreement_sentence(report: AgreementReport) -> str:
    said, figures = agreement_finding(report), report.figures
    if report.is_skewed and not report.written:
        said += (
            f" Kappa is low because one label dominates: {quoted(figures.commonest)} is "
            f"{figures.commonest_share:.0%} of all labels, so much agreement is expected by chance. "
            f"AC1, which is less swayed by that, is {figures.ac1.as_number()}. "
            "Look at agreement on the rarer labels."
        )
    if report.could_pass:
        return f"{said} {MATCH_THE_ANSWERS}"
    return f"{said} {REVISE_THE_GUIDELINE}" if report.passes is False else said


def only_pair(report: AgreementReport) -> PairAgreement | None:
    """With two annotators, their kappa is the figure that readers look for first."""
    figures = report.figures
    return figures.cohen[0] if figures.annotators == 2 and figures.cohen else None


def measures_table(report: AgreementReport) -> TextTable:
    figures = report.figures
    rows = [
        ("Raw agreement", figures.percent.as_percent()),
        ("Fleiss' kappa", figures.fleiss.as_number()),
        ("Gwet's AC1", figures.ac1.as_number()),
        (f"Krippendorff's alpha ({figures.level})", figures.alpha.as_number()),
    ]
    if (written := report.written) and (written.same or written.unmatched or written.both):
        rows[:1] = [
            ("Agreement after matching", figures.percent.as_percent()),
            ("Agreement as typed", written.as_typed.as_percent()),
        ]
    if pair := only_pair(report):
        rows.insert(0, ("Cohen's kappa", pair.kappa.as_number()))
    return TextTable(["Measure", "Value (95% interval)"], rows)


def confusion_table(matrix: ConfusionMatrix) -> TextTable:
    rows = [[label, *row] for label, row in zip(matrix.labels, matrix.items, strict=True)]
    fits = 1 < len(rows) <= _MATRIX_IN_TEXT
    return TextTable(["Items given", *matrix.labels], rows if fits else [], "Confusion")


def to_measured(value: object, detail: AgreementDetail, **filters: object) -> object:
    """Link to the rows that the agreement is measured on."""
    return to_rows(value, counted="agreement", question=detail.question, **filters)


def breakdowns(detail: AgreementDetail) -> Iterator[Block]:
    figures = detail.report.figures
    columns: Columns[PairAgreement] = {
        "Annotators": lambda each: f"{each.a} and {each.b}",
        "Items": lambda each: each.items,
        "Raw agreement": lambda each: each.percent.as_percent(),
        "Cohen's kappa": lambda each: each.kappa.as_number(),
    }
    if any(pair.linear for pair in figures.cohen):
        columns["Linear weights"] = lambda each: each.linear and each.linear.as_number()
        columns["Quadratic weights"] = lambda each: each.quadratic and each.quadratic.as_number()
    yield table_of(figures.cohen, columns, "By pair")
    differing = [
        [to_row(each.item), "\n≠ ".join(each.answers), _MATCHES.get(each.match or "")]
        for each in detail.differences
    ]
    yield TextTable(["Item", "Answers", "Matched as"], differing, "The first answers that differ")
    if figures.pairs_left_out:
        yield f"Left out: {counted(figures.pairs_left_out, 'pair')} with fewer shared items."
    by_label: Columns[PartialAgreement] = {
        "Label": lambda each: each.label,
        "Given to": lambda each: to_measured(each.items, detail, given=each.label),
        "Agreement on those": lambda each: each.percent.as_percent(),
        "On all items": lambda each: (each.percent_of_all or each.percent).as_percent(),
        "Alpha, on all": lambda each: each.alpha.as_number(),
    }
    yield table_of(detail.parts, by_label, "By label")
    by_part: Columns[PartialAgreement] = {
        "Items": lambda each: each.items,
        "Raw agreement": lambda each: each.percent.as_percent(),
        "Alpha": lambda each: each.alpha.as_number(),
    }
    by_stratum: Columns[PartialAgreement] = {"Stratum": lambda each: each.label, **by_part}
    by_stratum["Items"] = lambda each: to_measured(each.items, detail, stratum=each.label)
    yield table_of(detail.strata, by_stratum, "By stratum")
    yield table_of(detail.rounds, {"Round": lambda each: each.label, **by_part}, "By round")


def cell_blocks(cell: ConfusionCell) -> list[Block]:
    rows = [[to_row(each.item), each.excerpt, "\n".join(each.notes) or None] for each in cell.rows]
    hidden = f" {cell.held_out:,} are held out, and not shown." if cell.held_out else ""
    return [
        f"{counted(cell.total, 'item')}.{hidden}",
        TextTable(["Item", "Input", "Annotators' notes"], rows, total=cell.total - cell.held_out),
    ]
