"""Long work that reads a snapshot, and commits only if the task has not been revised since."""

from collections.abc import Callable
from typing import TypeVar

from sqlmodel import Session

from keyvalidation.errors import AnswerkeyError
from keyvalidation.store.erasures import last_erasure
from keyvalidation.tasks.current import CurrentTask

_TRIES = 3
_T = TypeVar("_T")
TaskRevision = tuple[int, ...]


class ChangedMeanwhile(AnswerkeyError):
    code = "changed_meanwhile"


def revise_task(task: CurrentTask) -> None:
    """Note that the task's items, sample, settings, guideline, round or versions have changed.

    Labels and decisions need no such note: one that comes meanwhile simply comes after the work.
    """
    task.record.revision += 1


def task_revision(session: Session, task: CurrentTask) -> TaskRevision:
    return task.id, task.record.revision, last_erasure(session)


def require_revision(session: Session, task: CurrentTask, revision: TaskRevision) -> None:
    if task_revision(session, task) != revision:
        raise ChangedMeanwhile(
            f"{task.name} kept changing while this was worked out, so nothing was stored. "
            "Try again once others have finished importing, sampling or editing it."
        )


def again_if_changed(work: Callable[[], _T]) -> _T:
    for _ in range(_TRIES - 1):
        try:
            return work()
        except ChangedMeanwhile:
            continue
    return work()
