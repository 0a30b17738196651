"""Raw replies, with the answer that was read marked."""

from collections import Counter

import streamlit as st

from annotate import choosing, widgets
from annotate.pages import decide
from annotate.view import View
from keyvalidation.analysis.replay import VERDICTS, count_replies, replay
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.reports.blocks import to_row
from keyvalidation.runs.stored import run_names
from keyvalidation.wording import counted, listed

_ON_A_PAGE = 20
_EDIT = ":material/edit:"


def show(view: View) -> None:
    if not (dataset := view.chosen_version()):
        return
    if not (names := run_names(view.project, dataset)):
        view.say_empty("No model has been scored on this version.", "run", "Run a model")
        return
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = choosing.choose("Model", "model", names, width=280)
        strata = list(dataset.manifest["strata"])
        stratum = choosing.choose("Stratum", "stratum", strata, width=220) if strata[1:] else None
        verdict = choosing.choose("Verdict", "verdict", VERDICTS)
        wanted, skip = (model, stratum, verdict), (choosing.page_asked() - 1) * _ON_A_PAGE
        counts = count_replies(view.project, dataset, *wanted)
        has_more = skip + _ON_A_PAGE < counts.total()
        choosing.pager(has_more, "top")
    with top:
        _answer(view, counts, any(wanted), bool(criteria_names(dataset.manifest)))
    for place, each in enumerate(replay(view.project, dataset, *wanted, None, _ON_A_PAGE, skip)):
        with st.container(border=True):
            asked, answered = st.columns(2, gap="medium")
            with asked:
                widgets.links(to_row(each.id), each.stratum if strata[1:] else None)
                widgets.question(each)
                can_correct = view.can_change and not each.has_criteria
                if can_correct and st.button(
                    "Correct this row's key", f"correct {place}", type="tertiary", icon=_EDIT
                ):
                    decide.open_for_correction(view, each.id)
            with answered:
                widgets.reply(each)
    choosing.pager(has_more)


def _answer(view: View, counts: Counter[str], is_filtered: bool, is_judged: bool) -> None:
    if not counts:
        widgets.answer("No reply matches. Clear a filter.")
        return
    said = counted(counts.total(), "reply", "replies") + (
        " with these filters" if is_filtered else ""
    )
    if is_judged:  # a count of its verdicts would read as a score, and lack its errors
        said += ". Each has the judge's verdict, unless people gave one. The board has the scores."
    else:
        said += f": {listed(f'{count:,} {verdict}' for verdict, count in counts.most_common())}."
    with widgets.answer(said):
        if counts["undecided"]:
            view.button_to("decide", "Decide replies", is_next=True)
