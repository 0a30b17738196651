"""Asking judges, and their report cards."""

import streamlit as st

from annotate import charts, jobs, widgets
from annotate.view import View
from keyvalidation.grading.judging.items import JudgeRequest, forecast_judging, judge_task
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.grading.judging.recorded import import_verdicts
from keyvalidation.inference.progress import OnProgress
from keyvalidation.judges.assessment import JudgeAssessment, assess_judges, differing_items
from keyvalidation.labeling.tasks import task_form, task_kind
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.scores.judges import differences_table, judge_blocks, judging_warnings
from keyvalidation.reports.sweeps import forecast_text, sweep_ending


def show(view: View) -> None:
    form = task_form(view.project, view.task)
    judged = [name for name, kind in form.kinds.items() if kind.judging] if form else []
    question = st.selectbox("Question", judged, width=320) if judged else None
    if not (question or task_kind(view.project, view.task).judging):
        widgets.notice(
            "Judges take pairwise, rating and checklist tasks, and a form's questions. "
            "To have two runs on this task "
            "judged against each other, pair them on the Compare page."
        )
        return
    if jobs.is_running(view, "judging"):
        return
    with st.spinner("Measuring the judges", show_time=True):
        report = assess_judges(view.project, view.task, question)
    with st.expander("Ask judges, or import their verdicts", expanded=not report.judges):
        _ask(view, question)
        if file := widgets.uploaded(
            "Recorded verdicts: item, judge, verdict and, for a pair, order"
        ):
            with widgets.explained(), file as verdicts:
                import_verdicts(view.project, view.task, verdicts, question)
                widgets.finish_upload("Imported the verdicts.")
    widgets.report(*judge_blocks(report))
    if report.judges:
        _charts(report)
        cards = {each.shown: each for each in report.judges}
        card = cards[st.selectbox("Judge", list(cards))]
        widgets.report(
            differences_table(differing_items(view.project, view.task, card, question=question))
        )


def _ask(view: View, question: str | None) -> None:
    with st.form(f"judges {view.task}", border=False):
        names = jobs.choose_models(view, "Judges")
        left, right = st.columns(2)
        most = left.number_input("Cut each response to this many characters", 1, 10**7, None)
        waiver = left.text_input("Reason for allowing a judge of a candidate's family")
        with right:
            request = JudgeRequest(
                max_cost=jobs.cost_cap(),
                every_item=st.checkbox("Every item, not only the sample"),
                max_length=most,
                waiver=waiver,
                question=question,
            )
        start, estimate = jobs.start_or_estimate("Start judging", st.form_submit_button)
    project, task = view.project, view.task

    def work(watch: OnProgress) -> JobEnding:
        result = judge_task(project, task, find_judges(project, names), request, watch)
        return sweep_ending("judging", result.progress, judging_warnings(result))

    if start:
        jobs.start(view, "judging", work)
    if estimate:
        with widgets.explained():
            planned = forecast_judging(project, task, find_judges(project, names), request)
            widgets.notice(forecast_text(planned))


def _charts(report: JudgeAssessment) -> None:
    agreement = [(each.shown, each.agreement) for each in report.judges]
    agreement.append(("Annotators, with each other", report.annotators))
    charts.intervals(agreement, "Agreement with people", "Share of rows", domain=(0, 1))
    leans = [
        (f"{each.shown}, {name}", lean)
        for each in report.judges
        for name, lean in each.leans.items()
    ]
    charts.intervals(leans, "Biases", "Lean, beyond the people's", "+%", mark=0)
