"""Uploading a file, looking at it, mapping its columns and importing it."""

from dataclasses import replace

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.datasets.status import task_status
from keyvalidation.intake import redaction
from keyvalidation.intake.formats import FORMATS
from keyvalidation.intake.importing import ImportRequest
from keyvalidation.intake.items import item_fields
from keyvalidation.intake.preview import Preview, preview
from keyvalidation.intake.reading.records import ReadOptions, find_column
from keyvalidation.kinds import KINDS
from keyvalidation.kinds.base import Kind
from keyvalidation.labeling.arrivals import import_items
from keyvalidation.wording import counted


def show(view: View) -> None:
    status = task_status(view.project, view.task)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"This task has {counted(status.items, 'item')}.")
        if status.items:
            view.button_to("sample", "Draw a sample")
    upload = widgets.uploaded(
        "CSV, TSV, JSON, JSON Lines, xlsx or Parquet, gzipped or not. Chat logs and exports of "
        "LiteLLM, Langfuse, OpenTelemetry, Label Studio and Argilla are recognised.",
    )
    if upload is None:
        return
    options, question = _reading_options()
    with upload as file:
        request = ImportRequest(replace(file, options=options), question=question)
        start = preview(request.file, question)
        widgets.heading("First rows", f"{start.format} format", level=3)
        widgets.table(start.columns, start.rows)
        for problem in start.problems:
            widgets.notice(problem, "warning")
        _import(view, request, start, KINDS[status.kind])


def _reading_options() -> tuple[ReadOptions, str | None]:
    with st.expander("If the file cannot be read as it is"):
        places = iter(st.columns(5))
        encoding, separator, sheet, question = (
            next(places).text_input(label) or None
            for label in ("Encoding", "Separator", "Sheet", "Question")
        )
        decimal = next(places).selectbox(
            "Decimal", [None, "comma", "point"], format_func=lambda mark: mark or "–"
        )
    return ReadOptions(encoding, separator, decimal, sheet), question  # type: ignore[arg-type]


def _import(view: View, request: ImportRequest, start: Preview, kind: Kind) -> None:
    budget = None
    if kind.has_sides and not find_column(start.columns, "a"):
        budget = st.number_input(
            "If each row is one model's response, build this many pairs", 1, 10**6, None
        )
    fields = (
        ["input", "model", "response", "context", "stratum"] if budget else list(item_fields(kind))
    )
    with st.form(f"import {view.task} {start.columns}"):
        mapping = _mapping(
            [name for name in fields if kind.has_sides or "model_" not in name], start.columns
        )
        kinds, pattern = st.columns(2)
        redact = kinds.multiselect("Redact, in this and every later import", redaction.KINDS)
        own = pattern.text_input("Also redact this regular expression")
        skip_bad = st.checkbox("Leave out bad rows, and write them to a file")
        if not st.form_submit_button("Import", type="primary"):
            return
    request = replace(
        request,
        mapping=mapping,
        format=start.format if start.format in FORMATS else None,  # the columns chosen are its own
        skip_bad=skip_bad,
        redact=redact,
        redact_patterns=[own] if own else [],
        pairs=budget,
    )
    counter = st.empty()

    def progress(rows: int) -> None:
        counter.text(f"{counted(rows, 'row')} read. Leaving this page cancels the import.")

    with st.spinner("Importing", show_time=True):
        result = import_items(view.project, view.task, request, progress=progress)
    widgets.finish_upload(result.sentence)


def _mapping(fields: list[str], columns: list[str]) -> dict[str, str]:
    mapping, places = {}, st.columns(4)
    for place, field in enumerate(fields):
        default = find_column(columns, field)
        chosen = places[place % 4].selectbox(
            f"Column for {field}",
            columns,
            columns.index(default) if default else None,
            placeholder="None",
        )
        if chosen and chosen != default:
            mapping[field] = chosen
    return mapping
