"""A checked file's rows as they were read, which are kept so that giving it back needs no second reading."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlmodel import Session

from keyvalidation.intake.item_reading import ItemReader
from keyvalidation.intake.items import ItemMaker
from keyvalidation.intake.new_item import NewItem
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.redaction.arriving import ImportRedaction
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.tasks.current import CurrentTask


class ReadRow(NamedTuple):
    record: Record
    item: NewItem | None  # None if it was erased, or cannot be read
    maker: ItemMaker  # with the habits of the row's sheet


@dataclass(frozen=True)
class ReadFile:
    redaction: ImportRedaction
    needs: list[str]  # the columns that mark the file's header
    rows: list[ReadRow] = field(default_factory=list)

    @property
    def sheets(self) -> list[str]:
        places = (each.record.origin.placement for each in self.rows)
        return list(dict.fromkeys(place.sheet for place in places if place and place.sheet))

    def keeping(
        self, maker: ItemMaker, found: Iterable[tuple[Record, NewItem | None]]
    ) -> Iterator[tuple[Record, NewItem | None]]:
        """Pass on what a reader gives, and keep it. The reader's maker has new habits for each sheet."""
        own = copy(maker)
        for record, item in found:
            if own.habits is not maker.habits or own.option_columns is not maker.option_columns:
                own = copy(maker)
            self.rows.append(ReadRow(record, item, own))
            yield record, item


@dataclass(frozen=True, kw_only=True)
class ReadRequest(ImportRequest):
    """A request whose file has been read for its task."""

    found: ReadFile = field(repr=False, compare=False)


def read_file(session: Session, task: CurrentTask, request: ImportRequest) -> ReadFile:
    if isinstance(request, ReadRequest):
        return request.found
    with closing(reader := ItemReader(session, task, request)):
        found = ReadFile(reader.redaction, reader.maker.needs)
        for _ in found.keeping(reader.maker, reader.every_record(keeps_given=True)):
            pass
    return found
