"""Writing a task's labels to a file."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import exists
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import staged, write_synced
from keyvalidation.intake.writing import require_table_name, table_bytes
from keyvalidation.labeling.tables.layouts import COLUMNS
from keyvalidation.labeling.tool_exports import Tool, write_for_tool
from keyvalidation.store.project import Project
from keyvalidation.store.tables import NO_ROUND, Item, Label, Person, Role, Row
from keyvalidation.tasks.access import Access
from keyvalidation.tasks.current import CurrentTask, StoredLabel, read_task
from keyvalidation.tasks.held_out import held_out_items
from keyvalidation.tasks.ledger import Purpose, Use, looking
from keyvalidation.tasks.rows import STANDS, excluded_people, labels_where, load_items
from keyvalidation.wording import moment

_MORE_COLUMNS = (
    "passed",
    "note",
    "round",
    "revision",
    "guideline",
    "source",
    "swapped",
    "seconds",
    "time",
)


def export_labels(
    project: Project,
    task_name: str,
    out: Path,
    history: bool = False,
    heldout: bool = False,
    reason: str | None = None,
    tool: Tool | None = None,
) -> tuple[int, int]:
    """Write the labels that count now or, with `history`, every revision of every round.

    Returns their number, and that of the held-out rows that were left out.
    """
    if not tool:
        require_table_name(out)
    elif history or out.suffix.lower() != ".json":
        raise AnswerkeyError(
            f"A file for {tool} ends in .json, and holds only the labels that count now.",
            code="bad_file_name",
            option="out",
        )
    with read_task(project, task_name) as (session, task):
        labelled = exists().where(col(Label.item_id) == Item.id)
        hidden = held_out_items(session, task.id, unsampled=labelled)
    use = Use(task_name, Purpose.EXPORT_LABELS, reason=reason)
    with (
        staged(out) as draft,
        looking(lambda: project, use, heldout and bool(hidden)) as access,
        project.read(Role.MAINTAINER) as session,
    ):
        labels = _chosen(session, task, history, access)
        rows = [line for each in labels for line in _lines(task, *each)]
        columns = (*COLUMNS, *_MORE_COLUMNS, *(["question"] if task.form else []))
        if tool:
            write_for_tool(session, tool, task, labels, draft, out)
        else:
            write_synced(draft, table_bytes(out.suffix.lower(), columns, rows))
    return len(rows), 0 if access else len(hidden)


def _chosen(
    session: Session, task: CurrentTask, history: bool, access: Access | None
) -> list[tuple[StoredLabel, Item, str]]:
    labelled = select(Label.item_id).where(Label.task_id == task.id, STANDS).distinct()
    items = {
        each.id: each for each in load_items(session, task, session.exec(labelled).all(), access)
    }
    rounds = dict(session.exec(select(Row.item_id, Row.round).where(Row.task_id == task.id)).all())
    people = dict(session.exec(select(Person.id, Person.name)).all())
    labels = labels_where(session, task, Label.task_id == task.id, STANDS)
    excluded = excluded_people(session, task)
    chosen = {
        each.id if history else (each.item_id, each.person_id): each
        for each in sorted(labels, key=lambda each: (each.item_id, each.person_id))
        if each.item_id in items
        if history
        or (each.round == rounds.get(each.item_id, NO_ROUND) and each.person_id not in excluded)
    }
    return [(each, items[each.item_id], people[each.person_id]) for each in chosen.values()]


def _lines(
    task: CurrentTask, label: StoredLabel, item: Item, person: str
) -> Iterator[tuple[object, ...]]:
    """A form's label has a line for each of its answers."""
    for question, value in task.answers_of(label).items() or [(None, label.value)]:
        said = (item.name, person, value, label.passed, label.note, label.round, label.revision)
        how = (
            label.guideline,
            label.source,
            label.swapped,
            label.seconds,
            moment(label.created_at),
        )
        yield *said, *how, *([question] if task.form else [])
