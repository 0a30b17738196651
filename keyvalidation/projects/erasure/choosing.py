"""Which items a `forget` means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.content.parts import ATTACHMENTS, without_marks
from keyvalidation.content.types import TEXT_FIELDS, subject_of, written_in
from keyvalidation.intake.readings import words_of
from keyvalidation.projects.erasure import reach
from keyvalidation.store.arrivals import with_names
from keyvalidation.store.database import batches
from keyvalidation.store.tables import FileHolder, Item
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import no_such_item


@dataclass
class ChosenItems:
    subjects: set[str] = field(default_factory=set)
    for_words: set[str] = field(default_factory=set)  # the subjects whose own words hold the text
    common: set[str] = field(default_factory=set)  # their words that stay, with other files
    twins: set[int] = field(default_factory=set)  # items that go alone, since their words stay


def holds(text: str, value: Any) -> bool:
    wanted = text.casefold()
    return any(wanted in without_marks(each).casefold() for each in written_in(value))


def given_name(item: Any) -> str | None:
    return None if item.name == item.digest[:16] else str(item.name)


def by_ids(session: Session, task: CurrentTask, ids: Sequence[str]) -> ChosenItems:
    """An id that the task no longer has may be that of an item of an undone import."""
    wanted = set(ids)
    named = (with_names(session, task.id, each) for each in batches(wanted))
    found = [item for each in named for item in reach.every_item(session, where=each)]
    found += (each for each in reach.every_item(session, task.id) if each.name in wanted)
    wanted -= (present := {each.name for each in found if not each.voided_by})
    if missing := wanted - {each.name for each in found}:
        raise no_such_item(task, min(missing, key=ids.index))
    chosen = [each for each in found if not (each.voided_by and each.name in present)]
    return _with_twins(session, chosen, ChosenItems())


def by_text(session: Session, task: CurrentTask | None, text: str) -> ChosenItems:
    earlier, chosen, choice = reach.earlier_contents(session), [], ChosenItems()
    for item in (each for each in reach.every_item(session) if not task or each.task_id == task.id):
        contents = item.content, *earlier.get(item.id, ())
        worded = {subject_of(each) for each in contents if holds(text, _texts(each))}
        tools = [each.get("tools") for each in contents]
        if worded or holds(text, [*item.meta.values(), item.key, tools]):
            chosen.append(item)
            choice.for_words |= worded
    return _with_twins(session, chosen, choice)


def _texts(content: Mapping[str, Any]) -> list[Any]:
    return [content.get(name) for name in TEXT_FIELDS]


def _with_twins(session: Session, chosen: list[Any], choice: ChosenItems) -> ChosenItems:
    """A record may also be stored as it was once read, without its files."""
    choice.subjects = {subject_of(each.content) for each in chosen}
    words = {words_of(each.content) for each in chosen}
    with_files = {
        (each.task_id, given_name(each), words_of(each.content))
        for each in chosen
        if ATTACHMENTS in each.content
    }
    names, twins = {(task_id, name) for task_id, name, _ in with_files}, []
    among = True if with_files else col(Item.id).in_(select(FileHolder.item_id))
    for item in reach.every_item(session, where=among) if chosen else ():
        if ATTACHMENTS in item.content:
            if subject_of(item.content) not in choice.subjects:
                choice.common |= words & {words_of(item.content)}
        elif (place := (item.task_id, given_name(item))) in names:
            own = words_of(item.content)
            if (*place, own) in with_files:
                twins.append((item, own))
    for item, own in twins:
        if own not in choice.common:
            choice.subjects.add(subject_of(item.content))
        elif given_name(item):
            choice.twins.add(item.id)
    return choice
