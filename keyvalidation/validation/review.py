"""The rows that wait for a maintainer, and the order in which they should be looked at."""

from typing import Any, get_args

from sqlalchemy import exists, update
from sqlmodel import Session, col, select

from keyvalidation.labeling.disputes import disputed_cards
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    Decision,
    Item,
    KeyDoubt,
    Outcome,
    Row,
    RowFinding,
    State,
)
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, load_task, read_task, write_task
from keyvalidation.tasks.held_out import count_held_out, visible
from keyvalidation.tasks.ledger import current_access
from keyvalidation.tasks.record import Stage
from keyvalidation.tasks.rows import row_ids
from keyvalidation.tasks.settle import count_votes_again
from keyvalidation.validation.learning import ITS_DOUBT, priority
from keyvalidation.validation.tally import IN_REVIEW, bring_up_to_date
from keyvalidation.wording import counted


def waiting_rows(task: CurrentTask, stage: Stage) -> list[Any]:
    """The conditions on the rows that wait at a desk, held out or not."""
    if stage == "dispute":
        return disputed_cards(task)
    rows = [Row.task_id == task.id, Row.state == State.SETTLED, col(Row.outcome).in_(IN_REVIEW)]
    if not task.question:
        return rows
    own = (col(RowFinding.question) == task.finding, col(RowFinding.outcome).in_(IN_REVIEW))
    return [*rows, exists().where(col(RowFinding.item_id) == Row.item_id, *own)]


def held_out_waiting(session: Session, task: CurrentTask) -> int:
    return sum(count_held_out(session, *waiting_rows(task, each)) for each in get_args(Stage))


def count_held_out_waiting(project: Project, task_name: str) -> int:
    with project.read() as session:
        return held_out_waiting(session, load_task(session, task_name))


def closed_at_desk(project: Project, task_name: str, stage: Stage) -> int:
    """Count the held-out rows that wait at a desk, unless this person has them open."""
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        is_open = current_access(session, task.name)
        return 0 if is_open else count_held_out(session, *waiting_rows(task, stage))


def desk_order(
    session: Session,
    task: CurrentTask,
    stage: Stage,
    *conditions: Any,
    limit: int | None = None,
    access: Access | None = None,
) -> dict[str, int]:
    """The ids, by name, of the waiting rows that may be read. The most suspect key is first."""
    query = select(Item.name, Row.item_id).select_from(Row).join(Item)
    query = query.where(*waiting_rows(task, stage), visible(access), *conditions)
    if stage == "review":
        query = query.outerjoin(KeyDoubt, ITS_DOUBT).order_by(priority(session, task).desc())
    return dict(session.exec(query.order_by(col(Row.item_id)).limit(limit)).all())


def doubted_rows(session: Session, task: CurrentTask, with_waiting: bool = False) -> dict[str, int]:
    """Return the ids, by name, of kept rows that something else casts doubt on, worst first."""
    is_reviewed = exists().where(
        col(Decision.id) == Row.decision_id, col(Decision.stage) == "review"
    )
    wanted = (col(Row.outcome) == Outcome.KEPT) & col(KeyDoubt.is_suspect) & ~is_reviewed
    query = (
        select(Item.name, Row.item_id).select_from(Row).join(Item).outerjoin(KeyDoubt, ITS_DOUBT)
    )
    query = query.where(Row.task_id == task.id, visible())
    query = query.where(wanted | col(Row.outcome).in_(IN_REVIEW) if with_waiting else wanted)
    return dict(
        session.exec(query.order_by(priority(session, task).desc(), col(Row.item_id))).all()
    )


def loosen_text_checks(project: Project, task_name: str) -> int:
    """Have the keys that are checked as exact text read in prose, and return how many are."""
    with write_task(project, task_name) as (session, task):
        own = (col(Item.task_id) == task.id, col(Item.exact_key).is_not(None))
        count = len(row_ids(session, task, Row.item_id == Item.id, Row.key == Item.exact_key, *own))
        count_votes_again(session, col(Row.item_id).in_(select(Item.id).where(*own)))
        session.exec(update(Item).where(*own).values(exact_key=None))
        if count:
            add_history(
                session, task.name, "changed", f"the text checks of {counted(count, 'row')}"
            )
    return count
