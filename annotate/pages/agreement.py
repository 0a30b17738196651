"""Progress and agreement in the current round."""

from functools import partial

import streamlit as st

from annotate import charts, choosing, widgets
from annotate.view import View
from keyvalidation.datasets.gates import question_finding
from keyvalidation.labeling.agreement.detail import (
    AgreementDetail,
    ConfusionMatrix,
    cell_rows,
    task_detail,
)
from keyvalidation.labeling.agreement.forms import task_form_agreement
from keyvalidation.labeling.agreement.insights import annotator_reports
from keyvalidation.labeling.agreement.rounds import GATE
from keyvalidation.labeling.sources import count_artificial_labels
from keyvalidation.projects.status import Status, task_status
from keyvalidation.reports.blocks import to_rows
from keyvalidation.reports.labels import agreement as reports
from keyvalidation.reports.labels.forms import questions_table
from keyvalidation.reports.labels.labeling import annotators_table
from keyvalidation.reports.labels.origins import agreement_cautions
from keyvalidation.reports.projects import next_step
from keyvalidation.reports.states import tone_of_result


def show(view: View) -> None:
    with st.spinner("Measuring agreement", show_time=True):
        status = task_status(view.project, view.task)
        questions = task_form_agreement(view.project, view.task)
    top = st.container()
    if (
        in_round := status.sampled - status.outside_round
    ) and status.waiting > status.outside_round:
        done = status.sampled - status.waiting
        said = f"Round {status.round}: {done:,} of {in_round:,} rows have their labels."
        st.progress(done / in_round, said)
    cautions = st.container()
    question, lead, chosen = None, "", None
    if questions:
        widgets.report(questions_table(questions))
        by_name = {each.question.name: each for each in questions}
        failing = (
            each.question.name for each in questions if each.is_gated and each.passes is False
        )
        question = choosing.pick(
            "Question", "question", by_name.keys(), next(failing, None), width=320
        )
        lead, chosen = f"On “{question}”: " if questions[1:] else "", by_name[question]
    if chosen and (chosen.overlap or not chosen.is_gated):
        with top:
            passes = chosen.passes if chosen.is_gated else None
            _answer(view, status, lead + question_finding(chosen), passes)
    if chosen and chosen.overlap:
        artificial = count_artificial_labels(view.project, view.task, this_round=True)
        with cautions:
            widgets.footnotes(agreement_cautions(artificial))
        st.caption(
            "Overlap is the share of one person's marked text that the other gave the same label."
        )
        return
    with st.spinner("Measuring agreement", show_time=True):
        report = (detail := task_detail(view.project, view.task, question=question)).report
    with cautions:
        widgets.footnotes(agreement_cautions(detail.artificial_labels))
    if not chosen or chosen.is_gated:
        with top:
            said = lead + reports.agreement_sentence(report)
            _answer(view, status, said, report.passes, report.could_pass)

    def people() -> None:
        widgets.report(annotators_table(annotator_reports(view.project, view.task, question)))

    if report.passes is None:
        people()
        return
    widgets.figures(
        *((str(name), value) for name, value in reports.measures_table(report).rows[:2])
    )
    choosing.tabs(
        {
            "Where they differ": partial(_differences, view, detail, question),
            "Every measure": partial(_measures, detail),
            "By label and stratum": lambda: widgets.report(*reports.breakdowns(detail)),
            "Annotators": people,
        }
    )


def _answer(
    view: View, status: Status, said: str, passes: bool | None, could_pass: bool = False
) -> None:
    tone = tone_of_result(passes)
    with widgets.answer(f"{said} {next_step(status).sentence}" if passes is None else said, tone):
        if could_pass:
            view.button_to("adjudicate", "Match the answers", is_next=True)
        elif passes is False:
            view.button_to("guideline", "Revise the guideline", is_next=True)
        else:
            view.button_to_step(status)


def _differences(view: View, detail: AgreementDetail, question: str | None) -> None:
    if detail.confusion.labels:
        _matrix(view, detail.confusion, question)
    _rates(detail)


def _measures(detail: AgreementDetail) -> None:
    widgets.report(reports.measures_table(detail.report))
    st.caption("Kappa, AC1 and alpha discount agreement by chance: 0 is chance, and 1 is perfect.")


def _rates(detail: AgreementDetail) -> None:
    rates = [(reports.to_measured("All rows", detail), detail.report.figures.percent)]
    for each in detail.strata:
        rates.append((reports.to_measured(each.label, detail, stratum=each.label), each.percent))
    title = "Raw agreement, against the gate"
    charts.intervals(rates, title, "Share of pairs of labels", domain=(0, 1), mark=GATE)


def _matrix(view: View, matrix: ConfusionMatrix, question: str | None) -> None:
    cells = [
        (first, second, count)
        for first, row in zip(matrix.labels, matrix.items, strict=True)
        for second, count in zip(matrix.labels, row, strict=True)
    ]
    title = "Items that got both labels. Click a cell for its rows"
    axes = ("One annotator", "Another")
    if matrix.left_out:
        st.caption(
            f"These are {len(matrix.labels)} of the {len(matrix.labels) + matrix.left_out:,} labels "
            "in use: first those that are confused most, then the commonest."
        )
    if chosen := charts.matrix(cells, ",d", title, axes, key=f"confusion {view.task} {question}"):
        widgets.heading(" against ".join(dict.fromkeys(chosen)), level=4)
        widgets.links(
            to_rows("Open these in Rows", question=question, given=chosen[0], against=chosen[1])
        )
        with st.container(height=420):
            widgets.report(
                *reports.cell_blocks(cell_rows(view.project, view.task, *chosen, question=question))
            )
