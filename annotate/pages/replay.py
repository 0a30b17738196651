"""Raw replies, with the answer that was read marked."""

import streamlit as st

from annotate import widgets
from annotate.pages import decide
from annotate.view import View
from keyvalidation.analysis.replay import VERDICTS, replay
from keyvalidation.reports.blocks import Link
from keyvalidation.reports.scores.audit import reply_finding, reply_title
from keyvalidation.runs.stored import run_names

_ON_A_PAGE = 20


def show(view: View) -> None:
    if not (dataset := view.chosen_version()):
        return
    names = run_names(view.project, dataset)
    with st.container(horizontal=True):
        model = st.selectbox("Model", list(names), None, names.__getitem__, placeholder="Any")
        stratum = st.selectbox("Stratum", list(dataset.manifest["strata"]), None, placeholder="Any")
        verdict = st.selectbox("Verdict", VERDICTS, None, placeholder="Any")
        page = st.number_input("Page", 1, key=f"page {model} {stratum} {verdict}")
    shown = replay(
        view.project, dataset, model, stratum, verdict, None, _ON_A_PAGE, (page - 1) * _ON_A_PAGE
    )
    if not shown:
        widgets.notice("No reply matches. Clear a filter, or score a model on the Run page.")
    for place, each in enumerate(shown):
        with st.container(border=True):
            widgets.heading(reply_title(each), each.stratum, level=4)
            widgets.links(Link("Open the row", "row", {"id": each.id}))
            asked, answered = st.columns(2)
            with asked:
                widgets.question(each)
            with answered:
                widgets.marked_text(*each.pieces)
            st.text(reply_finding(each))
            if not each.has_criteria and st.button(
                "Correct this row's key", key=f"correct {place}"
            ):
                decide.open_for_correction(view, each.id)
