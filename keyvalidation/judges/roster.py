"""A task's judges, and the models whose responses they judge."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.inference.catalog import Identity, find_model
from keyvalidation.questions.base import Judging
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Item, Judge, Judgement
from keyvalidation.tasks.current import CurrentTask

RECORDED = "recorded"  # the terms of a judge whose verdicts came in a file


def judging_of(task: CurrentTask) -> Judging:
    if not task.kind.judging:
        raise AnswerkeyError(
            f"Judges take no question of the kind {task.kind.name}. Name one that has labels to choose from."
            if task.form
            else f"The items of {task.name} have no response to judge. Judges take pairwise, rating and "
            "checklist tasks, the questions of a form, or two runs of a dataset.",
            code="nothing_to_judge",
        )
    return task.kind.judging


def candidates_of(project: Project, session: Session, task: CurrentTask) -> list[Identity]:
    """List the models that wrote the task's responses."""
    query = select(Item.meta).where(items_of(task.id)).execution_options(yield_per=5000)
    return list(authors_in(project, task, session.exec(query)).values())


def authors_in(
    project: Project, task: CurrentTask, metas: Iterable[Mapping[str, str]]
) -> dict[str, Identity]:
    """Return the responses' models by name. A family column overrules the guess from a name."""
    judging = judging_of(task)
    families: dict[str, str | None] = {}
    for meta in metas:
        for name, column in zip(judging.authors(meta), judging.family_columns, strict=True):
            families[name] = meta.get(column) or families.get(name)
    names = filter(str.strip, sorted(families))
    return {name: find_model(project, name, family=families[name]).identity for name in names}


def register_judge(
    session: Session,
    task: CurrentTask,
    identity: Identity,
    terms: object,
    caution: str | None,
    max_length: int | None = None,
) -> int:
    """Store a judge and return its id. On new `terms` it is shelved until `promote_judge`.

    Verdicts from a file and from calls never replace each other: the later get a name of their own.
    """
    stored = session.exec(select(Judge).where(Judge.task_id == task.id))
    known = {each.name: each for each in stored}
    question = task.question.name if task.question else ""
    name, hashed = f"{identity.name} on {question}" if question else identity.name, digest(terms)
    if name in known and (known[name].terms == digest(RECORDED)) != (terms == RECORDED):
        name += " (recorded)" if terms == RECORDED else " (asked)"
    is_shelved = name in known and known[name].terms != hashed
    if is_shelved:
        name = _shelved_name(name, hashed)
    judge = known.get(name) or Judge(task_id=task.id, name=name, terms=hashed, shelved=is_shelved)
    judge.question = question
    judge.identity, judge.caution, judge.max_length = asdict(identity), caution, max_length
    session.add(judge)
    session.flush()
    return judge.id


def _shelved_name(name: str, terms: str) -> str:
    return f"{name}@{terms}"


def promote_judge(session: Session, judge_id: int) -> bool:
    """Give a shelved judge its name, unless failed calls leave it with fewer verdicts than the
    one that has it now. That one is shelved, and comes back if it is asked on its own terms."""
    judge = session.get_one(Judge, judge_id)
    if not judge.shelved:
        return True
    name = judge.name.rpartition("@")[0]
    named = select(Judge).where(Judge.task_id == judge.task_id, Judge.name == name)
    standing = session.exec(named).one()
    answered, failed = _count_calls(session, judge)
    if failed and answered < _count_calls(session, standing)[0]:
        return False
    standing.name, standing.shelved = _shelved_name(name, standing.terms), True
    session.flush()
    judge.name, judge.shelved = name, False
    return True


def _count_calls(session: Session, judge: Judge) -> tuple[int, int]:
    """Return the counts of answered and failed calls."""
    query = select(func.count(), func.count(col(Judgement.error)))
    asked, failed = session.exec(query.where(Judgement.judge_id == judge.id)).one()
    return asked - failed, failed


def task_judges(session: Session, task: CurrentTask) -> list[Judge]:
    query = select(Judge).where(Judge.task_id == task.id, col(Judge.shelved).is_(False))
    query = query.where(Judge.question == (task.question.name if task.question else ""))
    return list(session.exec(query.order_by(col(Judge.id))))
