"""What a run must keep, though a chat can do without it: calls to MCP servers, and flags of failure.

A run's log passes through here first, and comes out in layouts that the formats read.
"""

import re
from typing import Any

from keyvalidation.checks.calls.transcripts import FAILED
from keyvalidation.intake.formats.base import Fields, as_object
from keyvalidation.intake.formats.parts import text_of
from keyvalidation.intake.reading.records import as_structure, as_text

_IN_A_TEXT = re.compile(r'"(?:mcp_\w+|is_error|error|error-text|error-json)"')
_PLAIN_TYPES = {"mcp_tool_use": "tool_use", "mcp_tool_result": "tool_result"}


def with_steps_kept(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("[") and _IN_A_TEXT.search(value):
        given = as_structure(value)  # messages, as a table's cell or a tracer holds them
        kept = with_steps_kept(given) if isinstance(given, list) else given
        return value if kept == given else as_text(kept)
    if isinstance(value, list):
        return [one for each in value for one in _in_place_of(with_steps_kept(each))]
    if isinstance(value, dict):
        return _flagged({name: with_steps_kept(each) for name, each in value.items()})
    return value


def _in_place_of(each: Any) -> list[Any]:
    """OpenAI logs such a call and its result as one item."""
    fields = as_object(each)
    if fields.get("type") == "mcp_call":
        call = {"type": "function_call", "call_id": fields.get("id"), "name": fields.get("name")}
        output = _failed(fields["error"]) if fields.get("error") else fields.get("output")
        result = {"type": "function_call_output", "call_id": fields.get("id"), "output": output}
        return [call | {"arguments": fields.get("arguments")}, result]
    return [fields | {"type": _PLAIN_TYPES[_type(each)]} if _type(each) in _PLAIN_TYPES else each]


def _type(part: Any) -> str:
    return as_text(as_object(part).get("type"))


def _flagged(fields: Fields) -> Fields:
    """Put each provider's flag into the result's text."""
    is_result = fields.keys() & {"tool_use_id", "toolUseId", "tool_call_id"}
    if is_result and (fields.get("is_error") is True or fields.get("status") == "error"):
        return fields | {"content": _failed(fields.get("content"))}
    if "toolCallId" in fields and _type(fields.get("output")) in ("error-text", "error-json"):
        return fields | {"output": _failed(fields["output"].get("value"))}
    return fields


def _failed(result: Any) -> str:
    text = text_of(result)
    return text if text.startswith(FAILED) else f"{FAILED}{text}"
