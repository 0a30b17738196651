"""Which of a task's rows are held out.

It goes by group: a row that arrived after the freeze gives away the held-out row that it repeats.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, exists, func, literal_column, true
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.content.types import exact_group, subject_of
from keyvalidation.splits import DEV, HELDOUT
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.tables import BRIDGE, Item, Row
from keyvalidation.tasks.access import Access

_frozen = aliased(Row)
# A literal, so that the database can see that its partial index applies.
_IN_A_HELD_OUT_GROUP = (
    exists()
    .where(
        col(_frozen.task_id) == Row.task_id,
        col(_frozen.group) == Row.group,
        col(_frozen.split) == literal_column(f"'{HELDOUT}'"),
    )
    .correlate(Row)
)
_HELD_OUT = col(Row.split).is_distinct_from(DEV) & (
    _IN_A_HELD_OUT_GROUP | (col(Row.group) == BRIDGE)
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

    Items outside the sample have no group. Those that meet `unsampled` count if they repeat a
    held-out row's input exactly.
    """
    ids = set(session.exec(select(Row.item_id).where(Row.task_id == task_id, _HELD_OUT)))
    if not ids or unsampled is None:
        return ids
    items = select(Item.id, Item.content).outerjoin(Row).where(items_of(task_id))
    items = items.execution_options(yield_per=5000)
    inputs = {exact_group(content) for _, content in session.exec(items.where(_HELD_OUT))}
    others = session.exec(items.where(col(Row.item_id).is_(None), unsampled))
    return ids | {item_id for item_id, content in others if exact_group(content) in inputs}


def repeating_held_out(session: Session, task_id: int, unsampled: Iterable[Item]) -> set[int]:
    """The ids of those items that repeat a held-out row's input exactly.

    A group is named after one of its inputs, so only the groups of several rows need to be read.
    """
    inputs = {item.id: exact_group(item.content) for item in unsampled}
    if not inputs:
        return set()
    frozen = (Row.task_id == task_id, col(Row.split) == literal_column(f"'{HELDOUT}'"))
    named = select(Row.group).where(*frozen, col(Row.group).in_(inputs.values()))
    shared = select(Row.group).where(*frozen).group_by(col(Row.group)).having(func.count() > 1)
    members = select(Item.content).join(Row).where(*frozen, col(Row.group).in_(shared))
    held = {*session.exec(named), *map(exact_group, session.exec(members))}
    return {item_id for item_id, group in inputs.items() if group in held}
