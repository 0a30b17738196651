"""A task's sampled rows as a table, for labelling or deciding them outside the app."""

from dataclasses import dataclass

from keyvalidation.content.display import brief
from keyvalidation.content.parts import attachments_of
from keyvalidation.datasets.check_gate import unsound_checks
from keyvalidation.datasets.counts import COUNT_NAMES
from keyvalidation.errors import require_known
from keyvalidation.intake.strata import latest_sample
from keyvalidation.intake.weights import task_weights
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Row, State
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.held_out import count_held_out
from keyvalidation.tasks.ledger import Purpose, Use, looking
from keyvalidation.tasks.rows import rows_where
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


def decision_columns(project: Project, task_name: str, state: str | None) -> list[str]:
    """Name the empty columns that a file of these rows needs, to be read back as decisions."""
    if state not in AT_A_DESK:
        return []
    with read_task(project, task_name) as (_, task):
        return [*(["question"] if task.form else []), "label", "action", "reason"]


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
                    "\n\n".join(panel.text for panel in task.panels(sampled.item)),
                    attachments_of(sampled.item.content),
                ),
            )
            for sampled in rows
            if state in (None, state_name(row := sampled.row))
        ]
