"""Remembering what follows from a run's scores and replies, for as long as they stay the same."""

import secrets
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar

from sqlalchemy import update
from sqlmodel import Session, col, select

from keyvalidation.memory import Memory
from keyvalidation.store.tables import Run

_T = TypeVar("_T")
_results = Memory(256)


def revise_runs(session: Session, *conditions: Any) -> None:
    """Note that these runs' scores or replies have changed. Whoever changes an ended run's calls this.

    The number is random, so that a rolled-back change or a copy of the project cannot repeat it.
    """
    revising = update(Run).where(*conditions).values(revision=secrets.randbits(31))
    session.connection().execute(revising)


def run_revision(session: Session, run: Run) -> Hashable | None:
    """Return what stays the same while the run's scores do, or None while it is under way."""
    ended = select(Run.revision).where(Run.id == run.id, col(Run.ended_at).is_not(None))
    revision = session.connection().scalar(ended)
    return None if revision is None else (run.model_dump_json(exclude={"revision"}), revision)


def remembered(session: Session, run: Run, terms: Hashable, make: Callable[[], _T]) -> _T:
    """`terms` names the result, and holds all that it depends on beside the run."""
    revision = run_revision(session, run)
    return make() if revision is None else _results.recall((revision, terms), make)


def once_a_revision(read: Callable[[Session, Run], _T]) -> Callable[[Session, Run], _T]:
    """Remember the results of a function that reads nothing but a run's scores and replies."""
    return wraps(read)(
        lambda session, run: remembered(session, run, read, lambda: read(session, run))
    )
