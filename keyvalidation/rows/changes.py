"""A maintainer's changes to rows that they have found: keys, drops, reviews, and taking those back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.decisions.desk import checked_decision, require_unchanged
from keyvalidation.decisions.undo import undo_act
from keyvalidation.errors import AnswerkeyError
from keyvalidation.labeling.rounds import admit_after_undo
from keyvalidation.rows.filters import RowFilter, row_conditions
from keyvalidation.rows.finding import RowQuery
from keyvalidation.rows.story import open_item, version_of
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Act, ActKind, Decision, Exercise, Item, Row, State
from keyvalidation.tasks.current import CurrentTask, load_task, one_question, write_task
from keyvalidation.tasks.ledger import current_access
from keyvalidation.tasks.record import (
    NewDecision,
    add_decisions,
    begin_act,
    checked_reason,
    void,
)
from keyvalidation.tasks.rows import RowWithLabels, counted_rows, item_id_of, load_rows, narrowed
from keyvalidation.validation.challenges import send_to_review
from keyvalidation.validation.tally import ACCEPTED, IN_REVIEW, recount, recount_row
from keyvalidation.wording import counted, quoted

RowAction = Literal["drop", "restore", "review"]


@dataclass(frozen=True)
class ChangedRows:
    action: str
    rows: int
    accepted: int  # of those, before the change
    passed_over: int  # chosen, but the action does not apply to them


@dataclass(frozen=True)
class BulkDrop:
    """Rows that were dropped together, and still are. `number` is that of the act."""

    number: int
    when: float
    reason: str
    rows: int


@contextmanager
def changing(
    project: Project, task_name: str, name: str, version: str | None
) -> Iterator[tuple[Session, CurrentTask, Item, RowWithLabels | None]]:
    with write_task(project, task_name) as (session, task):
        recount_row(session, task, name)
        item, sampled, _ = open_item(session, task, name)
        require_unchanged(version, version_of(item, sampled))
        yield session, task, item, sampled


def _in_sample(item: Item, sampled: RowWithLabels | None) -> RowWithLabels:
    if sampled is None:
        raise AnswerkeyError(
            f"The item {quoted(item.name)} is not in the sample. Sample it first.",
            code="not_sampled",
        )
    return sampled


def _is_exercise(session: Session, item: Item) -> bool:
    return session.get(Exercise, item.id) is not None


def correct_key(
    project: Project,
    task_name: str,
    name: str,
    key: str,
    reason: str,
    version: str | None = None,
    question: str | None = None,
) -> None:
    """`key` may be a check as JSON, where the task's kind takes one, or the answer to a `question`."""
    with changing(project, task_name, name, version) as (session, task, item, found):
        sampled = _in_sample(item, found)
        has_no_key = task.form and not (task.form.makes_a_test or question)
        if has_no_key or _is_exercise(session, item):
            raise AnswerkeyError(
                "This row takes no key: it is for practice, or the form has none.",
                code="does_not_apply",
            )
        task = one_question(task, question)
        sampled = _on_question(task, sampled)
        decision, row = checked_decision(task, sampled, key, checked_reason(reason)), sampled.row
        stands = row.outcome in ACCEPTED or (task.question and row.outcome not in IN_REVIEW)
        if decision.key == row.key and stands:
            what = "answer" if task.question else "key"
            raise AnswerkeyError(
                f"That is its {what} already. Give another.", code="nothing_changed"
            )
        add_decisions(
            session, task, begin_act(session, task.id, ActKind.DECISION), [decision], "person"
        )


def _on_question(task: CurrentTask, sampled: RowWithLabels) -> RowWithLabels:
    return narrowed(sampled, task.finding) if task.question else sampled


def undo_decision(
    project: Project,
    task_name: str,
    name: str,
    reason: str,
    version: str | None = None,
    question: str | None = None,
) -> None:
    """Take back the decision that stands on a row, or on one `question` of it, whoever made it."""
    with changing(project, task_name, name, version) as (session, task, item, found):
        sampled = _in_sample(item, found)
        own = _on_question(task.about(question), sampled).resolution
        made = (own and own.id) if question else sampled.last_decision
        if not made or _is_exercise(session, item):
            raise AnswerkeyError("No decision stands on this row.", code="nothing_to_undo")
        add_history(session, task.name, "undid", f"the decision on {item.name}")
        _void(session, task, [made], checked_reason(reason))


def _void(session: Session, task: CurrentTask, decision_ids: list[int], reason: str) -> None:
    """Other decisions of the same acts stand."""
    undo = begin_act(session, task.id, ActKind.UNDO)
    for batch in batches(decision_ids):
        void(session, task, undo, Decision, col(Decision.id).in_(batch), undo_reason=reason)
    admit_after_undo(session, task)


def change_rows(
    project: Project,
    task_name: str,
    action: RowAction,
    chosen: Sequence[str] | RowFilter,
    reason: str,
    dry_run: bool = False,
    version: str | None = None,
) -> ChangedRows:
    """Rows are `chosen` by their ids or by a filter. `version` is for a single row."""
    reason = reason if dry_run else checked_reason(reason)
    query = RowQuery(project, task_name, chosen) if isinstance(chosen, RowFilter) else None
    with write_task(project, task_name) as (session, task):
        if query:
            rows, count = _matching_rows(session, task, query, action)
        else:
            assert not isinstance(chosen, RowFilter)
            rows, count = _named_rows(session, task, list(dict.fromkeys(chosen)), version)
        exercises = set(session.exec(select(Exercise.item_id).where(Exercise.task_id == task.id)))
        rows = [each for each in rows if _applies(action, each) and each.item.id not in exercises]
        result = ChangedRows(
            action, len(rows), sum(each.row.outcome in ACCEPTED for each in rows), count - len(rows)
        )
        if rows and not dry_run:
            _act(session, task, action, rows, reason)
        return result


def _named_rows(
    session: Session, task: CurrentTask, names: Sequence[str], version: str | None
) -> tuple[list[RowWithLabels], int]:
    """Return the rows, and the number of items, some of which may be outside the sample."""
    for batch in batches(names):
        recount(session, task, [item_id_of(session, task, name) for name in batch])
    opened = [open_item(session, task, name) for name in names]
    require_unchanged(version, *(version_of(item, sampled) for item, sampled, _ in opened))
    return [sampled for _, sampled, _ in opened if sampled], len(opened)


def _matching_rows(
    session: Session, task: CurrentTask, query: RowQuery, action: RowAction
) -> tuple[list[RowWithLabels], int]:
    recount(session, task)
    if query.wanted.chosen.keys() == {"imported"} and action != "review":
        # A whole import goes or returns with its held-out rows, of which nothing is shown.
        items = select(Item.id).where(
            items_of(task.id), *row_conditions(session, task, query.wanted)
        )
        rows = list(counted_rows(session, task, col(Row.item_id).in_(items)))
        return rows, len(session.exec(items).all())
    access = current_access(session, task.name)
    ids = query.ids(session, task, access)
    return list(load_rows(session, task, ids, access)), len(ids)


def _applies(action: RowAction, sampled: RowWithLabels) -> bool:
    row = sampled.row
    if action == "restore":
        return sampled.resolution is not None and sampled.resolution.key is None
    return row.state != State.DROPPED if action == "drop" else row.state == State.SETTLED


def _act(
    session: Session, task: CurrentTask, action: RowAction, rows: list[RowWithLabels], reason: str
) -> None:
    what = counted(len(rows), "row")
    if action == "drop":
        kind, method = (ActKind.BULK, "bulk") if rows[1:] else (ActKind.DECISION, "person")
        drops = [NewDecision(each.item.id, None, reason) for each in rows]
        add_decisions(session, task, begin_act(session, task.id, kind), drops, method)
    elif action == "restore":
        last = (
            takewhile(lambda made: made.key is None, reversed(each.decisions())) for each in rows
        )
        what = what if rows[1:] else rows[0].item.name
        add_history(session, task.name, "undid", f"the drop of {what}")
        _void(session, task, [made.id for own in last for made in own], reason)
    else:
        why = f"A maintainer sent this row to review: {reason}"
        send_to_review(session, task, {each.item.id: why for each in rows}, "person")
        add_history(session, task.name, "asked", f"for a review of {what}")


def bulk_drops(project: Project, task_name: str) -> list[BulkDrop]:
    with project.read() as session:
        query = (
            select(Act.id, Act.created_at, func.min(Decision.reason), func.count())
            .join(Decision)
            .join(Row, col(Row.item_id) == Decision.item_id)
            .where(Act.task_id == load_task(session, task_name).id, Act.kind == ActKind.BULK)
            .where(Row.decision_id == Decision.id, col(Decision.key).is_(None))
        )
        return [
            BulkDrop(*each)
            for each in session.exec(query.group_by(col(Act.id)).order_by(col(Act.id)))
        ]


def undo_bulk_drop(project: Project, task_name: str, number: int) -> int:
    """Held-out rows come back too, and none is shown. Returns how many rows do."""
    if not (
        rows := sum(each.rows for each in bulk_drops(project, task_name) if each.number == number)
    ):
        raise AnswerkeyError(
            f"No drop with the number {number} stands on {task_name}.",
            code="no_such_drop",
            task=task_name,
        )
    undo_act(project, task_name, number)
    return rows
