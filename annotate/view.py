"""What a maintainer's page is given."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import StreamlitPage

from annotate import choosing, widgets
from annotate.addresses import asked_number, query_for, remembered
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.projects.status import Status
from keyvalidation.runs.stored import current_runs
from keyvalidation.splits import DEV, HELDOUT
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Person, Role

OPEN_PAGE = "open page"
_READ_UNASKED = 5000
_PAGE_FOR = {
    "import": ("import", "Import items"),
    "sample": ("sample", "Draw a sample"),
    "people": ("people", "Add people"),
    "label": ("agreement", "See progress"),
    "round": ("guideline", "Go on from the pilot"),
    "guideline": ("guideline", "Revise the guideline"),
    "adjudicate": ("adjudicate", "Adjudicate"),
    "match": ("adjudicate", "Match the answers"),
    "vote": ("vote", "Go to the vote"),
    "review": ("review", "Review"),
    "findings": ("findings", "See the findings"),
    "download": ("check-keys", "Get the checked file"),
    "freeze": ("freeze", "Go to the freeze"),
    "run": ("run", "Run a model"),
    "board": ("board", "See the board"),
}


@dataclass(frozen=True)
class View:
    project: Project  # signed in as `person`
    person: Person
    tasks: list[str]
    closed: list[str]  # the tasks that this maintainer has still to label
    archived: list[str]
    pages: dict[str, StreamlitPage] = field(default_factory=dict)
    version_place: DeltaGenerator | None = None  # beside the page's heading

    @property
    def task(self) -> str:
        return str(st.session_state["task"])

    @property
    def can_change(self) -> bool:
        """A viewer is offered nothing that changes or spends."""
        return self.person.role == Role.MAINTAINER

    def go_to(self, page: str, **query: object) -> NoReturn:
        st.switch_page(self.pages[page], query_params=query_for(page, **query))

    def button_to(
        self, page: str, label: str, task: str | None = None, key: str = "", is_next: bool = False
    ) -> None:
        """No button leads to a page that this person does not have. The next step stands out."""
        if page not in self.pages:
            return
        look: Any = {"type": "primary" if is_next else "secondary"}
        if st.button(label, key=f"to {page} {task} {label}{key}", **look):
            self.go_to(page, task=task)

    def link_to(self, page: str, label: str, **look: Any) -> None:
        st.page_link(self.pages[page], label=label, query_params=query_for(page), **look)

    def say_empty(self, text: str, page: str, label: str) -> None:
        """Say why there is nothing to show, with the step that changes that."""
        with widgets.answer(text):
            self.button_to(page, label, is_next=True)

    def say_closed(self, task: str) -> None:
        widgets.notice(
            "You are one of this task's annotators, so its labels, keys and votes are closed to you until "
            "you have finished your rows. To step down instead, change your tasks on the People page."
        )
        self.button_to("label", "Label your rows", task)

    def button_to_step(self, status: Status, key: str = "", is_next: bool = True) -> None:
        """The step that the open page is for needs no button."""
        page, label = _PAGE_FOR[status.next.stage]
        if page != st.session_state.get(OPEN_PAGE):
            self.button_to(page, label, status.task, key, is_next)

    def go_to_step(self, status: Status) -> NoReturn:
        self.go_to(_PAGE_FOR[status.next.stage][0], task=status.task)

    def wants(self, label: str, size: int) -> bool:
        """Whether to do work that reads `size` rows. Past a point, it waits for a button."""
        name = f"wants {label} {self.task}"
        if size > _READ_UNASKED and not st.session_state.get(name):
            st.session_state[name] = st.button(label, key=f"button {name}")
        return size <= _READ_UNASKED or bool(st.session_state[name])

    def chosen_version(self) -> FrozenVersion | None:
        """Offer the task's frozen versions, or say how to make one.

        The address always names the version, so that it shows the same after the next freeze.
        """
        numbers = [each["version"] for each in reversed(list_versions(self.project, self.task))]
        if not numbers:
            said = "This task has no frozen version yet. Models are scored on one."
            self.say_empty(said, "freeze", "Go to the freeze")
            return None
        number = asked if (asked := asked_number("version")) in numbers else numbers[0]
        if number != asked:
            st.query_params["version"] = str(number)
        if numbers[1:] and self.version_place:
            self.version_place.selectbox(
                "Version",
                numbers,
                format_func=lambda each: f"Version {each}{'' if each == numbers[0] else ', older'}",
                width=150,
                label_visibility="collapsed",
                **remembered("version", number, "page", "split"),
            )
        return open_version(self.project, self.task, number)

    def chosen_split(self, dataset: FrozenVersion) -> str:
        """Offer a maintainer the held-out rows too, if a model has been scored on them."""
        if not (self.can_change and current_runs(self.project, dataset, HELDOUT)):
            return DEV
        return choosing.segments("Rows", "split", {DEV: "Dev rows", HELDOUT: "Held-out rows"})
