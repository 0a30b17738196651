"""Who did what, and a backup."""

import time

import streamlit as st

from annotate import choosing, widgets
from annotate.view import View
from keyvalidation.people.directory import list_people
from keyvalidation.projects.backups import back_up
from keyvalidation.reports.projects import contents_of, history_table
from keyvalidation.store.history import ACTIONS, read_history
from keyvalidation.wording import ago

_ON_A_PAGE = 50


def show(view: View) -> None:
    said = "Nothing has been done yet."
    for last in read_history(view.project, None, None, None, 1):
        said = f"The latest change was {ago(last.when)}, by {last.who}."
    with widgets.answer(said):
        if st.button("Back up the project"):
            path = view.project.root / "backups" / time.strftime("%Y%m%d-%H%M%S.zip")
            made = back_up(view.project, path)
            widgets.finish(f"Wrote and verified {made.path} on the server: {contents_of(made)}.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = choosing.search_field("Search")
        task = choosing.choose("Of the task", "of", view.tasks, width=170)
        who = choosing.choose("Who", "who", [each.name for each in list_people(view.project)])
        action = choosing.choose("Action", "action", ACTIONS)
    skip = (choosing.page_asked() - 1) * _ON_A_PAGE
    found = read_history(view.project, task, action, who, _ON_A_PAGE + 1, skip, text)
    if found:
        st.html(widgets.table_html(history_table(found[:_ON_A_PAGE]), is_whole=False))
    else:
        widgets.notice("Nothing matches.")
    choosing.pager(len(found) > _ON_A_PAGE)
