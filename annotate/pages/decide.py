"""Adjudicating disputes, and reviewing contested rows. Both are the desk in ui/desk.js."""

import time

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.labeling.disputes import disputes_by_question
from keyvalidation.labeling.tasks import task_form
from keyvalidation.validation.challenges import reopen_row

_FIRST = "first in review"


def adjudicate(view: View) -> None:
    stage = "dispute"
    if form := task_form(view.project, view.task):
        counts = disputes_by_question(view.project, view.task)
        key = f"disputed question {view.task}"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            choice = st.container(width=420)
            is_next = st.button("Next question with disputes")
        if is_next or st.session_state.get(key) not in counts:
            st.session_state[key] = next(filter(counts.get, counts), next(iter(counts)))
        name = choice.selectbox(
            "Question",
            list(counts),
            key=key,
            format_func=lambda name: name or "Skipped or flagged rows",
        )
        stage = f"question:{name}" if name and not form.question(name).key else stage
    widgets.mount("desk", person=view.person.handle, task=view.task, stage=stage, ofForm=bool(form))


def review(view: View) -> None:
    with st.popover("Correct another row"), st.form("correct a row", border=False):
        item = st.text_input("The row's id").strip()
        if st.form_submit_button("Open it here") and item:
            with widgets.explained():
                open_for_correction(view, item)
    first = st.session_state.get(f"{_FIRST} {view.task}")
    widgets.mount("desk", person=view.person.handle, task=view.task, stage="review", first=first)


def open_for_correction(view: View, item: str) -> None:
    reopen_row(view.project, view.task, item)
    # With the time, since the same row can be asked for twice.
    st.session_state[f"{_FIRST} {view.task}"] = [item, time.time()]
    st.switch_page(view.pages["review"])
