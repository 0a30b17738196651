"""Opening images and PDFs: what a file is, whether it can be taken, and how it is drawn."""

from keyvalidation.content.parts import PDF, Attachment
from keyvalidation.hashing import sha256
from keyvalidation.media.documents import measure_document, without_places
from keyvalidation.media.images import cleaned_image
from keyvalidation.media.limits import require_size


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
