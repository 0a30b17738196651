"""PDFs. PDFium reads them in a process of its own, since it is not safe across threads, and since
a small file can ask for any amount of memory or time.

A PDF keeps its own metadata. The Exif and XMP of its photos are blanked, unless it encrypts them or
compresses them again.
"""

import base64
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keyvalidation.media.limits import MAX_PAGES, lacks_font, too_large, unreadable

if TYPE_CHECKING:
    from keyvalidation.checks.bounded import BoundedProcess

PAGE_SIDE = 2000  # pixels, of a page's longer side: about 170 to the inch on A4
_PROOF_SIDE = 100
_PHOTO_METADATA = re.compile(rb"\xff\xe1(..)(?:Exif\0\0|http://ns\.adobe\.com/x)", re.DOTALL)


def measure_document(data: bytes) -> tuple[int, int, int]:
    """Return the number of pages, and the first one's size as it is drawn. Every page is tried."""
    with _on_disk(data) as path:
        pages, width, height = _call("measure", path)
        if pages > MAX_PAGES:
            said = f"has {pages:,} pages, and the limit is {MAX_PAGES}"
            raise too_large(said, "Keep only the pages that matter.")
        for page in range(pages):
            _call("draw", path, page, _PROOF_SIDE)
    scale = PAGE_SIDE / max(width, height)
    return pages, max(1, round(width * scale)), max(1, round(height * scale))


def without_places(data: bytes) -> bytes:
    """Blank the Exif and XMP of the photos in a PDF. Nothing moves, and a PDF uses neither."""
    kept = bytearray(data)
    for found in _PHOTO_METADATA.finditer(data):
        start, end = found.end(1), found.start(1) + int.from_bytes(found[1])
        if data[end : end + 1] == b"\xff":  # where the photo's next segment must begin
            kept[start:end] = bytes(end - start)
    return bytes(kept)


def page_images(data: bytes, pages: Iterable[int], longest: int = PAGE_SIDE) -> Iterator[bytes]:
    """Draw these pages, counted from 0, each as a JPEG."""
    with _on_disk(data) as path:
        for page in pages:
            yield base64.b64decode(_call("draw", path, page, longest))


@contextmanager
def _on_disk(data: bytes) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "document.pdf").write_bytes(data)
        yield str(path)


@cache
def _process() -> "BoundedProcess":
    """The checks take long to load, and neither that process nor most commands need them."""
    from keyvalidation.checks.bounded import BoundedProcess

    return BoundedProcess(seconds=10, memory=700 * 1024**2)


def _call(function: str, *arguments: Any) -> Any:
    from keyvalidation.checks.bounded import OutOfTime

    try:
        result = _process().call("keyvalidation.media.pdfium", function, *arguments)
    except OutOfTime:
        raise too_large(
            "is a PDF with a page that takes too much memory or time to draw",
            "Print it to a new PDF.",
        ) from None
    if isinstance(result, dict):
        raise lacks_font(result["font"]) if "font" in result else unreadable(result["problem"])
    return result
