"""All of a task's items: searching and filtering them, and acting on many."""

from functools import partial
from html import escape

import streamlit as st

from annotate import asking, choosing, undoing, widgets
from annotate.addresses import address
from annotate.view import View
from keyvalidation.hashing import digest
from keyvalidation.reports.blocks import html_table
from keyvalidation.reports.changes import changed_rows_sentence
from keyvalidation.reports.rows import found_sentence, further_filters, rows_csv, rows_table
from keyvalidation.rows.changes import RowAction, change_rows
from keyvalidation.rows.filters import ROW_STATES, ROW_VERDICTS, VOTES, RowFilter
from keyvalidation.rows.finding import ORDERS, RowList, every_row, filter_choices, find_rows
from keyvalidation.rows.indexing import index_in_background
from keyvalidation.rows.story import open_held_out

_ON_A_PAGE = 50
_ACTIONS: dict[str, RowAction] = {"Drop": "drop", "Restore": "restore", "Send to review": "review"}
_ORDERS = {
    f"{sign}{name}": name + (", reversed" if sign else "") for name in ORDERS for sign in ("", "-")
}


def show(view: View) -> None:
    wanted = RowFilter.of(st.query_params)
    order = _filters(view, wanted)
    skip = (choosing.page_asked() - 1) * _ON_A_PAGE
    found = find_rows(view.project, view.task, wanted, order, skip, _ON_A_PAGE)
    if wanted.search:
        index_in_background(view.project, view.task)
    if not (found.total or wanted.chosen):
        view.say_empty("This task has no items yet.", "import", "Import items")
        return
    has_more = skip + _ON_A_PAGE < found.total
    summary, actions = st.container(horizontal=True, vertical_alignment="center"), st.container()
    chosen = _listing(found, wanted, view.can_change)
    with summary:
        st.text(found_sentence(found, wanted), width="stretch")
        if wanted.chosen:
            st.button("Clear the filters", on_click=st.query_params.clear, type="tertiary")
        _offer_held_out(view, found)
        matching = partial(every_row, view.project, view.task, wanted, order)
        if view.can_change:
            widgets.download("Download", lambda: rows_csv(matching()), f"{view.task}-rows.csv")
        is_acting = view.can_change and st.toggle("Change rows", key=f"changing rows {view.task}")
    with actions:
        if is_acting or chosen:
            with st.container(border=True), widgets.explained():
                _act(view, chosen, wanted)
        if wanted.state == "dropped" and view.can_change:
            undoing.bulk_drops(view)
    choosing.pager(has_more)


def _filters(view: View, wanted: RowFilter) -> str:
    """Returns the order."""
    offered = filter_choices(view.project, view.task, wanted)
    with st.container(horizontal=True):
        choosing.search_field("Search", "Words in the text, or an id")
        order = choosing.choose("Sort by", "sort", _ORDERS, "imported", 180)
    filters = [
        ("State", "state", ROW_STATES),
        ("Stratum", "stratum", offered.strata if offered.strata[1:] else ()),
        ("Label", "label", offered.labels),
        ("Annotator", "annotator", offered.annotators),
        ("Vote", "vote", VOTES if offered.is_voted else ()),
        ("Model", "model", offered.models),
        ("Verdict", "verdict", ROW_VERDICTS if offered.models else ()),
    ]
    with st.container(horizontal=True, gap="xsmall"):
        for label, name, options in filters:
            if options or name in wanted.chosen:
                choosing.choose(label, name, options, width=130)
    if further := further_filters(wanted):
        st.text(further)
    return order or ORDERS[0]


def _listing(found: RowList, wanted: RowFilter, can_tick: bool) -> list[str]:
    """Draw the table, and return the ids that are ticked in it."""
    if not found.rows:
        widgets.notice(
            "No item matches. A search finds the beginnings of words, and needs them all."
        )
        return []
    if not can_tick:
        st.html(widgets.table_html(rows_table(found, wanted), is_whole=False))
        return []
    tick = '<input class="ak-pick" type="checkbox" aria-label="{}">'
    names = ["Tick all on this page", *(f"Tick {row.item}" for row in found.rows)]
    ticks = [tick.format(escape(name)) for name in names]
    html = html_table(rows_table(found, wanted), address, ticks)
    # A table that is drawn afresh has no ticks, so ticks count only in the drawing that they were made in.
    drawn = st.session_state.get("drawing of rows", ("", 0))
    if "picks" not in st.session_state or drawn[0] != digest(html):
        drawn = st.session_state["drawing of rows"] = (digest(html), drawn[1] + 1)
    listing = f"{drawn[0][:16]}-{drawn[1]}"
    st.html(f'<div class="ak-table ak-listing" tabindex="0" data-listing="{listing}">{html}</div>')
    ticked = widgets.mount("picks") or {}
    places = ticked["places"] if ticked.get("listing") == listing else ()
    return [row.item for place, row in enumerate(found.rows) if place in places]


def _offer_held_out(view: View, found: RowList) -> None:
    if not view.can_change or not found.held_out or found.shows_held_out:
        return
    with st.popover("Held-out rows"), st.form("open the held-out rows", border=False):
        st.text("Seeing them is a use in the ledger. They stay open to you for an hour.")
        reason = st.text_input("Reason for opening them")
        if st.form_submit_button("Open them"):
            with widgets.explained():
                open_held_out(view.project, view.task, None, reason or None)
                st.rerun()


def _act(view: View, ticked: list[str], wanted: RowFilter) -> None:
    chosen = ticked or wanted
    st.text(
        f"Ticked: {len(ticked):,}."
        if ticked
        else "None is ticked, so this is for all that match, on every page."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        action = _ACTIONS[st.selectbox("Change", list(_ACTIONS), width=180)]
        reason = st.text_input("Reason, which stays in each row's story")

    change = partial(change_rows, view.project, view.task, action, chosen, reason)
    about = digest([view.task, action, ticked, wanted.chosen])
    if asking.confirmed("Apply", lambda: changed_rows_sentence(change(dry_run=True), True), about):
        widgets.finish(changed_rows_sentence(change()))
