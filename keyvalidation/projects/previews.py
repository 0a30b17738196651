"""Doing an act and rolling it back, to say first what it would do to a task's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlmodel import Session, col, select

from keyvalidation.datasets.counts import Counts, count_rows
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row
from keyvalidation.tasks.current import load_task
from keyvalidation.validation.tally import recount

_T = TypeVar("_T")


@dataclass(frozen=True)
class ActPreview(Generic[_T]):
    result: _T
    before: Counts
    after: Counts
    other_keys: int  # rows that would have another key than they have


def preview(project: Project, task_name: str, act: Callable[[Project], _T]) -> ActPreview[_T]:
    """Do an act and roll it back. It must change nothing but the task's records in the database."""
    with project.write_task(task_name) as session:
        before, keys = _state(session, task_name)
        result = act(project.within(session))
        after, new_keys = _state(session, task_name)
        session.rollback()
    return ActPreview(
        result, before, after, sum(keys.get(row, key) != key for row, key in new_keys.items())
    )


def _state(session: Session, task_name: str) -> tuple[Counts, dict[int, str | None]]:
    recount(session, task := load_task(session, task_name))
    keys = select(Row.item_id, Row.key).where(Row.task_id == task.id, col(Row.key).is_not(None))
    return count_rows(session, task), dict(session.exec(keys).all())
