"""Who labels which task, and what is closed to a maintainer who labels."""

from typing import Any

from sqlalchemy import exists, func, or_
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from keyvalidation.errors import Denied
from keyvalidation.store.tables import Exclusion, Label, Person, Role, Row, Seat, Task

_MAINTAINERS_SEATS = (
    select(Seat, Person, Task.name)
    .select_from(Seat)
    .join(Person)
    .join(Task)
    .where(Person.role == Role.MAINTAINER, col(Person.has_looked))
)


def works_on(task_id: int) -> Any:
    """The condition on the people who label this task."""
    own = exists().where(col(Seat.person_id) == Person.id)
    is_free = (col(Person.role) == Role.ANNOTATOR) & ~own
    return or_(is_free, own.where(col(Seat.task_id) == task_id))


def may_label(session: Session, task_id: int, person: Person) -> bool:
    return bool(
        session.exec(select(Person.id).where(Person.id == person.id, works_on(task_id))).first()
    )


def require_seat(session: Session, task_id: int, person: Person) -> None:
    if not may_label(session, task_id, person):
        raise Denied("This task was not given to you. Reload the page.", code="wrong_role")


def open_to(person: Person) -> Any:
    return open_for(person.id, person.role)


def open_for(person_id: Any, role: str) -> Any:
    """The condition on the rows that a person may still label.

    A maintainer gets no row on which they could have seen a label, nor one that was sent to a
    further annotator, since that has been on a maintainer's desk.
    """
    is_unseen = ~exists().where(
        col(Label.item_id) == Row.item_id,
        col(Label.round) == Row.round,
        col(Label.person_id) == person_id,
        col(Label.voided_by).is_(None),
    )
    if role != Role.MAINTAINER:
        return is_unseen
    return is_unseen & (Row.extra_labels == 0) & ~was_seen_by(person_id)


def was_seen_by(person_id: Any) -> Any:
    """The condition on the rows with a colleague's label that this maintainer could have seen."""
    label: Any = aliased(Label)
    seat: Any = aliased(Seat)
    own = (seat.task_id == Row.task_id, seat.person_id == person_id)
    theirs = (label.item_id == Row.item_id, label.round == Row.round, label.person_id != person_id)
    return exists().where(*own, *theirs, label.id <= seat.seen_up_to).correlate(Row)


def last_label(session: Session) -> int:
    return session.exec(select(func.max(Label.id))).one() or 0


def note_open_seats(session: Session, task_name: str | None = None) -> None:
    """Note what maintainers who have finished their rows can see, before a change gives them more."""
    for seat, person, name in session.exec(_MAINTAINERS_SEATS).all():
        if task_name in (None, name) and name not in unfinished_tasks(session, person):
            seat.seen_up_to = last_label(session)


def unfinished_tasks(session: Session, person: Person) -> list[str]:
    """The tasks that were given to this person, and still have rows for them."""
    has_rows = exists().where(col(Row.task_id) == Task.id, col(Row.needed) > 0, open_to(person))
    is_excluded = exists().where(
        col(Exclusion.task_id) == Task.id, col(Exclusion.person_id) == person.id
    )
    query = select(Task.name).join(Seat).where(Seat.person_id == person.id, has_rows, ~is_excluded)
    return list(session.exec(query))


def require_open(session: Session, task_name: str | None = None) -> None:
    """A maintainer who labels stays blind. With no task named, every task must be open."""
    if session.info.get("role") != Role.MAINTAINER or not (person := session.info.get("person")):
        return
    for name in unfinished_tasks(session, person):
        if task_name in (None, name):
            raise Denied(
                f"You are one of the annotators of {name}, so its labels, keys and votes are closed "
                "to you until you have finished your rows.",
                code="closed_task",
            )
