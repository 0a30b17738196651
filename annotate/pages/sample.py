"""Planning a sample against traffic, drawing it, and seeing how traffic has moved since a freeze."""

from dataclasses import replace

import streamlit as st

from annotate import charts, widgets
from annotate.view import View
from keyvalidation.datasets.sides import usual_share
from keyvalidation.intake.sampling import DEFAULT_CLUSTERS, DRAWS, SampleRequest
from keyvalidation.intake.strata import CLUSTER
from keyvalidation.projects.items import (
    first_sample_size,
    preview_sample,
    sample_task,
    strata_choices,
)
from keyvalidation.projects.shrinking import shrink_sample
from keyvalidation.projects.status import Status, task_status
from keyvalidation.reports.changes import shrunk_sentence
from keyvalidation.reports.intake import sample_reach, sample_sentence, sample_table
from keyvalidation.reports.projects import drift_sentence, drift_table
from keyvalidation.reports.traffic import NOTABLE_SHARE, traffic_reach
from keyvalidation.wording import counted

_QUICK_TO_PLAN = 20_000
_DRAWS = {"even": "Each input alike", "traffic": "By traffic"}


def show(view: View) -> None:
    status = task_status(view.project, view.task)
    if not status.items:
        view.say_empty("There is nothing to sample yet.", "import", "Import items")
        return
    said = f"{status.sampled:,} of {counted(status.items, 'item')} are in the sample."
    with widgets.answer(
        f"{said} People label only the sample.", "good" if status.sampled else "info"
    ):
        view.button_to_step(status)
    if drift := status.drift:
        widgets.notice(drift_sentence(drift), "warning" if drift.new or drift.thin else "info")
        widgets.report(drift_table(drift))
    request = _request(view, status)
    # An item is quicker to read than a row.
    if not view.wants("Plan the sample", status.items // 4):
        return
    if request.size and request.size < status.sampled:
        _shrink(view, request.size)
        return
    plan = preview_sample(view.project, view.task, request)
    if status.sampled and plan.unseen_traffic >= NOTABLE_SHARE:
        widgets.notice(traffic_reach(plan.unseen_traffic, f"{plan.sampled:,} rows"), "warning")
    widgets.notice(sample_reach(plan.sampled, usual_share(view.project, view.task)))
    if plan.added and st.button(f"Draw {counted(plan.added, 'row')}", type="primary"):
        with st.spinner("Drawing"):
            drawn = sample_task(view.project, view.task, request)
        widgets.finish(sample_sentence(drawn))
    if status.sampled and len(plan.strata) > 1:
        with st.container(border=True), widgets.explained():
            _top_up(view, replace(request, size=status.sampled))
    if len(plan.strata) > 1:
        charts.sample_shares(plan)
    widgets.report(sample_table(plan))


def _shrink(view: View, size: int) -> None:
    plan = shrink_sample(view.project, view.task, size, dry_run=True)
    widgets.notice(shrunk_sentence(plan, is_plan=True))
    if st.button("Shrink the sample", type="primary", disabled=not plan.removed):
        widgets.finish(shrunk_sentence(shrink_sample(view.project, view.task, size)))


def _top_up(view: View, request: SampleRequest) -> None:
    have = preview_sample(view.project, view.task, request).strata
    titles = {
        name: f"{name} ({counted(have[name], 'row')})"
        for name in sorted(have, key=have.__getitem__)
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Or top up one stratum", list(titles), 0, titles.__getitem__)
        more = st.number_input("Rows to add to it", 1, 10**7, 10, width=180)
        if st.button("Top it up"):
            wanted = replace(request, size=have[name] + more, stratum=name)
            widgets.finish(sample_sentence(sample_task(view.project, view.task, wanted)))


def _request(view: View, status: Status) -> SampleRequest:
    choices = strata_choices(view.project, view.task)
    with st.container(horizontal=True):
        by = st.selectbox(
            "Strata by",
            choices,
            format_func=lambda name: name or "No strata",
            help="Strata are kinds of input. Each gets enough rows for a score of its own.",
            disabled=bool(status.sampled),
            width=260,
        )
        planned = by if status.items <= _QUICK_TO_PLAN else None
        usual = status.sampled or first_sample_size(view.project, view.task, status.items, planned)
        size = st.number_input("Rows in all", 1, status.items, usual, 10, width=200)
        clusters = DEFAULT_CLUSTERS
        if by == CLUSTER and not status.sampled:
            clusters = st.number_input("Clusters", 2, 100, DEFAULT_CLUSTERS, width=160)
    with st.expander("How rows are drawn"), st.container(horizontal=True):
        before = "As before" if status.sampled else None
        draw = st.selectbox(
            "Draw", DRAWS, None if before else 0, _DRAWS.__getitem__, placeholder=before
        )
        oversample = st.number_input("Oversample the long tail by", 0.1, 100.0, 1.0, 0.5)
        seed = 0 if status.sampled else st.number_input("Seed", 0, 2**31 - 1, 0)
    return SampleRequest(size, by, seed, oversample, clusters, draw)
