"""Loading a task with its current guideline and round."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

from sqlalchemy import bindparam, func
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.checks import Check, parse_check
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.text import TextCheck
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.kinds import KINDS
from keyvalidation.kinds.answer_keys import json_in
from keyvalidation.kinds.base import Kind
from keyvalidation.kinds.content import (
    ACCEPT,
    Content,
    Panel,
    Prompt,
    Scheme,
    last_turn,
)
from keyvalidation.kinds.form_answers import NO_KEY
from keyvalidation.kinds.forms import FormQuestion, TaskForm, prompt_for
from keyvalidation.kinds.guideline import scheme_from
from keyvalidation.store.engines import also_hold
from keyvalidation.store.locks import as_annotator
from keyvalidation.store.seats import require_open
from keyvalidation.store.tables import Guideline, Item, Label, Role, Round, Task
from keyvalidation.wording import listed, quoted, suggestion

_OF_THE_OLD_KEY = ("aliases", "accepted", "rejected", "passes", "fails", "places")
_ONCE_TEXT = ("written", "math", "json_value", "tool_calls")
_form_of = lru_cache(maxsize=64)(TaskForm.model_validate_json)
_scheme_from = lru_cache(maxsize=256)(scheme_from)
_guidelines, _rounds = aliased(Guideline), aliased(Round)
# Statements that every save needs are built once, since building one costs more than running it.
_CURRENT = (
    select(Task, Guideline, Round)
    .join(Guideline)
    .join(Round, col(Round.task_id) == Task.id)
    .where(
        Task.name == bindparam("name"),
        Guideline.version
        == select(func.max(_guidelines.version))
        .where(_guidelines.task_id == Task.id)
        .scalar_subquery(),
        Round.number
        == select(func.max(_rounds.number)).where(_rounds.task_id == Task.id).scalar_subquery(),
    )
)


@dataclass(frozen=True)
class EarlierLabels:
    """An earlier guideline that differs from today's only in its labels, so work under it stands.

    `renames` lead from its labels to today's, each as the question, the old label and the new.
    """

    guideline: Guideline
    renames: tuple[tuple[str | None, str, str], ...]


@dataclass(frozen=True)
class CurrentTask:
    record: Task
    guideline: Guideline
    round: Round
    question: FormQuestion | None = None  # the finding that it is narrowed to
    earlier: tuple[EarlierLabels, ...] = ()  # the latest first

    @property
    def id(self) -> int:
        return self.record.id

    @property
    def name(self) -> str:
        return self.record.name

    @cached_property
    def kind(self) -> Kind:
        if not self.form:
            return KINDS[self.record.kind]
        return self.form.kinds[self.question.name] if self.question else self.form.task_kind

    @cached_property
    def form(self) -> TaskForm | None:
        return _form_of(canonical(self.guideline.form)) if self.guideline.form else None

    @property
    def asked(self) -> FormQuestion | None:
        """The question of a form that `kind` and `scheme` belong to."""
        return self.question or (self.form.key if self.form else None)

    @property
    def whole(self) -> "CurrentTask":
        return replace(self, question=None)

    def about(self, name: str | None) -> "CurrentTask":
        """The task as if it asked only this question. Its rows are then for reading alone."""
        if name is None:
            return self
        if not self.form:
            raise AnswerkeyError(
                f"{self.name} has no form, so it asks only one question. Leave it out.",
                code="does_not_apply",
                option="question",
            )
        question = self.form.question(name)
        return replace(self, question=None if question.key else question)

    @cached_property
    def under_each_label_set(self) -> "list[tuple[CurrentTask, EarlierLabels]]":
        """The task as it is, and then as it was before each change to its labels."""
        return [
            (self, EarlierLabels(self.guideline, ())),
            *(
                (CurrentTask(self.record, each.guideline, self.round), each)
                for each in self.earlier
            ),
        ]

    def in_todays_labels(self, value: str, earlier: EarlierLabels) -> str:
        for question, old, new in earlier.renames:
            if question == (self.asked.name if self.asked else None):
                value = self.kind.values.renamed(value, old, new)
        return value

    def value_of(self, label: Label) -> str | None:
        """What a person answered to this question. None if they passed, or were not asked it."""
        return self.answers_of(label).get(self.asked.name) if self.asked else label.value

    def values_of(self, labels: Iterable[Label]) -> list[str]:
        return [value for value in map(self.value_of, labels) if value is not None]

    def answers_of(self, label: Label) -> Mapping[str, str]:
        """A label from before the task had a form answers the key question."""
        key = self.form and self.form.key
        return label.answers or (
            {key.name: label.value} if key and label.value and label.answers is None else {}
        )

    @cached_property
    def scheme(self) -> Scheme:
        return self.scheme_of(self.asked)

    def scheme_of(self, question: FormQuestion | None) -> Scheme:
        labels = question.labels if question else tuple(self.guideline.labels)
        scheme = _scheme_from(self.guideline.text, labels, tuple(self.record.markers))
        return replace(scheme, ask=question.ask if question else "", language=self.record.language)

    def content(self, item: Item) -> Content:
        return Content(**item.content, shown=self.shown(item.meta))

    def shown(self, meta: Mapping[str, Any]) -> dict[str, str]:
        if not (wanted := {name.casefold() for name in self.record.shown}):
            return {}
        return {name: str(text) for name, text in sorted(meta.items()) if name.casefold() in wanted}

    def is_value(self, item: Item, value: str) -> bool:
        """Whether the text is a value of this task. A label that has been removed is not."""
        if self.form and value == NO_KEY:
            return True
        try:
            return self.kind.values.parse(value, self.content(item), self.scheme) == value
        except AnswerkeyError:
            return False

    def is_answered(self, item: Item, label: Label) -> bool:
        """Whether a label says something, and all of it is still a value of this task."""
        if not (self.form and label.answers):
            return label.value is not None and self.is_value(item, label.value)
        known = self.form.kinds
        return all(
            name in known and self.about(name).is_value(item, each)
            for name, each in label.answers.items()
        )

    def prompt(self, item: Item, swapped: bool = False) -> Prompt:
        return prompt_for(self.kind, self.form, self.content(item), self.scheme, swapped)

    def check(self, item: Item, key: str) -> Check:
        """The check for a key. An imported check stands while its key does."""
        content = self.content(item)
        return self._check(item, key, content).with_question(last_turn(content), content.context)

    def _check(self, item: Item, key: str, content: Content) -> Check:
        if item.check is None:
            derived = self.kind.prompting.check(key, content, self.scheme)
            if key == item.released_key and derived.type in _ONCE_TEXT:
                return TextCheck(value=key, markers=self.scheme.markers)
            return derived
        own = parse_check(item.check).for_row(content.context, self.scheme.markers)
        normal = partial(self.kind.values.normal, content=content)
        is_spelled_out = json_in(key) is not None and key != item.key
        if not is_spelled_out and (content.open_ended or normal(key) == normal(item.key or "")):
            return own
        derived = self.kind.prompting.check(key, content, self.scheme)
        if not is_spelled_out and derived.type in (own.type, "written", "math"):
            with suppress(AnswerkeyError):  # a corrected key keeps the type and tolerance if it can
                kept = {
                    name: value
                    for name, value in own.to_json().items()
                    if name not in _OF_THE_OLD_KEY
                }
                return parse_check({**kept, "value": derived.key})
        return derived.for_row(content.context, getattr(own, "markers", ()))

    def panels(self, item: Item, swapped: bool = False, key: str | None = None) -> list[Panel]:
        """What a person is shown. Models never see the check of an open-ended row."""
        content = self.content(item)
        panels = (self.form.task_kind if self.form else self.kind).layout.panels(content, swapped)
        if content.open_ended and not self.question:
            panels.append(Panel.of("Check", expected_by(self.check(item, key or ACCEPT))))
        return panels


def task_names(session: Session, archived: bool | None = None) -> list[str]:
    """By default, the archived and the others alike."""
    wanted = [] if archived is None else [Task.archived == archived]
    return list(session.exec(select(Task.name).where(*wanted).order_by(col(Task.id))))


def load_task(session: Session, name: str, shows_nothing: bool = False) -> CurrentTask:
    """Only work that `shows_nothing` of labels, keys or votes gets a task that is closed to its actor."""
    if not shows_nothing:
        require_open(session, name)
    found = session.exec(_CURRENT, params={"name": name}).first()
    # An open workbench still has labels to save under a task's old name.
    if (
        not found
        and session.info.get("role") == Role.ANNOTATOR
        and (task := renamed_from(session, name))
    ):
        also_hold(session.connection(), as_annotator(task.name))
        found = session.exec(_CURRENT, params={"name": task.name}).first()
    if not found:
        names = task_names(session)
        known = f" The tasks are {listed(names)}.{suggestion(name, names)}" if names else ""
        raise AnswerkeyError(
            f"There is no task {quoted(name)}.{known}", code="no_such_task" if names else "no_tasks"
        )
    return CurrentTask(*found, earlier=tuple(_earlier_labels(session, found[1])))


def _earlier_labels(session: Session, guideline: Guideline) -> Iterator[EarlierLabels]:
    renames: tuple[tuple[str | None, str, str], ...] = ()
    while change := guideline.label_change:
        if change.get("old") and change.get("new"):
            renames = ((change["question"], change["old"], change["new"]), *renames)
        guideline = session.get_one(Guideline, (guideline.task_id, change["from"]))
        yield EarlierLabels(guideline, renames)


def renamed_from(session: Session, name: str) -> Task | None:
    """The task that last had this name."""
    known = {
        each.former_names[name]: each
        for each in session.exec(select(Task))
        if each.former_names and name in each.former_names
    }
    return known[max(known)] if known else None
