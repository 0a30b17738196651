"""People joining and leaving, and what that means for the rows in the queue."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.people.directory import find_person, new_person, person_named
from keyvalidation.people.links import Invitation, issue_link, withdraw_link
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project, actor
from keyvalidation.store.seats import last_label, open_to, unfinished_tasks, was_seen_by
from keyvalidation.store.tables import (
    Assignment,
    Exclusion,
    Item,
    Label,
    Person,
    Role,
    Row,
    Run,
    Seat,
    Task,
)
from keyvalidation.tasks.current import CurrentTask, load_task, task_names
from keyvalidation.tasks.rows import STANDS, row_ids
from keyvalidation.tasks.settle import settle
from keyvalidation.wording import listed, quoted

_FIRST = "first-maintainer"


def add_person(
    project: Project,
    name: str,
    role: Role = Role.ANNOTATOR,
    simulated: bool = False,
    email: str | None = None,
) -> Invitation:
    with project.write() as session:
        if person_named(session, name):
            raise AnswerkeyError(
                f"{quoted(name)} is already in this project.", code="person_exists"
            )
        return _issue(project, session, new_person(session, name, role, simulated), email)


def add_people(
    project: Project, names: Sequence[str], role: Role = Role.ANNOTATOR, email: str | None = None
) -> list[Invitation]:
    """Add all of them, or none."""
    if email and names[1:]:
        raise AnswerkeyError(
            "An address belongs to one person. Add each by themselves.",
            code="bad_value",
            option="email",
        )
    with project.write() as session:
        return [add_person(project.within(session), name, role, email=email) for name in names]


def first_maintainer(project: Project) -> Invitation | None:
    """Invite a first maintainer, if the project has never had one."""
    with project.write() as session:
        known = session.exec(select(Person).where(Person.role == Role.MAINTAINER)).first()
        if known or person_named(session, _FIRST):
            return None
        return _issue(project, session, new_person(session, _FIRST, Role.MAINTAINER, False), None)


def reissue_link(project: Project, name: str, email: str | None = None) -> Invitation:
    """Make a new link. The old one, and every browser signed in with it, stops working."""
    with project.write() as session:
        return _issue(project, session, find_person(session, name), email)


def revoke_link(project: Project, name: str) -> None:
    """The person's labels stay. The rows that they hold return to the queue."""
    with project.write() as session:
        person = find_person(session, name)
        withdraw_link(session, person)
        _release_rows(session, person)
        _reconsider_passed_rows(session)


def change_role(project: Project, name: str, role: Role) -> bool:
    """Return whether anything changed. The person keeps their link and labels, but not their tasks."""
    with project.write() as session:
        person = find_person(session, name)
        if person.role == role:
            return False
        if person is actor(session):
            raise AnswerkeyError(
                "You cannot change your own role. Ask another maintainer.", code="own_role"
            )
        if role == Role.ANNOTATOR:
            _require_blind(session, person)
        session.exec(delete(Seat).where(col(Seat.person_id) == person.id))
        _release_rows(session, person)
        person.role = role
        add_history(session, None, "changed", f"the role of {person.name} to {role}")
        _reconsider_passed_rows(session)
        return True


def _require_blind(session: Session, person: Person) -> None:
    """An annotator may be given any waiting row, so they must not have seen a label on one."""
    theirs = (Label.item_id == Row.item_id, Label.round == Row.round, Label.person_id != person.id)
    is_labelled = select(Label.id).where(*theirs, STANDS).exists()
    query = select(Task.name).join(Row, col(Row.task_id) == Task.id)
    seen = session.exec(query.where(Row.needed > 0, is_labelled).distinct()).all()
    if person.has_looked and seen:
        raise AnswerkeyError(
            f"As a {person.role}, {person.name} may have seen labels on rows of {listed(seen)} that "
            "still wait, and so cannot label blind. Change the role once those rows are labelled.",
            code="labels_seen",
        )


def exclude_person(project: Project, task_name: str, name: str, reason: str) -> int:
    """Set aside a person's labels on a task, and return the number of rows that this affects."""
    if not reason.strip():
        raise AnswerkeyError(
            "Excluding labels needs a reason, which the dataset's card shows. Give one.",
            code="bad_reason",
        )
    with project.write_task(task_name) as session:
        task, person = load_task(session, task_name), find_person(session, name)
        if session.get(Exclusion, (task.id, person.id)):
            raise AnswerkeyError(
                f"{quoted(name)} is already excluded from {task.name}.", code="already_excluded"
            )
        session.add(Exclusion(task_id=task.id, person_id=person.id, reason=reason.strip()))
        add_history(session, task.name, "excluded", f"the labels of {person.name}")
        rows = _labelled_by(session, task, person)
        _release_rows(session, person)
        _score_again(session)
        settle(session, task, rows)
        _reconsider_passed_rows(session)
        return len(rows)


def include_person(project: Project, task_name: str, name: str) -> int:
    """Undo an exclusion, and return the number of rows on which the person's labels count again."""
    with project.write_task(task_name) as session:
        task, person = load_task(session, task_name), find_person(session, name)
        if not (exclusion := session.get(Exclusion, (task.id, person.id))):
            raise AnswerkeyError(
                f"{quoted(name)} is not excluded from {task.name}.", code="nothing_to_undo"
            )
        session.delete(exclusion)
        _score_again(session)
        add_history(session, task.name, "undid", f"the exclusion of {person.name}")
        settle(session, task, rows := _labelled_by(session, task, person))
        _reconsider_passed_rows(session)
        return len(rows)


def _score_again(session: Session) -> None:
    """A person's checks of replies count only while their labels do, so judged runs are behind."""
    session.exec(update(Run).where(col(Run.judged_by).is_not(None)).values(decided=0))


def list_exclusions(project: Project, task_name: str) -> dict[str, str]:
    """Return the reason for which each excluded person was excluded."""
    with project.read() as session:
        own = Exclusion.task_id == load_task(session, task_name).id
        return dict(
            session.exec(select(Person.name, Exclusion.reason).join(Exclusion).where(own)).all()
        )


def count_labelled(project: Project, task_name: str, name: str) -> int:
    """Count the rows that excluding this person would affect."""
    with project.read() as session:
        task, person = load_task(session, task_name), find_person(session, name)
        return len(_labelled_by(session, task, person))


def _labelled_by(session: Session, task: CurrentTask, person: Person) -> list[int]:
    own = (Label.task_id == task.id, Label.person_id == person.id, STANDS)
    return row_ids(session, task, col(Row.item_id).in_(select(Label.item_id).where(*own)))


def give_tasks(project: Project, name: str, tasks: Sequence[str]) -> int:
    """From now on the person labels these tasks. With none, an annotator labels all and a maintainer none.

    Returns the number of waiting rows that a maintainer will not get, for the labels on them.
    """
    with project.write() as session:
        person = find_person(session, name)
        if person.role == Role.VIEWER:
            raise AnswerkeyError(
                f"{person.name} is a viewer, and labels nothing. Change their role first.",
                code="viewer_labels",
            )
        chosen = [load_task(session, each, shows_nothing=True) for each in tasks]
        given = {task.id for task in chosen}
        had = set(session.exec(select(Seat.task_id).where(Seat.person_id == person.id)))
        person.has_looked |= bool(had - given)
        own = col(Seat.person_id) == person.id
        session.exec(delete(Seat).where(own, col(Seat.task_id).not_in(given)))
        new = {task.id: task for task in chosen if task.id not in had}
        barred = sum(_seat(session, task, person) for task in new.values())
        if given or person.role == Role.MAINTAINER:
            elsewhere = select(Item.id).where(
                Item.id == Assignment.item_id, col(Item.task_id).not_in(given)
            )
            _release_rows(session, person, elsewhere.exists())
        usual = "every task" if person.role == Role.ANNOTATOR else "no task"
        add_history(
            session, None, "changed", f"what {person.name} labels: {listed(tasks, 50) or usual}"
        )
        _reconsider_passed_rows(session)
        return barred


def _seat(session: Session, task: CurrentTask, person: Person) -> int:
    """Until now the task was open to a maintainer. Count the waiting rows that this bars them from."""
    session.add(seat := Seat(task_id=task.id, person_id=person.id))
    if person.role != Role.MAINTAINER:
        return 0
    own = (Label.task_id == task.id, Label.person_id == person.id, Label.round == task.round.number)
    if session.exec(select(Label.id).where(*own)).first():
        raise AnswerkeyError(
            f"{person.name} stepped down from {task.name} in this round, and may have seen the others' "
            "labels since. They can label it again in the next round.",
            code="labels_seen",
        )
    seat.seen_up_to = last_label(session) if person.has_looked else 0
    barred = len(row_ids(session, task, Row.needed > 0, was_seen_by(person.id)))
    if barred and not row_ids(session, task, Row.needed > 0, open_to(person)):
        raise AnswerkeyError(
            f"{person.name} may have seen a colleague's label on each row of {task.name} that waits, "
            "and so cannot label blind. Give the task to someone else, or wait for the next round.",
            code="labels_seen",
        )
    return barred


def given_tasks(project: Project) -> dict[str, list[str]]:
    """Return the tasks of each person who was given any."""
    with project.read() as session:
        found = defaultdict(list)
        query = select(Person.name, Task.name).select_from(Seat).join(Person).join(Task)
        for person, task in session.exec(query.order_by(col(Task.id))):
            found[person].append(task)
        return dict(found)


def closed_tasks(project: Project) -> list[str]:
    """Return the tasks that the signed-in maintainer has still to label."""
    with project.read() as session:
        return unfinished_tasks(session, person) if (person := actor(session)) else []


def _release_rows(session: Session, person: Person, *conditions: Any) -> None:
    own = update(Assignment).where(col(Assignment.person_id) == person.id, *conditions)
    session.exec(own.values(held_until=0))


def _reconsider_passed_rows(session: Session) -> None:
    """Whether a skipped row can go to someone else depends on who is there."""
    for name in task_names(session):
        task = load_task(session, name, shows_nothing=True)
        passed = select(Label.item_id).where(
            Label.task_id == task.id, col(Label.passed).is_not(None)
        )
        settle(session, task, row_ids(session, task, Row.needed > 0, col(Row.item_id).in_(passed)))


def _issue(project: Project, session: Session, person: Person, email: str | None) -> Invitation:
    invitation = issue_link(project, session, person, email)
    _reconsider_passed_rows(session)
    return invitation
