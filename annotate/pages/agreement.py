"""Progress and agreement in the current round."""

import streamlit as st

from annotate import charts, widgets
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
from keyvalidation.projects.status import task_status
from keyvalidation.reports.blocks import to_rows
from keyvalidation.reports.labels import agreement as reports
from keyvalidation.reports.labels.forms import questions_table
from keyvalidation.reports.labels.labeling import annotators_table
from keyvalidation.reports.labels.origins import agreement_cautions
from keyvalidation.reports.projects import next_step


def show(view: View) -> None:
    with st.spinner("Measuring agreement", show_time=True):
        status = task_status(view.project, view.task)
        questions = task_form_agreement(view.project, view.task)
    if in_round := status.sampled - status.outside_round:
        done = status.sampled - status.waiting
        said = f"Round {status.round}: {done:,} of {in_round:,} rows have their labels."
        st.progress(done / in_round, said)
    artificial = count_artificial_labels(view.project, view.task, this_round=True)
    if cautions := agreement_cautions(artificial):
        widgets.notice("\n".join(cautions), "warning")
    question = None
    if questions:
        widgets.report(questions_table(questions))
        by_name = {each.question.name: each for each in questions}
        failing = next((place for place, each in enumerate(questions) if each.passes is False), 0)
        chosen = by_name[question := st.selectbox("Question", list(by_name), failing, width=320)]
        if chosen.overlap:
            widgets.notice(question_finding(chosen), "good" if chosen.passes else "warning")
            st.caption(
                "Overlap is the share of one person's marked text that the other gave the same label."
            )
            return
    with st.spinner("Measuring agreement", show_time=True):
        report = (detail := task_detail(view.project, view.task, question=question)).report
    if report.passes is None:
        widgets.notice(f"{reports.agreement_sentence(report)} {next_step(status).sentence}")
    else:
        widgets.figures(
            *((str(name), value) for name, value in reports.measures_table(report).rows[:2])
        )
        widgets.notice(reports.agreement_sentence(report), "good" if report.passes else "warning")
        if report.could_pass:
            view.button_to("adjudicate", "Match the answers")
        elif not report.passes:
            view.button_to("guideline", "Revise the guideline")
    annotators = annotators_table(annotator_reports(view.project, view.task, question))
    if report.passes is None:
        widgets.report(annotators)
        return
    confusion, measures, parts, people = st.tabs(
        ["Where they differ", "Every measure", "By label and stratum", "Annotators"],
        key="agreement tab",
    )
    with confusion:
        if detail.confusion.labels:
            _matrix(view, detail.confusion, question)
        _rates(detail)
    with measures:
        widgets.report(reports.measures_table(report))
        st.caption(
            "Kappa, AC1 and alpha discount agreement by chance: 0 is chance, and 1 is perfect."
        )
    with parts:
        widgets.report(*reports.breakdowns(detail))
    with people:
        widgets.report(annotators)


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
