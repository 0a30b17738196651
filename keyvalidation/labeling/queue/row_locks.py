"""The row locks by which annotators of one task keep apart on PostgreSQL.

A transaction waits for rows only once, in the order of their ids, so none can wait for another in a
circle. SQLite has one writer, and needs none.
"""

from collections.abc import Collection

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from keyvalidation.store.engines import is_postgres
from keyvalidation.store.tables import Row

_ROWS = (
    select(Row.item_id)
    .where(col(Row.item_id).in_(bindparam("ids", expanding=True)))
    .order_by(col(Row.item_id))
)
_WAITING = _ROWS.with_for_update(key_share=True)
_SKIPPING = _ROWS.with_for_update(key_share=True, skip_locked=True)


def lock_rows(session: Session, item_ids: Collection[int], wait: bool = True) -> set[int]:
    """Return the rows that are now locked. Without `wait`, rows in others' hands are passed over."""
    if not (item_ids and is_postgres(connection := session.connection())):
        return set(item_ids)
    return set(connection.scalars(_WAITING if wait else _SKIPPING, {"ids": list(item_ids)}))
