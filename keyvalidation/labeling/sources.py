"""How many of the labels behind a figure no person gave."""

from sqlalchemy import func
from sqlmodel import col, select

from keyvalidation.store.project import Project
from keyvalidation.store.tables import Label, Row
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import STANDS, excluded_people


def count_artificial_labels(project: Project, task_name: str, this_round: bool) -> dict[str, int]:
    """Count models' and simulated labels, by source. Only a label's last revision counts."""
    with read_task(project, task_name) as (session, task):
        latest = (
            select(func.max(Label.id))
            .join(Row, (col(Row.item_id) == Label.item_id) & (col(Row.round) == Label.round))
            .where(
                Row.task_id == task.id, *([Row.round == task.round.number] if this_round else [])
            )
            .where(STANDS, col(Label.person_id).not_in(excluded_people(session, task)))
            .group_by(col(Label.item_id), col(Label.person_id))
        )
        query = select(Label.source, func.count()).where(
            col(Label.id).in_(latest), col(Label.source).in_(("simulated", "model"))
        )
        return dict(session.exec(query.group_by(col(Label.source))).all())
