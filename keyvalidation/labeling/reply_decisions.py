"""What people have decided about the answers to a row. Votes, runs and freezes all read it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import update
from sqlmodel import Session, col, select

from keyvalidation.checks import Check
from keyvalidation.checks.base import KeyedCheck
from keyvalidation.checks.decided import DecidedCheck
from keyvalidation.checks.thinking import without_thinking
from keyvalidation.checks.unreadable import Unreadable
from keyvalidation.checks.verbatim import decided_form
from keyvalidation.checks.written import WrittenCheck
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.kinds.content import subject_of
from keyvalidation.store.database import batches
from keyvalidation.store.project import actor
from keyvalidation.store.tables import Erasure, Item, Outcome, ReplyDecision, Row, Task

_LONGEST_IN_A_CHECK = 2000  # characters. A decision on a longer answer stays in the project
# A check is the same key with or without these.
_BESIDE_THE_KEY = {
    "type",
    "aliases",
    "accepted",
    "rejected",
    "markers",
    "question",
    "context_ends",
    "places",
    "passes",
    "fails",
}


@dataclass(frozen=True)
class StatedAnswer:
    """What a reply says, as a judge or a person reads it. Equal answers have the same `form`."""

    text: str
    form: str


def stated_answer(check: Check, reply: str) -> StatedAnswer:
    text = reply.strip()
    with suppress(Unreadable):
        text = (
            check.stated(reply)
            if isinstance(check, WrittenCheck)
            else without_thinking(reply).strip()
        )
    text = text.encode(errors="replace").decode().replace("\0", "")
    # Once an answer has been made one of the key's own, an earlier decision on it is void.
    is_listed = isinstance(check, WrittenCheck) and check.lists(text)
    form = decided_form(text) if isinstance(check, DecidedCheck) else text
    return StatedAnswer(text, digest([form, is_listed])[:24])


def basis_of(item: Mapping[str, Any], check: Mapping[str, Any]) -> str:
    key = {name: value for name, value in check.items() if name not in _BESIDE_THE_KEY}
    return digest([subject_of(item), key])[:24]


class DecidedAnswers:
    """The decisions that stand on some of a task's rows, or on all of them."""

    def __init__(self, session: Session, task_name: str, rows: Iterable[str] | None = None) -> None:
        self._by_row: dict[str, dict[tuple[str, str], ReplyDecision]] = defaultdict(dict)
        query = select(ReplyDecision).where(ReplyDecision.task == task_name)
        query = query.order_by(col(ReplyDecision.id))
        parts = (
            [query]
            if rows is None
            else [query.where(col(ReplyDecision.row).in_(batch)) for batch in batches(rows)]
        )
        for decision in (each for part in parts for each in session.exec(part)):
            self._by_row[decision.row][decision.basis, decision.form] = decision

    def __contains__(self, row: str) -> bool:
        return row in self._by_row

    def latest(self, row: str, basis: str, form: str) -> ReplyDecision | None:
        """The last word on an answer, which may be an undo that leaves it undecided."""
        return self._by_row.get(row, {}).get((basis, form))

    def on_reply(
        self, row: str, item: Mapping[str, Any], check: Check, reply: str
    ) -> ReplyDecision | None:
        if row not in self:
            return None
        found = self.latest(row, basis_of(item, check.to_json()), stated_answer(check, reply).form)
        return found if found and found.correct is not None else None

    def added_to(self, check: Check, row: str, item: Mapping[str, Any]) -> Check:
        """The check with the decided answers among its accepted and rejected ones."""
        if row not in self or not isinstance(check, KeyedCheck):
            return check
        basis = basis_of(item, check.to_json())
        return check.with_decisions(
            (each.answer, each.correct)
            for each in self._by_row[row].values()
            if each.basis == basis and each.correct is not None
            if 0 < len(each.answer) <= _LONGEST_IN_A_CHECK
            if not (isinstance(check, WrittenCheck) and check.lists(each.answer))
        )


def new_decision(
    session: Session,
    task_name: str,
    row: str,
    item: Mapping[str, Any],
    check: Mapping[str, Any],
    answer: StatedAnswer,
    is_right: bool,
    method: str,
) -> ReplyDecision:
    person = actor(session)
    if session.get(Erasure, subject_of(item)):
        raise AnswerkeyError("This row's item has been erased.", code="erased")
    return ReplyDecision(
        task=task_name,
        row=row,
        basis=basis_of(item, check),
        form=answer.form,
        answer=answer.text,
        subject=subject_of(item),
        correct=is_right,
        method="simulated" if person and person.simulated else method,
        person_id=person.id if person else None,
    )


def recount_votes(session: Session, task_name: str, rows: Iterable[str]) -> None:
    """A voter may have given the same answer, so rows that wait on the vote are counted again."""
    for batch in batches(rows):
        items = select(Item.id).join(Task).where(Task.name == task_name, col(Item.name).in_(batch))
        waiting = (col(Row.item_id).in_(items), col(Row.outcome) == Outcome.UNDECIDED)
        session.exec(update(Row).where(*waiting).values(outcome=None))
