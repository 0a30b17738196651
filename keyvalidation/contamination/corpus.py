"""A corpus of any size, read as a stream of text."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile, unreadable_file
from keyvalidation.intake.reading.records import as_text
from keyvalidation.intake.reading.text import CONFIDENT, FoundEncoding, encoding_of
from keyvalidation.intake.reading.workbook import every_row
from keyvalidation.wording import listed

BLOCK = 16_384
_START_BYTES = 1_000_000


@dataclass
class Corpus:
    path: Path
    encoding: str | None = None
    skipped: list[str] = field(default_factory=list)
    garbled: list[str] = field(default_factory=list)
    recoded: list[str] = field(default_factory=list)

    @property
    def notes(self) -> Iterator[str]:
        """Notes on files that were not read as usual, which are stored with the finding."""
        if self.skipped:
            yield f"Not searched, because they are not text: {listed(self.skipped)}."
        if self.garbled:
            yield f"Partly unreadable, so name the encoding or save as UTF-8: {listed(self.garbled)}."
        if self.recoded:
            yield f"Not read as UTF-8: {listed(self.recoded)}."

    def files(self) -> Iterator[tuple[str, Iterator[str]]]:
        """Each file's name, and its text in blocks."""
        paths: Sequence[Path] = [self.path]
        if self.path.is_dir():
            inside = sorted(self.path.rglob("*"))
            paths = [each for each in inside if each.is_file() and ".git" not in each.parts]
        if not paths:
            raise AnswerkeyError(
                f"{self.path}: the folder is empty. Name the corpus's files or folder.",
                code="no_files",
            )
        for path in paths:
            name = path.name if path == self.path else path.relative_to(self.path).as_posix()
            yield name, self._blocks(path, name)
        if len(self.skipped) == len(paths):
            raise AnswerkeyError(
                f"{self.path}: there is no text to search. Unpack it, or name its encoding.",
                code="no_text",
            )

    def _blocks(self, path: Path, name: str) -> Iterator[str]:
        try:
            if path.suffix.lower() == ".xlsx":
                yield from (" ".join(cells) + "\n" for cells in every_row(path, name))
                return
            if path.suffix.lower() == ".parquet":
                for record in InputFile(path).records([], refusal=None):
                    yield " ".join(map(as_text, record.fields.values())) + "\n"
                return
            with path.open("rb") as packed:
                start = _unpacked(packed).read(_START_BYTES)
            found = encoding_of(io.BytesIO(start), self.encoding)
            # Web text is often UTF-8 with some damage, which makes for a poor guess.
            found = found if found.confidence >= CONFIDENT else FoundEncoding("utf-8")
            if not found.is_utf8:
                self.recoded.append(f"{name} ({found.name})")
            elif b"\0" in start[:4096] and not self.encoding:
                self.skipped.append(name)
                return
            with path.open("rb") as packed:
                stream = io.BufferedReader(_unpacked(packed))
                yield from self._read(io.TextIOWrapper(stream, found.name, "replace"), name)
        except (OSError, EOFError, zlib.error, lzma.LZMAError, LookupError, UnicodeError) as error:
            raise unreadable_file(path, error) from error

    def _read(self, text: TextIO, name: str) -> Iterator[str]:
        while block := text.read(BLOCK):
            for _ in range(3):  # so that no block ends within an escape such as \u00e9
                block += text.read(5) if "\\" in block[-5:] else ""
            if block.count("\ufffd") > len(block) / 200 and name not in self.garbled:
                self.garbled.append(name)
            yield block


def _unpacked(packed: io.BufferedReader) -> Any:
    start = packed.peek(6)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        import pyarrow

        return pyarrow.CompressedInputStream(packed, "zstd")
    openers: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
    opener = next((each for magic, each in openers.items() if start.startswith(magic)), None)
    return opener(packed) if opener else packed
