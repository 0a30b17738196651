"""Who sees which pages. This only spares people dead ends: the core enforces the roles."""

from functools import partial
from itertools import chain

import streamlit as st

from annotate import asking, widgets
from annotate.api import CHECKS
from annotate.oidc import offer_sign_in
from annotate.places import PLACES, AppPage
from annotate.signin import as_visitor
from annotate.view import View
from keyvalidation.analysis.deciding.checking import tasks_to_check
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.labeling.queue.assigning import open_tasks
from keyvalidation.labeling.tasks import current_name, list_tasks, task_traits
from keyvalidation.labeling.team import closed_tasks, given_tasks
from keyvalidation.people.directory import whoami
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.errors import explain
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Person, Role
from keyvalidation.wording import quoted

_WAS_SIGNED_IN = "this tab was signed in"
_IS_LABELLING = "this tab shows the workbench"


def show_app(served: Project) -> None:
    st.set_page_config(page_title="answerkey", layout="wide", initial_sidebar_state=230)
    widgets.apply_styles()
    project = as_visitor(served, st.context.cookies).reached_at(st.context.headers.get("origin"))
    try:
        person = whoami(project)
    except AnswerkeyError as error:
        st.title("answerkey", anchor=False)
        no_link = isinstance(error, Denied) and not project.token
        said = "Open your personal link to sign in. A maintainer can make you one."
        widgets.notice(said if no_link else explain(error, Surface.PAGE))
        if isinstance(error, Denied) and (st.context.locale or "").startswith("zh"):
            widgets.notice(
                "请打开你的个人链接来登录。如果没有链接，或者链接已失效，请向维护者索取。"
            )
        if isinstance(error, Denied) and served.settings.oidc:
            offer_sign_in(served, st.session_state.get(_WAS_SIGNED_IN, False))
        return
    st.session_state[_WAS_SIGNED_IN] = True
    if person.role == Role.MAINTAINER:
        with widgets.explained():
            _maintain(project, person)
    else:
        with widgets.explained():
            _annotate(project, person)


def _annotate(project: Project, person: Person) -> None:
    """An annotator's link leads to their rows or, if they have none, to any replies to check.

    The choice stays in the address, since a rerun must not take the page from under them.
    """
    asked, own = st.query_params, {"person": person.handle, "name": person.shown}
    if "check" not in asked and "task" not in asked and not st.session_state.get(_IS_LABELLING):
        checks = tasks_to_check(project)
        if checks and not any(open_tasks(project).values()):
            asked["check"] = next(iter(checks))
    st.session_state[_IS_LABELLING] = "check" not in asked
    if "check" in asked:
        widgets.mount("desk", task=asked["check"], stage=CHECKS, hasCriteria=True, **own)
    else:
        widgets.mount("workbench", **own)


def _maintain(project: Project, person: Person) -> None:
    archived = list_tasks(project, archived=True)
    tasks = [*list_tasks(project, archived=False), *archived]
    view = View(project, person, tasks, closed_tasks(project), archived)
    for each in chain(*PLACES.values()):
        draw = partial(_draw, view, each)
        view.pages[each.path] = st.Page(
            draw, title=each.title, url_path=each.path, default=not view.pages
        )
    if person.name in given_tasks(project):
        draw = partial(
            widgets.mount, "workbench", person=person.handle, name=person.shown, maintains=True
        )
        view.pages["label"] = st.Page(draw, title="Label", url_path="label")
    page = st.navigation(list(view.pages.values()), position="hidden")
    with st.sidebar:
        if tasks:
            _choose_task(view)
        with st.container(key="places", gap=None):
            _places(view, page.title)
        st.text(f"Signed in as {person.shown}")
        widgets.mount("sign-out")
        widgets.mount("tables")
        widgets.mount("page-figures")
    page.run()


def _choose_task(view: View) -> None:
    state, linked = st.session_state, st.query_params.get("task")
    if linked and "task" not in state and not (linked := current_name(view.project, linked)):
        widgets.say_next(f"There is no task {quoted(st.query_params['task'])}.", "warning")
        st.query_params.clear()
    asked = (state.pop("new task", None), state.get("task"), linked)
    # Set on every run: a browser that missed an interrupted one would send back the first task.
    state["task"] = next((each for each in asked if each in view.tasks), view.tasks[0])
    chosen = st.selectbox(
        "Task",
        view.tasks,
        format_func=lambda name: f"{name} (archived)" if name in view.archived else name,
        key="task",
        on_change=st.query_params.clear,  # the address's filters and row are the other task's
    )
    if st.query_params.get("task") != chosen:
        st.query_params["task"] = chosen


def _offered(view: View, pages: list[AppPage]) -> list[AppPage]:
    if not view.tasks:
        return [each for each in pages if not each.of_task]
    traits = task_traits(view.project, view.task)
    return [each for each in pages if each.applies(traits)]


def _places(view: View, title: str) -> None:
    for name, pages in PLACES.items():
        if offered := _offered(view, pages):
            is_here = any(each.title == title for each in pages)
            with st.container(key="here" if is_here else None):
                view.link_to(offered[0].path, name, "stretch")
    if "label" in view.pages:
        view.link_to("label", "Label", "stretch")


def _draw(view: View, page: AppPage) -> None:
    beside = _offered(view, next(pages for pages in PLACES.values() if page in pages))
    with st.container(horizontal=True, vertical_alignment="center", key="top"):
        widgets.heading(page.title, view.task if page.of_task and view.tasks else "")
        with st.container(horizontal=True, key="tabs", width="content", gap=None):
            for each in beside if beside[1:] else ():
                with st.container(key="open" if each is page else None, width="content"):
                    view.link_to(each.path, each.title)
    with widgets.after_finish() as top, widgets.explained(), st.spinner("Working", show_time=True):
        with top:
            st.session_state["was stopped"] = asking.was_stopped()
        if page.of_task and not view.tasks:
            widgets.notice("There is no task yet. Add one on the home page.")
        elif page.of_task and view.task in view.closed:
            view.say_closed(view.task)
        else:
            page.show(view)
