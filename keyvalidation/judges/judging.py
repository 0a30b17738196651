"""Asking judges about a task's items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import delete, insert, true, tuple_
from sqlmodel import Session, col, select

from keyvalidation.checks.questions import JudgeQuestion
from keyvalidation.content.types import subject_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.budget import Forecast, forecast
from keyvalidation.inference.cap import budget_for
from keyvalidation.inference.judging import UNFINISHED, judge_request, reject_same_family
from keyvalidation.inference.progress import OnProgress, Progress
from keyvalidation.inference.responders import ModelRequest, Responder
from keyvalidation.inference.sweep import Answered, sweep
from keyvalidation.judges.roster import candidates_of, judging_of, promote_judge, register_judge
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Cause, Item, Judgement, Row, State
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.rows import load_items, row_ids, rows_where


@dataclass(frozen=True)
class JudgeRequest:
    every_item: bool = False  # otherwise the sampled ones, if there is a sample
    max_length: int | None = None
    max_cost: float | None = None
    waiver: str | None = None
    question: str | None = None  # of a form; by default its key


@dataclass(frozen=True)
class JudgingResult:
    progress: Progress
    kept_back: list[str]  # judges whose cards still show their verdicts under earlier settings


class _Questions:
    """A judge's questions are made as they are asked, and kept only until their replies are read."""

    def __init__(self, project: Project, task_name: str, request: JudgeRequest) -> None:
        self.project, self.request = project, request
        self.open: dict[tuple[Responder, str], JudgeQuestion] = {}
        with project.read() as session:
            self.task = load_task(session, task_name).about(request.question)
            self.judging = judging_of(self.task)
            self.items = _chosen_items(session, self.task, request.every_item)
            self.candidates = candidates_of(project, session, self.task)
            self.each = len(self._about(next(load_items(session, self.task, self.items[:1]))))

    def _about(self, item: Item) -> dict[str, JudgeQuestion]:
        content, most = self.task.content(item), self.request.max_length
        texts = {name: getattr(content, name) for name in ("response", "a", "b")}
        cut = {name: text[:most] for name, text in texts.items() if text}
        return self.judging.questions(replace(content, **cut), self.task.scheme)

    def requests(self, judge: Responder) -> Iterator[ModelRequest]:
        for batch in batches(self.items, 500):
            with self.project.read() as session:
                items = list(load_items(session, self.task, batch))
            for item in items:
                for part, question in self._about(item).items():
                    self.open[judge, f"{item.id} {part}"] = question
                    yield judge_request(f"{item.id} {part}", question, subject_of(item.content))


def _chosen_items(session: Session, task: CurrentTask, every_item: bool) -> list[int]:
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


def forecast_judging(
    project: Project, task_name: str, judges: Sequence[Responder], request: JudgeRequest
) -> Forecast:
    questions = _Questions(project, task_name, request)
    reject_same_family([each.identity for each in judges], questions.candidates, request.waiver)
    budget_for(request.max_cost, judges)
    return forecast(project, [(each, questions.requests(each)) for each in judges], hidden=())


def judge_task(
    project: Project,
    task_name: str,
    judges: Sequence[Responder],
    request: JudgeRequest,
    watch: OnProgress | None = None,
) -> JudgingResult:
    """Ask each judge about the task's items, apart from held-out ones, and store the verdicts."""
    if not judges:
        raise AnswerkeyError("Name at least one model to judge.", code="no_judges")
    questions = _Questions(project, task_name, request)
    cautions = [
        reject_same_family([each.identity], questions.candidates, request.waiver) for each in judges
    ]
    for judge in judges:
        judge.prepare()
    budget = budget_for(request.max_cost, judges)
    with project.write_task(task_name) as session:
        ids, task = {}, questions.task
        for judge, caution in zip(judges, cautions, strict=True):
            if caution:
                rule = f"the family rule, for the judge {judge.identity.name}"
                add_history(session, task_name, "waived", rule)
            model, most = judge.fingerprint(ModelRequest("", [])), request.max_length
            terms = [model, task.guideline.version, most]
            ids[judge] = register_judge(session, task, judge.identity, terms, caution, most)

    unfinished = Counter[tuple[str, str]]()

    def keep(session: Session, answered: list[Answered]) -> None:
        rows = []
        for each in (each for each in answered if not each.is_erased):
            item, _, part = each.request.row.partition(" ")
            question = questions.open[each.responder, each.request.row]
            value, error = each.reply and question.read(each.reply.text), each.error
            if each.reply and each.reply.ending in UNFINISHED and value is None:
                unfinished[
                    each.responder.identity.shown, error := UNFINISHED[each.reply.ending]
                ] += 1
            slot = {"judge_id": ids[each.responder], "item_id": int(item), "part": part}
            reply_id = each.reply and each.reply.id
            rows.append(slot | {"error": error, "value": value, "reply_id": reply_id})
        store_judgements(session, questions.task, rows)
        for each in answered:
            del questions.open[each.responder, each.request.row]

    total = len(judges) * len(questions.items) * questions.each
    work = [(each, questions.requests(each)) for each in judges]
    progress = sweep(project, work, total, keep, watch, budget, shared_task_lock(task_name))
    progress.add(Progress(0, failed=unfinished.total(), errors=unfinished))
    with project.write_task(task_name) as session:
        kept_back = [each for each in judges if not promote_judge(session, ids[each])]
    return JudgingResult(progress, [each.identity.shown for each in kept_back])


def store_judgements(session: Session, task: CurrentTask, rows: list[dict[str, Any]]) -> None:
    for each in rows:  # a part is an order, or the label that the judge was asked about
        if part := each["part"]:
            each["part"] = task.choices.identities.get(part, part)
        else:
            each["value"] = task.identified(each["value"])
    slot = tuple_(col(Judgement.judge_id), col(Judgement.item_id), col(Judgement.part))
    for batch in batches(rows, 300):
        same = slot.in_([(each["judge_id"], each["item_id"], each["part"]) for each in batch])
        near = col(Judgement.item_id).in_({each["item_id"] for each in batch})
        session.connection().execute(delete(Judgement).where(near, same))
        session.connection().execute(insert(Judgement), batch)
