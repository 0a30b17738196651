"""Scores over time, on the rows that the versions share."""

import streamlit as st

from annotate import charts, choosing, widgets
from annotate.view import View
from keyvalidation.analysis.trend import read_trend
from keyvalidation.datasets.versions import list_versions
from keyvalidation.reports.scores import trend as reports
from keyvalidation.wording import counted


def show(view: View) -> None:
    numbers = [each["version"] for each in list_versions(view.project, view.task)]
    answer = st.container()
    since = int(choosing.pick("From version", "since", map(str, numbers))) if numbers[1:] else 1
    trend = read_trend(view.project, view.task, since)
    with answer:
        fallen = reports.latest_regression(trend)
        with widgets.answer(reports.trend_sentence(trend), "warning" if fallen else "info"):
            if not trend.runs:
                page, label = ("run", "Run a model") if numbers else ("freeze", "Go to the freeze")
                view.button_to(page, label, is_next=True)
                return
            if fallen and fallen.step and fallen.step.unsettled:
                label = "Check replies" if trend.has_criteria else "Decide replies"
                view.button_to("decide", label, is_next=True)
        if fallen and fallen.step and (worse := fallen.step.worse):
            lost = f"Read the replies on the {counted(worse, 'row')} that it lost"
            widgets.links(reports.to_flips(lost, trend, fallen))
        charts.over_time(trend)
    widgets.report(reports.trend_table(trend))
    widgets.footnotes(reports.trend_notes(trend), "info")
