"""Taking the files out of an import's records, and leaving their marks in the items' texts."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.attaching.cells import PICTURES
from keyvalidation.intake.attaching.choosing import NO_IMAGES, FileColumns
from keyvalidation.intake.attaching.fetching import Fetcher
from keyvalidation.intake.attaching.left_out import former_fields
from keyvalidation.intake.attaching.marking import RecordMarker
from keyvalidation.intake.attaching.roles import Roles, read_name
from keyvalidation.intake.attaching.summary import FileTally
from keyvalidation.intake.attaching.waiting import NoRoom, WaitingFiles
from keyvalidation.intake.formats.base import Fields
from keyvalidation.intake.formats.files import (
    LANGFUSE_MEDIA,
    SECRET,
    FileReference,
    Stood,
    resolved,
)
from keyvalidation.intake.formats.losses import Losses
from keyvalidation.intake.reading.embedded import HINT, is_embedded, without_embedded
from keyvalidation.intake.reading.records import Record, spelled_out
from keyvalidation.intake.requests import ImportRequest

_HEAD_RECORDS, _HEAD_BYTES = 200, 20_000_000
MOST_FILES_TRIED = 50  # by an import that reads only the first records


class Attacher:
    def __init__(self, request: ImportRequest, fields: Collection[str], may_know: bool) -> None:
        """`fields` are those of the task's items. It `may_know` a record if it has or had any items."""
        if NO_IMAGES in request.images and set(request.images) != {NO_IMAGES}:
            said = "With none, nothing is attached, so no column can go with it."
            raise AnswerkeyError(said, code="bad_value", option="image")
        self._request, self._may_know, self.tally = request, may_know, FileTally()
        self.keeps_given = False
        fetcher = Fetcher(request.fetch_from) if request.fetch_urls or request.fetch_from else None
        self.files = WaitingFiles(request.file, fetcher, request.known_files)
        self._layout = lru_cache(1000)(partial(Roles.among, fields=fields, mapping=request.mapping))
        self.columns = FileColumns(request.images, request.file, self.files, self._roles)

    def attached(self, records: Iterator[Record], losses: Losses) -> Iterator[Record]:
        """Yield the same records, changed in place, since a file's labels know them by identity."""
        try:
            self.columns.head = list(head := _head(records))
            while record := head.popleft() if head else next(records, None):
                if not record.problem and self._may_have_files(record):
                    self._attach(record, losses)
                yield record
                if self._request.limit and len(self.files) >= MOST_FILES_TRIED:
                    return
        except NoRoom as error:
            said = f"The temporary folder cannot take the files ({error}). Make room there."
            raise AnswerkeyError(said, code="unwritable") from error

    def lightened(self, fields: Fields) -> Fields:
        """Return a span's fields without the bulk of its files, which then wait on disk."""

        def shorter(each: FileReference) -> str:
            is_needed = each.stood == Stood.DATA and self._may_know  # for its former fields
            if is_embedded(each.source) and not (is_needed or self.columns.is_off):
                with suppress(AnswerkeyError):  # it is reported when its turn comes
                    each = each._replace(source=self.files.shortened(each.source))
            return str(each)

        def lighter(name: str, value: Any) -> Any:
            if name in ("input", "response") or self.columns.named:
                return resolved(value, shorter)
            return value if name == "tools" else without_embedded(value)

        if not _hints().Match(spelled_out(fields)):
            return fields
        return {name: lighter(name, value) for name, value in fields.items()}

    def _roles(self, record: Record) -> Roles:
        return self._layout(tuple(record.fields))

    def _may_have_files(self, record: Record) -> bool:
        """Most records have none, and this finds that out quickly."""
        if self.columns.named or _names_media(tuple(record.fields)):
            return True
        return bool(_hints().Match(spelled_out(record.fields)))

    def _attach(self, record: Record, losses: Losses) -> None:
        record.given = record.fields if self.keeps_given else None
        roles, start = self._roles(record), self._request.file.start_of(record)
        marker = RecordMarker(record, roles, start, self.columns, self.files, self.tally)
        try:
            fields = marker.marked()
        except AnswerkeyError as error:
            record.reject(error)
            record.fields = marker.without_files()
            return
        losses.update(marker.losses)
        if self._may_know and (marker.taken or +marker.losses):
            own = {name: each for name, each in record.fields.items() if name not in roles.metadata}
            record.former = former_fields(without_embedded(record.fields) | own, record.format)
        record.fields, record.attachments = fields, [*record.attachments, *marker.taken]


def _head(records: Iterator[Record]) -> deque[Record]:
    head, size = deque[Record](), 0
    for record in records:
        head.append(record)
        size += len(spelled_out(record.fields))
        if len(head) >= _HEAD_RECORDS or size > _HEAD_BYTES:
            break
    return head


@lru_cache(maxsize=1000)
def _names_media(columns: tuple[str, ...]) -> bool:
    return any(each.says_picture or each.says_recording for each in map(read_name, columns))


@cache
def _hints() -> Any:
    import re2

    words = "|".join(map(re.escape, (SECRET, LANGFUSE_MEDIA)))
    hints = re2.Set.SearchSet()  # which takes half as long as a pattern, since it gives no place
    hints.Add(rf'{HINT}|{words}|(?i:"https?:|\.(?:{PICTURES})\b)'.encode())
    hints.Compile()
    return hints
