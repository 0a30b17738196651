"""An attachment as a browser is sent it: always an image, in one of a few sizes."""

from keyvalidation.content.parts import Attachment
from keyvalidation.errors import AnswerkeyError
from keyvalidation.media.documents import page_images
from keyvalidation.media.images import Picture, fitted
from keyvalidation.media.limits import MAX_FILE_BYTES

# The longer side in pixels, and the most bytes. At its full size, a page of A4 has 340 to the inch.
SIZES = {
    "small": (240, 60_000),
    "report": (1000, 150_000),
    "card": (1600, 800_000),
    "full": (4000, MAX_FILE_BYTES),
}


def rendition(attachment: Attachment, data: bytes, size: str, page: int = 1) -> Picture:
    """Draw an image, or one page of a document. An image's full size is its own."""
    if size not in SIZES or not 1 <= page <= attachment.pages:
        raise AnswerkeyError("The attachment has no such page or size.", code="unknown_value")
    longest, most_bytes = SIZES[size]
    if attachment.kind == "document":
        (data,) = page_images(data, [page - 1], longest)
    elif size == "full":
        longest = max(attachment.width, attachment.height)
    return fitted(data, longest, most_bytes)
