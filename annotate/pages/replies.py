"""Getting a version's open replies decided: at the desk, by file, or by a judge."""

from collections.abc import Mapping

import streamlit as st

from annotate import jobs, widgets
from annotate.view import View
from keyvalidation.analysis.board import Board, first_samples, read_board, to_check
from keyvalidation.analysis.deciding.desk import desk_access
from keyvalidation.analysis.deciding.files import read_decisions
from keyvalidation.analysis.deciding.open_answers import draw_sample, open_answers, sample_size
from keyvalidation.analysis.deciding.sample import LEAST_SAMPLE, USUAL_SAMPLE
from keyvalidation.analysis.deciding.sheets import sheet_of
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.inference.progress import OnProgress
from keyvalidation.intake.writing import table_bytes
from keyvalidation.projects.jobs import JobEnding
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.scores.checks import check_label
from keyvalidation.reports.scores.deciding import (
    decided_sentence,
    decision_warnings,
    judged_sentence,
)
from keyvalidation.reports.sweeps import sweep_warnings
from keyvalidation.runs.judged_runs import judge_stored_runs
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.stored import current_runs
from keyvalidation.splits import DEV
from keyvalidation.tasks.access import Access, is_held_out
from keyvalidation.tasks.ledger import open_for_deciding


def show(view: View) -> None:
    if not (dataset := view.chosen_version()):
        return
    split = view.chosen_split(dataset)
    if not current_runs(view.project, dataset, split):
        said = "No model has been scored on these rows. There is no reply to decide."
        view.say_empty(said, "run", "Run a model")
        return
    if not (access := desk_access(view.project, dataset, split)) and is_held_out(split):
        _offer_opening(view, dataset)
        return
    if jobs.is_running(view, "judge replies"):
        return
    drawn = sample_size(view.project, dataset, split)
    has_criteria = bool(criteria_names(dataset.manifest))
    has_desk = bool(drawn) or not has_criteria
    undrawn = "Choose the sample's size" if has_criteria else "Decide only a sample"
    if not has_desk:
        with widgets.answer(
            "No sample has been drawn yet. People answer the form's criteria about a random "
            "sample of a new bot's replies, and that corrects its score."
        ):
            offer_first_checks(view, dataset, read_board(view.project, dataset, split))
    with st.container(horizontal=True, key="ways_to_decide"):
        if has_criteria and drawn:
            offer_first_checks(view, dataset, read_board(view.project, dataset, split))
        with (
            st.popover(f"Sample: {drawn:,} a model" if drawn else undrawn),
            widgets.explained(),
        ):
            _sample(view, dataset, split, drawn)
        if not has_criteria:
            with st.popover("Ask a judge"):
                _judge(view, dataset, split, access)
        with st.popover("Use a file"), widgets.explained():
            _files(view, dataset, split, access, drawn)
        view.button_to("board", "See the board")
        beyond = bool(drawn and not has_criteria) and st.toggle("Go beyond the sample")
    if not has_desk:
        return
    widgets.mount(
        "desk",
        person=view.person.handle,
        task=view.task,
        stage="replies" if split == DEV else f"replies:{split}",
        frozen=dataset.version,
        drawn=drawn,
        beyondSample=beyond,
        hasCriteria=has_criteria,
    )


def offer_first_checks(view: View, dataset: FrozenVersion, board: Board) -> None:
    offer_checks(view, dataset, board.split, first_samples(board), to_check(board))


def offer_checks(
    view: View, dataset: FrozenVersion, split: str, sizes: Mapping[str, int], replies: int
) -> None:
    """Offer to draw samples of these sizes, by run. `replies` is how many checks will then wait."""
    if sizes and st.button(check_label(replies), type="primary"):
        draw_sample(view.project, dataset, split, sizes)
        if not is_held_out(split):
            widgets.say_next(
                "Annotators now get these replies from their links. You can check them here too."
            )
        view.go_to("decide", version=dataset.version, split=split)


def _offer_opening(view: View, dataset: FrozenVersion) -> None:
    widgets.answer(
        "The held-out replies are closed. Deciding them shows you their rows, so it is entered "
        "in the ledger. They then stay open to you for an hour."
    )
    with st.form("open held-out replies", border=False):
        reason = st.text_input("Reason for using the held-out rows again")
        if st.form_submit_button("Open the held-out replies", type="primary"):
            with widgets.explained():
                open_for_deciding(view.project, view.task, dataset.version, reason)
                st.rerun()


def _sample(view: View, dataset: FrozenVersion, split: str, drawn: int) -> None:
    st.text(
        "The desk then shows only a random sample. Once that is decided, the board corrects each score."
    )
    least = max(drawn + 1, LEAST_SAMPLE)
    size = st.number_input("Replies of each model", least, 10**6, max(2 * drawn, USUAL_SAMPLE))
    if st.button("Enlarge the sample" if drawn else "Draw the sample", type="primary"):
        draw_sample(view.project, dataset, split, size)
        st.rerun()


def _judge(view: View, dataset: FrozenVersion, split: str, access: Access | None) -> None:
    names, cap = jobs.choose_models(view, "Judges"), jobs.cost_cap()
    waiver = st.text_input("Reason to allow a judge of a scored model's family, if any") or None
    project = view.project

    def work(watch: OnProgress) -> JobEnding:
        judges = find_judges(project, names)
        request = RunRequest(
            split, reason=waiver, max_cost=cap, judges=judges, waive_family=bool(waiver)
        )
        judged = judge_stored_runs(project, dataset, request, watch, access)
        return JobEnding(judged_sentence(judged), sweep_warnings(judged.progress))

    if st.button("Judge the undecided replies", type="primary", disabled=not names):
        jobs.start(view, "judge replies", work)


def _files(
    view: View, dataset: FrozenVersion, split: str, access: Access | None, drawn: int
) -> None:
    def table() -> bytes:
        answers = open_answers(view.project, dataset, split, access, only_drawn=bool(drawn))
        sheet = sheet_of(dataset, split, answers, blind=True)
        return table_bytes(".csv", sheet.columns, sheet.lines)

    label = "Download the sample" if drawn else "Download the open answers"
    widgets.download(
        label,
        table,
        f"{view.task}-v{dataset.version}-{'decide' if split == DEV else 'decide-heldout'}.csv",
    )
    filled = (
        "a label for each criterion"
        if criteria_names(dataset.manifest)
        else "yes or no in the column “correct”"
    )
    if file := widgets.uploaded(f"Upload it, with {filled}"):
        with file as given:
            read = read_decisions(view.project, dataset, split, given)
        widgets.finish_upload(joined(decided_sentence(read), *decision_warnings(read)))
