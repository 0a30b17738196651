"""Knowing a file that comes again with other columns, which would put each row in twice."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.content.parts import (
    FILE_LEFT_OUT,
    IMAGE_LEFT_OUT,
    MARK,
    attachments_of,
    with_texts,
)
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.formats.base import without
from keyvalidation.intake.new_item import NewItem
from keyvalidation.store.tables import Item, Occurrence, Source
from keyvalidation.tasks.current import CurrentTask

_OFTEN_FORGOTTEN = ("context", "options", "several", "tools")  # as are the key and the id


@dataclass(frozen=True)
class EarlierImport:
    task: str
    file: str
    number: int
    records: int
    first: Mapping[str, Any]  # the content of its first row
    has_ids: bool

    @classmethod
    def of(cls, session: Session, task: CurrentTask, file: str) -> "EarlierImport | None":
        """Return the last import of a file with this name, unless it was undone."""
        sources = select(Source).where(Source.task_id == task.id).order_by(col(Source.id))
        for number, source in reversed(list(enumerate(session.exec(sources), 1))):
            if source.name == file and source.undone_at is None:
                own = Occurrence.task_id == task.id, Occurrence.source == number
                items = select(Item.content, Item.name, Item.digest).join(Occurrence).where(*own)
                for content, name, digest in session.exec(
                    items.order_by(col(Occurrence.id)).limit(1)
                ):
                    return cls(
                        task.name, file, number, source.records, content, name != digest[:16]
                    )
        return None

    def stop(self, records: int, added: int, first: NewItem) -> AnswerkeyError | None:
        """`first` is the first item that the file would now add. Rows with other ids are other rows."""
        if self.has_ids and first.named:
            return None
        is_same = _is_same_row(json.loads(first.content), self.first)
        if not (is_same and records == self.records and 2 * added > records):
            return None
        return AnswerkeyError(
            f"{self.file}: import {self.number} read this file with other keys, ids, columns or pictures, "
            "so its rows would be in the task twice.",
            code="read_before",
            task=self.task,
            number=self.number,
        )


def _is_same_row(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """A row that has gained or lost files is the same row. One with other files is another."""
    files, others = ({each.sha256 for each in attachments_of(row)} for row in (one, other))
    if files < others or others < files:
        one, other = (with_texts(without(row, "attachments"), _bare) for row in (one, other))
    return without(one, *_OFTEN_FORGOTTEN) == without(other, *_OFTEN_FORGOTTEN)


def _bare(text: str) -> str:
    text = MARK.sub("", text).replace(IMAGE_LEFT_OUT, "").replace(FILE_LEFT_OUT, "")
    return " ".join(text.split())
