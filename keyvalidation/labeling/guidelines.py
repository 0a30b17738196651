"""Revising a guideline, and showing annotators what changed."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import exists, func
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.rounds import RoundRows, RoundStart, begin_round
from keyvalidation.labeling.tasks import checked_guideline
from keyvalidation.people.directory import signed_in_person
from keyvalidation.questions.choices import Choices
from keyvalidation.questions.forms import TaskForm, checked_form
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.seats import require_seat
from keyvalidation.store.tables import ActKind, Assignment, Guideline, Item, Label, Role, Row
from keyvalidation.tasks.current import CurrentTask, load_task, write_task
from keyvalidation.tasks.record import begin_act
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.tasks.rows import STANDS, row_ids
from keyvalidation.tasks.settle import count_votes_again, settle
from keyvalidation.wording import counted


@dataclass(frozen=True)
class Revision:
    version: int
    changed: bool
    new_round: RoundStart | None
    act: int | None = None  # by which it is undone


@dataclass(frozen=True)
class ChangedLine:
    added: bool  # otherwise removed
    text: str


@dataclass(frozen=True)
class GuidelineView:
    """`changes` are since the version under which the reader last labelled."""

    version: int
    text: str
    labels: list[str]
    changes: list[ChangedLine]


def revise_guideline(
    project: Project,
    task_name: str,
    text: str | None = None,
    labels: Sequence[str] | None = None,
    new_round: RoundRows | None = None,
    size: int | None = None,
    form: TaskForm | None = None,
    based_on: int | None = None,
    confirmed: bool = False,
) -> Revision:
    """Make the next version, and start a round if asked. Changed labels or questions always start one.

    `based_on` is the version that was edited, so that a second tab overwrites nothing. A change to a
    form that makes labels stop counting must be `confirmed`.
    """
    with write_task(project, task_name) as (session, task):
        old = task.guideline
        text = old.text if text is None else checked_guideline(text)
        label_set = old.labels if labels is None else list(task.kind.values.label_set(labels))
        if form := _next_form(task, form, None if labels is None else label_set):
            label_set = list(form.key.labels) if form.key else []
        asks_otherwise = _asks_otherwise(task, form, label_set)
        stored = form.as_json() if form else None
        changed = (text, label_set, stored) != (old.text, old.labels, old.form)
        if changed and based_on not in (None, old.version):
            raise AnswerkeyError(
                "Someone has saved another version since you opened this one. Look at that first.",
                code="guideline_changed",
            )
        if new_round is None and asks_otherwise and (not form or _is_under_way(session, task)):
            new_round = "same"
        if not (changed or new_round):
            return Revision(old.version, False, None)
        asks_first = form and asks_otherwise and not confirmed
        labelled = _labelled_rows(session, task) if asks_first else 0
        details = (
            {"guideline": old.version, "started_with": task.round.guideline} if changed else {}
        )
        act, now = begin_act(session, task.id, ActKind.REVISION, details=details), task
        if changed:
            now = _with_new_version(session, task, text=text, labels=label_set, form=stored)
        started = begin_round(session, task, now, act, new_round, size) if new_round else None
        if labelled and (lost := labelled - _labelled_rows(session, task)) > 0:
            raise AnswerkeyError(
                f"This starts a round in which {counted(lost, 'row')} must be reviewed again, on every "
                "question. Their labels and decisions stay on record, but "
                "stop counting, in the findings too. Nothing has changed yet.",
                code="costs_labels",
            )
        if asks_otherwise or _criteria(task) != _criteria(now):
            settle(session, now, row_ids(session, now))
        if asks_otherwise and not started:
            act.details = act.details | {"asks_otherwise": True}
            task.round.guideline = now.guideline.version
        return Revision(now.guideline.version, changed, started, act.id)


def _with_new_version(session: Session, task: CurrentTask, **fields: Any) -> CurrentTask:
    """A label keeps its identity while its question keeps its name, or stays the key."""
    version, choices = task.guideline.version + 1, dict(task.guideline.choices)
    for name, own in task.under(Guideline(task_id=task.id, version=0, **fields)).questions.items():
        before = task.questions.get(name, None if own.question else task)
        kept = before.choices if before else Choices(**choices.get(name, {}))
        if not before or set(before.scheme.labels) != set(own.scheme.labels):
            kept = replace(kept.offering(own.scheme.labels, version), since=version)
        choices[name] = kept.as_json()
    add_history(session, task.name, "revised", f"the guideline, to version {version}")
    return add_guideline(session, task, **fields, choices=choices, base=version)


def add_guideline(session: Session, task: CurrentTask, **changes: Any) -> CurrentTask:
    """Store the next version, and return the task under it."""
    kept = task.guideline.model_dump(exclude={"version", "created_at"})
    session.add(new := Guideline(**kept | changes, version=task.guideline.version + 1))
    task.record.kind = task.under(new).kind.name
    count_votes_again(session, Row.task_id == task.id)  # the guideline is part of every prompt
    revise_task(task)
    return load_task(session, task.name)


def _labelled_rows(session: Session, task: CurrentTask) -> int:
    is_labelled = exists().where(
        col(Label.item_id) == Row.item_id, col(Label.round) == Row.round, STANDS
    )
    return session.exec(select(func.count()).where(Row.task_id == task.id, is_labelled)).one()


def _criteria(task: CurrentTask) -> list[str]:
    return [each.finding for each in task.criteria]


def _gives_up_its_key(task: CurrentTask, form: TaskForm | None) -> bool:
    return bool(task.form and task.form.key and form and form.criteria)


def _asks_otherwise(task: CurrentTask, form: TaskForm | None, labels: list[str]) -> bool:
    """Labels stand when criteria take the place of a key, if a written key only becomes free text."""
    before, after = (each.without_wording() if each else [] for each in (task.form, form))
    if not _gives_up_its_key(task, form):
        return labels != task.guideline.labels or before != after
    for each in (one for one in (*before, *after) if one["name"] == task.asked_name):
        each.update(
            dict.fromkeys(("key", "otherwise", "optional", *(() if each["labels"] else ["kind"])))
        )
    return before != after


def _next_form(
    task: CurrentTask, form: TaskForm | None, key_labels: list[str] | None
) -> TaskForm | None:
    if not (form := form or task.form):
        return None
    if key_labels is not None:
        questions = [
            each.model_dump() | ({"labels": key_labels} if each.key else {})
            for each in form.questions
        ]
        form = checked_form(form.as_json() | {"questions": questions})
    kind, before = form.task_kind, task.kind
    keeps_its_kind = kind.name == before.name or _gives_up_its_key(task, form)
    keeps_its_kind &= bool(form.run) == bool(task.form and task.form.run)
    if task.record.items and not (keeps_its_kind and kind.layout.orders == before.layout.orders):
        raise AnswerkeyError(
            f"{task.name} has items, so the kind of its key question cannot change, nor whether "
            "it is about runs or compares two responses. For this form, add a new task.",
            code="bad_form",
        )
    return form


def _is_under_way(session: Session, task: CurrentTask) -> bool:
    """Cards that are already out count too: their answers will be to the questions that they show."""
    dealt = select(Assignment.id).join(Item).where(Item.task_id == task.id)
    given = select(Label.id).where(Label.task_id == task.id)
    return any(session.exec(query.limit(1)).first() for query in (given, dealt))


def current_guideline(project: Project, task_name: str) -> GuidelineView:
    """Return the guideline, with what its last version changed."""
    with project.read() as session:
        guideline = load_task(session, task_name).guideline
        earlier = session.get(Guideline, (guideline.task_id, guideline.version - 1))
        return _view(guideline, earlier)


def guideline_for_annotator(project: Project, task_name: str) -> GuidelineView:
    with project.read(Role.ANNOTATOR) as session:
        task, person = load_task(session, task_name), signed_in_person(session)
        require_seat(session, task.id, person)
        own = select(func.max(Label.guideline)).where(
            Label.task_id == task.id, Label.person_id == person.id
        )
        return _view(
            task.guideline, session.get(Guideline, (task.id, session.exec(own).one() or 0))
        )


def _view(guideline: Guideline, earlier: Guideline | None) -> GuidelineView:
    changes = []
    if earlier:
        before, after = _lines(earlier), _lines(guideline)
        for tag, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, before, after
        ).get_opcodes():
            if tag != "equal":
                changes += [ChangedLine(False, line) for line in before[start:end]]
                changes += [ChangedLine(True, line) for line in after[new_start:new_end]]
    return GuidelineView(guideline.version, guideline.text, guideline.labels, changes)


def _lines(guideline: Guideline) -> list[str]:
    labels = [f"Label: {label}" for label in guideline.labels]
    for question in (guideline.form or {}).get("questions", ()):
        offered = ", ".join(question.get("labels", ()))
        labels.append(f"Question: {question.get('ask') or question['name']} {offered}".strip())
    return labels + [line for line in guideline.text.splitlines() if line.strip()]
