"""A task's sampled rows as a table, for labelling or deciding them outside the app."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields

from sqlmodel import Session, col, select

from keyvalidation.content.display import brief, plain_texts
from keyvalidation.content.parts import attachments_of
from keyvalidation.datasets.check_gate import unsound_checks
from keyvalidation.datasets.counts import COUNT_NAMES
from keyvalidation.errors import require_known
from keyvalidation.intake.strata import latest_sample
from keyvalidation.intake.weights import task_weights
from keyvalidation.labeling.disputes import disputed
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Item, KeyDoubt, Row, State
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.held_out import count_held_out
from keyvalidation.tasks.ledger import Purpose, Use, looking
from keyvalidation.tasks.rows import rows_where
from keyvalidation.validation.learning import ITS_DOUBT
from keyvalidation.validation.review import waiting_rows
from keyvalidation.validation.tally import IN_REVIEW, bring_up_to_date, state_name

UNSOUND = "unsound"  # a settled row whose check fails the `checks` gate
AT_A_DESK = (State.DISPUTED, *IN_REVIEW)
STATES = [*(name for name in COUNT_NAMES if name not in ("items", "sampled")), UNSOUND]


@dataclass(frozen=True)
class ListedRow:
    """`weight` is the traffic that the row stands for in the sample."""

    item: str
    state: str
    stratum: str
    weight: float
    group: str
    settled_key: str | None
    labels: str
    text: str


def decidable_table(
    project: Project, task_name: str, state: str | None, rows: Sequence[ListedRow]
) -> tuple[list[str], list[Sequence[object]]]:
    """Return the columns and the lines of a file of these rows.

    Rows that await a decision get empty columns for it, and a line for each question that waits.
    """
    columns = [each.name for each in fields(ListedRow)]
    if state not in AT_A_DESK:
        return columns, list(map(astuple, rows))
    with read_task(project, task_name) as (session, task):
        name = "question" if task.form else "suggested_key"
        hints = _open_questions(session, task, state) if task.form else _suggested(session, task)
    lines = [
        (*astuple(row), hint, None, None, None)
        for row in rows
        for hint in hints.get(row.item, [None])
    ]
    return [*columns, name, "label", "action", "reason"], list(lines)


def _open_questions(session: Session, task: CurrentTask, state: str) -> dict[str, list[str | None]]:
    """Return, by item, the questions that wait in this state."""
    found = defaultdict[str, list[str | None]](list)
    for name, own in task.questions.items():
        waiting = disputed(own) if state == State.DISPUTED else waiting_rows(own, "review")
        for item in session.exec(select(Item.name).join(Row).where(*waiting)):
            found[item].append(name)
    return found


def _suggested(session: Session, task: CurrentTask) -> dict[str, list[str | None]]:
    """Return, by item, the answer that the models give in place of its key."""
    query = select(Item.name, KeyDoubt.suggested).join(Row).join(KeyDoubt, ITS_DOUBT)
    found = session.exec(query.where(Row.task_id == task.id, col(Row.outcome).in_(IN_REVIEW)))
    return {item: [task.named(key)] for item, key in found}


def list_rows(
    project: Project, task_name: str, state: str | None, heldout: bool, reason: str | None
) -> list[ListedRow]:
    require_known("state", state, STATES)
    bring_up_to_date(project, task_name)
    with read_task(project, task_name) as (session, task):
        wanted = heldout and count_held_out(session, Row.task_id == task.id) > 0
    use = Use(task_name, Purpose.LIST, reason=reason)
    with looking(lambda: project, use, wanted) as access, project.read() as session:
        if not (sample := latest_sample(session, task.id)):
            return []
        weights = task_weights(session, sample)
        rows = rows_where(session, task, access=access)
        if state == UNSOUND:
            rows, state = unsound_checks(task, rows), None
        return [
            ListedRow(
                item=sampled.item.name,
                state=state_name(row),
                stratum=row.stratum,
                weight=round(weights.of[row.item_id], 6),
                group=row.group,
                settled_key=task.on_criteria(sampled.answers) or row.key,
                labels=" | ".join(
                    sorted(
                        task.on_criteria(task.answers_of(each)) or each.value or each.passed or ""
                        for each in sampled.labels
                    )
                ),
                text=brief(
                    plain_texts(task.panels(sampled.item)),
                    attachments_of(sampled.item.content),
                ),
            )
            for sampled in rows
            if state in (None, state_name(row := sampled.row))
        ]
