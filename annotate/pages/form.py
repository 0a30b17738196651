"""Building a task's form, with the annotator's view beside it."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st
from pydantic_core import to_jsonable_python

from annotate import undoing, widgets
from annotate.view import View
from keyvalidation.labeling.form_drafts import CurrentForm, current_form, preview_card, tools_called
from keyvalidation.labeling.form_files import STARTING_FORMS, form_text, read_form, starting_form
from keyvalidation.labeling.guidelines import revise_guideline
from keyvalidation.questions.form_kinds import QUESTION_KINDS
from keyvalidation.questions.forms import (
    MAX_QUESTIONS,
    TaskForm,
    checked_form,
    labels_of,
    settings_for,
)
from keyvalidation.questions.highlight import MARKABLE
from keyvalidation.reports.labels.labeling import revision_plan, revision_sentence
from keyvalidation.wording import counted

Fields = dict[str, Any]
_SWITCHES = {
    "otherwise": ("response", "Where it is not asked, the logged response is the key"),
    "about": ("input", "Models that answer it do not see the logged response"),
}


@dataclass
class _Draft:
    """It outlasts a visit to another page. Each question has an id of its own, for its widgets."""

    based_on: CurrentForm
    chinese: dict[str, str] = field(default_factory=dict)
    run: Fields | None = None
    run_id: str = ""
    is_edited: bool = False
    questions: dict[str, Fields] = field(default_factory=dict)
    titles: dict[str, str] = field(
        default_factory=dict
    )  # fixed, since a new title would fold its box

    def start_from(self, form: TaskForm) -> None:
        self.chinese, self.run_id = form.chinese, secrets.token_hex(4)
        self.run = form.run.model_dump(mode="json") if form.run else None
        self.questions = {
            secrets.token_hex(4): each.model_dump(mode="json") for each in form.questions
        }

        self.titles = {key: f"`{each['name']}`" for key, each in self.questions.items()}

    def add(self) -> None:
        name = f"question{len(self.questions) + 1}"
        self.questions[secrets.token_hex(4)] = {
            "name": name,
            "ask": "",
            "kind": "label",
            "labels": ["yes", "no"],
        }

    def move_up(self, place: int) -> None:
        entries = list(self.questions.items())
        entries.insert(place - 1, entries.pop(place))
        self.questions = dict(entries)


def show(view: View) -> None:
    now, name = current_form(view.project, view.task), f"form draft {view.task}"
    draft = st.session_state[name] = _brought_up_to_date(st.session_state.get(name), now)
    top = st.container()
    editor, preview = st.columns([2, 3], gap="medium")
    with editor:
        _other_start(draft)
        if draft.run is not None:
            draft.run = _run(draft.run_id, draft.run, tools_called(view.project, view.task))
        for place, (key, fields) in enumerate(list(draft.questions.items())):
            with st.expander(
                f"Question {place + 1} {draft.titles.get(key, '')}", key not in draft.titles
            ):
                draft.questions[key] = _question(
                    key, fields, list(draft.questions.values())[:place]
                )
                with st.container(horizontal=True):
                    st.button(
                        "Move up",
                        f"up {key}",
                        on_click=draft.move_up,
                        args=(place,),
                        disabled=not place,
                    )
                    st.button(
                        "Remove",
                        f"remove {key}",
                        on_click=draft.questions.__delitem__,
                        args=(key,),
                        disabled=len(draft.questions) == 1,
                    )
        with st.container(horizontal=True):
            is_full = len(draft.questions) >= MAX_QUESTIONS
            st.button("Add a question", on_click=draft.add, disabled=is_full)
            st.button("Discard my changes", on_click=st.session_state.__delitem__, args=(name,))
    draft.is_edited = True  # as it is if it cannot be read
    with top, widgets.explained():
        questions = list(draft.questions.values())
        form = checked_form({"questions": questions, "chinese": draft.chinese, "run": draft.run})
        draft.is_edited = form != draft.based_on.form
        said = f"Annotators answer {counted(len(now.form.questions), 'question')} about each row."
        with widgets.answer(
            f"{'Your changes are not saved yet.' if draft.is_edited else said} Once labelling has "
            "begun, new questions or labels start a new round. New wording does not.",
            "warning" if draft.is_edited else "info",
        ):
            widgets.download("Download it", form_text(form).encode(), f"{view.task}-form.toml")
            is_saved = st.button("Save the form", type="primary", disabled=form == now.form)
        revise = partial(
            revise_guideline,
            task_name=view.task,
            form=form,
            based_on=draft.based_on.version,
            confirmed=True,
        )
        if revision := undoing.after_preview(view, is_saved, "form", revise, revision_plan):
            del st.session_state[name]
            widgets.finish(revision_sentence(revision))
        with preview:
            card = preview_card(view.project, view.task, form)
            widgets.mount("preview", card=to_jsonable_python(card))


def _brought_up_to_date(draft: _Draft | None, now: CurrentForm) -> _Draft:
    """Only a change to the form itself can overtake a draft, and only one that has edits."""
    if draft and draft.based_on.form == now.form:
        draft.based_on = now
    elif not (draft and draft.is_edited):
        draft = _Draft(now)
        draft.start_from(now.form)
    return draft


def _other_start(draft: _Draft) -> None:
    with st.popover("Start from another form"), widgets.explained():
        for name, title in STARTING_FORMS.items():
            st.button(title, on_click=lambda name=name: draft.start_from(starting_form(name).form))
        if file := widgets.uploaded("Or a form's TOML file"):
            with file as given:
                draft.start_from(read_form(given.text(), given.name).form)
            widgets.finish_upload("Read the form. It is not saved yet.")


def _run(key: str, was: Fields, tools: list[str]) -> Fields:
    for name, value in was.items():
        st.session_state.setdefault(f"{name} {key}", value)
    actions = st.multiselect(
        "Tools that change something",
        list(dict.fromkeys([*was["actions"], *tools])),
        key=f"actions {key}",
        placeholder="None: only the criteria are scored",
        accept_new_options=True,
        help="Where people passed the logged run, a new run must make the same calls to these.",
    )
    failed_if = st.text_input(
        "A call did nothing if its result matches",
        key=f"failed_if {key}",
        help="A regular expression.",
    )
    return {"actions": actions, "failed_if": failed_if}


def _question(key: str, was: Fields, earlier: Sequence[Fields]) -> Fields:
    def kept(name: str, value: object) -> str:
        """The key of a widget that starts from the draft."""
        st.session_state.setdefault(f"{name} {key}", value)
        return f"{name} {key}"

    fields: Fields = {"ask": st.text_input("What it asks", key=kept("ask", was["ask"]))}
    left, right = st.columns(2)
    fields["name"] = left.text_input("Its name", key=kept("name", was["name"]))
    fields["kind"] = right.selectbox("Its kind", QUESTION_KINDS, key=kept("kind", was["kind"]))
    if "labels" in (settings := settings_for(fields["kind"], False, False)):
        typed = st.text_area(
            "Labels, one on each line", key=kept("labels", "\n".join(was.get("labels", ())))
        )
        fields["labels"] = [line.strip() for line in typed.splitlines() if line.strip()]
    if "marks" in settings:
        fields["marks"] = st.multiselect(
            "What can be marked", MARKABLE, key=kept("marks", was.get("marks") or ["response"])
        )
    fields["when"] = _conditions(was.get("when", {}), earlier, kept)
    if "key" in settings:
        fields["key"] = st.checkbox(
            "It is the key, which models are scored on", key=kept("key", was.get("key", False))
        )
    settings = settings_for(fields["kind"], bool(fields.get("key")), bool(fields["when"]))
    if "pass" in settings:
        offered = [*labels_of(fields["kind"], fields.get("labels", ())), *was.get("pass", ())]
        fields["pass"] = st.multiselect(
            "Answers that pass",
            list(dict.fromkeys(offered)),
            key=kept("pass", was.get("pass", [])),
            placeholder="None: it is not a criterion",
            help="A new bot is scored on whether its replies get one of these answers.",
        )
    if "optional" in settings and not fields.get("pass"):
        fields["optional"] = st.checkbox(
            "It is optional", key=kept("optional", was.get("optional", False))
        )
    for name, (value, text) in _SWITCHES.items():
        if name in settings and st.checkbox(text, key=kept(name, bool(was.get(name)))):
            fields[name] = value
    return fields


def _conditions(
    was: dict[str, list[str]], earlier: Sequence[Fields], kept: Callable[[str, object], str]
) -> dict[str, list[str]]:
    """A condition on a label that has gone stays on offer, so that the form's check names it."""
    chosen = [(name, label) for name, labels in was.items() for label in labels]
    offered = [
        (each["name"], label)
        for each in earlier
        for label in labels_of(each["kind"], each.get("labels", ()))
    ]
    when: dict[str, list[str]] = {}
    if options := list(dict.fromkeys([*offered, *chosen])):
        for name, label in st.multiselect(
            "Ask it only when",
            options,
            key=kept("when", chosen),
            format_func=" is ".join,
            placeholder="Always",
        ):
            when.setdefault(name, []).append(label)
    return when
