"""Renaming, merging, adding or removing one label, while people's labels and the votes stand."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.checks.types.label import label_form, labels_by_form
from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.guidelines import add_guideline
from keyvalidation.labeling.tasks import checked_guideline
from keyvalidation.questions.base import parse_label
from keyvalidation.questions.choices import Choices
from keyvalidation.questions.forms import checked_form
from keyvalidation.questions.guideline import with_heading_renamed
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ActKind, Decision, DecisionKind, Exercise, Item, Label
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.record import begin_act
from keyvalidation.tasks.rows import STANDS, row_ids
from keyvalidation.tasks.settle import settle
from keyvalidation.wording import counted, listed, quoted

_WORDING = {
    "renamed": "the renaming of {old} to {new}",
    "merged": "the merging of {old} into {new}",
    "added": "the adding of {new}",
    "removed": "the removal of {old}",
}


@dataclass(frozen=True)
class LabelChange:
    """`action` is renamed, merged, added, removed or unmerged."""

    action: str
    old: str | None
    new: str | None
    labels: list[str]
    version: int
    values: int = 0  # labels, keys and decisions that now read otherwise


def rename_label(
    project: Project,
    task_name: str,
    old: str,
    new: str,
    question: str | None = None,
    may_merge: bool = True,
) -> LabelChange:
    """If the task has the `new` label already, the two are merged."""
    with project.write_task(task_name) as session:
        task = _with_own_labels(session, task_name, question)
        old, new = parse_label(old, task.scheme), new.strip()
        others = [each for each in task.scheme.labels if each != old]
        if new == old:
            raise AnswerkeyError(f"The label is already called {quoted(new)}.", code="bad_labels")
        if not (target := labels_by_form(tuple(others)).get(label_form(new))):
            task.kind.values.require_free_word(new)
            labels = [new if each == old else each for each in task.scheme.labels]
            change = LabelChange("renamed", old, new, labels, task.guideline.version + 1)
            choices = task.choices.renamed(old, new)
        elif may_merge:
            change = LabelChange("merged", old, new := target, others, task.guideline.version + 1)
            choices = task.choices.merged(old, target)
        else:
            raise AnswerkeyError(
                f"The task has the label {quoted(target)} already. To make the two one, merge them.",
                code="bad_labels",
            )
        text = with_heading_renamed(task.guideline.text, old, new)
        return _store(session, task, change, text, choices)


def add_label(
    project: Project, task_name: str, name: str, definition: str = "", question: str | None = None
) -> LabelChange:
    with project.write_task(task_name) as session:
        task, name = _with_own_labels(session, task_name, question), name.strip()
        if known := labels_by_form(task.scheme.labels).get(label_form(name)):
            raise AnswerkeyError(f"{quoted(known)} is a label already.", code="bad_labels")
        task.kind.values.require_free_word(name)
        text, version = task.guideline.text, task.guideline.version + 1
        if definition.strip():
            text = checked_guideline(f"{text}\n\n## {name}\n{definition}")
        change = LabelChange("added", None, name, [*task.scheme.labels, name], version)
        return _store(session, task, change, text, task.choices.offering([name], version))


def remove_label(
    project: Project, task_name: str, name: str, question: str | None = None
) -> LabelChange:
    """Only a label that nothing uses can go."""
    with project.write_task(task_name) as session:
        task = _with_own_labels(session, task_name, question)
        require_unused(session, task, name := parse_label(name, task.scheme))
        labels = [each for each in task.scheme.labels if each != name]
        change = LabelChange("removed", name, None, labels, task.guideline.version + 1)
        return _store(session, task, change, task.guideline.text, task.choices)


def count_uses(session: Session, task: CurrentTask, name: str) -> int:
    """Count the labels, keys and decisions that give this label."""
    return _uses_among(_stored_values(session, task), task, name)


def unused_labels(project: Project, task_name: str, question: str | None = None) -> list[str]:
    with project.read() as session:
        task = _with_own_labels(session, task_name, question)
        stored = _stored_values(session, task)
    return [name for name in task.scheme.labels if not _uses_among(stored, task, name)]


def _uses_among(stored: Mapping[str, int], task: CurrentTask, name: str) -> int:
    named = ((task.named(value), count) for value, count in stored.items())
    return sum(count for each, count in named if task.kind.values.renamed(each, {name: ""}) != each)


def require_unused(session: Session, task: CurrentTask, name: str, apart_from: int = 0) -> None:
    if (used := count_uses(session, task, name)) > apart_from:
        raise AnswerkeyError(
            f"{quoted(name)} is in {counted(used, 'label or key', 'labels or keys')}. "
            "Merge it into another label instead.",
            code="label_in_use",
        )


def count_changed_values(session: Session, before: CurrentTask, after: CurrentTask) -> int:
    """Count the labels, keys and decisions that two versions of a question read differently."""
    stored = _stored_values(session, after).items()
    return sum(count for value, count in stored if before.named(value) != after.named(value))


def _stored_values(session: Session, task: CurrentTask) -> Counter[str]:
    found = Counter[str]()
    for column, table, conditions in _places(task):
        query = select(column.label("stored")).select_from(table).where(*conditions).subquery()
        counts = select(query.c.stored, func.count()).group_by(query.c.stored)
        found.update({value: count for value, count in session.exec(counts) if value})
    return found


def _places(task: CurrentTask) -> Iterator[tuple[Any, Any, list[Any]]]:
    given = col(Label.answers)[task.finding].as_string() if task.question else col(Label.value)
    yield given, Label, [Label.task_id == task.id, STANDS]
    known = col(Exercise.answers)[task.asked_name].as_string()
    yield known, Exercise, [Exercise.task_id == task.id]
    decided: list[Any] = [Decision.item_id == Item.id, Item.task_id == task.id]
    decided.append(Decision.question == task.finding)
    decided += [Decision.kind == DecisionKind.ANSWER, col(Decision.voided_by).is_(None)]
    yield col(Decision.key), Decision, decided
    if not task.question:
        yield col(Item.key), Item, [Item.task_id == task.id, col(Item.key).is_not(None)]


def _with_own_labels(session: Session, task_name: str, question: str | None) -> CurrentTask:
    task = load_task(session, task_name).about(question)
    if task.scheme.labels and not task.kind.preferences:
        return task
    if task.form and (named := [each.name for each in task.form.questions if each.labels]):
        raise AnswerkeyError(
            f"Name a question that has labels: {listed(named, 30)}.",
            code="does_not_apply",
            option="question",
        )
    raise AnswerkeyError(f"{task.name} has no labels of its own to change.", code="does_not_apply")


def _store(
    session: Session, task: CurrentTask, change: LabelChange, text: str, choices: Choices
) -> LabelChange:
    """The round goes on under the new version."""
    task.kind.values.label_set(change.labels)
    asked, form = task.asked_name, None
    if task.form:
        questions = [each.model_dump() for each in task.form.questions]
        for each in questions:
            if each["name"] == asked:
                each["labels"], each["pass"] = change.labels, _passing_after(task, change)
            if change.new and asked in each["when"]:
                wanted = (
                    change.new if name == change.old else name for name in each["when"][asked]
                )
                each["when"][asked] = list(dict.fromkeys(wanted))
        form = checked_form({"questions": questions, "chinese": task.form.chinese}).as_json()
    now = add_guideline(
        session,
        task,
        text=text,
        labels=task.guideline.labels if task.question else change.labels,
        form=form,
        choices=task.guideline.choices | {asked: choices.as_json()},
    )
    details: dict[str, Any] = {"action": change.action, "old": change.old, "new": change.new}
    details |= {"question": asked, "guideline": task.guideline.version}
    if change.action == "added":  # it may be in answers from when it was last on offer
        details["used"] = count_uses(session, now.about(asked), change.labels[-1])
    begin_act(session, task.id, ActKind.LABEL_CHANGE, details=details)
    settle(session, now, row_ids(session, now))
    add_history(session, task.name, "revised", f"the labels: {change_in_words(details)}")
    values = count_changed_values(session, task, now.about(asked))
    return replace(change, values=values)


def _passing_after(task: CurrentTask, change: LabelChange) -> list[str]:
    """A merged label passes if the one that it joins does. A criterion stays one."""
    before = task.asked.passing if task.asked else ()
    renamed = {change.old: change.new} if change.action == "renamed" else {}
    after = [own for each in before if (own := renamed.get(each, each)) in change.labels]
    if before and not after:
        raise AnswerkeyError(
            f"{quoted(before[0])} is the only answer that passes. Let another pass first, on the form.",
            code="bad_labels",
        )
    return after


def change_in_words(details: dict[str, Any]) -> str:
    """Name the act with these details. The history stores these words."""
    return _WORDING[details["action"]].format(
        old=quoted(details["old"]), new=quoted(details["new"])
    )
