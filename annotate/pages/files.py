"""A task's labels and decisions in bulk, and erasing items."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import streamlit as st

from annotate import asking, columns, shaping, undoing, widgets
from annotate.file_form import FileForm, Fold
from annotate.shaping import FileUse, Shaped
from annotate.view import View
from keyvalidation.decisions.in_bulk import resolve_by_majority, resolve_from_file
from keyvalidation.decisions.undo import IN_BULK
from keyvalidation.intake.columns import listed_columns
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.redaction.policy import BY_DEFAULT, KINDS
from keyvalidation.intake.writing import table_bytes
from keyvalidation.labeling.label_exports import export_labels
from keyvalidation.labeling.label_files import LabelSource, first_labels, import_labels
from keyvalidation.labeling.tables.layouts import LayoutName, TableRequest
from keyvalidation.labeling.tables.sources import COLUMNS
from keyvalidation.labeling.tool_exports import Tool, files_beside
from keyvalidation.projects.erasure.forgetting import forget
from keyvalidation.projects.erasure.redacting import redact
from keyvalidation.projects.listing import AT_A_DESK, list_rows
from keyvalidation.projects.status import Status, task_status
from keyvalidation.reports.blocks import Surface, joined
from keyvalidation.reports.erasure import forgotten_lines, redacted_lines
from keyvalidation.reports.keys.voting import resolved_plan, resolved_sentence
from keyvalidation.reports.labels.label_tables import table_sentence, table_warnings
from keyvalidation.reports.labels.labeling import label_import_plan, label_import_sentence
from keyvalidation.reports.labels.tool_exports import loading_lines
from keyvalidation.reports.redaction import NOUNS
from keyvalidation.validation.review import count_held_out_waiting
from keyvalidation.wording import counted


def show(view: View) -> None:
    status = task_status(view.project, view.task)
    done = f"{status.sampled - status.waiting:,} of {counted(status.sampled, 'sampled row')}"
    with widgets.answer(
        f"{done} need no more labels. Work that was done in a spreadsheet or another tool "
        "comes in here, and labels go out."
    ):
        view.button_to_step(status)
    labels, decisions = st.columns([3, 2], gap="large")
    with labels, widgets.explained():
        _labels(view)
    with decisions, widgets.explained():
        _decisions(view, status)
    undoing.acts(view, *IN_BULK)
    with st.expander("Redact stored items"), widgets.explained():
        _redact(view)
    with st.expander("Erase items for good"), widgets.explained():
        _erase(view)


def _labels(view: View) -> None:
    widgets.heading("Labels", level=3)
    source = st.selectbox(
        "Who made them", get_args(LabelSource), None, placeholder="Choose before importing"
    )
    upload = widgets.uploaded(
        "Import labels: a table of item, annotator, label and, for a form, question, "
        "or an export of Label Studio, Argilla, Prodigy or doccano"
    )
    if upload and not source:
        widgets.notice("Say who made these labels. The dataset's card will state it.", "warning")
    elif upload and source:
        use = FileUse(has_question=True, folds=[Fold.LAYOUT])
        shaping.offer(upload, use, partial(_import_labels, view, source))
    tool = st.selectbox("Export for", get_args(Tool), None, placeholder="A spreadsheet")
    if st.button("Export the labels"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{view.task}-labels.{'json' if tool else 'csv'}")
            export_labels(view.project, view.task, path, tool=tool)
            st.download_button(
                "Download", path.read_bytes(), path.name, type="primary", on_click="ignore"
            )
            for each in files_beside(path, tool) if tool else ():
                what = each.name.split(".")[-2].replace("load", "loading script")
                st.download_button(
                    f"Download the {what}", each.read_bytes(), each.name, on_click="ignore"
                )
            if tool:
                st.text("\n".join(loading_lines(Path(path.name), tool)))


def _import_labels(view: View, source: LabelSource, shaped: Shaped) -> None:
    form, question = shaped.form, shaped.question
    file = columns.with_fields(shaped, COLUMNS)
    table = _table_request(form, file)
    first = partial(first_labels, view.project, view.task, file, question=question)
    if found := form.tried(lambda as_is: first(replace(table, as_is=as_is))):
        columns.show_first(COLUMNS, found[1])
        widgets.report(table_sentence(found[0]))
        for warning in table_warnings(found[0], Surface.PAGE):
            widgets.notice(warning, "warning")
    table = replace(table, as_is=form.as_is)
    act = partial(
        import_labels,
        task_name=view.task,
        file=file,
        source=source,
        request=table,
        question=question,
    )
    is_asked = st.button("Import these labels", type="primary", disabled=form.is_stopped)
    if result := undoing.after_preview(view, is_asked, form.id, act, label_import_plan):
        warnings = table_warnings(result.reading, Surface.PAGE) if result.reading else []
        widgets.finish_upload(joined(label_import_sentence(result), *warnings))


def _table_request(form: FileForm, file: InputFile) -> TableRequest:
    with form.folds[Fold.LAYOUT]:
        layouts = [each for each in get_args(LayoutName) if each != "counts"]
        layout = st.selectbox(
            "Layout", layouts, None, placeholder="Tell from its columns", **form.kept("layout")
        )
        wide, gaps = (
            listed_columns(st.text_input(label, **form.kept(label)))
            for label in (
                "Or a column for each annotator, with commas between",
                "Texts that mark a missing label",
            )
        )
    item, annotator, label = map(file.columns.get, COLUMNS)
    return TableRequest(layout, item, annotator, label, wide, gaps)


def _decisions(view: View, status: Status) -> None:
    widgets.heading("Decisions", level=3)
    is_disputed = status.disputed or status.disputed_findings
    if is_disputed and st.button("Settle the disputes that have a majority"):
        widgets.finish(resolved_sentence(resolve_by_majority(view.project, view.task)))
    if waiting := count_held_out_waiting(view.project, view.task):
        _held_out(view, waiting)
    if file := widgets.uploaded("Import decisions: item, then label, check or action, and reason"):
        with file as given:
            act = partial(resolve_from_file, task_name=view.task, file=given)
            is_asked = st.button("Import these decisions", type="primary")
            result = undoing.after_preview(view, is_asked, "decisions", act, resolved_plan)
        if result:
            widgets.finish_upload(resolved_sentence(result))


def _held_out(view: View, waiting: int) -> None:
    rows = counted(waiting, "held-out row waits", "held-out rows wait")
    st.text(f"{rows} for a decision. Listing them is a use in the ledger.")
    reason = st.text_input("Reason for using the held-out rows") or None
    if st.button("List the rows that wait"):
        listed = list_rows(view.project, view.task, None, True, reason)
        lines = [
            (each.item, each.state, each.settled_key, each.labels, each.text, "", "")
            for each in listed
            if each.state in AT_A_DESK
        ]
        table = table_bytes(
            ".csv", ("item", "state", "settled_key", "labels", "text", "label", "action"), lines
        )
        st.download_button(
            "Download them", table, f"{view.task}-waiting.csv", type="primary", on_click="ignore"
        )


def _redact(view: View) -> None:
    left, right = st.columns(2)
    kinds = left.multiselect(
        "What to redact", KINDS, BY_DEFAULT, format_func=lambda kind: NOUNS[kind][1]
    )
    pattern = right.text_input("Also redact this regular expression")

    def lines(done: bool) -> str:
        found = redact(view.project, view.task, kinds, [pattern] if pattern else [], not done)
        return "\n".join(redacted_lines(found, done))

    if asking.confirmed(
        "Show what would change", partial(lines, False), (view.task, kinds, pattern)
    ):
        widgets.finish(lines(done=True))


def _erase(view: View) -> None:
    typed = st.text_area("Their ids, one on each line")
    ids = [line.strip() for line in typed.splitlines() if line.strip()]
    text = st.text_input("Or text that they hold") or None
    asked = (view.task, ids, text)
    if st.button("Show what would go"):
        lines = forgotten_lines(forget(view.project, *asked, dry_run=True), done=False)
        widgets.notice("\n".join(lines), "warning")
        st.session_state["to erase"] = asked
    if st.session_state.get("to erase") == asked and st.button("Erase them", type="primary"):
        del st.session_state["to erase"]
        widgets.finish(
            "\n".join(forgotten_lines(forget(view.project, *asked, dry_run=False), done=True))
        )
