"""The second half of a run: judges decide rubrics, and the replies that the rules left undecided."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.checks import parse_check
from keyvalidation.checks.registry import needs_judge, takes_judge, with_markers
from keyvalidation.content.types import subject_of
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import DecidedAnswers, stated_answer
from keyvalidation.inference.cap import Budget, budget_for
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.judging import ReplyToJudge, judge_replies
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.runs.plan import RunRequest
from keyvalidation.runs.scoring import FAILED, scored_in_full
from keyvalidation.runs.stored import count_scores, current_runs, require_runs, scored_replies
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run, Score
from keyvalidation.tasks.access import Access, is_held_out
from keyvalidation.tasks.ledger import Purpose, Use, begin_use, finish_use

_Slot = tuple[int, str, int]  # a score's run, row and repeat


@dataclass(frozen=True)
class JudgedAnswers:
    answers: int  # the distinct ones that were put to the judges
    progress: Progress


def judge_runs(
    project: Project,
    dataset: FrozenVersion,
    request: RunRequest,
    access: Access | None,
    run_ids: Collection[int],
    watch: OnProgress | None,
    budget: Budget | None,
) -> JudgedAnswers:
    """Judge each distinct answer to a row once, whichever models gave it."""
    split = request.split
    current_runs(project, dataset, split, run_ids)  # so that what people decided is not asked again
    rows = {row.id: row for row in dataset.rows(split, access) if takes_judge(row.check)}
    waiting: dict[tuple[str, str], ReplyToJudge] = {}
    slots: dict[tuple[str, str], list[tuple[_Slot, str]]] = defaultdict(list)
    with project.read() as session:
        for each in scored_replies(session, dataset, split, access=access, attempts=run_ids):
            row, score = rows.get(each.score.row), each.score
            if not (row and each.reply and (needs_judge(row.check) or score.undecided)):
                continue
            check, text = with_markers(row.check, each.run.markers), each.reply.text
            answer = (row.id, stated_answer(parse_check(check), text).answer_hash)
            waiting.setdefault(answer, ReplyToJudge(row.prompt, check, text, subject_of(row.item)))
            slots[answer].append(((score.run_id, row.id, score.repeat), text))
    replies, held_out = list(waiting.values()), is_held_out(split)
    found, progress = judge_replies(
        project, request.judges, replies, watch, budget, request.max_length, held_out
    )
    with project.write(shared_task_lock(dataset.task)) as session:
        decided = DecidedAnswers(session, dataset.task)
        for answer, judged in zip(waiting, found, strict=True):
            for slot, text in slots[answer]:
                if (stored := session.get(Score, slot)) and stored.reply_id:  # or it was erased
                    run = session.get_one(Run, stored.run_id)
                    fields = scored_in_full(rows[stored.row], run, text, judged.findings, decided)
                    if fields["verdict"] == FAILED and judged.error:
                        fields["reason"] = judged.error
                    stored.sqlmodel_update(fields)
    return JudgedAnswers(len(waiting), progress)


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
    scored = require_runs(project, dataset, request.split).values()
    with project.read() as session:
        runs = [run for run in scored if count_scores(session, run.id, col(Score.undecided))]
        require_same_judges(session, runs, request.judged_by)
    if not runs:
        return JudgedAnswers(0, Progress(0))
    cautions = {
        run.id: request.caution(Identity(run.name, run.name, run.family, run.simulated))
        for run in runs
    }
    for judge in request.judges:
        judge.prepare()
    budget = budget_for(request.max_cost, request.judges)
    use = Use(dataset.task, Purpose.DECIDE, "", request.reason, dataset.version, request.judged_by)
    access = opened or begin_use(project, use, request.split)
    with project.write(shared_task_lock(dataset.task)) as session:
        for run in filter(None, (session.get(Run, each) for each in cautions)):
            run.judged_by, run.caution = request.judged_by, cautions[run.id]
    judged = judge_runs(project, dataset, request, access, list(cautions), watch, budget)
    if not judged.progress.failed:
        finish_use(project, use, request.split)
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
