"""Renaming, merging, adding and removing a label, while the work on the others stands."""

from functools import partial

import streamlit as st

from annotate import asking, choosing, undoing, widgets
from annotate.view import View
from keyvalidation.labeling import label_changes
from keyvalidation.labeling.tasks import task_traits
from keyvalidation.reports.blocks import to_rows
from keyvalidation.reports.changes import label_change_sentence
from keyvalidation.store.tables import ActKind
from keyvalidation.wording import counted, quoted


def show(view: View) -> None:
    if not (by_question := task_traits(view.project, view.task).labels):
        widgets.notice("This task has no labels of its own to change.")
        return
    top, question = st.container(), next(iter(by_question))
    if question is not None:
        question = choosing.pick("Question", "question", map(str, by_question), width=320)
    labels = by_question[question]
    with top:
        widgets.answer(
            f"Annotators choose among {counted(len(labels), 'label')}. Their work, decisions and "
            "votes stand through these changes. Frozen versions stay as they are."
        )
    places = [*st.columns(2, border=True), *st.columns(2, border=True)]
    for place, offer in zip(places, (_rename, _add, _merge, _remove), strict=True):
        with place, widgets.explained():
            offer(view, labels, question)
    widgets.heading("The rows of each label", level=4)
    widgets.links(*(to_rows(each, question=question, label=each) for each in labels))
    undoing.acts(view, ActKind.LABEL_CHANGE)


def _finish(change: label_changes.LabelChange) -> None:
    widgets.finish(label_change_sentence(change))


def _rename(view: View, labels: list[str], question: str | None) -> None:
    with st.form(f"rename a label {view.task} {labels}", border=False):
        old, new = st.selectbox("Label to rename", labels), st.text_input("Its new name")
        if st.form_submit_button("Rename"):
            rename = partial(label_changes.rename_label, may_merge=False)
            _finish(rename(view.project, view.task, old, new, question))


def _add(view: View, labels: list[str], question: str | None) -> None:
    with st.form(f"add a label {view.task} {labels}", border=False):
        name = st.text_input("A new label")
        definition = st.text_input("Its definition, for the guideline")
        if st.form_submit_button("Add"):
            _finish(label_changes.add_label(view.project, view.task, name, definition, question))


def _merge(view: View, labels: list[str], question: str | None) -> None:
    old = st.selectbox("Label to merge", labels)
    new = st.selectbox("Into", [each for each in labels if each != old])
    plan = (
        f"Every {quoted(old)} becomes {quoted(new)}, in labels, keys and decisions. "
        "It can be undone."
    )
    if asking.confirmed("Merge", lambda: plan, (view.task, old, new), disabled=not new):
        _finish(label_changes.rename_label(view.project, view.task, old, new, question))


def _remove(view: View, labels: list[str], question: str | None) -> None:
    if not (unused := label_changes.unused_labels(view.project, view.task, question)):
        st.text("Every label is in use, so none can be removed. One can be merged into another.")
        return
    with st.form(f"remove a label {view.task} {labels}", border=False):
        name = st.selectbox("A label that nothing uses", unused, None)
        if st.form_submit_button("Remove") and name:
            _finish(label_changes.remove_label(view.project, view.task, name, question))
