"""The rows on which people differ, and labels that came after a decision."""

from typing import Any

from sqlalchemy import exists, func
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.store.tables import Act, Cause, Decision, Label, Row, RowFinding, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, load_rows

_DROPPED_BY_A_PERSON = (Cause.RESOLUTION, Cause.UNANSWERED)


def disputed(task: CurrentTask) -> list[Any]:
    """The conditions on the rows that wait for a decision on the task's question."""
    if task.question:
        return [*open_findings(task), RowFinding.question == task.finding]
    return [Row.task_id == task.id, Row.state == State.DISPUTED, Row.why != Cause.EARLIER_QUESTION]


def disputed_cards(task: CurrentTask) -> list[Any]:
    """The conditions on the rows that have a dispute on any question. `is_disputed` says the same of one.

    A row that has been sent to a further annotator waits for them.
    """
    if not task.form:
        return disputed(task)
    on_a_finding = exists().where(*open_findings(task)).correlate(Row)
    is_sent_on = (col(Row.extra_labels) > 0) & (col(Row.state) == State.WAITING)
    return [Row.task_id == task.id, (col(Row.state) == State.DISPUTED) | on_a_finding, ~is_sent_on]


def is_disputed(sampled: RowWithLabels) -> bool:
    row = sampled.row
    is_dropped = row.state == State.DROPPED and row.why in _DROPPED_BY_A_PERSON
    if is_dropped or (row.extra_labels and row.state == State.WAITING):
        return False
    return State.DISPUTED in (row.state, *(each.state for each in sampled.findings.values()))


def open_findings(task: CurrentTask) -> list[Any]:
    """The conditions on disputed findings and their rows. A row that a person dropped has none."""
    is_dropped = (col(Row.state) == State.DROPPED) & col(Row.why).in_(_DROPPED_BY_A_PERSON)
    return [
        RowFinding.task_id == task.id,
        RowFinding.state == State.DISPUTED,
        Row.item_id == RowFinding.item_id,
        ~is_dropped,
    ]


def disputed_findings(session: Session, task: CurrentTask) -> dict[str, int]:
    """Count the disputed rows, for each question but the key that has any."""
    query = select(RowFinding.question, func.count()).where(*open_findings(task))
    found = dict(session.exec(query.group_by(col(RowFinding.question))).all()) if task.form else {}
    return {name: found[name] for name in task.questions if name in found}


def late_labels(session: Session, task: CurrentTask) -> list[str]:
    """Name the decided rows that got a new, different label afterwards. The decision stands."""
    earlier: Any = aliased(Label)
    same = (
        getattr(earlier, name) == getattr(Label, name)
        for name in ("item_id", "person_id", "round", "value")
    )
    was_said = exists().where(*same, earlier.id <= Act.last_label)
    query = select(Label.id, Label.item_id).join(Row, col(Row.item_id) == Label.item_id)
    query = query.join(Decision, col(Decision.id) == Row.decision_id).join(
        Act, col(Act.id) == Decision.act_id
    )
    late = dict(
        session.exec(
            query.where(Row.task_id == task.id, Label.id > Act.last_label, ~was_said)
        ).all()
    )
    return [
        sampled.item.name
        for sampled in load_rows(session, task, sorted(set(late.values())))
        if (made := sampled.resolution)
        and any(each.id in late and each.value != made.key for each in sampled.labels)
    ]
