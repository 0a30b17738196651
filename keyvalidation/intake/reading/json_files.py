"""JSON Lines, and JSON that holds an array of objects."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, TextIO

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading.records import (
    DECODER,
    FENCE,
    MAX_DEPTH,
    MAX_EMBEDDED_CHARACTERS,
    MAX_RECORD_CHARACTERS,
    TOO_DEEP,
    Origin,
    Record,
    is_too_long,
    too_long,
    unstorable,
)
from keyvalidation.intake.reading.text import bounded_lines

MAX_DOCUMENT_CHARACTERS = 500_000_000
_SPACE = re.compile(rf"(?:[\s\ufeff\x1a]+|{FENCE})*+")
AROUND = "\ufeff\x1a \t\r\n\u00a0"  # what may stand around a record on its line
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ROOM = 1000  # characters that may stand around a record on its line
_LONGEST_LINE = MAX_RECORD_CHARACTERS + MAX_EMBEDDED_CHARACTERS + _ROOM


def read_json(file: TextIO, origin: Origin) -> Iterator[Record]:
    return _lines(file, origin) if is_one_a_line(file) else _document(file, origin)


def is_one_a_line(file: TextIO) -> bool:
    lines = filter(None, map(record_text, bounded_lines(file, MAX_RECORD_CHARACTERS)))
    first, second = next(lines, ""), next(lines, "")
    file.seek(0)
    # A pretty-printed document starts with a bracket alone, or with a first line that stays open.
    stays_open = first == "{" or first.endswith("[")
    one_a_line = first.startswith("{") and second.startswith("{") and not stays_open
    return one_a_line or not first.startswith(("{", "["))


def record_text(line: str) -> str:
    """Return a line without what stands around its record. A code fence has none."""
    text = line.strip(AROUND)
    return "" if len(text) < 30 and re.fullmatch(FENCE, text) else text


def _lines(file: TextIO, origin: Origin) -> Iterator[Record]:
    for number, line in enumerate(bounded_lines(file, _LONGEST_LINE), 1):
        if not (text := record_text(line)):
            continue
        if len(line) > _LONGEST_LINE or is_too_long(text):
            yield Record(
                origin, number, {"text": text[: MAX_RECORD_CHARACTERS + _ROOM]}, too_long(text)
            )
            continue
        try:
            value, end = DECODER.raw_decode(text)
            if end < len(text):
                DECODER.decode(text)  # which says where the rest begins
        except (ValueError, RecursionError) as error:
            yield Record(origin, number, {"text": text}, _explain(error))
        else:
            yield _record(origin, number, value, text)


def _record(origin: Origin, number: int, value: Any, text: str) -> Record:
    problem = None
    if not isinstance(value, dict):
        problem = 'it is not a JSON object. Write each record as {"field": …}.'
    elif len(text) > MAX_RECORD_CHARACTERS and is_too_long(text):
        problem = too_long(text)
    # Walking every record would double the time, and few can fail.
    elif (len(text) > 2 * MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH) or (
        "\\u" in text and _SURROGATE.search(text)
    ):
        problem = unstorable(value)
    return Record(origin, number, {"text": text} if problem else value, problem)


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg}, column {error.colno}). Correct or remove it."
    return "it holds a number with thousands of digits. Put that in quotes."


def is_named_as_lines(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))


def document_too_large(name: str, start: str) -> AnswerkeyError:
    """Refuse JSON that begins with `start`. In JSON Lines, a sole line looks like such a document."""
    fix = "Save it as JSON Lines, with a line for each row."
    if is_named_as_lines(name):
        if (text := start.lstrip(AROUND)).startswith("{") and "\n" not in text:
            return AnswerkeyError(f"{name}, line 1: {too_long(text)}", code="too_large")
        fix = "Despite its name, this file is one document. Put each row on a line of its own."
    return AnswerkeyError(
        f"{name}: one JSON document may have at most {MAX_DOCUMENT_CHARACTERS:,} characters, "
        f"and a row {MAX_RECORD_CHARACTERS:,}. {fix}",
        code="too_large",
    )


def _document(file: TextIO, origin: Origin) -> Iterator[Record]:
    sizes = accumulate(map(len, iter(partial(file.read, 2**20), "")))
    if any(size > MAX_DOCUMENT_CHARACTERS for size in sizes):
        file.seek(0)
        raise document_too_large(origin.name, file.read(2**20))
    file.seek(0)
    text, line, counted_to = file.read(), 1, 0
    for start, end, value in top_values(text, origin):
        line, counted_to = line + text.count("\n", counted_to, start), start
        is_one_value = start == _skip(text, 0) and _skip(text, end) == len(text)
        own = replace(origin, is_one_value=True) if is_one_value else origin
        record = _record(own, line, value, text[start:end])
        record.whole = (
            value if isinstance(value, dict) and (is_one_value or record.problem) else None
        )
        yield record


def top_values(text: str, origin: Origin) -> Iterator[tuple[int, int, Any]]:
    """The top-level values, or the members of top-level arrays, with their offsets."""
    at, in_array = _skip(text, 0), False
    try:
        while at < len(text):
            if text[at] == ("]" if in_array else "["):
                at, in_array = _skip(text, at + 1), not in_array
                continue
            value, end = DECODER.raw_decode(text, at)
            yield at, end, value
            at = _skip(text, end)
            if text[at : at + 1] == ",":
                at = _skip(text, at + 1)
        if in_array:
            raise json.JSONDecodeError("the array is never closed", text, at)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None) or text.count("\n", 0, at) + 1
        raise AnswerkeyError(
            f"{origin.name}, line {line}: {_explain(error)}", code="malformed_file"
        ) from error


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
