"""Loading a task with its current guideline and round."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import bindparam, func
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.checks import Check, parse_check
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.types.text import TextCheck
from keyvalidation.content.types import (
    ACCEPT,
    Content,
    Panel,
    Prompt,
    Scheme,
    last_turn,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical
from keyvalidation.questions import KINDS
from keyvalidation.questions.answer_keys import json_in
from keyvalidation.questions.base import Kind
from keyvalidation.questions.choices import Choices
from keyvalidation.questions.form_answers import NO_KEY
from keyvalidation.questions.forms import FormQuestion, TaskForm, prompt_for
from keyvalidation.questions.guideline import scheme_from
from keyvalidation.store.engines import also_hold
from keyvalidation.store.locks import as_annotator
from keyvalidation.store.project import Project
from keyvalidation.store.seats import require_open
from keyvalidation.store.tables import Guideline, Item, Role, Round, Task
from keyvalidation.wording import listed, quoted, suggestion

_OF_THE_OLD_KEY = ("aliases", "accepted", "rejected", "passes", "fails", "places")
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
        == select(func.max(_rounds.number))
        .where(_rounds.task_id == Task.id, col(_rounds.voided_by).is_(None))
        .scalar_subquery(),
    )
)
_EARLIER = (
    select(Guideline)
    .where(Guideline.task_id == bindparam("task"), Guideline.base == bindparam("base"))
    .where(Guideline.version < bindparam("version"))
    .order_by(col(Guideline.version).desc())
)
_Value = TypeVar("_Value", str, str | None)


class StoredLabel(NamedTuple):
    """A `Label` as it is read, with today's names in its values."""

    id: int
    item_id: int
    person_id: int
    round: int
    revision: int
    value: str | None
    answers: dict[str, str] | None
    passed: str | None
    note: str
    source: str
    guideline: int
    swapped: bool | None
    seconds: float | None
    voided_by: int | None
    created_at: float


@dataclass(frozen=True)
class CurrentTask:
    """A task with its guideline and round. One without a form has a single question, called ""."""

    record: Task
    guideline: Guideline
    round: Round
    question: FormQuestion | None = None  # the finding that it is narrowed to
    earlier: tuple[Guideline, ...] = ()  # that differ only by single labels, the latest first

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

    @cached_property
    def asked(self) -> FormQuestion | None:
        """The question of a form that `kind` and `scheme` belong to."""
        return self.question or (self.form.key if self.form else None)

    @property
    def whole(self) -> "CurrentTask":
        return replace(self, question=None) if self.question else self

    def about(self, name: str | None) -> "CurrentTask":
        """The task as if it asked only this question. Its rows are then for reading alone."""
        if not name:
            return self
        if not self.form:
            raise AnswerkeyError(
                f"{self.name} has no form, so it asks only one question. Leave it out.",
                code="does_not_apply",
                option="question",
            )
        return self.questions.get(name) or self.questions[self.form.question(name).name]

    @cached_property
    def questions(self) -> "dict[str, CurrentTask]":
        """The task as narrowed to each of its questions, in their order."""
        if not self.form:
            return {"": self}
        return {
            each.name: replace(self, question=None if each.key else each)
            for each in self.form.questions
        }

    @cached_property
    def criteria(self) -> "list[CurrentTask]":
        """The task as narrowed to each of its criteria."""
        return [self.questions[each.name] for each in self.form.criteria] if self.form else []

    @property
    def on_pairs(self) -> "CurrentTask":
        """The task as narrowed to the question that says which of two responses is better."""
        return next((each for each in self.criteria if each.kind.preferences), self)

    def on_criteria(self, answers: Mapping[str, str | None]) -> str:
        """Put the answers to the criteria in one line, which stands where another task has a key."""
        names = (each.finding for each in self.criteria)
        return "; ".join(f"{name}: {answers[name]}" for name in names if answers.get(name))

    def passes(self, value: str) -> bool | None:
        """Whether an answer to this question passes. None if the question is no criterion."""
        return value in self.asked.passing if self.asked and self.asked.passing else None

    @cached_property
    def asked_name(self) -> str:
        return self.asked.name if self.asked else ""

    @property
    def finding(self) -> str:
        """The name of the question that the task is narrowed to, or "" for the key."""
        return self.question.name if self.question else ""

    def under(self, guideline: Guideline) -> "CurrentTask":
        """The task as it was under another version of its guideline."""
        return CurrentTask(self.record, guideline, self.round)

    @cached_property
    def under_each_label_set(self) -> "list[CurrentTask]":
        """The task as it is, and then as it was before each change to a label."""
        return [self, *map(self.under, self.earlier)]

    @cached_property
    def choices(self) -> Choices:
        return Choices(**self.guideline.choices.get(self.asked_name, {}))

    def named(self, value: _Value) -> _Value:
        """Put today's names into a value from the record."""
        return self._renamed(value, self.choices.names)

    def identified(self, value: _Value, identities: Mapping[str, str] | None = None) -> _Value:
        """Put identities in place of the labels' names, as the record stores a value."""
        return self._renamed(value, identities or self.choices.identities)

    def _renamed(self, value: _Value, names: Mapping[str, str]) -> _Value:
        if value and names and self.scheme.labels:
            return self.kind.values.renamed(value, names)
        return value

    def named_answers(self, answers: Mapping[str, str]) -> dict[str, str]:
        own = self.questions
        return {
            name: own[name].named(each) if name in own else each for name, each in answers.items()
        }

    def identified_answers(self, answers: Mapping[str, str]) -> dict[str, str]:
        return {name: self.questions[name].identified(each) for name, each in answers.items()}

    def value_of(self, label: StoredLabel) -> str | None:
        """What a person answered to this question. None if they passed, or were not asked it."""
        return self.answers_of(label).get(self.asked.name) if self.asked else label.value

    def values_of(self, labels: Iterable[StoredLabel]) -> list[str]:
        return [value for value in map(self.value_of, labels) if value is not None]

    def answers_of(self, label: StoredLabel) -> Mapping[str, str]:
        """A label that was given without a form answers the key question."""
        if label.answers is not None or not label.value:
            return label.answers or {}
        if not self.form:
            return {"": label.value}
        return {self.form.key.name: label.value} if self.form.key else {}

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
        if not self.record.shown:
            return {}
        wanted = {name.casefold() for name in self.record.shown}
        return {name: str(text) for name, text in sorted(meta.items()) if name.casefold() in wanted}

    def is_value(self, item: Item, value: str) -> bool:
        """Whether the text is a value of this task. A label that has been removed is not."""
        if self.form and value == NO_KEY:
            return True
        try:
            return self.kind.values.parse(value, self.content(item), self.scheme) == value
        except AnswerkeyError:
            return False

    def fits(self, item: Item, answers: Mapping[str, str]) -> bool:
        """Whether each of the answers is to a question of this task, and is a value of it."""
        own = self.questions
        return all(name in own and own[name].is_value(item, each) for name, each in answers.items())

    def prompt(self, item: Item, swapped: bool = False) -> Prompt:
        return prompt_for(self.kind, self.form, self.content(item), self.scheme, swapped)

    def check(self, item: Item, key: str) -> Check:
        """The check for a key. An imported check stands while its key does."""
        content = self.content(item)
        check = self._check(item, key, content).with_tools(content.tools)
        return check.with_question(last_turn(content), content.context)

    def _check(self, item: Item, key: str, content: Content) -> Check:
        if item.check is None:
            if key == item.exact_key:
                return TextCheck(value=key, markers=self.scheme.markers)
            return self.kind.prompting.check(key, content, self.scheme)
        own = parse_check(item.check).for_row(content.context, self.scheme.markers)
        normal = partial(self.kind.values.normal, content=content)
        is_spelled_out = json_in(key) is not None and key != item.key
        if not is_spelled_out and (content.open_ended or normal(key) == normal(item.key or "")):
            return own
        derived = self.kind.prompting.check(key, content, self.scheme)
        if not is_spelled_out and derived.type in (own.type, "written", "math"):
            with suppress(AnswerkeyError):  # a corrected key keeps the type and tolerance if it can
                fields = own.to_json()
                kept = {name: fields[name] for name in fields if name not in _OF_THE_OLD_KEY}
                return parse_check({**kept, "value": derived.key})
        return derived.for_row(content.context, getattr(own, "markers", ()))

    def panels(self, item: Item, swapped: bool = False, key: str | None = None) -> list[Panel]:
        """What a person is shown. Models never see the check of an open-ended row."""
        content = self.content(item)
        panels = (self.form.task_kind if self.form else self.kind).layout.panels(content, swapped)
        if content.open_ended and not self.question:
            panels.append(Panel.of("Check", expected_by(self.check(item, key or ACCEPT))))
        return panels


def one_question(task: CurrentTask, name: str | None) -> CurrentTask:
    """Narrow a task to the question that is named, or else to its key or its sole criterion."""
    if name or not task.criteria:
        return task.about(name)
    if len(task.criteria) > 1:
        raise AnswerkeyError(
            f"Say which question is meant: {listed(each.finding for each in task.criteria)}.",
            code="does_not_apply",
            option="question",
        )
    return task.criteria[0]


def task_names(session: Session, archived: bool | None = None) -> list[str]:
    """List the tasks in their order. By default, archived ones are among them."""
    wanted = [] if archived is None else [Task.archived == archived]
    return list(session.exec(select(Task.name).where(*wanted).order_by(col(Task.id))))


def task_id_of(session: Session, name: str) -> int | None:
    return session.exec(select(Task.id).where(Task.name == name)).first()


def load_task(session: Session, name: str, shows_nothing: bool = False) -> CurrentTask:
    """Only work that `shows_nothing` of labels, keys or votes gets a task that is closed to its actor."""
    if not shows_nothing:
        require_open(session, name)
    found = session.exec(_CURRENT, params={"name": name}).first()
    # An open workbench still has labels to save under a task's old name.
    is_annotator = session.info.get("role") == Role.ANNOTATOR
    if not found and is_annotator and (task := renamed_from(session, name)):
        also_hold(session.connection(), as_annotator(task.name))
        found = session.exec(_CURRENT, params={"name": task.name}).first()
    if not found:
        names = task_names(session)
        known = f" The tasks are {listed(names)}.{suggestion(name, names)}" if names else ""
        raise AnswerkeyError(
            f"There is no task {quoted(name)}.{known}", code="no_such_task" if names else "no_tasks"
        )
    record, guideline, round_ = found
    own = {"task": record.id, "base": guideline.base, "version": guideline.version}
    earlier = session.exec(_EARLIER, params=own) if guideline.base != guideline.version else ()
    return CurrentTask(record, guideline, round_, earlier=tuple(earlier))


@contextmanager
def read_task(project: Project, name: str) -> Iterator[tuple[Session, CurrentTask]]:
    with project.read() as session:
        yield session, load_task(session, name)


@contextmanager
def write_task(project: Project, name: str) -> Iterator[tuple[Session, CurrentTask]]:
    """Open a transaction that changes this task, and nothing that tasks share."""
    with project.write_task(name) as session:
        yield session, load_task(session, name)


def renamed_from(session: Session, name: str) -> Task | None:
    """The task that last had this name."""
    known = {
        each.former_names[name]: each
        for each in session.exec(select(Task))
        if each.former_names and name in each.former_names
    }
    return known[max(known)] if known else None
