"""Listing a task's imports, and undoing one. Importing the same text again brings its labels back."""

import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import exists, func, or_, update
from sqlmodel import Session, col, delete, select

from keyvalidation.content.types import subject_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake import groups
from keyvalidation.intake.occurrences import (
    add_traffic,
    count_held,
    held_by,
    remove_requests,
    traffic_changes,
)
from keyvalidation.intake.sampling import return_rows
from keyvalidation.intake.strata import latest_sample, refresh_census
from keyvalidation.labeling.rounds import admit_new_rows, note_departures
from keyvalidation.store import tables
from keyvalidation.store.arrivals import items_of, remove_arrivals
from keyvalidation.store.attachments import drop_unheld_files
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import (
    Act,
    ActKind,
    Departure,
    Item,
    ItemEdit,
    Label,
    Occurrence,
    Row,
    Source,
)
from keyvalidation.tasks.current import CurrentTask, read_task, write_task
from keyvalidation.tasks.record import ALL_WORK, begin_act, bring_back, count_labels, set_aside
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.tasks.rows import items_where, row_ids
from keyvalidation.wording import counted, moment


@dataclass(frozen=True)
class ListedImport:
    number: int
    file: str
    when: str
    records: int
    items: int
    undone: bool
    held: int  # items that it added or repeated, and that are still there


@dataclass(frozen=True)
class UndoneImport:
    number: int
    file: str
    items: int
    rows: int
    labels: int  # set aside
    kept: int  # items that a later import holds too


def list_imports(project: Project, task_name: str) -> list[ListedImport]:
    with read_task(project, task_name) as (session, task):
        return [
            ListedImport(
                number,
                each.name,
                moment(each.created_at),
                each.records,
                each.items,
                bool(each.undone_at),
                count_held(session, task.id, number),
            )
            for number, each in enumerate(_sources(session, task), 1)
        ]


def _sources(session: Session, task: CurrentTask) -> list[Source]:
    return list(
        session.exec(select(Source).where(Source.task_id == task.id).order_by(col(Source.id)))
    )


def find_import(session: Session, task: CurrentTask, number: int) -> Source:
    if not 0 < number <= len(sources := _sources(session, task)):
        raise AnswerkeyError(
            f"{task.name} has {counted(len(sources), 'import')}, so there is no number {number}.",
            code="no_such_import",
        )
    return sources[number - 1]


def source_of(session: Session, task: CurrentTask, item_id: int) -> tuple[int, Source] | None:
    """The first import that still stands and holds this item, with its number."""
    first = select(func.min(Occurrence.source)).where(Occurrence.item_id == item_id)
    number, sources = session.exec(first).one(), _sources(session, task)
    return (number, sources[number - 1]) if number and number <= len(sources) else None


def undo_import(
    project: Project, task_name: str, number: int, dry_run: bool = False
) -> UndoneImport:
    """Take out the items that no other import holds, and the traffic that this one added."""
    with write_task(project, task_name) as (session, task):
        source = find_import(session, task, number)
        _require_undoable(source, number)
        remove_arrivals(session, task.record)
        elsewhere = col(Occurrence.item_id) == Item.id, col(Occurrence.source) != number
        own = [Item.task_id == task.id, held_by(task.id, number)]
        alone = [*own, ~exists().where(*elsewhere)]
        going = list(session.exec(select(Item.id).where(*alone)))
        rows = session.exec(select(Row.split).join(Item).where(*alone)).all()
        if frozen := sum(split is not None for split in rows):
            raise AnswerkeyError(
                f"{counted(frozen, 'row')} of import {number} went into a frozen version, so it cannot be "
                "undone. Drop its rows instead, which leaves them out of the next version.",
                code="import_frozen",
                task=task.name,
                number=number,
            )
        kept = session.exec(select(func.count(col(Item.id))).where(*own)).one() - len(going)
        labels = _withdraw(session, task, alone)
        drop_unheld_files(session)
        result = UndoneImport(number, source.name, len(going), len(rows), labels, kept)
        add_traffic(session, traffic_changes(session, task.id, number, without=number))
        remove_requests(session, task.id, number)
        source.undone_at, source.fingerprint = time.time(), f"undone {source.id}"
        task.record.items -= len(going)
        _mend_sample(session, task)
        add_history(session, task.name, "undid", f"import {number}: {counted(len(going), 'item')}")
        revise_task(task)
        if dry_run:
            session.rollback()
        return result


def _require_undoable(source: Source, number: int) -> None:
    if source.undone_at:
        raise AnswerkeyError(f"Import {number} has been undone already.", code="nothing_to_undo")
    if not source.is_undoable:
        raise AnswerkeyError(
            f"Import {number} is from an earlier release, and items have been erased since, so its "
            "own cannot be told from the others. Drop the rows that you do not want instead.",
            code="import_unknown",
        )


def _withdraw(session: Session, task: CurrentTask, alone: list[Any]) -> int:
    """Items that were worked on stay, outside the task. Returns the number of their labels."""
    kinds: tuple[Any, ...] = (*ALL_WORK, tables.Vote, tables.ItemEdit)
    is_worked_on = or_(*(exists().where(table.item_id == Item.id) for table in kinds))
    act = begin_act(session, task.id, ActKind.WITHDRAWAL)
    for batch in batches(session.exec(select(Item.id).where(*alone, is_worked_on)).all()):
        note_departures(session, act, batch)
        session.exec(delete(Row).where(col(Row.item_id).in_(batch)))
        set_aside(session, task, act, batch, ALL_WORK)
        session.exec(
            update(Item).where(col(Item.id).in_(batch)).values(task_id=None, voided_by=act.id)
        )
    session.exec(delete(Item).where(*alone).execution_options(synchronize_session=False))
    return count_labels(session, Label.task_id == task.id, Label.voided_by == act.id)


def _mend_sample(session: Session, task: CurrentTask) -> None:
    """With no row left, the strata can be chosen anew."""
    session.flush()
    if not (sample := latest_sample(session, task.id)):
        return
    if not (size := len(row_ids(session, task))):
        session.exec(delete(tables.Sample).where(col(tables.Sample.task_id) == task.id))
        return
    sample.size = size
    refresh_census(session, task.id)
    if size <= groups.MAX_ROWS:
        groups.regroup(session, task.id)


def bring_back_work(session: Session, task: CurrentTask, newer_than: int) -> int:
    """Let new items take over the work on withdrawn ones with the same text, edits included.

    Returns the number of labels that count again.
    """
    waiting = defaultdict(list)
    withdrawals = select(Act.id).where(Act.task_id == task.id, Act.kind == ActKind.WITHDRAWAL)
    for old in session.exec(select(Item).where(col(Item.voided_by).in_(withdrawals))).all():
        edits = select(ItemEdit.before).where(ItemEdit.item_id == old.id).order_by(col(ItemEdit.id))
        for subject in {
            subject_of(old.content),
            subject_of(session.exec(edits).first() or old.content),
        }:
            waiting[subject].append(old)
    new = select(Item.id, Item.name, Item.content).where(items_of(task.id), Item.id > newer_than)
    found = session.exec(new.execution_options(yield_per=5000)) if waiting else ()
    pairs = [
        (old.name != name, -old.id, item_id, old)
        for item_id, name, content in found
        for old in waiting.get(subject_of(content), ())
    ]
    heirs, taken = dict[int, Item](), set[int]()
    for *_, item_id, old in sorted(pairs, key=lambda each: each[:3]):  # its own name comes first
        if item_id not in heirs and old.id not in taken:
            heirs[item_id] = old
            taken.add(old.id)
    labels = sum(_take_over(session, task, item_id, old) for item_id, old in heirs.items())
    _sample_again(session, task, heirs)
    return labels


def _take_over(session: Session, task: CurrentTask, item_id: int, old: Item) -> int:
    assert old.voided_by
    labels = count_labels(session, Label.item_id == old.id, Label.voided_by == old.voided_by)
    for table in tables.Table.metadata.sorted_tables:
        if any(key.references(Item.__table__) for key in table.foreign_keys):  # type: ignore[attr-defined]
            session.exec(table.update().where(table.c.item_id == old.id).values(item_id=item_id))
    session.exec(update(Item).where(col(Item.id) == item_id).values(content=old.content))
    bring_back(session, task, old.voided_by, [item_id])
    session.delete(old)
    return labels


def _sample_again(session: Session, task: CurrentTask, item_ids: Collection[int]) -> None:
    """If the whole sample went, the labels count again once their items are drawn."""
    if not item_ids or not (sample := latest_sample(session, task.id)):
        return
    withdrawn = select(Departure.item_id).join(Act).where(Act.kind == ActKind.WITHDRAWAL)
    items = [
        item
        for batch in batches(item_ids)
        for item in items_where(session, task, col(Item.id).in_(batch), col(Item.id).in_(withdrawn))
    ]
    return_rows(session, task, sample, items)
    admit_new_rows(session, task)
    _mend_sample(session, task)
