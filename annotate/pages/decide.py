"""Adjudicating disputes, and reviewing contested rows. Both are the desk in ui/desk.js."""

import time

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.projects.status import task_status
from keyvalidation.rows.story import open_held_out
from keyvalidation.tasks.record import Stage
from keyvalidation.validation.challenges import reopen_row
from keyvalidation.validation.review import closed_at_desk
from keyvalidation.wording import counted

_FIRST = "first in review"


def adjudicate(view: View) -> None:
    with st.container():  # always there, so that the desk keeps its place
        closed = _offer_held_out(view, "dispute")
    _offer_next_step(view)
    widgets.mount("desk", person=view.person.handle, task=view.task, stage="dispute", closed=closed)


def review(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Correct another row"), st.form("correct a row", border=False):
            item = st.text_input("The row's id").strip()
            if st.form_submit_button("Open it here") and item:
                with widgets.explained():
                    open_for_correction(view, item)
        closed = _offer_held_out(view, "review")
        _offer_next_step(view)
    first = st.session_state.get(f"{_FIRST} {view.task}")
    widgets.mount(
        "desk",
        person=view.person.handle,
        task=view.task,
        stage="review",
        first=first,
        closed=closed,
    )


def _offer_next_step(view: View) -> None:
    """Deciding does not run the page again, so the step is looked up only when it is asked for."""
    if st.button("Go to the next step", key="onward", type="primary"):
        view.go_to_step(task_status(view.project, view.task))


def _offer_held_out(view: View, stage: Stage) -> bool:
    """Offer to open the held-out rows that wait at this desk, and say whether any are closed."""
    if not (waiting := closed_at_desk(view.project, view.task, stage)):
        return False
    with (
        st.popover(f"Decide {counted(waiting, 'held-out row')}", icon=":material/lock:"),
        st.form("open held-out rows", border=False),
    ):
        st.text(
            "Deciding held-out rows shows them to you, so it is entered in the ledger, as one use. "
            "They then stay open to you for an hour."
        )
        reason = st.text_input("Reason, if they have been used before")
        if st.form_submit_button("Open the held-out rows", type="primary"):
            with widgets.explained():
                open_held_out(view.project, view.task, None, reason or None)
                st.rerun()
    return True


def open_for_correction(view: View, item: str) -> None:
    reopen_row(view.project, view.task, item)
    # With the time, since the same row can be asked for twice.
    st.session_state[f"{_FIRST} {view.task}"] = [item, time.time()]
    view.go_to("review")
