"""Items that an import has stored, but that are not yet the task's.

An import writes in short transactions, so that others can write in between. Meanwhile the items
with ids above the task's `arriving_after` are hidden, and clearing that shows them all at once.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, String, any_, bindparam, delete, func, literal
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.store.attachments import drop_unheld_files
from keyvalidation.store.engines import is_postgres
from keyvalidation.store.tables import Item, Occurrence, Source, Task

_HIGHEST_ID = 2**31 - 1
_task, _item = aliased(Task), aliased(Item)


def items_of(task_id: int) -> ColumnElement[bool]:
    """The condition on a task's items. The sum keeps SQLite from choosing an index by it."""
    mark: Any = select(_task.arriving_after).where(_task.id == task_id).scalar_subquery()
    return (col(Item.task_id) == task_id) & (col(Item.id) + 0 <= func.coalesce(mark, _HIGHEST_ID))


def with_names(session: Session, task_id: int, names: Iterable[str]) -> ColumnElement[bool]:
    """The condition on a task's items of these names, hidden or not.

    PostgreSQL's statistics lag behind an import. Given a list, it would take the task for a small
    one and read all of it for each batch. So it is asked for one name at a time.
    """
    if not is_postgres(session.connection()):
        listed: Any = bindparam(None, list(names), expanding=True)
        return (col(Item.task_id) == task_id) & col(Item.name).in_(listed)
    name = func.unnest(literal(list(names), ARRAY(String))).column_valued()
    one = select(_item.id).where(_item.task_id == task_id, _item.name == name)
    each = select(one.correlate(name.scalar_alias).scalar_subquery()).select_from(name.scalar_alias)
    return col(Item.id) == any_(func.array(each.scalar_subquery()))


def count_sources(session: Session, task_id: int) -> int:
    """Count the imports that were recorded. One that is under way has the next number."""
    return session.exec(select(func.count()).where(Source.task_id == task_id)).one()


def remove_arrivals(session: Session, task: Task, most: int | None = None) -> int:
    """Delete them, or `most` of them, and say how many went. Their import can no longer finish."""
    if task.arriving_after is None:
        return 0
    hidden = select(Item.id).where(Item.task_id == task.id, Item.id > task.arriving_after)
    gone = session.exec(
        delete(Item)
        .where(col(Item.id).in_(hidden.limit(most)))
        .execution_options(synchronize_session=False)
    ).rowcount
    unrecorded = Occurrence.task_id == task.id, Occurrence.source > count_sources(session, task.id)
    requests = delete(Occurrence).where(
        col(Occurrence.id).in_(select(Occurrence.id).where(*unrecorded).limit(most))
    )
    dropped = session.exec(requests.execution_options(synchronize_session=False)).rowcount
    task.arriving_by = None
    if most not in (gone, dropped):
        task.arriving_after = None
    if most is None:
        drop_unheld_files(session)
    return gone
