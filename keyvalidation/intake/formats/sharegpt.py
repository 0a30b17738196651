"""ShareGPT's conversations, with the `system`, `tools` and `images` that trainers add to them."""

from collections.abc import Iterator
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.formats.base import (
    Fields,
    LogEntry,
    LogFormat,
    as_objects,
    first_of,
    without,
)
from keyvalidation.intake.formats.exchange import read_exchange
from keyvalidation.intake.formats.roles import with_role
from keyvalidation.intake.reading.records import as_structure, find_column


class ShareGPTFormat(LogFormat):
    name = "sharegpt"
    marks = ("conversations", "conversation")

    def recognises(self, fields: Fields) -> bool:
        turns = as_objects(first_of(fields, *self.marks))
        return not find_column(fields, "input") and any(map(with_role, turns))

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        given = as_structure(first_of(fields, *self.marks))
        if given == []:
            return
        turns = list(map(_turn, given)) if isinstance(given, list) else None
        entry = read_exchange({"messages": turns}, fields.get("response"), [fields])
        if entry is None:
            raise AnswerkeyError(
                'it has no list of turns, each with "from" and "value". Correct or remove it.',
                code="no_chat",
            )
        rest = without(fields, *self.marks, "system")
        yield entry.beside(rest)


def _turn(turn: Any) -> Any:
    """A speaker whose name is not a known role keeps that name."""
    if not (isinstance(turn, dict) and isinstance(turn.get("value"), str)):
        return turn
    return with_role(turn) or {"role": turn.get("from"), "content": turn["value"]}
