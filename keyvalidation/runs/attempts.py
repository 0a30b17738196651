"""The attempts at a run, and which of them its name stands for."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from keyvalidation.content.types import Prompt
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import shaped_prompt
from keyvalidation.runs.revisions import once_a_revision, revise_runs
from keyvalidation.runs.scoring import FAILED
from keyvalidation.runs.stored import count_scores
from keyvalidation.splits import DEV
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.settings import ModelSettings
from keyvalidation.store.tables import Reply, Run, Score
from keyvalidation.wording import moment


@dataclass(frozen=True)
class Attempt:
    attempt: int
    model: str
    simulated: bool
    started: str
    answered: int
    asked: int
    correct: int
    standing: bool  # its name stands for it
    quick_try: bool
    prompt: dict[str, Any] | None  # None for recorded replies and applications


def attempts_at(session: Session, digest: str, split: str, name: str | None = None) -> list[Run]:
    """List a version's attempts under one name, or under all, by name and oldest first."""
    query = select(Run).where(Run.dataset == digest, Run.split == split)
    query = query if name is None else query.where(Run.name == name)
    return list(session.exec(query.order_by(col(Run.name), col(Run.id))))


@once_a_revision
def count_answered(session: Session, run: Run) -> int:
    return count_scores(session, run.id, Score.verdict != FAILED)


@once_a_revision
def _count_correct(session: Session, run: Run) -> int:
    return count_scores(session, run.id, Score.verdict == "correct")


def discard(session: Session, run: Run) -> None:
    """Delete an attempt and its scores. Its replies stay stored, so none is asked again."""
    session.exec(delete(Score).where(col(Score.run_id) == run.id))
    session.delete(run)
    session.flush()


def end_attempts(session: Session, run_ids: Iterable[int]) -> list[str]:
    """End these attempts, and return the names that stay with an earlier, fuller one.

    A name passes to an attempt that has answered as large a share.
    An attempt that only repeats the one before takes its place, and its date.
    """
    kept_back = []
    for run in filter(None, (session.get(Run, each) for each in run_ids)):
        run.ended_at = time.time()
        revise_runs(session, Run.id == run.id)
        attempts = attempts_at(session, run.dataset, run.split, run.name)
        others = [each for each in attempts if each is not run]
        standing = next((each for each in others if not each.shelved), None)
        if standing and _share_answered(session, run) < _share_answered(session, standing):
            kept_back.append(run.name)
            continue
        run.shelved, answered = False, count_answered(session, run)
        whole = [each for each in others if _share_answered(session, each) == 1]
        for other in others:
            other.shelved = True
            # An older whole attempt is history, even if this one has gone back to its replies.
            if other not in whole[:-1] and _is_continued_by(session, other, run):
                if other.ended_at and count_answered(session, other) == answered:
                    run.created_at, run.ended_at = other.created_at, other.ended_at
                discard(session, other)
    return kept_back


def has_unfinished_successor(session: Session, run: Run) -> bool:
    latest = attempts_at(session, run.dataset, run.split, run.name)[-1]
    return latest.id != run.id and _share_answered(session, latest) < 1


@once_a_revision
def reused_since(session: Session, run: Run) -> float | None:
    """Return when a run's last reply was given, if all were stored before it began."""
    query = select(func.max(Reply.created_at)).join(Score).where(Score.run_id == run.id)
    given = session.exec(query).one()
    return given if given and given < run.created_at else None


def _share_answered(session: Session, run: Run) -> float:
    return count_answered(session, run) / max(run.rows * run.repeats, 1)


def _is_continued_by(session: Session, earlier: Run, later: Run) -> bool:
    """Whether the later attempt has every reply of the earlier one, scored in the same way."""
    if (earlier.judged_by, earlier.markers) != (later.judged_by, later.markers):
        return False
    answered = select(Score.row, Score.repeat, Score.reply_id).where(Score.verdict != FAILED)
    then, now = (answered.where(Score.run_id == each.id) for each in (earlier, later))
    return session.connection().execute(then.except_(now).limit(1)).first() is None


def list_attempts(project: Project, dataset: FrozenVersion, split: str) -> list[Attempt]:
    with project.read() as session:
        return [
            Attempt(
                attempt=run.id,
                model=run.name,
                simulated=run.simulated,
                started=moment(run.created_at),
                answered=count_answered(session, run),
                asked=run.rows * run.repeats,
                correct=_count_correct(session, run),
                standing=not run.shelved,
                prompt=run.prompt,
                quick_try=run.rows < dataset.manifest["rows"][split],
            )
            for run in attempts_at(session, dataset.digest, split)
        ]


def hide_run(project: Project, dataset: FrozenVersion, split: str, name: str) -> None:
    with project.write(shared_task_lock(dataset.task)) as session:
        runs = attempts_at(session, dataset.digest, split)
        require_known("hide", name, {run.name for run in runs})
        for run in (each for each in runs if each.name == name and not each.shelved):
            run.shelved = True
            _record(session, dataset, f"{name} is hidden")


def show_attempt(project: Project, dataset: FrozenVersion, split: str, attempt: int) -> None:
    with project.write(shared_task_lock(dataset.task)) as session:
        runs = {run.id: run for run in attempts_at(session, dataset.digest, split)}
        if not (chosen := runs.get(attempt)):
            raise AnswerkeyError(
                f"There is no attempt {attempt} on the {split} rows. Choose one from the list of runs.",
                code="out_of_range",
                option="show",
            )
        if chosen.shelved:
            _record(session, dataset, f"{chosen.name} stands for attempt {attempt}")
        for run in (each for each in runs.values() if each.name == chosen.name):
            run.shelved = run is not chosen


def _record(session: Session, dataset: FrozenVersion, what: str) -> None:
    add_history(session, dataset.task, "changed", f"the board of v{dataset.version}: {what}")


def first_prompt(dataset: FrozenVersion, terms: Mapping[str, Any]) -> Prompt:
    """Return what a run with these terms, an attempt's `prompt`, sent for the first dev row."""
    row = next(dataset.rows(DEV))
    settings = ModelSettings.model_construct(**terms)  # which may no longer be allowed
    return shaped_prompt(settings, ModelRequest(row.id, row.prompt, content=row.item))
