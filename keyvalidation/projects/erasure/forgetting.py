"""Erasing items: their text, and all that was said about them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy import delete, func, update
from sqlmodel import Session, col, select

from keyvalidation.content.types import subject_of
from keyvalidation.datasets.erased import release_versions, stand_ins
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging.roster import proposals_subject
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import AnyOf
from keyvalidation.intake.readings import ErasedItem, erasure_entries
from keyvalidation.intake.writing import restored
from keyvalidation.projects.erasure import choosing, reach
from keyvalidation.runs.revisions import revise_runs
from keyvalidation.store import tables
from keyvalidation.store.attachments import (
    drop_unheld_files,
    files_held_by,
    items_holding,
    stored_among,
)
from keyvalidation.store.database import batches
from keyvalidation.store.erasures import record_erasures, with_unredacted
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.search import clear_index
from keyvalidation.store.tables import Item, Reply, ReplyDecision, Score, Task, Vote
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.settle import count_votes_again
from keyvalidation.wording import counted

_SHORTEST_TEXT = 3


@dataclass
class Forgotten:
    """`items` are by task, with those that were made from the chosen ones."""

    items: dict[str, list[str]] = field(default_factory=dict)
    labels: int = 0
    replies: int = 0
    attachments: int = 0  # images and PDFs
    shared_attachments: int = 0  # of theirs, which stay because other items have them too
    shared_with: dict[str, list[str]] = field(default_factory=dict)  # those items, by task
    set_aside: int = 0  # items of undone imports
    rejected: int = 0  # rows in `rejected/`
    versions: list[str] = field(default_factory=list)  # folders that still hold them
    backups: list[str] = field(default_factory=list)  # in the project's folder, which may too
    other_tasks: list[str] = field(
        default_factory=list
    )  # that have the same text, and were not named


def ids_in(file: InputFile) -> list[str]:
    found = []
    for record in file.records([AnyOf("item", "id")]):
        with record.blamed():
            found.append(restored(record.text("id").strip() or record.required("item")))
    return found


def forget(
    project: Project,
    task_name: str | None,
    ids: Sequence[str],
    containing: str | None,
    dry_run: bool,
) -> Forgotten:
    """Erase items. Without a task, `containing` is looked for in every task."""
    if bool(ids) == (containing is not None) or (ids and not task_name):
        raise AnswerkeyError(
            "Choose items either by their task and ids, or by text that they hold.",
            code="nothing_chosen",
        )
    if containing is not None and len(containing.strip()) < _SHORTEST_TEXT:
        raise AnswerkeyError(
            f"The text needs at least {_SHORTEST_TEXT} characters. Give more.",
            code="bad_value",
            option="containing",
        )
    with reach.erasing(project, dry_run) as (session, unfinished):
        task = load_task(session, task_name) if task_name else None
        if task and ids:
            choice = choosing.by_ids(session, task, ids)
        else:
            choice = choosing.by_text(session, task, containing or "")
        result = _erase(project, session, task, choice)
        record = Task.model_validate(task.record) if task else None
    result.backups = reach.own_backups(project) if result.items or result.set_aside else []
    if containing:
        unless_held = partial(_unless_it_holds, containing)
        result.rejected = reach.change_rejected(project, record, unless_held, dry_run)
    if (result.items or result.replies or result.set_aside or unfinished) and not dry_run:
        reach.scrub_database(project, "The items are erased", forgotten=result)
    return result


def _unless_it_holds(text: str, rejected: Any) -> Any:
    """Only the record's own values count, and not its problem or the names of its fields."""
    record = rejected.get("record", rejected) if isinstance(rejected, dict) else rejected
    values = list(record.values()) if isinstance(record, dict) else [record]
    return None if choosing.holds(text, values) else rejected


def _erase(
    project: Project, session: Session, task: CurrentTask | None, choice: choosing.ChosenItems
) -> Forgotten:
    result, names = Forgotten(), dict(session.exec(select(Task.id, Task.name)).all())
    chosen, made = dict[int, str](), set()
    erased: list[ErasedItem] = []
    earlier = reach.earlier_contents(session)
    subjects = choice.subjects | {  # what was made from an item quotes it as it then was
        subject_of(content)
        for item_id, contents in earlier.items()
        if subject_of(session.get_one(Item, item_id).content) in choice.subjects
        for content in contents
    }
    for item in reach.every_item(session):
        subject, name = subject_of(item.content), names[item.task_id]
        if subject in subjects and task and item.task_id != task.id:
            result.other_tasks = sorted({*result.other_tasks, *([] if item.voided_by else [name])})
        elif item.id in choice.twins or subjects & {subject, item.meta.get(tables.MADE_FROM)}:
            chosen[item.id], given = name, choosing.given_name(item)
            contents = () if item.id in choice.twins else (item.content, *earlier.get(item.id, ()))
            made |= set(map(subject_of, contents))
            erased += [
                ErasedItem(each, given, item.meta, subject_of(each) in choice.for_words)
                for each in contents
            ]
            if item.voided_by:
                result.set_aside += 1
            else:
                result.items.setdefault(name, []).append(item.name)
    files = files_held_by(session, chosen)
    for batch in batches(chosen):
        result.labels += session.exec(
            select(func.count()).where(col(tables.Label.item_id).in_(batch))
        ).one()
        session.exec(delete(Item).where(col(Item.id).in_(batch)))
    if chosen:
        clear_index(session)
    reach.drop_calls(session, made)
    result.replies = _erase_replies(session, made)
    record_erasures(
        session, {*with_unredacted(session, made), *erasure_entries(erased, choice.common)}
    )
    for name, items in result.items.items():
        own = load_task(session, name)
        own.record.items -= len(items)
        result.replies += _erase_replies(session, [proposals_subject(own)])
        reach.drop_copies(session, own, {})
        result.versions += release_versions(project, session, own, stand_ins(session, own, made))
        add_history(session, name, "forgot", counted(len(items), "item"))
    drop_unheld_files(session)
    result.shared_attachments = len(stored_among(session, files))
    result.attachments = len(files) - result.shared_attachments
    for batch in batches(sorted(items_holding(session, files))):
        for item in reach.every_item(session, where=col(Item.id).in_(batch)):
            result.shared_with.setdefault(names[item.task_id], []).append(item.name)
    return result


def _erase_replies(session: Session, subjects: Iterable[str]) -> int:
    """A score keeps its verdict, so that the board of a frozen version stands."""
    count = 0
    for batch in batches(subjects):
        replies = select(Reply.id).where(col(Reply.subject).in_(batch))
        blank: dict[str, Any] = dict.fromkeys(
            ("reply_id", "answer", "suspicion", "findings", "fields")
        )
        blank["reason"] = "its reply was erased"
        session.exec(update(Score).where(col(Score.reply_id).in_(replies)).values(blank))
        voted = select(Vote.item_id).where(col(Vote.reply_id).in_(replies))
        count_votes_again(session, col(tables.Row.item_id).in_(voted))
        session.exec(delete(ReplyDecision).where(col(ReplyDecision.subject).in_(batch)))
        count += session.exec(delete(Reply).where(col(Reply.subject).in_(batch))).rowcount
    revise_runs(session)
    return count
