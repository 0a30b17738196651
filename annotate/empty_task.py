"""Adding a task by hand, with no file."""

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.labeling.form_files import STARTING_FORMS, starting_form
from keyvalidation.labeling.tasks import MAX_ANNOTATORS, add_task, markers_for
from keyvalidation.questions import KINDS


def offer(view: View) -> None:
    with st.form("add a task", border=False):
        _fields(view)


def _fields(view: View) -> None:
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
            widgets.say_next(f"Added {name}.")
            view.go_to("overview", task=name)
