"""What a cell of a table says about files."""

import re
from typing import Any
from urllib.parse import unquote

from keyvalidation.intake.formats.files import is_url, source_of
from keyvalidation.intake.reading.embedded import data_url, is_embedded, printed_value
from keyvalidation.intake.reading.records import as_literal, as_text

PICTURES = "png|jpe?g|gif|webp|bmp|tiff?|avif|heic|pdf"
RECORDINGS = "wav|mp3|flac|ogg|opus|m4a|aac|mp4|mov|webm|mkv|avi"
_PICTURE_NAME = re.compile(rf"[^\n]{{1,1000}}\.(?:{PICTURES})", re.IGNORECASE)
_RECORDING = re.compile(
    rf"data:(?:audio|video)/|[^\n]{{1,1000}}\.(?:{RECORDINGS})(?:\?\S*)?$", re.IGNORECASE
)
_BLANKS = ("", "none", "null", "nan", "n/a", "-", "[]")
_PRINTED_BYTES = re.compile(r"""[\[{](?:[^\n]{0,1100}?[ \[])?b['"]""")
_LABEL_STUDIO = re.compile(
    r"/data/(?:local-files/?\?d=(?P<local>.+)|(?P<upload>upload/\d+/(?P<name>.+)))"
)


def sources_in(cell: Any) -> list[str]:
    """Return each file, URL or path that a cell would give, if its column is one of files."""
    if isinstance(cell, str):
        text = cell.strip()
        if text[:1] in ("[", "{"):
            parsed = printed_value(text) if _PRINTED_BYTES.match(text) else None
            if isinstance(parsed := parsed or as_literal(text), list | dict):
                return sources_in(parsed)
        if is_embedded(text):
            return [text]
        pieces = [each.strip() for each in re.split(r"[;,|\n]", text[:10_000])]
        if pieces[1:] and all(map(_PICTURE_NAME.fullmatch, pieces)):
            return pieces
        return [] if text.lower() in _BLANKS else [text]
    if isinstance(cell, list):
        return [source for each in cell for source in sources_in(each)]
    if isinstance(cell, dict):
        is_blank = all(each in (None, "") for each in cell.values())
        return [] if is_blank else [source_of(cell) or str(cell)]
    if isinstance(cell, bytes):
        return [data_url(cell)]
    return [] if cell is None else [as_text(cell)]


def is_picture_name(source: str) -> bool:
    """Whether a path or a URL ends as the name of an image or a PDF does."""
    return bool(_PICTURE_NAME.fullmatch(source.partition("?")[0] if is_url(source) else source))


def is_recording(source: str) -> bool:
    return bool(_RECORDING.match(source))


def label_studio_paths(source: str) -> list[str]:
    """Return where an export's folder may have a file that Label Studio served from this address."""
    if not (found := _LABEL_STUDIO.fullmatch(source)):
        return [source]
    if found["local"]:
        return [unquote(found["local"])]
    return [unquote(each) for each in (found["upload"], f"images/{found['name']}", found["name"])]
