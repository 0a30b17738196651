"""Is this board measuring the scorer?"""

import streamlit as st

from annotate import widgets
from annotate.pages.replies import offer_first_checks
from annotate.view import View
from keyvalidation.analysis import audit as auditing
from keyvalidation.analysis.deciding.scorer_review import open_scorer_review, scorer_errors
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.reports.scores import audit as reports
from keyvalidation.wording import counted

_KEYS_AT_A_TIME = 20
_REPLIES_OF_EACH_SORT = 30


def show(view: View) -> None:
    if not (dataset := view.chosen_version()):
        return
    if not view.wants("Audit every reply", dataset.manifest["rows"]["dev"]):
        return
    found = auditing.audit(view.project, dataset)
    widgets.notice(reports.audit_sentence(found), "warning" if found.order_could_change else "info")
    widgets.report(*reports.audit_tables(found))
    if found.board.criteria:
        with st.container(horizontal=True):
            offer_first_checks(view, dataset, found.board)
            view.button_to("replay", "Read the replies, with the judge's reasons")
        return
    st.caption("“At most” counts every suspect, unreadable and cut-off reply as right.")
    widgets.heading(
        "The scorer", counted(len(found.suspect_replies), "suspect reply", "suspect replies"), 3
    )
    view.button_to("replay", "Read the replies")
    _people_check(view, dataset)
    widgets.heading("The keys", counted(len(found.suspect_keys), "suspect key"), level=3)
    widgets.report(reports.suspect_keys_table(found, _KEYS_AT_A_TIME))
    if found.suspect_keys and st.button("Send these to review"):
        sent = auditing.send_to_review(view.project, dataset, found.key_evidence[:_KEYS_AT_A_TIME])
        widgets.finish(f"Sent {counted(sent, 'key')} to review.")


def _people_check(view: View, dataset: FrozenVersion) -> None:
    name = f"{dataset.task[:45]}-v{dataset.version}-scorer"
    if name in view.tasks:
        st.text(reports.scorer_errors_sentence(scorer_errors(view.project, name)))
    elif st.button("Have annotators check the scorer"):
        replies = open_scorer_review(view.project, dataset, name, _REPLIES_OF_EACH_SORT)
        widgets.finish(f"The task {name} has {counted(replies, 'reply', 'replies')} to label.")
