"""An agent's run as an item: its opening request is the input, and the rest is the response."""

from collections.abc import Mapping, Sequence
from typing import Any

from keyvalidation.checks.calls.transcripts import Message, calls_of, text_of, transcript_in
from keyvalidation.hashing import canonical

SYSTEM_ROLES = ("system", "developer")


def opening_of(messages: Sequence[Message]) -> Sequence[Message]:
    """Return the messages before the agent's first step. A greeting before the request is among them."""
    is_asked = False
    for place, message in enumerate(messages):
        if calls_of(message) or (is_asked and message["role"] == "assistant"):
            return messages[:place]
        is_asked |= message["role"] == "user"
    return messages


def conversation_of(given: str | Sequence[Message], response: str | None) -> list[Message]:
    """Return an item's input as messages, and after them those of a response that is a run."""
    opening = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return [*opening, *(transcript_in(response) or ())]


def gist(message: Message) -> str:
    """Return what a message says, without its ids and its layout."""
    calls = [call.to_json() for _, call in calls_of(message)]
    return canonical([message["role"], text_of(message).strip(), calls])


def after_prompt(messages: Sequence[Message], prompt: Sequence[Message]) -> Sequence[Message]:
    """Leave out of a transcript its system prompt, and the turns that it was given."""
    own, given = (
        [one for one in each if one["role"] not in SYSTEM_ROLES] for each in (messages, prompt)
    )
    is_repeated = len(own) >= len(given) and all(map(_is_alike, own, given))
    return own[len(given) :] if is_repeated else own


def _is_alike(one: Message, other: Message) -> bool:
    """An application may have put its own words around the request."""
    return gist(one) == gist(other) or (
        one["role"] == other["role"] == "user" and text_of(other).strip() in text_of(one)
    )


def tools_seen(runs: Sequence[Sequence[Message]]) -> list[dict[str, Any]]:
    """Define the tools of a log that has no definitions, as far as their calls show them."""
    properties: dict[str, dict[str, Any]] = {}
    for _, call in (each for run in runs for message in run for each in calls_of(message)):
        given = call.arguments if isinstance(call.arguments, dict) else {}
        properties[call.name] = _schema(
            given, {"type": "object", "properties": properties.get(call.name, {})}
        )["properties"]
    return [
        {
            "type": "function",
            "function": {"name": name, "parameters": {"type": "object", "properties": own}},
        }
        for name, own in sorted(properties.items())
    ]


_TYPES: Mapping[type, str] = {str: "string", bool: "boolean", int: "number", float: "number"}


def _schema(value: object, known: dict[str, Any]) -> dict[str, Any]:
    """Widen what is known of a parameter by one more of its values."""
    if isinstance(value, dict):
        inner = known.get("properties", {})
        seen = {name: _schema(each, inner.get(name, {})) for name, each in value.items()}
        return {"type": "object", "properties": inner | seen}
    if isinstance(value, list):
        items = known.get("items", {})
        for each in value:
            items = _schema(each, items)
        return {"type": "array", "items": items}
    return known or ({"type": _TYPES[type(value)]} if type(value) in _TYPES else {})
