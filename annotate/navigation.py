"""Who sees which pages. This only spares people dead ends: the core enforces the roles."""

from dataclasses import replace
from functools import partial
from html import escape
from itertools import chain
from pathlib import Path

import streamlit as st

from annotate import asking, widgets
from annotate.api import CHECKS
from annotate.oidc import offer_sign_in
from annotate.places import ICONS, PLACES, AppPage
from annotate.signin import as_visitor
from annotate.view import OPEN_PAGE, View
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

_LOGO = Path(__file__).with_name("ui") / "logo.svg"
_NAME = '<p class="ak-name"><img src="ui/logo.svg" alt="">answerkey</p>'
_WAS_SIGNED_IN = "this tab was signed in"
_IS_LABELLING = "this tab shows the workbench"


def show_app(served: Project) -> None:
    st.set_page_config(
        page_title="answerkey", page_icon=_LOGO, layout="wide", initial_sidebar_state=216
    )
    widgets.apply_styles()
    project = as_visitor(served, st.context.cookies).reached_at(st.context.headers.get("origin"))
    try:
        person = whoami(project)
    except AnswerkeyError as error:
        st.html(_NAME)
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
    with widgets.explained():
        (_annotate if person.role == Role.ANNOTATOR else _browse)(project, person)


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


def _browse(project: Project, person: Person) -> None:
    archived = list_tasks(project, archived=True)
    tasks = [*list_tasks(project, archived=False), *archived]
    view = View(project, person, tasks, closed_tasks(project), archived)
    for each in chain(*PLACES.values()):
        if not (view.can_change or each.for_viewers):
            continue
        draw = partial(_draw, view, each)
        view.pages[each.path] = st.Page(
            draw, title=each.title, url_path=each.path, default=not view.pages
        )
    if view.can_change and person.name in given_tasks(project):
        draw = partial(
            widgets.mount, "workbench", person=person.handle, name=person.shown, maintains=True
        )
        view.pages["label"] = st.Page(draw, title="Label", url_path="label")
    page = st.navigation(list(view.pages.values()), position="hidden")
    with st.sidebar:
        st.html(_NAME)
        if tasks:
            _choose_task(view)
        with st.container(key="places", gap=None):
            _places(view, page.title)
        st.html(f'<p class="ak-who">Signed in as {escape(person.shown)}</p>')
        widgets.mount("sign-out")
        widgets.mount("tables")
        widgets.mount("addresses")
        widgets.mount("page-figures")
    page.run()


def _choose_task(view: View) -> None:
    """The address says which task is shown. One that names none shows the last."""
    state, linked = st.session_state, st.query_params.get("task")
    if linked and linked not in view.tasks and not (linked := current_name(view.project, linked)):
        if "task" not in state:
            widgets.say_next(f"There is no task {quoted(st.query_params['task'])}.", "warning")
        st.query_params.clear()
    if (new := state.pop("new task", None)) and new != linked:
        st.query_params.clear()
    # Set on every run: a browser that missed an interrupted one would send back the first task.
    asked = (new, linked, state.get("task"))
    state["task"] = next((each for each in asked if each in view.tasks), view.tasks[0])
    chosen = st.selectbox(
        "Task",
        view.tasks,
        format_func=lambda name: f"{name} (archived)" if name in view.archived else name,
        key="task",
        # The address's filters and row are the other task's.
        on_change=lambda: st.query_params.from_dict({"task": state["task"]}),
    )
    if st.query_params.get("task") != chosen:
        st.query_params["task"] = chosen


def _offered(view: View, pages: list[AppPage]) -> list[AppPage]:
    own = [each for each in pages if each.path in view.pages]
    if not view.tasks:
        return [each for each in own if not each.of_task and each.path != "new"]
    traits = task_traits(view.project, view.task)
    return [each for each in own if each.applies(traits)]


def _places(view: View, title: str) -> None:
    def link(path: str, name: str) -> None:
        view.link_to(path, name, width="stretch", icon=f":material/{ICONS[name]}:")

    for name, pages in PLACES.items():
        if offered := _offered(view, pages):
            is_here = any(each.title == title for each in pages)
            with st.container(key="here" if is_here else None):
                link(offered[0].path, name)
    if "label" in view.pages:
        link("label", "Label")


def _draw(view: View, page: AppPage) -> None:
    beside = _offered(view, next(pages for pages in PLACES.values() if page in pages))
    task = view.task if page.of_task and view.tasks else ""
    st.session_state[OPEN_PAGE] = page.path
    st.set_page_config(page_title=" · ".join(filter(None, [page.title, task, "answerkey"])))
    with st.container(horizontal=True, vertical_alignment="center", key="top"):
        widgets.heading(page.title, task)
        view = replace(view, version_place=st.container(width="content"))
        with st.container(horizontal=True, key="tabs", width="content", gap=None):
            for each in beside if beside[1:] else ():
                with st.container(key="open" if each is page else None, width="content"):
                    view.link_to(each.path, each.title)
    with widgets.after_finish() as top, widgets.explained(), st.spinner("Working", show_time=True):
        with top:
            st.session_state["was stopped"] = asking.was_stopped()
        if page.of_task and not view.tasks:
            view.say_empty("There is no task yet.", "new", "Start from a file")
        elif page.of_task and view.task in view.closed:
            view.say_closed(view.task)
        else:
            page.show(view)
