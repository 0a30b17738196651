"""The typed parts of an item's text: words, attachments, and what an import had to leave out.

An attachment stands in the text as its mark, such as [image 3f2a9c01d4e5f607], so it keeps its place
in every prompt, hash and edit. A mark counts only beside a list of attachments that has it. Anywhere
else it is text, so nobody can reach a file by typing its mark.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from keyvalidation.checks.sql.results import SUFFIX

ATTACHMENTS = "attachments"  # the field of an item that lists them
DATABASE = "database"  # and the one that describes its SQLite file, which has no mark
PDF, SQLITE = "application/pdf", "application/vnd.sqlite3"
SUFFIXES = {
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/gif": "gif",
    "image/webp": "webp",
    PDF: "pdf",
    SQLITE: SUFFIX,
}
MARK = re.compile(r"\[(?:image|document) [0-9a-f]{16}\]")
IMAGE_LEFT_OUT = "[image left out]"
FILE_LEFT_OUT = "[file left out]"
PART_LEFT_OUT = "[unreadable part left out]"
_LEFT_OUT = (IMAGE_LEFT_OUT, FILE_LEFT_OUT, PART_LEFT_OUT)
ANY_MARK = re.compile("|".join([MARK.pattern, *map(re.escape, _LEFT_OUT)]))


@dataclass(frozen=True)
class Attachment:
    """A file of an item, without its bytes. A document's width and height are its first page's."""

    sha256: str
    media_type: str
    size: int  # in bytes
    width: int  # in pixels
    height: int
    pages: int = 1

    @property
    def kind(self) -> Literal["image", "document", "database"]:
        if self.media_type == SQLITE:
            return "database"
        return "document" if self.media_type == PDF else "image"

    @property
    def mark(self) -> str:
        return f"[{self.kind} {self.sha256[:16]}]"

    @property
    def file_name(self) -> str:
        return f"{self.sha256}.{SUFFIXES[self.media_type]}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class DatabaseFile(Attachment):
    """People and models are shown its `schema`, and never its bytes."""

    width: int = 0
    height: int = 0
    schema: str = ""

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("sha256", "media_type", "size", "schema")}


Part = str | Attachment


def file_from(fields: Mapping[str, Any]) -> Attachment:
    return DatabaseFile(**fields) if fields["media_type"] == SQLITE else Attachment(**fields)


def files_of(content: Mapping[str, Any]) -> tuple[Attachment, ...]:
    """Return all the files that an item holds: its images and PDFs, and its database."""
    database = content.get(DATABASE)
    return (*attachments_of(content), *([DatabaseFile(**database)] if database else ()))


def attachments_of(content: Mapping[str, Any]) -> tuple[Attachment, ...]:
    """Return the images and PDFs of an item, in a task or in a frozen row."""
    return tuple(Attachment(**each) for each in content.get(ATTACHMENTS, ()))


def parts_of(text: str, attachments: Sequence[Attachment]) -> list[Part]:
    """Split a text at its attachments. Joined again with their marks, the parts are the text."""
    by_mark, parts, start = {each.mark: each for each in attachments}, list[Part](), 0
    for found in MARK.finditer(text) if by_mark else ():
        if found[0] in by_mark:
            parts += [text[start : found.start()], by_mark[found[0]]]
            start = found.end()
    return [part for part in (*parts, text[start:]) if part]


def attached_in(value: object, attachments: Sequence[Attachment]) -> list[Attachment]:
    """Return each attachment as often as it stands in a text, a prompt or any other JSON value."""
    parts = (part for text in _texts(value) for part in parts_of(text, attachments))
    return [part for part in parts if isinstance(part, Attachment)] if attachments else []


def with_attachments(content: Mapping[str, Any], known: Iterable[Attachment]) -> dict[str, Any]:
    """Return an item's content, with a list of just those attachments that stand in it."""
    texts = {name: value for name, value in content.items() if name != ATTACHMENTS}
    used = dict.fromkeys(attached_in(dict(sorted(texts.items())), list(known)))
    return {**texts, ATTACHMENTS: [each.to_json() for each in used]} if used else texts


def with_marks_as(
    value: Any, attachments: Sequence[Attachment], name: Callable[[Attachment], str]
) -> Any:
    """Return a JSON value with other words where its attachments stand."""

    def named(text: str) -> str:
        parts = parts_of(text, attachments)
        return "".join(part if isinstance(part, str) else name(part) for part in parts)

    return with_texts(value, named) if attachments else value


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Change each text in a JSON value."""
    if isinstance(value, dict):
        return {name: with_texts(each, change) for name, each in value.items()}
    if isinstance(value, list):
        return [with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def without_marks(text: str) -> str:
    """Return a text with a space where a file stands or was left out."""
    return ANY_MARK.sub(" ", text)


def has_lost_a_part(content: Mapping[str, Any] | str) -> bool:
    texts = "\n".join(_texts(content))
    return IMAGE_LEFT_OUT in texts or FILE_LEFT_OUT in texts or PART_LEFT_OUT in texts


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list, tuple, Mapping)):
        for each in value.values() if isinstance(value, (dict, Mapping)) else value:
            yield from _texts(each)
