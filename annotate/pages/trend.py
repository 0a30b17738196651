"""Scores over time, on the rows that the versions share."""

import streamlit as st

from annotate import charts, widgets
from annotate.view import View
from keyvalidation.analysis.trend import read_trend
from keyvalidation.datasets.versions import list_versions
from keyvalidation.reports.scores import trend as reports
from keyvalidation.wording import counted


def show(view: View) -> None:
    numbers = [each["version"] for each in list_versions(view.project, view.task)]
    answer = st.container()
    since = st.selectbox("From version", numbers, width=160) if numbers[1:] else 1
    trend = read_trend(view.project, view.task, since)
    with answer:
        fallen = reports.latest_regression(trend)
        widgets.notice(reports.trend_sentence(trend), "warning" if fallen else "info")
        if fallen and (step := fallen.step):
            lost = f"Read the replies on the {counted(step.worse, 'row')} that it lost"
            if step.worse:
                widgets.links(reports.to_flips(lost, trend, fallen))
            if step.unsettled:
                view.button_to(
                    "decide", "Check replies" if trend.has_criteria else "Decide replies"
                )
        if not trend.runs:
            view.button_to(*(("run", "Run a model") if numbers else ("freeze", "Go to the freeze")))
            return
        charts.over_time(trend)
    widgets.report(reports.trend_table(trend), *reports.trend_notes(trend))
