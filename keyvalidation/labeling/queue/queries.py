"""The queue's statements. Each is built once, since building one costs more than running it.

They take the parameters `task`, `person` and `now`.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Float, bindparam, exists, func
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from keyvalidation.store.seats import open_for
from keyvalidation.store.tables import Assignment, Row

COUNT_UP_TO = 1000  # counting further would make each fetch cost time in the size of the pool
_NEARLY_LAPSED = 120  # seconds, which allow for a slow transaction and for clocks that differ


@dataclass(frozen=True)
class QueueQueries:
    left: Any  # how many rows the person could still label
    lapsing: Any  # the items on which their holds have run out, or soon will
    held: Any  # their holds, each with its task and whether it can stay
    # The rows that they can take. Those from a place in the queue and before it also take
    # `needed`, `start` and `room`, and those among some take `ids`.
    free_from: Any
    free_before: Any
    free_among: Any


@cache
def queries_for(role: str) -> QueueQueries:
    task: Any = bindparam("task")
    person: Any = bindparam("person")
    now: Any = bindparam("now", type_=Float)
    is_open, other = open_for(person, role), aliased(Assignment)
    holds = select(func.count()).where(
        other.item_id == Row.item_id, other.round == Row.round, other.held_until > now
    )
    by_others = holds.where(other.person_id != person).correlate(Row).scalar_subquery()
    has_room = (col(Row.round) == Assignment.round) & (Row.needed > by_others) & is_open
    own = (col(Assignment.person_id) == person, col(Assignment.held_until) > 0)
    is_own = exists().where(
        col(Assignment.item_id) == Row.item_id, col(Assignment.round) == Row.round, *own
    )
    free = select(Row.item_id, Row.round).where(
        is_open, ~is_own, Row.needed > holds.correlate(Row).scalar_subquery()
    )
    in_order = (
        free.where(Row.task_id == task, Row.needed == bindparam("needed"))
        .order_by(col(Row.position))
        .limit(bindparam("room"))
    )
    left = select(Row.item_id).where(Row.task_id == task, Row.needed > 0, is_open)
    return QueueQueries(
        left=select(func.count()).select_from(left.limit(COUNT_UP_TO).subquery()),
        lapsing=select(Assignment.item_id).where(
            *own, Assignment.held_until < now + _NEARLY_LAPSED
        ),
        held=select(Assignment, Row.task_id, has_room)
        .join(Row, col(Row.item_id) == Assignment.item_id)
        .where(*own),
        free_from=in_order.where(Row.position >= bindparam("start")),
        free_before=in_order.where(Row.position < bindparam("start")),
        free_among=free.where(col(Row.item_id).in_(bindparam("ids", expanding=True))),
    )
