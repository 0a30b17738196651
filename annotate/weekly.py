"""The Findings page's view of a form's criteria in the traffic, week by week."""

import streamlit as st

from annotate import charts, jobs, widgets
from annotate.view import View
from keyvalidation.analysis.reviews.traffic import WeeklyTraffic
from keyvalidation.inference.progress import OnProgress
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.projects.watching import (
    USUAL_PER_WEEK,
    WatchRequest,
    forecast_watching,
    label_at_random,
    label_faults,
    watch_traffic,
)
from keyvalidation.reports.labels import weekly as reports
from keyvalidation.reports.sweeps import forecast_text
from keyvalidation.wording import counted, day

_JOB = "watching"


def show(view: View, traffic: WeeklyTraffic | None) -> None:
    if jobs.is_running(view, _JOB):
        return
    if traffic:
        _rates(traffic)
        if view.can_change:
            _offers(view, traffic)
    else:
        st.text(
            "Import newer logs, and have the judge read them. You then get each criterion's rate "
            "for every week, corrected by people's labels."
        )
    if view.can_change:
        with st.expander("Have the judge read new traffic", expanded=not traffic):
            _ask(view)


def _rates(traffic: WeeklyTraffic) -> None:
    for each in traffic.criteria:
        has_risen = each.movement and each.movement.rose
        widgets.notice(reports.movement_sentence(each), "error" if has_risen else "info")
    for each in traffic.criteria:
        rates = [(f"Week of {day(str(one.week))}", one.rate) for one in each.weeks]
        charts.intervals(
            rates, each.ask or each.question, "Share of replies that fail", domain=(0, 1)
        )
        widgets.report(reports.weeks_table(each))
    widgets.report(reports.undated_warning(traffic), reports.assumption_sentence(traffic))


def _offers(view: View, traffic: WeeklyTraffic) -> None:
    rows, faults = traffic.to_label, reports.faults_offered(traffic)
    if not (rows > 0 or faults):
        return
    widgets.heading("To label next", level=3)
    with st.container(horizontal=True):
        if rows > 0 and st.button(f"Have {counted(rows, 'random row')} labelled", type="primary"):
            added = label_at_random(view.project, view.task, rows)
            widgets.finish(reports.added_sentence(added, 0))
        if faults and st.button(
            f"Have {counted(faults, 'new fault')} labelled, for the next version"
        ):
            widgets.finish(reports.added_sentence(0, label_faults(view.project, traffic, faults)))
    widgets.report(reports.faults_table(traffic.faults, "New faults, by the judge"))


def _ask(view: View) -> None:
    with st.form(f"watch {view.task}", border=False):
        with st.container(horizontal=True):
            most = st.number_input("Replies of each week, at most", 1, 10**7, USUAL_PER_WEEK)
            request = WatchRequest(most, jobs.cost_cap())
        start, estimate = jobs.start_or_estimate("Judge the new traffic", st.form_submit_button)
    project, task = view.project, view.task

    def work(watch: OnProgress) -> JobEnding:
        result = watch_traffic(project, task, request, watch)
        said = f"The judge has read the traffic, in {counted(result.progress.calls, 'call')}."
        warnings = reports.watch_warnings(result)
        return JobEnding(said, warnings, "failed" if result.is_incomplete else "ended")

    if start:
        jobs.start(view, _JOB, work)
    if estimate:
        widgets.notice(forecast_text(forecast_watching(project, task, request)))
