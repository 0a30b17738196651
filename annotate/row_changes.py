"""The ways to change one row, on its page."""

import json

import streamlit as st

from annotate import widgets
from annotate.pages import decide
from annotate.view import View
from keyvalidation.errors import AnswerkeyError
from keyvalidation.questions.base import Form
from keyvalidation.reports.changes import changed_rows_sentence, edited_sentence
from keyvalidation.rows import changes, editing
from keyvalidation.rows.changes import RowAction
from keyvalidation.rows.story import RowStory

_KEEPS_LABELS = {"Its labels still hold": True, "Have it labelled again": False}


def offer(view: View, story: RowStory) -> None:
    # A form is sent by the run after the one that drew it, so what was on screen is that run's version.
    name = f"seen {view.task} {story.item}"
    seen = st.session_state.get(name, story.version)
    st.session_state[name] = story.version
    correct, edit, more = st.tabs(
        [
            "Correct the key" if "" in story.forms else "Correct an answer",
            "Edit the text",
            "Drop, review, undo",
        ],
        key="change tab",
    )
    with correct, widgets.explained():
        _correct(view, story, seen)
    with edit, widgets.explained():
        _edit(view, story, seen)
    with more, widgets.explained():
        _more(view, story, seen)


def _form(view: View, story: RowStory, purpose: str) -> str:
    """A form's name. What was typed stays after a refusal, and goes after a change that was made."""
    return f"{purpose} {view.task} {story.item} {st.session_state.get('rows changed', 0)}"


def _done(said: str) -> None:
    st.session_state["rows changed"] = st.session_state.get("rows changed", 0) + 1
    widgets.finish(said)


def _correct(view: View, story: RowStory, seen: str) -> None:
    if not story.row:
        st.text("Only a sampled row has a key to correct.")
        return
    question = st.selectbox("Question", list(story.forms)) if "" not in story.forms else ""
    form, what = story.forms[question], "answer" if question else "key"
    if form.widget != "highlight":
        with st.form(_form(view, story, f"correct {question}"), border=False):
            key = _key_field(form, f"New {what}")
            reason = st.text_input("Reason for the correction")
            if st.form_submit_button(f"Save the {what}", type="primary"):
                if not key:
                    raise AnswerkeyError(
                        f"Choose or write the new {what} first.", code="bad_answer"
                    )
                changes.correct_key(
                    view.project, view.task, story.item, key, reason, seen, question
                )
                _done(f"Corrected the {what} of {story.item}.")
    if (form.takes_check or form.widget == "highlight") and st.button("Edit its check at the desk"):
        decide.open_for_correction(view, story.item)


def _key_field(form: Form, label: str) -> str:
    shown = {each.value: each.text for each in form.choices}
    if form.widget == "one":
        return st.selectbox(label, list(shown), None, shown.__getitem__) or ""
    if form.widget == "any":
        return json.dumps(st.multiselect(label, list(shown), format_func=shown.__getitem__))
    return st.text_input(
        label, placeholder="An answer, or a check as JSON" if form.takes_check else None
    )


def _edit(view: View, story: RowStory, seen: str) -> None:
    with st.form(_form(view, story, "edit"), border=False):
        texts = {
            name: st.text_area(name.capitalize(), text, height=120 if text else 68)
            for name, text in editing.editable_texts(story.content).items()
        }
        has_work = story.labels or story.decisions
        keeps = st.radio("After the edit", list(_KEEPS_LABELS), None) if has_work else None
        reason = st.text_input("Reason for the edit")
        if st.form_submit_button("Save the text", type="primary"):
            if has_work and keeps is None:
                widgets.notice("Say whether its labels still hold.", "error")
            else:
                keep = _KEEPS_LABELS.get(keeps or "", True)
                edited = editing.edit_item(
                    view.project, view.task, story.item, texts, reason, keep, seen
                )
                _done(edited_sentence(edited))
    if story.edits and st.button("Undo the last edit"):
        _done(edited_sentence(editing.undo_edit(view.project, view.task, story.item, seen)))


def _more(view: View, story: RowStory, seen: str) -> None:
    if not story.row:
        st.text("It is not in the sample, so it is in no version either.")
        return
    actions: dict[str, RowAction] = (
        {"Restore it": "restore"} if story.state == "dropped" else {"Drop it": "drop"}
    )
    if story.row.key is not None and story.state != "dropped":
        actions["Send it to review"] = "review"
    with st.form(_form(view, story, "more"), border=False, enter_to_submit=False):
        reason = st.text_input("Reason", placeholder="It stays in the row's story")
        with st.container(horizontal=True):
            pressed = [action for label, action in actions.items() if st.form_submit_button(label)]
            is_decided = story.resolution and story.state != "dropped"
            undo = is_decided and st.form_submit_button("Undo the decision")
    for action in pressed:
        changed = changes.change_rows(
            view.project, view.task, action, [story.item], reason, version=seen
        )
        _done(changed_rows_sentence(changed))
    if undo:
        changes.undo_decision(view.project, view.task, story.item, reason, seen)
        _done(f"Took back the decision on {story.item}.")
