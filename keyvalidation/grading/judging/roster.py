"""The judges on record, each with its versions, and the models whose responses they judge."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.inference.catalog import Identity, find_model
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.inference.responders import Responder
from keyvalidation.questions.base import Judging
from keyvalidation.questions.briefs import Brief, BriefExample
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.database import batches
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Item, Judge, JudgeExample, Judgement, Row, State
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import item_id_of, load_rows
from keyvalidation.wording import listed

RECORDED = digest("recorded")  # the terms of a judge whose verdicts came in a file
_SUFFIXES = {True: " (recorded)", False: " (asked)"}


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


def judged_questions(task: CurrentTask, question: str | None) -> list[CurrentTask]:
    """Narrow the task to the question that is named or, by default, to each of its criteria."""
    return [task.about(question)] if question or not task.criteria else task.criteria


def one_question(task: CurrentTask, question: str | None) -> CurrentTask:
    """Narrow the task to the question that is named, or to its only criterion."""
    first, *others = judged_questions(task, question)
    if others:
        names = listed(each.finding for each in (first, *others))
        raise AnswerkeyError(f"Say which question is meant: {names}.", code="criterion_needed")
    judging_of(first)
    return first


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


def make_brief(
    session: Session,
    task: CurrentTask,
    instructions: str = "",
    examples: Mapping[int, str] | None = None,
) -> Brief:
    """`examples` have a reason for each item. One that is held out or unsettled is not shown."""
    shown = tuple(
        BriefExample(each.item.name, task.content(each.item), each.row.key, examples[each.item.id])
        for each in load_rows(session, task, sorted(examples or ()))
        if examples and each.row.state == State.SETTLED and each.row.key is not None
    )
    return Brief(judging_of(task), task.scheme, instructions, shown)


def brief_of(session: Session, task: CurrentTask, judge: Judge | None) -> Brief:
    """Return what a judge would be told today, with its instructions and its examples."""
    if not judge:
        return make_brief(session, task)
    own = select(JudgeExample.item_id, JudgeExample.why).where(JudgeExample.judge_id == judge.id)
    return make_brief(session, task, judge.instructions, dict(session.exec(own).all()))


def is_up_to_date(
    session: Session, task: CurrentTask, judge: Judge, is_plain: bool = False
) -> bool:
    """Whether a judge was told what it would be told today, apart from changes to single labels.

    With `is_plain`, that is the question with no instructions or examples.
    """
    if judge.terms == RECORDED:
        return True
    name, now = task.asked_name, brief_of(session, task, None if is_plain else judge)
    earlier = (
        then.questions[name] for then in task.whole.under_each_label_set if name in then.questions
    )
    return any(judge.brief == _fingerprint_then(now, task, then) for then in earlier)


def _fingerprint_then(brief: Brief, task: CurrentTask, then: CurrentTask) -> str | None:
    """Hash a brief with the labels' earlier names. None if an example has a label that came later."""
    examples = [
        replace(one, answer=then.named(task.identified(one.answer))) for one in brief.examples
    ]
    try:
        for each in examples:
            then.kind.values.parse(each.answer, each.content, then.scheme)
    except AnswerkeyError:
        return None
    return Brief(judging_of(then), then.scheme, brief.instructions, tuple(examples)).fingerprint


def terms_of(model: Responder, brief: Brief | None, max_length: int | None) -> str:
    """Hash all that makes one version of a judge differ from another."""
    return digest(
        [model.fingerprint(ModelRequest("", [])), brief and brief.fingerprint, max_length]
    )


def versions_of(session: Session, task: CurrentTask, name: str | None = None) -> list[Judge]:
    """List the versions of one judge of the task's question, or of all, oldest first."""
    query = select(Judge).where(Judge.task_id == task.id, Judge.question == task.finding)
    query = query if name is None else query.where(Judge.name == name)
    return list(session.exec(query.order_by(col(Judge.id))))


def task_judges(session: Session, task: CurrentTask) -> list[Judge]:
    """List the current version of each judge of the task's question, oldest judge first."""
    versions = versions_of(session, task)
    current = {each.name: each for each in versions if not each.shelved}
    return [current[name] for name in dict.fromkeys(each.name for each in versions)]


def judge_name(session: Session, task: CurrentTask, model: str, is_recorded: bool) -> str:
    """Verdicts from a file and from calls never replace each other: the later get a name of their own."""
    first = next(iter(versions_of(session, task, model)), None)
    is_taken = first and (first.terms == RECORDED) != is_recorded
    return model + _SUFFIXES[is_recorded] if is_taken else model


def register_judge(
    session: Session,
    task: CurrentTask,
    identity: Identity,
    terms: str,
    brief: Brief | None = None,
    **fields: Any,
) -> Judge:
    """Find or store the version with these terms. A later one is shelved until `promote_judge`."""
    name = judge_name(session, task, identity.name, terms == RECORDED)
    versions = versions_of(session, task, name)
    if not (judge := next((each for each in versions if each.terms == terms), None)):
        judge = Judge(task_id=task.id, question=task.finding, name=name, terms=terms)
        judge.version, judge.shelved = len(versions) + 1, bool(versions)
        if brief:
            judge.brief, judge.instructions = brief.fingerprint, brief.instructions
        session.add(judge)
        session.flush()
        session.add_all(
            JudgeExample(judge_id=judge.id, item_id=item_id_of(session, task, one.row), why=one.why)
            for one in (brief.examples if brief else ())
        )
    judge.sqlmodel_update({"identity": asdict(identity), **fields})
    return judge


def judge_of_replies(session: Session, identity: Identity, question: str, terms: str) -> int:
    """Find or store a judge of a vote or a run, which belongs to no task."""
    same = Judge.question == question, Judge.name == identity.name, Judge.terms == terms
    judge = session.exec(select(Judge).where(col(Judge.task_id).is_(None), *same)).first()
    session.add(judge := judge or Judge(question=question, name=identity.name, terms=terms))
    judge.identity = asdict(identity)
    session.flush()
    return judge.id


def promote_judge(session: Session, task: CurrentTask, judge: Judge) -> bool:
    """Make a version the current one, unless failed calls leave it with fewer verdicts than that."""
    standing = current_version(session, task, judge.name)
    answered, failed = _count_calls(session, judge)
    if failed and answered < _count_calls(session, standing)[0]:
        return False
    make_current(session, task, judge)
    return True


def make_current(session: Session, task: CurrentTask, judge: Judge) -> None:
    for each in versions_of(session, task, judge.name):
        each.shelved = each.id != judge.id


def current_version(session: Session, task: CurrentTask, name: str) -> Judge:
    return next(each for each in versions_of(session, task, name) if not each.shelved)


def tries_of(session: Session, task: CurrentTask, name: str) -> int:
    """Count the tries at the measuring rows, by all of a judge's versions."""
    return max(each.tried or 0 for each in versions_of(session, task, name))


def count_try(session: Session, task: CurrentTask, judge: Judge) -> None:
    """Number a later version's try at the measuring rows. Asking it again is no new try."""
    if judge.version > 1 and not judge.tried:
        judge.tried = 1 + tries_of(session, task, judge.name)


def proposals_subject(task: CurrentTask) -> str:
    """Return the subject of the replies in which a model proposes instructions, after many rows."""
    return digest(["instructions for a judge", task.id])[:32]


def _count_calls(session: Session, judge: Judge) -> tuple[int, int]:
    """Return the counts of answered and failed calls."""
    query = select(func.count(), func.count(col(Judgement.error)))
    asked, failed = session.exec(query.where(Judgement.judge_id == judge.id)).one()
    return asked - failed, failed


def tuned_groups(session: Session, judges: Collection[Judge]) -> set[str]:
    """Name the groups with a row that one of these versions was tuned on. They cannot measure it."""
    shown = select(JudgeExample.item_id).where(
        col(JudgeExample.judge_id).in_([each.id for each in judges])
    )
    items = {*session.exec(shown), *(each for judge in judges for each in judge.tuned_on)}
    return {
        group
        for batch in batches(items)
        for group in session.exec(select(Row.group).where(col(Row.item_id).in_(batch)))
    }


def identity_of(judge: Judge) -> Identity:
    """Return a judge's model, under the judge's name."""
    return replace(Identity(**judge.identity), name=judge.name)
