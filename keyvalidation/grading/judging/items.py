"""Asking judges about a task's items."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import true
from sqlmodel import Session, col, select

from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.content.types import subject_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.asking import JudgeCall, VerdictSlot, ask_judges, judge_request
from keyvalidation.grading.judging.models import reject_same_family
from keyvalidation.inference.budget import Forecast, forecast
from keyvalidation.inference.cap import Budget, budget_for
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.questions.briefs import Brief
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.attachments import any_held_by
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import whole_task
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Cause, Item, Judge, Row, State
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.rows import load_items, row_ids, rows_where


@dataclass(frozen=True)
class JudgeRequest:
    every_item: bool = False  # otherwise the sampled ones, if there is a sample
    max_length: int | None = None
    max_cost: float | None = None
    waiver: str | None = None
    question: str | None = None  # of a form; by default its key, or all of its criteria


@dataclass(frozen=True)
class JudgingResult:
    progress: Progress
    kept_back: list[str]  # judges whose cards still show their verdicts under earlier settings


@dataclass(frozen=True)
class ItemsToJudge:
    """One version of a judge, and the items that it is asked one question about."""

    task: CurrentTask  # narrowed to that question
    model: Responder
    brief: Brief
    items: Sequence[int]
    max_length: int | None = None
    caution: str | None = None
    tuned_on: Collection[int] = ()  # the items that were read while its brief was written
    access: Access | None = None  # without which held-out items are passed over

    def register(self, session: Session) -> Judge:
        terms = roster.terms_of(self.model, self.brief, self.max_length)
        own: dict[str, object] = {"caution": self.caution, "max_length": self.max_length}
        own |= {"settings": self.model.terms(), "server": self.model.own_server()}
        judge = roster.register_judge(
            session, self.task, self.model.identity, terms, self.brief, **own
        )
        judge.tuned_on = sorted({*judge.tuned_on, *self.tuned_on})
        return judge

    def has_attachments(self, session: Session) -> bool:
        return any(any_held_by(session, batch) for batch in batches(self.items))

    def questions(self, project: Project) -> Iterator[tuple[Item, str, JudgeQuestion]]:
        """Questions are made as they are asked, so that few are held at once."""
        for batch in batches(self.items, 500):
            with project.read() as session:
                items = list(load_items(session, self.task, batch, self.access))
            for item in items:
                found = self.brief.questions(self.task.content(item), self.max_length)
                yield from ((item, part, question) for part, question in found.items())

    def calls(self, project: Project, judge_id: int) -> Iterator[JudgeCall]:
        """The record has a label by its identity, whether that is the verdict or the part."""
        task = self.task
        for item, part, question in self.questions(project):
            if not part:
                values = {said: task.identified(own) for said, own in question.values.items()}
                question = replace(question, values=values)
            slot = VerdictSlot(judge_id, task.choices.identities.get(part, part), item.id)
            yield JudgeCall(question, subject_of(item.content), [slot])


def forecast_items(project: Project, work: Sequence[ItemsToJudge]) -> Forecast:
    """The forecast shows a prompt only if no held-out item can be among these."""

    def requests(own: ItemsToJudge) -> Iterator[ModelRequest]:
        for item, _, question in own.questions(project):
            name = "held out" if item.id in hidden else ""
            yield judge_request(name, question, subject_of(item.content))

    with project.read() as session:
        tasks = {each.task.id for each in work if each.access}
        hidden = {each for task_id in tasks for each in held_out_items(session, task_id)}
    return forecast(project, [(each.model, requests(each)) for each in work], hidden=["held out"])


def judge_items(
    project: Project, work: Sequence[ItemsToJudge], watch: OnProgress | None, budget: Budget | None
) -> tuple[list[int], Progress]:
    """Store each version and its verdicts, and return the versions' ids. None is promoted."""
    name = work[0].task.name
    with project.write_task(name) as session:
        for each in (each for each in work if each.has_attachments(session)):
            each.model.require_sight()
        ids = [each.register(session).id for each in work]

    def calls(model: Responder) -> Iterator[JudgeCall]:
        for own, judge_id in zip(work, ids, strict=True):
            yield from own.calls(project, judge_id) if own.model is model else ()

    total = sum(len(each.items) * each.brief.parts for each in work)
    by_model = {each.model: calls(each.model) for each in work}
    return ids, ask_judges(project, by_model, total, watch, budget, whole_task(name))


def as_it_stands(
    session: Session, task: CurrentTask, model: Responder, items: Sequence[int]
) -> ItemsToJudge:
    """A judge keeps the instructions and examples of its current version."""
    name = roster.judge_name(session, task, model.identity.name, is_recorded=False)
    now = next((each for each in roster.task_judges(session, task) if each.name == name), None)
    brief = roster.brief_of(session, task, now)
    return ItemsToJudge(task, model, brief, items, tuned_on=now.tuned_on if now else ())


def items_to_judge(session: Session, task: CurrentTask, every_item: bool) -> list[int]:
    sampled = bool(row_ids(session, task)) and not every_item
    hidden = held_out_items(session, task.id, unsampled=None if sampled else true())
    query = select(Item.id).join(Row, isouter=not sampled).order_by(col(Item.id))
    query = query.where(items_of(task.id), col(Row.state).is_distinct_from(State.DROPPED))
    if task.asked and task.asked.when:  # a judge is asked what people were
        rows = rows_where(session, task)
        hidden |= {each.item.id for each in rows if each.row.why == Cause.NOT_ASKED}
    if not (found := [item_id for item_id in session.exec(query) if item_id not in hidden]):
        raise AnswerkeyError(f"{task.name} has no items to judge.", code="no_items", task=task.name)
    return found


def _planned(
    project: Project, task_name: str, judges: Sequence[Responder], request: JudgeRequest
) -> list[ItemsToJudge]:
    if not judges:
        raise AnswerkeyError("Name at least one model to judge.", code="no_judges")
    work = []
    with project.read() as session:
        for task in roster.judged_questions(load_task(session, task_name), request.question):
            candidates = roster.candidates_of(project, session, task)
            items = items_to_judge(session, task, request.every_item)
            for model in judges:
                caution = reject_same_family([model.identity], candidates, request.waiver)
                own = as_it_stands(session, task, model, items)
                work.append(replace(own, max_length=request.max_length, caution=caution))
    return work


def forecast_judging(
    project: Project, task_name: str, judges: Sequence[Responder], request: JudgeRequest
) -> Forecast:
    work = _planned(project, task_name, judges, request)
    budget_for(request.max_cost, judges)
    return forecast_items(project, work)


def judge_task(
    project: Project,
    task_name: str,
    judges: Sequence[Responder],
    request: JudgeRequest,
    watch: OnProgress | None = None,
) -> JudgingResult:
    """Ask each judge about the task's items, apart from held-out ones, and store the verdicts."""
    work = _planned(project, task_name, judges, request)
    for judge in judges:
        judge.prepare()
    budget = budget_for(request.max_cost, judges)
    with project.write_task(task_name) as session:
        for name in dict.fromkeys(each.model.identity.name for each in work if each.caution):
            add_history(session, task_name, "waived", f"the family rule, for the judge {name}")
    ids, progress = judge_items(project, work, watch, budget)
    kept_back = []
    with project.write_task(task_name) as session:
        for own, version in zip(work, (session.get_one(Judge, each) for each in ids), strict=True):
            is_change = version.shelved
            if not roster.promote_judge(session, own.task, version):
                kept_back.append(own.model.identity.shown)
            elif is_change:
                roster.count_try(session, own.task, version)
    return JudgingResult(progress, list(dict.fromkeys(kept_back)))
