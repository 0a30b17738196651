"""The attachments of a frozen version: counting them, and writing them into its folder."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

from sqlmodel import Session

from keyvalidation.content.parts import has_lost_a_part
from keyvalidation.datasets.folder import DATA_FILES, attached_paths
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.datasets.schema import AttachedCounts
from keyvalidation.files import write_files
from keyvalidation.splits import DEV, FILES, HELDOUT
from keyvalidation.store.attachments import read_file

# Git would take some PDFs for text, and change their line ends.
AS_BINARY = {f"{FILES}/.gitattributes": b"* -text\n"}


def count_attached(rows: Sequence[FrozenRow]) -> AttachedCounts:
    files = {each for row in rows for each in row.attachments}
    images = sum(each.kind == "image" for each in files)
    return {
        "rows": sum("attachments" in row.item for row in rows),
        "images": images,
        "documents": len(files) - images,
        "bytes": sum(each.size for each in files),
    }


def count_databases(rows: Sequence[FrozenRow]) -> int:
    return len({row.item["database"]["sha256"] for row in rows if "database" in row.item})


def count_in_both(splits: Mapping[str, Sequence[FrozenRow]]) -> int:
    """Count the held-out rows with a file that a dev row has too."""
    known = {each for row in splits[DEV] for each in row.attachments}
    return sum(not known.isdisjoint(row.attachments) for row in splits[HELDOUT])


def count_incomplete(rows: Sequence[FrozenRow]) -> int:
    return sum(has_lost_a_part(row.item) for row in rows)


def files_named_in(data_files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the hash of each attachment that a version's data files list, by its path."""
    found: dict[str, str] = {}
    for split, name in DATA_FILES.items():
        found |= attached_paths(split, BytesIO(data_files.get(name, b"")))
    return found


def write_attached(session: Session, folder: Path, hashes: Mapping[str, str]) -> None:
    """A file that has just been erased is passed over, since its task has been revised too."""
    write_files(folder, AS_BINARY if hashes else {})
    for path, sha256 in hashes.items():
        if (data := read_file(session, sha256)) is not None:
            write_files(folder, {path: data})
