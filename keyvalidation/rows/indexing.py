"""Keeping the search index up to date with a task's items, and searching those that it lacks."""

import json
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from sqlalchemy import Text, cast
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.search import (
    INDEX,
    add_entries,
    entry_for,
    holding,
    plain_form,
    remove_entry,
    search_terms,
)
from keyvalidation.store.tables import Item, SearchProgress
from keyvalidation.tasks.current import load_task, read_task

_AT_A_TIME = 500  # items in one transaction, so that annotators' saves get in between
_indexer = threading.Lock()


def _entry(task_id: int, name: str, content: Any, meta: Any) -> str:
    return entry_for(task_id, name, content, meta)


def _last_indexed(session: Session, task_id: int) -> int:
    done = session.get(SearchProgress, task_id)
    return done.last_item if done else 0


def _unindexed(session: Session, task_id: int) -> list[Any]:
    return [items_of(task_id), Item.id > _last_indexed(session, task_id)]


def is_behind(session: Session, task_id: int) -> bool:
    waiting = select(Item.id).where(*_unindexed(session, task_id))
    return session.exec(waiting.limit(1)).first() is not None


def index_more(project: Project, task_name: str) -> bool:
    """Index one batch of the items that the index lacks. Return whether there were any."""
    with read_task(project, task_name) as (session, task):
        if not is_behind(session, task.id):
            return False
    with project.derive(shared_task_lock(task_name)) as session:
        task_id = load_task(session, task_name).id
        query = select(Item.id, Item.name, Item.content, Item.meta).where(
            *_unindexed(session, task_id)
        )
        if items := session.exec(query.order_by(col(Item.id)).limit(_AT_A_TIME)).all():
            add_entries(session, [(item_id, _entry(task_id, *rest)) for item_id, *rest in items])  # type: ignore[arg-type]
            session.merge(SearchProgress(task_id=task_id, last_item=items[-1][0]))
    return bool(items)


def index_in_background(project: Project, task_name: str) -> None:
    """Start a thread that indexes the rest, unless one is at work. If it fails, searches still work."""

    def index() -> None:
        if not _indexer.acquire(blocking=False):
            return
        try:
            with suppress(AnswerkeyError):
                started = time.monotonic()
                while index_more(project, task_name):
                    time.sleep(time.monotonic() - started)  # pages and saves get half of the time
                    started = time.monotonic()
        finally:
            _indexer.release()

    threading.Thread(target=index, daemon=True).start()


def read_through(
    session: Session, ids: Any, task_id: int, typed: str
) -> Generator[int, None, None]:
    """Yield those of a query's items that hold every word, reading those that the index lacks."""
    indexed = select(INDEX.c.rowid).where(holding(session, task_id, typed))
    query = ids.where((col(Item.id) > _last_indexed(session, task_id)) | col(Item.id).in_(indexed))
    query = query.add_columns(Item.name, cast(Item.content, Text), cast(Item.meta, Text))
    terms = search_terms(typed)
    longest = max((word for word, _ in terms), key=len)
    wanted = [f" {word}" if is_open else f" {word} " for word, is_open in terms]
    with session.connection().execute(query.execution_options(yield_per=2000)) as found:
        for batch in found.partitions():
            for item_id, name, content, meta in batch:
                # Most items fail on their JSON as it is stored, which is much quicker to look at.
                stored = plain_form(f"{name} {content} {meta}")
                if "\\u" in stored or (longest in stored and all(w in stored for w, _ in terms)):
                    entry = _entry(task_id, name, json.loads(content), json.loads(meta)) + " "
                    if all(each in entry for each in wanted):
                        yield item_id


def reindex(session: Session, item: Item, before: dict[str, Any]) -> None:
    """`before` is the content that the item had."""
    if item.id <= _last_indexed(session, item.task_id):
        remove_entry(session, item.id, _entry(item.task_id, item.name, before, item.meta))
        add_entries(session, [(item.id, _entry(item.task_id, item.name, item.content, item.meta))])
