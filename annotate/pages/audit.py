"""Is this board measuring the scorer?"""

import streamlit as st

from annotate import widgets
from annotate.pages.replies import offer_first_checks
from annotate.view import View
from keyvalidation.analysis import audit as auditing
from keyvalidation.analysis.deciding.scorer_review import open_scorer_review, scorer_errors
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.reports.scores import audit as reports
from keyvalidation.reports.states import Tone
from keyvalidation.runs.stored import current_runs
from keyvalidation.splits import DEV
from keyvalidation.wording import counted

_AT_A_TIME = 20
_REPLIES_OF_EACH_SORT = 30


def show(view: View) -> None:
    if not (dataset := view.chosen_version()):
        return
    if not current_runs(view.project, dataset, DEV):
        view.say_empty("No model has been scored on this version.", "run", "Run a model")
        return
    if not view.wants("Audit every reply", dataset.manifest["rows"]["dev"]):
        return
    found = auditing.audit(view.project, dataset)
    tone: Tone = "warning" if found.order_could_change else "info"
    with widgets.answer(reports.audit_sentence(found), tone):
        if found.board.criteria and view.can_change:
            offer_first_checks(view, dataset, found.board)
        reasons = ", with the judge's reasons" if found.board.criteria else ""
        view.button_to("replay", f"Read the replies{reasons}")
    widgets.report(*reports.audit_tables(found))
    if found.board.criteria:
        return
    st.caption("“At most” counts every suspect, unreadable and cut-off reply as right.")
    widgets.heading(
        "The scorer", counted(len(found.suspect_replies), "suspect reply", "suspect replies"), 3
    )
    widgets.report(reports.suspect_replies_table(found, _AT_A_TIME))
    _people_check(view, dataset)
    widgets.heading("The keys", counted(len(found.suspect_keys), "suspect key"), level=3)
    widgets.report(reports.suspect_keys_table(found, _AT_A_TIME))
    if view.can_change and found.suspect_keys and st.button("Send these to review"):
        sent = auditing.send_to_review(view.project, dataset, found.key_evidence[:_AT_A_TIME])
        widgets.finish(f"Sent {counted(sent, 'key')} to review.")


def _people_check(view: View, dataset: FrozenVersion) -> None:
    name = f"{dataset.task[:45]}-v{dataset.version}-scorer"
    if name in view.tasks:
        st.text(reports.scorer_errors_sentence(scorer_errors(view.project, name)))
    elif view.can_change and st.button("Have annotators check the scorer"):
        replies = open_scorer_review(view.project, dataset, name, _REPLIES_OF_EACH_SORT)
        widgets.finish(f"The task {name} has {counted(replies, 'reply', 'replies')} to label.")
