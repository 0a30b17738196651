"""Scoring an earlier version's stored replies on a later one, without a call, and saying what moved."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import insert
from sqlmodel import Session, col, select

from keyvalidation.checks import SCORER_VERSION
from keyvalidation.datasets.criteria import criteria_names, judge_terms, own_judge
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import DecidedAnswers, basis_of
from keyvalidation.runs.attempts import attempts_at, count_answered, discard
from keyvalidation.runs.judges import frozen_errors
from keyvalidation.runs.scoring import FAILED, scored_in_full
from keyvalidation.runs.stored import current_runs, on_board, scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.database import batches
from keyvalidation.store.erasures import last_erasure
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import LOGGED_BOT, Run, Score


@dataclass(frozen=True)
class ChangedVerdict:
    id: str
    model: str
    simulated: bool
    before: str
    after: str
    cause: str  # key or scorer


def rescore(
    project: Project, dataset: FrozenVersion, earlier: Iterable[FrozenVersion]
) -> list[ChangedVerdict]:
    """Score earlier versions' replies on this one, and return the verdicts that moved.

    A name's replies come from the first of the `earlier` versions that has the most of them.
    A row that is new, or whose prompt changed, has no reply, and counts as never asked."""
    carry_runs(project, dataset, earlier)
    if not current_runs(project, dataset, DEV, with_tries=True):  # brings the scores up to date
        raise AnswerkeyError(
            f"There is nothing to score again: no run on v{dataset.version} or the versions before it "
            "has a reply to its dev rows.",
            code="no_runs",
        )
    with project.read() as session:
        moved = scored_replies(session, dataset, DEV, col(Score.moved_by).is_not(None))
        return [
            ChangedVerdict(score.row, run.name, run.simulated, before, score.verdict, cause)
            for run, score in ((each.run, each.score) for each in moved)
            if (before := score.moved_from) and (cause := score.moved_by)
        ]


def carry_runs(
    project: Project,
    dataset: FrozenVersion,
    earlier: Iterable[FrozenVersion],
    by_freeze: bool = False,
) -> None:
    """Copy the earlier versions' dev runs to this one. A freeze leaves quick tries behind."""
    for version in earlier:
        if current_runs(project, version, DEV, with_tries=True):
            with project.read() as session:
                query = select(Run).where(*on_board(version, DEV, with_tries=not by_freeze))
                if criteria_names(version.manifest):  # each version has a logged bot of its own
                    query = query.where(Run.name != LOGGED_BOT)
                runs = session.exec(query.order_by(col(Run.id))).all()
            for run in runs:
                _carry_over(project, run, version, dataset, by_freeze)


def _carry_over(
    project: Project, run: Run, earlier: FrozenVersion, dataset: FrozenVersion, by_freeze: bool
) -> None:
    """The copy is an attempt like any other: shelved until it is whole, and discarded if it never is."""
    locks = shared_task_lock(dataset.task)
    with project.write(locks) as session:
        here = attempts_at(session, dataset.digest, DEV, run.name)
        standing = next((each for each in here if not each.shelved), None)
        answered = count_answered(session, standing) if standing else 0
        if standing and not by_freeze:
            standing.by_freeze = False  # it has now been asked for, so a later run may resume it
        is_hidden = not standing and any(each.ended_at for each in here)
        if is_hidden or (standing and answered == standing.rows * standing.repeats):
            return
    with project.read() as session:
        erasure, scores = last_erasure(session), _scores_on(session, run, earlier, dataset)
    if sum(each["verdict"] != FAILED for each in scores) <= answered:
        return
    asked = len({each["row"] for each in scores})
    was_limited = run.rows < earlier.manifest["rows"][DEV]
    changes: dict[str, Any] = {
        "dataset": dataset.digest,
        "rows": asked if was_limited else dataset.manifest["rows"][DEV],
        "scorer": SCORER_VERSION,
        "by_freeze": by_freeze,
        "shelved": True,
        "ended_at": None,
    }
    then, now = own_judge(earlier.manifest), own_judge(dataset.manifest)
    if then and now and run.judge_errors == frozen_errors(then):
        changes["judge_errors"] = frozen_errors(now)  # as measured on the new version's labels
    with project.write(locks) as session:
        for each in attempts_at(session, dataset.digest, DEV, run.name):
            if each.shelved and each.ended_at is None and not standing:
                discard(session, each)
        session.add(copy := Run(**run.model_dump(exclude={"id", "created_at"}) | changes))
    for batch in batches(scores, 300):
        with project.write_batch(locks) as session:
            if last_erasure(session) != erasure or not session.get(Run, copy.id):
                raise AnswerkeyError(
                    "While replies were being carried over, items were erased or the same run began. "
                    "Score them again.",
                    code="changed_meanwhile",
                )
            session.connection().execute(insert(Score).values(run_id=copy.id), batch)
    with project.write(locks) as session:
        if stored := session.get(Run, copy.id):
            stored.ended_at = run.ended_at  # which is before the copy began, and so marks it as one
            for each in attempts_at(session, dataset.digest, DEV, run.name):
                each.shelved = each is not stored


def _scores_on(
    session: Session, run: Run, earlier: FrozenVersion, dataset: FrozenVersion
) -> list[dict[str, Any]]:
    before = {row.id: row for row in earlier.rows(DEV)}
    now = {row.id: row for row in dataset.rows(DEV)}
    scores, decided = [], DecidedAnswers(session, dataset.task)
    is_same_judge = judge_terms(earlier.manifest) == judge_terms(dataset.manifest)
    for each in scored_replies(session, earlier, DEV, attempts=[run.id]):
        old, row, was = each.score, now.get(each.score.row), before.get(each.score.row)
        if not (each.reply and row and was and (row.prompt, row.tools) == (was.prompt, was.tools)):
            continue
        is_same_key = basis_of(row.item, row.check) == basis_of(was.item, was.check)
        findings = old.findings if is_same_key and is_same_judge else None
        fields = scored_in_full(row, run, each.reply.text, findings, decided)
        # What moved in a version that nobody has scored on is still news.
        is_news = run.by_freeze and old.moved_from is not None
        first = old.moved_from if is_news else old.verdict
        moved = fields["verdict"] != first
        cause = "key" if row.check != was.check else old.moved_by if is_news else "scorer"
        fields |= {"moved_from": first if moved else None, "moved_by": cause if moved else None}
        scores.append({"row": row.id, "repeat": old.repeat, "reply_id": old.reply_id, **fields})
    return scores
