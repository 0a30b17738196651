"""How many of a task's rows are in each state."""

from collections import Counter
from dataclasses import dataclass, fields

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.store.tables import Outcome, Row, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.validation.tally import ACCEPTED


@dataclass(frozen=True)
class Counts:
    """Each sampled row is in exactly one of the counts after `sampled`."""

    items: int
    sampled: int
    waiting: int
    disputed: int
    unvoted: int
    incomplete: int
    undecided: int
    contested: int
    accepted: int
    dropped: int


COUNT_NAMES = [field.name for field in fields(Counts)]


def count_rows(session: Session, task: CurrentTask) -> Counts:
    query = select(Row.state, Row.outcome, func.count()).where(Row.task_id == task.id)
    found = Counter[str]()
    for state, outcome, rows in session.exec(query.group_by(col(Row.state), col(Row.outcome))):
        stage = (outcome or Outcome.UNVOTED) if state == State.SETTLED else state
        found["accepted" if stage in ACCEPTED else stage] += (
            rows  # the counts are named after these
        )
    return Counts(task.record.items, found.total(), *(found[name] for name in COUNT_NAMES[2:]))
