"""Storing, reading and dropping the bytes of attachments. Only one file is in memory at a time."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from sqlalchemy import delete, insert
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from keyvalidation import hashing
from keyvalidation.content.parts import Attachment
from keyvalidation.splits import SPLITS, attached_path
from keyvalidation.store.database import batches
from keyvalidation.store.tables import AttachedFile, FileHolder

# An import into another task may store the same file at the same time.
_STORING = {
    "sqlite": sqlite.insert(AttachedFile).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(AttachedFile).on_conflict_do_nothing(),
}


def read_file(session: Session, sha256: str) -> bytes | None:
    """The caller must have the hash from a row that its user may see."""
    return session.exec(select(AttachedFile.data).where(AttachedFile.sha256 == sha256)).first()


def read_frozen_file(folder: Path, file: Attachment) -> bytes | None:
    """Read it from a frozen version's folder, if it is there and intact."""
    for path in (folder / attached_path(split, file.file_name) for split in SPLITS):
        if path.is_file() and hashing.sha256(data := path.read_bytes()) == file.sha256:
            return data
    return None


def stored_among(session: Session, hashes: Iterable[str], keep: bool = False) -> set[str]:
    """With `keep`, no other transaction can drop these files until this one ends."""
    name = col(AttachedFile.sha256)
    query = select(name).with_for_update(read=True, key_share=True) if keep else select(name)
    return {one for batch in batches(hashes) for one in session.exec(query.where(name.in_(batch)))}


def any_held_by(session: Session, items: Sequence[int] | SelectOfScalar[int]) -> bool:
    """`items` are ids, or a query of them."""
    held = select(FileHolder.id).where(col(FileHolder.item_id).in_(items))
    return session.exec(held.limit(1)).first() is not None


def files_held_by(session: Session, item_ids: Iterable[int]) -> set[str]:
    held = (col(FileHolder.item_id).in_(batch) for batch in batches(item_ids))
    return {one for each in held for one in session.exec(select(FileHolder.sha256).where(each))}


def items_holding(session: Session, hashes: Iterable[str]) -> set[int]:
    held = (col(FileHolder.sha256).in_(batch) for batch in batches(hashes))
    found = (session.exec(select(FileHolder.item_id).where(each)) for each in held)
    return {one for each in found for one in each if one is not None}


def store_files(
    session: Session,
    hashes: set[str],
    read: Callable[[str], bytes],
    sketch: Callable[[str], str | None] = lambda _: None,
) -> None:
    """`read` gives the bytes of a file that is new. Each needs a holder before the transaction ends."""
    connection = session.connection()
    while missing := hashes - stored_among(session, hashes, keep=True):
        for sha256 in sorted(missing):
            values = {"sha256": sha256, "sketch": sketch(sha256), "data": read(sha256)}
            connection.execute(_STORING[connection.dialect.name], values)


def attach_to_items(
    session: Session,
    held: Collection[tuple[int, str]],
    read: Callable[[str], bytes],
    sketch: Callable[[str], str | None] = lambda _: None,
) -> None:
    """Note each item's id with a file's hash."""
    store_files(session, {sha256 for _, sha256 in held}, read, sketch)
    if holders := [{"item_id": item_id, "sha256": sha256} for item_id, sha256 in held]:
        session.connection().execute(insert(FileHolder), holders)


def attach_to_version(session: Session, task_id: int, number: int, hashes: Iterable[str]) -> None:
    """From now on the version holds these files, and no others."""
    own = col(FileHolder.task_id) == task_id, col(FileHolder.version) == number
    session.exec(delete(FileHolder).where(*own))
    for batch in batches(hashes):
        holders = [{"task_id": task_id, "version": number, "sha256": each} for each in batch]
        session.connection().execute(insert(FileHolder), holders)


def drop_unheld_files(session: Session) -> int:
    """Delete the files whose items and versions are all gone, and count them."""
    holders = select(FileHolder.id).where(FileHolder.sha256 == AttachedFile.sha256)
    name = col(AttachedFile.sha256)
    # A file that is locked is about to get a holder, from an import into another task.
    unheld = select(name).where(~holders.exists()).with_for_update(skip_locked=True)
    dropping = (
        delete(AttachedFile).where(~holders.exists()).execution_options(synchronize_session=False)
    )
    found = batches(session.exec(unheld).all())
    return sum(session.exec(dropping.where(name.in_(batch))).rowcount for batch in found)
