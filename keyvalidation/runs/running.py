"""Carrying out a run. It is planned, then its candidates are asked, scored and stored."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from sqlmodel import Session, col, update

from keyvalidation.datasets.erased import refuse_erased_rows
from keyvalidation.inference.cap import budget_for
from keyvalidation.inference.completion import EMPTY
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.runs.asking import fingerprint_of
from keyvalidation.runs.attempts import end_attempts, reused_since
from keyvalidation.runs.judged_runs import judge_runs
from keyvalidation.runs.judges import RunJudges
from keyvalidation.runs.logged import enter_logged_bot
from keyvalidation.runs.plan import RunPlan, judges_for
from keyvalidation.runs.scoring import score_answer
from keyvalidation.runs.stored import current_runs
from keyvalidation.runs.storing import begin_run, store_scores
from keyvalidation.splits import DEV
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Run
from keyvalidation.tasks.access import Access, is_held_out
from keyvalidation.tasks.ledger import Purpose, Use, begin_use, finish_use


@dataclass(frozen=True)
class RunResult:
    plan: RunPlan
    judges: RunJudges
    progress: Progress
    access: Access | None  # to its replies, which are part of the same use of held-out rows
    judges_idle: bool  # judges were named, and no reply needed them
    unjudged: int  # calls to judges that failed or were never made
    attempts: list[int]
    kept_back: list[str]  # names that still stand for an earlier, fuller attempt
    reused: dict[str, float]  # the candidates that were not called at all, with their replies' time

    @property
    def names(self) -> list[str]:
        return list(map(self.plan.name_of, self.plan.repeats))


def run_models(project: Project, plan: RunPlan, watch: OnProgress | None = None) -> RunResult:
    """Ask the plan's candidates, then any judges, and store each reply with its score."""
    refuse_erased_rows(project, plan.dataset, plan.request.split, plan.rows.ids)
    request, dataset = plan.request, plan.dataset
    judges, judges_idle = judges_for(project, plan), bool(request.judges or request.verdicts)
    if judges.reads_dev_rows:
        refuse_erased_rows(project, dataset, DEV)
    for responder in (responders := [*plan.repeats, *judges.panel.judges]):
        responder.prepare()
    budget = budget_for(request.max_cost, responders)
    held_out, locks = is_held_out(request.split), shared_task_lock(dataset.task)
    names = ", ".join(sorted(map(plan.name_of, plan.repeats)))
    scored = fingerprint_of(plan, judges.name) if held_out else None
    use = Use(dataset.task, Purpose.SCORE, names, request.reason, dataset.version, scored)
    access = begin_use(project, use, request.split)
    enter_logged_bot(project, dataset, request.split, access)
    with project.write(locks) as session:
        runs = {each: begin_run(session, plan, each, judges) for each in plan.repeats}

    score = partial(score_answer, plan.rows.checks(access))
    empty = Counter[tuple[str, str]]()

    def store(session: Session, answered: list[Answered]) -> None:
        scores = [
            {"run_id": runs[each.responder], **(each.reading or score(each))} for each in answered
        ]
        store_scores(session, runs.values(), scores)
        empty.update((each.responder.identity.shown, EMPTY) for each in answered if each.is_empty)

    total = len(plan.rows.ids) * sum(plan.repeats.values())
    work = plan.rows.work(plan.repeats, access)
    progress = sweep(project, work, total, store, watch, budget, locks, score, held_out)
    drawn = [run_id for each, run_id in runs.items() if progress.as_pages[each.identity.shown]]
    progress.add(Progress(0, failed=empty.total(), errors=empty))
    unjudged = 0
    if judges:
        asked = (access, runs.values(), watch, budget)
        judged = judge_runs(project, dataset, request.split, judges, *asked)
        progress.add(judged.progress)
        judges_idle, unjudged = judges_idle and not judged.answers, judged.progress.failed
    attempts = list(runs.values())
    current_runs(project, dataset, request.split, attempts)  # which applies people's decisions
    with project.write(locks) as session:
        session.exec(update(Run).where(col(Run.id).in_(drawn)).values(as_pages=True))
        for each, run_id in runs.items():
            if count := progress.without_thinking[each.identity.shown]:
                session.exec(
                    update(Run).where(col(Run.id) == run_id).values(without_thinking=count)
                )
        reused = {
            each.identity.shown: given
            for each, run_id in runs.items()
            if not (each.immediate or each.volatile) and (run := session.get(Run, run_id))
            if (given := reused_since(session, run)) and not progress.failed
            if all(name != each.identity.shown for name, _ in progress.rejections)
        }
        kept_back = end_attempts(session, attempts)
    if not progress.failed:
        finish_use(project, use, request.split)
    return RunResult(
        plan, judges, progress, access, judges_idle, unjudged, attempts, kept_back, reused
    )
