"""The second half of a run: judges decide rubrics, and the replies that the rules left undecided."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.checks import parse_check
from keyvalidation.checks.registry import lacks_findings, takes_judge, with_markers
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging.replies import (
    ReplyToJudge,
    judge_replies,
    judged_reply,
    verdicts_on,
)
from keyvalidation.grading.reply_decisions import DecidedAnswers, stated_answer
from keyvalidation.inference.cap import Budget, budget_for
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.questions.criteria import JudgedCriteria
from keyvalidation.runs.judges import RunJudges, choose_judges
from keyvalidation.runs.measuring import measure_judges
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.revisions import revise_runs
from keyvalidation.runs.scoring import FAILED, scored_in_full
from keyvalidation.runs.stored import (
    ScoredReply,
    count_scores,
    current_runs,
    require_runs,
    scored_replies,
)
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run, Score
from keyvalidation.tasks.access import Access, is_held_out
from keyvalidation.tasks.ledger import Purpose, Use, begin_use, finish_use


@dataclass(frozen=True)
class JudgedAnswers:
    answers: int  # the distinct ones that were put to the judges
    progress: Progress


def judge_runs(
    project: Project,
    dataset: FrozenVersion,
    split: str,
    judges: RunJudges,
    access: Access | None,
    run_ids: Collection[int],
    watch: OnProgress | None,
    budget: Budget | None,
) -> JudgedAnswers:
    """Judge each distinct answer to a row once, whichever models gave it."""
    current_runs(project, dataset, split, run_ids)  # so that what people decided is not asked again
    rows = {row.id: row for row in dataset.rows(split, access) if takes_judge(row.check)}
    with project.read() as session:
        found = scored_replies(session, dataset, split, access=access, attempts=run_ids)
        waiting = [each for each in found if _needs_judging(each, rows)]
    answers, locks = _distinct_answers(waiting, rows, judges), shared_task_lock(dataset.task)
    if judges.recorded:
        with project.write(locks) as session:
            ids, progress = judges.recorded.store(session, waiting), Progress(0)
    else:
        asked = (watch, budget, locks, is_held_out(split))
        ids, progress = judge_replies(project, judges.panel, answers, *asked)
    errors = measure_judges(project, dataset, judges, watch, budget, progress)
    with project.write(locks) as session:
        score_by_verdicts(session, dataset.task, waiting, rows, ids, judges.panel.criteria)
        for run in filter(None, (session.get(Run, each) for each in run_ids)):
            run.judge_errors = errors
    return JudgedAnswers(len(answers), progress)


def _needs_judging(scored: ScoredReply, rows: Mapping[str, FrozenRow]) -> bool:
    if not ((row := rows.get(scored.score.row)) and scored.reply):
        return False
    return bool(scored.score.undecided) or lacks_findings(row.check, scored.reply.text, None)


def _distinct_answers(
    replies: Sequence[ScoredReply], rows: Mapping[str, FrozenRow], judges: RunJudges
) -> list[ReplyToJudge]:
    found: dict[tuple[str, str], ReplyToJudge] = {}
    for each in replies:
        assert each.reply
        row, text = rows[each.score.row], each.reply.text
        check = with_markers(row.check, each.run.markers)
        if (name := (row.id, stated_answer(parse_check(check), text).answer_hash)) not in found:
            asked = judges.panel.questions(check, row.prompt, row.item, text)
            found[name] = ReplyToJudge(row.id, subject_of(row.item), asked)
        found[name].reply_ids.append(each.reply.id)
    return list(found.values())


def score_by_verdicts(
    session: Session,
    task: str,
    replies: Sequence[ScoredReply],
    rows: Mapping[str, FrozenRow],
    judge_ids: Collection[int],
    criteria: JudgedCriteria | None = None,
) -> None:
    """Score these replies again, with the verdicts that these judges have on record."""
    decided = DecidedAnswers(session, task)
    verdicts = verdicts_on(session, {each.reply.id for each in replies if each.reply})
    for each in replies:
        stored = session.get(Score, (each.score.run_id, each.score.row, each.score.repeat))
        if stored and stored.reply_id and each.reply:  # or it was erased
            judged = judged_reply(
                verdicts.get((stored.reply_id, stored.row), []), judge_ids, criteria
            )
            fields = scored_in_full(
                rows[stored.row], each.run, each.reply.text, judged.findings, decided
            )
            if fields["verdict"] == FAILED and judged.error:
                fields["reason"] = judged.error
            stored.sqlmodel_update(fields)
    revise_runs(session, col(Run.id).in_({each.score.run_id for each in replies}))


def judge_stored_runs(
    project: Project,
    dataset: FrozenVersion,
    request: RunRequest,
    watch: OnProgress | None = None,
    opened: Access | None = None,
) -> JudgedAnswers:
    """Put the runs' undecided replies to judges, with no call to a candidate.

    Held-out replies are a new use in the ledger, unless they have been `opened` already.
    """
    scored, split = require_runs(project, dataset, request.split).values(), request.split
    with project.read() as session:
        runs = [run for run in scored if count_scores(session, run.id, col(Score.undecided))]
        models = {run.id: Identity(run.name, run.name, run.family, run.simulated) for run in runs}
        judges = choose_judges(project, dataset, request, list(models.values()), is_needed=True)
        require_same_judges(session, runs, judges.name)
    if not runs:
        return JudgedAnswers(0, Progress(0))
    cautions = {run_id: judges.caution(model) for run_id, model in models.items()}
    for judge in judges.panel.judges:
        judge.prepare()
    budget = budget_for(request.max_cost, judges.panel.judges)
    use = Use(dataset.task, Purpose.DECIDE, "", request.reason, dataset.version, judges.name)
    access = opened or begin_use(project, use, split)
    with project.write(shared_task_lock(dataset.task)) as session:
        for run in filter(None, (session.get(Run, each) for each in cautions)):
            run.judged_by, run.caution = judges.name, cautions[run.id]
    judged = judge_runs(project, dataset, split, judges, access, list(cautions), watch, budget)
    if not judged.progress.failed:
        finish_use(project, use, split)
    return judged


def require_same_judges(session: Session, runs: Sequence[Run], judged_by: str | None) -> None:
    """Refuse if other judges have given one of these runs a verdict."""
    others = [run.id for run in runs if run.judged_by not in (None, judged_by)]
    judged = select(Run).join(Score).where(col(Run.id).in_(others), col(Score.judged).is_not(None))
    if others and (other := session.exec(judged.limit(1)).first()):
        raise AnswerkeyError(
            f"{other.name} was judged by {other.judged_by}, and a score rests on one set of judges. "
            "Name the same, or score its replies again with the new ones.",
            code="other_judges",
        )
