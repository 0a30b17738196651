"""The only door for writing to the record. Each write derives again the rows that it touches."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import bindparam, delete, func, insert, update
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.questions.typed import within_limit
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.project import actor
from keyvalidation.store.tables import (
    NO_ROUND,
    Act,
    ActKind,
    Assignment,
    Decision,
    DecisionKind,
    Item,
    Judgement,
    Label,
    Matching,
    Row,
)
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import STANDS, items_where, labels_where
from keyvalidation.tasks.settle import settle
from keyvalidation.tasks.states import waiting

Stage = Literal["dispute", "review"]
EXERCISE = "exercise"  # the method of the decision that drops an item with known answers
PEOPLES_WORK: tuple[Any, ...] = (Label, Decision)
ALL_WORK: tuple[Any, ...] = (*PEOPLES_WORK, Judgement)

_NEW_LABELS = insert(Label).inline()
_LAST_REVISIONS = (
    select(Label.item_id, Label.round, Label.person_id, func.max(Label.revision))
    .where(col(Label.item_id).in_(bindparam("ids", expanding=True)))
    .group_by(col(Label.item_id), col(Label.round), col(Label.person_id))
)


@dataclass(frozen=True)
class NewDecision:
    item_id: int
    key: str | None  # None drops the row, or leaves a finding without an answer
    reason: str
    stage: Stage = "review"
    is_stated: bool = True  # the reason is a person's own
    match: Matching | None = None
    kind: DecisionKind = DecisionKind.ANSWER
    extra_labels: int = 0


def checked_reason(reason: str) -> str:
    if not reason.strip():
        raise AnswerkeyError("A decision needs a reason. Give one.", code="bad_reason")
    return within_limit(reason.strip(), "bad_reason")


def begin_act(session: Session, task_id: int | None, kind: ActKind, **fields: Any) -> Act:
    """Store an act of the transaction's actor, for the facts that follow to belong to."""
    person, newest = actor(session), session.exec(select(func.max(Label.id))).one() or 0
    own: dict[str, Any] = {"person_id": person and person.id, "last_label": newest}
    session.add(act := Act(task_id=task_id, kind=kind, **own | fields))
    session.flush()
    return act


def drop_if_empty(session: Session, act: Act) -> None:
    """An act that has come to no decision leaves no record."""
    if not session.exec(select(Decision.id).where(Decision.act_id == act.id)).first():
        session.delete(act)


def is_repeat(session: Session, receipt: str | None) -> bool:
    """Whether the act with this receipt has been stored already."""
    return bool(receipt and session.exec(select(Act.id).where(Act.receipt == receipt)).first())


def marked_method(session: Session, method: str) -> str:
    """Return the method, unless the actor is simulated. That is never hidden."""
    return "simulated" if (person := actor(session)) and person.simulated else method


def add_labels(session: Session, task: CurrentTask, labels: Iterable[dict[str, Any]]) -> None:
    """Store labels, given as columns of `Label`. Each becomes its person's next revision."""
    for batch in batches(labels):
        ids = sorted({each["item_id"] for each in batch})
        found = session.connection().execute(_LAST_REVISIONS, {"ids": ids})
        last = {tuple(turn): revision for *turn, revision in found}
        for each in batch:
            turn = (each["item_id"], each["round"], each["person_id"])
            last[turn] = last.get(turn, 0) + 1
            each.update(task_id=task.id, revision=last[turn])
        session.connection().execute(_NEW_LABELS, batch)
        # Each batch is settled at once, while what was worked out about its texts is cached.
        settle(session, task, ids)


def stored_values(task: CurrentTask, value: str | None, answers: Any) -> dict[str, Any]:
    """Return the columns of a label that was given in the names of this version of the task."""
    given = task.identified_answers(answers) if answers and task.form else None
    return {"value": task.identified(value), "answers": given}


def add_decisions(
    session: Session, task: CurrentTask, act: Act, decisions: Iterable[NewDecision], method: str
) -> None:
    """Store decisions on the question that the task is narrowed to, or else on its key."""
    same = {"act_id": act.id, "question": task.finding}
    marked = marked_method(session, method)
    for batch in batches(decisions):
        query = select(Item.id, Item.name, Row.round).outerjoin(Row)
        found = session.exec(query.where(col(Item.id).in_([each.item_id for each in batch])))
        places = {item_id: (name, number or NO_ROUND) for item_id, name, number in found}
        rows = []
        for each in batch:
            name, number = places[each.item_id]
            is_answer = each.kind == DecisionKind.ANSWER
            own = {
                "key": task.identified(each.key),
                "reason": checked_reason(each.reason) if is_answer else each.reason,
            }
            own |= {"method": marked if is_answer else method}
            rows.append(vars(each) | same | own | {"round": number})
            if is_answer and method != EXERCISE:
                did = task.finding or ("dropped" if each.key is None else "settled")
                add_history(session, task.name, "resolved", f"{name}: {did} ({method})")
        session.connection().execute(insert(Decision), rows)
        settle(session, task, places)


def void(
    session: Session, task: CurrentTask, by: Act, table: Any, *wanted: Any, **more: Any
) -> None:
    """Make these facts of a table stop counting."""
    touched = sorted(session.exec(select(table.item_id).where(*wanted).distinct()))
    session.connection().execute(update(table).where(*wanted).values(voided_by=by.id, **more))
    settle(session, task, touched)


def set_aside(
    session: Session, task: CurrentTask, by: Act, item_ids: list[int], tables: Sequence[Any]
) -> None:
    """Void the work on these items until it is brought back. An exercise stays out of the set."""
    connection = session.connection()
    for table in tables:
        own = [table.item_id.in_(item_ids), table.voided_by.is_(None)]
        own += [Decision.method != EXERCISE] if table is Decision else []
        connection.execute(update(table).where(*own).values(voided_by=by.id))
    if Label in tables:  # cards that are out become void
        connection.execute(delete(Assignment).where(col(Assignment.item_id).in_(item_ids)))
    settle(session, task, item_ids)


def bring_back(session: Session, task: CurrentTask, act_id: int, item_ids: list[int]) -> None:
    """Make the work that an act set aside count again."""
    for table in ALL_WORK:
        own = (table.item_id.in_(item_ids), table.voided_by == act_id)
        session.connection().execute(update(table).where(*own).values(voided_by=None))
    settle(session, task, item_ids)


def count_labels(session: Session, *conditions: Any) -> int:
    """A person's revisions of a label in one round count once."""
    turns = select(Label.item_id, Label.round, Label.person_id).where(*conditions).distinct()
    return session.exec(select(func.count()).select_from(turns.subquery())).one()


def move_rows(
    session: Session, task: CurrentTask, item_ids: Collection[int], number: int, since: int = 0
) -> None:
    """Put rows into a round, or none. Rows that return to one adopt only labels newer than `since`."""
    for batch in batches(sorted(item_ids)):
        session.connection().execute(
            update(Row).where(col(Row.item_id).in_(batch)).values(round=number)
        )
        if number != NO_ROUND and task.record.annotators:
            batch = _beside_the_untouched(session, task, batch)
        if number != NO_ROUND:
            _adopt_imported_labels(session, task, batch, number, since)
        settle(session, task, batch)


def _beside_the_untouched(session: Session, task: CurrentTask, item_ids: list[int]) -> list[int]:
    """Rows with no record can only wait for labels, which takes one statement. Returns the others."""
    queries = (select(each.item_id).where(each.item_id.in_(item_ids)) for each in PEOPLES_WORK)
    touched = {item_id for query in queries for item_id in session.exec(query)}
    untouched = col(Row.item_id).in_(set(item_ids) - touched)
    state = waiting(task.record.annotators)._asdict()
    session.connection().execute(update(Row).where(untouched).values(**state, outcome=None))
    return sorted(touched)


def _adopt_imported_labels(
    session: Session, task: CurrentTask, item_ids: list[int], number: int, since: int
) -> None:
    """A label that came in a file while its row was in no round joins the first that it enters."""
    own = (col(Label.item_id).in_(item_ids), Label.round == NO_ROUND, Label.id > since, STANDS)
    if not (labels := list(labels_where(session, task, *own))):
        return
    found = items_where(session, task, col(Item.id).in_({each.item_id for each in labels}))
    items = {each.id: each for each in found}
    fitting = (each.id for each in labels if task.fits(items[each.item_id], task.answers_of(each)))
    for batch in batches(fitting):
        move_labels(session, number, col(Label.id).in_(batch))


def move_labels(session: Session, number: int, *wanted: Any) -> None:
    """Put imported labels into a round, after any that their people have given there."""
    other = aliased(Label)
    same = (
        other.item_id == Label.item_id,
        other.person_id == Label.person_id,
        other.round == number,
    )
    last = select(func.coalesce(func.max(other.revision), 0)).where(*same).scalar_subquery()
    moved = update(Label).where(*wanted).values(round=number, revision=Label.revision + last)
    session.connection().execute(moved)
