"""Editing an item's text. Its labels are kept or set aside, and an undo brings back both."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlmodel import Session, col, delete, select, update

from keyvalidation.content.display import brief
from keyvalidation.content.likeness import likeness
from keyvalidation.content.parts import (
    ATTACHMENTS,
    Attachment,
    attached_in,
    attachments_of,
    with_attachments,
)
from keyvalidation.content.types import subject_of
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.formats.losses import Losses
from keyvalidation.intake.formats.messages import MessageReader
from keyvalidation.intake.groups import OF_A_FROZEN_ROW
from keyvalidation.intake.reading.records import MAX_RECORD_CHARACTERS
from keyvalidation.intake.redaction.policy import Policy, has_answer
from keyvalidation.intake.redaction.redactor import Redactor
from keyvalidation.rows.changes import changing
from keyvalidation.rows.indexing import reindex
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project, actor_name
from keyvalidation.store.tables import (
    ActKind,
    Erasure,
    Item,
    ItemEdit,
    Judgement,
    KeyDoubt,
    Label,
    Row,
)
from keyvalidation.tasks.access import is_held_out
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.held_out import holds_out_likeness
from keyvalidation.tasks.record import (
    ALL_WORK,
    begin_act,
    bring_back,
    checked_reason,
    count_labels,
    set_aside,
)
from keyvalidation.tasks.revisions import revise_task
from keyvalidation.tasks.rows import RowWithLabels, changed_copy

_UNDONE, _REDONE = "The edit before was undone.", "The edit was made again."
_TEXTS = ("input", "context", "response", "a", "b")


@dataclass(frozen=True)
class EditedItem:
    item: str
    fields: list[str]
    labels_set_aside: int
    labels_returned: int = 0
    is_redo: bool = False  # what was undone was itself an undo
    redacted: dict[str, int] = field(default_factory=dict)  # values in the new text, by kind
    files_removed: int = 0


def editable_texts(content: Mapping[str, Any]) -> dict[str, str]:
    """Each field that can be edited, as text. A chat and the options are JSON."""
    present = [name for name in (*_TEXTS, "options") if name in content or name == "context"]
    return {
        name: value
        if isinstance(value := content.get(name, ""), str)
        else json.dumps(value, ensure_ascii=False, indent=1)
        for name in present
    }


def edit_item(
    project: Project,
    task_name: str,
    name: str,
    texts: Mapping[str, str],
    reason: str,
    keep_labels: bool,
    version: str | None = None,
) -> EditedItem:
    """Unless its labels are kept, the row returns to the queue. Either way it needs a new vote."""
    reason = checked_reason(reason)
    with changing(project, task_name, name, version) as (session, task, item, sampled):
        policy = Policy.of(session, task.record)
        redactor = Redactor(policy.salt, policy.now.rules())
        content = _edited(task, item, texts, redactor)
        if redactor.counts:
            task.record.redaction = policy.stored()
        if session.get(Erasure, subject_of(content)):
            raise AnswerkeyError(
                "That text was erased from this project, so it cannot come back.", code="erased"
            )
        _require_sound(task, item, content, sampled if keep_labels else None)
        reason = Redactor(policy.salt, redactor.rules).value([item.content, reason])[1]
        edited = _replace(session, task, item, sampled, content, reason, keep_labels)
        return replace(edited, redacted=dict(redactor.counts))


def undo_edit(
    project: Project, task_name: str, name: str, version: str | None = None
) -> EditedItem:
    """This is an edit too, and can be undone in turn. Where labels return, newer ones are set aside."""
    with changing(project, task_name, name, version) as (session, task, item, sampled):
        query = (
            select(ItemEdit).where(ItemEdit.item_id == item.id).order_by(col(ItemEdit.id).desc())
        )
        if not (last := session.exec(query).first()):
            raise AnswerkeyError("This item has not been edited.", code="nothing_to_undo")
        reason, keeps = _REDONE if last.is_undo else _UNDONE, last.labels_set_aside is None
        return _replace(session, task, item, sampled, last.before, reason, keeps, last)


def _edited(
    task: CurrentTask, item: Item, texts: Mapping[str, str], redactor: Redactor
) -> dict[str, Any]:
    content, now = dict(item.content), editable_texts(item.content)
    files = attachments_of(content)
    for name, text in texts.items():
        require_known(None, name, now)
        if text == now[name] or text == now[name].replace(
            "\r\n", "\n"
        ):  # a browser's field has no CR
            continue
        if len(text) > MAX_RECORD_CHARACTERS or (name == "input" and not text.strip()):
            raise AnswerkeyError(
                f"The {name} should have from 1 to {MAX_RECORD_CHARACTERS:,} characters.",
                code="bad_value",
            )
        text = _with_marks_back(text, attached_in(now[name], files))
        is_text = isinstance(content.get(name, ""), str)
        value = text if is_text else _structure(name, text, content[name])
        content[name] = redactor.value(value, lambda: has_answer(task, item.key, item.check))
    if not content.get("context"):
        content.pop("context", None)
    content = with_attachments(content, files)
    if content == item.content:
        raise AnswerkeyError(
            "The text is as it was, so there is nothing to save.", code="nothing_changed"
        )
    return content


def _with_marks_back(text: str, files: list[Attachment]) -> str:
    """A terminal shows a file as a word, such as [image]. Those words stand for the files in order."""
    by_word = defaultdict[str, list[str]](list)
    for file in (each for each in files if each.mark not in text):
        word = brief(file.mark, files)
        by_word[word if word in text else f"[{file.kind}]"].append(file.mark)
    for word, marks in by_word.items():
        if 0 < text.count(word) < len(marks) and len(set(marks)) > 1:
            raise AnswerkeyError(
                f"{word} could be any of several files. In its place, write the mark of the one "
                f"to keep. In their order, they are {', '.join(marks)}.",
                code="bad_value",
            )
        for mark in marks:
            text = text.replace(word, mark, 1)
    return text


def _structure(name: str, text: str, before: list[Any]) -> list[Any]:
    if name != "options":
        if messages := MessageReader(Losses()).messages(text):
            return messages
        raise AnswerkeyError(
            "A chat is a JSON array of messages, each with a role and content.", code="bad_value"
        )
    try:
        options = json.loads(text)
    except (ValueError, RecursionError):
        options = None
    if (
        not isinstance(options, list)
        or len(options) != len(before)
        or not all(isinstance(each, str) and each.strip() for each in options)
    ):
        raise AnswerkeyError(
            f"The options are a JSON array of {len(before)} texts, in their order, "
            "since keys go by their letters.",
            code="bad_value",
        )
    return options


def _require_sound(
    task: CurrentTask, item: Item, content: dict[str, Any], kept: RowWithLabels | None
) -> None:
    edited = changed_copy(item, content=content)
    has_other_options = content.get("options") != item.content.get("options")
    if has_other_options and "options" in (item.check or ()):
        raise AnswerkeyError(
            "This row's own check lists its options. Correct the check instead.", code="bad_value"
        )
    if kept and any(
        task.fits(item, each) and not task.fits(edited, each)
        for each in map(task.answers_of, kept.labels)
    ):
        raise AnswerkeyError(
            "Its labels do not fit the new text, as when a highlight has moved. Have it labelled again.",
            code="labels_do_not_fit",
        )


def _require_own_side(session: Session, task: CurrentTask, row: Row, alike: str) -> None:
    """Refuse to make a dev row a copy of a held-out one. The next freeze looks for looser ties."""
    is_dev = row.split and not is_held_out(row.split)
    is_copy = is_dev and holds_out_likeness(session, task.id, alike)
    if is_copy and not holds_out_likeness(session, task.id, row.likeness):
        raise AnswerkeyError(
            "With this text, a dev row would give away a held-out one, since the two would be "
            "alike. Word it otherwise, or drop this row.",
            code="crosses_the_split",
        )


def _replace(
    session: Session,
    task: CurrentTask,
    item: Item,
    sampled: RowWithLabels | None,
    content: dict[str, Any],
    reason: str,
    keeps_labels: bool,
    undone: ItemEdit | None = None,
) -> EditedItem:
    """The item keeps its digest, so that its file, imported again, is still a duplicate.

    Its row keeps its group until the next draw or freeze. A new likeness can hold it out at once.
    """
    alike, details = likeness(content), {OF_A_FROZEN_ROW: bool(sampled and sampled.row.split)}
    if sampled:
        _require_own_side(session, task, sampled.row, alike)
    session.get_one(Item, item.id).content = content
    session.exec(update(Row).where(col(Row.item_id) == item.id).values(likeness=alike))
    reindex(session, changed_copy(item, content=content), item.content)
    act, own = begin_act(session, task.id, ActKind.EDIT, details=details), Label.item_id == item.id
    set_aside(session, task, act, [item.id], (Judgement,) if keeps_labels else ALL_WORK)
    aside = count_labels(session, own, Label.voided_by == act.id)
    returned = count_labels(session, own, Label.voided_by == undone.act_id) if undone else 0
    if undone:
        bring_back(session, task, undone.act_id, [item.id])
    if not keeps_labels:  # the doubts were about the other text. Their replies stay stored
        session.exec(delete(KeyDoubt).where(col(KeyDoubt.item_id) == item.id))
    is_redo = bool(undone and undone.is_undo)
    edit = ItemEdit(
        act_id=act.id,
        item_id=item.id,
        before=item.content,
        labels_set_aside=None if keeps_labels else aside,
        is_undo=bool(undone) and not is_redo,
        reason=reason,
        who=actor_name(session),
    )
    session.add(edit)
    revise_task(task)
    what = f"{item.name}, and {'kept' if keeps_labels else 'set aside'} its labels"
    add_history(session, task.name, "edited", what)
    fields = [
        name for name in item.content | content if item.content.get(name) != content.get(name)
    ]
    gone = {*attachments_of(item.content)} - {*attachments_of(content)}
    fields = [name for name in fields if name != ATTACHMENTS]
    return EditedItem(item.name, fields, aside, returned, is_redo, files_removed=len(gone))
