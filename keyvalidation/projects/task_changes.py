"""Renaming, reconfiguring, archiving and deleting a task."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, delete, select, update

from keyvalidation.content.chinese import LANGUAGES
from keyvalidation.datasets.counts import count_rows
from keyvalidation.datasets.versions import stored_manifests, version_folder
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.labeling.tasks import (
    require_annotators,
    require_free_name,
    require_markers,
    require_showable,
)
from keyvalidation.people.links import withdraw_link
from keyvalidation.projects.jobs import require_no_job
from keyvalidation.store import tables
from keyvalidation.store.attachments import drop_unheld_files
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.search import clear_index
from keyvalidation.store.tables import Person, Run, Seat
from keyvalidation.tasks.current import CurrentTask, load_task, write_task
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.tasks.rows import row_ids
from keyvalidation.tasks.settle import settle
from keyvalidation.validation.tally import recount
from keyvalidation.wording import counted, listed

# These know a task by its name, since a frozen folder can be scored in any project.
_BY_NAME: tuple[tuple[Any, str], ...] = (
    (tables.HeldoutUse, "dataset"),
    (tables.ReplyDecision, "task"),
    (tables.ReplyDraw, "task"),
    (tables.Job, "task"),
)


@dataclass(frozen=True)
class TaskSettings:
    """In a request, None leaves a setting as it is."""

    annotators: int | None = None
    markers: Sequence[str] | None = None
    shown: Sequence[str] | None = None
    language: str | None = None


@dataclass(frozen=True)
class Reconfigured:
    task: str
    changed: list[str]
    accepted_before: int
    accepted: int
    waiting: int


@dataclass(frozen=True)
class DeletedTask:
    task: str
    items: int
    labels: int
    versions: int
    runs: int
    revoked: list[str]  # annotators who had no other task, and would otherwise be given them all
    folder: Path | None  # where its frozen versions are now


def task_settings(project: Project, task_name: str) -> TaskSettings:
    with project.read() as session:
        record = load_task(session, task_name).record
        return TaskSettings(record.annotators, record.markers, record.shown, record.language)


def rename_task(project: Project, old: str, new: str) -> Path | None:
    """Rename a task, and return the new folder of its frozen versions. Their bytes do not change."""
    with ExitStack() as unless_committed, project.write() as session:
        task = load_task(session, old)
        require_free_name(session, new, own=old)
        require_no_job(session, old)
        for table, name in _BY_NAME:
            session.exec(update(table).where(getattr(table, name) == old).values({name: new}))
        task.record.name = new
        task.record.former_names = {**(task.record.former_names or {}), old: time.time()}
        add_history(session, new, "changed", f"the task's name, from {old}")
        session.flush()
        return unless_committed.enter_context(_moved(_folder(project, old), _folder(project, new)))


def _folder(project: Project, task_name: str) -> Path:
    return version_folder(project, task_name, 1).parent


@contextmanager
def _moved(folder: Path, target: Path) -> Iterator[Path | None]:
    """The folder moves back if the block fails."""
    if not folder.exists():
        yield None
        return
    if target.exists() and not target.samefile(folder):
        raise AnswerkeyError(f"{target} is in the way. Move it first.", code="folder_in_the_way")
    try:
        folder.rename(target)
    except OSError as error:
        raise AnswerkeyError(
            f"{folder}: cannot be moved ({error.strerror}). Nothing has changed.", code="unwritable"
        ) from error
    try:
        yield target
    except BaseException:
        target.rename(folder)
        raise


def configure_task(
    project: Project, task_name: str, wanted: TaskSettings, dry_run: bool = False
) -> Reconfigured:
    """No label or decision is lost, so setting the old values again takes it back."""
    require_annotators(wanted.annotators or 0)
    require_markers(wanted.markers or ())
    require_showable(wanted.shown or ())
    require_known("prompts", wanted.language, LANGUAGES)
    with write_task(project, task_name) as (session, task):
        given = {
            name: list(each) if isinstance(each, list | tuple) else each
            for name, each in vars(wanted).items()
        }
        changes = {
            name: each
            for name, each in given.items()
            if each not in (None, getattr(task.record, name))
        }
        if task.record.items and changes.keys() & {"shown", "language"}:
            raise AnswerkeyError(
                "What is shown, and the language of the prompts, can change only while the task has no "
                "items, since labels and votes rest on them. Undo its imports first.",
                code="task_has_items",
            )
        recount(session, task)
        before = count_rows(session, task)
        if changes:
            task.record.sqlmodel_update(changes)
            revise_task(task)
            task = load_task(session, task_name)
            settle(session, task, row_ids(session, task))
            recount(session, task)
            add_history(session, task.name, "revised", f"the task's settings: {listed(changes)}")
        after = count_rows(session, task)
        if dry_run:
            session.rollback()
        return Reconfigured(
            task_name, list(changes), before.accepted, after.accepted, after.waiting
        )


def archive_task(project: Project, task_name: str, archived: bool = True) -> None:
    """An archived task is in no annotator's queue and not on the home page. All else works as before."""
    with project.write_task(task_name) as session:
        record = load_task(session, task_name).record
        if record.archived != archived:
            record.archived = archived
            state = "archived" if archived else "no longer archived"
            add_history(session, task_name, "changed", f"the task: {state}")


def delete_task(project: Project, task_name: str, dry_run: bool = False) -> DeletedTask:
    """Delete a task for good. Its history, models' replies and its frozen folders stay."""
    with ExitStack() as unless_committed, project.write() as session:
        task = load_task(session, task_name)
        require_no_job(session, task_name)
        digests = [each["digest"] for each in stored_manifests(session, task)]
        runs = list(session.exec(select(Run.id).where(col(Run.dataset).in_(digests))))
        labels = session.exec(select(func.count()).where(tables.Label.task_id == task.id)).one()
        seatless = _with_no_other_task(session, task)
        items = task.record.items
        folder = _folder(project, task_name)
        kept = folder.with_name(f"{task_name} (deleted {time.strftime('%Y-%m-%d %H%M%S')})")
        if not dry_run:
            for person in seatless:
                withdraw_link(session, person)
            _delete_records(session, task, digests)
            add_history(session, task_name, "deleted", f"the task, with {counted(items, 'item')}")
        has_folder = folder.exists()
        if not dry_run:
            unless_committed.enter_context(_moved(folder, kept))
        revoked = [each.name for each in seatless]
        return DeletedTask(
            task_name, items, labels, len(digests), len(runs), revoked, kept if has_folder else None
        )


def _with_no_other_task(session: Session, task: CurrentTask) -> list[Person]:
    elsewhere = select(Seat.person_id).where(Seat.task_id != task.id)
    query = (
        select(Person).join(Seat).where(Seat.task_id == task.id, col(Person.id).not_in(elsewhere))
    )
    return list(
        session.exec(
            query.where(Person.role == tables.Role.ANNOTATOR, col(Person.token_hash).is_not(None))
        )
    )


def _delete_records(session: Session, task: CurrentTask, digests: list[str]) -> None:
    """The database deletes whatever refers to the task or to a run."""
    of_a_version: tuple[Any, ...] = (Run, tables.Contamination)
    for table in of_a_version:
        session.exec(delete(table).where(table.dataset.in_(digests)))
    for table, name in _BY_NAME:
        session.exec(delete(table).where(getattr(table, name) == task.name))
    session.exec(delete(tables.Task).where(col(tables.Task.id) == task.id))
    drop_unheld_files(session)
    clear_index(session)
