"""Where each task stands, with its next step."""

import streamlit as st

from annotate import model_setup, widgets
from annotate.pages import start
from annotate.view import View
from keyvalidation.datasets.counts import COUNT_NAMES
from keyvalidation.demo.story import demo_result
from keyvalidation.labeling.tasks import TaskTraits, task_traits
from keyvalidation.projects.jobs import running_jobs
from keyvalidation.projects.status import Status, task_status
from keyvalidation.reports import projects as reports
from keyvalidation.reports.blocks import Link
from keyvalidation.reports.demo import tell_story
from keyvalidation.wording import listed


def show(view: View) -> None:
    if not view.tasks:
        if view.can_change:
            start.show(view)
        else:
            widgets.answer("There is no task yet. A maintainer can add one.")
        return
    if result := demo_result(view.project):
        with st.expander("What this demo shows", icon=":material/lightbulb:"):
            widgets.report(*tell_story(result))
    top, will_vote = st.container(), False
    for name in (each for each in view.tasks if each not in view.archived):
        with st.container(border=True, gap="xsmall"):
            if name in view.closed:
                widgets.heading(name, level=3)
                view.say_closed(name)
            else:
                status, traits = task_status(view.project, name), task_traits(view.project, name)
                will_vote |= traits.is_voted and not (status.version or status.accepted)
                _task(view, status, traits)
    if will_vote and view.can_change:
        with top:
            model_setup.say_voters_needed(view)
    if view.archived:
        page = "settings" if view.can_change else "rows"
        with st.expander(f"Archived tasks: {len(view.archived):,}"):
            widgets.links(*(Link(name, page, {"task": name}) for name in view.archived))


def _task(view: View, status: Status, traits: TaskTraits) -> None:
    title, stages = st.columns([3, 2], vertical_alignment="center")
    with title:
        widgets.heading(status.task, reports.status_summary(status), level=3)
    with stages:
        widgets.stages(*reports.stages_of(status, traits))
    if status.sampled:
        widgets.state_bar({name: getattr(status, name) for name in COUNT_NAMES[2:]})
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall", key=f"counts of {status.task}"):
            widgets.links(*reports.count_links(status))
            st.text(f"Next: {reports.next_step(status).sentence}")
        if status.version and status.next.stage != "board":
            view.button_to("board", "Results", status.task)
        view.button_to_step(status)
    for job in running_jobs(view.project, status.task):
        widgets.notice(f"Under way ({job.kind}): {job.done:,} of {job.total:,} are done.")
    if status.disputed_findings:
        st.text(reports.disputed_findings_sentence(status))
    if status.late_labels:
        late = listed(status.late_labels)
        widgets.notice(f"Labelled differently after a decision, which stands: {late}.", "warning")
    if status.drift and (status.drift.new or status.drift.thin):
        widgets.notice(reports.drift_sentence(status.drift), "warning")
