"""Asking before an act on many rows, and offering to take one back. Several pages do both."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import streamlit as st

from annotate import asking, widgets
from annotate.view import View
from keyvalidation.decisions.undo import list_acts, undo_act
from keyvalidation.labeling.team import include_person, list_exclusions
from keyvalidation.projects.previews import preview
from keyvalidation.reports.changes import act_sentence, preview_sentence
from keyvalidation.rows import changes
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ActKind
from keyvalidation.wording import ago, counted, moment

_MOST_OFFERED = 5
_T = TypeVar("_T")


def after_preview(
    view: View,
    is_asked: bool,
    about: object,
    act: Callable[[Project], _T],
    plan: Callable[[_T], str | None],
) -> _T | None:
    """Do the act once the person has seen what it would do. One with no `plan` and no effect just happens."""

    def said() -> str:
        found = preview(view.project, view.task, act)
        return preview_sentence(found, plan(found.result))

    return act(view.project) if asking.agreed(is_asked, said, (view.task, about)) else None


def acts(view: View, *kinds: ActKind) -> None:
    if found := list_acts(view.project, view.task, kinds):
        widgets.heading("Undo", f"the latest {_MOST_OFFERED}" if found[_MOST_OFFERED:] else "", 3)
    for each in found[:_MOST_OFFERED]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(act_sentence(each), width="stretch")
            is_asked = st.button("Undo", key=f"undo act {each.number}")
        with widgets.explained():
            undo = partial(undo_act, task_name=view.task, number=each.number)
            if what := after_preview(
                view, is_asked, each.number, undo, "This would undo {}.".format
            ):
                widgets.finish(f"Undid {what}.")


def bulk_drops(view: View) -> None:
    for drop in changes.bulk_drops(view.project, view.task):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"Dropped {counted(drop.rows, 'row')} {ago(moment(drop.when))}: {drop.reason}")
            if st.button("Undo this drop", key=f"undo drop {drop.number}"):
                rows = changes.undo_bulk_drop(view.project, view.task, drop.number)
                widgets.finish(f"Restored {counted(rows, 'row')}.")


def exclusions(view: View) -> None:
    for name, reason in list_exclusions(view.project, view.task).items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"The labels of {name} are excluded from {view.task}: {reason}")
            if st.button("Undo this exclusion", key=f"include {name}"):
                rows = include_person(view.project, view.task, name)
                widgets.finish(f"The labels of {name} count again, on {counted(rows, 'row')}.")
