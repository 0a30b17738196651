"""Adding people, and managing their links."""

from typing import get_args

import streamlit as st

from annotate import asking, invitations, undoing, widgets
from annotate.view import View
from keyvalidation.labeling import known_answers
from keyvalidation.labeling import team as people
from keyvalidation.people.directory import ListedPerson, list_people
from keyvalidation.people.links import Invitation
from keyvalidation.reports.labels import labeling as reports
from keyvalidation.reports.labels.forms import exercise_blocks
from keyvalidation.store.tables import Role
from keyvalidation.wording import counted, listed

_INVITED = "the link that was just made"
_ROLES = {
    Role.ANNOTATOR: "Labels rows, and sees nothing else.",
    Role.MAINTAINER: "Sees keys and labels, and can change anything.",
    Role.VIEWER: "Reads results and dev rows.",
}


def show(view: View) -> None:
    everyone = list_people(view.project)
    active = [each for each in everyone if each.access == "active"]
    counts = (counted(sum(each.role == role for each in active), role) for role in _ROLES)
    widgets.answer(f"With a link: {listed(counts)}. Each person signs in by opening their own.")
    with st.container():
        invitations.show(st.session_state.get(_INVITED, ()))
    widgets.report(reports.people_table(everyone))
    adding, changing = st.columns(2)
    with adding, st.form("add a person", clear_on_submit=True):
        _add(view)
    if others := [each for each in reversed(everyone) if each.name != view.person.name]:
        with changing, st.container(border=True):
            _change(view, {each.name: each for each in others})
    if view.tasks:
        with st.container(border=True):
            _tasks(view, [each.name for each in active if each.role != Role.VIEWER])
        if view.task not in view.closed:
            _known_answers(view)
    st.session_state.pop(_INVITED, None)


def _add(view: View) -> None:
    widgets.heading("Add a person", level=3)
    name = st.text_input("Name")
    email = st.text_input("Email address, for signing in") if view.project.settings.oidc else None
    role = st.radio("Role", [role.value for role in _ROLES], captions=list(_ROLES.values()))
    if st.form_submit_button("Add", type="primary"):
        with widgets.explained():
            _finish_with(people.add_person(view.project, name, Role(role), email=email))


def _finish_with(invitation: Invitation) -> None:
    st.session_state[_INVITED] = [invitation]
    st.rerun()


def _tasks(view: View, names: list[str]) -> None:
    widgets.heading("Who labels what", level=3)
    given = people.given_tasks(view.project)
    widgets.table(["Name", "Labels only"], [[name, listed(own, 50)] for name, own in given.items()])
    who, what = st.columns([1, 2])
    name = who.selectbox("Whose tasks", names, names.index(view.person.name))
    tasks = what.multiselect("Tasks to label", view.tasks, given.get(name), key=f"tasks of {name}")
    st.caption(
        "With none, an annotator labels every task. A maintainer who labels a task sees nothing else of it "
        "until they have finished their rows, so import, sample and write the guideline first. They get "
        "no row that a colleague has already labelled."
    )
    if st.button("Give these tasks"):
        barred = people.give_tasks(view.project, name, tasks)
        widgets.finish(reports.given_tasks_sentence(name, tasks, barred, 50))


def _known_answers(view: View) -> None:
    widgets.heading("Practice and attention", view.task, 3)
    items = known_answers.list_exercises(view.project, view.task)
    widgets.report(*exercise_blocks(items, known_answers.exercise_results(view.project, view.task)))
    with st.expander("Set items aside, with their known answers"), widgets.explained():
        st.caption(
            "Practice comes first, and shows the right answer. Checks of attention are mixed in, unmarked."
        )
        purpose = st.radio("For", get_args(known_answers.ExercisePurpose), None, horizontal=True)
        file = widgets.uploaded("Known answers: item, label, why and, for a form, question")
        if file and purpose:
            with file as given:
                count = known_answers.add_exercises(view.project, view.task, given, purpose)
            widgets.finish_upload(f"Set {counted(count, 'item')} aside for {purpose}.")
        item = st.selectbox("Or return one", [each.item for each in items], None) if items else None
        if item and st.button("Return it"):
            known_answers.remove_exercise(view.project, view.task, item)
            widgets.finish(f"{item} is an ordinary item again.")


def _change(view: View, others: dict[str, ListedPerson]) -> None:
    widgets.heading("Change access", level=3)
    person = others[name := st.selectbox("Person", list(others))]
    with st.container(horizontal=True):
        reissue = st.button("Reissue the link")
        revoke = person.access == "active" and st.button("Revoke the link")
    st.caption("Their old link stops at once. Their labels stay.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        roles = [each.value for each in _ROLES if each != person.role]
        role = st.selectbox("Another role", roles, None, key=f"role of {name} {person.role}")
        is_moved = st.button("Change it", disabled=not role)
    with widgets.explained():
        if reissue:
            _finish_with(people.reissue_link(view.project, name))
        if revoke:
            people.revoke_link(view.project, name)
            widgets.finish(f"Revoked the link of {name}.")
        if is_moved and role:
            people.change_role(view.project, name, Role(role))
            widgets.finish(f"The role of {name} is now {role}.")
        if view.tasks and view.task not in view.closed:
            _exclude(view, name)


def _exclude(view: View, name: str) -> None:
    undoing.exclusions(view)
    if not (labelled := people.count_labelled(view.project, view.task, name)):
        return
    if name in people.list_exclusions(view.project, view.task):
        return
    plan = (
        f"The labels of {name} would stop counting on {counted(labelled, 'row')} of {view.task}. "
        "This can be undone."
    )
    reason = st.text_input("Reason for excluding their labels from the chosen task")
    if asking.confirmed("Exclude their labels", lambda: plan, (view.task, name)):
        rows = people.exclude_person(view.project, view.task, name, reason)
        widgets.finish(f"Excluded the labels of {name} on {counted(rows, 'row')} of {view.task}.")
