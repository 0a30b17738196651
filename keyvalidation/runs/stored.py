"""A version's stored runs and their scored replies."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.checks.base import SCORER_VERSION
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import last_decision
from keyvalidation.runs.revisions import revise_runs
from keyvalidation.runs.scoring import scores_behind
from keyvalidation.splits import DEV
from keyvalidation.store.database import batches
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Reply, Run, Score
from keyvalidation.tasks.access import Access, require_access
from keyvalidation.wording import marked


@dataclass(frozen=True)
class ScoredReply:
    run: Run
    score: Score
    reply: Reply | None


def scored_replies(
    session: Session,
    dataset: FrozenVersion,
    split: str,
    *conditions: Any,
    access: Access | None = None,
    attempts: Collection[int] | None = None,
) -> Iterator[ScoredReply]:
    """Yield the replies of the runs on the board, or of these `attempts`."""
    require_access(split, access)
    query = (
        select(Run, Score, Reply)
        .join(Score, col(Score.run_id) == Run.id)
        .outerjoin(Reply, col(Reply.id) == Score.reply_id)
        .where(*on_board(dataset, split, attempts=attempts), *conditions)
        .order_by(col(Score.row), col(Run.name), col(Score.repeat))
    )
    return (ScoredReply(*found) for found in session.exec(query.execution_options(yield_per=1000)))


def on_board(
    dataset: FrozenVersion,
    split: str,
    with_tries: bool = False,
    attempts: Collection[int] | None = None,
) -> list[Any]:
    """Return the conditions on a run that its name stands for it, and that it is no quick try.

    With `attempts`, the condition is only that it is one of those.
    """
    own = [Run.dataset == dataset.digest, Run.split == split]
    if attempts is not None:
        return [*own, col(Run.id).in_(attempts)]
    least = 0 if with_tries else dataset.manifest["rows"][split]
    return [*own, col(Run.shelved).is_(False), Run.rows >= least]


def current_runs(
    project: Project,
    dataset: FrozenVersion,
    split: str,
    attempts: Collection[int] | None = None,
    with_tries: bool = False,
) -> dict[str, Run]:
    """Return the runs with no judges or the latest ones, their scores brought up to date."""
    query = select(Run).where(*on_board(dataset, split, with_tries, attempts))
    with project.read() as session:
        runs = session.exec(query.order_by(col(Run.id))).all()
        decided = last_decision(session, dataset.task)
    for run in runs:
        if run.scorer != SCORER_VERSION or run.decided < decided:
            _bring_scores_up_to_date(project, dataset, run.id)
    judges = next((run.judged_by for run in reversed(runs) if run.judged_by), None)
    return {run.name: run for run in runs if run.judged_by in (None, judges)}


def _bring_scores_up_to_date(project: Project, dataset: FrozenVersion, run_id: int) -> None:
    """The run counts as behind until its last batch, so a reader does the work too and sees it whole."""
    while True:
        with project.read() as session:
            if not (run := session.get(Run, run_id)):
                return
            decided, count = last_decision(session, dataset.task), count_scores(session, run_id)
            changes = scores_behind(session, dataset, run)
        is_whole = True
        for batch in batches(changes, 100):
            with project.derive(shared_task_lock(dataset.task)) as session:
                for was, fields in batch:
                    score = session.get(Score, (was.run_id, was.row, was.repeat))
                    if score and score.model_dump() == was.model_dump():
                        score.sqlmodel_update(fields)
                    else:
                        is_whole = False
                revise_runs(session, Run.id == run_id)
        with project.derive(shared_task_lock(dataset.task)) as session:
            if is_whole and (run := session.get(Run, run_id)):
                run.scorer = SCORER_VERSION
                # Scores that a run under way has added since have yet to meet the decisions.
                run.decided = decided if count == count_scores(session, run_id) else 0
                return


def count_scores(session: Session, run_id: int, *conditions: Any) -> int:
    return session.exec(select(func.count()).where(Score.run_id == run_id, *conditions)).one()


def no_runs(split: str) -> AnswerkeyError:
    return AnswerkeyError(f"No model has been scored on the {split} rows.", code="no_runs")


def require_runs(project: Project, dataset: FrozenVersion, split: str) -> dict[str, Run]:
    if not (runs := current_runs(project, dataset, split)):
        raise no_runs(split)
    return runs


def run_names(project: Project, dataset: FrozenVersion) -> dict[str, str]:
    """Return each dev run's name, and how it is shown."""
    runs = current_runs(project, dataset, DEV, with_tries=True)
    return {name: marked(name, runs[name].simulated) for name in sorted(runs)}
