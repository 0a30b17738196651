"""Sweeps that a page started. Each runs in a thread, and reports through the database, so that
it outlives the tab and every app process can show it."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import update
from sqlmodel import Session, col, select

from keyvalidation.datasets.versions import stored_manifests
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.sweep import Stopped
from keyvalidation.store.database import Unavailable
from keyvalidation.store.locks import JOBS
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Event, Job, Row, Run
from keyvalidation.tasks.current import load_task

_BEAT_SECONDS = 1.0
_SILENT_SECONDS = 45.0
_NEWS_SECONDS = 3600.0  # for which a success is announced


@dataclass(frozen=True)
class JobEnding:
    sentence: str
    warnings: Sequence[str] = ()
    state: Literal["ended", "warning", "failed"] = "ended"


ShowProgress = Callable[[int, int, str], None]  # with the work done, the total and a line of text


def latest_job(project: Project, task_name: str, kind: str) -> Job | None:
    with project.read() as session:
        job = session.get(Job, (task_name, kind))
        if job and job.state == "running" and not _is_running(job):
            said = "It stopped with the app. Its replies are stored, so start it again to go on."
            return Job.model_validate(job, update={"state": "failed", "said": said})
        return job


def is_still_news(project: Project, job: Job) -> bool:
    """An ending counts the task as it then stood. Later work on the task, or time, outdates it."""
    if job.state == "ended" and job.beat_at < time.time() - _NEWS_SECONDS:
        return False
    with project.read() as session:
        task = load_task(session, job.task)
        digests = [each["digest"] for each in stored_manifests(session, task)]
        later = (
            select(Event.id).where(Event.task == job.task, Event.created_at > job.beat_at),
            select(Row.item_id).where(Row.task_id == task.id, col(Row.changed_at) > job.beat_at),
            select(Run.id).where(col(Run.dataset).in_(digests), Run.created_at > job.beat_at),
        )
        return not any(session.exec(each.limit(1)).first() for each in later)


def _is_running(job: Job | None) -> bool:
    return (
        job is not None and job.state == "running" and job.beat_at > time.time() - _SILENT_SECONDS
    )


def running_jobs(project: Project, task_name: str) -> list[Job]:
    with project.read() as session:
        return list(filter(_is_running, session.exec(select(Job).where(Job.task == task_name))))


def require_no_job(session: Session, task_name: str) -> None:
    for job in filter(_is_running, session.exec(select(Job).where(Job.task == task_name))):
        raise AnswerkeyError(
            f"The {job.kind} on {task_name} is still under way. Stop it, or wait for its end.",
            code="job_running",
        )


def stop_job(project: Project, task_name: str, kind: str) -> None:
    """Ask a job to end once its calls in flight are stored, whichever app process runs it."""
    with project.write(JOBS) as session:
        if job := session.get(Job, (task_name, kind)):
            job.stopping = True


def start_job(
    project: Project, task_name: str, kind: str, work: Callable[[ShowProgress], JobEnding]
) -> None:
    """Start a job, unless one of this kind is already running on the task."""
    with project.write(JOBS) as session:
        if _is_running(session.get(Job, (task_name, kind))):
            return
        new = Job(task=task_name, kind=kind, state="running", said="Starting", done=0, total=0)
        session.merge(new)
    project.outlast_sign_in()
    fields: dict[str, object] = {}
    stopping = threading.Event()

    def watch(done: int, total: int, said: str) -> None:
        fields.update(done=done, total=total, said=said)
        if stopping.is_set():
            raise Stopped

    def run() -> None:
        try:
            ending = work(watch)
            fields.update(said=ending.sentence, warnings=list(ending.warnings), state=ending.state)
        except Exception:  # the page waits for an ending, so there must always be one
            logging.getLogger(__name__).exception("The %s on %s failed", kind, task_name)
            said = "It stopped on a fault; the server's log has it. Its replies are stored."
            fields.update(said=said, state="failed")

    def report() -> None:
        worker = threading.Thread(target=run, daemon=True)
        worker.start()
        own = update(Job).where(col(Job.task) == task_name, col(Job.kind) == kind)
        stored: dict[str, object] = {}
        while "state" not in stored:
            worker.join(_BEAT_SECONDS)
            try:
                with project.database.write(JOBS) as session:
                    session.exec(own.values(now := dict(fields, beat_at=time.time())))
                    if session.get_one(Job, (task_name, kind)).stopping:
                        stopping.set()
                stored = now
            except Unavailable:
                time.sleep(_BEAT_SECONDS)

    threading.Thread(target=report, daemon=True).start()
