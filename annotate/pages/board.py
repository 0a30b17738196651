"""The scores on a frozen version."""

import json
from functools import partial

import streamlit as st

from annotate import charts, choosing, widgets
from annotate.pages.replies import offer_first_checks
from annotate.view import View
from keyvalidation.analysis.board import (
    Board,
    first_samples,
    is_unchecked,
    needs_deciding,
    read_board,
    to_check,
)
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.versions import find_ancestors
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.documents import DOCUMENT_FORMATS
from keyvalidation.reports.rows import prompt_text
from keyvalidation.reports.scores import label_scores as reports
from keyvalidation.reports.scores.board import (
    board_details,
    board_summary,
    cut_sentence,
    score_title,
)
from keyvalidation.reports.scores.board_files import FORMATS
from keyvalidation.reports.scores.board_sentences import board_notes, board_reservations
from keyvalidation.reports.scores.plain_board import board_headline
from keyvalidation.reports.scores.runs import attempts_table, moves_table
from keyvalidation.runs.attempts import Attempt, first_prompt, hide_run, list_attempts, show_attempt
from keyvalidation.runs.rescoring import rescore
from keyvalidation.splits import DEV
from keyvalidation.wording import counted, first_of

_MOST_LABELS_CHARTED, _MOVES_LISTED = 14, 20


def show(view: View) -> None:
    if not (dataset := view.chosen_version()):
        return
    split = view.chosen_split(dataset)
    board = read_board(view.project, dataset, split)
    _answer(view, dataset, board)
    attempts = list_attempts(view.project, dataset, split)
    offered = {
        "Scores": (board.models, partial(_scores, board)),
        "By label": (any(each.labels for each in board.models), partial(_by_label, board)),
        "Runs": (attempts, partial(_attempts, view, dataset, split, attempts)),
    }
    if drawings := {name: draw for name, (applies, draw) in offered.items() if applies}:
        choosing.tabs(drawings)
    if view.can_change and dataset.version > 1 and split == DEV:
        _offer_rescoring(view, dataset)


def _answer(view: View, dataset: FrozenVersion, board: Board) -> None:
    if not board.models:
        view.say_empty("No model has been scored on these rows.", "run", "Run a model")
    else:
        is_open = needs_deciding(board) or is_unchecked(board)
        is_amiss = any(each.lost_labels or each.has_no_score for each in board.models)
        lead = board_headline(board)
        said = joined(lead.sentence, lead.detail, board_reservations(board))
        with widgets.answer(said, "warning" if is_open or is_amiss else lead.tone):
            if is_open:
                view.button_to("decide", "Decide replies", is_next=True)
            if first_samples(board) and view.can_change:
                offer_first_checks(view, dataset, board)
            elif to_check(board):
                view.button_to("decide", "Check replies", is_next=not is_open)
            if board.models[1:] and not is_open and board.split == DEV:
                view.button_to("compare", "Compare two")
            offered = (
                FORMATS if view.can_change else {one: FORMATS[one] for one in DOCUMENT_FORMATS}
            )
            files = {suffix: partial(write, board) for suffix, write in offered.items()}
            widgets.share(f"{board.task}-v{board.version}-board", files)
    widgets.report(*board_summary(board, with_sentence=False))
    widgets.footnotes(board_notes(board))


def _scores(board: Board) -> None:
    cuts = {f"{each.question}: {each.answer}": each for each in board.findings}
    if (
        cuts
        and (name := choosing.choose("Cut by a finding", "cut", cuts.keys(), "None", 420)) in cuts
    ):
        widgets.notice(cut_sentence(board, cuts[name]))
    scores = [
        (reports.rows_of(board, each.shown, each), each.ranked_score) for each in board.models
    ]
    baseline = None if board.has_gate else board.baseline.value
    charts.intervals(
        scores, score_title(board), "Share of rows right", domain=(0, 1), mark=baseline
    )
    st.caption(
        joined(
            "A bar with no point is a range." if any(each.is_range for _, each in scores) else None,
            None if baseline is None else "The dashed line is the best constant answer.",
            "Ranks come from a paired test on the same rows, which can separate models whose lines overlap.",
        )
    )
    for name in board.criteria if board.criteria[1:] else ():
        rates = [(each.shown, each.criteria[name]) for each in board.models]
        charts.intervals(rates, f"Replies that meet “{name}”", "Share of rows", domain=(0, 1))
    if not needs_deciding(board):
        charts.frontier(board)
    widgets.report(*board_details(board, with_labels=False))


def _by_label(board: Board) -> None:
    entries = {
        each.shown: each for each in sorted(board.models, key=lambda each: not each.lost_labels)
    }
    entry = entries[choosing.pick("Model", "model", entries.keys(), width=320)]
    widgets.report(reports.labels_table(board, entry), reports.mistakes_table(board, entry))
    if len(entry.labels) <= _MOST_LABELS_CHARTED:
        cells = reports.confusion_cells(board, entry)
        charts.matrix(cells, ",d", "Confusion. A cell opens its rows", ("Key", "Answer"))
    elif entry.confusion:
        with st.expander("The whole confusion matrix"):
            widgets.report(reports.confusion_grid(board, entry))


def _attempts(view: View, dataset: FrozenVersion, split: str, attempts: list[Attempt]) -> None:
    widgets.report(attempts_table(attempts))
    by_number = {str(each.attempt): each for each in attempts}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {str(each.attempt): f"{each.attempt}: {each.model}" for each in attempts}
        chosen = by_number[choosing.pick("Attempt", "attempt", titles, width=320)]
        if view.can_change and chosen.standing and st.button("Hide this run"):
            hide_run(view.project, dataset, split, chosen.model)
            widgets.finish(f"{chosen.model} is hidden.")
        if view.can_change and not chosen.standing and st.button("Show this attempt"):
            show_attempt(view.project, dataset, split, chosen.attempt)
            widgets.finish(f"{chosen.model} now stands for attempt {chosen.attempt}.")
    if not chosen.prompt:
        st.text(
            "Its prompt is not on record: its replies came from a file, an application or an earlier release."
        )
        return
    asked = {name: chosen.prompt[name] for name in ("id", "parameters") if name in chosen.prompt}
    widgets.heading("Its prompt", "for the first dev row", 4)
    st.text(json.dumps(asked, ensure_ascii=False))
    widgets.marked_text(prompt_text(first_prompt(dataset, chosen.prompt)))


def _offer_rescoring(view: View, dataset: FrozenVersion) -> None:
    if st.button("Score earlier versions' replies on this one"):
        with widgets.explained():
            moves = rescore(view.project, dataset, find_ancestors(dataset, view.project.root))
            said = [
                "{}, {}: {} to {}, because of the {}".format(*row)
                for row in moves_table(moves).rows
            ]
            lines = [f"{counted(len(moves), 'verdict')} moved.", *said[:_MOVES_LISTED]]
            widgets.finish("\n".join(filter(None, [*lines, first_of(_MOVES_LISTED, len(said))])))
