"""What an import did about files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from keyvalidation.content.parts import Attachment
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.doubts import Doubt
from keyvalidation.wording import listed, quoted


@dataclass
class Attached:
    images: int = 0  # different ones, in the new items
    documents: int = 0
    databases: int = 0
    columns: list[str] = field(default_factory=list)
    composites: int = 0  # rows whose one file stands for several pictures
    answer_columns: list[str] = field(default_factory=list)  # of files that may give the key away


@dataclass
class FileTally:
    """Counts while the records are read."""

    attached: Attached = field(default_factory=Attached)
    unused: Counter[str] = field(default_factory=Counter)  # rows, by a column that names files
    empty: Counter[str] = field(default_factory=Counter)  # likewise, where it names none
    unfetched: int = 0  # URLs
    failed: int = 0  # URLs of a log's parts
    private: int = 0
    stored_without: int = 0  # records that the task has as items without their files
    without_database: int = 0  # rows that name one which did not come
    _counted: set[str] = field(default_factory=set)

    def add(self, files: Iterable[Attachment]) -> None:
        for each in (one for one in files if one.sha256 not in self._counted):
            self._counted.add(each.sha256)
            self.attached.images += each.kind == "image"
            self.attached.documents += each.kind == "document"
            self.attached.databases += each.kind == "database"

    def stop_at_unused(self, file: str) -> AnswerkeyError | None:
        if not (unused := list(+self.unused)):
            return None
        found = listed(map(quoted, self.attached.columns))
        return AnswerkeyError(
            f"{file}: the images or PDFs named under {listed(map(quoted, unused))} would not be "
            "attached, since they are not at hand or may not be part of the questions."
            + (f" Only those under {found} would be." if self.attached.columns else ""),
            code="files_left_out",
            columns=unused,
        )

    def doubts(self) -> Iterator[Doubt]:
        yield Doubt("unused_files", max(self.unused.values(), default=0), list(+self.unused))
        if not (self.attached.columns or self.unused):
            yield Doubt("empty_files", max(self.empty.values(), default=0), list(self.empty))
        yield Doubt("without_database", self.without_database)
        yield Doubt("unfetched_urls", self.unfetched)
        yield Doubt("failed_urls", self.failed)
        yield Doubt("private_urls", self.private)
        yield Doubt("stored_without_files", self.stored_without)
