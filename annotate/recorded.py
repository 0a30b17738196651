"""Uploading what models said elsewhere: replies to score, and judges' verdicts."""

from functools import partial

import streamlit as st

from annotate import columns, shaping, widgets
from annotate.file_form import Fold
from annotate.shaping import FileUse, Shaped
from annotate.view import View
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.grading.judging import recorded
from keyvalidation.intake import replies
from keyvalidation.intake.preview import first_cells
from keyvalidation.reports.blocks import Surface, joined
from keyvalidation.reports.scores.runs import run_warnings
from keyvalidation.runs.plan import plan_scoring
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.running import run_models
from keyvalidation.wording import counted

_USE = FileUse(folds=[Fold.LAYOUT])


def offer_replies(view: View, dataset: FrozenVersion, request: RunRequest) -> None:
    if upload := widgets.uploaded(
        "Or score replies that were recorded elsewhere: a table of id, model and reply, "
        "Inspect's .eval or .json log, or lm-eval's samples"
    ):
        shaping.offer(upload, _USE, partial(_score, view, dataset, request))


def _score(view: View, dataset: FrozenVersion, request: RunRequest, shaped: Shaped) -> None:
    form, file = shaped.form, columns.with_fields(shaped, [*replies.COLUMNS, "correct"])
    label = "The model's name, if the file names none"
    model = form.folds[Fold.LAYOUT].text_input(label, **form.kept("model")).strip() or None
    rows = form.tried(lambda _: first_cells(replies.reply_records(file, model), replies.COLUMNS))
    columns.show_first(replies.COLUMNS, rows)
    if st.button("Score these replies", type="primary"):
        with st.spinner("Scoring", show_time=True):
            plan = plan_scoring(view.project, dataset, file, request, [model] if model else [])
            result = run_models(view.project, plan)
        scored = f"Scored {counted(len(result.names), 'model')}."
        widgets.finish_upload(joined(scored, *run_warnings(result, Surface.PAGE)))


def offer_verdicts(view: View, question: str | None) -> None:
    label = "Recorded verdicts: item, judge, verdict and, if need be, question and order"
    if upload := widgets.uploaded(label):
        shaping.offer(upload, _USE, partial(_import_verdicts, view, question))


def _import_verdicts(view: View, question: str | None, shaped: Shaped) -> None:
    file = columns.with_fields(shaped, recorded.COLUMNS)
    rows = shaped.form.tried(
        lambda _: first_cells(recorded.verdict_records(file), recorded.COLUMNS)
    )
    columns.show_first(recorded.COLUMNS, rows)
    if st.button("Import these verdicts", type="primary"):
        recorded.import_verdicts(view.project, view.task, file, question)
        widgets.finish_upload("Imported the verdicts.")
