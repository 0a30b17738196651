"""Files that a record holds in itself: as bytes, as a data URL, or as bare base64.

A record is JSON, so the readers turn a file's bytes into a data URL.
"""

import ast
import base64
import re
import warnings
from typing import Any

from keyvalidation.content.messages import as_data_url
from keyvalidation.content.parts import FILE_LEFT_OUT, IMAGE_LEFT_OUT, PDF, with_texts
from keyvalidation.media.limits import require_size, unreadable

_UNKNOWN = "application/octet-stream"
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/tiff": rb"II\*\0|MM\0\*",
    "image/avif": rb"....ftypavi",
    "image/heic": rb"....ftyp(?:hei|mif)",
    PDF: rb"%PDF-",
    "audio/wav": rb"RIFF....WAVE",
    "audio/mpeg": rb"ID3[\2-\4]|\xff[\xfb\xf3].{100}",
    "audio/ogg": rb"OggS\0",
    "audio/flac": rb"fLaC[\0\x80]",
    "video/mp4": rb"\0...ftyp",
    "video/webm": rb"\x1aE\xdf\xa3",
}
# The commonest of those signatures, in base64 and as Python prints bytes.
_IMAGE_START = r"iVBORw0KGg|\\*/9j\\*/|_9j_|R0lGOD[dl]|UklGR|SUkqA|TU0AK"
_BASE64_START = rf"{_IMAGE_START}|JVBERi0|SUQz[A-B]|T2dnUw|ZkxhQ|GkXfo|AAAA[A-Za-z]{{2}}Z0eXB"
_PRINTED_START = r"""b['"](?:\\+x89PNG|\\+xff\\+xd8|GIF8|RIFF|%PDF-)"""
_DATA_URL_START = r"data:[\w.+-]*+/?[\w.+-]*+(?:;[\w.+-]+=[^;,\s]*)*;base64,"
_BASE64 = r"(?:[A-Za-z0-9+/_-]++|\\++/)++=*"
HINT = rf";base64,|{_BASE64_START}|{_PRINTED_START}".replace("['\"]", "\\\\*['\"]")
EMBEDDED = re.compile(
    rf"{_DATA_URL_START}{_BASE64}"
    rf"|(?<![\w+/\\])(?:{_BASE64_START})(?=[\w+/\\-]{{40}}){_BASE64}"
    rf"""|(?={_PRINTED_START})b(?:'(?:[^'\\]++|\\++.)*+'?|"(?:[^"\\]++|\\++.)*+"?)""",
    re.ASCII,
)
_START = re.compile(
    rf"\s*(?:{_DATA_URL_START}|(?:{_BASE64_START})[\w+/-]{{40}}|{_PRINTED_START})", re.ASCII
)
_URL_SAFE = str.maketrans("-_", "+/", "\\ \r\n=")


def media_type_of(data: bytes) -> str | None:
    return next((name for name, each in _SIGNATURES.items() if re.match(each, data, re.S)), None)


def data_url(data: bytes) -> str:
    return as_data_url(media_type_of(data) or _UNKNOWN, data)


def is_embedded(text: str) -> bool:
    return bool(_START.match(text))


def left_out_mark(embedded: str) -> str:
    is_image = re.match(rf"\s*(?:data:image|{_IMAGE_START}|b.(?:\\|GIF))", embedded)
    return IMAGE_LEFT_OUT if is_image else FILE_LEFT_OUT


def decoded(text: str) -> bytes:
    """Return an embedded file's bytes. An error's message is a clause that follows its name."""
    try:
        if (text := text.strip()).startswith(("b'", 'b"')):
            if isinstance(data := printed_value(text), bytes):
                return data
            raise ValueError
        body = (text.partition(",")[2] if text.startswith("data:") else text).translate(_URL_SAFE)
        require_size(len(body) * 3 // 4)
        return base64.b64decode(body + "=" * (-len(body) % 4), validate=True)
    except ValueError:
        raise unreadable("is cut short, or is not valid base64. Export it again.") from None


def printed_value(text: str) -> Any:
    """Return the value that Python printed as this text, or None."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def without_embedded(value: Any) -> Any:
    """Return a JSON value with a mark in the place of each file that it holds."""

    def changed(text: str) -> str:
        return EMBEDDED.sub(lambda found: left_out_mark(found[0]), text) if text[20:21] else text

    return with_texts(value, changed)
