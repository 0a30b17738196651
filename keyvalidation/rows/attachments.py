"""Who gets an attachment's bytes: only someone who may now see a row that has it.

An annotator gets those of the rows and replies in their hand, and a held-out row's only until they
have labelled it. A viewer gets those of rows that are not held out. A maintainer gets a held-out
row's for the hour after opening it in the ledger. A refusal looks the same as a file that is not
there.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.analysis.deciding.checking import items_in_hand
from keyvalidation.content.parts import Attachment, attachments_of
from keyvalidation.datasets.versions import open_for_reading
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.labeling.queue.assigning import assigned_items_with
from keyvalidation.splits import DEV, HELDOUT
from keyvalidation.store.arrivals import items_of
from keyvalidation.store.attachments import read_file
from keyvalidation.store.database import batches
from keyvalidation.store.project import Project, actor
from keyvalidation.store.tables import FileHolder, Item, Role, Task, Version
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.ledger import current_access, deciding_access, opened_items
from keyvalidation.tasks.rows import load_items

_Item = Mapping[str, Any]
_AT_A_TIME = 20  # items. A logo may stand in thousands, and as a rule the first one will do


def visible_attachment(project: Project, sha256: str) -> Attachment:
    """Return a file's description. One that is closed to the actor is refused like one that is gone."""
    for item in _visible_items(project, sha256):
        for each in attachments_of(item):
            if each.sha256 == sha256:
                return each
    raise _not_there()


def attachment_bytes(project: Project, attachment: Attachment) -> bytes:
    """The attachment must be from `visible_attachment`, or from a row that the actor was shown."""
    with project.read(_any_role(project)) as session:
        if (data := read_file(session, attachment.sha256)) is None:
            raise _not_there()
        return data


def _not_there() -> AnswerkeyError:
    return AnswerkeyError("No row that you may see has this file.", code="no_such_attachment")


def _any_role(project: Project) -> Role | None:
    return Role.MAINTAINER if project.token is None else None


def _visible_items(project: Project, sha256: str) -> Iterator[_Item]:
    """Yield items that the actor may see and that may have the file, the quickest to find first."""
    with project.read(_any_role(project)) as session:
        person = actor(session)
        assigned = assigned_items_with(session, sha256) if person else []
    yield from assigned
    if person is None or person.role != Role.ANNOTATOR:
        yield from _in_tasks(project, sha256)
        yield from _in_versions(project, sha256)
    else:
        yield from items_in_hand(project)


def _open_tasks(session: Session, names: Iterable[str]) -> Iterator[CurrentTask]:
    """Leave out the tasks that this maintainer is still labelling."""
    for name in list(names):
        with suppress(Denied):
            yield load_task(session, name)


def _in_tasks(project: Project, sha256: str) -> list[_Item]:
    holders = select(FileHolder.item_id).where(FileHolder.sha256 == sha256)
    is_holder = col(Item.id).in_(holders)
    with project.read() as session:
        names = select(Task.name).join(Item, col(Item.task_id) == Task.id).where(is_holder)
        for task in _open_tasks(session, session.exec(names.distinct())):
            ids = session.exec(select(Item.id).where(items_of(task.id), is_holder)).all()
            opened = opened_items(session, task.name).intersection(ids)
            looks = [([each], current_access(session, task.name, each)) for each in opened]
            to_all = current_access(session, task.name)
            looks += [(list(batch), to_all) for batch in batches(ids, _AT_A_TIME)]
            for some, access in looks:
                items = [each.content for each in load_items(session, task, some, access)]
                if any(one.sha256 == sha256 for each in items for one in attachments_of(each)):
                    return list(items)
    return []


def _in_versions(project: Project, sha256: str) -> Iterator[_Item]:
    """A frozen row may have been edited since, or be open only for deciding its replies."""
    holding = (col(FileHolder.task_id) == Version.task_id) & (FileHolder.version == Version.number)
    query = select(Task.name, Version.manifest).select_from(Version).join(Task)
    query = query.join(FileHolder, holding).where(FileHolder.sha256 == sha256)
    with project.read() as session:
        versions = session.exec(query.order_by(col(Version.number).desc())).all()
    for name, manifest in versions:
        with suppress(AnswerkeyError):  # the task is closed to the actor, or the version is erased
            dataset = open_for_reading(project, name, manifest)  # type: ignore[arg-type]
            with project.read() as session:
                access = deciding_access(session, name, dataset.version)
                access = access or current_access(session, name)
            for split in (HELDOUT, DEV) if access else (DEV,):
                yield from (row.item for row in dataset.rows(split, access))
