"""Deriving where each row stands from the record. `record` calls this after every write."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from sqlalchemy import bindparam, delete, update
from sqlmodel import Session, col, select

from keyvalidation.questions.form_answers import key_from
from keyvalidation.store.database import batches, insert_many
from keyvalidation.store.seats import works_on
from keyvalidation.store.tables import Cause, DecisionKind, Person, Row, RowFinding, State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask, StoredLabel
from keyvalidation.tasks.form_states import form_states
from keyvalidation.tasks.rows import (
    RowWithLabels,
    StoredDecision,
    changed_copy,
    excluded_people,
    load_rows,
)
from keyvalidation.tasks.states import SKIPPED, RowState, is_on_offer, majority

_FINDING_COLUMNS = ("item_id", "task_id", "question", "state", "why", "value", "decision_id")
STORE_ROW = update(Row).where(col(Row.item_id) == bindparam("row"))
STORE_FINDING = update(RowFinding).where(
    col(RowFinding.item_id) == bindparam("row"), col(RowFinding.question) == bindparam("name")
)


@dataclass(frozen=True)
class DerivedRow:
    """What the record says of a row. `stored` is the row as it was last derived."""

    stored: Row
    columns: dict[str, Any]
    findings: dict[str, RowState]

    @property
    def differs(self) -> bool:
        return any(getattr(self.stored, name) != each for name, each in self.columns.items())


def derive(session: Session, task: CurrentTask, item_ids: Iterable[int]) -> Iterator[DerivedRow]:
    """Work out where these rows stand from the record alone, and store nothing."""
    annotators = cache(partial(available_annotators, session, task))
    for sampled in load_rows(session, task := task.whole, item_ids, UNSHOWN):
        yield _derived(task, sampled, annotators)


def settle(session: Session, task: CurrentTask, item_ids: Iterable[int]) -> None:
    """Derive these rows again, and store the result. Their votes are counted when next needed."""
    for batch in batches(derive(session, task, item_ids), 1000):
        connection, now, rows = session.connection(), time.time(), []
        for each in batch:
            changed_at = now if each.differs or each.stored.outcome else each.stored.changed_at
            marks = {"row": each.stored.item_id, "outcome": None, "changed_at": changed_at}
            rows.append(each.columns | marks)
        connection.execute(STORE_ROW, rows)
        if task.form or task.guideline.version > 1:
            ids = [each.stored.item_id for each in batch]
            connection.execute(delete(RowFinding).where(col(RowFinding.item_id).in_(ids)))
        findings = [finding for each in batch for finding in _findings(each)]
        insert_many(connection, RowFinding.__tablename__, _FINDING_COLUMNS, findings)


def count_votes_again(session: Session, *conditions: Any) -> None:
    """Mark the rows whose ballots may have changed. `validation.tally` counts those when next needed."""
    counted = update(Row).where(*conditions, col(Row.outcome).is_not(None))
    session.connection().execute(counted.values(outcome=None))


def _findings(derived: DerivedRow) -> Iterator[tuple[Any, ...]]:
    """A finding that only waits for labels is not stored."""
    row = derived.stored
    for name, each in derived.findings.items():
        if each.why != Cause.LABELS:
            yield (
                row.item_id,
                row.task_id,
                name,
                str(each.state),
                str(each.why),
                each.key,
                each.decision_id,
            )


def _derived(
    task: CurrentTask, sampled: RowWithLabels, annotators: Callable[[], set[int]]
) -> DerivedRow:
    row, request = sampled.row, sampled.open_review()
    asked = sampled.decisions(kind=DecisionKind.ANOTHER_LABEL)
    extra = asked[-1].extra_labels if asked and asked[-1].round == row.round else 0
    counting = _as_it_counts(task, sampled)
    if extra != row.extra_labels:
        counting = replace(counting, row=changed_copy(row, extra_labels=extra))
    now, findings = form_states(task, counting, annotators)
    if now.key is not None and task.kind.values.drops(now.key, task.content(sampled.item)):
        now = RowState(State.DROPPED, Cause.REJECTED, decision_id=now.decision_id)
    identity = task.identified(now.key)
    columns = {
        **now._asdict(),
        "key_identity": None if identity == now.key else identity,
        "extra_labels": extra,
        "adjudicated_after": _adjudicated_after(sampled),
        "challenge": request and request.reason,
    }
    return DerivedRow(row, columns, findings)


def _adjudicated_after(sampled: RowWithLabels) -> int | None:
    """A decision that was undone still counts if someone has changed their label since it was made."""

    def may_have_swayed(made: StoredDecision) -> bool:
        before = {each.person_id for each in sampled.revisions if each.id <= made.last_label}
        return any(
            each.id > made.last_label and each.person_id in before for each in sampled.labels
        )

    marks = (
        each.last_label
        for each in sampled.history
        if each.round == sampled.row.round and each.kind != DecisionKind.REVIEW
        if not each.voided_by or may_have_swayed(each)
    )
    return min(marks, default=None)


def _as_it_counts(task: CurrentTask, sampled: RowWithLabels) -> RowWithLabels:
    """An answer whose question or label has gone is left out. If the key needed it, that is a skip."""

    def counting(label: StoredLabel) -> StoredLabel:
        if label.passed or label.guideline == task.guideline.version:
            return label
        answers = {
            name: each
            for name, each in task.answers_of(label).items()
            if name in task.questions and is_on_offer(task.questions[name], sampled.item, each)
        }
        if not answers:
            return label._replace(value=None, answers=None, passed=SKIPPED)
        if not task.form:
            return label
        value = key_from(task.form, answers, task.content(sampled.item))
        return label._replace(value=value, answers=answers)

    revisions = list(map(counting, sampled.revisions))
    return sampled if revisions == sampled.revisions else replace(sampled, revisions=revisions)


def majorities(session: Session, task: CurrentTask, item_ids: Iterable[int]) -> dict[int, str]:
    """Return, by item, the answer that most opinions give. A tie has none."""
    rows = load_rows(session, task, item_ids, UNSHOWN)
    found = {each.item.id: majority(task, _as_it_counts(task.whole, each)) for each in rows}
    return {item_id: key for item_id, key in found.items() if key is not None}


def available_annotators(session: Session, task: CurrentTask) -> set[int]:
    """Return the people who have a link, work on the task, and are not excluded from it."""
    query = select(Person.id).where(works_on(task.id), col(Person.token_hash).is_not(None))
    return set(session.exec(query)) - excluded_people(session, task)
