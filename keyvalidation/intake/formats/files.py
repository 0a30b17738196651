"""Where a part of a message has its file, and the reference that stands for it in the text.

The formats only read. They leave a reference where a file stood, and `intake.attaching` puts a mark
in its place. A reference holds a secret of this process, so no text in a log can pass for one.

A file id, a Langfuse media reference and base64 that the logger cut off are left out. A path inside
a message is never read, since an end user may have written it.
"""

import re
import secrets
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from keyvalidation.content.parts import FILE_LEFT_OUT, IMAGE_LEFT_OUT, with_texts
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.reading.embedded import EMBEDDED, data_url, is_embedded, left_out_mark

SECRET = secrets.token_hex(8)
LANGFUSE_MEDIA = "@@@langfuseMedia:"
_REFERENCE = re.compile(rf"<{SECRET}\|(\w+)\|([^>]*)>")
_IN_DATA = re.compile(rf"{EMBEDDED.pattern}|{LANGFUSE_MEDIA}[^@\s]{{1,300}}@@@", re.ASCII)
_PLAIN_DATA_URL = re.compile(r"data:[\w.+-]+/[\w.+-]+;base64,")
_CODE_OR_IMAGE = re.compile(
    r"(?P<fence>```|~~~).*?(?:(?P=fence)|\Z)|`[^`\n]*`"
    r"|!\[[^][\n]*\]\((?P<image>data:image/(?:png|jpe?g|gif|webp);base64,[\w+/=-]+)\)",
    re.DOTALL,
)
# The members under which the providers and libraries keep a file, or the object that has it.
_HOLDERS = (
    *("bytes", "data", "base64", "b64_json", "content", "result", "file_data", "fileData"),
    *("image_url", "imageUrl", "image", "document", "file", "source", "inlineData", "inline_data"),
    *("url", "file_url", "uri", "fileUri", "file_uri", "src", "path"),
)


class Stood(StrEnum):
    """How a file stood in its log."""

    IMAGE = "image"
    FILE = "file"
    STEP = "step"  # beside a tool's result, as its screenshot
    DATA = "data"  # among other data, such as a tool's JSON


class FileReference(NamedTuple):
    stood: Stood
    source: str = ""  # the file itself, or its URL. It is empty if the log has neither

    def __str__(self) -> str:
        return f"<{SECRET}|{self.stood}|{quote(self.source, '+/=:;,', errors='replace')}>"

    @property
    def loss(self) -> Loss:
        if self.stood != Stood.DATA:
            return Loss.FILES if self.stood == Stood.FILE else Loss.IMAGES
        is_image = left_out_mark(self.source) == IMAGE_LEFT_OUT or "type=image" in self.source[:50]
        return Loss.IMAGES if is_image else Loss.FILES

    def left_out(self, losses: Losses) -> str:
        losses[self.loss] += 1
        return IMAGE_LEFT_OUT if self.loss == Loss.IMAGES else FILE_LEFT_OUT


def resolved(value: Any, change: Callable[[FileReference], str]) -> Any:
    """Replace each reference in the texts of a JSON value."""

    def replaced(found: re.Match[str]) -> str:
        return change(FileReference(Stood(found[1]), unquote(found[2])))

    return with_texts(
        value, lambda text: _REFERENCE.sub(replaced, text) if SECRET in text else text
    )


def with_files_left_out(value: Any, losses: Losses) -> Any:
    return resolved(value, lambda each: each.left_out(losses))


def with_references(data: str, as_parts: bool = False) -> str:
    """Put a reference in the place of each file in JSON of no known layout.

    With `as_parts`, a data URL there counts as a part of a message.
    """

    def reference(found: re.Match[str]) -> str:
        stood = Stood.DATA
        if as_parts and _PLAIN_DATA_URL.match(found[0]):
            stood = Stood.IMAGE if found[0].startswith("data:image/") else Stood.FILE
        return str(FileReference(stood, found[0]))

    pieces = re.split(rf"(<{SECRET}[^>]*>)", data)
    pieces[::2] = [_IN_DATA.sub(reference, each) for each in pieces[::2]]
    return "".join(pieces)


def with_markdown_images(text: str) -> str:
    """Put a reference in the place of each image that Markdown holds, outside its code."""

    def reference(found: re.Match[str]) -> str:
        return str(FileReference(Stood.IMAGE, found["image"])) if found["image"] else found[0]

    return _CODE_OR_IMAGE.sub(reference, text) if "](data:" in text else text


def is_url(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def source_of(part: Any) -> str:
    """Return the file that an object holds, or else where it says the file is, or else ""."""
    found = [text for text in _held(part) if text]
    best = (each for test in (is_embedded, is_url) for each in found if test(each))
    return next(best, found[0] if found else "")


def _held(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str | bytes):
        yield value.strip() if isinstance(value, str) else data_url(value)
    elif isinstance(value, dict) and depth < 4:
        for name in _HOLDERS:
            yield from _held(value.get(name), depth + 1)
