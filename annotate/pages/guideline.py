"""Revising the guideline, and moving from round to round."""

from difflib import unified_diff
from functools import partial
from typing import Any

import streamlit as st

from annotate import undoing, widgets
from annotate.view import View
from keyvalidation.decisions.undo import OF_THE_GUIDELINE
from keyvalidation.labeling.agreement.insights import confusions
from keyvalidation.labeling.agreement.rounds import task_agreement
from keyvalidation.labeling.guidelines import GuidelineView, current_guideline, revise_guideline
from keyvalidation.labeling.rounds import RoundRows, open_round, task_rounds
from keyvalidation.projects.status import task_status
from keyvalidation.reports.blocks import Link
from keyvalidation.reports.labels.agreement import agreement_sentence
from keyvalidation.reports.labels.labeling import revision_plan, revision_sentence, rounds_table
from keyvalidation.reports.states import tone_of_result
from keyvalidation.wording import counted

_PAIRS = 10
_UNLABELLED = "Annotators see the guideline beside each row. Say what a right answer is."
_ROUNDS: dict[str, RoundRows | None] = {
    "Stay in this round": None,
    "Start a round on fresh rows": "fresh",
    "Start a round on the same rows": "same",
    "Start a round on all open rows": "all",
}


def show(view: View) -> None:
    status = task_status(view.project, view.task)
    if measured := view.wants("Measure agreement and confusions", status.sampled):
        report = task_agreement(view.project, view.task)
        said = agreement_sentence(report) if report.passes is not None else _UNLABELLED
        with widgets.answer(said, tone_of_result(report.passes)):
            view.button_to_step(status, is_next=False)
    if outside := status.outside_round:
        st.text(f"This round is a pilot: {counted(outside, 'sampled row')} wait outside it.")
        if st.button("Open this round to every row"):
            widgets.finish(
                f"{counted(open_round(view.project, view.task), 'row')} joined the round."
            )
    editor, evidence = st.columns([3, 2], gap="large")
    with editor:
        _editor(view)
    with evidence:
        widgets.heading("Rounds", level=3)
        widgets.report(rounds_table(task_rounds(view.project, view.task)))
        undoing.acts(view, *OF_THE_GUIDELINE)
        if measured:
            _confusions(view)


def _editor(view: View) -> None:
    now, state = current_guideline(view.project, view.task), st.session_state
    # Each save gives the form new fields, so that no choice stays set for the next.
    saves, spent = state.get(f"guideline saved {view.task}", (0, 0))
    field, base = f"guideline text {view.task} {saves}", f"guideline opened {view.task}"
    # The field keeps what is typed in it, whatever is saved elsewhere.
    if field not in state or (
        state[field] == state[base].text and now.version != state[base].version
    ):
        state[base], state[field] = now, now.text
    opened: GuidelineView = state[base]
    with st.form(f"guideline {view.task}", border=False):
        with st.container(key="guideline-text"):
            text = st.text_area("Guideline", height=200, key=field)
        draft = {"saved": opened.text, "version": opened.version, "spent": spent}
        widgets.mount(
            "draft",
            name=f"draft {view.person.handle} {view.task}",
            within="guideline-text",
            **draft,
        )
        st.caption(
            f"This is version {opened.version}. A heading with a label's name starts its definition. "
            "Lines that start with “Example:” are shown to annotators, and never to models."
        )
        choice = st.radio("After saving", list(_ROUNDS), horizontal=True, key=f"round {field}")
        limit, more = st.columns(2, vertical_alignment="bottom")
        size = limit.number_input("At most this many rows", 1, 10**7, None, key=f"size {field}")
        with more:
            labels = _other_labels(opened, field)
        is_asked = st.form_submit_button("Save", type="primary")
    if is_asked and now.version != opened.version:
        state[base] = now
        _say_overtaken(opened, now)
        return
    fields: dict[str, Any] = {
        "text": text,
        "labels": labels,
        "new_round": _ROUNDS[choice],
        "size": size,
    }
    revise = partial(
        revise_guideline, task_name=view.task, based_on=opened.version, confirmed=True, **fields
    )
    with widgets.explained():
        if revision := undoing.after_preview(view, is_asked, field, revise, revision_plan):
            state[f"guideline saved {view.task}"] = (
                saves + 1,
                revision.version if revision.changed else spent,
            )
            widgets.finish(revision_sentence(revision))


def _other_labels(opened: GuidelineView, field: str) -> list[str] | None:
    if not opened.labels:
        return None
    with st.expander("Start again with other labels"):
        st.caption(
            "This starts a new round. To rename, merge or add a label while the rest stand, use Labels."
        )
        typed = st.text_area(
            "Labels, one on each line",
            "\n".join(opened.labels),
            key=f"labels {field} {opened.labels}",
        )
        labels = [line for line in typed.splitlines() if line.strip()]
        return None if labels == opened.labels else labels


def _say_overtaken(opened: GuidelineView, now: GuidelineView) -> None:
    widgets.notice(
        f"Not saved: version {now.version} was saved since you opened version {opened.version}. Your text is "
        "still above. Work these changes into it, or save again to replace them.",
        "warning",
    )
    changes = unified_diff(opened.text.splitlines(), now.text.splitlines(), n=0, lineterm="")
    widgets.marked_text("\n".join(line for line in list(changes)[2:] if not line.startswith("@@")))


def _confusions(view: View) -> None:
    found = confusions(view.project, view.task, _PAIRS)
    if found:
        widgets.heading("Most confused labels", f"at most {_PAIRS} pairs", 3)
    for each in found:
        widgets.heading(f"{each.first} against {each.second}", counted(each.items, "item"), level=4)
        rows = [
            [Link(one.excerpt, "row", {"id": one.item}), "\n".join(one.notes) or None]
            for one in each.examples
        ]
        widgets.table(["Example", "Annotators' notes"], rows)
