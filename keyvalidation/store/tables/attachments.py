"""The bytes of attachments, and what holds each of them."""

from typing import Any

from sqlalchemy import Index
from sqlmodel import Field

from keyvalidation.store.tables.base import Table, id_field, json_field, part_of


class AttachedFile(Table, table=True):
    """Each is stored once, and stays for as long as it has a holder."""

    __tablename__ = "attached_files"

    sha256: str = Field(primary_key=True)
    sketch: str | None = None  # of an image: see `media.sketches`
    data: bytes  # last, since SQLite reads through it to reach any later column


class FileHolder(Table, table=True):
    """An item, or else a task's frozen version."""

    __tablename__ = "file_holders"
    __table_args__ = (Index(None, "task_id", "version"),)

    id: int = id_field()
    sha256: str = Field(foreign_key="attached_files.sha256", index=True)
    item_id: int | None = part_of("items.id", default=None, index=True)
    task_id: int | None = part_of("tasks.id", default=None)
    version: int | None = None


class StoredResult(Table, table=True):
    """What a query returned on an attached database."""

    __tablename__ = "query_results"

    sha256: str = part_of("attached_files.sha256", primary_key=True)
    query: str = Field(primary_key=True)  # its hash
    result: dict[str, Any] = json_field(dict)  # a `QueryResult`
