"""Deciding answers one at a time, blind to the model and to what the rules or a judge made of them."""

import json
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass

from sqlmodel import Session, col, select

from keyvalidation.analysis.open_answers import AnswerToRow, answer_in, code_of, open_answers
from keyvalidation.checks.expected import expected_by
from keyvalidation.checks.reference import ReferenceCheck
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError
from keyvalidation.heldout.access import Access, is_held_out
from keyvalidation.heldout.ledger import deciding_access
from keyvalidation.kinds.base import Choice, Form
from keyvalidation.kinds.content import Content, Panel, input_panels
from keyvalidation.kinds.display import displayed
from keyvalidation.labeling.reply_decisions import (
    DecidedAnswers,
    basis_of,
    new_decision,
    recount_votes,
)
from keyvalidation.people.directory import signed_in_person
from keyvalidation.runs.stored import scored_replies
from keyvalidation.splits import DEV
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ReplyDecision, Score
from keyvalidation.voting.desk import Undoable
from keyvalidation.voting.review_queue import QueueOrder

RIGHT, NOT_RIGHT = "right", "not right"
_AT_A_TIME = 40
_UNDOABLE = 50
_UNDO = "undo"
_SEPARATOR = " · "


@dataclass(frozen=True)
class AnswerCard:
    item: str  # the row's id and the answer's code
    panels: list[Panel]
    form: Form
    in_sample: bool


@dataclass(frozen=True)
class AnswerQueue:
    cards: list[AnswerCard]
    total: int
    in_sample: int
    undoable: list[Undoable]


def desk_access(project: Project, dataset: FrozenVersion, split: str) -> Access | None:
    """Access to the held-out replies, while this person's sitting lasts."""
    if not is_held_out(split):
        return None
    with project.read() as session:
        return deciding_access(session, dataset.task, dataset.version)


def _required_access(project: Project, dataset: FrozenVersion, split: str) -> Access | None:
    if not (access := desk_access(project, dataset, split)) and is_held_out(split):
        raise AnswerkeyError(
            "The held-out replies are closed. Reload the page, and open them again.",
            code="heldout_closed",
        )
    return access


def read_answer_queue(
    project: Project, dataset: FrozenVersion, order: QueueOrder, split: str = DEV
) -> AnswerQueue:
    access = _required_access(project, dataset, split)
    waiting = {_name(each): each for each in open_answers(project, dataset, split, access)}
    for name in order.without:
        waiting.pop(name, None)
    last = dict.fromkeys(order.last)
    names = dict.fromkeys([*order.first, *(each for each in waiting if each not in last), *last])
    cards = [
        _card(waiting[name]) for name in [each for each in names if each in waiting][:_AT_A_TIME]
    ]
    with project.read() as session:
        undoable = _undoable(session, dataset, {row.id for row in dataset.rows(split, access)})
    return AnswerQueue(
        cards, len(waiting), sum(each.in_sample for each in waiting.values()), undoable
    )


def _name(answer: AnswerToRow) -> str:
    return f"{answer.row.id}{_SEPARATOR}{answer.code}"


def _card(answer: AnswerToRow) -> AnswerCard:
    item, check = answer.row.item, answer.check
    content = Content(
        item["input"], item.get("context"), shown=item.get("shown", {}), tools=item.get("tools", ())
    )
    expected = check.value if isinstance(check, ReferenceCheck) else expected_by(check)
    pair = [
        Panel.of("Expected", expected, paired=True),
        Panel.of("Reply", answer.stated.text, paired=True),
    ]
    form = Form(
        "one",
        "Does the reply give a right answer?",
        [Choice(RIGHT, "Right"), Choice(NOT_RIGHT, "Not right")],
    )
    if isinstance(check, ReferenceCheck):
        facts = [Choice(each.text, each.text) for each in check.facts]
        form = Form("any", "Which of these does the reply state?", facts)
    return AnswerCard(
        _name(answer), displayed([*input_panels(content), *pair], content), form, answer.in_sample
    )


def decide_answer(
    project: Project,
    dataset: FrozenVersion,
    name: str,
    value: str,
    receipt: str | None,
    split: str = DEV,
) -> None:
    """`value` is as the card's form gives it. Sending it again with its receipt is harmless."""
    row_id, _, code = name.rpartition(_SEPARATOR)
    access = _required_access(project, dataset, split)
    row = next((each for each in dataset.rows(split, access) if each.id == row_id), None)
    with project.write_task(dataset.task) as session:
        if receipt and _with_receipt(session, receipt):
            return
        replies = scored_replies(session, dataset, split, Score.row == row_id, access=access)
        answers = [answer_in(row, each) for each in replies if row and each.reply]
        if not (answer := next((each for each in answers if each.code == code), None)):
            raise AnswerkeyError("No stored reply gives this answer any more.", code="row_changed")
        row, stated = answer.row, answer.stated
        earlier = DecidedAnswers(session, dataset.task, [row.id])
        standing = earlier.latest(row.id, basis_of(row.item, row.check), stated.form)
        if standing and standing.correct is not None:
            said = RIGHT if standing.correct else NOT_RIGHT
            raise AnswerkeyError(f"This answer was already decided: {said}.", code="row_changed")
        is_right, grade = _verdict(answer, value)
        decision = new_decision(
            session, dataset.task, row.id, row.item, row.check, stated, is_right, "person"
        )
        decision.grade, decision.receipt = grade, receipt
        session.add(decision)
        recount_votes(session, dataset.task, [row.id])
        add_history(session, dataset.task, "decided", _answer_to(row.id, split))


def _answer_to(row_id: str, split: str) -> str:
    return f"an answer to {'a held-out row' if is_held_out(split) else row_id}"


def _verdict(answer: AnswerToRow, value: str) -> tuple[bool, float | None]:
    if isinstance(check := answer.check, ReferenceCheck):
        with suppress(ValueError, TypeError):
            if (stated := set(json.loads(value))) <= {each.text for each in check.facts}:
                found = check.by_facts(stated, "", "")
                return found.verdict == "correct", found.grade
    elif value in (RIGHT, NOT_RIGHT):
        return value == RIGHT, None
    raise AnswerkeyError("That is not one of the choices. Reload the page.", code="bad_value")


def undo_answer(project: Project, receipt: str, split: str = DEV) -> None:
    """Take back this person's own decision, unless a later one has replaced it."""
    with project.write() as session:
        own = _with_receipt(session, receipt)
        if own is None or own.person_id != signed_in_person(session).id:
            raise AnswerkeyError(
                "No decision of yours on this answer was saved.", code="nothing_to_undo"
            )
        latest = DecidedAnswers(session, own.task, [own.row]).latest(own.row, own.basis, own.form)
        if latest is not own:
            if latest and latest.method == _UNDO:
                return
            raise AnswerkeyError("This answer has been decided again since.", code="row_changed")
        kept = own.model_dump(
            include={"task", "row", "basis", "form", "answer", "subject", "person_id"}
        )
        session.add(ReplyDecision(**kept, method=_UNDO))
        add_history(session, own.task, "undid", f"the decision on {_answer_to(own.row, split)}")


def _with_receipt(session: Session, receipt: str) -> ReplyDecision | None:
    return session.exec(select(ReplyDecision).where(ReplyDecision.receipt == receipt)).first()


def _undoable(session: Session, dataset: FrozenVersion, rows: Set[str]) -> list[Undoable]:
    query = select(ReplyDecision).where(
        ReplyDecision.task == dataset.task,
        ReplyDecision.person_id == signed_in_person(session).id,
        col(ReplyDecision.receipt).is_not(None),
    )
    own = session.exec(query.order_by(col(ReplyDecision.id).desc()).limit(_UNDOABLE)).all()
    decided = DecidedAnswers(session, dataset.task, {each.row for each in own})
    return [
        Undoable(each.receipt or "", f"{each.row}{_SEPARATOR}{code_of(each.form)}", "")
        for each in reversed(own)
        if each.row in rows and decided.latest(each.row, each.basis, each.form) is each
    ]
