"""Opening images and PDFs: what a file is, whether it can be taken, and how it is drawn."""

from keyvalidation.checks.sql.results import schema_of
from keyvalidation.content.parts import PDF, SQLITE, Attachment, DatabaseFile
from keyvalidation.hashing import sha256
from keyvalidation.media.documents import measure_document, without_places
from keyvalidation.media.images import cleaned_image
from keyvalidation.media.limits import require_size, unreadable


def admitted(data: bytes) -> tuple[Attachment, bytes]:
    """Return a file's description and the bytes to keep, or raise with the reason why it is refused.

    Its type is told by its content. The error's message is a clause that follows the file's name.
    """
    require_size(len(data))
    if b"%PDF-" in data[:1024] and not data.startswith((b"\xff\xd8", b"\x89PNG", b"PK")):
        pages, width, height = measure_document(data := without_places(data))
        return Attachment(sha256(data), PDF, len(data), width, height, pages), data
    image = cleaned_image(data)
    kept = image.data
    return Attachment(sha256(kept), image.media_type, len(kept), image.width, image.height), kept


def admitted_database(data: bytes, has_log: bool) -> DatabaseFile:
    """`has_log` says that a write-ahead log with changes lies beside the file."""
    if not data.startswith(b"SQLite format 3\0"):
        raise unreadable("is not an SQLite file. Save its tables in one.")
    if has_log:
        raise unreadable(
            "has changes in a -wal file beside it. Close the program that is using it."
        )
    try:
        return DatabaseFile(sha256(data), SQLITE, len(data), schema=schema_of(data))
    except ValueError as error:
        raise unreadable(f"cannot be used ({error}). Save a sound copy.") from None
