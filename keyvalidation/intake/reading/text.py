"""Which encoding a file is in, as chardet tells it.

It can be any of the UTFs, Windows-1250, 1251, 1252 and 1254, GB18030, Big5, CP932 and CP949. A file
with only a few words outside ASCII can be misread, and so can damaged UTF-8. Where chardet has no
confidence at all, the file is refused.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TextIO

_CANDIDATES = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be "
    "cp1250 cp1251 cp1252 cp1254 gb18030 big5 cp932 cp949"
).split()
_OPENING_BYTES = 200
_SAMPLE_BYTES = 200_000  # as much as chardet reads
NO_CONFIDENCE, CONFIDENT = 0.005, 0.1


@dataclass(frozen=True)
class FoundEncoding:
    """`example` is a line that has more than ASCII, for a person to see whether it reads rightly."""

    name: str
    confidence: float = 1
    example: str = ""

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.name).name in ("utf-8", "utf-8-sig")


def encoding_of(lines: Iterable[bytes], given: str | None) -> FoundEncoding:
    """chardet scores only the start of its input, so later lines of plain ASCII are left out."""
    if given:
        return FoundEncoding(given)
    sample = bytearray()
    for line in lines:
        if not line.isascii() or b"\0" in (sample or line)[:4]:  # UTF-16 and UTF-32 go as they are
            sample += line
        elif len(sample) < _OPENING_BYTES:
            sample += line[:_OPENING_BYTES]
        if len(sample) > _SAMPLE_BYTES:
            break
    if _is_plain_utf8(sample):
        return FoundEncoding("utf-8")
    import chardet

    found = chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)
    if (name := found["encoding"]) is None or name == "ascii":
        return FoundEncoding("utf-8")
    example = re.search(
        r"(?<!\S).{0,25}[^\0-\x7f\ufeff].{0,15}\S{0,15}|.{0,20}[^\0-\x7f\ufeff].{0,20}",
        sample.decode(name, "replace"),
    )
    return FoundEncoding(name, found["confidence"], example[0].strip() if example else "")


def _is_plain_utf8(sample: bytearray) -> bool:
    """chardet would say the same, but only after loading 26 MB of models to name the language too."""
    try:
        return not sample.decode().startswith("\ufeff") and b"\0" not in sample
    except UnicodeDecodeError:
        return False


def bounded_lines(file: TextIO, most: int) -> Iterator[str]:
    """The lines from here on. Of one that has more than `most` characters, only the start is kept."""
    while line := file.readline(most + 1):
        yield line
        while len(line) > most and not line.endswith(("\n", "\r")):
            line = file.readline(most + 1)
