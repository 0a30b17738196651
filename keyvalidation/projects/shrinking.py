"""Making a sample smaller. Only rows that nobody has worked on leave it."""

import heapq
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial

from sqlalchemy import exists, or_
from sqlmodel import col, delete, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake import groups
from keyvalidation.intake.sampling import ROWS_PER_STRATUM, SampleRequest, allocate, turn_of
from keyvalidation.intake.strata import Census, Member, Strata, latest_sample
from keyvalidation.intake.weights import (
    chances_after_shrinking,
    drawn_rows,
    picked_rows,
    store_chances,
)
from keyvalidation.labeling.rounds import admit_new_rows
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import PICKED, Assignment, Item, Row
from keyvalidation.tasks.current import write_task
from keyvalidation.tasks.record import PEOPLES_WORK
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.wording import counted


@dataclass(frozen=True)
class ShrunkSample:
    sampled: int
    removed: int
    kept_for_work: int  # rows that are labelled, decided, frozen or on someone's screen
    strata: dict[str, int]


def shrink_sample(
    project: Project, task_name: str, size: int, dry_run: bool = False
) -> ShrunkSample:
    """The last drawn leave first, so that topping up brings them back."""
    with write_task(project, task_name) as (session, task):
        if not (sample := latest_sample(session, task.id)):
            raise AnswerkeyError(f"{task.name} has no sample to shrink.", code="does_not_apply")
        must_stay = or_(
            col(Row.split).is_not(None),
            exists().where(
                col(Assignment.item_id) == Row.item_id, col(Assignment.held_until) > time.time()
            ),
            *(exists().where(table.item_id == Row.item_id) for table in PEOPLES_WORK),
        )
        query = select(Row.stratum, must_stay, Item.id, Item.name, Item.traffic).join(Item)  # type: ignore[call-overload]
        have, staying, free = Counter[str](), Counter[str](), defaultdict(list)
        for stratum, stays, item_id, name, traffic in session.exec(
            query.where(Row.task_id == task.id, Row.chance != PICKED)
        ):
            have[stratum] += 1
            staying[stratum] += bool(stays)
            if not stays:
                free[stratum].append(Member(item_id, name, stratum, traffic))
        traffic = defaultdict(int, Census(**sample.census).traffic)
        size -= (picked := len(picked_rows(session, task.id)))
        usual = sum(max(staying[name], min(ROWS_PER_STRATUM, rows)) for name, rows in have.items())
        try:  # a draw can be taken back wholly, even if that leaves a stratum thin
            floor = ROWS_PER_STRATUM if size >= usual else 1
            wanted = allocate(SampleRequest(size), have, traffic, staying, floor)
        except AnswerkeyError as error:
            stay = counted(staying.total() + picked, "row")
            raise AnswerkeyError(
                f"The sample cannot shrink to {size + picked:,}: {stay} that are labelled, "
                "frozen or being labelled stay, and each stratum keeps a row.",
                code="sample_too_small",
                least=error.facts["least"] + picked,
            ) from error
        strata = Strata(**sample.strata)
        turn, going, reach = partial(turn_of, sample.seed, strata.by_traffic), [], {}
        for name, own in free.items():
            if last := heapq.nlargest(have[name] - wanted[name], own, key=turn):
                going += [each.id for each in last]
                reach[name] = turn(last[-1])
        result = ShrunkSample(
            have.total() + picked - len(going),
            len(going),
            staying.total() + picked,
            dict(sorted(wanted.items())),
        )
        if dry_run or not going:
            return result
        fixed = {name: staying[name] / have[name] for name in reach}
        rows = drawn_rows(session, task.id)
        store_chances(session, chances_after_shrinking(strata, rows, set(going), reach, fixed))
        for batch in batches(going):
            session.exec(delete(Row).where(col(Row.item_id).in_(batch)))
        revise_task(task)
        sample.size = result.sampled
        if result.sampled <= groups.MAX_ROWS:
            groups.regroup(session, task.id)
        admit_new_rows(session, task)
        add_history(
            session, task.name, "changed", f"the sample: {counted(len(going), 'row')} left it"
        )
        return result
