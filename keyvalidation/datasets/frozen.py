"""A frozen folder that has been verified, and its rows."""

import io
import json
from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from pydantic_core import from_json

from keyvalidation.checks import Verdict, check_reply
from keyvalidation.checks.registry import without_decisions
from keyvalidation.checks.sql.results import offer_folder
from keyvalidation.content.parts import Attachment, attachments_of, with_marks_as
from keyvalidation.datasets.folder import (
    DATA_FILES,
    DEV_ONLY,
    MANIFEST,
    is_frozen_folder,
    verified_manifest,
)
from keyvalidation.datasets.schema import Evidence, Manifest, RowItem
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import canonical, digest
from keyvalidation.splits import DEV, FILES
from keyvalidation.store.attachments import read_frozen_file
from keyvalidation.tasks.access import Access, require_access

ERASED_TEXT = "(erased)"  # the input and key of the stand-in for an erased row
_ROWS_READ_IN_A_LOOK_UP = 50
COMPARED = ("key", "prompt", "check", "stratum", "group", "weight", "evidence")  # between versions


class Erased(AnswerkeyError):
    """A version's own files are gone, and cannot be written again."""


def folder_gone(folder: Path, task: str) -> Erased:
    message = (
        f"{folder} is gone, and held text that was forgotten or redacted. Freeze {task} again."
    )
    return Erased(message, code="erased")


def no_rows_in(split: str) -> AnswerkeyError:
    message = f"This dataset has no {split} rows. Use the other split."
    return AnswerkeyError(message, code="empty_split")


def labels_of_check(check: Mapping[str, Any]) -> list[str]:
    """Return the labels in a row's key. A check of another type has none."""
    if check["type"] == "labels":
        return list(check["value"])
    return [check["value"]] if check["type"] == "label" else []


@dataclass(frozen=True)
class FrozenRow:
    """A prompt and a check, with the evidence for its key."""

    id: str
    prompt: list[dict[str, Any]]
    check: dict[str, Any]
    key: str
    stratum: str
    weight: float
    group: str
    item: RowItem
    evidence: Evidence
    canary: str

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The functions that a model is offered beside the prompt, in OpenAI's layout."""
        return self.item.get("tools", [])

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return attachments_of(self.item)

    @property
    def words(self) -> RowItem:
        """Its item without the marks of its attachments, which no text elsewhere would have."""
        return cast(RowItem, with_marks_as(self.item, self.attachments, lambda _: ""))

    @property
    def labels(self) -> list[str]:
        return labels_of_check(self.check)

    @property
    def is_erased(self) -> bool:
        return "erased" in self.item

    @property
    def rules_hash(self) -> str:
        """A hash of what it asks and accepts, which an erased or redacted row keeps."""
        kept = self.item.get("erased") or self.item.get("redacted")
        return kept or digest([self.id, self.prompt, without_decisions(self.check)])

    @property
    def field_hashes(self) -> list[int]:
        """A hash of each field in `COMPARED`, good within this process."""
        values = vars(self) | {"prompt": [self.prompt, self.tools]}
        return [hash(canonical(values[name])) for name in COMPARED]

    def score(self, reply: str) -> Verdict:
        return check_reply(self.check, reply)


@dataclass(frozen=True)
class FrozenVersion:
    """A frozen folder that has been verified."""

    path: Path
    manifest: Manifest

    def __post_init__(self) -> None:
        if "databases" in self.manifest:
            offer_folder(self.path / FILES)

    @property
    def task(self) -> str:
        return self.manifest["task"]

    @property
    def version(self) -> int:
        return self.manifest["version"]

    @property
    def digest(self) -> str:
        return self.manifest["digest"]

    @property
    def identity(self) -> Hashable:
        """A value that is equal for two opened versions only if their rows are the same."""
        return self.task, self.digest, self.path, self.dev_only

    @property
    def dev_only(self) -> bool:
        return (self.path / DEV_ONLY).exists()

    def rows(self, split: str = DEV, access: Access | None = None) -> Iterator[FrozenRow]:
        with self._open(split, access) as file:
            for line in file:
                yield FrozenRow(**from_json(line))

    def read(self, file: Attachment) -> bytes:
        """Return the bytes of an attachment that one of its rows lists."""
        if (data := read_frozen_file(self.path, file)) is None:
            raise AnswerkeyError(
                f"{self.path}: {file.file_name} is missing or has changed. Get a fresh copy.",
                code="not_intact",
            )
        return data

    def whole(self) -> "FrozenVersion":
        """Return the version as its folder has it, with any rows that were erased since."""
        return self

    def require_unerased(self) -> None:
        """Raise if its folder holds text that has been erased or redacted since."""

    def _open(self, split: str, access: Access | None) -> IO[bytes]:
        require_access(split, access)
        if split != DEV and self.dev_only:
            raise AnswerkeyError(
                f"{self.path} is a dev-only copy. Use the whole dataset for this.", code="dev_only"
            )
        return self._file(DATA_FILES[split])

    def _file(self, name: str) -> IO[bytes]:
        return (self.path / name).open("rb")


@dataclass(frozen=True)
class ProjectVersion(FrozenVersion):
    """A version as the project that froze it knows it now."""

    name: str  # of its task, which may have been renamed. Its ledger and decisions go by this
    redacted: Mapping[str, bytes]  # once a row is erased, the data files to read instead

    @property
    def task(self) -> str:
        return self.name

    @property
    def identity(self) -> Hashable:
        return super().identity, *map(hash, self.redacted.values())

    def whole(self) -> FrozenVersion:
        if not self.redacted:
            return self
        if not self.path.exists():
            raise folder_gone(self.path, self.name)
        return ProjectVersion(self.path, self.manifest, self.name, {})

    def require_unerased(self) -> None:
        if self.redacted:
            raise Erased(
                f"{self.name} v{self.version} holds text that was forgotten or redacted. "
                f"Freeze {self.name} again, and use the new version.",
                code="erased",
            )

    def _file(self, name: str) -> IO[bytes]:
        return io.BytesIO(self.redacted[name]) if self.redacted else super()._file(name)


def read_version(folder: Path | str) -> FrozenVersion:
    """Open a frozen folder, after checking every file in it against the manifest."""
    folder = Path(folder).absolute()
    if not is_frozen_folder(folder):
        raise AnswerkeyError(
            f"{folder} is not a frozen dataset: it has no {MANIFEST}. "
            "Name a folder such as datasets/TASK/v1.",
            code="not_a_dataset",
        )
    try:
        return FrozenVersion(folder, cast(Manifest, verified_manifest(folder)))
    except OSError as error:
        raise AnswerkeyError(
            f"{error.filename}: cannot be read ({error.strerror}).", code="unreadable_file"
        ) from error


def find_frozen_row(
    dataset: FrozenVersion, row_id: str, split: str, access: Access | None = None
) -> FrozenRow | None:
    """Find a row by halving the file, which is sorted by id."""
    with dataset._open(split, access) as file:

        def first_after(offset: int) -> dict[str, Any] | None:
            file.seek(max(offset - 1, 0))
            if offset:
                file.readline()
            return json.loads(line) if (line := file.readline()) else None

        def is_reached(offset: int) -> bool:
            return (row := first_after(offset)) is None or row["id"] >= row_id

        found = first_after(bisect_left(range(file.seek(0, io.SEEK_END)), True, key=is_reached))
    return FrozenRow(**found) if found and found["id"] == row_id else None


def frozen_rows(
    dataset: FrozenVersion, ids: Collection[str], split: str, access: Access | None = None
) -> dict[str, FrozenRow]:
    """Return those of these rows that the split has. A few are looked up, and many are read through."""
    require_access(split, access)
    rows: Iterable[FrozenRow | None] = dataset.rows(split, access)
    if len(ids) * _ROWS_READ_IN_A_LOOK_UP < dataset.manifest["rows"][split]:
        rows = (find_frozen_row(dataset, each, split, access) for each in ids)
    return {row.id: row for row in rows if row and row.id in ids}
