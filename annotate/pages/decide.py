"""Adjudicating disputes, and reviewing contested rows. Both are the desk in ui/desk.js."""

import time

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.decisions.desk import CRITERION, QUESTION
from keyvalidation.labeling.disputes import disputes_by_question
from keyvalidation.labeling.tasks import task_form
from keyvalidation.validation.challenges import reopen_row
from keyvalidation.validation.review import reviews_by_criterion

_FIRST = "first in review"


def adjudicate(view: View) -> None:
    stage = "dispute"
    if form := task_form(view.project, view.task):
        name = _question(view, disputes_by_question(view.project, view.task), "disputes")
        stage = f"{QUESTION}{name}" if name and not form.question(name).key else stage
    widgets.mount("desk", person=view.person.handle, task=view.task, stage=stage, ofForm=bool(form))


def _question(view: View, counts: dict[str, int], waiting: str, can_grow: bool = True) -> str:
    """Let a maintainer choose among a form's desks. It starts at the first that has work.

    `can_grow` says that a decision at one desk can bring work to another.
    """
    key = f"question with {waiting} {view.task}"
    first = next(filter(counts.get, counts), next(iter(counts)))
    if st.session_state.get(key) not in counts:
        st.session_state[key] = first
    others = [name for name in counts if counts[name] and name != st.session_state[key]]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choice = st.container(width=420)
        if (can_grow or others) and st.button(f"Next question with {waiting}"):
            st.session_state[key] = first if can_grow else others[0]
    return choice.selectbox(
        "Question",
        list(counts),
        key=key,
        format_func=lambda name: name or "Skipped or flagged rows",
    )


def review(view: View) -> None:
    with st.popover("Correct another row"), st.form("correct a row", border=False):
        item = st.text_input("The row's id").strip()
        if st.form_submit_button("Open it here") and item:
            with widgets.explained():
                open_for_correction(view, item)
    first, stage = st.session_state.get(f"{_FIRST} {view.task}"), "review"
    if counts := reviews_by_criterion(view.project, view.task):
        (name, *others) = counts
        if others:
            name = _question(view, counts, "rows to review", can_grow=False)
        stage = f"{CRITERION}{name}"
    widgets.mount("desk", person=view.person.handle, task=view.task, stage=stage, first=first)


def open_for_correction(view: View, item: str) -> None:
    reopen_row(view.project, view.task, item)
    # With the time, since the same row can be asked for twice.
    st.session_state[f"{_FIRST} {view.task}"] = [item, time.time()]
    st.switch_page(view.pages["review"])
