"""One row's whole story."""

import json
from contextlib import nullcontext

import streamlit as st

from annotate import row_changes, widgets
from annotate.view import View
from keyvalidation.errors import AnswerkeyError
from keyvalidation.reports import rows as reports
from keyvalidation.reports.blocks import Surface, joined
from keyvalidation.reports.errors import explain
from keyvalidation.reports.states import tone_of
from keyvalidation.rows.story import RowStory, open_held_out, row_story

_EVIDENCE = ("context", "tools", "schema")  # which stands after what is judged


def show(view: View) -> None:
    if not (name := st.query_params.get("id")):
        view.say_empty("No row is chosen.", "rows", "Find one")
        return
    try:
        story = row_story(view.project, view.task, name)
    except AnswerkeyError as error:
        if error.code != "not_opened":
            view.say_empty(explain(error, Surface.PAGE), "rows", "Find a row")
        elif view.can_change:
            _offer_opening(view, name, str(error))
        else:
            view.say_empty("This row is held out. Viewers see only dev rows.", "rows", "Find a row")
        return
    frozen = reports.frozen_sentence(story)
    said = joined(f"{story.item} is {story.state}.", reports.story_sentence(story), frozen)
    with widgets.answer(said, "warning" if story.differs_from_frozen else tone_of(story.state)):
        if story.differs_from_frozen:
            view.button_to("freeze", "Go to the freeze")
    text, key = st.columns([3, 2], gap="large")
    with text:
        for panel in sorted(story.panels, key=lambda each: each.holds in _EVIDENCE):
            with st.expander("Its tools") if panel.holds == "tools" else nullcontext():
                widgets.panel(panel)
        _history(story)
    with key:
        _key(story)
        if view.can_change:
            row_changes.offer(view, story)


def _offer_opening(view: View, name: str, said: str) -> None:
    widgets.notice(f"{said} It stays open to you for an hour.", "warning")
    with st.form("open the row", border=False):
        reason = st.text_input("Reason for opening it")
        if st.form_submit_button("Open it"):
            open_held_out(view.project, view.task, name, reason or None)
            st.rerun()


def _key(story: RowStory) -> None:
    if story.key is not None:
        widgets.heading("Key", level=4)
        widgets.marked_text("", story.key)
    if story.expected and story.expected != story.key:
        widgets.highlighted(f"Its check expects: {story.expected}")
    widgets.table(["Question", "Finding"], story.findings.items())


def _history(story: RowStory) -> None:
    people, vote, replies, versions, source = st.tabs(
        ["Labels and decisions", "Vote", "Replies", "Versions", "Source"], key="story tab"
    )
    with people:
        widgets.report(reports.given_labels_table(story), reports.decisions_table(story))
    with vote:
        widgets.report(reports.ballots_table(story))
    with replies:
        if not any(each.replies for each in story.versions):
            st.text("No model has been scored on it.")
        for frozen in story.versions:
            for each in frozen.replies:
                with st.container(border=True):
                    widgets.reply(each, f"v{frozen.version}, ")
    with versions:
        widgets.report(reports.versions_table(story))
        for frozen in story.versions[:1]:
            with st.expander(f"Its prompt in v{frozen.version}"):
                widgets.marked_text(reports.prompt_text(frozen.prompt))
    with source:
        widgets.report(reports.source_table(story), reports.edits_table(story))
        if story.check:
            with st.expander("Its check, as JSON"):
                widgets.marked_text(json.dumps(story.check, ensure_ascii=False, indent=1))
