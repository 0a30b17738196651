"""Where each task stands, with its next step."""

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.demo.story import demo_result
from keyvalidation.labeling.form_files import STARTING_FORMS, starting_form
from keyvalidation.labeling.tasks import MAX_ANNOTATORS, add_task, markers_for, task_traits
from keyvalidation.projects.jobs import running_jobs
from keyvalidation.projects.status import Status, task_status
from keyvalidation.questions import KINDS
from keyvalidation.reports import projects as reports
from keyvalidation.reports.blocks import Link
from keyvalidation.reports.demo import tell_story
from keyvalidation.wording import listed


def show(view: View) -> None:
    if not view.tasks:
        widgets.notice("There is no task yet. A task asks one or more questions of every item.")
    for name in (each for each in view.tasks if each not in view.archived):
        with st.container(border=True, gap="xsmall"):
            if name in view.closed:
                widgets.heading(name, level=3)
                view.say_closed(name)
            else:
                _task(view, task_status(view.project, name))
    if view.archived:
        with st.expander(f"Archived tasks: {len(view.archived):,}"):
            widgets.links(*(Link(name, "settings", {"task": name}) for name in view.archived))
    if result := demo_result(view.project):
        with st.expander("What this demo shows", expanded=True):
            widgets.report(*tell_story(result))
    with st.expander("Add a task", expanded=not view.tasks), st.form("add a task", border=False):
        _new_task(view)


def _new_task(view: View) -> None:
    first, second, third = st.columns(3)
    name = first.text_input("Name of the task")
    kind = second.selectbox("Kind", list(KINDS))
    annotators = third.number_input("Labels for each row", 0, MAX_ANNOTATORS, 2)
    left, right = st.columns([1, 2])
    typed = left.text_area("Labels, one on each line", help="Answer and pairwise tasks take none.")
    guideline = right.text_area("Guideline")
    first, second, third = st.columns(3)
    start = first.selectbox(
        "Or a starting form, with several questions",
        list(STARTING_FORMS),
        None,
        STARTING_FORMS.__getitem__,
        placeholder="None",
    )
    with second:
        language = widgets.prompt_language()
    pilot = third.number_input("Rows in a pilot round, if you want one", 1, 10**6, None)
    field = st.text_input("The field that holds the answer, if replies are JSON") or None
    if st.form_submit_button("Add the task", type="primary"):
        with widgets.explained():
            labels = [line for line in typed.splitlines() if line.strip()]
            given = starting_form(start) if start else None
            add_task(
                view.project,
                name,
                kind,
                labels,
                guideline or (given.guideline if given else ""),
                annotators,
                markers_for((), field),
                pilot=pilot,
                form=given.form if given else None,
                language=language,
            )
            st.session_state["new task"] = name
            widgets.finish(f"Added {name}.")


def _task(view: View, status: Status) -> None:
    title, stages = st.columns([3, 2], vertical_alignment="center")
    with title:
        widgets.heading(status.task, reports.status_summary(status), level=3)
    with stages:
        widgets.stages(*reports.stages_of(status, task_traits(view.project, status.task)))
    facts, action = st.columns([4, 1], vertical_alignment="center")
    with facts, st.container(gap="xxsmall"):
        widgets.links(*reports.count_links(status))
        st.text(f"Next: {reports.next_step(status).sentence}")
    with action, st.container(horizontal_alignment="right"):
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
