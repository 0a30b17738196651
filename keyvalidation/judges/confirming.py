"""Confirming a judge on the held-out rows, which nobody can have tuned it to. Only figures come out."""

from dataclasses import dataclass, replace

from sqlmodel import Session

from keyvalidation.datasets.versions import stored_manifests
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.items import ItemsToJudge, judge_items
from keyvalidation.hashing import digest
from keyvalidation.inference.cap import budget_for
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.judges.judged_items import is_asked, load_judged_task
from keyvalidation.judges.scorecards import Scorecard, scorecard
from keyvalidation.judges.trying import JudgeCalls, as_asked, model_of
from keyvalidation.judges.versions import find_version, reference_of
from keyvalidation.splits import HELDOUT
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Judge
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, read_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.ledger import Purpose, Use, begin_use, finish_use
from keyvalidation.tasks.rows import load_rows


@dataclass(frozen=True)
class JudgeConfirmation:
    task: str
    cards: list[Scorecard]  # one for each question, with no row named
    progress: Progress


def confirm_judge(
    project: Project,
    task_name: str,
    calls: JudgeCalls,
    reason: str | None = None,
    watch: OnProgress | None = None,
) -> JudgeConfirmation:
    """One use in the ledger covers every criterion. If calls fail, the same command resumes it."""
    with read_task(project, task_name) as (session, whole):
        hidden = sorted(held_out_items(session, whole.id))
        if not (hidden and (frozen := stored_manifests(session, whole))):
            raise AnswerkeyError(
                f"{whole.name} has no held-out rows yet.", code="not_frozen", task=whole.name
            )
        asked = roster.judged_questions(whole, calls.question)
        judges = [(task, find_version(session, task, calls.reference)) for task in asked]
        work = _to_ask(project, session, judges, calls)
        names = ", ".join(dict.fromkeys(reference_of(judge) for _, judge in judges))
        ids = [judge.id for _, judge in judges]
    budget = budget_for(calls.max_cost, [each.model for each in work])
    for each in work:
        each.model.prepare()
    use = Use(task_name, Purpose.CONFIRM, names, reason, frozen[-1]["version"], digest(ids))
    access, progress = begin_use(project, use, HELDOUT), Progress(0)
    if work:
        with project.read() as session:
            work = [_about(session, each, hidden, access) for each in work]
        _, progress = judge_items(project, work, watch, budget)
    with project.read() as session:
        cards = []
        for task, judge in zip(asked, (session.get_one(Judge, one) for one in ids), strict=True):
            judged_task = load_judged_task(session, task, [judge], hidden, access)
            cards.append(replace(scorecard(session, judged_task, judge, {}), differs=[]))
    if not progress.failed:
        finish_use(project, use, HELDOUT)
    return JudgeConfirmation(task_name, cards, progress)


def _to_ask(
    project: Project, session: Session, judges: list[tuple[CurrentTask, Judge]], calls: JudgeCalls
) -> list[ItemsToJudge]:
    """A judge whose verdicts came from a file is measured on those that it has."""
    work: list[ItemsToJudge] = []
    for task, judge in (each for each in judges if each[1].terms != roster.RECORDED):
        model = work[0].model if work else model_of(project, judge, calls.access)
        own = as_asked(session, task, judge, model, ())
        if roster.terms_of(model, own.brief, own.max_length) != judge.terms:
            raise AnswerkeyError(
                f"The question or the model's settings have changed since {reference_of(judge)} "
                "was asked. Ask it again on the dev rows first.",
                code="judge_incomplete",
            )
        work.append(own)
    return work


def _about(
    session: Session, work: ItemsToJudge, hidden: list[int], access: Access | None
) -> ItemsToJudge:
    rows = load_rows(session, work.task, hidden, access)
    items = [each.item.id for each in rows if is_asked(work.task, each)]
    return replace(work, items=items, access=access)
