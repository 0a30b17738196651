"""The record of each use of a task's held-out rows, across its versions."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.engines import also_hold
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import Lock
from keyvalidation.store.project import Project, actor_name
from keyvalidation.store.tables import HeldoutUse, Row, Task, Version
from keyvalidation.tasks.access import Access, is_held_out
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.held_out import count_held_out
from keyvalidation.wording import counted

OPEN_SECONDS = 3600
_SITTING = "sitting"


class Purpose(StrEnum):
    SCORE = "score"
    EXPORT = "export"
    EXPORT_LABELS = "export_labels"
    LIST = "list"
    DIFF = "diff"
    LABEL = "label"
    DECIDE = "decide"
    OPEN = "open"
    CONFIRM = "confirm"


_WORDING = {
    Purpose.SCORE: "score {}",
    Purpose.EXPORT: "export them as {}",
    Purpose.EXPORT_LABELS: "export their labels",
    Purpose.LIST: "list them",
    Purpose.DIFF: "compare them with v{}",
    Purpose.LABEL: "label them again in round {}",
    Purpose.DECIDE: "decide replies to them",
    Purpose.OPEN: "open {}",
    Purpose.CONFIRM: "confirm the judge {}",
}


@dataclass(frozen=True)
class Use:
    """`detail` is the models, format, version or round. With no `version`, it is the latest."""

    task: str
    purpose: Purpose
    detail: str = ""
    reason: str | None = None
    version: int | None = None
    fingerprint: str | None = None  # of what is scored


def described(entry: HeldoutUse) -> str:
    """What a use was for. The history stores these words."""
    return _WORDING[Purpose(entry.purpose)].format(entry.detail)


def heldout_uses(session: Session, task_name: str) -> list[HeldoutUse]:
    query = select(HeldoutUse).where(HeldoutUse.dataset == task_name)
    return list(session.exec(query.order_by(col(HeldoutUse.id))))


def read_ledger(project: Project, task_name: str) -> list[HeldoutUse]:
    with project.read() as session:
        return heldout_uses(session, task_name)


@contextmanager
def looking(project: Callable[[], Project], use: Use, wanted: bool) -> Iterator[Access | None]:
    """Access, if it is `wanted`, for a block that builds a result and shows none of it yet.

    The use is entered when the block ends, so one that fails costs nothing. A refusal comes then
    too, and the result is lost with it.
    """
    yield Access() if wanted else None
    if wanted:
        with project().write_task(use.task) as session:
            _enter(session, use).finished = True


def begin_use(project: Project, use: Use, split: str) -> Access | None:
    """Enter a long use before it starts. Until `finish_use`, the same use, unchanged, resumes it."""
    if not is_held_out(split):
        return None
    with project.write_task(use.task) as session:
        _enter(session, use)
    return Access()


def finish_use(project: Project, use: Use, split: str) -> None:
    if is_held_out(split):
        with project.write_task(use.task) as session:
            same = (
                HeldoutUse.dataset == use.task,
                HeldoutUse.version == use.version,
                HeldoutUse.purpose == use.purpose,
                HeldoutUse.detail == use.detail,
            )
            for entry in session.exec(select(HeldoutUse).where(*same)):
                entry.finished = True


def open_for_a_while(
    project: Project, task_name: str, item_id: int | None, reason: str | None
) -> None:
    """Enter a look at one row, or at all. It lasts `OPEN_SECONDS`, for this person alone."""
    detail = "them all" if item_id is None else "one of them"
    with project.write_task(task_name) as session:
        if not current_access(session, task_name, item_id):
            use = Use(task_name, Purpose.OPEN, detail, reason, fingerprint=str(item_id))
            _enter(session, use).finished = True


def current_access(session: Session, task_name: str, item_id: int | None = None) -> Access | None:
    """Give access to this row, or with None to all, if the actor has lately opened it."""
    opened = col(HeldoutUse.fingerprint).in_([str(None), str(item_id)])
    return _lately(session, task_name, HeldoutUse.purpose == Purpose.OPEN, opened)


def opened_items(session: Session, task_name: str) -> set[int]:
    """Return the ids of the single rows that have ever been opened."""
    uses = heldout_uses(session, task_name)
    opened = (each.fingerprint or "" for each in uses if each.purpose == Purpose.OPEN)
    return {int(each) for each in opened if each.isdigit()}


def open_for_deciding(project: Project, task_name: str, version: int, reason: str | None) -> None:
    """Enter a sitting in which this person decides held-out replies. It lasts `OPEN_SECONDS`."""
    with project.write_task(task_name) as session:
        if not deciding_access(session, task_name, version):
            use = Use(task_name, Purpose.DECIDE, "", reason, version, _SITTING)
            _enter(session, use).finished = True


def deciding_access(session: Session, task_name: str, version: int) -> Access | None:
    """Give access to a version's held-out replies, while the actor's sitting lasts."""
    is_sitting = HeldoutUse.fingerprint == _SITTING
    return _lately(session, task_name, HeldoutUse.version == version, is_sitting)


def _lately(session: Session, task_name: str, *conditions: Any) -> Access | None:
    own = (HeldoutUse.dataset == task_name, HeldoutUse.who == actor_name(session), *conditions)
    query = select(HeldoutUse.id).where(*own, HeldoutUse.created_at > time.time() - OPEN_SECONDS)
    return Access() if session.exec(query).first() else None


def enter_labelling(session: Session, task: CurrentTask, item_ids: Collection[int]) -> None:
    """Showing held-out rows to annotators is a use. One entry serves the whole round."""
    if item_ids and count_held_out(session, col(Row.item_id).in_(item_ids)):
        also_hold(
            session.connection(), (Lock(f"ledger {task.name}"),)
        )  # or two annotators enter it
        reason = "They returned to the queue."
        _enter(session, Use(task.name, Purpose.LABEL, str(task.round.number), reason))


def _enter(session: Session, use: Use) -> HeldoutUse:
    latest = select(func.max(Version.number)).join(Task).where(Task.name == use.task)
    version = use.version or session.exec(latest).one() or 0
    reason, earlier = (use.reason or "").strip() or None, heldout_uses(session, use.task)
    for entry in (each for each in earlier if not each.finished):
        is_same = (entry.purpose, entry.detail, entry.version) == (use.purpose, use.detail, version)
        if is_same and entry.fingerprint in (None, use.fingerprint):
            entry.fingerprint = use.fingerprint
            return entry
    if earlier and not reason:
        raise AnswerkeyError(
            f"The held-out rows of {use.task} have been used {counted(len(earlier), 'time')}, last "
            f"by {earlier[-1].who} to {described(earlier[-1])}. Each look makes them less of a test.",
            code="heldout_used",
            uses=len(earlier),
        )
    entry = HeldoutUse(
        dataset=use.task,
        version=version,
        who=actor_name(session),
        purpose=use.purpose,
        detail=use.detail,
        reason=reason,
        fingerprint=use.fingerprint,
    )
    session.add(entry)
    add_history(
        session, use.task, "opened", f"the held-out rows of v{version}, to {described(entry)}"
    )
    return entry
