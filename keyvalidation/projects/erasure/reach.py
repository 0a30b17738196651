"""What `forget` and `redact` share: the transaction, and the places that hold copies of an item."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlalchemy import delete, func, update
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import write_whole
from keyvalidation.intake.strata import refresh_census
from keyvalidation.projects.checked_files import drop_copies_of_file
from keyvalidation.projects.erasure.strata import mend_strata
from keyvalidation.store.arrivals import remove_arrivals
from keyvalidation.store.database import DatabaseFault, Unavailable, batches
from keyvalidation.store.engines import scrub
from keyvalidation.store.locks import ERASING
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    Act,
    Call,
    CheckedFile,
    Item,
    ItemEdit,
    Row,
    StoredResult,
    Task,
)
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.wording import encodable


@contextmanager
def erasing(project: Project, dry_run: bool) -> Iterator[tuple[Session, int]]:
    """Hold up the whole project. Also yield how many hidden items of unfinished imports went."""
    with project.write(ERASING) as session:
        tasks = session.exec(select(Task)).all()
        session.exec(delete(StoredResult))  # a query's result may quote it
        yield session, sum(remove_arrivals(session, each) for each in tasks)
        if dry_run:
            session.rollback()


def scrub_database(project: Project, done: str, **facts: object) -> None:
    """Write the database afresh. `done` says what has been committed, in case this fails."""
    try:
        with project.database.explained():
            scrub(project.database.engine)
    except (Unavailable, DatabaseFault) as error:
        raise AnswerkeyError(
            f"{done}, but old copies of the text may linger in the database's files. "
            f"Run VACUUM on it. {error}",
            code="not_scrubbed",
            **facts,
        ) from error


def every_item(
    session: Session, withdrawn_from: int | None = None, where: Any = True
) -> Iterator[Any]:
    """The items of undone imports are among them. Given a task's id, they are the only ones."""
    owner = func.coalesce(Item.task_id, Act.task_id).label("task_id")
    texts = (Item.content, Item.meta, Item.key, Item.check, Item.exact_key)
    query = select(Item.id, owner, Item.name, Item.digest, *texts, Item.voided_by)  # type: ignore[call-overload]
    query = query.outerjoin(Act, col(Act.id) == Item.voided_by).where(where)
    if withdrawn_from:
        query = query.where(col(Item.voided_by).is_not(None), Act.task_id == withdrawn_from)
    yield from session.exec(query.execution_options(yield_per=5000))


def earlier_contents(session: Session) -> dict[int, list[Mapping[str, Any]]]:
    """Return what each item held before each of its edits."""
    found = defaultdict(list)
    for item_id, content in session.exec(select(ItemEdit.item_id, ItemEdit.before)):
        found[item_id].append(content)
    return found


def drop_calls(session: Session, subjects: set[str]) -> None:
    """A call that waits for a worker holds its prompt."""
    for batch in batches(subjects):
        session.exec(delete(Call).where(col(Call.subject).in_(batch)))


def drop_copies(session: Session, task: CurrentTask, new_values: Mapping[str, str]) -> None:
    """Drop or make again what was derived from the text that a task's items no longer hold.

    `new_values` has, for each value of the field that it was sampled by, the value now in its place.
    """
    mend_strata(session, task.id, new_values)
    refresh_census(session, task.id)
    rows = update(Row).where(col(Row.task_id) == task.id)
    session.exec(rows.values(changed_at=time.time()))  # they differ from the last version's
    if checked := session.get(CheckedFile, task.id):
        drop_copies_of_file(session, task.id)
        checked.compressed = None
        checked.reading = {name: each for name, each in checked.reading.items() if name != "files"}
    revise_task(task)


def own_backups(project: Project) -> list[str]:
    """Return the backups that upgrades have made, which their owner may not know of."""
    return sorted(map(str, (project.root / "backups").glob("*.zip")))


def change_rejected(
    project: Project, task: Task | None, change: Callable[[Any], Any], dry_run: bool
) -> int:
    """Change the rejected rows of a task, or of all, and count those that differ. None drops a row."""
    top, count = project.root / "rejected", 0
    folders = [top / each for each in (task.name, *(task.former_names or ()))] if task else [top]
    for path in sorted(path for folder in folders for path in folder.rglob("*.jsonl")):
        before = [_parsed(line) for line in path.read_bytes().splitlines()]
        after = list(map(change, before))
        count += (differing := sum(new is not old for old, new in zip(before, after, strict=True)))
        if differing and not dry_run:
            lines = (json.dumps(each, ensure_ascii=False) for each in after if each is not None)
            write_whole(path, encodable("".join(f"{line}\n" for line in lines)).encode())
    return count


def _parsed(line: bytes) -> Any:
    """Someone may have edited the file, to mend its rows."""
    text = line.decode(errors="replace")
    try:
        return json.loads(text) or text
    except (ValueError, RecursionError):
        return text
