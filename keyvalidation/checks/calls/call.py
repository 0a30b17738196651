"""One call to a tool, as a reply made it."""

import json
from dataclasses import dataclass
from typing import Any

_SHOWN_CHARACTERS = 200


class Untyped(str):
    """An argument in XML, where "12" may be a text or a number."""


@dataclass(frozen=True)
class ToolCall:
    """Only a transcript knows the `result`."""

    name: str
    arguments: Any
    span: tuple[int, int] | None = None
    result: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "arguments": self.arguments}


def shown(value: object, whole: bool = False) -> str:
    return json.dumps(value, ensure_ascii=False)[: None if whole else _SHOWN_CHARACTERS]


def span_of(calls: list[ToolCall]) -> tuple[int, int] | None:
    first, last = (calls[0].span, calls[-1].span) if calls else (None, None)
    return (first[0], last[1]) if first and last else None
