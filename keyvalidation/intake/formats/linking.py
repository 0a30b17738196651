"""Tying each tool's result to its call by an id, which providers require and many logs omit."""

from itertools import count
from typing import Any

from keyvalidation.intake.formats.base import Fields, as_objects
from keyvalidation.intake.formats.parts import CallPart, read_call
from keyvalidation.intake.formats.roles import ROLES

_SENT = ("role", "content", "name")


def linked(messages: list[Fields]) -> list[Fields]:
    """The messages with only the fields that a provider takes. Calls made together are one message."""
    result: list[Fields] = []
    waiting: list[Fields] = []
    numbers = count(1)
    for message in messages:
        own = {name: message[name] for name in _SENT if message.get(name) is not None}
        calls = [_with_id(call, next(numbers)) for call in as_objects(message.get("tool_calls"))]
        if calls:
            if result and "tool_calls" in result[-1] and not own.get("content"):
                result[-1]["tool_calls"] += calls
                waiting += calls
            else:
                result.append({"content": "", **own, "tool_calls": calls})
                waiting = list(calls)
        elif call := _answered(message, waiting):
            waiting.remove(call)
            content = own.get("content", "")
            result.append({"role": "tool", "content": content, "tool_call_id": call["id"]})
        else:
            call_id = message.get("tool_call_id")
            result.append({"content": "", **own, **({"tool_call_id": call_id} if call_id else {})})
    return result


def has_results_under_names(messages: list[Fields]) -> bool:
    """Langfuse's callback for LangChain.js gives a result the name of its tool as its role."""
    calls = (call for each in messages for call in as_objects(each.get("tool_calls")))
    names = [read_call(call).name for call in calls]
    return any(each["role"] in names and each["role"] not in ROLES for each in messages)


def _with_id(given: Fields, number: int) -> Fields:
    call = read_call(given)
    return CallPart(
        call.id or f"call_{number}", call.name, call.arguments or "{}"
    ).in_openai_layout()


def _answered(message: Fields, waiting: list[Fields]) -> Fields | None:
    role = message["role"]
    if role in ROLES and role not in ("tool", "function"):
        return None
    name: Any = message.get("name") if role in ROLES else role
    if call_id := message.get("tool_call_id"):
        return next((call for call in waiting if call["id"] == call_id), None)
    return next((call for call in waiting if name in (None, call["function"]["name"])), None)
