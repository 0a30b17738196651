"""Who did what. The database refuses to change or delete an entry."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, insert, or_
from sqlmodel import Session, col, select

from keyvalidation.errors import require_known
from keyvalidation.store.project import Project, actor_name
from keyvalidation.store.tables import Event, Role, Task
from keyvalidation.wording import moment

ACTIONS = (
    *("imported", "sampled", "labelled", "resolved", "asked", "undid", "revised"),
    *("waived", "froze", "opened", "invited", "revoked", "excluded", "forgot"),
    *("drew", "decided", "judged", "changed", "edited", "deleted", "redacted"),
)
_NEW_ENTRY = insert(Event).inline()


def add_history(session: Session, task_name: str | None, action: str, what: str) -> None:
    """Add an entry in the act's own transaction. `what` is never erased, so it holds no item's text."""
    assert action in ACTIONS
    entry = {"task": task_name, "who": actor_name(session), "action": action, "what": what}
    session.connection().execute(_NEW_ENTRY, entry)


@dataclass(frozen=True)
class HistoryEntry:
    when: str
    who: str
    task: str | None
    action: str
    what: str


def read_history(
    project: Project,
    task: str | None,
    action: str | None,
    who: str | None,
    limit: int,
    skip: int = 0,
    text: str = "",
) -> list[HistoryEntry]:
    """The entries that match, newest first."""
    require_known("action", action, ACTIONS)
    asked = ((Event.action, action), (Event.who, who))
    query = select(Event).where(*(column == value for column, value in asked if value))
    if text:
        query = query.where(col(Event.what).icontains(text, autoescape=True))
    with project.read(Role.MAINTAINER) as session:
        if task:
            query = query.where(about_task(session, task))
        return [
            HistoryEntry(moment(each.created_at), each.who, each.task, each.action, each.what)
            for each in session.exec(query.order_by(col(Event.id).desc()).offset(skip).limit(limit))
        ]


def about_task(session: Session, name: str) -> ColumnElement[bool]:
    """The condition on a task's entries, under this name or an earlier one."""
    former = session.exec(select(Task.former_names).where(Task.name == name)).first() or {}
    earlier = (
        (col(Event.task) == each) & (col(Event.created_at) <= until)
        for each, until in former.items()
    )
    return or_(col(Event.task) == name, *earlier)
