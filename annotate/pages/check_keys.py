"""Checking the keys of an uploaded file, and giving the file back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from annotate import columns, jobs, shaping, widgets
from annotate.file_form import Fold
from annotate.shaping import FileUse, Shaped
from annotate.view import View
from annotate.voting import vote_fields, vote_work
from keyvalidation.intake.columns import offered_fields
from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.preview import preview_to_check
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.projects.checked_files import StoredCheck, kept_file, stored_check
from keyvalidation.projects.key_checks import (
    DEFAULT_KIND,
    KeyCheckRequest,
    forecast_check,
    prepare_check,
    preview_check,
)
from keyvalidation.projects.key_findings import KeyFindings, KeyStatus
from keyvalidation.projects.returned_files import findings_to_return, same_file_again
from keyvalidation.projects.status import task_status
from keyvalidation.questions import KINDS
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.keys import key_check as reports
from keyvalidation.reports.keys.key_check_files import (
    checked_copy,
    checked_name,
    html_report,
    report_beside,
)
from keyvalidation.reports.sweeps import forecast_text
from keyvalidation.validation.challenges import challenge_doubted
from keyvalidation.validation.voters import VOTER_COUNT
from keyvalidation.wording import counted, listed

_SHOWN = 25
_DOWNLOAD = "Download the checked file"
_KINDS = sorted(
    (name for name, each in KINDS.items() if each.voted), key=lambda name: name != DEFAULT_KIND
)


def show(view: View) -> None:
    if check := view.tasks and stored_check(view.project, view.task):
        widgets.heading(check.original.name, view.task, level=4)
        if jobs.is_running(view, "vote", says_success=False):
            return
        if view.wants("Show what was found", task_status(view.project, view.task).sampled):
            with widgets.explained():
                _give_back(view, check)
        widgets.heading("Check another file", level=3)
    else:
        widgets.answer(
            "Find the wrong keys in a file of questions. Three models answer each question without "
            "seeing its key. You get your file back, with the keys that they contest ranked for review."
        )
    if upload := widgets.uploaded(
        f"Questions with their keys: {shaping.FILE_KINDS}, or a zip of one with its images and PDFs"
    ):
        use = FileUse(is_given_back=True, has_question=True)
        shaping.offer(upload, use, partial(new_check, view))


def _give_back(view: View, check: StoredCheck) -> None:
    """The findings are written into the project's copy, or into the file if it is given again."""
    if check.is_redacted or not check.has_copy:
        widgets.notice(reports.no_copy_sentence(check))
        if upload := widgets.uploaded(f"The same file again, for `{view.task}`"):
            with upload as file:
                items = same_file_again(view.project, view.task, replace(file, is_alone=True))
                _findings(view, items)
            return
    if check.has_copy:
        with kept_file(view.project, view.task) as items:
            _findings(view, items)


def _findings(view: View, items: ImportRequest) -> None:
    with findings_to_return(view.project, view.task, items) as found:
        name = checked_name(found)
        copy = None if found.held_out else checked_copy(found, name)
    sheets = f"Sheets: {listed(found.sheets)}." if found.sheets else None
    is_open = found.suspects or found.counts[KeyStatus.INCOMPLETE]
    step = widgets.answer(
        joined(reports.check_sentence(found), sheets), "warning" if is_open else "good"
    )
    widgets.report(
        *reports.check_notes(found),
        reports.other_sheets_sentence(found),
        reports.flat_sentence(found),
    )
    for warning in (*reports.check_warnings(found), *(copy.warnings if copy else ())):
        widgets.notice(warning, "warning")
    with step:
        if found.counts[KeyStatus.INCOMPLETE]:
            view.button_to("vote", "Finish the vote")
        if found.suspects and st.button(
            f"Review {counted(len(found.suspects), 'suspect key')}", type="primary"
        ):
            challenge_doubted(view.project, view.task)
            view.go_to("review")
    with st.container(horizontal=True):
        if copy:
            look = "secondary" if is_open else "primary"
            widgets.download(_DOWNLOAD, copy.data, name, type=look)
        widgets.download(
            "Download the report",
            lambda: html_report(view.project, found),
            report_beside(items.file.name),
        )
    if not copy:
        with widgets.explained():
            _with_held_out(view, found)
    widgets.report(reports.suspects_table(found, _SHOWN))


def _with_held_out(view: View, found: KeyFindings) -> None:
    """Only the press of the button is a use of the held-out rows."""
    with st.form(f"held out {view.task}"):
        st.text(reports.held_out_sentence(found))
        reason = st.text_input("Reason, if they have been used before")
        is_asked = st.form_submit_button("Use the held-out rows", type="primary")
    if not is_asked:
        return
    name = checked_name(found)
    with findings_to_return(view.project, view.task, found.items, True, reason) as whole:
        copy = checked_copy(whole, name)
    widgets.notice(f"{reports.check_sentence(whole)} This use is now in the ledger.", "good")
    for warning in copy.warnings:
        widgets.notice(warning, "warning")
    widgets.download(_DOWNLOAD, copy.data, name, type="primary")


def _request(shaped: Shaped, known: Sequence[str]) -> KeyCheckRequest:
    start = preview_to_check(shaped.file, shaped.question, shaped.recipe.columns)
    columns.show_start(shaped, start)
    kept, labels = shaped.form.kept, ""
    with st.container(horizontal=True):
        first = _KINDS.index("label") if known else 0
        kind = KINDS[st.selectbox("Kind", _KINDS, first, width=200, **kept("kind"))]
        if "check" not in kind.optional_fields:
            label = "Labels, one on each line, if the kind has them"
            labels = st.text_area(label, "\n".join(known), **kept("labels")) or ""
    items = columns.with_columns(shaped, start, offered_fields(kind), ["input", *kind.fields])
    with shaped.form.folds[Fold.MORE]:
        items = columns.with_images(shaped, items, start.columns)
        items = columns.with_redaction(shaped, items, "Redact")
        skip_bad = st.checkbox("Leave out bad rows, however many", **kept("skip"))
    items = replace(items, skip_bad=skip_bad)
    return KeyCheckRequest(items, kind.name, [each for each in labels.splitlines() if each.strip()])


def new_check(view: View, shaped: Shaped, labels: Sequence[str] = ()) -> None:
    def read(trial: ImportRequest) -> Reading:
        return preview_check(view.project, replace(request, items=trial), columns.ROWS_TRIED)

    if Fold.COLUMNS in shaped.form.folds:  # they are guessed, so the button can come first
        left, first_row = shaped.form.body.columns([2, 3], gap="medium")
        box = left.container(border=True)
        action, voters = box.container(), box.container()
        with first_row:
            shaped.form.say_problems_here()
    else:
        first_row, voters, action = st.container(), st.container(), st.container()
    with shaped.form.folds.get(Fold.COLUMNS, shaped.form.body):
        request = _request(shaped, labels)
    with first_row:
        request = replace(request, items=columns.show_reading(shaped, request.items, read))
    with voters:
        vote, cap = vote_fields(view)
    is_ready = len(vote.models) == VOTER_COUNT and not shaped.form.is_stopped
    with action:
        begin, estimate = jobs.start_or_estimate("Check the keys", is_ready=is_ready)
    if begin:
        prepared = prepare_check(view.project, request, vote, cap)
        jobs.start_on(view, prepared.task, "vote", vote_work(view, prepared.task, vote, cap))
        widgets.forget_uploads(
            joined("The check has started.", reports.carried_sentence(prepared.carried_over))
        )
        view.go_to("check-keys", task=prepared.task)
    if estimate:
        _, forecast = forecast_check(view.project, None, request, vote, cap)
        with action:
            widgets.notice(forecast_text(forecast))
