"""Which of a task's rows are held out.

A row that arrived after the freeze gives away the held-out row that it repeats. So a row is held
out with its group, and so is any item with its likeness. Both are named after texts, and hold across tasks.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, exists, func, literal_column, true
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.content.likeness import likeness
from keyvalidation.content.parts import attachments_of
from keyvalidation.content.types import subject_of
from keyvalidation.splits import DEV, HELDOUT
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.database import batches
from keyvalidation.store.tables import BRIDGE, FileHolder, Item, Row
from keyvalidation.tasks.access import Access

_frozen = aliased(Row)
# A literal, so that the database can see that its partial indexes apply.
_FROZEN_HELD_OUT = col(_frozen.split) == literal_column(f"'{HELDOUT}'")
_IN_A_HELD_OUT_GROUP = exists().where(col(_frozen.group) == Row.group, _FROZEN_HELD_OUT)
_LIKE_A_HELD_OUT_ROW = exists().where(col(_frozen.likeness) == Row.likeness, _FROZEN_HELD_OUT)
_HELD_OUT = col(Row.split).is_distinct_from(DEV) & (
    _IN_A_HELD_OUT_GROUP.correlate(Row)
    | _LIKE_A_HELD_OUT_ROW.correlate(Row)
    | (col(Row.group) == BRIDGE)
)


def visible(access: Access | None = None) -> ColumnElement[bool]:
    """The condition on the rows that may be read."""
    return true() if access else ~_HELD_OUT


def count_held_out(session: Session, *conditions: Any) -> int:
    return session.exec(select(func.count()).select_from(Row).where(_HELD_OUT, *conditions)).one()


def held_out_subjects(session: Session) -> set[str]:
    """Return the hash of each held-out row's text, in every task."""
    query = select(Item.content).join(Row).where(_HELD_OUT)
    return set(map(subject_of, session.exec(query.execution_options(yield_per=5000))))


def held_out_items(
    session: Session, task_id: int, unsampled: ColumnElement[bool] | None = None
) -> set[int]:
    """The ids of the held-out rows.

    Items outside the sample that meet `unsampled` count too, if they repeat a held-out row.
    """
    ids = set(session.exec(select(Row.item_id).where(Row.task_id == task_id, _HELD_OUT)))
    if unsampled is None or not is_any_held_out(session):
        return ids
    outside = select(Item.id, Item.content).outerjoin(Row)
    outside = outside.where(items_of(task_id), col(Row.item_id).is_(None), unsampled)
    for batch in batches(session.exec(outside.execution_options(yield_per=5000))):
        ids |= repeating_held_out(session, dict(batch))
    return ids


def repeating_held_out(session: Session, contents: Mapping[int, Mapping[str, Any]]) -> set[int]:
    """Return the ids of those items that repeat a held-out row of any task, or one's picture."""
    if not contents or not is_any_held_out(session):
        return set()
    alike = {item_id: likeness(content) for item_id, content in contents.items()}
    query = select(_frozen.likeness).where(col(_frozen.likeness).in_(alike.values()))
    held = set(session.exec(query.where(_FROZEN_HELD_OUT)))
    files = {
        item_id: {each.sha256 for each in attachments_of(own)} for item_id, own in contents.items()
    }
    unseen = files_in_split(session, set().union(*files.values()), HELDOUT)
    unseen -= files_in_split(session, unseen, DEV)  # such as a logo
    return {item_id for item_id, each in alike.items() if each in held or files[item_id] & unseen}


def holds_out_likeness(session: Session, task_id: int, alike: str) -> bool:
    """Whether the task has frozen a row with this likeness as held out."""
    # The sum keeps SQLite from starting at all of the task's rows.
    own = (col(_frozen.likeness) == alike, col(_frozen.task_id) + 0 == task_id, _FROZEN_HELD_OUT)
    return bool(session.exec(select(exists().where(*own))).one())


def files_in_split(session: Session, hashes: Iterable[str], split: str) -> set[str]:
    """Return those of the files that a frozen row of any task has, in this split."""
    holders = select(FileHolder.sha256).join(Row, col(Row.item_id) == FileHolder.item_id)
    queries = (
        holders.where(col(FileHolder.sha256).in_(batch), Row.split == split).distinct()
        for batch in batches(hashes)
    )
    return {each for query in queries for each in session.exec(query)}


def is_any_held_out(session: Session) -> bool:
    return bool(session.exec(select(exists().where(_FROZEN_HELD_OUT))).one())


def held_out_elsewhere(session: Session, task_id: int) -> Iterable[tuple[str, str, Any]]:
    """Return the group, the likeness and the content of each row that another task holds out."""
    query = select(_frozen.group, _frozen.likeness, Item.content).join(
        Item, col(Item.id) == _frozen.item_id
    )
    return session.exec(query.where(_frozen.task_id != task_id, _FROZEN_HELD_OUT))


def held_out_groups(session: Session) -> set[str]:
    return set(session.exec(select(_frozen.group).where(_FROZEN_HELD_OUT)))


def splits_elsewhere(session: Session, task_id: int) -> dict[str, str]:
    """Return the split of each likeness that another task has frozen. Held-out prevails."""
    query = select(Row.likeness, Row.split).where(Row.task_id != task_id).distinct()
    found = session.exec(query.where(col(Row.split).is_not(None))).all()
    return {
        alike: split for alike, split in sorted(found, key=lambda each: each[1] == HELDOUT) if split
    }
