"""Keeping the search index up to date with a task's items."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.store.arrivals import items_of
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.search import add_entries, entry_for, remove_entry
from keyvalidation.store.tables import Item, SearchProgress
from keyvalidation.tasks.current import load_task

_AT_A_TIME = 500  # items in one transaction, so that annotators' saves get in between


def _entry(task_id: int, name: str, content: Any, meta: Any) -> str:
    return entry_for(task_id, name, content, meta)


def _unindexed(session: Session, task_id: int) -> list[Any]:
    done = session.get(SearchProgress, task_id)
    return [items_of(task_id), Item.id > (done.last_item if done else 0)]


def count_unindexed(project: Project, task_name: str) -> int:
    with project.read() as session:
        behind = _unindexed(session, load_task(session, task_name).id)
        return session.exec(select(func.count()).where(*behind)).one()


def catch_up(
    project: Project, task_name: str, progress: Callable[[int], None] | None = None
) -> None:
    """Index the items that have arrived since the last search. If it is stopped, what is done stays."""
    done, left = 0, count_unindexed(project, task_name)
    while done < left:
        with project.derive(shared_task_lock(task_name)) as session:
            task_id = load_task(session, task_name).id
            query = select(Item.id, Item.name, Item.content, Item.meta).where(
                *_unindexed(session, task_id)
            )
            if not (items := session.exec(query.order_by(col(Item.id)).limit(_AT_A_TIME)).all()):
                return
            add_entries(session, [(item_id, _entry(task_id, *rest)) for item_id, *rest in items])  # type: ignore[arg-type]
            session.merge(SearchProgress(task_id=task_id, last_item=items[-1][0]))
        done += len(items)
        if progress:
            progress(done)


def reindex(session: Session, item: Item, before: dict[str, Any]) -> None:
    """`before` is the content that the item had."""
    done = session.get(SearchProgress, item.task_id)
    if done and item.id <= done.last_item:
        remove_entry(session, item.id, _entry(item.task_id, item.name, before, item.meta))
        add_entries(session, [(item.id, _entry(item.task_id, item.name, item.content, item.meta))])
