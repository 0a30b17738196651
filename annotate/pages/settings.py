"""Renaming, reconfiguring, archiving and deleting a task."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from annotate import asking, undoing, widgets
from annotate.view import View
from keyvalidation.labeling.tasks import MAX_ANNOTATORS
from keyvalidation.projects import task_changes
from keyvalidation.projects.status import task_status
from keyvalidation.projects.task_changes import TaskSettings
from keyvalidation.reports.changes import deleted_sentence, reconfigured_sentence, renamed_sentence
from keyvalidation.reports.projects import status_summary


def show(view: View) -> None:
    status = task_status(view.project, view.task)
    widgets.answer(f"{view.task}: {status_summary(status)}.")
    with widgets.explained():
        undoing.bulk_drops(view)
        undoing.exclusions(view)
    left, right = st.columns(2)
    configure = partial(_configure, has_items=bool(status.items))
    offers: tuple[tuple[DeltaGenerator, Callable[[View], None]], ...] = (
        (left, configure),
        (right, _rename),
        (right, _archive),
        (right, _delete),
    )
    for place, offer in offers:
        with place, st.container(border=True), widgets.explained():
            offer(view)


def _lines(label: str, lines: object, task: str, hint: str, is_fixed: bool = False) -> list[str]:
    now = "\n".join(lines) if isinstance(lines, list | tuple) else ""
    typed = st.text_area(label, now, 68, key=f"{label} {task} {now}", help=hint, disabled=is_fixed)
    return [line for line in typed.splitlines() if line.strip()]


def _configure(view: View, has_items: bool) -> None:
    project, task = view.project, view.task
    now = task_changes.task_settings(project, task)
    key = f"annotators {task} {now.annotators}"
    annotators = st.number_input("Labels for each row", 0, MAX_ANNOTATORS, now.annotators, key=key)
    hint = "For a field of a JSON reply, write `$.name`."
    markers = _lines("Markers before an answer, one on each line", now.markers, task, hint)
    hint = "These can change only while it has no items."
    shown = _lines("Columns to show annotators, one on each line", now.shown, task, hint, has_items)
    language = widgets.prompt_language(now.language or "en", key=f"language {task} {now.language}")
    wanted = TaskSettings(annotators, markers, shown, language)
    configure = partial(task_changes.configure_task, project, task, wanted)
    if asking.confirmed(
        "Save the settings", lambda: reconfigured_sentence(configure(dry_run=True), True), task
    ):
        widgets.finish(reconfigured_sentence(configure()))


def _rename(view: View) -> None:
    with st.form(f"rename {view.task}", border=False):
        name = st.text_input("Name of the task", view.task).strip()
        if st.form_submit_button("Rename the task"):
            folder = task_changes.rename_task(view.project, view.task, name)
            st.session_state["new task"] = name
            widgets.finish(renamed_sentence(view.task, name, folder))


def _archive(view: View) -> None:
    is_archived = view.task in view.archived
    st.text(
        "An archived task is in nobody's queue, and off the home page. Nothing of it is deleted."
    )
    if st.button("Bring the task back" if is_archived else "Archive the task"):
        task_changes.archive_task(view.project, view.task, not is_archived)
        widgets.finish(f"{view.task} is {'no longer ' if is_archived else ''}archived.")


def _delete(view: View) -> None:
    delete = partial(task_changes.delete_task, view.project, view.task)

    st.text("Deleting cannot be undone.")
    if asking.confirmed(
        "Delete the task", lambda: deleted_sentence(delete(dry_run=True), True), view.task
    ):
        widgets.say_next(deleted_sentence(delete()))
        st.switch_page(view.pages["overview"])
