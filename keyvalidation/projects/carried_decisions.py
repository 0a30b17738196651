"""Review decisions follow a row from one check of a file to the next, in whichever order they ran."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.hashing import digest
from keyvalidation.store.tables import (
    Act,
    ActKind,
    CheckedFile,
    Decision,
    DecisionKind,
    Item,
    KeyDoubt,
    Row,
    Task,
)
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.record import NewDecision, add_decisions, begin_act, void
from keyvalidation.tasks.rows import RowWithLabels, load_rows, rows_where


@dataclass(frozen=True)
class _LastWord:
    """The row as the latest decision, or the latest undo, left it."""

    sampled: RowWithLabels
    at: float


def carry_over(session: Session, task: CurrentTask) -> int:
    """Bring in what was decided later elsewhere, on the same question with the same key."""
    others = (
        select(Task.name).join(CheckedFile).where(Task.kind == task.record.kind, Task.id != task.id)
    )
    latest: dict[str, _LastWord] = {}
    for other in (load_task(session, name) for name in session.exec(others).all()):
        for word in (
            _last_words(session, other) if other.scheme.labels == task.scheme.labels else ()
        ):
            known = latest.get(identity := _identity(word.sampled.item), word)
            latest[identity] = max(known, word, key=lambda each: each.at)
    own = {word.sampled.item.id: word.at for word in _last_words(session, task)}
    newer = [
        (sampled, later)
        for sampled in (rows_where(session, task, col(Row.split).is_(None)) if latest else ())
        if (later := latest.get(_identity(sampled.item))) and later.at > own.get(sampled.item.id, 0)
    ]
    return sum(_copy(session, task, sampled, word) for sampled, word in newer)


def _identity(item: Item) -> str:
    """Its id, its stratum and its other columns play no part."""
    return digest([item.content, item.key, item.check])


def _last_words(session: Session, task: CurrentTask) -> Iterator[_LastWord]:
    acts = col(Act.id) == func.coalesce(Decision.voided_by, Decision.act_id)
    query = select(Decision.item_id, func.max(Act.created_at)).join(Act, acts)
    query = query.where(Act.task_id == task.id, Decision.kind == DecisionKind.ANSWER)
    times = dict(session.exec(query.group_by(col(Decision.item_id))).all())
    return (
        _LastWord(each, times[each.item.id]) for each in load_rows(session, task, sorted(times))
    )


def _copy(session: Session, task: CurrentTask, sampled: RowWithLabels, word: _LastWord) -> bool:
    if not (made := word.sampled.resolution):
        if earlier := [each.id for each in sampled.decisions()]:
            undo = begin_act(session, task.id, ActKind.UNDO, created_at=word.at)
            void(session, task, undo, Decision, col(Decision.id).in_(earlier))
        return bool(earlier)
    act = begin_act(
        session, task.id, ActKind.DECISION, person_id=made.person_id, created_at=word.at
    )
    copy = NewDecision(sampled.item.id, made.key, made.reason, is_stated=made.is_stated)
    add_decisions(session, task, act, [copy], made.method)
    doubt = session.get(KeyDoubt, word.sampled.item.id)
    if doubt and not session.get(KeyDoubt, sampled.item.id):
        own = {"item_id": sampled.item.id, "task_id": task.id}
        session.add(KeyDoubt.model_validate(doubt.model_dump() | own))
    return True
