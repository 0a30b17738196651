"""JSON and JSON Lines. A record whose own fields do not change keeps every character."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from keyvalidation.intake.reading.json_files import is_one_a_line, top_values, wrapped_records
from keyvalidation.intake.reading.records import find_column
from keyvalidation.intake.rewriting.edits import RowEdit

_DECODER = json.JSONDecoder(strict=False)  # unlike the reader's, it keeps NaN
_AROUND = "\ufeff\x1a \t\r\n\u00a0"


def rewrite_json(text: str, needs: Sequence[str], edits: Sequence[RowEdit], is_utf8: bool) -> str:
    escapes = text.isascii() or not is_utf8
    parts, done, waiting = [], 0, iter(edits)
    for start, end, inside in _spans(text, needs, edits):
        raw = text[start:end]
        if inside:
            whole = _DECODER.decode(raw)
            for fields in wrapped_records(whole, needs) or ():
                fields.update(next(waiting).applied_to(fields))
            raw = _dumped(whole, raw, escapes)
        elif (edit := next(waiting)).added:
            raw = _edited(raw, edit, escapes)
        parts += [text[done:start], raw]
        done = end
    return "".join([*parts, text[done:]])


def _spans(
    text: str, needs: Sequence[str], edits: Sequence[RowEdit]
) -> Iterator[tuple[int, int, bool]]:
    """Where each value stands, and whether it is a wrapper with the records inside it."""
    if not is_one_a_line(io.StringIO(text, newline="")):
        for start, end, value in top_values(text, edits[0].record.origin):
            yield start, end, wrapped_records(value, needs) is not None
        return
    at = 0
    for line in io.StringIO(text, newline=""):
        if line.strip(_AROUND):
            yield at + len(line) - len(line.lstrip(_AROUND)), at + len(line.rstrip(_AROUND)), False
        at += len(line)


def _edited(raw: str, edit: RowEdit, escapes: bool) -> str:
    fields = edit.record.fields
    if edit.correction or not fields or any(find_column(fields, name) for name in edit.added):
        return _dumped(edit.applied_to(_DECODER.decode(raw)), raw, escapes)
    body = raw[:-1].rstrip()
    gap = found[1] if (found := re.match(r"\{(\s*\n[ \t]*)", raw)) else " "
    members = json.dumps(dict(edit.added), ensure_ascii=escapes, separators=(f",{gap}", ": "))
    return f"{body},{gap}{members[1:-1]}{raw[len(body) :]}"


def _dumped(value: Any, raw: str, escapes: bool) -> str:
    """Write a value as JSON, on as many lines as `raw` and indented as that is."""
    if not (first := re.match(r"\{[ \t]*(\r?\n)([ \t]*)", raw)):
        return json.dumps(value, ensure_ascii=escapes)
    last = raw[raw.rindex("\n") + 1 : -1]
    margin = "" if last.strip() else last
    dumped = json.dumps(value, ensure_ascii=escapes, indent=first[2].removeprefix(margin))
    return dumped.replace("\n", first[1] + margin)
