"""Telling a message from other JSON, and finding its role, in each library's way of writing one."""

from typing import Any

from keyvalidation.intake.formats.base import Fields, as_object
from keyvalidation.intake.formats.files import source_of
from keyvalidation.intake.formats.parts import read_call
from keyvalidation.intake.reading.records import as_structure, as_text

_ALSO_CALLED = {
    "system": (),
    "developer": (),
    "user": ("human", "prompter"),
    "assistant": ("ai", "model", "gpt", "chatgpt", "bard", "bing", "bot", "chatbot"),
    "tool": ("observation", "function_response", "tool_response"),
    "function": (),
}
ROLES = {name: role for role, others in _ALSO_CALLED.items() for name in (role, *others)}
_CALLING_SPEAKERS = ("function_call", "tool_call")


def with_role(value: Any) -> Fields | None:
    """The value as an object with a `role`, or None if it is no message."""
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("role"), str):
        return value
    return _langchain(value) or _sharegpt(value) or _responses_item(value)


def _langchain(value: Fields) -> Fields | None:
    """A message as `dumpd`, `model_dump` or `message_to_dict` writes it."""
    name, body = as_text(value.get("type")), as_object(value.get("data")) or value
    if "lc" in value and isinstance(path := value.get("id"), list) and path:
        name, body = as_text(path[-1]), as_object(value.get("kwargs"))
    name = name.removesuffix("Chunk").removesuffix("Message").lower()
    role = body.get("role") if name == "chat" else ROLES.get(name)
    return {**body, "role": role} if isinstance(role, str) and "content" in body else None


def _sharegpt(value: Fields) -> Fields | None:
    speaker = as_text(value.get("from")).strip().lower()
    if "value" not in value:
        return None
    if speaker not in _CALLING_SPEAKERS:
        role = ROLES.get(speaker)
        return {"role": role, "content": as_text(value["value"])} if role else None
    given = as_structure(value["value"])
    calls = [read_call(as_object(each)) for each in (given if isinstance(given, list) else [given])]
    if not all(call.name for call in calls):
        return {"role": "assistant", "content": as_text(value["value"])}
    return {"role": "assistant", "content": [call.in_openai_layout() for call in calls]}


def _responses_item(value: Fields) -> Fields | None:
    """In the Responses API, calls, results and reasoning stand between the messages."""
    kind = as_text(value.get("type"))
    is_step = kind in ("reasoning", "item_reference") or kind.startswith("mcp_")
    if kind == "computer_call_output" and source_of(value.get("output")):  # a screenshot
        return {"role": "user", "content": [value]}
    if is_step or kind.endswith(("_call", "_call_output")):
        return {"role": "assistant", "content": [value]}
    return None
