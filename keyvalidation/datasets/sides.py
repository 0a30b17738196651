"""Which side of the split each accepted row will take at the next freeze."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlmodel import Session, col, select

from keyvalidation.datasets.gates import outcomes_to_freeze
from keyvalidation.datasets.split import RowToSplit, split_groups
from keyvalidation.errors import Refused
from keyvalidation.intake import groups
from keyvalidation.splits import DEV, HELDOUT, SPLITS
from keyvalidation.store.project import Project
from keyvalidation.store.tables import BRIDGE, Item, JudgeExample, Row
from keyvalidation.tasks.current import CurrentTask, load_task, read_task, write_task
from keyvalidation.tasks.held_out import held_out_groups, splits_elsewhere
from keyvalidation.tasks.revisions import require_revision, revise_task, task_revision
from keyvalidation.tasks.rows import row_ids
from keyvalidation.validation.tally import bring_up_to_date, counted_snapshot
from keyvalidation.wording import listed

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_HELDOUT = 0.2


@dataclass(frozen=True)
class FreezeRequest:
    heldout: float | None = None  # by default the share that the task was last frozen with
    seed: int = 0
    waive: Collection[str] = ()
    reason: str | None = None


def share_to_hold_out(task: CurrentTask, asked: float | None = None) -> float:
    return next(each for each in (asked, task.record.heldout, DEFAULT_HELDOUT) if each is not None)


def usual_share(project: Project, task_name: str) -> float:
    with read_task(project, task_name) as (_, task):
        return share_to_hold_out(task)


def group_for_freezing(
    project: Project, task_name: str, waived: Collection[str]
) -> groups.GroupCounts | None:
    """Group the rows again, now that it is known which are accepted and what other tasks hold out."""
    with counted_snapshot(project, task_name) as session:
        task = load_task(session, task_name)
        accepted = set(row_ids(session, task, col(Row.outcome).in_(outcomes_to_freeze(waived))))
        if not accepted or len(row_ids(session, task)) > groups.MAX_ROWS:
            return None
        revision = task_revision(session, task)
        grouping = groups.find_groups(session, task.id, accepted=accepted)
        if crossing := groups.edited_across_the_split(session, task.id, grouping, accepted):
            names = session.exec(select(Item.name).where(col(Item.id).in_(crossing[:1000])))
            raise Refused(
                f"Since the edit of {listed(sorted(names))}, a dev row would give away a held-out "
                "one, because the two are alike. Word it otherwise, undo the edit, or drop the row.",
                code="crosses_the_split",
            )
    if grouping.changes:
        with write_task(project, task_name) as (session, task):
            require_revision(session, task, revision)
            groups.store_groups(session, grouping.changes)
            revise_task(task)
    return grouping.counts


def labels_in(task: CurrentTask, key: str) -> list[str]:
    return task.kind.values.labels_in(key, task.scheme) if task.scheme.labels else []


def assign_splits(
    session: Session, task: CurrentTask, request: FreezeRequest, left_out: Collection[int] = ()
) -> dict[RowToSplit, str]:
    """Rows frozen before, even if dropped since, fix their group's split. So do other tasks' copies.

    A judge's example is shown in every run, so it is never held out.
    """
    before = select(Row.group, Row.split).where(Row.task_id == task.id, col(Row.split).is_not(None))
    examples = select(Row.group).join(JudgeExample, col(JudgeExample.item_id) == Row.item_id)
    fixed = dict.fromkeys(session.exec(examples.where(Row.task_id == task.id)), DEV)
    fixed |= dict.fromkeys(held_out_groups(session), HELDOUT)
    if elsewhere := splits_elsewhere(session, task.id):
        rows = session.exec(select(Row.group, Row.likeness).where(Row.task_id == task.id))
        fixed |= {group: elsewhere[alike] for group, alike in rows if alike in elsewhere}
    fixed |= {group: own_split for group, own_split in session.exec(before) if own_split}
    query = (
        select(Item.name, Row.stratum, Row.group, Row.item_id)
        .join(Row)
        .where(
            Row.task_id == task.id,
            col(Row.outcome).in_(outcomes_to_freeze(request.waive)),
            Row.group != BRIDGE,
        )
    )
    candidates = [RowToSplit(*each) for each in session.connection().execute(query).all()]
    candidates = [each for each in candidates if each.item_id not in left_out]
    by_group = split_groups(
        candidates, fixed, share_to_hold_out(task, request.heldout), request.seed
    )
    return {each: by_group[each.group] for each in candidates}


def preview_split(
    project: Project, task_name: str, request: FreezeRequest, left_out: Collection[int] = ()
) -> "pd.DataFrame":
    """The rows that each stratum would have in each split."""
    import pandas as pd

    bring_up_to_date(project, task_name)
    with project.read() as session:
        assigned = assign_splits(session, load_task(session, task_name), request, left_out)
    strata, splits = pd.Series([each.stratum for each in assigned]), pd.Series(assigned.values())
    return pd.crosstab(strata, splits).reindex(columns=SPLITS, fill_value=0)


def labels_without_dev_rows(project: Project, task_name: str, request: FreezeRequest) -> list[str]:
    """Those that the next version would have no dev row for."""
    with read_task(project, task_name) as (session, task):
        if not task.scheme.labels or task.kind.preferences:
            return []
        assigned = assign_splits(session, task, request)
        dev = {each.item_id for each, split in assigned.items() if split == DEV}
        rows = session.exec(select(Row.item_id, Row.key).where(Row.task_id == task.id))
        keys = {key for item_id, key in rows if item_id in dev}
    found = {label for key in keys for label in labels_in(task, key or "")}
    return [each for each in task.scheme.labels if each not in found] if dev else []
