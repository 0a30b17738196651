"""Unpacking gzip, in which a few megabytes can hold a row of several gigabytes."""

import gzip
from functools import partial
from pathlib import Path
from typing import IO

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.json_files import MAX_DOCUMENT_CHARACTERS, document_too_large
from keyvalidation.intake.reading.records import (
    MAX_EMBEDDED_CHARACTERS,
    MAX_RECORD_CHARACTERS,
    too_long,
)

_PIECE = 2**20  # bytes
_LONGEST_VALUE = MAX_RECORD_CHARACTERS + MAX_EMBEDDED_CHARACTERS + _PIECE


def unpack(path: Path, name: str, target: IO[bytes]) -> None:
    """Write out what a gzip holds, but refuse it at the first line that no reader could take.

    A line may be a whole JSON document, with many rows. A stretch with no quote in it is in one row.
    """
    number, line, stretch, opening = 1, 0, 0, b""
    with gzip.open(path) as file:
        for piece in iter(partial(file.read, _PIECE), b""):
            target.write(piece)
            # UTF-16 and other scripts take up to four bytes for a character.
            least = len(piece) if piece.isascii() and b"\0" not in piece else len(piece) // 4
            if b"\n" in piece or b"\r" in piece:
                number += piece.count(b"\n") or piece.count(b"\r")
                line, stretch, opening = 0, 0, piece.rpartition(b"\n")[2]
                continue
            line, stretch = line + least, 0 if b'"' in piece else stretch + least
            opening = opening or piece
            if stretch > _LONGEST_VALUE or line > MAX_DOCUMENT_CHARACTERS:
                start = (opening + piece).decode(errors="replace")
                if stretch <= _LONGEST_VALUE and number == 1 and start.lstrip()[:1] in ("{", "["):
                    raise document_too_large(name, start)
                raise AnswerkeyError(f"{name}, line {number}: {too_long(start)}", code="too_large")
