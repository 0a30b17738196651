"""What people have decided about the answers to a row. Votes, runs and freezes all read it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from sqlalchemy import bindparam, exists, func
from sqlmodel import Session, col, select

from keyvalidation.checks import Check
from keyvalidation.checks.base import KeyedCheck
from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.checks.reading.thinking import without_thinking
from keyvalidation.checks.reading.unreadable import Unreadable
from keyvalidation.checks.types.written import WrittenCheck
from keyvalidation.checks.verbatim import decided_form
from keyvalidation.content.types import subject_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Act, Erasure, Exclusion, Item, ReplyDecision, Row, Task
from keyvalidation.tasks.record import marked_method
from keyvalidation.tasks.settle import count_votes_again

_LONGEST_IN_A_CHECK = 2000  # characters. A decision on a longer answer stays in the project
_LAST_ACT = func.coalesce(ReplyDecision.voided_by, ReplyDecision.act_id)
_BY_EXCLUDED = exists().where(
    col(Act.id) == ReplyDecision.act_id,
    col(Exclusion.task_id) == Act.task_id,
    col(Exclusion.person_id) == Act.person_id,
)
# An annotator's answers on the criteria are set aside with their labels.
_STANDS = (
    col(ReplyDecision.voided_by).is_(None),
    col(ReplyDecision.answers).is_(None) | ~_BY_EXCLUDED,
)
_OF_A_TASK = (
    select(ReplyDecision)
    .where(ReplyDecision.task == bindparam("task"), *_STANDS)
    .order_by(col(ReplyDecision.id))
)
_OF_ROWS = _OF_A_TASK.where(col(ReplyDecision.row).in_(bindparam("rows", expanding=True)))
# A check is the same key with or without these.
_BESIDE_THE_KEY = {
    "type",
    "aliases",
    "accepted",
    "rejected",
    "reviewed",
    "markers",
    "question",
    "context_ends",
    "places",
    "defaults",
    "actions",
    "passes",
    "fails",
}


@dataclass(frozen=True)
class StatedAnswer:
    """What a reply says, as a judge or a person reads it. Equal answers have the same hash."""

    text: str
    answer_hash: str


def stated_answer(check: Check, reply: str) -> StatedAnswer:
    text = reply.strip()
    with suppress(Unreadable):
        text = (
            check.stated(reply)
            if isinstance(check, WrittenCheck)
            else without_thinking(reply).strip()
        )
    text = text.replace("\0", "")
    # Once an answer has been made one of the key's own, an earlier decision on it is void.
    is_listed = isinstance(check, WrittenCheck) and check.lists(text)
    form = decided_form(text) if isinstance(check, DecidedCheck) else text
    return StatedAnswer(text, digest([form, is_listed])[:24])


def basis_of(item: Mapping[str, Any], check: Mapping[str, Any]) -> str:
    key = {name: value for name, value in check.items() if name not in _BESIDE_THE_KEY}
    if "reviewed" in check:  # as with labels, an answer outlasts a rewording of its question
        key["criteria"] = [[each["name"], each["pass"]] for each in check["criteria"]]
    return digest([subject_of(item), key])[:24]


class DecidedAnswers:
    """The decisions that stand on some of a task's rows, or on all of them."""

    def __init__(self, session: Session, task_name: str, rows: Iterable[str] | None = None) -> None:
        self._by_row: dict[str, dict[tuple[str, str], ReplyDecision]] = defaultdict(dict)
        query = _OF_A_TASK if rows is None else _OF_ROWS
        parts = [{}] if rows is None else ({"rows": each} for each in batches(rows))
        found = (session.exec(query, params={"task": task_name, **each}) for each in parts)
        for decision in chain.from_iterable(found):
            self._by_row[decision.row][decision.basis, decision.answer_hash] = decision

    def __contains__(self, row: str) -> bool:
        return row in self._by_row

    def latest(self, row: str, basis: str, answer_hash: str) -> ReplyDecision | None:
        return self._by_row.get(row, {}).get((basis, answer_hash))

    def on_row(self, row: str, basis: str) -> list[ReplyDecision]:
        return [each for each in self._by_row.get(row, {}).values() if each.basis == basis]

    def on_reply(
        self, row: str, item: Mapping[str, Any], check: Check, reply: str
    ) -> ReplyDecision | None:
        if row not in self:
            return None
        return self.latest(
            row, basis_of(item, check.to_json()), stated_answer(check, reply).answer_hash
        )

    def added_to(self, check: Check, row: str, item: Mapping[str, Any]) -> Check:
        """The check with the decided answers among its accepted and rejected ones."""
        if row not in self or not isinstance(check, KeyedCheck):
            return check
        basis = basis_of(item, check.to_json())
        return check.with_decisions(
            (each.answer, each.correct)
            for each in self.on_row(row, basis)
            if 0 < len(each.answer) <= _LONGEST_IN_A_CHECK
            if not (isinstance(check, WrittenCheck) and check.lists(each.answer))
        )


@dataclass(frozen=True)
class AnswerVerdict:
    row: str
    item: Mapping[str, Any]
    check: Mapping[str, Any]
    answer: StatedAnswer
    is_right: bool
    grade: float | None = None
    answers: dict[str, str] | None = None  # the label given on each of a form's criteria


def add_verdicts(
    session: Session, task_name: str, act: Act, verdicts: Sequence[AnswerVerdict], method: str
) -> None:
    for each in verdicts:
        if session.get(Erasure, subject := subject_of(each.item)):
            raise AnswerkeyError("This row's item has been erased.", code="erased")
        decision = ReplyDecision(
            act_id=act.id,
            task=task_name,
            row=each.row,
            basis=basis_of(each.item, each.check),
            answer_hash=each.answer.answer_hash,
            answer=each.answer.text,
            subject=subject,
            correct=each.is_right,
            grade=each.grade,
            answers=each.answers,
            method=marked_method(session, method),
        )
        session.add(decision)
    _count_again(session, task_name, {each.row for each in verdicts})


def copy_verdict(
    session: Session, task_name: str, act: Act, subject: str, columns: Mapping[str, Any]
) -> None:
    """Store a decision that was made in another project, on a task that this one does not have."""
    session.add(ReplyDecision(act_id=act.id, task=task_name, subject=subject, **columns))


def void_verdicts(session: Session, act: Act, by: Act) -> int:
    """Take back the decisions on answers that an act made, and return their number."""
    made = session.exec(select(ReplyDecision).where(ReplyDecision.act_id == act.id)).all()
    for each in made:
        each.voided_by = by.id
    if made:
        _count_again(session, made[0].task, {each.row for each in made})
    return len(made)


def last_decision(session: Session, task_name: str) -> int:
    """Return the id of the latest act that made or undid a decision on one of the task's answers."""
    return (
        session.exec(select(func.max(_LAST_ACT)).where(ReplyDecision.task == task_name)).one() or 0
    )


def count_simulated(session: Session, task_name: str) -> int:
    """Count the decisions on the task's answers that simulated people made, and that stand."""
    own = ReplyDecision.task == task_name, ReplyDecision.method == "simulated"
    return session.exec(select(func.count()).where(*own, *_STANDS)).one()


def decided_since(task_name: str, act_id: int) -> Any:
    """The query for the rows with answers that later acts have decided, or left open again."""
    return select(ReplyDecision.row).where(ReplyDecision.task == task_name, act_id < _LAST_ACT)


def _count_again(session: Session, task_name: str, rows: Iterable[str]) -> None:
    """A voter may have given the same answer."""
    for batch in batches(rows):
        items = select(Item.id).join(Task).where(Task.name == task_name, col(Item.name).in_(batch))
        count_votes_again(session, col(Row.item_id).in_(items))
